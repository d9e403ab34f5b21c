"""A block's variables, evaluated: R's model frame."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..formula.values import absent
from ..table import Flags, Floats, Indices, as_places

UNSEEN = -2  # the code of a level that training never saw; a missing one is -1
NEW_LEVEL = "(new)"  # where levels are shrunk, those that training never saw get this one
Codes = NDArray[np.int32]
VariableValues = Floats | Codes  # numbers, (rows,) or (rows, columns); or codes of levels


@dataclass(frozen=True, eq=False, kw_only=True)
class Frame:
    variables: dict[str, VariableValues]
    known: Flags  # rows that have a known level of every category
    response: Floats  # on the fitted scale
    weights: Floats | None
    offset: Floats | None
    groups: tuple[Codes, ...] = ()  # the levels of each of the design's groupings

    def __len__(self) -> int:
        return len(self.known)

    @cached_property
    def complete(self) -> Flags:
        """Rows that can be predicted. A pass over rows that are usable need only ask `known`."""
        lacking = ~self.known
        for values in (*self.variables.values(), self.offset):
            if values is not None and values.dtype == np.float64:
                lacking |= absent(np.asarray(values, float))
        return ~lacking

    @property
    def prior_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def take(self, rows: Indices | Flags | slice) -> Frame:
        places = as_places(rows)
        return Frame(
            variables={
                key: values[places] if isinstance(places, slice) else values.take(places, 0)
                for key, values in self.variables.items()
            },
            known=self.known[places],
            response=self.response[places],
            weights=None if self.weights is None else self.weights[places],
            offset=None if self.offset is None else self.offset[places],
            groups=tuple(codes[places] for codes in self.groups),
        )
