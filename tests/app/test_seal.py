"""Changing the responses of the sealed test rows changes nothing that any view shows."""

import numpy as np
import pandas as pd
import pytest

# Each string is typed, and what follows a | is the name of a key.
BEFORE_A_MODEL = ["z", "s", "s", "s|end", "/-999|enter", "/y > 40|enter", "/NA|enter", "gz", "2"]
BEFORE_A_MODEL += ["c", "cv", "v!", "|escape"]
WITH_A_MODEL = ["1", "v", "v", "s", "s", "!", "|escape", "i", "|escape", "2", "c", "cj", "jj", "3"]
WITH_A_MODEL += ["c", "ag|enter", "4", "5", "c", "c", "6", "7", "j", "c", "1Fy > 0|enter", "2", "!"]


def table(family, seed, altered):
    draw = np.random.default_rng(seed)
    x = draw.normal(size=120).round(2)
    responses = {
        "linear": (10 + 3 * x + draw.normal(size=120)).round(1),
        "logistic": (x + draw.logistic(size=120) > 0).astype(float),
    }
    y = responses[family]
    part = np.resize(["train", "train", "validation", "test"], 120)
    g = draw.choice(list("abc"), 120)
    if altered:
        others = [0, 1] if family == "logistic" else [-999, 77.5, 1e6]
        y = np.where(part == "test", draw.choice(others, 120), y)
    return pd.DataFrame({"y": y, "x": x, "g": g, "part": part})


@pytest.mark.parametrize(("family", "seed"), [("linear", 1), ("logistic", 2)])
async def test_changing_sealed_responses_changes_no_view(app, family, seed):
    async def screens(altered):
        table(family, seed, altered).to_csv("t.csv", index=False, float_format="%g")
        seen = []
        async with app("t.csv", split_column="part", fresh=True, size=(100, 30)) as user:
            for step in ["", *BEFORE_A_MODEL, "fy ~ x + g|enter", *WITH_A_MODEL]:
                text, *keys = step.split("|")
                await user.type(text, *keys)
                seen.append(user.text)
        return seen

    before = await screens(altered=False)
    assert len(set(before)) > 25
    for one, other in zip(before, await screens(altered=True), strict=True):
        assert one.splitlines() == other.splitlines()
