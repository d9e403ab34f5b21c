"""The first pass of a fit: which rows can be used, and what the encoding learns from the training ones."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field
from functools import partial

import numpy as np

from .. import limits
from ..errors import FitbenchError
from ..formula.evaluate import Learned, check, evaluate
from ..formula.functions import ordered_levels
from ..formula.terms import Formula
from ..formula.tree import Name, Node
from ..formula.values import Truth, as_labels, as_numbers
from ..notes import Note, counted, listed, percent
from ..rows.dataset import Dataset, Rows
from ..rows.learning import RowSet, learn_transforms, learning_calls, outside_domain
from ..rows.split import TRAIN, UNUSED
from ..settings import Spec
from ..table import Flags
from .classes import choose_classes, is_classified
from .encoding import Design


@dataclass(frozen=True, eq=False)
class Sample:
    design: Design
    usable: Flags  # for every row: kept, complete and with some weight
    train: Flags  # the usable training rows
    level_counts: dict[str, Counter[str]]  # in those rows
    excluded: tuple[int, ...]  # by the recipe, in each partition
    notes: tuple[Note, ...]


@dataclass
class _Tally:
    usable: list[Flags] = field(default_factory=list)
    levels: dict[str, Counter[str]] = field(default_factory=dict)
    outside: dict[str, RowSet] = field(default_factory=dict)
    missing: Counter[str] = field(default_factory=Counter)  # rows that each variable lacks
    excluded: Counter[int] = field(default_factory=Counter)
    lost: RowSet = field(default_factory=RowSet)
    negative: RowSet = field(default_factory=RowSet)
    weightless: int = 0

    def absorb(self, other: _Tally) -> None:
        self.usable += other.usable
        self.missing += other.missing
        self.excluded += other.excluded
        self.lost += other.lost
        self.negative += other.negative
        self.weightless += other.weightless
        for key, counts in other.levels.items():
            self.levels.setdefault(key, Counter()).update(counts)
        for key, rows in other.outside.items():
            self.outside[key] = self.outside.get(key, RowSet()) + rows


def estimation_sample(dataset: Dataset, spec: Spec, formula: Formula) -> Sample:
    weights = [Name((0, 0), spec.weights)] if spec.weights else []
    nodes = {node.text: node for node in (formula.response, *formula.variables, *weights)}
    columns = {name: dataset.columns[name] for node in nodes.values() for name in node.names}
    kinds = {variable.text: check(variable, columns) for variable in formula.variables}
    categorical = {key for key, kind in kinds.items() if not isinstance(kind, np.ndarray)}
    classified = is_classified(formula.response, columns, spec)
    counted_keys = categorical | ({formula.response.text} if classified else set())

    def walk(learned: Learned, keys: set[str], learning: bool = False) -> _Tally:
        total = _Tally()
        for tally in dataset.map(
            partial(_look, nodes, learned, keys, spec.weights, learning), columns, "Checking rows"
        ):
            total.absorb(tally)
            for key, counts in total.levels.items():
                if len(counts) > limits.COEFFICIENTS:
                    message = f"{nodes[key].label} has more levels than the limit of {limits.COEFFICIENTS:,}."
                    raise FitbenchError(
                        message, "Leave it out, or group its levels.", nodes[key].span
                    )
        return total

    # The least that the design can be, so that a hopeless one is refused before any row is read.
    _refuse_width(
        Design(formula, "linear", columns, dict.fromkeys(categorical, ("", "")), {}, None, None)
    )
    learned = {}
    if learning_calls(nodes.values()):
        rows = np.concatenate(walk({}, set(), learning=True).usable) & (dataset.partition == TRAIN)
        learned = learn_transforms(dataset, nodes.values(), rows)
    total = walk(learned, counted_keys)
    usable = np.concatenate(total.usable)
    train = usable & (dataset.partition == TRAIN)
    _refuse_faults(total, nodes, spec, train)
    levels = {
        key: tuple(ordered_levels(nodes[key], columns, total.levels[key]))
        for key in kinds
        if key in categorical
    }
    levels |= {key: ("FALSE", "TRUE") for key in categorical if isinstance(kinds[key], Truth)}
    classes = (
        choose_classes(formula.response, total.levels[formula.response.text], spec)
        if classified
        else None
    )
    family = spec.family or ("logistic" if classified else "linear")
    if family == "linear" and (spec.miss_cost is not None or spec.threshold is not None):
        hint = "Predict a column with two classes, or leave the threshold and the miss cost out."
        raise FitbenchError("A linear model has no threshold to set.", hint)
    design = Design(formula, family, columns, levels, learned, classes, spec.weights)
    _refuse_width(design)
    excluded = tuple(total.excluded[role] for role in range(UNUSED))
    return Sample(design, usable, train, total.levels, excluded, _notes(total, nodes, dataset.rows))


def _refuse_width(design: Design) -> None:
    if design.width >= limits.COEFFICIENTS:
        widest = design.formula.terms[design.widths.index(max(design.widths))]
        size = f"{min(design.width + 1, 10**12):,}"
        message = f"The model has at least {size} coefficients, past the limit of {limits.COEFFICIENTS:,}."
        raise FitbenchError(
            message, f"Its widest term is {widest.label}.", widest.variables[-1].span
        )


def _look(
    nodes: dict[str, Node],
    learned: Learned,
    count: set[str],
    weights: str | None,
    learning: bool,
    rows: Rows,
) -> _Tally:
    tally, index = _Tally(), rows.block.index
    wanted = rows.kept & (rows.partition != UNUSED)
    if not wanted.all():
        tally.excluded.update(
            dict(enumerate(np.bincount(rows.partition[~rows.kept], minlength=1).tolist()))
        )
    found = {key: evaluate(node, rows.block, learned) for key, node in nodes.items()}
    usable = wanted.copy()
    for key, evaluated in found.items():
        if evaluated.missing.any():
            holes = wanted & (
                evaluated.missing
                if evaluated.outside is None
                else evaluated.missing & ~evaluated.outside
            )
            tally.missing[key] = int(holes.sum())
            usable &= ~holes
    tally.lost = RowSet.of(index, wanted & ~usable)
    if weights:
        node = Name((0, 0), weights)
        values = as_numbers(found[node.text].value, node)
        tally.negative, tally.weightless = (
            RowSet.of(index, usable & (values < 0)),
            int((usable & (values == 0)).sum()),
        )
        usable &= values > 0
    # Before a transform is learned its values are stand-ins, so a domain cannot be judged yet.
    faults = {
        key: f.outside & usable
        for key, f in found.items()
        if f.outside is not None and not learning
    }
    for key, outside in faults.items():
        if key == next(iter(nodes)):  # the response, whose sealed values must change nothing
            outside &= rows.seen(test_open=False)
        tally.outside[key] = RowSet.of(index, outside)
        usable &= ~outside
    train = usable & (rows.partition == TRAIN)
    tally.levels = {
        key: Counter(as_labels(found[key].value, nodes[key])[train].counts()) for key in count
    }
    tally.usable = [usable]
    return tally


def _refuse_faults(total: _Tally, nodes: dict[str, Node], spec: Spec, train: Flags) -> None:
    for key, rows in total.outside.items():
        if rows:
            raise outside_domain(nodes[key], rows)
    if total.negative:
        raise FitbenchError(
            f"The weights in {spec.weights} are negative in {total.negative}.",
            "Weights are 0 or more.",
        )
    if train.any():
        return
    if total.missing:
        key, count = total.missing.most_common(1)[0]
        hint = (
            f"{nodes[key].label} is missing in {counted(count, 'row')}: leave it out, or fill it."
        )
        raise FitbenchError(
            "No training row has every value that the model needs.", hint, nodes[key].span
        )
    raise FitbenchError(
        "There are no training rows.", "Loosen the filter, or give the training set a larger share."
    )


def _notes(total: _Tally, nodes: dict[str, Node], rows: int) -> tuple[Note, ...]:
    notes = []
    if total.lost:
        causes = [(nodes[key], count) for key, count in total.missing.most_common() if count]
        share, worst = total.lost.count / rows, causes[0][0]
        where = listed(f"{node.label} ({count:,})" for node, count in causes)
        where = f"in {worst.label}" if len(causes) == 1 else f"in {where}"
        step = (
            ""
            if worst is next(iter(nodes.values()))
            else f" Fill or drop {'it' if len(causes) == 1 else 'them'}."
        )
        message = f"{counted(total.lost.count, 'row')} ({percent(share)}) lost to missing values {where}.{step}"
        notes.append(Note("missing", message, 0.2 + share, total.lost.first[0], worst.names[0]))
    if total.weightless:
        notes.append(
            Note("weights", f"Weight 0 leaves out {counted(total.weightless, 'row')}.", 0.1)
        )
    return tuple(notes)
