"""A row is removed, or a value reinterpreted, only on evidence in the data."""

import numpy as np
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.table import Column

ROWS = "name,x,y\nA,3,10.5\nB,4,12\nC,5,10\nD,8,7.5\n"
FIRST = "x,y\n1,2.5\n2,3.5\n4,4.25\n"


def remedies(table):
    return [note.remedy.options for note in table.source.notes if note.remedy]


@pytest.mark.parametrize("last", ["Total,6,9", "Sum,7,11.5", "Average,9,3"])
def test_a_last_row_that_does_not_add_up_is_data(read, last):
    table = read(ROWS + last)
    assert table.source.rows == 5 and remedies(table) == [("--drop-last-total",)]
    assert read(ROWS + last, drop_last_total=True).source.rows == 4


@pytest.mark.parametrize(
    "footer",
    ["Total,20,40", "Total,20,10", "Total,20", "Mean,5,10", "Min,3,7.5\nMean,5,10\nSD,2.2,1.9"],
)
def test_last_rows_that_add_up_are_left_out(read, footer):
    assert read(ROWS + footer).cells["name"] == list("ABCD")


def test_any_row_can_be_skipped(read):
    table = read(ROWS + "Total,20,40\n", skip_rows=(2,))
    assert table.cells["name"] == list("ACD") and "row 2, as --skip-row asks" in table.notes
    with pytest.raises(FitbenchError, match="from 1 to 4"):
        read(ROWS, skip_rows=(5,))


def test_a_firm_called_total_counts_toward_the_real_total(read):
    table = read(ROWS + "Total,6,9\nE,1,1\nTotal,27,50\n")
    assert table.cells["name"] == [*"ABCD", "Total", "E"]


@pytest.mark.parametrize("label", ["{} total", ""])
def test_totals_of_groups_longer_than_a_piece(read, small_pieces, label):
    groups = np.random.default_rng(0).integers(1, 99, (3 if label else 1, 130, 2))
    lines = ["g,x,y"]
    for name, group in zip("abc", groups, strict=False):
        lines += [f"{name},{x},{y}" for x, y in group]
        lines.append(",".join([label.format(name), *map(str, group.sum(axis=0))]))
    assert read("\n".join(lines)).cells["x"] == groups[..., 0].ravel().tolist()


def test_each_stacked_file_has_its_own_total(read):
    table = read(ROWS + "Total,20,40\n", ROWS, ROWS + "Total,20,40\n")
    assert [part.rows for part in table.source.parts] == [4, 4, 4]


def test_day_counts_stay_numbers_and_offer_to_be_dates(read):
    table = read("hire date,y\n45322,3\n30124,4\n")
    assert table.cells["hire date"] == [45322, 30124]
    assert remedies(table) == [("--type", "hire date=date")]


@pytest.mark.parametrize(
    "cells",
    [
        ["50-", "55-", "60-", "65-"],
        ["0", "1-", "5-", "0", "1-"],
        ["Jan-01", "Feb-01", "Mar-01", "Jan-15"],
        ["1:10", "1:20", "1:40"],
        ["4", "6", "8"] * 60 + ["rotary"],
        [*map(str, range(1, 23))] * 2 + ["X"],
        ["1.6", "2.0", "2.5"] * 60 + ["electric"],
    ],
    ids=lambda cells: cells[-1],
)
def test_bands_days_ratios_and_named_kinds_stay_as_typed(column_of, cells):
    assert column_of(cells).cells["x"] == cells


def test_a_list_of_choices_rescales_nothing(read):
    table = read("x\tpicked\n1.611\t1,3\n2.344\t2\n4.156\t2,4\n")
    assert table.cells["x"] == [1.611, 2.344, 4.156]
    assert "list of choices" in table.column("picked").problem


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["0:10:00", "27:00:01.5", "-0:00:30"], [600, 97_201.5, -30]),
        (["8:00", "17:45", "12:05 AM", "1:30 pm"], [28_800, 63_900, 300, 48_600]),
        (["59:30", "1:02:10", "3:05.25"], [3570, 3730, 185.25]),
        (["1 days 00:00:10", "0 days 01:00:00"], [86_410, 3600]),
    ],
)
def test_times_and_durations_are_seconds(column_of, cells, seconds):
    assert column_of(cells).cells["x"] == seconds


