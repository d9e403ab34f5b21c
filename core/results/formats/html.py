"""Documents as HTML that needs no other file. The template escapes all text."""

from __future__ import annotations

from base64 import b64encode
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from ..characters import plain
from ..document import Element, filled
from ..plot import Figure
from ..table import Table, TableColumn
from .images import image

if TYPE_CHECKING:
    from jinja2 import Template


def html_page(blocks: Sequence[Element], title: str = "") -> str:
    return _template().render(blocks=filled(blocks), title=title, whole_page=True)


def html_fragment(blocks: Sequence[Element]) -> str:
    """For a notebook. Its styles apply only within it."""
    return _template().render(blocks=filled(blocks), title="", whole_page=False)


@cache
def _template() -> Template:
    from jinja2 import Environment, StrictUndefined

    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.filters["spans"] = _spans
    environment.filters["picture"] = _picture
    return environment.from_string((files(__package__) / "document.html").read_text("utf-8"))


def _spans(table: Table, row: int) -> list[tuple[TableColumn, int]]:
    """A row's cells, with the columns that each takes. A name that stands alone takes them all."""
    first, *others = table.columns
    if any(column.texts[row] for column in others):
        return [(column, 1) for column in table.columns]
    return [(first, len(table.columns))]


def _picture(figure: Figure) -> str:
    return f"data:image/svg+xml;base64,{b64encode(image(figure, 'svg', titled=False)).decode()}"
