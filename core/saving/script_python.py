"""A fit as a script for pandas and statsmodels.

It builds the columns itself: the formula libraries code some interactions unlike R, and keep
aliased columns.
"""

from __future__ import annotations

import itertools
from pathlib import Path

from ..design.encoding import Coding
from .script_data import Sheet
from .script_groups import python_grouped_fit, python_grouped_imports
from .script_text import classical_only, filled, in_own_units, judged_on, preamble

_ROBUST_BY_HAND = [
    "# HC3, with the ordinary variance for a row that fixes its own prediction.",
    "room = pd.Series(1 - (fit.model.wexog * fit.model.pinv_wexog.T).sum(axis=1))",
    "misses = (fit.wresid.to_numpy() / room).where(room > 1e-8, fit.scale**0.5)",
    'table["hc3_error"] = (fit.model.pinv_wexog**2 @ misses**2) ** 0.5 / size',
]
_ROBUST_GLM = [
    "# HC3, which statsmodels' GLM lacks.",
    "room = 1 - fit.get_hat_matrix_diag(observed=False)",
    "scores = fit.model.score_obs(fit.params, scale=1) / room[:, None]",
    "pulls = scores @ pd.DataFrame(fit.normalized_cov_params).to_numpy()",
    'table["hc3_error"] = (pulls**2).sum(axis=0) ** 0.5 / size',
]
_WEIGHTED_CLASSES = [
    "# statsmodels' MNLogit takes no weights. So large a C leaves scikit-learn no penalty.",
    'fit = LogisticRegression(C=1e15, fit_intercept=False, solver="newton-cg", tol=1e-10)',
    "fit.fit(X[train] / size, codes[train], sample_weight=weights)",
    "# It gives no standard errors, so they come from the information matrix.",
    "x = (X[train] / size).to_numpy()",
    "chances = fit.predict_proba(X[train] / size)[:, 1:]",
    "spread = chances[:, :, None] * (np.eye(len(classes) - 1) - chances[:, None, :])",
    "information = np.block(",
    "    [[(x.T * weights * pair) @ x for pair in row] for row in spread.transpose(1, 2, 0)]",
    ")",
    "errors = np.sqrt(np.diag(np.linalg.inv(information))).reshape(-1, len(size))",
    'table = {"estimate": fit.coef_[1:] - fit.coef_[0], "std_error": errors}',
    "table = {name: pd.DataFrame(part, columns=X.columns) / size for name, part in table.items()}",
]


def python_script(sheet: Sheet, data: str) -> list[str]:
    inputs = [name for variable in sheet.inputs for name in variable.columns]
    weights = [sheet.weights] if sheet.weights else []
    used = list(dict.fromkeys([sheet.response, sheet.observed, *inputs, *weights]))
    used += sheet.numbered
    error = error_lines(sheet, "fitted[rows]" if sheet.groups else _prediction(sheet))
    imports = ["import math"] if any("math." in line for line in error) else []
    imports += ["from pathlib import Path", ""]
    if sheet.groups:
        imports += python_grouped_imports(sheet)
    elif sheet.classes and sheet.weights:
        imports += ["import numpy as np", "import pandas as pd"]
        imports += ["from sklearn.linear_model import LogisticRegression"]
    else:
        imports += ["import pandas as pd", "import statsmodels.api as sm"]
    parts = [
        preamble(sheet, used),
        imports,
        reading_lines(sheet, data, used),
        matrix_lines(sheet),
        python_grouped_fit(sheet) if sheet.groups else _fitting(sheet),
        error,
    ]
    return [line for part in parts for line in (*part, "")]


def _quoted(text: str) -> str:
    return repr(text) if '"' in text or "'" in text else f'"{repr(text)[1:-1]}"'


def reading_lines(sheet: Sheet, data: str, used: list[str]) -> list[str]:
    categories = sheet.categories
    lines = []
    if categories:
        lines += ["# The first level of each category is its baseline.", "levels = {"]
        for name, levels in categories.items():
            lines += filled(f'    "{name}": [', map(_quoted, levels), "],")
        lines += ["}"]
    lines += filled("used = [", map(_quoted, used), "]")
    path = _quoted(data) if Path(data).is_absolute() else f"Path(__file__).parent / {_quoted(data)}"
    options = ["keep_default_na=False", 'na_values=[""]', "low_memory=False"]
    if categories:
        options.insert(0, "dtype=dict.fromkeys(levels, str)")
    lines += filled("data = pd.read_csv(", [path, *options], ")")
    lines += ["data = data.dropna(subset=used)"]
    if categories:
        lines += [
            "for name, known in levels.items():  # a level that training never saw has no estimate",
            "    data = data[data[name].isin(known)]",
        ]
    if sheet.weights:
        lines.append(f'data = data[data["{sheet.weights}"] > 0]')
    return [*lines, 'train = data["partition"] == "train"']


