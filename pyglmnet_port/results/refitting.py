"""Fitting validated inputs, and refitting a path from data that the caller passes again."""

import dataclasses
from collections.abc import Callable, Mapping
from typing import Any, TypedDict

import numpy as np

from pyglmnet_port.fitting.arguments import (
    DATA_ARGUMENTS,
    Inputs,
    build_inputs,
    estimate_fit_seconds,
)
from pyglmnet_port.fitting.problem import TrainingData, TrainingRows
from pyglmnet_port.fitting.relaxation import fit_with_refits
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.results.path_fit import PathFit
from pyrstats.formula.data.column_labels import reject_permuted_columns
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.formulaic_input import is_two_sided
from pyrstats.rng import rnorm
from pyrstats.runtime import run_interruptibly, thread_budget, warn
from pyrstats.typing import Contrasts, Environment, MatrixLike, RowValues, Selector, TableLike
from pyrstats.validation import suggest_name

_MIN_CLASS_SIZE = 8
_SEPARATION_DEV_RATIO = 0.999
# Tolerances of the deviance, as fractions of the explained and of the null deviance.
_EXPLAINED_TOLERANCE, _NULL_TOLERANCE = 1e-4, 1e-6


class ModelFrameOptions(TypedDict, total=False):
    """The keyword arguments that select the rows and encode the columns."""

    subset: Selector | None
    na_action: str | Callable[..., Any] | None
    contrasts: Contrasts | None
    env: Environment | None
    sparse: bool


class UnweightedRefitData(ModelFrameOptions, total=False):
    """`RefitData` without `x` and `weights`, which some functions have in their signatures."""

    y: MatrixLike | None
    data: TableLike | None
    offset: RowValues | None


class RefitResponseData(UnweightedRefitData, total=False):
    """`RefitData` without `x`."""

    weights: RowValues | None


class RefitData(RefitResponseData, total=False):
    """The training data of a fit, as the keyword arguments of a function that refits it."""

    x: MatrixLike | None


def build_training_data(inputs: Inputs) -> TrainingData:
    problem = inputs.problem
    if inputs.family.should_use_moments(problem, inputs.settings, has_folds=False):
        return problem.compute_moments()
    return TrainingRows(problem)


def fit_full_path(inputs: Inputs, training: TrainingData | None = None) -> Path:
    """Fit the path on all rows, and emit the solver's and the class-size warnings."""
    problem, settings = inputs.problem, inputs.settings
    seconds, p = estimate_fit_seconds(problem, settings), problem.x.shape[1]
    full_data = training or build_training_data(inputs)
    # A small problem must be interruptible too, in case it runs for all `maxit` passes.
    max_seconds = seconds * settings.control.maxit / 1000
    path = run_interruptibly(
        lambda: fit_with_refits(full_data, settings, p, seconds), seconds=max_seconds
    )
    advance_random_stream(inputs)
    for message in (*path.warnings, *_collect_class_warnings(inputs, path)):
        warn(message)
    return path


def advance_random_stream(inputs: Inputs, fit_count: int = 1) -> None:
    """Draw a normal variate per column for each relaxed fit, as R does, so later draws match."""
    if inputs.settings.relax:
        rnorm(fit_count * inputs.problem.x.shape[1])


def _collect_class_warnings(inputs: Inputs, path: Path) -> list[str]:
    outcome, family, messages = inputs.problem.outcome, inputs.settings.family, []
    if outcome.has_counts or not (outcome.classes or getattr(family, "is_binomial", False)):
        return []
    class_sizes = (outcome.weights > 0) @ outcome.y
    if outcome.classes and class_sizes.min() < _MIN_CLASS_SIZE:
        label = outcome.classes[class_sizes.argmin()]
        messages.append(
            f"class {label!r} has only {class_sizes.min():g} rows, so the fit is unsteady"
        )
    # With more columns than rows, separation is expected, and the penalty bounds the solution.
    is_wide = len(outcome.y) <= inputs.problem.x.shape[1]
    is_separated = path.dev_ratio[-1] > _SEPARATION_DEV_RATIO and np.isin(outcome.y, (0, 1)).all()
    if is_separated and (path.lambdas[-1] == 0 or not is_wide):
        messages.append(
            "the classes are perfectly separated, so coefficients keep growing as lambda falls"
        )
    return messages


