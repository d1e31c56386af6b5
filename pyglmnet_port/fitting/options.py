"""Validation of the arguments of `glmnet` other than its data."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.control import Control, resolve_control
from pyrstats.families import Family, FamilyLike
from pyrstats.formula import Design
from pyrstats.results import Serializable
from pyrstats.typing import Selector, VectorLike
from pyrstats.validation import (
    as_float_vector,
    resolve_indices,
    validate_bool,
    validate_choice,
    validate_integer,
    validate_number,
)

_MAX_COLUMNS_FOR_COVARIANCE = 499
_MAX_LAMBDA_COUNT = 100_000

# A scalar for all columns, a value for each column, or values by column name.
type ColumnValues = VectorLike | Mapping[Any, float]


class PathOptions(TypedDict, total=False):
    """The part of `GlmnetArguments` that the functions built on `glmnet` take as keywords."""

    nlambda: int
    lambda_min_ratio: float | None
    standardize: bool
    intercept: bool
    thresh: float | None
    dfmax: int | None
    pmax: int | None
    exclude: Selector | Callable[..., Any] | None
    penalty_factor: ColumnValues | None
    lower_limits: ColumnValues
    upper_limits: ColumnValues
    maxit: int | None
    type_gaussian: str | None
    type_logistic: str
    standardize_response: bool
    type_multinomial: str
    cox_ties: str


class GlmnetArguments(PathOptions, total=False):
    """The caller's unvalidated arguments of `glmnet`, other than its data."""

    family: FamilyLike
    alpha: float
    lambda_: VectorLike | None
    relax: bool
    maxp: int | None
    path: bool
    trace_it: bool | None
    control: Mapping[str, Any] | Control | None


@dataclass(frozen=True, eq=False)
class Settings(Serializable, kind="pyglmnet_port.Settings"):
    """The arguments of `glmnet`. Per-column arguments are None at their defaults."""

    family: str | Family
    alpha: float
    nlambda: int
    lambda_min_ratio: float | None
    lambda_: np.ndarray | None
    standardize: bool
    intercept: bool
    exclude: np.ndarray | None
    penalty_factor: np.ndarray | None
    limits: np.ndarray | None  # 2 x p: lower, upper
    type_gaussian: str
    type_logistic: str
    standardize_response: bool
    type_multinomial: str
    cox_ties: str
    relax: bool
    maxp: int | None
    path: bool
    control: Control

    @property
    def max_point_count(self) -> int:
        """The number of lambdas on a path that does not stop early."""
        return self.nlambda if self.lambda_ is None else len(self.lambda_)


def validate_settings(arguments: GlmnetArguments, design: Design, family: str | Family) -> Settings:
    """Validate the `arguments` of `glmnet` for the columns of `design` and a validated `family`."""
    names = design.column_names
    thresholds = {name: arguments.get(name) for name in ("thresh", "maxit", "dfmax", "pmax")}
    ratio, exclude = arguments["lambda_min_ratio"], arguments["exclude"]
    if ratio is not None:
        ratio = validate_number("lambda_min_ratio", ratio, minimum=0, maximum=1)
        if ratio == 1:
            raise ValueError("lambda_min_ratio must be below 1; got 1")
    mode = arguments["type_gaussian"]
    if mode is None:
        mode = "covariance" if len(names) <= _MAX_COLUMNS_FOR_COVARIANCE else "naive"
    relax = validate_bool("relax", arguments["relax"])
    path = validate_bool("path", arguments["path"])
    maxp = arguments["maxp"]
    if not relax and (path or maxp is not None):
        raise ValueError("maxp and path apply to relaxed fits only; pass relax=True")
    return Settings(
        family=family,
        alpha=validate_number("alpha", arguments["alpha"], minimum=0, maximum=1),
        nlambda=validate_integer(
            "nlambda", arguments["nlambda"], minimum=1, maximum=_MAX_LAMBDA_COUNT
        ),
        lambda_min_ratio=ratio,
        lambda_=None if arguments["lambda_"] is None else _validate_lambdas(arguments["lambda_"]),
        standardize=validate_bool("standardize", arguments["standardize"]),
        intercept=validate_bool("intercept", arguments["intercept"]),
        exclude=None if callable(exclude) else validate_exclude(exclude, design),
        penalty_factor=_validate_penalty_factor(arguments["penalty_factor"], design),
        limits=_validate_limits(arguments["lower_limits"], arguments["upper_limits"], design),
        type_gaussian=validate_choice("type_gaussian", mode, ("covariance", "naive")),
        type_logistic=validate_choice(
            "type_logistic", arguments["type_logistic"], ("Newton", "modified.Newton")
        ),
        standardize_response=validate_bool(
            "standardize_response", arguments["standardize_response"]
        ),
        type_multinomial=validate_choice(
            "type_multinomial", arguments["type_multinomial"], ("ungrouped", "grouped")
        ),
        cox_ties=validate_choice("cox_ties", arguments["cox_ties"], ("breslow", "efron")),
        relax=relax,
        maxp=None if maxp is None else validate_integer("maxp", maxp, minimum=0),
        path=path,
        control=resolve_control(arguments["control"], trace_it=arguments["trace_it"], **thresholds),
    )


