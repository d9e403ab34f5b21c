"""Tables and shortcuts that the tests of the statistical core share."""

from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.reading import from_frame
from fitbench.core.rows.prepare import prepare
from fitbench.core.settings import Reading, Split, parse_shares
from fitbench.core.table import Block, Part, join_blocks

NO_WARNINGS = pytest.mark.filterwarnings("error")


def example(name):
    return str(files("fitbench.data") / f"{name}.csv")


@cache
def loaded(name, **options):
    return core.load(example(name), **options)


def mixed(seed=0, rows=120):
    """Numbers, two categories, weights with zeros, a positive response `y` and a class `c`."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"x": rng.uniform(1, 9, rows), "z": rng.normal(size=rows), "u": rng.normal(size=rows)}
    )
    frame["g"], frame["h"] = rng.choice(list("abc"), rows), rng.choice(list("pq"), rows)
    frame["w"] = rng.integers(0, 5, rows)
    signal = (
        0.4 * (frame.x - 5) + 0.6 * frame.z + (frame.g == "b") + 0.5 * frame.z * (frame.h == "q")
    )
    frame["y"] = 20 + signal + rng.normal(size=rows)
    frame["c"] = (0.7 * signal + rng.logistic(size=rows) > 0).astype(int)
    return frame


@dataclass(frozen=True)
class _Piece:
    block: Block

    @property
    def size(self):
        return len(self.block)

    def load(self, names):
        return Block(self.block.index, {name: self.block.values[name] for name in names})


def dataset(frame, split="100", *, block=None, held=True, parts=None, recipe=()):
    """A data frame in blocks of `block` rows, as if it came from files with `parts` rows each."""
    source = from_frame(frame)
    whole, size = (
        join_blocks([piece.load(list(frame)) for piece in source.pieces]),
        block or len(frame),
    )
    pieces = tuple(
        _Piece(whole.take(slice(start, start + size))) for start in range(0, len(frame), size)
    )
    stacked = tuple(Part("part", rows) for rows in parts or [len(frame)])
    split = Split(parse_shares(split)) if isinstance(split, str) else split
    return prepare(
        replace(source, pieces=pieces, held=held, parts=stacked), Reading(), split, recipe
    )


def each(items, field):
    return [getattr(item, field) for item in items]


def estimates(fit):
    return each(fit.coefficients, "estimate")


def close(expected, tolerance=1e-7):
    return pytest.approx(np.asarray(expected, dtype=float), rel=tolerance, abs=1e-10, nan_ok=True)


def notes_of(fit, kind):
    return [note for note in core.notes_on(fit) if note.kind == kind]
