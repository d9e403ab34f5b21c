"""Notes and ideas under a split that holds out whole groups, or later rows."""

import numpy as np
import pandas as pd

from fitbench import core
from fitbench.core.diagnosis.ideas import find_ideas
from support_core import notes_of


def panel(seed, firms=40, years=15):
    """c0 to c5 are constant within a firm. Only x bends, and nothing interacts."""
    rng = np.random.default_rng(seed)
    firm = np.repeat(np.arange(firms), years)
    frame = pd.DataFrame(rng.normal(size=(firms, 6))[firm]).add_prefix("c")
    frame["x"] = rng.normal(size=len(frame))
    noise = rng.normal(size=firms)[firm] + rng.normal(0, 0.5, len(frame))
    return frame.assign(firm=firm, y=frame.c0 + np.sin(2 * frame.x) + noise)


def test_smooths_are_offered_an_intercept_for_the_groups():
    (note,) = notes_of(core.fit(panel(0), "y ~ s(c1) + x", group="firm"), "grouped")
    assert note.remedy.options == ("--formula", "y ~ s(c1) + x + (1 | firm)")


def test_ideas_do_not_take_a_groups_rows_for_fresh_evidence():
    fits = [core.fit(panel(seed), "y ~ .", group="firm") for seed in range(6)]
    crossed = [idea.formula for fit in fits for idea in find_ideas(fit).ideas if idea.crosses]
    assert len(crossed) <= 2, len(crossed)


def test_build_says_how_it_used_the_groups():
    fit = core.build(panel(0), "y ~ .", group="firm")
    assert not notes_of(fit, "left-out")
    assert "whole groups" in repr(fit)


def test_a_wide_build_warns_of_its_intervals():
    frame = panel(0, firms=20, years=1).assign(y=lambda rows: 9 * rows.x + rows.y)
    assert notes_of(core.build(frame, "y ~ .", split="100"), "coverage")
    assert not notes_of(core.build(panel(0), "y ~ .", split="100"), "coverage")


def test_a_later_time_is_not_called_out_of_range():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"day": np.arange(200), "y": rng.normal(np.arange(200), 20)})
    frame.loc[190, "y"] = 900
    (note,) = notes_of(core.fit(frame, "y ~ day", order_by="day", split="80/20"), "outlier")
    assert note.row == 191 and "out of range" not in note.message
