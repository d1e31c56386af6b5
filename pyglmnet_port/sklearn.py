"""`glmnet` and `cv_glmnet` as scikit-learn estimators.

The parameters keep glmnet's meaning: `alpha` is the mixing parameter (scikit-learn's `l1_ratio`)
and `lambda_` the penalty strength (scikit-learn's `alpha`).
"""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd

from pyglmnet_port.api.cv_glmnet import cv_glmnet
from pyglmnet_port.api.glmnet import glmnet
from pyglmnet_port.fitting.families import FAMILIES, get_family
from pyglmnet_port.fitting.options import ColumnValues
from pyglmnet_port.results.glmnet import Glmnet
from pyglmnet_port.results.points import select_solutions
from pyrstats.families import FamilyLike
from pyrstats.sklearn.base import (
    CrossValidationMixin,
    LinearEstimator,
    make_fold_arguments,
    use_seeded_stream,
    validate_sample_weight,
)
from pyrstats.sklearn.labels import AlignedScoreMixin
from pyrstats.typing import MatrixLike, Selector, VectorLike
from pyrstats.validation import validate_choice, validate_number

# isort: split
# Imported after pyrstats.sklearn, which reports how to install scikit-learn if it is missing.
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets

__all__ = ["GlmnetClassifier", "GlmnetClassifierCV", "GlmnetRegressor", "GlmnetRegressorCV"]


class _GlmnetEstimator(LinearEstimator):
    alpha: float

    @property
    def penalty(self) -> str:
        """scikit-learn's name for `alpha`. `SelectFromModel` reads it to recognize a lasso."""
        return "l1" if self.alpha == 1 else "l2" if self.alpha == 0 else "elasticnet"

    def _build_arguments(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: VectorLike | None,
        groups: VectorLike | None = None,
    ) -> dict[str, Any]:
        """Return the arguments of the R-style call: the validated data and the parameters."""
        x, y = self._validate_training_data(X, y, sample_weight=sample_weight, groups=groups)
        estimator_only = ("cv", "s", "random_state")
        forwarded = {
            k: v for k, v in self.get_params(deep=False).items() if k not in estimator_only
        }
        weights = validate_sample_weight(sample_weight, len(y))
        return forwarded | {"x": x, "weights": weights} | self._encode_response(y)

    def _encode_response(self, y: np.ndarray) -> dict[str, Any]:
        """Return the arguments `y` and `family` of the R-style call."""
        raise NotImplementedError

    def _store_coefficients(
        self, fit: Glmnet, s: float | None = None, gamma: float | None = None
    ) -> None:
        path = select_solutions(fit, s, gamma)[0]
        slopes = np.zeros((path.intercepts.shape[1], self.n_features_in_))
        slopes[:, path.columns] = path.coefficients[0]
        self.coef_, self.intercept_, self._family = slopes, path.intercepts[0].copy(), fit.family
        if isinstance(self, RegressorMixin) and not fit.is_multiresponse:
            self.coef_, self.intercept_ = slopes[0], float(self.intercept_[0])

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


class _FixedLambdaEstimator(_GlmnetEstimator):
    lambda_: float

    def fit(self, X: MatrixLike, y: MatrixLike, sample_weight: VectorLike | None = None) -> Self:
        """Fit the model by calling `glmnet`.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            The predictors, with a row for each sample.
        y : array_like
            The response.
        sample_weight : array_like, optional
            The observation weights.

        Returns
        -------
        Self
            The fitted estimator.

        Examples
        --------
        >>> from pyglmnet_port.sklearn import GlmnetRegressor
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> X = credit[["Income", "Limit", "Age"]]
        >>> model = GlmnetRegressor(lambda_=20).fit(X, credit["Balance"])
        >>> model.coef_.round(2)
        array([-4.92,  0.22, -0.03])
        """
        validate_number("lambda_", self.lambda_, minimum=0)
        self.model_ = glmnet(**self._build_arguments(X, y, sample_weight))
        self._store_coefficients(self.model_)
        return self


