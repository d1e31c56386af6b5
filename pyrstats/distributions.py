"""Density, distribution and quantile functions of the normal, t, F and chi-squared.

Arguments are broadcast as in NumPy. Numbers give a float, and a pandas argument keeps its labels.
"""

from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import integrate, special, stats

from pyrstats.results import make_labeled_matrix, make_named_vector
from pyrstats.runtime import warn
from pyrstats.typing import VectorLike
from pyrstats.validation import as_float_vector, get_shared_index, reject_dask, validate_bool

_MIN_LOG_PROBABILITY = -700.0


class _Arguments:
    """The numeric arguments of a call as arrays, and the labels of the result."""

    def __init__(self, **arguments: Any) -> None:
        arguments = {
            name: value for name, value in arguments.items() if name != "ncp" or value is not None
        }
        get_shared_index(**arguments)
        self.tables = [v for v in arguments.values() if isinstance(v, pd.Series | pd.DataFrame)]
        self.arrays = [_as_array(name, value) for name, value in arguments.items()]
        shapes = dict(zip(arguments, map(np.shape, self.arrays), strict=True))
        try:
            np.broadcast_shapes(*shapes.values())
        except ValueError:
            raise ValueError(
                f"arguments must have one value or equal shapes; got {shapes}"
            ) from None

    def label_result(self, values: Any) -> Any:
        is_new_nan = np.isnan(values)
        if is_new_nan.any():
            for array in self.arrays:
                is_new_nan = is_new_nan & ~np.isnan(array)
            if is_new_nan.any():
                warn("NaNs produced")
        for table in self.tables:
            if table.shape == np.shape(values):
                if isinstance(table, pd.Series):
                    return make_named_vector(values, table.index, table.name)
                return make_labeled_matrix(values, table.index, table.columns)
        return values if np.ndim(values) else float(values)


def _as_array(name: str, value: Any) -> np.ndarray:
    reject_dask(name, value)
    if value is None:
        raise TypeError(f"{name} must hold numbers; got None")
    vector = np.ravel(value) if np.ndim(value) > 1 else value
    return as_float_vector(name, vector, finite=False).reshape(np.shape(value))


def _select_distribution(family: str, parameters: list[np.ndarray]) -> tuple[Any, list[Any]]:
    """Return SciPy's distribution for R's `family` and `parameters`, and its own parameters."""
    is_noncentral = len(parameters) > (2 if family == "f" else 1)
    if family == "f" and np.isinf(parameters[1]).all():
        df1, _, *ncp = parameters
        return stats.ncx2 if ncp else stats.chi2, [df1, *ncp, 0, 1 / df1]
    if family == "f" and any(np.isinf(df).any() for df in parameters[:2]):
        raise ValueError("df1 must be finite, and df2 must be all finite or all infinite")
    central, noncentral = {"t": ("t", "nct"), "f": ("f", "ncf"), "chisq": ("chi2", "ncx2")}[family]
    return getattr(stats, noncentral if is_noncentral else central), parameters


@np.errstate(all="ignore")
def _compute_density(family: str, log: bool, arguments: _Arguments) -> Any:
    log = validate_bool("log", log)
    x, *parameters = arguments.arrays
    if family == "norm":
        mean, sd = parameters
        values = -(((x - mean) / sd) ** 2) / 2 - np.log(sd * np.sqrt(2 * np.pi))
        if (sd == 0).any():
            values = np.where(
                (sd == 0) & ~np.isnan(x - mean), np.where(x == mean, np.inf, -np.inf), values
            )
    else:
        distribution, parameters = _select_distribution(family, parameters)
        values = np.where(np.isinf(x), -np.inf, distribution.logpdf(x, *parameters))
    return arguments.label_result(values if log else np.exp(values))


@np.errstate(all="ignore")
def _compute_probability(family: str, lower_tail: bool, log_p: bool, arguments: _Arguments) -> Any:
    lower_tail, log_p = validate_bool("lower_tail", lower_tail), validate_bool("log_p", log_p)
    q, *parameters = arguments.arrays
    if family == "norm":
        mean, sd = parameters
        z = (q - mean) / np.where(sd < 0, np.nan, sd)
        if (sd == 0).any():
            z = np.where((sd == 0) & (q == mean), np.inf, z)
        compute_cdf = special.log_ndtr if log_p else special.ndtr
        return arguments.label_result(compute_cdf(z if lower_tail else -z))
    distribution, parameters = _select_distribution(family, parameters)
    tail, complement = (distribution.cdf, distribution.sf)[:: 1 if lower_tail else -1]
    values = tail(q, *parameters)
    if not log_p:
        return arguments.label_result(values)
    values = np.where(values < 0.5, np.log(values), np.log1p(-complement(q, *parameters)))
    start, end = distribution.support(*parameters)
    if (mask := (values < _MIN_LOG_PROBABILITY) & (start < q) & (q < end)).any():
        # The probability underflows, so integrate the density on the log scale.
        limits = (start, q) if lower_tail else (q, end)
        lower, upper, *others = (
            np.broadcast_to(v, mask.shape)[mask] for v in (*limits, *parameters)
        )
        integral = integrate.tanhsinh(
            distribution.logpdf, lower, upper, args=tuple(others), log=True
        )
        values[mask] = integral.integral.real
    return arguments.label_result(values)


