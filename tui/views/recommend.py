"""The Recommend view: tick a basket and see what goes with it, beside the rules and a check on held-out purchases."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from ...core.errors import FitbenchError
from ...core.notes import Note, counted, listed
from ...core.recommend import (
    DEFAULT_CONFIDENCE,
    DEFAULT_SUPPORT,
    SORTS,
    Advice,
    Baskets,
    Evaluation,
    Rules,
    Sort,
    evaluate,
    find_rules,
    read_baskets,
    recommend,
)
from ..render.baskets import advice_columns, evaluation_columns, rule_columns
from ..render.grid import Col, grid
from ..render.lines import Line
from ..state.tasks import Pending
from ..widgets.form import NONE, Entry, Form, any_number, whole_number
from ..widgets.pane import ListPane, View, after, beside, inset, pointed, sized

if TYPE_CHECKING:
    from ..app.workbench import Workbench


@dataclass
class Shop:
    """The view's choices and their results."""

    app: Workbench
    user: str | None = None
    item: str | None = None
    thresholds: tuple[float, float] = (DEFAULT_SUPPORT, DEFAULT_CONFIDENCE)
    top: int = 5
    ticked: set[str] = field(default_factory=set)
    only: str | None = None
    fold: bool = True
    sort: Sort = "lift"

    def baskets(self) -> Baskets:
        workspace, choices = self.app.state.built.workspace, (self.user, self.item)
        paths, reading = [file.path for file in workspace.files], workspace.reading
        key = workspace.files, reading, choices
        return self.app.tasks.need("baskets", key, lambda: read_baskets(paths, reading, *choices))

    def advice(self) -> Advice:
        found, top = self.baskets(), self.top
        owned = tuple(number for number, name in enumerate(found.items) if name in self.ticked)
        return self.app.tasks.need(
            "advice",
            (found, owned, top),
            lambda: recommend(found, owned, top),
            found.matrix.nnz < 100_000,
        )

    def evaluation(self) -> Evaluation:
        found, top = self.baskets(), self.top
        return self.app.tasks.need("evaluation", (found, top), lambda: evaluate(found, top))

    def rules(self) -> Rules:
        found, thresholds, choices = (
            self.baskets(),
            self.thresholds,
            (self.only, self.fold, self.sort),
        )
        rules = self.app.tasks.need(
            "rules", (found, thresholds), lambda: find_rules(found, *thresholds)
        )
        return self.app.tasks.now("shown rules", (rules, choices), lambda: rules.view(*choices))


class ShopPane(ListPane):
    def __init__(self, app: Workbench, shop: Shop) -> None:
        super().__init__(app)
        self.shop = shop

    def page_of(
        self, count: int, height: int, columns: Callable[[range], list[Col]], width: int
    ) -> list[Line]:
        """Only the lines in view are made, as there may be a million."""
        shown = self.scroller.window(count, height - 1)
        head, *rows = grid(columns(shown), width - 1)
        return [
            *inset([head]),
            *(
                pointed(line, place == self.scroller.cursor, self.focused)
                for place, line in zip(shown, rows, strict=True)
            ),
        ]


class BasketPane(ShopPane):
    name = "Basket"
    about = "Tick what a customer has, and the advice follows."

    def labels(self) -> Sequence[str]:
        return self.shop.baskets().items

    def tick(self) -> None:
        self.shop.ticked ^= {self.labels()[self.cursor]}

    def title(self) -> str:
        return f"Basket{self.position()}: {len(self.shop.ticked)} ticked"

    def draw(self, width: int, height: int) -> list[Line]:
        try:
            found = self.shop.baskets()
        except FitbenchError as error:
            raise FitbenchError(
                error.message, "Press e to choose the user and item columns."
            ) from None

        def columns(shown: range) -> list[Col]:
            ticks = Col(
                "",
                [
                    ("[x]", "good") if found.items[n] in self.shop.ticked else ("[ ]", "dim")
                    for n in shown
                ],
            )
            return [
                ticks,
                Col("item", [found.items[n] for n in shown], True, 0, 8),
                Col("users", [f"{found.popularity[n]:,}" for n in shown]),
            ]

        return self.page_of(len(found.items), height, columns, width)


