"""Run the solver on a family's `Setup`, and transform its solutions to the scale of the data."""

import contextlib
import functools

import numpy as np

from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import TrainingData, TrainingRows
from pyglmnet_port.fitting.scaling import Setup
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.solver.path import PathBuffer, Schedule, has_capacity, solve_path
from pyglmnet_port.solver.screening import Screen
from pyglmnet_port.solver.state import (
    FINISHED,
    RUNNING,
    TOO_MANY_COLUMNS,
    TOO_MANY_PASSES,
    SolverOptions,
)
from pyrstats.runtime import get_stop_flag, raise_if_interrupted, show_progress
from pyrstats.runtime.diagnostics import is_interactive

_TOO_MANY_COLUMNS_CODE = -10_000
# The minimum gain when none is required: a loss from rounding must not end the path.
_ROUNDING_TOLERANCE = -1e-12
_MIN_ENTRIES_FOR_PROGRESS = 1_000_000
_NO_PROGRESS = contextlib.nullcontext(lambda amount: None)


def solve_setup(setup: Setup, settings: Settings, training: TrainingData) -> Path:
    """Solve the path of `setup`, and return it on the scale of the data."""
    options = build_solver_options(setup, settings)
    return unscale_path(setup, settings, options, run_solver(setup, settings, options, training))


def run_solver(
    setup: Setup, settings: Settings, options: SolverOptions, training: TrainingData
) -> PathBuffer:
    """Call the solver until the path ends, growing the buffer and reporting progress."""
    screen = _build_screen(setup)
    schedule, buffer = _prepare_path(setup, settings, options, training.row_count)
    model, is_compiled = setup.model, setup.is_compiled
    extend_path = functools.partial(solve_path, model) if is_compiled else model.solve_path
    status, point_count = setup.state.status, len(buffer.lambdas)
    trace_it = settings.control.trace_it
    entry_count = training.problem.entry_count if isinstance(training, TrainingRows) else 0
    shows_progress = trace_it or (entry_count >= _MIN_ENTRIES_FOR_PROGRESS and is_interactive())
    bar = show_progress(point_count, "glmnet", always=trace_it) if shows_progress else _NO_PROGRESS
    with bar as advance:
        while status["code"] == RUNNING and (completed := int(status["point_count"])) < point_count:
            stop_point = completed + 1 if shows_progress else point_count
            extend_path(setup.columns, setup.state, options, screen, schedule, buffer, stop_point)
            if not has_capacity(setup.state, buffer):
                buffer = _grow_buffer(buffer, setup, options)
            advance(point_count - completed if status["code"] == FINISHED else 1)
    raise_if_interrupted()
    return buffer


def _grow_buffer(buffer: PathBuffer, setup: Setup, options: SolverOptions) -> PathBuffer:
    """Return a larger copy of `buffer`, with the truncated last point filled in."""
    state = setup.state
    code, point_count, _, active_count = state.status.item()[:4]
    beta = np.zeros((*buffer.beta.shape[:2], min(2 * active_count, options.max_active)))
    beta[:point_count, :, : buffer.beta.shape[2]] = buffer.beta[:point_count]
    if code in (RUNNING, FINISHED):
        reported = getattr(setup.model, "reported", state)
        beta[point_count - 1, :, :active_count] = reported.beta[:, state.active_set[:active_count]]
    return buffer._replace(beta=beta)


def build_solver_options(setup: Setup, settings: Settings) -> SolverOptions:
    scaling, control = setup.scaling, settings.control
    p = len(scaling.inverse_scale)
    if settings.limits is None:
        limits = _get_infinite_limits(p)
    else:
        limits = settings.limits / (scaling.inverse_scale * setup.lambda_scale)
    max_active = control.pmax or (p if control.dfmax is None else 2 * control.dfmax + 20)
    return SolverOptions(
        scaling.penalty_factor,
        limits,
        settings.limits is not None,
        setup.curvature_bound,
        settings.alpha,
        setup.tolerance,
        setup.fits_intercept,
        control.maxit,
        min(max_active, p),
        get_stop_flag(),
    )


