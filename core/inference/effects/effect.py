"""One column's effect: adjusted means and their contrasts, or a curve and its average slope."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...errors import FitbenchError
from ...libraries import special
from ...models.fit import Fit
from ...notes import Note, counted, listed
from ...table import Flags, Floats, Values
from ..standing import Standing, are_shrunk, standing_of
from .combinations import (
    Combinations,
    combinations,
    expected_of,
    expected_slopes,
    lengths,
    of_changes,
    of_rows,
    with_level_effects,
)
from .contrasts import MOST_CONTRASTS, Contrast, pairwise
from .grid import Averaging, GridRows, ReferenceGrid
from .predictors import EffectColumn
from .slopes import Slope, average_slopes

MOST_SLOPE_GROUPS = 12


@dataclass(frozen=True, kw_only=True)
class Trend:
    """A constant change in the linear predictor, for one unit of a number or of its log."""

    of_log: bool
    estimate: float
    low: float
    high: float


@dataclass(frozen=True, eq=False, kw_only=True)
class Effect:
    """The arrays are (groups, stops, outcomes), in the response's own units, with 95% intervals.

    There is one group unless it is split, and one outcome unless there are several classes. An
    estimate is NaN where the training rows do not determine it.
    """

    fit: Fit
    of: EffectColumn
    by: EffectColumn | None
    groups: tuple[str | None, ...]
    estimate: Floats
    low: Floats
    high: Floats
    observed: Floats  # the response, beside `of.sample`
    averaging: Averaging
    standing: Standing
    partners: tuple[str, ...]  # the inputs that it shares a term with
    contrasts: Sequence[Contrast] = ()
    slopes: Sequence[Slope] = ()  # over all rows, then for each group
    trend: Trend | None = None
    notes: tuple[Note, ...] = ()
    whole: Effect | None = None  # before it was split


@np.errstate(all="ignore")
def effect_of(grid: ReferenceGrid, name: str, by: str | None = None) -> Effect:
    if name == by:
        raise FitbenchError(f"{name} cannot be split by itself.", "Split it by another column.")
    of = grid.predictors[name]
    _refuse_absorbed(grid, name, by)
    rows = grid.rows({name: of.stops})
    whole = _means(grid, of, None, (None,), rows)
    slopes = _slopes(grid, whole, rows, {}, None)
    whole = replace(whole, slopes=slopes, trend=_trend(grid, whole, rows))
    if by is None:
        return replace(whole, notes=tuple(_notes(grid, whole, rows)))

    other = grid.predictors[by]
    groups, values = other.groups()
    group_of, stop_of = np.divmod(np.arange(len(groups) * len(of.stops)), len(of.stops))
    rows = grid.rows({name: of.stops[stop_of], by: values[group_of]})
    split = _means(grid, of, other, groups, rows)
    if slopes and len(groups) <= MOST_SLOPE_GROUPS:
        slopes = list(slopes)
        for place, group in enumerate(groups):
            fixed = {by: values[place : place + 1]}
            slopes += _slopes(grid, split, _part(rows, group_of == place), fixed, group)
    split = replace(split, slopes=slopes, whole=whole)
    return replace(split, notes=tuple(_notes(grid, split, rows)))


def _refuse_absorbed(grid: ReferenceGrid, *names: str | None) -> None:
    inputs = grid.predictors.inputs
    for name in inputs.behind(grid.fit.design.formula.absorbed).intersection(names):
        message = f"{name} is absorbed, so its levels have no standard errors to compare them by."
        raise FitbenchError(message, "To see its effect, move it before the |.")


def _part(rows: GridRows, wanted: Flags) -> GridRows:
    return replace(rows, columns=rows.columns[wanted], offset=rows.offset[wanted])


def _means(
    grid: ReferenceGrid,
    of: EffectColumn,
    by: EffectColumn | None,
    groups: tuple[str | None, ...],
    rows: GridRows,
) -> Effect:
    fit = grid.fit
    inputs = grid.predictors.inputs
    weights = of_rows(fit, np.nan_to_num(rows.columns))
    found = combinations(fit, weights)
    if own_levels := list(grid.own_levels(rows.cells)):
        found = with_level_effects(fit, weights, own_levels)
    linear = found.values + rows.offset[:, None]
    linear[~grid.estimability.allows(rows.columns)] = np.nan
    low, high = _interval(fit, linear, found)
    shape = (len(groups), len(of.stops), -1)
    terms = inputs.terms_with([of.name])
    with_columns = [term for term in terms if fit.design.widths[term]]
    partners = {name for term in with_columns for name in inputs.of_term[term]} - {of.name}

    contrasts: list[Contrast] = []
    is_group = any(np.ptp(codes.reshape(len(groups), -1), axis=1).any() for _, codes in own_levels)
    if not is_group and 0 < _pairs(of) * len(groups) <= MOST_CONTRASTS:
        tested = not are_shrunk(fit.spec, fit.design, with_columns)
        columns = np.split(rows.columns, len(groups))
        offsets = np.split(rows.offset, len(groups))
        for group, own, offset in zip(groups, columns, offsets, strict=True):
            contrasts += pairwise(grid, of.levels, own, offset, by=group, tested=tested)
    return Effect(
        fit=fit,
        of=of,
        by=by,
        groups=groups,
        estimate=expected_of(fit.design, linear).reshape(shape),
        low=low.reshape(shape),
        high=high.reshape(shape),
        observed=grid.predictors.observed,
        averaging=grid.averaging,
        standing=standing_of(fit.spec, fit.design, fit.covariance.estimates),
        partners=tuple(name for name in inputs.names if name in partners),
        contrasts=contrasts,
    )


def _pairs(of: EffectColumn) -> int:
    return len(of.levels) * (len(of.levels) - 1) // 2


def _interval(fit: Fit, linear: Floats, found: Combinations) -> tuple[Floats, Floats]:
    """It is symmetric on the fitted scale or, with several classes, in each one's log odds."""
    design = fit.design
    if not design.family.shape:
        reach = found.critical * found.errors
        return expected_of(design, linear - reach), expected_of(design, linear + reach)
    chances = expected_of(design, linear)
    errors = lengths(expected_slopes(design, linear) @ found.roots)
    reach = found.critical * errors / (chances * (1 - chances))
    odds = special.logit(chances)
    return special.expit(odds - reach), special.expit(odds + reach)


