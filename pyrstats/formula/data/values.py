"""The values of the formula language.

Numbers are plain float64 vectors, with NaN for NA; a constant is a vector of length one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

SECONDS_PER_UNIT = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "weeks": 604800}


@dataclass(slots=True, eq=False)
class Logical:
    """A logical vector, with TRUE, FALSE and NA stored as 1, 0 and NaN."""

    values: np.ndarray


@dataclass(slots=True, eq=False)
class Times:
    """Dates or durations in seconds, which a model uses in `unit`, a key of SECONDS_PER_UNIT.

    If `zone` is set, `values` count from the UTC epoch, but calendar fields are in local time.
    """

    values: np.ndarray
    unit: str
    is_duration: bool = False
    zone: Any = None

    def to_numpy(self) -> np.ndarray:
        microseconds = np.rint(self.values * 1e6)
        return microseconds.astype("timedelta64[us]" if self.is_duration else "datetime64[us]")

    def to_local_time(self) -> np.ndarray:
        """Convert to NumPy datetimes in local time."""
        if self.zone is None:
            return self.to_numpy()
        instants = pd.DatetimeIndex(self.to_numpy(), tz="UTC")
        return instants.tz_convert(self.zone).tz_localize(None).to_numpy()

    def to_numeric(self) -> np.ndarray:
        return self.values if self.unit == "seconds" else self.values / SECONDS_PER_UNIT[self.unit]


@dataclass(slots=True, eq=False)
class Matrix:
    """A variable with several columns. R appends `names` to the variable's label."""

    values: Any
    names: list[str] | None = None
    survival: bool = False
    has_integer_labels: bool = False

    def get_suffixes(self) -> list[str]:
        column_count = self.values.shape[1]
        return (
            [""] if column_count == 1 else self.names or [str(j + 1) for j in range(column_count)]
        )


@dataclass(slots=True, eq=False)
class Factor:
    """A categorical vector, stored as codes into `levels` with -1 for NA.

    `is_text` marks R's character vectors, whose levels are only those that occur. `classes` are the
    caller's original objects for `levels`, if those are not strings.
    """

    values: np.ndarray
    levels: list[str]
    ordered: bool = False
    is_text: bool = False
    contrast: str | Matrix | None = None
    classes: list[Any] | None = None

    def drop_unused_levels(self) -> Factor:
        used_mask = np.bincount(self.values + 1, minlength=len(self.levels) + 1)[1:] > 0
        if np.count_nonzero(used_mask) == len(used_mask):
            return self
        used_codes = np.flatnonzero(used_mask).tolist()
        classes = self.classes and [self.classes[i] for i in used_codes]
        return replace(self.recode_levels([self.levels[i] for i in used_codes]), classes=classes)

    def recode_levels(self, levels: Sequence[str]) -> Factor:
        """Return this factor with codes into `levels`. Labels not in `levels` become NA.

        As in R, a change of levels drops the contrast.
        """
        if levels == self.levels:
            return self
        code_by_level = {level: i for i, level in enumerate(levels)}
        new_codes = np.array(
            [*(code_by_level.get(level, -1) for level in self.levels), -1], dtype=np.intp
        )
        return Factor(new_codes[self.values], list(levels), self.ordered, self.is_text)

    def merge_duplicate_levels(self) -> Factor:
        return self.recode_levels(list(dict.fromkeys(self.levels)))

    def get_labels(self) -> list[str | None]:
        levels = [*self.levels, None]
        return [levels[code] for code in self.values.tolist()]


Value = np.ndarray | Logical | Times | Matrix | Factor
LOGICAL_LEVELS = ["FALSE", "TRUE"]


def get_array(value: Value) -> Any:
    """Return the underlying array of `value`, with one entry or one row per observation."""
    return value if isinstance(value, np.ndarray) else value.values


def count_rows(value: Value) -> int:
    return int(get_array(value).shape[0])


def take_value_rows(value: Value, rows: np.ndarray) -> Value:
    if isinstance(value, np.ndarray):
        return value[rows]
    return replace(value, values=value.values[rows])


def is_missing(value: Value) -> np.ndarray:
    """Return a mask of the rows of `value` that contain an NA."""
    array = get_array(value)
    if isinstance(value, Factor):
        return array < 0
    if not isinstance(array, np.ndarray):
        return np.isnan(abs(array) @ np.ones(array.shape[1]))
    missing_mask = np.isnan(array)
    return np.asarray(missing_mask.any(axis=1)) if array.ndim == 2 else missing_mask


def logical_to_factor(value: Logical) -> Factor:
    codes = np.where(np.isnan(value.values), -1, value.values).astype(np.intp)
    return Factor(codes, LOGICAL_LEVELS, classes=[False, True])


def describe_type(value: Value) -> str:
    """Return the type of `value` as text for error messages."""
    if isinstance(value, Factor):
        return "text" if value.is_text else "a factor"
    return {Logical: "logical", Times: "dates", Matrix: "a matrix"}.get(type(value), "numeric")
