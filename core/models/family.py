"""The little that differs between linear and logistic models. Everything else is one workflow."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol, Self

from ..notes import Note
from ..rows.dataset import Dataset
from ..settings import FamilyName, Spec
from ..table import Flags, Floats
from .design import Design
from .estimates import Estimates
from .factor import Factor, Solution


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
    error_name: str

    def estimate(self, problem: Problem) -> Estimated: ...

    def drop_tests(self, problem: Problem, estimated: Estimated, terms: list[list[int]]) -> list[DropTest]:
        """Each term is given as its places among the kept columns."""

    def tally(self, observed: Floats, predicted: Floats) -> Tally: ...

    def losses(self, observed: Floats, predicted: Floats) -> Floats: ...

    def error(self, mean_loss: float) -> float: ...


def family_named(name: FamilyName) -> Family:
    from .linear import Linear
    from .logistic import Logistic

    return Linear() if name == "linear" else Logistic()
