"""Text to tree, with R's precedence."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from .. import limits
from ..errors import FitbenchError, TextSpan
from .spellings import our_name
from .tokens import Token, refuse_unquoted_names, tokenize
from .tree import (
    CONSTANTS,
    NAMED_NUMBERS,
    Call,
    Chain,
    Constant,
    Dot,
    Name,
    NamedNumber,
    Node,
    Number,
    Prefix,
    RandomIntercept,
    Text,
)

_FLAGS = {"raw", "center", "scale", "right", "include.lowest", "labels", "na.rm"}
_LEVELS = ("|", "&", "!", "< > <= >= == !=", "+ -", "* /", "%in% %% %/%", ":", "sign", "^")
_PRECEDENCE = {
    operator: level for level, operators in enumerate(_LEVELS) for operator in operators.split()
}
_HINTS = {
    "=": "Write ~ between the response and its predictors, and == to compare.",
    "~": "A formula has one ~, and a condition has none.",
    ")": "It closes no bracket.",
    ",": "Join terms with +.",
    "and": "Write & for and.",
    "or": "Write | for or.",
}


@contextmanager
def marking(text: str) -> Iterator[None]:
    """Errors raised inside point into `text`."""
    try:
        yield
    except FitbenchError as error:
        if error.span and not error.text:
            error.text = text
        raise


def parse_expression(text: str, columns: Collection[str] = ()) -> Node:
    """`columns` settles names that could mean something else. A node's own text has none."""
    with marking(text):
        parser = _Parser(text, columns)
        node = parser.expression()
        parser.finish()
        return node


def parse_formula(text: str, columns: Collection[str] = ()) -> tuple[Node, Node]:
    """The two sides of the `~`."""
    example = "Write the response, a ~, then the predictors, as in y ~ x + z."
    with marking(text):
        parser = _Parser(text, columns)
        if parser.next.kind == "end" or parser.at("~"):
            raise FitbenchError("The formula has no response.", example, parser.next.span)
        left = parser.expression()
        if parser.next.kind == "end":
            raise FitbenchError("The formula has no ~.", example, parser.next.span)
        if not parser.accept("~"):
            raise parser.unexpected()
        right = parser.expression()
        parser.finish()
        return left, right


class _Parser:
    def __init__(self, text: str, columns: Collection[str]) -> None:
        if len(text) > limits.FORMULA_LENGTH:
            message = (
                f"The formula is longer than the limit of {limits.FORMULA_LENGTH:,} characters."
            )
            raise FitbenchError(message, "A . stands for all the other columns.", (0, 1))
        self.tokens = list(tokenize(text))
        refuse_unquoted_names(text, self.tokens, columns)
        self.columns = columns
        self.position = 0
        self.depth = 0

    @property
    def next(self) -> Token:
        return self.tokens[self.position]

    def take(self) -> Token:
        self.position += 1
        return self.tokens[self.position - 1]

    def at(self, operator: str, ahead: int = 0) -> bool:
        return self.tokens[self.position + ahead][:2] == ("operator", operator)

    def accept(self, operator: str) -> bool:
        found = self.at(operator)
        self.position += found
        return found

    def finish(self) -> None:
        if self.next.kind != "end":
            raise self.unexpected()

    def unexpected(self) -> FitbenchError:
        kind, value, span = self.next
        if kind == "end" and self.position == 0:
            return FitbenchError("The expression is empty.", "Type one.", span)
        if kind == "end":
            return FitbenchError(
                "The formula ends too soon.", "Add a column, or remove the last operator.", span
            )
        spaced = (
            "Put an operator before it. A name with spaces, or a digit first, goes in `backticks`."
        )
        hint = _HINTS.get(
            value, "A column or a number belongs here." if kind == "operator" else spaced
        )
        return FitbenchError(f"{value} is out of place.", hint, span)

    def level(self) -> int:
        """The precedence of the next token as a binary operator; -1 if it is none."""
        return (
            _PRECEDENCE.get(self.next.value, -1)
            if self.next.kind == "operator" and not self.at("!")
            else -1
        )

    def expression(self, lowest: int = 0) -> Node:
        self.depth += 1
        if self.depth > limits.NESTING:
            message = f"The formula nests deeper than the limit of {limits.NESTING}."
            raise FitbenchError(message, "Use fewer brackets.", self.next.span)
        node = self.operand()
        depth = self.depth
        while (level := self.level()) >= lowest:
            rest = []
            while self.level() == level:
                operator = self.take().value
                rest.append((operator, self.expression(level if operator == "^" else level + 1)))
            node = Chain((node.span[0], rest[-1][1].span[1]), node, tuple(rest))
            self.depth += 1  # each chain wraps the last, so it deepens the tree as a bracket does
        self.depth = depth - 1
        return node

    def operand(self) -> Node:
        kind, value, span = self.next
        if kind == "end" or (kind == "operator" and value not in ("(", "+", "-", "!")):
            raise self.unexpected()
        self.take()
        if kind == "number":
            if math.isinf(float(value)):
                raise FitbenchError(f"{value} is too large a number.", "Use a smaller one.", span)
            return Number(span, float(value))
        if kind == "text":
            return Text(span, value)
        if kind == "operator":
            return self.prefix(value, span)
        if kind == "name" and self.at("("):
            return self.call(value, span)
        if kind == "name" and value in CONSTANTS:
            return Constant(span, value)
        if kind == "name" and value in NAMED_NUMBERS and value not in self.columns:
            return NamedNumber(span, NAMED_NUMBERS[value], value)
        return Dot(span) if (kind, value) == ("name", ".") else Name(span, value)

    def prefix(self, operator: str, span: TextSpan) -> Node:
        if operator == "(":
            inside = self.expression()
            whole = (span[0], self.close(span))
            match inside:
                case Chain(first=Number(value=1), rest=(("|", group),)):
                    return RandomIntercept(whole, group)
            return Prefix(whole, operator, inside)
        operand = self.expression(_PRECEDENCE["!" if operator == "!" else "sign"])
        return Prefix((span[0], operand.span[1]), operator, operand)

    def call(self, function: str, span: TextSpan) -> Node:
        opening = self.take().span
        arguments: list[tuple[str | None, Node]] = []
        while not self.at(")") and self.next.kind != "end":
            keyword = None
            if self.next.kind == "name" and self.at("=", ahead=1):
                keyword = self.take().value
                self.take()
            argument = self.expression()
            if keyword in _FLAGS and argument.text in ("T", "F"):  # elsewhere they are columns
                argument = Constant(argument.span, "TRUE" if argument.text == "T" else "FALSE")
            arguments.append((keyword, argument))
            if not self.accept(","):
                break
        whole = (span[0], self.close(opening))
        return Call(whole, our_name(function, len(arguments)), tuple(arguments))

    def close(self, opening: TextSpan) -> int:
        if self.next.kind == "end":
            raise FitbenchError("This bracket is never closed.", "Add a ).", opening)
        if not self.at(")"):
            raise self.unexpected()
        return self.take().span[1]
