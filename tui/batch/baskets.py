"""`fitbench rules` and `fitbench recommend`."""

from __future__ import annotations

from typing import Any

from ...core import recommend as core
from ...core.errors import FitbenchError
from ...core.notes import Note, counted, listed
from ...core.results.baskets import advice_table, evaluation_table, rule_table
from ...core.results.document import Element, Facts, Notes, Sentences
from ...core.settings import Reading
from ..options import Options
from .console import show_document, show_json

LISTED_RULES = 40


def _baskets(options: Options) -> core.Baskets:
    return core.read_baskets(
        options["files"], options.reading(Reading()), options["user"], options["item"]
    )


def rules(options: Options) -> None:
    found = core.find_rules(_baskets(options), **options.given("support", "confidence"))
    found = found.view(options["with_item"], options["fold"], options["sort"])
    rows = found.rows(0, options["top"] or (None if options["as_json"] else LISTED_RULES))
    if options["as_json"]:
        listing = [_rule_json(rule) for rule in rows]
        show_json(
            {"baskets": len(found.baskets.users), "total": len(found), "rules": listing},
            found.notes,
        )
        return
    head = f"{counted(len(found), 'rule')} in {counted(len(found.baskets.users), 'basket')}"
    head += f", at support {found.support:g} and confidence {found.confidence:g}"
    if len(rows) < len(found):
        head += f"; here are the first {len(rows):,} (--top sets how many)"
    show_document([Sentences([head]), rule_table(rows), Notes(found.notes)])


def _rule_json(rule: core.Rule) -> dict[str, Any]:
    fields = dict(vars(rule))
    return {"if": fields.pop("given"), **fields}


def recommend(options: Options) -> None:
    whom = options.given("buyer", "basket")
    if len(whom) > 1 or not (whom or options["evaluate"]):
        raise FitbenchError(
            "Whom is the advice for?", "Give either --for USER or --basket ITEM; or --evaluate."
        )
    baskets = _baskets(options)
    result: dict[str, Any] = {}
    blocks: list[Element] = []
    notes: list[Note] = []
    if whom:
        owned = options["buyer"] or [baskets.item_number(name) for name in options["basket"]]
        advice = core.recommend(baskets, owned, options["top"])
        result = {"owned": advice.owned, "items": advice.items}
        notes = list(advice.notes)
        blocks = [Facts([("Has", listed(advice.owned, 12) or "nothing")]), advice_table(advice)]
    if options["evaluate"]:
        checked = core.evaluate(baskets, options["top"], options["seed"])
        result["evaluation"] = {
            key: value for key, value in vars(checked).items() if key != "notes"
        }
        blocks.append(evaluation_table(checked))
        notes = list(dict.fromkeys([*notes, *checked.notes]))
    if options["as_json"]:
        show_json(result, notes)
    else:
        show_document([*blocks, Notes(notes)])
