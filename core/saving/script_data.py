"""The cleaned CSV that exported scripts read. It is the same for R and for Python.

Columns get plain names in it, and levels lose their control characters, so that a script need only
quote them.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from itertools import count
from typing import BinaryIO

import numpy as np

from ..design.frame import UNSEEN
from ..design.groupings import Grouping
from ..formula.evaluate import evaluate, evaluate_variable, variable_suffixes
from ..formula.tree import Name, Node, is_call
from ..formula.values import as_labels
from ..models.fit import Fit
from ..reading import csv_cell
from ..rows.dataset import Rows
from ..rows.split import PARTITIONS, UNUSED
from ..table import Labels, Values
from .scores import number_cells

_RESERVED = (
    "row partition if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA"
    " NA_integer_ NA_real_ NA_character_ NA_complex_"
)


def printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _unused(name: str, taken: Collection[str]) -> str:
    if name not in taken:
        return name
    return next(new for number in count(2) if (new := f"{name}_{number}") not in taken)


def _plain(name: str) -> str:
    """An ASCII name that R and Python both accept."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    words = "_".join(re.findall("[A-Za-z0-9_.]+", letters))[:60]
    return words if words[:1].isalpha() else f"x{words}"


class LevelSpellings(dict[str, str]):
    """Each level as the file spells it: on one line, harmless in a spreadsheet, and distinct."""

    def __init__(self) -> None:
        self.taken: set[str] = set()

    def __missing__(self, level: str) -> str:
        text = printable(level).strip() or "(blank)"
        guarded = csv_cell(text).count("'") > text.count("'")
        spelled = _unused(f"'{text}" if guarded else text, self.taken)
        self[level] = spelled
        self.taken.add(spelled)
        return spelled


@dataclass(frozen=True)
class Variable:
    """A variable of the formula, and the columns of the file that hold it."""

    node: Node
    columns: tuple[str, ...]  # several for a basis, such as poly()
    levels: tuple[str, ...]  # as spelled in the file, the baseline first; none for numbers


