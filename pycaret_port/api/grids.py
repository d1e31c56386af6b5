"""`expand_grid`: all combinations of tuning parameter values."""

from collections.abc import Mapping

import pandas as pd

from pycaret_port.fitting import grids
from pyrstats.typing import VectorLike


def expand_grid(
    columns: Mapping[str, VectorLike] | None = None, /, **named: VectorLike
) -> pd.DataFrame:
    """Build a table of all combinations, with the first column varying fastest, as in R.

    Parameters
    ----------
    columns : mapping, optional
        The values of each column, by name.
    **named : vector
        More columns. `lambda_` becomes the column `lambda`.

    Returns
    -------
    DataFrame
        A row for each combination.

    Examples
    --------
    >>> from pycaret_port import expand_grid
    >>> expand_grid(alpha=[0, 1], lambda_=[0.1, 1])
      alpha lambda
    0     0    0.1
    1     1    0.1
    2     0    1.0
    3     1    1.0
    """
    columns = {
        grids.to_r_name(name): values for name, values in {**(columns or {}), **named}.items()
    }
    grid = {name: grids.validate_column(name, values) for name, values in columns.items()}
    return grids.TuningFrame(grids.build_combinations(grid))