def _slopes(
    grid: ReferenceGrid, effect: Effect, rows: GridRows, fixed: dict[str, Values], by: str | None
) -> list[Slope]:
    """None for a category, or for a number whose effect is all in steps."""
    if effect.of.levels:
        return []
    slopes = average_slopes(grid, effect.of.name, fixed, by)
    bare = [replace(slope, std_error=np.nan, low=np.nan, high=np.nan) for slope in slopes]
    changes = np.nan_to_num(np.diff(rows.columns, axis=0))
    if not grid.estimability.allows_change(changes).all():
        return [replace(slope, estimate=np.nan) for slope in bare]
    if all(slope.estimate == 0 for slope in slopes) and np.ptp(effect.estimate, axis=1).any():
        return []
    return bare if _diverges(grid.fit, changes) else slopes


def _diverges(fit: Fit, changes: Floats) -> bool:
    """These changes rest on coefficients that separation has sent toward infinity."""
    withheld = fit.estimated.withheld
    return withheld is not None and bool(withheld[of_changes(fit, changes).any(axis=0)].any())


def _trend(grid: ReferenceGrid, effect: Effect, rows: GridRows) -> Trend | None:
    fit = grid.fit
    if effect.of.levels or fit.family.shape:
        return None
    changes = rows.columns - rows.columns[0]
    if not grid.estimability.allows_change(changes).all():
        return None
    found = combinations(fit, of_changes(fit, changes))
    rises = found.values[:, 0] + rows.offset - rows.offset[0]
    reach = np.nan if _diverges(fit, changes) else found.critical[-1, 0] * found.errors[-1, 0]
    stops = np.asarray(effect.of.stops)
    for of_log, x in ((False, stops), (True, np.log(stops))):
        run = x[-1] - x[0]
        if np.abs(rises - rises[-1] * (x - x[0]) / run).max() <= 1e-8 * abs(rises[-1]):
            return Trend(
                of_log=of_log,
                estimate=float(rises[-1] / run),
                low=float((rises[-1] - reach) / run),
                high=float((rises[-1] + reach) / run),
            )
    return None


def _notes(grid: ReferenceGrid, effect: Effect, rows: GridRows) -> Iterator[Note]:
    of = effect.of
    fit = effect.fit
    if effect.standing.reason:
        yield Note(effect.standing.kind, effect.standing.reason, 0.5)
    if np.isnan(effect.estimate).any():
        yield Note("not-estimable", _unknown(grid, effect), 0.7, column=of.name)
    if grid.is_far_off:
        message = (
            "Equal weights for rare levels put these estimates far from a typical row's."
            " Use --average observed, or press a in the app."
        )
        yield Note("far-off", message, 0.6)
    if rows.as_observed:
        terms = listed((fit.design.formula.terms[term].label for term in rows.as_observed), 3)
        message = (
            f"No row has some combinations of levels in {terms},"
            " so the model is averaged over the training rows there."
        )
        yield Note("as-observed", message, 0.2)
    if _pairs(of) and not effect.contrasts:
        cause = f"there are more than {MOST_CONTRASTS:,} pairs"
        if _pairs(of) * len(effect.groups) <= MOST_CONTRASTS:
            cause = "random intercepts are predictions, shrunk toward their mean"
        message = f"Contrasts are left out: {cause}."
        yield Note("contrasts", message, 0.2)
    if (
        effect.slopes
        and 0 < (left := fit.rows["train"] - effect.slopes[0].rows) < fit.rows["train"]
    ):
        lost = counted(left, "training row")
        yield Note("slope", f"The average slope leaves out {lost} where {of.name} has none.", 0.1)
    if fit.estimated.withheld is not None and fit.estimated.withheld.any():
        yield from (note for note in fit.notes if note.kind == "separation")


def _unknown(grid: ReferenceGrid, effect: Effect) -> str:
    of = effect.of
    unknown = np.isnan(effect.estimate[..., 0])
    cause = "a cell is empty."
    if others := grid.confounded_with(of.name).difference(effect.partners):
        cause = f"it is confounded with {listed(sorted(others), 3)}. Leave one of them out."
    elif effect.partners and not effect.by:
        cause += f" Split it by {effect.partners[0]}."
    if not of.levels:
        groups = [str(effect.groups[place]) for place in np.flatnonzero(unknown.any(axis=1))]
        where = f" for {effect.by.label} = {listed(groups, 3)}" if effect.by else ""
        return f"The curve of {of.name} cannot be estimated{where}: {cause}"
    cells = [
        of.levels[stop] + (f" with {effect.groups[group]}" if effect.by else "")
        for group, stop in np.argwhere(unknown).tolist()
    ]
    return f"The mean cannot be estimated for {of.label} = {listed(cells, 3)}: {cause}"
