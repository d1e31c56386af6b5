"""R's six diagnostic plots of a linear or generalized linear model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy import special

from pyrstats.models.solver.p_values import compute_plotting_positions
from pyrstats.models.solver.smoothing import fit_lowess
from pyrstats.plotting import convert_color, create_grid, escape_label, label_axes
from pyrstats.runtime import warn
from pyrstats.typing import Axes, Figure
from pyrstats.validation import validate_integer

_REFERENCE_STYLE: dict[str, Any] = {"color": "0.6", "linewidth": 0.8}
_COOK_LEVELS = (0.5, 1.0)


def _create_axes(panel_count: int) -> list[Axes]:
    column_count = 2 if panel_count == 4 else min(panel_count, 3)
    row_count = -(-panel_count // column_count)
    grid = create_grid(row_count, column_count, figsize=(5 * column_count, 4 * row_count))[1]
    for unused_axes in grid.ravel()[panel_count:]:
        unused_axes.remove()
    return list(grid.ravel()[:panel_count])


@dataclass(frozen=True, eq=False)
class DiagnosticPanels:
    """The data and style of the plots. Each array has one entry per row of positive weight."""

    labels: np.ndarray
    row_numbers: np.ndarray
    eta: np.ndarray
    residuals: np.ndarray
    standardized_pearson: np.ndarray
    standardized_deviance: np.ndarray
    hat: np.ndarray
    cook: np.ndarray
    colors: list[Any]
    marker: dict[str, Any]
    rank: int
    is_glm: bool
    id_n: int
    add_smooth: bool

    @property
    def eta_label(self) -> str:
        return "Predicted values" if self.is_glm else "Fitted values"

    @property
    def residual_label(self) -> str:
        return "Std. Pearson resid." if self.is_glm else "Standardized residuals"

    def draw(self, which: Any, main: str | None, ax: Any) -> Axes | Figure:
        """Draw the panels numbered in `which` on `ax`, or on a new figure if `ax` is None."""
        which = np.ravel(which).tolist()
        numbers = [validate_integer("which", number, minimum=1, maximum=6) for number in which]
        if not numbers:
            raise ValueError("which must name at least one plot, from 1 to 6")
        if numbers != [1] and (count := int(np.sum(self.hat == 1))):
            warn(f"not plotting {count} observation{'s' * (count > 1)} with leverage one")
        axes = _create_axes(len(numbers)) if ax is None else list(np.ravel(ax))
        if len(axes) != len(numbers):
            raise ValueError(f"ax must hold one Axes for each of {len(numbers)} plots; see which=")
        draw_methods = (
            self._draw_residuals,
            self._draw_quantiles,
            self._draw_scale_location,
            self._draw_cooks_distance,
            self._draw_leverage,
            self._draw_cook_by_leverage,
        )
        for number, panel_axes in zip(numbers, axes, strict=True):
            draw_methods[number - 1](panel_axes)
        figure: Any = axes[0].figure
        if main is not None:
            figure.suptitle(escape_label(main))
        return axes[0] if len(numbers) == 1 else figure

    def _draw_residuals(self, ax: Axes) -> None:
        self._draw_points(ax, self.eta, self.residuals, np.abs(self.residuals))
        ax.axhline(0, linestyle=":", **_REFERENCE_STYLE)
        ylab = "Pearson Residuals" if self.is_glm else "Residuals"
        label_axes(ax, main="Residuals vs Fitted", xlab=self.eta_label, ylab=ylab)

    def _draw_quantiles(self, ax: Axes) -> None:
        """Draw a normal Q-Q plot for an lm, or a half-normal one of absolute values for a glm."""
        values = self.standardized_deviance
        values = np.abs(values) if self.is_glm else values
        finite_count = int(np.isfinite(values).sum())
        expected = np.full(len(values), np.nan)
        order = np.argsort(np.where(np.isfinite(values), values, np.nan), kind="stable")[
            :finite_count
        ]
        expected[order] = self._compute_quantiles(compute_plotting_positions(finite_count))
        self._draw_points(ax, expected, values, np.abs(values), smooth=False)
        if finite_count > 1:
            quartiles = np.array([0.25, 0.75])
            x, y = self._compute_quantiles(quartiles), np.nanquantile(values, quartiles)
            ax.axline((x[0], y[0]), (x[1], y[1]), linestyle=":", **_REFERENCE_STYLE)
        ylab = "|Std. Deviance resid.|" if self.is_glm else self.residual_label
        label_axes(ax, main="Q-Q Residuals", xlab="Theoretical Quantiles", ylab=ylab)

    def _compute_quantiles(self, probabilities: np.ndarray) -> np.ndarray:
        return special.ndtri((1 + probabilities) / 2 if self.is_glm else probabilities)

    def _draw_scale_location(self, ax: Axes) -> None:
        roots = np.sqrt(np.abs(self.standardized_pearson))
        self._draw_points(ax, self.eta, roots, roots)
        ylab = f"√|{self.residual_label}|"
        label_axes(ax, main="Scale-Location", xlab=self.eta_label, ylab=ylab, ylim=(0, None))

    def _draw_cooks_distance(self, ax: Axes) -> None:
        ax.vlines(self.row_numbers, 0, self.cook, colors=self.colors, linewidth=1)
        self._annotate_outliers(ax, self.row_numbers, self.cook, self.cook)
        title = "Cook's distance"
        label_axes(ax, main=title, xlab="Obs. number", ylab=title, ylim=(0, None))

    def _draw_leverage(self, ax: Axes) -> None:
        self._draw_points(ax, self.hat, self.standardized_pearson, self.cook)
        ax.axhline(0, linestyle=":", **_REFERENCE_STYLE)
        ax.axvline(0, linestyle=":", **_REFERENCE_STYLE)
        limits = {"xlim": ax.get_xlim(), "ylim": ax.get_ylim()}
        hats = np.linspace(1e-3, 1, 200) * min(limits["xlim"][1], 1)
        for level in _COOK_LEVELS:
            bound = np.sqrt(level * self.rank * (1 - hats) / hats)
            lines = ax.plot(hats, bound, hats, -bound, linestyle="--", **_REFERENCE_STYLE)
        legend_style: dict[str, Any] = {"frameon": False, "fontsize": "small", "labelcolor": "0.5"}
        ax.legend(lines[:1], ["Cook's distance 0.5, 1"], loc="lower left", **legend_style)
        ylab = self.residual_label
        label_axes(ax, main="Residuals vs Leverage", xlab="Leverage", ylab=ylab, **limits)

    def _draw_cook_by_leverage(self, ax: Axes) -> None:
        """Draw panel 6, where equal standardized residuals lie on a line through the origin."""
        odds = self.hat / np.where(self.hat < 1, 1 - self.hat, np.nan)
        self._draw_points(ax, odds, self.cook, self.cook)
        limits = {"xlim": (0, ax.get_xlim()[1]), "ylim": (0, ax.get_ylim()[1])}
        residuals = self.standardized_pearson
        max_residual = np.abs(residuals[np.isfinite(residuals)]).max(initial=1)
        for size in np.arange(1, 7) * np.ceil(max_residual / 3) / 2:
            slope = size**2 / max(self.rank, 1)
            end = min(limits["xlim"][1], limits["ylim"][1] / slope)
            ax.plot([0, end], [0, slope * end], linestyle="--", **_REFERENCE_STYLE)
            ax.text(end, slope * end, f"{size:g}", ha="right", va="top", color="0.4")
        xlab, ylab = "Leverage h / (1 - h)", "Cook's distance"
        label_axes(ax, main="Cook's dist vs Leverage", xlab=xlab, ylab=ylab, **limits)

    def _draw_points(
        self,
        ax: Axes,
        x: np.ndarray,
        y: np.ndarray,
        outlier_scores: np.ndarray,
        smooth: bool = True,
    ) -> None:
        plotted, colors = np.isfinite(x) & np.isfinite(y), np.array(self.colors, dtype=object)
        for color in dict.fromkeys(colors):
            mask = plotted & (colors == color)
            ax.plot(x[mask], y[mask], linestyle="none", color=color, **self.marker)
        if smooth and self.add_smooth and plotted.any():
            curve = fit_lowess(x[plotted], y[plotted], iterations=0 if self.is_glm else 3)
            ax.plot(*curve, color=convert_color(2), linewidth=1)
        ax.margins(y=0.08)
        self._annotate_outliers(ax, x, y, np.where(plotted, outlier_scores, np.nan))

    def _annotate_outliers(
        self, ax: Axes, x: np.ndarray, y: np.ndarray, outlier_scores: np.ndarray
    ) -> None:
        plotted = np.flatnonzero(np.isfinite(outlier_scores))
        for row in plotted[np.argsort(-outlier_scores[plotted], kind="stable")[: self.id_n]]:
            on_left = x[row] > (x[plotted].min() + x[plotted].max()) / 2
            ax.annotate(
                escape_label(self.labels[row]),
                (x[row], y[row]),
                (-5 if on_left else 5, 0),
                textcoords="offset points",
                ha="right" if on_left else "left",
                va="center",
                size="small",
            )
