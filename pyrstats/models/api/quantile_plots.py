"""Normal quantile-quantile plots."""

from collections.abc import Callable
from typing import Any, Unpack

import numpy as np
import pandas as pd
lazy import matplotlib.pyplot as plt
lazy from scipy import special

from pyrstats.formula import RowLabels
from pyrstats.models.results.coordinates import Coordinates
from pyrstats.models.solver.p_values import compute_plotting_positions
from pyrstats.plotting import convert_color, convert_line_style
from pyrstats.plotting.parameters import GraphicalOptions, GraphicalParameters
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import as_float_vector, validate_bool, validate_integer, validate_number

# NumPy's names for the types 1 to 9 of Hyndman and Fan (1996).
_QUANTILE_METHODS: tuple[Any, ...] = (
    "inverted_cdf",
    "averaged_inverted_cdf",
    "closest_observation",
    "interpolated_inverted_cdf",
    "hazen",
    "weibull",
    "linear",
    "median_unbiased",
    "normal_unbiased",
)


def qqnorm(
    y: VectorLike, *, plot_it: bool = True, datax: bool = False, **options: Unpack[GraphicalOptions]
) -> Coordinates:
    """Draw a sample against the quantiles of the normal distribution.

    Parameters
    ----------
    y : array-like
        The sample. NAs are not drawn.
    plot_it : bool, default True
        Whether to draw the plot.
    datax : bool, default False
        Whether the sample is on the x axis. As in R, `ylab` and `ylim` still refer to the sample.
    **options
        R's graphical arguments, such as `main`, `col` and `pch`, and `ax`.

    Returns
    -------
    Coordinates
        The points, in the order of `y`.

    Examples
    --------
    >>> from pyrstats import datasets, qqnorm
    >>> credit = datasets.load("Credit")
    >>> qqnorm(credit["Age"][:3], plot_it=False).x.round(2).tolist()
    [-0.87, 0.87, 0.0]
    """
    plot_it, datax = validate_bool("plot_it", plot_it), validate_bool("datax", datax)
    parameters, sample = GraphicalParameters.from_options(options), _validate_sample(y)
    index = y.index if isinstance(y, pd.Series | pd.DataFrame) else None
    parameters.validate_row_index(index)
    present_count, quantiles = np.count_nonzero(~np.isnan(sample)), np.full(len(sample), np.nan)
    quantiles[_sort_indices(sample)[:present_count]] = special.ndtri(
        compute_plotting_positions(int(present_count))
    )
    labels = None if index is None else RowLabels.from_index(index, len(sample))
    points = Coordinates(quantiles, sample, None, labels)
    titles = "Theoretical Quantiles", "Sample Quantiles"
    if datax:
        points, titles = Coordinates(sample, quantiles, labels), titles[::-1]
        swapped_names = {"xlab": "ylab", "ylab": "xlab", "xlim": "ylim", "ylim": "xlim"}
        swapped = {swapped_names.get(name, name): value for name, value in options.items()}
        parameters = GraphicalParameters.from_options(swapped)
    if plot_it:
        (ax,) = parameters.get_panels(1)
        parameters.draw_points(ax, points.x_values, points.y_values, None)
        parameters.configure_axes(ax, "Normal Q-Q Plot", *titles)
    return points


def _sort_indices(sample: np.ndarray) -> np.ndarray:
    """Return the stable order of `sample`. Without ties, the faster unstable sort gives it."""
    order = np.argsort(sample)
    ordered = sample[order]
    return np.argsort(sample, kind="stable") if (ordered[1:] == ordered[:-1]).any() else order


def _validate_sample(y: Any) -> np.ndarray:
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        raise TypeError("y must hold numbers, not a factor")
    sample = as_float_vector("y", y, finite=False)
    if np.isnan(sample).all():
        raise ValueError("y is empty or has only NAs")
    return sample


def qqline(
    y: VectorLike,
    datax: bool = False,
    distribution: Callable[[np.ndarray], Any] | None = None,
    probs: VectorLike = (0.25, 0.75),
    qtype: int = 7,
    *,
    col: int | str = 1,
    lty: int | str = 1,
    lwd: float = 1,
    ax: Axes | None = None,
) -> Axes:
    """Add the line through two quantiles of a sample to a quantile-quantile plot.

    Parameters
    ----------
    y : array-like
        The sample. NAs are ignored.
    datax : bool, default False
        Whether the sample is on the x axis.
    distribution : callable, optional
        The theoretical quantile function. By default, the standard normal's.
    probs : array-like, default (0.25, 0.75)
        The two probabilities.
    qtype : int, default 7
        The `type` of R's `quantile`, from 1 to 9.
    col, lty : int or str, default 1
        The color and the type of the line.
    lwd : float, default 1
        The width of the line.
    ax : Axes, optional
        The axes to draw on. By default the current ones, such as those that `qqnorm` created.

    Returns
    -------
    Axes
        The axes.

    Examples
    --------
    >>> from pyrstats import datasets, qqline, qqnorm
    >>> credit = datasets.load("Credit")
    >>> points = qqnorm(credit["Age"])
    >>> qqline(credit["Age"], col=2).get_title()
    'Normal Q-Q Plot'
    """
    datax, probabilities = validate_bool("datax", datax), as_float_vector("probs", probs, 2)
    if probabilities.min() < 0 or probabilities.max() > 1 or not np.ptp(probabilities):
        raise ValueError(f"probs must be two different numbers from 0 to 1; got {probabilities}")
    if not (distribution is None or callable(distribution)):
        raise TypeError(f"distribution must be a quantile function; got {distribution!r}")
    method = _QUANTILE_METHODS[validate_integer("qtype", qtype, minimum=1, maximum=9) - 1]
    observed = np.nanquantile(_validate_sample(y), probabilities, method=method)
    expected = (distribution or special.ndtri)(probabilities)
    points = np.column_stack([as_float_vector("distribution(probs)", expected, 2), observed])
    first, second = map(tuple, points[:, ::-1] if datax else points)
    style = {"color": convert_color(col), "linestyle": convert_line_style(lty)}
    ax = plt.gca() if ax is None else ax
    ax.axline(first, second, linewidth=validate_number("lwd", lwd, minimum=0), **style)
    return ax
