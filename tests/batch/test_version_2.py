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


NUMBERS = "".join(f"s{n},{n % 7 / 8},{n % 5 / 8},{n % 3 / 8}\n" for n in range(9))
LARGE = "g,x\n" + "a,2\n" * 70_000 + "a total,140000\nb,1\nb,2\n"


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("sample,400,410,420\n" + NUMBERS, 10),
        ("s,a,b,c\n" + NUMBERS + "Total,1,1,9\n", 9),
        ("s,a,b,c\n" + "".join(NUMBERS.splitlines(True)[:8]) + "\ns,d,e,f\n" + NUMBERS, 18),
        (LARGE, 70_003),
        ("s,a,b,c\nAlba,no data,no data,no data\n" + NUMBERS, 9),
        ("s,a,b\n" + "x,1,2\ny,3,6\nz,8,1\nMean,4,3\n" * 3 + "w,1,1\n", 13),
        ("x,who\n" + "".join(f"{n},s{n}\n" for n in range(9)) + "4,Mean\n", 10),
        ("g,x\n" + "".join(f"{'ab'[n % 2]},{n}\n" for n in range(9)) + "Average,4\n", 10),
        ("s,a,b,c\n" + NUMBERS + "\nMean,0.31,0.22,0.125\nSD,1,1,1\nMedian,1,1,1\n", 11),
        ("s,t\n" + "".join(f"s{n},{'ab'[n % 2]}\n" for n in range(9)) + "Total,\n", 9),
    ],
    ids=[
        *("numbers as names", "a false total", "two tables", "a large group", "no data", "means"),
        *("a label in the last column", "a mean among levels", "statistics", "only text"),
    ],
)
def test_a_version_2_project_keeps_the_rows_that_it_had(text, rows):
    Path("old.csv").write_text(text)
    saved = json.loads(Path("project.fitbench").read_text())
    saved["workspace"] |= {
        "files": [{"path": "old.csv"}],
        "recipe": [{"kind": "exclude", "row": 9}],
    }
    Path("old.fitbench").write_text(json.dumps(saved))
    assert reopened("old.fitbench").rows == rows != fb.load("old.csv").rows


def saved_with_an_edit(*texts):
    for number, text in enumerate(texts):
        Path(f"old{number}.csv").write_text(text)
    saved = json.loads(Path("project.fitbench").read_text())
    saved["workspace"] |= {
        "files": [{"path": f"old{number}.csv"} for number in range(len(texts))],
        "recipe": [{"kind": "edit", "column": "a", "value": "99", "row": 11}],
    }
    Path("old.fitbench").write_text(json.dumps(saved))
    return "old.fitbench"


def test_an_edit_keeps_its_row_across_stacked_files_that_are_now_read_otherwise():
    first = "s,a,b,c\n" + NUMBERS + "Total,1,1,9\n"
    second = "s,a,b,c\nAlba,no data,no data,no data\n" + NUMBERS
    source = reopened(saved_with_an_edit(first, second)).source
    records = [record for piece in source.pieces for record in piece.records()]
    assert records == NUMBERS.encode().split() * 2


def test_edits_whose_rows_cannot_be_restored_are_refused():
    with pytest.raises(fb.FitbenchError, match="edits by row"):
        reopened(saved_with_an_edit("Spectra\n\nsample,400,410,420\n" + NUMBERS * 2))
