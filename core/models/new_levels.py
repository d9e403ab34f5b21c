"""The scored rows that have a level of a grouping which training never saw."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

from ..design.encoding import Design
from ..design.frame import UNSEEN
from ..formula.evaluate import evaluate
from ..formula.values import as_labels
from ..notes import Note, counted, listed
from ..table import Block, in_level_order

NewLevels = Counter[tuple[int, str]]  # rows, by the grouping's place and the level


def new_levels(design: Design, block: Block) -> NewLevels:
    found: NewLevels = Counter()
    for place, grouping in enumerate(design.groupings):
        codes = grouping.codes(block, design.learned)
        new = block.take((codes == UNSEEN) | (codes == len(grouping.levels)))
        labels = as_labels(evaluate(grouping.node, new, design.learned).value, grouping.node)
        found.update({(place, level): rows for level, rows in labels.counts().items()})
    return found


def new_level_notes(design: Design, found: NewLevels) -> Iterator[Note]:
    for place, grouping in enumerate(design.groupings):
        if own := {level: rows for (other, level), rows in found.items() if other == place}:
            fate = "the average group's effect" if grouping.is_random else "no prediction"
            message = (
                f"Training never saw {grouping.name} = {listed(in_level_order(own))}:"
                f" {fate} for {counted(sum(own.values()), 'row')}."
            )
            yield Note("unseen", message, 0.5, column=grouping.node.names[0])
