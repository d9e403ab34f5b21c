"""Finds the first table among the first rows, its header, and where its data start."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, takewhile

import numpy as np

from ...table import Flags, Floats
from ..types.numbers import NumberShape
from ..types.shapes import NO_VALUE, numbers_in
from .dialect import Row
from .top import Top

_UNIT = re.compile(r"[(\[].*[)\]]|[kcm]?[gm]|m?[sl]|[%$€£]|°.?|USD|EUR|years|days|units?")
_RULE = re.compile(r":?[-=+]{3,}:?")
_SURVEY_HEADING = re.compile(r'(Open-Ended )?Response|\{"ImportId".*')
_MOST_WORDY_SETTINGS = 8  # lines of three or more texts; a longer block of them is a table


def first_table(rows: Sequence[Row]) -> Top:
    """The rows of the first block that is a table, so that later tables do not blur it."""
    blocks = [Top(list(block)) for _, block in groupby(rows, key=_block_key)]
    for place, block in enumerate(blocks[:-1]):
        later = blocks[place + 1 :]
        if _is_table(block, later):
            above = [other for other in blocks[:place] if other.width == block.width]
            below = takewhile(lambda other: block.is_data(other.rows[0]), later)  # noqa: B023
            return Top([row for other in (*above, block, *below) for row in other.rows])
    if len(blocks) > 1 and len(rows) > 2 * len(blocks[-1].rows) and _is_table(blocks[-1], ()):
        alike = [block for block in blocks if block.width == blocks[-1].width]
        return Top([row for block in alike for row in block.rows])  # below long details
    return Top(rows)


def _block_key(row: Row) -> tuple[int, bool]:
    """Blank rows and titles part blocks."""
    return row.gaps, len(row.cells) == 1 and not row.comment


def _is_table(block: Top, later: Sequence[Top]) -> bool:
    """Names above rows of values; not an instrument's settings, with a name and a value a line."""
    if len(block.even) < 3:
        return False
    firsts = {row.cells[0] for row in block.even}  # a setting's name seldom repeats
    has_levels = len(block.used) > 1 and 2 * len(firsts) <= len(block.even)
    if not block.valued:
        return has_levels or (len(block.used) > 2 and len(block.even) > _MOST_WORDY_SETTINGS)
    if not block.is_data(block.even[-1]):
        return False
    is_pairs = block.used == [0, 1] and 0 not in block.valued and not has_levels
    if is_pairs and any(len(other.used) > 2 or 0 in other.valued for other in later):
        return False
    return not block.is_data(block.even[0]) or _has_numbers_as_names(block, block.even[0])


def find_header(top: Top) -> Row | None:
    if not top.valued:
        return _header_of_text(top)
    above = list(takewhile(lambda row: not top.is_data(row), top.rows))
    for row in top.rows[: len(above) + 1]:
        if 2 * len(top.words(row)) > len(top.valued):
            break
        if _has_numbers_as_names(top, row):
            return row
    if len(above) == len(top.rows):
        above = above[:1]
    candidates = [
        row
        for row in above
        if len(row.filled) > 1 or (len(row.cells) == top.width and len(top.used) <= 2)
        if not _is_rule(row) and (top.fits(row) or not row.comment)
    ]
    if candidates:
        return max(candidates, key=lambda row: _merit(top, row))
    if top.rows[0] in top.body[:1] and top.words(top.rows[0]):
        return top.rows[0]
    # Names such as `name, 1, 2, 3` pass for data, but for the word over a column of numbers.
    first = top.rows[min(len(above), len(top.rows) - 1)]
    if top.words(first):
        return first
    if above and above[-1].comment:  # as numpy writes it: "# x y z"
        names = " ".join(above[-1].cells).lstrip("#").split()
        return replace(above[-1], cells=names) if len(names) == top.width else None
    return None


def _merit(top: Top, row: Row) -> tuple[int, ...]:
    """Among equals the first wins: units come below the names, and group names above repeat."""
    words = top.words(row)
    is_full = len(row.cells) == top.width
    is_wordy = (is_full or top.lacks_first_name(row)) and 2 * len(words) >= len(top.valued)
    levels = {cell for other in top.body if other.cells != row.cells for cell in other.cells}
    says_nothing = NO_VALUE.issuperset(map(str.lower, row.filled))
    is_like_data = row.values > 0 or says_nothing or not levels.isdisjoint(words)
    distinct = len(set(row.filled))
    essentials = (top.fits(row), is_wordy, not row.comment, not is_like_data)
    enough_names = (min(distinct, len(top.used) - 1), bool(words))
    return *essentials, *enough_names, row.gaps, len(words), is_full, distinct


