"""Linear predictors paired with the observed response, from a fit or from the caller."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.families import get_family, validate_family
from pyglmnet_port.fitting.families.base import GlmnetFamily
from pyglmnet_port.fitting.problem import Outcome
from pyglmnet_port.results.cva_glmnet import AnyFit, resolve_full_fit
from pyglmnet_port.results.named_list import PerLambda
from pyglmnet_port.results.points import select_solutions
from pyglmnet_port.results.prediction import encode_new_rows
from pyrstats.families import Family
from pyrstats.formula import Response
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.finite import require_finite
from pyrstats.row_messages import describe_row
from pyrstats.validation import (
    fill_masked,
    get_shared_index,
    reject_dask,
    suggest_name,
    validate_bool,
    validate_weights,
)

_PREDICTION_ARGUMENTS = ("s", "gamma", "newoffset", "exact")


@dataclass(frozen=True, eq=False)
class AssessmentData:
    """Linear predictors `eta`, of shape points x K x rows, and the observed `response`.

    If `is_single` is set, results have no axis for lambda.
    """

    family: str | Family
    eta: np.ndarray
    response: Response
    labels: list[str] | None
    is_single: bool
    responses: list[str] | None = None  # the classes or responses on the second axis of `eta`
    classes: list[Any] | None = None
    cox_ties: str = "breslow"

    def build_outcome(self, weights: np.ndarray | None = None) -> Outcome:
        """Return the encoded response, after checking it against the shape of `eta`."""
        family = get_family(self.family)
        outcome = family.read_outcome(self._align_response(family), weights)
        response_count = outcome.y.shape[1] if family.is_multiresponse else 1
        if self.eta.shape[1] != response_count:
            raise ValueError(
                f"the predictions are for {self.eta.shape[1]} classes or responses, "
                f"but {self.response.name} has {response_count}"
            )
        return outcome

    def label_by_lambda(self, results: list[Any]) -> Any:
        if self.is_single:
            return results[0]
        labels = self.labels or [str(index + 1) for index in range(len(results))]
        return PerLambda(zip(_make_labels_unique(labels), results, strict=True))

    def _align_response(self, family: GlmnetFamily) -> Response:
        """Return the response in the classes or columns of the fit, even if some are absent."""
        response, names = self.response, self.responses
        if names is None or not (family.accepts_factor or family.is_multiresponse):
            return response
        if response.values.ndim == 2:
            return response.align_columns(names)
        if not (family.has_classes or (family.accepts_factor and response.levels)):
            return response
        return _recode_classes(response.as_factor(), names, self.classes or names)


def _make_labels_unique(labels: list[str]) -> list[str]:
    if len(set(labels)) == len(labels):
        return labels
    return [f"{label}.{index + 1}" for index, label in enumerate(labels)]


def _recode_classes(factor: Response, names: list[str], classes: list[Any]) -> Response:
    class_indices = {label: k for labels in (classes, names) for k, label in enumerate(labels)}
    levels = factor.levels or []
    level_pairs = zip(levels, factor.classes or levels, strict=True)
    mapping = [class_indices.get(name, class_indices.get(label, -1)) for name, label in level_pairs]
    codes = np.array(mapping)[factor.codes]
    if codes.min() < 0:
        unknown = levels[factor.codes[codes.argmin()]]
        raise ValueError(
            f"{factor.name} contains {unknown!r}, which is not among the classes {names}"
        )
    return replace(factor, values=codes.astype(float), levels=names, classes=classes)


def read_response(name: str, value: Any, row_count: int | None = None) -> Response:
    if value is None:
        raise TypeError(f"{name} is missing: pass the true responses")
    response = Response.from_value(name, as_value(value, name))
    if row_count is not None and len(response.values) != row_count:
        raise ValueError(f"{name} has {len(response.values)} rows, but {row_count} are predicted")
    if len(response.values) == 0:
        raise ValueError(f"{name} has no rows")
    require_finite(response.values, name, labeled=value)
    return response


def read_weights(
    weights: Any, row_count: int, newx: Any = None, **row_arguments: Any
) -> np.ndarray | None:
    """Validate the weights of the test rows. A string names a column of `newx`."""
    if isinstance(weights, str) and newx is not None:
        weights = newx[weights]
    get_shared_index(newx=newx, **row_arguments, weights=weights)
    return None if weights is None else validate_weights(weights, row_count)


def build_assessment_data(
    source: Any,
    newx: Any,
    newy: Any,
    family: Any,
    default_family: str,
    arguments: Mapping[str, Any],
) -> AssessmentData:
    """Build the data from `source`, a fit or linear predictors.

    `default_family` applies to linear predictors if `family` is None.
    """
    if isinstance(source, AnyFit):
        assessment_data = _build_from_fit(source, newx, newy, **arguments)
        if family is not None and repr(validate_family(family)) != repr(assessment_data.family):
            raise ValueError(f"family is {family!r}, but the fit's is {assessment_data.family!r}")
        return assessment_data
    if unexpected := [*arguments, *["newx"] * (newx is not None)]:
        raise TypeError(
            f"{unexpected[0]} does not apply to predictions; pass the responses as newy="
        )
    return build_from_predictions(
        source, newy, validate_family(family or default_family), ("object", "newy")
    )


def _build_from_fit(
    source: AnyFit,
    newx: Any,
    newy: Any,
    s: Any = None,
    gamma: Any = None,
    newoffset: Any = None,
    exact: bool = False,
    **data: Any,
) -> AssessmentData:
    if data and not exact:
        name = next(iter(data))
        raise TypeError(f"unexpected argument {name!r}.{suggest_name(name, _PREDICTION_ARGUMENTS)}")
    fit, s, gamma = resolve_full_fit(source, s, gamma)
    path, points = select_solutions(fit, s, gamma, data if validate_bool("exact", exact) else None)
    new_data, offset = encode_new_rows(
        fit, newx, newoffset, newy is None and fit.design.formula is not None
    )
    if new_data.missing_mask.any():
        location = describe_row(new_data.missing_mask.argmax(), new_data.rows)
        raise ValueError(f"newx has an NA at {location}; use na_omit first")
    get_shared_index(newx=newx, newy=newy, newoffset=newoffset)
    response = new_data.response or read_response("newy", newy, new_data.rows.count)
    require_finite(response.values, response.name, labeled=new_data.rows)
    return AssessmentData(
        fit.family,
        path.predict_link(new_data.x, offset),
        response,
        points.labels if all(points.labels) else None,
        points.is_single,
        fit.responses or fit.design.response_levels,
        fit.classes,
        fit.settings.cox_ties,
    )


def build_from_predictions(
    values: Any, y: Any, family: str | Family, names: tuple[str, str]
) -> AssessmentData:
    """Build the data from linear predictors in any shape that `predict` returns.

    `names` are the parameter names of `values` and `y`, for error messages.
    """
    if isinstance(values, Mapping):
        raise TypeError(f"{names[0]} contains predictions for each of {list(values)}; select one")
    reject_dask(names[0], values)
    try:
        eta = np.asarray(fill_masked(values), dtype=float)
    except (TypeError, ValueError) as error:
        raise TypeError(f"{names[0]} must be a glmnet fit or linear predictors") from error
    is_multiresponse = get_family(family).is_multiresponse
    columns = values.columns if isinstance(values, pd.DataFrame) else None
    labels, responses = _get_column_names(columns), None
    if isinstance(columns, pd.MultiIndex):
        responses, labels = (_get_column_names(columns.unique(level)) for level in (0, 1))
        if not columns.equals(pd.MultiIndex.from_product([columns.unique(0), columns.unique(1)])):
            raise ValueError(f"{names[0]} needs the same lambdas, in order, for each response")
        eta = eta.reshape(len(eta), len(columns.unique(0)), -1)
    elif is_multiresponse:
        responses, labels = labels, None
    elif isinstance(values, pd.Series) and isinstance(values.name, str):
        labels = [values.name]
    if eta.ndim - is_multiresponse not in (1, 2):
        raise ValueError(f"{names[0]} has shape {eta.shape}, unlike predictions of {family!r}")
    get_shared_index(**dict(zip(names, (values, y), strict=True)))
    response = read_response(names[1], y, len(eta))
    require_finite(eta.reshape(len(eta), -1), names[0], labeled=values)
    reshaped = eta.reshape(len(eta), eta.shape[1] if is_multiresponse else 1, -1).T
    is_single = eta.ndim - is_multiresponse == 1
    return AssessmentData(
        family, np.ascontiguousarray(reshaped), response, labels, is_single, responses
    )


def _get_column_names(columns: pd.Index | None) -> list[str] | None:
    return None if columns is None or isinstance(columns, pd.RangeIndex) else [*map(str, columns)]
