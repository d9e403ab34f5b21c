import numpy as np
import pandas as pd
import pytest

from fitbench.core import FitbenchError, Split
from fitbench.core.rows.folds import make_folds
from fitbench.core.rows.split import TRAIN, UNUSED
from support_core import NO_WARNINGS, dataset

pytestmark = NO_WARNINGS
BY_TIME = Split(method="in-order", column="t")


@pytest.mark.parametrize("seed", range(20))
def test_later_rows_never_train_for_earlier_ones(seed):
    rng = np.random.default_rng(seed)
    times = np.concatenate([np.arange(30), rng.integers(0, 30, rng.integers(0, 200))])
    times = rng.permutation(times)
    data = dataset(pd.DataFrame({"t": times}), BY_TIME, block=50)
    train, validation, test = (times[data.partition == role] for role in range(3))
    assert train.max() < validation.min() <= validation.max() < test.min()
    folds = make_folds(data, data.partition == TRAIN, 4)
    assert list(folds.scored) == [1, 2, 3, 4]
    for fold in folds.scored:
        earlier = folds.training_rows(fold)
        assert np.array_equal(earlier, np.isin(folds.of_row, folds.trains(fold)))
        assert np.array_equal(earlier, times < times[folds.of_row == fold].min())


def test_the_first_run_takes_the_rows_left_over():
    data = dataset(pd.DataFrame({"t": np.arange(11)}), Split((100, 0, 0), method="in-order"))
    folds = make_folds(data, data.partition == TRAIN, 2)
    assert folds.of_row.tolist() == [0] * 5 + [1] * 3 + [2] * 3


def test_a_crowded_time_leaves_every_partition_some_rows():
    roles = dataset(pd.DataFrame({"t": [1, 2, *[3] * 98]}), BY_TIME).partition
    assert np.bincount(roles).tolist() == [1, 1, 98]


def test_periods_are_ordered_by_their_numbers_and_a_row_with_no_time_is_unused():
    weeks = pd.DataFrame({"t": ["2024 wk 10", "2024 wk 9", None, "2023 wk 52", "2025 wk 1"]})
    split = Split((50, 25, 25), method="in-order", column="t")
    assert dataset(weeks, split).partition.tolist() == [1, 0, UNUSED, 0, 2]


@pytest.mark.parametrize(
    ("times", "says"), [(["spring", "autumn", "winter"], "no order"), ([1, 2], "too few")]
)
def test_a_column_that_cannot_order_the_rows_is_refused(times, says):
    with pytest.raises(FitbenchError, match=says):
        dataset(pd.DataFrame({"t": times * 10}), BY_TIME)


@pytest.mark.parametrize(("count", "repeat", "says"), [(0, 0, "look ahead"), (3, 1, "repeat")])
def test_foldings_that_need_shuffling_are_refused(count, repeat, says):
    data = dataset(pd.DataFrame({"t": np.arange(50)}), BY_TIME)
    with pytest.raises(FitbenchError, match=says):
        make_folds(data, data.partition == TRAIN, count, repeat)
