"""Permutation importance: how much the held-out error rises when one column is shuffled."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

import numpy as np

from ...errors import FitbenchError
from ...jobs import checkpoint, quietly
from ...models.fit import Fit, fit_model
from ...rows.dataset import Rows, sampled
from ...rows.folds import make_folds, usual_folding
from ...rows.prepare import relearned
from ...rows.split import PARTITIONS, VALIDATION
from ...table import Block, Flags, Floats, Indices
from .combinations import expected_of
from .inputs import Inputs, MovingTerms

MOST_ROWS = 10_000
SHUFFLED_ROWS = 5_000  # fewer rows are shuffled several times, to steady the result
MOST_SHUFFLES = 50
MOST_FOLDS = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Importance:
    rises: dict[str, float]  # in the family's error, by column, the largest first
    error: float  # before any shuffling
    error_name: str
    scale: str  # the transformed response, such as log(Price), if the error is of that
    judged_on: Literal["validation", "test", "cv"]
    rows: int


@np.errstate(all="ignore")
def importance_of(fit: Fit) -> Importance:
    """On the validation rows; failing those, on a test set that is open, or else out of fold."""
    inputs = Inputs.of(fit.design, fit.dataset.recipe)
    judged_on: Literal["validation", "test", "cv"] = "cv"
    if "validation" in fit.tallies or "test" in fit.tallies:
        judged_on = "validation" if "validation" in fit.tallies else "test"
        held = fit.sample.usable & (fit.dataset.partition == PARTITIONS.index(judged_on))
        judges: Iterator[tuple[Fit, Flags, Flags]] = iter([(fit, held, held)])
    else:
        judges = _fold_models(fit)
    random = np.random.RandomState(fit.dataset.split.seed % 2**32)
    totals = np.zeros(1 + len(inputs.names))
    count = 0
    for model, held, pool in judges:
        rows = _gathered(model, inputs, pool)
        losses, scored = _summed_losses(model, rows.block, held[rows.block.index], random)
        totals += [losses.get(name, losses[None]) for name in (None, *inputs.names)]
        count += scored
    if not count:
        message = "No held-out row can be predicted, so the columns cannot be ranked."
        raise FitbenchError(message, "Pool rare levels with lump(), or use another split.")
    error, *shuffled = (fit.family.error(total / count) for total in totals.tolist())
    rises = {name: worse - error for name, worse in zip(inputs.names, shuffled, strict=True)}
    return Importance(
        rises=dict(sorted(rises.items(), key=lambda pair: -np.nan_to_num(pair[1]))),
        error=error,
        error_name=fit.family.error_name,
        scale=fit.design.formula.response.label if fit.design.scale.gives_medians else "",
        judged_on=judged_on,
        rows=count,
    )


def _fold_models(fit: Fit) -> Iterator[tuple[Fit, Flags, Flags]]:
    """Each fold's model, its held-out rows, and the rows that shuffled values are drawn from."""
    train = fit.sample.train
    folds = make_folds(fit.dataset, train, min(usual_folding(fit.dataset, train).folds, MOST_FOLDS))
    for fold in folds.scored:
        checkpoint("Ranking the columns", fold / folds.count)
        held = train & (folds.of_row == fold)
        dataset = fit.dataset.training_on(folds.training_rows(fold), held)
        try:
            with quietly():
                model = fit_model(relearned(dataset), fit.ranking_spec)
        except FitbenchError as error:
            message = f"No rows are held out, and a fold cannot be fitted: {error.message}"
            raise FitbenchError(message, error.hint) from None
        yield model, model.sample.usable & (dataset.partition == VALIDATION), train


def _gathered(fit: Fit, inputs: Inputs, wanted: Flags) -> Rows:
    share = MOST_ROWS / max(int(wanted.sum()), 1)
    names = {*inputs.names, *fit.design.columns}
    return fit.dataset.gather(
        names, lambda rows: rows.marks & sampled(rows.block.index, share), wanted
    )


def _summed_losses(
    fit: Fit, pool: Block, held: Flags, random: np.random.RandomState
) -> tuple[Mapping[str | None, float], int]:
    """With each input shuffled and, under None, with none; and how many rows were scored."""
    design = fit.design
    inputs = Inputs.of(design, fit.dataset.recipe)
    frame = design.frame(pool)
    # Brought back from a log, one wild prediction can outweigh all the other rows.
    on_fitted_scale = design.scale.gives_medians
    observed = frame.response if on_fitted_scale else design.observed(pool)
    scored = np.flatnonzero(held & frame.complete & ~np.isnan(observed))
    shuffles = min(max(SHUFFLED_ROWS // max(len(pool), 1), 1), MOST_SHUFFLES)
    own = np.tile(scored, shuffles)
    donors = np.concatenate([random.permutation(len(pool))[scored] for _ in range(shuffles)])
    linear = fit.estimates.fitted(design, frame).reshape(len(pool), -1)[own]
    slopes = fit.estimates.all_slopes(design)

    def losses(changed: Floats) -> Floats:
        expected = changed if on_fitted_scale else expected_of(design, changed)
        return fit.family.losses(observed[own], expected if fit.family.shape else expected[:, 0])

    before = losses(linear)
    totals: dict[str | None, float] = {None: float(before.sum()) / shuffles}
    for name in inputs.names:
        checkpoint()
        shuffled = _contribution(fit, inputs, slopes, pool, name=name, own=own, donors=donors)
        change = shuffled - _contribution(fit, inputs, slopes, pool, name=name, own=own, donors=own)
        # A row that is given a level that the model lacks keeps its own.
        after = losses(linear + np.nan_to_num(change))
        totals[name] = float(after.sum()) / shuffles
    return totals, len(scored)


def _contribution(
    fit: Fit,
    inputs: Inputs,
    slopes: Floats,
    pool: Block,
    name: str,
    own: Indices,
    donors: Indices,
) -> Floats:
    """The part of the linear predictor that depends on one input, whose values the donors give."""
    design = fit.design
    moving = MovingTerms(inputs, name)
    groupings = {place: design.groupings[place] for place in inputs.groupings_with([name])}
    names = moving.names | inputs.behind([grouping.node for grouping in groupings.values()])
    values = {other: pool.values[other][donors if other == name else own] for other in names}
    block = inputs.block(values, len(own))
    linear = moving.linear(moving.frame(block), slopes)
    for place, grouping in groupings.items():
        codes = grouping.codes(block, design.learned)
        linear += np.where(codes < 0, np.nan, fit.estimates.effects[place].values[codes])[:, None]
    return linear
