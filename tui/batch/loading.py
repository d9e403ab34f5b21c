"""From a command's options to its dataset."""

from __future__ import annotations

from ...core.reading import open_source
from ...core.rows.dataset import Dataset
from ...core.rows.prepare import prepare
from ...core.settings import Reading, Spec, Split
from ..options import Options


def load(options: Options) -> Dataset:
    reading = options.reading(Reading())
    split = options.split(Split())
    steps = options.steps()
    source = open_source(options["files"], reading, hold=False if options["scheduler"] else None)
    return prepare(source, reading, split, steps)


def spec_of(options: Options, formula: str) -> Spec:
    return options.spec(Spec(formula)) or Spec(formula)
