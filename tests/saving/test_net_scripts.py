"""The scripts of a lasso, ridge or elastic net are run, and must give fitbench's model."""

import re
import runpy
import shutil
import subprocess

import numpy as np
import pytest

from fitbench import core
from fitbench.core.saving.scripts import write_script
from support_core import estimates
from support_families import responses

MODELS = [
    ("log(y) ~ poly(x, 2) + z * g", {"penalty": "lasso"}),
    ("y ~ 0 + x + g + offset(z)", {"penalty": "ridge", "weights": "w", "strength": 0.3}),
    ("c ~ x", {"penalty": "elastic", "strength": "1se"}),
    ("cbind(hits, trials - hits) ~ x + g + I(0 * u)", {"penalty": "ridge"}),
    ("visits ~ x + u + g + offset(log(years))", {"penalty": "lasso", "family": "poisson"}),
    ("cost ~ x + u + g", {"penalty": "elastic", "family": "gamma", "strength": 0.05}),
]


def run_python(fit, path, capsys):
    write_script(fit, "python", path, [])
    found = runpy.run_path(str(path))["estimates"].to_numpy()
    return capsys.readouterr().out, found


def run_r(fit, path, capsys):
    has_glmnet = ["Rscript", "-e", 'quit(status = !nzchar(system.file(package = "glmnet")))']
    if not shutil.which("Rscript") or subprocess.run(has_glmnet).returncode:
        pytest.skip("R's glmnet is not installed")
    write_script(fit, "r", path, [])
    code = f'source("{path}"); cat(sprintf("%.17g", estimates))'
    done = subprocess.run(["Rscript", "-e", code], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    found = np.array(done.stdout.splitlines()[-1].split(), float)
    return done.stdout, found[not fit.design.formula.intercept : fit.design.width + 1]


@pytest.mark.parametrize("run", [run_python, run_r])
@pytest.mark.parametrize(("formula", "options"), MODELS)
def test_a_script_repeats_the_coefficients_and_the_error(run, formula, options, tmp_path, capsys):
    fit = core.fit(responses(), formula, **options)
    output, found = run(fit, tmp_path / "script.txt", capsys)
    assert found == pytest.approx(estimates(fit), rel=1e-4, abs=1e-6)
    error = re.search(rf"validation {fit.family.error_name}: (\S+)", output)[1]
    assert float(error) == pytest.approx(fit.tallies["validation"].error, rel=1e-5)
