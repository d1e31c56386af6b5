"""R's functions that extract a number or a table from a fitted model."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np
import pandas as pd

from pyrstats.generics import coef, dispatch, fitted, residuals
from pyrstats.models.results.mlm import Mlm
from pyrstats.models.results.model import Model
from pyrstats.models.results.values import LogLik
from pyrstats.results import make_labeled_frame, make_named_vector
from pyrstats.runtime import warn
from pyrstats.typing import Selector
from pyrstats.validation import reject_arguments, validate_number

# R's other names for the same generic functions.
resid, coefficients, fitted_values = residuals, coef, fitted


def validate_model(function_name: str, fit: Any) -> Model:
    """Return `fit` if it is a model to which `function_name` applies; otherwise raise an error."""
    if not isinstance(fit, Model):
        raise TypeError(
            f"{function_name}() needs an lm or glm of one response, not a {type(fit).__name__}"
        )
    fit.validate_function(function_name)
    return fit


def confint(fit: Any, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame | Any:
    """Compute confidence intervals: t intervals for an lm, profile-likelihood ones for a glm.

    Parameters
    ----------
    fit : Lm, Mlm or Glm
        The fitted model.
    parm : str, int or list, optional
        The coefficients, by name or by index from 0. By default, all.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    DataFrame or Series
        The lower and upper limits. As in R, one coefficient of a glm gives a Series.

    Examples
    --------
    >>> from pyrstats import confint, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> confint(fit, "Income").round(2)
           2.5 % 97.5 %
    Income -8.42  -6.91
    """
    return dispatch("confint", fit, parm, level)


def confint_default(fit: Model, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
    """Compute Wald intervals from the normal distribution, as R's `confint.default` does.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.
    parm : str, int or list, optional
        The coefficients, by name or by index from 0. By default, all.
    level : float, default 0.95
        The confidence level.

    Returns
    -------
    DataFrame
        The lower and upper limits of each coefficient.

    Examples
    --------
    >>> from pyrstats import confint_default, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> confint_default(fit, "Income").round(2)
           2.5 % 97.5 %
    Income -8.42  -6.91
    """
    return validate_model("confint_default", fit).compute_wald_intervals(parm, level, np.inf)


@reject_arguments("REML")
def logLik(fit: Any) -> LogLik:
    """Return the log-likelihood of a model.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model.

    Returns
    -------
    LogLik
        A float, with the number of parameters as `df`.

    Examples
    --------
    >>> from pyrstats import datasets, lm, logLik
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> logLik(fit)
    'log Lik.' -2609.601 (df=4)
    """
    return dispatch("logLik", fit)


@overload
def AIC(fit: Any, *, k: float = 2) -> float: ...
@overload
def AIC(fit: Any, other: Any, /, *others: Any, k: float = 2) -> pd.DataFrame: ...
def AIC(fit: Any, *others: Any, k: float = 2) -> float | pd.DataFrame:
    """Compute Akaike's information criterion, -2 log L + k df.

    Parameters
    ----------
    fit : Lm, Glm or LogLik
        The fitted model, or its log-likelihood.
    *others : Lm, Glm or LogLik
        Further models to compare.
    k : float, default 2
        The penalty per parameter; log(n) gives BIC.

    Returns
    -------
    float or DataFrame
        The criterion, or for several models a table of `df` and `AIC`.

    Examples
    --------
    >>> from pyrstats import AIC, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(AIC(fit), 1)
    5227.2
    """
    k = validate_number("k", k, minimum=0)
    return _compute_criterion("AIC", (fit, *others), lambda loglik: k)


@overload
def BIC(fit: Any) -> float: ...
@overload
def BIC(fit: Any, other: Any, /, *others: Any) -> pd.DataFrame: ...
def BIC(fit: Any, *others: Any) -> float | pd.DataFrame:
    """Compute the Bayesian information criterion, -2 log L + log(n) df.

    Parameters
    ----------
    fit : Lm, Glm or LogLik
        The fitted model, or its log-likelihood.
    *others : Lm, Glm or LogLik
        Further models to compare.

    Returns
    -------
    float or DataFrame
        The criterion, or for several models a table of `df` and `BIC`.

    Examples
    --------
    >>> from pyrstats import BIC, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(BIC(fit), 1)
    5243.2
    """
    return _compute_criterion("BIC", (fit, *others), lambda loglik: np.log(loglik.nobs))


@overload
def AICc(fit: Any, *, k: float = 2) -> float: ...
@overload
def AICc(fit: Any, other: Any, /, *others: Any, k: float = 2) -> pd.DataFrame: ...
def AICc(fit: Any, *others: Any, k: float = 2) -> float | pd.DataFrame:
    """Compute MuMIn's small-sample criterion, -2 log L + k df n / (n - df - 1).

    Parameters
    ----------
    fit : Lm, Glm or LogLik
        The fitted model, or its log-likelihood.
    *others : Lm, Glm or LogLik
        Further models to compare.
    k : float, default 2
        The penalty per parameter in a large sample.

    Returns
    -------
    float or DataFrame
        The criterion, or for several models a table of `df` and `AICc`. It is infinite if n is at
        most df + 1.

    Examples
    --------
    >>> from pyrstats import AICc, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(AICc(fit), 1)
    5227.3
    """
    k = validate_number("k", k, minimum=0)

    def compute_penalty(loglik: LogLik) -> float:
        denominator = loglik.nobs - loglik.df - 1
        return k * loglik.nobs / denominator if denominator > 0 else np.inf

    return _compute_criterion("AICc", (fit, *others), compute_penalty)


def _compute_criterion(name: str, fits: tuple[Any, ...], penalty: Callable[[LogLik], float]) -> Any:
    logliks = [fit if isinstance(fit, LogLik) else logLik(fit) for fit in fits]
    values = [float(penalty(loglik) * loglik.df - 2 * loglik) for loglik in logliks]
    if len(fits) == 1:
        return values[0]
    if len({loglik.nobs for loglik in logliks}) > 1:
        warn("models are not all fitted to the same number of observations")
    return make_labeled_frame({"df": [loglik.df for loglik in logliks], name: values})


def nobs(fit: Any) -> int:
    """Return the number of observations of a fit.

    Parameters
    ----------
    fit : object
        A fitted model with the attribute `nobs`.

    Returns
    -------
    int
        The number of fitted rows, excluding those of weight 0.

    Examples
    --------
    >>> from pyrstats import datasets, lm, nobs
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> nobs(fit)
    400
    """
    if not hasattr(fit, "nobs"):
        raise TypeError(f"nobs() does not apply to a {type(fit).__name__}")
    return int(fit.nobs)


def df_residual(fit: Model | Mlm) -> int:
    """Return the residual degrees of freedom.

    Parameters
    ----------
    fit : Lm, Mlm or Glm
        The fitted model.

    Returns
    -------
    int
        The number of observations minus the rank.

    Examples
    --------
    >>> from pyrstats import datasets, df_residual, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> df_residual(fit)
    397
    """
    return (fit if isinstance(fit, Mlm) else validate_model("df_residual", fit)).df_residual


@overload
def sigma(fit: Model) -> float: ...
@overload
def sigma(fit: Mlm) -> pd.Series: ...
def sigma(fit: Model | Mlm) -> float | pd.Series:
    """Return the square root of the dispersion: for an lm, the residual standard deviation.

    Parameters
    ----------
    fit : Lm, Mlm or Glm
        The fitted model.

    Returns
    -------
    float or Series
        One value per response. It is 1 for the binomial and Poisson families.

    Examples
    --------
    >>> from pyrstats import datasets, lm, sigma
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(sigma(fit), 1)
    165.5
    """
    if isinstance(fit, Mlm):
        return make_named_vector([sigma(model) for model in fit.submodels], fit.responses)
    return validate_model("sigma", fit).dispersion ** 0.5
