"""Logistic regression, fitted by statsmodels on the centred, full-rank design, made orthonormal."""

from __future__ import annotations

import math
import warnings
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from ..errors import FitbenchError
from ..estimators.estimates import Estimates
from ..estimators.factor import Solution, inverse_of, triangle_of
from ..estimators.folding import held_matrix
from ..jobs import checkpoint
from ..libraries import linalg, special
from ..notes import Note, listed
from ..table import Flags, Floats
from .base import Dropped, DropTest, Estimated, Problem
from .class_scores import ClassScores, log_losses

ITERATIONS = 12
DAMPED_ITERATIONS = 100
SETTLED = 1e-5  # Newton's error after a step of this size is about its square
WARM_UP_ROWS = 40_000
LIKELIHOOD_RATIO_CELLS = (
    50_000_000  # rows x columns x terms; past this, drop tests are Wald's and need no refit
)
_CHUNK = 4_096


@dataclass(frozen=True, eq=False)
class Maximum:
    """Where the likelihood is highest, for the columns as they were given."""

    parameters: Floats
    deviance: float


def maximise(x: Floats, y: Floats, weights: Floats | None, start: Floats | None = None) -> Maximum:
    if not x.shape[1]:
        return Maximum(np.empty(0), _deviance(x, y, weights, np.empty(0)))
    if start is None and len(y) > 3 * WARM_UP_ROWS:
        step = len(y) // WARM_UP_ROWS
        trial = maximise(
            np.asfortranarray(x[::step]), y[::step], None if weights is None else weights[::step]
        )
        start = trial.parameters if np.abs(trial.parameters).max(initial=0) < 10 else None
    cold = np.zeros(x.shape[1])
    path = _newton(x, y, weights, cold if start is None else start)
    settled = len(path) > 1 and np.abs(path[-1] - path[-2]).max() <= SETTLED
    tried = (
        Maximum(point, _deviance(x, y, weights, point))
        for point in (path[-1:] if settled else [cold, *path])
    )
    best = min(tried, key=lambda point: point.deviance)
    return best if settled else _damped(x, y, weights, best)


def _newton(x: Floats, y: Floats, weights: Floats | None, start: Floats) -> list[Floats]:
    """The points that statsmodels passes through."""
    from statsmodels.base.model import LikelihoodModel
    from statsmodels.discrete.discrete_model import Logit

    path = [start]

    def watch(parameters: Floats) -> None:
        checkpoint()
        if np.isfinite(parameters).all():
            path.append(parameters)

    # Under separation the Hessian may end singular.
    with (
        warnings.catch_warnings(action="ignore"),
        np.errstate(all="ignore"),
        suppress(np.linalg.LinAlgError),
    ):
        model = Logit(y, x, check_rank=False, hasconst=False)
        # Logit takes no weights, and its Hessian copies all of X. GLM's is wrong where a probability is clipped.
        if weights is not None or len(y) > _CHUNK:
            each = np.ones(len(y)) if weights is None else weights
            model.score, model.hessian = partial(_score, x, y, each), partial(_hessian, x, each)
        options = {
            "tol": SETTLED,
            "ridge_factor": 0,
            "skip_hessian": True,
            "full_output": False,
            "disp": False,
        }
        LikelihoodModel.fit(
            model, start, method="newton", maxiter=ITERATIONS, callback=watch, **options
        )
    return path


def _damped(x: Floats, y: Floats, weights: Floats | None, best: Maximum) -> Maximum:
    """Full Newton steps can overshoot near separation, or crawl past a far row. These are halved until they gain."""
    enough = 1e-10 * (1 if weights is None else float(weights.min())) + 1e-14 * best.deviance
    for _ in range(DAMPED_ITERATIONS):
        checkpoint()
        step = _curvature(x, y, weights, best.parameters)[1]
        points = (best.parameters + step / 2**halvings for halvings in range(60))
        tried = (Maximum(point, _deviance(x, y, weights, point)) for point in points)
        before, best = (
            best,
            next((point for point in tried if point.deviance <= best.deviance + enough), best),
        )
        if before.deviance - best.deviance < enough:
            break
    return best


