"""Cross-validation of a glm, as in R's boot package (Davison and Hinkley 1997, section 6.4.1)."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from pyrstats.families import FamilyResponse, gaussian
from pyrstats.formula import ModelData
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.selection.candidates import get_rank_tolerance
from pyrstats.models.cross_validation import CostFunction, CrossValidator, compute_cost
from pyrstats.models.fitting.observations import DataSource
from pyrstats.models.results.cv_glm import CvGlm
from pyrstats.models.results.diagnostics import compute_leverage
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.results.prediction import PredictionRows
from pyrstats.models.results.refitting import DATA_MISMATCH_MESSAGE, validate_fitted_data
from pyrstats.models.solver.irls import GlmControl, GlmProblem
from pyrstats.results import format_call
from pyrstats.rng import sample_int
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import MatrixLike, TableLike
from pyrstats.validation import validate_integer

# Bases that depend on the rows, but as main effects always span the same space.
_SPAN_INVARIANT_PREFIXES = ("poly(", "scale(")


def cv_glm(
    data: TableLike | MatrixLike,
    glmfit: Model,
    cost: CostFunction | None = None,
    K: int | None = None,
    *,
    n_jobs: int | None = None,
) -> CvGlm:
    """Estimate the prediction error by K-fold cross-validation, with R's folds after `set_seed`.

    Parameters
    ----------
    data : DataFrame, mapping or array-like
        The rows that the model was fitted to, in the same order.
    glmfit : Glm or Lm
        The fitted model.
    cost : callable, optional
        A function of the observed and predicted arrays. By default, the mean squared error.
    K : int, optional
        The number of folds. By default leave-one-out, in closed form for a linear model.
    n_jobs : int, optional
        The maximum number of threads. By default, that of `options`.

    Returns
    -------
    CvGlm
        The raw and bias-corrected estimates, as `delta`.

    Examples
    --------
    >>> from pyrstats import cv_glm, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> cv_glm(credit, fit).delta.round()
    array([27595., 27594.])
    """
    call = format_call(cv_glm, data=data, glmfit=glmfit, cost=cost, K=K, n_jobs=n_jobs)
    n = len(validate_model("cv_glm", glmfit).fitted_rows.y)
    if cost is not None and not callable(cost):
        raise TypeError(f"cost must be a function of observed and predicted values; got {cost!r}")
    K = _resolve_fold_count(n, K)
    with thread_budget(n_jobs):
        validator = _build_validator(glmfit, data)
        held_out_cost, full_cost = validator.compute_costs(sample_int(K * -(-n // K), n) % K, cost)
        means = validator.compute_means(glmfit.coefficient_array)
        apparent_cost = compute_cost(cost, glmfit.fitted_rows.y, means)
    return CvGlm(call, K, np.array([held_out_cost, held_out_cost + apparent_cost - full_cost]))


def _build_validator(fit: Model, data: Any) -> CrossValidator:
    """Check that `data` reproduces the rows of `fit`, and collect what the folds need."""
    rows, refit, encodes_each_fold = fit.fitted_rows, None, False
    if rows.row_indices is not None:
        raise ValueError(
            "glmfit omitted rows, because of NAs or subset=; fit it to exactly the rows to "
            "cross-validate, such as na_omit(data)"
        )
    if fit.columns.is_formula:
        source, model = validate_fitted_data(fit, data)
        refit = partial(_refit_formula, fit, source, model.frame and model.frame.offset)
        encodes_each_fold = _has_row_dependent_span(model)
    else:
        offset = rows.offset if fit.columns.has_offset_argument else None
        if not rows.has_same_values(replace(rows, x=fit.columns.encode_new_data(data, offset).x)):
            raise ValueError(DATA_MISMATCH_MESSAGE)
    return CrossValidator(
        _build_problem(fit),
        fit.solution,
        fit.coefficient_array,
        get_rank_tolerance(fit),
        partial(compute_leverage, fit),
        refit,
        encodes_each_fold,
    )


def _refit_formula(fit: Model, source: DataSource, offset: Any, held_out: np.ndarray) -> np.ndarray:
    """Refit without the rows `held_out`, and return the linear predictor of all rows."""
    training = source.take(np.delete(np.arange(len(fit.fitted_rows.x)), held_out))
    fold_fit = fit.refit(training.build_model_data(fit.design.expanded_formula), fit.call)
    return PredictionRows.from_newdata(fold_fit, source.data, offset).compute_eta()


def _resolve_fold_count(n: int, K: int | None) -> int:
    """Return the fold count nearest to `K` that splits `n` rows about equally."""
    requested = validate_integer("K", n if K is None else K, minimum=2, maximum=n)
    balanced_counts = np.rint(n / np.arange(1, n // 2 + 1))
    nearest = int(balanced_counts[np.abs(balanced_counts - requested).argmin()])
    if nearest != requested:
        warn(f"'K' has been set to {nearest}")
    return nearest


def _build_problem(fit: Model) -> GlmProblem:
    if isinstance(fit, Glm):
        return fit.problem
    rows = fit.fitted_rows
    weights = np.ones_like(rows.y) if rows.weights is None else rows.weights
    response = FamilyResponse(rows.y, weights, None, rows.y)
    return GlmProblem(
        rows.x, fit.columns.intercept, response, rows.offset, gaussian(), GlmControl()
    )


def _has_row_dependent_span(data: ModelData) -> bool:
    """Return whether a term such as `bs(x, df=6)` spans a different space on other rows."""
    design = data.design
    interacting = {name for term in design.term_variables if len(term) > 1 for name in term}
    invariant = set(design.term_labels) - interacting if design.intercept else set()
    invariant = {label for label in invariant if label.startswith(_SPAN_INVARIANT_PREFIXES)}
    return data.frame is not None and not invariant.issuperset(data.frame.cross_row_calls)
