"""A formula's variables in R's own words, wherever R would compute them as fitbench does."""

from __future__ import annotations

import numpy as np

from ..formula.arithmetic import ELEMENTWISE
from ..formula.functions import arguments_of
from ..formula.tree import Call, Chain, Name, Node, Number, Prefix
from ..formula.values import ARITHMETIC, COMPARISONS
from .script_data import Sheet, Variable

_ROW_BY_ROW = {"I", "log", "pmin", "pmax", *ELEMENTWISE}
_LEARNED_ALIKE = {"scale", "poly", "ns", "factor", "as.factor"}
_OPERATORS = {*ARITHMETIC, *COMPARISONS}


def variable_code(sheet: Sheet, variable: Variable) -> str | None:
    """The variable in R's words, or None if it is to be read from its own column of the file."""
    node = variable.node
    if not isinstance(node, Call) or node.function not in _LEARNED_ALIKE:
        return arithmetic_code(sheet, node)
    given = dict(arguments_of(node).given)
    x = given.pop("x")
    code = arithmetic_code(sheet, x)
    if code is None:
        return None
    if variable.levels:
        is_plain = isinstance(x, Name) and not given
        return f"factor({code})" if is_plain and _are_rising_integers(variable.levels) else None
    if "knots" in given:
        given.pop("df", None)
    # Arguments hold only constants here. R needs their names, except for a polynomial's degree.
    rest = [
        value.text if name == "degree" else f"{name} = {value.text}"
        for name, value in given.items()
    ]
    return f"{node.function}({', '.join([code, *rest])})"


def _are_rising_integers(levels: tuple[str, ...]) -> bool:
    """Whether R's factor() would find these levels, in this order."""
    are_integers = all(level.isascii() and level.isdigit() for level in levels)
    return are_integers and len(levels) > 1 and list(levels) == sorted(levels, key=int)


def arithmetic_code(sheet: Sheet, node: Node) -> str | None:
    """None for whatever involves text, learns, or can turn a missing value into a known one."""
    children = [arithmetic_code(sheet, child) for child in node.children]
    parts = [part for part in children if part is not None]
    if len(parts) < len(children):
        return None
    match node:
        case Name() if sheet.fit.design.columns[node.name].storage != "label":
            return sheet.names[node.name]
        case Number() if np.isfinite(node.value):
            return node.text
        case Prefix(operator="("):
            return f"({parts[0]})"
        case Prefix():
            return node.operator + parts[0]
        case Chain() if all(operator in _OPERATORS for operator, _ in node.rest):
            code = parts[0]
            for (operator, _), part in zip(node.rest, parts[1:], strict=True):
                code += f"{operator}{part}" if operator in "/^" else f" {operator} {part}"
            return code
        case Call() if node.function in _ROW_BY_ROW:
            arguments = (
                f"{keyword} = {part}" if keyword else part
                for (keyword, _), part in zip(node.arguments, parts, strict=True)
            )
            return f"{node.function}({', '.join(arguments)})"
    return None


def column_code(variable: Variable) -> str:
    """The variable as it is read from its own columns of the file."""
    if len(variable.levels) == 1:  # R refuses such a factor
        return f"as.numeric({variable.columns[0]})"
    if len(variable.columns) == 1:
        return variable.columns[0]
    return f"cbind({', '.join(variable.columns)})"