@pytest.mark.parametrize("names", ["400,410,420", "0.5,1,1.5", "399.8,402.1", "2021"])
def test_numbers_in_order_are_names(read, names):
    rng = np.random.default_rng(1)
    width = names.count(",") + 1
    rows = [",".join([f"s{n}", *map(str, rng.random(width).round(3))]) for n in range(9)]
    table = read("\n".join([f"sample,{names}", *rows]))
    assert list(table.types) == ["sample", *names.split(",")] and table.source.rows == 9


def test_a_first_row_in_even_steps_is_data_below_real_names(read):
    rows = "".join(f"{n},{57 + n},{112 + 3 * n}\n" for n in range(1, 9))
    assert read(",height,weight\n" + rows).cells["height"][0] == 58


@pytest.mark.parametrize("header", ["land,2019,2020", "land,gdp,debt"])
@pytest.mark.parametrize("words", ["no data", "withheld"])
def test_a_first_row_of_words_is_a_row(read, header, words):
    rows = "".join(f"L{n},{n * 1.5},{n * n + 0.5}\n" for n in range(30))
    table = read(f"{header}\nAlba,{words},{words}\n{rows}")
    assert table.cells["land"][0] == "Alba" and table.cells[header[-4:]][:2] == [None, 0.5]


def test_a_first_respondent_who_withheld_every_answer_is_a_row(read):
    rows = "".join(f"P{n},{'Yes' if n % 2 else 'No'},{'AB'[n % 3 > 0]},{n}\n" for n in range(40))
    assert read(f"who,cycles,site,km\nAl,withheld,withheld,withheld\n{rows}").source.rows == 41


@pytest.mark.parametrize(
    "second", [",Response,Response", ",Answer,Answer", "Who,Do you cycle?,How far?"]
)
def test_a_surveys_second_header_is_no_row(read, second):
    rows = "".join(
        f"{n},{'Yes' if n % 2 else 'No'},{'Near' if n % 3 else 'Far'}\n" for n in range(20)
    )
    table = read(f"id,cycles,commute\n{second}\n{rows}")
    assert table.source.rows == 20 and remedies(table) == [("--header", "1")]


@pytest.mark.parametrize("above", [0, 300])
def test_quotes_escaped_by_a_backslash(read, small_pieces, above):
    table = read("t,x\n" + '"a",1\n' * above + '"say \\"hi\\", then",2\n"5\\"",3\n"b",4\n')
    assert table.cells["t"][above:] == ['say "hi", then', '5"', "b"]
    assert read('t,x\n"C:\\dir\\",1\n"b",2\n').cells["t"] == ["C:\\dir\\", "b"]


@pytest.mark.parametrize("repeats", [1, 60])
@pytest.mark.parametrize(
    ("second", "names"),
    [
        ("\nAnnual figures\nyear,a,b\n2001,4,5\n2002,6,7\n", ["year", "a", "b"]),
        ("\nu,v\n7,8\n9,10\n", ["u", "v"]),
        ("Second run\np,q,r\n" + "7,8,9.5\n" * 20, ["p", "q", "r"]),
        ("x,z\n7,8\n9,10\n", ["x", "z"]),
        ("[Run 2]\nx,y\n7,8\n9,10\n", ["x", "y"]),
        ("\np,q,r\n" + "7,8,9.5\n" * 200, ["p", "q", "r"]),
    ],
    ids=lambda value: repr(value[:9]),
)
def test_the_first_of_several_tables_is_read(read, small_pieces, second, names, repeats):
    text = FIRST + FIRST[4:] * (repeats - 1) + second
    table = read(text)
    assert table.cells["y"] == [2.5, 3.5, 4.25] * repeats and remedies(table) == [("--table", "2")]
    assert list(read(text, table=2).types) == names
    with pytest.raises(FitbenchError, match="has 2 tables"):
        read(text, table=3)


