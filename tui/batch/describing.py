"""`fitbench describe`."""

from __future__ import annotations

from typing import Any

from ...core.notes import counted
from ...core.results.columns import correlation_table, profile_table
from ...core.results.document import Block, Notes, Sentences
from ...core.rows import describe as core
from ...core.rows.browse import ShownRows
from ..options import Options
from .console import show_document, show_json
from .loading import load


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
    rows = counted(found.rows, "training row" if options.splits else "row")
    blocks: list[Block] = [
        Sentences([f"{rows}, {counted(len(found.columns), 'column')}"]),
        profile_table(found.columns, sparks=False),
    ]
    if matrix is not None:
        blocks.append(correlation_table(names, matrix))
    show_document([*blocks, Notes(found.notes)])


def _as_json(profile: core.Profile) -> dict[str, Any]:
    head = {"name": profile.column.name, "type": profile.column.type, "missing": profile.missing}
    quantiles = dict(zip(("min", "q1", "median", "q3", "max"), profile.quantiles, strict=True))
    return {**head, "mean": profile.mean, "sd": profile.sd, **quantiles, "levels": profile.levels}
