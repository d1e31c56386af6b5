"""The fitted Cox proportional hazards model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.formatting import format_number
from pyrstats.formatting.coefficients import format_pval, get_reduced_digits
from pyrstats.formula import ModelData
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.linalg.least_squares import LeastSquaresSolution, warn_if_not_estimable
from pyrstats.models.fitting.cox import (
    CONTROL_NAMES,
    build_cox_problem,
    build_cox_rows,
    compute_stratum_means,
    resolve_control,
    warn_if_not_converged,
)
from pyrstats.models.fitting.observations import Observations
from pyrstats.models.results.cox_summary import CoxphSummary, format_statistic
from pyrstats.models.results.prediction import PredictionRows
from pyrstats.models.results.refitting import UpdateMixin
from pyrstats.models.results.values import LogLik
from pyrstats.results import FieldPairs, RObject, RValue, make_labeled_matrix, make_named_vector
from pyrstats.results.fields import define_generic_field
from pyrstats.runtime import limit_blas
from pyrstats.survival import Surv
from pyrstats.typing import Selector, TableLike, VectorLike
from pyrstats.validation import as_float_vector, validate_bool, validate_choice, validate_number
lazy from pyrstats.models.solver import cox
lazy from pyrstats.models.solver.concordance import compute_concordance_statistics

_SEARCH_FUNCTIONS = ("step", "stepAIC")
_SUPPORTED_FUNCTIONS = (
    "add1",
    "anova",
    "confint_default",
    "drop1",
    "extractAIC",
    *_SEARCH_FUNCTIONS,
)


@dataclass(frozen=True, eq=False)
class CoxSolution(LeastSquaresSolution, kind="pyrstats.CoxSolution"):
    """The Cholesky factor of the information, and the sandwich covariance if the fit is robust."""

    robust_covariance: np.ndarray | None = None

    @property
    @limit_blas
    def naive_covariance(self) -> np.ndarray:
        return self.inverse @ self.inverse.T

    @property
    def covariance(self) -> np.ndarray:
        return self.naive_covariance if self.robust_covariance is None else self.robust_covariance

    @property
    def unscaled_errors(self) -> np.ndarray:
        return np.where(self.independent_mask, np.sqrt(self.covariance.diagonal()), np.nan)


def _compute_quadratic_form(vector: np.ndarray, covariance: np.ndarray) -> float:
    """Return `vector' covariance^- vector`, with a generalized inverse on the correlation scale."""
    errors = np.sqrt(covariance.diagonal())
    errors[errors == 0] = np.inf
    correlation = covariance / errors / errors[:, None]
    return float(vector / errors @ np.linalg.pinv(correlation, 1e-13, True) @ (vector / errors))


def _resolve_ties(ties: Any, method: Any, default: str) -> str:
    if ties is not None and method is not None:
        raise TypeError("ties and method are the same argument; pass only one")
    name, value = ("ties", ties) if method is None else ("method", method)
    return default if value is None else validate_choice(name, value, ("efron", "breslow"))


@dataclass(frozen=True, eq=False, repr=False)
class Coxph(UpdateMixin, kind="pyrstats.Coxph"):
    """A Cox proportional hazards model, as returned by `coxph`.

    Attributes
    ----------
    coefficients : Series
        The log hazard ratios, with NaN for dependent columns.
    var, naive_var : ndarray
        Their covariance, and for a robust fit also the inverse of the information.
    loglik : ndarray
        The log partial likelihood at the initial and the final coefficients.
    score, wald_test, rscore : float
        The score and Wald statistics, and for a robust fit the robust score statistic.
    linear_predictors, residuals : Series
        The linear predictors relative to `means`, and the martingale residuals.
    means : Series
        The mean of each column, or 0 for a column with only the values -1, 0 and 1.
    concordance : Series
        The weighted numbers of concordant, discordant and tied pairs, Harrell's C and its error.
    n, nevent, iter : int
        The numbers of rows, events and iterations. As in R, `nobs` is `nevent`.
    method : str
        The approximation for ties.

    Examples
    --------
    >>> from pyrstats import coxph, datasets
    >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
    >>> fit.n, fit.nevent
    (228, 165)
    """

    solution: CoxSolution
    method: str
    control: dict[str, Any]
    robust: bool | None
    beta: np.ndarray
    martingale_residuals: np.ndarray
    loglik: np.ndarray
    score: float
    wald_test: float
    rscore: float | None
    iter: int

    option_names: ClassVar = ("init", "control", "ties", "method", "robust", *CONTROL_NAMES)
    _r_object = RObject(
        "coxph", "?coefficients ?var n nevent linear.predictors residuals concordance"
    )

    @staticmethod
    def from_model_data(
        data: ModelData,
        call: str,
        control: dict[str, Any],
        init: Any = None,
        ties: Any = None,
        method: Any = None,
        robust: Any = None,
    ) -> Coxph:
        """Fit the model, with the arguments of `coxph`, and issue its warnings."""
        method = _resolve_ties(ties, method, "efron")
        robust = None if robust is None else validate_bool("robust", robust)
        columns, rows = build_cox_rows(data, control["timefix"])
        if robust and np.isfinite(rows.y[0, 0]):
            raise ValueError(
                "robust=True with start times needs cluster or id, which are not supported"
            )
        if init is not None:
            init = ColumnLabels(columns.names, len(columns.names)).align_values("init", init)
            init = as_float_vector("init", init, len(columns.names))
        problem = build_cox_problem(rows, method, control)
        fit = cox.fit_cox(problem, init)
        warn_if_not_converged(problem, fit, columns.names)
        initial, final, scales = fit.initial, fit.final, problem.scales
        factor = final.factor * scales
        solution = CoxSolution(final.independent_mask, factor, final.factor @ final.beta, 0.0)
        change, rscore = (final.beta - initial.beta) / scales, None
        if columns.names and ((problem.weights % 1).any() if robust is None else robust):
            objective = cox.PartialLikelihood(problem)
            scores = objective.compute_score_residuals(final.beta)
            influence = solution.naive_covariance * scales @ scores
            solution = replace(solution, robust_covariance=influence @ influence.T)
            scores = objective.compute_score_residuals(initial.beta)[initial.independent_mask]
            rscore = _compute_quadratic_form(scores.sum(axis=1), scores @ scores.T)
        return Coxph(
            call,
            columns,
            solution,
            int(rows.y[:, 2].sum()),
            rows,
            method=method,
            control=control,
            robust=robust,
            beta=final.beta / scales,
            martingale_residuals=rows.y[:, 2] - final.expected / problem.weights,
            loglik=np.array([initial.loglik, final.loglik]),
            score=float(initial.gradient @ initial.step),
            wald_test=_compute_quadratic_form(change, solution.covariance),
            rscore=rscore,
            iter=fit.iteration_count,
        )

    def refit(self, data: ModelData, call: str, **options: Any) -> Coxph:
        overrides = {name: options.pop(name) for name in CONTROL_NAMES if name in options}
        control = resolve_control(options.pop("control", self.control), overrides)
        ties = _resolve_ties(options.pop("ties", None), options.pop("method", None), self.method)
        options = {"robust": self.robust, "ties": ties} | options
        return Coxph.from_model_data(data, call, control, **options)

    def build_observations(self, data: ModelData) -> Observations:
        return build_cox_rows(data, self.control["timefix"])[1]

    def validate_function(self, name: str) -> None:
        if name not in _SUPPORTED_FUNCTIONS:
            raise TypeError(f"{name}() needs an lm or glm of one response, not a Coxph")
        missing_terms = [
            label for label in self.design.strata if label not in self.design.term_labels
        ]
        if missing_terms and name in _SEARCH_FUNCTIONS:
            raise ValueError(
                f"{name}() could drop the strata with their interaction; "
                f"add {missing_terms[0]} to the formula as a term"
            )

    @property
    def problem(self) -> Any:
        """The solver input for refits."""
        return build_cox_problem(self.fitted_rows, self.method, self.control)

    @property
    def coefficient_array(self) -> np.ndarray:
        return self.beta

    @property
    def dispersion(self) -> float:
        return 1.0

    @property
    def test_df(self) -> float:
        return np.inf

    @property
    def n(self) -> int:
        return len(self.fitted_rows.y)

    @property
    def nevent(self) -> int:
        return self.nobs

    @property
    def is_robust(self) -> bool:
        return self.rscore is not None

    @property
    def var(self) -> np.ndarray:
        return self.solution.covariance.copy()

    @property
    def naive_var(self) -> np.ndarray | None:
        return self.solution.naive_covariance if self.is_robust else None

    @property
    def y(self) -> Surv:  # type: ignore[override]
        rows = self.fitted_rows
        times = rows.y.T[1:3] if np.isinf(rows.y[0, 0]) else rows.y.T[:3]
        return Surv(*(pd.Series(column, rows.labels.index) for column in times))  # type: ignore[arg-type]

    @property
    def weights(self) -> pd.Series | None:
        rows = self.fitted_rows
        return None if rows.weights is None else make_named_vector(rows.weights, rows.labels.index)

    @property
    def _weight_array(self) -> np.ndarray:
        return np.ones(self.n) if self.fitted_rows.weights is None else self.fitted_rows.weights

    @cached_property
    def means(self) -> pd.Series:
        rows = self.fitted_rows
        # R weights the means only if there are no start times.
        weights = self._weight_array if np.isinf(rows.y[0, 0]) else np.ones(self.n)
        means = np.average(rows.x, 0, weights)
        is_indicator = ((rows.x == 0) | (np.abs(rows.x) == 1)).all(axis=0)
        return make_named_vector(np.where(is_indicator, 0, means), self.columns.names)

    @property
    def linear_predictors(self) -> pd.Series:
        values = self._compute_eta(PredictionRows.from_newdata(self), "sample", None)
        return make_named_vector(values, self.fitted_rows.labels.index)

    @cached_property
    @limit_blas
    def concordance(self) -> pd.Series:
        rows = self.fitted_rows
        # Summing by column gives equal rows exactly equal scores, which BLAS does not guarantee.
        eta = np.zeros(self.n) if rows.offset is None else rows.offset.copy()
        for column, coefficient in zip(rows.x.T, self.beta, strict=True):
            eta += column * coefficient
        names = ["concordant", "discordant", "tied.x", "tied.y", "tied.xy", "concordance", "std"]
        return make_named_vector(
            compute_concordance_statistics(rows.y, self._weight_array, eta), names
        )

    @limit_blas
    def _compute_eta(self, rows: PredictionRows, reference: str, newdata: Any) -> np.ndarray:
        eta, fitted = rows.compute_eta(), self.fitted_rows
        if reference == "sample" or (reference == "strata" and not self.design.strata):
            return eta - self.means.to_numpy() @ self.beta
        # For the other references, R also centers the offset.
        eta = eta if fitted.offset is None else eta - fitted.offset.mean()
        if reference == "zero":
            return eta
        codes, strata = np.unique(fitted.y[:, 3], return_inverse=True)
        centers = self.beta @ compute_stratum_means(fitted.x, strata, self._weight_array)
        if newdata is None:
            return eta - centers[strata]
        new_codes = self.design.encode_strata(newdata)
        return eta - pd.Series(centers, codes).reindex(new_codes).to_numpy()

    def predict(
        self, newdata: TableLike | None = None, type: str = "lp", *, reference: str = "strata"
    ) -> pd.Series:
        """Predict the log hazard ratio or the hazard ratio, relative to a reference row.

        Parameters
        ----------
        newdata : DataFrame or mapping, optional
            The rows to predict. By default, the fitted rows.
        type : {"lp", "risk"}, default "lp"
            The linear predictor, or its exponential.
        reference : {"strata", "sample", "zero"}, default "strata"
            The reference: the column means of the row's stratum, the fit's `means`, or 0. Without
            strata, the first two are the same.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.predict({"age": [60, 60], "sex": [1, 2]}, "risk").round(3).tolist()
        [1.175, 0.703]
        """
        type = validate_choice("type", type, ("lp", "risk"))
        reference = validate_choice("reference", reference, ("strata", "sample", "zero"))
        if newdata is None:
            rows = PredictionRows.from_newdata(self)
        else:
            encoded = self.columns.encode_new_data(newdata, None)
            if not self.solution.is_full_rank and not self.design.strata:
                centered = encoded.x - self.fitted_rows.x.mean(axis=0)
                warn_if_not_estimable(centered, self.solution, False)
            rows = PredictionRows(self, encoded.x, encoded.offset, encoded.index)
        eta = self._compute_eta(rows, reference, newdata)
        return rows.attach_labels(eta if type == "lp" else np.exp(eta))

    def fitted(self) -> pd.Series:
        """Return the linear predictors, relative to `means`.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.fitted().head(2).round(3).tolist()
        [0.4, 0.297]
        """
        return self.predict(reference="sample")

    @define_generic_field()
    def residuals(self, type: str = "martingale", *, weighted: bool = False) -> pd.Series:
        """Return the residuals. The field `fit.residuals` has the martingale type.

        Parameters
        ----------
        type : {"martingale", "deviance"}, default "martingale"
            The observed minus the expected event count, or its symmetrizing transformation.
        weighted : bool, default False
            Whether to multiply the residuals by the case weights.

        Returns
        -------
        Series
            One value per row.

        Examples
        --------
        >>> from pyrstats import coxph, datasets, residuals
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> residuals(fit, "deviance").head(2).round(2).tolist()
        [0.0, -0.44]
        """
        values, status = self.martingale_residuals, self.fitted_rows.y[:, 2]
        if validate_choice("type", type, ("martingale", "deviance")) == "deviance":
            log_expected = np.log(np.where(status > 0, 1 - values, 1))
            values = np.copysign(np.sqrt(np.maximum(-2 * (values + log_expected), 0)), values)
        weights = self._weight_array if validate_bool("weighted", weighted) else 1
        return self.fitted_rows.make_series(values * weights)

    @define_generic_field()
    def deviance(self) -> float:
        """Return -2 times the log partial likelihood, as `fit.deviance` or `deviance(fit)`.

        Returns
        -------
        float
            The value that `step` reports as the residual deviance.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> round(fit.deviance, 1)
        1485.7
        """
        return float(-2 * self.loglik[1])

    def logLik(self) -> LogLik:
        """Return the log partial likelihood.

        Returns
        -------
        LogLik
            A float with `df`, and with the number of events as `nobs`.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.logLik()
        'log Lik.' -742.8482 (df=2)
        """
        return LogLik(self.loglik[1], self.rank, self.nevent)

    def vcov(self, complete: bool = True) -> pd.DataFrame:  # type: ignore[override]
        """Return the covariance matrix of the coefficients.

        Parameters
        ----------
        complete : bool, default True
            Whether to include the rows and columns of dependent columns, which as in R are 0.

        Returns
        -------
        DataFrame
            A row and a column per coefficient.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.vcov().shape
        (2, 2)
        """
        indices = self._select_coefficients(complete)
        names = self._get_names(indices)
        return make_labeled_matrix(self.var[np.ix_(indices, indices)], names, names)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Compute Wald intervals for the log hazard ratios.

        Parameters
        ----------
        parm : str, int or list, optional
            The coefficients, by name or by index from 0. By default, all.
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        DataFrame
            The lower and upper limits of each coefficient.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.confint("sex").round(2)
            2.5 % 97.5 %
        sex -0.84  -0.19
        """
        return self.compute_wald_intervals(parm, level, np.inf)

    def summary(self, conf_int: float | bool = 0.95, scale: float | VectorLike = 1) -> CoxphSummary:
        """Compute the hazard ratios with their intervals, the concordance and the global tests.

        Parameters
        ----------
        conf_int : float or False, default 0.95
            The confidence level, or False for no intervals.
        scale : float or array-like, default 1
            The positive change in each column for which the hazard ratio is reported.

        Returns
        -------
        CoxphSummary
            The statistics, which print as R's summary.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.summary().conf_int.loc["sex"].round(2).tolist()
        [0.6, 1.67, 0.43, 0.83]
        """
        level, names = None, self.columns.names
        if conf_int is not False:
            level = validate_number("conf_int", conf_int, minimum=0, maximum=1, exclusive=True)
        values: Any = scale
        values = [values] * len(names) if np.ndim(values) == 0 else values
        values = ColumnLabels(names, len(names)).align_values("scale", values)
        scales = as_float_vector("scale", values, len(names)).copy()
        if (scales <= 0).any():
            raise ValueError(f"scale must be positive; got {scales.min():g}")
        return CoxphSummary(self, level, scales)

    def tidy(  # type: ignore[override]
        self, exponentiate: bool = False, conf_int: bool = False, conf_level: float = 0.95
    ) -> pd.DataFrame:
        """Tabulate the coefficients and their tests.

        Parameters
        ----------
        exponentiate : bool, default False
            Whether the estimates and limits are hazard ratios instead of their logarithms.
        conf_int : bool, default False
            Whether to add the limits from `confint`.
        conf_level : float, default 0.95
            The confidence level of those limits.

        Returns
        -------
        DataFrame
            A row per coefficient, with broom's column names.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.tidy(exponentiate=True)["estimate"].round(3).tolist()
        [1.017, 0.599]
        """
        frame = self.summary().tidy()
        if validate_bool("conf_int", conf_int):
            frame[["conf_low", "conf_high"]] = np.asarray(self.confint(level=conf_level))
        if validate_bool("exponentiate", exponentiate):
            names = frame.columns.intersection(["estimate", "conf_low", "conf_high"])
            with np.errstate(over="ignore"):
                frame[names] = np.exp(frame[names])
        return frame

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The global tests, the concordance and the information criteria, under broom's names.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.glance()["AIC"].round(1).tolist()
        [1489.7]
        """
        summary, criteria = self.summary(), self._compute_criteria()
        row: dict[str, float] = {"n": self.n, "nevent": self.nevent}
        tests = {"log": summary.logtest, "sc": summary.sctest, "wald": summary.waldtest}
        for name, test in (tests | {"robust": summary.robscore}).items():
            statistic, _, p_value = [np.nan] * 3 if test is None else test
            row |= {f"statistic_{name}": statistic, f"p_value_{name}": p_value}
        row["r_squared"], row["r_squared_max"] = summary.rsq
        row["concordance"], row["std_error_concordance"] = summary.concordance
        return pd.DataFrame([row | {k: criteria[k] for k in ("logLik", "AIC", "BIC", "nobs")}])

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        # R's null model has only one log-likelihood.
        return {
            "loglik": (self.loglik if self.columns.names else self.loglik[1:], expected["loglik"])
        }

    def text(self) -> str:
        if not self.columns.names:
            omissions = self.fitted_rows.omission_lines
            n_text = f"{self.n}{omissions[0][1:]}" if omissions else f" {self.n} "
            loglik = format_number(self.loglik[1])
            return f"Call:  {self.call}\n\nNull model\n  log likelihood= {loglik} \n  n={n_text}"
        summary = self.summary()
        statistic, _, p_value = summary.logtest
        lines = [
            f"Call:\n{self.call}\n",
            summary.format_coefficients("p"),
            f"\nLikelihood ratio test={format_statistic(statistic)}  on {self.rank} df, "
            f"p={format_pval(p_value, get_reduced_digits(3))[0]}",
        ]
        return "\n".join([*lines, *summary.format_counts("")])
