"""`powerTransform`: powers that make responses normal, as in R's car package."""

from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula.matrices import as_predictor_matrix
from pyrstats.models.api.regression import lm
from pyrstats.models.fitting.observations import NaAction
from pyrstats.models.results.design_basis import compute_design_basis
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.mlm import Mlm
from pyrstats.models.results.power_transform import PowerTransform
from pyrstats.models.solver.power_estimation import PowerFamily, PowerLikelihood
from pyrstats.results import Result
from pyrstats.runtime import limit_blas
from pyrstats.typing import MatrixLike, RowValues, Selector, TableLike
from pyrstats.validation import check_finite, validate_choice


@limit_blas
def powerTransform(
    object: Lm | Mlm | str | MatrixLike,
    data: TableLike | None = None,
    subset: Selector | None = None,
    weights: RowValues | None = None,
    na_action: NaAction | None = None,
    family: str = "bcPower",
) -> PowerTransform:
    """Estimate the powers that make variables normal, or the residuals of their regression.

    Parameters
    ----------
    object : Lm, Mlm, str or array-like
        A fitted model or its formula, or a vector or columns, whose rows with an NA are omitted.
    data : DataFrame or mapping, optional
        The variables of a formula.
    subset, weights, na_action : optional
        For a formula, as in `lm`.
    family : {"bcPower", "yjPower"}, default "bcPower"
        Box and Cox's family, for positive values, or Yeo and Johnson's, for any values.

    Returns
    -------
    PowerTransform
        The maximum-likelihood powers. `summary` adds intervals and tests.

    Examples
    --------
    >>> from pyrstats import datasets, lm, powerTransform
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> powerTransform(fit).lambda_.round(3).tolist()
    [-0.116]
    """
    family = validate_choice("family", family, ("bcPower", "yjPower"))
    arguments: dict[str, Any] = {
        "data": data,
        "subset": subset,
        "weights": weights,
        "na_action": na_action,
    }
    if isinstance(object, str):
        object = lm(object, **arguments)
    elif unused := [name for name, value in arguments.items() if value is not None]:
        raise ValueError(f"{unused[0]}= requires a formula as object")
    extract = _extract_model if isinstance(object, Result) else _extract_columns
    responses, names, basis, root_weights, has_intercept = extract(object)
    if len(basis) <= basis.shape[1] + len(names):
        raise ValueError(f"{len(basis)} rows are too few for {len(names)} powers and the model")
    for name, y in zip(names, responses, strict=True):
        if family == "bcPower" and y.min() <= 0:
            raise ValueError(f"{name} must be strictly positive; got {y.min():g}. See 'yjPower'")
        if y.min() == y.max():
            raise ValueError(f"{name} is constant")
    families = [PowerFamily(y, family, has_intercept) for y in responses]
    likelihood = PowerLikelihood(families, basis, root_weights)
    null_values = np.array([likelihood.evaluate(np.full(len(names), power)) for power in (0, 1)])
    try:
        powers, value, hessian = likelihood.minimize()
    except np.linalg.LinAlgError:
        raise ValueError(f"the transformations of {names} are linearly dependent") from None
    return PowerTransform(family, names, powers, value, hessian, 2 * (null_values - value))


type _Inputs = tuple[list[np.ndarray], list[str], np.ndarray, np.ndarray, bool]


def _extract_model(fit: Any) -> _Inputs:
    """Return the responses, their names, the weighted basis, the root weights and the intercept."""
    if not isinstance(fit, Lm | Mlm):
        raise TypeError(f"powerTransform() needs an lm, not a {type(fit).__name__}")
    models, names = (fit.submodels, fit.responses) if isinstance(fit, Mlm) else ([fit], [""])
    rows = models[0].fitted_rows
    if rows.offset is not None:
        raise ValueError("powerTransform() does not support a model with an offset")
    mask = rows.positive_weight_mask
    root_weights = np.ones(len(mask)) if rows.weights is None else np.sqrt(rows.weights[mask])
    basis = compute_design_basis(models[0])[mask] * root_weights[:, None]
    responses = [model.fitted_rows.y[mask] for model in models]
    return responses, _fill_names(names), basis, root_weights, models[0].columns.intercept


def _extract_columns(columns: Any) -> _Inputs:
    """Return the values of `_extract_model` for the regression of `columns` on an intercept."""
    matrix = as_predictor_matrix(columns, "object")
    if not isinstance(matrix.values, np.ndarray) or matrix.values.size == 0:
        raise ValueError("object must be a dense vector or matrix with at least one value")
    values = matrix.values[~np.isnan(matrix.values).any(axis=1)]
    names = [columns.name] if isinstance(columns, pd.Series) else matrix.names
    names = _fill_names(names or [""] * values.shape[1])
    check_finite("object", values, names)
    ones = np.ones(len(values))
    return list(values.T), names, ones[:, None] / np.sqrt(len(ones)), ones, True


def _fill_names(names: Any) -> list[str]:
    return [str(name or f"Y{number}") for number, name in enumerate(names, 1)]
