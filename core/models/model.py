"""A fitted model apart from its data: all that is needed to score new rows."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..design.encoding import Design
from ..design.frame import UNSEEN, Frame
from ..estimators.estimates import Estimates
from ..families import Family
from ..families.base import Uncertainty
from ..formula.evaluate import evaluate
from ..formula.tree import RandomIntercept
from ..formula.values import as_labels, with_level
from ..inference.standing import Standing, standing_of
from ..notes import figure
from ..rows.recipe import Recipe
from ..settings import Reading, Spec, Split
from ..table import Block, Column, Flags, Floats, Labels, date_label, is_missing


@dataclass(frozen=True, eq=False, kw_only=True)
class Model:
    spec: Spec
    design: Design
    estimates: Estimates
    recipe: Recipe
    reading: Reading
    split: Split
    columns: tuple[Column, ...]  # of the file: the inputs, the response and what the recipe reads
    ranges: dict[str, tuple[float, float]]  # of each numeric input, in the training rows
    reach: float  # the largest variance of a training row's prediction, over sigma²
    usual_weight: float
    all_rows: bool = False  # refitted on the held-out rows too
    # For a built model: what goes in a hole, in each column that its formula does not fill.
    stand_ins: dict[str, float | str] = field(default_factory=dict)
    sandwich: Estimates | None = None  # with the robust or clustered covariance, if one was chosen

    @property
    def family(self) -> Family:
        return self.design.family

    @property
    def standing(self) -> Standing:
        """Of its confidence intervals."""
        if (
            self.spec.robust or self.spec.cluster
        ) and not self.sandwich:  # as in a file of format 1 or 2
            return Standing("withheld", "Fit the model again for its robust intervals.")
        if self.sandwich and self.design.groupings:
            return Standing("withheld", "An absorbed effect has no robust or clustered error.")
        return standing_of(self.spec, self.design, self.estimates)

    @cached_property
    def inputs(self) -> tuple[Column, ...]:
        """The file's columns that a prediction needs."""
        needed = self.recipe.ancestry(self.design.formula.predictors)
        return tuple(column for column in self.columns if column.name in needed)

    @cached_property
    def ids(self) -> set[str]:
        """The columns that only say which group a row is in, even if they hold numbers."""
        design = self.design
        random = [node for node in design.formula.variables if isinstance(node, RandomIntercept)]
        others = [node for node in design.formula.variables if node not in random]
        ids = {name for node in random for name in node.names}
        ids -= {name for node in others for name in node.names}
        return ids | {name for grouping in design.groupings for name in grouping.ids}

    @cached_property
    def replayed(self) -> Recipe:
        """The steps that hold for any file. Edits and exclusions belong to the original rows."""
        return self.recipe.only("where", "derive", "fill")


@dataclass(frozen=True, eq=False, kw_only=True)
class Scores:
    """In the response's own units. The family says what kind of interval `low` to `high` is."""

    expected: Floats  # the mean or the probability; (rows, classes) where there are several
    predicted: Floats  # (rows,): as `expected`, or the place of the likeliest class
    low: Floats
    high: Floats
    mean_low: Floats  # the 95% confidence interval of `expected`; NaN where it is withheld
    mean_high: Floats
    observed: Floats
    notes: dict[int, str]  # by position: why a row has no prediction, or why to doubt it


@np.errstate(all="ignore")
def predict(model: Model, block: Block, kept: Flags | None = None) -> Scores:
    """For rows that the recipe has cleaned. `kept` is false for those that its filter rejects."""
    design = model.design
    estimates = model.estimates
    notes = _RowNotes()
    block = _with_stand_ins(model, block, notes)
    frame = design.frame(block)
    linear = estimates.fitted(design, frame)
    linear[~frame.complete] = np.nan
    variances = np.full(len(frame), np.nan)
    complete = frame if frame.complete.all() else frame.take(frame.complete)
    variances[frame.complete] = estimates.variances(design, complete)
    weights = np.full(len(frame), model.usual_weight)
    if frame.weights is not None:
        weights = np.where(frame.weights > 0, frame.weights, weights)
    uncertainty = Uncertainty(
        variances=variances,
        weights=weights,
        dispersion=estimates.sigma**2,
        critical=estimates.critical,
    )
    low, high = map(design.scale.to_own, design.family.interval(linear, uncertainty))
    mean_low, mean_high = _mean_interval(model, frame, linear, variances)
    if model.sandwich and not design.family.has_prediction_intervals:
        low = mean_low
        high = mean_high
    expected = design.expected(linear)
    predicted = design.family.predicted(expected)

    _flag_new_levels(design, block, frame, notes)
    _explain_gaps(model, block, frame, notes)
    _flag_outside(model, block, frame, notes)
    unusual = frame.complete & (variances > 1.5 * model.reach)
    unusual[list(notes)] = False
    notes.add(unusual, "an unusual combination of values")
    notes.add(np.isinf(predicted), "the prediction is too large to write")
    if kept is not None:
        notes.add(~kept, "outside the filter that the model was fitted on")
    return Scores(
        expected=expected,
        predicted=predicted,
        low=low,
        high=high,
        mean_low=mean_low,
        mean_high=mean_high,
        observed=design.observed(block),
        notes=notes,
    )


