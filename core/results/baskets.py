"""The tables of rules and recommendations."""

from __future__ import annotations

from collections.abc import Sequence

from ..notes import listed
from ..recommend import Advice, AdviceEvaluation, Rule
from .table import Table, TableColumn


def rule_table(rules: Sequence[Rule]) -> Table:
    columns = [
        TableColumn("if", "if", [", ".join(rule.given) for rule in rules], kind="text", least=32),
        TableColumn("then", "then", [rule.then for rule in rules], kind="name", least=14),
        TableColumn("support", "support", [rule.support for rule in rules], kind="percent"),
        TableColumn("confidence", "conf.", [rule.confidence for rule in rules], kind="percent"),
        TableColumn("lift", "lift", [rule.lift for rule in rules], kind="decimals", digits=2),
        TableColumn("count", "baskets", [rule.count for rule in rules], kind="count", spare=1),
    ]
    return Table(columns)


def advice_table(advice: Advice) -> Table:
    items = advice.items
    reasons = ["just popular" if item.popular else listed(item.because, 3) for item in items]
    columns = [
        TableColumn("item", "item", [item.item for item in items], kind="name", least=14),
        TableColumn("score", "score", [item.score for item in items], kind="decimals", digits=2),
        TableColumn("users", "users", [item.users for item in items], kind="count"),
        TableColumn("because", "because of", reasons, kind="text", least=12),
    ]
    return Table(columns)


def evaluation_table(found: AdviceEvaluation) -> Table:
    pair = (found.similar, found.popular)
    methods = ["similar items", "most popular"]
    columns = [
        TableColumn("method", f"held out, top {found.top}", methods, kind="name"),
        TableColumn("hit_rate", "hit rate", [one.hit_rate for one in pair], kind="percent"),
        TableColumn("precision", "precision", [one.precision for one in pair], kind="percent"),
        TableColumn("recall", "recall", [one.recall for one in pair], kind="percent"),
    ]
    return Table(columns)
