"""`regsubsets` and `cv_regsubsets` on Dask data."""

import functools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pyleaps.cross_validation import compute_slopes_by_size, pool_errors, select_estimable_sizes
from pyleaps.fitting.training_data import TrainingData
from pyleaps.results.cv_regsubsets import CvRegsubsets
from pyleaps.results.regsubsets import Regsubsets
from pyleaps.solver.problem import LeastSquares, build_problem_from_factor, zero_aliased_slopes
from pyleaps.solver.search import SearchOptions
from pyrstats.cross_validation.folds import FoldArguments
from pyrstats.cross_validation.losses import compute_held_out_mse
from pyrstats.dask import DaskDataset, Reduction, attach_dataset
from pyrstats.formula import Design, ModelData
from pyrstats.runtime import map_tasks


def fit_dask_dataset(
    dataset: DaskDataset, design: Design, options: SearchOptions, intercept: bool, call: str | None
) -> Regsubsets:
    reduction = dataset.reduce(design)
    fit = Regsubsets.from_problem(
        _build_fold_problem(reduction, None, intercept), options, design, call
    )
    fit = replace(fit, rows_omitted=reduction.omitted_count)
    return attach_dataset(fit, dataset, design, _attach_rows)


def cross_validate_dask_dataset(
    dataset: DaskDataset,
    design: Design,
    options: SearchOptions,
    intercept: bool,
    call: str,
    folds: FoldArguments,
) -> CvRegsubsets:
    """Cross-validate the search from one reduction of `dataset` by fold."""
    reduction = folds.reduce_dataset(dataset, design)
    fold_indices = range(len(reduction.folds))
    fit = Regsubsets.from_problem(_build_fold_problem(reduction, None, intercept), options, design)
    fit = replace(fit, rows_omitted=reduction.omitted_count)
    weights = np.array([fold.moments.total_weight for fold in reduction.folds])
    min_row_count = reduction.total.positive_count - max(
        fold.positive_count for fold in reduction.folds
    )
    sizes = select_estimable_sizes(fit.sizes, intercept, np.append(0, weights), min_row_count)
    problems = [
        _build_fold_problem(reduction, [j for j in fold_indices if j != fold], intercept)
        for fold in fold_indices
    ]
    search = functools.partial(compute_slopes_by_size, options=options, size_count=len(sizes))
    slopes = map_tasks(search, problems, label="folds")
    errors = np.array(
        [_compute_mean_errors(reduction, j, problems[j], slopes[j]) for j in fold_indices]
    )
    fit = attach_dataset(fit, dataset, design, _attach_rows)
    result = CvRegsubsets(call, fit, sizes, errors, *pool_errors(errors, weights), None)
    return attach_dataset(result, dataset, design, _attach_rows_to_cv)


def _build_fold_problem(
    reduction: Reduction, folds: Sequence[int] | None, intercept: bool
) -> LeastSquares:
    return build_problem_from_factor(*reduction.compute_factor(folds, center=intercept), intercept)


def _compute_mean_errors(
    reduction: Reduction, fold: int, problem: LeastSquares, slopes: np.ndarray
) -> np.ndarray:
    """Return the mean squared errors of `fold`: the residual variance plus the squared bias."""
    factor, moments = reduction.compute_factor([fold])
    contrasts = np.vstack([zero_aliased_slopes(slopes).T, np.full(len(slopes), -1.0)])
    bias = ((moments.origin - problem.center) + moments.offset) @ contrasts
    return compute_held_out_mse(moments, contrasts.T, bias, factor)[0]


def _attach_rows(fit: Regsubsets, data: ModelData) -> Regsubsets:
    return replace(fit, training=TrainingData.from_model_data(data))


def _attach_rows_to_cv(result: CvRegsubsets, data: ModelData) -> CvRegsubsets:
    return replace(result, fit=_attach_rows(result.fit, data))
