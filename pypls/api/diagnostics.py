"""The importance of predictors, and the distances of rows from a model."""

from collections.abc import Iterable
from typing import overload

import numpy as np
import pandas as pd

from pypls.results.base import NewPredictors, validate_fit
from pypls.results.labels import ComponentNumbers, ComponentSelection, LabeledArray
from pypls.results.mvr import Mvr
from pypls.solver.batches import invert_nonzero
from pypls.solver.products import map_centered_rows
from pyrstats.results import make_labeled_matrix, make_named_vector
from pyrstats.runtime import limit_blas


@overload
def vip(fit: Mvr, ncomp: int | np.integer | None = None) -> pd.Series: ...
@overload
def vip(fit: Mvr, ncomp: Iterable[int]) -> pd.DataFrame: ...
@limit_blas
def vip(fit: Mvr, ncomp: ComponentNumbers | None = None) -> LabeledArray:
    """Compute the variable importance in projection.

    Each predictor's squared loading weights are averaged over the components, weighted by the
    explained variance of the responses. The squared importances average 1, the usual threshold. PCR
    and SIMPLS use their orthonormalized projection as loading weights.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.

    Returns
    -------
    Series or DataFrame
        A value per predictor, with a column per model if `ncomp` is a list.

    Examples
    --------
    >>> from pypls import plsr, vip
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> vip(fit, 2).idxmax()
    'Limit'
    """
    models, components = validate_fit(fit).select_models(ncomp), fit.components
    weights = components.weights
    if weights is None:
        weights = np.linalg.qr(components.projection)[0]
    explained = (components.y_loadings**2).sum(axis=0) * components.score_squares
    fractions = (weights**2 * explained).cumsum(axis=1) * invert_nonzero(explained.cumsum())
    values = np.sqrt(len(weights) * fractions[:, models.indices])
    return _label_by_model(values, fit.names.predictor_index, models, "VIP")


def hotelling_t2(
    fit: Mvr, newdata: NewPredictors | None = None, ncomp: ComponentNumbers | None = None
) -> LabeledArray:
    """Compute Hotelling's T²: the sum of each row's squared scores over their training variances.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    newdata : DataFrame, mapping or matrix, optional
        New rows. Defaults to the fitted rows.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.

    Returns
    -------
    Series or DataFrame
        A value per row, with a column per model if `ncomp` is a list.

    Examples
    --------
    >>> from pypls import hotelling_t2, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> hotelling_t2(fit, credit[:3], 2).round(2).tolist()
    [1.1, 4.32, 3.31]
    """
    models = validate_fit(fit).select_models(ncomp)
    x, rows = fit.build_new_matrix(newdata)
    scores = fit.compute_scores(x, list(range(max(models.numbers))))
    precision = (fit.nobj - 1) * invert_nonzero(fit.components.score_squares[: scores.shape[1]])
    values = (scores**2 * precision).cumsum(axis=1)[:, models.indices]
    if rows is None:
        values, rows = fit.restore_omitted_rows(values)
    return _label_by_model(values, rows.index, models, "T2")


def q_residuals(
    fit: Mvr, newdata: NewPredictors | None = None, ncomp: ComponentNumbers | None = None
) -> LabeledArray:
    """Compute the Q residuals: each row's residual sum of squares in the scaled predictors.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    newdata : DataFrame, mapping or matrix, optional
        New rows. Defaults to the fitted rows.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.

    Returns
    -------
    Series or DataFrame
        A value per row, with a column per model if `ncomp` is a list.

    Examples
    --------
    >>> from pypls import plsr, q_residuals
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> q_residuals(fit, credit[:3], 2).round(1).tolist()
    [267.5, 237.0, 35.1]
    """
    models, components = validate_fit(fit).select_models(ncomp), fit.components
    x, rows = fit.build_new_matrix(newdata)
    means, scale = components.x_means, components.scale
    if x is None:
        training = fit.get_training_data("q_residuals")
        x = training.get_matrix("q_residuals")
        means, scale = x.mean(axis=0) * fit.center, scale if training.divisors is None else None

    def compute_residual_squares(block: np.ndarray) -> np.ndarray:
        block = block if scale is None else block / scale
        scores, start, squares = block @ components.projection[:, : max(models.numbers)], 0, {}
        for stop in sorted(set(models.numbers)):
            block -= scores[:, start:stop] @ components.loadings[:, start:stop].T
            start, squares[stop] = stop, np.vecdot(block, block)
        return np.column_stack([squares[number] for number in models.numbers])

    values = map_centered_rows(x, means, compute_residual_squares, len(models.numbers))
    if rows is None:
        values, rows = fit.restore_omitted_rows(values)
    return _label_by_model(values, rows.index, models, "Q")


def _label_by_model(
    values: np.ndarray, rows: pd.Index, models: ComponentSelection, name: str
) -> LabeledArray:
    if models.is_scalar:
        return make_named_vector(values[:, 0], rows, name)
    return make_labeled_matrix(values, rows, models.index)