def test_plates_are_not_stacked(read):
    plate = ",1,2,3\n" + "".join(f"{well},0.{n}1,0.7,0.{n}\n" for n, well in enumerate("ABCDEFGH"))
    table = read(f"Plate 1\n{plate}\nPlate 2\n{plate}")
    assert table.source.rows == 8 and ("--table", "2") in remedies(table)


def test_an_instruments_settings_are_no_table(read):
    settings = "[Header]\nModel,X1\nGain,3\nRate,100\nTemp,25\n\n[Data]\n"
    assert read(settings + "t,a,b\n1,2.5,3\n2,3.5,4\n3,1.5,9\n").cells["b"] == [3, 4, 9]


def test_a_row_of_words_does_not_end_the_table(read):
    assert read(ROWS + "\nE,absent,absent\nF,2,3\nG,ill,away\nH,1,2\n").source.rows == 8


def test_many_small_files_fill_pieces_together(read):
    files = [f"id,y\n1,{n}.5\n2,{n}.25\n" for n in range(12)]
    table = read(*files)
    assert len(table.source.pieces) == 1 and table.types["id"] == "id"
    assert [part.rows for part in table.source.parts] == [2] * 12
    assert table.cells["y"][-2:] == [11.5, 11.25]
    with pytest.raises(FitbenchError, match=r"Line 3 of data12\.csv"):
        read(*files, "id,y\n1,2.5\n2,3,4\n3,4\n")


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_stacked_files_and_new_files_keep_a_columns_thousands(read, separator):
    trained = "km\tlitres\n58.497\t2,2\n94.703\t1,4\n"
    new = "km;litres\n150.000;2\n46.986;1\n".replace(";", separator)
    assert read(trained, new).cells["km"] == [58_497, 94_703, 150_000, 46_986]
    assert read(new, like=read(trained).source.columns).cells["km"] == [150_000, 46_986]


def test_a_file_to_score_keeps_a_row_that_happens_to_be_the_mean(read):
    text = "grade,area\nGood,120\nPoor,80\nAverage,100\n"
    assert read(text, like=[Column("area", "number", "number")]).source.rows == 3


@pytest.mark.parametrize("spelling", ["${},200", "({}.5)", "{}:30:00", "0{}"])
def test_no_note_quotes_a_value_that_might_be_sealed(column_of, spelling):
    one, other = (column_of([spelling.format(first), spelling.format(2)]) for first in (7, 8))
    assert one.notes == other.notes != ""


def test_no_note_quotes_a_stray_cell_that_tells_of_its_value(column_of):
    table = column_of(["1.5", "2.5", "<731"], types=(("x", "number"),))
    assert "(x, row 3)" in table.notes and "731" not in table.notes


@pytest.mark.parametrize("spread", [0.1, 1, 10])
@pytest.mark.parametrize("levels", [["Good", "Average", "Poor"], ["Average age"]])
def test_a_level_called_average_loses_no_rows(read, levels, spread):
    draw = np.random.default_rng(0)
    for rows in (12, 30, 120):
        cells = zip(draw.choice(levels, rows), draw.normal(170, spread, rows), strict=True)
        table = read("grade,height\n" + "".join(f"{grade},{x:.1f}\n" for grade, x in cells))
        assert (table.source.rows, table.notes) == (rows, "")


@pytest.mark.parametrize("rows", ["BP,3\nEsso,4\nTotal,7\n", "BP,3\nEsso,5\nAverage,4\n"])
def test_one_number_that_adds_up_in_mid_table_is_a_coincidence(read, rows):
    assert read(f"brand,pumps\n{rows}Shell,2\n").source.rows == 4
    assert read(f"brand,pumps\n{rows}").source.rows == 2


@pytest.mark.parametrize(("means", "rows"), [("0.3,2.3", 3), ("0.33,2.33", 3), ("0.34,2.34", 4)])
def test_a_mean_holds_as_far_as_it_is_rounded(read, means, rows):
    assert read(f"who,passed,tries\nA,0,1\nB,1,2\nC,0,4\nMean,{means}\n").source.rows == rows


