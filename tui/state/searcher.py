"""The Select view's settings, and the search that they ask for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import get_args

from ...core.building.build import raw_spec
from ...core.design.resolve import left_out, resolve
from ...core.formula.tree import quote_name
from ...core.selection.search import Selection, select
from ...core.settings import Criterion, Folding, Method, Search
from .cursor import after
from .results import Results
from .tasks import Pending


class Searcher:
    def __init__(self, results: Results) -> None:
        self._results = results
        spec = results.asked.spec
        self.settings = (spec and spec.chosen_by) or Search("")
        self.all_columns = False  # are the candidates, and not only the formula's terms
        self._so_far: tuple[Hashable, Selection] | None = None

    def candidates(self) -> str:
        fit = self._results.accepted
        formula = fit.design.formula
        if fit.spec.as_built:  # its smooths can be neither searched nor given another penalty
            formula, _ = resolve(fit.dataset, raw_spec(fit.spec))
        # An adopted model keeps its candidates, or each search could only shrink the last choice.
        candidates = fit.spec.chosen_by.candidates if fit.spec.chosen_by else formula.text
        if self.all_columns:
            unusable = left_out(fit.dataset, fit.spec, formula.response)
            columns = [
                quote_name(column.name)
                for column in fit.dataset.columns.values()
                if column.name not in unusable and not column.problem
            ]
            terms = [*columns, *(term.text for term in formula.terms)]
            candidates = formula.spelled(dict.fromkeys(terms))
        return candidates

    def _search(self) -> Search:
        folds = (self._results.folding or Folding()).folds or self._results.accepted.rows["train"]
        return replace(self.settings, candidates=self.candidates(), folds=folds)

    def selection(self) -> Selection:
        """While a long search runs, its best so far."""
        search = self._search()
        fit = self._results.accepted
        tasks = self._results.tasks
        spec = raw_spec(fit.spec).essence
        spec = replace(spec, formula=search.candidates, chosen_by=None, penalty=None)
        key = (fit.dataset, spec, search)

        def report(best: Selection) -> None:
            def keep() -> None:
                self._so_far = (key, best)

            tasks.host.post(keep)

        try:
            return tasks.need(
                "selection", key, lambda: select(fit.dataset, spec, search, on_best=report)
            )
        except Pending:
            if self._so_far and self._so_far[0] == key:
                return self._so_far[1]
            raise

    def next_method(self) -> None:
        method = after(self.settings.method, get_args(Method))
        by = "aic" if (method, self.settings.by) == ("exhaustive", "p") else self.settings.by
        self.settings = replace(self.settings, method=method, by=by)

    def next_criterion(self) -> None:
        unfit = set() if self._results.fit.family.is_gaussian else {"cp", "adj-r2"}
        if self.settings.method == "exhaustive":
            unfit.add("p")
        if "validation" not in self._results.fit.tallies:
            unfit.add("validation")
        criteria = [by for by in get_args(Criterion) if by not in unfit]
        self.settings = replace(self.settings, by=after(self.settings.by, criteria))

    def toggle_candidates(self) -> None:
        self.all_columns = not self.all_columns

    def toggle_forced(self, term: str) -> None:
        forced = sorted({*self.settings.forced} ^ {term})
        self.settings = replace(self.settings, forced=tuple(forced))
