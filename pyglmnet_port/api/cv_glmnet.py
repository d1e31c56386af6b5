"""`cv_glmnet`."""

from collections.abc import Mapping
from typing import Any, Unpack

import numpy as np

from pyglmnet_port.api.glmnet import fit_inputs, merge_options
from pyglmnet_port.api.options import CvOptions
from pyglmnet_port.cross_validation import (
    Folds,
    FoldScore,
    LossStatistics,
    ScoringArguments,
    ScoringOptions,
)
from pyglmnet_port.dask import reduce_folds
from pyglmnet_port.fitting.arguments import Inputs, read_inputs
from pyglmnet_port.fitting.control import Control
from pyglmnet_port.fitting.options import GlmnetArguments
from pyglmnet_port.results.cv_glmnet import CvGlmnet
from pyglmnet_port.results.points import validate_gammas
from pyglmnet_port.results.refitting import advance_random_stream
from pyrstats.cross_validation.folds import FoldArguments
from pyrstats.dask import open_dataset
from pyrstats.families import FamilyLike
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import FormulaOrMatrix, MatrixLike, RowValues, TableLike, VectorLike
from pyrstats.validation import validate_bool, validate_choice

_DEFAULT_GAMMAS = (0.0, 0.25, 0.5, 0.75, 1.0)
MIN_FOLD_COUNT = 3
_MIN_ROWS_TO_GROUP = 3
_MIN_ROWS_TO_RANK = 10


def cv_glmnet(
    x: FormulaOrMatrix,
    y: MatrixLike | TableLike | None = None,
    weights: RowValues | None = None,
    offset: RowValues | None = None,
    lambda_: VectorLike | None = None,
    type_measure: str = "default",
    nfolds: int = 10,
    foldid: RowValues | None = None,
    alignment: str = "lambda",
    grouped: bool = True,
    keep: bool = False,
    parallel: bool | None = None,
    gamma: VectorLike | None = None,
    relax: bool = False,
    trace_it: bool | None = None,
    control: Mapping[str, Any] | Control | None = None,
    *,
    family: FamilyLike = "gaussian",
    alpha: float = 1.0,
    data: TableLike | None = None,
    n_jobs: int | None = None,
    **options: Unpack[CvOptions],
) -> CvGlmnet:
    """Select lambda by cross-validation.

    After `set_seed`, the random folds are those of R.

    Parameters
    ----------
    x : array_like, DataFrame, sparse matrix or str
        The predictor matrix, or an R formula that is evaluated in `data`.
    y : array_like, optional
        The response, if `x` is a matrix.
    weights, offset : array_like or str, optional
        The observation weights, and a fixed term of the linear predictor. With a formula, each may
        be a column name.
    lambda_ : array_like, optional
        The values of lambda. By default they are computed from the data.
    type_measure : {"default", "mse", "mae", "deviance", "class", "auc", "C"}
        The loss, as the family allows. "class" is the misclassification rate and "C" is Harrell's
        concordance. The default is the deviance, or "mse" for least squares.
    nfolds : int, default 10
        The number of random folds.
    foldid : array_like or str, optional
        A fold label for each row, or the name of a column of `data`, which `.` then excludes. It
        overrides `nfolds`.
    alignment : {"lambda", "fraction"}, default "lambda"
        Evaluate the path of each fold at the same lambdas, or at the same indices.
    grouped : bool, default True
        Compute the standard error over folds. If False, compute it over rows.
    keep : bool, default False
        Also store the held-out linear predictors, `fit_preval`, and `foldid`.
    parallel : bool, optional
        False runs on one thread, as `n_jobs=1` does. The results are identical.
    gamma : array_like, optional
        With `relax`, the candidate mixing parameters. The default is 0, 0.25, 0.5, 0.75 and 1.
    relax : bool, default False
        Also tune the mixture of the penalized fit and its unpenalized refit.
    trace_it : bool, optional
        Show a progress bar.
    control : mapping, optional
        Parameters of `glmnet_control` that apply to this call only.
    family : str or Family, default "gaussian"
        The response distribution, as in `glmnet`.
    alpha : float, default 1
        The elastic-net mixing parameter, from ridge (0) to the lasso (1).
    data : DataFrame or mapping, optional
        The variables of the formula `x`.
    n_jobs : int, optional
        The maximum number of threads.
    **options
        The other arguments of `glmnet`, such as `penalty_factor`.

    Returns
    -------
    CvGlmnet
        The measure at each lambda, the selected lambdas, and the fit on all rows.

    Examples
    --------
    >>> from pyglmnet_port import cv_glmnet
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
    >>> round(cv.lambda_1se, 2)
    16.73
    """
    source = DataArguments(x, y, data, weights, offset)
    model = GlmnetArguments(
        family=family, alpha=alpha, lambda_=lambda_, relax=relax, trace_it=trace_it, control=control
    )
    scoring = ScoringArguments(type_measure, alignment, grouped, keep, gamma)
    loop = {"nfolds": nfolds, "foldid": foldid, "parallel": parallel, "n_jobs": n_jobs}
    call = format_call(cv_glmnet, source, model, scoring, y=y, data=data, options=options, **loop)
    source, arguments = merge_options("cv_glmnet", source, {**options, **model})
    source, foldid = source.extract_fold_column(foldid)
    fold_arguments = FoldArguments(nfolds, foldid, MIN_FOLD_COUNT, clips_nfolds=True)
    with thread_budget(n_jobs if parallel is None or validate_bool("parallel", parallel) else 1):
        if dataset := open_dataset(source):
            inputs, folds, labels = reduce_folds(dataset, arguments, fold_arguments, scoring)
        else:
            inputs = read_inputs(source, arguments)
            codes, labels = fold_arguments.assign_rows(inputs.data)
            folds = Folds(inputs.problem, codes, inputs.settings)
        return cross_validate(inputs, folds, labels, call, offset is not None, scoring)