class Sheet:
    """The file's layout: the table's columns, then each thing that the formula computes."""

    def __init__(self, fit: Fit) -> None:
        design = fit.design
        self.fit = fit
        self._taken = set(_RESERVED.split())
        self._levels: dict[str, LevelSpellings] = {}
        names = [name for name, column in fit.dataset.columns.items() if not column.problem]
        plain_first = sorted(names, key=lambda name: _plain(name) != name)
        claimed = {name: self._claim(name) for name in plain_first}
        self.names = {name: claimed[name] for name in names}
        nodes = [node for node in design.formula.variables if not design.has_no_columns(node)]
        widths = {
            node.text: len(variable_suffixes(node, design.columns, design.learned))
            for node in nodes
        }
        self.variables = {
            node.text: self._variable(node, widths[node.text], design.levels.get(node.text, ()))
            for node in nodes
        }
        # Groups are numbered, so that a script need not list their levels.
        self.groups = [self._claim(f"{grouping.name} number") for grouping in design.groupings]
        self.cluster = self._claim("cluster") if fit.sample.clusters else None
        self.offsets = [self._variable(node) for node in design.formula.offsets]
        self.classes: tuple[str, ...] = ()  # as spelled, where the response has several
        self.response = self._response()
        self.observed = self.response
        if design.scale.gives_medians:
            self.observed = self._variable(design.target).columns[0]
        self.weights = self.names[design.weights] if design.weights else None
        if is_call(design.formula.response, "cbind"):
            self.weights = self._claim("trials")

    @property
    def inputs(self) -> list[Variable]:
        return [*self.variables.values(), *self.offsets]

    @property
    def categories(self) -> dict[str, tuple[str, ...]]:
        """The levels of each column that holds a category, or the response's classes."""
        found = {
            variable.columns[0]: variable.levels
            for variable in self.variables.values()
            if variable.levels
        }
        if self.classes:
            found[self.response] = self.classes
        return found

    @property
    def numbered(self) -> dict[str, Grouping]:
        """The groupings and any clusters, by the column that numbers their levels from 1."""
        found = dict(zip(self.groups, self.fit.design.groupings, strict=True))
        if self.cluster and (clusters := self.fit.sample.clusters):
            found[self.cluster] = clusters
        return found

    def _claim(self, wanted: str) -> str:
        """A plain name, like the one wanted, that no other column has."""
        name = _unused(_plain(wanted), self._taken)
        self._taken.add(name)
        return name

    def _variable(self, node: Node, width: int = 1, levels: tuple[str, ...] = ()) -> Variable:
        columns: tuple[str, ...]
        if isinstance(node, Name):
            columns = (self.names[node.name],)
        elif levels or width == 1:
            columns = (self._claim(node.text),)
        else:
            columns = tuple(self._claim(f"{node.text} {number + 1}") for number in range(width))
        spelling = self._levels.setdefault(columns[0], LevelSpellings())
        return Variable(node, columns, tuple(spelling[level] for level in levels))

    def _response(self) -> str:
        """The column that the model is fitted to. This also sets `classes`."""
        design = self.fit.design
        node = design.formula.response
        if is_call(node, "cbind"):
            return self._claim("share")
        if (classes := design.classes) is not None:
            is_number = isinstance(node, Name) and design.columns[node.name].storage == "number"
            if not is_number or classes.rest or (classes.negative, classes.positive) != ("0", "1"):
                return self._claim(f"{node.label} is {classes.positive}")
        variable = self._variable(node, levels=design.family.levels)
        self.classes = variable.levels
        return variable.columns[0]

    def meanings(self, used: Collection[str]) -> dict[str, str]:
        """What these columns hold, where the name does not say."""
        design = self.fit.design
        response = design.formula.response.label
        found = {self.observed: design.target.label, self.response: response}
        if design.classes:
            found[self.response] = f"1 where {response} is {design.classes.positive}"
        elif is_call(design.formula.response, "cbind"):
            found[self.response] = f"the share of hits in {response}"
        for variable in self.inputs:
            found |= dict.fromkeys(variable.columns, variable.node.label)
        found |= {name: f"a number for each {one.name}" for name, one in self.numbered.items()}
        for name, column in design.columns.items():
            is_date = column.storage == "date"
            found[self.names[name]] = f"{name}, in days since 1970" if is_date else name
        return {name: text for name, text in found.items() if name in used and text != name}

    def write(self, stream: BinaryIO) -> None:
        """Rows that were filtered out or excluded are left out."""
        response = self.fit.design.formula.response.names
        dataset = self.fit.dataset.sealing(() if self.fit.test_open else response)
        for position, rows in enumerate(dataset.map(_wanted, self.names, "Writing the data")):
            partitions = Labels(rows.partition.astype(np.int32), PARTITIONS)
            columns = {"partition": partitions, **self._columns(rows)}
            if not position:
                stream.write(",".join(["row", *columns]).encode() + b"\n")
            cells = [number_cells(rows.block.index + 1)]
            cells += [self._cells(name, values) for name, values in columns.items()]
            if len(rows):
                stream.write(b"\n".join(map(b",".join, zip(*cells, strict=True))) + b"\n")

    def _columns(self, rows: Rows) -> dict[str, Values]:
        """Every column of the file for these rows, blank wherever it would break the seal."""
        design = self.fit.design
        block = rows.block
        frame = design.frame(block)
        response = design.formula.response
        secret = self.fit.dataset.recipe.relatives(response.names)

        def sealed(values: Values, names: Collection[str]) -> Values:
            return values if secret.isdisjoint(names) else rows.sealed(values, self.fit.test_open)

        found = {plain: sealed(block.values[name], [name]) for name, plain in self.names.items()}
        if self.classes:
            labels = as_labels(evaluate(response, block, design.learned).value, response)
            found[self.response] = sealed(labels, secret)
        found.setdefault(self.response, sealed(frame.response, secret))
        found.setdefault(self.observed, sealed(design.observed(block), secret))
        if self.weights:
            found.setdefault(self.weights, sealed(frame.prior_weights, secret))
        for variable in self.inputs:
            node = variable.node
            value = evaluate_variable(node, block, design.learned).value
            parts: list[Values]
            if not variable.levels:
                parts = list(np.atleast_2d(np.asarray(value, float).T))
            elif design.takes_new_levels(node):
                level_codes = np.asarray(frame.variables[node.text], np.int32)
                parts = [Labels(level_codes, design.levels[node.text])]
            else:
                parts = [as_labels(value, node)]
            for name, part in zip(variable.columns, parts, strict=True):
                found[name] = sealed(part, node.names)
        for name, grouping in self.numbered.items():
            codes = grouping.codes(block, design.learned)
            if name == self.cluster:  # a held-out row of a new cluster is still predicted
                codes = np.where(codes == UNSEEN, len(grouping.levels), codes)
            found[name] = sealed(np.where(codes < 0, np.nan, codes + 1), grouping.node.names)
        return found

    def _cells(self, name: str, values: Values) -> list[bytes]:
        if not isinstance(values, Labels):
            return number_cells(values, whole=True)
        spelling = self._levels.get(name, LevelSpellings())
        codes, places = np.unique(values.codes, return_inverse=True)
        cells = [
            csv_cell(spelling[values.levels[code]]).encode() if code >= 0 else b""
            for code in codes.tolist()
        ]
        return [cells[place] for place in places.tolist()]


def _wanted(rows: Rows) -> Rows:
    return rows.take(rows.kept & (rows.partition != UNUSED))
