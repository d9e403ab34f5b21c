"""A formula's right side expanded into terms, in R's order."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from .. import limits
from ..errors import FitbenchError, Span
from .parser import marking, parse_formula
from .tree import Call, Chain, Dot, Name, Node, Number, Prefix


@dataclass(frozen=True, eq=False)
class Term:
    """One variable, or the interaction of several."""

    variables: tuple[Node, ...]

    @cached_property
    def key(self) -> frozenset[str]:
        return frozenset(variable.text for variable in self.variables)

    @property
    def text(self) -> str:
        return ":".join(variable.text for variable in self.variables)

    @property
    def label(self) -> str:
        return ":".join(variable.label for variable in self.variables)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for variable in self.variables for name in variable.names))


@dataclass(frozen=True, eq=False)
class Formula:
    text: str  # as typed
    response: Node
    terms: tuple[Term, ...]
    intercept: bool
    mentioned: tuple[Node, ...] = ()  # every variable on the right, even those taken out again
    has_dot: bool = False

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        return tuple(
            {variable.text: variable for term in self.terms for variable in term.variables}.values()
        )

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns that the terms use."""
        return tuple(dict.fromkeys(name for term in self.terms for name in term.names))

    def spelled(self, terms: Iterable[str], response: str | None = None) -> str:
        """This formula with other terms."""
        right = " + ".join(terms) or "1"
        if not self.intercept:
            right = "0" if right == "1" else f"{right} - 1"
        return f"{response or self.response.text} ~ {right}"

    def changed(self, add: Sequence[str] = (), drop: Collection[Term] = ()) -> str:
        """The text with terms added and dropped. A `.` is kept, since it may stand for hundreds of columns."""
        if not self.has_dot:
            return self.spelled([*(term.text for term in self.terms if term not in drop), *add])
        text = self.text.rstrip()
        for sign, opposite, words in (("-", "+", [term.text for term in drop]), ("+", "-", add)):
            for word in words:
                undone = text.removesuffix(f" {opposite} {word}")
                text = (
                    undone
                    if undone != text and sign == "+" and self._in_dot(word)
                    else f"{text} {sign} {word}"
                )
        return text

    def _in_dot(self, word: str) -> bool:
        return any(
            variable.text == word and self.text[slice(*variable.span)] == "."
            for variable in self.mentioned
        )

    def with_response(self, response: str) -> str:
        return response + self.text[self.response.span[1] :]


def expand(text: str, dot: Callable[[Node], Sequence[str]]) -> Formula:
    """`dot` gives the columns that `.` stands for, from the response."""
    response, right = parse_formula(text)
    with marking(text):
        expander = _Expander(lambda: dot(response))
        masks = sorted(expander.terms(right), key=int.bit_count)
        terms = tuple(Term(expander.variables_in(mask)) for mask in masks)
        for variable in (variable for term in terms for variable in term.variables):
            if variable.text == response.text:
                message = f"{variable.label} is the response, so it cannot also be a predictor."
                raise FitbenchError(message, "Remove it from the right side.", variable.span)
        if not terms and not expander.intercept:
            raise FitbenchError(
                "The model has no terms and no intercept.", "Add a column.", right.span
            )
    return Formula(
        text, response, terms, expander.intercept, tuple(expander.variables), expander.has_dot
    )


class _Expander:
    """A term is a bit mask over the variables, in the order that they first appear."""

    def __init__(self, dot: Callable[[], Sequence[str]]) -> None:
        self.dot = dot
        self.variables: list[Node] = []
        self.bits: dict[str, int] = {}
        self.intercept = True
        self.has_dot = False
        self.budget = 200 * limits.TERMS  # steps of work, so that no text takes long to refuse

    def variables_in(self, mask: int) -> tuple[Node, ...]:
        found = []
        while mask:
            found.append(self.variables[(mask & -mask).bit_length() - 1])
            mask &= mask - 1
        return tuple(found)

    def bit(self, variable: Node) -> int:
        if variable.text not in self.bits:
            self.bits[variable.text] = 1 << len(self.variables)
            self.variables.append(variable)
        return self.bits[variable.text]

    def terms(self, node: Node, adding: bool = True) -> list[int]:
        match node:
            case Name() | Call():
                return [self.bit(node)]
            case Dot():
                self.has_dot = True
                names = self.dot()
                self.spend(5 * len(names), node.span)
                return self.distinct([self.bit(Name(node.span, name)) for name in names], node.span)
            case Number(value=0 | 1):
                self.intercept = (node.value == 1) == adding
                return []
            case Prefix(operator="(" | "+"):
                return self.terms(node.operand, adding)
            case Prefix(operator="-"):
                self.terms(node.operand, not adding)
                return []
            case Chain() if node.rest[0][0] in ("+", "-"):
                return self.sum(node, adding)
            case Chain() if node.rest[0][0] == "^":
                return self.power(node, adding)
            case Chain() if all(operator in ("*", "/", ":", "%in%") for operator, _ in node.rest):
                return self.product(node, adding)
        hint = "Put arithmetic and comparisons inside I(), and a name with spaces in `backticks`."
        raise FitbenchError(f"{node.text} is not a term.", hint, node.span)

    def sum(self, node: Chain, adding: bool) -> list[int]:
        found = dict.fromkeys(self.terms(node.first, adding))
        for operator, operand in node.rest:
            for term in self.terms(operand, adding == (operator == "+")):
                if operator == "+":
                    found[term] = None
                else:
                    found.pop(term, None)
        return self.distinct(found, node.span)

    def product(self, node: Chain, adding: bool) -> list[int]:
        for operand in node.children:
            if isinstance(operand, Number):
                hint = f"For arithmetic, write I({node.text})."
                raise FitbenchError(f"{node.text} crosses a term with a number.", hint, node.span)
        left = self.terms(node.first, adding)
        for operator, operand in node.rest:
            right = self.terms(operand, adding)
            if operator == "/":
                found = left + self.cross([reduce(or_, left, 0)], right, node.span)
            elif operator == "%in%":
                found = self.cross(left, [reduce(or_, right, 0)], node.span)
            else:
                found = (left + right if operator == "*" else []) + self.cross(
                    left, right, node.span
                )
            left = self.distinct(found, node.span)
        return left

    def power(self, node: Chain, adding: bool) -> list[int]:
        base, exponent = self.terms(node.first, adding), node.rest[0][1]
        if (
            len(base) <= 1
            or not isinstance(exponent, Number)
            or exponent.value < 1
            or exponent.value % 1
        ):
            message = f"In a formula, ^ crosses a sum of terms, so {node.text} is not a power."
            raise FitbenchError(message, f"Write I({node.text}).", node.span)
        crossed = base
        for _ in range(min(int(exponent.value), len(base)) - 1):
            crossed = self.distinct(self.cross(base, crossed, node.span), node.span)
        return crossed

    def cross(self, left: list[int], right: list[int], span: Span) -> list[int]:
        self.spend(len(left) * len(right), span)
        return [one | other for one in left for other in right]

    def distinct(self, terms: Iterable[int], span: Span) -> list[int]:
        found = list(dict.fromkeys(terms))
        self.spend(len(found) if len(found) <= limits.TERMS else self.budget + 1, span)
        return found

    def spend(self, steps: int, span: Span) -> None:
        self.budget -= steps
        if self.budget < 0:
            message = f"This expands to more than the limit of {limits.TERMS:,} terms."
            raise FitbenchError(message, "Use fewer columns or fewer interactions.", span)
