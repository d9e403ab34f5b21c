"""Next moves, ranked by their cross-validated gain on the training rows.

Each addition is first screened by how much of the residuals it explains, against a bar that rises
with the number of moves tried, so that noise earns no idea. Those that pass are cross-validated.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..design.resolve import resolve
from ..design.sample import estimation_sample
from ..errors import FitbenchError
from ..jobs import checkpoint, quietly
from ..models.crossval import CrossValidation, cross_validate
from ..models.fit import Fit, fit_model
from ..rows.dataset import sampled
from ..rows.folds import usual_folding
from ..settings import Folding
from .moves import Idea, additions, replacements
from .screening import promise

__all__ = ["Idea", "Ideas", "find_ideas"]

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 1_000_000
FEW_ROWS = 3
LEAST_GAIN = 0.005
FAMILY_DISCOUNT = 0.5
VERIFIED = 14  # by least squares
VERIFIED_IF_SLOW = 6  # by likelihood, or in a wide model
WIDE = 100  # columns
WIDE_FOLDS = 5


@dataclass(frozen=True, kw_only=True)
class Ideas:
    ideas: tuple[Idea, ...]
    error: float  # of the present model
    tried: int
    rows: int


@np.errstate(all="ignore")
def find_ideas(whole: Fit) -> Ideas:
    with quietly():
        fit = _on_sample(whole)
        present = cross_validate(fit, _folding(fit), keep_design=True)
        added = list(additions(whole, fit))
        replaced = list(replacements(whole, fit))
        if fit.design.width > WIDE:  # its folds would be slow, and a note still leads there
            replaced = [idea for idea in replaced if not idea.family]
        moves = [*_promising(fit, added), *replaced]
    found = []
    for done, idea in enumerate(moves):
        checkpoint("Trying ideas", done / len(moves))
        with quietly():
            verified = _verified(whole, fit, idea, present, needs_proof=idea in replaced)
            if verified and _applies(whole, verified):
                found.append(verified)
    return Ideas(
        ideas=tuple(_ranked(found)),
        error=present.tally.error,
        tried=len(added) + len(replaced),
        rows=fit.rows["train"],
    )


def _ranked(ideas: list[Idea]) -> list[Idea]:
    """Best first. Another family is a larger step than a new formula, so it must gain far more."""
    return sorted(ideas, key=lambda idea: -idea.gain * (FAMILY_DISCOUNT if idea.family else 1))


def _folding(fit: Fit) -> Folding:
    usual = usual_folding(fit.dataset, fit.sample.train)
    return Folding(min(usual.folds, WIDE_FOLDS)) if fit.design.width > WIDE else usual


def _on_sample(fit: Fit) -> Fit:
    dataset = fit.dataset
    width = fit.design.width
    share = min(SAMPLE_ROWS, max(SAMPLE_CELLS / (width + 1), 10 * width)) / fit.rows["train"]
    rows = dataset.gather(
        dataset.columns,
        lambda part: part.marks & sampled(part.block.index, share),
        fit.sample.train,
    )
    formula = _without_dot(fit, fit.design.formula.text)
    return fit_model(dataset.holding(rows), replace(fit.ranking_spec, formula=formula))


def _without_dot(fit: Fit, text: str) -> str:
    """A sample has no recipe, so its dot would take in columns derived from the response."""
    formula = resolve(fit.dataset, replace(fit.spec, formula=text))[0]
    return formula.spelled(term.text for term in formula.terms)


def _promising(fit: Fit, added: list[tuple[str, Idea]]) -> list[Idea]:
    gains = promise(fit, [term for term, _ in added])
    passed = {idea: gain for (_, idea), gain in zip(added, gains, strict=True) if gain is not None}
    most = VERIFIED if fit.family.is_gaussian and fit.design.width <= WIDE else VERIFIED_IF_SLOW
    return sorted(passed, key=lambda idea: -passed[idea])[:most]


def _verified(
    whole: Fit, fit: Fit, idea: Idea, present: CrossValidation, needs_proof: bool
) -> Idea | None:
    try:
        spec = replace(idea.applied_to(fit.spec), formula=_without_dot(whole, idea.formula))
        if idea.family or idea.logs_response:  # lambda is then on another scale
            spec = replace(spec, penalty=whole.spec.penalty)
        other = fit_model(fit.dataset, spec, folds=present.folding.folds)
        losses = cross_validate(other, present.folding, keep_design=True).losses
    except FitbenchError:
        return None
    if idea.family and other.estimated.notes:  # such as overdispersion: the family does not suit
        return None
    both = np.isfinite(losses) & np.isfinite(present.losses)  # losing hard rows is no gain
    if both.sum() < 5:
        return None
    before = fit.family.error(present.losses[both].mean())
    after = fit.family.error(losses[both].mean())
    saved = (present.losses - losses)[both]
    # An interaction that a few far rows ask for extrapolates wildly on the next one.
    if idea.crosses and np.sort(saved)[:-FEW_ROWS].sum() <= 0:
        return None
    if needs_proof and not saved.mean() > 2 * saved.std() / np.sqrt(len(saved)):
        return None
    if not after < before * (1 - LEAST_GAIN):
        return None
    return replace(idea, error=float(after), gain=float(1 - after / before))


def _applies(whole: Fit, idea: Idea) -> bool:
    """A log that suits the rows that were tried may fail on the others."""
    try:
        estimation_sample(whole.dataset, idea.applied_to(whole.spec))
    except FitbenchError:
        return False
    return True
