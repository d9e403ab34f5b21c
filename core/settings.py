"""The user's choices, as frozen values that can be saved.

Nothing here imports numpy, because the app starts on these.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from .errors import FitbenchError

ColumnType = Literal["number", "binary", "category", "date", "text", "id"]


@dataclass(frozen=True)
class Reading:
    """Overrules for the reader. Whatever is left as None is judged from the file."""

    separator: str | None = None  # one character, or "tab" or "space"
    decimal: Literal[".", ","] | None = None
    encoding: str | None = None
    header: int | None = None  # the header's line, from 1; 0 for a file with no header
    missing: tuple[str, ...] = ()  # further marks for missing, in every column
    not_missing: tuple[str, ...] = ()  # usual marks that are values here, such as NA for Namibia
    day_first: bool | None = None
    keep_case: bool = False
    sheet: str | None = None  # a name, or a position from 1
    types: tuple[tuple[str, ColumnType], ...] = ()
    year_first: bool = False  # 24-01-31 is in 2024
    literal: bool = False  # subtotals are rows, "Lund." is a level, and 20240131 is a number
    table: int | None = None  # which of a file's tables, from 1; 0 reads the whole file as one
    keep_totals: bool = False  # rows that add up the rows above are data too
    drop_last_total: bool = False  # last rows called Total or Mean go, even if they do not add up
    skip_rows: tuple[int, ...] = ()  # that are no data; from 1, counted before any is left out

    @property
    def numbering(self) -> tuple[object, ...]:
        """The settings that decide which lines are rows, and so which number each row has."""
        totals = (self.literal, self.keep_totals, self.drop_last_total, self.skip_rows)
        return (self.header, self.sheet, self.separator, self.table, *totals)


Sampler = Literal["r", "r-old", "hash"]
SplitMethod = Literal["random", "stratified", "grouped", "in-order", "column"]


@dataclass(frozen=True)
class Split:
    shares: tuple[float, float, float] = (70, 15, 15)
    seed: int = 42
    sampler: Sampler | None = None  # None until the number of rows settles it
    method: SplitMethod = "random"
    column: str | None = None  # the strata, the groups, the time or the partition itself
    files_alike: bool = False  # each stacked file is split as if it were the only one

    @property
    def shares_text(self) -> str:
        return "/".join(f"{share:g}" for share in self.shares)

    def __str__(self) -> str:
        drawn = f"{self.shares_text}  seed {self.seed}"
        ordered_by = f" of {self.column}" if self.column else ""
        return {
            "random": f"{drawn}  {self.sampler or ''}".rstrip(),
            "stratified": f"{drawn}  stratified by {self.column}",
            "grouped": f"{drawn}  grouped by {self.column}",
            "in-order": f"{self.shares_text}  in order{ordered_by}",
            "column": f"read from {self.column}",
        }[self.method]


def parse_shares(text: str) -> tuple[float, float, float]:
    hint = "Give percentages for training/validation/test, such as 70/15/15 or 90/10."
    try:
        shares = [float(word.strip().removesuffix("%")) for word in text.split("/")]
    except ValueError:
        raise FitbenchError(f"The split {text!r} is not a list of numbers.", hint) from None
    if (
        len(shares) > 3
        or not all(0 <= share <= 100 for share in shares)
        or abs(sum(shares) - 100) > 1e-9
    ):
        raise FitbenchError(f"The split {text} is not up to three shares that add up to 100.", hint)
    if shares[0] == 0:
        raise FitbenchError(f"The split {text} leaves no training rows.", hint)
    train, validation, test = [*shares, 0.0, 0.0][:3]
    return train, validation, test


StepKind = Literal["edit", "exclude", "where", "derive", "fill", "baseline"]


@dataclass(frozen=True)
class Step:
    """One step of a cleaning recipe."""

    kind: StepKind
    column: str = ""
    value: str = ""  # a cell, a condition, an expression, a baseline, or "mode" for a fill
    row: int = 0  # counted from 1

    @property
    def fills_predictors(self) -> bool:
        """`--fill .` changes no column: each model puts its predictors with holes in fill()."""
        return self.kind == "fill" and self.column == "."

    @property
    def fills_column(self) -> bool:
        return self.kind == "fill" and not self.fills_predictors

    def __str__(self) -> str:
        if self.fills_predictors:
            return "put every predictor that has holes in fill()"
        return {
            "edit": f"set {self.column} in row {self.row:,} to {self.value or 'missing'}",
            "exclude": f"exclude row {self.row:,}",
            "where": f"keep rows where {self.value}",
            "derive": f"add {self.column} = {self.value}",
            "fill": f"fill missing {self.column} from the training rows",
            "baseline": f"make {self.value} the baseline of {self.column}",
        }[self.kind]


FamilyName = Literal["linear", "logistic", "poisson", "negbin", "gamma", "multinomial"]
Method = Literal["forward", "backward", "stepwise", "exhaustive"]
Criterion = Literal["cp", "aic", "bic", "adj-r2", "p", "validation", "cv"]


@dataclass(frozen=True)
class Search:
    """A variable selection among the terms of `candidates`, a formula."""

    candidates: str
    method: Method = "stepwise"
    by: Criterion = "aic"
    forced: tuple[str, ...] = ()
    max_size: int | None = None
    folds: int = 10

    def __str__(self) -> str:
        return f"{self.method} search by {self.by}"


PenaltyKind = Literal["lasso", "ridge", "elastic", "shrink"]


@dataclass(frozen=True, kw_only=True)
class Penalty:
    kind: PenaltyKind
    strength: float | Literal["min", "1se"] = "min"  # lambda, or the rule that chooses it
    alpha: float = 0.5  # the lasso's share of an elastic net

    def __post_init__(self) -> None:
        if self.strength not in ("min", "1se") and not (
            isinstance(self.strength, int | float) and 0 < self.strength < 1e100
        ):
            message = f"Lambda cannot be {self.strength}."
            raise FitbenchError(message, "Give a number above 0, min or 1se.")
        if not 0 <= self.alpha <= 1:
            message = f"Alpha cannot be {self.alpha:g}."
            raise FitbenchError(message, "Give 0 (ridge) to 1 (lasso).")

    @property
    def lasso_share(self) -> float:
        """glmnet's alpha."""
        return {"lasso": 1.0, "elastic": self.alpha}.get(self.kind, 0.0)

    def __str__(self) -> str:
        return f"elastic net (alpha {self.alpha:g})" if self.kind == "elastic" else self.kind


