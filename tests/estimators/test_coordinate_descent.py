import numpy as np
import pytest

from fitbench.core.estimators.net.coordinate_descent import Objective
from fitbench.core.estimators.net.curvature import Curvature


def columns(kind, random):
    rows = random.randint(3, 40)
    width = random.randint(2, 70)
    matrix = random.normal(size=(rows, width))
    if kind == "spectra":
        matrix = matrix.cumsum(axis=1).cumsum(axis=1)
    elif kind == "flags":  # with many copies and exact sums
        matrix = (matrix > 1).astype(float)
    elif kind == "low rank":
        matrix = matrix[:, :2] @ random.normal(size=(2, width))
    matrix -= matrix.mean(axis=0)
    return matrix / np.maximum(np.linalg.norm(matrix, axis=0), 1e-9)


@pytest.mark.parametrize("kind", ["plain", "spectra", "flags", "low rank"])
@pytest.mark.parametrize("alpha", [1, 0.5])
def test_the_conditions_for_a_minimum_hold_from_any_start(kind, alpha):
    for seed in range(25):
        random = np.random.RandomState(seed)
        root = columns(kind, random)
        products = root.T @ random.normal(size=len(root))
        strength = 10 ** random.uniform(-5, 0)
        l1 = strength * alpha
        l2 = strength - l1
        objective = Objective(curvature=Curvature(root), products=products, l1=l1, l2=l2)
        start = random.normal(size=len(products)) * (seed % 2) * root.any(axis=0)
        slopes = objective.minimum(start)
        pull = products - root.T @ (root @ slopes) - l2 * slopes
        slack = 1e-6 * l1 + 1e-12 * np.abs(slopes).sum()
        assert np.abs(pull).max() <= l1 + slack
        assert pull[slopes != 0] == pytest.approx(l1 * np.sign(slopes[slopes != 0]), abs=slack)
