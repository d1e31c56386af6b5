"""MASS's `lm.ridge`."""

import numpy as np

from pyrstats.linalg.least_squares import RANK_TOLERANCE, compute_column_norms, factorize_design
from pyrstats.models.fitting.observations import DataSource, NaAction
from pyrstats.models.fitting.problem import validate_single_response
from pyrstats.models.results.ridge import LmRidge
from pyrstats.runtime import thread_budget
from pyrstats.typing import Contrasts, Environment, Selector, TableLike, VectorLike
from pyrstats.validation import as_float_vector


def lm_ridge(
    formula: str,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    lambda_: VectorLike = 0,
    *,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
) -> LmRidge:
    """Fit ridge regressions on columns scaled to a root mean square of 1.

    Parameters
    ----------
    formula : str
        An R formula. The intercept is not penalized.
    data : DataFrame or mapping, optional
        The variables of the formula.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        The treatment of rows with an NA. The default is "na.omit".
    lambda_ : float or array-like, default 0
        The penalties on the sum of the squared coefficients.
    contrasts : mapping, optional
        The coding of factors, such as `{"Region": "contr.sum"}`.
    env : mapping, optional
        Constants and functions that the formula uses.

    Returns
    -------
    LmRidge
        The fits of all penalties.

    Examples
    --------
    >>> from pyrstats import datasets, lm_ridge
    >>> credit = datasets.load("Credit")
    >>> lm_ridge("Balance ~ Limit + Rating", credit, lambda_=[0, 1]).GCV.index.tolist()
    ['0', '1']
    """
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'y ~ x', not a {type(formula).__name__}")
    penalties = as_float_vector("lambda_", lambda_)
    if not len(penalties) or penalties.min() < 0:
        raise ValueError(f"lambda_ must have values of at least 0; got {penalties[penalties < 0]}")
    source = DataSource(formula, None, data, None, None, subset, na_action, contrasts, env)
    with thread_budget():
        model = source.build_model_data()
        x, names, intercept = model.x, model.design.column_names, int(model.design.intercept)
        y = validate_single_response(model) - (0 if model.offset is None else model.offset.ravel())
        _validate_columns(x, names, bool(intercept))
        # Without its first row and column, the factor is that of the centered data.
        factor = factorize_design(x, y, None, bool(intercept))[intercept:, intercept:]
        scales = compute_column_norms(factor[:, :-1]) / np.sqrt(len(y))
        coefficients, gcv, hkb, lw = _solve_ridge(
            factor[:, :-1] / scales, factor[:, -1], penalties, len(y), intercept
        )
    x_means, y_mean = (x.mean(axis=0), y.mean()) if intercept else (np.zeros(len(names)), np.nan)
    return LmRidge(
        list(names),
        coefficients,
        column_scales=scales,
        column_means=x_means,
        ym=float(y_mean),
        Inter=intercept,
        lambda_=penalties,
        gcv_scores=gcv,
        kHKB=hkb,
        kLW=lw,
        omitted_row_count=model.omitted.count,
    )


def _validate_columns(x: np.ndarray, names: list[str], intercept: bool) -> None:
    if not names:
        raise ValueError("formula must have at least one predictor")
    if (is_constant := (x == (x[0] if intercept else 0)).all(axis=0)).any():
        raise ValueError(f"{names[is_constant.argmax()]} is constant, so it cannot be scaled")


def _solve_ridge(
    x: np.ndarray, y: np.ndarray, penalties: np.ndarray, row_count: int, intercept: int
) -> tuple[np.ndarray, np.ndarray, float, float]:
    """Return the coefficients, the GCV scores, and the HKB and L-W penalties, by one SVD."""
    left, singular_values, right = np.linalg.svd(x, full_matrices=False)
    column_count, effects = x.shape[1], left.T @ y
    rank = np.sum(singular_values > RANK_TOLERANCE * singular_values[0])
    if rank < column_count and not penalties.all():
        raise ValueError(f"lambda_ must be above 0, as the {column_count} columns have rank {rank}")
    gains = singular_values[:, None] / (singular_values[:, None] ** 2 + penalties)
    coefficients = right.T @ (gains * effects[:, None])
    rss = np.sum((y[:, None] - x @ coefficients) ** 2, axis=0)
    gcv = rss / (row_count - singular_values @ gains) ** 2
    df_residual = row_count - column_count - intercept
    if rank < column_count or df_residual <= 0 or not effects.any():
        return coefficients, gcv, np.nan, np.nan
    numerator = (column_count - 2) * np.sum((y - left @ effects) ** 2) / df_residual
    hkb = numerator / np.sum((effects / singular_values) ** 2)
    return coefficients, gcv, float(hkb), float(numerator * row_count / (effects @ effects))
