"""`fitbench describe`."""

from __future__ import annotations

from typing import Any

from ...core.notes import counted
from ...core.results.columns import correlation_table, profile_table
from ...core.results.document import Element, Notes, Sentences
from ...core.rows import describe as core
from ...core.rows.browse import ShownRows
from ..options import Options
from .console import show_document, show_json
from .loading import load


def describe(options: Options) -> None:
    table = ShownRows.of(load(options))
    found = core.describe(table, training_only=options.splits)
    result: dict[str, Any] = {"rows": found.rows, "columns": [*map(_as_json, found.columns)]}
    rows = counted(found.rows, "training row" if options.splits else "row")
    blocks: list[Element] = [
        Sentences([f"{rows}, {counted(len(found.columns), 'column')}"]),
        profile_table(found.columns, sparks=False),
    ]
    if options["correlations"]:
        names, matrix, _ = core.correlations(table, options.splits)
        result["correlations"] = {"columns": names, "r": matrix.tolist()}
        blocks.append(correlation_table(names, matrix))
    if options["as_json"]:
        show_json(result, found.notes)
    else:
        show_document([*blocks, Notes(found.notes)])


def _as_json(profile: core.Profile) -> dict[str, Any]:
    head = {"name": profile.column.name, "type": profile.column.type, "missing": profile.missing}
    quantiles = dict(zip(("min", "q1", "median", "q3", "max"), profile.quantiles, strict=True))
    return {**head, "mean": profile.mean, "sd": profile.sd, **quantiles, "levels": profile.levels}
