import numpy as np
import pandas as pd
import pytest

from fitbench.core.rows.periods import next_times


def days(dates):
    return np.array([day.timestamp() / 86_400 for day in dates])


@pytest.mark.parametrize("step", ["MS", "ME", "QS", "QE", "YS", "YE", "W", "D", "B", "h"])
def test_dates_go_on_as_the_calendar_does(step):
    whole = days(pd.date_range("1999-01-01", periods=52, freq=step))
    known = np.random.default_rng(1).permutation(np.repeat(np.delete(whole[:40], 17), 2))
    assert next_times(known, 12, dates=True) == pytest.approx(whole[40:], abs=1e-6)


def test_numbers_go_on_by_their_step():
    assert list(next_times(np.arange(1990.0, 2020, 5), 2, dates=False)) == [2020, 2025]


def test_uneven_or_few_times_have_no_next():
    assert next_times(np.cumsum(np.arange(30.0)), 3, dates=True) is None
    assert next_times(np.arange(3.0), 3, dates=False) is None
