import numpy as np
import pytest

from fitbench import core
from fitbench.core import Step
from fitbench.core.rows import dataset as dataset_module
from fitbench.core.rows.browse import ShownRows, find_rows, sort_order
from fitbench.core.rows.describe import correlations
from fitbench.core.rows.split import TEST, TRAIN
from support_core import NO_WARNINGS, close, dataset, each, estimates, mixed

pytestmark = NO_WARNINGS


def with_holes(rows=120):
    table = mixed(rows=rows)
    table.loc[::7, "z"] = np.nan
    return table


def test_a_recipe_is_the_same_as_cleaning_by_hand():
    table = with_holes()
    steps = [
        Step("edit", "x", "5", row=2),
        Step("exclude", row=3),
        Step("where", value="u < 1"),
        Step("fill", "z"),
        Step("derive", "ratio", "z / x"),
        Step("baseline", "g", "c"),
    ]
    data = dataset(table, "70/30", recipe=steps, block=25)
    table.loc[1, "x"] = 5
    train = table[(data.partition == TRAIN) & (table.u < 1) & (table.index != 2)]
    by_hand = core.fit(
        train.fillna({"z": train.z.median()}), 'y ~ I(z/x) + relevel(g, "c")', split="100"
    )
    fit = core.fit(data, "y ~ ratio + g")
    assert estimates(fit) == close(estimates(by_hand))
    assert fit.rows["excluded"] == ((table.u >= 1) | (table.index == 2)).sum()


@pytest.mark.parametrize(
    ("step", "says"),
    [
        (Step("where", value="g != 'A'"), "Did you mean a"),
        (Step("where", value="x + 1"), "not a condition"),
        (Step("derive", "x", "z"), "not in use"),
        (Step("derive", "v", "log(w)"), "no finite value"),
        (Step("edit", "x", "1,5", row=1), "not a number"),
        (Step("exclude", row=121), "no row 121"),
        (Step("baseline", "x", "1"), "not a category"),
        (Step("fill", "y"), "made up"),
    ],
)
def test_a_bad_step_is_refused(step, says):
    with pytest.raises(core.FitbenchError, match=says):
        core.fit(dataset(mixed(), recipe=[step]), "y ~ x")


def test_a_dot_leaves_out_what_is_made_from_the_response():
    data = dataset(mixed()[["y", "x"]], recipe=[Step("derive", "logged", "log(y)")])
    for response in ("y", "logged"):
        assert each(core.fit(data, f"{response} ~ .").terms, "term") == ["x"]


@pytest.mark.parametrize("held", [True, False])
@pytest.mark.parametrize("training_only", [True, False])
def test_describe_is_exact_even_when_streamed(monkeypatch, held, training_only):
    monkeypatch.setattr(dataset_module, "SHOWN_WHEN_STREAMED", 400)
    table = with_holes(3_001)
    data = dataset(table, "70/30", block=500, held=held)
    rows = table[data.partition == TRAIN] if training_only else table
    for found in core.describe(data, training_only=training_only).columns:
        column = rows[found.column.name]
        assert found.missing == column.isna().sum()
        if found.column.storage == "label":
            assert found.levels == column.value_counts().to_dict()
        else:
            expected = [column.mean(), column.std(), *column.quantile([0, 0.25, 0.5, 0.75, 1])]
            assert [found.mean, found.sd, *found.quantiles] == close(expected)


def test_correlations_are_pairwise():
    names, matrix, _ = correlations(ShownRows.of(dataset(with_holes(), block=50)))
    assert matrix == close(with_holes()[names].corr())


def test_sorting_and_finding_keep_the_response_sealed():
    table = ShownRows.of(dataset(mixed(), "60/20/20")).sealing(["y"])
    test = table.partition == TEST
    assert (
        sort_order(table.column("y"), descending=True)[-24:].tolist()
        == np.flatnonzero(test).tolist()
    )
    assert np.array_equal(find_rows(table, "y > 0")["y"], ~test)
