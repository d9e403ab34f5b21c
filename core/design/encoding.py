"""The encoding of a formula: learned once from the training rows, then replayed on any block."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ..families import Family, Linear
from ..formula.bases import State
from ..formula.evaluate import evaluate, evaluate_variable, variable_suffixes
from ..formula.terms import Formula, Term
from ..formula.tree import Name, Node, RandomIntercept, is_call
from ..formula.values import as_labels, as_numbers
from ..table import Block, Column, Flags, Floats, Indices, Labels
from .frame import NEW_LEVEL, UNSEEN, Frame, VariableValues
from .groupings import Grouping
from .response import Classes, Scale, response_values, scale_of

CHUNK_CELLS = 1_500_000  # smaller chunks make more calls, and threads then queue for Python
WIDE_CATEGORY = 40  # columns; from here on, a category is cheaper by level than by dummies
# By the number of smooths in an interaction: how many curves each brings to it.
CROSSED_CURVES = {1: 5, 2: 5, 3: 3}

# A column of the design, or one for each row; and its values, or None for ones.
MatrixEntries = tuple[int | Indices, Floats | None]


@dataclass(frozen=True, eq=False)
class Coding:
    """One variable's columns within one term."""

    variable: Node
    suffixes: tuple[str, ...]
    skipped: int | None  # for a category: 1 if the baseline has no column, else 0
    part: slice | None = None  # for a basis of which only some columns are used


