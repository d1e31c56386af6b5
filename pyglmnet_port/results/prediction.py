"""Coefficients and predictions of a fit, with R's labels."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.families.base import validate_offset
from pyglmnet_port.fitting.measures import predict_class_indices
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.results.named_list import NamedList
from pyglmnet_port.results.path_fit import PathFit
from pyglmnet_port.results.points import (
    PathPoints,
    format_gamma_label,
    resolve_gammas,
    resolve_points,
)
from pyglmnet_port.results.refitting import fit_exact_path, validate_refit_arguments
from pyrstats.formula import NewData
from pyrstats.formula.data.column_labels import reject_permuted_columns
from pyrstats.results import make_labeled_column, make_labeled_matrix, make_sparse_coefficients
from pyrstats.validation import (
    fill_masked,
    get_shared_index,
    reject_dask,
    validate_bool,
    validate_choice,
)

# The dimensions depend on `s`, `type`, `gamma` and the family; `Any` stands for a dict or array.
type Prediction = pd.Series | pd.DataFrame | Any

_PREDICTION_TYPES = ("link", "response", "coefficients", "nonzero", "class")


def predict_path(
    fit: PathFit,
    newx: Any,
    s: Any,
    type: str,
    exact: bool,
    newoffset: Any,
    gamma: Any,
    data: Mapping[str, Any],
) -> Any:
    """Implement `Glmnet.predict`, whose docstring describes the parameters."""
    type = validate_choice("type", type, _PREDICTION_TYPES)
    points, path = resolve_points(fit, s), fit.path
    if validate_bool("exact", exact):
        validate_refit_arguments(data, "exact=True")
        path = path if points.lambdas is None else fit_exact_path(fit, points.lambdas, data)
    elif data:
        raise TypeError(
            f"unexpected argument {next(iter(data))!r}; training data requires exact=True"
        )
    gammas = resolve_gammas(fit, gamma)
    paths = [path.blend_relaxed(value) for value in gammas]
    if points.lambdas is not None:
        paths = [solutions.interpolate_at_lambdas(points.lambdas) for solutions in paths]
    if type == "coefficients":
        results = [_label_coefficients(fit, solutions, points) for solutions in paths]
    elif type == "nonzero":
        results = [_find_nonzero_columns(fit, solutions, points) for solutions in paths]
    else:
        new_data, offset = encode_new_rows(fit, newx, newoffset)
        results = [
            _label_predictions(
                fit, solutions.predict_link(new_data.x, offset), new_data, points, type
            )
            for solutions in paths
        ]
    if gamma is None or np.ndim(gamma) == 0:
        return results[0]
    return NamedList(zip(map(format_gamma_label, gammas), results, strict=True))


def encode_new_rows(
    fit: PathFit, newx: Any, newoffset: Any, needs_response: bool = False
) -> tuple[NewData, np.ndarray | None]:
    """Encode `newx` in the columns of `fit`. Also return its total offset, as rows x K."""
    if newx is None:
        raise TypeError("newx is missing: a glmnet fit does not keep its rows")
    new_data = fit.design.encode_new_data(newx, "newx", needs_response)
    response_count = fit.path.intercepts.shape[1]
    offset = None if new_data.offset is None else np.column_stack([new_data.offset])
    if newoffset is None:
        if fit.offset:
            raise ValueError("the fit was given an offset, so newoffset is needed")
        return new_data, offset
    if not fit.offset:
        raise ValueError("newoffset does not apply: the fit was not given offset=")
    if isinstance(newoffset, str) and fit.design.formula is not None:
        newoffset = newx[newoffset]
    reject_dask("newoffset", newoffset)
    get_shared_index(newx=newx, newoffset=newoffset)
    reject_permuted_columns("newoffset", newoffset, fit.responses)
    argument_offset = validate_offset(
        "newoffset", np.array(fill_masked(newoffset), dtype=float, ndmin=1), response_count
    )
    if len(argument_offset) != new_data.rows.count:
        raise ValueError(
            f"newoffset has {len(argument_offset)} rows, but newx has {new_data.rows.count}"
        )
    return new_data, argument_offset if offset is None else argument_offset + offset


def _label_by_response(fit: PathFit, results: list[Any]) -> Any:
    return NamedList(zip(fit.responses or (), results, strict=True))


def _label_coefficients(fit: PathFit, path: Path, points: PathPoints) -> Any:
    (rows, point_index), tables = fit._label_indexes, []
    intercept_count = 0 if fit._family.is_survival else 1
    for k in range(path.intercepts.shape[1]):
        values = np.zeros((len(rows), len(path.lambdas)))
        values[:intercept_count] = path.intercepts[:, k]
        values[path.columns + intercept_count] = path.coefficients[:, k].T
        if points.is_single:
            tables.append(make_sparse_coefficients(values[:, 0], rows.view(), points.labels[0]))
        else:
            columns = point_index.view() if points.lambdas is None else points.labels
            tables.append(make_sparse_coefficients(values, rows.view(), columns))
    return _label_by_response(fit, tables) if fit.is_multiresponse else tables[0]


def _find_nonzero_columns(fit: PathFit, path: Path, points: PathPoints) -> Any:
    def find_indices(nonzero_mask: np.ndarray) -> Any:
        indices = [path.columns[mask] for mask in nonzero_mask]
        return (
            indices[0] if points.is_single else NamedList(zip(points.labels, indices, strict=True))
        )

    if fit.is_multiresponse and not fit.grouped:
        return _label_by_response(
            fit, list(map(find_indices, path.coefficients.transpose(1, 0, 2) != 0))
        )
    return find_indices(path.nonzero)


def _label_predictions(
    fit: PathFit, eta: np.ndarray, new_data: NewData, points: PathPoints, type: str
) -> Any:
    eta[:, :, new_data.missing_mask] = np.nan
    if type == "class":
        values = _predict_classes(fit, eta)[:, None]
    else:
        values = eta if type == "link" else fit._family.compute_mean(eta)
    rows = new_data.index if new_data.rows.labels or fit.design.formula is not None else None
    responses = fit.responses if fit.is_multiresponse and type != "class" else None
    return label_row_values(values, rows, responses, points)


def label_row_values(
    values: np.ndarray, rows: Any, responses: list[str] | None, points: PathPoints
) -> Any:
    """Convert `values`, of shape points x K x rows, to a labeled Series or DataFrame."""
    if responses is None:
        if points.is_single:
            return make_labeled_column(values[0, 0], rows, points.labels[0])
        return make_labeled_matrix(values[:, 0].T, rows, points.labels)
    if points.is_single:
        return make_labeled_matrix(values[0].T, rows, responses)
    columns = pd.MultiIndex.from_product([responses, points.labels])
    return make_labeled_matrix(values.transpose(1, 0, 2).reshape(len(columns), -1).T, rows, columns)


def _predict_classes(fit: PathFit, eta: np.ndarray) -> np.ndarray:
    if fit.classes is None:
        raise ValueError('type="class" is for the "binomial" and "multinomial" families')
    missing_mask = np.isnan(eta).any(axis=1)
    is_numeric = not missing_mask.any() and all(
        isinstance(label, int | float) for label in fit.classes
    )
    labels = np.array(fit.classes, dtype=None if is_numeric else object)[predict_class_indices(eta)]
    if missing_mask.any():
        labels[missing_mask] = np.nan
    return labels
