"""A formula expanded into its response, terms, offsets and absorbed effects."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import cached_property

from ..errors import FitbenchError
from .expander import Expander, groupings
from .parser import marking, parse_formula
from .tree import Call, Chain, Node, RandomIntercept, is_call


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
    _: KW_ONLY
    offsets: tuple[Node, ...] = ()  # the argument of each offset()
    absorbed: tuple[Node, ...] = ()  # the fixed effects after a |
    mentioned: tuple[Node, ...] = ()  # every variable on the right, even those taken out again
    has_dot: bool = False

    @cached_property
    def variables(self) -> tuple[Node, ...]:
        """Those of the terms, each once."""
        found = {variable.text: variable for term in self.terms for variable in term.variables}
        return tuple(found.values())

    @cached_property
    def predictors(self) -> tuple[str, ...]:
        """The columns that the right side uses."""
        nodes = (*self.variables, *self.offsets, *self.absorbed)
        return tuple(dict.fromkeys(name for node in nodes for name in node.names))

    def spelled(self, terms: Iterable[str], response: str | None = None) -> str:
        """This formula with other terms. Its offsets and absorbed effects are kept."""
        offsets = [f"offset({offset.text})" for offset in self.offsets]
        right = " + ".join([*terms, *offsets]) or "1"
        if not self.intercept:
            right = "0" if right == "1" else f"{right} - 1"
        return f"{response or self.response.text} ~ {right}{self._absorbed_text}"

    @property
    def _absorbed_text(self) -> str:
        return " | " + " + ".join(node.text for node in self.absorbed) if self.absorbed else ""

    def changed(self, add: Sequence[str] = (), drop: Collection[Term] = ()) -> str:
        """The text with terms added and dropped. A `.` is kept: it may stand for hundreds."""
        if not self.has_dot:
            return self.spelled([*(term.text for term in self.terms if term not in drop), *add])
        right, _ = _split_at_bar(parse_formula(self.text)[1])
        text = self.text[: right.span[1]]
        for term in drop:
            # Undo an addition at the end, if nothing before it mentions the same variable.
            only_there = term.variables[0].span == (len(text) - len(term.text), len(text))
            if only_there and text.endswith(f" + {term.text}"):
                text = text.removesuffix(f" + {term.text}")
            else:
                text += f" - {term.text}"
        for word in add:
            if text.endswith(f" - {word}") and self._in_dot(word):
                text = text.removesuffix(f" - {word}")
            else:
                text += f" + {word}"
        return text + self._absorbed_text

    def replacing(self, variables: Mapping[str, str]) -> str:
        """The text with other variables in place of these, in every term that has them."""
        spellings = {
            term: ":".join(variables.get(node.text, node.text) for node in term.variables)
            for term in self.terms
        }
        if not self.has_dot:
            return self.spelled(spellings.values())
        changes = {term: text for term, text in spellings.items() if text != term.text}
        return self.changed(list(changes.values()), changes)

    def _in_dot(self, word: str) -> bool:
        return any(
            variable.text == word and self.text[slice(*variable.span)] == "."
            for variable in self.mentioned
        )

    def with_response(self, response: str) -> str:
        return response + self.text[self.response.span[1] :]


def expand(
    text: str,
    dot: Callable[[Node], Sequence[str]],
    columns: Collection[str] = (),
    to_fill: Collection[str] = (),
) -> Formula:
    """`dot` gives the columns that `.` stands for, from the response. `columns` has them all.

    The terms get the columns of `to_fill` inside fill().
    """
    response, whole_right = parse_formula(text, columns)
    with marking(text):
        _refuse_misplaced(response, whole_right)
        right, after_bar = _split_at_bar(whole_right)
        absorbed = tuple(map(_as_one_variable, groupings(after_bar))) if after_bar else ()
        # A column that already stands for groups would be redundant as a term too.
        random = [node for node in right.walk() if isinstance(node, RandomIntercept)]
        grouping = {name for node in (*absorbed, *random) for name in node.names}
        expander = Expander(
            lambda: [name for name in dot(response) if name not in grouping], to_fill
        )
        masks = sorted(expander.terms(right), key=int.bit_count)
        found = [Term(expander.variables_in(mask)) for mask in masks]
        _refuse_crossing(found)
        formula = Formula(
            text,
            response,
            tuple(term for term in found if not is_call(term.variables[0], "offset")),
            expander.intercept or bool(absorbed),  # absorbed effects hold one either way
            offsets=tuple(
                _inside_offset(term.variables[0])
                for term in found
                if is_call(term.variables[0], "offset")
            ),
            absorbed=absorbed,
            mentioned=(*map(_inside_offset, expander.variables), *absorbed),
            has_dot=expander.has_dot,
        )
        _refuse_response_as_predictor(formula)
        if not formula.terms and not formula.intercept:
            message = "The model has no terms and no intercept."
            raise FitbenchError(message, "Add a column.", right.span)
    return formula


def _split_at_bar(right: Node) -> tuple[Node, Node | None]:
    """The terms, and what follows a `|` that is outside all brackets."""
    if not isinstance(right, Chain) or right.rest[0][0] != "|":
        return right, None
    if len(right.rest) > 1:
        hint = "Join the absorbed effects with +, as in y ~ x | firm + year."
        raise FitbenchError("A formula has at most one bare |.", hint, right.rest[1][1].span)
    return right.first, right.rest[0][1]


def _as_one_variable(factors: tuple[Node, ...]) -> Node:
    if len(factors) == 1:
        return factors[0]
    span = (min(node.span[0] for node in factors), max(node.span[1] for node in factors))
    return Call(span, "interaction", tuple((None, node) for node in factors))


def _inside_offset(variable: Node) -> Node:
    """The argument of an offset(); any other variable as it is."""
    if not is_call(variable, "offset"):
        return variable
    if len(variable.arguments) != 1:
        message = f"{variable.text} has the wrong arguments."
        raise FitbenchError(message, "Write offset(x).", variable.span)
    return variable.children[0]


def _refuse_misplaced(response: Node, right: Node) -> None:
    for node in (*response.walk(), *right.walk()):
        if is_call(node, "cbind") and node is not response:
            hint = "Write cbind(hits, misses) ~ x. Join predictors with +."
            raise FitbenchError("cbind() can only be the whole response.", hint, node.span)
    for node in response.walk():
        if isinstance(node, RandomIntercept):
            message = f"{node.text} cannot be part of the response."
            raise FitbenchError(message, "Move it to the right side.", node.span)
        if is_call(node, "fill"):
            message = "The response cannot be filled: its errors would be made up."
            raise FitbenchError(message, "Remove the fill().", node.span)


def _refuse_crossing(terms: Iterable[Term]) -> None:
    for term in terms:
        for variable in term.variables if len(term.variables) > 1 else ():
            if isinstance(variable, RandomIntercept) or is_call(variable, "offset"):
                message = f"{variable.text} cannot be crossed with another term."
                raise FitbenchError(message, "Add it on its own, with +.", variable.span)


def _refuse_response_as_predictor(formula: Formula) -> None:
    for variable in (*formula.variables, *formula.offsets, *formula.absorbed):
        for node in variable.factors if isinstance(variable, RandomIntercept) else (variable,):
            if node.text in (formula.response.text, f"fill({formula.response.text})"):
                message = f"{node.label} is the response, so it cannot also be a predictor."
                raise FitbenchError(message, "Remove it from the right side.", node.span)