@dataclass(frozen=True, eq=False, kw_only=True)
class Design:
    formula: Formula
    columns: dict[str, Column]  # those that it reads
    levels: dict[str, tuple[str, ...]]  # of each categorical variable, the baseline first
    learned: dict[str, State] = field(default_factory=dict)
    family: Family = field(default_factory=Linear)
    classes: Classes | None = None  # where the response is one class against another
    weights: str | None = None
    groupings: tuple[Grouping, ...] = ()  # absorbed effects or random intercepts, with no columns
    omitted_term: int | None = None  # a category that gets no columns: the caller handles it
    shrinks: bool = False  # every term is penalised, as by `--penalty shrink`
    smearing: float | None = None  # `Scale.to_mean`'s, if a transformed response gives means

    # The response

    @cached_property
    def _scale(self) -> tuple[Scale, Node]:
        if self.classes or not self.family.is_gaussian:
            return Scale(), self.formula.response
        return scale_of(self.formula.response, self.columns)

    @property
    def scale(self) -> Scale:
        return self._scale[0]

    @property
    def target(self) -> Node:
        """What is predicted, in its own units."""
        return self._scale[1]

    @property
    def ratio_rate(self) -> float | None:
        """Where coefficients are logs of ratios, a ratio is exp(this times the coefficient)."""
        if self.scale.kind == "log":
            return self.scale.rate
        return None if self.family.link == "identity" else 1.0

    def expected(self, linear: Floats) -> Floats:
        """From the linear predictor to the response's own units, or to probabilities."""
        if self.smearing is not None:
            return self.scale.to_mean(linear, self.smearing)
        return self.scale.to_own(self.family.mean(linear))

    @property
    def predicts(self) -> Literal["median", "mean"]:
        return "median" if self.scale.gives_medians and self.smearing is None else "mean"

    def observed(self, block: Block) -> Floats:
        """The response in its own units. NaN where the family cannot have such a value."""
        values = self._response(self.target, block)[0]
        outside = self.family.outside_domain(values)
        return np.where(outside, np.nan, values) if outside.any() else values

    def _response(self, node: Node, block: Block) -> tuple[Floats, Floats | None]:
        """Its values and, for cbind(), the trials."""
        if not all(name in block.values for name in node.names):
            return np.full(len(block), np.nan), None
        value = evaluate(node, block, self.learned).value
        if is_call(node, "cbind"):
            hits, misses = np.asarray(value, float).T
            with np.errstate(all="ignore"):
                return hits / (hits + misses), hits + misses
        return response_values(value, node, self.classes, self.family.levels), None

    # The columns

    @cached_property
    def codings(self) -> tuple[tuple[Coding, ...], ...]:
        """R's rule: a category drops its baseline if the rest of the term is in an earlier one."""
        terms = self.formula.terms
        result = []
        needs_intercept = not self.formula.intercept  # the first category then stands in for it
        for position, term in enumerate(terms):
            codings = []
            for variable in term.variables:
                if self.has_no_columns(variable):
                    codings.append(Coding(variable, (), None))
                    continue
                if variable.text not in self.levels:
                    codings.append(self._numeric_coding(variable, term))
                    continue
                rest = term.key - {variable.text}
                skipped = int(not rest or any(rest <= earlier.key for earlier in terms[:position]))
                if self.takes_new_levels(variable):
                    skipped = 0  # a penalty pulls all levels to their mean, and none is a baseline
                elif needs_intercept:
                    skipped = 0
                    needs_intercept = False
                levels = () if position == self.omitted_term else self.levels[variable.text]
                suffixes = tuple(f"[{level}]" for level in levels[skipped:])
                codings.append(Coding(variable, suffixes, skipped))
            result.append(tuple(codings))
        return tuple(result)

    def _numeric_coding(self, variable: Node, term: Term) -> Coding:
        suffixes = tuple(variable_suffixes(variable, self.columns, self.learned))
        if not is_call(variable, "s"):
            return Coding(variable, suffixes, None)
        curves = tuple(f"[curve {number}]" for number in range(1, len(suffixes)))
        if len(term.variables) == 1:
            return Coding(variable, ("[line]", *curves), None)
        count = CROSSED_CURVES.get(sum(is_call(node, "s") for node in term.variables), 2)
        return Coding(variable, curves[:count], None, slice(1, count + 1))

    def has_no_columns(self, variable: Node) -> bool:
        """Whether it is a random intercept of a mixed model, and not a penalised term."""
        return isinstance(variable, RandomIntercept) and bool(self.groupings)

    def takes_new_levels(self, variable: Node) -> bool:
        is_shrunk = self.shrinks or isinstance(variable, RandomIntercept)
        return is_shrunk and self.levels[variable.text][-1:] == (NEW_LEVEL,)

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
        edges = itertools.accumulate(self.widths, initial=0)
        return tuple(itertools.starmap(range, itertools.pairwise(edges)))

    @cached_property
    def wide_term(self) -> int | None:
        """The widest term that is just one category, if it is wide."""
        categories = [
            term
            for term, codings in enumerate(self.codings)
            if len(codings) == 1 and codings[0].skipped is not None
        ]
        widest = max(categories, key=self.widths.__getitem__, default=None)
        return widest if widest is not None and self.widths[widest] >= WIDE_CATEGORY else None

    @property
    def wide_span(self) -> range:
        return range(0) if self.wide_term is None else self.spans[self.wide_term]

    @cached_property
    def narrowed(self) -> Design:
        """Without the columns of the wide term."""
        return self if self.wide_term is None else replace(self, omitted_term=self.wide_term)

    @cached_property
    def term_of(self) -> tuple[Term, ...]:
        """Each column's term."""
        pairs = zip(self.formula.terms, self.spans, strict=True)
        return tuple(term for term, span in pairs for _ in span)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each column's name. In an interaction the first variable changes fastest, as in R."""
        names = []
        for codings in self.codings:
            parts = [[one.variable.label + suffix for suffix in one.suffixes] for one in codings]
            names += [":".join(words[::-1]) for words in itertools.product(*parts[::-1])]
        return tuple(names)

    @cached_property
    def from_file(self) -> Flags:
        """The columns that are a file's own, and so may have been rounded."""
        kinds = ([type(node) for node in term.variables] for term in self.term_of)
        return np.array([kind == [Name] for kind in kinds], dtype=bool)

    def within(self, wider: Design) -> list[int] | None:
        """Where a design from the same rows has each of these columns, if it has them all and y."""
        spans = dict(zip(wider._term_keys, wider.spans, strict=True))
        if self._response_key != wider._response_key:
            return None
        if not all(key in spans for key in self._term_keys):
            return None
        return [column for key in self._term_keys for column in spans[key]]

    @property
    def _response_key(self) -> tuple[object, ...]:
        formula = self.formula
        nodes = (formula.response, *formula.offsets)
        return [node.text for node in nodes], self.classes, self.family.levels, self.weights

    @cached_property
    def _term_keys(self) -> list[tuple[tuple[str, tuple[str, ...]], ...]]:
        return [
            tuple((coding.variable.text, coding.suffixes) for coding in codings)
            for codings in self.codings
        ]

    # The rows

    @cached_property
    def _codes(self) -> dict[str, dict[str, int]]:
        return {
            key: {level: code for code, level in enumerate(levels)}
            for key, levels in self.levels.items()
        }

    def frame(self, block: Block) -> Frame:
        """A block without the response gets a missing one; one without the weights gets none."""
        variables: dict[str, VariableValues] = {}
        known = np.ones(len(block), dtype=bool)
        groups = tuple(grouping.codes(block, self.learned) for grouping in self.groupings)
        for codes in groups:
            known &= codes >= 0
        for variable in itertools.filterfalse(self.has_no_columns, self.formula.variables):
            value = evaluate_variable(variable, block, self.learned).value
            if variable.text in self.levels:
                places = self._codes[variable.text]
                unknown = places[NEW_LEVEL] if self.takes_new_levels(variable) else UNSEEN
                codes = as_labels(value, variable).positions(places, unknown)
                variables[variable.text] = codes
                known &= codes >= 0
            elif isinstance(value, np.ndarray):
                variables[variable.text] = value
        response, trials = self._response(self.formula.response, block)
        given = block.values.get(self.weights or "")
        weights = None if isinstance(given, Labels) else given
        if trials is not None:
            weights = trials if weights is None else weights * trials
        offset = None
        for node in self.formula.offsets:
            values = as_numbers(evaluate(node, block, self.learned).value, node)
            offset = values if offset is None else offset + values
        return Frame(
            variables=variables,
            known=known,
            response=response,
            weights=weights,
            offset=offset,
            groups=groups,
        )

    def entries(self, frame: Frame, term: int) -> Iterator[MatrixEntries]:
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
                bases = numbers.T[coding.part or slice(None)] if numbers.ndim == 2 else [numbers]
                products = [
                    (place + stride * number, basis if earlier is None else earlier * basis)
                    for number, basis in enumerate(bases)
                    for place, earlier in products
                ]
            else:
                # The two spare places at the end are where the negative codes land.
                steps = np.full(len(self.levels[coding.variable.text]) - UNSEEN, self.width)
                steps[coding.skipped : UNSEEN] = stride * np.arange(len(coding.suffixes))
                start = start + steps.take(np.asarray(values, np.int32))
            stride *= len(coding.suffixes)
        for place, product in products:
            if isinstance(start, int):
                yield start + place, product
            else:
                yield np.minimum(start + place, self.width), product

    def matrix(self, frame: Frame) -> Floats:
        """`[X y]`, (rows, width + 1), in LAPACK's order. y is the response less any offset."""
        matrix = np.zeros((len(frame), self.width + 1), order="F")
        cells = matrix.reshape(-1, order="F")
        rows = np.arange(len(frame))
        for term in range(len(self.widths)):
            for column, values in self.entries(frame, term):
                if isinstance(column, int):
                    matrix[:, column] = values
                else:
                    cells[column * len(frame) + rows] = 1.0 if values is None else values
        matrix[:, -1] = frame.response if frame.offset is None else frame.response - frame.offset
        return matrix

    def chunks(self, rows: Indices) -> Iterator[Indices]:
        """Runs of rows whose matrix is small."""
        size = max(4 * self.width, CHUNK_CELLS // (self.width + 1))
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def combine(
        self,
        frame: Frame,
        slopes: Floats,
        which: Indices | None = None,
        terms: Iterable[int] | None = None,
    ) -> Floats:
        """X times slopes, without building X: shape (rows,).

        `slopes` is (width,). With `which`, it is (models, width), and each row uses its own model.
        """
        padded = np.concatenate([slopes, np.zeros((*slopes.shape[:-1], 1))], axis=-1).T
        total = np.zeros(len(frame))
        for term in range(len(self.widths)) if terms is None else terms:
            for column, values in self.entries(frame, term):
                if which is None:
                    slope = padded.take(column)
                elif isinstance(column, int):
                    slope = padded[column].take(which)
                else:
                    slope = padded[column, which]
                total += slope if values is None else slope * values
        total[~frame.known] = np.nan  # a missing number has spread already
        return total
