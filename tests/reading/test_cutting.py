"""Large text is cut and scanned without being parsed. Whatever the cuts, the table is the same."""

import csv
import io

import numpy as np
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.reading import raw
from fitbench.core.reading.text.bits import Bits
from fitbench.core.reading.text.scan import Scan


@pytest.mark.parametrize("length", [0, 1, 63, 64, 65, 128, 1000])
@pytest.mark.parametrize("share", [0, 0.02, 0.5, 1])
def test_packed_flags_agree_with_plain_ones(length, share):
    flags = np.random.default_rng(length).random(length) < share
    bits = Bits.where(flags.view(np.uint8), 1, 1)
    assert bits.places().tolist() == np.flatnonzero(flags).tolist()
    assert bits.count_before(np.arange(length + 1)).tolist() == [0, *np.cumsum(flags)]
    assert [n for n in bits.toggled().places() if n < length] == [
        *np.flatnonzero(flags.cumsum() % 2)
    ]
    assert bits.following(first=True).places().tolist() == np.flatnonzero([True, *flags]).tolist()


@pytest.mark.parametrize("seed", range(20))
def test_a_scan_sees_the_cells_that_the_csv_module_wrote(seed):
    rng, stream = np.random.default_rng(seed), io.StringIO()
    cells = ["", "12", "007", "a,b", 'say "x"', "two\nlines", '"', "w" * 70]
    rows = [rng.choice(cells, rng.integers(2, 6)).tolist() for _ in range(30)]
    csv.writer(stream, lineterminator="\n").writerows(rows)
    found = Scan(stream.getvalue().encode(), ",")
    assert found.strict and found.runaway_quote() is None
    assert found.cell_counts().tolist() == list(map(len, rows))
    assert [next(csv.reader([record.decode()])) for record in found.records()] == rows
    assert found.columns_with_leading_zeros() == {
        n for row in rows for n, cell in enumerate(row) if cell == "007"
    }


def test_a_cut_inside_a_long_quoted_cell_is_never_made(read, monkeypatch):
    monkeypatch.setattr(raw, "PIECE_BYTES", 30_000)
    essay = "8,lines that pass for rows\n" * 5000
    table = read("n,text\n" + "1,a\n" * 200 + f'2,"{essay}"\n' + "3,b\n" * 200)
    assert table.cells == {
        "n": [1] * 200 + [2] + [3] * 200,
        "text": ["a"] * 200 + [essay.strip()] + ["b"] * 200,
    }


@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_lines_are_numbered_past_the_first_megabyte(read, end):
    rows = f"1.5,{'a' * 50}{end}" * 150_000
    table = read(f"x,g{end}{rows}# a pause{end}{rows}{end}Source: our own{end}")
    assert table.source.rows == 300_000
    assert "from line 150002 " in table.notes and "from line 300004 on" in table.notes
    with pytest.raises(FitbenchError, match="Line 150002 "):
        read(f"x,g{end}{rows}1,2,3{end}{rows}")


def test_text_that_turns_from_one_encoding_to_another_is_refused(read):
    rows = b"1," + b"a" * 200 + b"\n"
    with pytest.raises(FitbenchError, match=r"Line 12003 .* not UTF-8"):
        read(
            b"x,g\n"
            + rows * 6000
            + "2,é\n".encode()
            + rows * 6000
            + "3,é\n".encode("cp1252")
            + rows
        )