def _score(x: Floats, y: Floats, weights: Floats, parameters: Floats) -> Floats:
    return np.asarray(x.T @ (weights * (y - special.expit(x @ parameters))))


def _hessian(x: Floats, weights: Floats, parameters: Floats) -> Floats:
    total = np.zeros((x.shape[1], x.shape[1]))
    for start in range(0, len(x), _CHUNK):
        chances = special.expit((rows := x[start : start + _CHUNK]) @ parameters)
        rows = rows * np.sqrt(weights[start : start + _CHUNK] * chances * (1 - chances))[:, None]
        total -= rows.T @ rows
    return total


def _deviance(x: Floats, y: Floats, weights: Floats | None, parameters: Floats) -> float:
    losses = np.logaddexp(0, (1 - 2 * y) * (x @ parameters))
    return 2 * float(losses.sum() if weights is None else weights @ losses)


def orthonormal(
    matrix: Floats, solution: Solution, weight: float, intercept: bool
) -> tuple[Floats, Floats]:
    """Overwrite `[X y]` with a basis of `[1 X]`. Also gives the map from its parameters to (level, slopes)."""
    turn, width = solution.inverse * math.sqrt(weight), len(solution.kept)
    for start in range(0, len(matrix), _CHUNK):
        rows = matrix[start : start + _CHUNK]
        rows[:, 1 : width + 1] = (turn.T @ (rows[:, solution.kept] - solution.centre[:-1]).T).T
    matrix[:, 0] = 1
    skipped = 0 if intercept else 1
    return matrix[:, skipped : width + 1], linalg.block_diag(np.ones((1, 1)), turn)[:, skipped:]


class Logistic:
    name = "logistic"
    has_threshold = True
    is_gaussian = False
    error_name = "log loss"

    def estimate(self, problem: Problem) -> Estimated:
        if problem.spec.robust:
            raise FitbenchError(
                "Robust errors are for linear models.",
                "Leave them off, or choose the linear family.",
            )
        solution, intercept = problem.solution, problem.design.formula.intercept
        x, y, weights, back = _arrays(problem)
        best = maximise(x, y, weights)
        root, step = _curvature(x, y, weights, best.parameters)
        centred = back @ best.parameters
        full_root = np.pad(back @ root, ((0, 0), (0, 1 - intercept)))
        estimates = Estimates(
            solution.kept,
            solution.centre[:-1],
            float(centred[0]),
            centred[1:],
            full_root,
            1.0,
            None,
        )
        share = float(problem.factor.mean[-1])
        rate = share if intercept else 0.5
        null = (
            -2
            * problem.factor.weight
            * float(special.xlogy(share, rate) + special.xlogy(1 - share, 1 - rate))
        )
        summary = {
            "deviance": best.deviance,
            "null_deviance": null,
            "df_residual": len(y) - problem.rank,
            "df_null": len(y) - intercept,
            "aic": best.deviance + 2 * problem.rank,
            "bic": best.deviance + math.log(len(y)) * problem.rank,
        }
        # At a true maximum the next step is nil. Under separation it never shrinks, and points along the culprits.
        moving = np.abs(x @ step) > 0.05
        if not moving.any():
            return Estimated(estimates, full_root, summary)
        withheld = _diverging(problem, back @ step)
        return Estimated(
            estimates, full_root, summary, withheld, (_separation(problem, withheld, moving),)
        )

    def drop_tests(
        self, problem: Problem, estimated: Estimated, terms: list[Dropped]
    ) -> list[DropTest]:
        estimates = estimated.estimates
        if problem.factor.rows * problem.rank * len(terms) > LIKELIHOOD_RATIO_CELLS:
            name = "Wald"
            doubtful = [
                not estimated.withheld.isdisjoint(estimates.kept[term.places].tolist())
                for term in terms
            ]
            statistics = list(np.where(doubtful, np.nan, [term.wald(estimated) for term in terms]))
        else:
            name, statistics = "LR", []
            x, y, weights, back = _arrays(problem)
            for term in terms:
                constraints = (
                    term.contrasts @ back[1:][term.places]
                )  # on the parameters of the orthonormal basis
                others = np.linalg.qr(constraints.T, mode="complete")[0][:, term.df :]
                reduced = maximise(x @ others, y, weights).deviance if term.df else np.nan
                statistics.append(np.maximum(reduced - estimated.summary["deviance"], 0))
        tails = special.chdtrc([term.df for term in terms], statistics)
        return [DropTest(name, float(s), float(p)) for s, p in zip(statistics, tails, strict=True)]

    def tally(self, observed: Floats, predicted: Floats) -> ClassScores:
        return ClassScores(((predicted[observed == 1], predicted[observed == 0]),))

    def losses(self, observed: Floats, predicted: Floats) -> Floats:
        return log_losses(observed, predicted)

    def error(self, mean_loss: float) -> float:
        return max(mean_loss, 0)


