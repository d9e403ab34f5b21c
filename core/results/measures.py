"""How well a model predicts each set of rows, and what must be known to read the figures."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from ..design.encoding import Design
from ..families.confusion import Confusion
from ..families.tallies import Tally
from ..models.crossval import CrossValidation
from ..models.fit import Fit
from ..models.model import Model
from ..notes import counted, figure, percent
from .lambda_path import penalty_phrase
from .numbers import compact, decimals, p_phrase
from .table import Table, TableColumn, Tone

Metrics = Mapping[str, Mapping[str, float]]  # by set of rows, then by measure
SET_NAMES = {
    "train": "training",
    "validation": "validation",
    "cv": "cross-validation",
    "test": "test",
}

# A family shows those of these that its tally has, in this order.
_MEASURES = (
    TableColumn("rmse", "RMSE", (), digits=5),
    TableColumn("mse", "MSE", (), spare=2),
    TableColumn("mae", "MAE", ()),
    TableColumn("r2", "R²", (), kind="decimals", digits=3),
    TableColumn("pseudo_r2", "pseudo R²", (), kind="decimals", digits=3, spare=3),
    TableColumn("deviance", "deviance", ()),
    TableColumn("error_rate", "error", (), kind="percent"),
    TableColumn("majority_error_rate", "majority", (), kind="percent"),
    TableColumn("precision", "prec.", (), kind="decimals", digits=3),
    TableColumn("recall", "recall", (), kind="decimals", digits=3),
    TableColumn("specificity", "spec.", (), kind="decimals", digits=3, spare=1),
    TableColumn("f1", "F1", (), kind="decimals", digits=3, spare=2),
    TableColumn("auc", "AUC", (), kind="decimals", digits=3),
    TableColumn("log_loss", "log loss", (), kind="decimals", digits=3),
)


def all_metrics(fit: Fit, cv: CrossValidation | None) -> dict[str, dict[str, float]]:
    found = fit.metrics | ({"cv": cv.tally.metrics(fit.spec.cutoff)} if cv else {})
    return {name: found[name] for name in SET_NAMES if name in found}


def measure_table(metrics: Metrics, title: str = "Error") -> Table:
    """A row for each set of rows, and a column for each measure that the family has."""
    columns = [
        replace(measure, cells=[found[measure.key] for found in metrics.values()])
        for measure in _MEASURES
        if all(measure.key in found for found in metrics.values())
    ]
    return Table([TableColumn("set", "", list(metrics), kind="name"), *columns], title)


def error_table(
    fit: Fit, metrics: Metrics, changes: Mapping[str, float], shown: str = "", narrow: bool = False
) -> Table:
    """The measures as the Model view has them, with each error's change from the last model.

    `shown` names the set that is charted.
    """
    bold: list[Tone] = ["bold" if name == shown else "" for name in metrics]
    table = measure_table(metrics).changed("set", tone=bold).changed("rmse", digits=4)
    if narrow:
        table = table.changed("mae", kind="compact").changed("mse", kind="compact")
    if fit.family.is_gaussian:
        table = _with_adjusted_r2(table, fit, metrics)
    moves = [_change(changes.get(name, 0.0), found) for name, found in metrics.items()]
    if not any(moves):
        return table
    tones: list[Tone] = ["good" if move and move < 0 else "bad" for move in moves]
    columns = list(table.columns)
    heads = [column.head for column in columns]
    name = fit.family.error_name
    place = heads.index(name) + 1 if name in heads else len(heads)
    columns.insert(place, TableColumn("change", "", moves, kind="signed", digits=2, tone=tones))
    return replace(table, columns=columns)


def _change(change: float, found: Mapping[str, float]) -> float | None:
    return change if abs(change) > 1e-9 * found.get("rmse", 1) else None


def _on_own_scale(design: Design) -> bool:
    """Whether the fit's R² is the one that is measured on the training rows."""
    return design.formula.intercept and not (design.scale.gives_medians or design.weights)


def _with_adjusted_r2(table: Table, fit: Fit, metrics: Metrics) -> Table:
    """On the training rows the pseudo R² only repeats R², so the adjusted R² takes its place."""
    written = {name: f"pseudo {decimals(found['pseudo_r2'])}" for name, found in metrics.items()}
    if _on_own_scale(fit.design) and "adj_r2" in fit.summary and "train" in written:
        written["train"] = f"adjusted {decimals(fit.summary['adj_r2'])}"
    return table.changed("pseudo_r2", head="", kind="text", spare=0, written=[*written.values()])


