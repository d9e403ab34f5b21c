"""`fitbench build`."""

from __future__ import annotations

from ...core.building.build import build_spec
from ..options import Options
from .fitting import check_outputs, fit_and_show
from .loading import load, spec_of


def build(options: Options) -> None:
    check_outputs(options)
    dataset = load(options)
    fit_and_show(dataset, build_spec(dataset, spec_of(options, options["formula"])), options)
