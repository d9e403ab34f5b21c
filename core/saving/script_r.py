"""A fit as a script for R, with the model's own formula wherever R reads it as fitbench does."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from ..formula.arithmetic import ELEMENTWISE
from ..formula.functions import arguments_of
from ..formula.terms import Term
from ..formula.tree import Call, Chain, Name, Node, Number, Prefix
from ..formula.values import ARITHMETIC, COMPARISONS
from .script_data import Sheet, Variable
from .script_groups import r_grouped_fit
from .script_text import classical_only, comment, filled, in_own_units, judged_on, preamble

_ROW_BY_ROW = {"I", "log", "pmin", "pmax", *ELEMENTWISE}
_FINDING_ITSELF = [
    "# The data lie beside this script, whether it is sourced or run by Rscript.",
    'run <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))',
    'script <- c(if (sys.nframe()) sys.frame(1)$ofile, gsub("~+~", " ", run, fixed = TRUE))',
    'folder <- dirname(c(script, ".")[1])',
]


def r_script(sheet: Sheet, data: str) -> list[str]:
    design = sheet.fit.design
    spelled = {key: _variable(sheet, variable) for key, variable in sheet.variables.items()}
    offsets = [(offset, _arithmetic(sheet, offset.node)) for offset in sheet.offsets]
    response = None
    if not (design.classes or sheet.classes):
        response = _arithmetic(sheet, design.formula.response)

    used = [sheet.response]
    if response:
        used = [sheet.names[name] for name in design.formula.response.names]
    for variable, code in [*zip(sheet.variables.values(), spelled.values(), strict=True), *offsets]:
        used += [sheet.names[name] for name in variable.node.names] if code else variable.columns
    used = list(dict.fromkeys([*used, sheet.observed, *filter(None, [sheet.weights])]))
    used += sheet.numbered

    aliased = _aliased_terms(sheet)
    codes = {key: code or _stand_in(sheet.variables[key]) for key, code in spelled.items()}
    terms = [
        ":".join(codes[node.text] for node in term.variables)
        for term, width in zip(design.formula.terms, design.widths, strict=True)
        if width and term not in aliased
    ]
    terms += [f"offset({code or offset.columns[0]})" for offset, code in offsets]
    terms = (terms or ["1"]) if design.formula.intercept else ["0", *terms]
    formula = [comment(f"{term.label} is left out: other terms determine it.") for term in aliased]
    formula += filled(f"formula <- {response or sheet.response} ~ ", terms, "", " +")
    splines = ["library(splines)"] if any("ns(" in code for code in codes.values()) else []
    kind = "probs" if sheet.classes else "response"
    if design.groupings:
        fitting, fitted = r_grouped_fit(sheet)
    else:
        fitting = _fitting(sheet)
        fitted = f'predict(fit, rows, type = "{kind}")'
    parts = [
        preamble(sheet, used),
        splines + reading_lines(sheet, data, spelled),
        complete_row_lines(sheet, used, spelled),
        formula + fitting,
        error_lines(sheet, fitted),
    ]
    return [line for part in parts for line in (*part, "")]


def _aliased_terms(sheet: Sheet) -> list[Term]:
    """Terms with no estimate whose absence changes no other's coding. glm() might keep them."""
    design, terms = sheet.fit.design, sheet.fit.design.formula.terms
    return [
        term
        for position, (term, places) in enumerate(zip(terms, sheet.fit.term_places, strict=True))
        if not places
        and not design.has_no_columns(term.variables[0])
        and (design.formula.intercept or term.key.isdisjoint(design.levels))
        and all(term.key.isdisjoint(later.key) for later in terms[position + 1 :])
    ]


def _quoted(text: str) -> str:
    """In ASCII, which R reads alike in every locale."""
    escaped = text.replace("\\", "\\\\").replace('"', '\\"')
    return '"' + "".join(c if " " <= c <= "~" else f"\\U{{{ord(c):x}}}" for c in escaped) + '"'


def _quoted_path(path: str) -> str:
    plain = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\' else f"\\x{byte:02x}"
        for byte in os.fsencode(path)
    )
    return '"' + "".join(plain) + '"'


