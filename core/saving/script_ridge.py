"""Scripts for a model with penalised terms, in R and in Python.

No one library has these penalties, so each script takes the strengths that fitbench learned, and
solves the ridge regression itself. The columns of a smooth are in the data file.
"""

from __future__ import annotations

from itertools import groupby

from ..design.encoding import Coding
from ..estimators.penalised_terms.penalised import PenalisedEstimated
from . import script_python, script_r
from .script_data import Sheet
from .script_text import filled, preamble

_ABOUT = [
    "# Each column's ridge penalty, as fitbench learned it by marginal likelihood. The fit",
    "# minimises the deviance plus the sum of each penalty times its squared coefficient.",
]
_CLASSES = "# No class is special: their effects are independent, and measured from the first's."

_PYTHON_STEPS = """\
mean = family.starting_mu(y)
linear = family.link(mean)
for _ in range(100):  # penalised iteratively reweighted least squares
    working = linear - offset[train] + (y - mean) * family.link.deriv(mean)
    weighted = x.T * (weights * family.weights(mean))
    estimate = solve(weighted @ x + np.diag(penalty), weighted @ working)
    before, linear = linear, x @ estimate + offset[train]
    mean = family.link.inverse(linear)
    if np.abs(linear - before).max() <= 1e-9 * np.abs(linear).max():
        break
print(pd.Series(estimate, X.columns).to_string(float_format="{:.8g}".format))
fitted = pd.Series(family.link.inverse(X.to_numpy() @ estimate + offset), X.index)"""

_PYTHON_CLASS_STEPS = """\
count = len(classes) - 1
ridge = np.kron(np.linalg.inv((np.eye(count) + 1) / 2), np.diag(penalty))
estimate = np.zeros((count, X.shape[1]))
for _ in range(100):  # Newton's method
    chances = softmax(np.insert(x @ estimate.T, 0, 0, axis=1), axis=1)[:, 1:].T
    score = (weights * (np.eye(count + 1)[1:, codes[train]] - chances)) @ x
    blocks = [
        [(x.T * (weights * p * ((j == k) - q))) @ x for k, q in enumerate(chances)]
        for j, p in enumerate(chances)
    ]
    step = solve(np.block(blocks) + ridge, score.ravel() - ridge @ estimate.ravel())
    estimate += step.reshape(estimate.shape)
    if np.abs(x @ step.reshape(estimate.shape).T).max() < 1e-8:
        break
print(pd.DataFrame(estimate.T, X.columns, classes[1:]).to_string())
odds = np.insert(X.to_numpy() @ estimate.T, 0, 0, axis=1)
fitted = pd.DataFrame(softmax(odds, axis=1), X.index)"""

_PYTHON_SOLVE = '''\

def solve(matrix, vector):
    """At one size, since the columns' own sizes may differ widely."""
    size = np.sqrt(matrix.diagonal())
    return np.linalg.solve(matrix / np.outer(size, size), vector / size) / size

'''

R_HELPERS = """\
indicators <- function(f) {
    structure(diag(nlevels(f))[as.integer(f), , drop = FALSE], dimnames = list(NULL, levels(f)))
}
crossed <- function(a, b) {
    i <- rep(seq_len(ncol(a)), ncol(b))
    j <- rep(seq_len(ncol(b)), each = ncol(a))
    names <- paste(colnames(a)[i], colnames(b)[j], sep = ":")
    structure(a[, i, drop = FALSE] * b[, j, drop = FALSE], dimnames = list(NULL, names))
}
# At one size, since the columns' own sizes may differ widely.
solved <- function(a, b) {
    size <- sqrt(diag(a))
    drop(solve(a / outer(size, size), b / size, tol = 0)) / size
}"""

_R_STEPS = """\
mean <- (y + weighted.mean(y, weights)) / 2
linear <- family$linkfun(mean)
for (pass in 1:100) {  # penalised iteratively reweighted least squares
    slope <- family$mu.eta(linear)
    working <- linear - offset[learns] + (y - mean) / slope
    weighted <- x * (weights * slope^2 / family$variance(mean))
    ridge <- diag(penalty, ncol(x))
    estimate <- solved(crossprod(weighted, x) + ridge, crossprod(weighted, working))
    before <- linear
    linear <- drop(x %*% estimate) + offset[learns]
    mean <- family$linkinv(linear)
    if (max(abs(linear - before)) <= 1e-9 * max(abs(linear))) break
}
print(cbind(estimate = setNames(estimate, colnames(X))), digits = 7)
fitted <- cbind(family$linkinv(drop(X %*% estimate) + offset))"""

_R_CLASS_STEPS = """\
count <- nlevels(y) - 1
ridge <- solve((diag(count) + 1) / 2) %x% diag(penalty, ncol(x))
estimate <- matrix(0, ncol(x), count, dimnames = list(colnames(X), levels(y)[-1]))
for (pass in 1:100) {  # Newton's method
    chances <- prop.table(exp(cbind(0, x %*% estimate)), 1)[, -1, drop = FALSE]
    score <- crossprod(x, weights * (indicators(y)[, -1] - chances))
    block <- function(k, j) crossprod(x * (weights * chances[, j] * ((j == k) - chances[, k])), x)
    blocks <- lapply(1:count, function(j) do.call(cbind, lapply(1:count, block, j)))
    step <- solved(do.call(rbind, blocks) + ridge, c(score) - ridge %*% c(estimate))
    estimate <- estimate + step
    if (max(abs(x %*% matrix(step, ncol(x)))) < 1e-8) break
}
print(estimate, digits = 7)
fitted <- prop.table(exp(cbind(0, X %*% estimate)), 1)"""


