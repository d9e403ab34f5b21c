"""The exported scripts are run, and must print what fitbench found."""

import csv
import itertools
import re
import runpy
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.models.fit import fit_model
from fitbench.core.reading import open_source
from fitbench.core.rows.prepare import prepare
from fitbench.core.rows.split import TRAIN
from fitbench.core.saving.files import EXAMPLES
from fitbench.core.saving.scripts import data_path, write_script
from fitbench.core.settings import Reading, Spec, Split, Step

needs_r = pytest.mark.skipif(not shutil.which("Rscript"), reason="R is not installed")
ODD_LEVELS = [
    "NA",
    "None",
    "=1+1",
    "'=1+1",
    'say "hi"',
    "a\nb",
    "a b",
    "café",
    "`q`\\",
    "{x}",
    "😀",
    "\x1b[2J",
    "-x",
]
ODD_NAMES = [
    "partition",
    "class",
    "if",
    "row",
    'a"b',
    "c`d",
    "e\nf",
    "=1+1",
    "größe",
    "价格",
    "2nd",
    "a b",
    "a_b",
]


def fitted(path, spec, split=None, steps=(), reading=None, test_open=False):
    reading = reading or Reading()
    return fit_model(
        prepare(open_source([path], reading), reading, split or Split(), steps), spec, test_open
    )


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    random, rows = np.random.default_rng(5), 240
    frame = pd.DataFrame({"x": random.uniform(1, 9, rows), "z": random.normal(size=rows)})
    frame["km"] = random.integers(1, 250_000, rows)
    frame["year"] = random.integers(1998, 2012, rows)
    frame["g"] = random.choice(["north", "South", "east"], rows)
    frame["h"] = random.choice(["u", "v"], rows)
    frame["doors"] = random.integers(2, 5, rows)
    frame["w"] = random.integers(0, 4, rows)
    frame["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(random.integers(0, 900, rows), "D")
    frame["y"] = np.exp(1 + frame.x / 5 + (frame.g == "east") / 2 + random.normal(0, 0.3, rows))
    frame["won"] = np.where(random.random(rows) < 1 / (1 + np.exp(2 - frame.x / 3)), "yes", "no")
    frame["total"] = (frame.x + frame.z).round(8)
    frame["holes"] = np.where(random.random(rows) < 0.15, np.nan, random.normal(size=rows))
    frame["odd"] = random.choice(ODD_LEVELS, rows)
    path = tmp_path_factory.mktemp("table") / "table.csv"
    frame.to_csv(path, index=False)
    train = fitted(path, Spec("y ~ 1")).dataset.partition == TRAIN
    frame["rare"] = np.where(~train & (frame.z > 0.5), "new", frame.g)
    frame["rooms"] = np.where(~train & (frame.z < -0.5), 9, frame.doors)
    frame["same"] = np.where(train | (frame.z < 1), "one", "two")
    frame["alone"] = np.where(np.cumsum(train) * train == 1, "z", frame.h)
    frame.to_csv(path, index=False)
    return path


CASES = {
    "categories": {
        "spec": Spec("y ~ x * g + relevel(h, 'v')"),
        "steps": [Step("baseline", "g", "South")],
    },
    "nesting": {"spec": Spec("y ~ g / x + h:z + g:factor(doors)")},
    "no margins": {"spec": Spec("y ~ g:h")},
    "bases": {
        "spec": Spec(
            "y ~ poly(x, 3) * h + ns(km, 4) + scale(z, TRUE, FALSE) "
            "+ ns(year, knots = c(2003, 2007))"
        )
    },
    "inner transforms": {
        "spec": Spec("scale(y) ~ I(scale(x)^2) + poly(scale(z), 2) + poly(year - 2000, 2, TRUE)")
    },
    "log": {"spec": Spec("log(y) ~ log(x, base = 2) + pmin(z, 0) + I(x > 5) + I(-z^2 %% 2)")},
    "shifted log": {"spec": Spec("log10(y / 1000 + 1) ~ x + g")},
    "sqrt": {"spec": Spec("sqrt(y) ~ x + I(g == 'east') + ifelse(z > 0, 'up', '')")},
    "dates": {"spec": Spec("y ~ day + I(day > '2021-01-01')")},
    "date parts": {"spec": Spec("y ~ year(day) + factor(quarter(day)) + weekday(day)")},
    "fill and lump": {
        "spec": Spec("y ~ fill(holes) * h + lump(rare, 40) + poly(fill(holes), 2):x")
    },
    "fill every predictor": {"spec": Spec("y ~ holes + x"), "steps": [Step("fill", ".")]},
    "more of R's": {
        "spec": Spec(
            "y ~ cut(x, 3) + bs(km, df = 5) + round(z) + interaction(g, h) + sin(2 * pi * x)"
            " + as.numeric(x > mean(x)) + tanh(ceiling(z))"
        )
    },
    "weights": {"spec": Spec("y ~ poly(x, 2) + g", weights="w", robust=True)},
    "full leverage": {"spec": Spec("y ~ x + alone", robust=True)},
    "aliased": {"spec": Spec("y ~ x + z + total + g + I(g == 'east') + same", robust=True)},
    "no intercept": {"spec": Spec("y ~ 0 + g + h + x")},
    "intercept alone": {"spec": Spec("y ~ 1")},
    "cubic in km": {"spec": Spec("y ~ km + I(km^2) + I(km^3) + km:year")},
    "cubic in year": {"spec": Spec("y ~ year + I(year^2) + I(year^3)")},
    "missing": {"spec": Spec("y ~ poly(holes, 2) + ns(x, 2)")},
    "missing as a value": {"spec": Spec("y ~ is.na(holes) + ifelse(is.na(holes), 0, holes)")},
    "unseen levels": {"spec": Spec("y ~ rare + factor(rooms) + x")},
    "odd levels": {"spec": Spec("y ~ odd + x"), "reading": Reading(not_missing=("NA",))},
    "recipe": {
        "spec": Spec("y ~ holes + ratio"),
        "steps": [
            Step("edit", "x", "3", 2),
            Step("exclude", row=3),
            Step("where", value="x > 2"),
            Step("fill", "holes"),
            Step("derive", "ratio", "z / x"),
        ],
    },
    "logistic": {
        "spec": Spec("won ~ x + z + total + rare + km + I(km^2)", weights="w", miss_cost=2)
    },
    "one class against the rest": {"spec": Spec("g ~ y + x", positive="east")},
    "condition": {"spec": Spec("y > 8 ~ ns(x, 2) + g")},
    "two classes by least squares": {"spec": Spec("won ~ x", family="linear")},
    "no validation": {"spec": Spec("y ~ x + g"), "split": Split((100, 0, 0))},
}
EXAMPLE_CASES = {
    "Toyota.csv": {"spec": Spec("Price ~ ."), "split": Split((90, 10, 0), 42, "r-old")},
    "WestRoxbury.csv": {"spec": Spec("`TOTAL VALUE` ~ . - TAX")},
    "UniversalBank.csv": {
        "spec": Spec("`Personal Loan` ~ . - `ZIP Code`"),
        "split": Split((60, 40, 0)),
    },
}


def run_python(fit, folder, capsys):
    write_script(fit, "python", folder / "fit.py", [])
    table = runpy.run_path(str(folder / "fit.py"))["table"]
    return (
        capsys.readouterr().out,
        table["estimate"].to_numpy(),
        table.get("hc3_error", table["std_error"]).to_numpy(),
    )


def run_r(fit, folder, capsys):
    """In the C locale, which is the harder one."""
    write_script(fit, "r", folder / "fit.R", [])
    errors = "robust" if fit.spec.robust else "coef(summary(fit))[, 2]"
    code = f'source("{folder / "fit.R"}"); cat(sprintf("%.17g", c(na.omit(coef(fit)), {errors})))'
    done = subprocess.run(
        ["env", "LC_ALL=C", "Rscript", "--default-packages=stats,utils", "-e", code],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout, *np.array(done.stdout.splitlines()[-1].split(), float).reshape(2, -1)


RUNNERS = [run_python, pytest.param(run_r, marks=needs_r)]


def assert_agrees(fit, output, estimates, errors):
    """Sorted, since R may order the columns of an interaction otherwise."""
    ours = np.array(
        sorted((c.estimate, c.std_error) for c in fit.coefficients if not np.isnan(c.estimate))
    )
    theirs = np.array(sorted(zip(estimates, errors, strict=True)))
    np.testing.assert_allclose(theirs[:, 0], ours[:, 0], rtol=2e-5)
    np.testing.assert_allclose(theirs[:, 1], ours[:, 1], rtol=2e-4)
    name = "validation" if "validation" in fit.tallies else "train"
    printed = dict(re.findall(rf"^{name} (.*): (\S+)", output, re.MULTILINE))
    assert float(printed[fit.family.error_name]) == pytest.approx(fit.tallies[name].error, rel=2e-6)
    if fit.family.has_threshold:
        assert float(printed["error rate"]) == pytest.approx(
            fit.metrics[name]["error_rate"], rel=2e-6
        )


@pytest.mark.parametrize("run", RUNNERS)
@pytest.mark.parametrize("case", [*CASES, *EXAMPLE_CASES])
def test_script_agrees(case, run, table, tmp_path, capsys):
    fit = (
        fitted(table, **CASES[case])
        if case in CASES
        else fitted(EXAMPLES / case, **EXAMPLE_CASES[case])
    )
    assert_agrees(fit, *run(fit, tmp_path, capsys))


def test_weighted_classes_in_python(tmp_path, capsys):
    """MASS's housing table, summed by influence: `nnet::multinom(Sat ~ Infl, weights = Freq)`."""
    cells = itertools.product(["a low", "b medium", "c high"], repeat=2)
    frame = pd.DataFrame(cells, columns=["Infl", "Sat"])
    frame["Freq"] = [282, 170, 175, 206, 189, 264, 79, 87, 229]
    frame.to_csv(tmp_path / "housing.csv", index=False)
    fit = fitted(tmp_path / "housing.csv", Spec("Sat ~ Infl", weights="Freq"), Split((100, 0, 0)))
    output, estimates, errors = run_python(fit, tmp_path, capsys)
    assert_agrees(fit, output, estimates, errors)
    assert estimates == pytest.approx(
        [-0.50611, 0.41998, 0.60257, -0.47712, 0.72519, 1.5414], abs=1e-5
    )
    assert errors == pytest.approx([0.0971, 0.13991, 0.18325, 0.09623, 0.1338, 0.16213], abs=1e-5)


@pytest.mark.parametrize("run", RUNNERS)
def test_no_name_becomes_code(run, tmp_path, capsys):
    names = [*ODD_NAMES, 'x\nstop("ran"); raise SystemExit #', "coding: utf-7"]
    frame = pd.DataFrame(np.random.default_rng(1).uniform(1, 2, (80, len(names))), columns=names)
    frame.to_csv(tmp_path / "odd.csv", index=False)
    fit = fitted(
        tmp_path / "odd.csv", Spec("log(partition) ~ .\n + poly(`if`, 2):`=1+1`", weights="class")
    )
    assert len(fit.coefficients) >= len(names)
    assert_agrees(fit, *run(fit, tmp_path, capsys))


@pytest.mark.parametrize(
    ("language", "program"),
    [("python", sys.executable), pytest.param("r", "Rscript", marks=needs_r)],
)
def test_script_finds_its_data_after_a_move(language, program, table, tmp_path):
    (tmp_path / "here").mkdir()
    name = "it's é.txt"
    write_script(fitted(table, Spec("y ~ x + g")), language, tmp_path / "here" / name, [])
    moved = (tmp_path / "here").rename(tmp_path / "over there")
    done = subprocess.run([program, moved / name], cwd=tmp_path, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert "(Intercept)" in done.stdout and "validation RMSE" in done.stdout


def test_the_data_keep_the_test_set_sealed(table, tmp_path):
    steps = [Step("derive", "half", "y / 2"), Step("derive", "double", "y * 2")]
    fit = fitted(table, Spec("log(half) ~ x"), steps=steps)
    for shown, blank in ((fit, True), (replace(fit, test_open=True), False)):
        write_script(shown, "r", tmp_path / "fit.R", [])
        data = pd.read_csv(tmp_path / "fit-data.csv")
        holes = data[["y", "half", "double", "log_half"]].isna()
        assert holes.eq((data.partition == "test") & blank, axis=0).all(axis=None)


def test_the_data_stay_text_in_a_spreadsheet_and_suit_both_scripts(table, tmp_path):
    fit, contents = fitted(table, Spec("y ~ odd + poly(x, 2)")), []
    for language in ("r", "python"):
        write_script(fit, language, tmp_path / "fit", [])
        contents.append((tmp_path / "fit-data.csv").read_text())
    assert contents[0] == contents[1] and "\x1b" not in contents[0]
    cells = [cell for row in csv.reader(contents[0].splitlines()) for cell in row]
    assert not [cell for cell in cells if re.match(r"[=+@]|-\D", cell)]


def test_r_has_the_real_formula(table, tmp_path):
    write_script(
        fitted(table, Spec("log(y) ~ poly(x,2) + factor(doors) + g:I(z^2)")),
        "r",
        tmp_path / "fit.R",
        [],
    )
    assert (
        "formula <- log(y) ~ poly(x, 2) + factor(doors) + g:I(z^2)\n"
        in (tmp_path / "fit.R").read_text()
    )


def test_nothing_is_written_if_the_data_would_replace_an_input(table, tmp_path):
    source = shutil.copy(table, data_path(tmp_path / "fit.py"))
    with pytest.raises(FitbenchError, match="is an input"):
        write_script(fitted(source, Spec("y ~ x")), "python", tmp_path / "fit.py", [str(source)])
    assert list(tmp_path.iterdir()) == [source] and source.read_bytes() == table.read_bytes()
