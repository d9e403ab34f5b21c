"""A formula's text cut into names, numbers, quoted text and operators."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..errors import FitbenchError, TextSpan
from .tree import NAME, quote_name

_TOKEN = re.compile(
    rf"""(?P<space>\s+)
    |(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)
    |(?P<name>(?:\w+::)?{NAME})
    |(?P<quoted>`(?:[^`\\]|\\.)+`)
    |(?P<text>"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|“[^”]*”|‘[^’]*’)
    |(?P<operator>%in%|%%|%/%|\*\*|[<>=!]=|&&|\|\||[-+*/:^~(),<>=!&|])""",
    re.VERBOSE | re.DOTALL,
)
_SYNONYMS = {"**": "^", "&&": "&", "||": "|"}
_LIKE_ARITHMETIC = re.compile(r"[\w.]+([-+*/][\w.]+)+")


class Token(NamedTuple):
    kind: str
    value: str
    span: TextSpan


def tokenize(text: str) -> Iterator[Token]:
    position = 0
    while position < len(text):
        found = _TOKEN.match(text, position)
        if found is None:
            stray = text[position]
            span = (position, position + 1)
            if stray in "`\"'":
                raise FitbenchError(
                    f"This {stray} is never closed, or holds nothing.",
                    f"Add a second {stray}.",
                    span,
                )
            raise FitbenchError(
                f"A formula cannot hold {stray!r}.", "Put an unusual name in `backticks`.", span
            )
        kind = found.lastgroup or ""
        value = found.group()
        position = found.end()
        if kind in ("quoted", "text"):
            yield Token(kind, re.sub(r"\\([\\`\"'])", r"\1", value[1:-1]), found.span())
        elif kind != "space":
            yield Token(kind, _SYNONYMS.get(value, value), found.span())
    yield Token("end", "", (len(text), len(text) + 1))


def refuse_unquoted_names(text: str, tokens: Sequence[Token], columns: Iterable[str]) -> None:
    """Where a column is called pre-test, `y ~ pre-test` would quietly mean `y ~ pre`."""
    starts = {token.span[0] for token in tokens}
    ends = {token.span[1] for token in tokens}
    for name in sorted(filter(_LIKE_ARITHMETIC.fullmatch, columns), key=len, reverse=True):
        for found in re.finditer(re.escape(name), text):
            start, end = found.span()
            # Inside a call, a/b is most likely how that column was made.
            in_call = text.count("(", 0, start) > text.count(")", 0, start)
            quotient = (in_call or "~" not in text) and not re.search("[-+*]", name)
            if start in starts and end in ends and not quotient:
                message = f"{name} is a column, but is read here as a calculation."
                hint = f"Write {quote_name(name)} for the column, or put spaces around the sign."
                raise FitbenchError(message, hint, (start, end))
