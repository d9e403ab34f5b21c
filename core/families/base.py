"""The little that differs between linear and logistic models. Everything else is one workflow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np

from ..design.encoding import Design
from ..estimators.estimates import Estimates, wald
from ..estimators.factor import Factor, Solution, inverse_of, triangle_of
from ..notes import Note
from ..rows.dataset import Dataset
from ..settings import FamilyName, Spec
from ..table import Flags, Floats


@dataclass(frozen=True, eq=False)
class Problem:
    dataset: Dataset
    spec: Spec
    design: Design
    train: Flags
    factor: Factor
    solution: Solution

    @property
    def rank(self) -> int:
        return len(self.solution.kept) + self.design.formula.intercept


@dataclass(frozen=True, eq=False)
class Estimated:
    estimates: Estimates
    root: Floats  # of the covariance that tests use: scaled, and robust if that was asked for
    summary: dict[str, float]
    withheld: frozenset[int] = frozenset()  # columns whose tests mean nothing; -1 is the intercept
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, eq=False)
class Dropped:
    """Dropping a term sets `contrasts @ slopes[places]` to zero. Places count the kept columns."""

    places: list[int]
    contrasts: Floats

    @property
    def df(self) -> int:
        return len(self.contrasts)

    def wald(self, estimated: Estimated) -> float:
        slopes, root = estimated.estimates.slopes[self.places], estimated.root[1:][self.places]
        return wald(self.contrasts @ slopes, self.contrasts @ root) if self.df else np.nan


def dropped(problem: Problem, terms: list[list[int]]) -> list[Dropped]:
    """As in R's drop1(), another term's redundant column may take over, and what it makes up for is not lost."""
    solution, triangle = problem.solution, problem.factor.about(problem.design.formula.intercept)
    spare, size = (
        [column for column, others in solution.aliases.items() if others],
        len(solution.kept),
    )
    if not spare:
        return [Dropped(places, np.eye(len(places))) for places in terms]
    lengths = np.hypot.reduce(triangle, axis=0)
    joint = triangle_of(triangle[:, [*solution.kept, *spare]])
    shares = inverse_of(joint[:size, :size]) @ joint[:size, size:]
    shares *= lengths[solution.kept, None] / lengths[spare]
    shares *= np.array([np.isin(solution.kept, solution.aliases[column]) for column in spare]).T
    found = []
    for places, span in zip(terms, problem.design.spans, strict=True):
        directions, sizes, _ = np.linalg.svd(
            shares[places] * [column not in span for column in spare]
        )
        found.append(
            Dropped(
                places, directions[:, (sizes > 1e-6).sum() :].T * lengths[solution.kept[places]]
            )
        )
    return found


@dataclass(frozen=True)
class DropTest:
    test: str
    statistic: float
    p_value: float


class Tally(Protocol):
    """How well some rows were predicted. Tallies of different rows add up."""

    @property
    def rows(self) -> int: ...

    @property
    def error(self) -> float:
        """The one figure by which models are compared."""

    def __add__(self, other: Self) -> Self: ...

    def metrics(self, threshold: float) -> dict[str, float]: ...


class Family(Protocol):
    name: str
    has_threshold: bool
    is_gaussian: bool
    error_name: str

    def estimate(self, problem: Problem) -> Estimated: ...

    def drop_tests(
        self, problem: Problem, estimated: Estimated, terms: list[Dropped]
    ) -> list[DropTest]: ...

    def tally(self, observed: Floats, predicted: Floats) -> Tally: ...

    def losses(self, observed: Floats, predicted: Floats) -> Floats: ...

    def error(self, mean_loss: float) -> float: ...


def family_named(name: FamilyName) -> Family:
    from .linear import Linear
    from .logistic import Logistic

    return Linear() if name == "linear" else Logistic()
