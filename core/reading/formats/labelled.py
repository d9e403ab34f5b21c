"""Stata, SPSS and SAS files, through pyreadstat. Their codes may have labels."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..bytes.store import File, Store
from ..raw import RawTable
from .frames import frame_table, spelled
from .libraries import check_fits, failing_clearly


def open_labelled(store: Store, kind: str, function: str, most_rows: int | None) -> RawTable:
    """`function` is pyreadstat's. It makes the declared codes for missing values missing."""
    import pyreadstat

    check_fits(store)
    with failing_clearly(store.name, kind):
        file = store.path if isinstance(store, File) else store.stream()  # a path reads faster
        frame, about = getattr(pyreadstat, function)(file, row_limit=most_rows or 0)
    labels = {}
    categories = {}
    for place, (name, column) in enumerate(frame.items()):
        if name not in about.variable_value_labels:
            continue
        if column.dtype == object and column.map(type).isin([int, float, type(None)]).all():
            column = column.astype(float)  # whole numbers with gaps come as objects
            frame[name] = column
        labels[place] = _distinct(about.variable_value_labels[name])
        codes = sorted(set(column.dropna().unique().tolist()) - {""})
        # One label, such as "80 or older", does not make a number a category.
        if codes and all(code in labels[place] for code in codes):
            categories[place] = [labels[place][code] for code in codes]
    return replace(frame_table(frame, store.name, labels), categories=categories)


def _distinct(labels: Mapping[Any, str]) -> dict[object, str]:
    """Codes that share a label stay apart, and one with a blank label goes by its number."""
    texts = {code: text.strip() or spelled(code) for code, text in labels.items()}
    uses = Counter(texts.values())
    return {
        code: text if uses[text] == 1 else f"{text} ({spelled(code)})"
        for code, text in texts.items()
    }
