"""Next moves, ranked by their cross-validated gain on the training rows.

Each addition is first screened by how much of the residuals it explains, against a bar that rises with
the number of moves tried, so that noise earns no idea. Those that pass are then cross-validated.
"""

from __future__ import annotations

import itertools
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..design.resolve import left_out, resolve
from ..design.sample import estimation_sample
from ..errors import FitbenchError
from ..estimators.estimates import wald
from ..families.linear import f_tail, ratio
from ..formula.terms import Term
from ..formula.tree import Name, quote_name
from ..formula.values import LARGEST
from ..jobs import checkpoint, quietly
from ..libraries import special
from ..models.crossval import cross_validate
from ..models.fit import Fit, fit_model
from ..models.residuals import Residuals
from ..rows.dataset import sampled
from ..rows.folds import usual_folding
from ..settings import Folding
from ..table import Floats
from .checks import training_residuals

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 1_000_000
CHANCE = 0.001  # that noise passes the screen
ROBUST_CHANCE = 0.1
FEW_ROWS = 3
LEAST_GAIN = 0.005
VERIFIED = {"linear": 14, "logistic": 6}
CROSSED_TERMS = 9
FEW_VALUES = 12


@dataclass(frozen=True)
class Idea:
    move: str
    formula: str
    error: float = np.nan  # cross-validated
    gain: float = np.nan  # the share of the present error that it saves
    crosses: bool = False


@dataclass(frozen=True)
class Ideas:
    ideas: tuple[Idea, ...]
    error: float  # of the present model
    tried: int
    rows: int


@np.errstate(all="ignore")
def find_ideas(whole: Fit) -> Ideas:
    with quietly():
        fit = _on_sample(whole)
        folding = usual_folding(fit.dataset, fit.sample.train)
        present = cross_validate(fit, folding)
        additions = list(_additions(whole, fit))
        promising, others = _screened(fit, additions), list(_other_moves(whole, fit))
    base = fit.family.losses(fit.predictions.observed, present.predicted)
    found = []
    for done, idea in enumerate(moves := [*promising, *others]):
        checkpoint("Trying ideas", done / len(moves))
        with quietly():
            found += _verified(
                fit, idea, _spelled(whole, idea.formula), folding, base, needs_proof=idea in others
            )
    with quietly():
        ranked = sorted(
            (idea for idea in found if _applies(whole, idea)), key=lambda idea: -idea.gain
        )
    return Ideas(
        tuple(ranked), present.tally.error, len(additions) + len(others), fit.rows["train"]
    )


def _applies(whole: Fit, idea: Idea) -> bool:
    """A log that suits the rows that were tried may fail on the others."""
    spec = replace(whole.spec, formula=idea.formula)
    try:
        estimation_sample(whole.dataset, spec, resolve(whole.dataset, spec)[0])
    except FitbenchError:
        return False
    return True


def _on_sample(fit: Fit) -> Fit:
    dataset = fit.dataset
    share = (
        min(SAMPLE_ROWS, max(SAMPLE_CELLS / (fit.design.width + 1), 10 * fit.design.width))
        / fit.rows["train"]
    )
    rows = dataset.gather(
        dataset.columns, lambda r: r.marks & sampled(r.block.index, share), fit.sample.train
    )
    return fit_model(
        dataset.holding(rows),
        replace(fit.fixed_spec, formula=_spelled(fit, fit.design.formula.text)),
    )


def _spelled(fit: Fit, text: str) -> str:
    """Without its dot, which in a sample that has no recipe would take in columns derived from the response."""
    formula = resolve(fit.dataset, replace(fit.spec, formula=text))[0]
    return formula.spelled(term.text for term in formula.terms)


def _additions(whole: Fit, fit: Fit) -> Iterator[tuple[str, Idea]]:
    """Each move, with a term that spans what it would add."""
    formula, dataset = whole.design.formula, fit.dataset
    block = dataset.source.pieces[0].load(dataset.columns)
    unusable = left_out(whole.dataset, whole.spec, formula.response).keys() | formula.predictors
    for column in dataset.columns.values():
        if column.name not in unusable and not column.problem:
            yield (
                quote_name(column.name),
                Idea(f"add {column.name}", formula.changed([quote_name(column.name)])),
            )
    uses = Counter(name for variable in formula.variables for name in variable.names)
    crossed = {name for term in formula.terms if len(term.variables) > 1 for name in term.names}
    for term in formula.terms:
        variable, x = term.variables[0], block.values[term.names[0]]
        if not (
            isinstance(variable, Name) and len(term.variables) == 1 and isinstance(x, np.ndarray)
        ):
            continue
        counts = np.unique(x, return_counts=True)[1]
        name, distinct, alone = variable.text, len(counts), uses[variable.name] == 1
        if distinct > 2:
            yield (
                f"I({name}^2)",
                Idea(f"add {variable.name} squared", formula.changed([f"I({name}^2)"])),
            )
        repeated = (
            counts.min() > 1
        )  # a value seen once means that new rows will bring others, and go unscored
        shapes = {
            f"ns({name}, 4)": (distinct > FEW_VALUES, f"bend {variable.name} with a spline"),
            f"log({name})": (distinct > 2 and x.min() > 0, f"take the log of {variable.name}"),
            f"factor({name})": (
                2 < distinct <= FEW_VALUES and repeated,
                f"treat {variable.name} as a category",
            ),
        }
        for text, (suits, move) in shapes.items():
            if suits and alone:
                yield (
                    text,
                    Idea(move, formula.changed([text], [] if variable.name in crossed else [term])),
                )
    present = {term.key for term in formula.terms}
    for one, other in itertools.combinations(_strongest(fit), 2):
        if one.key | other.key not in present and not set(one.names) & set(other.names):
            text = f"{one.text}:{other.text}"
            yield (
                text,
                Idea(
                    f"let {one.label} and {other.label} interact",
                    formula.changed([text]),
                    crosses=True,
                ),
            )


