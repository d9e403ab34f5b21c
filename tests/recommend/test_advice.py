import numpy as np
import pytest

from fitbench.core.errors import FitbenchError
from fitbench.core.recommend import evaluate, evaluation, ranking, recommend


def random_table(random):
    users, items = random.choice([8, 30, 120]), random.integers(3, 15)
    return random.random((users, items)) < random.uniform(0, 0.7, items)


def most_popular(table, excluded):
    bought = table.sum(axis=0)
    return sorted(
        (item for item in np.flatnonzero(bought) if item not in excluded),
        key=lambda item: -bought[item],
    )


def plain_advice(table, owned, top):
    """Item, score, reasons and users, straight from the definitions."""
    similar = []
    for item in sorted(set(range(table.shape[1])) - set(owned)):
        cosines = {
            other: both / np.sqrt(table[:, item].sum() * table[:, other].sum())
            for other in owned
            if (both := (table[:, item] & table[:, other]).sum())
        }
        if (users := (table[:, item] & table[:, owned].any(axis=1)).sum()) >= 5:
            because = tuple(
                f"i{other}"
                for other in sorted(cosines, key=lambda other: -round(cosines[other], 10))
            )
            similar.append((item, sum(cosines.values()), because, users))
    similar.sort(key=lambda entry: -round(entry[1], 10))
    rest = most_popular(table, [*owned, *(entry[0] for entry in similar)])
    return [*similar, *((item, None, (), table[:, item].sum()) for item in rest)][:top]


@pytest.mark.parametrize("seed", range(60))
def test_advice_matches_brute_force(seed, from_table):
    random = np.random.default_rng(seed)
    table, top = random_table(random), int(random.integers(1, 8))
    ticked = np.flatnonzero(random.random(table.shape[1]) < 0.3).tolist()
    for asked, owned in (("u0", np.flatnonzero(table[0]).tolist()), (ticked * 2, ticked)):
        advice = recommend(from_table(table), asked, top)
        assert advice.owned == tuple(f"i{item}" for item in owned)
        assert [(s.item, s.score, s.because, s.users, s.popular) for s in advice.items] == [
            (f"i{item}", pytest.approx(score), because, users, score is None)
            for item, score, because, users in plain_advice(table, owned, top)
        ]
        kinds = [note.kind for note in advice.notes]
        assert ("popular" in kinds) == any(suggestion.popular for suggestion in advice.items)
        assert ("few_items" in kinds) == (len(advice.items) < top)


@pytest.mark.parametrize(("users", "offered"), [(4, "i3"), (5, "i2")])
def test_a_suggestion_needs_five_different_users(users, offered, from_table):
    baskets = from_table([[1, 1, 1, 0]] * users + [[0, 0, 1, 0]] * 3 + [[0, 0, 0, 1]] * 20)
    advice = recommend(baskets, [0, 1], 1)
    assert [suggestion.item for suggestion in advice.items] == [offered]
    assert any("fewer than 5 users" in note.message for note in advice.notes) == (users < 5)


@pytest.mark.parametrize("typed", ["u43210x", "xu43210", "U43210"])
def test_an_unknown_user_gets_the_nearest_of_many_names(typed, from_table):
    with pytest.raises(FitbenchError, match=r"no user called .* Did you mean u43210\?"):
        recommend(from_table(np.ones((50_000, 1))), typed)


@pytest.mark.parametrize(("owned", "top"), [([2], 1), ([-1], 1), ([0], 0)])
def test_bad_numbers_are_refused(owned, top, from_table):
    with pytest.raises(FitbenchError):
        recommend(from_table(np.eye(2)), owned, top)


@pytest.mark.parametrize("seed", range(20))
def test_evaluation_matches_advice_from_the_training_purchases_alone(seed, from_table, monkeypatch):
    monkeypatch.setattr(evaluation, "MOST_USERS", 25)
    monkeypatch.setattr(ranking, "SCORE_CELLS", 100)
    monkeypatch.setattr(ranking, "PAIR_CELLS", 40)
    random = np.random.default_rng(seed)
    table, top = random_table(random), int(random.integers(1, 4))
    table[0] = True
    split = evaluation.hold_out(from_table(table), seed)
    hidden = split.hidden.toarray().astype(bool)
    assert (hidden <= table[split.users]).all()
    assert (
        hidden.sum(axis=1).tolist() == np.maximum(1, table[split.users].sum(axis=1) // 5).tolist()
    )
    training = table.copy()
    training[split.users] &= ~hidden
    known = [np.flatnonzero(training[user]).tolist() for user in split.users]

    result = evaluate(from_table(table), top, seed)

    assert result.eligible == (table.sum(axis=1) >= 2).sum()
    assert (result.users, result.held_out) == (min(25, result.eligible), hidden.sum())
    assert ("sample" in [note.kind for note in result.notes]) == (result.eligible > 25)
    for accuracy, offers in (
        (
            result.similar,
            [[entry[0] for entry in plain_advice(training, owned, top)] for owned in known],
        ),
        (result.popular, [most_popular(training, owned)[:top] for owned in known]),
    ):
        hits = np.array([row[offer].sum() for row, offer in zip(hidden, offers, strict=True)])
        expected = (hits > 0).mean(), hits.mean() / top, (hits / hidden.sum(axis=1)).mean()
        assert (accuracy.hit_rate, accuracy.precision, accuracy.recall) == pytest.approx(expected)


def test_similar_items_beat_popular_ones_only_where_there_are_tastes(from_table):
    random = np.random.default_rng(3)
    own_group = np.arange(600)[:, None] % 6 == np.arange(60) % 6
    tastes = evaluate(from_table(random.random((600, 60)) < np.where(own_group, 0.5, 0.01)))
    noise = evaluate(from_table(random.random((600, 60)) < 0.1))
    assert tastes.similar.hit_rate > 0.6 > 0.2 > noise.similar.hit_rate
    assert "do better" in tastes.notes[0].message
    assert "no more than chance" in noise.notes[0].message


def test_the_seed_settles_the_result(from_table):
    baskets = from_table(np.random.default_rng(0).random((200, 20)) < 0.3)
    assert evaluate(baskets, 3, 1) == evaluate(baskets, 3, 1)
    assert evaluate(baskets, 3, 1).similar != evaluate(baskets, 3, 2).similar


def test_a_list_too_long_to_miss_is_noted(from_table):
    result = evaluate(from_table(np.ones((10, 3))), top=5)
    assert result.popular.hit_rate == 1
    assert "long_list" in [note.kind for note in result.notes]


def test_evaluation_needs_a_user_with_two_items(from_table):
    with pytest.raises(FitbenchError, match="No user has two items"):
        evaluate(from_table(np.eye(4)))
