"""`cov`: covariances, with the arguments and labels of `cor`."""

from typing import Any, overload

import pandas as pd

from pyrstats.models.api.collinearity import apply_to_column_pairs
from pyrstats.models.fitting.correlation import compute_covariances
from pyrstats.typing import MatrixLike


@overload
def cov(x: MatrixLike, y: None = None, use: str = ..., method: str = ...) -> pd.DataFrame: ...
@overload
def cov(x: MatrixLike, y: MatrixLike, use: str = ..., method: str = ...) -> Any: ...
def cov(
    x: MatrixLike, y: MatrixLike | None = None, use: str = "everything", method: str = "pearson"
) -> float | pd.Series | pd.DataFrame:
    """Compute the covariances among the columns of `x`, or between those of `x` and `y`.

    `from pyrstats import *` omits this name, because NumPy's `cov` takes variables as rows.

    Parameters
    ----------
    x : array-like
        A numeric vector, matrix or data frame.
    y : array-like, optional
        A second one with the same rows. It is required if `x` is a vector.
    use : str, default "everything"
        The treatment of an NA, as in `cor`. "pairwise.complete.obs" requires `method="pearson"`.
    method : {"pearson", "kendall", "spearman"}, default "pearson"
        The covariance of the values, the sum over ordered pairs of rows of the products of the
        signs of their differences, or the covariance of the ranks.

    Returns
    -------
    float, Series or DataFrame
        A float for two vectors, a Series for a matrix `x` and a vector `y`, else a frame.

    Examples
    --------
    >>> from pyrstats import cov
    >>> cov([1, 2, 3], [2, 4, 9])
    3.5
    """
    return apply_to_column_pairs(compute_covariances, x, y, use, method)
