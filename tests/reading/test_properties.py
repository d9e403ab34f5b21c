"""Random tables in random dialects come back as they were; damaged ones give only clear errors."""

import csv
import gzip
import io
import os
from contextlib import suppress
from datetime import date, timedelta

import numpy as np
import pytest

from fitbench.core.errors import FitbenchError

ROUNDS = int(os.environ.get("FITBENCH_ROUNDS", "1"))
LEVELS = ["red", "None", "crème", "New York", "a,b", "c;d", 'the "one"', "two\nlines", "5more"]
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y"]


def pick(rng, choices):
    return choices[rng.integers(len(choices))]


def random_column(rng, rows, comma):
    """Values, and the cells that spell them."""
    kind = pick(rng, ["decimal", "whole", "money", "label", "date"])
    if kind == "label":
        values = [pick(rng, LEVELS) for _ in range(rows)]
        cells = list(values)
    elif kind == "date":
        spelling, values = pick(rng, DATES), [19_750, *rng.integers(0, 20_000, rows - 1).tolist()]
        cells = [(date(1970, 1, 1) + timedelta(days)).strftime(spelling) for days in values]
    else:
        values = (rng.integers(-999_999, 999_999, rows) / (1 if kind == "whole" else 100)).tolist()
        cells = [
            {"decimal": "{:.2f}", "whole": "{:.0f}", "money": "{:,.2f} €"}[kind].format(x)
            for x in values
        ]
        cells = [cell.translate(str.maketrans(".,", ",.")) for cell in cells] if comma else cells
    for row in rng.integers(1, rows, rows // 10):
        values[row], cells[row] = (
            None,
            pick(rng, ["", "NA"] if kind == "label" else ["", "NA", "?", "#N/A"]),
        )
    return values, cells


def random_file(rng):
    rows, separator = int(rng.integers(4, 130)), pick(rng, ",;\t|")
    comma = separator != "," and rng.random() < 0.5
    columns = {f"col {n}": random_column(rng, rows, comma) for n in range(rng.integers(1, 5))}
    columns["id"] = [[f"{n:04}" for n in range(rows)]] * 2
    columns = dict(columns if rng.random() < 0.5 else reversed(columns.items()))
    body = [list(row) for row in zip(*(cells for _, cells in columns.values()), strict=True)]
    for place in rng.integers(0, rows, rng.integers(3)):
        body.insert(place, pick(rng, [[], [""] * len(columns)]))
    above = pick(rng, [[], [], [["Field trial"], []], [["# logger 7"], ["# spring"]]])
    below = pick(rng, [[], [], [[], ["Source: our own survey"]]])
    stream, quoting = io.StringIO(), pick(rng, [csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.writer(
        stream, delimiter=separator, quoting=quoting, lineterminator=pick(rng, ["\n", "\r\n"])
    )
    writer.writerows([*above, list(columns), *body, *below])
    data = stream.getvalue().encode(pick(rng, ["utf-8", "utf-8", "utf-8-sig", "cp1252", "utf-16"]))
    return data, columns


@pytest.mark.parametrize("seed", range(60 * ROUNDS))
def test_a_table_in_any_dialect_reads_back(read, small_pieces, seed):
    data, columns = random_file(np.random.default_rng(seed))
    table = read(gzip.compress(data) if seed % 5 == 0 else data)
    assert table.cells == {name: values for name, (values, _) in columns.items()}
    assert not any(column.problem for column in table.source.columns)
    typed = [
        [cell.removeprefix("'") for cell in next(csv.reader([record]))] for record in table.records
    ]
    assert typed == [
        list(row) for row in zip(*(cells for _, cells in columns.values()), strict=True)
    ]


SCRAPS = [
    b'"',
    b",",
    b";",
    b"\t",
    b" ",
    b"\n",
    b"\r",
    b"\0",
    b"\xff",
    b"\xef\xbb\xbf",
    b"#",
    b"-",
    b"1e999",
    b"0",
    b".",
    b"9" * 30,
    b"NA",
    b"inf",
    b"True",
    b"Total",
    b"\x1a",
    b"\x1f",
    b"\xc2\xa0",
    b"2024-01-31",
    b"%",
    b"a",
    b"1",
    b"=",
]
OPTIONS = [
    {},
    {},
    {},
    {"header": 0},
    {"header": 2},
    {"separator": "space"},
    {"separator": ";"},
    {"decimal": ","},
    {"day_first": True},
    {"not_missing": ("NA",)},
    {"missing": ("0",)},
    {"encoding": "utf-16"},
    *(
        {"types": (("col 0", kind),)}
        for kind in ("number", "binary", "category", "date", "text", "id")
    ),
]


@pytest.mark.parametrize("seed", range(12 * ROUNDS))
def test_damage_gives_a_table_or_a_clear_error(read, small_pieces, seed):
    rng = np.random.default_rng(seed)
    for _ in range(30):
        data = bytearray(
            random_file(rng)[0][: rng.integers(1, 1500)] if rng.random() < 0.6 else b""
        )
        for _ in range(rng.integers(1, 4 if data else 25)):
            place = rng.integers(len(data) + 1)
            data[place : place + rng.integers(2)] = pick(rng, SCRAPS)
        with suppress(FitbenchError):
            table = read(bytes(data), **pick(rng, OPTIONS))
            rows = [next(csv.reader([record])) or [""] for record in table.records]
            assert [len(row) for row in rows] == [len(table.types)] * table.source.rows
            assert not any(cell.startswith(("=", "@")) for row in rows for cell in row)
