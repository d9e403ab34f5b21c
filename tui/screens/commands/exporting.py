"""Commands that hand work over: the Save or export menu, a chart's picture, and the clipboard."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from ....core.errors import FitbenchError
from ....core.models.fit import Fit, fit_model, refit_on_all_rows
from ....core.models.residuals import model_of
from ....core.notes import counted
from ....core.results.export import SUFFIXES, Exportable, Format, write_export
from ....core.results.formats.delimited import clipboard_text
from ....core.results.plot import Intervals
from ....core.results.side_by_side import side_by_side
from ....core.results.table import Table
from ....core.saving.model_file import save_model
from ....core.saving.project import save_project
from ....core.saving.scripts import data_path, write_script
from ....core.workspace import Accepted
from ...render.chart import text_chart
from ...state.app_state import AppState
from ...state.tasks import Pending
from ...widgets.chart_pane import ChartPane
from ...widgets.pane import Pane
from ..dialogs.menu import Item, Menu, narrowed
from ..view import View
from .writing import ask_where, data_files, file_stem

MOST_COPIED_BYTES = 74_000  # many terminals silently drop a longer one
Save = Callable[[Path], object]


def copy_table(view: View) -> None:
    """The active pane's table or, if it has none, the view's first."""
    for pane in view.exported_panes:
        table = pane.result()
        table = table.table() if isinstance(table, Intervals) else table
        if isinstance(table, Table):
            break
    else:
        raise FitbenchError("There is no table here to copy.")
    text = clipboard_text(table)
    if len(text.encode()) > MOST_COPIED_BYTES:
        raise FitbenchError("This table is too long for a terminal's clipboard.", "W exports it.")
    view.app.copy_to_clipboard(text)
    sent = f"Sent {counted(len(table), 'row')} of {table.title or pane.title()} to your clipboard."
    view.state.say(f"{sent} In tmux, that needs set-clipboard on.")


def save_chart(view: View) -> None:
    """The active pane's chart or, if it has none, the view's first."""
    pane = _chart_pane(view)
    if pane is None:
        raise FitbenchError("There is no chart here to save.")
    chart = pane.result()
    save = _writer(view.state, lambda: chart, "png")
    _ask(view.state, "Save the chart as .png or .svg", "-chart.png", save)


def _chart_pane(view: View) -> ChartPane | None:
    """A table may be saved as a picture too, but only where the view has no other chart."""
    panes: Sequence[Pane] = (*view.exported_panes, *view.query(ChartPane))
    charts = [pane for pane in panes if isinstance(pane, ChartPane)]
    wanted = (pane for pane in charts if not _table_of(pane))
    return next(wanted, charts[0] if charts else None)


def _table_of(pane: Pane) -> Table | None:
    with suppress(FitbenchError, Pending):
        if isinstance(found := pane.result(), Table):
            return found
    return None


def save_or_export(view: View) -> None:
    state = view.state
    fit = state.controller.built.fit
    save = partial(save_project, state.controller.project)
    items = [_item(state, "Project", "everything here, for a colleague", ".fitbench", save)]
    if fit:
        items += _model_items(state, fit) + _result_items(state, fit)
    if _chart_pane(view):
        items.append(Item("This chart", partial(save_chart, view), detail="as PNG or SVG"))
    if table := _table_of(view.exported_panes[0]):
        save_table = _writer(state, lambda: table, "csv")
        about = "as .csv, .tex, .md or .html"
        items.append(_item(state, "This table", about, "-table.csv", save_table))
    Menu("Save or export", partial(narrowed, items), prompt="type to narrow the list").open()


def _model_items(state: AppState, fit: Fit) -> list[Item]:
    files = state.controller.built.workspace.files
    inputs = data_files(state)
    item = partial(_item, state)

    def model(path: Path) -> None:
        save_model(model_of(fit), path, files)

    def final(path: Path) -> None:
        save_model(model_of(refit_on_all_rows(fit), all_rows=True), path, files)

    def r(path: Path) -> None:
        write_script(fit, "r", path, inputs)

    def python(path: Path) -> None:
        write_script(fit, "python", path, inputs)

    return [
        item("Model", "for fitbench score", "-model.json", model),
        item("Final model", "refitted on all rows, test too", "-final.json", final),
        item("R script", "with the cleaned data", "-fit.R", r, data_path),
        item("Python script", "for pandas and statsmodels", "_fit.py", python, data_path),
    ]


def _result_items(state: AppState, fit: Fit) -> list[Item]:
    offers: list[tuple[str, str, str, Format]] = [
        ("HTML report", "one file to mail or print", "-report.html", "html"),
        ("Markdown report", "tables and charts", "-report.md", "markdown"),
        ("LaTeX table", "the coefficients, for a paper", "-coefficients.tex", "latex"),
        ("CSV table", "the coefficients, with every digit", "-coefficients.csv", "csv"),
    ]
    items = [
        _item(state, label, about, ending, _writer(state, lambda: fit, to))
        for label, about, ending, to in offers
    ]
    models = state.controller.built.workspace.models
    if len(models) > 1:
        save = _writer(state, partial(_compared, fit, models), "latex")
        about = "Compare's models, as .tex or .csv"
        items.append(_item(state, "Side by side", about, "-models.tex", save))
    return items


def _compared(present: Fit, models: Sequence[Accepted]) -> Table:
    """As in Compare: those that still fit, and predict the present model's response."""
    fits = {}
    for number, model in enumerate(models, 1):
        with suppress(FitbenchError):
            fit = fit_model(present.dataset, model.spec, earlier=[present])
            if fit.design.target.text == present.design.target.text:
                fits[f"({number}) {model.name}".strip()] = fit
    return side_by_side(list(fits.values()) or [present], list(fits))


def _writer(state: AppState, result: Callable[[], Exportable], usual: Format) -> Save:
    """It writes the format that the file's suffix names, if that names one."""
    files = data_files(state)

    def save(path: Path) -> None:
        to = SUFFIXES.get(path.suffix.lower(), usual)
        write_export(result(), path, to, files=files, draw=text_chart)

    return save


def _item(
    state: AppState,
    label: str,
    about: str,
    ending: str,
    save: Save,
    companion: Callable[[Path], Path] | None = None,
) -> Item:
    return Item(label, partial(_ask, state, label, ending, save, companion), detail=about)


def _ask(
    state: AppState,
    title: str,
    ending: str,
    save: Save,
    companion: Callable[[Path], Path] | None = None,
) -> None:
    """The file's name starts as the data's does, and has this `ending`."""

    def write(target: Path) -> str:
        save(target)
        return f"Wrote {target} and {companion(target)}." if companion else f"Wrote {target}."

    ask_where(state, title, file_stem(data_files(state)[0]) + ending, write, companion=companion)
