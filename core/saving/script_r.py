"""A fit as a script for R, with the model's own formula wherever R reads it as fitbench does."""

from __future__ import annotations

import os
from pathlib import Path

import numpy as np

from ..formula.terms import Term
from .script_data import Sheet
from .script_groups import r_grouped_fit
from .script_r_terms import arithmetic_code, column_code, variable_code
from .script_text import classical_only, comment, filled, in_own_units, judged_on, preamble

_FINDING_ITSELF = [
    "# The data lie beside this script, whether it is sourced or run by Rscript.",
    'run <- sub("^--file=", "", grep("^--file=", commandArgs(), value = TRUE))',
    'script <- c(if (sys.nframe()) sys.frame(1)$ofile, gsub("~+~", " ", run, fixed = TRUE))',
    'folder <- dirname(c(script, ".")[1])',
]


def r_script(sheet: Sheet, data: str) -> list[str]:
    design = sheet.fit.design
    spelled = {key: variable_code(sheet, variable) for key, variable in sheet.variables.items()}
    offsets = [(offset, arithmetic_code(sheet, offset.node)) for offset in sheet.offsets]
    response = None
    if not (design.classes or sheet.classes):
        response = arithmetic_code(sheet, design.formula.response)

    # The columns of the file that the formula reads.
    used = [sheet.response]
    if response:
        used = [sheet.names[name] for name in design.formula.response.names]
    for variable, code in [*zip(sheet.variables.values(), spelled.values(), strict=True), *offsets]:
        used += [sheet.names[name] for name in variable.node.names] if code else variable.columns
    used = list(dict.fromkeys([*used, sheet.observed, *filter(None, [sheet.weights])]))
    used += sheet.numbered

    aliased = _aliased_terms(sheet)
    codes = {key: code or column_code(sheet.variables[key]) for key, code in spelled.items()}
    terms = [
        ":".join(codes[node.text] for node in term.variables)
        for term, width in zip(design.formula.terms, design.widths, strict=True)
        if width and term not in aliased
    ]
    terms += [f"offset({code or offset.columns[0]})" for offset, code in offsets]
    if not design.formula.intercept:
        terms.insert(0, "0")
    elif not terms:
        terms.append("1")
    formula = [comment(f"{term.label} is left out: other terms determine it.") for term in aliased]
    formula += filled(f"formula <- {response or sheet.response} ~ ", terms, "", " +")
    splines = ["library(splines)"] if any("ns(" in code for code in codes.values()) else []
    if design.groupings:
        fitting, fitted = r_grouped_fit(sheet)
    else:
        fitting = _fitting(sheet)
        kind = "probs" if sheet.classes else "response"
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
    design = sheet.fit.design
    terms = design.formula.terms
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


def reading_lines(sheet: Sheet, data: str, spelled: dict[str, str | None]) -> list[str]:
    """`spelled` has each variable's R code, or None where it is read from the file."""
    categories = {
        variable.columns[0]: variable.levels
        for key, variable in sheet.variables.items()
        if variable.levels and not spelled[key]
    }
    if sheet.classes:
        categories[sheet.response] = sheet.classes
    lines = []
    path = _quoted_path(data)
    if not Path(data).is_absolute():
        lines += _FINDING_ITSELF
        path = f"file.path(folder, {path})"
    arguments = [path, 'na.strings = ""', 'encoding = "UTF-8"']
    if categories:
        lines += filled("text <- c(", (f'{name} = "character"' for name in categories), ")")
        arguments.append("colClasses = text")
    lines += filled("data <- read.csv(", arguments, ")")
    lines += [
        "whole <- vapply(data, is.integer, TRUE)  # a product of R's integers may overflow",
        "data[whole] <- lapply(data[whole], as.numeric)",
    ]
    if categories:
        lines += ["# The first level is the baseline. One that training never saw becomes missing."]
    for name, levels in categories.items():
        opening = f"data${name} <- factor(data${name}, levels = c("
        lines += filled(opening, map(_quoted, levels), "))")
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
    if sheet.weights:
        lines.append(f"data <- data[data${sheet.weights} > 0, ]")
    return [*lines, 'train <- data[data$partition == "train", ]']


def _tolerance(sheet: Sheet) -> float:
    """The least share of a kept column that the earlier ones leave. lm() drops one below 1e-7."""
    problem = sheet.fit.problem
    triangle = problem.solution.triangle[:-1, :-1]
    centre = problem.solution.centre[:-1]
    centred_lengths = np.hypot.reduce(triangle, axis=0, initial=0)
    lengths = np.hypot(centred_lengths, np.sqrt(problem.factor.weight) * centre)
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
