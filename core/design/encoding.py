"""The encoding of a formula: learned once from the training rows, then replayed on any block."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

import numpy as np
from numpy.typing import NDArray

from ..formula.bases import State
from ..formula.evaluate import check, evaluate
from ..formula.terms import Formula, Term
from ..formula.tree import Name, Node
from ..formula.values import absent, as_labels
from ..settings import FamilyName
from ..table import Block, Column, Flags, Floats, Indices, Labels, as_places
from .response import Classes, Scale, response_values, scale_of

UNSEEN = -2
CHUNK_CELLS = (
    1_500_000  # smaller chunks make more calls, and threads then queue for the interpreter
)
WIDE_CATEGORY = (
    40  # columns; from here on, a category is cheaper to handle by level than by dummies
)
Entry = tuple[
    int | Indices, Floats | None
]  # a column, or one for each row; and its values, or None for ones


@dataclass(frozen=True, eq=False)
class Frame:
    """A block's variables, evaluated. A category is codes into the design's levels."""

    variables: dict[str, Floats | NDArray[np.int32]]
    known: Flags  # rows that have a known level of every category
    response: Floats  # on the fitted scale
    weights: Floats | None

    def __len__(self) -> int:
        return len(self.known)

    @cached_property
    def complete(self) -> Flags:
        """Rows that can be predicted. A pass over rows that were surveyed as usable need only ask `known`."""
        numbers = (values for values in self.variables.values() if values.dtype == np.float64)
        return ~reduce(or_, (absent(np.asarray(values, float)) for values in numbers), ~self.known)

    def take(self, rows: Indices | Flags | slice) -> Frame:
        rows = as_places(rows)
        variables = {
            key: x[rows] if isinstance(rows, slice) else x.take(rows, 0)
            for key, x in self.variables.items()
        }
        weights = None if self.weights is None else self.weights[rows]
        return Frame(variables, self.known[rows], self.response[rows], weights)


@dataclass(frozen=True, eq=False)
class Coding:
    """One variable's columns within one term."""

    variable: Node
    suffixes: tuple[str, ...]
    skipped: int | None  # for a category: 1 if the baseline has no column, else 0


