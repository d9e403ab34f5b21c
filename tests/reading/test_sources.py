import bz2
import csv
import gzip
import io
import lzma
import pickle
import sys
import zipfile
from concurrent.futures import Future
from datetime import date
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.jobs import Cancelled, Job, running
from fitbench.core.reading import csv_cell, first_rows, from_frame, open_source, sheet_names
from fitbench.core.settings import Reading
from fitbench.core.table import Part

TEXT = b"y,g\n1.5,a\n2.5,b\n4,c\n"
CELLS = {"y": [1.5, 2.5, 4], "g": ["a", "b", "c"]}
LONG = "id,y,g\n" + "".join(f"{n},{n / 8},{n % 3}\n" for n in range(500))


def zipped(data, names=("t.csv",)):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name in names:
            archive.writestr(name, data)
    return stream.getvalue()


@pytest.mark.parametrize(
    "name", ["Toyota", "ToyotaCorolla", "UniversalBank", "WestRoxbury", "Cosmetics"]
)
def test_examples_agree_with_pandas_and_need_no_note(opened, name):
    path = files("fitbench.data") / f"{name}.csv"
    table, frame = opened(open_source([str(path)])), pd.read_csv(path, keep_default_na=False)
    assert table.notes == ""
    for (header, cells), column in zip(table.cells.items(), frame, strict=True):
        is_number = table.column(header).storage == "number"
        assert (
            cells
            == (frame[column] if is_number else frame[column].astype(str).str.strip()).tolist()
        )


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_files(read, pack):
    assert read(pack(TEXT)).cells == CELLS
    with pytest.raises(FitbenchError, match="cannot be unpacked"):
        read(pack(TEXT)[:-25])


def test_what_cannot_be_opened(read, write, tmp_path):
    write(TEXT, "cars.csv")
    for file, said in ((tmp_path / "car.csv", "Did you mean cars.csv"), (tmp_path, "folder")):
        with pytest.raises(FitbenchError, match=said):
            open_source([file])
    with pytest.raises(FitbenchError, match="Unzip"):
        read(zipped(TEXT, ["a.csv", "b.csv"]))


def test_standard_input_can_be_opened_twice(monkeypatch, opened):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT)))
    assert opened(open_source(["-"])).cells == opened(open_source(["-"], hold=False)).cells == CELLS


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_spreadsheets(read, tmp_path, suffix):
    path = tmp_path / f"book.{suffix}"
    frame = pd.DataFrame(
        {"id": ["007", "008"], "y": [1.234, 2], "on": [date(1970, 1, 2), date(1970, 1, 3)]}
    )
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"Read me": ["Hello"]}).to_excel(book, sheet_name="About", index=False)
        frame.to_excel(book, sheet_name="Data", index=False, startrow=2, startcol=1)
    table = read(path)
    assert (
        table.cells == {"id": ["007", "008"], "y": [1.234, 2], "on": [1, 2]}
        and "--sheet" in table.notes
    )
    assert sheet_names(path) == ["About", "Data"]
    assert read(path, sheet="1").cells == read(path, sheet="about").cells == {"Read me": ["Hello"]}
    with pytest.raises(FitbenchError, match="About and Data"):
        read(path, sheet="3")


def test_other_formats_have_no_sheets(write):
    assert sheet_names(write(TEXT)) == sheet_names(write(zipped(TEXT))) == []


def test_stata_and_parquet(read, tmp_path, small_pieces):
    frame = pd.DataFrame({"y": np.arange(100) / 4, "g": pd.Categorical(list("abcd") * 25)})
    frame.to_stata(tmp_path / "t.dta", write_index=False)
    frame.to_parquet(tmp_path / "t.parquet")
    for name in ("t.dta", "t.parquet"):
        table = read(tmp_path / name)
        assert table.cells == frame.to_dict("list") and len(table.source.pieces) == 3
        assert table.records[1] == "0.25,b"
        with pytest.raises(FitbenchError, match="cannot be read"):
            (tmp_path / name).write_bytes((tmp_path / name).read_bytes()[:200])
            read(tmp_path / name)


def test_frames_follow_the_same_rules(opened):
    frame = pd.DataFrame(
        {
            "y": [1.5, np.inf, np.nan],
            "flag": [True, False, True],
            "n": pd.array([0, None, 1], dtype="Int64"),
            "size": pd.Categorical([10, 2, 3]),
            "on": pd.to_datetime(["1970-01-02 12:00", None, "1970-01-01 00:00"]).tz_localize(
                "Etc/GMT+6"
            ),
            "price": ["$1,200", 7, None],
            "id": [2**60, 2**60 + 1, 5],
            7: [" a", "b ", None],
        },
        index=[9, 8, 8],
    )
    table = opened(from_frame(frame))
    frame.iloc[0, 0] = 0
    assert table.cells == {
        "y": [1.5, None, None],
        "flag": ["True", "False", "True"],
        "n": [0, None, 1],
        "size": ["10", "2", "3"],
        "on": [1.75, None, 0.25],
        "price": [1200, 7, None],
        "id": [str(2**60), str(2**60 + 1), "5"],
        "7": ["a", "b", None],
    }
    assert list(table.types.values()) == [
        "number",
        "binary",
        "binary",
        "category",
        "date",
        "number",
        "id",
        "binary",
    ]
    assert "infinite" in table.notes
    with pytest.raises(FitbenchError, match="no rows"):
        from_frame(frame[:0])


