"""Tests of residuals for heteroscedasticity and outliers, from R's lmtest and car packages."""

from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula import RowLabels, model_data
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.parser import parse_expression
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.linalg.least_squares import RANK_TOLERANCE, factorize_design, solve_least_squares
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.influence import rstudent
from pyrstats.models.api.regression import lm
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.model import Model
from pyrstats.models.results.refitting import resolve_source
from pyrstats.models.results.residual_tests import ChisqTest, OutlierTest
from pyrstats.models.solver.p_values import compute_chisq_p_value, compute_t_p_value
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import RowValues, TableLike, VectorLike
from pyrstats.validation import get_shared_index, validate_bool, validate_integer, validate_number


def validate_residuals(function_name: str, fit: Any, minimum_df: int = 1) -> Model:
    """Return `fit` if it has `minimum_df` residual degrees of freedom and nonzero residuals."""
    model = validate_model(function_name, fit)
    if model.df_residual < minimum_df or model.deviance == 0:
        raise ValueError(
            f"{function_name}() needs nonzero residuals with at least {minimum_df} degrees of "
            f"freedom; the deviance is {model.deviance:g} on {model.df_residual}"
        )
    model.warn_if_perfect_fit()
    return model


def resolve_linear_model(
    function_name: str, formula: Any, data: Any, weights: Any = None, minimum_df: int = 1
) -> tuple[Model, str]:
    """Return the lm that lmtest tests for the argument `formula`, and the text of `data:`."""
    if isinstance(formula, str):
        fit = lm(formula, data=data, weights=weights)
        return validate_residuals(function_name, fit, minimum_df), formula
    if weights is not None:
        raise ValueError("weights= requires a formula; a fitted model has its own weights")
    if isinstance(formula, Glm):
        if not formula.family.is_linear:
            warn(f"{function_name}() tests the least-squares fit of the glm's formula, as in R")
        rows = formula.fitted_rows
        linear_fit = Lm.from_observations(formula.call, formula.columns, rows, RANK_TOLERANCE)
        formula = linear_fit.with_source(formula.source)
    return validate_residuals(function_name, formula, minimum_df), "fit"


def encode_on_fitted_rows(
    fit: Model, name: str, formula: Any, data: Any
) -> tuple[np.ndarray, bool]:
    """Return the columns of the argument `name` on the rows of `fit`, and its intercept flag."""
    if not isinstance(formula, str) or "~" not in formula:
        raise TypeError(f"{name} must be a formula such as '~ z'; got {formula!r}")
    source = resolve_source(fit, data)
    encoded = model_data(
        formula,
        data=source.data,
        env=source.env,
        subset=fit.fitted_rows.row_indices,
        needs_response=False,
    )
    if missing_count := len(fit.fitted_rows.y) - len(encoded.x):
        raise ValueError(f"{name} has an NA in {missing_count} of the fitted rows")
    return encoded.x, encoded.design.intercept


def _compute_variance_score(
    fit: Model, x: np.ndarray, intercept: bool, studentize: bool
) -> tuple[float, int, float]:
    """Regress the squared Pearson residuals on `x`. Return the statistic, its df and p-value."""
    squares, mask = (
        fit.compute_weighted_residuals("pearson") ** 2,
        fit.fitted_rows.positive_weight_mask,
    )
    if not mask.all():
        x, squares = x[mask], squares[mask]
    deviations = squares / squares.mean() - 1
    with thread_budget():
        factor = factorize_design(x, deviations, None, intercept)
        solution = solve_least_squares(factor, RANK_TOLERANCE, intercept)
    if solution.rank < 2:
        raise ValueError("the model of the variance needs an intercept and a nonconstant regressor")
    statistic = np.sum(solution.effects**2) / (np.mean(deviations**2) if studentize else 2)
    df = solution.rank - 1
    return float(statistic), df, float(compute_chisq_p_value(statistic, df))


