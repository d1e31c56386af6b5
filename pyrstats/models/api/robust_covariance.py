"""Heteroscedasticity-consistent covariances (Zeileis 2004, 2006), and Wald tests with them."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.models.api.accessors import validate_model
from pyrstats.models.results.coefficient_tests import CoefTest
from pyrstats.models.results.design_basis import compute_design_basis
from pyrstats.models.results.diagnostics import Influence
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.p_values import compute_t_p_value
from pyrstats.results import make_labeled_matrix
from pyrstats.runtime import limit_blas, warn
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    get_shared_index,
    validate_bool,
    validate_choice,
    validate_number,
)

type Covariance = MatrixLike | Callable[..., MatrixLike]

# The power of 1 - h that divides a squared residual, from the leverages over their mean.
_EXPONENTS: dict[str, Callable[[np.ndarray], Any]] = {
    "HC2": lambda ratios: 1,
    "HC3": lambda ratios: 2,
    "HC4": lambda ratios: np.minimum(ratios, 4),
    "HC4m": lambda ratios: np.minimum(ratios, 1) + np.minimum(ratios, 1.5),
    "HC5": lambda ratios: np.minimum(ratios, max(4, 0.7 * ratios.max())) / 2,
}


@limit_blas
def vcovHC(
    x: Model,
    type: str = "HC3",
    omega: VectorLike | Callable[..., VectorLike] | None = None,
    sandwich: bool = True,
) -> pd.DataFrame:
    """Estimate the covariance of the coefficients under heteroscedasticity, as R's sandwich does.

    Parameters
    ----------
    x : Lm or Glm
        The fitted model.
    type : str, default "HC3"
        "HC0" (or "HC") for White's estimator, a correction of it ("HC1", "HC2", "HC3", "HC4",
        "HC4m", "HC5"), or "const" for a constant variance of the residuals times their weights.
    omega : array-like or callable, optional
        The variance of each row, or a function of `(residuals, diaghat, df)` that returns it. It
        replaces `type`.
    sandwich : bool, default True
        If False, return only the middle factor, X' diag(omega) X / n.

    Returns
    -------
    DataFrame
        A row and a column per coefficient that is not aliased.

    Examples
    --------
    >>> from pyrstats import datasets, lm, vcovHC
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> round(float(vcovHC(fit).loc["wt", "wt"]), 4)
    0.5906
    """
    fit, sandwich = validate_model("vcovHC", x), validate_bool("sandwich", sandwich)
    type = validate_choice("type", type, ("const", "HC", "HC0", "HC1", *_EXPONENTS))
    if fit.df_residual == 0:
        raise ValueError("vcovHC() needs a model with residual degrees of freedom; x has 0")
    fit.warn_if_perfect_fit()
    rows, solution = fit.fitted_rows.positive_weight_mask, fit.solution
    scores, dispersion = _compute_scores(fit)
    if omega is None:
        variances = _estimate_variances(fit, scores[rows], type)
    else:
        if callable(omega):
            omega = omega(scores[rows], Influence(fit).hat[rows], fit.df_residual)
        get_shared_index(x=fit.y[rows], omega=omega)
        variances = as_float_vector(
            "omega", omega, None if np.asarray(omega).ndim == 0 else fit.nobs
        )
        if (variances < 0).any():
            raise ValueError(f"omega must not be negative; got {variances.min():g}")
    basis = compute_design_basis(fit)
    basis = basis if rows.all() else basis[rows]
    basis *= np.sqrt(variances)[:, None]
    mask = solution.independent_mask
    if sandwich:
        transform = dispersion * solution.inverse[mask]
    else:
        transform = solution.r_factor[:, mask].T / np.sqrt(fit.nobs)
    names = fit.columns.index[mask]
    return make_labeled_matrix(transform @ (basis.T @ basis) @ transform.T, names, names)


def _compute_scores(fit: Model) -> tuple[np.ndarray, float]:
    """Return the factors of the rows of X in the estimating functions, and their dispersion."""
    if not isinstance(fit, Glm):
        residuals, weights = fit.compute_weighted_residuals("pearson"), fit.working_weights
        return residuals if weights is None else residuals * np.sqrt(weights), 1.0
    scores = fit.problem.compute_working_residuals(fit.eta) * fit.working_weights
    dispersion = 1.0 if fit.test_df == np.inf else scores @ scores / fit.working_weights.sum()
    return scores / dispersion, dispersion


def _estimate_variances(fit: Model, scores: np.ndarray, type: str) -> np.ndarray:
    if type == "const":
        return np.full(fit.nobs, scores @ scores / fit.df_residual)
    if type not in _EXPONENTS:
        return scores**2 * (fit.nobs / fit.df_residual if type == "HC1" else 1)
    influence, rows = Influence(fit), fit.fitted_rows.positive_weight_mask
    if influence.hat.max() == 1:
        label = fit.fitted_rows.labels.index[int(influence.hat.argmax())]
        warn(f"{type} covariances are NaN because row {label} has leverage 1; see type='HC1'")
    exponents = _EXPONENTS[type](influence.hat[rows] * fit.nobs / fit.rank)
    return scores**2 / influence.one_minus_hat[rows] ** exponents


def resolve_covariance(fit: Model, vcov: Any, **options: Any) -> pd.DataFrame:
    """Return the argument `vcov` as a frame over the coefficients of `fit` that it covers."""
    if options and not callable(vcov):
        raise TypeError(f"{next(iter(options))}= requires a function as vcov")
    matrix = fit.vcov() if vcov is None else vcov(fit, **options) if callable(vcov) else vcov
    values, names = np.asarray(matrix, dtype=float), fit.columns.index
    if values.shape == (fit.rank, fit.rank):
        names = names[fit.solution.independent_mask]
    if values.shape != (len(names), len(names)):
        raise ValueError(f"vcov must have shape {(fit.rank, fit.rank)}; got {values.shape}")
    if (values.diagonal() < 0).any():
        raise ValueError(f"vcov has a negative variance, {np.nanmin(values.diagonal()):g}")
    if not isinstance(matrix, pd.DataFrame) or matrix.columns.equals(names):
        return pd.DataFrame(values, names, names)
    if not set(matrix.index) == set(matrix.columns) == set(names):
        raise ValueError(f"vcov must have the labels {list(names)}; got {list(matrix.columns)}")
    return matrix.loc[names, names]


def coeftest(
    x: Model, vcov: Covariance | None = None, df: float | None = None, **options: Any
) -> CoefTest:
    """Test each coefficient with a given covariance matrix, as R's lmtest package does.

    Parameters
    ----------
    x : Lm or Glm
        The fitted model.
    vcov : DataFrame, array or callable, optional
        The covariance of the coefficients, or a function of `x` that returns it, such as `vcovHC`.
    df : float, optional
        The degrees of freedom; 0 or infinity gives z tests. By default, the residual degrees of
        freedom for an lm, and infinity for a glm.
    **options
        Arguments of the function `vcov`.

    Returns
    -------
    CoefTest
        A frame of the estimates, standard errors, statistics and p-values.

    Examples
    --------
    >>> from pyrstats import coeftest, datasets, lm, vcovHC
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> coeftest(fit, vcovHC, type="HC1")["Std. Error"].round(3).tolist()
    [2.037, 0.651, 0.007]
    """
    fit = validate_model("coeftest", x)
    if df is None:
        df = np.inf if isinstance(fit, Glm) else fit.df_residual
    elif df != np.inf:
        df = validate_number("df", df, minimum=0)
    df, covariance = df or np.inf, resolve_covariance(fit, vcov, **options)
    estimates = fit.estimates
    if len(covariance) < len(estimates):
        estimates = estimates[fit.solution.independent_mask]
    errors, letter = np.sqrt(np.diag(covariance)), "z" if df == np.inf else "t"
    with np.errstate(divide="ignore", invalid="ignore"):
        statistics = estimates / errors
    values = np.column_stack([estimates, errors, statistics, compute_t_p_value(statistics, df)])
    names = ["Estimate", "Std. Error", f"{letter} value", f"Pr(>|{letter}|)"]
    table = CoefTest(values, covariance.index.copy(), names)
    object.__setattr__(table, "df", df)
    return table
