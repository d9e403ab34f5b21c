import re
import threading

import numpy as np
import pytest

from fitbench.core.rows import dataset
from fitbench.tui.state import engine, opening


@pytest.fixture
def large():
    x = np.random.default_rng(5).normal(size=(30_000, 6)).round(2)
    x[:, 0] += 2 * x[:, 1]
    np.savetxt("large.csv", x, "%g", ",", header="y,a,b,c,d,e", comments="")
    return "large.csv"


async def test_a_streamed_table_is_browsed_on_a_sample_and_fitted_on_every_row(
    app, large, monkeypatch
):
    monkeypatch.setattr(dataset, "SHOWN_WHEN_STREAMED", 1_000)
    screens = []
    for memory in (None, "100MB"):
        async with app(large, formula="y ~ .", memory=memory, fresh=True) as user:
            assert ("a sample of" in user.text) == bool(memory)
            figures = [
                user.line("^ a ")[:35],
                user.line("train +RMSE"),
                user.line("validation +RMSE"),
            ]
            await user.press("shift+tab", "down", "enter", "escape", "2")
            screens.append([*figures, user.line("^ min")])
            for view in "3456":
                await user.press(view)
                assert ("Tests, on a sample" in user.text) == (view == "3" and bool(memory))
    assert screens[0] == screens[1]


async def test_the_first_rows_show_while_the_rest_is_read_and_keys_wait_for_it(
    app, large, monkeypatch
):
    release, read = threading.Event(), engine.open_source
    monkeypatch.setattr(opening, "LARGE_BYTES", 1)
    monkeypatch.setattr(
        engine, "open_source", lambda *arguments: release.wait(30) and read(*arguments)
    )
    async with app(large, formula="y ~ a", settled=False) as user:
        await user.sees("while the rest is read")
        assert re.search(r"1 +… +· ", user.line("^>"))  # any of them may turn out to be a test row
        await user.pilot.press("2")
        release.set()
        await user.sees(r"Columns: all 30,000 rows")
