"""The Recommend view: tick a basket and see what goes with it, beside the rules."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress

from textual.app import ComposeResult
from textual.containers import Horizontal

from ....core.errors import FitbenchError
from ....core.notes import Note, counted, listed
from ....core.recommend import SORTS
from ....core.results.baskets import advice_table, evaluation_table, rule_table
from ....core.results.table import Table, TableColumn, Tone
from ...render.lines import Line
from ...render.tables import table_lines
from ...state.app_state import AppState
from ...state.cursor import after
from ...state.results import Results
from ...state.shop import Shop
from ...state.tasks import Pending
from ...widgets.lines_widget import sized
from ...widgets.list_pane import ListPane
from ...widgets.pane import inset
from ..command import Command
from ..dialogs.form import NONE, Entry, Form
from ..view import View


class ShopPane(ListPane):
    """Only the lines in view are made, as there may be a million."""

    def __init__(self, results: Results, shop: Shop, classes: str) -> None:
        super().__init__(results, classes=classes)
        self.shop = shop


class BasketPane(ShopPane):
    heading = "Basket"
    about = "Tick what a customer has, and the advice follows."

    def labels(self) -> Sequence[str]:
        return self.shop.baskets().items

    @property
    def item(self) -> str:
        return self.labels()[self.cursor]

    def title(self) -> str:
        return f"Basket{self.position()}: {len(self.shop.ticked)} ticked"

    def draw(self, width: int, height: int) -> list[Line]:
        try:
            baskets = self.shop.baskets()
        except FitbenchError as error:
            hint = "Press e to choose the user and item columns."
            raise FitbenchError(error.message, hint) from None
        shown = self.window(len(baskets.items), height)
        items = [baskets.items[number] for number in shown]
        users = [int(baskets.popularity[number]) for number in shown]
        ticks = ["[x]" if item in self.shop.ticked else "[ ]" for item in items]
        tones: list[Tone] = ["good" if item in self.shop.ticked else "dim" for item in items]
        columns = [
            TableColumn("", "", ticks, kind="text", tone=tones),
            TableColumn("item", "item", items, kind="name", least=8),
            TableColumn("users", "users", users, kind="count"),
        ]
        return self.with_cursor(table_lines(Table(columns), width - 1), shown)


class AdvicePane(ShopPane):
    heading = "Advice"

    def result(self) -> Table:
        return advice_table(self.shop.advice())

    def draw(self, width: int, height: int) -> list[Line]:
        lines = table_lines(self.result(), width - 1)[: max(height - 3, 2)]
        with suppress(Pending, FitbenchError):
            check = table_lines(evaluation_table(self.shop.evaluation()), width - 1)
            lines += [[], *check] if len(lines) + len(check) < height else check
        return inset(lines)


class RulesPane(ShopPane):
    heading = "Rules"
    about = (
        "Baskets with the left side tend to have the right; lift is how many times more often "
        "than chance."
    )

    def labels(self) -> Sequence[str]:
        return [""] * len(self.shop.rules())

    def find(self, text: str) -> None:
        baskets = self.shop.baskets()
        self.shop.only = baskets.items[baskets.item_number(text)]

    def title(self) -> str:
        rules = self.shop.rules()
        about = f" with {rules.item}" if rules.item else ""
        about += f", {rules.folded:,} folded" if rules.fold else ""
        thresholds = f"support {rules.support:g}, confidence {rules.confidence:g}"
        return f"{counted(len(rules), 'rule')}{about}, by {rules.sort} ({thresholds})"

    def draw(self, width: int, height: int) -> list[Line]:
        """The rule under the cursor is also given whole, as the table may cut it."""
        rules = self.shop.rules()
        shown = self.window(len(rules), height - 1)
        page = table_lines(rule_table(rules.rows(shown.start, shown.stop)), width - 1)
        lines = sized(self.with_cursor(page, shown), width, height - 1)
        for rule in rules.rows(self.scroller.cursor, self.scroller.cursor + 1):
            lines.append([(f" If {listed(rule.given, 20)}, then {rule.then}.", "dim")])
        return lines


class RecommendView(View):
    DEFAULT_CSS = """
    RecommendView {
        Horizontal { min-height: 11; }
        BasketPane { width: 38%; max-width: 44; }
    }
    """
    heading = "Recommend"
    key = "8"
    shows_formula = False
    always_has_tab = False
    hinted = (" ", "a", "s", "c", "e", "tab", "z", "o")

    def __init__(self, state: AppState) -> None:
        super().__init__(state)
        self.shop = Shop(state.results)
        self.basket = BasketPane(state.results, self.shop, "main")
        self.rules = RulesPane(state.results, self.shop, "results")
        self.panes = [self.basket, self.rules]

    def compose(self) -> ComposeResult:
        yield Horizontal(self.basket, AdvicePane(self.results, self.shop, "right results"))
        yield self.rules

    @classmethod
    def commands(cls) -> Sequence[Command[RecommendView]]:
        return [
            Command(" ", "Tick this item", cls.tick, hint="tick"),
            Command("a", "Only rules about this item, or all", cls.narrow, hint="its rules"),
            Command("s", "Sort the rules", cls.sort, hint="sort"),
            Command("c", "Fold rules that add nothing, or unfold them", cls.fold, hint="fold"),
            Command("e", "Edit the thresholds, the user and the columns", cls.edit, hint="edit"),
        ]

    def notes(self) -> Sequence[Note]:
        return [*self.shop.advice().notes, *self.shop.evaluation().notes, *self.shop.rules().notes]

    def lacks_results(self) -> bool:
        with suppress(Pending, FitbenchError):
            self.shop.baskets()
            return False
        return True

    def tick(self) -> None:
        self.shop.ticked ^= {self.basket.item}

    def narrow(self) -> None:
        self.shop.only = None if self.shop.only == self.basket.item else self.basket.item

    def sort(self) -> None:
        self.shop.sort = after(self.shop.sort, SORTS)

    def fold(self) -> None:
        self.shop.fold = not self.shop.fold

    def edit(self) -> None:
        shop = self.shop
        names = [NONE, *(column.name for column in self.results.table.dataset.source.columns)]
        long_form = "For a file with one purchase a row."
        buyer = Entry("Basket of", hint="A user, whose items are then ticked.")
        support = Entry(
            "Support", f"{shop.support:g}", hint="The least share of baskets that a rule covers."
        )
        confidence = Entry(
            "Confidence", f"{shop.confidence:g}", hint="The least share of those in which it holds."
        )
        top = Entry("Items to offer", str(shop.top))
        user = Entry("User column", shop.user_column or NONE, hint=long_form, choices=names)
        item = Entry("Item column", shop.item_column or NONE, hint=long_form, choices=names)

        def accept() -> None:
            shop.support = support.number("Support")
            shop.confidence = confidence.number("Confidence")
            shop.top = top.whole_number("The number of items", 1)
            if (user.chosen, item.chosen) != (shop.user_column, shop.item_column):
                shop.user_column = user.chosen
                shop.item_column = item.chosen
                shop.ticked = set()
                shop.only = None
            elif buyer.value:
                baskets = shop.baskets()
                shop.ticked = {baskets.items[number] for number in baskets.owned_by(buyer.value)}

        Form("Recommend", [buyer, support, confidence, top, user, item], accept).open()
