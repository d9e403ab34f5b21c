"""What a user types for a cell, and the codes that may stand for missing."""

import numpy as np
import pandas as pd
import pytest

import fitbench.core as fb
from fitbench.core.errors import FitbenchError
from fitbench.core.reading import parse_cell
from fitbench.core.rows.missing_codes import far_codes, missing_code_notes
from fitbench.core.table import Column, day_label


@pytest.mark.parametrize(
    ("text", "spelling", "number"),
    [
        ("1,234.5", {}, 1234.5),
        ("1e-3", {}, 0.001),
        ("12%", {"unit": "%"}, 12),
        ("12%", {"unit": "fraction"}, 0.12),
        ("$1,200", {"unit": "$"}, 1200),
        ("150.000", {"thousands": "."}, 150_000),
        ("150.5", {"thousands": "."}, 150.5),
        ("1,6", {"decimal": ","}, 1.6),
        ("1.625", {"decimal": ","}, 1.625),
        ("1:30", {"unit": "m:ss"}, 90),
    ],
)
def test_a_cell_may_be_spelled_as_its_file_spells_it(text, spelling, number):
    assert parse_cell(text, Column("x", "number", "number", **spelling)) == number


@pytest.mark.parametrize("text", ["1,5", "12%", "3 lb", "many", "inf", "1:30", "2024-01-01"])
def test_a_cell_in_another_spelling_is_refused(text):
    with pytest.raises(FitbenchError, match="is not a number"):
        parse_cell(text, Column("x", "number", "number", unit="kg"))


def test_an_afternoon_belongs_to_its_own_day():
    assert day_label(parse_cell("2024-01-31 18:30", Column("x", "date", "date"))) == "2024-01-31"


@pytest.mark.parametrize(
    ("others", "extras", "codes"),
    [
        (range(-20, 30), [-999], [-999]),
        (range(600, 2000), [-200, -200], [-200]),
        (range(1, 8), [97, 97, 98, 98, 99], [97, 98, 99]),
        (range(1990, 2020), [0, 0], [0]),
        (range(1, 8), [-9, -9, 888, 888], [-9, 888]),
        (range(18, 90), [99, 99], []),
        (range(30), [-1, -1], []),
        (range(30), [5000], []),
        (range(-900, 900, 50), [-999, -999], []),
    ],
)
def test_codes_that_stand_far_apart(others, extras, codes):
    assert far_codes(np.array([*others, *extras, np.nan], float)) == codes


@pytest.mark.parametrize(("row", "options"), [(3, [("--missing", "-999")]), (98, [])])
def test_a_sealed_response_makes_no_note(row, options):
    frame = pd.DataFrame({"y": np.arange(100.0)})
    frame.loc[row, "y"] = -999
    notes = missing_code_notes(fb.load(frame, split=fb.Split(method="in-order")), ["y"])
    assert [note.remedy.options for note in notes] == options
