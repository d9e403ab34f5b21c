"""The coefficients, grouped under their terms. A term folds to one line, and the table sorts."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from ...core.design.penalty_groups import is_penalised
from ...core.errors import FitbenchError
from ...core.formula.terms import Term
from ...core.inference.term_tests import TermTest
from ...core.results.coefficients import ORDERS, Order, Outline, coefficient_outline
from ...core.results.compact import with_plain_names, without_headings
from ...core.results.table import Table
from ..render.tables import natural_width
from ..state.cursor import after
from ..state.results import Results
from ..state.tasks import Pending
from .list_pane import TablePane
from .pane import OnTerm

MOST_UNFOLDED = 60  # with more coefficients than this, every term starts folded
WIDE = 140
ERRORS_WIDTH = 53  # leaves room for robust or clustered errors beside the estimates
ORDER_WORDS = {
    "formula": "in the formula's order",
    "p": "by p-value",
    "estimate": "by estimate",
    "name": "by name",
}


class CoefficientsPane(TablePane, OnTerm):
    heading = "Coefficients"
    short_heading = "Coef."
    about = (
        "Each estimate, with more figures as room allows; z shows them all. A level is measured "
        "against its term's baseline. A folded term shows the p-value of dropping it whole."
    )
    heads_in_title = True
    marks_when_inactive = False
    tight = True
    whole_names = True

    def __init__(self, results: Results) -> None:
        super().__init__(results)
        self.order: Order = "formula"
        self.room: int | None = None  # the most rows that the view can give it
        self._all_folded: bool | None = None  # None leaves it to the size of the model
        self._exceptions: frozenset[str] = frozenset()  # terms that differ from the rest

    def _starts_folded(self) -> bool:
        if self._all_folded is None:
            fit = self.results.fit
            return fit.design.shrinks or len(fit.coefficients) > MOST_UNFOLDED
        return self._all_folded

    def _is_folded(self, term: Term) -> bool:
        """A penalised term's coefficients mean little one by one, so it starts folded."""
        usually = self._starts_folded() or (self._all_folded is None and is_penalised(term))
        return usually != (term.label in self._exceptions)

    def outline(self) -> Outline:
        fit = self.results.fit
        terms = fit.design.formula.terms
        folded = frozenset(term.label for term in terms if self._is_folded(term))
        tests: Sequence[TermTest] = ()
        if folded:
            with suppress(Pending, FitbenchError):
                tests = self.results.term_tests()

        def make() -> Outline:
            outline = coefficient_outline(fit, folded, self.order, tests)
            if self.room is not None and len(outline.rows) > self.room:
                flat = without_headings(outline)
                outline = flat if len(flat.rows) <= self.room else outline
            return with_plain_names(outline) if fit.spec.as_built else outline

        return self.need((fit.estimated, folded, self.order, bool(tests), self.room), make)

    def result(self) -> Table:
        return self.outline().table

    @property
    def term(self) -> Term:
        term = self.outline().rows[self.cursor].term
        if term is None and self.results.fit.design.formula.absorbed:
            raise FitbenchError("That is an absorbed effect.", "To drop it, edit the formula.")
        if term is None:
            raise FitbenchError("That is the intercept.", "To drop it, add - 1 to the formula.")
        return term

    def title(self) -> str:
        return self.short_heading + self.position() if self.position() else self.heading

    def toggle_fold(self) -> None:
        row = self.outline().rows[self.cursor]
        if row.foldable and row.term:
            self._exceptions ^= {row.term.label}
            self._go_to(row.term)

    def toggle_all_folds(self) -> None:
        term = self.outline().rows[self.cursor].term
        self._all_folded = not self._starts_folded()
        self._exceptions = frozenset()
        self._go_to(term)

    def sort(self) -> str:
        """Takes the next order, and returns its name."""
        self.order = after(self.order, ORDERS)
        self.scroller.cursor = 0
        return ORDER_WORDS[self.order]

    def _go_to(self, term: Term | None) -> None:
        self.scroller.cursor = [row.term for row in self.outline().rows].index(term)

    def move(self, down: int, right: int) -> None:
        """Right unfolds a term, and left folds it."""
        super().move(down, right)
        term = self.outline().rows[self.cursor].term if right else None
        if term and self._is_folded(term) == (right > 0):
            self.toggle_fold()

    def pick(self, x: int, y: int) -> None:
        """A click on a term's arrow folds or unfolds it."""
        super().pick(x, y)
        if y > 0 and x <= 2 and self.outline().rows[self.cursor].coefficient is None:
            self.toggle_fold()

    def best_width(self, screen: int) -> int:
        """A little over half of the screen; more where the names need it, or there is plenty."""
        table = self.result()
        most = screen * 3 // 5
        if self.results.fit.covariance.kind != "classical":
            most = max(most, min(screen * 2 // 3, ERRORS_WIDTH))
        if screen < WIDE:
            with_intervals = natural_width(table, gap=1, most_spare=2) + 2
            needed = natural_width(table, gap=1, most_spare=1) + 2
            needed = with_intervals if with_intervals <= most else needed
            most = min(max(needed, screen * 11 // 20), most)
        return max(min(natural_width(table) + 3, most), 36)
