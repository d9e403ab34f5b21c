"""The syntax tree. Each node knows its place in what was typed, and prints itself as R would."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeGuard

from ..errors import TextSpan

# The ranges are combining marks, which \w leaves out.
NAME = r"(?:[^\W\d]|\.(?!\d))[\w.\u0300-\u036f\u0900-\u0e7f]*"
CONSTANTS = {"TRUE", "FALSE", "NA"}
NAMED_NUMBERS = {"pi": math.pi, "Inf": math.inf}  # unless a column has the name
_TIGHT = {"/", ":", "^"}


def quote_name(name: str) -> str:
    """A column's name as a formula spells it."""
    if re.fullmatch(NAME, name) and name not in (*CONSTANTS, *NAMED_NUMBERS, "."):
        return name
    return "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def quote_text(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


@dataclass(frozen=True, eq=False)
class Node:
    span: TextSpan

    @property
    def children(self) -> tuple[Node, ...]:
        return ()

    @cached_property
    def text(self) -> str:
        """The one spelling of this expression, which identifies it."""
        return self._spell()

    @property
    def label(self) -> str:
        """What tables call it."""
        return self.text

    def _spell(self) -> str:
        raise NotImplementedError

    def walk(self) -> Iterator[Node]:
        """Every node, children before their parent."""
        for child in self.children:
            yield from child.walk()
        yield self

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.name for node in self.walk() if isinstance(node, Name)))


@dataclass(frozen=True, eq=False)
class Number(Node):
    value: float

    def _spell(self) -> str:
        return repr(self.value).removesuffix(".0")


@dataclass(frozen=True, eq=False)
class NamedNumber(Number):
    word: str

    def _spell(self) -> str:
        return self.word


@dataclass(frozen=True, eq=False)
class Constant(Node):
    word: str

    def _spell(self) -> str:
        return self.word


@dataclass(frozen=True, eq=False)
class Text(Node):
    value: str

    def _spell(self) -> str:
        return quote_text(self.value)


@dataclass(frozen=True, eq=False)
class Name(Node):
    name: str

    @property
    def label(self) -> str:
        return self.name

    def _spell(self) -> str:
        return quote_name(self.name)


@dataclass(frozen=True, eq=False)
class Dot(Node):
    def _spell(self) -> str:
        return "."


@dataclass(frozen=True, eq=False)
class Prefix(Node):
    """A sign, a `!`, or a pair of brackets, whose operator is `(`."""

    operator: str
    operand: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.operand,)

    def _spell(self) -> str:
        return self.operator + self.operand.text + (")" if self.operator == "(" else "")


@dataclass(frozen=True, eq=False)
class Chain(Node):
    """Operators of one precedence, left to right. Flat, so that a long sum is not a deep tree."""

    first: Node
    rest: tuple[tuple[str, Node], ...]

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.first, *(operand for _, operand in self.rest))

    def _spell(self) -> str:
        return self.first.text + "".join(
            (op if op in _TIGHT else f" {op} ") + node.text for op, node in self.rest
        )


@dataclass(frozen=True, eq=False)
class Call(Node):
    function: str
    arguments: tuple[tuple[str | None, Node], ...]  # each with its keyword, if it was given one

    @property
    def children(self) -> tuple[Node, ...]:
        return tuple(node for _, node in self.arguments)

    def _spell(self) -> str:
        inside = ", ".join(
            f"{keyword} = {node.text}" if keyword else node.text for keyword, node in self.arguments
        )
        return f"{self.function}({inside})"


@dataclass(frozen=True, eq=False)
class RandomIntercept(Node):
    """`(1 | g)`. Once a formula is expanded, the group is one variable or several joined by `:`."""

    group: Node

    @property
    def children(self) -> tuple[Node, ...]:
        return (self.group,)

    @property
    def factors(self) -> tuple[Node, ...]:
        """The variables whose combinations of values are the groups."""
        group = self.group
        joined = isinstance(group, Chain) and group.rest[0][0] == ":"
        return group.children if joined else (group,)

    def _spell(self) -> str:
        return f"(1 | {self.group.text})"


def is_call(node: Node, *functions: str) -> TypeGuard[Call]:
    return isinstance(node, Call) and node.function in functions


def unwrapped(node: Node) -> Node:
    """The expression inside any brackets and I()."""
    while (isinstance(node, Prefix) and node.operator == "(") or (
        isinstance(node, Call) and node.function == "I" and len(node.arguments) == 1
    ):
        node = node.children[0]
    return node
