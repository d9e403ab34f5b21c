"""Two categories that share a level, as a garage's type and its finish share "none"."""

import numpy as np
import pandas as pd
import pytest

from fitbench import core
from support_core import NO_WARNINGS

pytestmark = NO_WARNINGS


def houses():
    """The finish matters, and the type only through there being no garage."""
    rng = np.random.default_rng(0)
    kind = rng.choice(["attached", "basement", "carport", "detached", "none"], 150)
    finish = np.where(kind == "none", "none", rng.choice(["bare", "fine"], 150))
    area = rng.normal(size=150)
    price = area + (finish == "fine") - (finish == "none") + rng.normal(size=150)
    frame = pd.DataFrame({"area": area, "kind": kind, "finish": finish, "price": price})
    return frame.round(3).assign(dear=(price > 1) * 1)


@pytest.mark.parametrize("method", ["forward", "stepwise", "backward"])
@pytest.mark.parametrize(
    ("response", "aic_of_step_in_r"), [("price", 426.121536), ("dear", 108.692286)]
)
def test_either_may_be_chosen_without_the_other(method, response, aic_of_step_in_r):
    data = core.load(houses(), split="100/0")
    found = core.select(data, f"{response} ~ area + kind + finish", method=method)
    assert found.chosen.terms == ("area", "finish") and found.chosen.size == 3
    assert found.chosen.figures["aic"] == pytest.approx(aic_of_step_in_r)
    for model in found.models:
        assert model.figures["aic"] == pytest.approx(core.fit(data, model.formula).summary["aic"])


@pytest.mark.parametrize("by", ["p", "cv"])
def test_so_it_is_by_other_criteria(by):
    found = core.select(houses(), "price ~ area + kind + finish", by=by, split="100/0")
    assert found.chosen.terms == ("area", "finish")


def test_an_exhaustive_search_says_that_it_keeps_them_together():
    found = core.select(houses(), "price ~ area + kind + finish", method="exhaustive")
    assert "determined by kind, so its term is tried only with those" in found.notes[0].message
