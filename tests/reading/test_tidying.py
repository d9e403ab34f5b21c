"""What the reader tidies unless it is told to be literal."""

from datetime import date

import numpy as np
import pytest

from fitbench.core.table import Column

HEADER = "region,units,sales\n"
NORTH, SOUTH = 'North,3,"$1,200"\nNorth,5,$900\n', "South,4,$650\nSouth,7,$700\nSouth,1,$80\n"
CLEAN = {
    "region": ["North"] * 2 + ["South"] * 3,
    "units": [3, 5, 4, 7, 1],
    "sales": [1200, 900, 650, 700, 80],
}


def days(*parts):
    return (date(*parts) - date(1970, 1, 1)).days


@pytest.mark.parametrize(
    ("first", "second", "last"),
    [
        ("North Total,8,$2100", "South Total,12,$1430", "Grand Total,20,$3530"),
        ("Subtotal,,$2100", "Subtotal,,$1430", ""),
        ("Total,8,", "Total,12,", "Total,20,"),
        ("TOTAL North,8,$2100", "TOTAL South,12,$1430", ""),
        ("Summe,8,$2100\n", "Summe,12,$1430\n", ""),
    ],
)
def test_subtotals_are_not_rows(read, first, second, last):
    text = f"{HEADER}{NORTH}{first}\n{SOUTH}{second}\n{last}"
    table = read(text)
    assert table.cells == CLEAN and len(table.records) == 5
    assert "of totals, from line 4 " in table.notes
    assert read(text, literal=True).source.rows > 5
    assert read(text, keep_totals=True).source.rows == 7 + bool(last)


def test_subtotals_may_nest_and_repeat_their_key(read):
    rows = "2020,a,1\n2020,b,2\n2020,Total,3\n"
    rows += "2021,a,4\n2021,b,6\n2021,Total,10\n,Both years total,13\n2022,a,5\n"
    assert read("year,shop,sales\n" + rows).cells["sales"] == [1, 2, 4, 6, 5]


@pytest.mark.parametrize("size", [7, 30])
def test_subtotals_of_groups_that_span_pieces(read, small_pieces, size):
    groups = np.random.default_rng(0).integers(1, 99, (40, size))
    rows = [
        [*(f"g{n},{x}" for x in group), f"g{n} total,{group.sum()}"]
        for n, group in enumerate(groups)
    ]
    table = read("\n".join(["group,x", *np.ravel(rows)]))
    assert len(table.source.pieces) > 3 and table.cells["x"] == groups.ravel().tolist()


@pytest.mark.parametrize(
    "rows",
    [
        "BP,3,10\nEsso,4,12\nTotal,9,11\nShell,2,9\n",
        "BP,3,10\nEsso,4,12\nTotal,7,22\nShell,2,9\nBP,1,8\nTotal,5,11\nEsso,2,9\n",
        "BP,3,10\nTotal,3,10\nShell,2,9\n",
        "BP,0,0\nEsso,0,0\nTotal,0,0\nShell,2,9\n",
        "BP,3,10\nEsso,4,12\nSummer,7,22\nShell,2,9\n",
    ],
)
def test_a_name_is_no_subtotal_unless_the_numbers_say_so(read, rows):
    table = read("brand,pumps,price\n" + rows)
    assert (table.source.rows, table.notes) == (rows.count("\n"), "")


@pytest.mark.parametrize(
    "slip", ["New York.", "Ｎｅｗ York", "New\xa0York", "New  York", "\u200bNew York", "NEW YORK"]
)
def test_levels_that_look_alike_are_one(column_of, slip):
    cells = ["New York", "Rome", slip, "Oslo", "New York"]
    table = column_of(cells)
    assert (
        table.column("x").levels == ("New York", "Oslo", "Rome") and "Merged levels" in table.notes
    )
    assert slip in column_of(cells, literal=True, keep_case=True).column("x").levels
    assert column_of([slip], like=[table.column("x")]).cells["x"] == ["New York"]


def test_codes_keep_their_full_stops_and_a_model_its_levels(column_of):
    assert len(column_of(["A", "A.", "B", "a1b", "a1b."]).column("x").levels) == 5
    known = Column("x", "category", "label", ("Lund", "Lund.", "Rome"))
    assert column_of(["Lund", "Lund."], like=[known]).cells["x"] == ["Lund", "Lund."]


@pytest.mark.parametrize("header", ["date", "Order Date", "saleDate", "date_of_birth", "Datum"])
def test_calendar_numbers_under_a_dates_name_are_dates(read, header):
    text = f"{header},y\n20240131,3\n20240201,4\nNA,5\n"
    table = read(text)
    assert (
        table.cells[header] == [days(2024, 1, 31), days(2024, 2, 1), None]
        and "as dates" in table.notes
    )
    assert (
        read(text, literal=True).types[header]
        == read(text, types=((header, "number"),)).types[header]
        == "number"
    )


