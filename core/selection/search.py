"""A variable selection from end to end, and the honest cross-validation of a model that one chose."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..errors import FitbenchError
from ..jobs import Cancelled, checkpoint, uncancellable
from ..models import crossval
from ..models.fit import Fit
from ..notes import Note, counted, ranked
from ..rows.dataset import Dataset
from ..rows.prepare import relearned
from ..rows.split import VALIDATION
from ..settings import FamilyName, Folding, Search, Spec
from ..table import Flags
from .criteria import Criteria
from .exhaustive import Subsets, best_subsets
from .space import Space, Terms, search_space
from .stepwise import steps

MOST_LOGISTIC_TERMS = 15


@dataclass(frozen=True)
class Candidate:
    """A figure is NaN where it does not exist. `loss` is the residual sum of squares, or the deviance."""

    formula: str
    terms: tuple[str, ...]
    size: int
    change: str  # the step that led here
    loss: float
    figures: dict[str, float]  # by criterion


@dataclass(frozen=True, eq=False)
class Selection:
    search: Search
    spec: Spec  # of the chosen model
    family: FamilyName
    positive: str | None
    candidates: tuple[str, ...]
    rows: int
    intercept: bool
    models: tuple[Candidate, ...]
    chosen: Candidate
    exact: bool  # each model is proven the best of its size
    finished: bool
    notes: tuple[Note, ...]


@np.errstate(all="ignore")
def select(
    dataset: Dataset,
    spec: Spec,
    search: Search,
    seconds: float | None = None,
    on_best: Callable[[Selection], None] | None = None,
) -> Selection:
    """A search that is cancelled, or runs out of `seconds`, gives its best so far."""
    space = search_space(dataset, spec, search)
    cap = _check(space, search)
    criteria, described = Criteria(space, search), dict[tuple[Terms, Terms | None], Candidate]()

    def result(models: list[Terms], finished: bool) -> Selection:
        befores = [None] * len(models) if search.method == "exhaustive" else [None, *models[:-1]]
        with uncancellable():
            for key in zip(models, befores, strict=True):
                described[key] = described.get(key) or _describe(criteria, *key)
        return _selection(
            criteria, spec, [described[key] for key in zip(models, befores, strict=True)], finished
        )

    if search.method == "exhaustive":
        report = (
            None
            if on_best is None
            else _sparingly(lambda found: on_best(result(_models(found), False)))
        )
        found = (
            _best_linear(criteria, cap, seconds, report)
            if criteria.linear
            else _best_logistic(criteria, cap)
        )
        return result(_models(found), found.proven)
    path: list[Terms] = []
    try:
        for model in steps(criteria, cap):
            path.append(model)  # one by one: a cancelled search keeps the steps that it took
    except Cancelled:
        return result(path, False)
    return result(path, True)


def _sparingly(report: Callable[[Subsets], None]) -> Callable[[Subsets], None]:
    """Describing hundreds of models is slow; it may take a fifth of the search's time at most."""
    ready = 0.0

    def sometimes(found: Subsets) -> None:
        nonlocal ready
        if (start := time.monotonic()) >= ready:
            report(found)
            ready = start + 5 * (time.monotonic() - start)

    return sometimes


def cross_validate(fit: Fit, folding: Folding) -> crossval.CrossValidation:
    """A model that a search chose is searched for again inside each fold; otherwise its error would flatter it."""
    search, dataset = fit.spec.chosen_by, fit.dataset
    if search is None:
        return crossval.cross_validate(fit, folding)

    def choose(rows: Flags) -> Spec:
        inner = relearned(
            dataset.training_on(
                rows, dataset.partition == VALIDATION if search.by == "validation" else None
            )
        )
        found = select(inner, fit.fixed_spec, search)
        checkpoint()
        return found.spec

    return crossval.cross_validate(fit, folding, choose)


def _check(space: Space, search: Search) -> int:
    """The most coefficients that a model may have, besides the intercept."""
    rows, exhaustive = space.factor.rows, search.method == "exhaustive"
    if exhaustive and search.by == "p":
        raise FitbenchError(
            "Exhaustive search cannot go by p-values.",
            "Choose by cp, aic or bic, or search stepwise.",
        )
    if space.design.family == "logistic" and search.by in ("cp", "adj-r2"):
        raise FitbenchError(
            f"A logistic model has no {search.by}.", "Choose by aic, bic, p, validation or cv."
        )
    if space.wide and (search.method in ("backward", "exhaustive") or search.by == "cp"):
        message = f"This search needs the full model, which has {space.design.width:,} slopes for {counted(rows, 'row')}."
        raise FitbenchError(message, "Search forward or stepwise, by bic or cv.")
    if (
        exhaustive
        and space.design.family == "logistic"
        and len(space.terms) - len(space.forced) > MOST_LOGISTIC_TERMS
    ):
        message = f"Exhaustive logistic search is limited to {MOST_LOGISTIC_TERMS} free terms, not {len(space.terms)}."
        raise FitbenchError(message, "Search stepwise, or force some terms in.")
    if search.max_size is not None and search.max_size < 0:
        raise FitbenchError(
            f"A model cannot have at most {search.max_size} coefficients.",
            "Give a cap of 0 or more.",
        )
    least, cap = space.size(space.forced), rows // 2 if space.wide else space.size(space.everything)
    cap = cap if search.max_size is None else min(search.max_size, rows - 2)
    if cap < least:
        raise FitbenchError(
            f"The forced terms have {counted(least, 'coefficient')}, more than the cap.",
            "Raise it, or force fewer.",
        )
    return cap


