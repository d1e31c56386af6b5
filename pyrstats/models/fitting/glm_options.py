"""Validation of the stopping rule and the initial values of `glm`."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from pyrstats.families import Family
from pyrstats.formula import ModelData
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.models.solver.irls import GlmControl
from pyrstats.validation import as_float_vector, validate_bool, validate_integer, validate_number


def resolve_control(
    control: GlmControl | Mapping[str, Any] | None, overrides: Mapping[str, Any]
) -> GlmControl:
    """Return `control` with the settings in `overrides`, and defaults for those in neither."""
    defaults = vars(GlmControl())
    settings = {**defaults, **(vars(control) if isinstance(control, GlmControl) else control or {})}
    settings |= overrides
    if unknown := settings.keys() - defaults.keys():
        raise TypeError(f"glm() got an unexpected keyword argument {min(unknown)!r}")
    return GlmControl(
        validate_number("epsilon", settings["epsilon"], minimum=0, exclusive=True),
        validate_integer("maxit", settings["maxit"], minimum=1),
        validate_bool("trace", settings["trace"]),
    )


def resolve_initial_values(
    model: ModelData,
    names: list[str],
    family: Family,
    start: Any = None,
    etastart: Any = None,
    mustart: Any = None,
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Return the initial coefficients of the columns `names`, and the initial linear predictor."""
    if start is not None:
        aligned = ColumnLabels(names, len(names)).align_values("start", start)
        start = as_float_vector("start", aligned, len(names))
    model.require_input_index(etastart=etastart, mustart=mustart)
    if etastart is None and (mustart is None or start is not None):
        return start, None
    name, argument = ("mustart", mustart) if etastart is None else ("etastart", etastart)
    values = as_float_vector(name, argument, model.input_row_count, finite=False)
    values = values if model.row_indices is None else values[model.row_indices]
    with np.errstate(all="ignore"):
        return start, family.linkfun(values) if etastart is None else values
