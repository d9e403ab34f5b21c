"""Notes on single rows: a few that make most of the error, or one that decides a slope."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from ..inference.influence import row_influence
from ..libraries import special
from ..models.residuals import ResidualSample
from ..notes import Note, figure, listed, percent
from ..table import Flags, date_label

CHANCE = 1e-4  # of a false note of each kind
OFF_THE_LINE = 3  # studentised, for a row that is far from the others


def dominant_rows(sample: ResidualSample, partition: str, among: Flags) -> Iterator[Note]:
    fit = sample.fit
    tally = fit.tallies.get(partition)
    if tally is None or fit.family.classifies or tally.rows < 10:
        return
    observed = fit.design.observed(sample.rows.block)
    losses = fit.family.losses(observed, fit.design.expected(sample.linear))
    wild = np.flatnonzero(
        among & (np.abs(sample.standardised) > _beyond_chance(sample, tally.rows))
    )
    rows = wild[np.argsort(-losses[wild])[:3]]
    rows = rows[losses[rows] >= 0.08 * tally.loss]
    share = float(losses[rows].sum() / tally.loss)
    if not share >= 0.25:
        return
    first, *others = (sample.rows.block.index[rows] + 1).tolist()
    who = f"Row {first}" + (f", with {listed(others)}," if others else "")
    name = _furthest_out_of_range(sample, int(rows[0]))
    why = f": {_cell(sample, name, int(rows[0]))} is out of range" if name else ""
    which = "training" if partition == "train" else partition
    message = f"{who} is {percent(share)} of {which} error{why}. Check it."
    yield Note("outlier", message, 0.4 + share / 2, row=first, column=name)


def influential_rows(sample: ResidualSample) -> Iterator[Note]:
    fit = sample.fit
    if not len(fit.estimates.kept) or not fit.estimator.has_tests or fit.family.shape:
        return
    suspects = np.flatnonzero(sample.train & (sample.cooks * fit.estimated.rank > 2))
    for row in suspects[np.argsort(-sample.cooks[suspects])[:2]].tolist():
        if note := _influence(sample, row):
            yield note


def _influence(sample: ResidualSample, row: int) -> Note | None:
    fit = sample.fit
    design = fit.design
    estimates = fit.estimates
    leverage = sample.leverage[row]
    found = row_influence(design, estimates, sample.frame.take(slice(row, row + 1)))
    changes = estimates.root[1:] @ found.pulls(found.scores)[0] / (1 - leverage)
    shifts = np.abs(changes) / (estimates.sigma * np.hypot.reduce(estimates.root[1:], axis=1))
    place = int(shifts.argmax())
    column = int(estimates.kept[place])
    slope = float(estimates.slopes[place])
    numbers = [
        name
        for name in design.term_of[column].names
        if name in sample.ranges and not design.columns[name].levels
    ]
    df = fit.summary["df_residual"]
    residual = sample.standardised[row]
    studentised = abs(residual) * np.sqrt((df - 1) / max(df - residual**2, 1e-9))
    wild = fit.family.is_gaussian and studentised > _beyond_chance(sample, fit.rows["train"])
    far = numbers and leverage > max(0.5, 10 * fit.estimated.rank / fit.rows["train"])
    # A skewed column has far rows too, but they lie where the others predict, and move no slope.
    overturns = leverage > 0.8 and abs(changes[place]) > abs(slope)
    if not (shifts[place] > 2 and (wild or (far and (studentised > OFF_THE_LINE or overturns)))):
        return None
    number = int(sample.rows.block.index[row]) + 1
    name = numbers[0] if numbers else None
    cell = f" ({_cell(sample, name, row)})" if name else ""
    move = f"from {figure(slope - changes[place], 3)} to {figure(slope, 3)}"
    message = f"Row {number}{cell} moves the {design.names[column]} slope {move}. Check it."
    return Note(
        "influence", message, 0.45 + min(float(shifts[place]), 20) / 100, row=number, column=name
    )


def _beyond_chance(sample: ResidualSample, among: int) -> float:
    """The standardised residual that the largest of so many rarely reaches."""
    return -float(special.stdtrit(sample.fit.summary["df_residual"] - 1, CHANCE / among))


def _value(sample: ResidualSample, name: str, row: int) -> float:
    return float(np.asarray(sample.rows.block.values[name])[row])


def _cell(sample: ResidualSample, name: str, row: int) -> str:
    write = date_label if sample.fit.dataset.columns[name].storage == "date" else figure
    return f"{name} {write(_value(sample, name, row))}"


def _furthest_out_of_range(sample: ResidualSample, row: int) -> str | None:
    split = sample.fit.dataset.split
    time = split.column if split.method == "in-order" else None  # every later row lies beyond
    excess = {}
    for name, (low, high) in sample.ranges.items():
        value = _value(sample, name, row)
        if name != time and high > low and (value < low or value > high):
            excess[name] = max(low - value, value - high) / (high - low)
    return max(excess, key=excess.__getitem__, default=None)
