"""Plots of subsets and of their criteria."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy from matplotlib.colors import ListedColormap

from pyrstats import plotting
from pyrstats.formatting import format_number, signif
from pyrstats.typing import Axes, Figure

_CURVES = {"rss": "RSS", "adjr2": "Adjusted R²", "cp": "Cp", "bic": "BIC"}
_MAX_TICKS = 30


def plot_model_grid(
    masks: np.ndarray,
    values: np.ndarray,
    labels: Sequence[str],
    main: str | None,
    scale: str,
    col: Any,
    ax: Axes | None,
) -> Axes:
    """Draw `masks` as a grid. Models with better `values` are higher and darker."""
    if not (finite_rows := np.flatnonzero(np.isfinite(values))).size:
        raise ValueError(f"{scale} is not finite for any model; use scale='r2'")
    losses = values[finite_rows] * (1 if scale in ("bic", "Cp") else -1)
    order = np.argsort(-losses, kind="stable")
    cells = np.where(masks[finite_rows[order]], losses[order, None], np.nan)
    colors = [str(gray) for gray in np.linspace(0, 0.9, 10)] if col is None else col
    palette = ListedColormap(plotting.convert_colors(colors, np.size(colors)))
    ax = plotting.get_axes(ax)
    ax.imshow(cells, cmap=palette, origin="lower", aspect="auto", interpolation="nearest")
    ax.set_xticks(range(len(labels)), map(plotting.escape_label, labels), rotation=90)
    ticks = np.arange(len(order))[:: -int(np.ceil(len(order) / _MAX_TICKS))][::-1]
    ax.set_yticks(ticks, map(format_number, signif(values[finite_rows[order[ticks]]], 2)))
    return plotting.label_axes(ax, main=main, ylab=scale)


def plot_criteria_curves(table: pd.DataFrame, ax: Any) -> Figure:
    """Draw a panel for each criterion in `table`, and mark its optimal size."""
    panels = np.ravel(plotting.create_grid(2, 2)[1] if ax is None else ax)
    if len(panels) != len(_CURVES):
        raise ValueError(f"ax must contain {len(_CURVES)} Axes; got {len(panels)}")
    for panel, (name, label) in zip(panels, _CURVES.items(), strict=True):
        values = table[name]
        scores = values if name == "adjr2" else -values
        plot_size_curve(
            values, scores.idxmax() if scores.notna().any() else None, panel, ylab=label
        )
    return panels[0].figure


def plot_size_curve(values: pd.Series, best: Any, ax: Axes | None, **titles: Any) -> Axes:
    """Draw `values` against their index of sizes, and mark the size `best`."""
    ax = plotting.get_axes(ax)
    ax.plot(values.index, values, color="black", **plotting.convert_marker(1, 0.8))
    if best is not None:
        ax.plot(best, values[best], color="red", **plotting.convert_marker(19, 1.4))
    return _label_size_axes(ax, **titles)


def plot_error_curve(
    table: pd.DataFrame, selected_sizes: tuple[int, int], ax: Axes | None, **titles: Any
) -> Axes:
    """Draw the error with standard error bars, and vertical lines at `selected_sizes`."""
    ax = plotting.get_axes(ax)
    style = {"color": "red", "ecolor": "grey", "capsize": 3, **plotting.convert_marker(20, 1.4)}
    ax.errorbar(table.index, table["cvm"], table["cvsd"], linestyle="none", **style)
    for size, line, label in zip(
        selected_sizes, ("--", ":"), ("minimum", "one standard error"), strict=True
    ):
        ax.axvline(size, color="black", linestyle=line, linewidth=1, label=label)
    ax.legend()
    return _label_size_axes(ax, **titles)


def _label_size_axes(ax: Axes, xlab: str = "Number of variables", **titles: Any) -> Axes:
    ax.locator_params(axis="x", integer=True)
    return plotting.label_axes(ax, xlab=xlab, **titles)
