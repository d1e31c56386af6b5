"""Leverage, standardized and studentized residuals, and Cook's distance."""

from typing import overload

import numpy as np
import pandas as pd

from pyrstats.models.api.accessors import validate_model
from pyrstats.models.results.diagnostics import Influence
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.mlm import Mlm
from pyrstats.models.results.model import Model
from pyrstats.results import make_labeled_matrix
from pyrstats.validation import reject_arguments, validate_choice


def hatvalues(fit: Model) -> pd.Series:
    """Compute the leverages: the diagonal of the hat matrix.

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
    >>> from pyrstats import datasets, hatvalues, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(float(hatvalues(fit).sum()), 6)
    3.0
    """
    influence = Influence(validate_model("hatvalues", fit))
    return influence.attach_labels(influence.hat, fill_value=0)


@overload
def rstandard(fit: Model, type: str = "deviance") -> pd.Series: ...
@overload
def rstandard(fit: Mlm, type: str = "deviance") -> pd.DataFrame: ...
@reject_arguments("infl", "sd")
def rstandard(fit: Model | Mlm, type: str = "deviance") -> pd.Series | pd.DataFrame:
    """Compute the residuals divided by their standard errors.

    Parameters
    ----------
    fit : Lm, Mlm or Glm
        The fitted model.
    type : {"deviance", "pearson", "predictive"}, default "deviance"
        The type of residual. For an lm the first two are equal, and "predictive" gives the unscaled
        leave-one-out residuals.

    Returns
    -------
    Series or DataFrame
        One value per row of positive weight, with a column per response for an `Mlm`.

    Examples
    --------
    >>> from pyrstats import datasets, lm, rstandard
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> rstandard(fit).head(3).round(2).tolist()
    [-0.73, 2.09, -0.63]
    """
    if isinstance(fit, Mlm):
        columns = [rstandard(model, type) for model in fit.submodels]
        return make_labeled_matrix(np.column_stack(columns), columns[0].index, fit.responses)
    influence = Influence(validate_model("rstandard", fit))
    lm_types = () if isinstance(fit, Glm) else ("predictive",)
    type = validate_choice("type", type, ("deviance", "pearson", *lm_types))
    if type == "predictive":
        residuals = fit.compute_weighted_residuals("pearson")
        return influence.attach_labels(residuals / influence.one_minus_hat)
    return influence.attach_labels(influence.standardize_residuals(type))


@reject_arguments("infl", "res")
def rstudent(fit: Model) -> pd.Series:
    """Compute the residuals divided by leave-one-out estimates of their standard errors.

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
    >>> from pyrstats import datasets, lm, rstudent
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> rstudent(fit).head(3).round(2).tolist()
    [-0.73, 2.1, -0.63]
    """
    influence = Influence(validate_model("rstudent", fit))
    return influence.attach_labels(influence.studentize_residuals())


def studres(fit: Model) -> pd.Series:
    """Compute MASS's studentized residuals, which for an lm equal those of `rstudent`.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model. A glm is treated as its last weighted least-squares fit.

    Returns
    -------
    Series
        One value per row of positive weight.

    Examples
    --------
    >>> from pyrstats import datasets, lm, studres
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> studres(fit).head(3).round(2).tolist()
    [-0.73, 2.1, -0.63]
    """
    if not isinstance(fit, Glm):
        return rstudent(validate_model("studres", fit))
    influence = Influence(fit)
    residuals = fit.problem.compute_working_residuals(fit.eta) * np.sqrt(fit.working_weights)
    with np.errstate(divide="ignore", invalid="ignore"):
        errors = influence.compute_deleted_sigma(residuals) * np.sqrt(influence.one_minus_hat)
        return influence.attach_labels(residuals / errors)


@reject_arguments("infl", "res", "sd")
def cooks_distance(fit: Model) -> pd.Series:
    """Compute the standardized change in the coefficients from deleting each row.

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
    >>> from pyrstats import cooks_distance, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(float(cooks_distance(fit).max()), 3)
    0.08
    """
    influence = Influence(validate_model("cooks_distance", fit))
    return influence.attach_labels(influence.compute_cooks_distance())
