"""The Python interface: the commands' work, on a path or a DataFrame. See docs/python.md."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal, get_args

import numpy as np
import pandas as pd

from . import libraries
from .building.build import build_spec
from .diagnosis.findings import all_notes
from .errors import FitbenchError
from .inference.effects.grid import Averaging
from .models import forecast as forecasting
from .models.crossval import CrossValidation
from .models.fit import Fit, fit_model, refit_on_all_rows
from .models.model import Model, predict
from .models.residuals import model_of
from .notes import Note
from .reading import from_frame, open_source
from .results.effects.summaries import Effects, effects_of
from .results.export import chart_named, write_export
from .results.forecast import forecast_table
from .results.frames import PrintableFit, frames_of
from .results.records import record
from .results.side_by_side import side_by_side
from .rows.browse import ShownRows
from .rows.dataset import Dataset
from .rows.describe import Description
from .rows.describe import describe as describe_table
from .rows.prepare import prepare
from .saving import model_file, scores, scoring_input
from .saving.files import identified
from .selection import search as selection
from .settings import (
    Criterion,
    FamilyName,
    Folding,
    Method,
    PenaltyKind,
    Reading,
    Sampler,
    Search,
    Spec,
    Split,
    SplitMethod,
    Step,
    StepKind,
    changed_penalty,
    parse_shares,
)
from .table import Column, Source

Data = str | Path | Sequence[str | Path] | pd.DataFrame

libraries.load_now()  # so that a first fit takes no longer than the next


def _check_choice(name: str, value: str | None, choices: Any) -> None:
    """No parser checks these choices, and a slip would quietly pick another method."""
    if value is not None and value not in get_args(choices):
        raise FitbenchError(
            f"There is no {name} called {value!r}.", f"Choose from {', '.join(get_args(choices))}."
        )


def _spec(
    formula: str, family: FamilyName | None, positive: object, weights: str | None, **more: Any
) -> Spec:
    _check_choice("family", family, FamilyName)
    return Spec(formula, family, None if positive is None else str(positive), weights, **more)


def _source(data: Data, reading: Reading, like: Sequence[Column] = ()) -> Source:
    if isinstance(data, pd.DataFrame):
        return from_frame(data, reading, like=like)
    return open_source([data] if isinstance(data, str | Path) else data, reading, like=like)


def load(
    data: Data,
    *,
    split: str | Split = "70/15/15",
    seed: int = 42,
    sampler: Sampler | None = None,
    group: str | None = None,
    order_by: str | None = None,
    where: str | None = None,
    fill: str | Sequence[str] = (),
    recipe: Sequence[Step] = (),
    reading: Reading | None = None,
) -> Dataset:
    """Read and split a table once, for any number of fits."""
    if isinstance(split, Split) and (seed, sampler, group, order_by) != (42, None, None, None):
        raise TypeError("seed, sampler, group and order_by: put these in the Split")
    if group and order_by:
        raise FitbenchError("group and order_by each decide the split.", "Choose one.")
    if isinstance(split, str):
        method: SplitMethod = "random"
        if group:
            method = "grouped"
        elif order_by:
            method = "in-order"
        split = Split(parse_shares(split), seed, sampler, method, group or order_by)
    parse_shares("/".join(map(str, split.shares)))
    _check_choice("sampler", split.sampler, Sampler)
    _check_choice("split method", split.method, SplitMethod)
    for step in recipe:
        _check_choice("step", step.kind, StepKind)
    reading = reading or Reading()
    steps = [*recipe, *([Step("where", value=where)] if where else [])]
    steps += [Step("fill", name) for name in ([fill] if isinstance(fill, str) else fill)]
    return prepare(_source(data, reading), reading, split, steps)


def _dataset(data: Data | Dataset, options: dict[str, Any]) -> Dataset:
    if isinstance(data, Dataset) and options:
        raise TypeError(f"{', '.join(options)}: pass these to load(), which made this dataset")
    return data if isinstance(data, Dataset) else load(data, **options)


def describe(data: Data | Dataset, *, training_only: bool = False, **options: Any) -> Description:
    return describe_table(ShownRows.of(_dataset(data, options)), training_only)


def fit(
    data: Data | Dataset,
    formula: str,
    *,
    family: FamilyName | None = None,
    positive: str | None = None,
    weights: str | None = None,
    robust: bool = False,
    cluster: str | None = None,
    miss_cost: float | None = None,
    penalty: PenaltyKind | None = None,
    strength: float | Literal["min", "1se"] | None = None,
    alpha: float | None = None,
    predicts: Literal["median", "mean"] = "median",
    test: bool = False,
    **options: Any,
) -> Fit:
    """Fit on the training rows and measure on the validation rows. `test` opens the test set."""
    spec = _spec(formula, family, positive, weights, robust=robust, miss_cost=miss_cost)
    _check_choice("penalty", penalty, PenaltyKind)
    _check_choice("prediction", predicts, Literal["median", "mean"])
    spec = replace(spec, predicts=predicts)
    spec = replace(spec, cluster=cluster, penalty=changed_penalty(None, penalty, strength, alpha))
    return PrintableFit.of(fit_model(_dataset(data, options), spec, test_open=test))


def build(
    data: Data | Dataset,
    formula: str,
    *,
    family: FamilyName | None = None,
    positive: str | None = None,
    weights: str | None = None,
    miss_cost: float | None = None,
    test: bool = False,
    **options: Any,
) -> Fit:
    """Make a model from the formula's columns, and fit it. `cross_validate` repeats all of that."""
    dataset = _dataset(data, options)
    spec = build_spec(dataset, _spec(formula, family, positive, weights, miss_cost=miss_cost))
    return PrintableFit.of(fit_model(dataset, spec, test_open=test))


