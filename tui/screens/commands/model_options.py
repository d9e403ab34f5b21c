"""The Model options form. A new option is one function, and one line in `OPTIONS`."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import cast, get_args

from ....core.building.build import raw_spec
from ....core.models.fit import Fit
from ....core.settings import FamilyName, Penalty, PenaltyKind, Spec, changed_penalty
from ...state.app_state import AppState
from ...state.specs import spec_with_family
from ..dialogs.form import AUTOMATIC, NONE, Entry, Form


@dataclass(frozen=True)
class Option:
    entry: Entry
    apply: Callable[[Spec], Spec]  # lays the entry's value over the settings


def _errors(fit: Fit) -> Option:
    entry = Entry(
        "Errors",
        "robust" if fit.spec.robust else "classical",
        hint="Robust (HC3) errors allow for unequal variance. A cluster overrules this.",
        choices=["classical", "robust"],
    )
    return Option(entry, lambda spec: replace(spec, robust=entry.value == "robust"))


def _cluster(fit: Fit) -> Option:
    entry = Entry(
        "Cluster",
        fit.spec.cluster or NONE,
        hint="Errors may be correlated within this column's groups.",
        choices=[NONE, *fit.dataset.columns],
    )
    return Option(entry, lambda spec: replace(spec, cluster=entry.chosen))


def _weights(fit: Fit) -> Option:
    numbers = [name for name, column in fit.dataset.columns.items() if column.storage == "number"]
    entry = Entry(
        "Weights",
        fit.spec.weights or NONE,
        hint="Rows of weight 0 do not count.",
        choices=[NONE, *numbers],
    )
    return Option(entry, lambda spec: replace(spec, weights=entry.chosen))


def _family(fit: Fit) -> Option:
    entry = Entry(
        "Family",
        fit.spec.family or AUTOMATIC,
        hint="Automatic goes by the response's type.",
        choices=[AUTOMATIC, *get_args(FamilyName)],
    )
    return Option(entry, lambda spec: spec_with_family(spec, cast(FamilyName | None, entry.chosen)))


def _positive_class(fit: Fit) -> Option:
    target = fit.dataset.columns.get(fit.design.target.label)
    entry = Entry(
        "Positive class",
        fit.spec.positive or AUTOMATIC,
        hint="The class to predict, against the rest.",
        choices=[AUTOMATIC, *target.levels] if target and target.levels else (),
    )
    return Option(entry, lambda spec: replace(spec, positive=entry.chosen))


def _penalty(fit: Fit) -> Option:
    entry = Entry(
        "Penalty",
        fit.spec.penalty.kind if fit.spec.penalty else NONE,
        hint="A lasso drops columns, a ridge only shrinks them, and elastic mixes the two.",
        choices=[NONE, *get_args(PenaltyKind)],
    )

    def apply(spec: Spec) -> Spec:
        kind = cast(PenaltyKind, entry.chosen or "none")
        return replace(spec, penalty=changed_penalty(spec.penalty, kind))

    return Option(entry, apply)


def _strength(fit: Fit) -> Option:
    entry = Entry(
        "Lambda",
        str(fit.spec.penalty.strength if fit.spec.penalty else "min"),
        hint="For lasso, ridge, elastic: a number, or min or 1se to choose by ten folds.",
    )

    def apply(spec: Spec) -> Spec:
        if spec.shrinks or not spec.penalty:
            return spec
        return replace(spec, penalty=changed_penalty(spec.penalty, None, entry.value or "min"))

    return Option(entry, apply)


def _alpha(fit: Fit) -> Option:
    entry = Entry(
        "Alpha",
        str((fit.spec.penalty or Penalty).alpha),
        hint="For elastic: the lasso's share, from 0 to 1.",
    )

    def apply(spec: Spec) -> Spec:
        if not spec.penalty or spec.penalty.kind != "elastic":
            return spec
        return replace(spec, penalty=replace(spec.penalty, alpha=entry.number("Alpha")))

    return Option(entry, apply)


OPTIONS: list[Callable[[Fit], Option]] = [
    _errors,
    _cluster,
    _weights,
    _family,
    _positive_class,
    _penalty,
    _strength,
    _alpha,
]


def edit_options(state: AppState) -> None:
    fit = state.results.fit
    options = [make(fit) for make in OPTIONS]

    def with_options(spec: Spec) -> Spec:
        for option in options:
            spec = option.apply(spec)
        return spec

    def accept() -> None:
        spec = with_options(fit.spec)
        if spec.penalty and not spec.shrinks:  # it takes the place of Build, on the same columns
            spec = with_options(raw_spec(fit.spec))
        state.controller.accept(spec, failed=form.refuse)

    entries = [option.entry for option in options]
    form = Form("Model options", entries, accept, mend=state.controller.mend)
    form.open()
