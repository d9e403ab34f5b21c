"""Points out numbers such as -999, which loggers and surveys write for a missing value."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from ..errors import Remedy
from ..notes import Note, listed
from ..table import Block, Floats, join_blocks, number_label
from .dataset import Dataset, Rows

_JUDGED_ROWS = 50_000
_MOST_CODES = 3  # at each end of a column, as in 97, 98 and 99
_FEWEST_OTHERS = 4  # distinct values
_NINES = re.compile(r"-?99+(\.9+)?")


def missing_code_notes(dataset: Dataset, names: Iterable[str]) -> list[Note]:
    """A note for each code in these columns. Test rows play no part, so the seal holds."""
    used = dataset.recipe.ancestry(names)
    numeric = [c.name for c in dataset.source.columns if c.type == "number" and c.name in used]
    if not numeric:
        return []
    blocks = []
    for block in dataset.map(_seen, numeric, "Looking for codes"):
        blocks.append(block)
        if sum(map(len, blocks)) >= _JUDGED_ROWS:
            break
    values = join_blocks(blocks).values
    columns = defaultdict(list)
    for name in numeric:
        for code in far_codes(np.asarray(values[name])):
            columns[number_label(code)].append(name)
    return [
        Note(
            "missing code",
            f"{code} stands far apart in {listed(where)}; "
            f"if it means missing, give --missing {code}.",
            0.9,  # it is the cause of whatever curves or wild rows the fit then shows
            column=where[0],
            remedy=Remedy(f"Read {code} as missing", ("--missing", code)),
        )
        for code, where in columns.items()
    ]


def _seen(rows: Rows) -> Block:
    return rows.block.take(rows.kept & rows.seen(test_open=False))


def far_codes(numbers: Floats) -> list[float]:
    """The few values at either end that repeat, or are all nines, beyond a wide gap."""
    distinct, counts = np.unique(numbers[~np.isnan(numbers)], return_counts=True)

    def code_like(places: range) -> int:
        """How many of these values in a row could be codes."""
        for taken, place in enumerate(places[:_MOST_CODES]):
            is_repeated = counts[place] > 1 and distinct[place] % 1 == 0
            if not is_repeated and not _NINES.fullmatch(number_label(distinct[place])):
                return taken
        return len(places[:_MOST_CODES])

    size = len(distinct)
    splits = [
        (low, high)
        for low in range(code_like(range(size)) + 1)
        for high in range(code_like(range(size)[::-1]) + 1)
        if size - low - high >= _FEWEST_OTHERS
    ]
    for low, high in sorted(splits, key=sum, reverse=True):
        least = float(distinct[low])
        greatest = float(distinct[-1 - high])
        reach = 3 * (greatest - least)
        # Among values that are never negative, -9 or less needs no gap.
        floor = max(least - reach, -8) if least >= 0 else least - reach
        below = distinct[:low].tolist()
        above = distinct[size - high :].tolist()
        if all(code < floor for code in below) and all(code > greatest + reach for code in above):
            return [*below, *above]
    return []
