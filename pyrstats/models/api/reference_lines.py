"""Straight lines that are added to an existing plot."""

from typing import Any

import numpy as np
lazy import matplotlib.pyplot as plt

from pyrstats.generics import dispatch
from pyrstats.plotting.graphics import convert_colors, convert_line_style, recycle_values
from pyrstats.results import Result
from pyrstats.runtime import warn
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import as_float_vector, validate_number


def abline(
    a: VectorLike | Result | None = None,
    b: float | None = None,
    h: VectorLike | None = None,
    v: VectorLike | None = None,
    reg: Result | None = None,
    coef: VectorLike | None = None,
    *,
    col: VectorLike = 1,
    lty: VectorLike = 1,
    lwd: VectorLike = 1,
    ax: Axes | None = None,
) -> Axes:
    """Add straight lines to a plot without changing its limits.

    Parameters
    ----------
    a : float, array-like or fitted model, optional
        The intercept. Without `b`, the value of `coef` or `reg`.
    b : float, optional
        The slope.
    h, v : float or array-like, optional
        The y coordinates of horizontal lines and the x coordinates of vertical lines. NAs are
        not drawn.
    reg : fitted model, optional
        A regression whose intercept and first slope define the line.
    coef : array-like, optional
        The intercept and the slope.
    col, lty, lwd : scalar or array-like, default 1
        The colors, types and widths of the lines, recycled as in R.
    ax : Axes, optional
        The axes to draw on. By default the current ones, such as those that `plot` created.

    Returns
    -------
    Axes
        The axes.

    Examples
    --------
    >>> from pyrstats import abline, datasets, lm, plot
    >>> cars = datasets.load("mtcars")
    >>> ax = plot(cars["wt"], cars["mpg"])
    >>> round(abline(lm("mpg ~ wt", cars), col="red").lines[-1].get_slope(), 3)
    -5.344
    """
    line = _resolve_line(a, b, reg, coef)
    lines: list[tuple[str, Any]] = [] if line is None else [("slope", line)]
    for name, values in (("h", h), ("v", v)):
        if values is not None:
            lines += [(name, value) for value in _read_numbers(name, values).tolist()]
    if line is None and h is None and v is None:
        raise TypeError("abline() requires a and b, h, v, reg or coef")
    styles = _resolve_styles(col, lty, lwd, len(lines))
    if ax is None:
        if not (plt.get_fignums() and plt.gcf().axes):
            raise ValueError("abline() adds to a plot, but none is open; draw one or pass ax=")
        ax = plt.gca()
    if line is not None and (ax.get_xscale(), ax.get_yscale()) != ("linear", "linear"):
        raise ValueError("a line with a slope requires linear scales on both axes of ax")
    x_limits, y_limits = ax.get_xlim(), ax.get_ylim()
    for (kind, value), style in zip(lines, styles, strict=True):
        if kind == "slope":
            ax.axline((0, value[0]), slope=value[1], **style)
        elif np.isfinite(value):
            (ax.axhline if kind == "h" else ax.axvline)(value, **style)
    ax.set_xlim(x_limits, auto=None)
    ax.set_ylim(y_limits, auto=None)
    return ax


def _read_numbers(name: str, values: Any) -> np.ndarray:
    return as_float_vector(name, [values] if np.isscalar(values) else values, finite=False)


def _resolve_styles(col: Any, lty: Any, lwd: Any, line_count: int) -> list[dict[str, Any]]:
    for name, values in (("lty", lty), ("lwd", lwd)):
        if not np.size(values):
            raise ValueError(f"{name} must have at least one value")
    colors = convert_colors(col, line_count)
    line_styles = map(convert_line_style, recycle_values(lty, line_count))
    widths = [validate_number("lwd", width, minimum=0) for width in recycle_values(lwd, line_count)]
    return [
        {"color": color, "linestyle": line_style, "linewidth": width}
        for color, line_style, width in zip(colors, line_styles, widths, strict=True)
    ]


def _resolve_line(a: Any, b: Any, reg: Any, coef: Any) -> list[float] | None:
    """Return the intercept and the slope, or None if no argument specifies them."""
    arguments = {"a": a, "reg": reg, "coef": coef}
    names = [name for name, value in arguments.items() if value is not None]
    if len(names) > 1:
        raise TypeError(f"{' and '.join(names)} each specify the line; pass only one")
    if b is not None:
        if a is None:
            raise TypeError("the slope b requires the intercept a")
        return [validate_number("a", a), validate_number("b", b)]
    if not names:
        return None
    name, value = names[0], arguments[names[0]]
    is_fit = name == "reg" or isinstance(value, Result)
    line = _get_fitted_line(value) if is_fit else _read_numbers(name, value)
    if len(line) != 2 or not np.isfinite(line).all():
        raise ValueError(f"{name} must give a finite intercept and slope; got {line.tolist()}")
    return line.tolist()


def _get_fitted_line(fit: Any) -> np.ndarray:
    """Return the intercept and the first slope of `fit`. A term that it lacks is 0."""
    coefficients = dispatch("coef", fit)
    values = as_float_vector("coef(reg)", coefficients, finite=False)
    if "(Intercept)" not in getattr(coefficients, "index", ()):
        values = np.append(0.0, values)
    if len(values) > 2:
        warn(f"the fit has {len(values) - 1} slopes; abline() uses only the first")
    return np.append(values, 0.0)[:2]
