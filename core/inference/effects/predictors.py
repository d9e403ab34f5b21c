"""The values at which each input is shown, and those at which it is held while another moves."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...design.encoding import Design
from ...formula.evaluate import evaluate
from ...formula.mending import MISSING
from ...formula.tree import Name, Node, RandomIntercept, is_call
from ...formula.values import as_labels, as_numbers
from ...models.fit import Fit
from ...notes import figure
from ...rows.dataset import Rows, sampled
from ...table import (
    Block,
    Column,
    Floats,
    Labels,
    Values,
    date_label,
    in_level_order,
    is_missing,
    join_blocks,
    join_values,
)
from .inputs import Inputs

CURVE_STOPS = 101
SAMPLE_ROWS = 3_000
SPLIT_QUANTILES = (0.1, 0.5, 0.9)
_FACTORS = ("factor", "as.factor", "interaction", "lump")


@dataclass(frozen=True, eq=False, kw_only=True)
class EffectColumn:
    column: Column
    label: str  # its name or, where the levels are a term's, that term: cut(Age, 3)
    levels: tuple[str, ...]  # none for a number
    stops: Values  # a value for each level, or values along the training range
    held: Values  # the mean, or the levels to average over
    shares: Floats  # of the training rows, for each of `held`
    sample: Values  # in some training rows

    @property
    def name(self) -> str:
        return self.column.name

    @property
    def is_constant(self) -> bool:
        return len(self.levels) == 1 if self.levels else not np.ptp(np.asarray(self.stops)) > 0

    def groups(self) -> tuple[tuple[str, ...], Values]:
        """Names and values to split another column's effect by. A number gives three quantiles."""
        if self.levels or isinstance(self.sample, Labels):
            return self.levels, self.stops
        known = self.sample[~np.isnan(self.sample)]
        known = known if len(known) else np.asarray(self.held)
        values = np.unique(np.quantile(known, SPLIT_QUANTILES, method="nearest"))
        write = date_label if self.column.storage == "date" else partial(figure, digits=6)
        return tuple(map(write, values.tolist())), values


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictors:
    inputs: Inputs
    by_name: dict[str, EffectColumn]
    observed: Floats  # the response in the sampled rows, in its own units
    offsets: Floats  # each offset's training mean

    def __getitem__(self, name: str) -> EffectColumn:
        self.inputs.check(name)
        return self.by_name[name]


@dataclass(frozen=True, eq=False, kw_only=True)
class _Use:
    """How the model uses one input."""

    column: Column
    inputs: Inputs
    sole: Node | None  # the category through which alone it enters, if there is one
    is_factor: bool  # each of its values is a level
    is_also_number: bool  # it has a slope or a curve beside a penalised (1 | x), as Build writes

    @property
    def as_name(self) -> Name:
        return Name((0, 0), self.column.name)

    def labels(self, values: Values) -> Labels:
        node = self.sole or self.as_name
        block = Block(np.arange(len(values)), {self.column.name: values})
        return as_labels(evaluate(node, block, self.inputs.design.learned).value, node)

    def has_levels(self, values: Values) -> bool:
        return bool(self.sole or self.is_factor or isinstance(values, Labels))

    def counts(self, values: Values) -> Counter[str]:
        """Rows at each level."""
        if not self.has_levels(values):
            return Counter()
        labels = self.labels(values)
        return Counter(labels.counts()) + Counter({MISSING: int(is_missing(labels).sum())})

    def examples(self, values: Values) -> Values:
        """One value for each level. For a number: its least, its greatest and any one between."""
        if self.has_levels(values) or isinstance(values, Labels):
            return values[np.unique(self.labels(values).codes, return_index=True)[1]]
        known = values[~np.isnan(values)]
        if not len(known):
            return known
        between = known[(known > known.min()) & (known < known.max())]
        return np.unique([known.min(), *between[:1], known.max()])


@dataclass(frozen=True, eq=False, kw_only=True)
class _BlockValues:
    """What one block's training rows hold."""

    examples: dict[str, Values]
    counts: dict[str, Counter[str]]
    sums: dict[str, Floats]  # of a number: the total of its known values, and their count
    offsets: Floats  # each offset's total
    sample: Block


def predictors_of(fit: Fit) -> Predictors:
    """One pass over the training rows."""
    inputs = Inputs.of(fit.design, fit.dataset.recipe)
    uses = _uses(inputs, fit.dataset.columns)
    work = partial(_see, fit.design, uses, SAMPLE_ROWS / fit.rows["train"])
    names = {*inputs.names, *fit.design.columns}
    parts = list(fit.dataset.map(work, names, "Reading the predictors", fit.sample.train))
    sample = join_blocks([part.sample for part in parts])
    return Predictors(
        inputs=inputs,
        by_name={use.column.name: _predictor(use, parts, sample) for use in uses},
        observed=fit.design.observed(sample),
        offsets=np.sum([part.offsets for part in parts], axis=0) / fit.rows["train"],
    )


