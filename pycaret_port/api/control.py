"""`trainControl`: the resampling options of `train`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from pycaret_port.api.metrics import SUMMARY_FUNCTIONS
from pycaret_port.fitting.control import (
    TrainControl,
    check_consistency,
    validate_function,
    validate_method,
    validate_repeats,
    validate_row_sets,
    validate_rows,
    validate_seeds,
)
from pycaret_port.fitting.row_sets import validate_resample_count
from pycaret_port.fitting.scoring.selection import SELECTION_RULES
from pyrstats import validation
from pyrstats.typing import VectorLike

_RETENTION_CHOICES = ("final", "all", "none")


def trainControl(
    method: str = "boot",
    number: int | None = None,
    repeats: int | None = None,
    p: float = 0.75,
    search: str = "grid",
    initialWindow: int | None = None,
    horizon: int = 1,
    fixedWindow: bool = True,
    skip: int = 0,
    verboseIter: bool = False,
    returnData: bool = True,
    returnResamp: str = "final",
    savePredictions: bool | str = False,
    classProbs: bool = False,
    summaryFunction: Callable[..., Any] | str = "defaultSummary",
    selectionFunction: Callable[..., Any] | str = "best",
    *,
    index: Mapping[str, VectorLike] | Sequence[VectorLike] | None = None,
    indexOut: Mapping[str, VectorLike] | Sequence[VectorLike] | None = None,
    indexFinal: VectorLike | None = None,
    seeds: Sequence[VectorLike] | None = None,
    allowParallel: bool = True,
) -> TrainControl:
    """Specify how `train` resamples, scores and selects.

    Parameters
    ----------
    method : str, default "boot"
        "boot", "boot632", "cv", "repeatedcv", "LOOCV", "LGOCV", "timeslice" or "none".
    number : int, optional
        The number of folds (by default 10) or of other resamples (25).
    repeats : int, optional
        The number of repetitions of "repeatedcv". By default 1.
    p : float, default 0.75
        The fraction of the rows that "LGOCV" trains on.
    search : {"grid", "random"}, default "grid"
        How to generate candidates when there is no `tuneGrid`.
    initialWindow : int, optional
        For "timeslice", the number of rows in the first training window.
    horizon : int, default 1
        For "timeslice", the number of test rows after each window.
    fixedWindow : bool, default True
        For "timeslice", False starts every window at the first row.
    skip : int, default 0
        For "timeslice", the number of windows to skip between resamples.
    verboseIter : bool, default False
        Print each fit as it runs, on one thread.
    returnData : bool, default True
        Store a copy of the predictors, which `varImp` may need.
    returnResamp : {"final", "all", "none"}, default "final"
        The candidates whose metrics are in `fit.resample`.
    savePredictions : bool or {"final", "all", "none"}, default False
        The candidates whose held-out predictions are in `fit.pred`. True means "all".
    classProbs : bool, default False
        Pass class probabilities to the summary function and to `fit.pred`.
    summaryFunction : callable or str, default "defaultSummary"
        `defaultSummary`, `twoClassSummary`, `mnLogLoss`, or a function `f(data, lev, model)` that
        returns a mapping of metrics. `data` has the columns `pred` and `obs`.
    selectionFunction : callable or str, default "best"
        "best", "oneSE", "tolerance", or a function `f(results, metric, maximize)` that returns a
        row index of `results`, in which the simplest candidate is first.
    index, indexOut : list or mapping of vectors, optional
        The training and the test row indices of each resample, from 0.
    indexFinal : vector, optional
        The row indices for the final model. By default all rows.
    seeds : sequence, optional
        A list of seeds for each resample, then one seed for the final model.
    allowParallel : bool, default True
        False runs all fits on one thread of this process.

    Returns
    -------
    TrainControl
        The validated options, for `train(trControl=...)`.

    Examples
    --------
    >>> from pycaret_port import trainControl
    >>> trainControl("repeatedcv", repeats=3).number
    10
    """
    method = validate_method(method)
    is_cv = method in ("cv", "repeatedcv")
    number = (10 if is_cv else 25) if number is None else number
    number = validate_resample_count("number", number, minimum=1 + (is_cv and index is None))
    if method == "timeslice" and initialWindow is None and index is None:
        raise ValueError("method='timeslice' needs initialWindow, the rows in the first window")
    if isinstance(savePredictions, bool | np.bool_):
        savePredictions = "all" if savePredictions else "none"
    control = TrainControl(
        method=method,
        number=number,
        repeats=validate_repeats(method, repeats, number),
        p=validation.validate_number("p", p, minimum=0, maximum=1, exclusive=True),
        search=validation.validate_choice("search", search, ("grid", "random")),
        initialWindow=initialWindow and validation.validate_integer("initialWindow", initialWindow),
        horizon=validation.validate_integer("horizon", horizon, minimum=1),
        fixedWindow=validation.validate_bool("fixedWindow", fixedWindow),
        skip=validation.validate_integer("skip", skip, minimum=0),
        verboseIter=validation.validate_bool("verboseIter", verboseIter),
        returnData=validation.validate_bool("returnData", returnData),
        returnResamp=validation.validate_choice("returnResamp", returnResamp, _RETENTION_CHOICES),
        savePredictions=validation.validate_choice(
            "savePredictions", savePredictions, _RETENTION_CHOICES
        ),
        classProbs=validation.validate_bool("classProbs", classProbs),
        summaryFunction=validate_function("summaryFunction", summaryFunction, SUMMARY_FUNCTIONS),
        selectionFunction=validate_function(
            "selectionFunction", selectionFunction, SELECTION_RULES
        ),
        index=validate_row_sets("index", index),
        indexOut=validate_row_sets("indexOut", indexOut),
        indexFinal=None if indexFinal is None else validate_rows("indexFinal", indexFinal),
        seeds=None if seeds is None else [validate_seeds(entry) for entry in seeds],
        allowParallel=validation.validate_bool("allowParallel", allowParallel),
    )
    check_consistency(control)
    return control
