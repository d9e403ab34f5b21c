"""The Model view's lines of error, for each set of rows, with the change from the last model."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress

from ...core.errors import FitbenchError
from ...core.models.fit import Fit
from ...core.notes import counted, figure
from ..render.grid import Col, grid
from ..render.lines import Line, Span, flow, wrap
from ..render.models import Metrics, all_metrics, class_phrase, metric_columns, summary_items
from ..render.numbers import compact, decimals, signed
from ..state.tasks import Pending
from ..widgets.pane import Pane, inset

ROOMY = 30


class ErrorsPane(Pane):
    name = "Error"

    def metrics(self) -> Metrics:
        results, cv = self.app.results, None
        with suppress(Pending, FitbenchError):
            cv = results.cv() if results.wants_cv else None
        return all_metrics(results.fit, cv)

    def caveats(self, width: int) -> list[Line]:
        words = "; ".join(_caveats(self.app.results.fit, "cv" in self.metrics()))
        return wrap(words, width - 1, "warn") if words else []

    def height(self, width: int, height: int) -> int:
        self.titled = height >= ROOMY
        fit = self.app.results.fit
        return (
            len(self.metrics())
            + 1
            + self.titled
            + (fit.family.has_threshold)
            + len(self.caveats(width))
        )

    def draw(self, width: int, height: int) -> list[Line]:
        fit, metrics, changes = self.app.results.fit, self.metrics(), self.app.results.changes()
        shown = self.app.results.shown_set
        names = Col("", [(name, "bold" if name == shown else "") for name in metrics], left=True)
        change = Col(
            "", [_change(changes.get(name, 0.0), found) for name, found in metrics.items()]
        )
        summary: list[Line] = [[(item, "")] for item in summary_items(fit)]
        if fit.design.classes:
            summary.insert(0, [(class_phrase(fit.design, fit.spec), "accent")])
        changed = [change] if any(text for text, _ in change.spans) else []
        if fit.family.has_threshold:
            table = grid([names, *metric_columns(metrics)[1:], *changed], width - 1, tight=True)
        else:
            table = grid([names, *_linear_columns(fit, metrics, changed, width < 84)], width - 1)[
                1:
            ]
        return inset([*table, flow(summary, width - 1), *self.caveats(width)])


def _change(change: float, found: Mapping[str, float]) -> Span:
    if not abs(change) > 1e-9 * found.get("rmse", 1):
        return "", ""
    return signed(change, 2), "good" if change < 0 else "bad"


def _linear_columns(fit: Fit, metrics: Metrics, change: list[Col], narrow: bool) -> list[Col]:
    def labelled(label: str, key: str, write: Callable[[float], str], spare: int = 0) -> Col:
        texts = [write(found[key]) for found in metrics.values()]
        return Col("", [f"{label} {text:>{max(map(len, texts))}}" for text in texts], spare=spare)

    own = (
        fit.design.scale.kind == "identity"
        and fit.design.formula.intercept
        and not fit.design.weights
    )
    last = {name: f"pseudo {decimals(found['pseudo_r2'])}" for name, found in metrics.items()}
    last |= {"train": f"adjusted {decimals(fit.summary['adj_r2'])}"} if own else {}
    write = compact if narrow else figure
    errors = (
        labelled("RMSE", "rmse", figure),
        *change,
        labelled("MAE", "mae", write),
        labelled("MSE", "mse", write, 1),
    )
    return [*errors, labelled("R²", "r2", decimals), Col("", list(last.values()), left=True)]


def _caveats(fit: Fit, with_cv: bool) -> list[str]:
    """What must be known to read the figures rightly."""
    design, chosen, found = fit.design, fit.spec.chosen_by, []
    if excluded := fit.rows["excluded_held_out"]:
        found.append(f"{counted(excluded, 'held-out row')} excluded")
    if chosen and chosen.by == "validation":
        found.append("validation chose this model, so it is optimistic")
    if with_cv and fit.spec.tuned and not chosen:
        found.append("cv is optimistic, as terms were picked on its rows")
    if design.scale.gives_medians:
        found.append(f"medians, in units of {design.target.label}")
    if not fit.family.has_threshold and (
        design.scale.gives_medians or design.weights or not design.formula.intercept
    ):
        kind = (
            "uncentred"
            if not design.formula.intercept
            else "weighted"
            if design.weights
            else "fitted-scale"
        )
        found.append(
            f"{kind} R² {decimals(fit.summary['r2'])}, adjusted {decimals(fit.summary['adj_r2'])}"
        )
    return (
        found + ["errors are unweighted"] * bool(design.weights) + ["HC3 errors"] * fit.spec.robust
    )
