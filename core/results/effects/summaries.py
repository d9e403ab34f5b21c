"""What `fitbench effects` prints, `core.effects` returns and a report includes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from ...errors import FitbenchError
from ...inference.effects.effect import Effect, effect_of
from ...inference.effects.grid import Averaging, ReferenceGrid
from ...inference.effects.importance import importance_of
from ...inference.effects.inputs import Inputs
from ...inference.standing import standing_of
from ...models.fit import Fit
from ...notes import Note
from ..document import Element, Notes, Sentences
from ..formats.html import html_fragment
from ..formats.text import text_lines
from ..plot import Figure, Intervals
from ..table import Table
from . import tables
from .plots import effect_figure, importance_figure
from .sentence import effect_sentence

if TYPE_CHECKING:
    import pandas as pd

PRINTED_STOPS = 10  # every tenth point of a curve is printed
REPORTED_CHARTS = 4
REPORTED_SENTENCES = 8
REPORTED_CONTRASTS = 15


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Effects:
    """It prints as the command's text, and shows as HTML in a notebook."""

    results: dict[str, Table]  # by their names in the JSON
    chart: Figure
    intervals: str  # nominal, optimistic or withheld
    sentence: str = ""
    notes: Sequence[Note] = ()

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        return {name: table.frame() for name, table in self.results.items()}

    def __getitem__(self, name: str) -> pd.DataFrame:
        return self.tables[name]

    def blocks(self) -> list[Element]:
        shown = [
            _thinned(table) if name == "curve" else table for name, table in self.results.items()
        ]
        lead = Sentences([self.sentence] if self.sentence else [])
        return [lead, *map(tables.for_reading, shown), Notes(self.notes)]

    def record(self) -> dict[str, Any]:
        found: dict[str, Any] = {name: table.records() for name, table in self.results.items()}
        for name in found.keys() & {"means", "contrasts", "curve"}:
            found[name] = [row | {"by": row.get("by")} for row in found[name]]
        if "slopes" in found:
            first = found["slopes"][0]
            found["slope"] = None if "class" in first else first
        return found | {"sentence": self.sentence or None, "intervals": self.intervals}

    def __repr__(self) -> str:
        return "\n".join(text_lines(self.blocks()))

    def _repr_html_(self) -> str:
        return html_fragment([self.chart, *self.blocks()])


def effects_of(
    fit: Fit, of: str | None = None, by: str | None = None, averaging: Averaging = "equal"
) -> Effects:
    """One column's effect or, with none, the columns' importance and the model's tables."""
    if of is not None:
        return _one_effect(effect_of(ReferenceGrid.of(fit, averaging), of, by))
    if by is not None:
        raise FitbenchError(f"There is no effect to split by {by}.", "Name a column with --of.")
    importance = importance_of(fit)
    return Effects(
        results={"importance": tables.importance_table(importance), **model_tables(fit)},
        chart=importance_figure(importance),
        intervals=standing_of(fit.spec, fit.design, fit.covariance.estimates).kind,
    )


def model_tables(fit: Fit) -> dict[str, Table]:
    return {"anova": tables.anova_table(fit), "standardised": tables.standardised_table(fit)}


def _one_effect(effect: Effect) -> Effects:
    estimates = tables.estimate_table(effect)
    if len(effect.fit.design.formula.predictors) > 1 + bool(effect.by):
        estimates = replace(estimates, footnotes=[tables.how_held(effect.averaging)])
    results = {"means" if effect.of.levels else "curve": estimates}
    if effect.of.levels:
        results["contrasts"] = tables.contrast_table(effect)
    if effect.slopes:
        results["slopes"] = tables.slope_table(effect)
    return Effects(
        results=results,
        chart=effect_figure(effect),
        intervals=effect.standing.kind,
        sentence=effect_sentence(effect),
        notes=effect.notes,
    )


def _thinned(curve: Table) -> Table:
    """The same few points of each curve, from end to end."""
    stops = curve["at"].cells
    wanted = set(list(dict.fromkeys(stops))[::PRINTED_STOPS])
    rows = [row for row, stop in enumerate(stops) if stop in wanted]
    columns = [
        replace(
            column,
            cells=[column.cells[row] for row in rows],
            written=[column.texts[row] for row in rows],
        )
        for column in curve.columns
    ]
    return replace(curve, columns=columns)


def report_blocks(fit: Fit) -> list[Element]:
    """The columns that matter most, in words and in charts."""
    grid = ReferenceGrid.of(fit, None)
    names: Sequence[str] = grid.predictors.inputs.names
    if not names:
        return []
    blocks: list[Element] = []
    with suppress(FitbenchError):  # too few rows to hold any out
        importance = importance_of(fit)
        names = list(importance.rises)
        table = tables.importance_table(importance)
        if len(names) > 1:
            blocks += [importance_figure(importance), Sentences(table.footnotes)]
    effects = []
    for name in names[:REPORTED_SENTENCES]:
        with suppress(FitbenchError):  # such as an absorbed column
            effects.append(effect_of(grid, name))
    blocks.append(Sentences([effect_sentence(effect) for effect in effects]))
    charted = effects[:REPORTED_CHARTS]
    blocks += [_with_partner(grid, effect) for effect in charted]
    blocks.append(Sentences([tables.how_held(grid.averaging)] if len(names) > 1 else []))
    blocks += _mean_tables(grid, charted)
    blocks += [
        tables.for_reading(replace(table, title=f"{effect.of.label}: {table.title}"))
        for effect in charted
        if 0 < len(table := tables.contrast_table(effect)) <= REPORTED_CONTRASTS
    ]
    blocks.append(Notes(list(dict.fromkeys(note for one in charted for note in one.notes))))
    return blocks


def _mean_tables(grid: ReferenceGrid, effects: Sequence[Effect]) -> list[Table]:
    """Each category's adjusted means; for two that interact, those of their cells, once."""
    categories = {effect.of.name: effect for effect in effects if effect.of.levels}
    found: dict[frozenset[str], Table] = {}
    for name, effect in categories.items():
        partners = [other for other in effect.partners if other in categories]
        by = partners[0] if len(partners) == 1 else None
        key = frozenset([name, by or name])
        if key not in found:
            with suppress(FitbenchError):
                found[key] = tables.estimate_table(effect_of(grid, name, by) if by else effect)
    return [tables.for_reading(one) for one in found.values() if len(one) <= REPORTED_CONTRASTS]


def _with_partner(grid: ReferenceGrid, effect: Effect) -> Figure:
    """Split by the one column that it interacts with, if that makes a plot."""
    if len(effect.partners) == 1:
        with suppress(FitbenchError):
            split = effect_figure(effect_of(grid, effect.of.name, effect.partners[0]))
            if not isinstance(split, Intervals):
                return split
    return effect_figure(effect)


def effect_charts(fit: Fit) -> dict[str, Callable[[], Figure]]:
    """Under the names by which they are exported."""

    def chart(name: str) -> Figure:
        return effect_figure(effect_of(ReferenceGrid.of(fit, None), name))

    names = Inputs.of(fit.design, fit.dataset.recipe).names
    return {
        "importance": lambda: importance_figure(importance_of(fit)),
        **{f"effect-{name}": partial(chart, name) for name in names},
    }
