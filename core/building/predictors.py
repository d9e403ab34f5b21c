"""Build's raw material: the columns of a formula, each spelled so that no row is lost."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ..design.resolve import left_out
from ..formula.evaluate import check, evaluate
from ..formula.functions import learns
from ..formula.parser import parse_formula
from ..formula.terms import expand
from ..formula.tree import Name, Node, RandomIntercept, is_call, quote_name
from ..formula.values import absent, as_labels
from ..rows.dataset import Dataset, Rows
from ..rows.split import TRAIN
from ..settings import Spec
from ..table import Block, Flags, Floats, Indices

MOST_LEVELS = 400  # of one category; rarer ones are lumped
MOST_GROUPS = 300  # values of a column that may each get a random intercept
SHORTEST_MONTH = 28  # days
DATE_PARTS = ("factor(month({}))", "factor(weekday({}))", "hour({})")


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor:
    label: str  # what the user calls it
    names: tuple[str, ...]  # of the columns that it is made from
    text: str  # a variable that has a value in every row
    values: Floats  # in the rows of the search: numbers, or the codes of levels; NaN for a hole
    distinct: int  # values, among those
    is_category: bool = False
    is_indicator: bool = False  # 0 or 1
    is_trend: bool = False  # it moves with time, and later rows are predicted: its line goes on
    is_winsorised: bool = False
    on_all_rows: str | None = None  # its text for the whole table, where that differs

    @property
    def straight(self) -> str:
        """Its simplest term."""
        if self.is_winsorised:
            return f"winsor({self.text})"
        return (
            self.text
            if self.is_category or self.is_indicator or self.is_trend
            else f"clip({self.text})"
        )

    @property
    def curved(self) -> str:
        """Its most flexible term."""
        inner = self.straight if self.is_winsorised else self.text
        return f"s({inner})" if self.can_curve else self.straight

    @property
    def has_order(self) -> bool:
        return not self.is_category and self.distinct > 2

    @property
    def can_curve(self) -> bool:
        return self.has_order and not self.is_trend

    @property
    def width(self) -> int:
        """The columns of its simplest term."""
        return self.distinct + 1 if self.is_category else 1


def raw_variables(dataset: Dataset, spec: Spec) -> list[Node]:
    """The formula's variables. Here `.` has text too, since a penalty copes with many levels."""

    def dot(response: Node) -> list[str]:
        unusable = left_out(dataset, spec, response)
        return [name for name in dataset.columns if unusable.get(name, "text") == "text"]

    formula = expand(spec.formula, dot, dataset.columns)
    texts = [text for node in formula.variables for text in _plain_texts(node, dataset)]
    groups = [*formula.absorbed, *(n for n in formula.variables if isinstance(n, RandomIntercept))]
    for name in (name for node in groups for name in node.names):
        is_text = dataset.columns[name].storage == "label"
        texts.append(quote_name(name) if is_text else f"factor({quote_name(name)})")
    return [parse_formula(f"y ~ {text}", dataset.columns)[1] for text in dict.fromkeys(texts)]


def group_column(dataset: Dataset, spec: Spec, train: Flags) -> str | None:
    """The column whose groups the split holds out, if each of them is to get an intercept.

    That intercept is 0 for a new group. Its use is to take up what a group's rows share, which
    other terms would otherwise learn as if each row were fresh evidence of it.
    """
    name = dataset.split.column
    if dataset.split.method != "grouped" or name is None or dataset.split_keys is None:
        return None
    formula = expand(spec.formula, lambda _: (), dataset.columns)
    mentioned = {one for node in formula.mentioned for one in node.names}
    is_removed = name in mentioned and name not in formula.predictors
    if is_removed or name in formula.response.names or dataset.columns[name].problem:
        return None
    groups = len(np.unique(dataset.split_keys[train]))
    return name if 1 < groups <= min(MOST_GROUPS, train.sum() / 2) else None


def group_intercept(dataset: Dataset, name: str | None) -> str | None:
    """Rows with no group are one group to the split, and so they are here."""
    if name is None:
        return None
    text = quote_name(name)
    if _count(dataset, [Name((0, 0), name)], dataset.partition == TRAIN).holes:
        is_text = dataset.columns[name].storage == "label"
        text = f"fill({text})" if is_text else f"fill(factor({text}))"
    return f"(1 | {text})"


def _plain_texts(node: Node, dataset: Dataset) -> Iterator[str]:
    """A variable that learns, such as a spline, gives way to its columns. A date adds its parts."""
    if isinstance(node, RandomIntercept):
        return
    if any(map(learns, node.walk())) or is_call(node, "poly"):
        yield from map(quote_name, node.names)
        return
    yield node.text
    if isinstance(node, Name) and dataset.columns[node.name].storage == "date":
        yield from (part.format(node.text) for part in DATE_PARTS)