class _CrossValidatedEstimator(CrossValidationMixin, _GlmnetEstimator):
    s: str
    random_state: int | np.random.RandomState | None

    def fit(
        self,
        X: MatrixLike,
        y: MatrixLike,
        sample_weight: VectorLike | None = None,
        groups: VectorLike | None = None,
        **metadata: Any,
    ) -> Self:
        """Select lambda and fit the model by calling `cv_glmnet`.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            The predictors, with a row for each sample.
        y : array_like
            The response.
        sample_weight : array_like, optional
            The observation weights.
        groups : array_like, optional
            The group labels for the splitter `cv`.
        **metadata
            Other arguments for the splitter, if metadata routing is enabled.

        Returns
        -------
        Self
            The fitted estimator.

        Examples
        --------
        >>> from pyglmnet_port.sklearn import GlmnetRegressorCV
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> X = credit[["Income", "Limit", "Age"]]
        >>> model = GlmnetRegressorCV(random_state=1).fit(X, credit["Balance"])
        >>> round(model.s_, 2)
        16.73
        """
        validate_choice("s", self.s, ("lambda.1se", "lambda.min"))
        arguments = self._build_arguments(X, y, sample_weight, groups)
        folds = self._resolve_folds(arguments["x"], arguments["y"], groups, metadata)
        with use_seeded_stream(self.random_state):
            self.model_ = cv_glmnet(**arguments, **make_fold_arguments(folds))
        selected_lambda, self.gamma_ = self.model_.resolve_tuning_values(self.s)
        self.s_ = selected_lambda.value
        self._store_coefficients(self.model_.glmnet_fit, self.s_, self.gamma_)
        return self


_REGRESSION_FAMILIES = [
    name for name, family in FAMILIES.items() if not (family.has_classes or family.is_survival)
]


class _Regressor(AlignedScoreMixin, RegressorMixin, _GlmnetEstimator):
    family: FamilyLike

    def _encode_response(self, y: np.ndarray) -> dict[str, Any]:
        if isinstance(self.family, str):
            validate_choice("family", self.family, _REGRESSION_FAMILIES)
        return {"y": y, "family": self.family}

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict the mean response, as R's `type="response"` does.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            The predictors, with a row for each sample.

        Returns
        -------
        ndarray
            The prediction for each row.

        Examples
        --------
        >>> from pyglmnet_port.sklearn import GlmnetRegressor
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> X = credit[["Income", "Limit", "Age"]]
        >>> model = GlmnetRegressor(lambda_=20).fit(X, credit["Balance"])
        >>> model.predict(X[:2]).round()
        array([419., 645.])
        """
        link = self._compute_linear_predictor(X)
        return get_family(self._family).compute_mean(link)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if isinstance(self.family, str) and self.family in _REGRESSION_FAMILIES:
            family, target = FAMILIES[self.family], tags.target_tags
            target.positive_only = family.is_nonnegative
            target.multi_output = family.is_multiresponse
            target.single_output = not family.is_multiresponse
        return tags


class _Classifier(AlignedScoreMixin, ClassifierMixin, _GlmnetEstimator):
    def _encode_response(self, y: np.ndarray) -> dict[str, Any]:
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        # R and scikit-learn sort text differently, and the probabilities need scikit-learn's order.
        labels = pd.Categorical.from_codes(codes, pd.Index(self.classes_.astype(str)))
        return {"y": labels, "family": "multinomial" if len(self.classes_) > 2 else "binomial"}

    def decision_function(self, X: MatrixLike) -> np.ndarray:
        """Compute the linear predictor, as R's `type="link"` does.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            The predictors, with a row for each sample.

        Returns
        -------
        ndarray
            The log odds of `classes_[1]`, or with more than two classes a column for each.

        Examples
        --------
        >>> from pyglmnet_port.sklearn import GlmnetClassifier
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> X = credit[["Income", "Limit", "Age"]]
        >>> model = GlmnetClassifier().fit(X, credit["Balance"] > 500)
        >>> model.decision_function(X[:2]).round(1)
        array([-1.1,  0.5])
        """
        link = self._compute_linear_predictor(X)
        return link[:, 0] if link.shape[1] == 1 else link

    def predict_proba(self, X: MatrixLike) -> np.ndarray:
        """Predict the class probabilities.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            The predictors, with a row for each sample.

        Returns
        -------
        ndarray
            A column for each of `classes_`.

        Examples
        --------
        >>> from pyglmnet_port.sklearn import GlmnetClassifier
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> X = credit[["Income", "Limit", "Age"]]
        >>> model = GlmnetClassifier().fit(X, credit["Balance"] > 500)
        >>> model.predict_proba(X[:1]).round(2)
        array([[0.76, 0.24]])
        """
        link = self._compute_linear_predictor(X)
        link = np.c_[-link, link] if link.shape[1] == 1 else link
        return get_family(self._family).compute_mean(link)

    def predict(self, X: MatrixLike) -> np.ndarray:
        """Predict the most probable class.

        Parameters
        ----------
        X : array_like, DataFrame or sparse matrix
            The predictors, with a row for each sample.

        Returns
        -------
        ndarray
            The class label of each row.

        Examples
        --------
        >>> from pyglmnet_port.sklearn import GlmnetClassifier
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> X = credit[["Income", "Limit", "Age"]]
        >>> model = GlmnetClassifier().fit(X, credit["Balance"] > 500)
        >>> model.predict(X[:2])
        array([False,  True])
        """
        link = self.decision_function(X)
        return self.classes_[(link > 0).astype(np.intp) if link.ndim == 1 else link.argmax(axis=1)]


class GlmnetRegressor(_Regressor, _FixedLambdaEstimator):
    """Lasso, ridge or elastic-net regression at one lambda.

    Parameters
    ----------
    alpha : float, default 1
        The elastic-net mixing parameter, from ridge (0) to the lasso (1).
    lambda_ : float, default 0.01
        The penalty strength.
    family : str or Family, default "gaussian"
        "gaussian", "poisson", "mgaussian" (`y` is a matrix) or a family object.
    standardize : bool, default True
        Penalize each column on the scale of its standard deviation. Coefficients are always
        returned on the original scale.
    intercept : bool, default True
        Fit an intercept.
    penalty_factor : array_like or dict, optional
        A multiplier of lambda for each column, or a dict by column name. 0 means no penalty.
    exclude : array_like or callable, optional
        The columns to exclude, by index, name or mask. A function `f(x)` that returns them is
        called again in each fold, with `y` and `weights` if it has those parameters.
    lower_limits, upper_limits : float, array_like or dict, default -inf and inf
        Bounds on the coefficients: a scalar, a value for each column, or a dict by column name.
    thresh : float, optional
        The convergence tolerance of coordinate descent. The default is that of `glmnet_control`.
    maxit : int, optional
        The maximum number of passes over the data. The default is that of `glmnet_control`.
    n_jobs : int, optional
        The maximum number of threads.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The coefficients on the scale of `X`, and the intercept.
    model_ : Glmnet
        The result of `glmnet`.

    Examples
    --------
    >>> from pyglmnet_port.sklearn import GlmnetRegressor
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> X = credit[["Income", "Limit", "Age"]]
    >>> model = GlmnetRegressor(lambda_=20).fit(X, credit["Balance"])
    >>> model.coef_.round(2)
    array([-4.92,  0.22, -0.03])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        lambda_: float = 0.01,
        family: FamilyLike = "gaussian",
        standardize: bool = True,
        intercept: bool = True,
        penalty_factor: ColumnValues | None = None,
        exclude: Selector | Callable[..., Any] | None = None,
        lower_limits: ColumnValues = -np.inf,
        upper_limits: ColumnValues = np.inf,
        thresh: float | None = None,
        maxit: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.lambda_ = lambda_
        self.family = family
        self.standardize = standardize
        self.intercept = intercept
        self.penalty_factor = penalty_factor
        self.exclude = exclude
        self.lower_limits = lower_limits
        self.upper_limits = upper_limits
        self.thresh = thresh
        self.maxit = maxit
        self.n_jobs = n_jobs


