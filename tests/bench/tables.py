"""Seeded tables, written once. Another process makes them, so that this one stays small: a child inherits its peak."""

import csv
import multiprocessing
import os
from itertools import islice
from pathlib import Path

FOLDER = Path(os.environ.get("FITBENCH_BENCH_FOLDER", "build/bench")).resolve()
DIALECTS = {
    "quoted": {"quoting": csv.QUOTE_NONNUMERIC},
    "windows": {"lineterminator": "\r\n"},
    "gappy": {"na_rep": "NA"},
}


def table(kind, *sizes):
    path = FOLDER / f"{'-'.join(map(str, [kind, *sizes]))}.csv"
    if not path.exists():
        writer = multiprocessing.Process(target=_write, args=(path, kind, sizes))
        writer.start()
        writer.join()
    return str(path)


def parts(path, rows):
    """The same table as files of so many rows."""
    folder = Path(path).with_suffix(f".by-{rows}")
    if not folder.exists():
        folder.mkdir()
        with Path(path).open() as stream:
            header = next(stream)
            for number, lines in enumerate(iter(lambda: "".join(islice(stream, rows)), "")):
                (folder / f"{number:04}.csv").write_text(header + lines)
    return sorted(map(str, folder.glob("*.csv")))


def _write(path, kind, sizes):
    import numpy as np
    import pandas as pd

    rows, *rest = sizes
    with path.with_suffix(".part").open("w") as stream:
        for start in range(0, rows, 1_000_000):
            columns = globals()[f"_{kind}"](
                np, np.random.default_rng(start + 1), min(rows - start, 1_000_000), *rest
            )
            pd.DataFrame(columns).to_csv(
                stream, index=False, header=not start, **DIALECTS.get(kind, {})
            )
    path.with_suffix(".part").rename(path)


def _numbers(x):
    return {f"x{number + 1}": column.round(3) for number, column in enumerate(x.T)}


def _mixed(np, draw, rows, levels=8):
    """A response, 20 numbers and two categories."""
    x, a, b = (
        draw.normal(size=(rows, 20)),
        draw.integers(4, size=rows),
        draw.integers(levels, size=rows),
    )
    y = x @ np.linspace(0, 2, 20) + a + b % 8 / 2 + draw.normal(size=rows) * 3
    regions = np.array(["north", "south", "east", "west"])
    return {
        "y": y.round(3),
        **_numbers(x),
        "region": regions[a],
        "shop": np.char.add("s", b.astype(str)),
    }


_quoted = _windows = _mixed


def _gappy(np, draw, rows):
    columns = _mixed(np, draw, rows)
    return {
        name: np.where(draw.random(rows) < 0.02, None, column) for name, column in columns.items()
    }


def _precise(np, draw, rows):
    return {f"x{number}": draw.normal(size=rows) for number in range(10)}


def _counts(np, draw, rows):
    return {
        f"q{number}": draw.integers([2, 6, 100, 50_000][number % 4], size=rows)
        for number in range(36)
    }


def _orders(np, draw, rows):
    return {
        "order_id": np.arange(rows) + 1000,
        "date": (np.datetime64("2020-01-01") + draw.integers(1500, size=rows)).astype(str),
        "customer": np.char.add("C", draw.integers(50_000, size=rows).astype(str)),
        "city": draw.choice(["Zürich", "Köln", "Paris", "Rome"], rows),
        "units": draw.integers(1, 20, rows),
        "price": draw.gamma(3, 20, rows).round(2),
    }


def _classes(np, draw, rows):
    x = draw.normal(size=(rows, 30))
    return {
        "y": (draw.logistic(size=rows) < x @ np.linspace(-0.5, 0.5, 30) - 1).astype(int),
        **_numbers(x),
    }


def _correlated(np, draw, rows, columns, seed=0):
    """Neighbouring columns correlate 0.5, and a third of them are active."""
    draw = np.random.default_rng([columns, seed])
    x = draw.normal(size=(rows, columns))
    for column in range(1, columns):
        x[:, column] = 0.5 * x[:, column - 1] + 0.75**0.5 * x[:, column]
    slopes = draw.normal(size=columns) * (draw.permutation(columns) < columns // 3)
    return {"y": (x @ slopes + 3 * draw.normal(size=rows)).round(3), **_numbers(x)}


def _purchases(np, draw, rows):
    popularity = 1 / np.arange(10, 5_010)
    users = draw.integers(rows // 10, size=rows)
    items = draw.choice(5_000, size=rows, p=popularity / popularity.sum())
    items = np.where(
        draw.random(rows) < 0.3, users % 40 * 3 + draw.integers(3, size=rows), items
    )  # shared tastes
    return {
        "user": np.char.add("u", users.astype(str)),
        "item": np.char.add("item", items.astype(str)),
    }
