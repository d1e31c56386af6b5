"""`lm` on Dask data."""

from dataclasses import replace

import numpy as np

from pyrstats.dask import DaskDataset
from pyrstats.formula import ModelData
from pyrstats.linalg import merge_factors
from pyrstats.linalg.least_squares import add_intercept_to_factor, solve_least_squares
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.observations import Observations
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.mlm import Mlm


def fit_responses(dataset: DaskDataset, call: str, columns: list[Columns], tol: float) -> list[Lm]:
    """Fit one model per response. The items of `columns` differ only in `response`."""
    design, intercept = columns[0].design, columns[0].intercept
    reduction = dataset.reduce(design)
    factor, moments = reduction.compute_factor(center=intercept)
    if intercept:
        factor = add_intercept_to_factor(factor, moments.total_weight, moments.mean)
    p, total, fits = len(columns[0].names), reduction.total, []
    for j, response_columns in enumerate(columns):
        r_factor = merge_factors([factor[:, np.r_[:p, p + j]]]) if j else factor[:, : p + 1]
        solution = solve_least_squares(r_factor[: total.positive_count], tol, intercept)
        fit = Lm(
            call, response_columns, solution, total.positive_count, None, total.log_weight_sum, tol
        )
        fits.append(replace(fit, omitted_row_count=reduction.omitted_count))
    return fits


def attach_observations(fit: Lm | Mlm, data: ModelData) -> Lm | Mlm:
    """Return a copy of `fit` whose observations are the partition `data`."""
    rows = Observations.from_model_data(data, None, data.response.values, data.weights)
    if isinstance(fit, Lm):
        return replace(fit, observations=rows)
    pairs = zip(fit.submodels, rows.y.T, strict=True)
    return Mlm(fit.call, [replace(model, observations=replace(rows, y=y)) for model, y in pairs])
