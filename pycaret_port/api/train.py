"""`train`: select a model's tuning parameters by resampling, then fit it to all rows."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from pycaret_port.api.control import trainControl
from pycaret_port.cross_validation.evaluation import TuningJob, format_candidate
from pycaret_port.cross_validation.resamples import build_resamples
from pycaret_port.cross_validation.seeding import use_resampling_stream
from pycaret_port.cross_validation.tuning import Tuning, tune_parameters
from pycaret_port.fitting import arguments, grids
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.methods import get_method
from pycaret_port.fitting.preprocessing import validate_steps
from pycaret_port.results.preprocessing import PreProcess
from pycaret_port.results.train import Train, validate_train
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.results import format_call, make_labeled_frame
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


def train(
    x: FormulaOrMatrix | None = None,
    y: VectorLike | TableLike | None = None,
    method: str | None = None,
    preProcess: str | Sequence[str] | None = None,
    *,
    form: str | None = None,
    data: TableLike | None = None,
    weights: RowValues | None = None,
    metric: str | None = None,
    maximize: bool | None = None,
    trControl: TrainControl | None = None,
    tuneGrid: TableLike | None = None,
    tuneLength: int | None = None,
    subset: Selector | None = None,
    na_action: Any = "na.fail",
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
    **extra: Any,
) -> Train:
    """Tune a model on caret's resamples, and fit the best candidate to all rows.

    Parameters
    ----------
    x : str or matrix
        A formula, or a matrix of predictors.
    y : vector or table, optional
        The outcome for a matrix `x`, or the data for a formula. Text, categories and Booleans are
        classified, and the first level is the event.
    method : str
        "leapForward", "leapBackward" or "leapSeq" (tuning nvmax); "glmnet" (alpha, lambda); "pcr",
        "pls", "kernelpls", "simpls" or "widekernelpls" (ncomp); "lm" (intercept); or "glm".
    preProcess : str or sequence of str, optional
        "center", "scale" or both, estimated separately in each resample.
    form : str, optional
        R's name for the formula, in place of `x`.
    data : table, optional
        The variables of the formula.
    weights : vector or str, optional
        Row weights for the fits. As in R, the metrics are not weighted.
    metric : str, optional
        The metric to optimize, among those of the summary function. By default "RMSE" for
        regression and "Accuracy" for classification.
    maximize : bool, optional
        Whether a larger `metric` is better. By default False only for RMSE, MAE and logLoss.
    trControl : TrainControl, optional
        The resampling options from `trainControl`. By default 25 bootstrap samples.
    tuneGrid : DataFrame or mapping, optional
        The candidates, with a column for each tuning parameter; see `expand_grid`.
    tuneLength : int, optional
        Without `tuneGrid`, the number of values of each parameter. By default 3.
    subset : vector or str, optional
        The rows to use, as for `lm`.
    na_action : str, default "na.fail"
        A missing value is an error unless this is "na.omit" or "na.exclude".
    contrasts : mapping, optional
        The contrasts of each factor, as for `lm`.
    env : mapping, optional
        Variables and functions for the formula that are not in `data`.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.
    **extra
        Arguments for the model function, such as `family=` or `scale=`.

    Returns
    -------
    Train
        The metrics of all candidates in `results`, and `bestTune` and `finalModel`.

    Examples
    --------
    >>> from pycaret_port import train, trainControl
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> control = trainControl("cv", number=3)
    >>> fit = train("Balance ~ .", credit, "leapForward", trControl=control)
    >>> int(fit.bestTune.nvmax)
    4
    """
    if (x is None) == (form is None):
        raise TypeError("train needs either a formula (first, or as form=) or x and y")
    x = form if x is None else x
    source = DataArguments(x, y, data, weights, None, subset, na_action, contrasts, env)
    fitting = {"method": method, "preProcess": preProcess, "n_jobs": n_jobs, "extra": extra}
    search = {
        "metric": metric,
        "maximize": maximize,
        "tuneGrid": tuneGrid,
        "tuneLength": tuneLength,
    }
    call = format_call(train, source, y=y, data=data, trControl=trControl, **fitting, **search)
    adapter, steps = get_method(method), validate_steps("preProcess", preProcess)
    arguments.check_model_arguments(adapter, extra)
    model, table = arguments.build_model_data(source, adapter, bool(steps))
    sample, design = arguments.build_sample(model, adapter), model.design
    control = arguments.resolve_control(trainControl() if trControl is None else trControl, sample)
    with thread_budget(n_jobs if control.allowParallel else 1):
        with use_resampling_stream():
            resamples = build_resamples(control, model.response)
        grid = arguments.build_grid(adapter, sample, design, steps, control, tuneGrid, tuneLength)
        job = TuningJob(adapter, sample, design, grid, steps, extra, control)
        tuning = tune_parameters(job, resamples, metric, maximize)
        if control.verboseIter:
            print(_format_final_progress(tuning))
        final_model, scaling = job.fit_final_model(tuning.best_candidate)
        scaled_x = sample.x if scaling is None else scaling.apply(sample.x)
        values, probabilities = adapter.predict_outcome(
            final_model, scaled_x, tuning.best_candidate, sample.classes
        )
    return Train(
        call=call,
        method=adapter.name,
        design=design,
        settings=control.to_serializable(),
        resamples=resamples,
        tuning=tuning,
        finalModel=final_model,
        preProcess=None if scaling is None else PreProcess(steps, *scaling, design),
        predictor_count=arguments.count_predictors(model, table),
        omitted=model.omitted,
        y=sample.y,
        weights=sample.weights,
        classes=sample.classes,
        fitted_values=values[0],
        fitted_probabilities=None if probabilities is None else probabilities[0],
        variables=arguments.copy_original_variables(model, table) if control.returnData else None,
    )


def _format_final_progress(tuning: Tuning) -> str:
    lines = ["Aggregating results"] if tuning.results else []
    if grids.count_candidates(tuning.grid) == 1:
        return "\n".join([*lines, "Fitting final model on full training set"])
    message = f"Fitting {format_candidate(tuning.best_candidate, 3)} on full training set"
    return "\n".join([*lines, "Selecting tuning parameters", message])


def getTrainPerf(x: Train) -> pd.DataFrame:
    """Return the resampled metrics of the best candidate.

    Parameters
    ----------
    x : Train
        A model that was trained with resampling.

    Returns
    -------
    DataFrame
        One row with each metric, prefixed by "Train", and the method.

    Examples
    --------
    >>> from pycaret_port import getTrainPerf, train, trainControl
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> control = trainControl("cv", number=3)
    >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
    >>> list(getTrainPerf(fit))
    ['TrainRMSE', 'TrainRsquared', 'TrainMAE', 'method']
    """
    if not validate_train("x", x).tuning.results:
        raise ValueError("x was trained without resampling, so it has no metrics")
    best = {f"Train{name}": [x.tuning.results[name][x.tuning.best_index]] for name in x.perfNames}
    return make_labeled_frame({**best, "method": [x.method]})
