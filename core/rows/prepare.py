"""From a source to a dataset: split it, then check and learn each step of the recipe."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..formula.evaluate import Learned, check, evaluate
from ..formula.functions import ordered_levels, training
from ..formula.mending import MISSING, commonest, filler
from ..formula.parser import marking, parse_expression
from ..formula.tree import Chain, Name, Node, Text
from ..formula.values import as_numbers, is_logical, no_such_level
from ..reading import parse_cell
from ..settings import Reading, Split, Step
from ..table import Column, Labels, Source, find_column, in_level_order, is_missing, number_label
from .dataset import Dataset, Rows
from .learning import RowSet, learn_transforms, outside_domain, training_values
from .recipe import Applied, Recipe, expression
from .split import TEST, TRAIN, partition, settled
from .split_keys import split_keys


def prepare(source: Source, reading: Reading, split: Split, steps: Sequence[Step] = ()) -> Dataset:
    split = settled(split, source)
    keys = split_keys(source, split)
    roles = partition(source, split, keys)
    dataset = Dataset(
        source=source,
        reading=reading,
        split=split,
        partition=roles,
        columns={},
        recipe=Recipe(),
        split_keys=keys,
    )
    return with_steps(dataset, steps)


def with_steps(dataset: Dataset, steps: Sequence[Step]) -> Dataset:
    """The same split with this recipe."""
    dataset = replace(
        dataset, columns={column.name: column for column in dataset.source.columns}, recipe=Recipe()
    )
    for step in sorted(steps, key=lambda step: step.kind not in ("edit", "exclude")):
        with marking(step.value):
            applied, column = _STEPS[step.kind](dataset, step)
        columns = dataset.columns if column is None else {**dataset.columns, column.name: column}
        dataset = replace(dataset, columns=columns, recipe=Recipe((*dataset.recipe.steps, applied)))
    fills = any(step.fills_predictors for step in steps)
    return replace(dataset, to_fill=columns_with_holes(dataset) if fills else frozenset())


def columns_with_holes(dataset: Dataset) -> frozenset[str]:
    """In any row that the recipe keeps, so that every fold gets the same formula."""
    return frozenset().union(*dataset.map(_with_holes, dataset.columns, "Looking for holes"))


def _with_holes(rows: Rows) -> set[str]:
    columns = rows.block.values.items()
    return {name for name, values in columns if (is_missing(values) & rows.kept).any()}


def relearned(dataset: Dataset) -> Dataset:
    """After the training rows have changed: the recipe, learned again from the new ones."""
    if not dataset.recipe.learns:
        return dataset
    return with_steps(dataset, [applied.step for applied in dataset.recipe.steps])


PreparedStep = tuple[Applied, Column | None]


def _exclude(dataset: Dataset, step: Step) -> PreparedStep:
    if not 1 <= step.row <= dataset.rows:
        raise FitbenchError(
            f"There is no row {step.row:,}.", f"Rows run from 1 to {dataset.rows:,}."
        )
    return Applied(step), None


def _edit(dataset: Dataset, step: Step) -> PreparedStep:
    _exclude(dataset, step)
    column = find_column(dataset.source.columns, step.column)
    column = dataset.columns[column.name]
    cell = parse_cell(step.value, column)
    level = cell if isinstance(cell, str) or cell is None else number_label(cell)
    if column.levels and level is not None and level not in column.levels:
        if column.storage == "label":
            column = replace(
                column, type="category", levels=tuple(in_level_order([*column.levels, level]))
            )
        else:
            column = replace(column, type="number", levels=())
    return Applied(step, cell=cell), column


def _parsed(dataset: Dataset, step: Step) -> tuple[Step, Node]:
    """The step's expression, and the step spelled so that it means the same with no table."""
    node = parse_expression(step.value, dataset.columns)
    same = node.text == expression(step.value).text
    return step if same else replace(step, value=node.text), node


def _where(dataset: Dataset, step: Step) -> PreparedStep:
    step, node = _parsed(dataset, step)
    if not is_logical(check(node, dataset.columns)):
        raise FitbenchError(
            f"{node.text} is not a condition.", "Compare something, as in Age < 50.", node.span
        )
    _check_levels(node, dataset)
    learned = learn_transforms(dataset, [node], dataset.partition == TRAIN)
    return Applied(step, learned=learned), None


