"""Prediction errors, as in the R package Metrics."""

import numpy as np

from pyrstats.runtime import warn
from pyrstats.typing import VectorLike
from pyrstats.validation import as_float_vector, get_shared_index


@np.errstate(all="ignore")
def compute_mse(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Return the mean squared error of each row of `predicted`."""
    return np.square(predicted - observed).sum(axis=-1) / len(observed)


def compute_rmse(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Return the root mean squared error of each row of `predicted`."""
    return np.sqrt(compute_mse(predicted, observed))


@np.errstate(all="ignore")
def compute_mae(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """Return the mean absolute error of each row of `predicted`."""
    return np.abs(predicted - observed).sum(axis=-1) / len(observed)


def _convert_pair(actual: VectorLike, predicted: VectorLike) -> tuple[np.ndarray, ...]:
    """Return `predicted` and `actual` as vectors of equal length. A single value is repeated."""
    get_shared_index(actual=actual, predicted=predicted)
    observed = as_float_vector("actual", actual, finite=False)
    estimates = as_float_vector("predicted", predicted, finite=False)
    if len(observed) != len(estimates) and 1 not in (len(observed), len(estimates)):
        raise ValueError(f"predicted has {len(estimates)} values, but actual has {len(observed)}")
    return np.broadcast_arrays(estimates, observed)


def mse(actual: VectorLike, predicted: VectorLike) -> float:
    """Compute the mean squared error.

    Parameters
    ----------
    actual, predicted : vector
        The observed and the predicted values. An NA makes the result NaN.

    Returns
    -------
    float
        The error, in squared units of `actual`.

    Examples
    --------
    >>> from pyrstats import mse
    >>> round(mse([1, 2, 4], [1, 2, 6]), 3)
    1.333
    """
    return float(compute_mse(*_convert_pair(actual, predicted)))


def rmse(actual: VectorLike, predicted: VectorLike) -> float:
    """Compute the root mean squared error.

    Parameters
    ----------
    actual, predicted : vector
        The observed and the predicted values. An NA makes the result NaN.

    Returns
    -------
    float
        The error, in the units of `actual`.

    Examples
    --------
    >>> from pyrstats import rmse
    >>> round(rmse([1, 2, 4], [1, 2, 6]), 3)
    1.155
    """
    return float(compute_rmse(*_convert_pair(actual, predicted)))


def mae(actual: VectorLike, predicted: VectorLike) -> float:
    """Compute the mean absolute error.

    Parameters
    ----------
    actual, predicted : vector
        The observed and the predicted values. An NA makes the result NaN.

    Returns
    -------
    float
        The error, in the units of `actual`.

    Examples
    --------
    >>> from pyrstats import mae
    >>> round(mae([1, 2, 4], [1, 2, 6]), 3)
    0.667
    """
    return float(compute_mae(*_convert_pair(actual, predicted)))


@np.errstate(all="ignore")
def mape(actual: VectorLike, predicted: VectorLike) -> float:
    """Compute the mean absolute percentage error.

    Parameters
    ----------
    actual, predicted : vector
        The observed and the predicted values. An NA makes the result NaN.

    Returns
    -------
    float
        The error as a fraction of `actual`, which is not finite if `actual` contains 0.

    Examples
    --------
    >>> from pyrstats import mape
    >>> round(mape([1, 2, 4], [1, 2, 6]), 3)
    0.167
    """
    estimates, observed = _convert_pair(actual, predicted)
    return float(np.abs((observed - estimates) / observed).sum() / len(observed))


@np.errstate(all="ignore")
def rmsle(actual: VectorLike, predicted: VectorLike) -> float:
    """Compute the root mean squared logarithmic error.

    Parameters
    ----------
    actual, predicted : vector
        The observed and the predicted values. An NA makes the result NaN.

    Returns
    -------
    float
        The root mean squared error of log(1 + value).

    Examples
    --------
    >>> from pyrstats import rmsle
    >>> round(rmsle([1, 2, 4], [1, 2, 6]), 3)
    0.194
    """
    pair = _convert_pair(actual, predicted)
    for name, values in zip(("predicted", "actual"), pair, strict=True):
        if (values < -1).any():
            warn(f"rmsle is NaN, because {name} has a value below -1: {np.nanmin(values):g}")
    return float(compute_rmse(*map(np.log1p, pair)))
