"""The effects of deleting each row (Belsley, Kuh and Welsch 1980; Williams 1987)."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import (
    format_frame,
    format_matrix,
    format_numbers,
    format_row_labels,
    format_value,
    r_round,
)
from pyrstats.formatting.abbreviations import abbreviate_names
from pyrstats.formatting.coefficients import get_reduced_digits
from pyrstats.io.column_types import make_names
from pyrstats.linalg.least_squares import compute_column_norms
from pyrstats.models.results.diagnostics import Influence
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.p_values import compute_f_p_value
from pyrstats.results import FieldPairs, Result, RObject, RValue, make_labeled_matrix
from pyrstats.runtime import limit_blas, options, settings


class RowDeletion(Influence):
    """The changes in a fit when each row is deleted. For a glm they are one-step approximations."""

    @cached_property
    def residuals(self) -> np.ndarray:
        return np.where(self.hat < 1, self.fit.compute_weighted_residuals("deviance"), 0)

    @cached_property
    def sigma(self) -> np.ndarray:
        return self.compute_deleted_sigma(self.residuals)

    @property
    def full_sigma(self) -> float:
        return (self.fit.deviance / (self.fit.df_residual or np.nan)) ** 0.5

    @property
    def names(self) -> list[str]:
        return self.fit.columns.index[self.fit.solution.independent_mask].tolist()

    @limit_blas
    def compute_coefficient_changes(self, scaled: bool) -> np.ndarray:
        """Return DFBETA, or DFBETAS if `scaled`. A row of leverage 1 has zeros, as in R."""
        fit, intercept_count = self.fit, int(self.fit.columns.intercept)
        inverse = fit.solution.inverse
        root = inverse[fit.solution.independent_mask]
        multipliers = np.where(self.hat < 1, self.residuals / self.one_minus_hat, 0)
        if fit.working_weights is not None:
            multipliers *= np.sqrt(fit.working_weights)
        if scaled:
            root = root / compute_column_norms(root.T)[:, None]
            with np.errstate(divide="ignore", invalid="ignore"):
                multipliers /= self.sigma
        whitened = fit.fitted_rows.x @ inverse[intercept_count:]
        if intercept_count:
            whitened += inverse[0]
        changes = whitened @ root.T
        changes *= multipliers[:, None]
        return changes

    def compute_dffits(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore"):
            return self.residuals * np.sqrt(self.hat) / (self.sigma * self.one_minus_hat)

    def compute_covariance_ratios(self) -> np.ndarray:
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            return (self.sigma / self.full_sigma) ** (2 * self.fit.rank) / self.one_minus_hat

    def label_matrix(self, values: np.ndarray, names: list[str], fill_values: Any) -> pd.DataFrame:
        """Label the rows of `values` as `attach_labels` does, and its columns with `names`."""
        indices = self.attach_labels(np.arange(float(len(values))), fill_value=-1)
        if len(indices) != len(values) or (indices < 0).any():
            fill_row = np.broadcast_to(fill_values, len(names))
            values = np.vstack([values, fill_row])[indices.to_numpy(int)]
        return make_labeled_matrix(values, indices.index, names)


@dataclass(frozen=True, eq=False, repr=False)
class LmInfluence(Result, kind="pyrstats.LmInfluence"):
    """The basic deletion diagnostics of each row, as returned by `influence`.

    Attributes
    ----------
    hat : Series
        The leverages.
    coefficients : DataFrame or None
        The coefficients minus those of the fit without the row; None unless `do_coef`.
    sigma : Series
        The residual standard deviation of the fit without the row.
    wt_res : Series or None
        The weighted residuals of an lm.
    dev_res, pear_res : Series or None
        The deviance and Pearson residuals of a glm.

    Examples
    --------
    >>> from pyrstats import datasets, influence, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> influence(fit).sigma.head(2).round(1).tolist()
    [165.6, 164.8]
    """

    fit: Model
    do_coef: bool

    _r_object = RObject(None, "hat ?coefficients sigma ?wt.res ?dev.res ?pear.res")

    @cached_property
    def _deletion(self) -> RowDeletion:
        return RowDeletion(self.fit)

    @property
    def hat(self) -> pd.Series:
        return self._deletion.attach_labels(self._deletion.hat, fill_value=0)

    @cached_property
    def coefficients(self) -> pd.DataFrame | None:
        if not self.do_coef:
            return None
        changes = self._deletion.compute_coefficient_changes(scaled=False)
        return self._deletion.label_matrix(changes, self._deletion.names, 0)

    @property
    def sigma(self) -> pd.Series:
        return self._deletion.attach_labels(self._deletion.sigma, self._deletion.full_sigma)

    @property
    def wt_res(self) -> pd.Series | None:
        is_glm = isinstance(self.fit, Glm)
        return None if is_glm else self._deletion.attach_labels(self._deletion.residuals)

    @property
    def dev_res(self) -> pd.Series | None:
        is_glm = isinstance(self.fit, Glm)
        return self._deletion.attach_labels(self._deletion.residuals) if is_glm else None

    @property
    def pear_res(self) -> pd.Series | None:
        if not isinstance(self.fit, Glm):
            return None
        return self._deletion.attach_labels(self.fit.compute_weighted_residuals("pearson"))

    def _collect_fields(self) -> dict[str, Any]:
        names = ("hat", "coefficients", "sigma", "wt_res", "dev_res", "pear_res")
        return {name: value for name in names if (value := getattr(self, name)) is not None}

    def text(self) -> str:
        return format_value({k.replace("_", "."): v for k, v in self._collect_fields().items()})

    def tidy(self) -> pd.DataFrame:
        """Tabulate the diagnostics that have one value per row.

        Returns
        -------
        DataFrame
            The row labels as `row`, then `hat`, `sigma` and the residuals.

        Examples
        --------
        >>> from pyrstats import datasets, influence, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> influence(fit).tidy().columns.tolist()
        ['row', 'hat', 'sigma', 'wt_res']
        """
        vectors = {k: v.to_numpy() for k, v in self._collect_fields().items() if v.ndim == 1}
        return pd.DataFrame({"row": self.hat.index.to_flat_index(), **vectors})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Influence": self.tidy().set_index("row")}


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceMeasures(Result, kind="pyrstats.InfluenceMeasures"):
    """The deletion diagnostics of each row, as returned by `influence_measures`.

    Attributes
    ----------
    infmat : DataFrame
        DFBETAS for each coefficient, DFFITS, the covariance ratio, Cook's distance and leverage.
    is_inf : DataFrame
        Whether each value exceeds R's threshold for its measure.
    call : str
        The call of the fit.

    Examples
    --------
    >>> from pyrstats import datasets, influence_measures, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> influence_measures(fit).infmat.columns.tolist()
    ['dfb.1_', 'dfb.Incm', 'dfb.Limt', 'dffit', 'cov.r', 'cook.d', 'hat']
    """

    fit: Model

    _r_object = RObject("infl", "infmat is.inf")

    @property
    def call(self) -> str:
        return self.fit.call

    @cached_property
    def infmat(self) -> pd.DataFrame:
        deletion = RowDeletion(self.fit)
        names = ["1_" if name == "(Intercept)" else name for name in deletion.names]
        names = [f"dfb.{name}" for name in abbreviate_names(names)]
        measures = {
            "dffit": deletion.compute_dffits(),
            "cov.r": deletion.compute_covariance_ratios(),
            "cook.d": deletion.compute_cooks_distance(),
            "hat": deletion.hat,
        }
        values = np.column_stack([deletion.compute_coefficient_changes(True), *measures.values()])
        fill_values = [0] * len(names) + [np.nan, 1, np.nan, 0]
        return deletion.label_matrix(values, [*names, *measures], fill_values)

    @cached_property
    def is_inf(self) -> pd.DataFrame:
        table, rank, df = self.infmat, self.fit.rank, self.fit.df_residual
        values = table.to_numpy()
        dffits, ratios, cook, hat = values[:, rank:].T
        flags = np.abs(values) > 1
        flags[:, rank] = np.abs(dffits) > 3 * np.sqrt(rank / df)
        flags[:, rank + 1] = np.abs(1 - ratios) > 3 * rank / df
        flags[:, rank + 2] = compute_f_p_value(cook, rank, df) < 0.5
        flags[:, rank + 3] = hat > 3 * rank / self.fit.nobs
        return make_labeled_matrix(flags, table.index, table.columns)

    def summary(self) -> InfluenceSummary:
        """Select the rows that are influential by any measure.

        Returns
        -------
        InfluenceSummary
            Those rows, which print with a mark on each large value.

        Examples
        --------
        >>> from pyrstats import datasets, influence_measures, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> influence_measures(fit).summary().infmat.shape[1]
        7
        """
        return InfluenceSummary(self)

    def text(self) -> str:
        table = pd.DataFrame(self.infmat).assign(inf=np.where(self.is_inf.any(axis=1), "*", " "))
        table.columns = pd.Index(make_names(table.columns.tolist()))
        with options(digits=get_reduced_digits(4)):
            return f"Influence measures of\n\t {self.call} :\n\n{format_frame(table)}"

    def tidy(self) -> pd.DataFrame:
        """Tabulate the measures.

        Returns
        -------
        DataFrame
            The row labels as `row`, the columns of `infmat`, and the flag `inf`.

        Examples
        --------
        >>> from pyrstats import datasets, influence_measures, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> influence_measures(fit).tidy().shape
        (400, 9)
        """
        table = pd.DataFrame(self.infmat).assign(inf=self.is_inf.any(axis=1).to_numpy())
        table.insert(0, "row", table.index.to_flat_index())
        return table.reset_index(drop=True)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Influence measures": self.tidy().set_index("row")}


@dataclass(frozen=True, eq=False, repr=False)
class InfluenceSummary(Result, kind="pyrstats.InfluenceSummary"):
    """The potentially influential rows, as returned by `summary` of `influence_measures`.

    Attributes
    ----------
    infmat : DataFrame
        The measures of those rows: the matrix that R's `summary` returns.

    Examples
    --------
    >>> from pyrstats import datasets, influence_measures, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> influence_measures(fit).summary().infmat.shape[1]
    7
    """

    measures: InfluenceMeasures

    _r_object = RObject(None)

    @property
    def infmat(self) -> pd.DataFrame:
        table = self.measures.infmat[self.measures.is_inf.any(axis=1).to_numpy()]
        return make_labeled_matrix(table.to_numpy(), table.index, table.columns)

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        return {"infmat": (self.infmat, expected)}

    def text(self) -> str:
        heading = f"Potentially influential observations of\n\t {self.measures.call} :\n"
        table, flags = self.infmat, self.measures.is_inf.to_numpy()
        if table.empty:
            return f"{heading}NONE\nnumeric(0)"
        digits = max(2, settings.digits - 5)
        numbers = np.reshape(format_numbers(r_round(table.to_numpy(), digits).ravel()), table.shape)
        cells = numbers + np.where(flags[flags.any(axis=1)], "_*", "")
        rows, columns = format_row_labels(table.index), table.columns.tolist()
        return f"{heading}\n{format_matrix(cells, rows, columns, quote=False)}"

    def tidy(self) -> pd.DataFrame:
        """Tabulate the measures of the influential rows.

        Returns
        -------
        DataFrame
            The row labels as `row`, and the columns of `infmat`.

        Examples
        --------
        >>> from pyrstats import datasets, influence_measures, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> influence_measures(fit).summary().tidy().shape[1]
        8
        """
        table = self.measures.tidy()
        return table[table.pop("inf")].reset_index(drop=True)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Potentially influential observations": self.infmat}
