from itertools import combinations

import numpy as np
import pytest

from fitbench.core.jobs import Job, running
from fitbench.core.selection import exhaustive
from fitbench.core.selection.exhaustive import Subsets, best_subsets
from fitbench.core.selection.exhaustive import nodes as exhaustive_nodes
from fitbench.core.selection.exhaustive import tree as exhaustive_tree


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
    columns = [
        part.tolist() for part in np.split(rng.permutation(widths.sum()), widths.cumsum()[:-1])
    ]
    parents = [set() for _ in range(count)]
    for term in range(2, count):
        if structured and rng.random() < 0.3:
            for parent in rng.choice(term, 2).tolist():
                parents[term] |= {parent, *parents[parent]}
    return columns, parents


def random_triangle(rng, width, gap=None):
    rows = width + rng.integers(2, 40)
    x = rng.normal(size=(rows, width)) + rng.choice([0, 1, 4]) * rng.normal(
        size=(rows, 2)
    ) @ rng.normal(size=(2, width))
    y = x @ (rng.normal(size=width) * (rng.random(width) < rng.random())) + rng.normal(size=rows)
    if gap:
        for copy, *sources in rng.permutation(width)[: width // 3 * 3].reshape(-1, 3):
            difference = rng.normal(size=rows)
            x[:, copy] = x[:, sources] @ [1, rng.integers(2)] + gap * difference
            y += (
                rng.choice([0, 3]) * difference
            )  # only the collinear columns together can explain this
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
        # The data fix a collinear model's RSS only to rounding times the condition number.
        check(
            random_triangle(rng, width, gap),
            columns,
            parents,
            forced,
            max_size,
            1e-13 / (gap or 1e-3),
        )


@pytest.mark.parametrize("structured", [False, True])
@pytest.mark.parametrize("batch_bytes", [1, 4000])
def test_the_tree_alone_is_exact_with_no_warm_start_and_little_memory(
    monkeypatch, structured, batch_bytes
):
    # On small designs the warm start is nearly always right already,
    # which would hide a bound that prunes too much.
    monkeypatch.setattr(exhaustive, "warm_start", lambda problem, records: None)
    monkeypatch.setattr(exhaustive_nodes, "BATCH_BYTES", batch_bytes)
    monkeypatch.setattr(exhaustive_nodes, "FRONTIER_BYTES", 3000)
    monkeypatch.setattr(exhaustive_tree, "GUESS_FROM", 10)
    for seed in range(100, 112):
        rng = np.random.default_rng(seed)
        columns, parents = random_terms(rng, 8, structured)
        max_size = seed % 7 if seed % 2 else None
        check(random_triangle(rng, sum(map(len, columns))), columns, parents, max_size=max_size)


@pytest.mark.parametrize("gap", [None, 1e-7])
@pytest.mark.parametrize("structured", [False, True])
def test_records_that_are_almost_the_best_are_still_beaten(monkeypatch, structured, gap):
    for seed in range(200, 220):
        rng = np.random.default_rng(seed)
        columns, parents = random_terms(rng, 9, structured)
        triangle = random_triangle(rng, sum(map(len, columns)), gap)
        tolerance = 1e-13 / (gap or 1e-3)
        least = brute_force(triangle, columns, parents)

        def almost(problem, records, least=least, tolerance=tolerance):
            for size in least.keys() - records.best.keys():
                records.to_beat[size] = min(records.to_beat[size], least[size] * (1 + tolerance))

        monkeypatch.setattr(exhaustive, "warm_start", almost)
        check(
            triangle,
            columns,
            parents,
            max_size=seed % 7 if seed % 2 else None,
            tolerance=2 * tolerance,
        )


def singles(width):
    return [[column] for column in range(width)], [()] * width


def test_extreme_collinearity_does_not_blur_the_choice_among_sound_models(monkeypatch):
    monkeypatch.setattr(exhaustive, "warm_start", lambda problem, records: None)
    for seed in range(10):
        rng = np.random.default_rng(seed)
        basis = np.linalg.qr(rng.normal(size=(20, 9)))[0]
        x = np.column_stack((basis[:, :7], basis[:, 0] + 1e-12 * basis[:, 7]))
        y = basis[:, :7] @ (1 + 1e-8 * rng.permutation(7)) + basis[:, 8] + 0.1 * basis[:, 7]
        triangle = factor(x, y)
        found, expected = best_subsets(triangle, *singles(8)), brute_force(triangle, *singles(8))
        assert [found.best[size][1] for size in range(8)] == pytest.approx(
            [expected[s] for s in range(8)], rel=1e-10
        )


@pytest.mark.parametrize("slopes", [[0] * 8, [3, 0, 0, -1, 0, 2, 0, 0], [1] * 8])
@pytest.mark.parametrize("max_size", [None, 4])
def test_perfect_fits(slopes, max_size):
    x = np.random.default_rng(0).normal(size=(20, 8))
    check(factor(x, x @ slopes), *singles(8), max_size=max_size)
    check(
        factor(x, x @ slopes),
        [[0, 1, 2], [3, 4], [5], [6, 7]],
        [(), (), (0,), ()],
        max_size=max_size,
    )


@pytest.mark.parametrize("noise", [0, 1])
def test_ties_do_not_make_the_search_exponential(noise):
    triangle = np.eye(51)
    triangle[:25, -1], triangle[-1, -1] = 1, noise
    found = best_subsets(triangle, *singles(50))
    assert found.proven
    assert [rss for _, rss in found.best.values()] == pytest.approx(
        [noise + max(25 - size, 0) for size in range(51)]
    )


def noise_triangle(width, rows=400):
    data = np.random.default_rng(width).normal(size=(rows, width + 1))
    return factor(data[:, :-1] + 0.7 * np.roll(data[:, :-1], 1, axis=1), data[:, -1])


def test_many_columns_under_a_small_cap():
    triangle = noise_triangle(100)
    found = best_subsets(triangle, *singles(100), max_size=3)
    gram = triangle.T @ triangle
    assert found.proven and list(found.best) == [0, 1, 2, 3]
    for size in (1, 2, 3):
        subsets = np.array(list(combinations(range(100), size)))
        cross = gram[subsets, -1]
        slopes = np.linalg.solve(gram[subsets[:, :, None], subsets[:, None, :]], cross[:, :, None])[
            :, :, 0
        ]
        rss = gram[-1, -1] - np.vecdot(cross, slopes)
        assert found.best[size] == (
            tuple(subsets[rss.argmin()]),
            pytest.approx(rss.min(), rel=1e-10),
        )


def test_a_cancelled_search_returns_its_best_so_far(monkeypatch):
    monkeypatch.setattr(exhaustive, "REPORT_SECONDS", 0)
    triangle, (columns, parents) = noise_triangle(110), singles(110)
    fractions, reports = [], []
    job = Job(on_progress=lambda label, done: fractions.append(done))

    def cancel_when_complete(found):
        reports.append(found)
        if len(found.best) == 111:
            job.cancel.set()

    with running(job):
        found = best_subsets(triangle, columns, parents, on_best=cancel_when_complete)
    assert not found.proven and not any(report.proven for report in reports)
    assert list(found.best) == list(range(111)) and fractions
    for terms, rss in found.best.values():
        assert rss == pytest.approx(rss_of(triangle, columns, terms), rel=1e-10)


def test_progress_only_rises():
    fractions = []
    with running(Job(on_progress=lambda label, done: fractions.append(done))):
        assert best_subsets(noise_triangle(30), *singles(30)).proven
    assert fractions == sorted(fractions) and fractions[0] == 0 and 0.5 < fractions[-1] <= 1


def test_no_time_leaves_the_forced_model_unproven():
    found = best_subsets(noise_triangle(30), *singles(30), forced={4}, seconds=0)
    assert not found.proven and found.best[1][0] == (4,)


def test_nothing_to_choose():
    assert best_subsets(np.array([[2.0]]), [], []) == Subsets({0: ((), 4.0)}, proven=True)
    check(noise_triangle(3), *singles(3), forced={0, 1, 2})
