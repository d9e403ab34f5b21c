"""Models with groups are saved, scored, explained and exported."""

import json
import re
import runpy
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.models.model import term_contributions
from fitbench.core.saving.scripts import write_script
from support_core import dataset
from support_groups import panel

ABSORBED = "y ~ x + kind | firm + year"
MIXED = "y ~ x + kind + (1 | firm) + (1 | industry:year)"


@pytest.mark.parametrize("formula", [ABSORBED, MIXED])
def test_a_saved_model_scores_as_the_fit_does(formula, tmp_path):
    fit = core.fit(dataset(panel()), formula, weights="w")
    core.save_model(fit, tmp_path / "m.json")
    scores = core.score(core.load_model(tmp_path / "m.json"), panel())
    assert scores.predicted.to_numpy() == pytest.approx(fit.predictions.predicted)
    pd.testing.assert_frame_equal(scores, core.score(fit, panel()))


def test_a_model_whose_effects_are_cut_short_is_refused(tmp_path):
    path = tmp_path / "m.json"
    core.save_model(core.fit(dataset(panel()), ABSORBED), path)
    saved = json.loads(path.read_text())
    saved["groupings"][0]["values"].pop()
    path.write_text(json.dumps(saved))
    with pytest.raises(core.FitbenchError, match="damaged"):
        core.load_model(path)


def test_a_new_level_is_named():
    new = pd.DataFrame({"x": [0.0, 0.0], "firm": [100, 7]})
    scores = core.score(core.fit(dataset(panel()), "y ~ x | firm", cluster="year"), new)
    assert scores.predicted.isna().tolist() == [False, True]
    assert scores.note.tolist() == ["", "training never saw firm = 7"]

    fit = core.fit(dataset(panel()), "y ~ x + (1 | firm)")
    known, stranger = core.score(fit, new).itertuples()
    assert stranger.predicted == pytest.approx(fit.coefficients[0].estimate)
    assert stranger.note == "the average stands in for the new level firm = 7"
    variance = sum(part["variance"] for part in fit.summary["variances"])
    reach = fit.estimates.critical * np.sqrt(variance + fit.coefficients[0].std_error ** 2)
    assert stranger.high - stranger.predicted == pytest.approx(reach)
    assert known.high - known.predicted < reach


@pytest.mark.parametrize("formula", [ABSORBED, MIXED])
def test_a_rows_shares_add_up_to_its_prediction(formula):
    fit = core.fit(dataset(panel()), formula)
    row = fit.dataset.source.pieces[0].load(fit.design.columns).take(slice(1))
    start, parts = term_contributions(core.final_model(fit), row)
    assert len(parts) == 4
    assert start + sum(parts) == pytest.approx(fit.predictions.predicted[0])


SCRIPTS = {
    "clustered": ("y ~ x + kind", {"cluster": "firm", "weights": "w"}),
    "clustered gamma": ("cost ~ x", {"cluster": "firm", "weights": "w", "family": "gamma"}),
    "absorbed": ("log(cost) ~ poly(x, 2) + size + kind + offset(z) | firm + year", {}),
    "absorbed, clustered": ("y ~ x | firm + industry^year", {"cluster": "firm", "weights": "w"}),
    "absorbed, robust": ("y ~ x + z | firm", {"robust": True, "weights": "w"}),
    "mixed": (f"{MIXED} + offset(z)", {"weights": "w"}),
}


def run_r(path):
    if not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    done = subprocess.run(["Rscript", path], capture_output=True, text=True)
    if "there is no package called" in done.stderr:
        pytest.skip("an R package is not installed")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("language", ["python", "r"])
@pytest.mark.parametrize("case", SCRIPTS)
def test_a_script_prints_the_same_figures(case, language, tmp_path, capsys):
    formula, options = SCRIPTS[case]
    fit = core.fit(dataset(panel(firms=120), "70/20/10"), formula, **options)
    path = tmp_path / "script"
    write_script(fit, language, path, [])
    if language == "python":
        runpy.run_path(str(path))
    text = capsys.readouterr().out if language == "python" else run_r(path)
    printed = np.array(re.findall(r"-?\d+\.\d+(?:e[-+]\d+)?", text), float)
    rows = [row for row in fit.coefficients if not np.isnan(row.estimate)]
    wanted = [fit.tallies["validation"].error]
    wanted += [figure for row in rows for figure in (row.estimate, row.std_error)]
    wanted += [part["variance"] for part in fit.summary.get("variances", ())]
    for figure in wanted:
        assert np.isclose(printed, figure, rtol=5e-4).any(), (figure, text)
