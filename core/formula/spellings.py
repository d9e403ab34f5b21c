"""Other tools' names: for functions that we have, and for well-known ones that we lack."""

from __future__ import annotations

import re

_PACKAGE = re.compile(r"(base|stats|splines|mgcv|dplyr|lubridate)::|(np|numpy|math)\.")
_SYNONYMS = {
    "C": "factor",
    "ln": "log",
    "ceil": "ceiling",
    "absolute": "abs",
    "minimum": "pmin",
    "maximum": "pmax",
    "where": "ifelse",
    "if_else": "ifelse",
    "isnan": "is.na",
    "as.double": "as.numeric",
    "arctan2": "atan2",
    **{f"arc{name}": f"a{name}" for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
}
_ALTERNATIVES = {
    "lag lead diff shift cumsum cumprod rank rollmean ave l d L": (
        "A formula sees one row at a time. Add the column to the file."
    ),
    "te ti t2 lo loess rcs cr cc pspline smooth.spline": "Use s(), ns() or bs() for a curve.",
    "ordered as.ordered as.character droplevels reorder i": "Use factor() or relevel().",
    "C Treatment Sum contr.sum contr.treatment contr.poly contr.helmert": (
        "Categories have treatment coding. Use factor(), or relevel() for the baseline."
    ),
    "fct_lump fct_lump_n fct_lump_min": "Use lump(g, n) to pool rare levels.",
    "coalesce fillna replace_na addNA na.omit": "Use fill(x), or ifelse(is.na(x), 0, x).",
    "center standardize std var sum quantile IQR mad weighted.mean length": (
        "Use scale(), or mean(), sd(), median(), min() and max()."
    ),
    "wday weekdays months day mday yday week isoweek minute as.Date format strftime": (
        "The parts of a date are year(), quarter(), month(), weekday() and hour()."
    ),
    "as.integer as.logical signif": "Use as.numeric(), trunc() or round().",
    "qcut ntile cut2 findInterval": "Use cut(), as in cut(x, c(0, 10, Inf)).",
    "logit qlogis plogis expit probit qnorm pnorm boxcox power pow square cbrt": (
        "Write out the arithmetic inside I(), or fit another family."
    ),
    "Error strata cluster": "For groups, use (1 | g), y ~ x | g or --cluster.",
    "Q": "Put an unusual name in `backticks`.",
    "Surv": "There are no survival models.",
    "paste paste0 substr grepl nchar tolower toupper": "Use interaction(), == or %in% on text.",
}
UNSUPPORTED = {name: hint for names, hint in _ALTERNATIVES.items() for name in names.split()}


def our_name(function: str, arguments: int) -> str:
    """`splines::ns` is `ns`, and `np.arcsin` is `asin`."""
    package = _PACKAGE.match(function)
    name = function[package.end() :] if package else function
    if name == "C" and arguments > 1:  # the others choose a coding
        return name
    return _SYNONYMS.get(name, name) or function
