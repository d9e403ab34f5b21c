"""A cleaning recipe, with what it learned, applied to blocks of raw rows. The file itself is never changed."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from ..formula.bases import State
from ..formula.evaluate import evaluate
from ..formula.parser import parse_expression
from ..formula.values import Truth, as_numbers
from ..settings import Step
from ..table import Block, Flags, Labels, Values, is_missing

expression = lru_cache(maxsize=256)(parse_expression)


@dataclass(frozen=True)
class Applied:
    """A step, with whatever it learned from the training rows or parsed from the user's text."""

    step: Step
    cell: float | str | None = None  # of an edit or a fill; None is missing
    learned: dict[str, State] = field(default_factory=dict)

    @property
    def reads(self) -> tuple[str, ...]:
        return expression(self.step.value).names if self.step.kind in ("where", "derive") else ()


@dataclass(frozen=True)
class Recipe:
    """Edits and exclusions come first, then the other steps in their order."""

    steps: tuple[Applied, ...] = ()

    @cached_property
    def derived(self) -> dict[str, tuple[str, ...]]:
        """The columns that each derived column is made from."""
        return {
            applied.step.column: applied.reads
            for applied in self.steps
            if applied.step.kind == "derive"
        }

    @property
    def learns(self) -> bool:
        return any(applied.learned or applied.step.kind == "fill" for applied in self.steps)

    def only(self, *kinds: str) -> Recipe:
        return Recipe(tuple(applied for applied in self.steps if applied.step.kind in kinds))

    def ancestry(self, names: Iterable[str]) -> set[str]:
        """These columns, and all that they are derived from."""
        found = set(names)
        for name, sources in reversed(self.derived.items()):
            if name in found:
                found.update(sources)
        return found

    def relatives(self, names: Iterable[str]) -> set[str]:
        """Every column that could give these away: their ancestry, and whatever is derived from that."""
        found = self.ancestry(names)
        for name, sources in self.derived.items():
            if found.intersection(sources):
                found.add(name)
        return found

    def raw_names(self, names: Iterable[str]) -> set[str]:
        """The file's columns that `apply` needs, to give these."""
        conditions = (name for applied in self.only("where").steps for name in applied.reads)
        return self.ancestry([*names, *conditions]) - self.derived.keys()

    def apply(self, block: Block) -> tuple[Block, Flags]:
        """The cleaned block, and the rows that no filter or exclusion took out."""
        values, kept = dict(block.values), np.ones(len(block), dtype=bool)
        cleaned = Block(block.index, values)
        for applied in self.steps:
            step = applied.step
            if step.kind == "exclude":
                kept &= block.index != step.row - 1
            elif step.kind == "edit" and step.column in values:
                values[step.column] = _with_cell(
                    values[step.column], block.index == step.row - 1, applied.cell
                )
            elif step.kind == "fill" and step.column in values:
                values[step.column] = _with_cell(
                    values[step.column], is_missing(values[step.column]), applied.cell
                )
            elif step.kind in ("where", "derive") and all(name in values for name in applied.reads):
                value = evaluate(expression(step.value), cleaned, applied.learned).value
                if step.kind == "where":
                    kept &= as_numbers(value, expression(step.value)) == 1
                else:
                    values[step.column] = value.numbers if isinstance(value, Truth) else value
        return cleaned, kept


def _with_cell(values: Values, rows: Flags, cell: float | str | None) -> Values:
    if not rows.any():
        return values
    if not isinstance(values, Labels):
        return np.where(rows, np.nan if cell is None else float(cell), values)
    levels = values.levels if cell is None or cell in values.levels else [*values.levels, str(cell)]
    return Labels(
        np.where(
            rows, np.int32(-1 if cell is None else list(levels).index(str(cell))), values.codes
        ),
        levels,
    )
