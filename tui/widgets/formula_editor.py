"""The formula line. It shows the model and, after `f`, a field in which to type another."""

from __future__ import annotations

from typing import ClassVar

from rich.highlighter import Highlighter
from rich.text import Text
from textual.app import ComposeResult
from textual.binding import Binding, BindingType
from textual.containers import Horizontal
from textual.widgets import Input, Label

from ..render.lines import Line, cells, clip, fit_line, flow, length, wrap
from ..state.draft import Completion, Draft
from ..state.remedies import with_offer
from ..state.results import Results
from .bars import TextBar
from .field import Field
from .messages import Intent
from .text import STYLES

LABEL = " Formula  "
TALL = 30  # from this many lines on, a long formula may take three


class _ErrorMarker(Highlighter):
    def __init__(self, draft: Draft) -> None:
        self.draft = draft

    def highlight(self, text: Text) -> None:
        error = self.draft.error
        if error and error.span and error.text == text.plain.strip():
            indent = len(text.plain) - len(text.plain.lstrip())
            text.stylize(STYLES["error"], error.span[0] + indent, error.span[1] + indent)


class FormulaField(Field):
    """Completion, history, and errors marked in place."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape", "cancel"),
        Binding("tab", "complete"),
        Binding("shift+tab", "complete"),
        Binding("up", "recall(1)"),
        Binding("down", "recall(-1)"),
    ]
    key_hints = (
        ("Enter", "accept"),
        ("Esc", "cancel"),
        ("Tab", "complete"),
        ("↑↓", "history"),
        ("Ctrl-W", "rub out a word"),
    )

    def __init__(self, draft: Draft) -> None:
        super().__init__(highlighter=_ErrorMarker(draft))
        self.draft = draft
        self._cycle: list[Completion] = []  # those that Tab is stepping through
        self._cycled_at = ("", 0)  # the text and the cursor that the last Tab left

    def on_input_changed(self, event: Input.Changed) -> None:
        self.draft.edit(event.value)
        self.post_message(Intent())

    def on_input_submitted(self) -> None:
        self.post_message(Intent(self.draft.accept))

    def action_cancel(self) -> None:
        self.post_message(Intent(self.draft.cancel))

    def action_recall(self, step: int) -> None:
        self.value = self.draft.recall(step)
        self.cursor_position = len(self.value)

    def completions(self) -> list[Completion]:
        if self._cycle and self._cycled_at == (self.value, self.cursor_position):
            return self._cycle
        return self.draft.completions(self.value[: self.cursor_position])

    def action_complete(self) -> None:
        if offered := self.completions():
            self.replace(offered[0].text, offered[0].start, self.cursor_position)
            self._cycle = [*offered[1:], offered[0]]
            self._cycled_at = (self.value, self.cursor_position)

    def status(self, width: int) -> list[Line]:
        """For the status line. Until Enter, a half-typed name is not yet an error."""
        cursor = self.cursor_position
        offered = [
            one
            for one in self.completions()
            if one.start < cursor and one.text != self.value[one.start : cursor]
        ]
        error = self.draft.error
        half_typed = error and error.span and offered and error.span[0] == offered[0].start
        if error and self.draft.refused:
            return wrap(with_offer(error), width, "bad", first=" ")[:4]
        if error and not half_typed:
            return wrap(str(error), width, "bad", first=" ")[:3]
        if offered:
            names: list[Line] = [[(one.text, "accent")] for one in offered[:12]]
            return [[(" Tab: ", "dim"), *flow(names, width - 6)]]
        hint = " This is a preview. Enter accepts it." if self.draft.previewed else ""
        return [[(hint, "dim")]]


class FormulaEditor(Horizontal):
    DEFAULT_CSS = """
    FormulaEditor {
        height: auto;
        & > Label { text-style: dim; }
        FormulaField { display: none; width: 1fr; }
        &.-editing {
            & > Label { color: ansi_cyan; text-style: bold; }
            FormulaField { display: block; }
            TextBar { display: none; }
        }
    }
    """

    def __init__(self, results: Results, draft: Draft) -> None:
        super().__init__()
        self.results = results
        self.draft = draft
        self.field = FormulaField(draft)
        self._opening = 0
        self._marked: object = None

    def compose(self) -> ComposeResult:
        yield Label(LABEL)
        yield TextBar(self._formula_lines)
        yield self.field

    def wanted_height(self, width: int) -> int:
        return len(self._formula_lines(width - len(LABEL)))

    def follow_draft(self) -> None:
        draft = self.draft
        if draft.text is not None and self._opening != draft.openings:
            self._opening = draft.openings
            self.field.load(draft.text)
        if self.has_class("-editing") != (draft.text is not None):
            # It keeps its height while it is open, so that the panes do not move.
            self.styles.min_height = self.size.height if draft.text is not None else None
            self.toggle_class("-editing")
        if self._marked is not draft.error:
            self._marked = draft.error
            self.field.refresh()

    def _formula_lines(self, width: int) -> list[Line]:
        spec = self.results.asked.spec
        if spec is None:
            return [[("Press y on the column to predict, or f to type a formula.", "accent")]]
        kind = self._kind_of_model()
        room = max(width - cells(kind), 1)
        most = 3 if self.app.size.height >= TALL else 1
        lines: list[Line] = [[(spec.formula[: room * 2], "")]]
        if most > 1:
            lines = wrap(spec.formula[: room * 4], room)
        if len(lines) > most:
            lines[most - 1 :] = [[*lines[most - 1], (" ", ""), *lines[most]]]
        last = lines.pop()
        origin = f"  ({spec.chosen_by})"
        if spec.chosen_by and length(last) + len(origin) <= room:
            last.append((origin, "dim"))
        return [*lines, [*fit_line(last, min(length(last), room)), (kind, "accent")]]

    def _kind_of_model(self) -> str:
        """What the formula does not say: the positive class, or a family other than the linear."""
        fit = self.results.fit_if_any
        if fit and (classes := fit.design.classes):
            return f"  positive: {clip(classes.positive, 16)}"
        return f"  family: {fit.family.title}" if fit and not fit.family.is_gaussian else ""
