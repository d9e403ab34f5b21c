"""The fitting part of the scripts for absorbed effects and random intercepts.

Absorbed effects are swept out in a few lines, so that the scripts need no further package.
statsmodels' mixed models take no weights, so the Python script maximises REML itself.
"""

from __future__ import annotations

from .script_data import Sheet
from .script_text import comment

_R_ABSORBING = """\
frame <- model.frame(formula, train)
columns <- function(rows) {
    own <- model.frame(terms(frame), rows, xlev = .getXlevels(terms(frame), frame))
    offset <- if (is.null(model.offset(own))) 0 else model.offset(own)
    X <- model.matrix(terms(frame), own)[, -1, drop = FALSE]
    list(X = X, offset = offset, y = model.response(own) - offset)
}
raw <- with(columns(train), cbind(y, X))
swept <- raw
effects <- lapply(train[groups], function(codes) matrix(0, max(codes), ncol(raw)))
repeat {  # take out each grouping's means in turn, until none are left
    for (name in groups) {
        means <- rowsum(swept * weights, train[[name]]) / c(rowsum(weights, train[[name]]))
        swept <- swept - means[train[[name]], ]
        effects[[name]] <- effects[[name]] + means
    }
    if (all(colSums(means^2) <= 1e-26 * colSums(raw^2))) break
}
varies <- colSums(swept^2) > 1e-16 * colSums(raw^2)  # the effects swallow the others
x <- t(t(swept) * varies)[, -1, drop = FALSE]
slopes <- lm.wfit(x, swept[, 1], weights)$coefficients
x <- x[, !is.na(slopes), drop = FALSE] * sqrt(weights)
misses <- drop(swept[, 1] * sqrt(weights) - x %*% na.omit(slopes))
pulls <- if (ncol(x)) x %*% chol2inv(qr.R(qr(x, tol = 0))) else x"""

_R_ABSORBED_TABLE = """\
p <- 2 * pt(-abs(na.omit(slopes) / errors), df)
print(cbind(estimate = na.omit(slopes), std_error = errors, p), digits = 8)
predict_rows <- function(rows) {
    slopes[is.na(slopes)] <- 0
    parts <- lapply(groups, function(name) (effects[[name]] %*% c(1, -slopes))[rows[[name]]])
    with(columns(rows), drop(X %*% slopes) + offset) + Reduce(`+`, parts)
}"""

_PYTHON_ABSORBING = """\
X = X.drop(columns="(Intercept)")
swept = np.column_stack([y, X[train]])
sizes = np.abs(swept).max(axis=0)
effects = [np.zeros((own[train].max() + 1, swept.shape[1])) for own in codes]
while True:  # take out each grouping's means in turn, until none are left
    for own, total in zip(codes, effects):
        sums = [np.bincount(own[train], column * weights) for column in swept.T]
        means = (sums / np.bincount(own[train], weights)).T
        swept -= means[own[train]]
        total += means
    if np.all(np.abs(means) <= 1e-13 * sizes):
        break
x = swept[:, 1:] * weights[:, None] ** 0.5
pulls = np.linalg.pinv(x / sizes[1:]).T / sizes[1:]
slopes = (swept[:, 0] * weights**0.5) @ pulls
misses = swept[:, 0] * weights**0.5 - x @ slopes"""

_PYTHON_ABSORBED_TABLE = """\
p = 2 * stats.t.sf(np.abs(slopes / errors), df)
table = {"estimate": slopes, "std_error": errors, "p": p}
print(pd.DataFrame(table, X.columns).to_string(float_format="{:.8g}".format))
parts = [(total @ np.append(1, -slopes))[own] for own, total in zip(codes, effects)]
fitted = X @ slopes + offset + sum(parts)"""

_PYTHON_REML = '''\
counts = [own[train].max() + 1 for own in codes]
dummies = [sparse.eye_array(n + 1, n, format="csr")[own] for own, n in zip(codes, counts)]
Z = sparse.hstack(dummies, format="csr")  # a new level has no column, so its effect is 0
size = X[train].abs().max().to_numpy()
xy = np.column_stack([X[train] / size, y]) * weights[:, None] ** 0.5
z = sparse.diags_array(weights**0.5) @ Z[np.flatnonzero(train)]
df = len(y) - len(size)


def solved(log_ratios):
    """The REML criterion, R of the columns under GLS, and their effects."""
    spread = np.repeat(np.exp(log_ratios / 2), counts)
    scaled = z @ sparse.diags_array(spread)
    system = (scaled.T @ scaled + sparse.eye_array(len(spread))).tocsc()
    factor = splu(system, "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    effects = factor.solve(scaled.T @ xy)
    R = np.linalg.qr(np.vstack([xy - scaled @ effects, effects]), mode="r")
    logs = np.log(R.diagonal() ** 2)
    criterion = np.log(factor.U.diagonal()).sum() + logs[:-1].sum() + df * logs[-1]
    return criterion, R, effects * spread[:, None]


start = np.zeros(len(codes)) + 0.5
best = optimize.minimize(lambda v: solved(v)[0], start, method="Nelder-Mead", tol=1e-7).x
_, R, effects = solved(best)
root = np.linalg.inv(R[:-1, :-1])
slopes = root @ R[:-1, -1]
residual = R[-1, -1] ** 2 / df
errors = np.sqrt(residual * (root**2).sum(axis=1))
# For Satterthwaite's degrees of freedom, export the R script.
table = {"estimate": slopes / size, "std_error": errors / size}
print(pd.DataFrame(table, X.columns).to_string(float_format="{:.8g}".format))
print(pd.Series(np.append(np.exp(best), 1) * residual, [*groups, "Residual"], name="variance"))
fitted = X @ (slopes / size) + offset + Z @ (effects @ np.append(-slopes, 1))'''


