"""The plot of ROCR's performance curves. `result` is a `Performance`."""

from typing import Any

import numpy as np
lazy from matplotlib.collections import LineCollection
lazy from matplotlib.colors import ListedColormap, Normalize, hsv_to_rgb

from pyrstats.formatting import format_number, r_round
from pyrstats.plotting import convert_marker
from pyrstats.plotting.parameters import GraphicalParameters
from pyrstats.roc_curves.roc_plot import resolve_axes
from pyrstats.typing import Axes
from pyrstats.validation import as_float_vector


def draw_performance(
    result: Any, colorize: bool, print_cutoffs_at: Any, add: bool, options: dict[str, Any]
) -> Axes:
    if not result.x_values:
        raise ValueError(f"{result.y_name!r} is a scalar and cannot be plotted; use y_values")
    if (colorize or print_cutoffs_at is not None) and not result.alpha_values:
        raise ValueError("colorize and print_cutoffs_at require a curve of two measures")
    parameters = GraphicalParameters.from_options(options)
    if colorize and (names := options.keys() & {"col", "type", "lty", "pch", "cex"}):
        raise ValueError(f"{min(names)} cannot be combined with colorize=True")
    ax = resolve_axes(parameters.ax, add)
    if colorize:
        _draw_colored_curves(ax, result, parameters.lwd, has_key=not add)
    else:
        for x, y in zip(result.x_values, result.y_values, strict=True):
            parameters.draw_curves(ax, x, y[None])
    if print_cutoffs_at is not None:
        _label_cutoffs(ax, result, as_float_vector("print_cutoffs_at", print_cutoffs_at))
    if not add:
        parameters.configure_axes(ax, None, result.x_name, result.y_name)
    return ax


def _get_finite_cutoffs(cutoffs: np.ndarray) -> np.ndarray:
    """Replace the leading infinite cutoff by the maximum plus the mean step."""
    step = (cutoffs[1] - cutoffs[-1]) / (len(cutoffs) - 2) if len(cutoffs) > 2 else 1
    return np.append(cutoffs[1] + step, cutoffs[1:])


def _draw_colored_curves(ax: Axes, result: Any, lwd: Any, has_key: bool) -> None:
    cutoffs = [_get_finite_cutoffs(values) for values in result.alpha_values]
    norm = Normalize(min(map(np.min, cutoffs)), max(map(np.max, cutoffs)))
    hues = np.linspace(4 / 6, 0, 256)
    colormap = ListedColormap(hsv_to_rgb(np.column_stack([hues, np.ones((256, 2))])))
    for x, y, values in zip(result.x_values, result.y_values, cutoffs, strict=True):
        points = np.column_stack([x, y])
        segments: Any = np.stack([points[:-1], points[1:]], axis=1)
        lines = LineCollection(segments, array=values[1:], cmap=colormap, norm=norm, linewidths=lwd)
        lines.set_capstyle("round")
        ax.add_collection(lines)
    ax.autoscale_view()
    if has_key:
        ax.figure.colorbar(lines, ax=ax, label=result.alpha_name)


def _label_cutoffs(ax: Axes, result: Any, labeled_cutoffs: np.ndarray) -> None:
    labels = [format_number(value) for value in r_round(labeled_cutoffs, 2)]
    for *axes, cutoffs in zip(result.x_values, result.y_values, result.alpha_values, strict=True):
        ascending = _get_finite_cutoffs(cutoffs)[::-1]
        x, y = (np.interp(labeled_cutoffs, ascending, values[::-1]) for values in axes)
        ax.plot(x, y, linestyle="none", color="black", **convert_marker())
        for label, *point in zip(labels, x, y, strict=True):
            ax.annotate(label, (point[0], point[1]), (4, -4), textcoords="offset points", va="top")