def _has_numbers_as_names(top: Top, row: Row) -> bool:
    """Years, wavelengths or 0, 1, 2: numbers in order, such as no row below has."""
    if len(row.cells) != top.width:
        return False
    places = [place for place in top.valued if isinstance(row.shapes[place], NumberShape)]
    others = [other for other in top.even[:40] if other.line > row.line]
    names = numbers_in([row.cells[place] for place in places])
    if not places or not others or not _in_order(names):
        return False
    below = numbers_in([other.cells[place] for other in others for place in places])
    below = below.reshape(len(others), len(places))
    are_years = _are_years(names).all()
    if len(places) > 1 and (are_years or names.tolist() == list(range(len(row.filled)))):
        return bool(_are_years(below).mean() < 0.5)
    if len(others) < 4 or (len(places) == 1 and not are_years):
        return False
    low = np.fmin.reduce(below)
    high = np.fmax.reduce(below)
    is_far = (np.maximum(names - high, low - names) > high - low).all()
    is_even = len(places) >= 3 and _evenly_spaced(names) and not any(map(_evenly_spaced, below))
    is_long = len(places) >= 8 and not any(map(_in_order, below))
    return bool(is_far or is_even or is_long)


def _in_order(numbers: Floats) -> bool:
    steps = np.diff(numbers)
    return bool((steps > 0).all() or (steps < 0).all())


def _evenly_spaced(numbers: Floats) -> bool:
    return bool(np.allclose(np.diff(numbers), numbers[1] - numbers[0]))


def _are_years(numbers: Floats) -> Flags:
    return np.isin(numbers, np.arange(1801, 2200))


def _header_of_text(top: Top) -> Row:
    for row in top.rows:
        is_detail = row.gaps < top.even[0].gaps or (row.comment and len(row.cells) != top.width)
        names = len(row.filled)
        if not is_detail and names >= min(2, len(top.used)) and 2 * names > len(top.used):
            return row
    return top.rows[0]


def has_row_names(top: Top, header: Row, separator: str) -> bool:
    """R leaves their name out. An unquoted 1,234 in each row looks the same, but is an error."""
    below = [row for row in top.rows if row.line > header.line]
    labels = [row.cells[0] for row in below if len(row.cells) == top.width]
    if not top.lacks_first_name(header) or not len(set(labels)) == len(labels) >= len(below) - 2:
        return False
    in_order = labels == sorted(labels, key=lambda label: (len(label), label))
    return separator != "," or (in_order and all(map(str.isdigit, labels))) or 0 not in top.valued


def _is_rule(row: Row) -> bool:
    return all(map(_RULE.fullmatch, row.filled))


def subheadings(top: Top, header: Row) -> list[Row]:
    """Rows of dashes, units, descriptions or a survey's headings between header and data."""

    def is_subheading(row: Row) -> bool:
        if _is_rule(row):
            return len(row.filled) in (1, len(header.filled))
        if len(row.cells) != top.width or row.values or row in top.body:
            return False
        seen_below = {cell for cells in top.columns for cell in cells}
        if not seen_below.isdisjoint(set(row.filled) - {"-"} or {"-"}):
            return False
        return set(row.filled) == {"-"} or describes_values(top, row) or _heads_answers(top, row)

    return list(takewhile(is_subheading, [row for row in top.rows if row.line > header.line][:2]))


def describes_values(top: Top, row: Row) -> bool:
    """A unit, or several different words, above numbers. "no data, no data" is a row of data."""
    words = set(top.words(row))
    if any(map(_stands_for_value, words)):
        return False
    is_unnamed = not row.cells[0] and len(top.words(row)) > 1
    return len(words) > 1 or is_unnamed or any(map(_UNIT.fullmatch, words))


def _stands_for_value(cell: str) -> bool:
    """Such as "no data", or a measurement beyond what an instrument can detect."""
    return cell.lower() in NO_VALUE or cell.startswith(("<", ">", "≤", "≥"))


def _heads_answers(top: Top, row: Row) -> bool:
    """Cells that no respondent gave, above columns of a few answers, in a row with no id."""
    if any(map(_SURVEY_HEADING.fullmatch, row.filled)):
        return True
    repeats_a_word = bool(row.cells[0]) and len(set(row.filled[1:])) == 1  # such as "withheld"
    says_nothing = repeats_a_word or any(map(_stands_for_value, row.filled))
    has_no_id = not row.cells[0] or bool(top.words(row))
    return top.misfits(row) > 1 and has_no_id and not says_nothing
