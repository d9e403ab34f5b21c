from itertools import combinations

import numpy as np
import pytest

from fitbench.core.selection.exhaustive import best_subsets


def factor(x, y):
    return np.linalg.qr(np.column_stack((x, y)), mode="r")


def rss_of(triangle, columns, terms):
    used = [column for term in terms for column in columns[term]]
    return np.linalg.qr(triangle[:, [*used, -1]], mode="r")[-1, -1] ** 2


def allowed(terms, parents, forced):
    return set(forced) <= set(terms) and all(set(parents[term]) <= set(terms) for term in terms)


def brute_force(triangle, columns, parents, forced=(), max_size=None):
    best = {}
    for count in range(len(columns) + 1):
        for terms in combinations(range(len(columns)), count):
            size = sum(len(columns[term]) for term in terms)
            if (max_size is None or size <= max_size) and allowed(terms, parents, forced):
                best[size] = min(best.get(size, np.inf), rss_of(triangle, columns, terms))
    return best


def random_terms(rng, count, structured):
    widths = rng.choice([1, 1, 1, 2, 3, 4], count) if structured else np.ones(count, int)
    columns = [part.tolist() for part in np.split(rng.permutation(widths.sum()), widths.cumsum()[:-1])]
    parents = [set() for _ in range(count)]
    for term in range(2, count):
        if structured and rng.random() < 0.3:
            for parent in rng.choice(term, 2).tolist():
                parents[term] |= {parent, *parents[parent]}
    return columns, parents


def random_triangle(rng, width, gap=None):
    rows = width + rng.integers(2, 40)
    x = rng.normal(size=(rows, width)) + rng.choice([0, 1, 4]) * rng.normal(size=(rows, 2)) @ rng.normal(
        size=(2, width)
    )
    y = x @ (rng.normal(size=width) * (rng.random(width) < rng.random())) + rng.normal(size=rows)
    if gap:
        for copy, *sources in rng.permutation(width)[: width // 3 * 3].reshape(-1, 3):
            difference = rng.normal(size=rows)
            x[:, copy] = x[:, sources] @ [1, rng.integers(2)] + gap * difference
            y += rng.choice([0, 3]) * difference  # only the collinear columns together can explain this
    return factor(x * 10.0 ** rng.integers(-8, 9, width), y)


def check(triangle, columns, parents, forced=(), max_size=None, tolerance=1e-10):
    found = best_subsets(triangle, columns, parents, forced, max_size)
    expected = brute_force(triangle, columns, parents, forced, max_size)
    assert found.proven
    assert list(found.best) == sorted(expected)
    close = {"rel": tolerance, "abs": 1e-25 * np.sum(triangle[:, -1] ** 2)}
    for size, (terms, rss) in found.best.items():
        assert list(terms) == sorted(set(terms)) and allowed(terms, parents, forced)
        assert sum(len(columns[term]) for term in terms) == size
        assert rss == pytest.approx(expected[size], **close)
        assert rss_of(triangle, columns, terms) == pytest.approx(expected[size], **close)


@pytest.mark.parametrize("gap", [None, 1e-4, 1e-7])
@pytest.mark.parametrize("structured", [False, True])
def test_random_designs_match_brute_force(structured, gap):
    for seed in range(30):
        rng = np.random.default_rng(seed)
        columns, parents = random_terms(rng, rng.integers(1, 11), structured)
        width = sum(map(len, columns))
        term = int(rng.integers(len(columns)))
        forced = {term, *parents[term]} if seed % 3 == 0 else set()
        max_size = int(rng.integers(width + 1)) if seed % 2 else None
        # The data themselves fix a collinear model's RSS only to rounding times the condition number.
        check(random_triangle(rng, width, gap), columns, parents, forced, max_size, 1e-13 / (gap or 1e-3))
