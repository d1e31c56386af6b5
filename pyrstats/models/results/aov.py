"""The analysis-of-variance fit and its summary."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_number, format_numbers, format_table_lines, zapsmall
from pyrstats.formatting.coefficients import format_anova, get_reduced_digits
from pyrstats.formula import ModelData
from pyrstats.formula.data.values import Factor, Logical
from pyrstats.formula.frame import ModelFrame
from pyrstats.formula.functions.arguments import as_categorical
from pyrstats.io.rds import to_python
from pyrstats.models.fitting.observations import format_omission_lines
from pyrstats.models.results.anova_table import AnovaColumns, AnovaTable
from pyrstats.models.results.lm import Lm
from pyrstats.models.solver.p_values import compute_f_p_value
from pyrstats.results import FieldPairs, Result, RObject, RValue
from pyrstats.validation import validate_bool

_INTERCEPT = "(Intercept)"


@dataclass(frozen=True, eq=False, repr=False)
class AovSummary(Result, kind="pyrstats.AovSummary"):
    """The sequential F tests of an `aov` fit.

    Attributes
    ----------
    table : AnovaTable
        The tests. `summary[0]`, R's `summary[[1]]`, is the same table.

    Examples
    --------
    >>> from pyrstats import aov, datasets
    >>> aov("Balance ~ Region", datasets.load("Credit")).summary().table["Df"].tolist()
    [2.0, 397.0]
    """

    terms: list[str]
    columns: dict[str, np.ndarray]
    omitted_row_count: int
    has_intercept: bool

    _r_object = RObject("summary.aov")

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        table = to_python(expected.data[0])
        return {"table": (self.table, table.rename(index=str.rstrip))}

    @property
    def omitted_count(self) -> int:
        return self.omitted_row_count

    @property
    def table(self) -> AnovaTable:
        return AnovaColumns(self.terms, self.columns).to_frame()

    def __getitem__(self, index: int) -> AnovaTable:
        return [self.table][index]

    def tidy(self) -> pd.DataFrame:
        """Convert the table to a plain data frame.

        Returns
        -------
        DataFrame
            A row per term, with broom's column names.

        Examples
        --------
        >>> from pyrstats import aov, datasets
        >>> aov("Balance ~ Region", datasets.load("Credit")).summary().tidy()["term"].tolist()
        ['Region', 'Residuals']
        """
        return self.table.tidy()

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Analysis of Variance": pd.DataFrame(self.columns, self.terms)}

    def text(self) -> str:
        values = np.column_stack(list(self.columns.values()))
        rows = [term.ljust(len(_INTERCEPT) * self.has_intercept) for term in self.terms]
        table = format_anova(values, rows, list(self.columns), digits=get_reduced_digits(3))
        return "\n".join([table, *_format_omissions(self.omitted_count)])


@dataclass(frozen=True, eq=False, repr=False)
class Aov(Lm, kind="pyrstats.Aov"):
    """A linear model from `aov`, which prints and summarizes by terms. It has the fields of `Lm`.

    Attributes
    ----------
    factor_codes, factor_levels : dict
        For each factor, the level index of each row, and the levels.

    Examples
    --------
    >>> from pyrstats import aov, datasets
    >>> aov("Balance ~ Region", datasets.load("Credit")).df_residual
    397
    """

    factor_codes: dict[str, np.ndarray] = field(default_factory=dict)
    factor_levels: dict[str, list[str]] = field(default_factory=dict)

    _r_object = RObject("aov", "df.residual rank coefficients fitted.values")

    @staticmethod
    def from_lm(fit: Lm, frame: ModelFrame | None) -> Aov:
        """Return `fit` with the factors of its model `frame`."""
        factors = (
            {
                label: as_categorical(frame.get_variable(label))
                for label, value in frame.values.items()
                if isinstance(value, Factor | Logical)
            }
            if frame
            else {}
        )
        return Aov(
            **{item.name: getattr(fit, item.name) for item in fields(fit) if item.init},
            factor_codes={label: factor.values.copy() for label, factor in factors.items()},
            factor_levels={label: list(factor.levels) for label, factor in factors.items()},
        )

    def refit(self, data: ModelData, call: str, **options: Any) -> Aov:
        return Aov.from_lm(super().refit(data, call, **options), data.frame)

    def coef(self, complete: bool = False) -> pd.Series:
        """Return the coefficients.

        Parameters
        ----------
        complete : bool, default False
            Whether to include NaN entries for dependent columns.

        Returns
        -------
        Series
            The coefficients by column name.

        Examples
        --------
        >>> from pyrstats import aov, datasets
        >>> aov("Balance ~ Student", datasets.load("Credit")).coef().round().tolist()
        [480.0, 396.0]
        """
        return super().coef(complete)

    @property
    def coefficients(self) -> pd.Series:
        return self.coef(complete=True)

    def summary(self, intercept: bool = False) -> AovSummary:  # type: ignore[override]
        """Test each term after those before it.

        Parameters
        ----------
        intercept : bool, default False
            Whether to include a row for the intercept.

        Returns
        -------
        AovSummary
            The analysis-of-variance table.

        Examples
        --------
        >>> from pyrstats import aov, datasets
        >>> aov("Balance ~ Region", datasets.load("Credit")).summary().terms
        ['Region', 'Residuals']
        """
        assign = self.columns.assign[self.solution.independent_mask]
        counts, sums = np.bincount(assign), np.bincount(assign, self.solution.effects**2)
        is_listed = counts > 0
        is_listed[:1] &= validate_bool("intercept", intercept)
        labels = [_INTERCEPT, *self.term_labels]
        terms = [labels[index] for index in np.flatnonzero(is_listed)]
        df, sums = counts[is_listed], sums[is_listed]
        if self.df_residual:
            terms.append("Residuals")
            df, sums = np.r_[df, self.df_residual], np.r_[sums, self.deviance]
        columns = {"Df": df, "Sum Sq": sums, "Mean Sq": sums / df}
        if self.df_residual:
            with np.errstate(divide="ignore", invalid="ignore"):
                statistics = np.r_[columns["Mean Sq"][:-1] / self.dispersion, np.nan]
            columns["F value"] = statistics
            columns["Pr(>F)"] = compute_f_p_value(statistics, df, self.df_residual)
        return AovSummary(terms, columns, self.omitted_count, self.columns.intercept)

    def tidy(self, intercept: bool = False) -> pd.DataFrame:  # type: ignore[override]
        """Tabulate the tests of the terms.

        Parameters
        ----------
        intercept : bool, default False
            Whether to include a row for the intercept.

        Returns
        -------
        DataFrame
            A row per term, with broom's column names.

        Examples
        --------
        >>> from pyrstats import aov, datasets
        >>> aov("Balance ~ Region", datasets.load("Credit")).tidy().columns.tolist()
        ['term', 'df', 'sumsq', 'meansq', 'statistic', 'p_value']
        """
        return self.summary(intercept).tidy()

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return self.summary().build_tables()

    def text(self) -> str:
        summary = self.summary()
        sums = summary.columns["Sum Sq"]
        cells = [
            format_numbers(zapsmall(sums) if self.rank > self.columns.intercept else sums),
            format_numbers(summary.columns["Df"]),
        ]
        rows = ["Sum of Squares", "Deg. of Freedom"]
        table = "\n".join(format_table_lines(list(zip(*cells, strict=True)), rows, summary.terms))
        lines = ["Call:", f"   {self.call}", "", "Terms:", table, ""]
        if self.df_residual:
            lines.append(f"Residual standard error: {format_number(self.dispersion**0.5)}")
        if self.rank > self.columns.intercept:
            if (count := len(self.columns.names)) > self.rank:
                lines.append(f"{count - self.rank} out of {count} effects not estimable")
            verdict = "are balanced" if self._has_orthogonal_columns() else "may be unbalanced"
            lines.append(f"Estimated effects {verdict}")
            lines += _format_omissions(self.omitted_count)
        return "\n".join(lines)

    def _has_orthogonal_columns(self) -> bool:
        covariance = self.solution.unscaled_covariance
        scales = np.sqrt(np.diag(covariance))
        return bool(np.allclose(covariance / np.outer(scales, scales), np.eye(self.rank)))


def _format_omissions(count: int) -> list[str]:
    return [line.strip(" ()") for line in format_omission_lines(count)]
