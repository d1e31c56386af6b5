"""The base of the scikit-learn estimators: input validation, folds and linear prediction."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn import get_config
from sklearn.base import BaseEstimator, is_classifier
from sklearn.model_selection import check_cv
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing
from sklearn.utils.validation import check_is_fitted, validate_data
lazy import narwhals

from pyrstats.formula.data.columns import is_foreign_frame
from pyrstats.formula.data.table import Table
from pyrstats.rng import use_separate_stream
from pyrstats.runtime import limit_blas
from pyrstats.sklearn.labels import check_integer_labels
from pyrstats.validation import fill_masked, get_shared_index, reject_dask, validate_integer

# The number of folds that `cv=None` means in scikit-learn.
_DEFAULT_FOLD_COUNT = 5


class LinearEstimator(BaseEstimator):
    """Subclasses make an R-style call in `fit`, and set `model_`, `coef_` and `intercept_`."""

    model_: Any
    coef_: np.ndarray
    intercept_: Any

    def __sklearn_is_fitted__(self) -> bool:
        # The default test would mistake the parameter `lambda_` for a fitted attribute.
        return hasattr(self, "coef_")

    def _validate_training_data(
        self, X: Any, y: Any, **row_arguments: Any
    ) -> tuple[Any, np.ndarray]:
        """Validate `X` and `y`. Columns keep their names; pandas arguments must share an index."""
        reject_dask("X", X)
        reject_dask("y", y)
        get_shared_index(X=X, y=y, **row_arguments)
        check_integer_labels(self, X, reset=True)
        X, y = drop_index_columns(fill_masked(X)), fill_masked(y)
        x, y = validate_data(
            self,
            X,
            y,
            multi_output=get_tags(self).target_tags.multi_output,
            y_numeric=not is_classifier(self),
            ensure_min_samples=2,
            **self._get_validation_options(),
        )
        if not hasattr(self, "feature_names_in_"):
            return x, y
        if isinstance(x, np.ndarray):
            return pd.DataFrame(x, columns=self.feature_names_in_, copy=False), y
        return X.reset_index(drop=True), y

    def _validate_new_data(self, X: Any) -> Any:
        check_is_fitted(self)
        reject_dask("X", X)
        check_integer_labels(self, X, reset=False)
        X = drop_index_columns(fill_masked(X))
        return validate_data(self, X, reset=False, **self._get_validation_options())

    @limit_blas
    def _compute_linear_predictor(self, X: Any) -> np.ndarray:
        return self._validate_new_data(X) @ self.coef_.T + self.intercept_

    def _get_validation_options(self) -> dict[str, Any]:
        formats = ["csc", "csr"] if get_tags(self).input_tags.sparse else False
        return {"accept_sparse": formats, "dtype": np.float64}


def drop_index_columns(X: Any) -> Any:
    """Remove the columns in which an Arrow or polars table stores a pandas index."""
    if not is_foreign_frame(X):
        return X

    return narwhals.from_native(X).select(Table(X, "X").names).to_native()


def validate_sample_weight(sample_weight: Any, row_count: int) -> np.ndarray | None:
    """Return `sample_weight` as scikit-learn reads it: by position, with a scalar broadcast."""
    if np.isscalar(sample_weight):
        return np.full(row_count, sample_weight)
    return None if sample_weight is None else np.asarray(fill_masked(sample_weight))


@contextmanager
def use_seeded_stream(random_state: Any) -> Iterator[None]:
    """Draw as after `set_seed(random_state)`, without advancing the caller's R stream."""
    if not isinstance(random_state, Integral):
        random_state = check_random_state(random_state).randint(2**31 - 1)
    with use_separate_stream(int(random_state)):
        yield


class CrossValidationMixin:
    """Resolves the parameter `cv`, and routes metadata from `fit` to its splitter."""

    cv: Any
    # Under metadata routing, the splitter requests `groups`, not the estimator.
    __metadata_request__fit: ClassVar = {"groups": False}

    def get_metadata_routing(self) -> MetadataRouter:
        """Return the requests of the estimator, and of `cv` if that is a splitter."""
        router = MetadataRouter(owner=self).add_self_request(self)
        if hasattr(self.cv, "get_metadata_routing"):
            mapping = MethodMapping().add(caller="fit", callee="split")
            router.add(splitter=self.cv, method_mapping=mapping)
        return router

    def _resolve_folds(
        self, x: Any, y: np.ndarray, groups: Any, metadata: dict[str, Any]
    ) -> int | np.ndarray:
        """Return the number of random folds to draw, or the fold index of each row."""
        split_arguments = {"groups": fill_masked(groups)}
        if metadata:
            if not get_config()["enable_metadata_routing"]:
                raise TypeError(
                    f"fit got unexpected arguments {sorted(metadata)}; metadata for the splitter "
                    "requires sklearn.set_config(enable_metadata_routing=True)"
                )
            routed = process_routing(self, "fit", **metadata)
            if "splitter" not in routed or not routed.splitter.split:
                raise TypeError(f"fit got {sorted(metadata)}, which cv={self.cv!r} does not use")
            split_arguments |= routed.splitter.split
        if not (np.isscalar(self.cv) or self.cv is None):
            return _assign_folds(check_cv(self.cv).split(x, y, **split_arguments), len(y))
        if groups is not None:
            raise ValueError("groups needs a splitter that uses them, such as cv=GroupKFold()")
        return (
            _DEFAULT_FOLD_COUNT if self.cv is None else validate_integer("cv", self.cv, minimum=2)
        )


def _assign_folds(splits: Iterable[tuple[Any, Any]], row_count: int) -> np.ndarray:
    """Return the index of the split that holds out each row."""
    folds, rows = np.full(row_count, -1), np.arange(row_count)
    is_partition = True
    for fold, (train, test) in enumerate(splits):
        is_partition &= bool((folds[test] < 0).all())
        folds[test] = fold
        is_partition &= np.array_equal(np.sort(rows[train]), rows[folds != fold])
    if not is_partition or (folds < 0).any():
        raise ValueError(
            "cv must hold out each row exactly once and train on all the others, as KFold does; "
            "for other splits, use GridSearchCV on the estimator without CV in its name"
        )
    return folds


def make_fold_arguments(folds: int | np.ndarray) -> dict[str, Any]:
    """Convert the result of `_resolve_folds` to the argument `nfolds` or `foldid`."""
    return {"nfolds" if isinstance(folds, int) else "foldid": folds}
