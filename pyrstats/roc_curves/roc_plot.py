"""The plot of pROC's curves. `curve` is a `Roc`."""

from typing import Any

import numpy as np
lazy import matplotlib.pyplot as plt

from pyrstats.plotting import (
    convert_color,
    convert_colors,
    convert_line_style,
    convert_marker,
    get_axes,
)
from pyrstats.plotting.parameters import GraphicalParameters
from pyrstats.roc_curves.coordinates import compute_specificity_weight, select_points
from pyrstats.typing import Axes
from pyrstats.validation import as_float_vector, validate_bool


def resolve_axes(ax: Axes | None, add: bool) -> Axes:
    """Return `ax`. If it is None, return the current Axes if `add`, and otherwise new ones."""
    if validate_bool("add", add) and ax is None:
        if not plt.get_fignums():
            raise ValueError("add=True requires an open figure; pass ax= or omit add")
        return plt.gca()
    return get_axes(ax)


def draw_roc(
    curve: Any,
    *,
    add: bool = False,
    legacy_axes: bool = False,
    identity: bool | None = None,
    identity_col: Any = "darkgrey",
    identity_lty: Any = 1,
    identity_lwd: float = 1,
    print_thres: Any = False,
    print_thres_col: Any = "black",
    print_thres_pattern: str | None = None,
    print_thres_best_method: str = "youden",
    print_thres_best_weights: Any = (1, 0.5),
    print_auc: bool = False,
    print_auc_pattern: str | None = None,
    print_auc_x: float | None = None,
    print_auc_y: float | None = None,
    print_auc_col: Any = None,
    grid: Any = False,
    grid_col: Any = "#DDDDDD",
    auc_polygon: bool = False,
    auc_polygon_col: Any = "gainsboro",
    max_auc_polygon: bool = False,
    max_auc_polygon_col: Any = "#EEEEEE",
    **options: Any,
) -> Axes:
    scale = curve.scale
    limits = {"xlim": (1.04 * scale, -0.04 * scale), "ylim": (-0.04 * scale, 1.04 * scale)}
    parameters = GraphicalParameters.from_options({"lwd": 2, "asp": 1, **limits, **options})
    legacy_axes = validate_bool("legacy_axes", legacy_axes)
    ax = resolve_axes(parameters.ax, add)
    if not add:
        _configure_axes(ax, curve, parameters, legacy_axes)
    if validate_bool("max_auc_polygon", max_auc_polygon):
        _fill_area(ax, curve, max_auc_polygon_col, is_maximum=True)
    if grid is not False:
        _draw_grid(ax, scale, 0.1 * scale if grid is True else grid, grid_col)
    if validate_bool("auc_polygon", auc_polygon):
        _fill_area(ax, curve, auc_polygon_col, is_maximum=False)
    if not add if identity is None else validate_bool("identity", identity):
        style = {
            "color": convert_color(identity_col),
            "linestyle": convert_line_style(identity_lty),
        }
        ax.axline((scale, 0), (0, scale), linewidth=identity_lwd, **style)
    (line,) = parameters.draw_curves(ax, curve.specificities, curve.sensitivities[None])
    if print_thres is not False and print_thres is not None:
        weight = compute_specificity_weight(print_thres_best_weights)
        selection = "best" if print_thres is True else print_thres
        points = select_points(curve, selection, "threshold", print_thres_best_method, weight)
        pattern = "%.1f (%.1f%%, %.1f%%)" if curve.percent else "%.3f (%.3f, %.3f)"
        _label_thresholds(
            ax, points, print_thres_pattern or pattern, convert_color(print_thres_col)
        )
    if validate_bool("print_auc", print_auc):
        x, y = (scale / 2 if value is None else value for value in (print_auc_x, print_auc_y))
        color = line.get_color() if print_auc_col is None else convert_color(print_auc_col)
        ax.text(x, y, _format_auc_label(curve, print_auc_pattern), va="top", color=color)
    return ax


def _configure_axes(ax: Axes, curve: Any, parameters: GraphicalParameters, is_legacy: bool) -> None:
    unit, prefix = " (%)" * curve.percent, f"{curve.scale:g} - " * is_legacy
    parameters.configure_axes(ax, None, f"{prefix}Specificity{unit}", f"Sensitivity{unit}")
    if is_legacy:
        # As in R, only the tick labels change, so that further curves can be added.
        ax.xaxis.set_major_formatter(lambda x, _: f"{round(curve.scale - x, 10):g}")


def _draw_grid(ax: Axes, scale: float, spacing: Any, col: Any) -> None:
    steps = as_float_vector("grid", spacing)
    if len(steps) not in (1, 2) or steps.min() < scale / 1000:
        raise ValueError(
            f"grid must be one or two steps of at least {scale / 1000:g}; got {spacing}"
        )
    for draw_line, step, color in zip(
        (ax.axvline, ax.axhline), np.resize(steps, 2), convert_colors(col, 2), strict=True
    ):
        for value in np.arange(0, scale * (1 + 1e-9), step):
            draw_line(value, color=color, linestyle=":", linewidth=1)


def _fill_area(ax: Axes, curve: Any, col: Any, is_maximum: bool) -> None:
    _, x, y = select_points(curve, "all", "threshold", "youden", 1)
    style = {"facecolor": convert_color(col), "edgecolor": "black", "linewidth": 0.8}
    if curve.partial_auc_focus == "sensitivity":
        ax.fill_betweenx(y, curve.scale if is_maximum else x, **style)
    else:
        ax.fill_between(x, curve.scale if is_maximum else y, **style)


def _label_thresholds(ax: Axes, points: np.ndarray, pattern: str, color: Any) -> None:
    ax.plot(points[1], points[2], linestyle="none", color=color, **convert_marker(20, 2))
    for point in points.T:
        label = _apply_pattern(pattern, point)
        ax.annotate(label, point[1:], (4, -4), textcoords="offset points", va="top", color=color)


def _format_auc_label(curve: Any, pattern: str | None) -> str:
    if curve.auc is None:
        raise ValueError("print_auc=True requires a curve that was built with auc=True")
    number = "%.1f%%" if curve.percent else "%.3f"
    name = "AUC" if curve.partial_auc is None else "Partial AUC"
    if curve.ci is None:
        return _apply_pattern(pattern or f"{name}: {number}", [curve.auc])
    default = f"{name}: {number} ({number}\N{EN DASH}{number})"
    return _apply_pattern(pattern or default, curve.ci[[1, 0, 2]])


def _apply_pattern(pattern: str, values: Any) -> str:
    """Format as R's `sprintf` does, which allows unused `values`."""
    return pattern % tuple(values[: pattern.replace("%%", "").count("%")])
