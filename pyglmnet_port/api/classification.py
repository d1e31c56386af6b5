"""`confusion_glmnet` and `roc_glmnet`."""

from dataclasses import replace
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyglmnet_port.api.assessment_data import AssessmentData, build_assessment_data
from pyglmnet_port.api.options import AssessmentOptions
from pyglmnet_port.fitting.families import get_family
from pyglmnet_port.fitting.measures import predict_class_indices
from pyglmnet_port.results.assessment import ConfusionTable, RocCurve
from pyglmnet_port.results.cva_glmnet import AnyFit
from pyrstats.families import Family
from pyrstats.roc_curves.counts import accumulate_totals, sum_by_score
from pyrstats.runtime import thread_budget
from pyrstats.typing import MatrixLike, TableLike


def confusion_glmnet(
    object: AnyFit | MatrixLike,
    newx: MatrixLike | TableLike | None = None,
    newy: MatrixLike | None = None,
    family: str | None = None,
    **arguments: Unpack[AssessmentOptions],
) -> ConfusionTable | Any:
    """Tabulate predicted classes against true classes.

    Parameters
    ----------
    object : Glmnet, CvGlmnet, CvaGlmnet or array_like
        A binomial or multinomial fit, or linear predictors.
    newx : array_like or DataFrame, optional
        The test rows, if `object` is a fit.
    newy : array_like, optional
        The observed responses. A fit from a formula reads them from `newx` by default.
    family : {"binomial", "multinomial"}, optional
        The family of the linear predictors. The default is that of the fit, or "binomial".
    **arguments
        `s`, `gamma`, `newoffset` and `exact`, as in `predict`.

    Returns
    -------
    ConfusionTable or dict
        One table for a single lambda, and otherwise a dict by lambda label or index.

    Examples
    --------
    >>> from pyglmnet_port import confusion_glmnet
    >>> table = confusion_glmnet([-1.0, 2, 1, 3], newy=["a", "a", "b", "b"])
    >>> table.percent_correct
    0.75
    """
    with thread_budget():
        assessment_data = _convert_binomial_family(
            build_assessment_data(object, newx, newy, family, "binomial", arguments)
        )
    if not get_family(assessment_data.family).has_classes:
        raise ValueError(
            f"confusion_glmnet needs classes, but the family is {assessment_data.family!r}"
        )
    outcome = assessment_data.build_outcome()
    labels, counts = pd.Index(outcome.classes or []), outcome.y * outcome.weights[:, None]
    rows, true_codes = counts.nonzero()
    observed_classes = np.flatnonzero(counts.any(axis=0))
    row_weights, class_count = counts[rows, true_codes], len(labels)
    true_labels = labels[observed_classes].rename("True")
    predicted_labels, tables = labels.rename("Predicted"), []
    for predicted in predict_class_indices(assessment_data.eta):
        cell_indices = predicted[rows] * class_count + true_codes
        cells = np.bincount(cell_indices, row_weights, class_count**2).reshape(class_count, -1)
        cells = cells if outcome.has_counts else cells.astype(int)
        predicted_classes = np.flatnonzero(cells.any(axis=1))
        tables.append(
            ConfusionTable(
                cells[predicted_classes][:, observed_classes],
                predicted_labels[predicted_classes],
                true_labels,
            )
        )
    return assessment_data.label_by_lambda(tables)


def roc_glmnet(
    object: AnyFit | MatrixLike,
    newx: MatrixLike | TableLike | None = None,
    newy: MatrixLike | None = None,
    **arguments: Unpack[AssessmentOptions],
) -> RocCurve | Any:
    """Compute the receiver operating characteristic curve.

    Parameters
    ----------
    object : Glmnet, CvGlmnet, CvaGlmnet or array_like
        A binomial fit, or scores that increase with the probability of the second class.
    newx : array_like or DataFrame, optional
        The test rows, if `object` is a fit.
    newy : array_like, optional
        The observed responses. A fit from a formula reads them from `newx` by default.
    **arguments
        `s`, `gamma`, `newoffset` and `exact`, as in `predict`.

    Returns
    -------
    RocCurve or dict
        One curve for a single lambda, and otherwise a dict by lambda label or index.

    Examples
    --------
    >>> from pyglmnet_port import roc_glmnet
    >>> curve = roc_glmnet([0.1, 0.9, 0.5], newy=[0, 1, 0])
    >>> curve["FPR"].tolist()
    [0.0, 0.5, 1.0]
    """
    with thread_budget():
        assessment_data = _convert_binomial_family(
            build_assessment_data(object, newx, newy, None, "binomial", arguments)
        )
    family = get_family(assessment_data.family)
    if not family.has_classes or family.is_multiresponse:
        raise ValueError(
            f"roc_glmnet needs two classes, but the family is {assessment_data.family!r}"
        )
    outcome = assessment_data.build_outcome()
    counts = np.ascontiguousarray(outcome.y.T * outcome.weights)
    if not counts.any(axis=1).all():
        raise ValueError(
            f"an ROC curve needs both classes, but {assessment_data.response.name} has one"
        )
    columns = pd.Index(["FPR", "TPR"])
    return assessment_data.label_by_lambda(
        [_compute_roc_curve(scores, counts, columns) for scores in assessment_data.eta[:, 0]]
    )


def _convert_binomial_family(assessment_data: AssessmentData) -> AssessmentData:
    """Convert a binomial family object to "binomial", shifting `eta` to 0 at a mean of 0.5."""
    family = assessment_data.family
    if not (isinstance(family, Family) and family.is_binomial):
        return assessment_data
    eta = assessment_data.eta - family.linkfun(np.array([0.5]))
    return replace(assessment_data, family="binomial", eta=eta)


def _compute_roc_curve(scores: np.ndarray, counts: np.ndarray, columns: pd.Index) -> RocCurve:
    distinct_scores, totals = sum_by_score(scores, counts)
    thresholds, rates = distinct_scores[::-1], accumulate_totals(totals)[:, 1:]
    rates /= rates[:, -1:].copy()
    # R labels the rows by their threshold only where scores are tied.
    rows = pd.Index(thresholds) if len(thresholds) < len(scores) else None
    curve = RocCurve(rates.T, rows, columns, copy=False)
    curve.thresholds = thresholds
    return curve
