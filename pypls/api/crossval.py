"""Cross-validation of an existing fit, which re-evaluates stateful terms for each segment."""

import functools
from dataclasses import replace
from typing import Any

import numpy as np

from pypls.api.mvr import build_model_data, print_segment_numbers
from pypls.cross_validation.folds import CrossValidationResult, compute_adjustment, fit_batch
from pypls.cross_validation.segments import Segments, SegmentsLike, make_segments
from pypls.fitting.validation import resolve_ncomp
from pypls.results.base import validate_fit
from pypls.results.construction import ModelSpec, attach_validation, fit_rows
from pypls.results.mvr import Mvr
from pypls.results.training import TrainingData
from pypls.solver.batches import build_copied_batch
from pyrstats import take_rows
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.syntax.tree import find_variable_names
from pyrstats.runtime import cost_model, map_tasks, thread_budget
from pyrstats.typing import TableLike
from pyrstats.validation import validate_bool


def crossval(
    fit: Mvr,
    segments: SegmentsLike = 10,
    segment_type: str = "random",
    length_seg: int | None = None,
    jackknife: bool = False,
    trace: bool = False,
    *,
    data: TableLike | None = None,
    n_jobs: int | None = None,
) -> Mvr:
    """Cross-validate an existing fit.

    Unlike `validation="CV"`, this refits stateful terms such as `msc(NIR)`, `stdize(x)` or `ns(x,
    3)` without each segment.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    segments : int or list of lists, default 10
        The number of segments, or the row positions of each from 0. Random segments are R's after
        `set_seed`.
    segment_type : {"random", "consecutive", "interleaved"}, default "random"
        How rows are assigned to segments.
    length_seg : int, optional
        The number of rows per segment, instead of the number of segments.
    jackknife : bool, default False
        Whether to store each segment's coefficients, for `jack_test` and `var_jack`.
    trace : bool, default False
        Whether to print the segment numbers after cross-validation, which fits them concurrently.
    data : DataFrame or mapping, optional
        The training data, which a fit loaded from a file needs for stateful terms. Defaults to the
        fit's snapshot.
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Returns
    -------
    Mvr
        The same model with a new `validation`.

    Examples
    --------
    >>> from pypls import crossval, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> crossval(fit, segments=5).validation
    Cross-validated using 5 random segments.
    """
    training = validate_fit(fit).get_training_data("crossval")
    jackknife, trace = validate_bool("jackknife", jackknife), validate_bool("trace", trace)
    n, p = training.get_matrix("crossval").shape
    has_stateful_terms = bool(fit.design.states)
    arguments = _build_data_arguments(fit, data) if has_stateful_terms or data is not None else None
    segments = make_segments(n, segments, segment_type, length_seg)
    options = fit.build_refit_options(resolve_ncomp(fit.ncomp, n, p, max(map(len, segments))))
    spec = ModelSpec(options, fit.design, fit.names, fit.call, jackknife)
    with thread_budget(n_jobs):
        if arguments and has_stateful_terms:
            result = _cross_validate_formula(arguments, spec, training, segments)
            validated_fit = attach_validation(fit_rows(spec, training, None), result, segments)
        else:
            validated_fit = fit_rows(spec, training, segments)
    if trace:
        print_segment_numbers(validated_fit)
    return validated_fit.attach_call(fit.original_call)


def _build_data_arguments(fit: Mvr, data: Any) -> DataArguments:
    """Return the arguments that encode only the fitted rows, which `data` must reproduce."""
    design, training = fit.design, fit.get_training_data("crossval")
    if design.formula is None:
        raise TypeError("data= needs a formula, but the model was fitted to a matrix")
    source = fit.original_call.source if fit.original_call else DataArguments(None, env=design.env)
    data = source.data if data is None else data
    if data is None:
        raise ValueError("the formula has terms to refit for each segment; pass the data as data=")
    arguments = replace(source, x=design.expanded_formula, y=None, data=data)
    encoded = build_model_data(arguments)
    y = encoded.response.to_numeric().reshape(len(encoded.x), -1)
    x = TrainingData.from_arrays(
        encoded.x, y, fit.center, training.divisors, encoded.rows, encoded.omitted
    ).get_matrix("crossval")
    fitted_x = training.get_matrix("crossval")
    if not (np.array_equal(y, training.y) and np.allclose(x, fitted_x, rtol=1e-9, atol=1e-12)):
        raise ValueError("the data are not those of the fit; refit, or pass the original as data=")
    response_variables = find_variable_names(design.get_node(str(design.response)))
    names = {*design.data_columns, *response_variables}
    columns = {name: data[name] for name in names if name in data}
    columns = columns if encoded.row_indices is None else take_rows(columns, encoded.row_indices)
    return replace(arguments, data=columns, subset=None)


def _cross_validate_formula(
    arguments: DataArguments, spec: ModelSpec, training: TrainingData, segments: Segments
) -> CrossValidationResult:
    n, p = training.get_matrix("crossval").shape
    task = functools.partial(_fit_without_segment, arguments, spec, training.y, training.divisors)
    rank = min(n, p, 10 * spec.options.ncomp)
    seconds = cost_model.estimate_factorization(len(segments) * n * p * rank)
    results = map_tasks(task, segments, seconds=seconds, label="cross-validating")
    segment_predictions, sse, segment_coefficients = zip(*results, strict=True)
    predictions = np.concatenate(segment_predictions)[np.argsort(np.concatenate(segments))]
    press = ((predictions - training.y[:, :, None]) ** 2).sum(axis=0)
    adjustment = compute_adjustment(np.array(sse), np.array([len(rows) for rows in segments]))
    coefficients = np.array(segment_coefficients) if spec.jackknife else None
    return CrossValidationResult(press, adjustment, predictions, None, coefficients)


def _fit_without_segment(
    arguments: DataArguments,
    spec: ModelSpec,
    y: np.ndarray,
    divisors: np.ndarray | None,
    segment: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Return the predictions of `segment`, the squared errors on all rows, and the coefficients."""
    training_mask, options = np.ones(len(y), bool), spec.options
    training_mask[segment] = False
    training_arguments = replace(arguments, data=take_rows(arguments.data, training_mask))
    encoded = build_model_data(training_arguments, spec.design.xlevels)
    x = encoded.design.encode_new_data(arguments.data).x
    data = TrainingData.from_arrays(x, y, options.center, divisors, encoded.rows, encoded.omitted)
    sample = data.to_sample("crossval")
    fits = fit_batch(build_copied_batch(sample, options, training_mask[None]), options)
    predicted = fits.compute_predictions(sample.x[None])[0] + data.y_origin[:, None]
    sse = ((predicted - y[:, :, None]) ** 2).sum(axis=0)
    coefficients = fits.compute_coefficients(scaled=True)[0] if spec.jackknife else None
    return predicted[segment], sse, coefficients
