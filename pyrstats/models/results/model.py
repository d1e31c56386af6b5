"""The base class of linear and generalized linear fits."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from pyrstats.formatting import format_numbers, format_vector
from pyrstats.formatting.coefficients import get_reduced_digits
from pyrstats.formula import Design, ModelData
from pyrstats.linalg.least_squares import LeastSquaresSolution
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.observations import DataSource, Observations
from pyrstats.models.results.anova_table import StepPath
from pyrstats.models.results.values import LogLik
from pyrstats.models.solver.p_values import compute_critical_value, compute_t_p_value
from pyrstats.results import Result, make_labeled_frame, make_labeled_matrix, make_named_vector
from pyrstats.results.fields import define_generic_field
from pyrstats.results.immutability import get_read_only_view
from pyrstats.typing import Selector
from pyrstats.validation import resolve_indices, validate_bool, validate_number


@dataclass(frozen=True, eq=False, repr=False)
class Model(Result):
    """A fit to one response. Only the results with a value per row need `observations`.

    `steps` holds the columns of the path of a stepwise search, and `steps_heading` the lines that
    `stepAIC` prints above it. `omitted_row_count` counts the rows with an NA if `observations` is
    None. `row_arguments` is the saved subset of `source`.
    """

    call: str
    columns: Columns
    solution: LeastSquaresSolution
    nobs: int
    observations: Observations | None
    steps: dict[str, list[Any]] | None = field(default=None, kw_only=True)
    steps_heading: list[str] | None = field(default=None, kw_only=True)
    omitted_row_count: int = field(default=0, kw_only=True)
    row_arguments: dict[str, Any] = field(default_factory=dict, kw_only=True)
    source: DataSource | None = field(default=None, init=False)

    option_names: ClassVar[tuple[str, ...]] = ()
    renamed_fields: ClassVar = {
        1: {"rows_omitted": "omitted_row_count", "per_row": "row_arguments"}
    }

    @property
    def coefficient_array(self) -> np.ndarray:
        """The coefficients as an array, with 0 for dependent columns."""
        return get_read_only_view(self.solution.slopes)

    @property
    def dispersion(self) -> float:
        """The variance of a row of weight 1, divided by the variance function."""
        raise NotImplementedError

    @property
    def test_df(self) -> float:
        """The degrees of freedom of the dispersion; infinite if it is known."""
        return self.df_residual

    @define_generic_field()
    def deviance(self) -> float:
        """Return the deviance, which for a linear model is the residual sum of squares."""
        raise NotImplementedError

    @property
    def is_nearly_perfect(self) -> bool:
        """Whether the residuals of an lm are below R's threshold for F tests and selection."""
        return False

    def warn_if_perfect_fit(self) -> None:
        """Warn if an lm's residuals, and so its standard errors, are only rounding error."""

    def logLik(self) -> LogLik:
        """Return the log-likelihood."""
        raise NotImplementedError

    def compute_weighted_residuals(self, residual_type: str) -> np.ndarray:
        """Return the residuals of `residual_type` "deviance" or "pearson" as an array."""
        raise NotImplementedError

    @property
    def working_weights(self) -> np.ndarray | None:
        """The weights of the last least-squares fit."""
        return self.fitted_rows.weights

    def build_observations(self, data: ModelData) -> Observations:
        """Return the observations that this kind of model would store for `data`."""
        raise NotImplementedError

    def refit(self, data: ModelData, call: str, **options: Any) -> Self:
        """Fit this kind of model to `data`. `options` replace those named in `option_names`."""
        raise NotImplementedError

    def validate_function(self, name: str) -> None:
        """Raise if the public function `name` does not apply to this kind of model."""

    def validate_rank(self, singular_ok: Any) -> None:
        """Raise if a column is dependent and `singular_ok` is False."""
        if not validate_bool("singular_ok", singular_ok) and not self.solution.is_full_rank:
            name = self.columns.names[int(self.solution.independent_mask.argmin())]
            raise ValueError(f"singular fit encountered: {name} depends on the columns before it")

    def select_columns(self, indices: np.ndarray, call: str) -> Self:
        """Refit on the columns at `indices`, which do not count the intercept."""
        raise NotImplementedError

    def with_source(self, source: DataSource | None, **changes: Any) -> Self:
        """Return a copy with the data arguments `source` and the fields in `changes`."""
        row_arguments = (
            source.export_row_arguments() if source and self.observations else self.row_arguments
        )
        fit = replace(self, **changes, row_arguments=row_arguments)
        object.__setattr__(fit, "source", source)
        return fit

    @property
    def fitted_rows(self) -> Observations:
        if self.observations is None:
            raise ValueError(
                "this result requires the rows, but the fit stores only their summaries"
            )
        return self.observations

    @property
    def omitted_count(self) -> int:
        return self.observations.omitted.count if self.observations else self.omitted_row_count

    @property
    def call_text(self) -> str:
        """The text for this fit in the call of a function that takes it as an argument."""
        return f"<{type(self).__name__.lower()} fit>"

    @property
    def design(self) -> Design:
        return self.columns.design

    @property
    def formula(self) -> str:
        return self.columns.formula

    @property
    def term_labels(self) -> list[str]:
        return list(self.columns.blocks)

    @property
    def assign(self) -> np.ndarray:
        """The number of each coefficient's term; 0 for the intercept."""
        return self.columns.assign.copy()

    @property
    def xlevels(self) -> dict[str, list[str]]:
        return {name: list(levels) for name, levels in self.design.xlevels.items()}

    @property
    def na_action(self) -> np.ndarray:
        """The indices of the rows that were omitted for an NA."""
        return self.fitted_rows.omitted.row_indices.copy()

    @property
    def offset(self) -> np.ndarray | None:
        offset = self.fitted_rows.offset
        return None if offset is None else offset.copy()

    @property
    def y(self) -> pd.Series:
        return make_named_vector(self.fitted_rows.y, self.fitted_rows.labels.index)

    @property
    def rank(self) -> int:
        return self.solution.rank

    @property
    def df_residual(self) -> int:
        return self.nobs - self.rank

    @property
    def estimates(self) -> np.ndarray:
        """The coefficients as an array, with NaN for dependent columns."""
        return np.where(self.solution.independent_mask, self.coefficient_array, np.nan)

    @property
    def coefficients(self) -> pd.Series:
        return self.coef()

    @property
    def fitted_values(self) -> pd.Series:
        return self.fitted()

    def fitted(self) -> pd.Series:
        """Return the fitted means."""
        raise NotImplementedError

    @property
    def anova(self) -> pd.DataFrame:
        """The path of `step` or `step_pvalue`. For an analysis of variance, call `anova(fit)`."""
        if self.steps is None:
            raise AttributeError("only a model from step() has .anova; do you mean anova(fit)?")
        if self.steps_heading is not None:
            return StepPath.from_columns(self.steps, self.steps_heading)
        return make_labeled_frame(self.steps)

    def coef(self, complete: bool = True) -> pd.Series:
        """Return the coefficients.

        Parameters
        ----------
        complete : bool, default True
            Whether to include NaN entries for dependent columns.

        Returns
        -------
        Series
            The coefficients by column name.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.coef().round(2).tolist()
        [-385.18, -7.66, 0.26]
        """
        indices = self._select_coefficients(complete)
        return make_named_vector(self.estimates[indices], self._get_names(indices))

    def vcov(self, complete: bool = True, dispersion: float | None = None) -> pd.DataFrame:
        """Compute the covariance matrix of the coefficients.

        Parameters
        ----------
        complete : bool, default True
            Whether to include NaN rows and columns for dependent columns.
        dispersion : float, optional
            A known dispersion, which replaces that of the fit.

        Returns
        -------
        DataFrame
            A row and a column per coefficient.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.vcov().shape
        (3, 3)
        """
        if dispersion is None:
            self.warn_if_perfect_fit()
            dispersion = self.dispersion
        else:
            dispersion = validate_number("dispersion", dispersion, minimum=0, exclusive=True)
        mask, indices = self.solution.independent_mask, self._select_coefficients(complete)
        covariance = np.full((len(mask), len(mask)), np.nan)
        covariance[np.ix_(mask, mask)] = dispersion * self.solution.unscaled_covariance
        names = self._get_names(indices)
        return make_labeled_matrix(covariance[np.ix_(indices, indices)], names, names)

    def _select_coefficients(self, complete: bool) -> np.ndarray:
        return np.flatnonzero(self.solution.independent_mask | validate_bool("complete", complete))

    def _get_names(self, indices: np.ndarray) -> pd.Index:
        index = self.columns.index
        return index.view() if np.array_equal(indices, np.arange(len(index))) else index[indices]

    def model_matrix(self) -> pd.DataFrame:
        """Return the design matrix of the fitted rows.

        Returns
        -------
        DataFrame
            A column per coefficient, including the intercept.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.model_matrix().columns.tolist()
        ['(Intercept)', 'Income', 'Limit']
        """
        rows = self.fitted_rows
        x = np.column_stack([np.ones((len(rows.x), int(self.columns.intercept))), rows.x])
        return make_labeled_matrix(x, rows.labels.index, self.columns.names)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Compute t intervals for the coefficients.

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
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.confint("Income").round(2)
               2.5 % 97.5 %
        Income -8.42  -6.91
        """
        return self.compute_wald_intervals(parm, level, self.df_residual)

    def compute_wald_intervals(self, parm: Any, level: float, df: float) -> pd.DataFrame:
        """Return the Wald intervals of `parm` at `level`, from the t distribution with `df`."""
        indices = self._resolve_parm(parm, level)
        self.warn_if_perfect_fit()
        standard_errors = np.sqrt(self.dispersion) * self.solution.unscaled_errors[indices]
        margins = compute_critical_value(level, df) * standard_errors[:, None] * [-1, 1]
        return self._build_interval_table(self.estimates[indices, None] + margins, indices, level)

    def _resolve_parm(self, parm: Any, level: float) -> np.ndarray:
        validate_number("level", level, minimum=0, maximum=1, exclusive=True)
        names = self.columns.names
        if parm is None:
            return np.arange(len(names))
        return resolve_indices("parm", parm, len(names), names)

    def _build_interval_table(self, limits: Any, indices: np.ndarray, level: float) -> pd.DataFrame:
        labels = _format_limit_labels(float(level)).view()
        return make_labeled_matrix(limits, self._get_names(indices), labels)

    def compute_coefficient_tests(self, dispersion: float, df: float) -> np.ndarray:
        """Return the estimate, standard error, statistic and p-value of each coefficient."""
        standard_errors = np.sqrt(dispersion) * self.solution.unscaled_errors
        with np.errstate(divide="ignore", invalid="ignore"):
            statistics = self.estimates / standard_errors
        p_values = compute_t_p_value(statistics, df)
        return np.column_stack([self.estimates, standard_errors, statistics, p_values])

    def tidy(self, conf_int: bool = False, conf_level: float = 0.95) -> pd.DataFrame:
        """Tabulate the coefficients and their tests.

        Parameters
        ----------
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
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.tidy().columns.tolist()
        ['term', 'estimate', 'std_error', 'statistic', 'p_value']
        """
        self.warn_if_perfect_fit()
        tests = self.compute_coefficient_tests(self.dispersion, self.test_df)
        names = ("estimate", "std_error", "statistic", "p_value")
        frame = pd.DataFrame({"term": self.columns.names, **dict(zip(names, tests.T, strict=True))})
        if validate_bool("conf_int", conf_int):
            frame[["conf_low", "conf_high"]] = np.asarray(self.confint(level=conf_level))
        return frame

    def glance(self) -> pd.DataFrame:
        """Return the fit statistics as one row."""
        return pd.DataFrame([self._compute_criteria()])

    def _compute_criteria(self) -> dict[str, float]:
        loglik = self.logLik()
        return {
            "logLik": float(loglik),
            "AIC": 2 * loglik.df - 2 * loglik,
            "BIC": np.log(self.nobs) * loglik.df - 2 * loglik,
            "deviance": self.deviance,
            "df_residual": self.df_residual,
            "nobs": self.nobs,
        }

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.call: pd.DataFrame({"Estimate": self.estimates}, index=self.columns.names)}

    def _format_coefficients(self) -> str:
        cells = format_numbers(self.estimates, get_reduced_digits(3))
        vector = format_vector(cells, self.columns.names, quote=False, print_gap=2)
        return f"Coefficients:\n{vector}"


@functools.lru_cache(maxsize=8)
def _format_limit_labels(level: float) -> pd.Index:
    percents = format_numbers([50 * (1 - level), 50 * (1 + level)], 3, scientific=False)
    return pd.Index([f"{percent.strip()} %" for percent in percents])
