"""Argument checks. Each error names the argument, its value and what is allowed."""

import difflib
import functools
import math
import numbers
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.row_messages import describe_row


def suggest_name(name: object, candidates: Iterable[object]) -> str:
    """Return ` Did you mean 'x'?` for the candidate nearest to `name`, or an empty string."""
    by_casefolded = {str(candidate).casefold(): str(candidate) for candidate in candidates}
    nearest = difflib.get_close_matches(str(name).casefold(), by_casefolded, n=1)
    return f" Did you mean {by_casefolded[nearest[0]]!r}?" if nearest else ""


def reject_arguments[**P, R](*names: str) -> Callable[[Callable[P, R]], Callable[P, R]]:
    """Return a decorator that reports the keywords `names`, which R accepts, as unsupported."""

    def decorate(function: Callable[P, R]) -> Callable[P, R]:
        @functools.wraps(function)
        def call_checked(*args: P.args, **kwargs: P.kwargs) -> R:
            for name in kwargs:
                if name in names:
                    raise TypeError(f"R's argument {name}= of {function.__name__} is not supported")
            return function(*args, **kwargs)

        return call_checked

    return decorate


def is_dask(value: Any) -> bool:
    """Return whether `value` is a Dask collection, without importing Dask."""
    # xarray's classes have the method even for values in memory, and then no chunks.
    return hasattr(type(value), "__dask_graph__") and getattr(value, "chunks", ()) is not None


def reject_dask(name: str, value: Any) -> None:
    """Raise for a Dask `value`, which NumPy and pandas would silently load into memory."""
    if is_dask(value):
        raise TypeError(
            f"{name} is a Dask {type(value).__name__}, but must be in memory here; call "
            ".compute() on it if it fits. Dask data can go to lm, regsubsets, cv_regsubsets, "
            "gaussian glmnet and cv_glmnet, pcr and plsr, as data= or as x, and to predict"
        )


def fill_masked(value: Any) -> Any:
    """Return a masked array as a plain array with NA in the masked entries; other types as is."""
    if not isinstance(value, np.ma.MaskedArray):
        return value
    if not np.ma.is_masked(value):
        return value.data
    kind = value.dtype.kind
    if kind in "Mm":
        return np.where(value.mask, np.array("NaT", value.dtype), value.data)
    return np.where(value.mask, np.nan if kind in "fiu" else np.array(None), value.data)


def is_boolean_series(value: Any) -> bool:
    """Return whether `value` is a Series of booleans, including those stored as objects."""
    return isinstance(value, pd.Series) and (
        pd.api.types.is_bool_dtype(value) or pd.api.types.infer_dtype(value) == "boolean"
    )


def validate_choice(name: str, value: Any, allowed: Collection[str]) -> str:
    """Return the member of `allowed` that `value` names. As in R, a unique prefix suffices."""
    if isinstance(value, str) and value:
        if value in allowed:
            return value
        matches = [option for option in allowed if option.startswith(value)]
        if len(matches) == 1:
            return matches[0]
    formatted_choices = ", ".join(map(repr, allowed))
    raise ValueError(
        f"{name} must be one of {formatted_choices}; got {reprlib.repr(value)}."
        + suggest_name(value, allowed)
    )


def validate_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise TypeError(f"{name} must be True or False; got {reprlib.repr(value)}")
    return bool(value)


def validate_number(
    name: str,
    value: Any,
    *,
    minimum: float | None = None,
    maximum: float | None = None,
    exclusive: bool = False,
) -> float:
    """Return `value` as a finite float within the bounds, which `exclusive` makes strict."""
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise TypeError(f"{name} must be a number; got {reprlib.repr(value)}")
    result = float(value)
    if not math.isfinite(result):
        raise ValueError(f"{name} must be finite; got {value}")
    if minimum is not None and (result < minimum or (exclusive and result == minimum)):
        raise ValueError(
            f"{name} must be {'above' if exclusive else 'at least'} {minimum}; got {value}"
        )
    if maximum is not None and (result > maximum or (exclusive and result == maximum)):
        raise ValueError(
            f"{name} must be {'below' if exclusive else 'at most'} {maximum}; got {value}"
        )
    return result


