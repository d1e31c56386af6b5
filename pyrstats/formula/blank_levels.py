"""Rejection of blank levels, which come from empty cells such as those of a totals row."""

import numpy as np

from pyrstats.formula.data.rows import RowLabels
from pyrstats.formula.data.values import Factor
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.syntax.tree import Call, Name, Node

# A blank level in the result of these comes from their first argument. Other functions, such as
# substr and ifelse, can produce one intentionally.
_LEVEL_PRESERVING_FUNCTIONS = {
    *("factor", "as.factor", "ordered", "as.ordered", "relevel", "reorder", "droplevels"),
    *("C", "I", "as.character", "trimws", "tolower", "toupper"),
}


def has_levels_from_data(node: Node) -> bool:
    """Return whether `node` is a column, or a call that only recodes a column."""
    while isinstance(node, Call) and node.function in _LEVEL_PRESERVING_FUNCTIONS and node.operands:
        node = node.operands[0]
    return isinstance(node, Name)


def reject_blank_levels(name: str, factor: Factor, rows: RowLabels) -> None:
    """Raise if any of `rows` has a level of `factor` that is empty or only whitespace."""
    if all(map(str.strip, factor.levels)):
        return
    blank_codes = [code for code, level in enumerate(factor.levels) if not level.strip()]
    indices = np.flatnonzero(np.isin(factor.values, blank_codes))
    if not len(indices):
        return
    level = factor.levels[factor.values[indices[0]]]
    (label,) = rows.index[indices[:1]].tolist()
    raise FormulaError(
        f"{name} has the blank level {level!r} in row {label!r}. Drop rows that are not "
        f"observations, such as totals. Otherwise use .replace({level!r}, None) to mark the level "
        f"as missing, or .replace({level!r}, 'blank') to fit it; for a categorical, call "
        ".astype('str') first"
    )
