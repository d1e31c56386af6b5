"""Convert numeric and categorical outcomes to and from class codes."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula import Response
from pyrstats.formula.data.columns import as_value


def to_outcome(name: str, values: Any) -> Response:
    """Convert `values` to a response. Text, categories and Booleans are classes; NA is kept."""
    return validate_outcome(Response.from_value(name, as_value(values, name)))


def validate_outcome(response: Response) -> Response:
    if response.values.ndim != 1:
        raise ValueError(f"{response.name} must be a vector; got shape {response.values.shape}")
    if not len(response.values):
        raise ValueError(f"{response.name} is empty")
    return response


def check_same_length(first: Response, second: Response) -> None:
    if len(first.values) != len(second.values):
        raise ValueError(
            f"{first.name} has {len(first.values)} values, "
            f"but {second.name} has {len(second.values)}"
        )


def recode_classes(classes: Response, levels: list[str]) -> Response:
    """Re-encode `classes` with `levels`, which must contain every label that occurs."""
    if classes.levels == levels:
        return replace(classes, classes=None)
    old_levels, codes = classes.levels or [], classes.codes
    for code in np.flatnonzero(np.bincount(codes + 1)[1:]):
        if old_levels[code] not in levels:
            raise ValueError(
                f"{classes.name} has the class {old_levels[code]!r}, which is not among {levels}"
            )
    new_codes = [levels.index(level) if level in levels else np.nan for level in old_levels]
    return replace(
        classes, values=np.array([*new_codes, np.nan])[codes], levels=levels, classes=None
    )


def decode_classes(codes: np.ndarray, classes: list[Any]) -> pd.Categorical:
    """Convert `codes` (from 0, NaN for NA) to a Categorical with the categories `classes`."""
    integer_codes = np.nan_to_num(codes, nan=-1).astype(np.intp)
    # The stubs require an Index, but pandas converts the list itself.
    return pd.Categorical.from_codes(integer_codes, classes)  # type: ignore[call-overload]
