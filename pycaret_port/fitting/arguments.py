"""Validate the data and arguments of `train`, and convert them for the model adapters."""

import difflib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pycaret_port.fitting import grids
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import OUTCOME_COLUMN, Method, Sample
from pycaret_port.fitting.outcomes import validate_outcome
from pycaret_port.fitting.preprocessing import fit_scaling
from pycaret_port.fitting.scoring.summaries import check_summary
from pyrstats.formula import Design, ModelData
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import Matrix, Times, get_array
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.syntax.tree import find_variable_names
from pyrstats.runtime import warn
from pyrstats.validation import get_shared_index, resolve_indices, validate_integer

_TRAIN_ARGUMENTS = ("preProcess", "trControl", "tuneGrid", "tuneLength")
_PER_ROW_ARGUMENTS = ("offset", "etastart", "mustart")
_RESERVED_PRED_COLUMNS = {"pred", "obs", "weights", "rowIndex", "Resample"}


def build_model_data(
    source: DataArguments, method: Method, is_scaled: bool
) -> tuple[ModelData, Any]:
    """Return the model data, and the table on which the formula was evaluated."""
    x, y = source.x, source.y
    has_factors = isinstance(x, pd.DataFrame) and any(dtype.kind == "O" for dtype in x.dtypes)
    if has_factors and y is not None and source.data is None and not is_scaled:
        get_shared_index(x=x, y=y)
        if len(y) != len(x):
            raise ValueError(f"y has {len(y)} values, but x has {len(x)} rows")
        table = x.assign(**{OUTCOME_COLUMN: y})
        source = replace(source, x=f"{OUTCOME_COLUMN} ~ .", y=None, data=table)
    data = source.to_model_data(accept_sparse=method.supports_sparse)
    if data.offset is not None:
        raise ValueError("train takes no offset(): caret omits it from fits and predictions")
    if not data.design.column_names:
        raise ValueError(f"the formula {source.x!r} has no predictors")
    if method.requires_formula_intercept and not data.design.intercept:
        raise ValueError(
            "train does not support - 1 in a formula; for method='lm' without an intercept, "
            "use tuneGrid={'intercept': False}"
        )
    if data.weights is not None and not method.supports_weights:
        raise ValueError(f"method {method.name!r} cannot use weights")
    return data, source.data


def build_sample(data: ModelData, method: Method) -> Sample:
    y = validate_outcome(data.response)
    if len(y.values) < 2:
        raise ValueError(f"train needs at least 2 rows; got {len(y.values)}")
    if y.values.min() == y.values.max():
        raise ValueError(f"the outcome {y.name} is constant, so there is nothing to predict")
    if y.levels is None and np.isin(y.values, (y.values.min(), y.values.max())).all():
        warn(
            f"the outcome {y.name} has only two values, but is numeric, so this is a regression; "
            "to classify, give it as text or a Categorical"
        )
    if y.levels is not None:
        if not method.supports_classification:
            raise ValueError(
                f"method {method.name!r} needs a numeric outcome, but {y.name} is categorical; "
                "use 'glm' or 'glmnet'"
            )
        if not (sizes := np.bincount(y.codes, minlength=len(y.levels))).all():
            raise ValueError(
                f"the class {y.levels[sizes.argmin()]!r} of {y.name} has no rows; "
                "drop it with .cat.remove_unused_categories()"
            )
    x = data.x.tocsr() if data.design.sparse else data.x
    return Sample(x, y.values, data.weights, y.classes, data.design.column_names, data.rows)


