import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fitbench import core
from support_core import NO_WARNINGS, close, example, mixed

pytestmark = NO_WARNINGS


def test_every_example_in_the_manual_runs(tmp_path, monkeypatch):
    page = (Path(__file__).parents[1] / "docs" / "python.md").read_text(encoding="utf-8")
    shutil.copytree(Path(example("Toyota")).parent, tmp_path / "data")
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(block, names)
    assert round(names["fit"].metrics["validation"]["rmse"], 1) == 1708.7
    assert all(re.search(rf"\b{name}\b", page) for name in core.__all__)


def test_core_loads_no_interface_and_a_linear_fit_no_statsmodels():
    program = f"""
import importlib, pkgutil, sys
from fitbench import core
assert "pandas" not in sys.modules
for module in pkgutil.walk_packages(core.__path__, "fitbench.core."):
    importlib.import_module(module.name)
fit = core.fit({example("Toyota")!r}, "Price ~ .")
fit.coefficients, fit.terms, core.notes_on(fit), core.cross_validate(fit)
print(*sys.modules)
"""
    modules = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "scipy" in modules
    assert not {"textual", "rich", "plotext", "statsmodels", "fitbench.tui"} & set(modules)


def test_a_saved_model_scores_as_the_fit_does(tmp_path):
    table = mixed().set_axis(range(500, 620))
    fit = core.fit(table, "log(y) ~ ns(x, 3) + poly(z, 2):g + I(u > 0)", weights="w")
    core.save_model(fit, tmp_path / "model.json")
    scores = core.score(core.load_model(tmp_path / "model.json"), table)
    assert scores.equals(core.score(fit, table)) and scores.index.equals(table.index)


def test_the_final_model_learns_from_every_row():
    final, whole = (
        core.final_model(core.fit(mixed(), "y ~ x")),
        core.fit(mixed(), "y ~ x", split="100"),
    )
    assert final.all_rows and final.estimates.slopes == close(whole.estimates.slopes)


@pytest.mark.parametrize(
    "options",
    [
        {"method": "both"},
        {"by": "AIC"},
        {"family": "probit"},
        {"sampler": "R"},
        {"split": core.Split((80, 30, 0))},
        {"split": core.Split(method="blocked")},
        {"recipe": [core.Step("drop", "x")]},
    ],
)
def test_a_mistyped_choice_is_refused(options):
    with pytest.raises(core.FitbenchError):
        core.select(mixed(), "y ~ x", **options)


def test_options_that_would_be_ignored_are_refused():
    with pytest.raises(TypeError, match="seed"):
        core.fit(core.load(mixed()), "y ~ x", seed=1)
    with pytest.raises(TypeError, match="seed"):
        core.load(mixed(), split=core.Split(), seed=1)
