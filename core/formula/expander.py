"""R's algebra of terms: sums, products, nesting and powers multiplied out."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce
from operator import or_

from .. import limits
from ..errors import FitbenchError, TextSpan
from .mending import filling
from .tree import Call, Chain, Dot, Name, Node, Number, Prefix, RandomIntercept, is_call


class Expander:
    """A term is a bit mask over the variables, in the order that they first appear."""

    def __init__(self, dot: Callable[[], Sequence[str]], to_fill: Collection[str] = ()) -> None:
        self.dot = dot
        self.to_fill = to_fill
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
        variable = filling(variable, self.to_fill)
        if variable.text not in self.bits:
            self.bits[variable.text] = 1 << len(self.variables)
            self.variables.append(variable)
        return self.bits[variable.text]

    def terms(self, node: Node, adding: bool = True) -> list[int]:
        match node:
            case Name() | Call():
                return [self.bit(node)]
            case RandomIntercept():
                return [self.bit(one) for one in _random_intercepts(node)]
            case Prefix(operator="(", operand=Chain(rest=(("|", group), *_))):
                hint = f"Write (1 | {group.text}) for a random intercept, or use I() for an or."
                message = f"{node.text} asks for random slopes, which are not supported."
                raise FitbenchError(message, hint, node.span)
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
            elif operator == "*":
                found = left + right + self.cross(left, right, node.span)
            else:
                found = self.cross(left, right, node.span)
            left = self.distinct(found, node.span)
        return left

    def power(self, node: Chain, adding: bool) -> list[int]:
        base = self.terms(node.first, adding)
        exponent = node.rest[0][1]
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

    def cross(self, left: list[int], right: list[int], span: TextSpan) -> list[int]:
        self.spend(len(left) * len(right), span)
        return [one | other for one in left for other in right]

    def distinct(self, terms: Iterable[int], span: TextSpan) -> list[int]:
        found = list(dict.fromkeys(terms))
        self.spend(len(found) if len(found) <= limits.TERMS else self.budget + 1, span)
        return found

    def spend(self, steps: int, span: TextSpan) -> None:
        self.budget -= steps
        if self.budget < 0:
            message = f"This expands to more than the limit of {limits.TERMS:,} terms."
            raise FitbenchError(message, "Use fewer columns or fewer interactions.", span)


def groupings(node: Node) -> list[tuple[Node, ...]]:
    """What stands after a `|`, multiplied out. Each grouping is one variable or several."""
    for part in node.walk():
        if isinstance(part, Dot | RandomIntercept) or is_call(part, "offset"):
            hint = "Name the columns that hold the groups."
            raise FitbenchError(f"{part.text} cannot come after a |.", hint, part.span)
    expander = Expander(list)
    found = [expander.variables_in(mask) for mask in expander.terms(_powers_as_pairs(node))]
    if not found:
        raise FitbenchError("No column comes after the |.", "Name the groups' column.", node.span)
    return found


def _powers_as_pairs(node: Node) -> Node:
    """fixest writes `firm^year` for `firm:year`."""
    if not isinstance(node, Chain):
        return node
    rest = tuple(
        (":" if operator == "^" else operator, _powers_as_pairs(operand))
        for operator, operand in node.rest
    )
    return Chain(node.span, _powers_as_pairs(node.first), rest)


def _random_intercepts(node: RandomIntercept) -> list[RandomIntercept]:
    """`(1 | a/b)` is `(1 | a)` and `(1 | a:b)`."""
    found = []
    for first, *others in groupings(node.group):
        joined = tuple((":", other) for other in others)
        group = Chain(node.group.span, first, joined) if others else first
        found.append(RandomIntercept(node.span, group))
    return found