def validate_integer(
    name: str, value: Any, *, minimum: int | None = None, maximum: int | None = None
) -> int:
    """Return `value` as an int within the bounds. Integral floats such as `1e5` are accepted."""
    if not validate_number(name, value, minimum=minimum, maximum=maximum).is_integer():
        raise ValueError(f"{name} must be a whole number; got {value}")
    return int(value)


def as_float_vector(
    name: str, value: Any, length: int | None = None, *, finite: bool = True
) -> np.ndarray:
    """Return a new float64 vector from a number, a sequence, or a matrix with one column."""
    reject_dask(name, value)
    try:
        is_pandas = isinstance(value, pd.Series | pd.DataFrame)
        values = value.to_numpy(dtype=float, na_value=np.nan) if is_pandas else value
        vector = np.array(fill_masked(values), dtype=float, ndmin=1)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{name} must hold numbers; got {reprlib.repr(value)}") from error
    if vector.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be a vector; got shape {vector.shape}")
    vector = vector.ravel()
    if length is not None and len(vector) != length:
        raise ValueError(f"{name} has {len(vector)} values, but {length} are needed")
    if finite:
        check_finite(name, vector, labeled=value)
    return vector


def check_finite(
    name: str, values: np.ndarray, columns: Sequence[str] | None = None, labeled: Any = None
) -> None:
    """Reject NA and Inf in a vector or matrix. The index of `labeled` names the row."""
    with np.errstate(over="ignore", invalid="ignore"):
        if math.isfinite(values.sum()):
            return
    is_nonfinite = ~np.isfinite(values)
    if not is_nonfinite.any():
        return
    index = np.unravel_index(is_nonfinite.argmax(), values.shape)
    description = "NA" if np.isnan(values[index]) else "Inf" if values[index] > 0 else "-Inf"
    location = describe_row(index[0], labeled)
    if values.ndim == 2:
        column = index[1] if columns is None else repr(columns[int(index[1])])
        location = f"row {location.removeprefix('row ')} of column {column}"
    raise ValueError(f"{name} has {description} at {location}; only finite numbers are allowed")


def validate_weights(
    weights: Any, length: int | None = None, name: str = "weights", labeled: Any = None
) -> np.ndarray:
    """Return non-negative weights. The index of `labeled`, or else of `weights`, names a row."""
    vector = as_float_vector(name, weights, length)
    if (vector < 0).any():
        row = int((vector < 0).argmax())
        location = describe_row(row, weights if labeled is None else labeled)
        raise ValueError(f"{name} must not be negative; got {vector[row]:g} at {location}")
    if not vector.any():
        raise ValueError(f"{name} are all zero; at least one must be positive")
    return vector


def resolve_indices(
    name: str, value: Any, length: int, labels: Sequence[Any] | pd.Index | None = None
) -> np.ndarray:
    """Return indices from 0 for `value`: positions, a Boolean mask, or members of `labels`.

    Integers in a pandas Index are row labels, which differ from positions after sorting.
    """
    reject_dask(name, value)
    is_index = isinstance(value, pd.Index) and not pd.api.types.is_bool_dtype(value)
    if is_index and (labels is None or isinstance(labels, pd.Index)):
        return _locate_row_labels(name, value, labels)
    if isinstance(value, slice):
        if any(end is not None and end < 0 for end in (value.start, value.stop)):
            raise ValueError(f"{name} must not count from the end; got {value}")
        return np.arange(length)[value]
    if is_boolean_series(value):
        value = _align_mask(value, labels).to_numpy(dtype=bool, na_value=False)
    elif isinstance(value, np.ma.MaskedArray):
        value = value.filled(False) if value.dtype == bool else fill_masked(value)
    selector = np.atleast_1d(np.asarray(sorted(value) if isinstance(value, set) else value))
    if selector.shape[1:] not in ((), (1,)):
        raise ValueError(f"{name} must be a vector; got shape {selector.shape}")
    selector = selector.ravel()
    if selector.dtype == object:
        selector = pd.Series(selector).infer_objects().to_numpy()
    if selector.dtype == bool:
        if len(selector) != length:
            raise ValueError(f"{name} is a mask of {len(selector)} values, but {length} are needed")
        return np.flatnonzero(selector)
    if selector.dtype.kind in "iuf" or selector.size == 0:
        return _validate_positions(name, selector.astype(float), length)
    return _locate_labels(name, selector.tolist(), labels)


