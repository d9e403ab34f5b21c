"""Type II tests, as in R's car::Anova.

A term is tested in the model that has every other term but its relatives, the interactions that
contain it. So no test depends on a baseline or on where a number's zero lies.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..distributions import chi_square_tail, f_tail
from ..estimators.base import Estimated, Problem
from ..estimators.factor import inverse_of, solve, triangle_of
from ..estimators.groups.mixed import MixedEstimated
from ..estimators.likelihood_fits.glm import Glm
from ..estimators.likelihood_fits.maximum_likelihood import LikelihoodEstimated
from ..families.tallies import ratio
from ..formula.terms import Term
from ..table import Floats, Indices
from .covariance import Covariance, wald
from .inflation import inflation_factors, term_places

LIKELIHOOD_RATIO_CELLS = 50_000_000  # rows x columns x terms; past this, tests are Wald's
Terms = frozenset[int]


@dataclass(frozen=True, kw_only=True)
class TermTest:
    term: str
    df: float
    test: str = ""  # F, LR or Wald
    statistic: float = math.nan
    p_value: float = math.nan
    sum_sq: float | None = None  # for least squares
    vif: float = math.nan
    df_denominator: float | None = None  # of an F test, where it is not the residuals'


@np.errstate(all="ignore")
def term_tests(
    problem: Problem, estimated: Estimated, covariance: Covariance, tested: bool
) -> tuple[TermTest, ...]:
    design = estimated.design
    terms = design.formula.terms
    places = term_places(design, estimated.estimates)
    if not tested and (effective := estimated.effective) is not None:
        pairs = zip(terms, design.spans, strict=True)
        return tuple(TermTest(term=t.label, df=float(effective[span].sum())) for t, span in pairs)
    if not tested:
        return tuple(
            TermTest(term=term.label, df=len(own)) for term, own in zip(terms, places, strict=True)
        )
    tester = _Tester(problem=problem, estimated=estimated, covariance=covariance, places=places)
    vifs = inflation_factors(estimated.estimates, places)
    return tuple(tester.test(term, vif) for term, vif in enumerate(vifs))


@dataclass(frozen=True, eq=False)
class _Hypothesis:
    """Dropping some terms sets `contrasts @ slopes[places]` to zero, in every class."""

    places: list[int]  # among the kept columns
    contrasts: Floats

    def wald(self, slopes: Floats, root: Floats) -> float:
        """`root` has a row for each of `parameters.ravel()`."""
        if not len(self.contrasts):
            return 0.0
        return wald((self.contrasts @ slopes[self.places]).ravel(), self.times(root, len(slopes)))

    def times(self, root: Floats, kept: int) -> Floats:
        """The root of the contrasts' covariance."""
        by_column = root.reshape(kept + 1, -1)[1:]
        return (self.contrasts @ by_column[self.places]).reshape(-1, root.shape[1])