def changed_penalty(
    base: Penalty | None,
    kind: PenaltyKind | Literal["none"] | None,
    strength: float | str | None = None,
    alpha: float | None = None,
) -> Penalty | None:
    """`base` with whatever is given laid over it. A strength may be a number as it was typed."""
    penalty = base
    if kind is not None and (base is None or base.kind != kind):
        penalty = None if kind == "none" else Penalty(kind=kind)
    if strength is not None:
        if penalty is None or penalty.kind == "shrink":
            message = "Lambda is the strength of a lasso, ridge or elastic net."
            raise FitbenchError(message, "Choose one as the penalty, or leave lambda out.")
        with suppress(ValueError):
            strength = float(strength)
        penalty = replace(penalty, strength=cast(Any, strength))
    if alpha is not None:
        if penalty is None or penalty.kind != "elastic":
            message = "Alpha is the lasso's share of an elastic net."
            raise FitbenchError(message, "Choose elastic as the penalty, or leave alpha out.")
        penalty = replace(penalty, alpha=alpha)
    return penalty


@dataclass(frozen=True, kw_only=True)
class BuildStep:
    move: str  # one word, such as "curves"
    detail: str
    terms: int  # that the model then has
    error: float | None  # leaving one training row out at a time; None if it has no finite value
    gain: float  # the share by which that fell


@dataclass(frozen=True, kw_only=True)
class BuildReport:
    formula: str  # that it made
    family: FamilyName  # that it chose
    asked_family: FamilyName | None
    rows: int  # that were searched
    steps: tuple[BuildStep, ...]
    leaks: tuple[str, ...] = ()  # columns that give the response away
    beats_the_mean: bool = True  # clearly


@dataclass(frozen=True)
class Spec:
    """What to fit."""

    formula: str
    family: FamilyName | None = None  # None: as the response suggests
    positive: str | None = None
    weights: str | None = None
    robust: bool = False
    threshold: float | None = None  # wins over the miss cost's
    miss_cost: float | None = None
    chosen_by: Search | None = None
    tuned: bool = (
        False  # its terms owe something to a search or an idea that cross-validation cannot repeat
    )
    penalty: Penalty | None = None
    cluster: str | None = None  # the column whose groups may have correlated errors
    predicts: Literal["median", "mean"] = "median"  # how a logged or rooted response comes back
    built_from: str | None = None  # the formula whose columns Build made this model from
    build_report: BuildReport | None = None

    def __post_init__(self) -> None:
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise FitbenchError(
                f"The threshold {self.threshold:g} is not a probability.", "Give 0 to 1."
            )
        if self.miss_cost is not None and not 0 < self.miss_cost < 1e12:
            message = f"A miss cannot cost {self.miss_cost:g} false alarms."
            raise FitbenchError(message, "Give a number above 0, such as 10.")

    @property
    def essence(self) -> Spec:
        """Without what leaves the estimates as they are."""
        return replace(self, threshold=None, miss_cost=None, robust=False, tuned=False)

    @property
    def as_built(self) -> BuildReport | None:
        """Build's report, unless the model has since been changed by hand."""
        report = self.build_report
        if report is None or not self.shrinks or self.predicts != "mean":
            return None
        return report if (report.formula, report.family) == (self.formula, self.family) else None

    @property
    def shrinks(self) -> bool:
        return self.penalty is not None and self.penalty.kind == "shrink"

    @property
    def cutoff(self) -> float:
        if self.threshold is not None:
            return self.threshold
        return 1 / (1 + (self.miss_cost or 1))


@dataclass(frozen=True)
class Folding:
    """A cross-validation. No folds means leave-one-out."""

    folds: int = 10
    repeats: int = 1

    def __str__(self) -> str:
        name = f"{self.folds}-fold" if self.folds else "leave-one-out"
        return f"{name} x {self.repeats}" if self.repeats > 1 else name
