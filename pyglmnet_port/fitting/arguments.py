"""Convert the arguments of a call to a validated problem and its settings."""

import dataclasses
import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyglmnet_port.fitting.families import get_family, validate_family_arguments
from pyglmnet_port.fitting.families.base import GlmnetFamily
from pyglmnet_port.fitting.options import (
    GlmnetArguments,
    Settings,
    validate_exclude,
    validate_settings,
)
from pyglmnet_port.fitting.problem import Problem
from pyrstats.formula import ModelData
from pyrstats.formula.data.column_labels import reject_permuted_columns
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.runtime import cost_model

DATA_ARGUMENTS = tuple(field.name for field in dataclasses.fields(DataArguments))


@dataclass(frozen=True, eq=False)
class Inputs:
    """The validated arguments. `exclude_function` is a callable `exclude`, called for each fold."""

    data: ModelData
    problem: Problem
    settings: Settings
    exclude_function: Callable[..., Any] | None = None
    omitted_count: int = 0

    @property
    def family(self) -> GlmnetFamily:
        return get_family(self.settings.family)

    def with_settings(self, **changes: Any) -> Inputs:
        """Return a copy with `changes` applied to the settings."""
        return dataclasses.replace(self, settings=dataclasses.replace(self.settings, **changes))

    def apply_exclude_function(self, settings: Settings, rows: np.ndarray | slice) -> Settings:
        """Return `settings` with the columns that `exclude_function` selects on `rows` excluded."""
        assert self.exclude_function is not None
        available = {"y": self.data.response.values, "weights": self.problem.outcome.weights}
        parameters = inspect.signature(self.exclude_function).parameters
        keywords = {
            name: values[rows].copy() for name, values in available.items() if name in parameters
        }
        excluded = self.exclude_function(self.problem.x[rows].copy(), **keywords)
        return dataclasses.replace(settings, exclude=validate_exclude(excluded, self.data.design))


def read_inputs(source: DataArguments, arguments: GlmnetArguments) -> Inputs:
    """Validate the data and the other `arguments` of `glmnet`, of which none may be missing."""
    data = source.to_model_data(check_finite=False)
    if not data.design.column_names:
        raise ValueError(f"the formula {source.x!r} has no predictors")
    family = validate_family_arguments(arguments)
    inputs = build_inputs(data, validate_settings(arguments, data.design, family))
    reject_permuted_columns("offset", source.offset, inputs.problem.outcome.names)
    if not callable(arguments["exclude"]):
        return inputs
    data.require_finite()
    inputs = dataclasses.replace(inputs, exclude_function=arguments["exclude"])
    settings = inputs.apply_exclude_function(inputs.settings, slice(None))
    return dataclasses.replace(inputs, settings=settings)


def build_inputs(data: ModelData, settings: Settings) -> Inputs:
    """Read the response of `data` for the family of `settings`, and combine them."""
    if not isinstance(data.x, np.ndarray):
        data.require_finite()
    family = get_family(settings.family)
    outcome = family.read_outcome(data.response, data.weights, data.offset, data.rows)
    problem = Problem(data.x, outcome, data.design.column_names, data.rows)
    return Inputs(data, problem, settings, omitted_count=data.omitted.count)


def estimate_fit_seconds(problem: Problem, settings: Settings) -> float:
    """Estimate the compiled run time of one path, to decide whether to use threads."""
    (n, p), family = problem.x.shape, get_family(settings.family)
    uses_moments = family.should_use_moments(problem, settings, has_folds=False)
    entry_count, pass_count = (p * p, 100) if uses_moments else (problem.entry_count + n, 50)
    return cost_model.estimate_passes(entry_count, pass_count * (5 if settings.relax else 1))
