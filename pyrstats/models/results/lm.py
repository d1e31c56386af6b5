"""The fitted linear model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formula import ModelData, model_data
from pyrstats.linalg.least_squares import (
    RANK_TOLERANCE,
    factorize_design,
    solve_columns,
    solve_least_squares,
)
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.observations import Observations
from pyrstats.models.fitting.problem import validate_single_response
from pyrstats.models.results.diagnostics import DiagnosticPlotMixin
from pyrstats.models.results.prediction import PredictionRows
from pyrstats.models.results.refitting import UpdateMixin
from pyrstats.models.results.summaries import LmSummary
from pyrstats.models.results.values import LogLik, Prediction
from pyrstats.models.solver.p_values import compute_critical_value
from pyrstats.results import RObject
from pyrstats.results.fields import define_generic_field
from pyrstats.runtime import limit_blas, thread_budget, warn
from pyrstats.typing import MatrixLike, RowValues, Selector, TableLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    get_shared_index,
    validate_bool,
    validate_choice,
    validate_number,
)

_RESIDUAL_TYPES = ("working", "response", "deviance", "pearson", "partial")


@dataclass(frozen=True, eq=False, repr=False)
class Lm(UpdateMixin, DiagnosticPlotMixin, kind="pyrstats.Lm"):
    """A linear model, as returned by `lm`.

    Attributes
    ----------
    coefficients : Series
        The estimates, with NaN for dependent columns.
    residuals, fitted_values : Series
        The response minus the fitted values, and the fitted values.
    deviance : float
        The weighted residual sum of squares.
    rank, df_residual, nobs : int
        The rank, the residual degrees of freedom, and the number of rows of positive weight.
    weights, offset : ndarray or None
        Those of the fitted rows.
    term_labels : list of str
        The labels of the terms.
    assign : ndarray
        The number of each coefficient's term; 0 for the intercept.
    xlevels : dict
        The levels of each factor.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> fit.rank, fit.df_residual
    (3, 397)
    """

    log_weight_sum: float = 0.0
    tol: float = RANK_TOLERANCE

    option_names: ClassVar = ("tol",)
    renamed_fields: ClassVar = {1: {"log_weights": "log_weight_sum"}}
    _r_object = RObject(
        "lm", "df.residual rank coefficients fitted.values", excluded_classes=("glm", "mlm")
    )

    @staticmethod
    def from_observations(call: str, columns: Columns, rows: Observations, tol: float) -> Lm:
        """Fit `rows` by least squares, with the rank tolerance `tol`."""
        target = rows.y if rows.offset is None else rows.y - rows.offset
        with thread_budget():
            factor = factorize_design(rows.x, target, rows.weights, columns.intercept)
            solution = solve_least_squares(factor, tol, columns.intercept)
        if rows.weights is None:
            return Lm(call, columns, solution, len(target), rows, 0.0, tol)
        positive_weights = rows.weights[rows.positive_weight_mask]
        log_weight_sum = float(np.log(positive_weights).sum())
        return Lm(call, columns, solution, len(positive_weights), rows, log_weight_sum, tol)

    def build_observations(self, data: ModelData) -> Observations:
        y = validate_single_response(data)
        return Observations.from_model_data(data, None, y, data.weights)

    def refit(self, data: ModelData, call: str, **options: Any) -> Lm:
        tol = validate_number("tol", options.get("tol", self.tol), minimum=0, maximum=1)
        columns = Columns.from_model_data(data)
        return Lm.from_observations(call, columns, self.build_observations(data), tol)

    def select_columns(self, indices: np.ndarray, call: str) -> Lm:
        intercept_count = int(self.columns.intercept)
        with thread_budget():
            order = np.concatenate([np.arange(intercept_count), indices + intercept_count])
            solution = solve_columns(self.solution.factor, order, self.tol, self.columns.intercept)
        rows = self.observations and replace(self.observations, x=self.observations.x[:, indices])
        columns = self.columns.take(indices)
        return Lm(call, columns, solution, self.nobs, rows, self.log_weight_sum, self.tol)

    @property
    def dispersion(self) -> float:
        return self.deviance / self.df_residual if self.df_residual else np.nan

    @property
    def weights(self) -> np.ndarray | None:
        weights = self.fitted_rows.weights
        return None if weights is None else weights.copy()

    @cached_property
    def _residuals(self) -> np.ndarray:
        residuals = self.fitted_rows.y - PredictionRows.from_newdata(self).compute_eta()
        if self.df_residual == 0:
            residuals[self.fitted_rows.positive_weight_mask] = 0
        return residuals

    def compute_weighted_residuals(self, residual_type: str) -> np.ndarray:
        weights = self.fitted_rows.weights
        return self._residuals if weights is None else self._residuals * np.sqrt(weights)

    @dispatch_lazily_on_dask
    def fitted(self) -> pd.Series:
        """Return the fitted values, including any offset.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.fitted().head(2).round(1).tolist()
        [453.8, 558.7]
        """
        return self.fitted_rows.make_series(self.fitted_rows.y - self._residuals)

    @define_generic_field()
    @dispatch_lazily_on_dask
    def residuals(self, type: str = "working") -> pd.Series | Any:
        """Return the residuals. `fit.residuals` has the default type; `residuals(fit, type)` any.

        Parameters
        ----------
        type : str, default "working"
            "working" and "response" are the response minus the fitted values. "pearson" and
            "deviance" multiply those by the square roots of the weights, and "partial" adds each
            term's contribution.

        Returns
        -------
        Series or DataFrame
            One value per row, or for "partial" a column per term.

        Examples
        --------
        >>> from pyrstats import datasets, lm, residuals
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> residuals(fit, "pearson").head(2).round(1).tolist()
        [-120.8, 344.3]
        """
        type = validate_choice("type", type, _RESIDUAL_TYPES)
        is_weighted = type in ("deviance", "pearson")
        values = self.fitted_rows.make_series(
            self.compute_weighted_residuals(type) if is_weighted else self._residuals
        )
        if type == "partial":
            return self.predict(type="terms").add_residuals(values)
        return values

    @define_generic_field()
    def deviance(self) -> float:
        """Return the deviance, as `fit.deviance` or `deviance(fit)`.

        Returns
        -------
        float
            The weighted residual sum of squares.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> round(fit.deviance)
        10870832
        """
        return self.solution.rss

    def logLik(self) -> LogLik:
        """Compute the normal log-likelihood.

        Returns
        -------
        LogLik
            Its `df` counts the variance as a parameter.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.logLik()
        'log Lik.' -2609.601 (df=4)
        """
        with np.errstate(divide="ignore"):
            log_variance = np.log(2 * np.pi * self.deviance / self.nobs)
        value = (self.log_weight_sum - self.nobs * (log_variance + 1)) / 2
        return LogLik(value, self.rank + 1, self.nobs)

    @limit_blas
    def warn_if_perfect_fit(self) -> None:
        effects = self.solution.effects
        if self.df_residual > 0 and self.deviance < 1e-30 * (effects @ effects):
            warn("essentially perfect fit: summary may be unreliable")

    @property
    @limit_blas
    def is_nearly_perfect(self) -> bool:
        effects = self.solution.effects
        return bool(self.deviance < 1e-10 * (effects @ effects))

    def summary(self, correlation: bool = False) -> LmSummary:
        """Compute the tests of the coefficients, R squared and the F test.

        Parameters
        ----------
        correlation : bool, default False
            Whether the summary prints the correlations of the coefficients.

        Returns
        -------
        LmSummary
            The statistics, which print as R's summary.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> round(fit.summary().adj_r_squared, 3)
        0.87
        """
        self.warn_if_perfect_fit()
        return LmSummary(self, validate_bool("correlation", correlation))

    @dispatch_lazily_on_dask
    def predict(
        self,
        newdata: TableLike | MatrixLike | None = None,
        se_fit: bool = False,
        *,
        interval: str = "none",
        level: float = 0.95,
        type: str = "response",
        terms: Selector | None = None,
        scale: float | None = None,
        df: float | None = None,
        pred_var: VectorLike | None = None,
        weights: RowValues | None = None,
        offset: RowValues | None = None,
    ) -> pd.Series | Any:  # `Any` stands for the types that `interval`, `type` and `se_fit` select.
        """Predict the response, optionally with standard errors or intervals.

        Parameters
        ----------
        newdata : DataFrame, mapping or array-like, optional
            The rows to predict. By default, the fitted rows.
        se_fit : bool, default False
            Whether to return standard errors too.
        interval : {"none", "confidence", "prediction"}, default "none"
            The type of interval, returned in the columns `fit`, `lwr` and `upr`.
        level : float, default 0.95
            The confidence level.
        type : {"response", "terms"}, default "response"
            Whether to predict the response or each term's contribution.
        terms : str, int or list, optional
            The terms for `type="terms"`. By default, all.
        scale : float, optional
            A residual standard deviation to use instead of the estimate.
        df : float, optional
            The degrees of freedom of `scale`; infinite by default.
        pred_var : float or array-like, optional
            The error variances of the new rows, for a prediction interval.
        weights : float, array-like or str, optional
            The weights of the new rows, as an alternative to `pred_var`. A string such as
            "x^2" or "~ x^2" is evaluated in `newdata`.
        offset : array-like, optional
            The offsets of the new rows, if the model was fitted with an array as `offset`.

        Returns
        -------
        Series, DataFrame or Prediction
            A Series by default, a frame for intervals or terms, and a `Prediction` if `se_fit`.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.predict({"Income": [50], "Limit": [5000]}).round(1).tolist()
        [553.3]
        """
        se_fit = validate_bool("se_fit", se_fit)
        interval = validate_choice("interval", interval, ("none", "confidence", "prediction"))
        by_term = validate_choice("type", type, ("response", "terms")) == "terms"
        _reject_unused_arguments(by_term, interval, terms, pred_var, weights)
        scale, df = self._resolve_scale(scale, df)
        get_shared_index(newdata=newdata, offset=offset, pred_var=pred_var, weights=weights)
        if newdata is None and self.observations is not None:
            fitted_rows = pd.DataFrame(index=self.observations.labels.index)
            get_shared_index(fit=fitted_rows, pred_var=pred_var, weights=weights)
        rows = PredictionRows.from_newdata(self, newdata, offset)
        if by_term:
            table, standard_errors = rows.predict_terms(terms, scale)
            return Prediction(table, standard_errors, df, scale) if se_fit else table
        mean = rows.compute_eta()
        if interval == "none" and not se_fit:
            return rows.attach_labels(mean)
        total_variance = variance = scale**2 * rows.compute_unscaled_variances()
        if interval == "prediction":
            error_variance = self._compute_error_variance(rows, newdata, pred_var, weights, scale)
            total_variance = variance + error_variance
        level = validate_number("level", level, minimum=0, maximum=1, exclusive=True)
        if interval == "none":
            fit = rows.attach_labels(mean)
        else:
            margin = compute_critical_value(level, df) * np.sqrt(total_variance)
            limits = np.column_stack([mean, mean - margin, mean + margin])
            fit = rows.attach_labels(limits, ["fit", "lwr", "upr"])
        return Prediction(fit, rows.attach_labels(np.sqrt(variance)), df, scale) if se_fit else fit

    def _resolve_scale(self, scale: float | None, df: float | None) -> tuple[float, float]:
        if scale is None:
            if df is not None:
                raise ValueError("df= requires scale=")
            return self.dispersion**0.5, self.df_residual
        is_known = df is None or df == np.inf
        df = np.inf if is_known else validate_number("df", df, minimum=0, exclusive=True)
        return validate_number("scale", scale, minimum=0), df

    def _compute_error_variance(
        self, rows: PredictionRows, newdata: Any, pred_var: Any, weights: Any, scale: float
    ) -> Any:
        """Return the variance of a future response about its mean."""
        if pred_var is not None:
            return _validate_row_values("pred_var", pred_var, len(rows.x))
        if isinstance(weights, str):
            code = weights.removeprefix("~")  # R takes a one-sided formula here.
            weights = model_data("~1", data=newdata, weights=code, needs_response=False).weights
        fitted_weights = self.observations and self.observations.weights
        if newdata is None:
            warn("predictions on current data refer to _future_ responses")
            weights = fitted_weights if weights is None else weights
        elif weights is None and fitted_weights is not None:
            warn("Assuming constant prediction variance even though model fit is weighted")
        with np.errstate(divide="ignore"):
            return scale**2 / _validate_row_values(
                "weights", 1 if weights is None else weights, len(rows.x)
            )

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            R squared, the F test and the information criteria, under broom's names.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.glance()["r_squared"].round(3).tolist()
        [0.871]
        """
        summary = LmSummary(self, False)
        row = {
            "r_squared": summary.r_squared,
            "adj_r_squared": summary.adj_r_squared,
            "sigma": summary.sigma,
            "statistic": summary.f_value,
            "p_value": summary.p_value,
            "df": self.rank - self.columns.intercept,
        }
        return pd.DataFrame([row | self._compute_criteria()])

    def text(self) -> str:
        body = self._format_coefficients() if self.columns.names else "No coefficients"
        return f"\nCall:\n{self.call}\n\n{body}\n"


def _reject_unused_arguments(
    by_term: bool, interval: str, terms: Any, pred_var: Any, weights: Any
) -> None:
    if by_term and interval != "none":
        raise ValueError('type="terms" has no interval=; use se_fit=True')
    if terms is not None and not by_term:
        raise ValueError('terms= requires type="terms"')
    if (pred_var is not None) + (weights is not None) > (interval == "prediction"):
        raise ValueError('pass one of pred_var= and weights=, and only with interval="prediction"')


def _validate_row_values(name: str, value: Any, row_count: int) -> np.ndarray:
    values = as_float_vector(name, value, None if np.ndim(value) == 0 else row_count)
    if (values < 0).any():
        raise ValueError(f"{name} must not be negative; got {values.min():g}")
    return values