def _penalty_runs(sheet: Sheet) -> list[tuple[str, int]]:
    """The penalties of the columns that have an estimate, each with how often it repeats."""
    estimated = sheet.fit.estimated
    assert isinstance(estimated, PenalisedEstimated)
    strengths = [0.0] * sheet.fit.design.formula.intercept
    strengths += estimated.strengths[estimated.estimates.kept].tolist()
    return [(text, len(list(run))) for text, run in groupby(f"{one:.10g}" for one in strengths)]


def own_columns(sheet: Sheet) -> list[str]:
    inputs = [name for variable in sheet.inputs for name in variable.columns]
    weights = [sheet.weights] if sheet.weights else []
    return list(dict.fromkeys([sheet.response, sheet.observed, *inputs, *weights]))


def python_ridge_script(sheet: Sheet, data: str) -> list[str]:
    used = own_columns(sheet)
    error = script_python.error_lines(sheet, "fitted[rows]")
    imports = ["import math"] if any("math." in line for line in error) else []
    imports += ["from pathlib import Path", "", "import numpy as np", "import pandas as pd"]
    imports.append(
        "from scipy.special import softmax" if sheet.classes else "import statsmodels.api as sm"
    )
    runs = (text if count == 1 else f"*[{text}] * {count}" for text, count in _penalty_runs(sheet))
    weights = f'data["{sheet.weights}"][train].to_numpy()' if sheet.weights else "1.0"
    fitting = ["x = X[train].to_numpy()", f"weights = {weights}"]
    if sheet.classes:
        fitting += [
            f'classes = levels["{sheet.response}"]',
            f'codes = data["{sheet.response}"].map(classes.index)',
            _CLASSES,
            _PYTHON_CLASS_STEPS,
        ]
    else:
        offsets = "".join(f' + data["{one.columns[0]}"].to_numpy()' for one in sheet.offsets)
        fitting += [
            f'y = data["{sheet.response}"][train].to_numpy(float)',
            f"offset = np.zeros(len(data)){offsets}",
            f"family = {sheet.fit.family.python_family}",
            _PYTHON_STEPS,
        ]
    parts = [
        preamble(sheet, used),
        imports,
        [_PYTHON_SOLVE.rstrip() + "\n"],
        script_python.reading_lines(sheet, data, used),
        script_python.matrix_lines(sheet),
        [*_ABOUT, *filled("penalty = [", runs, "]")],
        fitting,
        error,
    ]
    return [line for part in parts for line in (*part, "")]


def r_ridge_script(sheet: Sheet, data: str) -> list[str]:
    used = own_columns(sheet)
    from_file: dict[str, str | None] = dict.fromkeys(sheet.variables)
    runs = (text if n == 1 else f"rep({text}, {n})" for text, n in _penalty_runs(sheet))
    fitting = [
        'learns <- data$partition == "train"',
        "x <- X[learns, , drop = FALSE]",
        f"y <- train${sheet.response}",
        f"weights <- {f'train${sheet.weights}' if sheet.weights else 'rep(1, nrow(x))'}",
    ]
    if sheet.classes:
        fitting += [_CLASSES, _R_CLASS_STEPS]
    else:
        offsets = "".join(f" + data${one.columns[0]}" for one in sheet.offsets)
        fitting += [
            f"offset <- rep(0, nrow(data)){offsets}",
            f"family <- {sheet.fit.family.r_family}",
            _R_STEPS,
        ]
    parts = [
        preamble(sheet, used),
        script_r.reading_lines(sheet, data, from_file),
        script_r.complete_row_lines(sheet, used, from_file),
        [R_HELPERS],
        r_matrix(sheet),
        [*_ABOUT, *filled("penalty <- c(", runs, ")")],
        fitting,
        ["rownames(fitted) <- rownames(data)"],
        script_r.error_lines(sheet, "fitted[rownames(rows), , drop = FALSE]"),
    ]
    return [line for part in parts for line in (*part, "")]


def r_matrix(sheet: Sheet) -> list[str]:
    design = sheet.fit.design
    terms = ['"(Intercept)" = rep(1, nrow(data))'] if design.formula.intercept else []
    for codings, width in zip(design.codings, design.widths, strict=True):
        parts = [_r_columns(sheet, coding) for coding in codings]
        if width:
            terms.append(
                parts[0] if len(parts) == 1 else f"Reduce(crossed, list({', '.join(parts)}))"
            )
    lines = ["X <- cbind(", ",\n".join(f"    {term}" for term in terms), ")"]
    kept = set(sheet.fit.estimates.kept.tolist())
    first = 1 + design.formula.intercept
    if aliased := [str(place + first) for place in range(design.width) if place not in kept]:
        lines.append("# Other columns determine these, so they get no estimate.")
        lines += filled("X <- X[, -c(", aliased, "), drop = FALSE]")
    return lines


def _r_columns(sheet: Sheet, coding: Coding) -> str:
    variable = sheet.variables[coding.variable.text]
    if variable.levels:
        without_baseline = "[, -1, drop = FALSE]" if coding.skipped else ""
        return f"indicators(data${variable.columns[0]}){without_baseline}"
    names = variable.columns[coding.part or slice(None)]
    if len(names) == 1:
        return f'as.matrix(data["{names[0]}"])'
    return f"as.matrix(subset(data, select = {names[0]}:{names[-1]}))"
