"""Strong rules and the check of the optimality (KKT) conditions that makes them safe.

Tibshirani, Bien, Friedman, Hastie, Simon, Taylor and Tibshirani (2012), JRSS B 74(2).
"""

import math
from typing import NamedTuple

import numpy as np

from pyglmnet_port.solver.columns import Columns, Dense, Gram, Interleaved, Sparse, compute_gradient
from pyglmnet_port.solver.state import CANDIDATE, STRONG, SolverOptions, State
from pyrstats.runtime.kernel_helpers import generic_helper, implements, kernel_helper


class Screen(NamedTuple):
    """How to score a column, and a quantized copy of x that gives an upper bound on each score.

    Column j is `quantization[j, 0] + quantization[j, 1] * codes[j]`, with an error whose norm is at
    most `quantization[j, 2]`. If `codes` has no rows, every score is computed exactly.
    """

    is_grouped: bool  # combine responses by the gradient's L2 norm; otherwise by its maximum
    codes: np.ndarray
    quantization: np.ndarray
    direction: np.ndarray  # each residual divided by its norm, in single precision
    residual_norm: np.ndarray


@kernel_helper
def extend_strong_set(state: State, options: SolverOptions, lambda_: float) -> bool:
    """Add the candidates that violate the KKT condition at `lambda_`; return whether any did."""
    is_extended = False
    for j in range(len(state.score)):
        threshold = options.alpha * lambda_ * options.penalty_factor[j]
        if state.column_status[j] == CANDIDATE and state.score[j] > threshold:
            state.column_status[j] = STRONG
            is_extended = True
    return is_extended


@kernel_helper
def update_scores(
    columns: Columns, state: State, options: SolverOptions, screen: Screen, min_lambda: float
) -> None:
    """Recompute the candidates' scores. A score below the threshold at `min_lambda` may be 0."""
    uses_sketch = len(screen.codes) > 0 and min_lambda > 0.0
    if uses_sketch:
        _normalize_residuals(state, screen)
    for j in range(len(state.score)):
        if state.column_status[j] != CANDIDATE:
            continue
        state.score[j] = 0.0
        threshold = options.alpha * min_lambda * options.penalty_factor[j]
        if uses_sketch and _compute_score_bound(columns, state, screen, j) < threshold:
            continue
        score = 0.0
        for k in range(len(state.beta)):
            gradient = abs(compute_gradient(columns, state, j, k))
            score = score + gradient * gradient if screen.is_grouped else max(score, gradient)
        state.score[j] = math.sqrt(score) if screen.is_grouped else score


@kernel_helper
def _normalize_residuals(state: State, screen: Screen) -> None:
    for k in range(len(state.beta)):
        residual, direction = state.residual[k], screen.direction[k]
        squares = 1e-300
        for i in range(len(residual)):
            squares += residual[i] * residual[i]
        screen.residual_norm[k] = math.sqrt(squares)
        inverse_norm = 1.0 / screen.residual_norm[k]
        for i in range(len(residual)):
            direction[i] = residual[i] * inverse_norm


@generic_helper(inline=True)
def _compute_score_bound(columns: Columns, state: State, screen: Screen, j: int) -> float:
    """Return an upper bound on the score of column `j`."""
    raise NotImplementedError


@implements(_compute_score_bound, Sparse, Gram, Interleaved)
def _get_infinite_bound(columns: Columns, state: State, screen: Screen, j: int) -> float:
    return math.inf


@implements(_compute_score_bound, Dense)
def _compute_dense_bound(columns: Dense, state: State, screen: Screen, j: int) -> float:
    codes, bound = screen.codes[j], 0.0
    for k in range(len(state.beta)):
        direction, product = screen.direction[k], np.float32(0.0)
        for i in range(len(codes)):
            product += np.float32(codes[i]) * direction[i]
        estimate = screen.quantization[j, 1] * product * screen.residual_norm[k]
        estimate += (screen.quantization[j, 0] - columns.center[j]) * state.residual_sum[k]
        max_error = screen.quantization[j, 2] * screen.residual_norm[k]
        gradient = (abs(estimate) + max_error) * columns.inverse_scale[j]
        bound = bound + gradient * gradient if screen.is_grouped else max(bound, gradient)
    return math.sqrt(bound) if screen.is_grouped else bound
