"""The gaussian and multi-response gaussian models, which need no quadratic approximation."""

from typing import NamedTuple

from pyglmnet_port.solver.columns import Columns, compute_gradient
from pyglmnet_port.solver.coordinate_descent import run_coordinate_descent
from pyglmnet_port.solver.path import initialize_model, solve_at_lambda
from pyglmnet_port.solver.screening import Screen, extend_strong_set, update_scores
from pyglmnet_port.solver.state import (
    CANDIDATE,
    RUNNING,
    STRONG,
    GroupWorkspace,
    SolverOptions,
    State,
)
from pyrstats.runtime.kernel_helpers import implements


class LeastSquares(NamedTuple):
    groups: GroupWorkspace | None
    total_squares: float  # of the response, about the null model
    uses_screening: bool  # True in R's "naive" mode; its "covariance" mode updates every column


@implements(initialize_model, LeastSquares)
def _initialize_model(
    model: LeastSquares, columns: Columns, state: State, options: SolverOptions, screen: Screen
) -> None:
    state.status.weight_sum = 1.0


@implements(solve_at_lambda, LeastSquares)
def _solve_at_lambda(
    model: LeastSquares,
    columns: Columns,
    state: State,
    options: SolverOptions,
    screen: Screen,
    lambda_: float,
    min_lambda: float,
) -> float:
    status = state.status
    if not model.uses_screening and status.point_count == 0:
        for j in range(len(state.column_status)):
            if state.column_status[j] == CANDIDATE:
                state.column_status[j] = STRONG
    active_set_only = status.has_iterated != 0
    while True:
        run_coordinate_descent(columns, state, options, model.groups, 0, lambda_, active_set_only)
        if status.code != RUNNING or not model.uses_screening:
            break
        update_scores(columns, state, options, screen, min_lambda)
        if not extend_strong_set(state, options, lambda_):
            break
        active_set_only = False
    if not model.uses_screening and status.point_count == 0:
        for j in range(len(state.score)):
            state.score[j] = abs(compute_gradient(columns, state, j, 0))
    return status.explained_squares / model.total_squares
