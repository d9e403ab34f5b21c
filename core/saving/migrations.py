"""Saved models and projects of earlier releases, rewritten in today's format as they are opened."""

from __future__ import annotations

import re
from typing import Any

Document = dict[str, Any]
_BARE_NUMBER = re.compile(r"""`[^`]*`|"[^"]*"|'[^']*'|(?<![\w.])(pi|Inf)(?![\w.])""")


def migrate(document: Document, version: int) -> None:
    """In place, one version at a time."""
    for step in _STEPS[version - 1 :]:
        step(document)


def _settings(document: Document) -> Document:
    """The part that holds the reading, the split and the recipe, in a project or a model."""
    found: Document = document.get("workspace", document)
    return found


def _from_version_1(document: Document) -> None:
    """Its row numbers, levels and formulas refer to a table that was read literally."""
    _settings(document).setdefault("reading", {})["literal"] = True


def _from_version_2(document: Document) -> None:
    if "desk" in document:
        document["view_state"] = document.pop("desk")
    settings = _settings(document)
    if len(settings.get("files") or settings.get("data") or ()) > 1:
        past = document.get("view_state", {}).get("past_splits", ())
        for split in (settings.setdefault("split", {}), *past):
            split["files_alike"] = True
    for entry in settings.get("recipe", ()):
        step = entry.get("step", entry)  # a model keeps each step with what it learned
        if step["kind"] == "fill":
            step["value"] = "mode"
    if "encoding" in document:
        _quote_named_numbers(document)
        estimates = document["estimates"]
        estimates["parameters"] = [estimates.pop("level"), *estimates.pop("slopes")]
        document["family_fields"] = {}


def _quote_named_numbers(model: Document) -> None:
    """Before version 3, a bare pi or Inf could only be a column."""

    def quoted(text: str) -> str:
        return _BARE_NUMBER.sub(lambda found: f"`{found[1]}`" if found[1] else found[0], text)

    def rekeyed(by_text: Document) -> Document:
        return {quoted(text): value for text, value in by_text.items()}

    encoding = model["encoding"]
    encoding["response"] = quoted(encoding["response"])
    encoding["terms"] = [list(map(quoted, term)) for term in encoding["terms"]]
    encoding["levels"] = rekeyed(encoding["levels"])
    encoding["learned"] = rekeyed(encoding["learned"])
    # A coefficient's name quotes a column only inside a call.
    calls = {text for term in encoding["terms"] for text in term if "(" in text}
    for call in calls:
        before = call.replace("`pi`", "pi").replace("`Inf`", "Inf")
        encoding["names"] = [name.replace(before, call) for name in encoding["names"]]
    for entry in model["recipe"]:
        if entry["step"]["kind"] in ("where", "derive"):
            entry["step"]["value"] = quoted(entry["step"]["value"])
            entry["learned"] = rekeyed(entry["learned"])


_STEPS = (_from_version_1, _from_version_2)
