"""Drawing an added-variable plot."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrstats.plotting.graphics import convert_color, convert_colors, convert_marker, escape_label
from pyrstats.runtime import limit_blas
from pyrstats.typing import Axes
from pyrstats.validation import validate_number


def draw_points(ax: Axes, points: np.ndarray, col: Any, pch: Any, cex: float, areas: Any) -> None:
    """Draw the rows of `points`, with the relative `areas`."""
    marker = convert_marker(pch, cex)
    colors = convert_color(col) if np.isscalar(col) else convert_colors(col, len(points))
    is_hollow = marker.get("fillstyle") == "none" and marker["marker"] not in "+x"
    style: Any = {"facecolors": "none", "edgecolors": colors} if is_hollow else {"color": colors}
    ax.scatter(
        points[:, 0],
        points[:, 1],
        marker["markersize"] ** 2 * areas,
        marker=marker["marker"],
        **style,
    )


@limit_blas
def draw_fitted_line(ax: Axes, points: np.ndarray, weights: Any, col: Any, lwd: float) -> None:
    """Draw the weighted least-squares line of the rows of `points`."""
    center = np.average(points, axis=0, weights=weights)
    covariance = np.cov(points.T, aweights=weights)
    width, slope = (
        0.75 * validate_number("lwd", lwd, minimum=0),
        covariance[0, 1] / covariance[0, 0],
    )
    ax.axline(tuple(center), slope=slope, color=convert_color(col), linewidth=width)


def label_points(ax: Axes, points: np.ndarray, labels: Sequence[str], center: float) -> None:
    """Write each of `labels` beside its point, on the side that faces the x value `center`."""
    for (x, y), label in zip(points, labels, strict=True):
        offset, alignment = (5, "left") if x <= center else (-5, "right")
        style: Any = {"textcoords": "offset points", "ha": alignment, "va": "center"}
        ax.annotate(escape_label(label), (x, y), (offset, 0), fontsize="small", **style)
