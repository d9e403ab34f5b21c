"""A model as JSON. docs/saving.md describes the format, which every later release must open."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from ..design.encoding import Design
from ..design.response import Classes
from ..errors import FitbenchError
from ..estimators.estimates import Estimates
from ..families import FAMILIES
from ..formula.bases import State
from ..formula.parser import parse_expression
from ..formula.terms import Formula, Term
from ..models.model import Model
from ..rows.recipe import Applied, Recipe
from ..settings import Reading, Spec, Split
from ..table import Column
from ..workspace import DataFile, Workspace
from . import formats
from .files import relative_to, writing
from .grouping_file import SavedGrouping
from .model_checks import check_model

FORMAT = "fitbench-model"


@dataclass(frozen=True, kw_only=True)
class _Encoding:
    response: str
    terms: list[list[str]]
    intercept: bool
    offsets: tuple[str, ...] = ()
    absorbed: tuple[str, ...] = ()
    columns: list[Column]  # after the recipe
    levels: dict[str, tuple[str, ...]]
    learned: dict[str, State]
    classes: Classes | None
    names: list[str]
    smearing: float | None = None


@dataclass(frozen=True, kw_only=True)
class _SavedEstimates:
    kept: list[int]
    centre: list[float]
    parameters: list[float]  # flattened
    root: list[list[float]]
    sigma: float | None  # None where it could not be estimated
    df: int | float | None


@dataclass(frozen=True, kw_only=True)
class _Sandwich:
    """A robust or clustered covariance, which is `root rootᵀ`."""

    root: list[list[float]]
    df: int | float | None


@dataclass(frozen=True, kw_only=True)
class SavedModel:
    family: str  # a key of FAMILIES
    family_fields: dict[str, Any]  # what the family learned
    spec: Spec
    all_rows: bool
    data: tuple[DataFile, ...]
    reading: Reading
    split: Split
    columns: tuple[Column, ...]
    recipe: tuple[Applied, ...]
    encoding: _Encoding
    estimates: _SavedEstimates
    ranges: dict[str, tuple[float, float]]
    reach: float
    usual_weight: float
    stand_ins: dict[str, float | str] = field(default_factory=dict)
    groupings: tuple[SavedGrouping, ...] = ()
    sandwich: _Sandwich | None = None

    @property
    def workspace(self) -> Workspace:
        steps = tuple(applied.step for applied in self.recipe)
        return Workspace(self.data, self.reading, steps, self.split).accepting(self.spec)


def save_model(model: Model, path: Path, data: Sequence[DataFile]) -> None:
    saved = SavedModel(
        family=next(key for key, kind in FAMILIES.items() if type(model.family) is kind),
        family_fields=asdict(model.family),
        spec=model.spec,
        all_rows=model.all_rows,
        data=relative_to(data, path.resolve().parent),
        reading=model.reading,
        split=model.split,
        columns=model.columns,
        recipe=model.recipe.steps,
        encoding=_saved_encoding(model.design),
        estimates=_saved_estimates(model.estimates),
        ranges=model.ranges,
        reach=model.reach,
        usual_weight=model.usual_weight,
        stand_ins=model.stand_ins,
        groupings=tuple(map(SavedGrouping.of, model.design.groupings, model.estimates.effects)),
        sandwich=_saved_sandwich(model.sandwich),
    )
    with writing(path, [file.path for file in data]) as stream:
        stream.write(formats.encode(FORMAT, saved))


def load_model(path: Path) -> Model:
    kind, contents = formats.read(path)
    if kind != FORMAT:
        hint = "Open it in the app, and save the model with W."
        raise FitbenchError(f"{path} is a project, not a model.", hint)
    saved = formats.decode(path, contents, SavedModel)
    try:
        model = _model(saved)
        check_model(model, saved.encoding.names)
    except (FitbenchError, ValueError, LookupError, TypeError, ArithmeticError) as error:
        raise formats.malformed(path, str(error)) from None
    return model


def _saved_encoding(design: Design) -> _Encoding:
    formula = design.formula
    return _Encoding(
        response=formula.response.text,
        terms=[[variable.text for variable in term.variables] for term in formula.terms],
        intercept=formula.intercept,
        offsets=tuple(node.text for node in formula.offsets),
        absorbed=tuple(node.text for node in formula.absorbed),
        columns=list(design.columns.values()),
        levels=design.levels,
        learned=design.learned,
        classes=design.classes,
        names=list(design.names),
        smearing=design.smearing,
    )


def _saved_estimates(estimates: Estimates) -> _SavedEstimates:
    return _SavedEstimates(
        kept=estimates.kept.tolist(),
        centre=estimates.centre.tolist(),
        parameters=estimates.parameters.ravel().tolist(),
        root=estimates.root.tolist(),
        sigma=estimates.sigma,
        df=estimates.df,
    )


def _saved_sandwich(estimates: Estimates | None) -> _Sandwich | None:
    if estimates is None or not np.isfinite(estimates.root).all():
        return None
    return _Sandwich(root=(estimates.sigma * estimates.root).tolist(), df=estimates.df)


def _sandwich(saved: _Sandwich | None, estimates: Estimates) -> Estimates | None:
    if saved is None:
        return None
    root = np.array(saved.root, float)
    if root.ndim != 2 or len(root) != len(estimates.root) or (saved.df or 0) < 0:
        raise ValueError("its robust covariance is impossible")
    return replace(estimates, root=root, sigma=1.0, df=saved.df)


def _model(saved: SavedModel) -> Model:
    design = _design(saved)
    found = saved.estimates
    estimates = Estimates(
        kept=np.array(found.kept, np.intp),
        centre=np.array(found.centre, float),
        parameters=np.array(found.parameters, float).reshape(-1, *design.family.shape),
        root=np.array(found.root, float),
        sigma=np.nan if found.sigma is None else found.sigma,
        df=found.df,
        effects=tuple(one.effects(len(found.parameters)) for one in saved.groupings),
    )
    return Model(
        spec=saved.spec,
        design=design,
        estimates=estimates,
        recipe=Recipe(saved.recipe),
        reading=saved.reading,
        split=saved.split,
        columns=saved.columns,
        ranges=saved.ranges,
        reach=saved.reach,
        usual_weight=saved.usual_weight,
        stand_ins=saved.stand_ins,
        sandwich=_sandwich(saved.sandwich, estimates),
        all_rows=saved.all_rows,
    )


def _design(saved: SavedModel) -> Design:
    encoding = saved.encoding
    formula = Formula(
        saved.spec.formula,
        parse_expression(encoding.response),
        tuple(Term(tuple(map(parse_expression, variables))) for variables in encoding.terms),
        encoding.intercept,
        offsets=tuple(map(parse_expression, encoding.offsets)),
        absorbed=tuple(map(parse_expression, encoding.absorbed)),
    )
    return Design(
        formula=formula,
        family=msgspec.convert(saved.family_fields, FAMILIES[saved.family]),
        columns={column.name: column for column in encoding.columns},
        levels=encoding.levels,
        learned=encoding.learned,
        classes=encoding.classes,
        weights=saved.spec.weights,
        groupings=tuple(one.grouping() for one in saved.groupings),
        shrinks=saved.spec.shrinks,
        smearing=encoding.smearing,
    )
