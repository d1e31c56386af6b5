"""The base class of model summaries, and the summary of a linear model."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress
from typing import Any, cast

import numpy as np
import pandas as pd

from pyrstats.formatting import (
    format_matrix,
    format_number,
    format_numbers,
    format_vector,
    r_round,
    signif,
    zapsmall,
)
from pyrstats.formatting.coefficients import (
    format_coefficient_matrix,
    format_pval,
    get_reduced_digits,
)
from pyrstats.linalg.least_squares import compute_column_norms
from pyrstats.models.fitting.observations import format_omission_lines
from pyrstats.models.results.model import Model
from pyrstats.models.solver.p_values import compute_f_p_value
from pyrstats.results import (
    FieldPairs,
    Result,
    RObject,
    RValue,
    make_labeled_matrix,
    make_named_vector,
)
from pyrstats.runtime import limit_blas


@dataclass(frozen=True)
class FitAttribute[Value]:
    """A descriptor that reads the attribute `name` of a summary's `fit`."""

    name: str

    def __get__(self, summary: Any, owner: type | None = None) -> Value:
        return getattr(summary.fit, self.name) if summary is not None else cast(Value, self)


@dataclass(frozen=True, eq=False, repr=False)
class Summary(Result):
    """A view of `fit` with the tests of its coefficients."""

    fit: Model
    shows_correlation: bool

    call = FitAttribute[str]("call")

    @property
    def dispersion(self) -> float:
        return self.fit.dispersion

    @property
    def test_df(self) -> float:
        return self.fit.test_df

    @property
    def omitted_count(self) -> int:
        return self.fit.omitted_count

    @property
    def df(self) -> tuple[int, int, int]:
        """The rank, the residual degrees of freedom and the number of columns."""
        return self.fit.rank, self.fit.df_residual, len(self.fit.columns.names)

    @property
    def aliased(self) -> pd.Series:
        return make_named_vector(~self.fit.solution.independent_mask, self.fit.columns.names)

    @cached_property
    def _tests(self) -> np.ndarray:
        return self.fit.compute_coefficient_tests(self.dispersion, self.test_df)

    @property
    def _headers(self) -> list[str]:
        statistic = "z" if self.test_df == np.inf else "t"
        return ["Estimate", "Std. Error", f"{statistic} value", f"Pr(>|{statistic}|)"]

    @property
    def _names(self) -> list[str]:
        return list(compress(self.fit.columns.names, self.fit.solution.independent_mask))

    @property
    def coefficients(self) -> pd.DataFrame:
        """Estimates, standard errors, statistics and p-values of the defined coefficients."""
        return make_labeled_matrix(
            self._tests[self.fit.solution.independent_mask], self._names, self._headers
        )

    def coef(self) -> pd.DataFrame:
        """Return the table of coefficients.

        Returns
        -------
        DataFrame
            The estimate, standard error, statistic and p-value of each independent column.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.summary().coef().columns.tolist()
        ['Estimate', 'Std. Error', 't value', 'Pr(>|t|)']
        """
        return self.coefficients

    @property
    def cov_unscaled(self) -> pd.DataFrame:
        return make_labeled_matrix(self.fit.solution.unscaled_covariance, self._names, self._names)

    def vcov(self) -> pd.DataFrame:
        """Compute the covariance matrix of the coefficients.

        Returns
        -------
        DataFrame
            A row and a column per independent column of the model.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.summary().vcov().shape
        (3, 3)
        """
        covariance = self.dispersion * self.fit.solution.unscaled_covariance
        return make_labeled_matrix(covariance, self._names, self._names)

    @property
    @limit_blas
    def correlation(self) -> pd.DataFrame:
        root = self.fit.solution.inverse[self.fit.solution.independent_mask]
        root = root / compute_column_norms(root.T)[:, None]
        return make_labeled_matrix(root @ root.T, self._names, self._names)

    def tidy(self) -> pd.DataFrame:
        """Tabulate the coefficients and their tests.

        Returns
        -------
        DataFrame
            A row per coefficient, with broom's column names.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.summary().tidy()["term"].tolist()
        ['(Intercept)', 'Income', 'Limit']
        """
        frame = self.fit.tidy()
        frame.iloc[:, 1:] = self._tests
        return frame

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The result of the fit's `glance`.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.summary().glance()["nobs"].tolist()
        [400]
        """
        return self.fit.glance()

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.call: self.coefficients, "Fit": self.glance()}

    def _format_coefficients(self) -> list[str]:
        independent = self.fit.solution.independent_mask
        if not len(independent):
            return ["No Coefficients"]
        aliased_count = len(independent) - self.fit.rank
        title = f"Coefficients: ({aliased_count} not defined because of singularities)"
        table = format_coefficient_matrix(
            self._tests,
            self.fit.columns.names,
            self._headers,
            digits=get_reduced_digits(3),
            undefined=np.repeat(independent[:, None], 4, axis=1),
        )
        return [title if aliased_count else "Coefficients:", table]

    def _format_correlation(self) -> list[str]:
        if not self.shows_correlation or self.fit.rank < 2:
            return []
        values = r_round(np.asarray(self.correlation), 2)
        cells = np.array(format_numbers(values, get_reduced_digits(3), nsmall=2), dtype=object)
        lower = np.where(np.tri(len(values), k=-1, dtype=bool), cells.reshape(values.shape), "")
        table = format_matrix(lower[1:, :-1], self._names[1:], self._names[:-1], quote=False)
        return ["", "Correlation of Coefficients:", table]


def _format_statistic(value: float) -> str:
    """Format `value` as R's `formatC(value, digits=)` does."""
    digits = get_reduced_digits(3)
    return f"{value:.{digits}g}".replace("nan", "NaN").replace("inf", "Inf").rjust(digits + 1)


