"""Who has bought what."""

from __future__ import annotations

from bisect import bisect
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from ..errors import FitbenchError, nearest
from ..notes import Note, listed
from ..table import Indices

Integers = NDArray[np.integer]
NEIGHBOURS = 500  # names either side of a mistyped one that are compared with it


@dataclass(frozen=True, eq=False, kw_only=True)
class Baskets:
    """One basket for each user.

    An item's or a user's number is its place in `items` or `users`.
    """

    items: tuple[str, ...]
    users: tuple[str, ...]
    matrix: csr_array[np.int32]  # users by items, 0 or 1
    notes: tuple[Note, ...] = ()

    @cached_property
    def by_item(self) -> csr_array[np.int32]:
        return self.matrix.T.tocsr()

    @cached_property
    def popularity(self) -> Indices:
        """How many users have each item."""
        return np.bincount(self.matrix.indices, minlength=len(self.items))

    def item_number(self, name: str) -> int:
        return _number_of(name, self.items, "item")

    def owned_by(self, user: str) -> tuple[int, ...]:
        return tuple(row_entries(self.matrix, _number_of(user, self.users, "user")).tolist())


def zero_one(rows: Integers, columns: Integers, shape: tuple[int, int]) -> csr_array[np.int32]:
    """A matrix with 1 at each (row, column), however often that pair is given."""
    places = (rows.astype(np.int32), columns.astype(np.int32))
    matrix = csr_array((np.ones(len(rows), dtype=np.int32), places), shape=shape)
    matrix.data[:] = 1
    return matrix


def row_entries(matrix: csr_array[np.int32], row: int) -> Integers:
    """The columns in which this row is not 0."""
    return matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]]


def _number_of(name: str, names: Sequence[str], noun: str) -> int:
    if (wanted := name.strip()) in names:
        return names.index(wanted)
    guess = nearest(wanted, _likely(wanted, names))
    hint = (
        f"Did you mean {guess}?"
        if guess
        else f"The {noun}s are {listed(names[:5], total=len(names))}."
    )
    raise FitbenchError(f"There is no {noun} called {name}.", hint)


def _likely(name: str, names: Sequence[str]) -> list[str]:
    """Names that start or end like this one. To compare it with every name would take seconds."""
    likely = []
    for direction in (1, -1):
        spelled = {other.casefold()[::direction]: other for other in names}
        ordered = sorted(spelled)
        place = bisect(ordered, name.casefold()[::direction])
        likely += [spelled[key] for key in ordered[max(0, place - NEIGHBOURS) : place + NEIGHBOURS]]
    return likely
