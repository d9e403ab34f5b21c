"""A variable selection from end to end, and the honest cross-validation of the model it chose."""

from __future__ import annotations

import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, partial
from weakref import WeakKeyDictionary

import numpy as np

from ..building.build import built_again
from ..errors import FitbenchError
from ..families import Family
from ..jobs import Cancelled, checkpoint, uncancellable
from ..models import crossval
from ..models.fit import Fit
from ..notes import Note, counted, ranked
from ..rows.dataset import Dataset
from ..rows.missing_codes import missing_code_notes
from ..rows.prepare import relearned
from ..rows.split import VALIDATION
from ..settings import Folding, Search, Spec
from ..table import Flags
from .best_by_size import best_by_size
from .criteria import Criteria
from .exhaustive import Subsets
from .space import Space, Terms, search_space
from .stepwise import steps

MOST_REFITTED_TERMS = 15  # in an exhaustive search by likelihood


@dataclass(frozen=True, kw_only=True)
class Candidate:
    formula: str
    terms: tuple[str, ...]
    size: int
    change: str  # the step that led here
    loss: float  # the residual sum of squares, or the deviance
    figures: dict[str, float]  # by criterion; NaN where one does not exist


@dataclass(frozen=True, eq=False, kw_only=True)
class Selection:
    search: Search
    spec: Spec  # of the chosen model
    family: Family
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
    _refuse_unsuitable(space, search)
    cap = _cap(space, search)
    criteria = Criteria(space, search)
    describe = cache(partial(_describe, criteria))

    def result(models: list[Terms], finished: bool) -> Selection:
        befores = [None] * len(models) if search.method == "exhaustive" else [None, *models[:-1]]
        with uncancellable():
            return _selection(criteria, spec, list(map(describe, models, befores)), finished)

    if search.method == "exhaustive":
        report = None
        if on_best:
            report = _sparingly(lambda found: on_best(result(_models(found), False)))
        found = best_by_size(criteria, cap, seconds, report)
        return result(_models(found), found.proven)
    path: list[Terms] = []
    try:
        for model in steps(criteria, cap):
            path.append(model)  # one by one: a cancelled search keeps the steps that it took
    except Cancelled:
        return result(path, False)
    return result(path, True)


# Kept while a fit lives, so that its report does not repeat what the app has shown.
_CROSS_VALIDATED: WeakKeyDictionary[Fit, dict[Folding, crossval.CrossValidation]]
_CROSS_VALIDATED = WeakKeyDictionary()


def cross_validate(
    fit: Fit, folding: Folding, among: Flags | None = None
) -> crossval.CrossValidation:
    """A search or a build is made again in each fold, or the error would flatter."""
    search = fit.spec.chosen_by
    choose = partial(_search_again, fit, search) if search else None
    if fit.spec.as_built:
        choose = partial(built_again, fit)
    if among is not None:
        return crossval.cross_validate(fit, folding, choose, among)
    known = _CROSS_VALIDATED.setdefault(fit, {})
    if folding not in known:
        known[folding] = crossval.cross_validate(fit, folding, choose)
    return known[folding]


def _search_again(fit: Fit, search: Search, rows: Flags) -> Spec:
    validation = fit.dataset.partition == VALIDATION if search.by == "validation" else None
    found = select(relearned(fit.dataset.training_on(rows, validation)), fit.fixed_spec, search)
    checkpoint()  # a cancelled search returns, and the folds must stop too
    return found.spec


def _sparingly(report: Callable[[Subsets], None]) -> Callable[[Subsets], None]:
    """Describing hundreds of models is slow; it may take a fifth of the search's time at most."""
    ready = 0.0

    def sometimes(found: Subsets) -> None:
        nonlocal ready
        if (start := time.monotonic()) >= ready:
            report(found)
            ready = start + 5 * (time.monotonic() - start)

    return sometimes


def _refuse_unsuitable(space: Space, search: Search) -> None:
    family = space.design.family
    exhaustive = search.method == "exhaustive"
    if exhaustive and search.by == "p":
        hint = "Choose by cp, aic or bic, or search stepwise."
        raise FitbenchError("Exhaustive search cannot go by p-values.", hint)
    if not family.is_gaussian and search.by in ("cp", "adj-r2"):
        hint = "Choose by aic, bic, p, validation or cv."
        raise FitbenchError(f"A {family.title} model has no {search.by}.", hint)
    if space.wide and (search.method in ("backward", "exhaustive") or search.by == "cp"):
        message = (
            f"This search needs the full model, which has {space.design.width:,} slopes"
            f" for {counted(space.factor.rows, 'row')}."
        )
        raise FitbenchError(message, "Search forward or stepwise, by bic or cv.")
    free = len(space.terms) - len(space.forced)
    if exhaustive and not family.is_gaussian and free > MOST_REFITTED_TERMS:
        message = (
            f"Exhaustive {family.title} search is limited to {MOST_REFITTED_TERMS} free terms,"
            f" not {free}."
        )
        raise FitbenchError(message, "Search stepwise, or force some terms in.")


