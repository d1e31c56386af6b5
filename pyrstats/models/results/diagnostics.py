"""Leverage, scaled residuals and Cook's distance (Cook and Weisberg 1982; Williams 1987)."""

from collections.abc import Sequence
from functools import cached_property
from itertools import compress

import numpy as np
import pandas as pd

from pyrstats.models.results.model import Model
from pyrstats.models.results.prediction import PredictionRows
from pyrstats.plotting import convert_colors, convert_marker
from pyrstats.plotting.parameters import get_row_numbers
from pyrstats.results import make_named_vector
from pyrstats.runtime import limit_blas
from pyrstats.typing import Axes, Figure, VectorLike
from pyrstats.validation import validate_bool, validate_integer
lazy from pyrstats.models.plotting.diagnostics import DiagnosticPanels

# A leverage above this threshold equals 1 up to rounding error.
_UNIT_LEVERAGE_THRESHOLD = 1 - 1e-10


def compute_leverage(fit: Model) -> np.ndarray:
    """Return the diagonal of the hat matrix of `fit`."""
    hat = PredictionRows.from_newdata(fit).compute_unscaled_variances()
    if fit.working_weights is not None:
        hat *= fit.working_weights
    hat[hat > _UNIT_LEVERAGE_THRESHOLD] = 1.0
    return hat


class Influence:
    """Influence measures of all fitted rows. They are NaN where the leverage `hat` is 1."""

    def __init__(self, fit: Model) -> None:
        self.fit, self.hat = fit, compute_leverage(fit)

    @cached_property
    def one_minus_hat(self) -> np.ndarray:
        return np.where(self.hat < 1, 1 - self.hat, np.nan)

    def standardize_residuals(self, residual_type: str) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            residuals = self.fit.compute_weighted_residuals(residual_type)
            return residuals / np.sqrt(self.fit.dispersion * self.one_minus_hat)

    def compute_cooks_distance(self) -> np.ndarray:
        residuals = self.standardize_residuals("pearson")
        return residuals**2 * self.hat / self.one_minus_hat / (self.fit.rank or np.nan)

    @limit_blas
    def compute_deleted_sigma(self, residuals: np.ndarray) -> np.ndarray:
        """Return the standard deviation of `residuals` in the fit without each row."""
        with np.errstate(divide="ignore", invalid="ignore"):
            reductions = np.where(self.hat < 1, residuals**2 / self.one_minus_hat, 0)
            df = max(self.fit.df_residual - 1, 0) or np.nan
            return np.sqrt((residuals @ residuals - reductions) / df)

    def studentize_residuals(self) -> np.ndarray:
        deviance, pearson = map(self.fit.compute_weighted_residuals, ("deviance", "pearson"))
        squares = deviance**2 + self.hat * pearson**2 / self.one_minus_hat
        values = np.copysign(np.sqrt(squares), deviance)
        if self.fit.test_df == np.inf:
            return values
        with np.errstate(divide="ignore", invalid="ignore"):
            return values / self.compute_deleted_sigma(deviance)

    def attach_labels(self, values: np.ndarray, fill_value: float = np.nan) -> pd.Series:
        """Label `values`, with `fill_value` for excluded rows. As in R, omit rows of weight 0."""
        rows = self.fit.fitted_rows
        if rows.weights is None and not rows.omitted.count:
            return rows.make_series(values)
        table, index = rows.restore_rows(np.column_stack([values, rows.positive_weight_mask]))
        values, mask = np.where(np.isnan(table[:, 1]), fill_value, table[:, 0]), table[:, 1] != 0
        return make_named_vector(values[mask], index if mask.all() else index[mask])


class DiagnosticPlotMixin(Model):
    """The `plot` method of `Lm` and `Glm`."""

    def plot(
        self,
        which: int | VectorLike = (1, 2, 3, 5),
        *,
        id_n: int = 3,
        add_smooth: bool = True,
        main: str | None = None,
        col: VectorLike = 1,
        pch: int | str = 1,
        cex: float = 1.0,
        ax: Axes | Sequence[Axes] | np.ndarray | None = None,
    ) -> Axes | Figure:
        """Draw R's diagnostic plots.

        Parameters
        ----------
        which : int or list of int, default (1, 2, 3, 5)
            The plots: 1 residuals against fitted values, 2 Q-Q, 3 scale-location, 4 Cook's
            distance, 5 residuals against leverage, 6 Cook's distance against leverage.
        id_n : int, default 3
            The number of extreme rows to label.
        add_smooth : bool, default True
            Whether to add a lowess curve.
        main : str, optional
            The title of the figure.
        col : color or list of colors, default 1
            The colors of the points, recycled over the rows.
        pch : int or str, default 1
            R's plotting symbol.
        cex : float, default 1
            The relative size of the points.
        ax : Axes or list of Axes, optional
            The axes to draw on, one per plot.

        Returns
        -------
        Axes or Figure
            The axes of a single plot, or the figure of several.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.plot(which=1).get_title()
        'Residuals vs Fitted'
        """
        rows, influence, is_glm = self.fitted_rows, Influence(self), hasattr(self, "family")
        mask, labels = rows.positive_weight_mask, rows.labels.format_labels()
        eta = PredictionRows.from_newdata(self).compute_eta()
        residuals = self.compute_weighted_residuals("pearson") if is_glm else rows.y - eta
        panels = DiagnosticPanels(
            labels=np.asarray(labels)[mask],
            row_numbers=np.asarray(get_row_numbers(labels))[mask],
            eta=eta[mask],
            residuals=residuals[mask],
            standardized_pearson=influence.standardize_residuals("pearson")[mask],
            standardized_deviance=influence.standardize_residuals("deviance")[mask],
            hat=influence.hat[mask],
            cook=influence.compute_cooks_distance()[mask],
            colors=list(compress(convert_colors(col, len(mask)), mask)),
            marker=convert_marker(pch, cex),
            rank=self.rank,
            is_glm=is_glm,
            id_n=validate_integer("id_n", id_n, minimum=0),
            add_smooth=validate_bool("add_smooth", add_smooth),
        )
        return panels.draw(which, main, ax)
