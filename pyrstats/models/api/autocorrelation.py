"""Durbin-Watson tests, from R's lmtest and car packages."""

from typing import Any, overload

import numpy as np
import pandas as pd

from pyrstats.generics import dispatch
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.models.api.residual_tests import (
    encode_on_fitted_rows,
    resolve_linear_model,
    validate_residuals,
)
from pyrstats.models.results.design_basis import compute_design_basis
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.results.residual_tests import DurbinWatsonTest
from pyrstats.models.solver.durbin_watson import (
    compute_exact_tails,
    compute_normal_tails,
    compute_statistics,
)
from pyrstats.results import Result, make_unnamed_vector
from pyrstats.rng import rnorm
from pyrstats.rng.sampling import sample_int
from pyrstats.runtime import limit_blas
from pyrstats.typing import TableLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    get_shared_index,
    validate_bool,
    validate_choice,
    validate_integer,
)

_RELATIONS = {"greater": "greater than", "two.sided": "not", "less": "less than"}
_BLOCK_SIZE = 2**18
# The exact p-value takes cubic time and quadratic memory.
_MAX_EXACT_ROW_COUNT = 5000


@limit_blas
def dwtest(
    formula: Model | str,
    order_by: VectorLike | str | None = None,
    alternative: str = "greater",
    *,
    exact: bool | None = None,
    data: TableLike | None = None,
) -> Htest:
    """Test for autocorrelated errors by Durbin and Watson's statistic, as R's lmtest package does.

    Parameters
    ----------
    formula : Lm or str
        An unweighted fitted model, or its formula.
    order_by : array-like or str, optional
        The time of each fitted row, or a formula such as `"~ z"`. By default, the row order.
    alternative : {"greater", "two.sided", "less"}, default "greater"
        The relation of the autocorrelation to 0.
    exact : bool, optional
        Whether to compute the exact p-value instead of a normal approximation. By default, True
        for fewer than 100 rows.
    data : DataFrame or mapping, optional
        The variables of the formulas. By default, the data of the fitted model.

    Returns
    -------
    Htest
        The test.

    Examples
    --------
    >>> from pyrstats import datasets, dwtest, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> round(dwtest(fit).p_value, 4)
    0.0206
    """
    alternative = validate_choice("alternative", alternative, _RELATIONS)
    exact = None if exact is None else validate_bool("exact", exact)
    fit, data_name = resolve_linear_model("dwtest", formula, data, minimum_df=2)
    if fit.working_weights is not None and (fit.working_weights != 1).any():
        raise ValueError("weighted regressions are not supported")
    if exact and fit.nobs > _MAX_EXACT_ROW_COUNT:
        raise ValueError(f"exact=True allows {_MAX_EXACT_ROW_COUNT} rows; the fit has {fit.nobs}")
    residuals, basis = fit.compute_weighted_residuals("pearson"), compute_design_basis(fit)
    if order_by is not None:
        order = np.argsort(_resolve_times(fit, order_by, data), kind="stable")
        residuals, basis = residuals[order], basis[order]
    statistic = compute_statistics(residuals, 1).item()
    is_exact = fit.nobs < 100 if exact is None else exact
    lower, upper = (compute_exact_tails if is_exact else compute_normal_tails)(statistic, basis)
    p_value = {"greater": lower, "less": upper, "two.sided": 2 * min(lower, upper)}[alternative]
    hypothesis = f"true autocorrelation is {_RELATIONS[alternative]} 0"
    return Htest("Durbin-Watson test", data_name, p_value, {"DW": statistic}, {}, hypothesis)


def _resolve_times(fit: Model, order_by: Any, data: Any) -> np.ndarray:
    if not isinstance(order_by, str):
        get_shared_index(fit=fit.y, order_by=order_by)
        return as_float_vector("order_by", order_by, fit.nobs)
    x, _ = encode_on_fitted_rows(fit, "order_by", order_by, data)
    if x.shape[1] != 1:
        raise ValueError(f"order_by must have one column; {order_by!r} has {x.shape[1]}")
    return x[:, 0]