def _check_levels(condition: Node, dataset: Dataset) -> None:
    """A mistyped level would match no row, and `!=` would then silently filter nothing."""
    for chain in condition.walk():
        if (
            isinstance(chain, Chain)
            and chain.rest[0][0] in ("==", "!=", "%in%")
            and isinstance(chain.first, Name)
        ):
            column = dataset.columns[chain.first.name]
            compared = chain.rest[0][1]
            for text in (node for node in (compared, *compared.children) if isinstance(node, Text)):
                if column.storage == "label" and column.levels and text.value not in column.levels:
                    raise no_such_level(column.name, text.value, column.levels, text)


def _derive(dataset: Dataset, step: Step) -> PreparedStep:
    if not step.column or step.column in dataset.columns:
        raise FitbenchError(
            f"The new column cannot be called {step.column!r}.",
            "Give it a name that is not in use.",
        )
    step, node = _parsed(dataset, step)
    kind = check(node, dataset.columns)
    if not isinstance(kind, Labels):
        as_numbers(kind, node)
    learned = learn_transforms(dataset, [node], dataset.partition == TRAIN)
    outside = RowSet()
    levels: set[str] = set()
    for rows, found in dataset.map(partial(_inspect, node, learned), node.names, "Deriving"):
        outside += rows
        levels |= found
    if outside:
        raise outside_domain(node, outside)
    ordered = tuple(in_level_order(levels))
    if isinstance(kind, Labels) and len(levels) > limits.CATEGORY_LEVELS:
        column = Column(step.column, "text", "label")
    elif isinstance(kind, Labels):
        ordered = tuple(ordered_levels(node, dataset.columns, levels))
        column = Column(step.column, "binary" if len(levels) == 2 else "category", "label", ordered)
    elif ordered in (("0", "1"), ("1", "2")):
        column = Column(step.column, "binary", "number", ordered)
    else:
        column = Column(step.column, "number", "number")
    return Applied(step, learned=learned), column


def _inspect(node: Node, learned: Learned, rows: Rows) -> tuple[RowSet, set[str]]:
    """The rows outside the expression's domain, and enough of its values to judge its type."""
    found = evaluate(node, rows.block, learned)
    outside = RowSet()
    if found.outside is not None:
        # A test row may hold a sealed response. It gets a missing value, and no complaint.
        judged = rows.kept & rows.seen(test_open=False)
        outside = RowSet.of(rows.block.index, found.outside & judged)
    if isinstance(found.value, Labels):
        return outside, set(list(found.value.counts())[: limits.CATEGORY_LEVELS + 1])
    return outside, set(
        map(number_label, np.unique(as_numbers(found.value, node)[~found.missing])[:3].tolist())
    )


def _fill(dataset: Dataset, step: Step) -> PreparedStep:
    if step.fills_predictors:
        return Applied(step), None
    column = find_column(dataset.columns.values(), step.column)
    node = Name((0, 0), column.name)
    check(node, dataset.columns)
    values = training_values(dataset, node, {}, dataset.partition == TRAIN)
    if is_missing(values).all():
        message = f"{column.name} has no value in any training row."
        raise FitbenchError(message, "There is nothing to fill it with.")
    known = training(node, values, dataset.columns)
    cell = filler(known)
    if not isinstance(values, Labels) and column.type == "binary":
        cell = float(commonest(known))
    elif isinstance(values, Labels) and step.value == "mode":
        cell = commonest(known)
    if cell == MISSING and column.levels and MISSING not in column.levels:
        column = replace(column, type="category", levels=(*column.levels, MISSING))
    holes = sum(dataset.map(partial(_count_holes, column.name), [column.name], "Filling"))
    return Applied(step, cell=cell, filled=holes), column


def _count_holes(name: str, rows: Rows) -> int:
    """Not in test rows: whether a filter keeps one of those may depend on its sealed response."""
    return int((is_missing(rows.block.values[name]) & rows.kept & (rows.partition < TEST)).sum())


def _baseline(dataset: Dataset, step: Step) -> PreparedStep:
    column = find_column(dataset.columns.values(), step.column)
    if column.storage != "label" or not column.levels:
        raise FitbenchError(
            f"{column.name} is not a category.", "Change its type first, or use relevel()."
        )
    if step.value not in column.levels:
        raise no_such_level(column.name, step.value, column.levels)
    return Applied(step), replace(column, levels=tuple(dict.fromkeys([step.value, *column.levels])))


_STEPS: dict[str, Callable[[Dataset, Step], PreparedStep]] = {
    "edit": _edit,
    "exclude": _exclude,
    "where": _where,
    "derive": _derive,
    "fill": _fill,
    "baseline": _baseline,
}