@dataclass(frozen=True, eq=False, kw_only=True)
class _Tester:
    problem: Problem
    estimated: Estimated
    covariance: Covariance
    places: list[list[int]]

    @cached_property
    def relatives(self) -> list[Terms]:
        terms = self.estimated.design.formula.terms
        crossed = [(place, term.key) for place, term in enumerate(terms) if len(term.key) > 1]
        return [frozenset(place for place, key in crossed if term.key < key) for term in terms]

    def test(self, term: int, vif: float) -> TermTest:
        design = self.estimated.design
        estimates = self.estimated.estimates
        if design.has_no_columns(design.formula.terms[term].variables[0]):
            return self._test_variance(design.formula.terms[term])
        relatives = self.relatives[term]
        smaller = self._hypothesis(relatives | {term})
        larger = self._hypothesis(relatives)
        df = (len(smaller.contrasts) - len(larger.contrasts)) * math.prod(design.family.shape)

        def chi_square(root: Floats) -> float:
            gain = smaller.wald(estimates.slopes, root) - larger.wald(estimates.slopes, root)
            return max(gain, 0) if df else math.nan

        if self._deviances:
            name = "LR"
            gain = self._deviances[relatives | {term}] - self._deviances[relatives]
            statistic = max(gain, 0) / estimates.sigma**2 if df else math.nan
        else:
            name = "Wald"
            statistic = math.nan if self._doubtful(smaller) else chi_square(self.covariance.root)
        chance = chi_square_tail(statistic, df)
        denominator = self._own_denominator(smaller, larger) if df else None
        if design.family.is_gaussian or self.covariance.kind == "clustered":
            name = "F"
            statistic = ratio(statistic, df)
            chance = f_tail(statistic, df, denominator or self.covariance.estimates.df or 0)
        return TermTest(
            term=design.formula.terms[term].label,
            df=df,
            test=name,
            statistic=statistic,
            p_value=chance,
            sum_sq=chi_square(estimates.root) if design.family.is_gaussian else None,
            vif=vif,
            df_denominator=denominator,
        )

    def _own_denominator(self, smaller: _Hypothesis, larger: _Hypothesis) -> float | None:
        if self.covariance.kind == "clustered":
            return self.covariance.estimates.df
        if (satterthwaite := self.estimated.satterthwaite) is None:
            return None
        kept = len(self.estimated.estimates.kept)
        tested = smaller.times(satterthwaite.root, kept)
        others = np.linalg.qr(larger.times(satterthwaite.root, kept).T)[0]
        count = len(tested) - others.shape[1]
        return satterthwaite.joint_df(tested - tested @ others @ others.T, count)

    def _test_variance(self, term: Term) -> TermTest:
        """A random intercept's. The test is conservative, since a variance cannot be below 0."""
        assert isinstance(self.estimated, MixedEstimated)
        groupings = [grouping.node.text for grouping in self.estimated.design.groupings]
        gain = self.estimated.likelihood_ratio(groupings.index(term.text))
        chance = chi_square_tail(gain, 1)
        return TermTest(term=term.label, df=1, test="LR", statistic=gain, p_value=chance)

    def _doubtful(self, hypothesis: _Hypothesis) -> bool:
        withheld = self.estimated.withheld
        return withheld is not None and bool(withheld[1:][hypothesis.places].any())

    def _columns_of(self, terms: Terms) -> set[int]:
        return {column for term in terms for column in self.estimated.design.spans[term]}

    # Wald's tests

    @cached_property
    def _redundant(self) -> list[int]:
        return [column for column, others in self.estimated.aliases.items() if others]

    @cached_property
    def _dependence(self) -> tuple[Floats, Floats]:
        """Each redundant column as a sum of the kept ones, all at length 1; and their lengths."""
        kept = self.estimated.estimates.kept
        size = len(kept)
        factor = self.estimated.within or self.problem.factor
        triangle = factor.about(self.estimated.design.formula.intercept)
        lengths = np.hypot.reduce(triangle, axis=0)
        joint = triangle_of(triangle[:, [*kept, *self._redundant]])
        shares = inverse_of(joint[:size, :size]) @ joint[:size, size:]
        shares *= lengths[kept, None] / lengths[self._redundant]
        shares *= np.array([np.isin(kept, self.estimated.aliases[c]) for c in self._redundant]).T
        return shares, lengths[kept]

    def _hypothesis(self, terms: Terms) -> _Hypothesis:
        """Another term's redundant column may take over, and what it makes up for is not lost."""
        places = [place for term in sorted(terms) for place in self.places[term]]
        if not self._redundant or not places:
            return _Hypothesis(places, np.eye(len(places)))
        shares, lengths = self._dependence
        dropped = self._columns_of(terms)
        staying = [column not in dropped for column in self._redundant]
        directions, sizes, _ = np.linalg.svd(shares[places] * staying)
        return _Hypothesis(places, directions[:, (sizes > 1e-6).sum() :].T * lengths[places])

    # Likelihood ratios

    @cached_property
    def _deviances(self) -> dict[Terms, float]:
        """Without each set of terms that a test needs. Empty where the tests are Wald's."""
        estimated = self.estimated
        problem = self.problem
        cells = problem.factor.rows * estimated.rank * len(self.places)
        if not isinstance(estimated, LikelihoodEstimated) or not estimated.maximum.converged:
            return {}
        if self.covariance.kind != "classical" or cells > LIKELIHOOD_RATIO_CELLS:
            return {}
        glm = Glm.on(problem.dataset, estimated.design, problem.sample.train, problem.factor)
        with_term = [relatives | {term} for term, relatives in enumerate(self.relatives)]
        drops = [terms for terms in dict.fromkeys([*with_term, *self.relatives]) if terms]
        models = [glm.near(estimated.maximum, self._without(terms)) for terms in drops]
        found = glm.refit(models)
        deviances = {
            terms: best.deviance if best.converged else math.nan
            for terms, best in zip(drops, found, strict=True)
        }
        return {frozenset(): estimated.deviance, **deviances}

    def _without(self, terms: Terms) -> Indices:
        """The columns of the model that lacks these terms."""
        design = self.estimated.design
        dropped = self._columns_of(terms)
        candidates = sorted({*self.estimated.estimates.kept.tolist(), *self._redundant} - dropped)
        columns = np.array(candidates, np.intp)
        if all(dropped.isdisjoint(self.estimated.aliases[column]) for column in self._redundant):
            return np.setdiff1d(columns, self._redundant).astype(np.intp)
        factor = self.problem.factor.of_columns(columns)
        return columns[solve(factor, design.formula.intercept, design.from_file[columns]).kept]
