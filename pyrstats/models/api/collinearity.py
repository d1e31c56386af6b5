"""`cor` and `vif`: correlations and variance inflation factors."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np
import pandas as pd

from pyrstats.formula.matrices import as_predictor_matrix
from pyrstats.formula.syntax.parser import parse_expression
from pyrstats.formula.syntax.tree import find_variable_names
from pyrstats.linalg import merge_factors
from pyrstats.linalg.least_squares import compute_column_norms
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.fitting.correlation import compute_correlations
from pyrstats.models.results.model import Model
from pyrstats.results import (
    make_labeled_column,
    make_labeled_frame,
    make_labeled_matrix,
    make_named_vector,
    make_unnamed_vector,
)
from pyrstats.runtime import warn
from pyrstats.typing import MatrixLike
from pyrstats.validation import get_shared_index, validate_choice

_GVIF_COLUMNS = ["GVIF", "Df", "GVIF^(1/(2*Df))"]
_USE_CHOICES = ("everything", "all.obs", "complete.obs", "na.or.complete", "pairwise.complete.obs")


@overload
def cor(x: MatrixLike, y: None = None, use: str = ..., method: str = ...) -> pd.DataFrame: ...
@overload
def cor(x: MatrixLike, y: MatrixLike, use: str = ..., method: str = ...) -> Any: ...
def cor(
    x: MatrixLike, y: MatrixLike | None = None, use: str = "everything", method: str = "pearson"
) -> float | pd.Series | pd.DataFrame:
    """Compute the correlations among the columns of `x`, or between those of `x` and `y`.

    Parameters
    ----------
    x : array-like
        A numeric vector, matrix or data frame.
    y : array-like, optional
        A second one with the same rows. It is required if `x` is a vector.
    use : str, default "everything"
        The treatment of an NA. It propagates ("everything"), raises an error ("all.obs"), or
        removes its row from all pairs ("complete.obs", "na.or.complete") or from the affected pairs
        ("pairwise.complete.obs").
    method : {"pearson", "kendall", "spearman"}, default "pearson"
        The correlation coefficient.

    Returns
    -------
    float, Series or DataFrame
        A float for two vectors, a Series for a matrix `x` and a vector `y`, else a frame.

    Examples
    --------
    >>> from pyrstats import cor, datasets
    >>> credit = datasets.load("Credit")
    >>> round(cor(credit["Income"], credit["Limit"]), 3)
    0.792
    """
    return apply_to_column_pairs(compute_correlations, x, y, use, method)


def apply_to_column_pairs(
    compute: Callable[..., np.ndarray], x: MatrixLike, y: MatrixLike | None, use: str, method: str
) -> float | pd.Series | pd.DataFrame:
    """Validate the arguments of `cor` or `cov`, and label the matrix that `compute` returns."""
    use = validate_choice("use", use, _USE_CHOICES)
    method = validate_choice("method", method, ("pearson", "kendall", "spearman"))
    get_shared_index(x=x, y=y)
    x_values, x_names = _validate_matrix(x, "x")
    if y is None:
        if _is_vector(x):
            raise ValueError("supply both x and y, or a matrix as x")
        values = compute(x_values, None, use, method)
        return make_labeled_matrix(values, x_names, x_names)
    y_values, y_names = _validate_matrix(y, "y")
    if len(x_values) != len(y_values):
        raise ValueError(f"x has {len(x_values)} rows, but y has {len(y_values)}")
    values = compute(x_values, y_values, use, method)
    if _is_vector(x) and _is_vector(y):
        return float(values[0, 0])
    if _is_vector(y):
        return make_labeled_column(values[:, 0], x_names, None)
    return make_labeled_matrix(values, None if _is_vector(x) else x_names, y_names)


def _is_vector(value: Any) -> bool:
    return np.ndim(value) == 1


def _validate_matrix(value: Any, name: str) -> tuple[np.ndarray, list[str] | None]:
    matrix = as_predictor_matrix(value, name)
    if not isinstance(matrix.values, np.ndarray):
        raise TypeError(f"{name} is sparse; call .toarray()")
    if matrix.values.size == 0:
        raise ValueError(f"{name} is empty")
    return matrix.values, matrix.names


def vif(fit: Model, type: str = "terms") -> pd.Series | pd.DataFrame:
    """Compute the variance inflation factor of each term, as R's car package does.

    Parameters
    ----------
    fit : Lm or Glm
        A full-rank model with at least two terms.
    type : {"terms", "predictor"}, default "terms"
        "predictor" gives a factor per variable of an unweighted lm, for all terms that involve only
        that variable and those with which it interacts.

    Returns
    -------
    Series or DataFrame
        The factors. If a term has several columns, a frame of generalized factors (Fox and Monette
        1992), whose last column is comparable between terms of different sizes.

    Examples
    --------
    >>> from pyrstats import datasets, lm, vif
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> vif(fit).round(2).tolist()
    [2.68, 2.68]
    """
    blocks, solution = validate_model("vif", fit).columns.blocks, fit.solution
    by_predictor = validate_choice("type", type, ("terms", "predictor")) == "predictor"
    if not solution.is_full_rank:
        name = fit.columns.names[int(solution.independent_mask.argmin())]
        raise ValueError(f"there are aliased coefficients in the model, such as that of {name}")
    if len(blocks) < 2:
        raise ValueError("model contains fewer than 2 terms")
    if not fit.columns.intercept:
        warn("No intercept: vifs may not be sensible.")
    fit.warn_if_perfect_fit()
    if by_predictor and fit.working_weights is None:
        return _compute_predictor_factors(fit)
    if by_predictor:
        warn("type='predictor' is available only for unweighted linear models; using type='terms'")
    table = _compute_inflation(fit, list(blocks.values()))
    if (table[:, 1] == 1).all():
        return make_named_vector(table[:, 0], list(blocks))
    return make_labeled_matrix(table, list(blocks), _GVIF_COLUMNS)


def _compute_inflation(fit: Model, blocks: list[np.ndarray]) -> np.ndarray:
    """Return a row of `_GVIF_COLUMNS` for each of the column index arrays `blocks`."""
    solution = fit.solution
    # With A = solution.inverse, the covariance is A A'. That of the slopes is the inverse of C'C,
    # where C = centered.
    centered = solution.r_factor[fit.columns.intercept :]
    log_volumes = [
        _compute_log_volume(centered[:, block]) + _compute_log_volume(solution.inverse[block].T)
        for block in blocks
    ]
    factors = np.exp(2 * np.array(log_volumes))
    df = np.array([len(block) for block in blocks])
    return np.column_stack([factors, df, factors ** (0.5 / df)])


def _compute_predictor_factors(fit: Model) -> pd.Series | pd.DataFrame:
    variables = {
        label: find_variable_names(parse_expression(term.text))
        for label, term in fit.columns.terms.items()
    }
    predictors = list(dict.fromkeys(name for names in variables.values() for name in names))
    blocks, partners, others = [], [], []
    for predictor in predictors:
        related = {
            name: None for names in variables.values() if predictor in names for name in names
        }
        labels = [label for label, names in variables.items() if related.keys() >= set(names)]
        blocks.append(np.concatenate([fit.columns.blocks[label] for label in labels]))
        partners.append(", ".join(name for name in related if name != predictor) or "--  ")
        others.append(", ".join(name for name in predictors if name not in related) or "--  ")
    table = _compute_inflation(fit, blocks)
    if (table[:, 1] == 1).all():
        return make_unnamed_vector(table[:, 0], predictors)
    columns = dict(zip(_GVIF_COLUMNS, table.T, strict=True))
    relations = {"Interacts With": partners, "Other Predictors": others}
    return make_labeled_frame(columns | relations, predictors)


def _compute_log_volume(columns: np.ndarray) -> float:
    """Return half the log determinant of the cross-products of `columns`."""
    diagonal = (
        compute_column_norms(columns)
        if columns.shape[1] == 1
        else merge_factors([columns]).diagonal()
    )
    return float(np.log(np.abs(diagonal)).sum())
