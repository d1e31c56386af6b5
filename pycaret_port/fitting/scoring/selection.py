"""Selection rules. Each takes a table of results sorted from the simplest model."""

from collections.abc import Callable

import numpy as np

from pycaret_port.fitting.grids import Columns
from pyrstats.linalg import find_first_minimum, is_at_most
from pyrstats.validation import as_float_vector, validate_bool, validate_integer, validate_number


def best(x: Columns, metric: str, maximize: bool) -> int:
    """Select the first row with the best metric.

    Parameters
    ----------
    x : DataFrame or mapping
        The results, with the simplest candidate first.
    metric : str
        The column to optimize.
    maximize : bool
        Whether a larger `metric` is better.

    Returns
    -------
    int
        The row index, from 0.

    Examples
    --------
    >>> from pycaret_port import best
    >>> best({"RMSE": [10.4, 10.1, 10]}, "RMSE", maximize=False)
    2
    """
    return find_first_minimum(_get_losses(x, metric, maximize))


def oneSE(x: Columns, metric: str, num: int, maximize: bool) -> int:
    """Select the first row within one standard error of the best.

    The rule is from Breiman, Friedman, Olshen and Stone (1984).

    Parameters
    ----------
    x : DataFrame or mapping
        The results, with the simplest candidate first.
    metric : str
        The column to optimize. Its standard deviation is in the column with the suffix "SD".
    num : int
        The number of resamples.
    maximize : bool
        Whether a larger `metric` is better.

    Returns
    -------
    int
        The row index, from 0.

    Examples
    --------
    >>> from pycaret_port import oneSE
    >>> oneSE({"RMSE": [11, 10.1, 10], "RMSESD": [1, 1, 1]}, "RMSE", 4, maximize=False)
    1
    """
    losses, best_index = _get_losses(x, metric, maximize), best(x, metric, maximize)
    standard_deviation = as_float_vector(f"{metric}SD", x[f"{metric}SD"], finite=False)[best_index]
    if np.isnan(standard_deviation):
        raise ValueError(f"oneSE needs {metric} from at least 2 resamples")
    standard_error = standard_deviation / np.sqrt(validate_integer("num", num, minimum=1))
    return int(is_at_most(losses, losses[best_index] + standard_error).argmax())


def tolerance(x: Columns, metric: str, tol: float = 1.5, maximize: bool | None = None) -> int:
    """Select the first row that is less than `tol` percent worse than the best.

    Parameters
    ----------
    x : DataFrame or mapping
        The results, with the simplest candidate first.
    metric : str
        The column to optimize.
    tol : float, default 1.5
        The acceptable loss of performance, in percent.
    maximize : bool
        Whether a larger `metric` is better. It is required.

    Returns
    -------
    int
        The row index, from 0.

    Examples
    --------
    >>> from pycaret_port import tolerance
    >>> tolerance({"RMSE": [10.4, 10.1, 10]}, "RMSE", maximize=False)
    1
    """
    losses = _get_losses(x, metric, maximize)
    min_loss = np.nanmin(losses)
    with np.errstate(all="ignore"):
        percent_increase = (losses - min_loss) / abs(min_loss) * 100
    is_tolerated = percent_increase < validate_number("tol", tol, minimum=0)
    return int(np.argmax(is_tolerated | is_at_most(losses, min_loss)))


SELECTION_RULES: dict[str, Callable[..., int]] = {
    "best": best,
    "oneSE": oneSE,
    "tolerance": tolerance,
}


def _get_losses(x: Columns, metric: str, maximize: bool | None) -> np.ndarray:
    values = as_float_vector(metric, x[metric], finite=False)
    if np.isnan(values).all():
        raise ValueError(f"{metric} is NA for every candidate, so none can be selected")
    return -values if validate_bool("maximize", maximize) else values
