"""The line that says how the rows are split, and how many are in each set."""

from __future__ import annotations

from collections.abc import Mapping

from ...core.rows.split import PARTITIONS
from ..render.lines import Line, flow, length
from .pane import Pane

LABEL = " Split    "


class SplitLine(Pane):
    DEFAULT_CSS = "SplitLine { height: 1; }"
    titled = False

    def _counts(self) -> Mapping[str, int]:
        if fit := self.results.fit_if_any:
            return fit.rows
        dataset = self.results.built.table.dataset

        def count() -> dict[str, int]:
            sizes = (int((dataset.partition == role).sum()) for role in range(len(PARTITIONS)))
            return dict(zip(PARTITIONS, sizes, strict=True))

        return self.need(dataset, count)

    def draw(self, width: int, height: int) -> list[Line]:
        if self.results.built.partial:
            return []
        split = self.results.built.table.dataset.split
        whole = str(split).replace("  ", " ")
        # The counts matter most, so the words for the split give way to them.
        wordings = [(f"{whole} ", "validation"), (whole, "valid"), (split.shares_text, "valid")]
        if self.results.judged_by_cv:
            wordings = [("all rows train, and cross-validation gives the error", "")]
            wordings.append(("all rows, cross-validated", ""))
        for words, validation in wordings:
            lead: Line = [(LABEL, "dim"), (f"{words}  ", "")]
            items = self._items(validation)
            if length(lead) + length(flow(items, 10 * width)) <= width:
                break
        if looks := self.results.view_state.looks:
            items.append([(f"looked at test {looks}x", "dim")])
        return [[*lead, *flow(items, width - length(lead))]]

    def _items(self, validation: str) -> list[Line]:
        """With no word for validation, only the training rows are counted."""
        counts = self._counts()
        fit = self.results.fit_if_any
        items: list[Line] = [[(f"train {counts['train']:,}", "")]]
        if validation:
            items.append([(f"{validation} {counts['validation']:,}", "")])
            if not counts["test"]:
                items.append([("no test", "")])
            elif fit and fit.test_open:
                items.append([(f"test {counts['test']:,} OPEN", "warn")])
            else:
                items.append([(f"test {counts['test']:,} sealed", "")])
        if counts.get("dropped"):
            items.append([(f"dropped {counts['dropped']:,}", "warn")])
        return items