@np.errstate(all="ignore")
def _compute_quantile(family: str, lower_tail: bool, log_p: bool, arguments: _Arguments) -> Any:
    lower_tail, log_p = validate_bool("lower_tail", lower_tail), validate_bool("log_p", log_p)
    p, *parameters = arguments.arrays
    if family == "norm":
        mean, sd = parameters
        z = (special.ndtri_exp if log_p else special.ndtri)(p) * (1 if lower_tail else -1)
        return arguments.label_result(
            np.where(np.isinf(z), z, mean + np.where(sd < 0, np.nan, sd) * z)
        )
    distribution, parameters = _select_distribution(family, parameters)
    if family == "t":
        _validate_t_tails(np.minimum(np.exp(p), -np.expm1(p)) if log_p else p, parameters[0])
    tail, complement = (distribution.ppf, distribution.isf)[:: 1 if lower_tail else -1]
    if not log_p:
        return arguments.label_result(tail(p, *parameters))
    if (np.isfinite(p) & (p < _MIN_LOG_PROBABILITY)).any():
        raise ValueError(
            f"p must be at least {_MIN_LOG_PROBABILITY:g} if log_p=True, except in qnorm"
        )
    values = np.where(p < -1, tail(np.exp(p), *parameters), complement(-np.expm1(p), *parameters))
    return arguments.label_result(values)


def _validate_t_tails(tails: np.ndarray, df: np.ndarray) -> None:
    """Reject the far tails in which SciPy's quantile of the t distribution is wrong."""
    tails, df = np.broadcast_arrays(tails, df)
    is_extreme = (tails > 0) & (tails < 1e-20) & (df > 0)
    tails, df = tails[is_extreme], df[is_extreme]
    if not np.allclose(special.stdtr(df, special.stdtrit(df, tails)) / tails, 1):
        raise ValueError(
            f"qt cannot compute a tail of {tails.min():g} accurately with df={df.min():g}"
        )


def dnorm(x: VectorLike, mean: VectorLike = 0, sd: VectorLike = 1, log: bool = False) -> Any:
    """Compute the density of the normal distribution.

    Parameters
    ----------
    x : float or array-like
        The values.
    mean : float or array-like, default 0
        The mean.
    sd : float or array-like, default 1
        The standard deviation.
    log : bool, default False
        Whether to return the logarithm.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The densities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import dnorm
    >>> round(dnorm(2), 4)
    0.054
    """
    return _compute_density("norm", log, _Arguments(x=x, mean=mean, sd=sd))