def bptest(
    formula: Model | str,
    varformula: str | None = None,
    studentize: bool = True,
    data: TableLike | None = None,
    weights: RowValues | None = None,
) -> Htest:
    """Test for heteroscedasticity (Breusch and Pagan 1979), as R's lmtest package does.

    Parameters
    ----------
    formula : Lm or str
        The fitted model, or its formula.
    varformula : str, optional
        The regressors of the variance, such as `"~ z"`. By default, those of the model.
    studentize : bool, default True
        Whether to use Koenker's statistic, which does not assume normal errors.
    data : DataFrame or mapping, optional
        The variables of the formulas. By default, the data of the fitted model.
    weights : array-like or str, optional
        The weights for a formula. The test is of the Pearson residuals.

    Returns
    -------
    Htest
        The chi-squared test.

    Examples
    --------
    >>> from pyrstats import bptest, datasets, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> round(bptest(fit).p_value, 4)
    0.6438
    """
    studentize = validate_bool("studentize", studentize)
    fit, data_name = resolve_linear_model("bptest", formula, data, weights)
    design = fit.fitted_rows.x, fit.columns.intercept
    if varformula is not None:
        design = encode_on_fitted_rows(fit, "varformula", varformula, data)
    statistic, df, p_value = _compute_variance_score(fit, *design, studentize)
    method = "studentized " * studentize + "Breusch-Pagan test"
    return Htest(method, data_name, p_value, {"BP": statistic}, {"df": df})


def ncvTest(
    model: Model, var_formula: str | None = None, *, data: TableLike | None = None
) -> ChisqTest:
    """Test for non-constant error variance (Cook and Weisberg 1983), as R's car package does.

    Parameters
    ----------
    model : Lm
        The fitted model.
    var_formula : str, optional
        The regressors of the variance, such as `"~ z"`. By default, the fitted values.
    data : DataFrame or mapping, optional
        The data of the fit, with the variables of `var_formula`.

    Returns
    -------
    ChisqTest
        The score test.

    Examples
    --------
    >>> from pyrstats import datasets, lm, ncvTest
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> round(ncvTest(fit).p, 4)
    0.4024
    """
    if isinstance(validate_residuals("ncvTest", model), Glm):
        raise TypeError("ncvTest() needs an lm, not a Glm")
    if var_formula is None:
        fitted = model.fitted().dropna().to_numpy()[:, None]
        return ChisqTest("~ fitted.values", *_compute_variance_score(model, fitted, True, False))
    x, _ = encode_on_fitted_rows(model, "var_formula", var_formula, data)
    text = "~ " + deparse(parse_expression(var_formula.partition("~")[2]))
    return ChisqTest(text, *_compute_variance_score(model, x, True, False))


def outlierTest(
    model: Model,
    cutoff: float = 0.05,
    n_max: float = 10,
    order: bool = True,
    labels: VectorLike | None = None,
) -> OutlierTest:
    """Test each row for a mean shift, with Bonferroni's adjustment, as R's car package does.

    Parameters
    ----------
    model : Lm or Glm
        The fitted model. An lm has t tests, and a glm has normal tests.
    cutoff : float, default 0.05
        The largest adjusted p-value to report. It may be infinite.
    n_max : int, default 10
        The maximum number of rows to report. It may be infinite.
    order : bool, default True
        Whether to sort the rows by p-value.
    labels : array-like, optional
        A label for each value of `rstudent(model)`. By default, its index.

    Returns
    -------
    OutlierTest
        The significant rows, or else the row with the largest absolute studentized residual.

    Examples
    --------
    >>> from pyrstats import datasets, lm, outlierTest
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> outlierTest(fit).signif
    False
    """
    residuals = rstudent(validate_residuals("outlierTest", model, minimum_df=2))
    order = validate_bool("order", order)
    cutoff = np.inf if cutoff == np.inf else validate_number("cutoff", cutoff, minimum=0)
    max_count = None if n_max == np.inf else validate_integer("n_max", n_max, minimum=1)
    if labels is not None:
        get_shared_index(model=residuals, labels=labels)
        if np.shape(np.asarray(labels)) != residuals.shape:
            raise ValueError(f"labels must have {len(residuals)} values, one per residual")
        residuals = residuals.set_axis(pd.Index(np.asarray(labels)))
    residuals = residuals.dropna()
    values = residuals.to_numpy()
    df = np.inf if isinstance(model, Glm) else model.df_residual - 1
    # The p-value decreases with the magnitude, so only the largest values need one.
    indices = np.argsort(-np.abs(values), kind="stable")[: max_count if order else None]
    if not order:
        indices.sort()
    p_values = compute_t_p_value(values[indices], df)
    adjusted = len(values) * p_values
    table = np.column_stack([values[indices], p_values, adjusted])
    reported = np.flatnonzero(adjusted <= cutoff)[:max_count]
    is_significant = len(reported) > 0
    if not is_significant:
        reported = p_values.argmin(keepdims=True)
    row_labels = RowLabels.from_index(residuals.index[indices[reported]], len(reported))
    return OutlierTest(table[reported], row_labels, is_significant, cutoff)