def _arithmetic(sheet: Sheet, node: Node) -> str | None:
    """None for whatever involves text, learns, or can turn a missing value into a known one."""
    inner = [_arithmetic(sheet, child) for child in node.children]
    parts = [part for part in inner if part is not None]
    if len(parts) < len(inner):
        return None
    match node:
        case Name() if sheet.fit.design.columns[node.name].storage != "label":
            return sheet.names[node.name]
        case Number() if np.isfinite(node.value):
            return node.text
        case Prefix():
            return node.operator + parts[0] + ")" * (node.operator == "(")
        case Chain() if all(
            operator in ARITHMETIC or operator in COMPARISONS for operator, _ in node.rest
        ):
            operators = (
                operator if operator in "/^" else f" {operator} " for operator, _ in node.rest
            )
            return parts[0] + "".join(
                operator + part for operator, part in zip(operators, parts[1:], strict=True)
            )
        case Call() if node.function in _ROW_BY_ROW:
            keyed = zip(node.arguments, parts, strict=True)
            return f"{node.function}({', '.join(f'{key} = {part}' if key else part for (key, _), part in keyed)})"
    return None


def _variable(sheet: Sheet, variable: Variable) -> str | None:
    """The variable in R's words, or None if it is to be read from its own column of the file."""
    node = variable.node
    if not isinstance(node, Call) or node.function not in (
        "scale",
        "poly",
        "ns",
        "factor",
        "as.factor",
    ):
        return _arithmetic(sheet, node)
    given = dict(arguments_of(node).given)
    x = given.pop("x")
    if (code := _arithmetic(sheet, x)) is None:
        return None
    if variable.levels:
        whole = all(level.isascii() and level.isdigit() for level in variable.levels)
        plain = whole and not given and isinstance(x, Name) and len(variable.levels) > 1
        return (
            f"factor({code})"
            if plain and list(variable.levels) == sorted(variable.levels, key=int)
            else None
        )
    if "knots" in given:
        given.pop("df", None)
    # Arguments hold only constants here. R needs their names, except for a polynomial's degree.
    rest = [
        value.text if name == "degree" else f"{name} = {value.text}"
        for name, value in given.items()
    ]
    return f"{node.function}({', '.join([code, *rest])})"


def _stand_in(variable: Variable) -> str:
    if len(variable.levels) == 1:  # R refuses such a factor
        return f"as.numeric({variable.columns[0]})"
    return (
        variable.columns[0]
        if len(variable.columns) == 1
        else f"cbind({', '.join(variable.columns)})"
    )


def reading_lines(sheet: Sheet, data: str, spelled: dict[str, str | None]) -> list[str]:
    categories = {
        v.columns[0]: v.levels
        for key, v in sheet.variables.items()
        if v.levels and not spelled[key]
    }
    if sheet.classes:
        categories[sheet.response] = sheet.classes
    absolute = Path(data).is_absolute()
    arguments = [_quoted_path(data) if absolute else f"file.path(folder, {_quoted_path(data)})"]
    arguments += [
        'na.strings = ""',
        'encoding = "UTF-8"',
        *["colClasses = text"] * bool(categories),
    ]
    lines = [] if absolute else list(_FINDING_ITSELF)
    lines += (
        filled("text <- c(", (f'{name} = "character"' for name in categories), ")")
        if categories
        else []
    )
    lines += filled("data <- read.csv(", arguments, ")")
    lines += [
        "whole <- vapply(data, is.integer, TRUE)  # a product of R's integers may overflow",
        "data[whole] <- lapply(data[whole], as.numeric)",
    ]
    lines += [
        "# The first level is the baseline. One that training never saw becomes missing."
    ] * bool(categories)
    for name, levels in categories.items():
        lines += filled(
            f"data${name} <- factor(data${name}, levels = c(", map(_quoted, levels), "))"
        )
    return lines


