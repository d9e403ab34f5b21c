from datetime import datetime, timedelta

import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.table import Column

MEASURED = [f"{n * 1.25:.2f}" for n in range(30)]


def days(*parts):
    return (datetime(*parts) - datetime(1970, 1, 1)) / timedelta(days=1)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["$5,284", "-$12.50", "($3)", "7"], [5284, -12.5, -3, 7]),
        (["1.234,5 €", "7 €"], [1234.5, 7]),
        (["1\xa0234,5", "12\u202f000"], [1234.5, 12000]),
        (["1'234.5", "1,23,456"], [1234.5, 123456]),
        (["1,234,567", "1,234"], [1234567, 1234]),
        (["0,125", "1,234"], [0.125, 1.234]),
        (["12%", "7.5 %"], [12, 7.5]),
        (["−3", "4-", "１２", "+5", "1e3"], [-3, -4, 12, 5, 1000]),
        (["12 kg", "7kg"], [12, 7]),
        (["3", "?", ".", "-", "N/A", "#DIV/0!", "NaN", "inf", "", "NA"], [3] + [None] * 9),
        (["", "NA"], [None, None]),
    ],
)
def test_spellings_of_numbers(column_of, cells, values):
    table = column_of(cells)
    column = table.column("x")
    assert (table.cells["x"], column.type, column.storage, column.problem) == (
        values,
        "number",
        "number",
        "",
    )
    assert column.empty == (set(values) == {None})


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (["12", "1,234"], '"1,234" on line 3'),
        (["1.5", "2.5", "3,5"], '"3,5" on line 4'),
        (["$5", "€6"], "mixes units"),
        (["5%", "0.06"], "mixes units"),
        ([*MEASURED, "12 kg"], '"12 kg" on line 32'),
        ([*MEASURED, "<5"], '"<5" on line 32'),
        (MEASURED + ["low"] * 9, '--missing "low"'),
        (["01/01/2024", "01/02/2024"], '"01/02/2024" on line 3'),
        (["13/01/2024", "01/14/2024"], "line 3"),
        (["2024-01-05"] * 9 + ["2024-02-30"], "line 11"),
    ],
)
def test_doubt_is_the_problem_of_one_column(column_of, cells, said):
    table = column_of(cells)
    assert said in table.column("x").problem and "--" in table.column("x").problem
    assert not table.column("other").problem


def test_options_settle_doubt(column_of):
    def settled(cells, **options):
        table = column_of(cells, **options)
        assert not table.column("x").problem
        return table.cells["x"]

    number = {"types": (("x", "number"),)}
    assert settled(["1,234"], decimal=",") == [1.234]
    assert settled(["1,234"], decimal=".") == [1234]
    assert settled(["1.234"], decimal=",") == [1234]
    assert settled([*MEASURED, "<5"], **number)[-1] is None
    assert settled([*MEASURED, "12 kg"], **number)[-1] == 12
    assert settled([*MEASURED, "<5"], missing=("<5",))[-1] is None
    assert settled(["3", "-999.0", "5"], missing=("-999",)) == [3, None, 5]
    assert settled(["NA", "ZA"], not_missing=("NA",)) == ["NA", "ZA"]
    assert settled(["3", "-", "5"], not_missing=("-",)) == ["3", "-", "5"]
    assert settled(["01/02/2024"], day_first=True) == [days(2024, 2, 1)]
    assert settled(["01/02/2024"], day_first=False) == [days(2024, 1, 2)]
    assert settled(["20240131", "45322"], types=(("x", "date"),)) == [days(2024, 1, 31)] * 2


def test_the_rest_of_the_file_settles_the_decimal_mark(read):
    assert read("x\ty\n1.234\t0,5\n2.500\t1,5\n").cells["x"] == [1234, 2500]
    assert read("x\ty\n1,234\t0.5\n2,500\t1.5\n").cells["x"] == [1234, 2500]
    assert read('x,y\n"1,234",3\n"2,500",4\n').cells["x"] == [1234, 2500]
    assert read("x;y\n1,234;3\n2,500;4\n").cells["x"] == [1.234, 2.5]
    assert "--decimal" in read("x;y\n1.234;3\n2.500;4\n").column("x").problem


@pytest.mark.parametrize(
    "cell",
    [
        "2024-01-31",
        "2024/1/31",
        "31.01.2024",
        "1/31/24",
        "31-Jan-24",
        "31jan2024",
        "January 31st, 2024",
        "Wed, 31 Jan 2024 00:00:00 GMT",
        "2024-01-31T01:30:00.000+01:30",
        "1/31/2024 12:00 AM",
    ],
)
def test_spellings_of_dates(column_of, cell):
    table = column_of([cell, "?"])
    assert table.cells["x"] == [days(2024, 1, 31), None] and table.types["x"] == "date"


def test_times_are_fractions_of_days(column_of):
    assert column_of(["1969-12-31 6:00 pm", "1970-01-02 06:00:00"]).cells["x"] == [-0.25, 1.25]


def test_another_column_settles_the_order_of_day_and_month(read):
    table = read("start,end\n01/02/2024,25/02/2024\n")
    assert table.cells["start"] == [days(2024, 2, 1)] and table.column("start").day_first is True


