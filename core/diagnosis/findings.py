"""Notes on why a model misses. Each needs both a size that matters and a test that chance rarely passes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..estimators.factor import triangle_of
from ..families.linear import Errors, f_tail
from ..libraries import special
from ..models.fit import Fit
from ..models.residuals import ResidualSample, residual_sample
from ..notes import Note, figure, listed, percent, ranked
from ..table import Flags, Floats, date_label
from .shape import curvature, fanning

CHANCE = 1e-4  # of a false note of each kind
LEAK = 0.995
HIGH_VIF = 10
OFF_THE_LINE = 3  # studentised, for a row that is far from the others


def all_notes(fit: Fit) -> tuple[Note, ...]:
    """The reader's, the fit's own and these findings, by effect."""
    return ranked([*fit.notes, *findings(fit), *fit.dataset.source.notes])


def findings(fit: Fit) -> list[Note]:
    found = residual_sample(fit)
    with np.errstate(all="ignore"):
        leaks = list(_leaks(found))
        notes = [*leaks, *_collinearity(fit), *_lopsided(fit)]
        if (
            leaks
            or fit.summary["df_residual"] < 3
            or any(note.kind in ("exact", "separation") for note in fit.notes)
        ):
            return notes  # the residuals are then too small to say anything
        misses, deciding = (
            list(_few_rows(found, "validation", found.validation)),
            list(_deciding_rows(found)),
        )
        named = {note.row for note in deciding}
        typos = [note for note in _few_rows(found, "train", found.train) if note.row not in named]
        return [
            *notes,
            *(misses or _overfit(found)),
            *deciding,
            *typos,
            *curvature(found),
            *fanning(found),
        ]


def _beyond_chance(found: ResidualSample, among: int) -> float:
    """The standardised residual that the largest of so many rarely reaches."""
    return -float(special.stdtrit(found.fit.summary["df_residual"] - 1, CHANCE / among))


def _cell(found: ResidualSample, name: str, value: float) -> str:
    return date_label(value) if found.fit.dataset.columns[name].storage == "date" else figure(value)


def _few_rows(found: ResidualSample, partition: str, among: Flags) -> Iterator[Note]:
    fit, tally = found.fit, found.fit.tallies.get(partition)
    if not isinstance(tally, Errors) or tally.rows < 10:
        return
    losses = fit.family.losses(
        fit.design.observed(found.rows.block), fit.design.scale.to_own(found.fitted)
    )
    wild = np.flatnonzero(among & (np.abs(found.standardised) > _beyond_chance(found, tally.rows)))
    rows = wild[np.argsort(-losses[wild])[:3]]
    rows = rows[losses[rows] >= 0.08 * tally.squared]
    share = float(losses[rows].sum() / tally.squared)
    if not share >= 0.25:
        return
    numbers = (found.rows.block.index[rows] + 1).tolist()
    who = f"Row {numbers[0]}" + (f", with {listed(numbers[1:])}," if len(rows) > 1 else "")
    cells = {
        name: float(np.asarray(found.rows.block.values[name])[rows[0]]) for name in found.ranges
    }
    excess = {
        n: max(low - cells[n], cells[n] - high) / (high - low)
        for n, (low, high) in found.ranges.items()
        if high > low
    }
    name = max((name for name in excess if excess[name] > 0), key=excess.__getitem__, default=None)
    why = f": {name} {_cell(found, name, cells[name])} is out of range" if name else ""
    message = f"{who} is {percent(share)} of {partition.replace('train', 'training')} error{why}. Check it."
    yield Note("outlier", message, 0.4 + share / 2, numbers[0], name)


def _deciding_rows(found: ResidualSample) -> Iterator[Note]:
    fit, estimates, design = found.fit, found.fit.estimates, found.fit.design
    rows, df = fit.rows["train"], fit.summary["df_residual"]
    suspects = np.flatnonzero(found.train & (found.cooks * fit.problem.rank > 2))
    for row in (
        suspects[np.argsort(-found.cooks[suspects])[:2]].tolist() if len(estimates.kept) else ()
    ):
        leverage, residual = found.leverage[row], found.standardised[row]
        pull = (
            estimates.root[1:]
            @ estimates.whitened(design, found.frame.take(slice(row, row + 1)))[0]
        )
        change = pull * np.sqrt(found.weights[row]) * found.pearson[row] / (1 - leverage)
        shifts = np.abs(change) / (estimates.sigma * np.hypot.reduce(estimates.root[1:], axis=1))
        place = int(shifts.argmax())
        column = int(estimates.kept[place])
        names = [
            name
            for name in design.term_of[column].names
            if name in found.ranges and not design.columns[name].levels
        ]
        without_it = abs(residual) * np.sqrt((df - 1) / max(df - residual**2, 1e-9))
        wild = design.family == "linear" and without_it > _beyond_chance(found, rows)
        far = names and leverage > max(0.5, 10 * fit.problem.rank / rows)
        number, slope = int(found.rows.block.index[row]) + 1, float(estimates.slopes[place])
        # A skewed column has far rows too, but they lie where the other rows predict, and leave the slope alone.
        overturns = leverage > 0.8 and abs(change[place]) > abs(slope)
        if shifts[place] > 2 and (wild or (far and (without_it > OFF_THE_LINE or overturns))):
            name, whose = next(iter(names), None), design.names[column]
            cell = (
                f" ({name} {_cell(found, name, np.asarray(found.rows.block.values[name])[row])})"
                if name
                else ""
            )
            move = f"from {figure(slope - change[place], 3)} to {figure(slope, 3)}"
            message = f"Row {number}{cell} moves the {whose} slope {move}. Check it."
            yield Note(
                "influence", message, 0.45 + min(float(shifts[place]), 20) / 100, number, name
            )


def _leaks(found: ResidualSample) -> Iterator[Note]:
    fit, design = found.fit, found.fit.design
    triangle, sample = fit.problem.factor.triangle, found.train & found.random
    total = np.sum(triangle[:, -1] ** 2)
    for term, places in zip(design.formula.terms, fit.term_places, strict=True):
        if not places or fit.rows["train"] < 20 + 5 * len(places):
            continue
        explained = (
            1 - triangle_of(triangle[:, [*fit.estimates.kept[places], -1]])[-1, -1] ** 2 / total
        )
        values = found.frame.variables.get(term.text)
        if (
            0.5 < explained < LEAK
            and values is not None
            and values.ndim == 1
            and term.text not in design.levels
        ):
            # A leak stays one when the response is logged, though no longer a straight one.
            ranks = _ranks(np.asarray(values[sample], float)), _ranks(found.frame.response[sample])
            explained = max(explained, np.corrcoef(*ranks)[0, 1] ** 2)
        if explained >= LEAK:
            message = (
                f"{term.label} alone explains {min(explained, 0.999):.1%} of {design.target.label}."
                " Drop it unless known in advance."
            )
            yield Note(
                "leak",
                message,
                0.95,
                column=term.names[0],
                formula=design.formula.changed(drop=[term]),
            )


def _ranks(values: Floats) -> Floats:
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / 2


def _collinearity(fit: Fit) -> Iterator[Note]:
    """Powers and interactions of a column are collinear with it by design, so they are not reported."""
    terms, places = fit.design.formula.terms, fit.term_places
    uses = Counter(name for term in terms for name in term.names)
    plain = [
        t
        for t, term in enumerate(terms)
        if places[t] and all(uses[name] == 1 for name in term.names)
    ]
    if len(plain) < 2 or not fit.design.formula.intercept:
        return
    inflation = {t: fit.vifs[t] ** (1 / len(places[t])) for t in plain}
    bar = (
        HIGH_VIF * (fit.rows["train"] / max(fit.summary["df_residual"], 1)) ** 2
    )  # few rows inflate it by chance
    high = sorted((t for t in plain if inflation[t] > bar), key=lambda t: -inflation[t])
    if not high:
        return
    root = fit.estimates.root[1:] / np.hypot.reduce(fit.estimates.root[1:], axis=1)[:, None]
    ties = np.abs(root @ root[places[high[0]]].T).max(axis=1)
    partners = sorted(
        (t for t in range(len(terms)) if places[t]), key=lambda t: -ties[places[t]].max()
    )
    involved = [t for number, t in enumerate(partners) if number < 2 or ties[places[t]].max() > 0.5]
    names = listed(terms[t].label for t in dict.fromkeys([*involved, *high]))
    message = f"{names} are collinear (VIF {figure(inflation[high[0]], 3)}). Try dropping one."
    yield Note("collinear", message, 0.3, formula=fit.design.formula.changed(drop=[terms[high[0]]]))


def _lopsided(fit: Fit) -> Iterator[Note]:
    for variable in fit.design.formula.variables:
        counts = fit.sample.level_counts.get(variable.text, Counter()).most_common()
        if (
            len(counts) > 1
            and counts[0][1] >= 0.8 * fit.rows["train"]
            and counts[-1][1] <= 0.03 * fit.rows["train"]
        ):
            ends = [
                f"{percent(count / fit.rows['train'])} {level}"
                for level, count in (counts[0], counts[-1])
            ]
            message = f"{variable.label} is {ends[0]} and {ends[1]}. See the error for each level."
            yield Note("lopsided", message, 0.25, column=variable.names[0])


def _overfit(found: ResidualSample) -> Iterator[Note]:
    fit = found.fit
    if "validation" not in fit.tallies:
        return
    train, validation = (fit.tallies[name].error for name in ("train", "validation"))
    linear = fit.design.family == "linear"
    losses = found.pearson**2 if linear else fit.family.losses(found.frame.response, found.expected)
    seen, new = losses[found.train & found.random], losses[found.validation & found.random]
    if len(new) < 5 or not validation > 1.3 * train:
        return
    new = np.minimum(new, np.sort(new)[-2])  # one far row is no sign of too many terms
    if linear:
        sure = (
            f_tail(
                new.mean() / seen.mean(), len(new), min(len(seen), int(fit.summary["df_residual"]))
            )
            < CHANCE / 10
        )
    else:
        sure = new.mean() - seen.mean() > 3.5 * np.sqrt(
            new.var() / len(new) + seen.var() / len(seen)
        )
    if sure:
        message = f"Validation {fit.family.error_name} is {validation / train:.1f} times training's. Try fewer terms."
        yield Note("overfit", message, 0.55)