def r_grouped_fit(sheet: Sheet) -> tuple[list[str], str]:
    """The lines that follow the fixed terms' `formula`, and the code that predicts `rows`."""
    if not sheet.fit.design.formula.absorbed:
        terms = " + ".join(f"(1 | {name})" for name in sheet.groups)
        weights = f", weights = {sheet.weights}" if sheet.weights else ""
        lines = [
            "library(lmerTest)",
            f"fit <- lmer(update(formula, . ~ . + {terms}), data = train{weights})",
            "print(summary(fit), digits = 7, correlation = FALSE)",
        ]
        return lines, "predict(fit, rows, allow.new.levels = TRUE)"
    if sheet.cluster:
        errors = f"sqrt(colSums(rowsum(pulls * misses, train${sheet.cluster})^2) * scale)"
        variance = [*_cluster_scale(sheet, "<-"), f"errors <- {errors}"]
    elif sheet.fit.spec.robust:
        variance = [
            "# HC3. A row that fixes its own prediction has no pull.",
            "room <- 1 - rowSums(pulls * x) - weights / ave(weights, train[[groups]], FUN = sum)",
            "errors <- sqrt(colSums((pulls * misses / pmax(room, 1e-8))^2))",
        ]
    else:
        variance = ["errors <- sqrt(colSums(pulls^2) * sum(misses^2) / df)"]
    lines = [
        f"groups <- c({_quoted(sheet.groups)})",
        f"weights <- {f'train${sheet.weights}' if sheet.weights else 'rep(1, nrow(train))'}",
        _R_ABSORBING,
        _df_line(sheet, "<-"),
        *variance,
        _R_ABSORBED_TABLE,
    ]
    return lines, "predict_rows(rows)"


def python_grouped_imports(sheet: Sheet) -> list[str]:
    scipy = ["from scipy import optimize, sparse", "from scipy.sparse.linalg import splu"]
    if sheet.fit.design.formula.absorbed:
        scipy = ["from scipy import stats"]
    return ["import numpy as np", "import pandas as pd", *scipy]


def python_grouped_fit(sheet: Sheet) -> list[str]:
    """The lines that follow `X`. They leave every row's prediction in `fitted`."""
    offsets = " + ".join(f'data["{offset.columns[0]}"]' for offset in sheet.offsets)
    weights = f'data["{sheet.weights}"][train].to_numpy()' if sheet.weights else "np.ones(len(y))"
    lines = [
        f"groups = [{_quoted(sheet.groups)}]",
        "codes = [data[name].to_numpy(int) - 1 for name in groups]",
        f"offset = {offsets or 0}",
        f'y = (data["{sheet.response}"] - offset)[train].to_numpy(float)',
        f"weights = {weights}",
    ]
    if not sheet.fit.design.formula.absorbed:
        return [*lines, _PYTHON_REML]
    if sheet.cluster:
        variance = [
            *_cluster_scale(sheet, "="),
            f'clusters = data["{sheet.cluster}"][train].to_numpy()',
            "sums = pd.DataFrame(pulls * misses[:, None]).groupby(clusters).sum().to_numpy()",
            "errors = np.sqrt((sums**2).sum(axis=0) * scale)",
        ]
    elif sheet.fit.spec.robust:
        variance = [
            "# HC3. A row that fixes its own prediction has no pull.",
            "totals = np.bincount(codes[0][train], weights)[codes[0][train]]",
            "room = 1 - (pulls * x).sum(axis=1) - weights / totals",
            "errors = np.sqrt((misses / room.clip(1e-8)) ** 2 @ pulls**2)",
        ]
    else:
        variance = ["errors = np.sqrt((pulls**2).sum(axis=0) * (misses @ misses) / df)"]
    return [*lines, _PYTHON_ABSORBING, _df_line(sheet, "="), *variance, _PYTHON_ABSORBED_TABLE]


def _quoted(names: list[str]) -> str:
    return ", ".join(f'"{name}"' for name in names)


def _df_line(sheet: Sheet, assign: str) -> str:
    meaning = "the clusters less one" if sheet.cluster else "the rows less the slopes and effects"
    return f"df {assign} {sheet.fit.covariance.estimates.df}  # {meaning}"


def _cluster_scale(sheet: Sheet, assign: str) -> list[str]:
    rows = sheet.fit.rows["train"]
    spent = sheet.fit.covariance.parameters_counted
    return [
        comment("G/(G-1) (N-1)/(N-K), where K leaves out the effects that clusters contain."),
        f"scale {assign} (df + 1) / df * ({rows} - 1) / ({rows} - {spent})",
    ]
