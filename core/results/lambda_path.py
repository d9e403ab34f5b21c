"""A lasso, ridge or elastic net: its lambda in words, and its path as tables and charts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from ..estimators.net.elastic_net import NetEstimated
from ..estimators.net.lambda_path import RULES, LambdaPath
from ..models.fit import Fit
from ..notes import counted, figure
from ..table import Floats
from .coefficients import coefficient_table
from .plot import Axis, Plot, Series, extent
from .table import Table, TableColumn, Tone

MOST_DRAWN = 40  # coefficients
MOST_ZEROS_LISTED = 20
_NAMED_TONES: tuple[Tone, ...] = ("accent", "good", "warn")
_DEPTH = "-log10(lambda)"


def path_of(fit: Fit) -> LambdaPath | None:
    return fit.estimated.path if isinstance(fit.estimated, NetEstimated) else None


def penalty_phrase(fit: Fit) -> str:
    """In few words; empty for a model with no penalty."""
    if not isinstance(fit.estimated, NetEstimated):
        return str(fit.spec.penalty or "")
    return f"{fit.spec.penalty}, lambda {figure(fit.estimated.strength)}"


def penalty_sentences(fit: Fit) -> list[str]:
    estimated = fit.estimated
    if not isinstance(estimated, NetEstimated):
        return []
    lines = []
    if path := estimated.path:
        folds = counted(len(path.fold_weights), "forward fold" if path.forward else "fold")
        rule = estimated.penalty.strength
        both = ", ".join(f"{one} {figure(path.strengths[path.place(one)])}" for one in RULES)
        lines.append(f"Lambda by {folds}: {both}; {rule} is used")
    if estimated.penalty.lasso_share:
        kept = np.count_nonzero(fit.estimates.slopes)
        lines.append(f"Coefficients that are not 0: {kept:,} of {fit.design.width:,}")
    if estimated.spread_is_out_of_fold:
        lines.append("The residual standard error comes from out-of-fold errors")
    return lines


def printed_coefficients(fit: Fit) -> Table:
    """Without the zeros, where so many were dropped that they would bury the others."""
    coefficients = coefficient_table(fit)
    kept = [place for place, row in enumerate(fit.coefficients) if row.estimate]
    dropped = len(coefficients) - len(kept)
    if not isinstance(fit.estimated, NetEstimated) or dropped <= MOST_ZEROS_LISTED:
        return coefficients
    footnotes = [f"The other {dropped:,} are 0.", *coefficients.footnotes]
    return replace(coefficients.taking(kept), footnotes=footnotes)


def penalty_json(fit: Fit) -> dict[str, Any]:
    estimated = fit.estimated
    if not isinstance(estimated, NetEstimated):
        return {}
    found: dict[str, Any] = {"lambda": estimated.strength, "alpha": estimated.penalty.lasso_share}
    if path := estimated.path:
        found |= {f"lambda_{rule}": float(path.strengths[path.place(rule)]) for rule in RULES}
        found["path"] = path_table(path).records()
    return found


def path_table(path: LambdaPath) -> Table:
    columns = [
        TableColumn("lambda", "lambda", path.strengths.tolist()),
        TableColumn("size", "size", path.sizes, kind="count"),
        TableColumn("explained", "explained", path.explained.tolist(), kind="percent"),
        TableColumn("cv_deviance", "cv deviance", path.errors.tolist()),
        TableColumn("cv_se", "std. error", path.standard_errors.tolist()),
    ]
    return Table(columns, "Path")


# Charts, and one place on the path


def depths(path: LambdaPath) -> Floats:
    """Where each lambda is drawn. The penalty weakens to the right."""
    return -np.log10(path.strengths)


def shown_errors(fit: Fit, path: LambdaPath, standard_errors: int = 0) -> Floats:
    errors = np.maximum(path.errors + standard_errors * np.nan_to_num(path.standard_errors), 0)
    return np.sqrt(errors) if fit.family.is_gaussian else errors


def error_name(fit: Fit) -> str:
    return "cv RMSE" if fit.family.is_gaussian else "cv deviance"


def error_plot(fit: Fit, path: LambdaPath) -> Plot:
    """With a standard error either side. Errors far above the empty model's are not framed."""
    x = depths(path)
    errors = shown_errors(fit, path)
    low = shown_errors(fit, path, -1)
    high = shown_errors(fit, path, 1)
    sane = errors <= 2 * errors[0]
    span = extent(low[sane], high[sane])
    series = [
        Series(x, low, "line", tone="dim", label="± 1 se"),
        Series(x, high, "line", tone="dim"),
        *(_upright(float(x[path.place(rule)]), span) for rule in RULES),
        Series(x, errors, "line"),
    ]
    name = error_name(fit)
    return Plot(series, Axis(_DEPTH), Axis(name, span), title="Error against lambda")


def coefficient_plot(fit: Fit, path: LambdaPath, place: int) -> Plot:
    """The coefficients that are largest at this place are named, and the others are faint."""
    x = depths(path)
    sized = path.parameters[:, 1:] * path.scales
    ever = np.abs(sized).max(axis=0, initial=0)
    order = np.lexsort((-ever, -np.abs(sized[place])))
    drawn = order[ever[order] > 0][:MOST_DRAWN]
    named = [
        Series(x, sized[:, column], "line", tone=tone, label=fit.design.names[column])
        for column, tone in zip(drawn, _NAMED_TONES, strict=False)
    ]
    faint = [Series(x, sized[:, column], "line", tone="dim") for column in drawn[len(named) :]]
    span = extent(sized.ravel())
    series = [*faint, _upright(float(x[place]), span), *named]
    return Plot(series, Axis(_DEPTH, extent(x)), Axis("per sd", span), title="Coefficient paths")


def path_charts(fit: Fit) -> dict[str, Callable[[], Plot]]:
    """By name. There are none unless lambda was chosen by folds."""
    estimated = fit.estimated
    if not isinstance(estimated, NetEstimated) or not (path := estimated.path):
        return {}
    return {
        "Error against lambda": partial(error_plot, fit, path),
        "Coefficient paths": partial(coefficient_plot, fit, path, path.nearest(estimated.strength)),
    }


def _upright(x: float, span: tuple[float, float]) -> Series:
    return Series(np.array([x, x]), np.array(span), "line", tone="dim", frames=False)


def place_phrase(fit: Fit, path: LambdaPath, place: int) -> str:
    rules = " and ".join(rule for rule in RULES if path.place(rule) == place)
    strength = figure(path.strengths[place]) + (f" ({rules})" if rules else "")
    return f"lambda {strength}, {error_name(fit)} {figure(shown_errors(fit, path)[place])}"


def place_table(fit: Fit, path: LambdaPath, place: int) -> Table:
    """The coefficients that are not 0, the largest first."""
    slopes = path.parameters[place, 1:]
    sized = slopes * path.scales
    order = np.argsort(-np.abs(sized), kind="stable")[: np.count_nonzero(slopes)]
    columns = [
        TableColumn("name", "", [fit.design.names[column] for column in order], kind="name"),
        TableColumn("estimate", "estimate", slopes[order].tolist()),
        TableColumn("per_sd", "per sd", sized[order].tolist()),
    ]
    return Table(columns, f"Kept {len(order):,} of {len(slopes):,}")