def check_model_arguments(method: Method, model_arguments: Mapping[str, Any]) -> None:
    for name in model_arguments:
        # R scripts abbreviate these, as in preProc=. control= belongs to glm and glmnet.
        hint = difflib.get_close_matches(name, _TRAIN_ARGUMENTS, n=1, cutoff=0.8)
        if hint and name != "control":
            raise TypeError(f"train has no argument {name!r}. Did you mean {hint[0]!r}?")
        if name in method.parameters:
            raise TypeError(f"{name} is tuned by method {method.name!r}, so pass it in tuneGrid")
        if name in method.reserved_arguments:
            raise TypeError(f"method {method.name!r} sets {name} itself")
        if name in _PER_ROW_ARGUMENTS:
            raise TypeError(f"train takes no {name}: per-row arguments are not resampled")


def resolve_control(control: TrainControl, sample: Sample) -> TrainControl:
    """Validate `control` against `sample`, and return it with unusable options resolved."""
    if not isinstance(control, TrainControl):
        raise TypeError(f"trControl must come from trainControl(); got {type(control).__name__}")
    if control.indexFinal is not None:
        final_rows = resolve_indices("indexFinal", control.indexFinal, len(sample.y))
        control = replace(control, indexFinal=final_rows)
    summary, classes = control.summaryFunction, sample.classes
    if isinstance(summary, str):
        check_summary(summary, len(classes or ()))
        if summary != "defaultSummary" and not control.classProbs:
            raise ValueError(f"{summary} needs trainControl(classProbs=True)")
    if control.classProbs and classes is None:
        warn("cannot compute class probabilities for regression")
        return replace(control, classProbs=False)
    if control.classProbs and (conflicts := _RESERVED_PRED_COLUMNS.intersection(classes or ())):
        raise ValueError(f"with classProbs, no class may be called {min(conflicts)!r}; rename it")
    return control


def build_grid(
    method: Method,
    sample: Sample,
    design: Design,
    steps: list[str],
    control: TrainControl,
    tune_grid: Any,
    length: int | None,
) -> Grid:
    """Return the distinct candidates, sorted by their parameters."""
    if tune_grid is not None:
        if length is not None:
            warn("tuneLength is not used, since tuneGrid lists the candidates")
        grid = grids.convert_tune_grid(tune_grid, list(method.parameters))
        grid = method.validate_grid(grid, sample)
    else:
        length = (1 if control.method == "none" else 3) if length is None else length
        length = validate_integer("tuneLength", length, minimum=1, maximum=grids.MAX_TUNE_LENGTH)
        if steps:
            sample = replace(sample, x=fit_scaling(sample.x, steps, design).apply(sample.x))
        is_random = control.search == "random"
        grid = (method.draw_random_grid if is_random else method.build_default_grid)(sample, length)
    grid = grids.sort_unique(grid)
    if control.method == "none" and (count := grids.count_candidates(grid)) > 1:
        raise ValueError(f"without resampling there must be one candidate, but there are {count}")
    return grid


def count_predictors(data: ModelData, source: Any) -> int:
    """Count the columns that the formula mentions, including removed terms, as caret does."""
    if data.frame is None:
        return len(data.design.column_names)
    names = {name for node in data.frame.terms.nodes[1:] for name in find_variable_names(node)}
    columns = Table({} if source is None else source).names
    return len(names.intersection(columns)) or len(data.design.variables)


def copy_original_variables(data: ModelData, source: Any) -> dict[str, np.ndarray]:
    """Copy the predictors as they were before encoding. Only factors have an integer dtype."""
    if data.design.formula is None:
        columns = () if data.design.sparse else np.array(data.x.T, order="C")
        return dict(zip(data.design.column_names, columns, strict=False))
    table = Table({} if source is None else source)
    variables: dict[str, np.ndarray] = {}
    for name in filter(table.column_indices.__contains__, data.design.data_columns):
        value = data.selection.take_rows(table.get_column(name))
        if isinstance(value, Matrix):
            columns = np.array(value.values.T, order="C") if not data.design.sparse else ()
            variables |= {name + k: v for k, v in zip(value.get_suffixes(), columns, strict=False)}
        elif isinstance(value, Times):
            variables[name] = np.array(value.to_numeric())
        else:
            variables[name] = get_array(value).copy()
    return variables