def matrix_lines(sheet: Sheet) -> list[str]:
    design = sheet.fit.design
    lines = ['columns = {"(Intercept)": 1.0}' if design.formula.intercept else "columns = {}"]
    names: list[str] = []
    for codings in design.codings:
        if design.has_no_columns(codings[0].variable):
            continue
        lines += _term(sheet, codings)
        parts = [_column_names(sheet, coding) for coding in codings]
        # The first variable's levels vary fastest, as in R.
        names += [":".join(words[::-1]) for words in itertools.product(*parts[::-1])]
    lines += ["X = pd.DataFrame(columns, index=data.index).astype(float)"]
    kept = set(sheet.fit.estimates.kept.tolist())
    if aliased := [_quoted(name) for place, name in enumerate(names) if place not in kept]:
        lines += [
            "# Other columns determine these, so they get no estimate.",
            *filled("X = X.drop(columns=[", aliased, "])"),
        ]
    return lines


def _column_names(sheet: Sheet, coding: Coding) -> list[str]:
    variable = sheet.variables[coding.variable.text]
    if variable.levels:
        return [f"{variable.columns[0]}[{level}]" for level in variable.levels[coding.skipped :]]
    return list(variable.columns[coding.part or slice(None)])


def _term(sheet: Sheet, codings: tuple[Coding, ...]) -> list[str]:
    """One assignment, inside a loop for each variable that has several columns."""
    is_interaction = len(codings) > 1
    loops: list[str] = []
    names = []  # the parts of the column's name
    factors = []  # the parts of its product
    for coding in codings:
        variable = sheet.variables[coding.variable.text]
        name = variable.columns[0]
        suffix = str(len(loops) + 1) if is_interaction else ""  # of the loop's variable
        if variable.levels:
            without_baseline = "[1:]" if coding.skipped else ""
            loops.append(f'for level{suffix} in levels["{name}"]{without_baseline}:')
            names.append(f"{name}[{{level{suffix}}}]")
            test = f'data["{name}"] == level{suffix}'
            factors.append(f"({test})" if is_interaction else test)
        elif len(variable.columns) > 1:
            columns = map(_quoted, variable.columns[coding.part or slice(None)])
            loops.append(f"for name{suffix} in [{', '.join(columns)}]:")
            names.append(f"{{name{suffix}}}")
            factors.append(f"data[name{suffix}]")
        else:
            names.append(name)
            factors.append(f'data["{name}"]')
    template = ":".join(names)
    if template == "{name}":
        key = "name"
    elif loops:
        key = f'f"{template}"'
    else:
        key = f'"{template}"'
    if is_interaction:
        factors.insert(0, "1.0")  # a product of whole numbers could overflow
    statements = [*reversed(loops), f"columns[{key}] = {' * '.join(factors)}"]
    return ["    " * depth + statement for depth, statement in enumerate(statements)]


def _fitting(sheet: Sheet) -> list[str]:
    lines = [
        "# statsmodels loses digits on columns of very different sizes, so fit at one size.",
        "size = X[train].abs().max()",
    ]
    if sheet.offsets:
        parts = (f'data["{offset.columns[0]}"]' for offset in sheet.offsets)
        lines.append(f"offset = {' + '.join(parts)}")
    if sheet.classes:
        return lines + _fitting_classes(sheet)
    is_gaussian = sheet.fit.family.is_gaussian
    model, robust = _least_squares(sheet) if is_gaussian else _glm(sheet)
    return [
        *lines,
        *model,
        'table = {"estimate": fit.params / size, "std_error": fit.bse / size, "p": fit.pvalues}',
        *(robust if sheet.fit.covariance.kind == "robust" else []),
        *(_clustered_glm(sheet.cluster) if sheet.cluster and not is_gaussian else []),
        'print(pd.DataFrame(table).to_string(float_format="{:.8g}".format))',
    ]


