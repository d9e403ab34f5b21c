import numpy as np
import pandas as pd
import pytest

from fitbench import core

TOWNS = ["Ash", "Birch_Hill_by_the_River_and_the_Old_Mill", "Cedar"]


@pytest.fixture(scope="session")
def houses():
    draw = np.random.default_rng(7)
    area = draw.uniform(40, 200, 200).round()
    town = draw.choice(TOWNS, 200)
    price = 1000 * area + 30_000 * (town == "Cedar") + draw.normal(0, 15_000, 200) + 50_000
    sold = np.where(draw.random(200) < 1 / (1 + np.exp(3 - area / 40)), "yes", "no")
    return pd.DataFrame({"area": area, "town": town, "price": price.round(), "sold": sold})


@pytest.fixture(scope="session")
def linear(houses):
    return core.fit(houses, "price ~ area + town", split=core.Split(method="in-order"))


@pytest.fixture(scope="session")
def logistic(houses):
    return core.fit(houses, "sold ~ area + town", split=core.Split(method="in-order"))