def _cap(space: Space, search: Search) -> int:
    """The most coefficients that a model may have, besides the intercept."""
    rows = space.factor.rows
    if search.max_size is None:
        cap = rows // 2 if space.wide else space.size(space.everything)
    elif search.max_size < 0:
        message = f"A model cannot have at most {search.max_size} coefficients."
        raise FitbenchError(message, "Give a cap of 0 or more.")
    else:
        cap = min(search.max_size, rows - 2)
    if cap < (least := space.size(space.forced)):
        message = f"The forced terms have {counted(least, 'coefficient')}, more than the cap."
        raise FitbenchError(message, "Raise it, or force fewer.")
    return cap


def _models(found: Subsets) -> list[Terms]:
    return [frozenset(terms) for _, (terms, _) in sorted(found.best.items())]


def _describe(criteria: Criteria, terms: Terms, before: Terms | None) -> Candidate:
    space = criteria.space
    fits = criteria.fitter.around(terms, ())
    deviance = float(fits.deviances[0])
    changed = [] if before is None else list(terms ^ before)
    figures = criteria.in_sample(deviance, criteria.rank(terms))
    figures["validation"] = math.nan
    if held := criteria.validation:
        loss = float(held.losses(fits.coefficients())[0])
        figures["validation"] = criteria.family.error(loss / held.rows)
    if criteria.search.by == "cv":
        figures["cv"] = float(criteria.held_out("cv", terms, ())[0])
    if criteria.search.by == "p":
        figures["p"] = criteria.tests(terms, changed)[0][0] if changed else math.nan
    inside = [space.terms[term] for term in sorted(terms)]
    change = (f"{'+' if term in terms else '-'} {space.terms[term].label}" for term in changed)
    return Candidate(
        formula=space.design.formula.spelled(term.text for term in inside),
        terms=tuple(term.label for term in inside),
        size=space.size(terms),
        change="".join(change),
        loss=deviance,
        figures=figures,
    )


def _selection(
    criteria: Criteria, spec: Spec, models: list[Candidate], finished: bool
) -> Selection:
    space = criteria.space
    search = criteria.search
    if search.by == "validation":
        criteria.held_out("validation", space.forced, ())  # refuses a split with no such rows
    chosen = models[-1]
    if search.method == "exhaustive":
        sign = -1 if search.by == "adj-r2" else 1
        scores = [sign * model.figures[search.by] for model in models]
        chosen = models[int(np.nan_to_num(scores, nan=np.inf).argmin())]
    notes = [*space.notes, *_notes(space, spec, search, finished), *space.dataset.source.notes]
    notes += missing_code_notes(space.dataset, space.design.columns)
    return Selection(
        search=search,
        spec=replace(spec, formula=chosen.formula, chosen_by=search, built_from=None),
        family=criteria.family,
        positive=space.design.classes.positive if space.design.classes else None,
        candidates=tuple(term.label for term in space.terms),
        rows=space.factor.rows,
        intercept=space.design.formula.intercept,
        models=tuple(models),
        chosen=chosen,
        exact=search.method == "exhaustive" and finished,
        finished=finished,
        notes=ranked(notes),
    )


def _notes(space: Space, spec: Spec, search: Search, finished: bool) -> Iterator[Note]:
    if search.by in ("validation", "cv"):
        message = f"The {search.by} error was used for choosing, so it is optimistic."
        if search.method == "exhaustive":
            message += " It chose among the best-fitting model of each size."
        yield Note("optimistic", message, 0.3)
    elif spec.robust or spec.cluster:
        message = (
            f"The search by {search.by} assumes independent rows of even spread. Only the chosen"
            f" model's errors are {'clustered' if spec.cluster else 'robust'}."
        )
        yield Note("classical", message, 0.3)
    if space.wide:
        message = "With more candidates than rows, some fit by chance. Cross-validate the result."
        yield Note("wide", message, 0.5)
    if not finished:
        message = "The search stopped early: this is its best so far, and is not proven."
        yield Note("unproven", message, 1.0)
