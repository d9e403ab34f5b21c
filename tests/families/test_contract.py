"""Every registered family goes through everything that a model can do."""

import runpy
from typing import get_args

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.diagnosis import checks
from fitbench.core.diagnosis.ideas import find_ideas
from fitbench.core.families import FAMILIES
from fitbench.core.rows.folds import make_folds
from fitbench.core.saving.scripts import script, write_script
from fitbench.core.selection.compare import compare
from fitbench.core.selection.differences import difference
from fitbench.core.settings import FamilyName, Spec
from support_core import NO_WARNINGS, close, dataset, estimates
from support_families import RESPONSES, responses

pytestmark = [NO_WARNINGS, pytest.mark.parametrize("key", FAMILIES)]
TABLE = responses(rows=400)
DATA = dataset(TABLE, "75/25", block=150)


def formula(key, terms="x + z + g"):
    return f"{RESPONSES[key][0]} ~ {terms}"


def fitted(key, terms="x + z + g", data=DATA):
    return core.fit(data, formula(key, terms), **RESPONSES[key][1])


def test_fit(key):
    fit = fitted(key)
    assert type(fit.family) is FAMILIES[key] and fit.family.name in get_args(FamilyName)
    assert all(term.p_value < 0.01 for term in fit.terms[:2])
    tally = fit.tallies["validation"]
    assert tally.error == fit.metrics["validation"][fit.family.error_key] < tally.null_error
    assert fit.family.title in str(fit) or fit.family.is_gaussian


@pytest.mark.parametrize("terms", ["x + z + g", "ns(x, 3) + z"])
def test_each_fold_has_the_error_of_a_model_that_never_met_it(key, terms):
    fit = fitted(key, terms)
    folds = make_folds(DATA, fit.sample.train, 3)
    expected = []
    for fold in range(3):
        apart = DATA.training_on(folds.training_rows(fold), folds.of_row == fold)
        expected.append(fitted(key, terms, apart).tallies["validation"].error)
    assert core.cross_validate(fit, 3).fold_errors == close(expected, 1e-6)


@pytest.mark.parametrize(
    ("method", "by"), [("stepwise", "bic"), ("exhaustive", "bic"), ("backward", "p")]
)
def test_select(key, method, by):
    found = core.select(DATA, formula(key, "x + u + z"), method=method, by=by, **RESPONSES[key][1])
    assert found.chosen.terms == ("x", "z")
    chosen = core.fit_chosen(DATA, found)
    tolerance = 1e-3 if chosen.family.has_shape else 1e-6  # a search keeps the full model's shape
    assert found.chosen.figures["bic"] == close(chosen.summary["bic"], tolerance)
    assert found.chosen.figures["validation"] == close(
        chosen.tallies["validation"].error, tolerance
    )


def test_select_by_cross_validation(key):
    found = core.select(DATA, formula(key, "x + z"), by="cv", **RESPONSES[key][1])
    error = core.cross_validate(fitted(key, "x + z")).tally.error
    assert found.chosen.figures["cv"] == close(error, 1e-3)


def test_compare(key):
    specs = [Spec(formula(key, terms), **RESPONSES[key][1]) for terms in ("z", "z + x")]
    found = compare(DATA, specs, reference=1)
    mean, small, large = found.entries
    for name in ("cv", "aic"):
        assert mean.figures[name] > small.figures[name] > large.figures[name]
    assert difference(small, large).nested[3] < 1e-6


def test_checks(key):
    fit = fitted(key)
    residuals = checks.training_residuals(fit)
    assert residuals.leverage.sum() == close(len(fit.estimates.parameters), 1e-5)
    assert 0.7 < np.std(residuals.standardised) < 1.5
    assert len(checks.influential(residuals)) == checks.INFLUENTIAL


def test_ideas(key):
    assert "add x" in [idea.move for idea in find_ideas(fitted(key, "z")).ideas]


def test_save_and_score(key, tmp_path):
    fit = fitted(key)
    core.save_model(fit, tmp_path / "model.json")
    scores = core.score(core.load_model(tmp_path / "model.json"), TABLE)
    pd.testing.assert_frame_equal(scores, core.score(fit, TABLE))
    numbers = scores.filter(regex="^probability") if fit.family.classifies else scores.predicted
    assert numbers.to_numpy().ravel() == close(fit.predictions.expected.ravel())


@pytest.mark.parametrize("offset", ["", " + offset(u / 10)"])
def test_export(key, offset, tmp_path, capsys):
    fit = fitted(key, "x + z + g" + offset * (not FAMILIES[key].classifies))
    write_script(fit, "python", tmp_path / "fit.py", [])
    ran = runpy.run_path(str(tmp_path / "fit.py"))
    assert ran["table"]["estimate"].tolist() == close(estimates(fit), 1e-5)
    printed = capsys.readouterr().out.split(f"validation {fit.family.error_name}: ")[1].split()[0]
    assert float(printed) == close(fit.tallies["validation"].error, 1e-6)
    assert f"fit <- {fit.family.r_call.split('(')[0]}(formula" in script(fit, "r", "data.csv")
    core.export(fit, tmp_path / "report.md")
    assert fit.family.error_name in (tmp_path / "report.md").read_text()