@dataclass(frozen=True)
class _Counts:
    holes: frozenset[str]  # the variables that have one, in any row
    levels: dict[str, Counter[str]]  # of each category, in the training rows


def find_predictors(
    dataset: Dataset, variables: list[Node], train: Flags, searched: Block
) -> list[Predictor]:
    """Those that vary in the `searched` rows, which are some or all of the `train` ones."""
    counts = _count(dataset, variables, train)
    found = []
    for node in variables:
        if _is_idle_weekday(node, searched):
            continue
        text = f"fill({node.text})" if node.text in counts.holes else node.text
        if node.text not in counts.levels:
            found += _number(node, text, searched, _is_trend(dataset, node))
        elif not _names_the_group(dataset, node):
            found += _category(node, text, searched, counts.levels[node.text])
    return [predictor for predictor in found if predictor.distinct > 1]


def _is_idle_weekday(node: Node, searched: Block) -> bool:
    """A date that stands for a whole month, quarter or year has a weekday only by accident."""
    if not is_call(node, "factor") or not is_call(node.children[0], "weekday"):
        return False
    days = np.asarray(evaluate(node.children[0].children[0], searched, {}).value, float)
    gaps = np.diff(np.unique(days[np.isfinite(days)]))
    return bool(np.all(gaps >= SHORTEST_MONTH))


def _names_the_group(dataset: Dataset, category: Node) -> bool:
    """Every held-out row would then have a new level."""
    bare = category.children[0] if is_call(category, "factor") else category
    is_split_by = isinstance(bare, Name) and bare.name == dataset.split.column
    return is_split_by and dataset.split.method == "grouped"


def _is_trend(dataset: Dataset, node: Node) -> bool:
    split = dataset.split
    if split.method != "in-order" or not isinstance(node, Name):
        return False
    return node.name == split.column or dataset.columns[node.name].storage == "date"


def _count(dataset: Dataset, variables: list[Node], train: Flags) -> _Counts:
    kinds = {node.text: check(node, dataset.columns) for node in variables}
    categories = {key for key, kind in kinds.items() if not isinstance(kind, np.ndarray)}
    names = {name for node in variables for name in node.names}
    holes: set[str] = set()
    levels = {key: Counter[str]() for key in categories}
    for part in dataset.map(partial(_count_block, variables, categories), names, "Counting", train):
        holes |= part.holes
        for key, found in part.levels.items():
            levels[key].update(found)
    return _Counts(frozenset(holes), levels)


def _count_block(variables: list[Node], categories: set[str], rows: Rows) -> _Counts:
    holes = set()
    levels = {}
    for node in variables:
        value = evaluate(node, rows.block, {}).value
        if (absent(value) & rows.kept).any():
            holes.add(node.text)
        if node.text in categories:
            labels = as_labels(value, node)[rows.marks & rows.within(TRAIN)]
            levels[node.text] = Counter(labels.counts())
    return _Counts(frozenset(holes), levels)


def _number(node: Node, text: str, searched: Block, is_trend: bool) -> list[Predictor]:
    """The number and, if it has holes, their flag."""
    values = np.asarray(evaluate(node, searched, {}).value, float)
    holes = np.isnan(values)
    distinct = np.unique(values[~holes])
    number = Predictor(
        label=node.label,
        names=node.names,
        text=text,
        values=values,
        distinct=len(distinct),
        is_indicator=np.array_equal(distinct, [0, 1]),
        is_trend=is_trend,
    )
    flag = Predictor(
        label=f"is.na({node.label})",
        names=node.names,
        text=f"is.na({node.text})",
        values=holes.astype(float),
        distinct=len(np.unique(holes)),
        is_category=True,
    )
    return [number, flag]


def _category(node: Node, text: str, searched: Block, counts: Counter[str]) -> list[Predictor]:
    codes = as_labels(evaluate(node, searched, {}).value, node).codes
    sizes = np.unique(codes, return_counts=True)[1]
    if sizes.max() == 1:  # no level can be told from its one row's noise
        return []
    whole = Predictor(
        label=node.children[0].label if is_call(node, "factor") else node.label,
        names=node.names,
        text=text,
        values=np.where(codes < 0, np.nan, codes),
        distinct=len(sizes),
        is_category=True,
    )
    if len(counts) <= MOST_LEVELS:
        return [whole]
    least = _least_rows(sizes)
    lumped = replace(
        whole,
        text=f"lump({text}, {least})",
        on_all_rows=f"lump({text}, {_least_rows(np.array(list(counts.values())))})",
        distinct=int(np.sum(sizes >= least)) + 1,
    )
    return [lumped]


def _least_rows(sizes: Indices) -> int:
    """The fewest rows that a level must have, if no more than `MOST_LEVELS` are to stay."""
    return int(np.sort(sizes)[-MOST_LEVELS - 1]) + 1 if len(sizes) > MOST_LEVELS else 1
