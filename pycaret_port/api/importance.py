"""`varImp`: the variable importance of a trained model."""

import numpy as np
import pandas as pd

from pycaret_port.fitting.methods import get_method
from pycaret_port.fitting.scoring import filters
from pycaret_port.results.importance import VarImp
from pycaret_port.results.train import Train, validate_train
from pyrstats.runtime import cost_model, parallel_map
from pyrstats.validation import validate_bool


def varImp(
    object: Train, useModel: bool = True, nonpara: bool = True, scale: bool = True
) -> VarImp:
    """Measure the importance of each variable to a trained model, as caret does.

    lm and glm use the absolute t value, glmnet the absolute coefficient, and pls a weighted sum
    over components. The leap methods and pcr use a univariate measure.

    Parameters
    ----------
    object : Train
        The result of `train`.
    useModel : bool, default True
        False uses the univariate measure for every method.
    nonpara : bool, default True
        The univariate measure: the R squared of a loess curve, or if False a slope's t value.
    scale : bool, default True
        Rescale the values to the range 0 to 100.

    Returns
    -------
    VarImp
        The values, in `importance`.

    Examples
    --------
    >>> from pycaret_port import train, trainControl, varImp
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> control = trainControl("cv", number=3)
    >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
    >>> varImp(fit).importance
           Overall
    Income       0
    Limit      100
    """
    fit, nonpara, table = validate_train("object", object), validate_bool("nonpara", nonpara), None
    if validate_bool("useModel", useModel):
        table = get_method(fit.method).compute_importance(fit.finalModel, fit.tuning.best_candidate)
    model = fit.method
    if table is None:
        table = _compute_filter_importance(fit, nonpara)
        model = "loess r-squared" if nonpara else "Linear model"
    values = table.to_numpy(dtype=float, copy=True)
    if validate_bool("scale", scale) and not np.isnan(values).all():
        with np.errstate(invalid="ignore"):
            values -= np.nanmin(values)
            values = values / np.nanmax(values) * 100
    return VarImp(model, values, list(map(str, table.index)), list(map(str, table.columns)))


def _compute_filter_importance(fit: Train, nonpara: bool) -> pd.DataFrame:
    if fit.classes is not None:
        raise ValueError("useModel=False is only for a numeric outcome")
    if not fit.variables:
        raise ValueError(
            "this importance needs dense data, stored by trainControl(returnData=True)"
        )
    measure = filters.compute_loess_r_squared if nonpara else filters.compute_t_statistic
    pass_count = 1000 if len(fit.y) > 5000 else 0
    seconds = cost_model.estimate_passes(len(fit.y) * len(fit.variables), pass_count)
    values = parallel_map(lambda x: measure(x, fit.y), fit.variables.values(), seconds=seconds)
    return pd.DataFrame({"Overall": values}, index=list(fit.variables))
