import csv
import io
import json
import shlex
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from fitbench.core.saving.files import EXAMPLES
from fitbench.tui.cli import cli


class Shell:
    """Runs command lines in this process. An exception other than an exit fails the test."""

    def run(self, line, stdin=None, charset="utf-8"):
        return CliRunner(charset).invoke(
            cli, shlex.split(line), input=stdin, catch_exceptions=False
        )

    def text(self, line, **options):
        done = self.run(line, **options)
        assert done.exit_code == 0, done.stderr
        return done.stdout

    def json(self, line, **options):
        return json.loads(self.text(line + " --json", **options), parse_constant=pytest.fail)

    def rows(self, line):
        return list(csv.DictReader(io.StringIO(self.text(line), newline="")))

    def refusal(self, line):
        done = self.run(line)
        assert (done.exit_code, done.stdout) == (2, "")
        return done.stderr


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """In a folder with data/, and with cars.csv and the files that were saved from it."""
    shutil.copytree(Path(__file__).parent / "version1", tmp_path, dirs_exist_ok=True)
    (tmp_path / "data").symlink_to(EXAMPLES)
    monkeypatch.chdir(tmp_path)
    return Shell()


@pytest.fixture(scope="session")
def assert_alike():
    def check(found, wanted, where=""):
        """Two JSON results, the same but for rounding."""
        if isinstance(wanted, dict):
            assert found.keys() == wanted.keys(), where
            for key in wanted:
                check(found[key], wanted[key], f"{where}.{key}")
        elif isinstance(wanted, list):
            assert len(found) == len(wanted), where
            for place, pair in enumerate(zip(found, wanted, strict=True)):
                check(*pair, f"{where}[{place}]")
        else:
            assert found == (
                pytest.approx(wanted, rel=1e-7, abs=1e-9) if isinstance(wanted, float) else wanted
            ), where

    return check
