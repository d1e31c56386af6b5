"""Conversion of model data to the arrays that the solvers take."""

import numpy as np

from pyrstats.families import Family, validate_family_response
from pyrstats.formula import ModelData
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.observations import Observations
from pyrstats.models.solver.irls import GlmControl, GlmProblem, GlmSolution, fit_glm


def validate_single_response(data: ModelData) -> np.ndarray:
    """Return the response of `data` as a numeric vector."""
    y = data.response.to_numeric()
    if y.ndim > 1:
        raise ValueError(f"the response {data.response.name} must be one column, not {y.shape[1]}")
    return y


def build_glm_problem(
    data: ModelData, columns: Columns, family: Family, control: GlmControl
) -> tuple[Observations, GlmProblem]:
    """Validate the response of `data` for `family`, and return the rows and the solver input."""
    observed = data.response
    is_factor = observed.kind == "factor"
    values = observed.values if is_factor else observed.to_numeric()
    response = validate_family_response(
        family, values, data.weights, observed.levels if is_factor else None
    )
    if not response.weights.any():
        raise ValueError("the response has 0 trials in every row; at least one must be positive")
    rows = Observations.from_model_data(
        data, columns.selected_indices, response.y, response.weights
    )
    return rows, GlmProblem(rows.x, columns.intercept, response, rows.offset, family, control)


def compute_null_deviance(problem: GlmProblem, fit: GlmSolution) -> float:
    """Return the deviance of the model with only the intercept and offset of `problem`."""
    y, weights = problem.response[:2]
    if problem.intercept and problem.offset is not None:
        return fit_glm(problem.with_columns(np.array([0])), etastart=fit.eta).deviance
    with np.errstate(all="ignore"):
        if problem.intercept:
            return problem.compute_deviance(np.full_like(y, weights @ y / weights.sum()))
        offset = np.zeros_like(y) if problem.offset is None else problem.offset
        return problem.compute_deviance(problem.family.linkinv(offset))


def print_iteration(iteration: int, deviance: float) -> None:
    """Print the line that `glm(trace=True)` shows for each iteration."""
    print(f"Deviance = {deviance:.7g} Iterations - {iteration}")
