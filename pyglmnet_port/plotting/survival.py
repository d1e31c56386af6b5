"""Survival and cumulative hazard curves."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pyrstats import plotting
from pyrstats.typing import Axes
from pyrstats.validation import validate_number


class StepCurve(NamedTuple):
    time: np.ndarray
    values: np.ndarray
    censored_mask: np.ndarray


def plot_step_curves(
    curves: Sequence[StepCurve],
    initial_value: float,
    mark_time: bool,
    col: Any,
    lty: Any,
    lwd: float,
    ax: Axes | None,
) -> tuple[Axes, list[Any]]:
    """Draw `curves` from `initial_value`. Return the Axes and the line of each curve."""
    colors = plotting.convert_colors(col, len(curves))
    line_width = validate_number("lwd", lwd, minimum=0)
    styles = list(map(plotting.convert_line_style, [lty] if np.isscalar(lty) else lty))
    ax, lines = plotting.get_axes(ax), []
    for k, (time, values, censored_mask) in enumerate(curves):
        steps = np.append(min(time[0], 0), time), np.append(initial_value, values)
        style = {"color": colors[k], "linestyle": styles[k % len(styles)], "linewidth": line_width}
        lines += ax.step(*steps, where="post", **style)
        if mark_time:
            ax.plot(time[censored_mask], values[censored_mask], "+", color=colors[k])
    ax.update_datalim([(curves[0].time[0], 0)])
    ax.autoscale_view()
    return ax, lines
