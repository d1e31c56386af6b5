"""The relative error of a result against R's."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np


def measure_disagreement(actual: Any, expected: Any) -> tuple[float, str]:
    """Return the maximum error, relative to its array's maximum magnitude, and its key path.

    Values are arrays, text, or dicts of values. Different shapes, text or NAs give infinity.
    Axes of length one are ignored.
    """
    if isinstance(expected, Mapping):
        if not (isinstance(actual, Mapping) and expected and set(actual) == set(expected)):
            return math.inf, "keys"
        errors = {key: measure_disagreement(actual[key], expected[key]) for key in expected}
        return max(
            (error, f"{key} {key_path}".strip()) for key, (error, key_path) in errors.items()
        )
    expected = np.array(expected, dtype=object).squeeze()
    actual = np.asarray(actual.toarray() if hasattr(actual, "toarray") else actual).squeeze()
    if actual.shape != expected.shape and actual.size + expected.size:
        return math.inf, f"shape {actual.shape}, in R {expected.shape}"
    if any(isinstance(value, str) for value in expected.flat):
        return (0.0, "") if actual.tolist() == expected.tolist() else (math.inf, "text")
    actual, expected = actual.astype(float).ravel(), expected.astype(float).ravel()
    finite = np.isfinite(expected)
    has_same_nonfinite = np.array_equal(actual[~finite], expected[~finite], equal_nan=True)
    if not (has_same_nonfinite and np.isfinite(actual[finite]).all()):
        return math.inf, "NA or Inf"
    max_magnitude = np.abs(expected[finite]).max(initial=0) or 1.0
    return float(np.abs(actual[finite] - expected[finite]).max(initial=0) / max_magnitude), ""
