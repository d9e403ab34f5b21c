"""Seeded tables, written once by another process, since a child inherits this one's peak memory."""

import multiprocessing
import os
from itertools import islice
from pathlib import Path

FOLDER = Path(os.environ.get("FITBENCH_BENCH_FOLDER", "build/bench")).resolve()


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
            pd.DataFrame(columns).to_csv(stream, index=False, header=not start)
    path.with_suffix(".part").rename(path)


def _numbers(x):
    return {f"x{number + 1}": column.round(3) for number, column in enumerate(x.T)}


def _mixed(np, draw, rows, levels=8):
    """A response, 20 numbers and two categories."""
    x = draw.normal(size=(rows, 20))
    region = draw.integers(4, size=rows)
    shop = draw.integers(levels, size=rows)
    y = x @ np.linspace(0, 2, 20) + region + shop % 8 / 2 + draw.normal(size=rows) * 3
    return {
        "y": y.round(3),
        **_numbers(x),
        "region": np.array(["north", "south", "east", "west"])[region],
        "shop": np.char.add("s", shop.astype(str)),
    }


def _classes(np, draw, rows):
    columns = _mixed(np, draw, rows)
    return columns | {"y": (draw.logistic(size=rows) < columns["y"] / 4 - 1).astype(int)}


def _counts(np, draw, rows):
    columns = _mixed(np, draw, rows)
    return columns | {"y": draw.poisson(np.exp(columns["y"] / 10))}


def _panel(np, draw, rows):
    """Firms over 20 years."""
    firm, year = np.divmod(np.arange(rows), 20)
    level = draw.normal(size=rows // 20 + 1)[firm]
    x = draw.normal(size=(rows, 5)) + level[:, None] / 2
    y = x @ np.linspace(-1, 1, 5) + level + year / 10 + draw.normal(size=rows)
    return {"y": y.round(3), **_numbers(x), "firm": firm, "year": 2000 + year}


def _policies(np, draw, rows):
    """A rare class and 85 sparse counts, some of which separate it."""
    x = draw.poisson(draw.gamma(0.3, 2, 85), size=(rows, 85))
    odds = (x - x.mean(axis=0)) @ draw.normal(size=85) / 10 - 3
    return {"y": (draw.logistic(size=rows) < odds).astype(int), **_numbers(x)}


def _houses(np, draw, rows):
    """33 skewed numbers and 40 categories with rare levels."""
    x = draw.lognormal(sigma=0.5, size=(rows, 33))
    kinds = np.minimum(draw.geometric(0.6, size=(rows, 40)), 8)
    log_price = np.log(x) @ draw.exponential(0.05, 33) + kinds @ draw.normal(0, 0.03, 40)
    y = np.exp(12 + log_price + draw.normal(0, 0.1, rows)).round()
    letters = np.array(list(" abcdefgh"))
    return {"y": y, **_numbers(x), **{f"c{n}": letters[kind] for n, kind in enumerate(kinds.T)}}


def _correlated(np, draw, rows, columns, seed=0):
    """Neighbouring columns correlate 0.5, and a third of them are active."""
    draw = np.random.default_rng([columns, seed])
    x = draw.normal(size=(rows, columns))
    for column in range(1, columns):
        x[:, column] = 0.5 * x[:, column - 1] + 0.75**0.5 * x[:, column]
    slopes = draw.normal(size=columns) * (draw.permutation(columns) < columns // 3)
    return {"y": (x @ slopes + 3 * draw.normal(size=rows)).round(3), **_numbers(x)}


def _spectra(np, draw, rows, columns):
    """Mixtures of 30 broad peaks, so that neighbouring columns are all but equal."""
    distances = np.linspace(0, 1, columns) - draw.random((30, 1))
    peaks = np.exp(-((distances / draw.uniform(0.02, 0.15, (30, 1))) ** 2))
    amounts = draw.gamma(2, size=(rows, 30))
    x = amounts @ peaks + draw.normal(0, 0.001, (rows, columns))
    y = amounts[:, 0] + amounts[:, 1] / 2 + draw.normal(0, 0.05, rows)
    return {"y": y.round(3), **_numbers(x)}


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