def complete_row_lines(sheet: Sheet, used: list[str], spelled: dict[str, str | None]) -> list[str]:
    lines = [
        *filled("used <- c(", map(_quoted, used), ")"),
        "data <- data[complete.cases(data[used]), ]",
    ]
    for key, variable in sheet.variables.items():
        if (spelled[key] or "").startswith("factor("):
            name = sheet.names[variable.node.names[0]]
            lines += filled(f"data <- data[data${name} %in% c(", variable.levels, "), ]")
    lines += [f"data <- data[data${sheet.weights} > 0, ]"] * bool(sheet.weights)
    return [*lines, 'train <- data[data$partition == "train", ]']


def _tolerance(sheet: Sheet) -> float:
    """The least share of a kept column that the earlier ones leave. lm() drops one below 1e-7."""
    problem = sheet.fit.problem
    triangle, centre = problem.solution.triangle[:-1, :-1], problem.solution.centre[:-1]
    lengths = np.hypot(
        np.hypot.reduce(triangle, axis=0, initial=0), np.sqrt(problem.factor.weight) * centre
    )
    return float(np.min(np.abs(triangle.diagonal()) / lengths, initial=1))


def _fitting(sheet: Sheet) -> list[str]:
    family = sheet.fit.family
    arguments = "formula, data = train"
    if sheet.weights:
        arguments += f", weights = {sheet.weights}"
    lines = []
    if family.is_gaussian and (least := _tolerance(sheet)) < 2e-7:
        lines.append("# The default tolerance would drop a column.")
        arguments += f", tol = {least / 4:.0e}"
    lines += [f"fit <- {family.r_call.format(arguments)}", "print(summary(fit), digits = 7)"]
    if sheet.classes:
        return lines + classical_only(sheet)
    if sheet.cluster:
        lines += [
            "",
            f'clustered <- sandwich::vcovCL(fit, cluster = train${sheet.cluster}, type = "HC1")',
            "errors <- sqrt(diag(clustered))",
            'print(cbind(Estimate = na.omit(coef(fit)), "Clustered error" = errors))',
        ]
    elif sheet.fit.spec.robust:
        spread = "sigma(fit)" if family.is_gaussian else "sqrt(summary(fit)$dispersion)"
        lines += [
            "",
            "# HC3, with the ordinary variance for a row that fixes its own prediction.",
            "room <- 1 - hatvalues(fit)",
            f'misses <- ifelse(room > 1e-8, residuals(fit, "pearson") / room, {spread})',
            "influence <- qr.Q(fit$qr)[, seq_len(fit$rank)] * misses",
            "robust <- sqrt(rowSums(backsolve(qr.R(fit$qr), t(influence), fit$rank)^2))",
            'print(cbind(Estimate = na.omit(coef(fit)), "HC3 error" = robust))',
        ]
    return lines


def error_lines(sheet: Sheet, fitted: str) -> list[str]:
    """`fitted` is code for the means, or the classes' probabilities, of `rows`."""
    name, label, remark = judged_on(sheet)
    family = sheet.fit.family
    lines = [remark, f'rows <- data[data$partition == "{name}", ]']
    lines.append(f"observed <- rows${sheet.observed}")
    if sheet.classes:
        lines.append(f"predicted <- matrix({fitted}, nrow(rows))")
        if len(sheet.classes) == 2:  # nnet then gives only the second class's
            lines.append("if (ncol(predicted) == 1) predicted <- cbind(1 - predicted, predicted)")
        chance = "predicted[cbind(seq_len(nrow(rows)), as.integer(observed))]"
        wrong = 'max.col(predicted, "first") != as.integer(observed)'
    else:
        own = in_own_units(sheet.fit.design, fitted, "exp({})", "pmax({}, 0)^2")
        lines.append(f"predicted <- {own}")
        chance = "ifelse(observed == 1, predicted, 1 - predicted)"
        wrong = f"(predicted >= {sheet.fit.spec.cutoff!r}) != observed"
    if not family.classifies:
        return [*lines, f'cat("{label}:", sqrt(mean((observed - predicted)^2)), "\\n")']
    return [
        *lines,
        f"chance <- pmax({chance}, 1e-15)",
        f'cat("{label}:", -mean(log(chance)), "\\n")',
        f'cat("{name} error rate:", mean({wrong}), "\\n")',
    ]
