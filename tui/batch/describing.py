"""`fitbench describe`."""

from __future__ import annotations

from typing import Any

from ...core.notes import counted
from ...core.rows import describe as core
from ...core.rows.browse import ShownRows
from ...core.table import Floats
from ..options import Options
from ..render.columns import profile_columns
from ..render.grid import Col
from ..render.lines import Line, clip_middle
from ..render.numbers import decimals
from ..render.summary import section, text, with_notes
from .console import show, show_json
from .loading import load

ACROSS = 6


def describe(options: Options) -> None:
    table = ShownRows.of(load(options))
    found = core.describe(table, training_only=options.splits)
    names, matrix, _ = (
        core.correlations(table, options.splits) if options["correlations"] else ([], None, 0)
    )
    if options["as_json"]:
        extra = {} if matrix is None else {"correlations": {"columns": names, "r": matrix.tolist()}}
        show_json(
            {
                "rows": found.rows,
                "columns": [_as_json(profile) for profile in found.columns],
                **extra,
            },
            found.notes,
        )
        return
    lines = text(
        f"{counted(found.rows, 'training row' if options.splits else 'row')}, {counted(len(found.columns), 'column')}"
    )
    lines += section("", profile_columns(found.columns, sparks=False))
    lines += [] if matrix is None else _correlation_lines(names, matrix)
    show(with_notes(lines, found.notes))


def _as_json(profile: core.Profile) -> dict[str, Any]:
    head = {"name": profile.column.name, "type": profile.column.type, "missing": profile.missing}
    quantiles = dict(zip(("min", "q1", "median", "q3", "max"), profile.quantiles, strict=True))
    return {**head, "mean": profile.mean, "sd": profile.sd, **quantiles, "levels": profile.levels}


def _correlation_lines(names: list[str], matrix: Floats) -> list[Line]:
    columns = [
        Col(clip_middle(name, 9), [decimals(r, 2) for r in row])
        for name, row in zip(names, matrix, strict=True)
    ]
    pages = (columns[start : start + ACROSS] for start in range(0, len(columns), ACROSS))
    return [
        line
        for page in pages
        for line in section("", [Col("correlation", names, left=True, least=18), *page])
    ]