@dataclass(frozen=True, eq=False)
class Design:
    formula: Formula
    family: FamilyName
    columns: dict[str, Column]  # those that it reads
    levels: dict[str, tuple[str, ...]]  # of each categorical variable, the baseline first
    learned: dict[str, State]
    classes: Classes | None
    weights: str | None
    hollow: int | None = (
        None  # a category's term that gets no columns, because the caller handles it
    )

    @cached_property
    def _scale(self) -> tuple[Scale, Node]:
        if self.classes:
            return Scale(
                "logit" if self.family == "logistic" else "identity"
            ), self.formula.response
        return scale_of(self.formula.response, self.columns)

    @property
    def scale(self) -> Scale:
        return self._scale[0]

    @property
    def target(self) -> Node:
        """What is predicted, in its own units."""
        return self._scale[1]

    @cached_property
    def codings(self) -> tuple[tuple[Coding, ...], ...]:
        """R's rule: a category drops its baseline if the rest of the term is part of an earlier term."""
        terms, result = self.formula.terms, []
        stands_for_intercept = not self.formula.intercept
        for position, term in enumerate(terms):
            codings = []
            for variable in term.variables:
                if variable.text not in self.levels:
                    codings.append(Coding(variable, self._basis_suffixes(variable), None))
                    continue
                rest = term.key - {variable.text}
                skipped = int(not rest or any(rest <= earlier.key for earlier in terms[:position]))
                if stands_for_intercept:
                    skipped, stands_for_intercept = 0, False
                suffixes = tuple(f"[{level}]" for level in self.levels[variable.text][skipped:])
                codings.append(
                    Coding(variable, () if position == self.hollow else suffixes, skipped)
                )
            result.append(tuple(codings))
        return tuple(result)

    def _basis_suffixes(self, variable: Node) -> tuple[str, ...]:
        kind = None if isinstance(variable, Name) else check(variable, self.columns)
        if isinstance(kind, np.ndarray) and kind.ndim == 2:
            return tuple(f"[{number + 1}]" for number in range(kind.shape[1]))
        return ("",)

    @cached_property
    def widths(self) -> tuple[int, ...]:
        return tuple(
            math.prod(len(coding.suffixes) for coding in codings) for codings in self.codings
        )

    @cached_property
    def width(self) -> int:
        """Columns, without the intercept."""
        return sum(self.widths)

    @cached_property
    def spans(self) -> tuple[range, ...]:
        """Each term's columns."""
        ends = itertools.accumulate(self.widths)
        return tuple(range(end - width, end) for end, width in zip(ends, self.widths, strict=True))

    @cached_property
    def wide_term(self) -> int | None:
        """The widest term that is just one category, if it is wide."""
        alone = [
            term
            for term, codings in enumerate(self.codings)
            if [c.skipped is None for c in codings] == [False]
        ]
        widest = max(alone, key=self.widths.__getitem__, default=None)
        return widest if widest is not None and self.widths[widest] >= WIDE_CATEGORY else None

    @cached_property
    def narrowed(self) -> Design:
        """Without the columns of the wide term."""
        return self if self.wide_term is None else replace(self, hollow=self.wide_term)

    @cached_property
    def term_of(self) -> tuple[Term, ...]:
        return tuple(
            term for term, span in zip(self.formula.terms, self.spans, strict=True) for _ in span
        )

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each column's name. Within an interaction the first variable changes fastest, as in R."""
        parts = (
            [[c.variable.label + suffix for suffix in c.suffixes] for c in codings]
            for codings in self.codings
        )
        return tuple(
            ":".join(names[::-1]) for term in parts for names in itertools.product(*term[::-1])
        )

    @cached_property
    def from_file(self) -> Flags:
        return np.array(
            [[type(node) for node in term.variables] == [Name] for term in self.term_of], dtype=bool
        )

    @cached_property
    def _codes(self) -> dict[str, dict[str, int]]:
        return {
            key: {level: code for code, level in enumerate(levels)}
            for key, levels in self.levels.items()
        }

    def within(self, wider: Design) -> list[int] | None:
        """Where a design that was learned from the same rows has each of these columns, if it has them all and y."""
        ours, theirs = (
            (one.formula.response.text, one.classes, one.weights) for one in (self, wider)
        )
        keys, spans = self._term_keys(), dict(zip(wider._term_keys(), wider.spans, strict=True))
        if ours != theirs or not all(key in spans for key in keys):
            return None
        return [column for key in keys for column in spans[key]]

    def _term_keys(self) -> list[tuple[tuple[str, tuple[str, ...]], ...]]:
        return [
            tuple((coding.variable.text, coding.suffixes) for coding in codings)
            for codings in self.codings
        ]

    def frame(self, block: Block) -> Frame:
        """A block that lacks the response gets a missing one; one that lacks the weights gets none."""
        variables: dict[str, Floats | NDArray[np.int32]] = {}
        lacking = np.zeros(len(block), dtype=bool)
        for variable in self.formula.variables:
            found = evaluate(variable, block, self.learned)
            if variable.text in self.levels:
                codes = as_labels(found.value, variable).positions(
                    self._codes[variable.text], UNSEEN
                )
                variables[variable.text] = codes
                lacking |= codes < 0
            elif isinstance(found.value, np.ndarray):
                variables[variable.text] = found.value
        weights = block.values.get(self.weights or "")
        response = self._values(self.formula.response, block)
        return Frame(
            variables, ~lacking, response, None if isinstance(weights, Labels) else weights
        )

    def observed(self, block: Block) -> Floats:
        """The response in its own units."""
        return self._values(self.target, block)

    def _values(self, node: Node, block: Block) -> Floats:
        if not all(name in block.values for name in node.names):
            return np.full(len(block), np.nan)
        return response_values(node, self.classes, block, self.learned)

    def entries(self, frame: Frame, term: int) -> Iterator[Entry]:
        """A term's non-zero cells. Rows at a baseline point one past the last column."""
        if not self.widths[term]:
            return
        start: int | Indices = self.spans[term].start
        products: list[tuple[int, Floats | None]] = [(0, None)]
        stride = 1
        for coding in self.codings[term]:
            values = frame.variables[coding.variable.text]
            if coding.skipped is None:
                numbers = np.asarray(values, dtype=float)
                bases = numbers.T if numbers.ndim == 2 else [numbers]
                products = [
                    (offset + stride * number, basis if earlier is None else earlier * basis)
                    for number, basis in enumerate(bases)
                    for offset, earlier in products
                ]
            else:
                steps = np.full(
                    len(self.levels[coding.variable.text]) - UNSEEN, self.width
                )  # negative codes wrap
                steps[coding.skipped : UNSEEN] = stride * np.arange(len(coding.suffixes))
                start = start + steps.take(np.asarray(values, np.int32))
            stride *= len(coding.suffixes)
        for offset, product in products:
            yield (
                start + offset
                if isinstance(start, int)
                else np.minimum(start + offset, self.width),
                product,
            )

    def matrix(self, frame: Frame) -> Floats:
        """`[X y]`, column by column in memory as LAPACK wants it."""
        matrix = np.zeros((len(frame), self.width + 1), order="F")
        cells, rows = matrix.reshape(-1, order="F"), np.arange(len(frame))
        for term in range(len(self.widths)):
            for column, values in self.entries(frame, term):
                if isinstance(column, int):
                    matrix[:, column] = values
                else:
                    cells[column * len(frame) + rows] = 1.0 if values is None else values
        matrix[:, -1] = frame.response
        return matrix

    def chunks(self, rows: Indices) -> Iterator[Indices]:
        """Runs of rows whose matrix is small."""
        size = max(4 * self.width, CHUNK_CELLS // (self.width + 1))
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def combine(
        self, frame: Frame, slopes: Floats, which: Indices | None = None, terms: range | None = None
    ) -> Floats:
        """X times slopes, without building X. With `which`, slopes has one row per model and each row uses its own."""
        padded = np.concatenate([slopes, np.zeros((*slopes.shape[:-1], 1))], axis=-1).T
        total = np.zeros(len(frame))
        for term in range(len(self.widths)) if terms is None else terms:
            for column, values in self.entries(frame, term):
                if which is None:
                    slope = padded.take(column)
                else:
                    slope = (
                        padded[column].take(which)
                        if isinstance(column, int)
                        else padded[column, which]
                    )
                total += slope if values is None else slope * values
        total[~frame.known] = np.nan  # a missing number has spread already
        return total