def _mean_interval(
    model: Model, frame: Frame, linear: Floats, classical: Floats
) -> tuple[Floats, Floats]:
    """Under the chosen covariance. `classical` has each row's classical variance over sigma²."""
    design = model.design
    variances = classical
    if design.family.shape or model.standing.kind == "withheld":
        return np.full(len(frame), np.nan), np.full(len(frame), np.nan)
    if model.sandwich:
        variances = classical.copy()
        variances[frame.complete] = model.sandwich.variances(design, frame.take(frame.complete))
    chosen = model.sandwich or model.estimates
    reach = chosen.critical * chosen.sigma * np.sqrt(variances)
    return design.expected(linear - reach), design.expected(linear + reach)


class _RowNotes(dict[int, str]):
    def add(self, rows: Flags, message: str, values: Labels | None = None) -> None:
        """With `values`, each row's own follows the message."""
        for row in np.flatnonzero(rows).tolist():
            text = message if values is None else message + values.levels[values.codes[row]]
            self[row] = f"{self[row]}; {text}" if row in self else text


def _with_stand_ins(model: Model, block: Block, notes: _RowNotes) -> Block:
    values = dict(block.values)
    for name, stand_in in model.stand_ins.items():
        column = values[name]
        if (holes := is_missing(column)).any():
            if isinstance(column, Labels):
                values[name] = with_level(column, holes, str(stand_in))
            else:
                values[name] = np.where(holes, float(stand_in), column)
            notes.add(holes, f"no usable value for {name}, so a typical one stands in")
    return Block(block.index, values)


def has_new_level(design: Design, block: Block) -> Flags:
    """The rows in which a level is new, so that its category's average would stand in."""
    notes = _RowNotes()
    _flag_new_levels(design, block, design.frame(block), notes)
    return np.isin(np.arange(len(block)), list(notes))


def _flag_new_levels(design: Design, block: Block, frame: Frame, notes: _RowNotes) -> None:
    for variable in design.formula.variables:
        if variable.text in design.levels and design.takes_new_levels(variable):
            new = frame.variables[variable.text] == len(design.levels[variable.text]) - 1
            if new.any():
                labels = as_labels(evaluate(variable, block, design.learned).value, variable)
                name = ":".join(variable.names)
                notes.add(new, f"the average stands in for the new level {name} = ", labels)
    for grouping, codes in zip(design.groupings, frame.groups, strict=True):
        if (new := (codes == UNSEEN) | (codes == len(grouping.levels))).any():
            labels = as_labels(evaluate(grouping.node, block, design.learned).value, grouping.node)
            fate = "the average stands in for the new level"
            fate = fate if grouping.is_random else "training never saw"
            notes.add(new, f"{fate} {grouping.name} = ", labels)


def _explain_gaps(model: Model, block: Block, frame: Frame, notes: _RowNotes) -> None:
    design = model.design
    lacking = ~frame.complete
    if not lacking.any():
        return
    for name in design.formula.predictors:
        notes.add(lacking & is_missing(block.values[name]), f"no usable value for {name}")
    for variable in (*design.formula.variables, *design.formula.offsets):
        found = evaluate(variable, block, design.learned)
        if found.outside is not None:
            notes.add(found.outside, f"no finite value for {variable.text}")
        if variable.text in design.levels:
            unseen = frame.variables[variable.text] == UNSEEN
            message = f"training never saw {variable.label} = "
            notes.add(lacking & unseen, message, as_labels(found.value, variable))
    lacking[list(notes)] = False
    notes.add(lacking, "a term has no value")


def _flag_outside(model: Model, block: Block, frame: Frame, notes: _RowNotes) -> None:
    dates = {column.name for column in model.columns if column.storage == "date"}
    for name, (low, high) in model.ranges.items():
        values = block.values.get(name)
        if isinstance(values, np.ndarray) and name not in model.ids:
            write = date_label if name in dates else figure
            outside = frame.complete & ((values < low) | (values > high))
            if outside.any():
                span = f"{write(low)} to {write(high)}"
                notes.add(outside, f"outside the training range of {name} ({span})")


def term_contributions(model: Model, block: Block) -> tuple[float, list[float]]:
    """One row's linear predictor: that of the average training row, and what each term adds.

    Any offset is in the first part, and absorbed effects follow the terms. With several classes it
    is the log odds of the likeliest class but the first, against the first.
    """
    design = model.design
    frame = design.frame(block)
    linear = model.estimates.fitted(design, frame)[0]
    estimates = model.estimates.by_outcome[int(np.argmax(linear))]
    slopes = estimates.all_slopes(design)
    centre = np.zeros(design.width)
    centre[estimates.kept] = estimates.centre
    parts = []
    for place, span in enumerate(design.spans):
        whole = design.combine(frame, slopes, terms=range(place, place + 1))[0]
        parts.append(float(whole - centre[span] @ slopes[span]))
    places = {term.text: place for place, term in enumerate(design.formula.terms)}
    for grouping, effects, codes in zip(
        design.groupings, estimates.effects, frame.groups, strict=True
    ):
        effect = float(effects.values[codes[0]])
        if grouping.is_random:
            parts[places[grouping.node.text]] = effect
        else:
            parts.append(effect)
    return estimates.level + (0 if frame.offset is None else float(frame.offset[0])), parts
