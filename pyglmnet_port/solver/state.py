"""The solver's options, and the state that warm-starts it at the next lambda."""

import math
from typing import Any, NamedTuple

import numpy as np

# Values of `State.column_status`. Candidates are screened; strong and active columns are updated.
CANDIDATE, STRONG, ACTIVE, EXCLUDED = range(4)

# Values of `State.status.code`. All but RUNNING give the reason why the path ended.
RUNNING, FINISHED, SATURATED, INTERRUPTED = range(4)
TOO_MANY_PASSES, TOO_MANY_COLUMNS, NOT_CONVERGED = range(4, 7)

STALE = -1.0
# `index & INDEX_MASK` lets the compiler omit the check for a negative index.
INDEX_MASK = 2**62 - 1
_CACHE_LINE_BYTES = 64

_STATUS_FIELDS = [
    ("code", np.int64),
    ("point_count", np.int64),
    ("pass_count", np.int64),
    ("active_count", np.int64),
    ("has_iterated", np.int64),  # 1 once any pass has ended without convergence
    ("weight_sum", np.float64),
    ("explained_squares", np.float64),
]
_STATUS_DTYPE = np.dtype((np.record, _STATUS_FIELDS))


class SolverOptions(NamedTuple):
    """The penalty and the stopping criteria, on the scale of the standardized problem."""

    penalty_factor: np.ndarray
    limits: np.ndarray  # 2 x p: lower, upper
    has_limits: bool
    curvature_bound: np.ndarray  # replaces the curvature for "modified.Newton"; otherwise empty
    alpha: float
    tolerance: float
    fits_intercept: bool
    max_passes: int
    max_active: int
    stop_flag: np.ndarray


class State(NamedTuple):
    """The current iterate of a weighted least-squares problem with K responses."""

    beta: np.ndarray  # K x p
    intercept: np.ndarray
    weights: np.ndarray
    residual: np.ndarray  # K x n, weighted; excludes `pending_step` until it is flushed
    residual_sum: np.ndarray  # the sum of each row of `residual`
    pending_step: np.ndarray
    pending_column: np.ndarray
    curvature: np.ndarray  # STALE until a step needs it
    score: np.ndarray
    column_status: np.ndarray
    active_set: np.ndarray  # column indices, in the order that they first became nonzero
    status: Any  # a record of `_STATUS_DTYPE`


class GroupWorkspace(NamedTuple):
    """Buffers and options for the block update of all K coefficients of a column."""

    buffers: np.ndarray  # 3 x K: gradient, partial-residual correlation, new coefficients
    response_scale: np.ndarray
    precision: float
    max_iterations: int


def allocate_aligned(shape: tuple[int, ...], dtype: type = float) -> np.ndarray:
    """Return an empty array that starts on a cache line, so that no vector load spans two."""
    byte_count = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.empty(byte_count + _CACHE_LINE_BYTES, np.uint8)
    return np.ndarray(shape, dtype, memory.data, -memory.ctypes.data % _CACHE_LINE_BYTES)


def _copy_aligned(values: np.ndarray) -> np.ndarray:
    copy = allocate_aligned(values.shape)
    copy[:] = values
    return copy


def create_state(is_usable: np.ndarray, weights: np.ndarray, residual: np.ndarray) -> State:
    """Return a state with all coefficients at 0. `weights` is empty for `Gram`."""
    response_count, p = len(residual), len(is_usable)
    if len(weights):
        weights, residual = _copy_aligned(weights), _copy_aligned(residual)
    return State(
        np.zeros((response_count, p)),
        np.zeros(response_count),
        weights,
        residual,
        np.zeros(response_count),
        np.zeros(response_count),
        np.zeros(response_count, np.int64),
        np.full(p, STALE),
        np.zeros(p),
        np.where(is_usable, CANDIDATE, EXCLUDED),
        np.zeros(p, np.int64),
        np.zeros(1, _STATUS_DTYPE)[0],
    )
