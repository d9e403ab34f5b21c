"""`fitbench forecast`."""

from __future__ import annotations

from pathlib import Path

from ...core.models.fit import fit_model
from ...core.models.forecast import forecast as forecast_of
from ...core.results.document import Notes
from ...core.results.export import format_of, write_export
from ...core.results.forecast import forecast_plot, forecast_table
from ...core.results.summary import notes_with_cv
from ..options import Options
from .console import show_document, show_json
from .loading import load, spec_of


def forecast(options: Options) -> None:
    target = options["output"] and Path(options["output"])
    is_picture = target and format_of(target) in ("png", "svg")
    fit = fit_model(load(options), spec_of(options, options["formula"]))
    found = forecast_of(fit, options["periods"])
    table = forecast_table(found)
    if target:
        write_export(forecast_plot(found) if is_picture else table, target, files=options["files"])
    notes = notes_with_cv(fit, None)
    if options["as_json"]:
        show_json({"formula": fit.spec.formula, "forecast": table.records()}, notes)
    else:
        show_document([table, Notes(notes)])