def test_a_stray_word_leaves_day_numbers_dates(read):
    table = read(
        "date,y\n" + "".join(f"202401{day:02},3\n" for day in range(1, 32)) + "unknown,4\n"
    )
    assert (
        table.cells["date"][-2:] == [days(2024, 1, 31), None] and not table.column("date").problem
    )


def test_other_numbers_stay_numbers(read):
    table = read(
        "price,sales_to_date,date,end date,update\n"
        "45322,45322,2019,20240131,45322\n45323,45400,2021,20240132,45323\n"
    )
    assert set(table.types.values()) == {"number"} and not table.notes


@pytest.mark.parametrize(
    "cells", [("Jan-24", "Dec-23"), ("01/2024", "12/2023"), ("2024M01", "2023M12")]
)
def test_months_are_dates(column_of, cells):
    assert column_of(cells).cells["x"] == [days(2024, 1, 1), days(2023, 12, 1)]
    assert column_of(cells, literal=True).cells["x"] == list(cells)


@pytest.mark.parametrize(
    "cells",
    [
        ("1/1000", "1/2000", "1/4000"),
        ("2010/11", "2011/12", "2012/13"),
        ("Jan-05", "Jan-06", "Feb-07"),
        ("Set-01", "Gen-01", "Out-01"),
    ],
)
def test_fractions_seasons_days_and_codes_are_not_months(column_of, cells):
    assert column_of(cells).types["x"] == "category"


@pytest.mark.parametrize(("year", "mark"), [(2024, "-"), (2024, "/"), (1999, "-")])
def test_a_year_that_may_come_first_is_asked_about(column_of, year, mark):
    cells = [f"{year % 100}{mark}01{mark}{day:02}" for day in range(5, 20)]
    assert "--year-first" in column_of(cells).column("x").problem
    table = column_of(cells, year_first=True)
    assert (
        table.cells["x"] == [days(year, 1, day) for day in range(5, 20)]
        and not table.column("x").problem
    )


def test_short_years_usually_come_last(column_of):
    for cells, last, options in [
        (["13/01/24", "14/01/24", "15/01/25"], (2025, 1, 15), {}),
        (["31/12/10", "31/12/11", "31/12/12"], (2012, 12, 31), {}),
        (["24-01-05", "24-01-06", "24-01-07"], (2007, 1, 24), {"day_first": True}),
    ]:
        table = column_of(cells, **options)
        assert (table.cells["x"][-1], table.column("x").problem) == (days(*last), "")
    assert (
        '"32/01/24" on line 4'
        in column_of(["13/01/99", "14/01/24", "32/01/24"]).column("x").problem
    )


@pytest.mark.parametrize(
    "cell",
    [
        "31. März 2024",
        "31 mars 2024",
        "31 de marzo de 2024",
        "31-mrt-2024",
        "31. 3. 2024",
        "2024年3月31日",
        "2024. 3. 31.",
        "Sun Mar 31 00:00:00 UTC 2024",
        "31MAR2024:00:00:00",
        "20240331T010000+01",
        "31.03.2024 00.00",
    ],
)
def test_rarer_spellings_of_dates(column_of, cell):
    assert column_of([cell, "?"]).cells["x"] == [days(2024, 3, 31), None]
    assert column_of([cell], literal=True).cells["x"] == [cell]


def test_a_word_between_numbers_is_no_month(column_of):
    assert column_of(["3 jui 2024", "12 rooms 2024", "Lot-24"]).types["x"] == "category"


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('"a,b c"\r\n"1,""x, y"""\r\n"3,z"\r\n', "one cell"),
        ('a,b c;\n"1,""x, y""";\n3,z;\n', "one cell"),
        ('\ufeffa,b c\n1,"x, y"\n\ufeffa,b c\n3,z\n', "repeated header"),
        ('a\u200b,b\xa0c\n1,"x, y"\n3,z\n', ""),
        (
            "+---+------+\n| a | b c  |\n+---+------+\n| 1 | x, y |\n| 3 | z    |\n+---+------+\n",
            "bars",
        ),
    ],
)
def test_files_that_other_programs_have_handled(read, text, said):
    table = read(text)
    assert table.cells == {"a": [1, 3], "b c": ["x, y", "z"]} and said in table.notes


def test_one_quoted_column_stays_one(read):
    assert read('"name"\n"Lee, A"\n"Roe, B"\n').cells == {"name": ["Lee, A", "Roe, B"]}
    assert read('"x"\n"1,5"\n"2,25"\n').cells == {"x": [1.5, 2.25]}
