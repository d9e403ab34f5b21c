"""What only a real process shows: pipes, devices, limits and the locale."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.usefixtures("shell")
FITBENCH = f"{shlex.quote(sys.executable)} -m fitbench.tui"


def bash(line, **environment):
    command = ["bash", "-o", "pipefail", "-c", line.replace("fitbench", FITBENCH)]
    done = subprocess.run(
        command, capture_output=True, text=True, env=os.environ | environment, timeout=120
    )
    assert "Traceback" not in done.stderr and "Exception" not in done.stderr
    return done


def test_a_pipe_that_closes_early_ends_quietly():
    Path("long.csv").write_text("age,quotes\n" + "30,1\n" * 10_000)
    done = bash("fitbench score logistic.json long.csv | head -1")
    assert (done.returncode, done.stderr) == (141, "") and done.stdout.startswith("row,age")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_full_standard_output():
    done = bash("fitbench describe cars.csv > /dev/full")
    assert done.returncode == 2 and "No space left" in done.stderr


def test_a_write_that_is_cut_short_keeps_the_old_file():
    before = Path("linear-scores.csv").read_bytes(), sorted(Path().iterdir())
    done = bash("ulimit -f 2; fitbench score logistic.json cars.csv -o linear-scores.csv")
    assert done.returncode == 2 and "Cannot write linear-scores.csv" in done.stderr
    assert (Path("linear-scores.csv").read_bytes(), sorted(Path().iterdir())) == before


def test_a_file_on_standard_input_is_an_input():
    done = bash("fitbench fit - -f 'price ~ age' --scores cars.csv < cars.csv")
    assert done.returncode == 2 and "is an input" in done.stderr


def test_closed_standard_output_still_saves():
    assert (
        bash("fitbench fit cars.csv -f 'price ~ age' --save m.json >&-").returncode == 0
        and Path("m.json").exists()
    )


def test_the_c_locale():
    Path("é.csv").write_text(Path("cars.csv").read_text().replace("age", "âge"))
    done = bash("fitbench fit é.csv -f 'price ~ âge' --save m.json", LC_ALL="C")
    assert done.returncode == 0 and "ge " in done.stdout and "é.csv" in Path("m.json").read_text()