class AdvicePane(ShopPane):
    name = "Advice"

    def draw(self, width: int, height: int) -> list[Line]:
        lines = grid(advice_columns(self.shop.advice()), width - 1)[: max(height - 3, 2)]
        with suppress(Pending, FitbenchError):
            lines += [[]] * (len(lines) + 3 < height) + grid(
                evaluation_columns(self.shop.evaluation()), width - 1
            )
        return inset(lines)


class RulesPane(ShopPane):
    name = "Rules"
    about = "Baskets with the left side tend to have the right; lift is how many times more often than chance."

    def labels(self) -> Sequence[str]:
        return [""] * len(self.shop.rules())

    def find(self, text: str) -> None:
        self.shop.only = self.shop.baskets().items[self.shop.baskets().item_number(text)]

    def title(self) -> str:
        rules = self.shop.rules()
        about = f" with {rules.item}" * bool(rules.item) + f", {rules.folded:,} folded" * rules.fold
        thresholds = f"support {rules.support:g}, confidence {rules.confidence:g}"
        return f"{counted(len(rules), 'rule')}{about}, by {rules.sort} ({thresholds})"

    def draw(self, width: int, height: int) -> list[Line]:
        rules = self.shop.rules()
        page = self.page_of(
            len(rules), height - 1, lambda at: rule_columns(rules.rows(at.start, at.stop)), width
        )
        lines = sized(page, width, height - 1)
        for rule in rules.rows(
            self.scroller.cursor, self.scroller.cursor + 1
        ):  # whole, as the table may cut it
            lines.append([(f" If {listed(rule.given, 20)}, then {rule.then}.", "dim")])
        return lines


class RecommendView(View):
    shows_formula = False
    hinted = "space a s c e tab z o"

    def __init__(self, app: Workbench) -> None:
        super().__init__(app)
        self.shop = Shop(app)
        self.basket = BasketPane(app, self.shop)
        self.advice = AdvicePane(app, self.shop)
        self.rules = RulesPane(app, self.shop)
        self.panes = [self.basket, self.rules]

    def notes(self) -> Sequence[Note]:
        return [*self.shop.advice().notes, *self.shop.evaluation().notes, *self.shop.rules().notes]

    def sort(self) -> None:
        self.shop.sort = after(self.shop.sort, SORTS)

    def toggle_fold(self) -> None:
        self.shop.fold = not self.shop.fold

    def filter(self) -> None:
        item = self.basket.labels()[self.basket.cursor]
        self.shop.only = None if self.shop.only == item else item

    def edit(self) -> None:
        shop, names = (
            self.shop,
            [NONE, *(column.name for column in self.app.state.built.table.dataset.source.columns)],
        )
        support, confidence = shop.thresholds

        def accept(
            buyer: str, support: str, confidence: str, top: str, user: str, item: str
        ) -> None:
            shop.thresholds = any_number(support, "Support"), any_number(confidence, "Confidence")
            shop.top = whole_number(top, "The number of items", 1)
            columns = [None if name == NONE else name for name in (user, item)]
            if columns != [shop.user, shop.item]:
                shop.user, shop.item, shop.ticked, shop.only = columns[0], columns[1], set(), None
            elif buyer:
                shop.ticked = {
                    shop.baskets().items[number] for number in shop.baskets().owned_by(buyer)
                }

        entries = [
            Entry("Basket of", "", "A user, whose items are then ticked."),
            Entry("Support", f"{support:g}", "The least share of baskets that a rule must cover."),
            Entry(
                "Confidence", f"{confidence:g}", "The least share of those in which it must hold."
            ),
            Entry("Items to offer", str(shop.top)),
            Entry("User column", shop.user or NONE, "For a file with one purchase a row.", names),
            Entry("Item column", shop.item or NONE, "For a file with one purchase a row.", names),
        ]
        Form(self.app, "Recommend", entries, accept).open()

    def lay_out(self, width: int, height: int) -> list[Line]:
        try:
            self.shop.baskets()
        except (Pending, FitbenchError):
            return self.basket.frame(width, height)
        top, left = max(height // 2, min(11, height - 4)), min(width * 3 // 8, 44)
        return [
            *beside(self.basket.frame(left, top), self.advice.frame(width - left - 1, top)),
            *self.rules.frame(width, height - top),
        ]
