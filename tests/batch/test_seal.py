"""Changing the sealed responses changes no output of any command."""

import re
from pathlib import Path

import numpy as np
import pytest

from fitbench import core
from fitbench.core.rows.split import TEST
from support_core import mixed

COMMANDS = [
    "fit t.csv -f 'y ~ x + fill(z) + g' {} --checks --ideas --cv 3 --scores scores.csv",
    "fit t.csv -f 'log(y) ~ x + z + g' {} --save m.json --json",
    "predict m.json x=3 z=0 g=a",
    "export m.json --to r -o m.R",
    "export m.json --to python -o m.py",
    "export m.json --to markdown",
    "select t.csv -f 'y ~ .' {} --by validation",
    "compare t.csv -f 'y ~ x' -f 'y ~ x + z' {} --seeds 2",
    "describe t.csv --correlations {}",
]
CASES = [
    ("--seed 42", core.Split(), ""),
    ("--in-order", core.Split(method="in-order"), "--where 'y < 21 & x > 2' --fill z"),
    ("--seed 42", core.Split(), "--derive root=sqrt(y) --where 'root < 4.6' --fill ."),
]


def outputs(shell, table, options):
    table.to_csv("t.csv", index=False)
    before = set(Path().iterdir())
    found = {}
    for command in COMMANDS:
        done = shell.run(command.format(options))
        assert done.exit_code == 0 or "--seeds" in command, done.stderr
        found[command] = done.output
    for path in set(Path().iterdir()) - before:
        found[path.name] = path.read_text()
        path.unlink()
    return {key: re.sub("[0-9a-f]{64}", "checksum", text) for key, text in found.items()}


@pytest.mark.parametrize(("drawn", "split", "recipe"), CASES)
def test_sealed_responses_change_no_output(shell, drawn, split, recipe):
    table = mixed(rows=150)[["x", "z", "g", "y"]].round(3)
    table.loc[::9, "z"] = np.nan
    sealed = core.load(table, split=split).partition == TEST
    changed = table.copy()
    changed.loc[sealed, "y"] = np.random.default_rng(0).choice([-999, 0, 15.5, 1e6], sealed.sum())
    options = f"{drawn} {recipe}"
    expected = outputs(shell, table, options)
    for key, text in outputs(shell, changed, options).items():
        assert text == expected[key], key
