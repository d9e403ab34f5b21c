"""Statistics packages, Arrow, workbooks and other scripts; and what is refused by name."""

import gzip
import pickle
import sqlite3
import tracemalloc
import zipfile
from datetime import time, timedelta
from pathlib import Path

import openpyxl
import pandas as pd
import pyreadstat
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.reading import from_frame
from fitbench.core.table import Column

SURVEY = pd.DataFrame({"age": [25, 80, 41, 33], "edu": [3, 1, 2, 1], "died": [0, 1, 1, 1]})
LABELS = {
    "age": {80: "80 or older"},
    "edu": {1: "primary", 2: "college", 3: "doctorate"},
    "died": {0: "survived", 1: "dead"},
}


@pytest.fixture
def workbook(tmp_path):
    def save(rows, change=lambda sheet: None):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(row)
        change(book.active)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return save


@pytest.mark.parametrize("kind", ["dta", "sav"])
def test_a_label_never_destroys_a_number(read, tmp_path, kind):
    path = tmp_path / "survey"
    getattr(pyreadstat, f"write_{kind}")(SURVEY, path, variable_value_labels=LABELS)
    table = read(path)
    assert table.cells["age"] == [25, 80, 41, 33]
    assert table.column("edu").levels == ("primary", "college", "doctorate")
    assert table.column("died").levels == ("survived", "dead") and table.column("died").ordered
    assert read(path, types=(("edu", "number"),)).cells["edu"] == [3, 1, 2, 1]
    older_model = [Column("age", "category", "label", ("25", "80 or older"))]
    assert read(path, like=older_model).cells["age"][:2] == ["25", "80 or older"]


def test_a_code_with_a_blank_label_is_a_level_too(read, tmp_path):
    labels = {"edu": {1: " ", 2: "college", 3: "doctorate"}}
    pyreadstat.write_sav(SURVEY, tmp_path / "a.sav", variable_value_labels=labels)
    assert read(tmp_path / "a.sav").column("edu").levels == ("1", "college", "doctorate")


def test_a_sas_data_set(read):
    """R's haven wrote it from SURVEY, since pyreadstat cannot write this format."""
    table = read(Path(__file__).with_name("survey.sas7bdat.gz"))
    assert table.cells == SURVEY.to_dict("list")


def test_declared_missing_codes_are_missing(read, tmp_path):
    pyreadstat.write_sav(SURVEY, tmp_path / "a.sav", missing_ranges={"age": [80]})
    assert read(tmp_path / "a.sav").cells["age"] == [25, None, 41, 33]
    stata = pd.DataFrame({"edu": [1, "a", 2]}, dtype=object)
    labels = {"edu": {1: "low", 2: "high", "a": "refused"}}
    pyreadstat.write_dta(
        stata, tmp_path / "a.dta", missing_user_values={"edu": ["a"]}, variable_value_labels=labels
    )
    assert read(tmp_path / "a.dta").cells["edu"] == ["low", None, "high"]


@pytest.mark.parametrize("kind", ["xport", "por"])
def test_transport_files(read, tmp_path, kind):
    getattr(pyreadstat, f"write_{kind}")(SURVEY, tmp_path / "survey")
    assert next(iter(read(tmp_path / "survey").cells.values())) == [25, 80, 41, 33]


def test_ordered_categories_keep_their_order(read, opened, tmp_path):
    order = ("low", "mid", "high")
    sizes = pd.Categorical(["mid", "high", "low", "mid"], order, ordered=True)
    frame = pd.DataFrame({"size": sizes, "wait": pd.to_timedelta([1, 2, 90, 1500], "min")})
    frame.to_feather(tmp_path / "t.feather")
    (tmp_path / "parts").mkdir()
    frame[:2].to_parquet(tmp_path / "parts" / "0.parquet")
    frame[2:].to_parquet(tmp_path / "parts" / "1.parquet")
    for table in (
        read(tmp_path / "t.feather"),
        read(tmp_path / "parts"),
        opened(from_frame(frame)),
    ):
        assert table.column("size").levels == order
        assert table.cells == {"size": list(sizes), "wait": [60, 120, 5400, 90_000]}


