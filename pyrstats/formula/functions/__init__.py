"""The built-in functions of formulas. Importing these modules registers them."""

from pyrstats.formula.functions import (
    bases,
    elementwise,
    factors,
    splines,
    strata,
    strings,
    summaries,
    vectors,
)

__all__ = [
    "bases",
    "elementwise",
    "factors",
    "splines",
    "strata",
    "strings",
    "summaries",
    "vectors",
]