def cross_validate(
    inputs: Inputs,
    folds: Folds,
    labels: np.ndarray,
    call: str,
    has_offset: bool,
    arguments: ScoringArguments,
) -> CvGlmnet:
    """Fit all rows, and score the path on `folds`, whose labels are `labels`."""
    settings, gamma = inputs.settings, arguments.gamma
    measure = inputs.family.validate_measure(arguments.type_measure)
    measure, grouped = _adjust_for_small_folds(
        inputs, folds, measure, validate_bool("grouped", arguments.grouped)
    )
    alignment = validate_choice("alignment", arguments.alignment, ("lambda", "fraction"))
    keep = validate_bool("keep", arguments.keep)
    if gamma is not None and not settings.relax:
        raise ValueError("gamma applies to relaxed fits only; pass relax=True")
    if settings.lambda_ is not None and len(settings.lambda_) < 2:
        raise ValueError("lambda_ needs at least 2 values to choose between")
    tuned_gammas = (
        sorted(set(_DEFAULT_GAMMAS if gamma is None else validate_gammas(gamma))) * settings.relax
    )
    gammas = tuple(sorted({*tuned_gammas, 1.0}))
    fit = fit_inputs(inputs, call, has_offset, folds.full_data)
    scoring = ScoringOptions(measure, fit.path.lambdas, gammas, alignment, grouped, keep)
    scores = folds.compute_scores(inputs, scoring)
    advance_random_stream(inputs, folds.count)
    for message in [warning for score in scores for warning in score.warnings][:1]:
        warn(f"with one fold left out, {message}")
    by_row = not grouped and inputs.family.is_row_measure(measure)
    means, standard_errors = _summarize_scores(scores, len(folds.codes) if by_row else folds.count)
    lambda_indices = np.flatnonzero(np.isfinite(standard_errors).all(axis=0))
    if len(lambda_indices) == 0:
        raise ValueError(f"type_measure={measure!r} could not be computed in any fold")
    return CvGlmnet(
        call=call,
        glmnet_fit=fit,
        type_measure=measure,
        lambda_indices=lambda_indices,
        gammas=list(gammas),
        tuned_gammas=tuned_gammas,
        means=means[:, lambda_indices],
        standard_errors=standard_errors[:, lambda_indices],
        held_out=_collect_held_out_links(scores, folds) if keep else None,
        rows=inputs.data.rows if keep else None,
        foldid=labels[folds.codes] if keep else None,
        cox_refit=fit.cox_refit or any(score.cox_refit for score in scores),
    )


def _adjust_for_small_folds(
    inputs: Inputs, folds: Folds, measure: str, grouped: bool
) -> tuple[str, bool]:
    """Return `measure` and `grouped`, replaced as in R if the folds have too few rows."""
    rows_per_fold = inputs.problem.x.shape[0] / folds.count
    if measure == "auc" and rows_per_fold < _MIN_ROWS_TO_RANK:
        warn('with under 10 rows per fold, type_measure="deviance" is used in place of "auc"')
        measure = "deviance"
    if inputs.family.is_survival:
        if not grouped and rows_per_fold < _MIN_ROWS_TO_RANK:
            warn("with under 10 rows per fold, a Cox model is scored with grouped=True")
            grouped = True
    elif grouped and rows_per_fold < _MIN_ROWS_TO_GROUP:
        warn("with under 3 rows per fold, the standard error is over rows (grouped=False)")
        grouped = False
    return measure, grouped


def _summarize_scores(scores: list[FoldScore], unit_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the measure and its standard error over `unit_count` folds or rows.

    Both arrays have the shape gammas x lambdas.
    """
    by_gamma = zip(*(score.statistics for score in scores), strict=True)
    merged = [LossStatistics.merge(list(statistics)) for statistics in by_gamma]
    weight, mean, deviation_norm = np.array(merged).swapaxes(0, 1)
    with np.errstate(all="ignore"):
        return mean, deviation_norm / np.sqrt(weight * (unit_count - 1))


def _collect_held_out_links(scores: list[FoldScore], folds: Folds) -> np.ndarray:
    links = scores[0].links
    held_out = np.empty((len(links), *links[0].shape[:2], len(folds.codes)))
    for fold, score in enumerate(scores):
        held_out[..., folds.codes == fold] = score.links
    return held_out
