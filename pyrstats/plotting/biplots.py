"""Biplots: observations and variables in one plot, on separate scales (Gabriel 1971)."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrstats.plotting.graphics import convert_colors, escape_label, get_axes, label_axes
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import validate_bool, validate_number

_ARROW_LENGTH_FRACTION = 0.8


def draw_biplot(
    points: np.ndarray,
    arrows: np.ndarray,
    point_labels: Sequence[Any],
    arrow_labels: Sequence[Any],
    *,
    var_axes: bool = True,
    col: VectorLike | None = None,
    cex: VectorLike = 1.0,
    expand: float = 1.0,
    xlim: VectorLike | None = None,
    ylim: VectorLike | None = None,
    main: str | None = None,
    xlab: str | None = None,
    ylab: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw R's `biplot.default` for two matrices with two columns. `col` and `cex` may be pairs.

    `arrows` use the top and right axes. With `var_axes=False`, only their labels are drawn.
    """
    var_axes = validate_bool("var_axes", var_axes)
    for name, labels, values in [("xlabs", point_labels, points), ("ylabs", arrow_labels, arrows)]:
        if len(labels) != len(values):
            raise ValueError(f"{name} has {len(labels)} labels, but {len(values)} are required")
    point_color, arrow_color = convert_colors([1, 2] if col is None else col, 2)
    font_sizes = [
        10 * validate_number("cex", size, minimum=0)
        for size in np.resize(np.asarray(cex), 2).tolist()
    ]
    ratio = _compute_scale_ratio(points, arrows) / validate_number(
        "expand", expand, minimum=0, exclusive=True
    )
    ax = get_axes(ax)
    draw_labels(ax, points, point_labels, point_color, font_sizes[0])
    draw_labels(ax, arrows / ratio, arrow_labels, arrow_color, font_sizes[1])
    for tip in arrows / ratio * _ARROW_LENGTH_FRACTION if var_axes else ():
        style = {"arrowstyle": "->", "color": arrow_color, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tuple(tip), (0, 0), arrowprops=style)
    scales = (lambda value: value * ratio, lambda value: value / ratio)
    ax.secondary_xaxis("top", functions=scales).tick_params(color=arrow_color)
    ax.secondary_yaxis("right", functions=scales).tick_params(color=arrow_color)
    ax.set_box_aspect(1)
    low, high = min(points.min(), 0), max(points.max(), 0)
    default_limits = (low - 0.04 * (high - low), high + 0.04 * (high - low))
    xlim, ylim = (
        default_limits if axis_limits is None else axis_limits for axis_limits in (xlim, ylim)
    )
    return label_axes(ax, main=main, xlab=xlab, ylab=ylab, xlim=xlim, ylim=ylim)


def _compute_scale_ratio(points: np.ndarray, arrows: np.ndarray) -> float:
    """Return the divisor that scales `arrows` into the range of `points`."""
    arrow_extents = np.abs([arrows.min(axis=0), arrows.max(axis=0)])
    point_extents = np.abs([[points.min()], [points.max()]])
    return (
        float(
            np.divide(
                arrow_extents, point_extents, out=np.zeros((2, 2)), where=point_extents > 0
            ).max()
        )
        or 1.0
    )


def draw_labels(
    ax: Axes, coordinates: np.ndarray, labels: Sequence[Any], color: Any, size: float
) -> None:
    for (x, y), label in zip(coordinates, labels, strict=True):
        text = ax.text(x, y, escape_label(label), color=color, size=size, ha="center", va="center")
        text.set_in_layout(False)
