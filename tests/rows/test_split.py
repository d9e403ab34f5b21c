import numpy as np
import pandas as pd
import pytest

from fitbench.core import FitbenchError, Split, Step
from fitbench.core.rows.folds import make_folds
from fitbench.core.rows.samplers import RStream, row_hash
from fitbench.core.rows.split import TEST, TRAIN, UNUSED, VALIDATION, draw
from support_core import NO_WARNINGS, dataset, mixed

pytestmark = NO_WARNINGS
TABLE = mixed(rows=300).assign(batch=np.random.default_rng(0).integers(0, 40, 300))
SPLITS = [
    Split(),
    Split(sampler="r-old"),
    Split(sampler="hash"),
    Split(method="in-order"),
    Split(method="stratified", column="g"),
    Split(method="stratified", column="y"),
    Split(method="grouped", column="batch"),
]


# set.seed(seed, sample.kind = "Rejection" or "Rounding"); sample(size, 4)
@pytest.mark.parametrize(
    ("seed", "size", "new", "old"),
    [
        (42, 1436, [561, 321, 1177, 1098], [1314, 1345, 411, 1191]),
        (-7, 1, [1], [1]),
        (-7, 16, [6, 5, 7, 15], [6, 9, 4, 3]),
        (-7, 17, [8, 12, 9, 7], [6, 9, 4, 3]),
        (-7, 65536, [35381, 12885, 35240, 9993], [21398, 35380, 16694, 12884]),
        (-7, 65537, [12885, 35240, 9993, 22569], [21398, 35381, 16695, 12885]),
    ],
)
def test_draws_are_rs(seed, size, new, old):
    for rounding, expected in ((False, new), (True, old)):
        assert (RStream(seed, rounding).sample(np.arange(size), len(new)) + 1).tolist() == expected


@pytest.mark.parametrize(
    ("sampler", "rows"), [("r", [357, 886, 127, 1337]), ("r-old", [33, 779, 983, 342])]
)
def test_validation_is_drawn_on_the_same_stream(sampler, rows):
    roles = draw(1436, Split(sampler=sampler))
    assert np.bincount(roles).tolist() == [1005, 215, 216]
    assert set(roles[np.array(rows) - 1]) == {VALIDATION}


def test_the_hash_is_as_documented():
    def mix(z):
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        return z ^ z >> 31

    for seed in (0, 42, -7):
        expected = [
            (mix((mix(seed % 2**64) + row * 0x9E3779B97F4A7C15) % 2**64) >> 11) / 2**53
            for row in (1, 10**9)
        ]
        assert row_hash(seed, np.array([0, 10**9 - 1])).tolist() == expected
    chance = row_hash(42, np.arange(200_000))
    assert np.array_equal(
        draw(200_000, Split(sampler="hash")), np.searchsorted([70, 85], 100 * chance, "right")
    )


@pytest.mark.parametrize(("rows", "sampler"), [(100_000, "r"), (100_001, "hash")])
def test_the_size_settles_the_sampler(rows, sampler):
    assert dataset(pd.DataFrame({"x": np.zeros(rows)})).split.sampler == sampler


@pytest.mark.parametrize("split", [one for one in SPLITS if one.method != "in-order"], ids=str)
def test_adding_a_file_moves_no_row(split):
    before, after = dataset(TABLE[:200], split), dataset(TABLE, split, parts=[200, 100], block=64)
    assert np.array_equal(before.partition, after.partition[:200])
    folds = [make_folds(data, data.partition == TRAIN, 5).of_row[:200] for data in (before, after)]
    assert np.array_equal(*folds)


def test_a_recipe_moves_no_row():
    cleaned = dataset(TABLE, Split(), recipe=[Step("where", value="x > 4"), Step("exclude", row=3)])
    assert np.array_equal(cleaned.partition, dataset(TABLE, Split()).partition)


def test_every_stratum_gets_its_shares():
    roles = dataset(TABLE, Split(method="stratified", column="g")).partition
    for _, rows in TABLE.groupby("g"):
        assert np.bincount(roles[rows.index]) == pytest.approx(
            np.array([0.7, 0.15, 0.15]) * len(rows), abs=1.5
        )


def test_groups_stay_whole_in_partitions_and_folds():
    data = dataset(TABLE, SPLITS[-1])
    found = TABLE.assign(
        role=data.partition, fold=make_folds(data, data.partition == TRAIN, 4).of_row
    )
    assert (found.groupby("batch")[["role", "fold"]].nunique() == 1).all(axis=None)
    assert found.groupby("role").batch.nunique().tolist() == [28, 6, 6]


def test_in_order_and_by_column():
    assert (
        dataset(TABLE[:20], Split(method="in-order")).partition.tolist()
        == [0] * 14 + [1] * 3 + [2] * 3
    )
    by_column = Split(method="column", column="set")
    table = TABLE[:4].assign(set=["Train", "valid", None, "test"])
    assert dataset(table, by_column).partition.tolist() == [TRAIN, VALIDATION, UNUSED, TEST]
    with pytest.raises(FitbenchError, match="holdout"):
        dataset(table.assign(set="holdout"), by_column)


def test_folds_are_even_and_never_empty():
    data = dataset(TABLE, Split())
    train = data.partition == TRAIN
    sizes = np.bincount(make_folds(data, train, 8).of_row[train])
    assert (len(sizes), np.ptp(sizes)) == (8, 1)
    few = train & (np.cumsum(train) <= 8)
    assert sorted(make_folds(data, few, 8).of_row[few]) == list(range(8))
    with pytest.raises(FitbenchError, match="2 to 8"):
        make_folds(data, few, 9)


@pytest.mark.parametrize("sampler", ["r", "r-old", "hash"])
def test_each_stacked_file_has_its_own_draw(sampler):
    hours = pd.DataFrame({"hour": np.tile(np.arange(24), 60)})
    roles = dataset(hours, Split(sampler=sampler), parts=[24] * 60).partition
    assert hours.hour[roles == VALIDATION].nunique() == 24
    alike = dataset(hours, Split(sampler=sampler, files_alike=True), parts=[24] * 60).partition
    assert np.array_equal(alike, np.tile(roles[:24], 60))


@pytest.mark.parametrize("split", [Split(), Split(method="grouped", column="file")], ids=str)
def test_small_files_get_their_shares_between_them(split):
    files = pd.DataFrame({"file": np.repeat(np.arange(100), 3)})
    roles = dataset(files, split, parts=[3] * 100).partition
    assert np.bincount(roles) == pytest.approx([210, 45, 45], abs=1)


def test_in_order_holds_out_the_end_of_the_stack():
    roles = dataset(TABLE[:20], Split(method="in-order"), parts=[10, 10]).partition
    assert roles.tolist() == [0] * 14 + [1] * 3 + [2] * 3


def test_groups_of_text_are_numbered_in_level_order():
    names = ["b", "É", "a", None, "f", "e", "B2", "a", "b1"]
    data = dataset(pd.DataFrame({"g": names}), Split(method="grouped", column="g"), block=2)
    assert data.split_keys.tolist() == [1, 5, 0, 7, 6, 4, 3, 0, 2]
