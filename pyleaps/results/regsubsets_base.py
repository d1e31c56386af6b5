"""The fields, coefficients and predictions of the subsets that a search selected."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, overload

import numpy as np
import pandas as pd

from pyleaps.fitting.arguments import get_term_names
from pyleaps.fitting.criteria import compute_adjusted_r2, select_best_per_size
from pyleaps.fitting.rss_path import compute_rss_path
from pyleaps.fitting.training_data import TrainingData
from pyleaps.solver.problem import REFIT_TOLERANCE, LeastSquares
from pyleaps.solver.search import FORCED_IN, FORCED_OUT, SearchOptions
from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formula import Design, NewData
from pyrstats.results import (
    Result,
    make_labeled_frame,
    make_labeled_matrix,
    make_named_vector,
    make_unnamed_vector,
)
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import MatrixLike, TableLike
from pyrstats.validation import validate_bool, validate_integer
lazy from pyrstats import models

type ModelIds = int | np.integer | Iterable[int]
type LinearModel = models.Lm

INTERCEPT = "(Intercept)"


@dataclass(frozen=True, eq=False, repr=False)
class RegsubsetsBase(Result):
    """The state of a `Regsubsets`, on which its summary, text and plots depend."""

    call: str | None
    design: Design
    options: SearchOptions
    problem: LeastSquares
    masks: np.ndarray
    sums_of_squares: np.ndarray
    sserr: float
    independent: np.ndarray
    training: TrainingData | None
    rows_omitted: int = 0  # for Dask data, which has no `training`

    renamed_fields: ClassVar = {1: {"members": "masks", "plan": "options"}}

    @property
    def omitted_count(self) -> int:
        return self.training.omitted.count if self.training else self.rows_omitted

    @property
    def method(self) -> str:
        return self.options.method

    @property
    def nbest(self) -> int:
        return self.options.nbest

    @property
    def intercept(self) -> bool:
        return self.problem.intercept

    @property
    def nullrss(self) -> float:
        return self.problem.null_rss

    @cached_property
    def rss(self) -> pd.Series:
        """The RSS along the stepwise path through all variables, from the intercept-only model.

        After an exhaustive or "seqrep" search, it is the lowest RSS that this search or forward
        selection finds for each size.
        """
        with thread_budget():
            values = compute_rss_path(self.problem, self.options)
        if self.method in ("exhaustive", "seqrep"):
            np.minimum.at(values, self.sizes, self.sums_of_squares)
        sizes = pd.RangeIndex(0 if self.intercept else 1, len(values), name="size")
        return make_unnamed_vector(values[sizes], sizes, "rss")

    @property
    def nn(self) -> int:
        """The number of rows."""
        return self.problem.row_count

    @cached_property
    def sizes(self) -> np.ndarray:
        """The number of variables in each model."""
        return self.masks.sum(axis=1)

    @cached_property
    def order(self) -> np.ndarray:
        """The indices of the variables in R's display order: forced in, free, forced out."""
        return np.argsort(self.options.roles, kind="stable")

    @cached_property
    def xnames(self) -> list[str]:
        """The labels of the summary's columns."""
        names = get_term_names(self.design, self.options.by_term)
        return [INTERCEPT] * self.intercept + [names[term] for term in self.order.tolist()]

    @property
    def force_in(self) -> pd.Series:
        roles = np.append(np.full(int(self.intercept), FORCED_IN), self.options.roles[self.order])
        return make_named_vector(roles == FORCED_IN, self.xnames)

    @property
    def force_out(self) -> pd.Series:
        mask = self.options.roles[self.order] == FORCED_OUT
        return make_named_vector(np.append(np.zeros(int(self.intercept), bool), mask), self.xnames)

    def criteria(self) -> pd.DataFrame:
        """Compute textbook criteria for the best model of each size, including the null model.

        With d predictors and s² from the full model, `cp` and `aic` are (RSS + 2 d s²) / n, and
        `bic` is (RSS + log(n) d s²) / n (James, Witten, Hastie and Tibshirani, An Introduction to
        Statistical Learning, 6.1.3).

        Returns
        -------
        DataFrame
            The criteria by size. The column `id` is the argument of `coef`.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> int(fit.criteria()["bic"].idxmin())
        4
        """
        masks, ids = select_best_per_size(self.masks, self.options.roles)
        rss = self.sums_of_squares[ids - 1]
        rss[0] = (
            self.problem.fit(self.expand_term_masks(masks[:1]))[1][0]
            if masks[0].any()
            else self.nullrss
        )
        slopes, total_df = self._count_slopes(masks), self.nn - self.intercept
        penalty = slopes * self._estimate_error_variance(total_df - self.independent.sum())
        columns = {
            "id": ids,
            "rss": rss,
            "rsq": 1 - rss / self.nullrss,
            "adjr2": compute_adjusted_r2(rss / self.nullrss, slopes, total_df),
            "cp": (rss + 2 * penalty) / self.nn,
            "aic": (rss + 2 * penalty) / self.nn,
            "bic": (rss + np.log(self.nn) * penalty) / self.nn,
        }
        return make_labeled_frame(columns, pd.Index(masks.sum(axis=1), name="size"))

    @overload
    def coef(self, id: int | np.integer, vcov: bool = False) -> pd.Series: ...
    @overload
    def coef(self, id: Iterable[int], vcov: bool = False) -> list[pd.Series]: ...
    def coef(self, id: ModelIds, vcov: bool = False) -> pd.Series | list[pd.Series]:
        """Return the coefficients of model `id`.

        Parameters
        ----------
        id : int or iterable of int
            A model id (its row in the summary, from 1), or several ids.
        vcov : bool, default False
            Whether to store the covariance matrix in ``.attrs["vcov"]`` of each Series.

        Returns
        -------
        Series or list of Series
            The coefficients; a list for several ids.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.coef(1).round(2).tolist()
        [-390.85, 2.57]
        """
        rows, is_single = self._resolve_ids(id)
        vectors = self.compute_coefficients(self.masks[rows])
        if validate_bool("vcov", vcov):
            for vector, row in zip(vectors, rows, strict=True):
                vector.attrs["vcov"] = self._compute_covariance(row)
        return vectors[0] if is_single else vectors

    @overload
    def vcov(self, id: int | np.integer) -> pd.DataFrame: ...
    @overload
    def vcov(self, id: Iterable[int]) -> list[pd.DataFrame]: ...
    def vcov(self, id: ModelIds) -> pd.DataFrame | list[pd.DataFrame]:
        """Return the covariance matrix of the coefficients of model `id`.

        Parameters
        ----------
        id : int or iterable of int
            A model id (its row in the summary, from 1), or several ids.

        Returns
        -------
        DataFrame or list of DataFrame
            The matrix; a list for several ids.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.vcov(2).shape
        (3, 3)
        """
        rows, is_single = self._resolve_ids(id)
        matrices = [self._compute_covariance(row) for row in rows]
        return matrices[0] if is_single else matrices

    @overload
    def predict(
        self, newdata: TableLike | MatrixLike | None, id: int | np.integer
    ) -> pd.Series: ...
    @overload
    def predict(self, *, id: int | np.integer) -> pd.Series: ...
    @overload
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, id: Iterable[int] | None = None
    ) -> pd.DataFrame: ...
    @dispatch_lazily_on_dask
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, id: ModelIds | None = None
    ) -> pd.Series | pd.DataFrame:
        """Predict the response with model `id`.

        Parameters
        ----------
        newdata : TableLike or MatrixLike, optional
            The rows to predict. By default, the training rows.
        id : int or iterable of int, optional
            A model id (its row in the summary, from 1), or several ids.

        Returns
        -------
        Series or DataFrame
            A Series for one `id`; otherwise a column per model, for all models if `id` is None.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.predict(credit[:2], 4).round().tolist()
        [391.0, 940.0]
        """
        rows, is_single = self._resolve_ids(range(1, len(self.masks) + 1) if id is None else id)
        values, index = self.predict_subsets(self.masks[rows], newdata)
        if is_single:
            return make_named_vector(values[:, 0], index)
        return make_labeled_matrix(values, index, pd.Index(rows + 1, name="id"))

    @overload
    def fitted(self, id: int | np.integer) -> pd.Series: ...
    @overload
    def fitted(self, id: Iterable[int] | None = None) -> pd.DataFrame: ...
    def fitted(self, id: ModelIds | None = None) -> pd.Series | pd.DataFrame:
        """Return the fitted values of model `id`.

        Parameters
        ----------
        id : int or iterable of int, optional
            A model id (its row in the summary, from 1), or several ids.

        Returns
        -------
        Series or DataFrame
            A Series for one `id`; otherwise a column per model, for all models if `id` is None.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.fitted().shape
        (400, 4)
        """
        return self.predict(None, id)

    @overload
    def residuals(self, id: int | np.integer) -> pd.Series: ...
    @overload
    def residuals(self, id: Iterable[int] | None = None) -> pd.DataFrame: ...
    @dispatch_lazily_on_dask
    def residuals(self, id: ModelIds | None = None) -> pd.Series | pd.DataFrame:
        """Return the response minus the fitted values of model `id`.

        Parameters
        ----------
        id : int or iterable of int, optional
            A model id (its row in the summary, from 1), or several ids.

        Returns
        -------
        Series or DataFrame
            A Series for one `id`; otherwise a column per model, for all models if `id` is None.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.residuals(4)[:2].round().tolist()
        [-58.0, -37.0]
        """
        training = self._get_training_data()
        return self.fitted(id).rsub(training.omitted.restore_rows(training.y)[0], axis=0)

    def refit(self, id: int) -> LinearModel:
        """Refit model `id` as an `lm`.

        Parameters
        ----------
        id : int
            The model's row in the summary, from 1.

        Returns
        -------
        Lm
            The model. Its tests and intervals are not adjusted for the selection.

        Examples
        --------
        >>> from pyleaps import regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
        >>> fit.refit(2).rank
        3
        """
        rows, is_single = self._resolve_ids(id)
        if not is_single:
            raise TypeError(f"refit takes one id; got {id!r}")
        return self.refit_subset(self.masks[rows[0]])

    def expand_term_masks(self, masks: np.ndarray) -> np.ndarray:
        """Convert `masks` over the variables to masks over the columns of the model matrix."""
        return masks.take(self.options.terms, axis=-1)

    def compute_coefficients(self, masks: np.ndarray) -> list[pd.Series]:
        """Return the coefficients of each subset in `masks`."""
        slopes = self.problem.fit(self.expand_term_masks(masks))[0]
        vectors: list[pd.Series] = []
        for mask, model_slopes, intercept in zip(
            masks, slopes, self.problem.compute_intercepts(slopes), strict=True
        ):
            columns, names = self._get_ordered_columns(mask)
            values = (
                np.append(intercept, model_slopes[columns])
                if self.intercept
                else model_slopes[columns]
            )
            vectors.append(make_named_vector(values, names))
        return vectors

    def predict_subsets(
        self, masks: np.ndarray, newdata: TableLike | MatrixLike | None
    ) -> tuple[np.ndarray, pd.Index]:
        """Return a column of predictions for each subset in `masks`, and the row labels."""
        data: TrainingData | NewData
        data = (
            self._get_training_data() if newdata is None else self.design.encode_new_data(newdata)
        )
        with thread_budget():
            values = self.problem.predict(
                data.x, self.problem.fit(self.expand_term_masks(masks))[0]
            )
        if data.offset is not None:
            values += data.offset[:, None]
        if isinstance(data, TrainingData):
            values, rows = data.omitted.restore_rows(values)
            return values, rows.index
        values[data.missing_mask] = np.nan
        return values, data.index

    def refit_subset(self, mask: np.ndarray) -> LinearModel:
        """Fit an `lm` to the variables in `mask`."""
        data = self._get_training_data().to_model_data(self.design)
        with thread_budget():
            columns = self._get_ordered_columns(mask)[0]
            fit = models.lm_from_model_data(
                data, columns, intercept=self.intercept, tol=REFIT_TOLERANCE
            )
        # Any offset came from the formula, so it is evaluated on new data.
        return replace(fit, columns=replace(fit.columns, has_offset_argument=False))

    def _count_slopes(self, masks: np.ndarray) -> np.ndarray:
        """Return the number of slopes in each model, excluding the aliased columns of a term."""
        columns = self.expand_term_masks(masks)
        if self.options.by_term and not self.independent.all():
            columns &= ~np.isnan(self.problem.fit(columns)[0])
        return columns.sum(axis=1)

    def _estimate_error_variance(self, residual_df: float, warns: bool = True) -> float:
        """Return s² of the full model, or NaN if `residual_df` is not positive."""
        if residual_df > 0:
            return self.sserr / residual_df
        if warns:
            warn(
                f"Cp is NaN: the error variance cannot be estimated from {self.nn} rows with "
                f"{len(self.independent)} predictors; cv_regsubsets can choose a size"
            )
        return np.nan

    def compute_statistics(
        self, rows: np.ndarray, row_count: float, warns: bool
    ) -> dict[str, np.ndarray]:
        """Return rsq, rss, adjr2, cp and bic of `rows` as in leaps, with n = `row_count`."""
        rss, slopes = self.sums_of_squares[rows], self._count_slopes(self.masks[rows])
        total_df, coefficients = row_count - self.intercept, slopes + self.intercept
        variance = self._estimate_error_variance(total_df - len(self.independent), warns)
        with np.errstate(divide="ignore", invalid="ignore"):
            return {
                "rsq": 1 - rss / self.nullrss,
                "rss": rss,
                "adjr2": compute_adjusted_r2(rss / self.nullrss, slopes, total_df),
                "cp": rss / variance - row_count + 2 * coefficients,
                "bic": row_count * np.log(rss / self.nullrss) + coefficients * np.log(row_count),
            }

    def _get_training_data(self) -> TrainingData:
        if self.training is None:
            raise ValueError("this fit was made from summaries of Dask data and stores no rows")
        return self.training

    def _resolve_ids(self, id: Any) -> tuple[np.ndarray, bool]:
        """Return the row indices of the models `id`, and whether `id` is a scalar."""
        is_single = np.ndim(id) == 0
        ids = [validate_integer("id", model_id) for model_id in ([id] if is_single else id)]
        for model_id in ids:
            if not 1 <= model_id <= len(self.masks):
                raise ValueError(
                    f"id must be a row of the summary, from 1 to {len(self.masks)}; got {model_id}"
                )
        return np.array(ids, dtype=int) - 1, is_single

    def _get_ordered_columns(self, mask: np.ndarray) -> tuple[np.ndarray, list[str]]:
        """Return the columns of `mask`, forced ones first, and the coefficient labels."""
        columns = np.flatnonzero(self.expand_term_masks(mask))
        columns = columns[
            np.argsort(self.options.roles[self.options.terms[columns]], kind="stable")
        ]
        names = [self.design.column_names[column] for column in columns.tolist()]
        return columns, [INTERCEPT] * self.intercept + names

    def _compute_covariance(self, row: int) -> pd.DataFrame:
        columns, names = self._get_ordered_columns(self.masks[row])
        slopes = self.problem.fit(self.expand_term_masks(self.masks[[row]]))[0][0]
        estimable = ~np.isnan(slopes[columns])
        indices = np.flatnonzero(np.append(np.ones(int(self.intercept), bool), estimable))
        residual_df = self.nn - len(indices)
        variance = self.sums_of_squares[row] / residual_df if residual_df > 0 else np.nan
        covariance = np.full((len(names), len(names)), np.nan)
        with thread_budget():
            unscaled = self.problem.compute_unscaled_covariance(columns[estimable])
        covariance[np.ix_(indices, indices)] = variance * unscaled
        return make_labeled_matrix(covariance, names, names)
