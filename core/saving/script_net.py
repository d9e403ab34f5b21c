"""The lines of a script that fit a lasso, ridge or elastic net. They leave `fitted` for each row."""

from __future__ import annotations

from ..estimators.elastic_net import NetEstimated
from .script_data import Sheet
from .script_text import comment, filled

_GLMNET_FAMILIES = {
    "identity": '"gaussian"',
    "logit": '"binomial"',
}


def is_net(sheet: Sheet) -> bool:
    return isinstance(sheet.fit.estimated, NetEstimated)


def _settings(sheet: Sheet, assign: str) -> list[str]:
    estimated = sheet.fit.estimated
    assert isinstance(estimated, NetEstimated)
    penalty = estimated.penalty
    lines = [comment(f"The {penalty} penalty, on standardised columns.")]
    if estimated.path is not None:
        lines.append(comment(f"fitbench chose lambda by its own folds ({penalty.strength})."))
    lines.append(f"strength {assign} {estimated.strength!r}")
    return [*lines, f"alpha {assign} {penalty.lasso_share!r}"]


def r_net(sheet: Sheet) -> list[str]:
    family = sheet.fit.family
    on_log_scale = '"poisson"' if family.is_count else 'Gamma(link = "log")'
    arguments = [
        "x[learn, ]",
        "cbind(1 - y, y)" if family.link == "logit" else "y",
        f"family = {_GLMNET_FAMILIES.get(family.link, on_log_scale)}",
        "alpha = alpha",
        "lambda = strength * 2^(10:0)",
        "thresh = 1e-16",
        "maxit = 1e8",
    ]
    if sheet.weights:
        arguments.append(f"weights = train${sheet.weights}")
    if not sheet.fit.design.formula.intercept:
        arguments.append("intercept = FALSE")
    offset = ""
    if sheet.offsets:
        arguments.append("offset = model.offset(frame)[learn]")
        offset = ", newoffset = model.offset(frame)"
    lines = [
        "# Whatever the terms learn, they learn from the training rows.",
        "frame <- model.frame(terms(model.frame(formula, train)), data, na.action = na.pass)",
        'learn <- data$partition == "train"',
        "x <- model.matrix(terms(frame), frame)",
        'x <- x[, colnames(x) != "(Intercept)", drop = FALSE]',
        "y <- as.numeric(model.response(frame))[learn]",
    ]
    if sheet.fit.design.width < 2:
        lines.append("x <- cbind(x, unused = 0)  # glmnet needs two columns")
    return [
        *lines,
        "",
        *_settings(sheet, "<-"),
        "library(glmnet)",
        "glmnet.control(epsnr = 1e-14, mxitnr = 1000)",
        *filled("fit <- glmnet(", arguments, ")"),
        "print(as.matrix(coef(fit, s = strength)), digits = 8)",
        f'data$.fitted <- drop(predict(fit, x, s = strength, type = "response"{offset}))',
    ]


def python_net(sheet: Sheet) -> list[str]:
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