def _locate_row_labels(name: str, labels: pd.Index, index: pd.Index | None) -> np.ndarray:
    if index is None:
        raise TypeError(
            f"{name} must be positions, but a pandas Index holds row labels; pass "
            "data.index.get_indexer(labels), or labels.to_numpy() if they are positions already"
        )
    if not index.is_unique:
        raise ValueError(f"{name} holds row labels, but those of the data repeat; use positions")
    indices = index.get_indexer(labels)
    if (indices < 0).any():
        raise KeyError(
            f"{name} names {labels[indices < 0].tolist()[0]!r}, which is not a row label"
        )
    return indices


def _align_mask(mask: pd.Series, labels: Sequence[Any] | pd.Index | None) -> pd.Series:
    """Reorder `mask` by label if its index is a permutation of `labels`."""
    if labels is None or len(mask) != len(labels) or mask.index.equals(pd.Index(labels)):
        return mask
    return mask.loc[labels] if mask.index.is_unique and mask.index.isin(labels).all() else mask


def _validate_positions(name: str, positions: np.ndarray, length: int) -> np.ndarray:
    for is_invalid, requirement in [
        (positions != np.floor(positions), "must be whole positions"),
        (positions < 0, "must not be negative (to leave some out, use a mask or drop_rows)"),
        (positions >= length, f"must be below {length}, as positions count from 0"),
    ]:
        if is_invalid.any():
            raise ValueError(f"{name} {requirement}; got {positions[is_invalid][0]:g}")
    return positions.astype(np.intp)


def _locate_labels(
    name: str, selected_labels: list[Any], labels: Sequence[Any] | pd.Index | None
) -> np.ndarray:
    if labels is None:
        raise TypeError(
            f"{name} must be positions or a mask, not names; got {selected_labels[0]!r}"
        )
    indices_by_label: dict[Any, list[int]] = {}
    for index, label in enumerate(labels):
        indices_by_label.setdefault(label, []).append(index)
    for label in selected_labels:
        if label not in indices_by_label:
            raise KeyError(
                f"{name} names {label!r}, which is unknown.{suggest_name(label, indices_by_label)}"
            )
        if len(indices_by_label[label]) > 1:
            raise ValueError(f"{name} names {label!r}, which occurs more than once; use positions")
    return np.array([indices_by_label[label][0] for label in selected_labels], dtype=np.intp)


def _collect_indexes(arguments: Mapping[str, Any]) -> list[tuple[str, pd.Index]]:
    return [
        (name, value.index)
        for name, value in arguments.items()
        if isinstance(getattr(value, "index", None), pd.Index)
    ]


def get_shared_index(**arguments: Any) -> pd.Index | None:
    """Return the row index that the arguments share, or None if none has an index.

    If an argument has an index, the values of mapping arguments are compared with it too, except
    those of another length, which are constants such as knots.
    """
    named_indexes = _collect_indexes(arguments)
    if not named_indexes:
        return None
    first_name, first = named_indexes[0]
    for name, value in arguments.items() if len(named_indexes) < len(arguments) else ():
        if value is not None and isinstance(value, Mapping):
            columns = _collect_indexes({f"{name}[{key!r}]": value[key] for key in value})
            named_indexes += [(key, index) for key, index in columns if len(index) == len(first)]
    for name, index in named_indexes[1:]:
        if len(index) != len(first):
            raise ValueError(f"{name} has {len(index)} rows, but {first_name} has {len(first)}")
        if not index.equals(first):
            raise ValueError(
                f"the indexes of {first_name} and {name} disagree, so their rows may not match; "
                f"align them, or pass {name}.to_numpy() to pair them by position"
            )
    return first
