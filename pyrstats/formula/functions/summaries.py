"""Functions of an entire column. A summary statistic keeps its fitted value for new rows."""

import math
from collections.abc import Callable

import numpy as np

from pyrstats.formula.data.values import Matrix, Value, count_rows, get_array
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.functions.arguments import as_bool, as_numbers, as_vector
from pyrstats.formula.functions.registry import CallState, register_builtin
from pyrstats.formula.functions.times import restore_time_type


def _compute_variance(x: np.ndarray) -> float:
    return float(np.var(x, ddof=1)) if len(x) > 1 else np.nan


_SUMMARIES: dict[str, Callable[[np.ndarray], object]] = {
    "mean": np.mean,
    "median": np.median,
    "sum": np.sum,
    "min": np.min,
    "max": np.max,
    "range": lambda x: [x.min(), x.max()],
    "var": _compute_variance,
    "sd": lambda x: _compute_variance(x) ** 0.5,
    "IQR": lambda x: np.diff(np.quantile(x, [0.25, 0.75])),
    "mad": lambda x: 1.4826 * np.median(np.abs(x - np.median(x))),
}
_EMPTY_SUMMARIES = {"sum": 0.0, "min": np.inf, "max": -np.inf, "range": [np.inf, -np.inf]}
# These return dates for dates and durations for durations.
_TIME_SUMMARIES = ("mean", "median", "sum", "min", "max", "range")


def _flatten_values(x: Value, na_rm: Value | None) -> np.ndarray:
    array = as_numbers(x).ravel()
    return array[~np.isnan(array)] if as_bool(na_rm, "na.rm") else array


def _register_summary(name: str, summarize: Callable[[np.ndarray], object]) -> None:
    @register_builtin(name)
    def evaluate(x: Value, *, na_rm: Value | None = None, state: CallState) -> Value:
        if not state:
            if name == "var" and isinstance(x, Matrix) and x.values.shape[1] > 1:
                raise FormulaError("x must be one column; of a matrix, R gives the covariances")
            values = _flatten_values(x, na_rm)
            result = summarize(values) if len(values) else _EMPTY_SUMMARIES.get(name, np.nan)
            state["value"] = np.array(result, dtype=np.float64, ndmin=1)
        return restore_time_type(state["value"], x) if name in _TIME_SUMMARIES else state["value"]


for _name, _summarize in _SUMMARIES.items():
    _register_summary(_name, _summarize)


@register_builtin("quantile")
def quantile(
    x: Value, probs: Value | None = None, na_rm: Value | None = None, *, state: CallState
) -> Value:
    if not state:
        probabilities = np.linspace(0, 1, 5) if probs is None else as_vector(probs, "probs")
        if not ((probabilities >= 0) & (probabilities <= 1 + 1e-14)).all():
            raise FormulaError("probs must lie between 0 and 1")
        values = _flatten_values(x, na_rm)
        if not len(values):
            raise FormulaError("x has no values")
        if np.isnan(values).any():
            raise FormulaError("x has missing values; add na.rm = TRUE")
        state["value"] = compute_quantiles(values, np.minimum(probabilities, 1))
    return restore_time_type(state["value"], x)


def compute_quantiles(x: np.ndarray, probabilities: np.ndarray) -> np.ndarray:
    """Compute Hyndman and Fan's type 7. NumPy's rounding can move a row across a break."""
    sorted_values = np.sort(x)
    fractional_rank = 1 + (len(x) - 1) * probabilities
    weight = fractional_rank - np.floor(fractional_rank)
    low = sorted_values[np.floor(fractional_rank).astype(np.intp) - 1]
    high = sorted_values[np.ceil(fractional_rank).astype(np.intp) - 1]
    return np.where(low == high, low, (1 - weight) * low + weight * high)


@register_builtin("length", depends_on_rows=True)
def count_elements(x: Value) -> Value:
    is_matrix = isinstance(x, Matrix) and not x.survival
    return np.array([float(math.prod(get_array(x).shape) if is_matrix else count_rows(x))])


@register_builtin("NROW", depends_on_rows=True)
def nrow(x: Value) -> Value:
    return np.array([float(count_rows(x))])


@register_builtin("seq_along", depends_on_rows=True)
def seq_along(x: Value) -> Value:
    return np.arange(1.0, count_rows(x) + 1)


@register_builtin("cumsum", depends_on_rows=True)
def cumsum(x: Value) -> Value:
    return np.cumsum(as_vector(x))


@register_builtin("rank", depends_on_rows=True)
def rank(x: Value) -> Value:
    """Return ranks, averaged over ties. As in R, NAs rank last, in order of appearance."""
    array = as_vector(x)
    sorted_values = np.sort(array)
    first, last = (np.searchsorted(sorted_values, array, side) for side in ("left", "right"))
    ranks = (first + last + 1) / 2
    missing_mask = np.isnan(array)
    return np.where(missing_mask, (~missing_mask).sum() + missing_mask.cumsum(), ranks)


def _sum_rows(x: Value, na_rm: Value | None) -> tuple[np.ndarray, np.ndarray]:
    if not isinstance(x, Matrix):
        raise FormulaError("x must be a matrix")
    array = as_numbers(x)
    used_mask = ~np.isnan(array) if as_bool(na_rm, "na.rm") else np.ones(array.shape, dtype=bool)
    return array.sum(axis=1, where=used_mask), used_mask.sum(axis=1)


@register_builtin("rowSums")
def row_sums(x: Value, na_rm: Value | None = None) -> Value:
    return _sum_rows(x, na_rm)[0]


@register_builtin("rowMeans")
def row_means(x: Value, na_rm: Value | None = None) -> Value:
    return np.divide(*_sum_rows(x, na_rm))
