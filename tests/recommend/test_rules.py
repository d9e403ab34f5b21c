import threading
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest

from fitbench.core import jobs
from fitbench.core.errors import FitbenchError
from fitbench.core.recommend import SupportTooLow, find_rules, itemsets, search_limits


def every_rule(table, support, confidence):
    """(left side, right side) -> exact lift, confidence and count."""
    counts = {
        group: int(table[:, group].all(axis=1).sum())
        for size in range(1, table.shape[1] + 1)
        for group in combinations(range(table.shape[1]), size)
    }
    rules = {}
    for group, count in counts.items():
        if len(group) > 1 and Fraction(count, len(table)) >= support:
            for then in group:
                given = tuple(item for item in group if item != then)
                if (sure := Fraction(count, counts[given])) >= confidence:
                    key = tuple(f"i{item}" for item in given), f"i{then}"
                    rules[key] = sure * len(table) / counts[then,], sure, count
    return rules


def keys(rules):
    return [(rule.given, rule.then) for rule in rules]


@pytest.mark.parametrize("seed", range(60))
def test_rules_match_brute_force(seed, from_table, monkeypatch):
    random = np.random.default_rng(seed)
    monkeypatch.setattr(itemsets, "CHUNK_WORDS", int(random.choice([1, 7, 1 << 16])))
    users, items = random.choice([1, 10, 20, 64, 65, 300]), random.integers(1, 9)
    table = random.random((users, items)) < random.uniform(0, 1.1, items)
    support, confidence = (
        Fraction(int(random.integers(1, 30)), 100),
        Fraction(int(random.integers(0, 10)), 10),
    )
    expected = every_rule(table, support, confidence)

    rules = find_rules(from_table(table), float(support), float(confidence))

    assert sorted(keys(rules)) == sorted(expected)
    exact = [expected[key] for key in keys(rules)]
    assert exact == sorted(exact, reverse=True)
    assert [(rule.lift, rule.confidence, rule.count, rule.support) for rule in rules] == [
        (float(lift), float(sure), count, count / users) for lift, sure, count in exact
    ]

    def adds_something(given, then):
        shorter = (part for size in range(1, len(given)) for part in combinations(given, size))
        return all(
            expected.get((part, then), (0, 0))[1] < expected[given, then][1] for part in shorter
        )

    about = [(given, then) for given, then in keys(rules) if "i0" in (*given, then)]
    folded = rules.view("i0", fold=True)
    assert keys(rules.view("i0")) == about
    assert keys(rules.view(fold=True)) == [key for key in keys(rules) if adds_something(*key)]
    assert keys(folded) == [key for key in about if adds_something(*key)]
    assert folded.folded == len(about) - len(folded)
    assert keys(folded.view()) == keys(rules)
    for sort in ("support", "confidence"):
        assert list(rules.view(sort=sort)) == sorted(rules, key=lambda rule: -getattr(rule, sort))


@pytest.mark.parametrize(("count", "threshold"), [(7, 0.07), (30, 0.1 + 0.2), (55, 0.55), (100, 1)])
def test_thresholds_are_inclusive(count, threshold, from_table):
    baskets = from_table([[1, row < count] for row in range(100)])
    assert (("i0",), "i1") in keys(find_rules(baskets, threshold, threshold))
    if count < 100:
        assert not find_rules(baskets, threshold + 1e-9, 0)
        assert keys(find_rules(baskets, threshold, threshold + 1e-9)) == [(("i1",), "i0")]


def test_the_order_of_baskets_does_not_break_ties(from_table):
    table = np.random.default_rng(0).random((12, 7)) < 0.6
    assert list(find_rules(from_table(table), 0.1, 0)) == list(
        find_rules(from_table(table[::-1]), 0.1, 0)
    )


def test_pages_join_into_the_whole_list(from_table):
    rules = find_rules(from_table(np.ones((3, 9))), 1, 1)
    assert len(rules) == rules.total == 9 * (2**8 - 1)
    assert rules.rows(0, 1500) + rules.rows(1500) == list(rules)


def test_notes_count_folded_and_thin_rules(from_table):
    rules = find_rules(from_table(np.ones((3, 3))), 1, 1, fold=True)
    folded, thin = (note.message for note in rules.notes)
    assert "Folded 3 rules" in folded
    assert "6 rules" in thin
    assert [note.kind for note in find_rules(from_table(np.eye(3)), 0.1, 0).notes] == ["no_rules"]


@pytest.mark.parametrize("limit", ["MOST_SETS", "LEAST_WORK"])
def test_a_refusal_offers_a_support_that_works(limit, from_table, monkeypatch):
    monkeypatch.setattr(search_limits, limit, {"MOST_SETS": 2_000, "LEAST_WORK": 10_000_000}[limit])
    baskets = from_table(np.random.default_rng(1).random((400, 30)) < 0.5)
    with pytest.raises(SupportTooLow) as refusal:
        find_rules(baskets, 0.001, 0.5)
    assert f"--support {refusal.value.support:g}," in refusal.value.hint
    assert len(find_rules(baskets, refusal.value.support, 0.5)) > 0


def test_one_huge_basket_is_refused_until_the_support_excludes_it(from_table):
    table = np.zeros((100, 1500))
    table[0] = table[:50, :2] = 1
    with pytest.raises(SupportTooLow) as refusal:
        find_rules(from_table(table), 0.01, 0.5)
    assert len(find_rules(from_table(table), refusal.value.support, 0.5)) == 2


def test_no_support_is_offered_when_none_would_work(from_table):
    with pytest.raises(FitbenchError, match="No support will work until you leave out i0"):
        find_rules(from_table(np.ones((5, 40))), 0.5, 0.5)


@pytest.mark.parametrize(
    ("support", "confidence"), [(0, 0.5), (5, 0.5), (np.nan, 0.5), (0.1, 60), (0.1, np.nan)]
)
def test_thresholds_must_be_shares(support, confidence, from_table):
    with pytest.raises(FitbenchError, match="must be"):
        find_rules(from_table(np.eye(2)), support, confidence)


def test_an_unknown_item_gets_the_nearest_name(from_table):
    with pytest.raises(FitbenchError, match=r"Did you mean i1\?"):
        find_rules(from_table(np.eye(2)), item="I1")


def test_the_search_reports_progress_and_can_be_cancelled(from_table):
    cancel = threading.Event()
    with (
        jobs.running(jobs.Job(cancel=cancel, on_progress=lambda *_: cancel.set())),
        pytest.raises(jobs.Cancelled),
    ):
        find_rules(from_table(np.ones((3, 5))))
