"""The options, columns and solver input of a Cox model, and the warnings of its fit."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyrstats.formula import ModelData
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.observations import Observations
from pyrstats.row_messages import describe_row
from pyrstats.runtime import parallel_map, warn
from pyrstats.runtime.cost_model import estimate_passes
from pyrstats.validation import suggest_name, validate_bool, validate_integer, validate_number
lazy from pyrstats.models.solver import cox, risk_sets

CONTROL_NAMES = ("eps", "toler_chol", "iter_max", "toler_inf", "timefix")
CHOLESKY_TOLERANCE = 2.0**-39
_TIME_TOLERANCE = 2.0**-26
_PASSES_PER_FIT = 100


@dataclass(frozen=True, eq=False)
class CoxColumns(Columns, kind="pyrstats.CoxColumns"):
    """The columns of a formula that is coded with an intercept, which the baseline absorbs."""

    @property
    def is_formula(self) -> bool:
        return True


def resolve_control(control: Any, overrides: Mapping[str, Any]) -> dict[str, Any]:
    """Return the validated options of `control` and `overrides`, with R's defaults."""
    if control is not None and not isinstance(control, Mapping):
        raise TypeError(f"control must be a mapping from coxph_control, not {control!r}")
    options = {**(control or {}), **overrides}
    for name in options.keys() - CONTROL_NAMES:
        raise TypeError(f"coxph() does not support {name}=.{suggest_name(name, CONTROL_NAMES)}")

    def get_tolerance(name: str, default: float) -> float:
        value = default if options.get(name) is None else options[name]
        return validate_number(name, value, minimum=0, exclusive=True)

    return {
        "eps": (eps := get_tolerance("eps", 1e-9)),
        "toler_chol": get_tolerance("toler_chol", CHOLESKY_TOLERANCE),
        "iter_max": validate_integer("iter_max", options.get("iter_max", 20), minimum=0),
        "toler_inf": get_tolerance("toler_inf", eps**0.5),
        "timefix": validate_bool("timefix", options.get("timefix", True)),
    }


def build_cox_rows(data: ModelData, timefix: bool) -> tuple[CoxColumns, Observations]:
    """Return the columns and rows of `data`, with `y` as start, stop, status and stratum."""
    if not data.design.intercept:
        data = data.with_intercept()
    y = data.response.to_survival(data.rows)
    if not y[:, 2].any():
        raise ValueError(f"{data.response.name} has no events: every time is censored")
    if data.weights is not None and not data.weights.all():
        location = describe_row(data.weights.argmin(), data.rows)
        raise ValueError(f"weights must be positive in a Cox model, but are 0 at {location}")
    if timefix:
        _merge_near_ties(y[:, 1:2] if np.isinf(y[0, 0]) else y[:, :2])
        if (is_empty := y[:, 0] == y[:, 1]).any():
            raise ValueError(
                f"start and stop differ only by rounding error at "
                f"{describe_row(is_empty.argmax(), data.rows)}; remove it, or pass timefix=False"
            )
    columns = CoxColumns(**vars(Columns.from_model_data(data, intercept=False)))
    return columns, Observations.from_model_data(data, None, y, data.weights)


def _merge_near_ties(times: np.ndarray) -> None:
    """Replace, in place, `times` that differ by rounding error with the smallest of them."""
    distinct = np.unique(times)
    is_separate = np.diff(distinct) > _TIME_TOLERANCE * max(1, np.abs(distinct).mean())
    if not is_separate.all():
        retained = distinct[np.r_[True, is_separate]]
        times[:] = retained[retained.searchsorted(times, side="right") - 1]


def compute_stratum_means(x: np.ndarray, strata: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted means of `x`, as columns x strata. `strata` are codes from 0."""
    totals = np.bincount(strata, weights)
    if len(totals) == 1:
        return (weights @ x)[:, None] / totals
    sums = [np.bincount(strata, column * weights) for column in x.T]
    return np.reshape(sums, (x.shape[1], len(totals))) / totals


def build_cox_problem(rows: Observations, ties: str, control: dict[str, Any]) -> cox.CoxProblem:
    index = risk_sets.build_risk_set_index(rows.y)
    weights = np.ones(len(rows.y)) if rows.weights is None else rows.weights
    strata = index.stratum.astype(np.intp)
    means = compute_stratum_means(rows.x, strata, weights)
    columns = np.subtract(rows.x.T, means[:, strata] if strata.any() else means, order="C")
    # Variation in the last digits of a column is rounding error, which must not be scaled up.
    scales = np.maximum(np.abs(columns).mean(axis=1), 1e-6 * np.abs(means).max(axis=1))
    scales[scales == 0] = 1
    columns /= scales[:, None]
    offset = 0.0 if rows.offset is None else rows.offset
    return cox.CoxProblem(columns, scales, index, weights, offset, ties, control)


def warn_if_not_converged(
    problem: cox.CoxProblem, fit: cox.CoxIterations, names: Sequence[str]
) -> None:
    """Warn about a fit whose columns are `names`. As in R, a requested single step is exempt."""
    if (iter_max := problem.control["iter_max"]) <= 1:
        return
    if not fit.converged:
        warn(
            f"coxph did not converge in iter_max={iter_max} iterations; "
            "a coefficient may be infinite"
        )
    elif (indices := cox.find_infinite_coefficients(problem, fit)).size:
        warn(
            f"the log-likelihood converged before {', '.join(names[j] for j in indices)}; "
            "the coefficient may be infinite, and its Wald test and interval are then invalid"
        )


def fit_cox_submodels(
    problem: cox.CoxProblem, columns: Sequence[np.ndarray], names: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the ranks and -2 log-likelihoods of the models on each item of `columns`."""

    def fit_submodel(indices: np.ndarray) -> tuple[cox.CoxIterations, list[str]]:
        fit = cox.fit_cox(problem.with_columns(indices))
        # The arrays with a value per row would otherwise be retained for every submodel.
        initial, final = (item._replace(expected=indices, means=indices) for item in fit[:2])
        return fit._replace(initial=initial, final=final), [names[j] for j in indices]

    seconds = estimate_passes(len(problem.weights) * sum(map(len, columns)), _PASSES_PER_FIT)
    fits = parallel_map(fit_submodel, columns, seconds=seconds)
    for fit, submodel_names in fits:
        warn_if_not_converged(problem, fit, submodel_names)
    ranks = np.array([len(fit.final.factor) for fit, _ in fits], dtype=float)
    return ranks, np.array([-2 * fit.final.loglik for fit, _ in fits])
