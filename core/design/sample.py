"""The first stage of a fit: its estimation sample, and the design that is learned from it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from .. import limits
from ..errors import FitbenchError, Remedy
from ..families import Family
from ..formula.evaluate import check
from ..formula.functions import ordered_levels
from ..formula.parser import marking
from ..formula.terms import Formula
from ..formula.tree import Name, Node, RandomIntercept, is_call
from ..formula.values import Truth
from ..notes import Note, counted, listed, percent
from ..rows.dataset import Dataset
from ..rows.learning import learn_transforms, learning_calls, outside_domain
from ..rows.notes import mending_notes, preparation_notes
from ..rows.split import TRAIN, UNUSED
from ..settings import Spec
from ..table import Flags
from .census import Census, Needs, take_census
from .encoding import Design
from .family_choice import class_family, numeric_family
from .frame import NEW_LEVEL
from .groupings import Grouping, grouping_nodes, refuse_absorbing, source_of
from .remedies import BUILD, FILL, can_fill
from .resolve import resolve


@dataclass(frozen=True, eq=False, kw_only=True)
class Sample:
    design: Design
    usable: Flags  # for every row: kept, complete and with some weight
    train: Flags  # the usable training rows
    level_counts: dict[str, Counter[str]]  # in those rows, by variable
    excluded: tuple[int, ...]  # by the recipe, in each partition
    notes: tuple[Note, ...]
    clusters: Grouping | None = None


def estimation_sample(dataset: Dataset, spec: Spec, test_open: bool = False) -> Sample:
    formula, notes = resolve(dataset, spec)
    dataset = dataset.sealing(() if test_open else formula.response.names)
    with marking(spec.formula):
        sample = _sample(dataset, spec, formula)
    design = sample.design
    mended = mending_notes(formula.variables, design.columns, design.learned)
    prepared = preparation_notes(dataset, design.columns)
    return replace(sample, notes=(*notes, *sample.notes, *mended, *prepared))


def _sample(dataset: Dataset, spec: Spec, formula: Formula) -> Sample:
    family = numeric_family(dataset, formula.response, spec)
    grouped = grouping_nodes(formula, spec, family)
    without_columns = {node.text for node in grouped if isinstance(node, RandomIntercept)}
    variables = [node for node in formula.variables if node.text not in without_columns]
    cluster = Name((0, 0), spec.cluster) if spec.cluster else None
    sources = [source_of(node) for node in (*grouped, cluster) if node]
    needs = _needs(dataset, spec, formula, family, [*variables, *sources])
    columns = {name: dataset.columns[name] for name in needs.names}
    kinds = {variable.text: check(variable, columns) for variable in variables}
    categories = [key for key, kind in kinds.items() if not isinstance(kind, np.ndarray)]
    # The least that the design can be, so that a hopeless one is refused before any row is read.
    two_levels_each: dict[str, tuple[str, ...]] = dict.fromkeys(categories, ("", ""))
    _refuse_width(Design(formula=formula, columns=columns, levels=two_levels_each))

    learned = {}
    if learning_calls(needs.nodes.values()):
        complete = np.concatenate(take_census(dataset, needs).usable)
        rows = complete & (dataset.partition == TRAIN)
        learned = learn_transforms(dataset, needs.nodes.values(), rows)
    classes = [] if needs.family else [formula.response.text]
    needs = replace(needs, learned=learned, counted=frozenset(categories + classes))
    census = take_census(dataset, replace(needs, grouped=frozenset(node.text for node in sources)))
    usable = np.concatenate(census.usable)
    train = usable & (dataset.partition == TRAIN)
    _refuse_faults(census, needs, formula, train)

    levels = {
        key: ("FALSE", "TRUE")
        if isinstance(kinds[key], Truth)
        else tuple(ordered_levels(needs.nodes[key], columns, census.levels[key]))
        for key in categories
    }
    for key in categories:
        is_random = isinstance(needs.nodes[key], RandomIntercept)
        if is_random or (spec.shrinks and not isinstance(kinds[key], Truth)):
            levels[key] = (*(level for level in levels[key] if level != NEW_LEVEL), NEW_LEVEL)
    two_classes = None
    if family is None:
        counts = census.levels[formula.response.text]
        family, two_classes = class_family(formula.response, columns, counts, spec)

    def grouping(node: Node) -> Grouping:
        return Grouping(node, np.sort(census.groups[source_of(node).text]))

    design = Design(
        formula=formula,
        columns=columns,
        levels=levels,
        learned=learned,
        family=family,
        classes=two_classes,
        weights=spec.weights,
        groupings=tuple(map(grouping, grouped)),
        shrinks=spec.shrinks,
    )
    _refuse_mismatch(design, spec)
    refuse_absorbing(design.formula, spec, family)
    _refuse_width(design)
    return Sample(
        design=design,
        usable=usable,
        train=train,
        level_counts=census.levels,
        excluded=tuple(census.excluded[role] for role in range(UNUSED)),
        notes=tuple(_notes(census, needs, formula, dataset.rows)),
        clusters=grouping(cluster) if cluster else None,
    )


def _needs(
    dataset: Dataset, spec: Spec, formula: Formula, family: Family | None, inputs: list[Node]
) -> Needs:
    weights = Name((0, 0), spec.weights) if spec.weights else None
    nodes = (formula.response, *inputs, *formula.offsets, weights)
    return Needs(
        nodes={node.text: node for node in nodes if node},
        response=formula.response,
        weights=weights,
        family=family,
        held_out_in_own_units=spec.predicts == "mean",
        unfiltered_test=bool(dataset.sealed),
    )


def _refuse_width(design: Design) -> None:
    size = (design.width + 1) * int(np.prod(design.family.shape))
    if size > limits.COEFFICIENTS:
        widest = design.formula.terms[design.widths.index(max(design.widths))]
        message = (
            f"The model has at least {min(size, 10**12):,} coefficients,"
            f" past the limit of {limits.COEFFICIENTS:,}."
        )
        hint = f"Its widest term is {widest.label}. Pool rare levels with lump(), or use Build."
        raise FitbenchError(message, hint, widest.variables[-1].span, remedy=BUILD)


def _refuse_mismatch(design: Design, spec: Spec) -> None:
    """Settings that this family has no use for."""
    family = design.family
    if not family.has_threshold and (spec.miss_cost is not None or spec.threshold is not None):
        hint = "Predict a column with two classes, or leave the threshold and the miss cost out."
        raise FitbenchError(f"A {family.title} model has no threshold to set.", hint)
    if family.shape and design.formula.offsets:
        span = design.formula.offsets[0].span
        raise FitbenchError(f"A {family.title} model takes no offset.", "Remove it.", span)
    if design.classes and family.outside_domain(np.zeros(1)).any():
        message = f"{design.target.label} is a class, which a {family.title} model cannot predict."
        raise FitbenchError(message, "Use the logistic family.", design.target.span)


def _no_exposure(node: Node, formula: Formula, error: FitbenchError) -> FitbenchError:
    """A row with no exposure says nothing of a rate, and log1p() would give it some."""
    in_offsets = {part.text for offset in formula.offsets for part in offset.walk()}
    if not is_call(node, "log") or node.text not in in_offsets:
        return error
    condition = f"{node.children[0].text} > 0"
    remedy = Remedy(f"Keep the rows where {condition}", ("--where", condition))
    hint = f"Rows with no exposure say nothing of a rate: use --where '{condition}'."
    return FitbenchError(error.message, hint, error.span, remedy=remedy)


def _refuse_faults(census: Census, needs: Needs, formula: Formula, train: Flags) -> None:
    for key, rows in census.outside.items():
        if rows:
            raise _no_exposure(needs.nodes[key], formula, outside_domain(needs.nodes[key], rows))
    if census.negative_weights and needs.weights:
        message = f"The weights in {needs.weights.label} are negative in {census.negative_weights}."
        raise FitbenchError(message, "Weights are 0 or more.")
    if census.impossible and needs.family:
        raise _impossible(census, needs, needs.family)
    if train.any():
        return
    if census.missing:
        key, count = census.missing.most_common(1)[0]
        node = needs.nodes[key]
        remedy = FILL if can_fill(formula, [node]) else None
        step = "leave it out, or use fill() or --fill ." if remedy else "leave it out."
        if node.text == formula.response.text:
            step = "choose another response."
        hint = f"{node.label} is missing in {counted(count, 'row')}: {step}"
        message = "No training row has every value that the model needs."
        raise FitbenchError(message, hint, node.span, remedy=remedy)
    hint = "Loosen the filter, or give the training set a larger share."
    raise FitbenchError("There are no training rows.", hint)


def _impossible(census: Census, needs: Needs, family: Family) -> FitbenchError:
    message = f"{needs.response.label} is {family.domain} in {census.impossible}."
    return FitbenchError(message, family.remedy, needs.response.span)


def _notes(census: Census, needs: Needs, formula: Formula, rows: int) -> Iterator[Note]:
    if census.lost:
        yield _lost_rows(census, needs, formula, rows)
    if census.weightless:
        yield Note("weights", f"Weight 0 leaves out {counted(census.weightless, 'row')}.", 0.1)
    if census.fractional:
        message = (
            f"{needs.response.label} is not a whole count in {census.fractional}, so the tests and"
            " intervals are wrong. For a rate, predict the count, with offset(log(exposure))."
        )
        yield Note("fractional", message, 0.8, row=census.fractional.first[0])


def _lost_rows(census: Census, needs: Needs, formula: Formula, rows: int) -> Note:
    causes = [(needs.nodes[key], count) for key, count in census.missing.most_common() if count]
    worst = causes[0][0]
    share = census.lost.count / rows
    where = listed(f"{node.label} ({count:,})" for node, count in causes)
    message = (
        f"{counted(census.lost.count, 'row')} ({percent(share)}) lost to missing values"
        f" in {worst.label if len(causes) == 1 else where}."
    )
    remedy = FILL if can_fill(formula, (node for node, _ in causes)) else None
    if remedy:
        message += " Keep them with fill(), or with --fill . for every predictor."
    row = census.lost.first[0]
    return Note("missing", message, 0.2 + share, row=row, column=worst.names[0], remedy=remedy)