def _uses(inputs: Inputs, columns: Mapping[str, Column]) -> list[_Use]:
    design = inputs.design
    formula = design.formula
    nodes_of: dict[str, list[Node]] = {name: [] for name in inputs.names}
    factors = {node.name for node in formula.absorbed if isinstance(node, Name)}
    for node in (*formula.variables, *formula.offsets, *formula.absorbed):
        for name in inputs.behind([node]):
            nodes_of[name].append(node)
        factors.update(_factor_columns(node))

    def sole(name: str) -> Node | None:
        node, *others = nodes_of[name]
        return node if not others and node.text in design.levels and node.names == (name,) else None

    def is_also_number(name: str) -> bool:
        categories = [node for node in nodes_of[name] if node.text in design.levels]
        has_intercepts = any(isinstance(node, RandomIntercept) for node in categories)
        return has_intercepts and any(_is_number(node, design) for node in nodes_of[name])

    return [
        _Use(
            column=columns[name],
            inputs=inputs,
            sole=sole(name),
            is_factor=name in factors,
            is_also_number=is_also_number(name),
        )
        for name in inputs.names
    ]


def _is_number(variable: Node, design: Design) -> bool:
    return variable in design.formula.variables and variable.text not in design.levels


def _factor_columns(variable: Node) -> list[str]:
    """The columns whose values are taken as levels, whatever their type."""
    arguments: list[Node] = []
    for node in variable.walk():
        if isinstance(node, RandomIntercept):
            arguments += node.factors
        elif is_call(node, *_FACTORS):
            arguments += node.children
    inner = [node.children[0] if is_call(node, "fill") else node for node in arguments]
    return [node.name for node in inner if isinstance(node, Name)]


def _see(design: Design, uses: Sequence[_Use], share: float, rows: Rows) -> _BlockValues:
    block = rows.block.take(rows.marks)
    offsets = [
        as_numbers(evaluate(node, block, design.learned).value, node).sum()
        for node in design.formula.offsets
    ]
    return _BlockValues(
        offsets=np.array(offsets),
        examples={use.column.name: use.examples(block.values[use.column.name]) for use in uses},
        counts={use.column.name: use.counts(block.values[use.column.name]) for use in uses},
        sums={
            name: np.array([np.nansum(values), np.count_nonzero(~np.isnan(values))])
            for name, values in block.values.items()
            if not isinstance(values, Labels)
        },
        sample=block.take(sampled(block.index, share)),
    )


def _predictor(use: _Use, parts: Sequence[_BlockValues], sample: Block) -> EffectColumn:
    name = use.column.name
    examples = use.examples(join_values([part.examples[name] for part in parts]))
    make = partial(EffectColumn, column=use.column, sample=sample.values[name])
    total, count = np.sum([part.sums.get(name, np.zeros(2)) for part in parts], axis=0)
    mean = np.array([total / count])
    # As in emmeans, a number with only two values is a category.
    if not use.has_levels(examples) and len(examples) != 2:
        ends = np.asarray(examples)[[0, -1]] if count else (np.nan, np.nan)
        along = np.linspace(ends[0], ends[1], CURVE_STOPS)
        return make(label=name, levels=(), stops=along, held=mean, shares=np.ones(1))

    names, stops = _in_order(use, examples)
    own = as_labels(stops, use.as_name).counts()
    label = use.sole.label if use.sole and own.keys().isdisjoint(names) else name
    levels = names
    if use.column.storage == "date" and label == name:
        levels = tuple(date_label(day) if day == day else MISSING for day in np.asarray(stops))
    make = partial(make, label=label, levels=levels, stops=stops)
    if not use.has_levels(examples):
        distances = np.abs(np.asarray(stops) - mean)
        return make(held=stops, shares=1 - distances / distances.sum())
    if count and names == ("FALSE", "TRUE"):  # x > 0 is shown by level, but x is still a number
        return make(held=mean, shares=np.ones(1))
    counts = sum((part.counts[name] for part in parts), Counter[str]())
    shares = np.array([counts[level] for level in names]) / counts.total()
    if use.is_also_number and count and len(names) > 2:
        # A curve through the training values, since only those have an intercept of their own.
        values = np.asarray(stops)
        along = np.sort(values[~np.isnan(values)])
        return make(levels=(), stops=along, held=stops, shares=shares)
    return make(held=stops, shares=shares)


def _in_order(use: _Use, examples: Values) -> tuple[tuple[str, ...], Values]:
    """The levels' names and their examples, in the model's own order."""
    labels = use.labels(examples)
    names = [
        MISSING if missing else labels.levels[code]
        for code, missing in zip(labels.codes.tolist(), is_missing(labels), strict=True)
    ]
    known = use.inputs.design.levels.get((use.sole or use.as_name).text) or use.column.levels
    places = {name: place for place, name in enumerate(names)}
    order = [name for name in dict.fromkeys([*known, *in_level_order(names)]) if name in places]
    return tuple(order), examples[np.array([places[name] for name in order], np.intp)]