def coefficients(fitted: Fit) -> pd.DataFrame:
    return pd.DataFrame([record(row) for row in fitted.coefficients]).set_index("name")


def tables(result: Fit | selection.Selection | Description | Effects) -> dict[str, pd.DataFrame]:
    """Every table of a result, by name."""
    return frames_of(result)


def export(fitted: Fit | Sequence[Fit], path: str | Path, *, chart: str | None = None) -> None:
    """A report, a table or a chart, as the path's suffix says. Several fits go side by side."""
    fits = [fitted] if isinstance(fitted, Fit) else list(fitted)
    if not fits or (chart and not isinstance(fitted, Fit)):
        raise FitbenchError("There is no such export.", "Pass one fit, or several and no chart.")
    files = [file for one in fits for file in one.dataset.source.files]
    if not isinstance(fitted, Fit):
        write_export(side_by_side(fits), Path(path), files=files)
    else:
        write_export(chart_named(fitted, chart) if chart else fitted, Path(path), files=files)


def effects(
    fitted: Fit, of: str | None = None, by: str | None = None, *, average: Averaging = "equal"
) -> Effects:
    """One column's effect, split by another if that is given; or, with none, their importance."""
    if not isinstance(fitted, Fit):
        raise FitbenchError("Effects need the model's rows.", "Pass what fit() returned.")
    _check_choice("average", average, Averaging)
    return effects_of(fitted, of, by, average)


def forecast(fitted: Fit, periods: int = forecasting.USUAL_PERIODS) -> pd.DataFrame:
    """The periods after the table's last, from the model refitted on all rows."""
    return pd.DataFrame(forecast_table(forecasting.forecast(fitted, periods)).records())


def notes_on(fitted: Fit) -> tuple[Note, ...]:
    return all_notes(fitted)


def cross_validate(fitted: Fit, folds: int = 10, repeats: int = 1) -> CrossValidation:
    """`folds=0` leaves one row out at a time."""
    return selection.cross_validate(fitted, Folding(folds, repeats))


def select(
    data: Data | Dataset,
    formula: str,
    *,
    method: Method = "stepwise",
    by: Criterion = "aic",
    force: Sequence[str] = (),
    max_size: int | None = None,
    family: FamilyName | None = None,
    positive: str | None = None,
    weights: str | None = None,
    **options: Any,
) -> selection.Selection:
    _check_choice("method", method, Method)
    _check_choice("criterion", by, Criterion)
    search = Search(
        formula, method, by, (force,) if isinstance(force, str) else tuple(force), max_size
    )
    return selection.select(
        _dataset(data, options), _spec(formula, family, positive, weights), search
    )


def fit_chosen(dataset: Dataset, found: selection.Selection, *, test: bool = False) -> Fit:
    """The chosen model. It remembers the search, which `cross_validate` repeats in each fold."""
    return PrintableFit.of(fit_model(dataset, found.spec, test_open=test))


def final_model(fitted: Fit) -> Model:
    """The same model refitted on all rows, for scoring."""
    return model_of(refit_on_all_rows(fitted), all_rows=True)


def _model(model: Fit | Model) -> Model:
    return model_of(model) if isinstance(model, Fit) else model


def save_model(model: Fit | Model, path: str | Path, data: Sequence[str | Path] = ("-",)) -> None:
    """`data` records the files that it came from, which `fitbench export` reads."""
    model_file.save_model(_model(model), Path(path), identified(data))


def load_model(path: str | Path) -> Model:
    return model_file.load_model(Path(path))


def score(
    model: Fit | Model, data: Data, *, reading: Reading | None = None, mean_interval: bool = False
) -> pd.DataFrame:
    """One row for each row of `data`, with the columns that a score file appends."""
    model = _model(model)
    reading = scoring_input.reading_for(model, reading or Reading())
    source = scoring_input.checked(model, _source(data, reading, scoring_input.columns_for(model)))
    frames = []
    for piece in source.pieces:
        block, kept = model.replayed.apply(piece.load(scores.needed(model, source)))
        found = predict(model, block, kept)
        remarks = np.full(len(block), "", dtype=object)
        remarks[list(found.notes)] = list(found.notes.values())
        columns = scores.score_columns(model, found, scores.has_residuals(model, source))
        if mean_interval:
            columns |= scores.mean_columns(found)
        frames.append(
            pd.DataFrame({**columns, "note": remarks}, index=pd.Index(block.index + 1, name="row"))
        )
    result = pd.concat(frames)
    return (
        result.set_axis(data.index)
        if isinstance(data, pd.DataFrame) and len(data) == len(result)
        else result
    )
