"""`preProcess`: estimate the centering and scaling of columns."""

from collections.abc import Sequence

from pycaret_port.fitting.preprocessing import fit_scaling, validate_steps
from pycaret_port.results.preprocessing import PreProcess
from pyrstats.formula import model_data
from pyrstats.typing import MatrixLike


def preProcess(x: MatrixLike, method: str | Sequence[str] = ("center", "scale")) -> PreProcess:
    """Estimate the means and standard deviations of numeric columns.

    Parameters
    ----------
    x : matrix or DataFrame
        The training rows. A constant column is not scaled, with a warning.
    method : str or sequence of str, default ("center", "scale")
        "center", "scale" or both.

    Returns
    -------
    PreProcess
        The estimates, which `predict` applies to other rows.

    Examples
    --------
    >>> from pycaret_port import preProcess
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> scaling = preProcess(credit[["Income", "Age"]])
    >>> scaling.mean
      Income      Age
    45.21889 55.66750
    """
    data = model_data(x, needs_response=False, accept_sparse=False)
    if not (steps := validate_steps("method", method)):
        raise ValueError(f"method must contain 'center', 'scale' or both; got {method!r}")
    return PreProcess(
        steps, *fit_scaling(data.x, steps, data.design, warn_constant=True), data.design
    )