def confusion_table(design: Design, found: Mapping[str, float], head: str = "") -> Table:
    """Observed classes down, and predicted classes across."""
    assert design.classes
    yes = design.classes.positive
    no = design.classes.negative
    width = len(f"{max(found[key] for key in ('tp', 'fp', 'tn', 'fn')):,}")

    def said(level: str, keys: tuple[str, str], tones: list[Tone]) -> TableColumn:
        return TableColumn(
            f"predicted_{level}",
            f"said {level}",
            [found[key] for key in keys],
            kind="count",
            least=width + 3,
            tone=tones,
            written=[f"{key.upper()} {found[key]:>{width},}" for key in keys],
        )

    observed = TableColumn(
        "observed", head, [yes, no], kind="text", least=10, written=[f"is {yes}", f"is {no}"]
    )
    return Table(
        [
            observed,
            said(yes, ("tp", "fp"), ["good", "bad"]),
            said(no, ("fn", "tn"), ["bad", "good"]),
        ]
    )


def class_table(tally: Confusion, head: str = "") -> Table:
    """The confusion matrix of several classes: observed down, and predicted across."""
    levels = tally.levels
    corner = f"{head}  is ↓ said →".strip()
    columns = [TableColumn("observed", corner, levels, kind="name", least=len(corner))]
    for place, level in enumerate(levels):
        counts = tally.counts[:, place].tolist()
        tones: list[Tone] = ["bad" if count else "dim" for count in counts]
        tones[place] = "good"
        key = f"predicted_{level}"
        columns.append(TableColumn(key, level, counts, kind="count", least=4, tone=tones))
    return Table(columns)


def confusion_of(model: Fit | Model, tally: Tally, head: str = "") -> Table:
    """For any model whose family classifies."""
    if isinstance(tally, Confusion):
        return class_table(tally, head)
    return confusion_table(model.design, tally.metrics(model.spec.cutoff), head)


def class_phrase(model: Fit | Model) -> str:
    """Names the positive class or the baseline class, for a model that has one."""
    design = model.design
    if model.family.levels:
        return f"{design.target.label}, against {model.family.levels[0]}"
    if design.classes is None:
        return ""
    phrase = f"{design.target.label} = {design.classes.positive}"
    if not model.family.has_threshold:
        return phrase
    cost = f", miss cost {model.spec.miss_cost:g}" if model.spec.miss_cost else ""
    return f"{phrase} at p ≥ {figure(model.spec.cutoff, 3)}{cost}"


def summary_items(fit: Fit) -> list[str]:
    """The fit's own figures in few words, the most needed first."""
    summary = fit.summary
    items = [penalty_phrase(fit)] if fit.spec.penalty else []
    if "within_r2" in summary:
        items.append(f"within R² {decimals(summary['within_r2'])}")
    for part in summary.get("variances", ())[:-1]:  # the last is the residual's, as is sigma
        items.append(f"var({part['name']}) {figure(part['variance'])} ({percent(part['share'])})")
    if "sigma" in summary:
        items.append(f"resid. se {figure(summary['sigma'])} on {figure(summary['df_residual'])} df")
    if "f" in summary and summary["df_model"]:
        write = compact if summary["f"] >= 1e6 else figure
        items.append(f"F {write(summary['f'])} ({p_phrase(summary['f_p_value'])})")
    labels = {
        "deviance": "deviance",
        "theta": "theta",
        "dispersion": "dispersion",
        "aic": "AIC",
        "bic": "BIC",
        "null_deviance": "null",
    }
    return items + [
        f"{label} {figure(summary[key], 5 if key in ('aic', 'bic') else 4)}"
        for key, label in labels.items()
        if key in summary
    ]


def caveats(fit: Fit, with_cv: bool) -> list[str]:
    """What must be known to read the errors rightly, in few words."""
    design = fit.design
    chosen = fit.spec.chosen_by
    found = []
    if excluded := fit.rows["excluded_held_out"]:
        found.append(f"{counted(excluded, 'held-out row')} excluded")
    if chosen and chosen.by == "validation":
        found.append("validation chose this model, so it is optimistic")
    if with_cv and fit.spec.tuned and not chosen:
        found.append("cv is optimistic, as terms were picked on its rows")
    if design.scale.gives_medians:
        found.append(f"{design.predicts}s, in units of {design.target.label}")
    if "adj_r2" in fit.summary and not _on_own_scale(design):
        kind = "weighted" if design.weights else "fitted-scale"
        kind = kind if design.formula.intercept else "uncentred"
        adjusted = decimals(fit.summary["adj_r2"])
        found.append(f"{kind} R² {decimals(fit.summary['r2'])}, adjusted {adjusted}")
    if design.weights:
        found.append("errors are unweighted")
    if fit.spec.cluster:
        found.append(f"errors clustered by {fit.spec.cluster}")
    elif fit.spec.robust:
        found.append("HC3 errors")
    return found


def fold_phrase(cv: CrossValidation, error_name: str) -> str:
    phrase = f"{cv.folding} cv: {error_name} {figure(cv.tally.error)}"
    if 1 < len(cv.fold_errors) < cv.tally.rows:
        phrase += f", sd {figure(cv.spread, 3)} over the folds"
    return phrase + ("; the search was repeated in each fold." if cv.searched else ".")
