"""`fitbench build`."""

from __future__ import annotations

from ...core.building.build import build_spec
from ...core.errors import FitbenchError
from ..options import Options
from .fitting import check_outputs, fit_and_show
from .loading import load, spec_of


def build(options: Options) -> None:
    check_outputs(options)
    if options["predicts"] == "median":
        raise FitbenchError("A built model predicts means.", "Leave --predict out, or use fit.")
    dataset = load(options)
    fit_and_show(dataset, build_spec(dataset, spec_of(options, options["formula"])), options)
