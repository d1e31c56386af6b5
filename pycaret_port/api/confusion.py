"""`confusionMatrix`: cross-tabulate predicted and observed classes."""

from collections.abc import Mapping, Sequence
from typing import Any, overload

import numpy as np
import pandas as pd

from pycaret_port.fitting.outcomes import check_same_length, recode_classes, to_outcome
from pycaret_port.fitting.scoring import measures
from pycaret_port.results.confusion import (
    HIDDEN_STATISTICS,
    NORM_DESCRIPTIONS,
    ConfusionMatrix,
    ResampledConfusion,
)
from pycaret_port.results.train import Train
from pyrstats.formula.data.columns import format_label
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import as_float_vector, get_shared_index, reject_dask, validate_choice

type Prevalence = float | Mapping[Any, float] | pd.Series


@overload
def confusionMatrix(
    data: Train,
    reference: str | None = None,
    *,
    dnn: Sequence[str] | None = None,
    norm: str | None = None,
) -> ResampledConfusion: ...
@overload
def confusionMatrix(
    data: MatrixLike,
    reference: VectorLike | None = None,
    positive: object = None,
    dnn: Sequence[str] | None = None,
    prevalence: Prevalence | None = None,
    mode: str = "sens_spec",
) -> ConfusionMatrix: ...
def confusionMatrix(
    data: Train | MatrixLike,
    reference: Any = None,
    positive: object = None,
    dnn: Sequence[str] | None = None,
    prevalence: Prevalence | None = None,
    mode: str = "sens_spec",
    *,
    norm: str | None = None,
) -> ConfusionMatrix | ResampledConfusion:
    """Cross-tabulate predicted and observed classes, with accuracy, kappa and per-class rates.

    Parameters
    ----------
    data : vector, matrix or Train
        The predicted classes; a square table of counts with predictions in the rows; or a model
        from `train`, for its held-out predictions.
    reference : vector, optional
        The observed classes. For a trained model, this position takes `norm`.
    positive : label, optional
        For two classes, the event. By default the first level.
    dnn : pair of str, optional
        The titles of the rows and columns. By default "Prediction" and "Reference".
    prevalence : float or mapping, optional
        The prevalence of the positive class, or of each of three or more classes, for the
        predictive values. By default that in `reference`.
    mode : {"sens_spec", "prec_recall", "everything"}, default "sens_spec"
        The statistics to print.
    norm : {"overall", "average", "none"}, optional
        For a trained model: percentages (the default), mean counts per resample, or total counts.

    Returns
    -------
    ConfusionMatrix or ResampledConfusion
        The table with its statistics, or for a trained model the resampled table.

    Examples
    --------
    >>> from pycaret_port import confusionMatrix
    >>> result = confusionMatrix(list("aabbab"), list("abbbaa"))
    >>> result.table
              Reference
    Prediction a b
             a 2 1
             b 1 2
    """
    titles = ["Prediction", "Reference"] if dnn is None else [str(title) for title in dnn]
    if isinstance(dnn, str) or len(titles) != 2:
        raise ValueError(f"dnn must be two titles; got {dnn!r}")
    if isinstance(data, Train):
        if positive is not None or prevalence is not None or mode != "sens_spec":
            raise TypeError("for a trained model, confusionMatrix takes only norm and dnn")
        return _build_resampled_confusion(data, norm or reference or "overall", titles)
    if norm is not None:
        raise TypeError("norm applies only when data is a model from train()")
    counts, levels = (
        _validate_count_table(data) if reference is None else _cross_tabulate(data, reference)
    )
    if len(levels) < 2 or not counts.any():
        raise ValueError(f"confusionMatrix needs at least 1 row and 2 classes; got {levels}")
    if dnn is None and reference is None and isinstance(data, pd.DataFrame):
        titles = [str(axis.name or title) for axis, title in zip(data.axes, titles, strict=True)]
    event = _resolve_positive_class(positive, levels)
    prevalences = _validate_prevalence(prevalence, levels, event)
    mode = validate_choice("mode", mode, HIDDEN_STATISTICS)
    return ConfusionMatrix(counts, levels, titles, event, prevalences, mode)


def _build_resampled_confusion(fit: Train, norm: str, titles: list[str]) -> ResampledConfusion:
    if fit.classes is None or fit.tuning.confusion_counts is None:
        reason = "is a regression" if fit.classes is None else "was trained without resampling"
        raise ValueError(f"confusionMatrix needs held-out classes, but this model {reason}")
    resample_count, levels = len(fit.resamples), [format_label(label) for label in fit.classes]
    norm = validate_choice("norm", norm, NORM_DESCRIPTIONS)
    scheme = fit.settings.describe_resampling(resample_count)
    return ResampledConfusion(
        fit.tuning.confusion_counts, levels, titles, norm, resample_count, scheme
    )


def _cross_tabulate(data: Any, reference: Any) -> tuple[np.ndarray, list[str]]:
    get_shared_index(data=data, reference=reference)
    predicted, observed = to_outcome("data", data), to_outcome("reference", reference)
    check_same_length(predicted, observed)
    if predicted.levels is None and (predicted.values % 1 > 0).any():
        raise ValueError("data must be classes, but has fractions; threshold probabilities first")
    observed = observed.as_factor()
    levels = list(observed.levels or ())
    codes = recode_classes(predicted.as_factor(), levels).values
    return measures.count_confusion(codes[None], observed.values, len(levels))[0], levels


def _validate_count_table(table: Any) -> tuple[np.ndarray, list[str]]:
    reject_dask("data", table)
    if np.ndim(table) != 2 or len(table) != np.shape(table)[1]:
        raise ValueError(
            f"without reference, data must be a square table of counts; got shape {np.shape(table)}"
        )
    counts = as_float_vector("data", np.ravel(table)).reshape(len(table), -1)
    if (counts < 0).any() or (counts % 1).any():
        raise ValueError("data must contain non-negative integer counts")
    rows, columns = ([format_label(label) for label in axis] for axis in pd.DataFrame(table).axes)
    if rows != columns:
        raise ValueError(f"the rows of data are {rows}, but its columns are {columns}")
    return counts.astype(np.int64), rows


def _resolve_positive_class(positive: Any, levels: list[str]) -> str | None:
    if positive is not None and format_label(positive) not in levels:
        raise ValueError(f"positive must be one of {levels}; got {positive!r}")
    if len(levels) == 2:
        return levels[0] if positive is None else format_label(positive)
    if positive is not None:
        raise ValueError(f"positive is for 2 classes, but there are {len(levels)}")
    return None


def _validate_prevalence(
    prevalence: Any, levels: list[str], event: str | None
) -> np.ndarray | None:
    if prevalence is None:
        return None
    if event is not None:
        prevalences = np.repeat(as_float_vector("prevalence", prevalence, 1), 2)
    else:
        is_named = isinstance(prevalence, Mapping | pd.Series)
        by_level = {format_label(k): v for k, v in prevalence.items()} if is_named else {}
        if sorted(by_level) != sorted(levels):
            raise ValueError(f"prevalence must be a mapping with a value for each of {levels}")
        prevalences = as_float_vector("prevalence", [by_level[level] for level in levels])
    if ((prevalences < 0) | (prevalences > 1)).any():
        raise ValueError(f"prevalence must be between 0 and 1; got {prevalence!r}")
    return prevalences
