"""The scree plot of a principal component analysis."""

import numpy as np

from pyrstats.plotting import convert_marker, label_axes
from pyrstats.typing import Axes


def draw_scree_plot(ax: Axes, variances: np.ndarray, plot_type: str, main: str | None) -> Axes:
    """Draw `variances` against the component number, as a "barplot" or as "lines"."""
    numbers = np.arange(1, len(variances) + 1)
    if plot_type == "barplot":
        ax.bar(numbers, variances, color="0.75", edgecolor="black")
    else:
        ax.plot(numbers, variances, color="black", linewidth=1, **convert_marker())
    ax.set_xticks(numbers)
    return label_axes(ax, main=main, ylab="Variances")
