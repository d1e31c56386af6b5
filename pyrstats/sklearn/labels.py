"""Checks of pandas labels that scikit-learn ignores: row indexes and integer column labels."""

from typing import Any

import pandas as pd

from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import fill_masked, get_shared_index


def check_integer_labels(estimator: Any, X: Any, *, reset: bool) -> None:
    """Store the integer column labels of `X` if `reset` is set; otherwise compare with them."""
    has_integer_labels = isinstance(X, pd.DataFrame) and X.columns.dtype.kind in "iu"
    labels = X.columns.tolist() if has_integer_labels else None
    if reset:
        estimator._integer_labels = labels
        return
    expected = getattr(estimator, "_integer_labels", None)
    # scikit-learn reports a different number of columns itself.
    if labels and expected and len(labels) == len(expected) and labels != expected:
        index = next(i for i, label in enumerate(labels) if label != expected[i])
        raise ValueError(
            f"the column labels of X must be those passed to fit, in the same order; got "
            f"{labels[index]} instead of {expected[index]} at index {index}"
        )


class AlignedScoreMixin:
    """Checks the indexes of the arguments of `score`. It must precede scikit-learn's mixin."""

    def score(self, X: MatrixLike, y: MatrixLike, sample_weight: VectorLike | None = None) -> float:
        """Return the R-squared of a regressor, or the accuracy of a classifier."""
        get_shared_index(X=X, y=y, sample_weight=sample_weight)
        return super().score(X, fill_masked(y), fill_masked(sample_weight))  # type: ignore[misc, no-any-return]
