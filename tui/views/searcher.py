"""The Select view's settings, and the search that they ask for."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import replace
from typing import TYPE_CHECKING, get_args

from ...core.design.resolve import left_out
from ...core.formula.tree import quote_name
from ...core.selection.search import Selection, select
from ...core.settings import Criterion, Folding, Method, Search
from ..state.tasks import Pending
from ..widgets.form import Entry, Form, whole_number
from ..widgets.pane import after

if TYPE_CHECKING:
    from ..app.workbench import Workbench

AMONG = ("the formula's terms", "all usable columns")


class Searcher:
    def __init__(self, app: Workbench) -> None:
        self.app = app
        spec = app.state.workspace.spec
        self.settings = (spec and spec.chosen_by) or Search("")
        self.all_columns = False
        self._so_far: tuple[Hashable, Selection] | None = None

    def _search(self) -> Search:
        fit = self.app.results.accepted
        formula, chosen = fit.design.formula, fit.spec.chosen_by
        # After a model is adopted the candidates stay, or each search could only shrink the last one's choice.
        candidates = chosen.candidates if chosen else formula.text
        if self.all_columns:
            unusable = left_out(fit.dataset, fit.spec, formula.response)
            columns = [
                c.name
                for c in fit.dataset.columns.values()
                if c.name not in unusable and not c.problem
            ]
            terms = [*map(quote_name, columns), *(term.text for term in formula.terms)]
            candidates = formula.spelled(dict.fromkeys(terms))
        folds = (self.app.results.folding or Folding()).folds or fit.rows["train"]
        return replace(self.settings, candidates=candidates, folds=folds)

    def result(self) -> Selection:
        """While a long search runs, its best so far."""
        search, fit = self._search(), self.app.results.accepted
        spec = replace(fit.spec.essence, formula=search.candidates, chosen_by=None)
        key = fit.dataset, spec, search

        def keep(best: Selection) -> None:
            self.app.host.post(lambda: setattr(self, "_so_far", (key, best)))

        try:
            return self.app.tasks.need(
                "selection", key, lambda: select(fit.dataset, spec, search, on_best=keep)
            )
        except Pending:
            if self._so_far and self._so_far[0] == key:
                return self._so_far[1]
            raise

    def next_method(self) -> None:
        method, by = after(self.settings.method, get_args(Method)), self.settings.by
        self.settings = replace(
            self.settings, method=method, by="aic" if (method, by) == ("exhaustive", "p") else by
        )

    def next_criterion(self) -> None:
        unfit = {"cp", "adj-r2"} if self.app.results.fit.family.has_threshold else set()
        unfit |= {"p"} if self.settings.method == "exhaustive" else set()
        criteria = [by for by in get_args(Criterion) if by not in unfit]
        self.settings = replace(self.settings, by=after(self.settings.by, criteria))

    def toggle_candidates(self) -> None:
        self.all_columns = not self.all_columns

    def toggle_forced(self, term: str) -> None:
        self.settings = replace(
            self.settings, forced=tuple(sorted({*self.settings.forced} ^ {term}))
        )

    def edit(self) -> None:
        def accept(method: Method, by: Criterion, among: str, forced: str, cap: str) -> None:
            size = whole_number(cap, "The largest size", 0) if cap else None
            self.settings = Search(
                "", method, by, tuple(filter(None, map(str.strip, forced.split(";")))), size
            )
            self.all_columns = among == AMONG[1]
            self.app.tasks.drop("selection")

        search = self.settings
        cap = "" if search.max_size is None else str(search.max_size)
        entries = [
            Entry(
                "Method",
                search.method,
                "Exhaustive finds the best model of every size.",
                get_args(Method),
            ),
            Entry("By", search.by, "bic favours smaller models than aic.", get_args(Criterion)),
            Entry("Among", AMONG[self.all_columns], choices=AMONG),
            Entry(
                "Force in", "; ".join(search.forced), "Terms for every model, with ; between them."
            ),
            Entry("Largest size", cap, "In coefficients; empty for any."),
        ]
        Form(self.app, "Search", entries, accept).open()