def _models(found: Subsets) -> list[Terms]:
    return [frozenset(terms) for _, (terms, _) in sorted(found.best.items())]


def _best_linear(
    criteria: Criteria, cap: int, seconds: float | None, report: Callable[[Subsets], None] | None
) -> Subsets:
    space = criteria.space
    triangle = space.factor.of_columns(space.columns_of(space.everything)).about(
        space.design.formula.intercept
    )
    ends = np.cumsum([len(columns) for columns in space.columns]).tolist()
    places = [
        range(end - len(columns), end) for columns, end in zip(space.columns, ends, strict=True)
    ]
    return best_subsets(triangle, places, space.parents, space.forced, cap, seconds, report)


def _best_logistic(criteria: Criteria, cap: int) -> Subsets:
    """Branch and bound: dropping terms never lowers the deviance, so a model bounds all that lie within it."""
    space = criteria.space
    best = {space.size(space.forced): (tuple(sorted(space.forced)), criteria.loss(space.forced))}

    def visit(terms: Terms, free: list[int], share: float, done: float) -> None:
        checkpoint("Searching", done)
        size, loss = space.size(terms), criteria.loss(terms)
        if (
            size <= cap
            and all(space.parents[t] <= terms for t in terms)
            and loss < best.get(size, ((), math.inf))[1]
        ):
            best[size] = tuple(sorted(terms)), loss
        if not any(
            loss < best.get(k, ((), math.inf))[1]
            for k in range(size - space.size(free), min(size, cap + 1))
        ):
            return
        costs = criteria.fitter.around(terms, free).losses[1:]
        free = [free[place] for place in np.argsort(-costs).tolist()]
        for place in reversed(range(len(free))):
            part = share / 2 ** (place + 1)
            visit(terms - {free[place]}, free[place + 1 :], part, done + part)

    try:
        visit(space.everything, sorted(space.everything - space.forced), 1.0, 0.0)
    except Cancelled:
        return Subsets(best, proven=False)
    return Subsets(best, proven=True)


def _describe(criteria: Criteria, terms: Terms, before: Terms | None) -> Candidate:
    space, fits = criteria.space, criteria.fitter.around(terms, ())
    loss, changed = float(fits.losses[0]), [] if before is None else list(terms ^ before)
    figures = criteria.in_sample(loss, criteria.rank(terms))
    figures["validation"] = (
        criteria.validation.error(fits.coefficients()) if criteria.validation else math.nan
    )
    if criteria.search.by == "cv":
        figures["cv"] = float(criteria.held_out("cv", terms, ())[0])
    if criteria.search.by == "p":
        figures["p"] = criteria.tests(terms, changed)[0][0] if changed else math.nan
    inside = [space.terms[term] for term in sorted(terms)]
    change = "".join(
        f"{'+' if term in terms else '-'} {space.terms[term].label}" for term in changed
    )
    formula = space.design.formula.spelled(term.text for term in inside)
    return Candidate(
        formula, tuple(term.label for term in inside), space.size(terms), change, loss, figures
    )


def _selection(
    criteria: Criteria, spec: Spec, models: list[Candidate], finished: bool
) -> Selection:
    space, search, design = criteria.space, criteria.search, criteria.space.design
    exhaustive, chosen, notes = search.method == "exhaustive", models[-1], list(space.notes)
    if search.by == "validation":
        criteria.held_out("validation", space.forced, ())  # refuses a split with no validation rows
    if exhaustive:
        sign = -1 if search.by == "adj-r2" else 1
        chosen = min(
            models, key=lambda model: np.nan_to_num(sign * model.figures[search.by], nan=np.inf)
        )
    if search.by in ("validation", "cv"):
        among = " It chose among the best-fitting model of each size." if exhaustive else ""
        notes.append(
            Note(
                "optimistic",
                f"The {search.by} error was used for choosing, so it is optimistic.{among}",
                0.3,
            )
        )
    if space.wide:
        notes.append(
            Note(
                "wide",
                "With more candidates than rows, some fit by chance. Cross-validate the result.",
                0.5,
            )
        )
    if not finished:
        notes.append(
            Note(
                "unproven",
                "The search stopped early: this is its best so far, and is not proven.",
                1.0,
            )
        )
    return Selection(
        search, replace(spec, formula=chosen.formula, chosen_by=search), design.family,
        design.classes.positive if design.classes else None, tuple(term.label for term in space.terms),
        space.factor.rows, design.formula.intercept, tuple(models), chosen, exhaustive and finished, finished,
        ranked([*notes, *space.dataset.source.notes]),
    )  # fmt: skip
