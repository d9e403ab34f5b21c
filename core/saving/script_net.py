"""A lasso, ridge or elastic net as a script: glmnet in R, and scikit-learn in Python."""

from __future__ import annotations

from ..estimators.net.elastic_net import NetEstimated
from . import script_python, script_r
from .script_data import Sheet
from .script_ridge import R_HELPERS, own_columns, r_matrix
from .script_text import comment, filled, preamble


def r_net_script(sheet: Sheet, data: str) -> list[str]:
    used = own_columns(sheet)
    from_file: dict[str, str | None] = dict.fromkeys(sheet.variables)
    parts = [
        preamble(sheet, used),
        ["library(glmnet)"],
        script_r.reading_lines(sheet, data, from_file),
        script_r.complete_row_lines(sheet, used, from_file),
        [R_HELPERS],
        r_matrix(sheet),
        _r_fitting(sheet),
        script_r.error_lines(sheet, "fitted[rownames(rows)]"),
    ]
    return [line for part in parts for line in (*part, "")]


def python_net_script(sheet: Sheet, data: str) -> list[str]:
    used = own_columns(sheet)
    error = script_python.error_lines(sheet, "fitted[rows]")
    imports = ["import math"] if any("math." in line for line in error) else []
    imports += ["from pathlib import Path", "", "import pandas as pd"]
    if not sheet.fit.family.is_gaussian:
        imports.append("import statsmodels.api as sm")
    imports.append("from sklearn import linear_model")
    parts = [
        preamble(sheet, used),
        imports,
        script_python.reading_lines(sheet, data, used),
        script_python.matrix_lines(sheet),
        _python_fitting(sheet),
        error,
    ]
    return [line for part in parts for line in (*part, "")]


def _settings(sheet: Sheet, assign: str) -> list[str]:
    estimated = sheet.fit.estimated
    assert isinstance(estimated, NetEstimated)
    penalty = estimated.penalty
    lines = [comment(f"The {penalty} penalty, on standardised columns.")]
    if estimated.path is not None:
        lines.append(comment(f"fitbench chose lambda by its own folds ({penalty.strength})."))
    lines.append(f"strength {assign} {estimated.strength!r}")
    return [*lines, f"alpha {assign} {penalty.lasso_share!r}"]


def _r_fitting(sheet: Sheet) -> list[str]:
    family = sheet.fit.family
    intercept = sheet.fit.design.formula.intercept
    # By name, glmnet takes its own quick code; it has none for the gamma family.
    names = {"identity": "gaussian", "logit": "binomial", "log": "poisson" * family.is_count}
    name = names[family.link]
    arguments = [
        "x[learns, ]",
        "cbind(1 - y, y)" if family.link == "logit" else "y",
        f'family = "{name}"' if name else f"family = {family.r_family}",
        "alpha = alpha",
        "lambda = strength * 2^(10:0)",
        "thresh = 1e-16",
        "maxit = 1e8",
    ]
    lines = [
        'learns <- data$partition == "train"',
        "x <- X[, -1, drop = FALSE]  # glmnet adds the intercept" if intercept else "x <- X",
        f"y <- train${sheet.response}",
    ]
    if sheet.fit.design.width < 2:
        lines.append("x <- cbind(x, unused = 0)  # glmnet needs two columns")
    if sheet.weights:
        arguments.append(f"weights = train${sheet.weights}")
    if not intercept:
        arguments.append("intercept = FALSE")
    if sheet.offsets:
        lines.append(f"offset <- {' + '.join(f'data${one.columns[0]}' for one in sheet.offsets)}")
        arguments.append("offset = offset[learns]")
    offset = ", newoffset = offset" if sheet.offsets else ""
    return [
        *lines,
        "",
        *_settings(sheet, "<-"),
        "glmnet.control(epsnr = 1e-12, mxitnr = 1000)",
        *filled("fit <- glmnet(", arguments, ")"),
        "estimates <- as.matrix(coef(fit, s = strength))",
        "print(estimates, digits = 8)",
        f'fitted <- drop(predict(fit, x, s = strength, type = "response"{offset}))',
        "names(fitted) <- rownames(data)",
    ]


def _python_fitting(sheet: Sheet) -> list[str]:
    family = sheet.fit.family
    intercept = sheet.fit.design.formula.intercept
    offset = " + ".join(f'data["{offset.columns[0]}"]' for offset in sheet.offsets)
    weights = f'data["{sheet.weights}"]' if sheet.weights else "pd.Series(1.0, data.index)"
    lines = [
        *_settings(sheet, "="),
        f'y = data["{sheet.response}"][train]',
        f"offset = {offset or 'pd.Series(0.0, data.index)'}",
        f"weights = {weights}[train]",
        "weights = weights / weights.sum()",
        'x = X.drop(columns="(Intercept)")' if intercept else "x = X",
        "size = (weights @ (x[train] - weights @ x[train]) ** 2) ** 0.5",
        'x = x / size.where(x[train].nunique() > 1, float("inf"))  # a constant never enters',
        "l1 = strength * alpha",
        "l2 = strength * (1 - alpha)",
    ]
    solver = _python_solver(sheet)
    if family.is_gaussian:
        centred = "(working - weights @ working)" if intercept else "working"
        lines += [
            "working = y - offset[train]",
            f"l2 /= (weights @ {centred} ** 2) ** 0.5  # as glmnet does",
            "pull = weights",
            *solver,
            "fitted = fit.predict(x) + offset",
        ]
    else:
        lines += [
            f"family = {family.python_family}",
            "linear = pd.Series(family.link(family.starting_mu(y)), y.index)",
            "for _ in range(100):  # iteratively reweighted least squares",
            "    mean = family.link.inverse(linear)",
            "    working = linear - offset[train] + (y - mean) * family.link.deriv(mean)",
            "    pull = weights * family.weights(mean)",
            *(f"    {line}" for line in solver),
            "    before = linear",
            "    linear = fit.predict(x[train]) + offset[train]",
            "    if (linear - before).abs().max() < 1e-9:",
            "        break",
            "fitted = pd.Series(family.link.inverse(fit.predict(x) + offset), data.index)",
        ]
    parts = ['pd.Series({"(Intercept)": fit.intercept_})'] * intercept
    parts.append("(fit.coef_ / size).fillna(0)")
    return [
        *lines,
        *filled("estimates = pd.concat([", parts, "])"),
        'print(estimates.to_frame("estimate").to_string(float_format="{:.8g}".format))',
    ]


def _python_solver(sheet: Sheet) -> list[str]:
    """Of `working` on `x`, under the weights `pull`."""
    assert sheet.fit.spec.penalty
    arguments = [f"fit_intercept={sheet.fit.design.formula.intercept}"]
    if sheet.fit.spec.penalty.lasso_share:
        model = "ElasticNet"
        strengths = ["(l1 + l2) / pull.sum()", "l1_ratio=l1 / (l1 + l2)"]
        arguments = [*strengths, *arguments, "tol=1e-12", "max_iter=1_000_000"]
    else:
        model = "Ridge"
        arguments = ["l2", *arguments]
    return [
        *filled(f"fit = linear_model.{model}(", arguments, ")"),
        "fit.fit(x[train], working, sample_weight=pull)",
    ]
