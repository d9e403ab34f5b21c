from ...core.results.numbers import (
    blank_figure,
    cell_text,
    compact,
    datum,
    decimals,
    p_phrase,
    p_value,
    rate,
    signed,
    stars,
    typed_text,
)

__all__ = [
    "blank_figure",
    "cell_text",
    "compact",
    "datum",
    "decimals",
    "p_phrase",
    "p_value",
    "rate",
    "signed",
    "stars",
    "typed_text",
]
