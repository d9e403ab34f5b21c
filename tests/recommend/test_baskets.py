from dataclasses import dataclass, replace

import numpy as np
import pytest

from fitbench.core import jobs
from fitbench.core.errors import FitbenchError
from fitbench.core.recommend import baskets
from fitbench.core.table import Block, Column, Labels, Source


@dataclass
class Rows:
    """A piece whose text columns have levels of their own, one of them unused."""

    index: np.ndarray
    cells: dict
    texts: set

    @property
    def size(self):
        return len(self.index)

    def load(self, names):
        return Block(self.index, {name: self.column(name) for name in names})

    def column(self, name):
        cells = [self.cells[name][row] for row in self.index]
        if name not in self.texts:
            return np.array(cells, dtype=float)
        levels = ["unused", *dict.fromkeys(cell for cell in reversed(cells) if cell is not None)]
        return Labels(
            np.array(
                [-1 if cell is None else levels.index(cell) for cell in cells], dtype=np.int32
            ),
            levels,
        )


def source_of(**cells):
    texts = {
        name for name, values in cells.items() if any(isinstance(value, str) for value in values)
    }
    kinds = {
        name: ("category", "label") if name in texts else ("number", "number") for name in cells
    }
    columns = tuple(
        Column(name, "id" if name == "id" else kind, storage)
        for name, (kind, storage) in kinds.items()
    )
    rows = np.arange(len(next(iter(cells.values()))))
    return Source(
        columns=columns,
        parts=(),
        pieces=tuple(Rows(rows[start : start + 2], cells, texts) for start in rows[::2]),
        held=True,
    )


def contents(found):
    assert set(found.matrix.data) == {1}
    return {user: [found.items[number] for number in found.owned_by(user)] for user in found.users}


def messages(found):
    return {note.kind: note.message for note in found.notes}


def test_long_rows_count_repeats_once_and_account_for_gaps():
    source = source_of(who=[7, 2, 7, None, 7, 3], what=["tea", "jam", "Milk", "salt", "tea", None])
    found = baskets(source, "who", "what")
    assert found.items == ("jam", "Milk", "tea")
    assert contents(found) == {"7": ["Milk", "tea"], "2": ["jam"]}
    assert messages(found)["missing"] == "Left out 2 rows with no who or no what: row 4 and 6."
    assert "1 repeat purchase:" in messages(found)["repeats"]


def test_numbered_items_are_in_order_of_value():
    assert baskets(source_of(who=["a", "b", "a"], what=[10, 9, 2.5]), "who", "what").items == (
        "2.5",
        "9",
        "10",
    )


def test_wide_rows_take_every_spelling_of_yes_and_keep_empty_baskets():
    source = source_of(
        id=["a", "b", "c", "d"],
        tea=[1, 0, None, 1],
        jam=["Yes", None, "no", "yes"],
        milk=["FALSE", "TRUE", "FALSE", "FALSE"],
        eggs=[0, 1, 0, 12],
        mood=["yes", "no", "maybe", "no"],
    )
    found = baskets(source)
    assert contents(found) == {"a": ["tea", "jam"], "b": ["milk"], "c": [], "d": ["tea", "jam"]}
    assert list(messages(found)) == ["left_out"]
    assert messages(found)["left_out"].endswith("eggs and mood.")


def test_wide_rows_without_an_id_are_numbered_from_one():
    assert contents(baskets(source_of(tea=[1, 0, 1], jam=[0, 1, 1]))) == {
        "1": ["tea"],
        "2": ["jam"],
        "3": ["tea", "jam"],
    }


def test_wide_rows_of_one_user_merge_and_nameless_rows_stay():
    found = baskets(
        source_of(who=["a", None, "a", None], tea=[1, 1, 1, 0], jam=[0, 0, 1, 1]), user="who"
    )
    assert contents(found) == {"a": ["tea", "jam"], "(row 2)": ["tea"], "(row 4)": ["jam"]}
    assert list(messages(found)) == ["missing", "repeats"]


@pytest.mark.parametrize(
    ("user", "item"),
    [(None, None), ("Customer no", None), (None, "product"), ("product", "product")],
)
def test_long_rows_without_both_names_get_likely_ones(user, item):
    source = source_of(
        **{"price": [3, 4], "product": ["tea", "jam"], "gift": [0, 1], "Customer no": [5, 6]}
    )
    with pytest.raises(FitbenchError, match="--user 'Customer no' --item product"):
        baskets(source, user, item)


@pytest.mark.parametrize(
    ("who", "item", "complaint"),
    [
        ([1, 2], "waht", "Did you mean what"),
        ([None, None], "what", "No row has both"),
        ([2**53, 2**53 + 1], "what", "cannot be told apart"),
        ([], "what", "no rows"),
    ],
)
def test_unusable_long_rows_are_refused(who, item, complaint):
    with pytest.raises(FitbenchError, match=complaint):
        baskets(source_of(who=who, what=["tea"] * len(who)), "who", item)


def test_an_ambiguous_column_is_refused_when_it_is_used():
    source = source_of(who=[1, 2], what=["tea", "jam"])
    source = replace(
        source, columns=(replace(source.columns[0], problem="Say which."), source.columns[1])
    )
    with pytest.raises(FitbenchError, match="Say which"):
        baskets(source, "who", "what")


@pytest.mark.parametrize("names", [(), ("tea", "jam")])
def test_more_purchases_than_memory_are_refused(names):
    with jobs.running(jobs.Job(memory=100)), pytest.raises(FitbenchError, match="will not fit"):
        baskets(source_of(tea=[1, 1], jam=[1, 0]), *names)
