"""Separation: a likelihood that rises for ever as some coefficients grow.

At a true maximum the next step is nil. Under separation it never shrinks, and points along the
columns that are to blame.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import partial

import numpy as np

from ...notes import Note, listed
from ...table import Flags, Floats
from ..base import Problem
from .glm import DIVERGING, Glm
from .model_matrix import Chunk
from .reweighting import Maximum


@dataclass(frozen=True, eq=False)
class _Separated:
    rows: int  # that the step still moves, and which are therefore predicted perfectly
    lows: Floats  # (2, dense columns): the least values where the response is 0, and where not
    highs: Floats

    def __add__(self, other: _Separated) -> _Separated:
        lows = np.minimum(self.lows, other.lows)
        return _Separated(self.rows + other.rows, lows, np.maximum(self.highs, other.highs))


def separation(problem: Problem, glm: Glm, best: Maximum) -> tuple[Flags, Note] | None:
    """The parameters that diverge, shaped like the estimates' own, and a note that names them."""
    found = glm.matrix.total(partial(_separated, best.last_step))
    if not found.rows:
        return None
    design = problem.design
    withheld = _diverging(problem, best.last_step)
    moving = withheld[1:].any(axis=tuple(range(1, withheld.ndim)))
    columns = problem.solution.kept[moving].tolist()
    # When one column separates every row, all coefficients run off with it; name it alone.
    apart = (found.lows[0] > found.highs[1]) | (found.lows[1] > found.highs[0])
    dense = np.delete(np.arange(design.width), design.wide_span)
    alone = [column for column in dense[apart].tolist() if column in columns]
    alone = alone if design.family.has_threshold else []
    terms = list(dict.fromkeys(design.term_of[column] for column in alone or columns))
    extent = f"Partial separation ({found.rows:,} rows)"
    if alone or found.rows == problem.factor.rows:
        extent = "Complete separation"
    culprits = listed(term.label for term in terms) or "the model"
    message = f"{extent} by {culprits}: test withheld. Drop it or merge levels."
    formula = design.formula.changed(drop=terms[:1]) if terms else None
    return withheld, Note("separation", message, 1.0, formula=formula)


def _separated(step: Floats, chunk: Chunk) -> _Separated:
    moves = np.abs(chunk.times(step)).reshape(len(chunk), -1).max(axis=1)
    sides = [chunk.dense[rows, :-1] for rows in (chunk.response == 0, chunk.response != 0)]
    return _Separated(
        int((moves > DIVERGING).sum()),
        np.array([side.min(axis=0, initial=np.inf) for side in sides]),
        np.array([side.max(axis=0, initial=-np.inf) for side in sides]),
    )


def _diverging(problem: Problem, step: Floats) -> Flags:
    """The intercept first, then the kept columns."""
    solution = problem.solution
    spreads = np.hypot.reduce(solution.triangle[:, :-1], axis=0) / math.sqrt(problem.factor.weight)
    slopes = step[solution.kept + 1]
    moving = (np.abs(slopes).T * spreads).T > 1e-5
    at_zero = step[0] - solution.centre[:-1] @ np.where(moving, slopes, 0)
    return np.concatenate([[np.abs(at_zero) > 1e-3], moving])
