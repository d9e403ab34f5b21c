"""The scripts of models with penalised terms are run, and must find fitbench's numbers."""

import re
import runpy
import shutil
import subprocess

import numpy as np
import pytest

from fitbench.core.models.fit import fit_model
from fitbench.core.saving.scripts import write_script
from fitbench.core.settings import Penalty, Spec
from support_core import dataset, estimates, mixed

SHRINK = Penalty(kind="shrink")
MODELS = [
    Spec("log(y) ~ s(x) * h + z + I(2 * z) + (1 | shop)", weights="w", predicts="mean"),
    Spec("sqrt(y) ~ s(x):s(z) + winsor(u) + shop + I(u > 0)", penalty=SHRINK, predicts="mean"),
    Spec("c ~ s(x) + clip(z) + g:h", penalty=SHRINK),
    Spec("w ~ s(x) + s(x):g + offset(log(y))", family="poisson"),
    Spec("round(exp(u)) ~ s(x) + g", family="negbin", penalty=SHRINK),
    Spec("y ~ 0 + h + s(x)", family="gamma"),
    Spec("g ~ y + s(x) + h", penalty=SHRINK, weights="w"),
]


def run_python(path, capsys):
    found = runpy.run_path(str(path))["estimate"]
    return capsys.readouterr().out, np.ravel(found)


def run_r(path, capsys):
    code = f'source("{path}"); cat(sprintf("%.17g", estimate))'
    done = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout, np.array(done.stdout.splitlines()[-1].split(), float)


@pytest.mark.parametrize("language", ["python", "r"])
@pytest.mark.parametrize("spec", MODELS, ids=lambda spec: spec.formula)
def test_script_agrees(spec, language, tmp_path, capsys):
    if language == "r" and not shutil.which("Rscript"):
        pytest.skip("R is not installed")
    frame = mixed()
    frame["shop"] = [f"s{number}" for number in (frame.y * 8).round()]
    fit = fit_model(dataset(frame, "70/30"), spec)
    write_script(fit, language, tmp_path / "fit.txt", [])
    output, found = (run_r if language == "r" else run_python)(tmp_path / "fit.txt", capsys)
    ours = np.array(estimates(fit))
    assert found == pytest.approx(ours[~np.isnan(ours)], rel=1e-4, abs=1e-6)
    printed = re.search(rf"^validation {fit.family.error_name}: (\S+)", output, re.MULTILINE)
    assert float(printed[1]) == pytest.approx(fit.tallies["validation"].error, rel=1e-5)
