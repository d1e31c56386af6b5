"""survival's `strata`, a factor whose levels have separate baseline hazards in a Cox model."""

from typing import Any

from pyrstats.formula.data.values import Factor, Value, is_missing
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import as_bool, as_categorical, as_string, cross_factors
from pyrstats.formula.functions.factors import add_na
from pyrstats.formula.functions.registry import register_builtin
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.tree import Call

_OPTIONS = ("na.group", "shortlabel", "sep")


@register_builtin("strata", receives_call=True)
def build_strata(arguments: list[Any], call: Call) -> Value:
    options = dict(zip(call.keywords, arguments, strict=True))
    indices = [i for i, key in enumerate(call.keywords) if key not in _OPTIONS]
    if not indices:
        raise FormulaError("there are no variables")
    are_factors = all(isinstance(arguments[i], Factor) and not call.keywords[i] for i in indices)
    has_short_labels = as_bool(options.get("shortlabel"), "shortlabel", are_factors)
    separator = as_string(options["sep"], "sep") if "sep" in options else ", "
    factors: list[Factor] = []
    for i in indices:
        factor = as_categorical(arguments[i])
        if as_bool(options.get("na.group"), "na.group") and is_missing(factor).any():
            factor = add_na(factor)
        prefix = "" if has_short_labels else f"{call.keywords[i] or deparse(call.operands[i])}="
        factors.append(Factor(factor.values, [prefix + level for level in factor.levels]))
        factors = [cross_factors(factors, separator, first_fastest=False).drop_unused_levels()]
    return factors[0]
