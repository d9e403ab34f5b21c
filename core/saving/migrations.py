"""Saved models and projects of earlier releases, rewritten in today's format as they are opened."""

from __future__ import annotations

from typing import Any

Document = dict[str, Any]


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


_STEPS = (_from_version_1, _from_version_2)
