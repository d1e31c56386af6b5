"""Plots of tuning results and variable importance."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from pycaret_port.fitting.grids import Grid
from pyrstats import plotting
from pyrstats.formatting import format_number
from pyrstats.typing import Axes, Figure, VectorLike

# The default colors of lattice, which caret uses.
_COLORS = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#56B4E9", "#F0E442", "#CC79A7"]
_LEGEND_COLUMNS = 5


def find_varying_parameters(grid: Grid) -> list[str]:
    """Return the parameters with several values, sorted by descending number of values."""
    counts = {name: len(np.unique(values)) for name, values in grid.items()}
    return sorted((name for name in grid if counts[name] > 1), key=lambda name: -counts[name])


def plot_tuning_curves(
    grid: Grid,
    y: np.ndarray,
    parameter_titles: dict[str, str],
    y_label: str,
    xTrans: Callable[[np.ndarray], VectorLike] | None,
    ax: Any = None,
    col: Any = None,
    pch: Any = 1,
    cex: Any = 1.0,
    lty: Any = 1,
    **titles: Any,
) -> Axes:
    """Plot `y` against the first varying parameter, with a line for each value of the second."""
    parameters = find_varying_parameters(grid)
    x = grid[parameters[0]].astype(float)
    x = x if xTrans is None else np.asarray(xTrans(x))
    groups = grid[parameters[1]] if len(parameters) > 1 else np.zeros(len(x))
    levels, ax = np.unique(groups), plotting.get_axes(ax)
    style = {"linestyle": plotting.convert_line_style(lty), **plotting.convert_marker(pch, cex)}
    colors = plotting.convert_colors(_COLORS if col is None else col, len(levels))
    for level, color in zip(levels, colors, strict=True):
        rows = groups == level
        ax.plot(x[rows], y[rows], color=color, linewidth=1, label=format_number(level, 4), **style)
    if len(parameters) > 1:
        ax.legend(
            title=parameter_titles[parameters[1]],
            ncols=min(len(levels), _LEGEND_COLUMNS),
            frameon=False,
            loc="lower center",
            bbox_to_anchor=(0.5, 1),
        )
    ax.grid(color="0.9")
    ax.locator_params("x", integer=xTrans is None and grid[parameters[0]].dtype.kind != "f")
    default_titles = {"xlab": parameter_titles[parameters[0]], "ylab": y_label}
    return _set_titles(ax, default_titles | titles)


def plot_importance(table: pd.DataFrame, ax: Any = None, **titles: Any) -> Axes | Figure:
    """Plot the rows of `table` from the top down, with one panel for each column."""
    panel_count = table.shape[1]
    if ax is None:
        ax = plotting.create_grid(1, panel_count, sharex=True, sharey=True)[1][0]
    panels = np.ravel(ax)
    if len(panels) != panel_count:
        raise ValueError(f"ax must be {panel_count} Axes, one for each class; got {len(panels)}")
    y_positions = np.arange(len(table))[::-1]
    for panel, (name, values) in zip(panels, table.items(), strict=True):
        panel.axvline(0, color="black", linewidth=0.8)
        panel.hlines(y_positions, 0, values.to_numpy(), color="black", linewidth=0.8)
        panel.plot(values.to_numpy(), y_positions, "o", color=_COLORS[0], markersize=4)
        panel.set_yticks(y_positions, [plotting.escape_label(label) for label in table.index])
        plotting.label_axes(panel, **{"xlab": "Importance", **titles})
        if panel_count > 1:
            plotting.label_axes(panel, main=name)
    if panel_count > 1 and titles.get("main") is not None:
        panels[0].figure.suptitle(plotting.escape_label(titles["main"]))
    return panels[0] if panel_count == 1 else panels[0].figure


def _set_titles(ax: Axes, titles: dict[str, Any]) -> Axes:
    """Apply `titles`, and move the main title above the legend."""
    plotting.label_axes(ax, **titles)
    if (legend := ax.get_legend()) is not None and ax.get_title():
        legend_row_count = 1 + -(-len(legend.get_texts()) // _LEGEND_COLUMNS)
        ax.set_title(ax.get_title(), pad=15 * legend_row_count + 12)
    return ax
