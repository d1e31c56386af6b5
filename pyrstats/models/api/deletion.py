"""The effects of deleting each row on the fitted values and the coefficients."""

import numpy as np
import pandas as pd

from pyrstats.formula import model_data
from pyrstats.linalg.least_squares import (
    compute_unscaled_variances,
    factorize_design,
    solve_least_squares,
)
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.results.deletion import InfluenceMeasures, LmInfluence, RowDeletion
from pyrstats.models.results.model import Model
from pyrstats.results import make_unnamed_vector
from pyrstats.runtime import thread_budget
from pyrstats.typing import MatrixLike
from pyrstats.validation import reject_arguments, validate_bool


@reject_arguments("infl", "res")
def dffits(fit: Model) -> pd.Series:
    """Compute the change in each fitted value from deleting its row, in standard errors.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.

    Returns
    -------
    Series
        One value per row of positive weight.

    Examples
    --------
    >>> from pyrstats import datasets, dffits, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> dffits(fit).shape
    (400,)
    """
    deletion = RowDeletion(validate_model("dffits", fit))
    return deletion.attach_labels(deletion.compute_dffits())


@reject_arguments("infl")
def dfbeta(fit: Model) -> pd.DataFrame:
    """Compute the coefficients minus those of the fit without each row.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.

    Returns
    -------
    DataFrame
        A row per row of positive weight, and a column per independent column of the model.

    Examples
    --------
    >>> from pyrstats import datasets, dfbeta, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> dfbeta(fit).shape
    (400, 3)
    """
    deletion = RowDeletion(validate_model("dfbeta", fit))
    return deletion.label_matrix(deletion.compute_coefficient_changes(False), deletion.names, 0)


@reject_arguments("infl")
def dfbetas(fit: Model) -> pd.DataFrame:
    """Compute the changes in the coefficients from deleting each row, in standard errors.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.

    Returns
    -------
    DataFrame
        A row per row of positive weight, and a column per independent column of the model.

    Examples
    --------
    >>> from pyrstats import datasets, dfbetas, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> dfbetas(fit).shape
    (400, 3)
    """
    deletion = RowDeletion(validate_model("dfbetas", fit))
    return deletion.label_matrix(deletion.compute_coefficient_changes(True), deletion.names, 0)


@reject_arguments("infl", "res")
def covratio(fit: Model) -> pd.Series:
    """Compute the factor by which deleting each row changes the determinant of `vcov`.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.

    Returns
    -------
    Series
        One value per row of positive weight.

    Examples
    --------
    >>> from pyrstats import covratio, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> covratio(fit).shape
    (400,)
    """
    deletion = RowDeletion(validate_model("covratio", fit))
    return deletion.attach_labels(deletion.compute_covariance_ratios())


def influence(fit: Model, do_coef: bool = True) -> LmInfluence:
    """Compute the leverages, and the coefficients and residual deviation without each row.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.
    do_coef : bool, default True
        Whether to include the changes in the coefficients.

    Returns
    -------
    LmInfluence
        The diagnostics of the rows of positive weight.

    Examples
    --------
    >>> from pyrstats import datasets, influence, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> influence(fit).coefficients.shape
    (400, 3)
    """
    return LmInfluence(_validate_rows("influence", fit), validate_bool("do_coef", do_coef))


def influence_measures(fit: Model) -> InfluenceMeasures:
    """Tabulate the deletion diagnostics, and mark the influential rows.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.

    Returns
    -------
    InfluenceMeasures
        The table. Its `summary` shows only the influential rows.

    Examples
    --------
    >>> from pyrstats import datasets, influence_measures, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> influence_measures(fit).infmat.shape
    (400, 7)
    """
    if not _validate_rows("influence_measures", fit).df_residual:
        raise ValueError("influence_measures() needs a model with residual degrees of freedom")
    return InfluenceMeasures(fit)


def _validate_rows(function_name: str, fit: Model) -> Model:
    if validate_model(function_name, fit).observations is None:
        raise ValueError(f"{function_name}() needs the rows, but the fit stores only summaries")
    return fit


def hat(x: MatrixLike, intercept: bool = True) -> pd.Series:
    """Compute the leverages of a design matrix. For a fit, use `hatvalues`.

    Parameters
    ----------
    x : array-like
        The matrix, or one column.
    intercept : bool, default True
        Whether to add a column of ones.

    Returns
    -------
    Series
        The diagonal of the hat matrix.

    Examples
    --------
    >>> from pyrstats import datasets, hat
    >>> credit = datasets.load("Credit")
    >>> round(float(hat(credit[["Income", "Limit"]]).sum()), 6)
    3.0
    """
    intercept = validate_bool("intercept", intercept)
    if isinstance(x, str | Model):
        raise TypeError(f"x must be a matrix, not a {type(x).__name__}; for a fit, use hatvalues")
    data = model_data(x, needs_response=False, accept_sparse=False)
    with thread_budget():
        factor = factorize_design(data.x, np.zeros(len(data.x)), None, intercept)
        solution = solve_least_squares(factor, intercept=intercept)
        leverages = compute_unscaled_variances(data.x, solution, intercept)
    return make_unnamed_vector(leverages, data.index)