@dataclass(frozen=True, eq=False, repr=False)
class LmSummary(Summary, kind="pyrstats.LmSummary"):
    """The summary of a linear model.

    Attributes
    ----------
    coefficients : DataFrame
        The estimates, standard errors, t statistics and p-values.
    sigma, r_squared, adj_r_squared : float
        The residual standard deviation, R squared, and adjusted R squared.
    fstatistic : Series or None
        The F statistic and its degrees of freedom.
    p_value : float
        The p-value of the F test.
    df : tuple of int
        The rank, the residual degrees of freedom and the number of columns.
    residuals : Series
        The weighted residuals.
    aliased : Series
        Whether each column is dependent.
    cov_unscaled, correlation : DataFrame
        The coefficients' covariance at dispersion 1, and their correlation.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(fit.summary().sigma, 1)
    165.5
    """

    _r_object = RObject("summary.lm", "coefficients sigma r.squared adj.r.squared fstatistic")

    @property
    def sigma(self) -> float:
        return self.dispersion**0.5

    @property
    def _model_df(self) -> int:
        return self.fit.rank - self.fit.columns.intercept

    @property
    def _model_sum_of_squares(self) -> np.float64:
        return np.sum(self.fit.solution.effects[self.fit.columns.intercept :] ** 2)

    @property
    def r_squared(self) -> float:
        if not self._model_df:
            return 0.0
        total = self._model_sum_of_squares + self.fit.deviance
        return float(self._model_sum_of_squares / total) if total else np.nan

    @property
    def adj_r_squared(self) -> float:
        if not self._model_df:
            return 0.0
        null_df = self.fit.nobs - self.fit.columns.intercept
        return 1 - (1 - self.r_squared) * null_df / (self.fit.df_residual or np.nan)

    @property
    def f_value(self) -> float:
        with np.errstate(divide="ignore", invalid="ignore"):
            return float(self._model_sum_of_squares / self._model_df / self.dispersion)

    @property
    def fstatistic(self) -> pd.Series | None:
        values = [self.f_value, self._model_df, self.fit.df_residual]
        return make_named_vector(values, ["value", "numdf", "dendf"]) if self._model_df else None

    @property
    def p_value(self) -> float:
        return float(compute_f_p_value(self.f_value, self._model_df, self.fit.df_residual))

    @property
    def residuals(self) -> pd.Series:
        """The residuals, multiplied by the square roots of the weights."""
        return make_named_vector(
            self.fit.compute_weighted_residuals("pearson"), self.fit.fitted_rows.labels.index
        )

    def _format_residuals(self) -> list[str]:
        rows, digits = self.fit.observations, get_reduced_digits(3)
        if rows is None:
            return []
        residuals = self.fit.compute_weighted_residuals("pearson")
        if self.fit.df_residual > 5:
            quartiles = zapsmall(np.quantile(residuals, [0, 0.25, 0.5, 0.75, 1]), digits + 1)
            body = format_vector(quartiles, ["Min", "1Q", "Median", "3Q", "Max"], digits=digits)
        elif self.fit.df_residual:
            body = format_vector(residuals, rows.labels.format_labels(), digits=digits)
        else:
            body = f"ALL {self.fit.rank} residuals are 0: no residual degrees of freedom!"
        is_weighted = rows.weights is not None and np.ptp(rows.weights) > 0
        return ["Weighted Residuals:" if is_weighted else "Residuals:", body, ""]

    def text(self) -> str:
        fit, digits = self.fit, get_reduced_digits(3)
        sigma = format_number(signif(self.sigma, digits)).replace("NA", "NaN")
        lines = [f"\nCall:\n{fit.call}\n", *self._format_residuals(), *self._format_coefficients()]
        lines += [f"\nResidual standard error: {sigma} on {fit.df_residual} degrees of freedom"]
        lines += format_omission_lines(fit.omitted_count)
        if self._model_df:
            lines += [
                f"Multiple R-squared:  {_format_statistic(self.r_squared)},"
                f"\tAdjusted R-squared:  {_format_statistic(self.adj_r_squared)} ",
                f"F-statistic: {_format_statistic(self.f_value)} on {self._model_df} and "
                f"{fit.df_residual} DF,  p-value: {format_pval(self.p_value, digits)[0]}",
            ]
        return "\n".join([*lines, *self._format_correlation(), ""])

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        return {"df.residual": (self.test_df, expected["df"].data[1])}
