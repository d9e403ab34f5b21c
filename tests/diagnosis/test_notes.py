import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core.notes import figure
from support_core import NO_WARNINGS, close, dataset, estimates, loaded, mixed, notes_of

pytestmark = NO_WARNINGS
SHAPES = {
    "normal": lambda rng, size: rng.normal(size=size),
    "skewed": lambda rng, size: rng.lognormal(size=size),
    "counts": lambda rng, size: rng.poisson(1, size) * 1.0,
    "correlated": lambda rng, size: rng.normal(size=size) + rng.normal(size=(size[0], 1)),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("classes", [False, True])
def test_sound_data_gets_no_notes(shape, classes):
    for seed, size in enumerate([(80, 2), (150, 6), (400, 3), (1_000, 10)] * 3 + [(20_000, 3)]):
        rng = np.random.default_rng(seed)
        x, group = SHAPES[shape](rng, size), rng.integers(0, 3, size[0])
        signal = (x - x.mean(axis=0)) @ rng.normal(size=size[1]) / size[1] ** 0.5 + 0.3 * group
        y = (
            (signal + rng.logistic(size=size[0]) > 0) * 1
            if classes
            else signal + rng.normal(size=size[0])
        )
        table = pd.DataFrame(x).add_prefix("x").assign(g=np.array(list("abc"))[group], y=y)
        kinds = {note.kind for note in core.notes_on(core.fit(table, "y ~ ."))}
        assert kinds <= {"few-rows", "worse-validation"}  # which state facts, and test nothing


@pytest.mark.parametrize(
    ("name", "formula", "options", "kind", "says"),
    [
        (
            "Toyota",
            "Price ~ .",
            {"split": "90/10", "sampler": "r-old"},
            "outlier",
            ["Row 222 is 47%", "Weight 1,615"],
        ),
        (
            "Toyota",
            "Price ~ .",
            {"split": "90/10", "sampler": "r-old"},
            "lopsided",
            ["88% Petrol", "1% CNG"],
        ),
        ("Toyota", "Price ~ .", {}, "curved", ["I(Age^2)"]),
        (
            "ToyotaCorolla",
            "Price ~ Age_08_04 + KM + HP + CC",
            {},
            "influence",
            ["Row 81 (CC 16,000)"],
        ),
        ("ToyotaCorolla", "Price ~ Age_08_04 + CC", {}, "influence", ["Row 81 (CC 16,000)"]),
        ("WestRoxbury", "`TOTAL VALUE` ~ .", {}, "leak", ["TAX"]),
        ("WestRoxbury", "log(`TOTAL VALUE`) ~ .", {}, "leak", ["TAX"]),
        (
            "UniversalBank",
            "`Personal Loan` ~ Age + Experience + Income",
            {},
            "collinear",
            ["Age", "Experience"],
        ),
    ],
)
def test_the_examples_get_their_notes_on_one_line(name, formula, options, kind, says):
    message = notes_of(core.fit(loaded(name, **options), formula), kind)[0].message
    assert all(words in message for words in says) and len(message) <= 77


@pytest.mark.parametrize(
    ("kind", "response"),
    [
        ("curved", lambda rows: rows.y + 0.3 * rows.x**2),
        ("fanning", lambda rows: np.exp(0.3 * rows.x + 0.2 * rows.u)),
        ("leak", lambda rows: rows.x + 0.01 * rows.u),
    ],
)
def test_a_notes_own_fix_clears_it(kind, response):
    data = dataset(mixed(rows=500).assign(y=response), "70/30")
    (note,) = notes_of(core.fit(data, "y ~ x + z"), kind)
    assert not notes_of(core.fit(data, note.formula), kind)


def test_a_typo_is_reported_with_the_slope_that_the_other_rows_give():
    table = mixed()
    table.loc[4, "x"] *= 100
    (note,) = notes_of(core.fit(table, "y ~ x + z", split="100"), "influence")
    without = estimates(core.fit(table.drop(4), "y ~ x + z", split="100"))[1]
    assert (note.row, note.column) == (5, "x") and f"from {figure(without, 3)} " in note.message


def test_too_many_terms():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(120, 46))).add_prefix("x")
    assert notes_of(core.fit(table, "x0 ~ .", split="50/50"), "overfit")


def test_lost_rows_lead_to_their_column():
    table = mixed()
    table.loc[10:39, "z"] = np.nan
    (note,) = notes_of(core.fit(table, "y ~ x + z"), "missing")
    assert (note.row, note.column) == (11, "z") and note.message.startswith("30 rows (25%)")


def test_streaming_changes_no_note():
    table = mixed(rows=15_000).eval("y = y + 0.3 * x**2")
    table.loc[4, "z"] = 900
    held, streamed = (
        core.notes_on(core.fit(dataset(table, "70/30", **how), "y ~ x + z"))
        for how in ({}, {"block": 999, "held": False})
    )
    assert [note.message for note in held] == [note.message for note in streamed] != []
    assert [note.effect for note in held] == close([note.effect for note in streamed])


def test_heavy_weights_in_a_classifier_are_said_to_count_as_cases():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=200), "people": 1000, "share": 1.0})
    frame["vote"] = (frame.x + rng.normal(size=200) > 0).astype(int)

    def notes(**options):
        return notes_of(core.fit(frame, "vote ~ x", split="100/0", **options), "cases")

    (note,) = notes(weights="people")
    assert "200 rows count as 200,000 cases" in note.message
    assert note.remedy.options == ("--robust",)
    assert not notes(weights="people", robust=True) and not notes(weights="share")
