"""The panel of one term in `termplot`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.models.solver.smoothing import fit_lowess
from pyrstats.plotting import escape_label
from pyrstats.typing import Axes

_LEVEL_HALF_WIDTH = 0.4


@dataclass(frozen=True)
class TermStyle:
    """The arguments of `Axes.plot` for each element. None omits the element."""

    term: dict[str, Any]
    errors: dict[str, Any] | None
    residuals: dict[str, Any] | None
    smooth: dict[str, Any] | None
    span: float
    rug: bool
    use_factor_levels: bool


@dataclass(frozen=True, eq=False)
class TermPanel:
    """A term's values by row. For a factor, `x` holds the indices of its `levels`."""

    label: str
    variable: str
    x: np.ndarray
    levels: list[str] | None
    y: np.ndarray
    errors: np.ndarray
    residuals: np.ndarray

    @cached_property
    def distinct_rows(self) -> np.ndarray:
        """The first row of each value of `x`, in increasing order of `x`."""
        rows = np.flatnonzero(~pd.Index(self.x).duplicated())
        return rows[np.argsort(self.x[rows])]

    def build_curve(self, has_errors: bool) -> dict[str, Any]:
        rows = self.distinct_rows
        curve = {"x": self.levels or self.x[rows], "y": self.y[rows]}
        return curve | {"se": self.errors[rows]} if has_errors else curve

    def draw(self, ax: Axes, style: TermStyle) -> None:
        x = self.x if self.levels is None else self._jitter_levels()
        if style.residuals is not None:
            ax.plot(x, self.y + self.residuals, linestyle="none", **style.residuals)
        if style.smooth is not None and self.levels is None:
            ax.plot(*fit_lowess(x, self.y + self.residuals, fraction=style.span), **style.smooth)
        self._draw_curve(ax, self.y, style.term)
        if style.errors is not None:
            self._draw_curve(ax, self.y + 2 * self.errors, style.errors)
            self._draw_curve(ax, self.y - 2 * self.errors, style.errors)
        if style.rug:
            rug_style: dict[str, Any] = {"color": "black", "transform": ax.get_xaxis_transform()}
            ax.plot(x, np.zeros(len(x)), linestyle="none", marker=2, **rug_style)
        if self.levels is not None:
            numbers = range(1, len(self.levels) + 1)
            labels = self.levels if style.use_factor_levels else numbers
            ax.set_xticks(numbers, [escape_label(label) for label in labels])

    def _jitter_levels(self) -> np.ndarray:
        """Jitter the rows within their level's width, without drawing from the random stream."""
        golden_ratio_sequence = np.arange(len(self.x)) * (5**0.5 - 1) / 2 % 1
        return self.x + 1 + (golden_ratio_sequence - 0.5) * _LEVEL_HALF_WIDTH

    def _draw_curve(self, ax: Axes, values: np.ndarray, style: dict[str, Any]) -> None:
        x, y = self.x[self.distinct_rows], values[self.distinct_rows]
        if self.levels is not None:
            # NaN separates the segments of the levels.
            x = np.add.outer(x + 1, [-_LEVEL_HALF_WIDTH, _LEVEL_HALF_WIDTH, np.nan]).ravel()
            y = np.repeat(y, 3)
        ax.plot(x, y, **style)
