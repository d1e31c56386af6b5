"""`assess_glmnet`, `glmnet_measures`, `Cindex` and `coxnet_deviance`."""

from typing import Any, Unpack

import numpy as np

from pyglmnet_port.api.assessment_data import (
    build_assessment_data,
    build_from_predictions,
    read_response,
    read_weights,
)
from pyglmnet_port.api.options import UnweightedAssessmentOptions
from pyglmnet_port.fitting.families import FAMILY_CLASSES, get_family
from pyglmnet_port.fitting.families.cox import compute_cox_deviance
from pyglmnet_port.results.assessment import Assessment
from pyglmnet_port.results.cva_glmnet import AnyFit
from pyglmnet_port.results.named_list import NamedList
from pyrstats.families import FamilyLike
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.matrices import as_predictor_matrix
from pyrstats.models.solver.concordance import compute_concordance
from pyrstats.runtime import thread_budget
from pyrstats.typing import MatrixLike, RowValues, TableLike, VectorLike
from pyrstats.validation import as_float_vector, fill_masked, validate_bool, validate_choice

_TIE_METHODS = ("breslow", "efron")


def assess_glmnet(
    object: AnyFit | MatrixLike,
    newx: MatrixLike | TableLike | None = None,
    newy: MatrixLike | None = None,
    weights: RowValues | None = None,
    family: FamilyLike | None = None,
    *,
    cox_ties: str | None = None,
    n_jobs: int | None = None,
    **arguments: Unpack[UnweightedAssessmentOptions],
) -> Assessment:
    """Compute all measures that `cv_glmnet` supports for the family, on test rows.

    Parameters
    ----------
    object : Glmnet, CvGlmnet, CvaGlmnet or array_like
        A fit, or linear predictors such as `cv.fit_preval`.
    newx : array_like or DataFrame, optional
        The test rows, if `object` is a fit.
    newy : array_like, optional
        The observed responses. A fit from a formula reads them from `newx` by default.
    weights : array_like or str, optional
        The weights of the test rows, or the name of a column of `newx`.
    family : str or Family, optional
        The family of the linear predictors. The default is that of the fit, or "gaussian".
    cox_ties : {"breslow", "efron"}, optional
        The tie method of a Cox deviance. The default is that of the fit, or "breslow".
    n_jobs : int, optional
        The maximum number of threads.
    **arguments
        `s`, `gamma`, `newoffset` and `exact`, as in `predict`.

    Returns
    -------
    Assessment
        The value of each measure at each lambda.

    Examples
    --------
    >>> from pyglmnet_port import assess_glmnet
    >>> from pyglmnet_port import glmnet
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
    >>> assessment = assess_glmnet(fit, credit, s=10)
    >>> round(assessment.mse)
    27979
    """
    with thread_budget(n_jobs):
        data = build_assessment_data(object, newx, newy, family, "gaussian", arguments)
        scorer, eta, ties = get_family(data.family), data.eta, data.cox_ties
        if cox_ties is not None:
            if "cox_ties" not in scorer.options:
                raise TypeError("cox_ties applies to a Cox model only")
            ties = validate_choice("cox_ties", cox_ties, _TIE_METHODS)
        row_arguments = {"object": object, "newy": newy, "newoffset": arguments.get("newoffset")}
        weights = read_weights(weights, eta.shape[2], newx, **row_arguments)
        values = scorer.compute_all_measures(data.build_outcome(weights), eta, ties)
    values_by_measure = dict(zip(scorer.measures, values, strict=True))
    return Assessment(scorer.name, values_by_measure, data.labels, data.is_single)


def glmnet_measures(family: str = "all") -> NamedList | list[str]:
    """List the measures that are available for a family.

    Parameters
    ----------
    family : str, default "all"
        A family name, "GLM" for family objects, or "all".

    Returns
    -------
    list of str or dict
        The valid values of `type_measure`. For "all", a dict of them by family.

    Examples
    --------
    >>> from pyglmnet_port import glmnet_measures
    >>> glmnet_measures("cox")
    ['deviance', 'C']
    """
    family = validate_choice("family", family, ("all", *FAMILY_CLASSES))
    measures_by_family = NamedList((name, [*cls.measures]) for name, cls in FAMILY_CLASSES.items())
    return measures_by_family if family == "all" else measures_by_family[family]


