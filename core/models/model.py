"""A fitted model apart from its data: all that is needed to score new rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..design.encoding import UNSEEN, Design, Frame
from ..estimators.estimates import Estimates
from ..families.base import Family, family_named
from ..formula.evaluate import evaluate
from ..formula.values import as_labels
from ..notes import figure
from ..rows.recipe import Recipe
from ..settings import Reading, Spec, Split
from ..table import Block, Column, Flags, Floats, Labels, date_label, is_missing


@dataclass(frozen=True, eq=False)
class Model:
    spec: Spec
    design: Design
    estimates: Estimates
    recipe: Recipe
    reading: Reading
    split: Split
    columns: tuple[
        Column, ...
    ]  # of the file: the inputs, the response and whatever the recipe reads
    ranges: dict[str, tuple[float, float]]  # of each numeric input, in the training rows
    reach: float  # the largest variance of a training row's prediction, over sigma²
    usual_weight: float
    all_rows: bool = False  # refitted on the held-out rows too

    @property
    def family(self) -> Family:
        return family_named(self.design.family)

    @cached_property
    def inputs(self) -> tuple[Column, ...]:
        """The file's columns that a prediction needs."""
        needed = self.recipe.ancestry(self.design.formula.predictors)
        return tuple(column for column in self.columns if column.name in needed)

    @cached_property
    def replayed(self) -> Recipe:
        """The steps that hold for any file; edits and exclusions belong to the rows that the model came from."""
        return self.recipe.only("where", "derive", "fill")


@dataclass(frozen=True, eq=False)
class Scores:
    """In the response's own units; for a logistic model, the probability with its confidence interval."""

    predicted: Floats
    low: Floats
    high: Floats
    observed: Floats
    notes: dict[int, str]  # by position: why a row has no prediction, or why to doubt it


def predict(model: Model, block: Block, kept: Flags | None = None) -> Scores:
    """For rows that a recipe has already cleaned. `kept` is false for those that its filter would leave out."""
    design, estimates = model.design, model.estimates
    frame = design.frame(block)
    with np.errstate(all="ignore"):
        fitted = np.where(frame.complete, estimates.fitted(design, frame), np.nan)
        variances = np.full(len(frame), np.nan)
        variances[frame.complete] = estimates.variances(
            design, frame if frame.complete.all() else frame.take(frame.complete)
        )
        weights = (
            model.usual_weight
            if frame.weights is None
            else np.where(frame.weights > 0, frame.weights, model.usual_weight)
        )
        reach = (
            estimates.critical
            * estimates.sigma
            * np.sqrt(variances + (design.family == "linear") / weights)
        )
        predicted, low, high = (
            design.scale.to_own(values) for values in (fitted, fitted - reach, fitted + reach)
        )
    notes = _Notes()
    _explain_gaps(model, block, frame, notes)
    _flag_outside(model, block, frame, notes)
    unusual = frame.complete & (variances > 1.5 * model.reach)
    unusual[list(notes)] = False
    notes.add(unusual, "an unusual combination of values")
    notes.add(np.isinf(predicted), "the prediction is too large to write")
    if kept is not None:
        notes.add(~kept, "outside the filter that the model was fitted on")
    return Scores(predicted, low, high, design.observed(block), notes)


class _Notes(dict[int, str]):
    def add(self, rows: Flags, message: str, values: Labels | None = None) -> None:
        """With `values`, each row's own follows the message."""
        for row in np.flatnonzero(rows).tolist():
            text = message if values is None else message + values.levels[values.codes[row]]
            self[row] = f"{self[row]}; {text}" if row in self else text


def _explain_gaps(model: Model, block: Block, frame: Frame, notes: _Notes) -> None:
    design, lacking = model.design, ~frame.complete
    if not lacking.any():
        return
    for name in design.formula.predictors:
        notes.add(lacking & is_missing(block.values[name]), f"no usable value for {name}")
    for variable in design.formula.variables:
        found = evaluate(variable, block, design.learned)
        if found.outside is not None:
            notes.add(found.outside, f"no finite value for {variable.text}")
        if variable.text in design.levels:
            message = f"training never saw {variable.label} = "
            notes.add(
                frame.variables[variable.text] == UNSEEN, message, as_labels(found.value, variable)
            )
    lacking[list(notes)] = False
    notes.add(lacking, "a term has no value")


def _flag_outside(model: Model, block: Block, frame: Frame, notes: _Notes) -> None:
    dates = {column.name for column in model.columns if column.storage == "date"}
    for name, (low, high) in model.ranges.items():
        values = block.values.get(name)
        if (
            isinstance(values, np.ndarray)
            and (outside := frame.complete & ((values < low) | (values > high))).any()
        ):
            write = date_label if name in dates else figure
            notes.add(
                outside, f"outside the training range of {name} ({write(low)} to {write(high)})"
            )


def shares(model: Model, block: Block) -> tuple[float, list[float]]:
    """One row's prediction on the fitted scale: that of the average training row, and what each term adds."""
    design, estimates = model.design, model.estimates
    frame, slopes = design.frame(block), estimates.all_slopes(design)
    centre = np.zeros(design.width)
    centre[estimates.kept] = estimates.centre
    parts = []
    for place, span in enumerate(design.spans):
        whole = design.combine(frame, slopes, terms=range(place, place + 1))[0]
        parts.append(float(whole - centre[span] @ slopes[span]))
    return estimates.level, parts
