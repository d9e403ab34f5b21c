"""A cleaning recipe, with what it learned, applied to blocks of raw rows. No file is changed."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from ..formula.bases import State
from ..formula.evaluate import evaluate
from ..formula.parser import parse_expression
from ..formula.tree import Chain, Node, unwrapped
from ..formula.values import Truth, as_numbers, with_level
from ..settings import Step
from ..table import Block, Flags, Labels, Values, is_missing

expression = lru_cache(maxsize=256)(parse_expression)


@dataclass(frozen=True)
class Applied:
    """A step, with whatever it learned from the training rows or parsed from the user's text."""

    step: Step
    _: KW_ONLY
    cell: float | str | None = None  # of an edit or a fill; None is missing
    learned: dict[str, State] = field(default_factory=dict)
    filled: int = 0  # how many training and validation rows a fill changed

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
        return any(applied.learned or applied.step.fills_column for applied in self.steps)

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
        """Every column that could give these away: their ancestry, and all derived from that."""
        found = self.ancestry(names)
        for name, sources in self.derived.items():
            if found.intersection(sources):
                found.add(name)
        return found

    def raw_names(self, names: Iterable[str]) -> set[str]:
        """The file's columns that `apply` needs, to give these."""
        conditions = (name for applied in self.only("where").steps for name in applied.reads)
        return self.ancestry([*names, *conditions]) - self.derived.keys()

    def filters_on(self, names: Collection[str]) -> bool:
        return any(name in names for applied in self.only("where").steps for name in applied.reads)

    def apply(self, block: Block, unread: Collection[str] = ()) -> tuple[Block, Flags]:
        """The cleaned block, and the rows that no filter or exclusion took out.

        A condition, or one side of an `&`, is skipped if it reads a column in `unread`.
        """
        values = dict(block.values)
        kept = np.ones(len(block), dtype=bool)
        cleaned = Block(block.index, values)
        for applied in self.steps:
            step = applied.step
            if step.kind == "exclude":
                kept &= block.index != step.row - 1
            elif step.kind in ("edit", "fill") and step.column in values:
                column = values[step.column]
                rows = is_missing(column) if step.kind == "fill" else block.index == step.row - 1
                values[step.column] = _with_cell(column, rows, applied.cell)
            elif step.kind == "derive" and all(name in values for name in applied.reads):
                value = evaluate(expression(step.value), cleaned, applied.learned).value
                values[step.column] = value.numbers if isinstance(value, Truth) else value
            elif step.kind == "where" and all(name in values for name in applied.reads):
                for part in _conjuncts(expression(step.value)):
                    if not any(name in unread for name in part.names):
                        holds = as_numbers(evaluate(part, cleaned, applied.learned).value, part)
                        kept &= np.nan_to_num(holds) != 0
        return cleaned, kept


def _conjuncts(condition: Node) -> list[Node]:
    """The conditions that must all hold."""
    condition = unwrapped(condition)
    if isinstance(condition, Chain) and condition.rest[0][0] == "&":
        return [part for child in condition.children for part in _conjuncts(child)]
    return [condition]


def _with_cell(values: Values, rows: Flags, cell: float | str | None) -> Values:
    if not rows.any():
        return values
    if not isinstance(values, Labels):
        return np.where(rows, np.nan if cell is None else float(cell), values)
    if cell is None:
        return Labels(np.where(rows, np.int32(-1), values.codes), values.levels)
    return with_level(values, rows, str(cell))
