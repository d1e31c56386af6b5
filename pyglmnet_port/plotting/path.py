"""Coefficients along a path."""

import math
from typing import Any, NamedTuple

import numpy as np
lazy from matplotlib.collections import LineCollection

from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.plotting.axes import compute_log_lambda_axis, draw_count_axis
from pyrstats import plotting
from pyrstats.runtime import limit_blas, warn
from pyrstats.typing import Axes
from pyrstats.validation import validate_bool, validate_choice, validate_number

_PANELS_PER_ROW = 3
_PANEL_INCHES = 4.2


class PathLabels(NamedTuple):
    column_names: list[str]
    responses: list[str] | None  # None for a single response


class _Panel(NamedTuple):
    values: np.ndarray  # points x the path's columns
    counts: np.ndarray
    ylab: str


def plot_path(
    path: Path,
    labels: PathLabels,
    xvar: str,
    label: bool | str,
    sign_lambda: int,
    type_coef: str,
    style: dict[str, Any],
    ax: Any,
) -> Any:
    """Draw the coefficients of `path`. `Glmnet.plot` describes the other parameters."""
    x, xlab = _compute_x_axis(path, xvar, sign_lambda)
    panels = _build_panels(
        labels.responses, path, validate_choice("type_coef", type_coef, ("coef", "2norm"))
    )
    names = _format_curve_labels(labels.column_names, path.columns, label)
    if not path.coefficients.any():
        warn("every coefficient is zero, so there is no curve to plot")
    axes = _get_panel_axes(ax, len(panels))
    for panel_axes, panel in zip(axes, panels, strict=True):
        panel_axes.set(xlabel=xlab, ylabel=plotting.escape_label(panel.ylab))
        _draw_panel(panel_axes, x, panel, names, **style)
    return axes[0] if len(panels) == 1 else axes[0].figure


def _compute_x_axis(path: Path, xvar: str, sign_lambda: int) -> tuple[np.ndarray, str]:
    lambda_axis = compute_log_lambda_axis(path.lambdas, sign_lambda)
    xvar = validate_choice("xvar", xvar, ("lambda", "norm", "dev"))
    if xvar == "norm":
        return np.abs(path.coefficients).sum(axis=(1, 2)), "L1 Norm"
    if xvar == "dev":
        return path.dev_ratio, "Fraction Deviance Explained"
    if not path.lambdas.any():
        raise ValueError('the only lambda is 0, which has no logarithm; use xvar="dev"')
    return lambda_axis


@limit_blas
def _build_panels(responses: list[str] | None, path: Path, type_coef: str) -> list[_Panel]:
    values, counts = path.coefficients, np.count_nonzero(path.coefficients, axis=2)
    if type_coef == "2norm":
        return [_Panel(np.linalg.norm(values, axis=1), counts.mean(axis=1), "Coefficient 2Norms")]
    if responses is None:
        return [_Panel(values[:, 0], counts[:, 0], "Coefficients")]
    return [
        _Panel(values[:, k], counts[:, k], f"Coefficients: Response {name}")
        for k, name in enumerate(responses)
    ]


def _format_curve_labels(
    names: list[str], columns: np.ndarray, label: bool | str
) -> list[str] | None:
    if isinstance(label, str):
        validate_choice("label", label, ("names",))
        return [plotting.escape_label(names[column]) for column in columns]
    return [str(column + 1) for column in columns] if validate_bool("label", label) else None


def _get_panel_axes(ax: Any, panel_count: int) -> list[Axes]:
    if ax is not None:
        if np.size(ax) != panel_count:
            raise ValueError(
                f"ax must contain {panel_count} Axes, one for each panel; got {np.size(ax)}"
            )
        return list(np.ravel(ax))
    if panel_count == 1:
        return [plotting.get_axes()]
    row_count = math.ceil(panel_count / _PANELS_PER_ROW)
    column_count = math.ceil(panel_count / row_count)
    size = column_count * _PANEL_INCHES, row_count * _PANEL_INCHES
    _, grid = plotting.create_grid(row_count, column_count, figsize=size)
    for unused_axes in grid.flat[panel_count:]:
        unused_axes.remove()
    return list(grid.flat[:panel_count])


def _draw_panel(
    ax: Axes,
    x: np.ndarray,
    panel: _Panel,
    names: list[str] | None,
    col: Any,
    lty: Any,
    lwd: float,
    **titles: Any,
) -> None:
    finite_mask, nonzero_columns = np.isfinite(x), np.flatnonzero(panel.values.any(axis=0))
    x, curves = x[finite_mask], panel.values[finite_mask][:, nonzero_columns].T
    colors = plotting.convert_colors(col, len(nonzero_columns))
    # One collection draws thousands of ridge curves in the time of a few separate lines.
    lines: Any = np.stack(np.broadcast_arrays(x, curves), axis=2)
    line_width = validate_number("lwd", lwd, minimum=0)
    ax.add_collection(
        LineCollection(lines, colors=colors, lw=line_width, ls=plotting.convert_line_style(lty))
    )
    if len(x) == 1:
        ax.scatter(np.repeat(x, len(nonzero_columns)), curves[:, 0], c=colors, s=12)
    ax.update_datalim([(x[0], 0), (x[-1], 0)])
    ax.autoscale_view()
    if names is not None:
        _label_curve_ends(ax, x, curves[:, -1], [names[index] for index in nonzero_columns])
    draw_count_axis(ax, x, panel.counts[finite_mask])
    plotting.label_axes(ax, **titles)


def _label_curve_ends(ax: Axes, x: np.ndarray, end_values: np.ndarray, names: list[str]) -> None:
    direction = 1 if x[-1] >= x[0] else -1
    margin = min(0.02 + 0.015 * max(map(len, names), default=0), 0.4)
    ax.update_datalim([(x[-1] + direction * margin * np.ptp(x), 0)])
    ax.autoscale_view()
    style: dict[str, Any] = {"ha": "left" if direction > 0 else "right", "va": "center", "size": 7}
    for name, end in zip(names, end_values, strict=True):
        ax.annotate(name, (x[-1], end), (3 * direction, 0), textcoords="offset points", **style)
