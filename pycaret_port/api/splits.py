"""caret's data splitting functions. Row indices count from 0."""

from collections.abc import Sized
from typing import Literal, overload

import numpy as np
import pandas as pd

from pycaret_port.cross_validation import splits
from pycaret_port.fitting.outcomes import to_outcome
from pycaret_port.fitting.row_sets import RowSets, validate_resample_count
from pyrstats.formula import Response
from pyrstats.rng import sample_int
from pyrstats.typing import VectorLike
from pyrstats.validation import check_finite, validate_bool, validate_integer, validate_number


@overload
def createFolds(
    y: VectorLike, k: int = 10, list: Literal[True] = True, returnTrain: bool = False
) -> RowSets: ...
@overload
def createFolds(y: VectorLike, k: int = 10, *, list: Literal[False]) -> np.ndarray: ...
def createFolds(
    y: VectorLike, k: int = 10, list: bool = True, returnTrain: bool = False
) -> RowSets | np.ndarray:
    """Split the rows into `k` stratified folds.

    Parameters
    ----------
    y : vector
        The outcome, which is stratified by class or by quantile.
    k : int, default 10
        The number of folds.
    list : bool, default True
        False returns the fold number of each row, from 1.
    returnTrain : bool, default False
        Return the training rows of each fold instead of its held-out rows.

    Returns
    -------
    dict or ndarray
        The row indices of each fold, from 0, under names such as "Fold01".

    Examples
    --------
    >>> from pycaret_port import createFolds
    >>> from pyrstats import set_seed
    >>> set_seed(1)
    >>> createFolds(list("aaabbb"), k=2)
    {'Fold1': array([0, 1, 3, 4]), 'Fold2': array([2, 5])}
    """
    folds = splits.draw_fold_numbers(
        _to_finite_outcome("y", y), validate_integer("k", k, minimum=1)
    )
    if not validate_bool("list", list):
        if validate_bool("returnTrain", returnTrain):
            raise ValueError("returnTrain=True needs list=True")
        return folds
    test_sets = splits.group_rows_by_fold(folds)
    if validate_bool("returnTrain", returnTrain):
        return {name: splits.complement_rows(rows, len(folds)) for name, rows in test_sets.items()}
    return test_sets


def createMultiFolds(y: VectorLike, k: int = 10, times: int = 5) -> RowSets:
    """Repeat `createFolds`, and return the training rows of every fold.

    Parameters
    ----------
    y : vector
        The outcome, which is stratified by class or by quantile.
    k : int, default 10
        The number of folds.
    times : int, default 5
        The number of repetitions.

    Returns
    -------
    dict
        The training row indices, from 0, under names such as "Fold01.Rep1".

    Examples
    --------
    >>> from pycaret_port import createMultiFolds
    >>> list(createMultiFolds(range(10), k=2, times=2))
    ['Fold1.Rep1', 'Fold2.Rep1', 'Fold1.Rep2', 'Fold2.Rep2']
    """
    observed = _to_finite_outcome("y", y)
    k = validate_integer("k", k, minimum=1)
    times = validate_resample_count("times", times, multiplier=min(k, len(observed.values)))
    test_sets = splits.draw_repeated_folds(observed, k, times)
    return {
        name: splits.complement_rows(rows, len(observed.values)) for name, rows in test_sets.items()
    }


@overload
def createDataPartition(
    y: VectorLike,
    times: int = 1,
    p: float = 0.5,
    list: Literal[True] = True,
    groups: int | None = None,
) -> RowSets: ...
@overload
def createDataPartition(
    y: VectorLike,
    times: int = 1,
    p: float = 0.5,
    *,
    list: Literal[False],
    groups: int | None = None,
) -> np.ndarray: ...
def createDataPartition(
    y: VectorLike, times: int = 1, p: float = 0.5, list: bool = True, groups: int | None = None
) -> RowSets | np.ndarray:
    """Draw stratified training sets.

    Parameters
    ----------
    y : vector
        The outcome, which is stratified by class or by quantile.
    times : int, default 1
        The number of training sets.
    p : float, default 0.5
        The fraction of each stratum to draw, rounded up.
    list : bool, default True
        False returns a matrix with `times` columns, or a vector if `times` is 1.
    groups : int, optional
        The number of quantiles that bound the strata of a numeric `y`. By default 5.

    Returns
    -------
    dict or ndarray
        The sorted row indices, from 0, under names such as "Resample1".

    Examples
    --------
    >>> from pycaret_port import createDataPartition
    >>> from pyrstats import set_seed
    >>> set_seed(1)
    >>> createDataPartition(list("aaaabbbb"), p=0.75, list=False)
    array([0, 2, 3, 4, 5, 6])
    """
    observed = _to_finite_outcome("y", y)
    groups = None if groups is None else validate_integer("groups", groups, minimum=1)
    times, p = (
        validate_resample_count("times", times),
        validate_number("p", p, minimum=0, maximum=1),
    )
    return _convert_row_sets(splits.draw_partitions(observed, times, p, groups), list)