def test_files_stack_by_name(read):
    table = read("id,y,g,z\n1,1.5,2,7\n2,2.5,4,8\n", "G;y;id\n5more;3,5;1\n")
    assert table.cells == {
        "id": [1, 2, 1],
        "y": [1.5, 2.5, 3.5],
        "g": ["2", "4", "5more"],
        "z": [7, 8, None],
    }
    assert table.source.parts == (Part("data0.csv", 2), Part("data1.csv", 1))
    assert "Not every file has z" in table.notes and table.records[2] == '1,"3,5",5more,'
    with pytest.raises(FitbenchError, match="too few columns in common"):
        read("a,b,c\n1,2,3\n", "a,d,e\n1,2,3\n")


def test_the_last_piece_can_change_a_column(read, small_pieces):
    table = read(LONG + "7,error,5more\n")
    assert len(table.source.pieces) > 10
    assert table.types == {"id": "number", "y": "number", "g": "category"}
    assert table.column("g").levels == ("0", "1", "2", "5more") and "row 501" in table.notes
    assert len({id(piece.load(["g"]).values["g"].levels) for piece in table.source.pieces}) == 1
    assert read(LONG + "0500,1,1\n").cells["id"][-2:] == ["499", "0500"]
    assert "line 502" in read(LONG + "500,<1,1\n").column("y").problem


def test_marks_are_levels_again_if_the_column_turns_out_to_be_text(read, small_pieces):
    text = "y,g\n" + "1,?\n2,3\n3,4\n" * 100
    assert read(text).cells["g"][:2] == [None, 3]
    assert read(text + "4,5more\n").cells["g"][:2] == ["?", "3"]


def test_a_table_streams_when_memory_is_short(write):
    numbers = write("x,y\n" + "1,2.5\n" * 100_000)
    words = write("x,y\n" + "".join(f"w{n},1\n" for n in range(30_000)), "words.csv")
    assert open_source([numbers]).held
    with running(Job(memory=100 << 20)):
        assert not open_source([numbers]).held and not open_source([words]).held
        assert open_source([write(TEXT)]).held


def test_work_and_pieces_survive_pickling(write, opened):
    def elsewhere(work, item):
        future = Future()
        future.set_result(
            pickle.loads(
                pickle.dumps(pickle.loads(pickle.dumps(work))(pickle.loads(pickle.dumps(item))))
            )
        )
        return future

    path = write(
        gzip.compress(("id,g\n" + "".join(f"{n},{'a' * 999}\n" for n in range(1100))).encode())
    )
    with running(Job(cluster=elsewhere)):
        remote = open_source([path], hold=False)
    assert opened(pickle.loads(pickle.dumps(remote))).cells == opened(open_source([path])).cells


def test_reading_can_be_cancelled(write):
    with running(Job()) as job, pytest.raises(Cancelled):
        job.cancel.set()
        open_source([write(TEXT)])


def test_first_rows_reads_only_the_top(write, opened):
    table = opened(first_rows([write(LONG + "broken,row,at,the,end\n" * 2)], Reading(), 5))
    assert table.cells["y"] == [0, 0.125, 0.25, 0.375, 0.5]


def test_a_changed_file_is_refused(write):
    path = write(TEXT)
    held, streamed = open_source([path]).pieces[0], open_source([path], hold=False).pieces[0]
    write(TEXT + b"5,d\n")
    assert len(held.load(["y"])) == 3
    for again in (held.records, lambda: streamed.load(["y"])):
        with pytest.raises(FitbenchError, match="has changed"):
            again()


@pytest.mark.parametrize(
    ("text", "cell"),
    [
        ("=1+1", "'=1+1"),
        ("@a", "'@a"),
        ("-a", "'-a"),
        ("+1+1", "'+1+1"),
        ("\tx", "'\tx"),
        ("-2", "-2"),
        ("-1e-5", "-1e-5"),
        ("-1,5", '"-1,5"'),
        ('a"b', '"a""b"'),
        ("=a,b", '"\'=a,b"'),
        ("", ""),
    ],
)
def test_csv_cell(text, cell):
    assert csv_cell(text) == cell


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize(
    "remark", ["fine", "NA", "=1+1", "-x", "a,=b", 'say "hi"', "two\nlines", "é"]
)
def test_records_are_as_typed_and_safe(read, separator, remark):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows(
        [["id", "y", "remark"], ["007", "-2.50", remark], [], [8, "", "b"]]
    )
    safe = "'" + remark if remark[0] in "=-" else remark
    records = read(stream.getvalue()).records
    assert [next(csv.reader([record])) for record in records] == [
        ["007", "-2.50", safe],
        ["8", "", "b"],
    ]
