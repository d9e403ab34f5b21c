"""What a logged or rooted response needs if it is to come back as a mean, and not as a median."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

import numpy as np

from ..design.encoding import Design
from ..estimators.base import Estimated, Problem
from ..estimators.estimates import Estimates
from ..rows.dataset import Rows


def with_smearing(problem: Problem, estimated: Estimated) -> Estimated:
    """With the smearing learned from the training residuals, if the spec asks for means."""
    design = estimated.design
    if problem.spec.predicts != "mean" or not design.scale.gives_medians:
        return estimated
    work = partial(_block_total, design, estimated.estimates)
    total = sum(problem.dataset.map(work, design.columns, "Smearing", problem.sample.train))
    return replace(estimated, design=replace(design, smearing=total / problem.factor.rows))


def _block_total(design: Design, estimates: Estimates, rows: Rows) -> float:
    frame = design.frame(rows.block.take(rows.marks))
    residuals = frame.response - estimates.fitted(design, frame)
    return float(np.sum(design.scale.smearing_terms(residuals)))
