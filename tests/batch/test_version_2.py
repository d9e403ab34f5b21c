"""The files in version2/ were saved by 0.2.0. They must always open: never write them again."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import fitbench.core as fb
from fitbench.core.saving.project import load_project


@pytest.fixture(autouse=True)
def samples(shell):
    shutil.copytree(Path(__file__).parent / "version2", Path.cwd(), dirs_exist_ok=True)


def reopened(path):
    workspace = load_project(Path(path)).workspace
    files = [file.path for file in workspace.files]
    return fb.load(files, split=workspace.split, recipe=workspace.recipe, reading=workspace.reading)


@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_a_version_2_model_gives_the_same_scores(shell, name):
    shell.text(f"score {name}.json offers.tsv -o now.csv")
    then = pd.read_csv(f"{name}-scores.csv").drop(columns="note")
    now = pd.read_csv("now.csv").drop(columns="note")
    pd.testing.assert_frame_equal(now, then, rtol=1e-9)


def test_a_version_2_project_keeps_its_edits_on_their_rows():
    """It excludes the survey's second header row, which was row 1, and corrects row 5."""
    then = json.loads(Path("project-fit.json").read_text())["coefficients"]
    now = fb.fit(reopened("project.fitbench"), "minutes ~ km + cycles").coefficients
    assert [row.estimate for row in now] == pytest.approx([row["estimate"] for row in then])
