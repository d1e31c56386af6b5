"""The horizontal axes of glmnet's plots: lambda at the bottom, and the model size at the top."""

import functools
import math
from typing import TypedDict

import numpy as np

from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import validate_number

_TOP_AXIS_CHARACTERS = 48


class AxisOptions(TypedDict, total=False):
    """R's arguments for the titles and limits of a plot."""

    main: str | None
    xlab: str | None
    ylab: str | None
    xlim: VectorLike | None
    ylim: VectorLike | None


def compute_log_lambda_axis(lambdas: np.ndarray, sign_lambda: int) -> tuple[np.ndarray, str]:
    """Return the coordinates of `lambdas` and the axis title. A lambda of 0 maps to NaN."""
    if validate_number("sign_lambda", sign_lambda) not in (-1, 1):
        raise ValueError(f"sign_lambda must be -1 or 1; got {sign_lambda!r}")
    coordinates = sign_lambda * np.log(np.where(lambdas > 0, lambdas, np.nan))
    return coordinates, "Log(λ)" if sign_lambda > 0 else "\N{MINUS SIGN}Log(λ)"


def draw_count_axis(ax: Axes, x: np.ndarray, counts: np.ndarray, at_points: bool = False) -> None:
    """Show `counts` on the top axis, at automatic ticks or, with `at_points`, at `x`."""
    top_axis = ax.secondary_xaxis("top")
    top_axis.tick_params(length=0 if at_points else 3)
    if at_points:
        step = math.ceil(len(x) * (len(str(counts.max())) + 1) / _TOP_AXIS_CHARACTERS)
        top_axis.set_xticks(x[::step], map(str, counts[::step]))
    else:
        top_axis.xaxis.set_major_formatter(functools.partial(_format_count, x, counts))


def _format_count(x: np.ndarray, counts: np.ndarray, coordinate: float, _: int | None) -> str:
    """Format the count of the first point of the path at or after `coordinate`."""
    reached_mask = x >= coordinate if x[-1] >= x[0] else x <= coordinate
    return f"{round(float(counts[reached_mask.argmax() if reached_mask.any() else -1]), 1):g}"