def validate_refit_arguments(data: Mapping[str, Any], caller: str) -> None:
    for name in data:
        if name not in DATA_ARGUMENTS:
            raise TypeError(
                f"{caller} takes {', '.join(DATA_ARGUMENTS)}, not {name!r}: the fit stores its "
                f"other arguments.{suggest_name(name, DATA_ARGUMENTS)}"
            )


def rebuild_inputs(fit: PathFit, data: Mapping[str, Any], caller: str) -> Inputs:
    """Rebuild the inputs of `fit` from `data`. `caller` is the name to use in error messages."""
    validate_refit_arguments(data, caller)
    design = fit.design
    required = ["x", "y"] if design.formula is None or "y" in data else ["data"]
    required = ["x"] if is_two_sided(data.get("x")) else required
    required += ["weights"] * fit.weighted + ["offset"] * fit.offset
    if missing := [name for name in required if data.get(name) is None]:
        raise ValueError(f"{caller} needs the data of the fit again: pass {', '.join(missing)}")
    stored = DataArguments(design.formula)
    if "data" in required:
        contrasts: Any = design.contrasts or None
        stored.env, stored.sparse, stored.contrasts = design.env, design.sparse, contrasts
    refit_data = dataclasses.replace(stored, **data).to_model_data()
    if refit_data.x.shape != (fit.nobs, len(design.column_names)):
        raise ValueError(
            f"{caller} needs the {fit.nobs} x {len(design.column_names)} data of the fit; "
            f"got {refit_data.x.shape[0]} x {refit_data.x.shape[1]}"
        )
    if design.column_labels.find_indices(refit_data.design.column_labels, "x") is not None:
        raise ValueError(f"{caller} needs the columns of the fit, in the same order")
    reject_permuted_columns("offset", data.get("offset"), fit.responses)
    inputs = build_inputs(refit_data, fit.settings)
    _check_deviance(fit, inputs, caller)
    return inputs


def _check_deviance(fit: PathFit, inputs: Inputs, caller: str) -> None:
    """Raise unless the last solution of `fit` has its stored deviance on `inputs`."""
    last = fit.path.take(np.array([-1]))
    actual, expected = _compute_deviance(last, inputs), (1 - last.dev_ratio[0]) * last.nulldev
    tolerance = _EXPLAINED_TOLERANCE * abs(last.dev_ratio[0]) + _NULL_TOLERANCE
    if not abs(actual - expected) <= tolerance * abs(last.nulldev):
        raise ValueError(
            f"{caller} needs the x, response, weights and offset of the fit; got others: the "
            f"deviance at the last lambda is {actual:.6g}, but was {expected:.6g} in the fit"
        )


def _compute_deviance(solution: Path, inputs: Inputs) -> float:
    outcome = inputs.problem.outcome
    eta, rows = solution.predict_link(inputs.problem.x, outcome.offset), outcome.weights > 0
    return inputs.family.compute_path_deviance(outcome.take(rows), eta[:, :, rows], inputs.settings)


def fit_exact_path(fit: PathFit, lambdas: np.ndarray, data: Mapping[str, Any]) -> Path:
    """Return the path of `fit`, refitted from `data` if it lacks any of `lambdas`."""
    if np.isin(lambdas, fit.path.lambdas).all():
        return fit.path
    inputs = rebuild_inputs(fit, data, "exact=True")
    merged = np.union1d(lambdas, fit.path.lambdas)[::-1].copy()
    with thread_budget():
        path = fit_full_path(inputs.with_settings(lambda_=merged))
    if not np.isclose(path.nulldev, fit.path.nulldev, rtol=1e-5, atol=0):
        raise ValueError("exact=True needs the response, weights and offset of the fit; got others")
    return path
