"""A list to choose from, which typing may narrow."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.widgets import OptionList

from ....core.errors import FitbenchError
from ...render.lines import Line, cells, clip, fit_line, wrap
from ...state.tasks import Pending
from ...widgets.bars import TextBar
from ...widgets.field import Field, KeyHints
from ...widgets.messages import Intent
from ...widgets.text import as_text, literal
from .dialog import Dialog

MOST_ITEMS = 500  # typing reaches the others
WIDEST = 100
NARROW = "type to narrow the list"


@dataclass(frozen=True)
class Item:
    label: str
    choose: Callable[[], None]
    _: KW_ONLY
    detail: str = ""  # on the right
    footnote: str = ""  # below
    remove: Callable[[], None] | None = None
    completion: str = ""  # what Tab makes of the typed text


def narrowed(items: Sequence[Item], typed: str) -> list[Item]:
    """Those that hold every typed word; those that start so come first."""
    words = typed.casefold().split()
    found = [item for item in items if all(word in item.label.casefold() for word in words)]
    return sorted(found, key=lambda item: not item.label.casefold().startswith(typed.casefold()))


class Menu(Dialog):
    """`items` gets what has been typed, and may raise Pending. A `prompt` adds the field."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("enter", "choose", priority=True),
        Binding("down,j", "move(1)"),
        Binding("up,k", "move(-1)"),
        Binding("pagedown", "move(10)", priority=True),
        Binding("pageup", "move(-10)", priority=True),
        Binding("tab", "complete"),
        Binding("x,delete", "remove_item"),
        Binding("q,exclamation_mark", "close"),
    ]

    def __init__(
        self,
        title: str,
        items: Callable[[str], Sequence[Item]],
        *,
        prompt: str = "",
        typed: str = "",
        empty: str = "Nothing matches.",
        keys: KeyHints = (("Enter", "choose"),),
    ) -> None:
        super().__init__(title)
        self.empty = empty
        self._find_items = items
        self._keys = keys
        self._field = Field(typed, prompt) if prompt else None
        self._list = OptionList(markup=False)
        self._list.can_focus = False
        self._items: Sequence[Item] = ()
        self._shown: object = None
        self._tallest = 0  # of the box's heights while the user typed
        self._instead = ""  # what is said in place of a list

    def content(self) -> ComposeResult:
        if self._field is not None:
            yield self._field
        yield self._list
        yield TextBar(lambda width: wrap(self._instead, width, "dim") if self._instead else [])

    def key_hints(self) -> KeyHints:
        """Only the keys that would do something."""
        return [*([("↑↓", "move"), *self._keys] if self._items else []), ("Esc", "close")]

    def retitle(self, title: str) -> None:
        if title != self.title:
            self.title = title
            self.box.border_title = literal(title)

    def on_mount(self) -> None:
        self.redraw()

    def on_resize(self) -> None:
        self.redraw()

    def on_input_changed(self) -> None:
        self._tallest = max(self._tallest, self.box.outer_size.height)
        self.redraw()
        self._list.highlighted = 0

    def redraw(self) -> None:
        self._items = ()
        working = False
        try:
            self._items = self._find_items(self._field.value if self._field else "")
            self._instead = "" if self._items else self.empty
        except Pending:
            self._instead = "Working…"
            working = True
        except FitbenchError as error:
            self._instead = str(error)
        self.set_class(working, "-working")  # the app then holds the keys back
        self._list.styles.max_height = self.most_lines - (self._field is not None)
        # A box that shrank would uncover the view behind it, which is much to send on a slow link.
        self.box.styles.min_height = min(self._tallest, self.most_lines + 2)
        self._fill_list(min(self.app.size.width - 4, WIDEST))
        super().redraw()

    def _fill_list(self, width: int) -> None:
        items = self._items[:MOST_ITEMS]
        shown = (width, [(item.label, item.detail, item.footnote) for item in items])
        if shown == self._shown:
            return
        self._shown = shown
        highlighted = self._list.highlighted or 0
        details = min(max((cells(item.detail) for item in items), default=0), width // 2)
        self._list.set_options(as_text(_item_lines(item, width, details)) for item in items)
        self._list.highlighted = highlighted
        self.on_option_list_option_highlighted()

    def on_option_list_option_highlighted(self) -> None:
        count = len(self._items)
        place = (self._list.highlighted or 0) + 1
        self.box.border_subtitle = f"{place:,} of {count:,}" if count > 4 else ""

    def on_option_list_option_selected(self) -> None:
        self.action_choose()

    @property
    def _item(self) -> Item | None:
        return self._items[self._list.highlighted or 0] if self._items else None

    def action_move(self, down: int) -> None:
        self._list.highlighted = max((self._list.highlighted or 0) + down, 0)

    def action_choose(self) -> None:
        if self._item:
            self.close(self._item.choose)
        elif self._field is None:
            self.close()

    def action_complete(self) -> None:
        if self._field is not None and self._item and self._item.completion:
            self._field.load(self._item.completion)
            self.on_input_changed()

    def action_remove_item(self) -> None:
        item = self._item

        def remove() -> None:
            if item and item.remove:
                item.remove()
                self.redraw()

        self.post_message(Intent(remove))


def _item_lines(item: Item, width: int, detail_width: int) -> list[Line]:
    room = width - (detail_width + 2 if detail_width else 0)
    first, *rest = wrap(item.label, room, indent=2)
    if detail_width:
        first = [*fit_line(first, room), ("  " + clip(item.detail, detail_width), "dim")]
    footnote = wrap(item.footnote, width, "bold", first="  ") if item.footnote else []
    return [first, *rest, *footnote]


def choose(title: str, names: Sequence[str], chosen: Callable[[str], None]) -> None:
    items = [Item(name, partial(chosen, name)) for name in names]
    Menu(title, partial(narrowed, items), prompt=NARROW).open()
