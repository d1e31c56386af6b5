"""Conversion of class labels, scores and formulas to the arrays of an ROC curve."""

import reprlib
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula import factor, model_frame
from pyrstats.formula.data.columns import format_label
from pyrstats.validation import as_float_vector, fill_masked, reject_dask


def encode_labels(name: str, labels: Any) -> tuple[np.ndarray, list[Any]]:
    """Return the codes and levels of R's `as.factor(labels)`. The code of NA is -1."""
    reject_dask(name, labels)
    if getattr(labels, "shape", ())[1:] == (1,):
        labels = labels.iloc[:, 0] if isinstance(labels, pd.DataFrame) else labels[:, 0]
    if labels is None or np.ndim(labels) != 1:
        raise TypeError(f"{name} must be a vector of class labels; got {reprlib.repr(labels)}")
    dtype = getattr(labels, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind == "f" and len(labels):
        # Comparing with 0 and 1 is several times faster than factorizing floats.
        values = np.asarray(fill_masked(labels))
        is_one = values == 1
        if 0 < np.count_nonzero(is_one) == np.count_nonzero(values) < len(values):
            return is_one.view(np.int8), encode_labels(name, [0.0, 1.0])[1]
    is_factor = isinstance(dtype, pd.CategoricalDtype)
    categorical = pd.Categorical(labels if is_factor else factor(labels))
    return categorical.codes, categorical.categories.tolist()


def select_classes(
    name: str, codes: np.ndarray, levels: list[Any], classes: Any
) -> tuple[np.ndarray, list[Any]]:
    """Recode to 0 and 1 for the two `classes`, and -1 otherwise. Return these classes too."""
    if np.ndim(classes) != 1 or len(classes) != 2 or len(set(classes)) != 2:
        raise ValueError(f"{name} must be two distinct classes; got {reprlib.repr(classes)}")
    labels = [format_label(level) for level in levels]
    recoding, selected = np.full(len(levels) + 1, -1, np.int8), []
    for code, label in enumerate(map(format_label, classes)):
        if label not in labels:
            raise ValueError(f"{name} has {label!r}, but the classes are {reprlib.repr(labels)}")
        recoding[labels.index(label)] = code
        selected.append(levels[labels.index(label)])
    return recoding[codes], selected


def convert_scores(name: str, scores: Any, length: int | None = None) -> np.ndarray:
    """Return `scores` as floats. Ordered levels count from 1, unless they are numbers."""
    dtype = getattr(scores, "dtype", None)
    if scores is None or (isinstance(dtype, pd.CategoricalDtype) and not dtype.ordered):
        description = "None" if scores is None else "an unordered factor"
        raise TypeError(f"{name} must be numeric or an ordered factor; got {description}")
    if isinstance(dtype, pd.CategoricalDtype):
        values = pd.Index(pd.to_numeric(dtype.categories.astype(str).tolist(), errors="coerce"))
        is_numeric = values.is_monotonic_increasing and values.is_unique and not values.hasnans
        numbers = values if is_numeric else np.arange(1, len(values) + 1)
        scores = np.append(numbers, np.nan)[pd.Categorical(scores).codes]
    return as_float_vector(name, scores, length, finite=False)


def evaluate_formula(formula: str, data: Any, subset: Any, env: Any) -> list[pd.Series]:
    """Return the response and then each predictor of `formula`, with their NAs."""
    frame = model_frame(formula, data, subset, "na.pass", env=env)
    if frame.shape[1] < 2 or formula.lstrip().startswith("~"):
        raise ValueError(f"formula must have the form response ~ predictor; got {formula!r}")
    return [column for _, column in frame.items()]
