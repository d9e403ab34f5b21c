#!/bin/sh
# Installs a built wheel outside the checkout, and runs it there: a package left out of the wheel fails here.
set -eu
checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"${PYTHON:-python3}" -m venv "$scratch/venv"
bin="$scratch/venv/bin"
mkdir "$scratch/source"
(cd "$checkout" && cp -R pyproject.toml README.md LICENSE core tui data "$scratch/source")
"$bin/pip" wheel -q --no-deps -w "$scratch" "$scratch/source"
rm -rf "$scratch/source"
"$bin/pip" install -q "$scratch"/fitbench-*.whl pyte

cd "$scratch"
XDG_STATE_HOME="$scratch/state" PYTHONPATH="$checkout/tests" "$bin/python" - <<'PYTHON'
import subprocess
import sys
from pathlib import Path

from fitbench.core.saving.files import EXAMPLES
from support_terminal import Terminal

command = str(Path(sys.executable).with_name("fitbench"))
assert EXAMPLES.is_relative_to(Path(sys.prefix).resolve())
fit = [command, "fit", EXAMPLES / "Toyota.csv", "-f", "Price ~ .", "--split", "90/10", "--sampler", "r-old"]
fit += ["--save", "model.json"]
assert "1,708.7" in subprocess.run(fit, capture_output=True, text=True, check=True).stdout
# The report needs its template, which is not a Python file.
subprocess.run([command, "export", "model.json", "--to", "html", "-o", "report.html"], check=True)
assert "1,708.7" in Path("report.html").read_text()
with Terminal([command]) as terminal:
    terminal.sees("RMSE 1,709")
    views = ["Price against", "Breusch", "9 terms", "mean alone", "Price =", "by Age", "Basket"]
    for key, shown in enumerate(views, start=2):
        terminal.send(str(key))
        terminal.sees(shown)
print("The wheel runs.")
PYTHON
