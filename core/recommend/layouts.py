"""Baskets from a table.

A wide table has a column for each item, and a long one has a row for each purchase.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from operator import methodcaller
from pathlib import Path
from shlex import quote

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..errors import FitbenchError
from ..jobs import each
from ..limits import memory_budget
from ..notes import Note, counted, listed
from ..reading import open_source
from ..reading.raw import renamed
from ..reading.types.numbers import EXACT_DIGITS
from ..settings import ColumnType, Reading
from ..table import (
    Column,
    Labels,
    Piece,
    Source,
    Values,
    date_label,
    find_column,
    in_level_order,
    is_missing,
    join_blocks,
    number_label,
)
from .purchases import Baskets, zero_one

ANSWERS = {
    **dict.fromkeys(("1", "yes", "y", "true", "t"), 1),
    **dict.fromkeys(("0", "no", "n", "false", "f"), 0),
}
USER_WORDS = re.compile(
    "user|customer|client|member|buyer|basket|trans|order|invoice|receipt|session", re.IGNORECASE
)
ITEM_WORDS = re.compile(
    "item|product|sku|article|title|movie|book|course|description", re.IGNORECASE
)
BYTES_A_PURCHASE = 80  # at the peak, while the matrix is built or searched
LABEL = "Reading purchases"


def read_baskets(
    files: Sequence[str | Path], reading: Reading, user: str | None, item: str | None
) -> Baskets:
    """Open the files, with users and items read as they were typed.

    So 1.10 is not 1.1, and POST among product codes is not a stray word.
    """
    as_text: dict[str, ColumnType] = {name: "text" for name in (user, item) if name is not None}
    types = as_text | dict(reading.types)
    source = open_source(files, replace(reading, types=tuple(types.items())))
    found = baskets(source, user, item)
    return replace(found, notes=(*found.notes, *source.notes))


def baskets(source: Source, user: str | None = None, item: str | None = None) -> Baskets:
    """Long rows if `item` is named; otherwise every 0/1 column is an item."""
    for name in (user, item):
        if name is not None and (problem := find_column(source.columns, name).problem):
            raise FitbenchError(problem)
    if not source.rows:
        raise FitbenchError(
            "There are no rows, so there are no purchases.", "Open a file that has some."
        )
    if item is None:
        return _from_wide(source, user)
    if user is None or user == item:
        raise FitbenchError(
            f"Another column must say who bought each {item}.", _long_hint(source, None, item)
        )
    return _from_long(source, user, item)


def _from_long(source: Source, user: str, item: str) -> Baskets:
    _check_memory(source.rows)
    buyers, bought = _as_names(source, [user, item])
    complete = ~(is_missing(buyers) | is_missing(bought))
    if not complete.any():
        raise FitbenchError(
            f"No row has both {user} and {item}.", "Name other columns with --user and --item."
        )
    rows, users = _by_appearance(buyers[complete])
    bought = bought[complete]
    items = tuple(in_level_order(bought.counts()))
    columns = bought.positions({name: number for number, name in enumerate(items)})
    matrix = zero_one(rows, columns, (len(users), len(items)))
    notes = []
    if len(gaps := np.flatnonzero(~complete) + 1):
        message = f"Left out {counted(len(gaps), 'row')} with no {user} or no {item}"
        first_gaps = listed(gaps[:5], total=len(gaps))
        notes.append(Note("missing", f"{message}: row {first_gaps}.", row=int(gaps[0])))
    if repeats := len(rows) - matrix.nnz:
        message = f"Ignored {counted(repeats, 'repeat purchase')}: an item counts once a basket."
        notes.append(Note("repeats", message))
    return Baskets(items=items, users=users, matrix=matrix, notes=tuple(notes))


def _from_wide(source: Source, user: str | None) -> Baskets:
    if user is None:
        user = next((column.name for column in source.columns if column.type == "id"), None)
    others = [column for column in source.columns if column.name != user]
    ticked = _item_columns(source, [column.name for column in others if column.storage != "date"])
    if sum(len(rows) > 0 for rows in ticked.values()) < 2:
        message = (
            "Baskets need at least two item columns of 0/1 or yes/no, or a row for each purchase."
        )
        raise FitbenchError(message, _long_hint(source, user, None))
    owners, users, notes = _row_owners(source, user)
    purchases_by_item = [len(rows) for rows in ticked.values()]
    bought = np.repeat(np.arange(len(ticked), dtype=np.int32), purchases_by_item)
    buyers = owners[np.concatenate(list(ticked.values()))]
    matrix = zero_one(buyers, bought, shape=(len(users), len(ticked)))
    if unused := [column.name for column in others if column.name not in ticked]:
        columns = counted(len(unused), "column")
        message = f"Left out {columns} with values other than 0/1 or yes/no: {listed(unused)}."
        notes.append(Note("left_out", message, column=unused[0]))
    return Baskets(items=tuple(ticked), users=users, matrix=matrix, notes=tuple(notes))


def _item_columns(source: Source, names: Sequence[str]) -> dict[str, NDArray[np.int32]]:
    """The rows that say yes, for each column that holds nothing but yes, no and blanks."""
    runs: dict[str, list[NDArray[np.int32]]] = {name: [] for name in names}
    purchases = 0
    for found in each(partial(_yes_rows, names), source.pieces, LABEL):
        runs = {name: [*earlier, found[name]] for name, earlier in runs.items() if name in found}
        purchases += sum(len(found[name]) for name in runs)
        _check_memory(purchases)
    return {name: np.concatenate(parts) for name, parts in runs.items()}


def _yes_rows(names: Sequence[str], piece: Piece) -> dict[str, NDArray[np.int32]]:
    block = piece.load(names)
    found = {}
    for name in names:
        values = block.values[name]
        if isinstance(values, Labels):
            answers = {
                level: ANSWERS[level.casefold()]
                for level in values.counts()
                if level.casefold() in ANSWERS
            }
            numbers = values.positions(answers).astype(np.float64)
        else:
            numbers = values
        if ((numbers == 0) | (numbers == 1) | is_missing(values)).all():
            found[name] = block.index[numbers == 1].astype(np.int32)
    return found


def _row_owners(
    source: Source, user: str | None
) -> tuple[NDArray[np.intp], tuple[str, ...], list[Note]]:
    """Each wide row's user number, and the users' names."""
    if user is None:
        return np.arange(source.rows), tuple(map(str, range(1, source.rows + 1))), []
    (names,) = _as_names(source, [user])
    notes = []
    if len(gaps := np.flatnonzero(is_missing(names))):
        codes = names.codes.copy()
        codes[gaps] = len(names.levels) + np.arange(len(gaps))
        names = Labels(codes, [*names.levels, *(f"(row {row + 1})" for row in gaps)])
        message = f"Kept {counted(len(gaps), 'row')} with no {user}, each as a basket of its own."
        notes.append(Note("missing", message, row=int(gaps[0]) + 1))
    owners, users = _by_appearance(names)
    if merged := source.rows - len(users):
        message = f"Merged {counted(merged, 'row')} into an earlier basket of the same {user}."
        notes.append(Note("repeats", message))
    return owners, users, notes


def _as_names(source: Source, names: Sequence[str]) -> list[Labels]:
    """Whole columns as text, whatever their storage."""
    block = join_blocks(list(each(methodcaller("load", names), source.pieces, LABEL)))
    return [_as_labels(block.values[name], find_column(source.columns, name)) for name in names]


def _as_labels(values: Values, column: Column) -> Labels:
    if isinstance(values, Labels):
        return values
    codes, distinct = pd.factorize(values)
    if (np.abs(distinct) >= 10.0**EXACT_DIGITS).any():
        raise FitbenchError(
            f"{column.name} has numbers of more than {EXACT_DIGITS} digits, "
            "which cannot be told apart.",
            "Set its type to id, so that it is read as text.",
        )
    label = date_label if column.storage == "date" else number_label
    return renamed(
        Labels(codes.astype(np.int32), []), [label(value) for value in distinct.tolist()]
    )


def _by_appearance(names: Labels) -> tuple[NDArray[np.intp], tuple[str, ...]]:
    """Each row's number, and the names that the numbers stand for.

    They go by first appearance, so that they do not depend on how the file was cut into blocks.
    """
    numbers, codes = pd.factorize(names.codes)
    return numbers, tuple(names.levels[code] for code in codes.tolist())


def _check_memory(purchases: int) -> None:
    if purchases * BYTES_A_PURCHASE > memory_budget():
        message = f"{counted(purchases, 'purchase')} will not fit in the memory that is available."
        raise FitbenchError(message, "Use a shorter period or a sample of the users.")


def _long_hint(source: Source, user: str | None, item: str | None) -> str:
    """The options for a long table, with a guess at the columns that were not named."""
    free = [column.name for column in source.columns if column.name not in (user, item)]
    item = item or next(filter(ITEM_WORDS.search, free), None)
    free = [name for name in free if name != item]
    user = user or next(filter(USER_WORDS.search, free), None)
    spare = (name for name in free if name != user)
    user = user or next(spare, "COLUMN")
    item = item or next(spare, "COLUMN")
    options = f"--user {quote(user)} --item {quote(item)}"
    return f"For a row for each purchase, name both columns, such as {options}."
