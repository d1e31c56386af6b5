"""Curves of prediction error against the number of components."""

import numpy as np

from pyrstats import plotting
from pyrstats.linalg import find_first_minimum
from pyrstats.plotting.parameters import GraphicalParameters
from pyrstats.typing import Axes


def draw_metric_curves(
    ax: Axes,
    models: list[int] | list[str],
    curves: np.ndarray,
    labels: list[str],
    legendpos: str | None,
    parameters: GraphicalParameters,
) -> None:
    """Draw each row of `curves` against `models`, which are numbers of components or titles."""
    has_titles = isinstance(models[0], str)
    x = np.arange(len(models)) if has_titles else np.array(models)
    handles = parameters.draw_curves(ax, x, curves, "p" if has_titles or len(x) == 1 else "l")
    ax.locator_params(axis="x", integer=True)
    if has_titles:
        ax.set_xticks(x, list(map(str, models)))
    plotting.draw_legend(ax, legendpos, handles, labels)


def draw_selection(
    rmsep: np.ndarray,
    standard_errors: np.ndarray | None,
    candidates: np.ndarray,
    selected_ncomp: int,
    legendpos: str | None = "topright",
    **options: object,
) -> None:
    """Draw `rmsep` with its `standard_errors` or, if those are None, with `candidates` circled."""
    parameters, x = GraphicalParameters.from_options(options), np.arange(len(rmsep))
    (ax,) = parameters.get_panels(1)
    parameters.draw_curves(ax, x, rmsep[None], "b")
    if standard_errors is None:
        marker = plotting.convert_marker(1, 2)
        ax.plot(candidates, rmsep[candidates], linestyle="none", color="C0", **marker)
    else:
        ax.errorbar(x, rmsep, standard_errors, fmt="none", color="darkgray", capsize=3, lw=0.8)
    ax.axhline(rmsep.min(), color="gray", linestyle=":", linewidth=1)
    minimum_line = ax.axvline(find_first_minimum(rmsep), color="gray", linestyle=":", linewidth=1)
    selected_line = ax.axvline(selected_ncomp, color="blue", linestyle="--", linewidth=1)
    ax.locator_params(axis="x", integer=True)
    plotting.draw_legend(
        ax, legendpos, [minimum_line, selected_line], ["Abs. minimum", "Selection"]
    )
    parameters.configure_axes(ax, None, "Number of components", "RMSEP")
