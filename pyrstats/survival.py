"""Survival times as a response, as in R's survival package."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_numbers, format_vector
from pyrstats.row_messages import describe_row
from pyrstats.typing import VectorLike
from pyrstats.validation import (
    as_float_vector,
    fill_masked,
    get_shared_index,
    is_boolean_series,
    reject_dask,
    validate_choice,
)


@dataclass(frozen=True, eq=False, init=False)
class Surv:
    """Censored times to an event: `Surv(time, event)` or `Surv(start, stop, event)`.

    `y[rows]` selects rows, and `numpy.asarray(y)` has the columns `y.column_names`.

    Parameters
    ----------
    time : array-like
        The follow-up times, or the start times of intervals.
    time2 : array-like, optional
        The stop times of intervals. If `event` is omitted, this is taken as `event`.
    event : array-like, optional
        1 or True for an event, and 0 or False for a censored time. As in R, the codes 1 (censored)
        and 2 also work. By default every time is an event.
    type : {"right", "counting"}, optional
        The type of censoring, which must agree with the other arguments.
    origin : float, default 0
        A value to subtract from the times.

    Examples
    --------
    >>> from pyrstats import Surv
    >>> Surv([5, 8, 9], [1, 0, 1])
    [1] 5  8+ 9
    """

    values: np.ndarray
    column_names: tuple[str, ...]
    index: pd.Index | None
    strata_levels: tuple[str, ...] | None = None

    def __init__(
        self,
        time: VectorLike,
        time2: VectorLike | None = None,
        event: VectorLike | None = None,
        type: str | None = None,
        origin: float = 0.0,
    ) -> None:
        if event is None:
            time2, event = None, time2
        index = get_shared_index(time=time, time2=time2, event=event)
        columns = {"time": as_float_vector("time", time, finite=False) - origin}
        row_count = len(columns["time"])
        if time2 is not None:
            stop = as_float_vector("time2", time2, row_count, finite=False) - origin
            columns = {"start": columns["time"], "stop": stop}
            if (invalid := columns["start"] >= stop).any():
                location = describe_row(invalid.argmax(), index)
                raise ValueError(f"each stop must be after its start, unlike {location}")
        inferred_type = "right" if time2 is None else "counting"
        if (
            type is not None
            and validate_choice("type", type, ("right", "counting")) != inferred_type
        ):
            raise ValueError(f"type is {type!r}, but these times are of type {inferred_type!r}")
        columns["status"] = (
            np.ones(row_count) if event is None else _validate_event(event, row_count)
        )
        _set_fields(self, np.column_stack(list(columns.values())), tuple(columns), index)

    @property
    def type(self) -> str:
        return "counting" if "start" in self.column_names else "right"

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.values, dtype=dtype, copy=copy)

    def __getitem__(self, rows: Any) -> Surv:
        if is_boolean_series(rows):
            get_shared_index(Surv=self, rows=rows)
        rows = np.atleast_1d(np.arange(len(self))[rows])
        index = None if self.index is None else self.index[rows]
        fields = (self.values[rows], self.column_names, index, self.strata_levels)
        return _set_fields(object.__new__(Surv), *fields)

    def __repr__(self) -> str:
        columns = dict(zip(self.column_names, self.values.T, strict=True))
        suffixes = ["?" if np.isnan(code) else "" if code else "+" for code in columns["status"]]
        if self.type == "right":
            times = format_numbers(columns["time"])
            cells = [time + suffix.ljust(1) for time, suffix in zip(times, suffixes, strict=True)]
            cells = cells if any(suffixes) else times
        else:
            intervals = zip(
                *(format_numbers(columns[column]) for column in ("start", "stop")), strict=True
            )
            cells = [
                f"({a},{b}{suffix}]" for (a, b), suffix in zip(intervals, suffixes, strict=True)
            ]
        return format_vector(np.array(cells, dtype=object), quote=False)


def _set_fields(
    y: Surv,
    values: np.ndarray,
    names: tuple[str, ...],
    index: pd.Index | None,
    levels: tuple[str, ...] | None = None,
) -> Surv:
    values.flags.writeable = False
    vars(y).update(values=values, column_names=names, index=index, strata_levels=levels)
    return y


def _validate_event(event: Any, row_count: int) -> np.ndarray:
    status = as_float_vector("event", event, row_count, finite=False)
    codes = status[~np.isnan(status)]
    censored_code = 1.0 if codes.max(initial=0) == 2 else 0.0
    if (invalid := (codes != censored_code) & (codes != censored_code + 1)).any():
        raise ValueError(
            f"event must hold 0 and 1, False and True, or 1 and 2; got {codes[invalid][0]:g}"
        )
    return status - censored_code


def stratifySurv(y: Surv, strata: VectorLike | None = None) -> Surv:
    """Assign each row to a stratum, so that a Cox model has one baseline hazard per stratum.

    Parameters
    ----------
    y : Surv
        The survival times.
    strata : array-like, optional
        A label of any type for each row. By default there is one stratum.

    Returns
    -------
    Surv
        A copy with the last column "strata". Numeric labels are unchanged, and others become 1, 2
        ... in the sorted order of `strata_levels`.

    Examples
    --------
    >>> from pyrstats import Surv, stratifySurv
    >>> stratifySurv(Surv([5, 8, 9], [1, 0, 1]), ["b", "a", "b"]).strata_levels
    ('a', 'b')
    """
    if not isinstance(y, Surv):
        raise TypeError(f"y must be a Surv object; got a {type(y).__name__}")
    reject_dask("strata", strata)
    labels = pd.Series(np.ones(len(y)) if strata is None else fill_masked(strata))
    if len(labels) != len(y):
        raise ValueError(f"strata has {len(labels)} values, but y has {len(y)} rows")
    index = get_shared_index(y=y, strata=strata)
    if pd.api.types.is_numeric_dtype(labels):
        strata_codes, levels = labels.to_numpy(dtype=float, na_value=np.nan), None
    else:
        codes, unique_labels = pd.factorize(labels, sort=True)
        strata_codes, levels = (
            np.where(codes < 0, np.nan, codes + 1),
            tuple(map(str, unique_labels)),
        )
    names = tuple(name for name in y.column_names if name != "strata")
    values = np.column_stack([y.values[:, : len(names)], strata_codes])
    return _set_fields(object.__new__(Surv), values, (*names, "strata"), index, levels)
