import numpy as np
import pytest

from fitbench import core
from fitbench.core.diagnosis.ideas import find_ideas
from support_core import NO_WARNINGS, close, loaded, mixed

pytestmark = NO_WARNINGS


@pytest.mark.parametrize(
    ("response", "move"),
    [
        (lambda t: t.x + 3 * t.w, "add w"),
        (lambda t: t.x + 2 * t.z**2, "z"),
        (lambda t: t.x * t.z, "interact"),
        (lambda t: 9 * np.sin(t.x), "bend x with a spline"),
        (lambda t: t.x + 4 * (t.k % 2), "treat k as a category"),
    ],
)
def test_the_top_idea_is_what_the_model_lacks(response, move):
    table = mixed(rows=300).drop(columns="c").assign(k=np.arange(300) % 5)
    table = table.assign(y=response(table) + table.u).drop(columns="u")
    found = find_ideas(core.fit(table, "y ~ x + z + k", split="100"))
    assert move in found.ideas[0].move
    taken = core.cross_validate(core.fit(table, found.ideas[0].formula, split="100"))
    # Ideas keep a spline's knots in every fold.
    assert found.ideas[0].error == close(taken.tally.error, 0.02 if "spline" in move else 1e-7)
    assert found.ideas[0].gain == close(1 - found.ideas[0].error / found.error)


def test_noise_earns_no_idea():
    for seed in range(18):
        rng, rows = np.random.default_rng(seed), (60, 400)[seed % 2]
        noise = [rng.normal(9, 1, rows), rng.lognormal(size=rows), rng.integers(0, 2, rows)][
            seed % 3
        ]
        table = mixed(seed + 100, rows).assign(y=noise, v=rng.lognormal(size=rows))
        assert find_ideas(core.fit(table, "y ~ x + z + v + g")).ideas == ()


def test_a_log_that_a_held_out_row_would_break_is_not_offered():
    table = mixed(rows=300).eval("y = exp(0.8 * x + 0.1 * u)")[["x", "y"]]

    def moves():
        return [idea.move for idea in find_ideas(core.fit(table, "y ~ x")).ideas]

    assert "predict the log of y" in moves()
    table.loc[np.flatnonzero(core.load(table).partition == 1)[0], "y"] = 0
    assert "predict the log of y" not in moves()


def test_taking_ideas_cuts_toyotas_held_out_error():
    gains = []
    for seed in range(1, 5):
        data = loaded("Toyota", split="70/30", seed=seed)
        fit = first = core.fit(data, "Price ~ .")
        for _ in range(3):
            for idea in find_ideas(fit).ideas[:1]:
                fit = core.fit(data, idea.formula, family=idea.applied_to(fit.spec).family)
        gains.append(1 - fit.tallies["validation"].error / first.tallies["validation"].error)
    assert np.mean(gains) > 0.1