class GlmnetClassifier(_Classifier, _FixedLambdaEstimator):
    """Penalized logistic regression at one lambda; multinomial for more than two classes.

    Parameters
    ----------
    alpha : float, default 1
        The elastic-net mixing parameter, from ridge (0) to the lasso (1).
    lambda_ : float, default 0.01
        The penalty strength.
    type_multinomial : {"ungrouped", "grouped"}, default "ungrouped"
        "grouped" selects each column for all classes or for none.
    standardize : bool, default True
        Penalize each column on the scale of its standard deviation. Coefficients are always
        returned on the original scale.
    intercept : bool, default True
        Fit an intercept.
    penalty_factor : array_like or dict, optional
        A multiplier of lambda for each column, or a dict by column name. 0 means no penalty.
    exclude : array_like or callable, optional
        The columns to exclude, by index, name or mask. A function `f(x)` that returns them is
        called again in each fold, with `y` and `weights` if it has those parameters.
    lower_limits, upper_limits : float, array_like or dict, default -inf and inf
        Bounds on the coefficients: a scalar, a value for each column, or a dict by column name.
    thresh : float, optional
        The convergence tolerance of coordinate descent. The default is that of `glmnet_control`.
    maxit : int, optional
        The maximum number of passes over the data. The default is that of `glmnet_control`.
    n_jobs : int, optional
        The maximum number of threads.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The coefficients on the scale of `X`, and the intercept.
    model_ : Glmnet
        The result of `glmnet`.

    Examples
    --------
    >>> from pyglmnet_port.sklearn import GlmnetClassifier
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> X = credit[["Income", "Limit", "Age"]]
    >>> model = GlmnetClassifier().fit(X, credit["Balance"] > 500)
    >>> model.predict(X[:2])
    array([False,  True])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        lambda_: float = 0.01,
        type_multinomial: str = "ungrouped",
        standardize: bool = True,
        intercept: bool = True,
        penalty_factor: ColumnValues | None = None,
        exclude: Selector | Callable[..., Any] | None = None,
        lower_limits: ColumnValues = -np.inf,
        upper_limits: ColumnValues = np.inf,
        thresh: float | None = None,
        maxit: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.lambda_ = lambda_
        self.type_multinomial = type_multinomial
        self.standardize = standardize
        self.intercept = intercept
        self.penalty_factor = penalty_factor
        self.exclude = exclude
        self.lower_limits = lower_limits
        self.upper_limits = upper_limits
        self.thresh = thresh
        self.maxit = maxit
        self.n_jobs = n_jobs


class GlmnetRegressorCV(_Regressor, _CrossValidatedEstimator):
    """Lasso, ridge or elastic-net regression, with lambda selected by cross-validation.

    Parameters
    ----------
    alpha : float, default 1
        The elastic-net mixing parameter, from ridge (0) to the lasso (1).
    s : {"lambda.1se", "lambda.min"}, default "lambda.1se"
        The rule that selects lambda.
    cv : int, splitter or iterable of splits, default 10
        The number of random folds, or splits that hold out each row exactly once.
    random_state : int or RandomState, optional
        An integer gives the folds that R draws after `set.seed(random_state)`.
    type_measure : {"default", "mse", "mae", "deviance", "class", "auc", "C"}
        The loss, as the family allows. "class" is the misclassification rate and "C" is Harrell's
        concordance. The default is the deviance, or "mse" for least squares.
    lambda_ : array_like, optional
        The values of lambda. By default they are computed from the data.
    nlambda : int, default 100
        The maximum number of lambdas. The path ends early when the deviance stops decreasing.
    lambda_min_ratio : float, optional
        The ratio of the last lambda to the first. The default is 0.01 if there are more columns
        than rows, and otherwise 1e-4.
    relax : bool, default False
        Also tune the mixture of the penalized fit and its unpenalized refit.
    family : str or Family, default "gaussian"
        "gaussian", "poisson", "mgaussian" (`y` is a matrix) or a family object.
    standardize : bool, default True
        Penalize each column on the scale of its standard deviation. Coefficients are always
        returned on the original scale.
    intercept : bool, default True
        Fit an intercept.
    penalty_factor : array_like or dict, optional
        A multiplier of lambda for each column, or a dict by column name. 0 means no penalty.
    exclude : array_like or callable, optional
        The columns to exclude, by index, name or mask. A function `f(x)` that returns them is
        called again in each fold, with `y` and `weights` if it has those parameters.
    lower_limits, upper_limits : float, array_like or dict, default -inf and inf
        Bounds on the coefficients: a scalar, a value for each column, or a dict by column name.
    thresh : float, optional
        The convergence tolerance of coordinate descent. The default is that of `glmnet_control`.
    maxit : int, optional
        The maximum number of passes over the data. The default is that of `glmnet_control`.
    n_jobs : int, optional
        The maximum number of threads.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The coefficients on the scale of `X`, and the intercept.
    s_, gamma_ : float
        The selected lambda and, with `relax`, the selected gamma.
    model_ : CvGlmnet
        The result of `cv_glmnet`.

    Examples
    --------
    >>> from pyglmnet_port.sklearn import GlmnetRegressorCV
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> X = credit[["Income", "Limit", "Age"]]
    >>> model = GlmnetRegressorCV(random_state=1).fit(X, credit["Balance"])
    >>> round(model.s_, 2)
    16.73
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        s: str = "lambda.1se",
        cv: Any = 10,
        random_state: int | np.random.RandomState | None = None,
        type_measure: str = "default",
        lambda_: VectorLike | None = None,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
        relax: bool = False,
        family: FamilyLike = "gaussian",
        standardize: bool = True,
        intercept: bool = True,
        penalty_factor: ColumnValues | None = None,
        exclude: Selector | Callable[..., Any] | None = None,
        lower_limits: ColumnValues = -np.inf,
        upper_limits: ColumnValues = np.inf,
        thresh: float | None = None,
        maxit: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.s = s
        self.cv = cv
        self.random_state = random_state
        self.type_measure = type_measure
        self.lambda_ = lambda_
        self.nlambda = nlambda
        self.lambda_min_ratio = lambda_min_ratio
        self.relax = relax
        self.family = family
        self.standardize = standardize
        self.intercept = intercept
        self.penalty_factor = penalty_factor
        self.exclude = exclude
        self.lower_limits = lower_limits
        self.upper_limits = upper_limits
        self.thresh = thresh
        self.maxit = maxit
        self.n_jobs = n_jobs


