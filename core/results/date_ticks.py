"""Ticks for an axis of dates, at the starts of years or months."""

from __future__ import annotations

import numpy as np

_MONTHS_APART = (1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200)


def calendar_ticks(span: tuple[float, float], most: int) -> dict[float, str]:
    """Labels by their days since 1970. There are none if fewer than two would fall in the span."""
    first, last = (np.datetime64(int(end), "D").astype("datetime64[M]") for end in span)
    if last - first > most * _MONTHS_APART[-1]:
        return {}
    months = np.arange(first, last + 1)
    months = months[months.astype("datetime64[D]").astype(float) >= span[0]]
    for apart in _MONTHS_APART:
        chosen = months[(months.astype(int) + 1970 * 12) % apart == 0]
        if len(chosen) <= most:
            labels = np.datetime_as_string(chosen, "Y" if apart >= 12 else "M").tolist()
            days = chosen.astype("datetime64[D]").astype(float).tolist()
            return dict(zip(days, labels, strict=True)) if len(chosen) > 1 else {}
    return {}