def _strengths(fit: Fit) -> dict[Term, float]:
    """Each term's largest |t|."""
    sizes = np.nan_to_num(
        [abs(c.statistic) for c in fit.coefficients[fit.design.formula.intercept :]]
    )
    return {
        term: float(sizes[span].max(initial=0))
        for term, span in zip(fit.design.formula.terms, fit.design.spans, strict=True)
    }


def _strongest(fit: Fit) -> list[Term]:
    strengths, widths = (
        _strengths(fit),
        dict(zip(fit.design.formula.terms, fit.design.widths, strict=True)),
    )
    simple = [term for term in strengths if len(term.variables) == 1 and 0 < widths[term] <= 5]
    return sorted(simple, key=lambda term: -strengths[term])[:CROSSED_TERMS]


def _screened(fit: Fit, additions: list[tuple[str, Idea]]) -> list[Idea]:
    residuals = training_residuals(fit)
    roots = np.sqrt(residuals.weights)[:, None]
    basis = fit.estimates.whitened(fit.design, residuals.frame) * roots
    scores = {}
    for text, idea in additions:
        checkpoint()
        if (columns := _encoded(fit, residuals, text)) is None:
            continue
        columns = columns * roots
        columns /= np.maximum(np.linalg.norm(columns, axis=0), 1e-300)
        directions, sizes, _ = np.linalg.svd(
            columns - basis @ (basis.T @ columns), full_matrices=False
        )
        df, room = int((sizes > 1e-6).sum()), int(fit.summary["df_residual"])
        pulls = residuals.pearson[:, None] * directions[:, :df]
        explained = float(np.sum(pulls.sum(axis=0) ** 2))
        if not 0 < df < room - 2:
            continue
        if fit.design.family == "linear":
            chance = f_tail(
                ratio(explained / df, (fit.problem.solution.rss - explained) / (room - df)),
                df,
                room - df,
            )
        else:
            chance = float(special.chdtrc(df, explained))
        if chance < CHANCE / len(additions) and _widely_felt(pulls):
            scores[idea] = explained - 2 * df * fit.estimates.sigma**2
    return sorted(scores, key=lambda idea: -scores[idea])[: VERIFIED[fit.design.family]]


def _widely_felt(pulls: Floats) -> bool:
    """A score test with a sandwich variance, which a few far rows cannot pass on their own."""
    statistic = wald(pulls.sum(axis=0), pulls.T)
    return bool(special.chdtrc(pulls.shape[1], statistic) < ROBUST_CHANCE)


def _encoded(fit: Fit, residuals: Residuals, term: str) -> Floats | None:
    """A term's centred columns on the fit's rows, with 0 in a row where it is missing."""
    spec = replace(fit.spec, formula=f"{fit.design.formula.response.text} ~ {term}")
    try:
        design = estimation_sample(fit.dataset, spec, resolve(fit.dataset, spec)[0]).design
    except FitbenchError:
        return None
    frame = design.frame(
        fit.dataset.source.pieces[0].load(design.columns).take(residuals.rows.block.index)
    )
    if frame.complete.mean() < 0.8 or not design.width:
        return None
    columns = design.matrix(frame)[:, :-1]
    columns = np.where(frame.complete[:, None], columns - columns[frame.complete].mean(axis=0), 0)
    return columns if np.abs(columns).max() < LARGEST else None


def _other_moves(whole: Fit, fit: Fit) -> Iterator[Idea]:
    """Drops and a logged response, for a model that has found something: noise is not worth tidying."""
    formula, summary = whole.design.formula, fit.summary
    gain, df = (
        summary.get("null_deviance", 0) - summary.get("deviance", 0),
        max(len(fit.estimates.kept), 1),
    )
    if not summary.get("f_p_value", special.chdtrc(df, gain)) < CHANCE / 10:
        return
    if (
        isinstance(formula.response, Name)
        and not fit.design.classes
        and fit.predictions.observed.min() > 0
    ):
        yield Idea(
            f"predict the log of {formula.response.name}",
            formula.with_response(f"log({formula.response.text})"),
        )
    strengths = {term.key: size for term, size in _strengths(fit).items()}
    free = [
        term for term in formula.terms if not any(term.key < other.key for other in formula.terms)
    ]
    for term in sorted(free, key=lambda term: strengths[term.key])[
        : 3 * (len(formula.terms) + formula.intercept > 1)
    ]:
        yield Idea(f"drop {term.label}", formula.changed(drop=[term]))


def _verified(
    fit: Fit, idea: Idea, formula: str, folding: Folding, base: Floats, needs_proof: bool
) -> list[Idea]:
    try:
        other = fit_model(fit.dataset, replace(fit.spec, formula=formula), folds=folding.folds)
        predicted = cross_validate(other, folding).predicted
    except FitbenchError:
        return []
    losses = fit.family.losses(fit.predictions.observed, predicted)
    both = np.isfinite(losses) & np.isfinite(base)  # a column with holes must not look like a gain
    if both.sum() < 5:
        return []
    before = fit.family.error(base[both].mean())
    after = fit.family.error(losses[both].mean())
    saved = (base - losses)[both]
    # An interaction that a few far rows ask for extrapolates wildly on the next one.
    if idea.crosses and np.sort(saved)[:-FEW_ROWS].sum() <= 0:
        return []
    proven = not needs_proof or saved.mean() > 2 * saved.std() / np.sqrt(len(saved))
    return (
        [replace(idea, error=float(after), gain=float(1 - after / before))]
        if proven and after < before * (1 - LEAST_GAIN)
        else []
    )
