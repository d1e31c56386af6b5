"""R's numeric subscripts, for `x[i]` in a formula and for `subset` given as text."""

import numpy as np

from pyrstats.formula.errors import FormulaError


def resolve_r_subscripts(subscripts: np.ndarray, size: int) -> np.ndarray:
    """Convert R's subscripts to indices from 0 into a vector of length `size`.

    Subscripts count from 1 and are truncated. Zeros are ignored and negative values exclude.
    Where R would insert an NA, for a subscript that is NA or above `size`, this raises.
    """
    truncated = np.trunc(subscripts)
    invalid_mask = ~np.isfinite(truncated) | (truncated > size)
    if invalid_mask.any():
        value = f"{subscripts[invalid_mask][0]:.15g}".replace("nan", "NA")
        raise FormulaError(f"R code counts positions from 1 to {size}; got {value}")
    if not (truncated < 0).any():
        return truncated[truncated > 0].astype(np.intp) - 1
    if (truncated > 0).any():
        raise FormulaError("an index cannot mix positive and negative positions")
    excluded = -truncated[(truncated < 0) & (truncated >= -size)].astype(np.intp) - 1
    return np.delete(np.arange(size), excluded)
