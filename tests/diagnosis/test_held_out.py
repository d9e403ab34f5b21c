import numpy as np
import pandas as pd
import pytest

from fitbench import core
from fitbench.core import Split
from fitbench.core.notes import Note, merged
from support_core import NO_WARNINGS, mixed, notes_of

pytestmark = NO_WARNINGS
IN_ORDER = Split((70, 30, 0), method="in-order")


@pytest.mark.parametrize("seed", range(12))
def test_worse_than_the_mean_is_said_exactly_when_it_is_so(seed):
    fit = core.fit(mixed(seed, 40), "u ~ x + z + g" if seed % 2 else "y ~ x + z + g")
    said = [note for note in core.notes_on(fit) if "worse than the mean" in note.message]
    assert bool(said) == (fit.metrics["validation"]["r2"] < 0)


def test_a_gross_overfit_needs_no_test():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 20))).add_prefix("x")
    fit = core.fit(table, "x0 ~ .", split="70/30")
    assert fit.summary["df_residual"] == 1
    assert "times training's" in notes_of(fit, "overfit")[0].message


def test_intervals_that_cover_too_little():
    table = mixed(rows=400)
    assert not notes_of(core.fit(table, "y ~ x + z", split=IN_ORDER), "coverage")
    table.loc[280:, "y"] += 2.5
    fit = core.fit(table, "y ~ x + z", split=IN_ORDER)
    scores = core.score(fit, table)[280:]
    covered = table.y[280:].between(scores.low, scores.high).mean()
    assert f"cover only {covered:.0%}" in notes_of(fit, "coverage")[0].message


def test_few_validation_rows_name_the_options():
    assert (
        "--split 100 --cv 10" in notes_of(core.fit(mixed(rows=60), "y ~ x"), "few-rows")[0].message
    )
    assert not notes_of(core.fit(mixed(rows=300), "y ~ x"), "few-rows")


def test_notes_of_one_kind_are_merged_and_lose_nothing():
    notes = [Note("read", f"{number}.", number / 10) for number in range(5)] + [
        Note("x", "X.", 0.35)
    ]
    assert [note.message for note in merged(notes)] == ["4.", "X.", "3. 2. 1. 0."]
