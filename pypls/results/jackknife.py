"""Jackknife variances and approximate t tests of the coefficients (Martens and Martens 2000)."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pypls.results.base import MvrBase
from pypls.results.labels import ComponentSelection, LabeledArray, VariableNames, make_labeled_array
from pyrstats.formatting.coefficients import format_coefficient_matrix
from pyrstats.results import Result, RObject
from pyrstats.validation import validate_bool

_COLUMNS = ["Estimate", "Std. Error", "Df", "t value", "Pr(>|t|)"]


@dataclass(frozen=True, eq=False, repr=False)
class JackTest(Result, kind="pypls.JackTest"):
    """The result of `jack_test`.

    Attributes
    ----------
    coefficients, sd, tvalues, pvalues : Series or DataFrame
        The estimates, standard errors, t values and p values.
    df : int
        The degrees of freedom.
    table : ndarray
        All values, with the axes (predictor, response, model, printed column).

    Examples
    --------
    >>> from pypls import jack_test, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO", jackknife=True)
    >>> jack_test(fit).df
    399
    """

    table: np.ndarray
    df: int
    names: VariableNames
    ncomp: list[int]
    is_scalar: bool

    _r_object = RObject("jacktest", "coefficients sd tvalues df pvalues")

    @property
    def coefficients(self) -> LabeledArray:
        return self._get_column("Estimate")

    @property
    def sd(self) -> LabeledArray:
        return self._get_column("Std. Error")

    @property
    def tvalues(self) -> LabeledArray:
        return self._get_column("t value")

    @property
    def pvalues(self) -> LabeledArray:
        return self._get_column("Pr(>|t|)")

    def _get_column(self, name: str) -> LabeledArray:
        values = self.table[..., _COLUMNS.index(name)].copy()
        models = ComponentSelection(self.ncomp, self.is_scalar)
        return make_labeled_array(values, self.names.predictor_index, self.names.responses, models)

    def _split_table(self) -> list[tuple[str, np.ndarray]]:
        return [
            (f"Response {response} ({ncomp} comps)", self.table[:, j, k])
            for j, response in enumerate(self.names.responses)
            for k, ncomp in enumerate(self.ncomp)
        ]

    def text(self) -> str:
        """Return R's table of tests for each response and model."""
        rows = self.names.predictors
        return "\n\n".join(
            f"{title}:\n"
            + format_coefficient_matrix(table, rows, _COLUMNS, cs_ind=[0, 1], tst_ind=[3])
            for title, table in self._split_table()
        )

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return a table for each response and model, by caption."""
        rows = self.names.predictors
        return {title: pd.DataFrame(table, rows, _COLUMNS) for title, table in self._split_table()}

    def tidy(self) -> pd.DataFrame:
        """Return the tests as a long table.

        Returns
        -------
        DataFrame
            A row per predictor, response and model.

        Examples
        --------
        >>> from pypls import jack_test, plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit", data=credit, validation="LOO", jackknife=True)
        >>> jack_test(fit).tidy().shape
        (2, 8)
        """
        levels: list[Any] = [self.names.predictors, self.names.responses, self.ncomp]
        keys = pd.MultiIndex.from_product(levels, names=["term", "response", "ncomp"])
        columns = ["estimate", "std.error", "df", "statistic", "p.value"]
        return pd.DataFrame(self.table.reshape(-1, len(columns)), keys, columns).reset_index()


def compute_jackknife_deviations(
    fit: MvrBase, models: ComponentSelection, use_mean: bool
) -> np.ndarray:
    """Return deviations by segment, scaled so that their cross-products are the covariance."""
    if fit.validation is None or fit.validation.segment_coefficients is None:
        raise ValueError(
            'the jackknife needs a fit with validation="CV" or "LOO" and jackknife=True'
        )
    coefficients = fit.validation.segment_coefficients[..., models.indices]
    use_mean = validate_bool("use_mean", use_mean)
    center = coefficients.mean(axis=0) if use_mean else fit.compute_coefficients(models)
    return (coefficients - center) * np.sqrt(1 - 1 / len(coefficients))


def compute_standard_errors(deviations: np.ndarray) -> np.ndarray:
    return np.sqrt((deviations**2).sum(axis=0))
