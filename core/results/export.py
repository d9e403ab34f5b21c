"""A result as a file: a report, a table or a picture."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, get_args

from ..errors import FitbenchError
from ..models.fit import Fit
from ..notes import listed
from ..saving.files import check_target, writing
from .coefficients import coefficient_table, paper_table
from .formats.delimited import csv_text
from .formats.html import html_page
from .formats.images import image
from .formats.latex import latex
from .formats.markdown import Drawer, markdown
from .plot import Figure, Intervals, Plot
from .report import named_charts, report, report_title
from .table import Table

Format = Literal["html", "markdown", "latex", "csv", "png", "svg"]
FORMATS: tuple[Format, ...] = get_args(Format)
SUFFIXES: dict[str, Format] = {
    ".html": "html",
    ".htm": "html",
    ".md": "markdown",
    ".tex": "latex",
    ".csv": "csv",
    ".png": "png",
    ".svg": "svg",
}
Exportable = Fit | Table | Figure


def format_of(path: Path) -> Format:
    if path.suffix.lower() not in SUFFIXES:
        hint = "End it in .html, .md, .tex, .csv, .png or .svg."
        raise FitbenchError(f"The name {path.name} does not say what to write.", hint)
    return SUFFIXES[path.suffix.lower()]


def exported(
    result: Exportable, to: Format, files: Sequence[str] = (), draw: Drawer | None = None
) -> bytes:
    """A fit gives its report as HTML or Markdown, its coefficients as LaTeX or CSV, and its usual
    chart as a picture.

    `files` are the data, which a report names. `draw` makes the text charts of a Markdown report.
    """
    if to in ("png", "svg"):
        return image(chart_named(result) if isinstance(result, Fit) else result, to)
    if to == "latex":
        return latex(paper_table(result) if isinstance(result, Fit) else _table_of(result)).encode()
    if to == "csv":
        return csv_text(_table_of(result)).encode()
    title = report_title(result) if isinstance(result, Fit) else ""
    blocks = report(result, files) if isinstance(result, Fit) else [result]
    return (html_page(blocks, title) if to == "html" else markdown(blocks, title, draw)).encode()


def write_export(
    result: Exportable,
    path: Path,
    to: Format | None = None,
    *,
    files: Sequence[str] = (),
    inputs: Sequence[str] = (),
    draw: Drawer | None = None,
) -> None:
    """In the format that the path's suffix names, unless `to` does. No input is written over."""
    check_target(path, [*files, *inputs])
    contents = exported(result, to or format_of(path), files, draw)
    with writing(path, [*files, *inputs]) as stream:
        stream.write(contents)


def chart_named(fit: Fit, name: str | None = None) -> Figure | Table:
    charts = named_charts(fit)
    if name is not None and name not in charts:
        hint = f"Its charts are {listed(charts, 20)}."
        raise FitbenchError(f"This model has no chart called {name}.", hint)
    return charts[name or next(iter(charts))]()


def _table_of(result: Exportable) -> Table:
    if isinstance(result, Plot):
        raise FitbenchError("This chart is not a table.", "Write it as PNG or SVG.")
    if isinstance(result, Intervals):
        return result.table()
    return coefficient_table(result) if isinstance(result, Fit) else result
