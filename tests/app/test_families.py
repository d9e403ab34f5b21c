"""Every view works with every family. The `app` fixture fails on any internal error."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

from fitbench.core.settings import FamilyName
from fitbench.tui.screens.views.registry import VIEWS

RESPONSES = {"logistic": "cbind(count, misses)", "multinomial": "kind", "gamma": "amount"}


@pytest.fixture
def mixed():
    draw = np.random.default_rng(3)
    x = draw.normal(size=300).round(2)
    mean = np.exp(1 + x / 2)
    columns = {
        "count": draw.negative_binomial(3, 3 / (3 + mean)),
        "misses": draw.integers(1, 9, 300),
        "amount": draw.gamma(4, mean).round(2),
        "kind": np.array(["low", "mid", "top"])[np.digitize(x + draw.normal(size=300), [-1, 1])],
        "x": x,
        "g": draw.choice(list("abc"), 300),
    }
    pd.DataFrame(columns).to_csv("t.csv", index=False)
    return "t.csv"


@pytest.mark.parametrize("family", get_args(FamilyName))
async def test_every_view_shows_a_model_of_each_family(app, mixed, family):
    response = RESPONSES.get(family, "count")
    async with app(mixed, formula=f"{response} ~ x + g", family=family) as user:
        user.line("^ validation +")
        named = {"negbin": "negative binomial", "poisson": "Poisson"}
        said = "" if family == "linear" else f"family: {named.get(family, family)}"
        assert user.line("^ Formula").split("+ g")[1].strip() == said
        assert "Coefficien…" not in user.text
        await user.press("c", "v", "v", "shift+tab", "down", "enter")
        user.line("^│ x +-?[0-9]")
        await user.press("escape")
        for name, view in VIEWS.items():
            await user.press(view.key, "down", "c")
            assert f"[{view.key} {name}]" in user.text
        await user.press("6", "g")
        user.line("Along x")


async def test_y_on_three_classes_offers_them_all(app, mixed):
    async with app(mixed) as user:
        await user.type("/kind", "enter", "y", "enter")
        user.line("low +mid +top")
        user.line(r"^> +1 +\w+ +(low|mid|top) +(low|mid|top) ")