@pytest.mark.parametrize(
    ("label", "firsts"), [("total", (0, 5, 10)), ("average", (0, 5, 5))], ids=["sums", "means"]
)
def test_groups_of_zeros_or_of_one_row_lose_their_subtotals_too(read, label, firsts):
    zeros, one, two = firsts
    rows = f"a,0\na,0\na {label},{zeros}\nb,5\nb {label},{one}\nc,2\nc,8\nc {label},{two}\n"
    assert read("group,faults\n" + rows).cells["faults"] == [0, 0, 5, 2, 8]


def test_a_level_called_n_is_no_count(read):
    table = read("smokes,x\nY,3\nN,4\nN,5\nTotal,12\nN,3\nN,3\nTotal,18\n")
    assert table.cells["x"] == [3, 4, 5, 3, 3]


@pytest.mark.parametrize(
    "cells",
    [
        ["1974:01", "1974:02", "1974:03", "1974:04", "1975:01"],
        [f"{year}-{year % 100 + 1:02}" for year in range(2001, 2013)],
        ["2010/11", "2011/12"],
        ["50:50", "60:40", "70:30"],
    ],
    ids=["quarters", "seasons", "fiscal years", "mixtures"],
)
def test_what_only_looks_like_a_time_or_a_month_stays_as_typed(column_of, cells):
    assert column_of(cells).cells["x"] == cells


def test_a_month_that_could_be_a_season_is_a_month_among_others(column_of):
    assert column_of(["2001-02", "2001-03", "2002-03"]).column("x").type == "date"


@pytest.mark.parametrize("rows", ["a,3\na,4\nb,5\nb,7\nb,1\n", "a,u\na,v\nb,u\nb,w\nb,v\n"])
def test_a_narrow_first_table_is_not_taken_for_settings(read, rows):
    table = read(f"batch,y\n{rows}\nSecond run\np,q,r\n1,2,3\n4,5,6\n7,8,9\n")
    assert table.cells["batch"] == list("aabbb") and remedies(table) == [("--table", "2")]


def test_an_infinity_does_not_make_a_first_row_a_header(read):
    table = read("0,Inf\n1,5\n0,Inf\n1,2\n1,3\n0,4\n")
    assert table.cells["V1"] == [0, 1, 0, 1, 1, 0]


def test_a_row_of_no_data_is_not_the_header_even_if_names_are_also_levels(read):
    table = read("seen,A,B\nno data,no data,no data\n" + "A,0.9,0.1\nB,0.2,0.8\n" * 4)
    assert list(table.cells) == ["seen", "A", "B"] and table.source.rows == 9


@pytest.mark.parametrize("cells", [("3", "4.5", "6"), ("low", "high", "high")])
def test_a_second_header_shows_by_its_new_levels(read, cells):
    rows = "".join(f"{'ab'[n % 2]},{'uv'[n // 12]},{cells[n % 3]}\n" for n in range(24))
    table = read(f"arm,site,y\n{rows}\ndose,ward,z\n{rows}")
    assert table.source.rows == 24 and remedies(table) == [("--table", "2")]
    other_group = rows.replace("a,", "c,").replace("u,", "w,")
    assert read(f"arm,site,y\n{rows}\n{other_group}").source.rows == 48


def test_settings_may_repeat_a_name(read):
    settings = "Mode:,light\nMode:,dark\nPlate:,flat\nPlate:,clear\nLamp:,on\nLid:,off\n\n"
    assert read(settings + ROWS).cells["name"] == list("ABCD")


@pytest.mark.parametrize(
    ("first", "rows"), [("Total,20,40", 4), ("Total,20,9", 5), ("Mean,5,10", 5)]
)
def test_a_total_may_stand_above_its_rows(read, first, rows):
    text = ROWS.replace("\nA", f"\n{first}\nA")
    assert read(text).source.rows == rows and read(text, keep_totals=True).source.rows == 5


@pytest.mark.parametrize("cells", ["<5,<2", "<LOD,>ULOQ"])
def test_a_first_row_beyond_detection_is_no_row_of_units(read, cells):
    assert read(ROWS.replace("\nA", f"\nblank,{cells}\nA")).cells["name"][0] == "blank"
