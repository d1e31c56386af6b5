"""The options of `trainControl`, and their validation."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np

from pycaret_port.fitting.row_sets import RowSets, label_items, validate_resample_count
from pyrstats import validation
from pyrstats.formatting import format_number
from pyrstats.results import Serializable
from pyrstats.runtime import warn

_METHODS = ("boot", "boot632", "cv", "repeatedcv", "LOOCV", "LGOCV", "timeslice", "none")
_MAX_ROW_INDEX = 2**53


@dataclass(frozen=True, eq=False, repr=False)
class TrainControl(Serializable, kind="pycaret_port.TrainControl"):
    """The validated arguments of `trainControl`, each in an attribute of the same name.

    caret's built-in summary and selection functions are stored by name.

    Attributes
    ----------
    method : str
        The resampling scheme.
    index, indexOut : dict or None
        The training and the test row indices of each resample.

    Examples
    --------
    >>> from pycaret_port import trainControl
    >>> trainControl("cv").method
    'cv'
    """

    method: str
    number: int
    repeats: int | None
    p: float
    search: str
    initialWindow: int | None
    horizon: int
    fixedWindow: bool
    skip: int
    verboseIter: bool
    returnData: bool
    returnResamp: str
    savePredictions: str
    classProbs: bool
    summaryFunction: Callable[..., Any] | str
    selectionFunction: Callable[..., Any] | str
    # `| Any` stands for None, so that type checkers accept `control.index["Fold01"]`.
    index: RowSets | Any
    indexOut: RowSets | Any
    indexFinal: np.ndarray | None
    seeds: list[list[int]] | None
    allowParallel: bool

    def __repr__(self) -> str:
        def format_value(value: Any) -> str:
            is_long = isinstance(value, dict | list | np.ndarray) and len(value) > 2
            return f"<{len(value)} entries>" if is_long or isinstance(value, dict) else repr(value)

        arguments = (
            f"{field.name}={format_value(getattr(self, field.name))}" for field in fields(self)
        )
        return f"trainControl({', '.join(arguments)})"

    def to_serializable(self) -> TrainControl:
        """Return a copy that can be saved: functions become names, and row sets are dropped."""
        return replace(
            self,
            summaryFunction=_get_function_name(self.summaryFunction),
            selectionFunction=_get_function_name(self.selectionFunction),
            index=None,
            indexOut=None,
        )

    def describe_resampling(self, resample_count: int) -> str:
        """Return R's description of the resampling scheme."""
        window = "a fixed window" if self.fixedWindow else "no fixed window"
        percentage = format_number(round(100 * self.p, 1))
        return {
            "boot": f"Bootstrapped ({resample_count} reps)",
            "boot632": f"Bootstrapped ({resample_count} reps)",
            "cv": f"Cross-Validated ({self.number} fold)",
            "repeatedcv": f"Cross-Validated ({self.number} fold, repeated {self.repeats} times)",
            "LOOCV": "Leave-One-Out Cross-Validation",
            "LGOCV": f"Repeated Train/Test Splits Estimated ({resample_count} reps, {percentage}%)",
            "timeslice": "Rolling Forecasting Origin Resampling "
            f"({self.horizon} held-out with {window})",
            "none": "None",
        }[self.method]


def validate_method(method: str) -> str:
    canonical_names = {name.lower(): name for name in _METHODS}
    method = canonical_names.get(str(method).lower(), method)
    return validation.validate_choice("method", method, _METHODS)


def validate_repeats(method: str, repeats: int | None, fold_count: int) -> int | None:
    if method == "repeatedcv":
        repeat_count = 1 if repeats is None else repeats
        return validate_resample_count("repeats", repeat_count, multiplier=fold_count)
    if repeats is not None:
        warn(f"repeats has no meaning for method={method!r}; it applies only to 'repeatedcv'")
    return None


def validate_function(
    name: str, value: Callable[..., Any] | str, built_ins: Mapping[str, object]
) -> Callable[..., Any] | str:
    """Return the name of a function in `built_ins`, or a custom function unchanged."""
    if not callable(value):
        return validation.validate_choice(name, value, built_ins)
    return next((label for label, function in built_ins.items() if function is value), value)


def _get_function_name(function: Any) -> str:
    if isinstance(function, str):
        return function
    definition = function if hasattr(function, "__qualname__") else type(function)
    return f"{definition.__module__}.{definition.__qualname__}"


def validate_rows(name: str, value: Any) -> np.ndarray:
    array = np.asarray(value)
    if array.ndim != 1 or not len(array):
        raise ValueError(f"{name} must be a vector of row positions; got shape {array.shape}")
    if array.dtype == bool:
        return array.copy()
    return validation.resolve_indices(name, value, _MAX_ROW_INDEX)


def validate_row_sets(name: str, value: Any) -> RowSets | None:
    if value is None:
        return None
    if not isinstance(value, Mapping | list | tuple) or not value:
        raise TypeError(
            f"{name} must be a non-empty list or mapping with the rows of each resample; "
            f"got {type(value).__name__}"
        )
    row_sets = value if isinstance(value, Mapping) else label_items("Resample", value)
    return {
        str(label): validate_rows(f"{name}[{label!r}]", rows) for label, rows in row_sets.items()
    }


def validate_seeds(entry: Any) -> list[int]:
    return [validation.validate_integer("seeds", seed) for seed in np.ravel(entry)]


def check_consistency(control: TrainControl) -> None:
    if control.indexOut is not None and len(control.indexOut) != len(control.index or ()):
        raise ValueError(
            f"indexOut has {len(control.indexOut)} resamples, "
            f"but index has {len(control.index or ())}"
        )
    if control.method == "none" and control.index is not None:
        raise ValueError("method='none' does not resample, so it takes no index; use indexFinal")
    if control.method == "LOOCV" and control.selectionFunction == "oneSE":
        raise ValueError("selectionFunction='oneSE' needs a standard error, and LOOCV has none")