@overload
def durbinWatsonTest(
    model: Model,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: str = "resample",
    alternative: str = "two.sided",
) -> DurbinWatsonTest: ...
@overload
def durbinWatsonTest(model: VectorLike, max_lag: int = 1) -> pd.Series: ...
@limit_blas
def durbinWatsonTest(
    model: Any,
    max_lag: int = 1,
    simulate: bool = True,
    reps: int = 1000,
    method: str = "resample",
    alternative: str = "two.sided",
) -> DurbinWatsonTest | pd.Series:
    """Compute Durbin-Watson statistics with bootstrap p-values, as R's car package does.

    Parameters
    ----------
    model : Lm, Glm or array-like
        The fitted model, or a vector of residuals.
    max_lag : int, default 1
        The largest lag.
    simulate : bool, default True
        Whether to compute p-values. They equal R's after the same seed.
    reps : int, default 1000
        The number of bootstrap replications.
    method : {"resample", "normal"}, default "resample"
        The source of the errors: the residuals, or a normal distribution.
    alternative : {"two.sided", "positive", "negative"}, default "two.sided"
        The sign of the autocorrelation. A one-sided test requires `max_lag=1`.

    Returns
    -------
    DurbinWatsonTest or Series
        The tests for a model, or only the statistics for a vector.

    Examples
    --------
    >>> from pyrstats import datasets, durbinWatsonTest, lm, set_seed
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> set_seed(1)
    >>> durbinWatsonTest(fit).p.round(3).tolist()
    [0.062]
    """
    simulate, reps = validate_bool("simulate", simulate), validate_integer("reps", reps, minimum=1)
    method = validate_choice("method", method, ("resample", "normal"))
    alternative = validate_choice("alternative", alternative, ("two.sided", "positive", "negative"))
    is_model = isinstance(model, Result)
    fit = validate_residuals("durbinWatsonTest", model) if is_model else None
    values = model if fit is None else dispatch("residuals", fit)
    residuals = as_float_vector("residuals", values)
    max_lag = validate_integer("max_lag", max_lag, minimum=1, maximum=len(residuals) - 1)
    statistics = compute_statistics(residuals, max_lag)
    if not is_model:
        if (reps, method, alternative) != (1000, "resample", "two.sided"):
            raise ValueError("reps=, method= and alternative= require a model, not residuals")
        return make_unnamed_vector(statistics)
    if max_lag > 1 and alternative != "two.sided":
        raise ValueError(f"alternative={alternative!r} requires max_lag=1; got {max_lag}")
    products = [residuals[lag:] @ residuals[:-lag] for lag in range(1, max_lag + 1)]
    correlations = np.array(products) / (residuals @ residuals)
    if not simulate:
        return DurbinWatsonTest(correlations, statistics)
    simulated = _simulate_statistics(model, residuals, max_lag, reps, method)
    upper = (simulated > statistics[:, None]).mean(axis=1)
    lower = (simulated < statistics[:, None]).mean(axis=1)
    p_values = {"positive": lower, "negative": upper, "two.sided": 2 * np.minimum(upper, 1 - upper)}
    return DurbinWatsonTest(correlations, statistics, p_values[alternative], alternative)


def _simulate_statistics(
    fit: Model, residuals: np.ndarray, max_lag: int, reps: int, method: str
) -> np.ndarray:
    """Return the statistics of unweighted refits to simulated errors, with a row per lag."""
    basis, row_count = compute_design_basis(fit), len(residuals)
    if fit.working_weights is not None:
        basis = np.linalg.qr(basis).Q
    block_length, blocks = max(1, _BLOCK_SIZE // row_count), []
    for start in range(0, reps, block_length):
        count = min(block_length, reps - start) * row_count
        if method == "resample":
            errors = residuals[sample_int(row_count, count, replace=True)]
        else:
            errors = rnorm(count, 0, np.sqrt(fit.dispersion))
        errors = errors.reshape(-1, row_count)
        if isinstance(fit, Glm):  # The means of a glm are not in the span of its design.
            errors = errors + fit.family.linkinv(fit.eta)
        blocks.append(compute_statistics(errors - errors @ basis @ basis.T, max_lag))
    return np.hstack(blocks)
