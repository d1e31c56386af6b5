"""The fitted generalized linear model, and its summary."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.families import Family, FamilyResponse, as_family
from pyrstats.formatting import format_number, format_numbers, signif
from pyrstats.formatting.coefficients import get_reduced_digits
from pyrstats.formula import ModelData
from pyrstats.generics import residuals
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.glm_options import resolve_control, resolve_initial_values
from pyrstats.models.fitting.observations import Observations
from pyrstats.models.fitting.problem import (
    build_glm_problem,
    compute_null_deviance,
    print_iteration,
)
from pyrstats.models.results.diagnostics import DiagnosticPlotMixin
from pyrstats.models.results.prediction import PredictionRows
from pyrstats.models.results.refitting import UpdateMixin
from pyrstats.models.results.summaries import FitAttribute, Summary
from pyrstats.models.results.values import LogLik, Prediction
from pyrstats.models.solver.irls import GlmControl, GlmProblem, collect_warnings, fit_glm
from pyrstats.models.solver.profile import LikelihoodProfile
from pyrstats.results import RObject, make_named_vector
from pyrstats.results.fields import define_generic_field
from pyrstats.runtime import parallel_map, thread_budget, warn
from pyrstats.typing import MatrixLike, RowValues, Selector, TableLike
from pyrstats.validation import validate_bool, validate_choice, validate_number

_RESIDUAL_TYPES = ("deviance", "pearson", "working", "response", "partial")


@dataclass(frozen=True, eq=False, repr=False)
class Glm(UpdateMixin, DiagnosticPlotMixin, kind="pyrstats.Glm"):
    """A generalized linear model, as returned by `glm`.

    Attributes
    ----------
    coefficients : Series
        The estimates, with NaN for dependent columns.
    fitted_values, linear_predictors, y : Series
        The fitted means, the linear predictors and the numeric response.
    residuals : Series
        The working residuals. As in R, `residuals(fit)` gives deviance residuals.
    weights, prior_weights : Series
        The working weights of the last iteration, and the prior weights.
    deviance, null_deviance, aic : float
        The residual deviance, the deviance of the null model, and the AIC.
    rank, df_residual, df_null, iter : int
        The rank, the residual and null degrees of freedom, and the number of iterations.
    converged, boundary : bool
        Whether the fit converged, and whether a step was halved to keep the means valid.
    family : Family
        The distribution and link.

    Examples
    --------
    >>> from pyrstats import datasets, glm
    >>> credit = datasets.load("Credit")
    >>> fit = glm("Student ~ Balance", "binomial", credit)
    >>> fit.converged, fit.df_null
    (True, 399)
    """

    family: Family
    control: GlmControl
    beta: np.ndarray
    irls_weights: np.ndarray
    trials: np.ndarray | None
    residual_deviance: float
    null_deviance: float
    aic: float
    iter: int
    converged: bool
    boundary: bool

    option_names: ClassVar = (
        "family",
        "start",
        "etastart",
        "mustart",
        "control",
        *vars(GlmControl()),
    )
    renamed_fields: ClassVar = {1: {"step_weights": "irls_weights"}}
    _r_object = RObject(
        "glm", "family df.residual df.null coefficients deviance null.deviance aic fitted.values"
    )

    @staticmethod
    def from_observations(
        call: str,
        columns: Columns,
        rows: Observations,
        problem: GlmProblem,
        start: np.ndarray | None = None,
        etastart: np.ndarray | None = None,
    ) -> Glm:
        """Solve `problem` from `start` or `etastart`, and issue R's warnings."""
        with thread_budget():
            on_iteration = print_iteration if problem.control.trace else None
            fit = fit_glm(problem, start, etastart, on_iteration)
            null_deviance = compute_null_deviance(problem, fit)
        for message in collect_warnings(problem.family, fit):
            warn(message)
        aic = problem.compute_aic(fit)
        if aic == np.inf and problem.family.family == "poisson":
            warn("non-integer counts in a poisson glm, so its AIC is infinite; see quasipoisson")
        return Glm(
            call,
            columns,
            fit.least_squares,
            int(np.count_nonzero(problem.response.weights)),
            rows,
            family=problem.family,
            control=problem.control,
            beta=fit.coefficients,
            irls_weights=fit.weights,
            trials=problem.response.trials,
            residual_deviance=fit.deviance,
            null_deviance=null_deviance,
            aic=aic,
            iter=fit.iterations,
            converged=bool(fit.converged),
            boundary=fit.boundary,
        )

    def build_observations(self, data: ModelData) -> Observations:
        return build_glm_problem(data, Columns.from_model_data(data), self.family, self.control)[0]

    def refit(self, data: ModelData, call: str, **options: Any) -> Glm:
        columns, family = Columns.from_model_data(data), options.pop("family", self.family)
        family = as_family("gaussian" if family is None else family)
        starts = [options.pop(name, None) for name in ("start", "etastart", "mustart")]
        control = resolve_control(options.pop("control", self.control), options)
        rows, problem = build_glm_problem(data, columns, family, control)
        initial = resolve_initial_values(data, columns.names, family, *starts)
        return Glm.from_observations(call, columns, rows, problem, *initial)

    def select_columns(self, indices: np.ndarray, call: str) -> Glm:
        rows = replace(self.fitted_rows, x=self.fitted_rows.x[:, indices])
        problem = replace(self.problem, x=rows.x)
        return Glm.from_observations(call, self.columns.take(indices), rows, problem)

    @cached_property
    def problem(self) -> GlmProblem:
        """The solver input for refits, with `trace` off."""
        rows = self.fitted_rows
        assert rows.weights is not None
        start = self.family.mustart(rows.y, rows.weights if self.trials is None else self.trials)
        response = FamilyResponse(rows.y, rows.weights, self.trials, start)
        control = replace(self.control, trace=False)
        return GlmProblem(
            rows.x, self.columns.intercept, response, rows.offset, self.family, control
        )

    @property
    def coefficient_array(self) -> np.ndarray:
        return self.beta

    @property
    def df_null(self) -> int:
        return self.nobs - self.columns.intercept

    @property
    def test_df(self) -> float:
        return self.df_residual if np.isnan(self.family.dispersion) else np.inf

    @cached_property
    def dispersion(self) -> float:
        """1 for the binomial and Poisson families, else Pearson's estimate."""
        if self.test_df == np.inf:
            return self.family.dispersion
        positive = self.irls_weights > 0
        residuals = self.problem.compute_working_residuals(self.eta)
        pearson = self.irls_weights[positive] @ residuals[positive] ** 2
        return float(pearson / self.df_residual) if self.df_residual else np.nan

    @cached_property
    def eta(self) -> np.ndarray:
        """The linear predictor as an array."""
        return PredictionRows.from_newdata(self).compute_eta()

    @property
    def working_weights(self) -> np.ndarray:
        return self.irls_weights

    @property
    def weights(self) -> pd.Series:
        """The working weights of the last iteration."""
        return make_named_vector(self.irls_weights, self.fitted_rows.labels.index)

    @property
    def prior_weights(self) -> pd.Series:
        return make_named_vector(self.fitted_rows.weights, self.fitted_rows.labels.index)

    @property
    def linear_predictors(self) -> pd.Series:
        return make_named_vector(self.eta, self.fitted_rows.labels.index)

    def fitted(self) -> pd.Series:
        """Return the fitted means, which are probabilities for the binomial family.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> fit.fitted().head(2).round(3).tolist()
        [0.057, 0.143]
        """
        return self.fitted_rows.make_series(self.family.linkinv(self.eta))

    def compute_weighted_residuals(self, residual_type: str) -> np.ndarray:
        y, weights = self.problem.response[:2]
        mu = self.family.linkinv(self.eta)
        if residual_type == "pearson":
            return (y - mu) * np.sqrt(weights / self.family.variance(mu))
        if self.df_residual == 0:
            return np.zeros_like(y)
        return np.copysign(np.sqrt(self.family.dev_resids(y, mu, weights).clip(min=0)), y - mu)

    @define_generic_field(type="working")
    def residuals(self, type: str = "deviance") -> pd.Series | Any:
        """Return the residuals. `fit.residuals` has the working type; `residuals(fit, type)` any.

        Parameters
        ----------
        type : str, default "deviance"
            "deviance", "pearson", "working", "response" or "partial".

        Returns
        -------
        Series or DataFrame
            One value per row, or for "partial" a column per term.

        Examples
        --------
        >>> from pyrstats import datasets, glm, residuals
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> residuals(fit, "pearson").head(2).round(2).tolist()
        [-0.25, 2.45]
        """
        type, rows = validate_choice("type", type, _RESIDUAL_TYPES), self.fitted_rows
        if type in ("deviance", "pearson"):
            return rows.make_series(self.compute_weighted_residuals(type))
        if type == "response":
            return rows.make_series(rows.y - self.family.linkinv(self.eta))
        working = rows.make_series(self.problem.compute_working_residuals(self.eta))
        if type == "partial":
            return self.predict(type="terms").add_residuals(working)
        return working

    @define_generic_field()
    def deviance(self) -> float:
        """Return the deviance, as `fit.deviance` or `deviance(fit)`.

        Returns
        -------
        float
            The residual deviance.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> round(fit.deviance, 1)
        234.9
        """
        return self.residual_deviance

    def logLik(self) -> LogLik:
        """Compute the log-likelihood.

        Returns
        -------
        LogLik
            A float with `df` and `nobs`; NaN for a quasi family.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> fit.logLik()
        'log Lik.' -117.4384 (df=2)
        """
        parameter_count = self.rank + self.family.scale_parameter_count
        return LogLik(parameter_count - self.aic / 2, parameter_count, self.nobs)

    def summary(self, dispersion: float | None = None, correlation: bool = False) -> GlmSummary:
        """Compute the Wald tests of the coefficients.

        Parameters
        ----------
        dispersion : float, optional
            A known dispersion, which replaces that of the fit.
        correlation : bool, default False
            Whether the summary prints the correlations of the coefficients.

        Returns
        -------
        GlmSummary
            The statistics, which print as R's summary.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> fit.summary().coefficients["z value"].round(2).tolist()
        [-9.81, 4.83]
        """
        if dispersion is not None:
            dispersion = validate_number("dispersion", dispersion, minimum=0, exclusive=True)
        return GlmSummary(self, validate_bool("correlation", correlation), dispersion)

    @dispatch_lazily_on_dask
    def predict(
        self,
        newdata: TableLike | MatrixLike | None = None,
        type: str = "link",
        se_fit: bool = False,
        dispersion: float | None = None,
        terms: Selector | None = None,
        *,
        offset: RowValues | None = None,
    ) -> pd.Series | Any:  # `Any` stands for the types that `type` and `se_fit` select.
        """Predict the linear predictor or the mean, optionally with standard errors.

        Parameters
        ----------
        newdata : DataFrame, mapping or array-like, optional
            The rows to predict. By default, the fitted rows.
        type : {"link", "response", "terms"}, default "link"
            Whether to predict the linear predictor, the mean, or each term's contribution.
        se_fit : bool, default False
            Whether to return standard errors too.
        dispersion : float, optional
            A known dispersion, which replaces that of the fit.
        terms : str, int or list, optional
            The terms for `type="terms"`. By default, all.
        offset : array-like, optional
            The offsets of the new rows, if the model was fitted with an array as `offset`.

        Returns
        -------
        Series, DataFrame or Prediction
            A Series by default, a frame for terms, and a `Prediction` if `se_fit`.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> fit.predict({"Balance": [1000]}, "response").round(3).tolist()
        [0.166]
        """
        se_fit = validate_bool("se_fit", se_fit)
        type = validate_choice("type", type, ("link", "response", "terms"))
        if terms is not None and type != "terms":
            raise ValueError('terms= requires type="terms"')
        rows = PredictionRows.from_newdata(self, newdata, offset)
        scale = self.summary(dispersion).dispersion ** 0.5 if se_fit else np.nan
        if type == "terms":
            table, errors = rows.predict_terms(terms, scale)
            return Prediction(table, errors, None, scale) if se_fit else table
        eta = rows.compute_eta()
        fit = rows.attach_labels(eta if type == "link" else self.family.linkinv(eta))
        if not se_fit:
            return fit
        derivative = 1 if type == "link" else np.abs(self.family.mu_eta(eta))
        standard_errors = scale * derivative * np.sqrt(rows.compute_unscaled_variances())
        return Prediction(fit, rows.attach_labels(standard_errors), None, scale)

    def confint(
        self, parm: Selector | None = None, level: float = 0.95
    ) -> pd.DataFrame | Any:  # `Any` stands for the Series of a single coefficient.
        """Compute profile-likelihood intervals. `confint_default` gives Wald intervals.

        Parameters
        ----------
        parm : str, int or list, optional
            The coefficients, by name or by index from 0. By default, all.
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        DataFrame or Series
            The lower and upper limits. As in R, one coefficient gives a Series.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> fit.confint("Balance").round(4).tolist()
        [0.0011, 0.0025]
        """
        indices, independent = self._resolve_parm(parm, level), self.solution.independent_mask
        standard_errors = self.dispersion**0.5 * self.solution.unscaled_errors[independent]
        problem, beta = self.problem, self.beta[independent]
        if not independent.all():
            problem = problem.with_columns(np.flatnonzero(independent))
        # These degrees of freedom only space the grid; R counts every row and column for them.
        df = np.inf if self.test_df == np.inf else max(len(problem.x) - len(independent), 1)
        profile = LikelihoodProfile(
            problem, beta, standard_errors, self.deviance, self.dispersion, df, level
        )
        limits = np.full((len(indices), 2), np.nan)
        if np.isfinite(standard_errors).all() and (is_defined := independent[indices]).any():
            columns = (np.cumsum(independent) - 1)[indices[is_defined]]
            seconds = 12 * len(columns) * problem.estimated_seconds
            limits[is_defined] = parallel_map(
                profile.compute_interval, columns.tolist(), seconds=seconds
            )
        table = self._build_interval_table(limits, indices, level)
        return make_named_vector(limits[0], table.columns) if len(indices) == 1 else table

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The deviances and the information criteria, under broom's names.

        Examples
        --------
        >>> from pyrstats import datasets, glm
        >>> credit = datasets.load("Credit")
        >>> fit = glm("Student ~ Balance", "binomial", credit)
        >>> fit.glance()["AIC"].round(1).tolist()
        [238.9]
        """
        row = {"null_deviance": self.null_deviance, "df_null": self.df_null}
        return pd.DataFrame([row | self._compute_criteria()])

    def text(self) -> str:
        null, residual, aic = (
            format_number(signif(value, get_reduced_digits(3)))
            for value in (self.null_deviance, self.deviance, self.aic)
        )
        lines = [
            f"\nCall:  {self.call}\n",
            self._format_coefficients() if self.columns.names else "No coefficients\n",
            f"\nDegrees of Freedom: {self.df_null} Total (i.e. Null);  {self.df_residual} Residual",
            *self.fitted_rows.omission_lines,
            f"Null Deviance:\t    {null} ",
            f"Residual Deviance: {residual} \tAIC: {aic}",
        ]
        return "\n".join(lines)


@dataclass(frozen=True, eq=False, repr=False)
class GlmSummary(Summary, kind="pyrstats.GlmSummary"):
    """The summary of a generalized linear model.

    Attributes
    ----------
    coefficients : DataFrame
        The estimates, standard errors, Wald statistics and p-values.
    dispersion : float
        The dispersion that the tests use.
    family, deviance, null_deviance, aic, df_residual, df_null, iter
        Those of the fit.
    deviance_resid : Series
        The deviance residuals.
    aliased : Series
        Whether each column is dependent.
    cov_unscaled, cov_scaled, correlation : DataFrame
        The coefficients' covariance at dispersion 1 and at `dispersion`, and their correlation.

    Examples
    --------
    >>> from pyrstats import datasets, glm
    >>> credit = datasets.load("Credit")
    >>> fit = glm("Student ~ Balance", "binomial", credit)
    >>> fit.summary().dispersion
    1.0
    """

    fit: Glm
    known_dispersion: float | None

    renamed_fields: ClassVar = {1: {"given_dispersion": "known_dispersion"}}
    _r_object = RObject(
        "summary.glm",
        "family df.residual df.null coefficients deviance null.deviance aic dispersion",
    )

    family = FitAttribute[Family]("family")
    deviance = FitAttribute[float]("residual_deviance")
    null_deviance = FitAttribute[float]("null_deviance")
    df_residual = FitAttribute[int]("df_residual")
    df_null = FitAttribute[int]("df_null")
    aic = FitAttribute[float]("aic")
    iter = FitAttribute[int]("iter")

    @property
    def dispersion(self) -> float:
        return self.known_dispersion or self.fit.dispersion

    @property
    def test_df(self) -> float:
        return np.inf if self.known_dispersion else self.fit.test_df

    @property
    def cov_scaled(self) -> pd.DataFrame:
        return self.vcov()

    @property
    def deviance_resid(self) -> pd.Series:
        return residuals(self.fit, "deviance")

    def text(self) -> str:
        fit, digits = self.fit, get_reduced_digits(3)
        null, residual = format_numbers([fit.null_deviance, fit.deviance], max(5, digits + 1))
        null_df, residual_df = format_numbers([fit.df_null, fit.df_residual])
        dispersion = format_number(self.dispersion).replace("NA", "NaN")
        lines = [
            f"\nCall:\n{fit.call}\n",
            *self._format_coefficients(),
            f"\n(Dispersion parameter for {fit.family.family} family taken to be {dispersion})\n",
            f"    Null deviance: {null}  on {null_df}  degrees of freedom",
            f"Residual deviance: {residual}  on {residual_df}  degrees of freedom",
            *fit.fitted_rows.omission_lines,
            f"AIC: {format_number(fit.aic, max(4, digits + 1))}",
            f"\nNumber of Fisher Scoring iterations: {fit.iter}",
        ]
        return "\n".join([*lines, *self._format_correlation(), ""])