class GlmnetClassifierCV(_Classifier, _CrossValidatedEstimator):
    """Penalized logistic or multinomial regression, with lambda selected by cross-validation.

    Parameters
    ----------
    alpha : float, default 1
        The elastic-net mixing parameter, from ridge (0) to the lasso (1).
    s : {"lambda.1se", "lambda.min"}, default "lambda.1se"
        The rule that selects lambda.
    cv : int, splitter or iterable of splits, default 10
        The number of random folds, or splits that hold out each row exactly once.
    random_state : int or RandomState, optional
        An integer gives the folds that R draws after `set.seed(random_state)`.
    type_measure : {"default", "mse", "mae", "deviance", "class", "auc", "C"}
        The loss, as the family allows. "class" is the misclassification rate and "C" is Harrell's
        concordance. The default is the deviance, or "mse" for least squares.
    lambda_ : array_like, optional
        The values of lambda. By default they are computed from the data.
    nlambda : int, default 100
        The maximum number of lambdas. The path ends early when the deviance stops decreasing.
    lambda_min_ratio : float, optional
        The ratio of the last lambda to the first. The default is 0.01 if there are more columns
        than rows, and otherwise 1e-4.
    relax : bool, default False
        Also tune the mixture of the penalized fit and its unpenalized refit.
    type_multinomial : {"ungrouped", "grouped"}, default "ungrouped"
        "grouped" selects each column for all classes or for none.
    standardize : bool, default True
        Penalize each column on the scale of its standard deviation. Coefficients are always
        returned on the original scale.
    intercept : bool, default True
        Fit an intercept.
    penalty_factor : array_like or dict, optional
        A multiplier of lambda for each column, or a dict by column name. 0 means no penalty.
    exclude : array_like or callable, optional
        The columns to exclude, by index, name or mask. A function `f(x)` that returns them is
        called again in each fold, with `y` and `weights` if it has those parameters.
    lower_limits, upper_limits : float, array_like or dict, default -inf and inf
        Bounds on the coefficients: a scalar, a value for each column, or a dict by column name.
    thresh : float, optional
        The convergence tolerance of coordinate descent. The default is that of `glmnet_control`.
    maxit : int, optional
        The maximum number of passes over the data. The default is that of `glmnet_control`.
    n_jobs : int, optional
        The maximum number of threads.

    Attributes
    ----------
    coef_, intercept_ : ndarray
        The coefficients on the scale of `X`, and the intercept.
    s_, gamma_ : float
        The selected lambda and, with `relax`, the selected gamma.
    model_ : CvGlmnet
        The result of `cv_glmnet`.

    Examples
    --------
    >>> from pyglmnet_port.sklearn import GlmnetClassifierCV
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> X = credit[["Income", "Limit", "Age"]]
    >>> GlmnetClassifierCV(random_state=1).fit(X, credit["Balance"] > 500).predict(X[:2])
    array([False,  True])
    """

    def __init__(
        self,
        alpha: float = 1.0,
        *,
        s: str = "lambda.1se",
        cv: Any = 10,
        random_state: int | np.random.RandomState | None = None,
        type_measure: str = "default",
        lambda_: VectorLike | None = None,
        nlambda: int = 100,
        lambda_min_ratio: float | None = None,
        relax: bool = False,
        type_multinomial: str = "ungrouped",
        standardize: bool = True,
        intercept: bool = True,
        penalty_factor: ColumnValues | None = None,
        exclude: Selector | Callable[..., Any] | None = None,
        lower_limits: ColumnValues = -np.inf,
        upper_limits: ColumnValues = np.inf,
        thresh: float | None = None,
        maxit: int | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.alpha = alpha
        self.s = s
        self.cv = cv
        self.random_state = random_state
        self.type_measure = type_measure
        self.lambda_ = lambda_
        self.nlambda = nlambda
        self.lambda_min_ratio = lambda_min_ratio
        self.relax = relax
        self.type_multinomial = type_multinomial
        self.standardize = standardize
        self.intercept = intercept
        self.penalty_factor = penalty_factor
        self.exclude = exclude
        self.lower_limits = lower_limits
        self.upper_limits = upper_limits
        self.thresh = thresh
        self.maxit = maxit
        self.n_jobs = n_jobs
