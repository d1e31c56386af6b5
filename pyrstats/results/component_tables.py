"""Tables with a column per component, which PCA and PLS share."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_matrix, format_numbers, format_row_labels, r_round
from pyrstats.results.pandas_types import set_print_style

LOADING_CUTOFF = 0.1


def loadings(fit: Any) -> pd.DataFrame:
    """Return the loadings of the variables.

    As in R, printing omits those below 0.1.

    Parameters
    ----------
    fit : Princomp or Mvr
        A fit from `princomp`, `pcr`, `plsr` or `mvr`.

    Returns
    -------
    DataFrame
        A row per variable and a column per component.

    Examples
    --------
    >>> from pyrstats import datasets, loadings, princomp
    >>> loadings(princomp("~ Income + Limit + Age", datasets.load("Credit"))).shape
    (3, 3)
    """
    if not hasattr(type(fit), "loadings"):
        hint = "; its loadings are fit.rotation" if hasattr(type(fit), "rotation") else ""
        raise TypeError(
            f"expected a fit from pcr, plsr or mvr, or from princomp; "
            f"got a {type(fit).__name__}{hint}"
        )
    return fit.loadings


def set_formatter[Table: pd.Series | pd.DataFrame](
    table: Table, format_values: Callable[[np.ndarray, list[str]], str]
) -> Table:
    """Make `table` print as `format_values(values, row_labels)` until its column count changes."""
    columns = table.shape[1:]

    def format_table(current: pd.Series | pd.DataFrame) -> str:
        if current.shape[1:] != columns:
            return repr(pd.DataFrame(current))
        return format_values(current.to_numpy(), format_row_labels(current.index))

    return set_print_style(table, format_table)


def format_loading_cells(
    values: np.ndarray, names: list[str] | None, titles: list[str], cutoff: float
) -> str:
    """Format `values` to 3 decimals, with blanks for those below `cutoff` in magnitude."""
    cells = np.array(format_numbers(r_round(values, 3)), object).reshape(values.shape)
    cells[np.abs(values) < cutoff] = " " * len(cells[0, 0])
    return f"\nLoadings:\n{format_matrix(cells, names, titles, quote=False)}"


def format_loadings(values: np.ndarray, names: list[str] | None, titles: list[str]) -> str:
    """Format `values` as R prints loadings, followed by their sums of squares."""
    squares = (values**2).sum(axis=0)
    totals = [squares, squares / len(values), (squares / len(values)).cumsum()]
    row_count = 3 if len(titles) > 1 else 2
    rows = ["SS loadings", "Proportion Var", "Cumulative Var"][:row_count]
    table = format_loading_cells(values, names, titles, LOADING_CUTOFF)
    return f"{table}\n\n{format_matrix(r_round(totals[:row_count], 3), rows, titles)}"
