"""The Model view's lines of error, for each set of rows, with the change from the last model."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress

from ...core.errors import FitbenchError
from ...core.models.fit import Fit
from ...core.notes import counted, figure
from ..app.tasks import Pending
from ..text.grid import Col, grid
from ..text.lines import Line, Span, flow
from ..text.models import Metrics, all_metrics, class_phrase, metric_columns, summary_items
from ..text.numbers import decimals, signed
from ..widgets.pane import Pane, inset

ROOMY = 30


class ErrorsPane(Pane):
    name = "Error"

    def metrics(self) -> Metrics:
        results, cv = self.app.results, None
        with suppress(Pending, FitbenchError):
            cv = results.cv() if results.wants_cv else None
        return all_metrics(results.fit, cv)

    def height(self, width: int, height: int) -> int:
        self.titled = height >= ROOMY
        fit = self.app.results.fit
        return len(self.metrics()) + 1 + self.titled + (fit.design.family == "logistic") + bool(_caveats(fit))

    def draw(self, width: int, height: int) -> list[Line]:
        fit, metrics, changes = self.app.results.fit, self.metrics(), self.app.results.changes()
        change = Col("", [_change(changes.get(name, 0.0), metrics[name]) for name in metrics], left=True)
        names = Col("", [(name, "bold" if name == self.app.results.shown_set else "") for name in metrics], left=True)
        summary: list[Line] = [[(item, "dim")] for item in summary_items(fit)]
        if fit.design.classes:
            summary.insert(0, [(class_phrase(fit.design, fit.spec), "accent")])
        changed = [change] * bool(change.width)
        if fit.design.family == "logistic":
            table = grid([names, *metric_columns(metrics)[1:], *changed], width - 1)
        else:
            table = grid([names, *_linear_columns(fit, metrics, changed)], width - 1)[1:]
        caveats: list[Line] = [[("; ".join(_caveats(fit)), "warn")]] if _caveats(fit) else []
        return inset([*table, flow(summary, width - 1), *caveats])


def _change(change: float, found: Mapping[str, float]) -> Span:
    if not abs(change) > 1e-9 * found.get("rmse", 1):
        return "", ""
    return f"({signed(change, 2)})", "good" if change < 0 else "bad"


def _linear_columns(fit: Fit, metrics: Metrics, change: list[Col]) -> list[Col]:
    def labelled(label: str, texts: list[str], spare: int = 0) -> Col:
        size = max(map(len, texts))
        return Col("", [f"{label} {text:>{size}}" for text in texts], spare=spare)

    own = fit.design.scale.kind == "identity" and fit.design.formula.intercept and not fit.design.weights
    fitted = f"adjusted {decimals(fit.summary['adj_r2'])}"
    last = [
        fitted if name == "train" and own else f"pseudo {decimals(found['pseudo_r2'])}"
        for name, found in metrics.items()
    ]
    rmse, mae, mse = ([figure(found[key]) for found in metrics.values()] for key in ("rmse", "mae", "mse"))
    r2 = labelled("R²", [decimals(found["r2"]) for found in metrics.values()])
    return [
        labelled("RMSE", rmse),
        *change,
        labelled("MAE", mae),
        labelled("MSE", mse, 1),
        r2,
        Col("", last, left=True),
    ]


def _caveats(fit: Fit) -> list[str]:
    """What must be known to read the figures rightly."""
    design, chosen, found = fit.design, fit.spec.chosen_by, []
    if excluded := fit.rows["excluded_held_out"]:
        found.append(f"{counted(excluded, 'held-out row')} excluded")
    if chosen and chosen.by == "validation":
        found.append("validation chose this model, so it is optimistic")
    if design.scale.gives_medians:
        found.append(f"medians, in units of {design.target.label}")
    if design.family == "linear" and (design.scale.gives_medians or design.weights or not design.formula.intercept):
        kind = "uncentred" if not design.formula.intercept else "weighted" if design.weights else "fitted-scale"
        found.append(f"{kind} R² {decimals(fit.summary['r2'])}, adjusted {decimals(fit.summary['adj_r2'])}")
    return found + ["HC3 errors"] * fit.spec.robust
