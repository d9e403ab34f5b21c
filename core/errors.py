"""The one error that users are meant to read."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from difflib import get_close_matches

TextSpan = tuple[int, int]


@dataclass(frozen=True)
class Remedy:
    """A fix that the app applies on one key. It is spelled as the options that a command takes."""

    label: str  # what it does, such as "Read -200 as missing"
    options: tuple[str, ...] = ()  # such as ("--missing", "-200"), laid over the present settings
    builds: bool = False  # Build makes the model instead


class FitbenchError(Exception):
    """Bad input: what is wrong, what to do next and, in a formula, where."""

    def __init__(
        self,
        message: str,
        hint: str = "",
        span: TextSpan | None = None,
        text: str = "",
        remedy: Remedy | None = None,
    ) -> None:
        super().__init__(message, hint, span, text, remedy)
        self.remedy = remedy
        self.message = message
        self.hint = hint
        self.span = span
        self.text = text

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".strip()


def nearest(name: str, known: Iterable[str]) -> str | None:
    """The known name that a mistyped one most likely meant."""
    folded = {other.casefold(): other for other in known}
    matches = get_close_matches(name.casefold()[:200], folded, n=1, cutoff=0.5)
    return folded[matches[0]] if matches else None


def unknown_column(name: str, known: Iterable[str], span: TextSpan | None = None) -> FitbenchError:
    names = list(known)
    guess = nearest(name, names)
    listed = ", ".join(names[:8]) + (", ..." if len(names) > 8 else ".")
    hint = f"Did you mean {guess}?" if guess else f"The columns are {listed}"
    return FitbenchError(f"There is no column called {name}.", hint, span)
