"""`regsubsets` and `cv_regsubsets` as scikit-learn regressors, which are also feature selectors."""

from typing import Any, Self

import numpy as np
import pandas as pd

from pyleaps.api.cv_regsubsets import cv_regsubsets
from pyleaps.api.regsubsets import regsubsets
from pyleaps.results.regsubsets import Regsubsets
from pyrstats.runtime import warn
from pyrstats.sklearn.base import (
    CrossValidationMixin,
    LinearEstimator,
    drop_index_columns,
    make_fold_arguments,
    use_seeded_stream,
    validate_sample_weight,
)
from pyrstats.sklearn.labels import AlignedScoreMixin, check_integer_labels
from pyrstats.typing import MatrixLike, Selector, VectorLike
from pyrstats.validation import fill_masked, validate_choice, validate_integer

# isort: split
# After pyrstats.sklearn, which says how to install scikit-learn if it is missing.
from sklearn.base import RegressorMixin
from sklearn.feature_selection import SelectorMixin
from sklearn.utils.validation import check_is_fitted

__all__ = ["SubsetRegressor", "SubsetRegressorCV"]

_SEARCH_PARAMETERS = (
    "method",
    "nvmax",
    "force_in",
    "force_out",
    "intercept",
    "really_big",
    "n_jobs",
)


