"""The reference values are those of lowess() in R 4.2."""

import numpy as np

from fitbench.core.diagnosis.lowess import smoother
from support_core import NO_WARNINGS, close
from support_families import responses

pytestmark = NO_WARNINGS
STEPS = np.arange(1.0, 51)


def test_ordinary_data():
    table = responses()
    line = smoother(table.x.to_numpy(), table.cost.to_numpy())[1]
    assert line[[0, 29, 99, 149]] == close([90.92967, 146.6811, 332.0969, 492.0962], 1e-6)


def test_most_of_x_is_tied():
    line = smoother(np.append(np.zeros(40), STEPS[:10]), np.sin(STEPS))[1]
    assert line[[0, 40, 44, 49]] == close([0.05462843, -0.1586227, 0.01323231, -0.4993852], 1e-6)


def test_most_of_y_is_tied():
    line = smoother(STEPS, np.append(np.zeros(42), np.sin(STEPS[:8])))[1]
    assert line[[0, 29, 44, 49]] == close([0.0, 0.006337037, 0.1272234, 0.181674], 1e-6)
