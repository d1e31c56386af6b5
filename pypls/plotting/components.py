"""Scatter plots of pairs of components."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
lazy from matplotlib.patches import Circle

from pyrstats.plotting import escape_label
from pyrstats.plotting.parameters import GraphicalParameters, get_axes_or_figure
from pyrstats.typing import Axes, Figure, VectorLike

type _PanelFunction = Callable[[Axes, np.ndarray, np.ndarray], None]


def draw_correlation_circles(ax: Axes, radii: VectorLike) -> None:
    for radius in np.atleast_1d(np.asarray(radii)):
        ax.add_patch(Circle((0, 0), radius, fill=False, linewidth=0.8))
    ax.plot([-1, 1, np.nan, 0, 0], [0, 0, np.nan, -1, 1], color="black", linewidth=0.8)
    ax.set_aspect(1)


def draw_pairs(
    values: np.ndarray,
    titles: list[str],
    draw_panel: _PanelFunction,
    parameters: GraphicalParameters,
) -> Axes | Figure:
    """Draw two columns of `values` as a panel, or more as a grid with `titles` on its diagonal."""
    size = len(titles)
    if size == 2:
        (ax,) = parameters.get_panels(1)
        draw_panel(ax, *values.T)
        parameters.configure_axes(ax, None, titles[0], titles[1])
        return ax
    panels = parameters.get_panels(size**2, size, size)
    panel_parameters = replace(parameters, main=None, xlab=None, ylab=None)
    for ax, (row, column) in zip(panels, np.ndindex(size, size), strict=True):
        if row == column:
            title = escape_label(titles[row])
            ax.text(0.5, 0.5, title, ha="center", va="center", transform=ax.transAxes)
            ax.set(xticks=[], yticks=[])
            continue
        draw_panel(ax, values[:, column], values[:, row])
        panel_parameters.configure_axes(ax, None, None, None)
        is_top_right = (row, column) == (0, size - 1)
        ax.tick_params(labelbottom=row == size - 1, labelleft=column == 0)
        ax.tick_params(labeltop=is_top_right, labelright=is_top_right)
    figure: Any = get_axes_or_figure(panels)
    if parameters.ax is None:
        figure.set_size_inches((min(2.2 * size, 12),) * 2)
    for set_label, label in [
        (figure.suptitle, parameters.main),
        (figure.supxlabel, parameters.xlab),
        (figure.supylabel, parameters.ylab),
    ]:
        if label is not None:
            set_label(escape_label(label))
    return figure
