"""Notes on why a model misses.

Each needs a size that matters, and a test that chance rarely passes.
"""

from __future__ import annotations

import numpy as np

from ..models.fit import Fit
from ..models.residuals import residual_sample
from ..notes import Note, merged
from ..rows.missing_codes import missing_code_notes
from . import built, family_fit, held_out, predictors, shape, wild_rows
from .grouped_rows import grouped_rows
from .time_series import unordered_series


def all_notes(fit: Fit) -> tuple[Note, ...]:
    """The reader's, the fit's own and these findings: one of each kind, the costliest first."""
    codes = missing_code_notes(fit.dataset, fit.design.columns)
    return merged([*fit.notes, *findings(fit), *fit.dataset.source.notes, *codes])


@np.errstate(all="ignore")
def findings(fit: Fit) -> list[Note]:
    sample = residual_sample(fit)
    of_build = list(built.build_notes(fit))
    leaks = [note for note in of_build if note.kind == "leak"] or list(predictors.leaks(sample))
    notes = [
        *leaks,
        *of_build,
        *predictors.collinearity(fit),
        *predictors.rare_levels(fit),
        *held_out.worse_than_the_mean(fit),
        *held_out.few_rows(fit),
        *unordered_series(fit),
        *family_fit.weights_as_cases(fit),
    ]
    degenerate = any(note.kind in ("exact", "separation", "unconverged") for note in fit.notes)
    if leaks or degenerate:
        return notes  # the residuals are then too small to say anything
    if not fit.summary["df_residual"] >= 3:
        return [*notes, *held_out.overfit(sample)]
    misses = list(wild_rows.dominant_rows(sample, "validation", sample.validation))
    influential = list(wild_rows.influential_rows(sample))
    named = {note.row for note in influential}
    typos = wild_rows.dominant_rows(sample, "train", sample.train)
    return [
        *notes,
        *(misses or held_out.overfit(sample)),
        *held_out.coverage(sample),
        *influential,
        *grouped_rows(fit),
        *(note for note in typos if note.row not in named),
        *shape.curvature(sample),
        *shape.fanning(sample),
        *family_fit.better_family(sample),
    ]