def test_a_workbooks_times_and_merged_cells(read, workbook):
    rows = [["site", "at", "took"], ["A", time(8, 30), timedelta(hours=30)]]
    rows += [[None, time(0, 1), timedelta(seconds=5)], ["B", time(23), timedelta(minutes=2)]]
    table = read(workbook(rows, lambda sheet: sheet.merge_cells("A2:A3")))
    assert table.cells == {
        "site": list("AAB"),
        "at": [30_600, 60, 82_800],
        "took": [108_000, 5, 120],
    }


def test_a_workbooks_percentages_meet_those_of_text(read, workbook):
    def as_percent(sheet):
        for cell in ("A2", "A3"):
            sheet[cell].number_format = "0%"

    path = workbook([["rate", "plain"], [0.07, 0.5], [1.5, 0.25]], as_percent)
    text = "rate,plain\n12%,3%\n"
    assert read(path).cells["rate"] == [0.07, 1.5]
    scored = read(path, like=read(text).source.columns)
    assert scored.cells == {"rate": [7, 150], "plain": [0.5, 0.25]}
    assert read(text, like=read(path).source.columns).cells["rate"] == [0.12]


def test_formulas_with_no_saved_values_are_named(read, workbook):
    table = read(workbook([["x", "twice"], [1, "=2*A2"], [4, "=2*A3"]]))
    assert "formulas with no saved values" in table.column("twice").problem
    assert table.cells["x"] == [1, 4]


@pytest.mark.parametrize("cell", ["A1048576", "XFD1048576"])
def test_a_stray_cell_in_the_last_row_costs_little(read, workbook, cell):
    rows = [["x", "y"], *([n, n * n + 0.5] for n in range(9))]
    path = workbook(rows, lambda sheet: sheet.__setitem__(cell, "oops"))
    tracemalloc.start()
    table = read(path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert table.cells["x"] == list(range(9)) and "oops" in table.notes and peak < 20 << 20


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        ("cp1251", ["район", "Москва", "Тверь"]),
        ("gbk", ["区域", "北京", "上海"]),
        ("shift_jis", ["地域", "東京", "大阪"]),
        ("cp1252", ["drink", "café", "José ½"]),
        ("cp1252", ["Málaga", "crème", "Århus"]),
        ("cp1252", ["m²", "España", "O’Neil"]),
    ],
)
def test_text_in_other_encodings(read, encoding, cells):
    text = f"x,{cells[0]}\n" + f"1.5,{cells[1]}\n2.5,{cells[2]}\n" * 50
    assert read(text.encode(encoding)).cells[cells[0]][:2] == cells[1:]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (gzip.compress(b"X\n\0\0\0\3\0\4\2\2"), "an R data file.*write.csv"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "an R data file"),
        (b"\x28\xb5\x2f\xfd\0\0", "zstd -dc"),
        (pickle.dumps(SURVEY), "pickle"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "password"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_read_is_named(read, content, said):
    with pytest.raises(FitbenchError, match=said):
        read(content)


def test_a_database_is_named(read, tmp_path):
    database = sqlite3.connect(tmp_path / "lab.db")
    SURVEY.to_sql("survey", database)
    database.close()
    with pytest.raises(FitbenchError, match="SQLite"):
        read(tmp_path / "lab.db")


def test_a_merged_opendocument_cell_holds_for_all_its_rows(read, tmp_path):
    def cell(text, more=""):
        kind = 'office:value-type="string"'
        return f"<table:table-cell {kind} {more}><text:p>{text}</text:p></table:table-cell>"

    rows = [
        cell("x") + cell("site"),
        cell(1) + cell("A", 'table:number-rows-spanned="2"'),
        cell(5) + "<table:covered-table-cell/>",
        cell(2) + "<table:table-cell/>",
        cell(7) + cell("B"),
    ]
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "sites.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f"<office:document-content {spaces}><office:body><office:spreadsheet>"
            f'<table:table table:name="S">{body}</table:table>'
            "</office:spreadsheet></office:body></office:document-content>",
        )
    assert read(tmp_path / "sites.ods").cells["site"] == ["A", "A", None, "B"]
