"""Construction of an `Mvr` from validated rows or from their moments."""

from dataclasses import dataclass, replace

import numpy as np

from pypls.cross_validation.folds import (
    CrossValidationResult,
    cross_validate_moments,
    cross_validate_rows,
)
from pypls.cross_validation.segments import Segments
from pypls.fitting.algorithm_selection import fit_components
from pypls.fitting.validation import MAX_TOTAL_SQUARES, validate_predictor_range
from pypls.results.labels import VariableNames
from pypls.results.mvr import Mvr
from pypls.results.training import TrainingData
from pypls.results.validation import MvrValidation
from pypls.solver.batches import FitOptions
from pypls.solver.full_fit import Components, fit_full_model
from pypls.solver.tall import SegmentMoments
from pyrstats.formula import Design, Response
from pyrstats.linalg.squares import validate_squares
from pyrstats.runtime import warn


@dataclass(frozen=True, eq=False)
class ModelSpec:
    """The description of a model to fit, without its data."""

    options: FitOptions
    design: Design
    names: VariableNames
    call: str
    jackknife: bool = False


def get_variable_names(design: Design, response: Response) -> VariableNames:
    """Return R's names, in which the columns of a matrix that is the only term have no prefix."""
    predictors = design.column_names
    if len(design.terms) == len(design.variables) == len(design.matrix_columns) == 1:
        ((label, suffixes),) = design.matrix_columns.items()
        is_unnamed = suffixes in ([""], [str(j + 1) for j in range(len(suffixes))])
        predictors = predictors if is_unnamed or "(" in label else suffixes
    if response.values.ndim == 1:
        return VariableNames(predictors, [(response.column_names or [""])[0] or response.name])
    default_names = [f"Y{j + 1}" for j in range(response.values.shape[1])]
    return VariableNames(predictors, response.column_names or default_names)


def fit_rows(spec: ModelSpec, training: TrainingData, segments: Segments | None) -> Mvr:
    """Fit `training`, and cross-validate it unless `segments` is None."""
    sample, options, divisors = training.to_sample("fitting"), spec.options, training.divisors
    with np.errstate(over="ignore"):
        y_squares = len(sample.y) * sample.y.var(axis=0)
    names, nonzero_mask = spec.names.responses, np.ptp(sample.y, axis=0) > 0
    validate_squares(y_squares, names, nonzero_mask, MAX_TOTAL_SQUARES / len(y_squares))
    components, moments = fit_components(sample, options, segments, spec.names.predictors)
    components = replace(
        components,
        x_means=training.x_origin + components.x_means * (1 if divisors is None else divisors),
        y_means=training.y_origin + components.y_means,
        scale=components.scale if divisors is None else divisors,
    )
    fit = _build_fit(spec, components, len(sample.y), y_squares, training)
    if segments is None:
        return fit
    if moments is not None and len(moments.by_segment) > 1:
        result = cross_validate_moments(moments, options, spec.jackknife)
    else:
        result = cross_validate_rows(sample, options, segments, moments, spec.jackknife)
    if result.predictions is not None:
        np.add(result.predictions, training.y_origin[:, None], out=result.predictions)
    return attach_validation(fit, result, segments)


def fit_moments(
    spec: ModelSpec,
    moments: SegmentMoments,
    segment_type: str,
    first_rows: np.ndarray | None = None,
) -> Mvr:
    """Fit `moments`, and cross-validate them if they have several segments.

    `first_rows`, the first p rows of x, give the components of a PCR R's signs.
    """
    total, options, predictors = moments.total, spec.options, spec.names.predictors
    squares, p = total.cross_products.diagonal(), len(predictors)
    validate_predictor_range(squares[:p], total.constant_mask[:p], predictors, options.scale, None)
    components = fit_full_model(moments.build_full_batch(options), options, first_rows)
    fit = _build_fit(spec, components, total.row_count, squares[p:].copy(), None)
    if len(moments.by_segment) == 1:
        return fit
    result = cross_validate_moments(moments, options, spec.jackknife)
    lengths = np.array([segment.row_count for segment in moments.by_segment])
    return replace(fit, validation=_build_validation(fit, result, segment_type, lengths, None))


def attach_validation(fit: Mvr, result: CrossValidationResult, segments: Segments) -> Mvr:
    lengths = np.fromiter(map(len, segments), np.intp, len(segments))
    validation = _build_validation(fit, result, segments.type, lengths, np.concatenate(segments))
    return replace(fit, validation=validation)


def drop_model_matrix(fit: Mvr) -> Mvr:
    """Return `fit` with its scores and held-out predictions stored instead of the model matrix."""
    training = replace(fit.get_training_data("model=False"), x=None, scores=fit.score_matrix)
    validation = fit.validation and replace(
        fit.validation, stored_predictions=fit.validation.predictions, fits=None, training=training
    )
    return replace(fit, training=training, validation=validation)


def _build_validation(
    fit: Mvr,
    result: CrossValidationResult,
    segment_type: str,
    lengths: np.ndarray,
    rows: np.ndarray | None,
) -> MvrValidation:
    null_press = fit.y_squares * (fit.nobj / (fit.nobj - 1)) ** 2
    return MvrValidation(
        names=fit.names,
        segment_type=segment_type,
        segment_lengths=lengths,
        segment_rows=rows,
        press=np.column_stack([null_press, result.press]),
        adjustment=result.adjustment,
        stored_predictions=result.predictions,
        fits=result.fits,
        segment_coefficients=result.coefficients,
        training=fit.training,
    )


def _build_fit(
    spec: ModelSpec,
    components: Components,
    row_count: int,
    y_squares: np.ndarray,
    training: TrainingData | None,
) -> Mvr:
    options = spec.options
    if components.rank < options.ncomp:
        cause = "that is the rank of the predictors"
        if not (options.is_pcr or components.sse[:, -1].any()):
            cause = "the residuals are zero"
        warn(
            f"only {components.rank} of the {options.ncomp} components exist, as {cause}; "
            "the others are zero and change no prediction"
        )
    return Mvr(
        method=options.method,
        center=options.center,
        nobj=row_count,
        components=components,
        y_squares=y_squares,
        names=spec.names,
        design=spec.design,
        training=training,
        validation=None,
        call=spec.call,
    )
