"""MASS's `boxcox`."""

from typing import Any

import numpy as np
lazy from scipy import special

from pyrstats.models.api.regression import lm
from pyrstats.models.results.coordinates import Coordinates
from pyrstats.models.results.lm import Lm
from pyrstats.models.solver.box_cox import compute_profile, interpolate_spline
from pyrstats.plotting import get_axes, label_axes
from pyrstats.row_messages import describe_row
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import as_float_vector, validate_bool, validate_number

_INTERPOLATED_POINT_COUNT = 100


def boxcox(
    fit: Lm | str,
    lambda_: VectorLike | None = None,
    plotit: bool = True,
    interp: bool | None = None,
    eps: float = 1 / 50,
    xlab: str = "λ",
    ylab: str = "log-Likelihood",
    *,
    ax: Axes | None = None,
    **lm_arguments: Any,
) -> Coordinates:
    """Compute and draw the profile log-likelihood of the Box-Cox transformation of a response.

    Parameters
    ----------
    fit : Lm or str
        A linear model of a positive response, or its formula.
    lambda_ : array-like, optional
        The powers. By default, -2 to 2 in steps of 0.1.
    plotit : bool, default True
        Whether to draw the profile, with its maximum and the 95% confidence interval.
    interp : bool, optional
        Whether to interpolate 100 points by a spline. By default, if `plotit` and there are fewer.
    eps : float, default 0.02
        The distance from 0 within which the transformation is computed by a series.
    xlab, ylab : str
        The axis labels.
    ax : Axes, optional
        The axes to draw on.
    **lm_arguments
        With a formula, the arguments of `lm`, such as `data`.

    Returns
    -------
    Coordinates
        The powers as `x`, and the log-likelihoods as `y`.

    Examples
    --------
    >>> from pyrstats import boxcox, datasets
    >>> credit = datasets.load("Credit")
    >>> boxcox("Limit ~ Rating", [0, 1], data=credit, plotit=False).x.tolist()
    [0.0, 1.0]
    """
    plotit, eps = validate_bool("plotit", plotit), validate_number("eps", eps, minimum=0)
    powers = -2 + np.arange(41) * 0.1 if lambda_ is None else as_float_vector("lambda_", lambda_)
    if not len(powers):
        raise ValueError("lambda_ must have at least one value")
    if interp is None:
        interp = plotit and 1 < len(powers) < _INTERPOLATED_POINT_COUNT
    interp = validate_bool("interp", interp)
    if lm_arguments and not isinstance(fit, str):
        raise TypeError(f"boxcox() of a fit takes no argument {min(lm_arguments)!r}")
    model = _validate_fit(lm(fit, **lm_arguments) if isinstance(fit, str) else fit)
    rows = model.fitted_rows
    x, y, weights = model.model_matrix().to_numpy(), rows.y, np.ones(len(rows.y))
    if rows.weights is not None:
        mask = rows.positive_weight_mask
        x, y, weights = x[mask], y[mask], rows.weights[mask]
    profile = compute_profile(x, y, weights, model.solution, powers, eps)
    if interp:
        powers, profile = interpolate_spline(powers, profile, _INTERPOLATED_POINT_COUNT)
    if plotit:
        _draw_profile(label_axes(get_axes(ax), xlab=xlab, ylab=ylab), powers, profile)
    return Coordinates(powers, profile)


def _validate_fit(fit: Any) -> Lm:
    if not isinstance(fit, Lm):
        raise TypeError(f"boxcox() needs an lm of one response, not a {type(fit).__name__}")
    rows = fit.fitted_rows
    if rows.offset is not None:
        raise ValueError("boxcox() needs a model without an offset, which has the response's scale")
    if not fit.df_residual:
        raise ValueError("boxcox() needs a model with residual degrees of freedom")
    if (is_invalid := (rows.y <= 0) & rows.positive_weight_mask).any():
        row = int(is_invalid.argmax())
        location = describe_row(row, rows.labels)
        raise ValueError(f"response variable must be positive; got {rows.y[row]:g} at {location}")
    return fit


def _draw_profile(ax: Axes, powers: np.ndarray, profile: np.ndarray) -> None:
    order = np.argsort(powers)
    powers, profile = powers[order], profile[order]
    ax.plot(powers, profile, color="black", linewidth=1)
    peak, limit = int(profile.argmax()), profile.max() - special.chdtri(1, 0.05) / 2
    style: dict[str, Any] = {"color": "black", "linestyle": "--", "linewidth": 0.8}
    ax.axhline(limit, **style)
    ax.text(0.02, limit, "95%", va="bottom", transform=ax.get_yaxis_transform())
    crossings = np.flatnonzero(np.diff(profile > limit))
    fractions = (limit - profile[crossings]) / np.diff(profile)[crossings]
    ends = powers[crossings] + fractions * np.diff(powers)[crossings]
    bottom = ax.get_ylim()[0]
    ax.vlines(ends, bottom, limit, **style)
    if 0 < peak < len(powers) - 1:
        ax.vlines(powers[peak], bottom, profile[peak], **style)
    ax.set_ylim(bottom=bottom)
