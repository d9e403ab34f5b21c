"""The tables of rules and recommendations."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.notes import listed
from ...core.recommend import Advice, Evaluation, Rule
from .grid import Col
from .numbers import decimals, rate


def rule_columns(rules: Sequence[Rule]) -> list[Col]:
    return [
        Col("if", [", ".join(rule.given) for rule in rules], left=True, least=32, prose=True),
        Col("then", [rule.then for rule in rules], left=True, least=14),
        Col("support", [rate(rule.support) for rule in rules]),
        Col("conf.", [rate(rule.confidence) for rule in rules]),
        Col("lift", [decimals(rule.lift, 2) for rule in rules]),
        Col("baskets", [f"{rule.count:,}" for rule in rules], spare=1),
    ]


def advice_columns(advice: Advice) -> list[Col]:
    items = advice.items
    return [
        Col("item", [item.item for item in items], left=True, least=14),
        Col("score", ["" if item.score is None else decimals(item.score, 2) for item in items]),
        Col("users", [f"{item.users:,}" for item in items]),
        Col(
            "because of",
            ["just popular" if i.popular else listed(i.because, 3) for i in items],
            True,
            0,
            12,
            prose=True,
        ),
    ]


def evaluation_columns(found: Evaluation) -> list[Col]:
    pair = found.similar, found.popular
    return [
        Col(f"held out, top {found.top}", ["similar items", "most popular"], left=True),
        Col("hit rate", [rate(accuracy.hit_rate) for accuracy in pair]),
        Col("precision", [rate(accuracy.precision) for accuracy in pair]),
        Col("recall", [rate(accuracy.recall) for accuracy in pair]),
    ]