@pytest.mark.parametrize(
    ("cells", "kind", "storage", "levels"),
    [
        (["0", "1.0", ""], "binary", "number", ("0", "1")),
        (["2", "1", "?"], "binary", "number", ("1", "2")),
        (["3", "7"], "number", "number", ()),
        (["TRUE", "FALSE", "True", "TRUE"], "binary", "label", ("FALSE", "TRUE")),
        (["Yes", "yes", "Yes", "No", "No", "no"], "binary", "label", ("No", "Yes")),
        (["2", "4", "5more"], "category", "label", ("2", "4", "5more")),
        (["1", "2", "more"] * 9, "category", "label", ("1", "2", "more")),
        (["None", "old", "Écru", "?", "NA"], "category", "label", ("?", "Écru", "None", "old")),
        (["aa", "Aa", "AA"], "category", "label", ("aa", "Aa", "AA")),
        (["aabb", "AABB", "AaBb"], "category", "label", ("aabb", "AaBb", "AABB")),
        (["02134", "10001", "94110"], "category", "label", ("02134", "10001", "94110")),
        (
            ["6 months", "1 year", "2 years"] * 3,
            "category",
            "label",
            ("1 year", "2 years", "6 months"),
        ),
        (["2010-11", "2011-12", "2012-13"], "category", "label", ("2010-11", "2011-12", "2012-13")),
        ([f"w{n}" for n in range(51)], "text", "label", ()),
    ],
)
def test_types(column_of, cells, kind, storage, levels):
    assert column_of(cells).column("x") == Column("x", kind, storage, levels)


def test_letter_case_can_be_kept(column_of):
    assert column_of(["North", "NORTH", "North"]).cells["x"] == ["North"] * 3
    assert column_of(["North", "NORTH"], keep_case=True).cells["x"] == ["North", "NORTH"]


def test_a_rare_word_is_missing_and_named(column_of):
    table = column_of([*MEASURED, "unknown"])
    assert table.cells["x"][-1] is None and '"unknown" (x, row 31)' in table.notes
    assert table.source.notes[0].row == 31


@pytest.mark.parametrize(
    "header", ["Id", "ID", "customer_id", "CustomerID", "Trans.", "row", "no", "Unnamed: 0"]
)
def test_ids_keep_their_zeros_and_digits(read, header):
    for cells in (
        ["007", "8"],
        ["12345678901234567", "12345678901234568"],
        ["a1", "a2"],
        ["9" * 25, "8" * 25],
    ):
        table = read(f"{header},y\n{cells[0]},3\n{cells[1]},4\n")
        assert (table.types[header], table.cells[header], table.notes) == ("id", cells, "")
    plain = read(f"{header},y\n1,3\n2,4\n")
    assert (plain.types[header], plain.cells[header], plain.notes) == ("id", [1, 2], "")


def test_what_is_not_an_id(read):
    table = read("width,paid,humid,user_id,NO\n1,2,3,4,0.5\n5,6,7,4,0.7\n")
    assert set(table.types.values()) == {"number"}


def test_types_can_be_overruled(column_of):
    assert column_of(["10", "2.0", "2", "?"], types=(("x", "category"),)).column("x").levels == (
        "2",
        "10",
    )
    assert column_of(["3", "7"], types=(("x", "binary"),)).column("x") == Column(
        "x", "binary", "label", ("3", "7")
    )
    assert column_of(["0", "1"], types=(("x", "number"),)).types["x"] == "number"
    assert column_of(["007", "1.50"], types=(("x", "text"),)).cells["x"] == ["007", "1.50"]
    assert column_of(["007", "010"], types=(("x", "number"),)).cells["x"] == [7, 10]
    with pytest.raises(FitbenchError, match="cannot be binary"):
        column_of(["1", "2", "3"], types=(("x", "binary"),))
    with pytest.raises(FitbenchError, match="Did you mean other"):
        column_of(["1"], types=(("othr", "text"),))


def test_a_file_to_score_takes_the_models_types(column_of):
    def scored(cells, *model, **more):
        table = column_of(cells, like=[Column("x", *model, **more)])
        assert not table.column("x").problem and table.column("x").storage == model[1]
        return table.cells["x"]

    assert scored(["2", "4.0", "6"], "category", "label", ("2", "4", "5more")) == ["2", "4", "6"]
    assert scored(["NORTH", "east"], "category", "label", ("North", "South", "West")) == [
        "North",
        "east",
    ]
    assert scored(["AA"], "category", "label", ("aa", "Aa")) == ["AA"]
    assert scored(["01/02/2024", "soon"], "date", "date", day_first=True) == [
        days(2024, 2, 1),
        None,
    ]
    assert scored(["many", "<5", "007", "8", "9 kg"], "number", "number") == [
        None,
        None,
        7,
        8,
        None,
    ]
    assert scored(["", ""], "category", "label", ("a", "b", "c")) == [None, None]


def test_forty_columns_make_one_note(read):
    rows = [",".join([cell] * 40) for cell in ("3", "?", "5")]
    table = read("\n".join([",".join(f"c{n}" for n in range(40)), *rows]))
    assert len(table.source.notes) == 1 and "35 more" in table.notes
