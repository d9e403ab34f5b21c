"""Checks on a model that was read from a file.

Parts that disagree would otherwise score wrongly, or fail later with no clear message. Each check
raises ValueError.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import filterfalse

import numpy as np

from .. import limits
from ..design.groupings import grouping_nodes
from ..formula.bases import State
from ..formula.evaluate import check, evaluate, no_rows
from ..formula.tree import Node
from ..models.model import Model, predict
from ..rows.learning import learning_calls
from ..rows.recipe import expression
from ..table import Block


def check_model(model: Model, names: Sequence[str]) -> None:
    _check_design(model, names)
    _check_estimates(model)
    _check_values(model)
    block = model.replayed.apply(no_rows(model.columns))[0]
    formula = model.design.formula
    nodes = [formula.response, *formula.variables, *formula.offsets, *formula.absorbed]
    _check_learned(nodes, model.design.learned, block)
    for applied in model.recipe.steps:
        if applied.reads:
            _check_learned([expression(applied.step.value)], applied.learned, block)
    predict(model, block)


def _check_design(model: Model, names: Sequence[str]) -> None:
    design = model.design
    sources = [grouping.node.text for grouping in design.groupings]
    if sources != [n.text for n in grouping_nodes(design.formula, model.spec, design.family)]:
        raise ValueError("its effects do not match its terms")
    for grouping in design.groupings:
        check(grouping.node, design.columns)
    for variable in filterfalse(design.has_no_columns, design.formula.variables):
        is_number = isinstance(check(variable, design.columns), np.ndarray)
        if is_number == (variable.text in design.levels):
            raise ValueError(f"{variable.text} has the wrong type")
    if design.width >= limits.COEFFICIENTS or list(design.names) != list(names):
        raise ValueError("its coefficients do not match its terms")
    if design.family.has_threshold and design.classes is None:
        raise ValueError("it names no positive class")
    if bool(design.family.shape) != (len(design.family.levels) > 1):
        raise ValueError("its classes do not match its family")


def _check_estimates(model: Model) -> None:
    estimates = model.estimates
    size = len(estimates.kept)
    sound = (
        estimates.centre.shape == (size,)
        and len(estimates.parameters) == size + 1
        and estimates.root.ndim == 2
        and len(estimates.root) == estimates.parameters.size
        and estimates.root.shape[1] <= estimates.parameters.size
        and np.all(np.diff([-1, *estimates.kept, model.design.width]) > 0)
    )
    if not sound:
        raise ValueError("its estimates have the wrong size")
    has_df = estimates.df is not None
    if estimates.sigma < 0 or (estimates.df or 0) < 0 or has_df != model.family.has_dispersion:
        raise ValueError("its residual error is impossible")


def _check_values(model: Model) -> None:
    if model.usual_weight <= 0:
        raise ValueError("its weights are impossible")
    for call, state in model.design.learned.items():
        if call.startswith("poly(") and float(state[2]) < 1:
            raise ValueError("a polynomial learned from no rows")
    columns = (*model.columns, *model.design.columns.values())
    storage = {column.name: column.storage for column in columns}
    for applied in model.recipe.only("fill").steps:
        if isinstance(applied.cell, str) and storage.get(applied.step.column, "label") != "label":
            raise ValueError(f"{applied.step.column} is filled with text")
    for name, ends in model.ranges.items():
        if storage.get(name) == "date" and max(map(abs, ends)) > 1e7:
            raise ValueError("a range of dates is impossible")


def _check_learned(nodes: list[Node], learned: dict[str, State], block: Block) -> None:
    for call in learning_calls(nodes):
        before, after = (evaluate(call, block, states).value for states in ({}, learned))
        same_kind = getattr(before, "ndim", None) == getattr(after, "ndim", None)
        if call.text not in learned or not same_kind:
            raise ValueError(f"what {call.text} learned is missing")
