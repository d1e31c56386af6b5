"""`cv_regsubsets`: selection of the subset size by held-out error."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyleaps.cross_validation import FoldJob
from pyleaps.fitting.arguments import SearchArguments, build_regression_data, make_search_options
from pyleaps.fitting.training_data import TrainingData, build_model_problem, subtract_offset
from pyleaps.results.cv_regsubsets import CvRegsubsets
from pyleaps.results.regsubsets import Regsubsets
from pyrstats.cross_validation.folds import FoldArguments
from pyrstats.dask import make_rows_required_error, open_dataset
from pyrstats.formula import ModelData
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.linalg import compute_moments
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import (
    Contrasts,
    Environment,
    FormulaOrMatrix,
    RowValues,
    Selector,
    TableLike,
    VectorLike,
)
from pyrstats.validation import is_boolean_series, resolve_indices, validate_bool
lazy from pyleaps.dask import cross_validate_dask_dataset


def cv_regsubsets(
    x: FormulaOrMatrix,
    y: VectorLike | TableLike | None = None,
    weights: RowValues | None = None,
    *,
    data: TableLike | None = None,
    nfolds: int | None = None,
    foldid: RowValues | None = None,
    validation: Selector | None = None,
    nvmax: int | None = None,
    method: str = "exhaustive",
    force_in: Selector | None = None,
    force_out: Selector | None = None,
    intercept: bool = True,
    by_term: bool = False,
    really_big: bool = False,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> CvRegsubsets:
    """Estimate the test error of each size, repeating the search on each training set.

    Pass at most one of `nfolds`, `foldid` and `validation`.

    Parameters
    ----------
    x : FormulaOrMatrix
        A formula such as ``"y ~ ."``, or a matrix of predictors.
    y : VectorLike or TableLike, optional
        The response, if the predictors are a matrix.
    weights : RowValues, optional
        Row weights, or the name of a column of `data`. By default all are 1.
    data : TableLike, optional
        The table with the variables of the formula.
    nfolds : int, optional
        The number of random folds, 10 by default. After `set_seed` they equal cv_glmnet's.
    foldid : RowValues, optional
        A fold label for each row, or the name of a column of `data`, which ``.`` then excludes.
    validation : Selector, optional
        The rows of one validation set: a mask, row names or indices from 0.
    nvmax : int, optional
        The maximum subset size, including forced variables. None means all variables.
    method : str, default "exhaustive"
        "exhaustive" (exact), "backward", "forward" or "seqrep" (sequential replacement).
    force_in : Selector, optional
        Variables in every model: names, a mask or indices from 0.
    force_out : Selector, optional
        Variables excluded from every model, specified like `force_in`.
    intercept : bool, default True
        Whether the models have an intercept.
    by_term : bool, default False
        Whether to select terms, so that the dummy columns of a factor are selected together.
    really_big : bool, default False
        Must be True for an exhaustive search with 50 or more variables or nbest above 40.
    subset : Selector, optional
        The rows to use. By default, all rows.
    na_action : str or callable, optional
        The handling of missing values, as for `model_matrix`.
    contrasts : Contrasts, optional
        The contrasts of each factor, as for `model_matrix`.
    env : Environment, optional
        Additional variables and functions for the formula.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Returns
    -------
    CvRegsubsets
        The errors `cvm` and `cvsd`, and the selected sizes `size_min` and `size_1se`.

    Examples
    --------
    >>> from pyleaps import cv_regsubsets
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
    >>> fit.size_min
    4
    """
    arguments = DataArguments(x, y, data, weights, None, subset, na_action, contrasts, env)
    search = SearchArguments(nvmax, method, force_in, force_out, by_term, really_big)
    splits = {"nfolds": nfolds, "foldid": foldid, "validation": validation}
    call = format_call(
        cv_regsubsets, arguments, search, intercept=intercept, n_jobs=n_jobs, **splits
    )
    if sum(value is not None for value in splits.values()) > 1:
        raise ValueError("pass only one of nfolds, foldid and validation")
    arguments, foldid = arguments.extract_fold_column(foldid)
    fold_arguments = FoldArguments(10 if nfolds is None else nfolds, foldid, min_count=2)
    if validation is not None and arguments.is_dask:
        raise make_rows_required_error(
            "the standard error of one validation set", "use nfolds= or foldid="
        )
    dataset = open_dataset(arguments, n_jobs)
    model = build_regression_data(dataset.sample_arguments if dataset else arguments)
    options = make_search_options(model.design, search)
    intercept = validate_bool("intercept", intercept) and model.design.intercept
    if dataset:
        with thread_budget(n_jobs):
            return cross_validate_dask_dataset(
                dataset, model.design, options, intercept, call, fold_arguments
            )
    folds = _assign_folds(model, fold_arguments, validation)
    response, is_tall = subtract_offset(model), len(model.x) > model.x.shape[1] + 1
    with thread_budget(n_jobs):
        total_moments = compute_moments(model.x, response, model.weights) if is_tall else None
        problem = build_model_problem(model, intercept, total_moments)
        fit = Regsubsets.from_problem(
            problem, options, model.design, None, TrainingData.from_model_data(model)
        )
        job = FoldJob(model.x, response, model.weights, folds, total_moments, options, intercept)
        return CvRegsubsets(call, fit, *job.cross_validate(fit.sizes), folds)


def _assign_folds(
    model: ModelData, folds: FoldArguments, validation: Selector | None
) -> np.ndarray:
    """Return the fold of each used row, from 1; 0 for a row that is never held out."""
    if validation is None:
        return folds.assign_rows(model)[0] + 1
    row_count = len(model.x)
    used_rows = slice(None) if model.row_indices is None else model.row_indices
    if is_boolean_series(validation):
        model.require_input_index(validation=validation)
    held_out = np.zeros(model.input_row_count, dtype=int)
    labels = model.selection.input_index
    held_out[resolve_indices("validation", validation, model.input_row_count, labels)] = 1
    if not 2 <= (held_out_count := held_out[used_rows].sum()) <= row_count - 2:
        raise ValueError(
            f"validation must select and leave at least 2 rows; got {held_out_count} of {row_count}"
        )
    return held_out[used_rows]
