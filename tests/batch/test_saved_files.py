"""The files in version1/ were saved by the first release.

They must always open, so never write them again.
"""

import copy
import json
import random
import runpy
import shutil
from pathlib import Path

import pandas as pd
import pytest

from fitbench.core.saving.project import load_project


@pytest.mark.parametrize("name", ["linear", "logistic"])
def test_a_version_1_model_gives_the_same_scores(shell, name):
    shell.text(f"score {name}.json cars.csv -o now.csv")
    then, now = (
        pd.read_csv(path).drop(columns="note") for path in (f"{name}-scores.csv", "now.csv")
    )
    pd.testing.assert_frame_equal(now, then, rtol=1e-9)


def test_a_version_1_project_opens_with_the_same_model(shell):
    project = load_project(Path("project.fitbench"))
    assert [model.name for model in project.workspace.models] == ["simple", "", ""]
    assert (project.view_state.view, project.view_state.draft, project.view_state.looks) == (
        "Checks",
        "price ~ ag",
        1,
    )
    shell.text("export project.fitbench --to python -o fit.py")
    ran = runpy.run_path("fit.py")
    then = pd.read_csv("linear-scores.csv", index_col="row").predicted[ran["data"].row[ran["rows"]]]
    as_typed = then.index != 2  # the recipe corrects this row, which `score` takes as it finds it
    assert ran["predicted"][as_typed].tolist() == pytest.approx(then[as_typed].tolist())


def test_version_1_work_keeps_its_literal_reading(shell):
    """Its excluded row is the subtotal, and its filter compares numbers."""
    rows = "a,20240101,1,3\na,20240102,2,5\nTotal,,3,8\n"
    rows += "b,20240103,4,8\nb,20240104,6,14\nb,20240105,7,15\n"
    Path("sales.csv").write_text("shop,date,x,y\n" + rows)
    saved = json.loads(Path("project.fitbench").read_text())
    steps = [{"kind": "exclude", "row": 3}, {"kind": "where", "value": "date > 20240101"}]
    workspace = {"files": [{"path": "sales.csv"}], "recipe": steps, "spec": {"formula": "y ~ x"}}
    workspace |= {"reading": saved["workspace"]["reading"], "split": {"shares": [100, 0, 0]}}
    Path("old.fitbench").write_text(json.dumps(saved | {"workspace": workspace, "desk": {}}))
    shell.text("export old.fitbench --to python -o fit.py")
    assert runpy.run_path("fit.py")["data"].row.tolist() == [2, 4, 5, 6]
    assert shell.json("describe sales.csv")["rows"] == 5


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda text: text.replace('"version": 1', '"version": 99'), "newer than this fitbench"),
        (lambda text: text[: len(text) // 2], "damaged"),
        (lambda text: "", "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: text.replace("fitbench-model", "other"), "format is unknown"),
        (lambda text: text.replace('"CNG",', ""), "do not match"),
        (lambda text: text.replace('"sigma": ', '"sigma": -'), "impossible"),
        (lambda text: text.replace("100000.0", '"many"'), "filled with text"),
        (lambda text: text.replace("km / age", "__import__('os').mkdir('ran')"), "damaged"),
    ],
)
def test_a_changed_model_is_refused(shell, change, words):
    Path("m.json").write_text(change(Path("linear.json").read_text()))
    assert words in shell.refusal("score m.json cars.csv")


def places(value, path=()):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(min(len(value), 6)):
            yield (*path, key)
            yield from places(value[key], (*path, key))


def edits(document):
    for path in places(document):
        for new in (..., None, -1, 0, 1e300, 10**30, "", "age", "\0", "label", True, [], {}):
            changed = holder = copy.deepcopy(document)
            for key in path[:-1]:
                holder = holder[key]
            holder[path[-1]] = new
            if new is ...:
                del holder[path[-1]]
            yield changed


@pytest.mark.parametrize(
    ("name", "line", "count"),
    [
        ("linear.json", "score edited.json cars.csv", 100),
        ("logistic.json", "predict edited.json age=3 quotes=1", 100),
        ("project.fitbench", "export edited.json --to r", 50),
    ],
)
def test_no_edit_causes_a_traceback(shell, name, line, count):
    statuses = set()
    for document in random.Random(0).sample(list(edits(json.loads(Path(name).read_text()))), count):
        Path("edited.json").write_text(json.dumps(document))
        statuses.add(shell.run(line).exit_code)
    assert statuses == {0, 2}


def test_a_final_model_is_exported_as_it_was_saved(shell):
    shell.text("fit cars.csv -f 'price ~ age' --save final.json --all-rows")
    wanted = shell.json("fit cars.csv -f 'price ~ age' --split 100")["coefficients"]
    Path("fit.py").write_text(shell.text("export final.json --to python"))
    assert runpy.run_path("fit.py")["table"]["estimate"].tolist() == pytest.approx(
        [row["estimate"] for row in wanted]
    )


def test_data_that_moved_or_was_piped_is_named_with_data(shell):
    shell.text("fit - -f 'price ~ age' --save piped.json", stdin=Path("cars.csv").read_bytes())
    shutil.move("cars.csv", "moved.csv")
    pd.read_csv("moved.csv")[::-1].to_csv("other.csv", index=False)
    for name in ("linear.json", "piped.json"):
        assert "--data" in shell.refusal(f"export {name} --to markdown")
        assert "Name the original" in shell.refusal(f"export {name} --to markdown --data other.csv")
        assert "Predicted vs observed" in shell.text(
            f"export {name} --to markdown --data moved.csv"
        )


def test_a_report_keeps_the_users_text_from_being_markup(shell):
    pd.read_csv("cars.csv").rename(columns={"age": "```<script>"}).to_csv("odd.csv", index=False)
    shell.text("fit odd.csv -f 'sold ~ . - price' --save m.json")
    shell.text("export m.json --to markdown -o report.md")
    fence, outside = None, []
    for line in (report := Path("report.md").read_text()).splitlines():
        if fence:
            fence = None if line.strip().startswith(fence) else fence
        elif line.startswith("```"):
            fence = line.removesuffix("text")
        else:
            outside.append(line)
    assert (
        "&lt;script&gt;" in report
        and "### ROC: validation rows" in outside
        and "<" not in "".join(outside)
    )