@overload
def createResample(y: VectorLike, times: int = 10, list: Literal[True] = True) -> RowSets: ...
@overload
def createResample(y: VectorLike, times: int = 10, *, list: Literal[False]) -> np.ndarray: ...
def createResample(y: VectorLike, times: int = 10, list: bool = True) -> RowSets | np.ndarray:
    """Draw bootstrap samples of the rows.

    Parameters
    ----------
    y : vector
        The outcome, of which only the length is used.
    times : int, default 10
        The number of samples.
    list : bool, default True
        False returns a matrix with `times` columns, or a vector if `times` is 1.

    Returns
    -------
    dict or ndarray
        The sorted row indices, from 0, under names such as "Resample01".

    Examples
    --------
    >>> from pycaret_port import createResample
    >>> from pyrstats import set_seed
    >>> set_seed(1)
    >>> createResample(range(5), times=1)
    {'Resample1': array([0, 0, 1, 3, 4])}
    """
    row_count = len(to_outcome("y", y).values)
    return _convert_row_sets(
        splits.draw_bootstrap_samples(row_count, validate_resample_count("times", times)), list
    )


def createTimeSlices(
    y: Sized, initialWindow: int, horizon: int = 1, fixedWindow: bool = True, skip: int = 0
) -> dict[str, RowSets]:
    """Split a time series into rolling training and test windows.

    Parameters
    ----------
    y : vector
        The series, of which only the length is used.
    initialWindow : int
        The number of rows in the first training window.
    horizon : int, default 1
        The number of test rows after each window.
    fixedWindow : bool, default True
        False starts every training window at the first row.
    skip : int, default 0
        Each window ends `skip + 1` rows after the previous one.

    Returns
    -------
    dict
        Under "train" and "test", the row indices of each window, from 0.

    Examples
    --------
    >>> from pycaret_port import createTimeSlices
    >>> createTimeSlices(range(5), 3)["train"]
    {'Training3': array([0, 1, 2]), 'Training4': array([1, 2, 3])}
    """
    return splits.build_time_slices(len(y), initialWindow, horizon, fixedWindow, skip)


def groupKFold(group: VectorLike, k: int | None = None) -> RowSets:
    """Split the rows into folds that never divide a group.

    Parameters
    ----------
    group : vector
        The group of each row.
    k : int, optional
        The maximum number of folds. By default the number of groups.

    Returns
    -------
    dict
        The training row indices of each fold, from 0, for `trainControl(index=...)`.

    Examples
    --------
    >>> from pycaret_port import groupKFold
    >>> from pyrstats import set_seed
    >>> set_seed(1)
    >>> groupKFold(list("aabbcc"), k=2)
    {'Fold1': array([2, 3]), 'Fold2': array([0, 1, 4, 5])}
    """
    codes, groups = pd.factorize(_to_finite_outcome("group", group).values)
    k = len(groups) if k is None else validate_integer("k", k, minimum=1, maximum=len(groups))
    test_sets = splits.group_rows_by_fold(sample_int(k, len(groups), replace=True)[codes])
    return {name: splits.complement_rows(rows, len(codes)) for name, rows in test_sets.items()}


def _to_finite_outcome(name: str, values: VectorLike) -> Response:
    observed = to_outcome(name, values)
    check_finite(name, observed.values, labeled=values)
    return observed


def _convert_row_sets(samples: RowSets, as_mapping: bool) -> RowSets | np.ndarray:
    if validate_bool("list", as_mapping):
        return samples
    matrix = np.column_stack([*samples.values()])
    return matrix[:, 0] if len(samples) == 1 else matrix