def pnorm(
    q: VectorLike,
    mean: VectorLike = 0,
    sd: VectorLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the distribution function of the normal distribution.

    Parameters
    ----------
    q : float or array-like
        The quantiles.
    mean : float or array-like, default 0
        The mean.
    sd : float or array-like, default 1
        The standard deviation.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The probabilities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import pnorm
    >>> round(pnorm(2), 4)
    0.9772
    """
    return _compute_probability("norm", lower_tail, log_p, _Arguments(q=q, mean=mean, sd=sd))


def qnorm(
    p: VectorLike,
    mean: VectorLike = 0,
    sd: VectorLike = 1,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the quantiles of the normal distribution.

    Parameters
    ----------
    p : float or array-like
        The probabilities.
    mean : float or array-like, default 0
        The mean.
    sd : float or array-like, default 1
        The standard deviation.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The quantiles, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import qnorm
    >>> round(qnorm(0.975), 4)
    1.96
    """
    return _compute_quantile("norm", lower_tail, log_p, _Arguments(p=p, mean=mean, sd=sd))


def dt(x: VectorLike, df: VectorLike, ncp: VectorLike | None = None, log: bool = False) -> Any:
    """Compute the density of Student's t distribution.

    Parameters
    ----------
    x : float or array-like
        The values.
    df : float or array-like
        The degrees of freedom.
    ncp : float or array-like, optional
        The non-centrality parameter.
    log : bool, default False
        Whether to return the logarithm.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The densities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import dt
    >>> round(dt(2, 10), 4)
    0.0611
    """
    return _compute_density("t", log, _Arguments(x=x, df=df, ncp=ncp))


def pt(
    q: VectorLike,
    df: VectorLike,
    ncp: VectorLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the distribution function of Student's t distribution.

    Parameters
    ----------
    q : float or array-like
        The quantiles.
    df : float or array-like
        The degrees of freedom.
    ncp : float or array-like, optional
        The non-centrality parameter.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The probabilities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import pt
    >>> round(pt(2, 10), 4)
    0.9633
    """
    return _compute_probability("t", lower_tail, log_p, _Arguments(q=q, df=df, ncp=ncp))


def qt(
    p: VectorLike,
    df: VectorLike,
    ncp: VectorLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the quantiles of Student's t distribution.

    Parameters
    ----------
    p : float or array-like
        The probabilities.
    df : float or array-like
        The degrees of freedom.
    ncp : float or array-like, optional
        The non-centrality parameter.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The quantiles, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import qt
    >>> round(qt(0.975, 10), 4)
    2.2281
    """
    return _compute_quantile("t", lower_tail, log_p, _Arguments(p=p, df=df, ncp=ncp))


def df(
    x: VectorLike,
    df1: VectorLike,
    df2: VectorLike,
    ncp: VectorLike | None = None,
    log: bool = False,
) -> Any:
    """Compute the density of the F distribution.

    Parameters
    ----------
    x : float or array-like
        The values.
    df1 : float or array-like
        The degrees of freedom of the numerator.
    df2 : float or array-like
        The degrees of freedom of the denominator.
    ncp : float or array-like, optional
        The non-centrality parameter.
    log : bool, default False
        Whether to return the logarithm.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The densities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import df
    >>> round(df(2, 3, 10), 4)
    0.1482
    """
    return _compute_density("f", log, _Arguments(x=x, df1=df1, df2=df2, ncp=ncp))


def pf(
    q: VectorLike,
    df1: VectorLike,
    df2: VectorLike,
    ncp: VectorLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the distribution function of the F distribution.

    Parameters
    ----------
    q : float or array-like
        The quantiles.
    df1 : float or array-like
        The degrees of freedom of the numerator.
    df2 : float or array-like
        The degrees of freedom of the denominator.
    ncp : float or array-like, optional
        The non-centrality parameter.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The probabilities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import pf
    >>> round(pf(2, 3, 10), 4)
    0.822
    """
    return _compute_probability("f", lower_tail, log_p, _Arguments(q=q, df1=df1, df2=df2, ncp=ncp))


def qf(
    p: VectorLike,
    df1: VectorLike,
    df2: VectorLike,
    ncp: VectorLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the quantiles of the F distribution.

    Parameters
    ----------
    p : float or array-like
        The probabilities.
    df1 : float or array-like
        The degrees of freedom of the numerator.
    df2 : float or array-like
        The degrees of freedom of the denominator.
    ncp : float or array-like, optional
        The non-centrality parameter.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The quantiles, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import qf
    >>> round(qf(0.975, 3, 10), 4)
    4.8256
    """
    return _compute_quantile("f", lower_tail, log_p, _Arguments(p=p, df1=df1, df2=df2, ncp=ncp))


def dchisq(x: VectorLike, df: VectorLike, ncp: VectorLike | None = None, log: bool = False) -> Any:
    """Compute the density of the chi-squared distribution.

    Parameters
    ----------
    x : float or array-like
        The values.
    df : float or array-like
        The degrees of freedom.
    ncp : float or array-like, optional
        The non-centrality parameter.
    log : bool, default False
        Whether to return the logarithm.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The densities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import dchisq
    >>> round(dchisq(2, 3), 4)
    0.2076
    """
    return _compute_density("chisq", log, _Arguments(x=x, df=df, ncp=ncp))


def pchisq(
    q: VectorLike,
    df: VectorLike,
    ncp: VectorLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the distribution function of the chi-squared distribution.

    Parameters
    ----------
    q : float or array-like
        The quantiles.
    df : float or array-like
        The degrees of freedom.
    ncp : float or array-like, optional
        The non-centrality parameter.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The probabilities, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import pchisq
    >>> round(pchisq(2, 3), 4)
    0.4276
    """
    return _compute_probability("chisq", lower_tail, log_p, _Arguments(q=q, df=df, ncp=ncp))


def qchisq(
    p: VectorLike,
    df: VectorLike,
    ncp: VectorLike | None = None,
    lower_tail: bool = True,
    log_p: bool = False,
) -> Any:
    """Compute the quantiles of the chi-squared distribution.

    Parameters
    ----------
    p : float or array-like
        The probabilities.
    df : float or array-like
        The degrees of freedom.
    ncp : float or array-like, optional
        The non-centrality parameter.
    lower_tail : bool, default True
        Whether probabilities are P(X <= x), instead of P(X > x).
    log_p : bool, default False
        Whether probabilities are on the log scale.

    Returns
    -------
    float, ndarray, Series or DataFrame
        The quantiles, with the labels of a pandas argument.

    Examples
    --------
    >>> from pyrstats import qchisq
    >>> round(qchisq(0.975, 3), 4)
    9.3484
    """
    return _compute_quantile("chisq", lower_tail, log_p, _Arguments(p=p, df=df, ncp=ncp))
