"""The Recommend view's choices, and their results."""

from __future__ import annotations

from ...core import recommend
from .results import Results

AT_ONCE_PURCHASES = 100_000


class Shop:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._tasks = results.tasks
        self.user_column: str | None = None
        self.item_column: str | None = None
        self.support = recommend.DEFAULT_SUPPORT
        self.confidence = recommend.DEFAULT_CONFIDENCE
        self.top = 5
        self.ticked: set[str] = set()
        self.only: str | None = None  # the item that every rule shown must mention
        self.fold = True
        self.sort: recommend.Sort = "lift"

    def baskets(self) -> recommend.Baskets:
        workspace = self._results.built.workspace
        paths = [file.path for file in workspace.files]
        columns = (self.user_column, self.item_column)
        return self._tasks.need(
            "baskets",
            (workspace.files, workspace.reading, columns),
            lambda: recommend.read_baskets(paths, workspace.reading, *columns),
        )

    def advice(self) -> recommend.Advice:
        baskets = self.baskets()
        owned = tuple(number for number, name in enumerate(baskets.items) if name in self.ticked)
        arguments = (baskets, owned, self.top)
        quick = baskets.matrix.nnz < AT_ONCE_PURCHASES
        return self._tasks.need("advice", arguments, lambda: recommend.recommend(*arguments), quick)

    def evaluation(self) -> recommend.AdviceEvaluation:
        arguments = (self.baskets(), self.top)
        return self._tasks.need("evaluation", arguments, lambda: recommend.evaluate(*arguments))

    def rules(self) -> recommend.Rules:
        arguments = (self.baskets(), self.support, self.confidence)
        rules = self._tasks.need("rules", arguments, lambda: recommend.find_rules(*arguments))
        choices = (self.only, self.fold, self.sort)
        return self._tasks.need(
            "shown rules", (rules, choices), lambda: rules.view(*choices), at_once=True
        )