def _least_squares(sheet: Sheet) -> tuple[list[str], list[str]]:
    """The fit, and what adds robust errors to its table."""
    response = f'data["{sheet.response}"]'
    arguments = [f"({response} - offset)[train]" if sheet.offsets else f"{response}[train]"]
    arguments.append("X[train] / size")
    if sheet.weights:
        arguments.append(f'weights=data["{sheet.weights}"][train]')
    by_hand = bool(sheet.fit.covariance.notes)
    options = 'cov_type="HC3", use_t=True' if sheet.fit.spec.robust and not by_hand else ""
    if sheet.cluster:
        groups = f'{{"groups": data["{sheet.cluster}"][train].astype(int)}}'
        options = f'cov_type="cluster", cov_kwds={groups}, use_t=True'
    lines = filled(f"fit = sm.{'WLS' if sheet.weights else 'OLS'}(", arguments, f").fit({options})")
    return lines, _ROBUST_BY_HAND if by_hand else []


def _glm(sheet: Sheet) -> tuple[list[str], list[str]]:
    family = sheet.fit.family
    arguments = [f'data["{sheet.response}"][train]', "X[train] / size"]
    arguments.append(f"family={family.python_family}")
    if sheet.offsets:
        arguments.append("offset=offset[train]")
    if sheet.weights:
        arguments.append(f'var_weights=data["{sheet.weights}"][train]')
    lines = []
    if family.has_shape:
        lines.append("# GLM does not estimate a shape, so it is given fitbench's.")
    options = "tol=1e-12, use_t=True" if family.has_dispersion else "tol=1e-12"
    return lines + filled("fit = sm.GLM(", arguments, f").fit({options})"), _ROBUST_GLM


def _clustered_glm(cluster: str) -> list[str]:
    return [
        "# Clustered errors from the expected information, as in R's sandwich.",
        "scores = pd.DataFrame(fit.model.score_obs(fit.params, scale=1))",
        f'sums = scores.groupby(data["{cluster}"][train].to_numpy()).sum().to_numpy()',
        "pulls = sums @ pd.DataFrame(fit.normalized_cov_params).to_numpy()",
        "scale = len(sums) / (len(sums) - 1) * (len(scores) - 1) / (len(scores) - len(size))",
        'table["clustered_error"] = (scale * (pulls**2).sum(axis=0)) ** 0.5 / size',
    ]


def _fitting_classes(sheet: Sheet) -> list[str]:
    model = [
        "fit = sm.MNLogit(codes[train], X[train] / size).fit(maxiter=100, disp=False)",
        'table = {"estimate": fit.params.T / size, "std_error": fit.bse.T / size}',
    ]
    if sheet.weights:
        model = [f'weights = data["{sheet.weights}"][train].to_numpy()', *_WEIGHTED_CLASSES]
    return [
        f'classes = levels["{sheet.response}"]',
        f'codes = data["{sheet.response}"].map(classes.index)',
        *classical_only(sheet),
        *model,
        "table = {name: part.set_axis(classes[1:]).stack() for name, part in table.items()}",
        'print(pd.DataFrame(table).to_string(float_format="{:.8g}".format))',
    ]


def _prediction(sheet: Sheet) -> str:
    if sheet.classes and sheet.weights:
        return "pd.DataFrame(fit.predict_proba(X[rows] / size))"
    if not sheet.offsets:
        return "fit.predict(X[rows] / size)"
    if sheet.fit.family.is_gaussian:
        return "(fit.predict(X[rows] / size) + offset[rows])"
    return "fit.predict(X[rows] / size, offset=offset[rows])"


def error_lines(sheet: Sheet, fitted: str) -> list[str]:
    """`fitted` is code for the means, or the classes' probabilities, of `data[rows]`."""
    name, label, remark = judged_on(sheet)
    family = sheet.fit.family
    lines = [remark, f'rows = data["partition"] == "{name}"']
    if sheet.classes:
        return [
            *lines,
            "observed = codes[rows].to_numpy()",
            f"predicted = {fitted}.to_numpy()",
            "chance = pd.Series(predicted[range(len(observed)), observed]).clip(lower=1e-15)",
            f'print("{label}:", -chance.map(math.log).mean())',
            f'print("{name} error rate:", (predicted.argmax(axis=1) != observed).mean())',
        ]
    own = in_own_units(sheet.fit.design, fitted, "({}).map(math.exp)", "{}.clip(lower=0) ** 2")
    lines += [f'observed = data["{sheet.observed}"][rows]', f"predicted = {own}"]
    if not family.has_threshold:
        return [*lines, f'print("{label}:", ((observed - predicted) ** 2).mean() ** 0.5)']
    return [
        *lines,
        "chance = predicted.where(observed == 1, 1 - predicted).clip(lower=1e-15)",
        f'print("{label}:", -chance.map(math.log).mean())',
        f"wrong = (predicted >= {sheet.fit.spec.cutoff!r}) != (observed == 1)",
        f'print("{name} error rate:", wrong.mean())',
    ]
