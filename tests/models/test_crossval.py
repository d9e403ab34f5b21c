import numpy as np
import pytest

from fitbench import core
from fitbench.core import Split, Step
from fitbench.core.rows.folds import make_folds
from support_core import NO_WARNINGS, close, dataset, mixed

pytestmark = NO_WARNINGS


def refitted_by_hand(table, fit, count, recipe):
    """Each fold as a table of its own, scored by a model that never met it."""
    folds = make_folds(fit.dataset, fit.sample.train, count)
    predicted = np.full(len(table), np.nan)
    for fold in range(folds.count):
        held = fit.sample.train & (folds.of_row == fold)
        rest = dataset(table[(fit.dataset.partition == 0) & ~held], recipe=recipe)
        scores = core.score(core.fit(rest, fit.spec.formula, weights=fit.spec.weights), table[held])
        predicted[held] = scores.get("probability", scores.predicted)
    return predicted


@pytest.mark.parametrize(
    ("formula", "weights", "count", "split", "recipe"),
    [
        ("y ~ x*g + z", None, 4, "70/30", []),
        ("y ~ x + g - 1", "w", 4, "70/30", []),
        ("log(y) ~ poly(x, 2) + scale(z)", None, 4, "70/30", []),
        ("y ~ poly(x, 2):h + scale(z) - 1", None, 4, "100", []),
        ("y ~ ns(x, 3)", None, 4, Split((100, 0, 0), method="grouped", column="batch"), []),
        ("y ~ x + z", None, 4, "70/30", [Step("fill", "z")]),
        ("y ~ x + rare", None, 4, "100", []),
        ("c ~ x + z", "w", 4, "100", []),
        ("sqrt(y) ~ poly(x, 2) + h", "w", 0, "25/75", []),
        ("y ~ x + rare", None, 0, "100", []),
        ("c ~ x + rare", None, 4, "100", []),
    ],
)
def test_shortcuts_equal_honest_refits(formula, weights, count, split, recipe):
    table = mixed(rows=80).assign(batch=np.arange(80) // 8, rare=lambda rows: ["a", *rows.h[1:]])
    table.loc[::9, "z"] = np.nan
    fit = core.fit(dataset(table, split, block=30, recipe=recipe), formula, weights=weights)
    found, expected = core.cross_validate(fit, count), refitted_by_hand(table, fit, count, recipe)
    assert found.predicted == close(expected, 1e-6)
    assert found.tally.error == close(
        fit.family.error(
            fit.family.losses(fit.predictions.observed, expected)[~np.isnan(expected)].mean()
        ),
        1e-6,
    )
    assert bool(found.notes) == ("rare" in formula)


def test_repeats_deal_new_folds():
    fit = core.fit(mixed(), "y ~ x", split="100")
    once, twice = core.cross_validate(fit, 5), core.cross_validate(fit, 5, repeats=2)
    assert twice.fold_errors[:5] == once.fold_errors != twice.fold_errors[5:]
    assert twice.tally.error**2 == close(np.mean(np.square(twice.fold_errors)))