def Cindex(
    pred: MatrixLike, y: MatrixLike, weights: VectorLike | None = None
) -> float | np.ndarray:
    """Compute Harrell's concordance of risk scores with survival times.

    It is the fraction of comparable pairs in which the row that failed first has the higher score.

    Parameters
    ----------
    pred : array_like
        The risk scores: a vector, or a matrix with a column for each model.
    y : Surv
        The survival times.
    weights : array_like, optional
        The observation weights.

    Returns
    -------
    float or ndarray
        The concordance, for each column if `pred` is a matrix.

    Examples
    --------
    >>> from pyglmnet_port import Cindex, Surv
    >>> round(Cindex([3, 1, 2], Surv([1, 2, 3], [1, 1, 1])), 3)
    0.667
    """
    assessment_data = build_from_predictions(pred, y, "cox", ("pred", "y"))
    weights = read_weights(weights, assessment_data.eta.shape[2], pred=pred, y=y)
    outcome = assessment_data.build_outcome(weights)
    values = compute_concordance(outcome.y, outcome.weights, assessment_data.eta[:, 0])
    return float(values[0]) if assessment_data.is_single else values


def coxnet_deviance(
    pred: MatrixLike | None = None,
    y: MatrixLike | None = None,
    x: MatrixLike | None = None,
    offset: VectorLike | None = None,
    weights: VectorLike | None = None,
    std_weights: bool = True,
    beta: MatrixLike | None = None,
    cox_ties: str = "breslow",
) -> float | np.ndarray:
    """Compute the deviance of a Cox model.

    It is twice the difference between the saturated log partial likelihood and that of `pred`.

    Parameters
    ----------
    pred : array_like, optional
        The linear predictors, with a column for each model. Without `pred`, `x` and `beta`, the
        result is the null deviance.
    y : Surv
        The survival times.
    x : array_like, optional
        The predictor matrix, to use with `beta` instead of `pred`.
    offset, weights : array_like, optional
        A fixed term of the linear predictor, and the observation weights.
    std_weights : bool, default True
        Scale the weights to a mean of 1.
    beta : array_like, optional
        The coefficients of `x`, with a column for each model.
    cox_ties : {"breslow", "efron"}, default "breslow"
        The approximation for tied event times.

    Returns
    -------
    float or ndarray
        The deviance, for each column if `pred` or `beta` is a matrix.

    Examples
    --------
    >>> from pyglmnet_port import Surv, coxnet_deviance
    >>> round(coxnet_deviance([3, 1, 2], Surv([1, 2, 3], [1, 1, 1])), 3)
    3.442
    """
    assessment_data = build_from_predictions(
        _resolve_linear_predictor(pred, y, x, beta), y, "cox", ("pred", "y")
    )
    eta = assessment_data.eta[:, 0]
    weights = read_weights(weights, eta.shape[1], pred=pred, x=x, y=y, offset=offset)
    outcome = assessment_data.build_outcome(weights)
    if offset is not None:
        eta = eta + as_float_vector("offset", offset, eta.shape[1])
    scale = outcome.weights.mean() if validate_bool("std_weights", std_weights) else 1.0
    ties = validate_choice("cox_ties", cox_ties, _TIE_METHODS)
    values = compute_cox_deviance(outcome.y, outcome.weights / scale, eta, ties)
    return float(values[0]) if assessment_data.is_single else values


def _resolve_linear_predictor(pred: Any, y: Any, x: Any, beta: Any) -> Any:
    if x is None and beta is None:
        return np.zeros(len(read_response("y", y).values)) if pred is None else pred
    if pred is not None or x is None or beta is None:
        raise TypeError("pass either pred, or both x and beta")
    matrix = as_predictor_matrix(x, "x")
    if np.shape(beta)[:1] == matrix.values.shape[1:]:
        default_names = [f"V{j + 1}" for j in range(matrix.values.shape[1])]
        labels = ColumnLabels.from_matrix(matrix)._replace(default_names=default_names)
        beta = labels.align_values("beta", beta)
    beta = beta.toarray() if hasattr(beta, "toarray") else fill_masked(beta)
    beta = np.asarray(beta, dtype=float)
    if beta.shape[:1] != matrix.values.shape[1:]:
        raise ValueError(f"beta has shape {beta.shape}, but x has {matrix.values.shape[1]} columns")
    return matrix.values @ beta
