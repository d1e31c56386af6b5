"""`pcr` and `plsr` as scikit-learn regressors. Those with a fixed `ncomp` also transform."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np

from pypls.api.mvr import pcr, plsr
from pypls.api.select_ncomp import selectNcomp
from pypls.cross_validation.segments import fac2seg
from pypls.results.mvr import Mvr
from pyrstats.linalg import find_first_minimum
from pyrstats.sklearn.base import CrossValidationMixin, LinearEstimator, use_seeded_stream
from pyrstats.sklearn.labels import AlignedScoreMixin
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import validate_choice

# isort: split
# After pyrstats.sklearn, which says how to install scikit-learn if it is missing.
from sklearn.base import ClassNamePrefixFeaturesOutMixin, RegressorMixin, TransformerMixin

__all__ = ["PcrRegressor", "PcrRegressorCV", "PlsRegressor", "PlsRegressorCV"]


class _ComponentRegressor(AlignedScoreMixin, RegressorMixin, LinearEstimator):
    _fit_function: Callable[..., Mvr]

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict from `ncomp_` components.

        Parameters
        ----------
        X : matrix
            The predictors.

        Returns
        -------
        ndarray
            The predictions, with a column per response if `y` was a matrix.

        Examples
        --------
        >>> from pypls.sklearn import PlsRegressor
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
        >>> PlsRegressor(2).fit(x, y).predict(x).shape
        (400,)
        """
        return self._compute_linear_predictor(X)

    def _fit_model(self, x: np.ndarray, y: np.ndarray, **validation: Any) -> None:
        names = ("ncomp", "scale", "center", "method", "n_jobs")
        self.model_ = self._fit_function(
            x, y, **{name: getattr(self, name) for name in names}, **validation
        )

    def _store_coefficients(self, ncomp: int, y: np.ndarray) -> None:
        table = self.model_.coef(ncomp, intercept=True, original_units=True)
        values = np.array(table).reshape(-1, *y.shape[1:])
        self.ncomp_, self.intercept_, self.coef_ = ncomp, values[0], values[1:].T

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class _FixedRegressor(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _ComponentRegressor):
    def __init__(
        self,
        ncomp: int | None = None,
        *,
        scale: bool | VectorLike = False,
        center: bool = True,
        method: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.ncomp = ncomp
        self.scale = scale
        self.center = center
        self.method = method
        self.n_jobs = n_jobs

    def fit(self, X: MatrixLike, y: MatrixLike) -> Self:
        """Fit `ncomp` components.

        Parameters
        ----------
        X : matrix
            The predictors.
        y : vector or matrix
            The responses.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from pypls.sklearn import PlsRegressor
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
        >>> PlsRegressor(2).fit(x, y).ncomp_
        2
        """
        x, y = self._validate_training_data(X, y)
        self._fit_model(x, y)
        self._store_coefficients(self.model_.ncomp, y)
        self._n_features_out = self.ncomp_
        return self

    def transform(self, X: MatrixLike) -> np.ndarray:
        """Project rows on the components.

        Parameters
        ----------
        X : matrix
            The predictors.

        Returns
        -------
        ndarray
            The scores, with a column per component.

        Examples
        --------
        >>> from pypls.sklearn import PlsRegressor
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
        >>> PlsRegressor(2).fit(x, y).transform(x).shape
        (400, 2)
        """
        x = self._validate_new_data(X)
        return self.model_.compute_scores(x, list(range(self.ncomp_)))


class _CrossValidatedRegressor(CrossValidationMixin, _ComponentRegressor):
    def __init__(
        self,
        ncomp: int | None = None,
        *,
        select: str = "min",
        cv: Any = 10,
        random_state: int | np.random.RandomState | None = None,
        scale: bool | VectorLike = False,
        center: bool = True,
        method: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.ncomp = ncomp
        self.select = select
        self.cv = cv
        self.random_state = random_state
        self.scale = scale
        self.center = center
        self.method = method
        self.n_jobs = n_jobs

    def fit(
        self, X: MatrixLike, y: MatrixLike, groups: VectorLike | None = None, **metadata: Any
    ) -> Self:
        """Cross-validate up to `ncomp` components and select their number.

        Parameters
        ----------
        X : matrix
            The predictors.
        y : vector or matrix
            The responses.
        groups : vector, optional
            The group of each row, for the splitter.
        **metadata
            Other metadata for the splitter.

        Returns
        -------
        self
            The fitted estimator.

        Examples
        --------
        >>> from pypls.sklearn import PlsRegressorCV
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
        >>> PlsRegressorCV(2, random_state=1).fit(x, y).ncomp_
        2
        """
        rule = validate_choice("select", self.select, ("min", "onesigma", "randomization"))
        x, y = self._validate_training_data(X, y, groups=groups)
        folds = self._resolve_folds(x, y, groups, metadata)
        segments = folds if isinstance(folds, int) else fac2seg(folds)
        with use_seeded_stream(self.random_state):
            self._fit_model(x, y, validation="CV", segments=segments)
            assert self.model_.validation is not None
            best_ncomp = find_first_minimum(self.model_.validation.press.sum(axis=0))
            self._store_coefficients(
                best_ncomp if rule == "min" else selectNcomp(self.model_, rule), y
            )
        return self


class PcrRegressor(_FixedRegressor):
    """Principal component regression with a fixed number of components.

    Parameters
    ----------
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    method : str, optional
        The algorithm: "svdpc".
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Attributes
    ----------
    coef_, intercept_ : ndarray or float
        The coefficients, on the scale of X.
    ncomp_ : int
        The number of components in use.
    model_ : Mvr
        The underlying fit.

    Examples
    --------
    >>> from pypls.sklearn import PcrRegressor
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> PcrRegressor(2).fit(x, y).coef_.shape
    (3,)
    """

    _fit_function = staticmethod(pcr)


class PcrRegressorCV(_CrossValidatedRegressor):
    """Principal component regression with a cross-validated number of components.

    Parameters
    ----------
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    select : {"min", "onesigma", "randomization"}, default "min"
        The minimum error summed over responses, or a method of `selectNcomp`. It may select 0
        components.
    cv : int, splitter or list of splits, default 10
        A number of random segments, or splits that hold out each row once.
    random_state : int, optional
        A seed, which gives the segments that R draws after `set.seed`.
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    method : str, optional
        The algorithm: "svdpc".
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Attributes
    ----------
    coef_, intercept_ : ndarray or float
        The coefficients, on the scale of X.
    ncomp_ : int
        The number of components in use.
    model_ : Mvr
        The underlying fit.

    Examples
    --------
    >>> from pypls.sklearn import PcrRegressorCV
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> PcrRegressorCV(2).fit(x, y).coef_.shape
    (3,)
    """

    _fit_function = staticmethod(pcr)


class PlsRegressor(_FixedRegressor):
    """Partial least squares regression with a fixed number of components.

    Parameters
    ----------
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    method : str, optional
        The algorithm: "kernelpls" (the default), "widekernelpls", "simpls" or "oscorespls".
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Attributes
    ----------
    coef_, intercept_ : ndarray or float
        The coefficients, on the scale of X.
    ncomp_ : int
        The number of components in use.
    model_ : Mvr
        The underlying fit.

    Examples
    --------
    >>> from pypls.sklearn import PlsRegressor
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> PlsRegressor(2).fit(x, y).coef_.shape
    (3,)
    """

    _fit_function = staticmethod(plsr)


class PlsRegressorCV(_CrossValidatedRegressor):
    """Partial least squares regression with a cross-validated number of components.

    Parameters
    ----------
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    select : {"min", "onesigma", "randomization"}, default "min"
        The minimum error summed over responses, or a method of `selectNcomp`. It may select 0
        components.
    cv : int, splitter or list of splits, default 10
        A number of random segments, or splits that hold out each row once.
    random_state : int, optional
        A seed, which gives the segments that R draws after `set.seed`.
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    method : str, optional
        The algorithm: "kernelpls" (the default), "widekernelpls", "simpls" or "oscorespls".
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Attributes
    ----------
    coef_, intercept_ : ndarray or float
        The coefficients, on the scale of X.
    ncomp_ : int
        The number of components in use.
    model_ : Mvr
        The underlying fit.

    Examples
    --------
    >>> from pypls.sklearn import PlsRegressorCV
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> PlsRegressorCV(2).fit(x, y).coef_.shape
    (3,)
    """

    _fit_function = staticmethod(plsr)
