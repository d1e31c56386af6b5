"""A linear model with several responses, such as `cbind(a, b) ~ x`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formatting import format_matrix, format_numbers
from pyrstats.formatting.coefficients import get_reduced_digits
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.summaries import LmSummary
from pyrstats.results import (
    FieldPairs,
    Result,
    RObject,
    RValue,
    make_labeled_matrix,
    make_named_vector,
)
from pyrstats.results.fields import define_generic_field
from pyrstats.runtime import limit_blas
from pyrstats.typing import MatrixLike, RowValues, Selector, TableLike


@dataclass(frozen=True, eq=False, repr=False)
class MlmSummary(Result, kind="pyrstats.MlmSummary"):
    """The summaries of several responses. `summary[response]` is the `LmSummary` of one.

    Attributes
    ----------
    submodels : list of LmSummary
        The summary of each response.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
    >>> round(fit.summary()["Limit"].r_squared, 3)
    0.627
    """

    submodels: list[LmSummary]

    renamed_fields: ClassVar = {1: {"parts": "submodels"}}
    _r_object = RObject("listof")

    @property
    def omitted_count(self) -> int:
        return self.submodels[0].omitted_count

    def __getitem__(self, response: str) -> LmSummary:
        return {model.fit.columns.response: model for model in self.submodels}[response]

    def text(self) -> str:
        return "\n".join(
            f"Response {summary.fit.columns.response} :\n{summary.text()}\n"
            for summary in self.submodels
        )

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {
            f"Response {summary.fit.columns.response}": summary.coefficients
            for summary in self.submodels
        }

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        return {"responses": (list(self.submodels), expected.data)}


@dataclass(frozen=True, eq=False, repr=False)
class Mlm(Result, kind="pyrstats.Mlm"):
    """A linear model with several responses. `fit[response]` is the `Lm` of one of them.

    Attributes
    ----------
    responses : list of str
        The names of the responses.
    coefficients, residuals, fitted_values : DataFrame
        A column per response.
    rank, df_residual, nobs : int
        The values that all responses have in common.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
    >>> fit.responses
    ['Balance', 'Limit']
    """

    call: str
    submodels: list[Lm]

    renamed_fields: ClassVar = {1: {"parts": "submodels"}}
    _r_object = RObject("mlm", "df.residual rank coefficients fitted.values")

    @property
    def omitted_count(self) -> int:
        return self.submodels[0].omitted_count

    @property
    def responses(self) -> list[str]:
        return [model.columns.response for model in self.submodels]

    def __getitem__(self, response: str) -> Lm:
        return dict(zip(self.responses, self.submodels, strict=True))[response]

    def _bind_columns(self, columns: list[pd.Series]) -> pd.DataFrame:
        return make_labeled_matrix(np.column_stack(columns), columns[0].index, self.responses)

    @property
    def coefficients(self) -> pd.DataFrame:
        return self.coef()

    @property
    def fitted_values(self) -> pd.DataFrame:
        return self.fitted()

    @property
    def rank(self) -> int:
        return self.submodels[0].rank

    @property
    def df_residual(self) -> int:
        return self.submodels[0].df_residual

    @property
    def nobs(self) -> int:
        return self.submodels[0].nobs

    def coef(self) -> pd.DataFrame:
        """Return the coefficients.

        Returns
        -------
        DataFrame
            A column per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.coef().loc["Income"].round(1).tolist()
        [6.0, 51.9]
        """
        return self._bind_columns([model.coef() for model in self.submodels])

    @dispatch_lazily_on_dask
    def fitted(self) -> pd.DataFrame:
        """Return the fitted values.

        Returns
        -------
        DataFrame
            A column per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.fitted().shape
        (400, 2)
        """
        return self._bind_columns([model.fitted() for model in self.submodels])

    @define_generic_field()
    @dispatch_lazily_on_dask
    def residuals(self, type: str = "working") -> pd.DataFrame:
        """Return the residuals. `fit.residuals` has the default type; `residuals(fit, type)` any.

        Parameters
        ----------
        type : {"working", "response", "deviance", "pearson"}, default "working"
            "deviance" and "pearson" multiply by the square roots of the weights.

        Returns
        -------
        DataFrame
            A column per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.residuals.shape
        (400, 2)
        """
        return self._bind_columns([Lm.residuals(model, type) for model in self.submodels])

    @define_generic_field()
    def deviance(self) -> pd.Series:
        """Return the deviances, as `fit.deviance` or `deviance(fit)`.

        Returns
        -------
        Series
            The residual sum of squares of each response.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.deviance.index.tolist()
        ['Balance', 'Limit']
        """
        return make_named_vector([model.deviance for model in self.submodels], self.responses)

    @dispatch_lazily_on_dask
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, *, offset: RowValues | None = None
    ) -> pd.DataFrame:
        """Predict all responses. For standard errors and intervals, use `fit[response].predict`.

        Parameters
        ----------
        newdata : DataFrame, mapping or array-like, optional
            The rows to predict. By default, the fitted rows.
        offset : array-like, optional
            The offsets of the new rows, if the model was fitted with an array as `offset`.

        Returns
        -------
        DataFrame
            A column per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.predict({"Income": [50]}).iloc[0].round().tolist()
        [549.0, 4984.0]
        """
        return self._bind_columns(
            [model.predict(newdata, offset=offset) for model in self.submodels]
        )

    def _prefix_responses(self, names: Any) -> list[str]:
        return [f"{response}:{name}" for response in self.responses for name in names]

    @limit_blas
    def vcov(self) -> pd.DataFrame:
        """Compute the joint covariance matrix of all coefficients.

        Returns
        -------
        DataFrame
            Rows and columns labeled "response:coefficient".

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.vcov().shape
        (4, 4)
        """
        first = self.submodels[0]
        residuals = np.array(
            [model.compute_weighted_residuals("pearson") for model in self.submodels]
        )
        covariance = residuals @ residuals.T / (first.df_residual or np.nan)
        root = np.where(first.solution.independent_mask[:, None], first.solution.inverse, np.nan)
        labels = self._prefix_responses(first.columns.names)
        return make_labeled_matrix(np.kron(covariance, root @ root.T), labels, labels)

    def confint(self, parm: Selector | None = None, level: float = 0.95) -> pd.DataFrame:
        """Compute t intervals for the coefficients of each response.

        Parameters
        ----------
        parm : str, int or list, optional
            The coefficients, by name or by index from 0. By default, all.
        level : float, default 0.95
            The confidence level.

        Returns
        -------
        DataFrame
            The lower and upper limits, in rows labeled "response:coefficient".

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.confint("Income").round(1)
                       2.5 % 97.5 %
        Balance:Income   4.9    7.2
        Limit:Income    47.9   55.8
        """
        tables = [model.confint(parm, level) for model in self.submodels]
        labels = self._prefix_responses(tables[0].index)
        return make_labeled_matrix(np.vstack(tables), labels, tables[0].columns)

    def summary(self, correlation: bool = False) -> MlmSummary:
        """Summarize the fit of each response.

        Parameters
        ----------
        correlation : bool, default False
            Whether the summary prints the correlations of the coefficients.

        Returns
        -------
        MlmSummary
            An `LmSummary` per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> round(fit.summary()["Balance"].sigma, 1)
        407.9
        """
        return MlmSummary([model.summary(correlation) for model in self.submodels])

    def _bind_rows(self, frames: list[pd.DataFrame]) -> pd.DataFrame:
        stacked = pd.concat(frames, keys=self.responses, names=["response"])
        return stacked.reset_index(level="response").reset_index(drop=True)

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
            A row per response and coefficient.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.tidy().shape
        (4, 6)
        """
        return self._bind_rows([model.tidy(conf_int, conf_level) for model in self.submodels])

    def glance(self) -> pd.DataFrame:
        """Summarize the fit of each response in one row.

        Returns
        -------
        DataFrame
            A column `response`, and the columns of `Lm.glance`.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("cbind(Balance, Limit) ~ Income", credit)
        >>> fit.glance()["r_squared"].round(3).tolist()
        [0.215, 0.627]
        """
        return self._bind_rows([model.glance() for model in self.submodels])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.call: self.coef()}

    def text(self) -> str:
        values = np.column_stack([model.estimates for model in self.submodels])
        cells = np.array(format_numbers(values, get_reduced_digits(3)), dtype=object)
        names = self.submodels[0].columns.names
        table = format_matrix(
            cells.reshape(values.shape), names, self.responses, quote=False, print_gap=2
        )
        return f"\nCall:\n{self.call}\n\nCoefficients:\n{table}\n"
