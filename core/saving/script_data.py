"""The cleaned CSV that exported scripts read. It is the same for R and for Python, so the two can share one.

Columns get plain names in it, and levels lose their control characters, so a script need only quote them.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import BinaryIO

import numpy as np

from ..formula.evaluate import evaluate
from ..formula.tree import Name, Node
from ..formula.values import as_labels
from ..models.fit import Fit
from ..reading import csv_cell
from ..rows.dataset import Rows
from ..rows.split import PARTITIONS, UNUSED
from ..table import Labels, Values
from .scores import number_cells

_RESERVED = (
    "row partition if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA"
)
_RESERVED += " NA_integer_ NA_real_ NA_character_ NA_complex_"


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _unused(name: str, taken: Collection[str]) -> str:
    return (
        name
        if name not in taken
        else next(new for number in count(2) if (new := f"{name}_{number}") not in taken)
    )


def _plain(name: str) -> str:
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = "_".join(re.findall("[A-Za-z0-9_.]+", letters))[:60]
    return words if words[:1].isalpha() else f"x{words}"


class Levels(dict[str, str]):
    """Each level as the file spells it: on one line, harmless in a spreadsheet, and still unlike every other."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __missing__(self, level: str) -> str:
        text = printable(level).strip() or "(blank)"
        guarded = csv_cell(text).count("'") > text.count("'")
        self[level] = spelled = _unused("'" * guarded + text, self.taken)
        self.taken.add(spelled)
        return spelled


@dataclass(frozen=True)
class Variable:
    node: Node
    columns: tuple[str, ...]  # several for poly() and ns()
    levels: tuple[str, ...]  # as spelled in the file, the baseline first; none for numbers


class Sheet:
    """The file's layout: the table's columns, then one for each thing that the formula computes from them."""

    def __init__(self, fit: Fit) -> None:
        self.fit, design = fit, fit.design
        self._taken = set(_RESERVED.split())
        names = [name for name, column in fit.dataset.columns.items() if not column.problem]
        claimed = {
            name: self._claim(name) for name in sorted(names, key=lambda name: _plain(name) != name)
        }
        self.names = {name: claimed[name] for name in names}
        self._levels: dict[str, Levels] = {}
        bases = {
            coding.variable.text: len(coding.suffixes)
            for codings in design.codings
            for coding in codings
        }
        self.variables = {
            node.text: self._variable(node, bases[node.text]) for node in design.formula.variables
        }
        self.response = self._response()
        self.observed = (
            self._variable(design.target).columns[0]
            if design.scale.gives_medians
            else self.response
        )
        self.weights = self.names[design.weights] if design.weights else None

    def _claim(self, wanted: str) -> str:
        name = _unused(_plain(wanted), self._taken)
        self._taken.add(name)
        return name

    def _variable(self, node: Node, width: int = 1) -> Variable:
        levels = self.fit.design.levels.get(node.text, ())
        if isinstance(node, Name):
            columns: tuple[str, ...] = (self.names[node.name],)
        else:
            suffixes = (
                [""] if levels or width == 1 else [f" {number + 1}" for number in range(width)]
            )
            columns = tuple(self._claim(node.text + suffix) for suffix in suffixes)
        return Variable(
            node, columns, tuple(self._levels.setdefault(columns[0], Levels())[x] for x in levels)
        )

    def _response(self) -> str:
        node, classes = self.fit.design.formula.response, self.fit.design.classes
        as_it_is = isinstance(node, Name) and self.fit.design.columns[node.name].storage == "number"
        if classes is None or (
            as_it_is and (classes.positive, classes.negative, classes.rest) == ("1", "0", False)
        ):
            return self._variable(node).columns[0]
        return self._claim(f"{node.label} is {classes.positive}")

    def meanings(self, used: Collection[str]) -> dict[str, str]:
        """What these columns hold, where the name does not say."""
        design = self.fit.design
        response = design.formula.response.label
        found = {self.observed: design.target.label}
        found[self.response] = (
            f"1 where {response} is {design.classes.positive}" if design.classes else response
        )
        found |= {
            name: variable.node.label
            for variable in self.variables.values()
            for name in variable.columns
        }
        for name, column in design.columns.items():
            found[self.names[name]] = name + ", in days since 1970" * (column.storage == "date")
        return {
            name: meaning for name, meaning in found.items() if name in used and meaning != name
        }

    def write(self, stream: BinaryIO) -> None:
        """Rows that were filtered out or excluded are left out."""
        for position, rows in enumerate(
            self.fit.dataset.map(_wanted, self.names, "Writing the data")
        ):
            columns = self._columns(rows)
            if not position:
                stream.write(",".join(["row", "partition", *columns]).encode() + b"\n")
            cells = [number_cells(rows.block.index + 1)]
            cells.append(
                self._cells("partition", Labels(rows.partition.astype(np.int32), PARTITIONS))
            )
            cells += [self._cells(name, values) for name, values in columns.items()]
            if len(rows):
                stream.write(b"\n".join(map(b",".join, zip(*cells, strict=True))) + b"\n")

    def _columns(self, rows: Rows) -> dict[str, Values]:
        design, block, recipe = self.fit.design, rows.block, self.fit.dataset.recipe
        frame = design.frame(block)
        sources = recipe.relatives(design.formula.response.names)

        def sealed(values: Values, names: Collection[str]) -> Values:
            return values if sources.isdisjoint(names) else rows.sealed(values, self.fit.test_open)

        found = {plain: sealed(block.values[name], [name]) for name, plain in self.names.items()}
        found.setdefault(self.response, sealed(frame.response, sources))
        found.setdefault(self.observed, sealed(design.observed(block), sources))
        for key, variable in self.variables.items():
            node = variable.node
            if variable.levels:
                parts: list[Values] = [as_labels(evaluate(node, block, design.learned).value, node)]
            else:
                parts = list(np.atleast_2d(np.asarray(frame.variables[key], float).T))
            found |= {
                name: sealed(part, node.names)
                for name, part in zip(variable.columns, parts, strict=True)
            }
        return found

    def _cells(self, name: str, values: Values) -> list[bytes]:
        if not isinstance(values, Labels):
            return number_cells(values, whole=True)
        spelling = self._levels.get(name, Levels())
        codes, places = np.unique(values.codes, return_inverse=True)
        cells = [
            csv_cell(spelling[values.levels[code]]).encode() if code >= 0 else b""
            for code in codes.tolist()
        ]
        return [cells[place] for place in places.tolist()]


def _wanted(rows: Rows) -> Rows:
    return rows.take(rows.kept & (rows.partition != UNUSED))
