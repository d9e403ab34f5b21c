"""The fixed table of functions that a formula may call. Each module has its own entries."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial

from ..errors import FitbenchError, nearest
from ..table import Column, Floats, Labels, in_level_order
from . import arithmetic, calls, categories, date_parts, mending, smooths, transforms
from .bases import State
from .calls import Function, LevelsOfCall, Training
from .spellings import UNSUPPORTED
from .tree import Call, Name, Node, unwrapped

FUNCTIONS: dict[str, Function] = {
    **arithmetic.FUNCTIONS,
    **categories.FUNCTIONS,
    **transforms.FUNCTIONS,
    **smooths.FUNCTIONS,
    **mending.FUNCTIONS,
    **date_parts.FUNCTIONS,
}
SIGNATURES = {name: function.parameters for name, function in FUNCTIONS.items()}
_KEYWORD_ONLY = {"na.rm"}  # so that max(x, 0) is not taken for a summary of x


def arguments_of(node: Call) -> calls.Arguments:
    """Matched as R matches them: by keyword first, and the rest by position."""
    if node.function not in FUNCTIONS:
        raise _unknown_function(node)
    signature = SIGNATURES[node.function].split()
    names = [word.rstrip("?") for word in signature if word != "..."]
    given = {keyword: argument for keyword, argument in node.arguments if keyword}
    known = set(given) <= set(names)
    by_position = [name for name in names if name not in _KEYWORD_ONLY]
    free = [name for name in by_position if name not in given]
    unnamed = [argument for keyword, argument in node.arguments if not keyword]
    given.update(zip(free if names else map(str, range(len(unnamed))), unnamed, strict=False))
    needed = {word for word in signature if word in names} or {"0"}
    if not known or len(given) != len(node.arguments) or not needed <= set(given):
        hint = f"Write {node.function}({', '.join(by_position or signature)})."
        if node.function in ("min", "max"):
            hint += f" To compare values within each row, use p{node.function}()."
        raise FitbenchError(f"{node.text} has the wrong arguments.", hint, node.span)
    return calls.Arguments(node, given)


def _unknown_function(node: Call) -> FitbenchError:
    name = node.function.rpartition("::")[2]
    listing = f"The functions are {', '.join(FUNCTIONS)}."
    if name in UNSUPPORTED or name != node.function:
        message = f"The function {node.function}() is unsupported."
        return FitbenchError(message, UNSUPPORTED.get(name, listing), node.span)
    guess = nearest(name, FUNCTIONS)
    hint = f"Did you mean {guess}()?" if guess else listing
    return FitbenchError(f"There is no function called {name}.", hint, node.span)


def learns(node: Node) -> bool:
    if not isinstance(node, Call) or node.function not in FUNCTIONS:
        return False
    function = FUNCTIONS[node.function]
    return function.learn is not None and function.learns_if(arguments_of(node))


def learn(node: Call, x: Floats | Labels, columns: Mapping[str, Column]) -> State:
    """What a call that `learns` keeps from the training values of its `x`, holes included."""
    arguments = arguments_of(node)
    learner = FUNCTIONS[node.function].learn
    assert learner is not None
    try:
        return learner(arguments, training(arguments.x, x, columns))
    except FitbenchError as error:
        if error.span:
            raise
        raise FitbenchError(f"{node.text} {error.message}", error.hint, node.span) from None


def training(node: Node, x: Floats | Labels, columns: Mapping[str, Column]) -> Training:
    return Training(node, x, partial(_order, columns))


def ordered_levels(
    node: Node, columns: Mapping[str, Column], present: Collection[str]
) -> list[str]:
    """The levels that the training rows have, the baseline first."""
    node = unwrapped(node)
    first: list[str] = []
    if isinstance(node, Name):
        first = list(columns[node.name].levels)
    elif isinstance(node, Call) and (order := FUNCTIONS[node.function].order):
        first = order(arguments_of(node), LevelsOfCall(present, columns, partial(_order, columns)))
    wanted = set(present)
    return [level for level in dict.fromkeys([*first, *in_level_order(present)]) if level in wanted]


def _order(columns: Mapping[str, Column], node: Node, present: Collection[str]) -> list[str]:
    return ordered_levels(node, columns, present)
