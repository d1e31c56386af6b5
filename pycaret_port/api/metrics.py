"""caret's public metrics and summary functions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pycaret_port.fitting.grids import Columns
from pycaret_port.fitting.outcomes import check_same_length, recode_classes, to_outcome
from pycaret_port.fitting.scoring import measures
from pycaret_port.fitting.scoring.measures import Metrics
from pycaret_port.fitting.scoring.summaries import check_summary, compute_summary
from pyrstats.error_metrics import compute_mae, compute_rmse
from pyrstats.formula import Response
from pyrstats.formula.data.columns import format_label
from pyrstats.results import make_named_vector
from pyrstats.typing import VectorLike
from pyrstats.validation import as_float_vector, get_shared_index, validate_bool, validate_choice


def postResample(pred: VectorLike, obs: VectorLike) -> pd.Series:
    """Compute caret's default metrics. Rows whose prediction is NA are omitted.

    Parameters
    ----------
    pred, obs : vector
        The predicted and the observed values.

    Returns
    -------
    Series
        RMSE, Rsquared (the squared correlation) and MAE, or for classes Accuracy and Kappa.

    Examples
    --------
    >>> from pycaret_port import postResample
    >>> postResample([1, 2, 5], [1, 2, 3])
         RMSE  Rsquared       MAE
    1.1547005 0.9230769 0.6666667
    """
    predicted, observed = _align_outcomes(pred, obs)
    rows, class_count = _find_non_missing(predicted.values), len(observed.levels or ())
    pair = predicted.values[None, rows], observed.values[rows]
    return _to_series(compute_summary("defaultSummary", *pair, None, class_count))


def defaultSummary(
    data: Columns, lev: Sequence[Any] | None = None, model: str | None = None
) -> pd.Series:
    """Apply `postResample` to a table of predictions.

    Parameters
    ----------
    data : DataFrame or mapping
        The columns `pred` and `obs`.
    lev : sequence, optional
        The classes, which `train` passes to every summary function. They have no effect.
    model : str, optional
        The method's name, which `train` passes to every summary function. It has no effect.

    Returns
    -------
    Series
        RMSE, Rsquared and MAE, or for classes Accuracy and Kappa.

    Examples
    --------
    >>> from pycaret_port import defaultSummary
    >>> defaultSummary({"pred": list("aabb"), "obs": list("abbb")})
    Accuracy    Kappa
        0.75     0.50
    """
    return postResample(data["pred"], data["obs"])


def twoClassSummary(
    data: Columns, lev: Sequence[Any] | None = None, model: str | None = None
) -> pd.Series:
    """Compute the metrics of a binary classifier, with the first class as the event.

    Parameters
    ----------
    data : DataFrame or mapping
        The columns `pred` and `obs`, and the event's probabilities under its name.
    lev : sequence, optional
        The classes. By default the levels of `obs`.
    model : str, optional
        The method's name, which `train` passes to every summary function. It has no effect.

    Returns
    -------
    Series
        ROC (the area under the curve), Sens and Spec.

    Examples
    --------
    >>> from pycaret_port import twoClassSummary
    >>> twoClassSummary({"pred": list("aab"), "obs": list("abb"), "a": [0.9, 0.6, 0.2]})
     ROC Sens Spec
     1.0  1.0  0.5
    """
    return _summarize_probabilities("twoClassSummary", data, lev, column_count=1)


def mnLogLoss(
    data: Columns, lev: Sequence[Any] | None = None, model: str | None = None
) -> pd.Series:
    """Compute the multinomial log loss.

    Parameters
    ----------
    data : DataFrame or mapping
        The column `obs`, and each class's probabilities under its name.
    lev : sequence, optional
        The classes. By default the levels of `obs`.
    model : str, optional
        The method's name, which `train` passes to every summary function. It has no effect.

    Returns
    -------
    Series
        The single metric logLoss.

    Examples
    --------
    >>> from pycaret_port import mnLogLoss
    >>> mnLogLoss({"obs": ["a", "b"], "a": [0.9, 0.2], "b": [0.1, 0.8]})
     logLoss
    0.164252
    """
    return _summarize_probabilities("mnLogLoss", data, lev, column_count=None)


def RMSE(pred: VectorLike, obs: VectorLike, na_rm: bool = False) -> float:
    """Compute the root mean squared error.

    Parameters
    ----------
    pred, obs : vector
        The predicted and the observed values.
    na_rm : bool, default False
        Omit rows with a missing value, which otherwise make the result NaN.

    Returns
    -------
    float
        The error, in the units of `obs`.

    Examples
    --------
    >>> from pycaret_port import RMSE
    >>> round(RMSE([1, 2, 5], [1, 2, 3]), 3)
    1.155
    """
    return float(compute_rmse(*_to_numeric_pair(pred, obs, na_rm))[0])


def MAE(pred: VectorLike, obs: VectorLike, na_rm: bool = False) -> float:
    """Compute the mean absolute error.

    Parameters
    ----------
    pred, obs : vector
        The predicted and the observed values.
    na_rm : bool, default False
        Omit rows with a missing value, which otherwise make the result NaN.

    Returns
    -------
    float
        The error, in the units of `obs`.

    Examples
    --------
    >>> from pycaret_port import MAE
    >>> round(MAE([1, 2, 5], [1, 2, 3]), 3)
    0.667
    """
    return float(compute_mae(*_to_numeric_pair(pred, obs, na_rm))[0])


def R2(pred: VectorLike, obs: VectorLike, formula: str = "corr", na_rm: bool = False) -> float:
    """Compute the R squared of predictions.

    Parameters
    ----------
    pred, obs : vector
        The predicted and the observed values.
    formula : {"corr", "traditional"}, default "corr"
        The squared correlation, or 1 - SSE / SST.
    na_rm : bool, default False
        Omit rows with a missing value, which otherwise make the result NaN.

    Returns
    -------
    float
        At most 1, and negative only with the traditional formula.

    Examples
    --------
    >>> from pycaret_port import R2
    >>> round(R2([1, 2, 5], [1, 2, 3]), 3)
    0.923
    """
    predicted, observed = _to_numeric_pair(pred, obs, na_rm)
    if validate_choice("formula", formula, ("corr", "traditional")) == "corr":
        return float(measures.compute_squared_correlation(predicted, observed)[0])
    return float(1 - np.mean((predicted - observed) ** 2) / observed.var())


SUMMARY_FUNCTIONS: dict[str, Callable[..., pd.Series]] = {
    "defaultSummary": defaultSummary,
    "twoClassSummary": twoClassSummary,
    "mnLogLoss": mnLogLoss,
}


def _align_outcomes(pred: VectorLike, obs: VectorLike) -> tuple[Response, Response]:
    get_shared_index(pred=pred, obs=obs)
    predicted, observed = to_outcome("pred", pred), to_outcome("obs", obs)
    check_same_length(predicted, observed)
    if predicted.levels is None and observed.levels is None:
        return predicted, observed
    predicted, observed = predicted.as_factor(), observed.as_factor()
    levels = list(dict.fromkeys([*(observed.levels or ()), *(predicted.levels or ())]))
    if set(observed.levels or ()).isdisjoint(predicted.levels or ()):
        raise ValueError(f"pred and obs share no class; obs has {observed.levels}")
    return recode_classes(predicted, levels), recode_classes(observed, levels)


def _to_numeric_pair(
    pred: VectorLike, obs: VectorLike, na_rm: bool
) -> tuple[np.ndarray, np.ndarray]:
    predicted, observed = (outcome.to_numeric() for outcome in _align_outcomes(pred, obs))
    rows = _find_non_missing(predicted + observed) if validate_bool("na_rm", na_rm) else slice(None)
    return predicted[None, rows], observed[rows]


def _summarize_probabilities(
    name: str, data: Any, lev: Sequence[Any] | None, column_count: int | None
) -> pd.Series:
    observed = to_outcome("obs", data["obs"]).as_factor()
    classes = list((observed.classes or ()) if lev is None else lev)
    check_summary(name, len(classes))
    class_columns = classes[:column_count]
    if missing := [level for level in class_columns if level not in data]:
        raise ValueError(f"{name} needs a column of probabilities for the class {missing[0]!r}")
    levels = [format_label(level) for level in classes]
    used_columns = ["obs", *(["pred"] if column_count else []), *class_columns]
    get_shared_index(**{f"data[{key!r}]": data[key] for key in used_columns})
    observed_codes = recode_classes(observed, levels).values
    predicted = to_outcome("pred", data["pred"]).as_factor() if column_count else observed
    predicted_codes = recode_classes(predicted, levels).values if column_count else observed_codes
    columns = [as_float_vector(f"data[{key!r}]", data[key], finite=False) for key in class_columns]
    probabilities = np.array(columns).T
    rows = _find_non_missing(observed_codes + probabilities.sum(axis=1))
    arrays = predicted_codes[None, rows], observed_codes[rows], probabilities[None, rows]
    return _to_series(compute_summary(name, *arrays, len(classes)))


def _find_non_missing(values: np.ndarray) -> np.ndarray | slice:
    """Return a mask of the values that are not NA, or a slice (no copy) if none is NA."""
    is_missing = np.isnan(values)
    return ~is_missing if is_missing.any() else slice(None)


def _to_series(metrics: Metrics) -> pd.Series:
    return make_named_vector([values[0] for values in metrics.values()], list(metrics))