def _validate_lambdas(values: Any) -> np.ndarray:
    """Return the penalties `values` in decreasing order."""
    lambdas = np.sort(as_float_vector("lambda_", values))[::-1].copy()
    if len(lambdas) == 0:
        raise ValueError("lambda_ is empty; it needs at least 1 value")
    if lambdas[-1] < 0:
        raise ValueError(f"lambda_ must not be negative; got {lambdas[-1]:g}")
    return lambdas


def validate_exclude(exclude: Any, design: Design) -> np.ndarray | None:
    return None if exclude is None else design.column_labels.resolve_selection("exclude", exclude)


def _broadcast_to_columns(name: str, value: Any, design: Design, default: float) -> np.ndarray:
    """Return one number per column from a scalar, a vector, or a mapping by column name."""
    names = design.column_names
    if isinstance(value, pd.Series) and value.index.dtype.kind not in "iu":
        value = value.to_dict()
    value = design.column_labels.align_values(name, value)
    if isinstance(value, Mapping):
        vector = np.full(len(names), default)
        indices = resolve_indices(name, list(value), len(names), names)
        vector[indices] = as_float_vector(name, list(value.values()), finite=False)
    else:
        vector = as_float_vector(name, value, finite=False)
    if len(vector) not in (1, len(names)):
        raise ValueError(f"{name} has {len(vector)} values, but x has {len(names)} columns")
    if np.isnan(vector).any():
        raise ValueError(f"{name} has NA at position {np.isnan(vector).argmax()}")
    return np.resize(vector, len(names))


def _validate_penalty_factor(value: Any, design: Design) -> np.ndarray | None:
    if value is None:
        return None
    factor = _broadcast_to_columns("penalty_factor", value, design, 1.0)
    if factor.min() < 0:
        raise ValueError(f"penalty_factor must not be negative; got {factor.min():g}")
    if not factor.any():
        raise ValueError("penalty_factor is 0 for every column; for no penalty, use lambda_=0")
    return factor


def _validate_limits(lower: Any, upper: Any, design: Design) -> np.ndarray | None:
    if type(lower) is type(upper) is float and (lower, upper) == (-np.inf, np.inf):
        return None
    lower = _broadcast_to_columns("lower_limits", lower, design, -np.inf)
    upper = _broadcast_to_columns("upper_limits", upper, design, np.inf)
    if lower.max() > 0:
        raise ValueError(f"lower_limits must not be above 0; got {lower.max():g}")
    if upper.min() < 0:
        raise ValueError(f"upper_limits must not be below 0; got {upper.min():g}")
    return np.array([lower, upper])