class _BaseSubsetRegressor(SelectorMixin, AlignedScoreMixin, RegressorMixin, LinearEstimator):
    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict the response from the selected columns.

        Parameters
        ----------
        X : MatrixLike
            The predictors, with all columns.

        Returns
        -------
        ndarray
            One prediction per row.

        Examples
        --------
        >>> from pyleaps.sklearn import SubsetRegressor
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> X, y = credit[["Income", "Rating", "Age"]], credit["Balance"]
        >>> model = SubsetRegressor(2).fit(X, y)
        >>> model.predict(X[:2]).round().tolist()
        [469.0, 559.0]
        """
        return self._compute_linear_predictor(X)

    def transform(self, X: MatrixLike) -> Any:
        """Reduce `X` to the selected columns.

        Parameters
        ----------
        X : MatrixLike
            The predictors, with all columns.

        Returns
        -------
        ndarray or DataFrame
            The selected columns.

        Examples
        --------
        >>> from pyleaps.sklearn import SubsetRegressor
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> X, y = credit[["Income", "Rating", "Age"]], credit["Balance"]
        >>> model = SubsetRegressor(2).fit(X, y)
        >>> model.transform(X).shape
        (400, 2)
        """
        check_integer_labels(self, X, reset=False)
        return super().transform(drop_index_columns(fill_masked(X)))

    def _get_search_arguments(
        self, sample_weight: VectorLike | None, row_count: int
    ) -> dict[str, Any]:
        weights = validate_sample_weight(sample_weight, row_count)
        return {name: getattr(self, name) for name in _SEARCH_PARAMETERS} | {"weights": weights}

    def _set_fitted_attributes(self, fit: Regsubsets, coefficients: pd.Series) -> None:
        slopes = coefficients.iloc[int(fit.intercept) :]
        indices = pd.Index(fit.design.column_names).get_indexer(slopes.index)
        self.size_ = len(indices)
        self.support_ = np.isin(np.arange(self.n_features_in_), indices)
        self.coef_ = np.zeros(self.n_features_in_)
        self.coef_[indices] = slopes
        self.intercept_ = float(coefficients.iloc[0]) if fit.intercept else 0.0

    def _get_support_mask(self) -> np.ndarray:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class SubsetRegressor(_BaseSubsetRegressor):
    """Least squares on the best subset of the columns.

    Parameters
    ----------
    size : int or str, default 5
        The number of columns (all, if `X` has fewer), or the criterion that selects among the sizes
        up to `nvmax`: "bic", "cp" or "adjr2".
    method : str, default "exhaustive"
        "exhaustive" (exact), "backward", "forward" or "seqrep" (sequential replacement).
    nvmax : int, optional
        The maximum subset size, including forced variables. None means all variables.
    force_in : Selector, optional
        Variables in every model: names, a mask or indices from 0.
    force_out : Selector, optional
        Variables excluded from every model, specified like `force_in`.
    intercept : bool, default True
        Whether the models have an intercept.
    really_big : bool, default False
        Must be True for an exhaustive search with 50 or more variables or nbest above 40.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Attributes
    ----------
    support_ : ndarray
        The mask of the selected columns.
    size_ : int
        The number of selected columns.
    coef_ : ndarray
        The slopes, 0 for unselected columns.
    intercept_ : float
        The intercept.
    model_ : Regsubsets
        The underlying fit.

    Examples
    --------
    >>> from pyleaps.sklearn import SubsetRegressor
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> X, y = credit[["Income", "Rating", "Age"]], credit["Balance"]
    >>> model = SubsetRegressor(2).fit(X, y)
    >>> model.support_.tolist()
    [True, True, False]
    """

    def __init__(
        self,
        size: int | str = 5,
        *,
        method: str = "exhaustive",
        nvmax: int | None = None,
        force_in: Selector | None = None,
        force_out: Selector | None = None,
        intercept: bool = True,
        really_big: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.size = size
        self.method = method
        self.nvmax = nvmax
        self.force_in = force_in
        self.force_out = force_out
        self.intercept = intercept
        self.really_big = really_big
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: VectorLike, sample_weight: VectorLike | None = None) -> Self:
        """Select and fit the subset with `regsubsets`.

        As in R, a criterion counts rows regardless of their weights.

        Parameters
        ----------
        X : MatrixLike
            The predictors, with all columns.
        y : VectorLike
            The response.
        sample_weight : VectorLike, optional
            Row weights. By default all are 1.

        Returns
        -------
        Self
            The fitted estimator.

        Examples
        --------
        >>> from pyleaps.sklearn import SubsetRegressor
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> X, y = credit[["Income", "Rating", "Age"]], credit["Balance"]
        >>> model = SubsetRegressor(2).fit(X, y)
        >>> model.size_
        2
        """
        x, y = self._validate_training_data(X, y, sample_weight=sample_weight)
        search = self._get_search_arguments(sample_weight, len(y))
        if isinstance(self.size, str):
            criterion = validate_choice("size", self.size, ("bic", "cp", "adjr2"))
            self.model_ = regsubsets(x, y, **search)
            best = _find_best_id(self.model_, criterion)
        else:
            search["nvmax"] = validate_integer("size", self.size, minimum=1, maximum=self.nvmax)
            self.model_ = regsubsets(x, y, **search)
            best = len(self.model_.sizes)
        self._set_fitted_attributes(self.model_, self.model_.coef(best))
        return self


class SubsetRegressorCV(CrossValidationMixin, _BaseSubsetRegressor):
    """Least squares on the best subset, with the size selected by cross-validation.

    Parameters
    ----------
    size : str, default "min"
        "min" for the minimum error, or "1se" for the smallest size within one standard error.
    cv : object, default 10
        A number of random folds, or a splitter or list of splits that holds out each row once.
    random_state : object, optional
        An integer gives the folds of `cv_regsubsets` after `set_seed` with that seed.
    method : str, default "exhaustive"
        "exhaustive" (exact), "backward", "forward" or "seqrep" (sequential replacement).
    nvmax : int, default 8
        The maximum size; None means all. `fit` warns if the error is lowest at this size.
    force_in : Selector, optional
        Variables in every model: names, a mask or indices from 0.
    force_out : Selector, optional
        Variables excluded from every model, specified like `force_in`.
    intercept : bool, default True
        Whether the models have an intercept.
    really_big : bool, default False
        Must be True for an exhaustive search with 50 or more variables or nbest above 40.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Attributes
    ----------
    support_ : ndarray
        The mask of the selected columns.
    size_ : int
        The number of selected columns.
    coef_ : ndarray
        The slopes, 0 for unselected columns.
    intercept_ : float
        The intercept.
    model_ : CvRegsubsets
        The underlying fit.

    Examples
    --------
    >>> from pyleaps.sklearn import SubsetRegressorCV
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> X, y = credit[["Income", "Rating", "Age"]], credit["Balance"]
    >>> model = SubsetRegressorCV("1se", random_state=1).fit(X, y)
    >>> model.size_
    2
    """

    def __init__(
        self,
        size: str = "min",
        *,
        cv: Any = 10,
        random_state: Any = None,
        method: str = "exhaustive",
        nvmax: int | None = 8,
        force_in: Selector | None = None,
        force_out: Selector | None = None,
        intercept: bool = True,
        really_big: bool = False,
        n_jobs: int | None = None,
    ) -> None:
        self.size = size
        self.cv = cv
        self.random_state = random_state
        self.method = method
        self.nvmax = nvmax
        self.force_in = force_in
        self.force_out = force_out
        self.intercept = intercept
        self.really_big = really_big
        self.n_jobs = n_jobs

    def fit(
        self,
        X: MatrixLike,
        y: VectorLike,
        sample_weight: VectorLike | None = None,
        groups: VectorLike | None = None,
        **metadata: Any,
    ) -> Self:
        """Select and fit the subset with `cv_regsubsets`.

        Parameters
        ----------
        X : MatrixLike
            The predictors, with all columns.
        y : VectorLike
            The response.
        sample_weight : VectorLike, optional
            Row weights. By default all are 1.
        groups : VectorLike, optional
            Group labels for the splitter.
        **metadata
            Metadata to route to the splitter.

        Returns
        -------
        Self
            The fitted estimator.

        Examples
        --------
        >>> from pyleaps.sklearn import SubsetRegressorCV
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> X, y = credit[["Income", "Rating", "Age"]], credit["Balance"]
        >>> model = SubsetRegressorCV("1se", random_state=1).fit(X, y)
        >>> model.size_
        2
        """
        validate_choice("size", self.size, ("min", "1se"))
        x, y = self._validate_training_data(X, y, sample_weight=sample_weight, groups=groups)
        folds = make_fold_arguments(self._resolve_folds(x, y, groups, metadata))
        with use_seeded_stream(self.random_state):
            self.model_ = cv_regsubsets(
                x, y, **self._get_search_arguments(sample_weight, len(y)), **folds
            )
        self._set_fitted_attributes(self.model_.fit, self.model_.coef(self.size))
        if self.model_.size_min == self.nvmax and not self.model_.fit.masks[-1].all():
            warn(f"the error is lowest at nvmax={self.nvmax}; a larger nvmax may do better")
        return self


def _find_best_id(fit: Regsubsets, criterion: str) -> int:
    values = getattr(fit.summary(), criterion)
    if values.isna().all():
        raise ValueError(f"size={criterion!r} needs more than {fit.nn} rows; use SubsetRegressorCV")
    return int(values.idxmax() if criterion == "adjr2" else values.idxmin())