@functools.lru_cache(maxsize=1)
def _get_infinite_limits(p: int) -> np.ndarray:
    return np.repeat([[-np.inf], [np.inf]], p, axis=1)


def _build_screen(setup: Setup) -> Screen:
    codes, quantization = setup.sketch
    response_count = len(setup.state.beta)
    direction = np.zeros((response_count, codes.shape[1]), np.float32)
    return Screen(setup.is_grouped, codes, quantization, direction, np.zeros(response_count))


def _prepare_path(
    setup: Setup, settings: Settings, options: SolverOptions, row_count: int
) -> tuple[Schedule, PathBuffer]:
    control, (response_count, p) = settings.control, setup.state.beta.shape
    if settings.lambda_ is None:
        lambdas = np.zeros(settings.nlambda)
    else:
        lambdas = settings.lambda_ / setup.lambda_scale
    point_count, ratio = len(lambdas), settings.lambda_min_ratio
    if ratio is None:
        ratio = 0.01 if row_count < p else 1e-4
    min_ratio = 0.0 if not setup.is_compiled and ratio > 0 else control.eps
    # With a limit of 0, the deviance ratio can plateau and then increase again.
    has_zero_limit = settings.limits is not None and not settings.limits.all()
    may_plateau = has_zero_limit and setup.is_compiled
    requires_gain = control.fdev != 0 and not may_plateau
    schedule = Schedule(
        is_automatic=settings.lambda_ is None,
        null_lambda=control.big,
        lambda_ratio=max(ratio, min_ratio) ** (1 / max(point_count - 1, 1)),
        min_points=min(control.mnlam, point_count),
        max_nonzero=p if control.dfmax is None else control.dfmax,
        max_dev_ratio=control.devmax,
        min_gain=control.fdev * setup.gain_factor if requires_gain else _ROUNDING_TOLERANCE,
        gain_rule=setup.gain_rule,
    )
    # The lasso's active set is seldom much larger than the number of rows.
    capacity = min(options.max_active, 2 * row_count) if settings.alpha > 0 else options.max_active
    beta = np.zeros((point_count, response_count, capacity))
    return schedule, PathBuffer(lambdas, np.zeros(point_count), np.zeros(beta.shape[:2]), beta)


def unscale_path(
    setup: Setup, settings: Settings, options: SolverOptions, buffer: PathBuffer
) -> Path:
    state, scaling = setup.state, setup.scaling
    code, point_count, pass_count, active_count = state.status.item()[:4]
    jerr, warnings = _describe_failure(code, point_count, options)
    order = state.active_set[: min(active_count, options.max_active)].argsort()
    columns = state.active_set[order]
    coefficients = buffer.beta[:point_count]
    if len(order) < coefficients.shape[2] or np.count_nonzero(order[1:] < order[:-1]):
        coefficients = coefficients.take(order, axis=2)
    coefficients *= np.multiply.outer(setup.y_scale, scaling.inverse_scale[columns])
    intercepts = buffer.intercepts[:point_count] + setup.y_center
    intercepts -= coefficients @ scaling.center[columns]
    lambdas = buffer.lambdas * setup.lambda_scale if settings.lambda_ is None else settings.lambda_
    lambdas, dev_ratio = lambdas[:point_count], buffer.dev_ratio[:point_count]
    solutions = lambdas, intercepts, columns, coefficients, dev_ratio
    return Path(*solutions, setup.nulldev, pass_count, jerr, warnings)


def _describe_failure(
    code: int, point_count: int, options: SolverOptions
) -> tuple[int, tuple[str, ...]]:
    """Return R's error code `jerr` and the warnings for a path that ended with status `code`."""
    if code == TOO_MANY_PASSES:
        jerr, cause = -point_count - 1, f"no convergence within maxit={options.max_passes} passes"
    elif code == TOO_MANY_COLUMNS:
        jerr = _TOO_MANY_COLUMNS_CODE - point_count - 1
        cause = f"more than pmax={options.max_active} coefficients have been non-zero"
    else:
        return 0, ()
    if point_count == 0:
        raise ValueError(f"{cause} at the first lambda; raise that limit, or the first lambda")
    return jerr, (f"{cause} at lambda number {point_count + 1}; the path ends before it",)