def _arrays(problem: Problem) -> tuple[Floats, Floats, Floats | None, Floats]:
    matrix, weights = held_matrix(
        problem.dataset, problem.design, problem.train, "A logistic fit", copies=2
    )
    y = matrix[:, -1].copy()
    x, back = orthonormal(
        matrix, problem.solution, problem.factor.weight, problem.design.formula.intercept
    )
    return x, y, weights, back


def _curvature(
    x: Floats, y: Floats, weights: Floats | None, parameters: Floats
) -> tuple[Floats, Floats]:
    """The root of the inverse information, and Newton's next step. QR keeps both sound when it is nearly singular."""
    fitted = x @ parameters
    high, low = special.expit(fitted), special.expit(-fitted)
    each = 1.0 if weights is None else weights
    roots = np.sqrt(each * np.maximum(high * low, 1e-30))[:, None]
    starts = range(0, len(x), _CHUNK)
    root = inverse_of(
        triangle_of(
            np.vstack([triangle_of(x[s : s + _CHUNK] * roots[s : s + _CHUNK]) for s in starts])
        )
    )
    return root, root @ (root.T @ (x.T @ (each * np.where(y == 1, low, -high))))


def _diverging(problem: Problem, step: Floats) -> frozenset[int]:
    solution = problem.solution
    spreads = np.hypot.reduce(solution.triangle[:, :-1], axis=0) / math.sqrt(problem.factor.weight)
    moving = np.abs(step[1:]) * spreads > 1e-5
    at_zero = step[0] - solution.centre[:-1][moving] @ step[1:][moving]
    return frozenset([*solution.kept[moving].tolist(), *([-1] if abs(at_zero) > 1e-3 else [])])


def _separation(problem: Problem, withheld: frozenset[int], perfect: Flags) -> Note:
    design, columns = problem.design, sorted(withheld - {-1})
    matrix = held_matrix(problem.dataset, design, problem.train, "A logistic fit")[0]
    yes = matrix[:, -1] == 1
    # When one column separates every row, all coefficients run off with it; name that column alone.
    alone = [
        c
        for c in columns
        if matrix[yes, c].min() > matrix[~yes, c].max()
        or matrix[yes, c].max() < matrix[~yes, c].min()
    ]
    terms = list(dict.fromkeys(design.term_of[column] for column in alone or columns))
    extent = (
        "Complete separation"
        if perfect.all() or alone
        else f"Partial separation ({int(perfect.sum()):,} rows)"
    )
    culprits = listed(term.label for term in terms) or "the model"
    message = f"{extent} by {culprits}: test withheld. Drop it or merge levels."
    return Note(
        "separation",
        message,
        1.0,
        formula=design.formula.changed(drop=terms[:1]) if terms else None,
    )
