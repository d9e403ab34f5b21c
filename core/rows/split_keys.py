"""The column that decides a split, as one whole number for each row: its group, or its time."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..jobs import each
from ..settings import Split
from ..table import TEXT_ORDER, Labels, Piece, Source, Values, find_column, join_values

Keys = NDArray[np.int32]
# A million ids take 16 MB in numpy's own strings, and ten times that in lists and dicts.
Strings = NDArray[Any]
_RUN = 1 << 16
_PERIOD = re.compile(r"\d{4}(\D.*)?")  # such as 2024-Q1 or 2024W7


def split_keys(source: Source, split: Split) -> Keys | None:
    """Each row's group or time, numbered in order from 0; None if the split has neither.

    Rows with no group form the last one. A row with no time gets -1.
    """
    if split.method == "grouped":
        groups = _ranks(source, split, _level_order)
        groups[groups < 0] = groups.max(initial=-1) + 1
        return groups
    if split.method == "in-order" and split.column:
        return _ranks(source, split, partial(_time_order, split.column))
    return None


def whole_column(source: Source, split: Split) -> Values:
    name = _column_name(source, split)
    runs = each(lambda piece: piece.load([name]).values[name], source.pieces, "Splitting")
    return join_values(list(runs))


def _column_name(source: Source, split: Split) -> str:
    if not split.column:
        raise FitbenchError(f"A {split.method} split needs a column.", "Name one.")
    column = find_column(source.columns, split.column)
    if column.problem and split.method == "in-order":
        raise FitbenchError(column.problem)
    return column.name


def _ranks(
    source: Source, split: Split, order: Callable[[Strings], NDArray[np.signedinteger]]
) -> Keys:
    """Each row's place among the column's distinct values, or -1. `order` sorts text."""
    name = _column_name(source, split)
    if find_column(source.columns, name).storage != "label":
        numbers = np.asarray(whole_column(source, split))
        ranks = np.unique(numbers, return_inverse=True)[1]
        return np.where(np.isnan(numbers), -1, ranks).astype(np.int32)
    distinct, codes = _factorized(source, name)
    rank_of = np.full(len(distinct) + 1, -1, np.int32)  # the last is for holes
    rank_of[order(distinct)] = np.arange(len(distinct), dtype=np.int32)
    return rank_of[codes]


def _factorized(source: Source, name: str) -> tuple[Strings, Keys]:
    """A text column's sorted distinct values, and each row's place among them or -1."""
    runs = []
    texts = []
    before = 0
    for codes, text in each(partial(_compact_text, name), source.pieces, "Splitting"):
        runs.append(np.where(codes < 0, codes, codes + before))
        texts.append(text)
        before += len(text)
    # np.unique would hold five copies of the text at once.
    text = np.concatenate(texts)
    texts.clear()
    order = np.argsort(text)
    text = text[order]
    first = np.ones(len(text), dtype=bool)
    first[1:] = text[1:] != text[:-1]
    places = np.full(len(text) + 1, -1, np.int32)
    places[order] = np.cumsum(first, dtype=np.int32) - 1
    return text[first], places[np.concatenate(runs)]


def _compact_text(name: str, piece: Piece) -> tuple[Keys, Strings]:
    """A piece's labels as codes into just the levels that it has."""
    labels = piece.load([name]).values[name]
    assert isinstance(labels, Labels)
    used = np.unique(labels.codes[labels.codes >= 0])
    codes = np.where(labels.codes < 0, -1, np.searchsorted(used, labels.codes))
    text = np.array([labels.levels[code] for code in used.tolist()], StringDType())
    return codes.astype(np.int32), text


def _level_order(text: Strings) -> NDArray[np.signedinteger]:
    """The order of `in_level_order`, for text that is already sorted by code point."""
    try:
        return np.argsort(text.astype(float), kind="stable")
    except ValueError:
        return _sorted_by(text, TEXT_ORDER)


def _time_order(name: str, text: Strings) -> NDArray[np.signedinteger]:
    """Text is in time order only if it starts with the year: Apr 2024 would precede Jan 2020."""
    for value in text:
        if not _PERIOD.fullmatch(value) and not value.isdecimal():
            message = f"{name} holds text such as {value!r}, which has no order in time."
            hint = "Order by dates, numbers, or periods that start with the year, such as 2024-Q1."
            raise FitbenchError(message, hint)
    if len({re.sub(r"\d+", "0", value) for value in text}) > 1:
        message = f"The periods in {name} are not all written alike, so their order is unknown."
        raise FitbenchError(message, "Order by dates or numbers, or by periods such as 2024-Q1.")
    return _sorted_by(text, [lambda value: re.sub(r"\d+", lambda run: run[0].zfill(20), value)])


def _sorted_by(text: Strings, keys: Sequence[Callable[[str], str]]) -> NDArray[np.signedinteger]:
    """The order by the first key, with ties settled by the later ones."""
    order = np.arange(len(text), dtype=np.int32)
    keyed = np.empty(len(text), StringDType())
    for key in reversed(keys):
        for start in range(0, len(text), _RUN):
            run = slice(start, start + _RUN)
            keyed[run] = [key(value) for value in text[order[run]].tolist()]
        order = order[np.argsort(keyed, kind="stable")]
    return order
