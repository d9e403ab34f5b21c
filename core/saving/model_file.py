"""A model as JSON. docs/saving.md describes the format, which every later release must open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .. import limits
from ..design.encoding import Design
from ..design.response import Classes
from ..errors import FitbenchError
from ..estimators.estimates import Estimates
from ..formula.bases import State
from ..formula.evaluate import check, evaluate, no_rows
from ..formula.parser import parse_expression
from ..formula.terms import Formula, Term
from ..formula.tree import Node
from ..models.model import Model, predict
from ..rows.learning import learning_calls
from ..rows.recipe import Applied, Recipe, expression
from ..settings import FamilyName, Reading, Spec, Split
from ..table import Column
from ..workspace import DataFile, Workspace
from . import formats
from .files import relative_to, writing

FORMAT = "fitbench-model"


@dataclass(frozen=True)
class _Encoding:
    response: str
    terms: list[list[str]]
    intercept: bool
    columns: list[Column]  # after the recipe
    levels: dict[str, tuple[str, ...]]
    learned: dict[str, State]
    classes: Classes | None
    names: list[str]


@dataclass(frozen=True)
class _Estimates:
    kept: list[int]
    centre: list[float]
    level: float
    slopes: list[float]
    root: list[list[float]]
    sigma: float | None
    df: int | None


@dataclass(frozen=True)
class SavedModel:
    family: FamilyName
    spec: Spec
    all_rows: bool
    data: tuple[DataFile, ...]
    reading: Reading
    split: Split
    columns: tuple[Column, ...]
    recipe: tuple[Applied, ...]
    encoding: _Encoding
    estimates: _Estimates
    ranges: dict[str, tuple[float, float]]
    reach: float
    usual_weight: float

    @property
    def workspace(self) -> Workspace:
        steps = tuple(applied.step for applied in self.recipe)
        return Workspace(self.data, self.reading, steps, self.split).accepting(self.spec)


def save_model(model: Model, path: Path, data: Sequence[DataFile]) -> None:
    design, found, formula = model.design, model.estimates, model.design.formula
    terms = [[variable.text for variable in term.variables] for term in formula.terms]
    encoding = _Encoding(
        formula.response.text, terms, formula.intercept, list(design.columns.values()),
        design.levels, design.learned, design.classes, list(design.names),
    )  # fmt: skip
    estimates = _Estimates(
        found.kept.tolist(), found.centre.tolist(), found.level, found.slopes.tolist(),
        found.root.tolist(), found.sigma, found.df,
    )  # fmt: skip
    saved = SavedModel(
        design.family, model.spec, model.all_rows, relative_to(data, path.resolve().parent), model.reading,
        model.split, model.columns, model.recipe.steps, encoding, estimates, model.ranges, model.reach,
        model.usual_weight,
    )  # fmt: skip
    with writing(path, [file.path for file in data]) as stream:
        stream.write(formats.encode(FORMAT, saved))


def load_model(path: Path) -> Model:
    kind, contents = formats.read(path)
    if kind != FORMAT:
        raise FitbenchError(
            f"{path} is a project, not a model.", "Open it in the app, and save the model with W."
        )
    saved = formats.decode(path, contents, SavedModel)
    try:
        return _checked(_rebuilt(saved), saved)
    except (FitbenchError, ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise formats.malformed(path, str(error)) from None


def _rebuilt(saved: SavedModel) -> Model:
    code, found = saved.encoding, saved.estimates
    terms = tuple(Term(tuple(map(parse_expression, variables))) for variables in code.terms)
    formula = Formula(saved.spec.formula, parse_expression(code.response), terms, code.intercept)
    columns = {column.name: column for column in code.columns}
    design = Design(
        formula, saved.family, columns, code.levels, code.learned, code.classes, saved.spec.weights
    )
    estimates = Estimates(
        np.array(found.kept, np.intp), np.array(found.centre, float), found.level, np.array(found.slopes, float),
        np.array(found.root, float), np.nan if found.sigma is None else found.sigma, found.df,
    )  # fmt: skip
    return Model(
        saved.spec, design, estimates, Recipe(saved.recipe), saved.reading, saved.split, saved.columns,
        saved.ranges, saved.reach, saved.usual_weight, saved.all_rows,
    )  # fmt: skip


def _checked(model: Model, saved: SavedModel) -> Model:
    """Parts that disagree would otherwise score wrongly, or fail later with no clear message."""
    design, estimates = model.design, model.estimates
    size = len(estimates.kept)
    for variable in design.formula.variables:
        if isinstance(check(variable, design.columns), np.ndarray) == (
            variable.text in design.levels
        ):
            raise ValueError(f"{variable.text} has the wrong type")
    if design.width >= limits.COEFFICIENTS or list(design.names) != saved.encoding.names:
        raise ValueError("its coefficients do not match its terms")
    shapes = estimates.centre.shape, estimates.slopes.shape, estimates.root.shape
    if shapes != ((size,), (size,), (size + 1, size + 1)) or not np.all(
        np.diff([-1, *estimates.kept, design.width]) > 0
    ):
        raise ValueError("its estimates have the wrong size")
    _check_values(model)
    if design.family == "logistic" and design.classes is None:
        raise ValueError("it names no positive class")
    block = model.replayed.apply(no_rows(model.columns))[0]
    learners: list[tuple[list[Node], dict[str, State]]] = [
        ([design.formula.response, *design.formula.variables], design.learned)
    ]
    learners += [
        ([expression(applied.step.value)], applied.learned)
        for applied in model.recipe.steps
        if applied.reads
    ]
    for nodes, learned in learners:
        for call in learning_calls(nodes):
            kinds = [
                getattr(evaluate(call, block, states).value, "shape", None)
                for states in ({}, learned)
            ]
            if call.text not in learned or kinds[0] != kinds[1]:
                raise ValueError(f"what {call.text} learned is missing")
    predict(model, block)
    return model


def _check_values(model: Model) -> None:
    sigma, df, linear = model.estimates.sigma, model.estimates.df, model.design.family == "linear"
    if sigma < 0 or (df is not None) != linear or (df or 0) < 0 or model.usual_weight <= 0:
        raise ValueError("its residual error is impossible")
    if any(
        call.startswith("poly(") and state[2] < 1 for call, state in model.design.learned.items()
    ):
        raise ValueError("a polynomial learned from no rows")
    storage = {
        column.name: column.storage for column in (*model.columns, *model.design.columns.values())
    }
    for applied in model.recipe.only("fill").steps:
        if isinstance(applied.cell, str) and storage.get(applied.step.column, "label") != "label":
            raise ValueError(f"{applied.step.column} is filled with text")
    if any(
        storage.get(name) == "date" and max(map(abs, ends)) > 1e7
        for name, ends in model.ranges.items()
    ):
        raise ValueError("a range of dates is impossible")
