"""`mvr`, `pcr` and `plsr`: argument handling, and dispatch on in-memory or Dask data."""

import functools
from collections.abc import Callable, Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, cast

import numpy as np

from pypls.cross_validation.segments import Segments, SegmentsLike, make_loo_segments, make_segments
from pypls.dask import fit_dataset
from pypls.fitting.arguments import MvrCall, SegmentArguments
from pypls.fitting.options import resolve_method
from pypls.fitting.validation import resolve_ncomp, resolve_scale
from pypls.results.construction import ModelSpec, drop_model_matrix, fit_rows, get_variable_names
from pypls.results.mvr import Mvr
from pypls.results.training import TrainingData
from pypls.solver.batches import FitOptions
from pyrstats.dask import DaskDataset, make_rows_required_error, open_dataset
from pyrstats.formula import ModelData
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.linalg.squares import DataRangeError
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import (
    Contrasts,
    Environment,
    FormulaOrMatrix,
    MatrixLike,
    Selector,
    TableLike,
    VectorLike,
)
from pyrstats.validation import validate_bool, validate_choice

_VALIDATIONS = ("none", "CV", "LOO")


def mvr(
    formula: FormulaOrMatrix | None = None,
    y: MatrixLike | TableLike | None = None,
    ncomp: int | None = None,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    method: str | None = None,
    scale: bool | VectorLike = False,
    center: bool = True,
    validation: str = "none",
    segments: SegmentsLike = 10,
    segment_type: str = "random",
    length_seg: int | None = None,
    jackknife: bool = False,
    trace: bool = False,
    model: bool = True,
    x: MatrixLike | bool | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> Mvr:
    """Fit a principal component or partial least squares regression.

    Pass a formula and `data`, or a matrix and one or more responses.

    Parameters
    ----------
    formula : str or matrix
        An R formula such as "y ~ .", or the predictor matrix.
    y : vector or matrix, optional
        The responses, if the first argument is a matrix. After a formula, an integer here is
        `ncomp`.
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    data : DataFrame, mapping or Dask DataFrame, optional
        The variables of the formula.
    subset : indices, mask or str, optional
        The rows to fit: positions from 0, a Boolean mask or an R expression.
    na_action : str, optional
        "na.omit" (the default for a formula) drops rows with NA, "na.exclude" also pads results
        with NA, and "na.fail" raises.
    method : str, optional
        "svdpc" for PCR, or for PLS "kernelpls" (the default), "widekernelpls", "simpls" or
        "oscorespls".
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    validation : {"none", "CV", "LOO"}, default "none"
        No, k-fold or leave-one-out cross-validation. Centering and `scale=True` are repeated for
        each segment.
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
    model : bool, default True
        False stores the scores instead of a copy of the predictors, which `crossval` needs.
    x : matrix or bool, optional
        The predictor matrix, instead of the first argument. R's `x=TRUE` is also accepted.
    contrasts : mapping, optional
        The contrasts of each factor, by name.
    env : mapping, optional
        Other variables and functions that the formula uses.
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Returns
    -------
    Mvr
        The fitted model.

    Examples
    --------
    >>> from pypls import explvar, mvr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = mvr("Balance ~ .", 3, data=credit, scale=True)
    >>> explvar(fit).round(1).tolist()
    [24.6, 8.0, 5.3]
    """
    source = DataArguments(formula, y, data, None, None, subset, na_action, contrasts, env)
    cv = SegmentArguments(validation, segments, segment_type, length_seg, jackknife, trace)
    return _fit_call(MvrCall(mvr, source, cv, ncomp, method, scale, center, model, x, n_jobs))


def pcr(
    formula: FormulaOrMatrix | None = None,
    y: MatrixLike | TableLike | None = None,
    ncomp: int | None = None,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    method: str | None = None,
    scale: bool | VectorLike = False,
    center: bool = True,
    validation: str = "none",
    segments: SegmentsLike = 10,
    segment_type: str = "random",
    length_seg: int | None = None,
    jackknife: bool = False,
    trace: bool = False,
    model: bool = True,
    x: MatrixLike | bool | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> Mvr:
    """Fit a principal component regression.

    Pass a formula and `data`, or a matrix and one or more responses.

    Parameters
    ----------
    formula : str or matrix
        An R formula such as "y ~ .", or the predictor matrix.
    y : vector or matrix, optional
        The responses, if the first argument is a matrix. After a formula, an integer here is
        `ncomp`.
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    data : DataFrame, mapping or Dask DataFrame, optional
        The variables of the formula.
    subset : indices, mask or str, optional
        The rows to fit: positions from 0, a Boolean mask or an R expression.
    na_action : str, optional
        "na.omit" (the default for a formula) drops rows with NA, "na.exclude" also pads results
        with NA, and "na.fail" raises.
    method : str, optional
        The algorithm, which must be "svdpc".
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    validation : {"none", "CV", "LOO"}, default "none"
        No, k-fold or leave-one-out cross-validation. Centering and `scale=True` are repeated for
        each segment.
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
    model : bool, default True
        False stores the scores instead of a copy of the predictors, which `crossval` needs.
    x : matrix or bool, optional
        The predictor matrix, instead of the first argument. R's `x=TRUE` is also accepted.
    contrasts : mapping, optional
        The contrasts of each factor, by name.
    env : mapping, optional
        Other variables and functions that the formula uses.
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Returns
    -------
    Mvr
        The fitted model.

    Examples
    --------
    >>> from pypls import explvar, pcr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = pcr("Balance ~ .", 3, data=credit, scale=True)
    >>> explvar(fit).round(1).tolist()
    [25.1, 14.6, 10.1]
    """
    source = DataArguments(formula, y, data, None, None, subset, na_action, contrasts, env)
    cv = SegmentArguments(validation, segments, segment_type, length_seg, jackknife, trace)
    return _fit_call(MvrCall(pcr, source, cv, ncomp, method, scale, center, model, x, n_jobs))


def plsr(
    formula: FormulaOrMatrix | None = None,
    y: MatrixLike | TableLike | None = None,
    ncomp: int | None = None,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    method: str | None = None,
    scale: bool | VectorLike = False,
    center: bool = True,
    validation: str = "none",
    segments: SegmentsLike = 10,
    segment_type: str = "random",
    length_seg: int | None = None,
    jackknife: bool = False,
    trace: bool = False,
    model: bool = True,
    x: MatrixLike | bool | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> Mvr:
    """Fit a partial least squares regression.

    Pass a formula and `data`, or a matrix and one or more responses.

    Parameters
    ----------
    formula : str or matrix
        An R formula such as "y ~ .", or the predictor matrix.
    y : vector or matrix, optional
        The responses, if the first argument is a matrix. After a formula, an integer here is
        `ncomp`.
    ncomp : int, optional
        The maximum number of components. Defaults to min(rows - 1, predictors).
    data : DataFrame, mapping or Dask DataFrame, optional
        The variables of the formula.
    subset : indices, mask or str, optional
        The rows to fit: positions from 0, a Boolean mask or an R expression.
    na_action : str, optional
        "na.omit" (the default for a formula) drops rows with NA, "na.exclude" also pads results
        with NA, and "na.fail" raises.
    method : str, optional
        The algorithm: "kernelpls" (the default), "widekernelpls", "simpls" or "oscorespls".
    scale : bool or vector, default False
        True divides each predictor by its standard deviation. A vector gives the divisors.
    center : bool, default True
        Whether to center the predictors and responses.
    validation : {"none", "CV", "LOO"}, default "none"
        No, k-fold or leave-one-out cross-validation. Centering and `scale=True` are repeated for
        each segment.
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
    model : bool, default True
        False stores the scores instead of a copy of the predictors, which `crossval` needs.
    x : matrix or bool, optional
        The predictor matrix, instead of the first argument. R's `x=TRUE` is also accepted.
    contrasts : mapping, optional
        The contrasts of each factor, by name.
    env : mapping, optional
        Other variables and functions that the formula uses.
    n_jobs : int, optional
        The number of threads. Defaults to `pyrstats.options(n_jobs=)`.

    Returns
    -------
    Mvr
        The fitted model.

    Examples
    --------
    >>> from pypls import explvar, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ .", 3, data=credit, scale=True)
    >>> explvar(fit).round(1).tolist()
    [24.6, 8.0, 5.3]
    """
    source = DataArguments(formula, y, data, None, None, subset, na_action, contrasts, env)
    cv = SegmentArguments(validation, segments, segment_type, length_seg, jackknife, trace)
    return _fit_call(MvrCall(plsr, source, cv, ncomp, method, scale, center, model, x, n_jobs))


def print_segment_numbers(fit: Mvr) -> None:
    """Print R's trace of the cross-validation of `fit`, if it has one."""
    if fit.validation is not None:
        print("Segment:", *range(1, len(fit.validation.segment_lengths) + 1), "")


def _fit_call(call: MvrCall) -> Mvr:
    trace = validate_bool("trace", call.cv.trace)
    fit = _fit_model(call)
    if trace:
        print_segment_numbers(fit)
    return fit


def _fit_model(call: MvrCall) -> Mvr:
    _resolve_positional_arguments(call)
    method = resolve_method(call.function.__name__, call.method)
    center, stores_matrix = validate_bool("center", call.center), validate_bool("model", call.model)
    dataset = open_dataset(call.source, call.n_jobs)
    data = build_model_data(dataset.sample_arguments if dataset else call.source)
    n, p = data.x.shape
    names = get_variable_names(data.design, data.response)
    scale, divisors = resolve_scale(call.scale, names.predictors, data.design)
    text = format_call(call.function, call.source, call.cv, call, formula=call.source.x)
    spec = ModelSpec(
        FitOptions(method, 0, center, scale), data.design, names, text, call.cv.jackknife
    )
    if dataset is not None:
        return _fit_dask(dataset, spec, divisors, call).attach_call(call.take_snapshot())
    resolve_ncomp(call.ncomp, n, p)
    segments = _resolve_segments(call.cv, n)
    ncomp = resolve_ncomp(call.ncomp, n, p, max(map(len, segments or [()])))
    spec = replace(spec, options=FitOptions(method, ncomp, center, scale))
    y = data.response.to_numeric().reshape(n, -1)
    with thread_budget(call.n_jobs):
        training = TrainingData.from_arrays(data.x, y, center, divisors, data.rows, data.omitted)
        try:
            fit = fit_rows(spec, training, segments)
        except DataRangeError:
            # The range check also detects NA and Inf, which have a more specific message.
            data.require_finite()
            raise
        if not stores_matrix:
            return drop_model_matrix(fit)
    # `training` stores the matrix, so the snapshot needs no second copy.
    is_array = isinstance(call.source.x, np.ndarray)
    if data.row_indices is None and is_array and not data.design.is_from_formulaic:
        call.source.x = None
    return fit.attach_call(call.take_snapshot())


def _fit_dask(
    dataset: DaskDataset, spec: ModelSpec, divisors: np.ndarray | None, call: MvrCall
) -> Mvr:
    validation = validate_choice("validation", call.cv.validation, _VALIDATIONS)
    if validation == "LOO":
        raise make_rows_required_error('validation="LOO"', 'use validation="CV"')
    if call.x:
        raise make_rows_required_error("x=True", "omit x")
    if validation == "none":
        _resolve_segments(call.cv, 0)  # Rejects the arguments that need cross-validation.
    resolve = None if validation == "none" else functools.partial(_resolve_segments, call.cv)
    with thread_budget(call.n_jobs):
        return fit_dataset(dataset, spec, call.ncomp, divisors, resolve)


def _resolve_positional_arguments(call: MvrCall) -> None:
    """Move overloaded positional arguments to their parameters.

    After a formula, R's second argument is `ncomp`, and `x=TRUE` and `y=TRUE` request stored data.
    """
    source = call.source
    if source.x is None and call.x is None:
        raise TypeError("pass a formula and data, or a matrix and a response")
    if source.x is None:
        call.source, call.x = replace(source, x=call.x), None
        return
    if call.x is not None and not isinstance(call.x, bool):
        raise TypeError(f"x must be True or False after a formula or matrix; got {call.x!r:.40}")
    if call.x and not call.model:
        raise TypeError("x=True stores the predictors, so it conflicts with model=False")
    if isinstance(source.x, str) and isinstance(source.y, bool):
        source.y = None
    elif isinstance(source.x, str) and isinstance(source.y, Real) and call.ncomp is None:
        source.y, call.ncomp = None, cast(int, source.y)


def build_model_data(source: DataArguments, xlev: Mapping[str, Any] | None = None) -> ModelData:
    data = source.to_model_data(
        xlev=xlev,
        check_finite=False,
        accept_sparse=False,
        default_names=lambda column_count: [f"X{j + 1}" for j in range(column_count)],
    )
    if data.offset is not None:
        raise ValueError("PCR and PLS take no offset(); subtract it from the response")
    return data


def _resolve_segments(cv: SegmentArguments, n: int) -> Segments | None:
    validation = validate_choice("validation", cv.validation, _VALIDATIONS)
    segments, segment_type, length_seg = cv.segments, cv.segment_type, cv.length_seg
    if validate_bool("jackknife", cv.jackknife) and validation == "none":
        raise TypeError('jackknife=True needs validation="CV" or "LOO"')
    if validation == "CV":
        return make_segments(n, segments, segment_type, length_seg)
    if not (
        isinstance(segments, int) and (segments, segment_type, length_seg) == (10, "random", None)
    ):
        raise TypeError(
            f'segments, segment_type and length_seg need validation="CV", not {validation!r}'
        )
    return make_loo_segments(n) if validation == "LOO" else None
