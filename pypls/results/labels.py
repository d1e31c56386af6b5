"""Labels and R's printed text for arrays with the axes (row, response, model)."""

import functools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_matrix
from pyrstats.results import Serializable
from pyrstats.results.component_tables import set_formatter
from pyrstats.results.pandas_types import RFrame, RSeries
from pyrstats.validation import validate_integer

# `ncomp=` and `comps=`: one number or several, counted from 1.
type ComponentNumbers = int | np.integer | Iterable[int]
type Labels = pd.Index | list[str]
# A Series for one response and a scalar `ncomp` or `comps`, and otherwise a DataFrame.
type LabeledArray = pd.Series | pd.DataFrame


@dataclass(frozen=True, eq=False)
class VariableNames(Serializable, kind="pypls.Names"):
    predictors: list[str]
    responses: list[str]

    @functools.cached_property
    def predictor_index(self) -> pd.Index:
        return pd.Index(self.predictors)

    @functools.cached_property
    def term_index(self) -> pd.Index:
        return pd.Index(["(Intercept)", *self.predictors])


@dataclass(frozen=True)
class ComponentSelection:
    """Models by their number of components, or single components if not `cumulative`.

    If `is_scalar`, the argument was one number rather than a list, and results drop the model axis.
    """

    numbers: list[int]
    is_scalar: bool = False
    cumulative: bool = True

    @staticmethod
    def from_ncomp(
        ncomp: ComponentNumbers | None, fitted_ncomp: int, minimum: int = 1
    ) -> ComponentSelection:
        """Select the models with `ncomp` components; None selects 1 to `fitted_ncomp`."""
        return ComponentSelection(*_validate_numbers("ncomp", ncomp, minimum, fitted_ncomp))

    @staticmethod
    def from_comps(comps: ComponentNumbers | None, fitted_ncomp: int) -> ComponentSelection:
        """Select the single components `comps`; None selects all."""
        return ComponentSelection(*_validate_numbers("comps", comps, 1, fitted_ncomp), False)

    @property
    def indices(self) -> list[int]:
        """The zero-based indices along a component axis."""
        return [number - 1 for number in self.numbers]

    @property
    def titles(self) -> list[str]:
        return (
            format_model_titles(self.numbers)
            if self.cumulative
            else format_component_titles(self.numbers)
        )

    @property
    def index(self) -> pd.Index:
        return _build_model_index(tuple(self.numbers), self.cumulative).view()


def _validate_numbers(name: str, value: Any, minimum: int, maximum: int) -> tuple[list[int], bool]:
    """Return `value` as a list of integers, and whether it is a scalar."""
    if value is None:
        return list(range(1, maximum + 1)), False
    is_scalar = np.ndim(value) == 0
    items = [np.asarray(value).item()] if is_scalar else list(value)
    if not items:
        raise ValueError(f"{name} is empty; pass numbers from {minimum} to {maximum}")
    numbers = [validate_integer(name, item) for item in items]
    if invalid := [number for number in numbers if not minimum <= number <= maximum]:
        raise ValueError(
            f"{name} must be from {minimum} to {maximum}, the number of components "
            f"that were fitted; got {invalid[0]}"
        )
    return numbers, is_scalar


def reject_ncomp_with_comps(ncomp: object, comps: object) -> None:
    if ncomp is not None and comps is not None:
        raise TypeError("pass ncomp (numbers of components) or comps (single components), not both")


@functools.lru_cache(maxsize=64)
def _build_model_index(numbers: tuple[int, ...], cumulative: bool) -> pd.Index:
    return (
        pd.Index(numbers, name="ncomp")
        if cumulative
        else pd.Index(format_component_titles(numbers))
    )


def format_model_titles(numbers: Sequence[int]) -> list[str]:
    return [f"{ncomp} comps" if ncomp else "(Intercept)" for ncomp in numbers]


def format_component_titles(numbers: Sequence[int]) -> list[str]:
    return [f"Comp {number}" for number in numbers]


def make_labeled_array(
    values: np.ndarray, rows: Labels | None, responses: Sequence[str], models: ComponentSelection
) -> LabeledArray:
    """Label `values`, which has the axes (row, response, model), without copying it.

    A single response and a scalar model selection drop their axes.
    """
    flat = values.reshape(len(values), len(responses) * len(models.numbers))
    table: LabeledArray
    if len(responses) == 1 and models.is_scalar:
        table = RSeries(flat[:, 0], index=rows, name=responses[0], copy=False)
    else:
        table = RFrame(flat, index=rows, columns=build_column_index(responses, models), copy=False)
    return set_formatter(table, functools.partial(_format_slices, responses, models))


def build_column_index(responses: Sequence[str], models: ComponentSelection) -> pd.Index:
    if len(responses) == 1:
        return models.index
    if models.is_scalar:
        return pd.Index(responses)
    names = ["response", "ncomp" if models.cumulative else "component"]
    return pd.MultiIndex.from_product([responses, models.index], names=names)


def _format_slices(
    responses: Sequence[str], models: ComponentSelection, values: np.ndarray, rows: list[str]
) -> str:
    cube = values.reshape(len(rows), len(responses), len(models.numbers))
    return "\n".join(
        f", , {title}\n\n{format_matrix(cube[:, :, index], rows, responses)}\n"
        for index, title in enumerate(models.titles)
    )
