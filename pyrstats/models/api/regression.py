"""`lm`, `glm` and `glm_control`."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypedDict, Unpack

import numpy as np

from pyrstats.dask import DaskDataset, attach_dataset, open_dataset
from pyrstats.families import FamilyLike, as_family
from pyrstats.formula import ModelData
from pyrstats.formula.formulaic_input import is_two_sided
from pyrstats.linalg.least_squares import RANK_TOLERANCE
from pyrstats.models.dask import attach_observations, fit_responses
from pyrstats.models.fitting.columns import Columns
from pyrstats.models.fitting.formula_text import build_default_formula, find_dot_columns
from pyrstats.models.fitting.glm_options import resolve_control, resolve_initial_values
from pyrstats.models.fitting.observations import DataSource, NaAction, Observations
from pyrstats.models.fitting.problem import build_glm_problem, validate_single_response
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.mlm import Mlm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.irls import GlmControl
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import (
    Contrasts,
    Environment,
    FormulaOrMatrix,
    MatrixLike,
    RowValues,
    Selector,
    TableLike,
    VectorLike,
)
from pyrstats.validation import validate_bool, validate_number


def lm(
    formula: FormulaOrMatrix | None = None,
    data: TableLike | MatrixLike | None = None,
    subset: Selector | None = None,
    weights: RowValues | None = None,
    na_action: NaAction | None = None,
    *,
    y: MatrixLike | None = None,
    singular_ok: bool = True,
    contrasts: Contrasts | None = None,
    offset: RowValues | None = None,
    tol: float = RANK_TOLERANCE,
    intercept: bool = True,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> Lm | Any:  # `Any` stands for `Mlm`, so that code for one response needs no narrowing.
    """Fit a linear model by least squares: `lm("y ~ x + z", data)` or `lm(X, y)`.

    Parameters
    ----------
    formula : str or array-like, optional
        An R formula, or the matrix of predictors. By default, the first column of `data` is
        regressed on the others.
    data : DataFrame or mapping, optional
        The variables of the formula, in memory or in Dask. After a matrix, the response.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or with a formula an R expression.
    weights : array-like or str, optional
        Non-negative weights, inversely proportional to the variances. With a formula, also a column
        name or an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        The treatment of rows with an NA. The default for a formula is "na.omit".
    y : array-like, optional
        The response, if `formula` is a matrix.
    singular_ok : bool, default True
        If False, a dependent column raises an error instead of getting a NaN coefficient.
    contrasts : mapping, optional
        The coding of factors, such as `{"Region": "contr.sum"}`.
    offset : array-like or str, optional
        A term with the fixed coefficient 1, in any form that `weights` takes.
    tol : float, default 1e-7
        A column is dependent, and its coefficient NaN, if its residual on the preceding columns has
        less than this fraction of its norm (of its centered norm, if its mean exceeds 1e5 standard
        deviations).
    intercept : bool, default True
        Whether a fit to a matrix has an intercept. In a formula, write `- 1` instead.
    env : mapping, optional
        Constants and functions that the formula uses.
    n_jobs : int, optional
        The maximum number of threads. By default, that of `options`.

    Returns
    -------
    Lm or Mlm
        The fit; an `Mlm` if the response has several columns.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(fit.summary().r_squared, 3)
    0.871
    """
    if formula is None:
        formula = build_default_formula(data)
    if not isinstance(formula, str) and y is None:
        data, y = None, data
    source = DataSource(formula, y, data, weights, offset, subset, na_action, contrasts, env)
    options = {"singular_ok": singular_ok, "tol": tol, "intercept": intercept, "n_jobs": n_jobs}
    call = format_call(lm, source, formula=formula, **options)
    tol = validate_number("tol", tol, minimum=0, maximum=1)
    with thread_budget(n_jobs):
        if dataset := open_dataset(source):
            return _fit_lm_on_dask(dataset, source, call, intercept, tol, singular_ok)
        model = source.build_model_data()
        columns = _build_columns(model, source, intercept)
        values = model.response.to_numeric()
        rows = Observations.from_model_data(model, None, values, model.weights)
        if values.ndim == 1:
            fit = Lm.from_observations(call, columns, rows, tol)
            return _finalize_fit(fit, source, singular_ok)
        submodels = [
            Lm.from_observations(
                call, replace(columns, response=name), replace(rows, y=values[:, j].copy()), tol
            )
            for j, name in enumerate(_get_response_names(model))
        ]
    return Mlm(call, [_finalize_fit(submodel, None, singular_ok) for submodel in submodels])


def _fit_lm_on_dask(
    dataset: DaskDataset,
    source: DataSource,
    call: str,
    intercept: bool,
    tol: float,
    singular_ok: bool,
) -> Any:
    sample = DataSource(**vars(dataset.sample_arguments))
    model = sample.build_model_data()
    columns = _build_columns(model, sample, intercept)
    is_univariate = model.response.to_numeric().ndim == 1
    Observations.from_model_data(model, None, model.response.values, None)  # Validates the offset.
    names = [columns.response] if is_univariate else _get_response_names(model)
    fits = fit_responses(dataset, call, [replace(columns, response=name) for name in names], tol)
    fits = [_finalize_fit(fit, source if is_univariate else None, singular_ok) for fit in fits]
    result = fits[0] if is_univariate else Mlm(call, fits)
    return attach_dataset(result, dataset, model.design, attach_observations)


def _get_response_names(model: ModelData) -> list[str]:
    names = model.response.column_names or [""] * model.response.values.shape[1]
    return [name or f"Y{j}" for j, name in enumerate(names, 1)]


def _build_columns(model: ModelData, source: DataSource, intercept: bool) -> Columns:
    design = model.design
    has_formula = design.formula is not None or (design.is_from_formulaic and design.intercept)
    if not validate_bool("intercept", intercept) and has_formula:
        raise ValueError("intercept= requires a matrix; in a formula, write - 1")
    columns = Columns.from_model_data(model, intercept=None if intercept else False)
    dot_columns = find_dot_columns(design.formula, source.data)
    return replace(columns, offset_design=source.build_offset_design(), dot_columns=dot_columns)


def _finalize_fit[Fit: Model](fit: Fit, source: DataSource | None, singular_ok: bool) -> Fit:
    fit.validate_rank(singular_ok)
    if not fit.solution.is_full_rank and fit.columns.intercept and fit.observations:
        _warn_of_large_means(fit)
    formula = fit.design.formula
    return fit.with_source(
        source.take_snapshot(formula) if source and fit.columns.is_formula else None
    )


def _warn_of_large_means(fit: Model) -> None:
    """Warn about a dropped column that varies only in the last 5 of its 16 digits."""
    dropped = np.flatnonzero(~fit.solution.independent_mask[1:])
    x = fit.fitted_rows.x[:, dropped]
    ranges, magnitudes = np.ptp(x, axis=0), np.abs(x[0])
    for j in dropped[(ranges > 1e-13 * magnitudes) & (ranges < 1e-10 * magnitudes)][:1]:
        warn(
            f"{fit.columns.names[j + 1]} varies too little relative to its mean, so as in R "
            "its coefficient is NA; subtract its mean"
        )


def lm_from_model_data(
    data: ModelData,
    columns: Selector | None = None,
    *,
    intercept: bool | None = None,
    call: str | None = None,
    tol: float = RANK_TOLERANCE,
) -> Lm:
    """Fit a linear model on `columns` of `data.x` (indices or names; all by default)."""
    selection = Columns.from_model_data(data, columns, intercept)
    y = validate_single_response(data)
    rows = Observations.from_model_data(data, selection.selected_indices, y, data.weights)
    return Lm.from_observations(call or f'lm("{selection.formula}")', selection, rows, tol)


class GlmControlOptions(TypedDict, total=False):
    """The arguments of `glm_control`, which `glm` also takes directly."""

    epsilon: float
    maxit: int
    trace: bool


def glm_control(epsilon: float = 1e-8, maxit: int = 25, trace: bool = False) -> GlmControl:
    """Set the stopping rule of `glm`.

    Parameters
    ----------
    epsilon : float, default 1e-8
        The relative change in deviance below which the fit has converged.
    maxit : int, default 25
        The maximum number of iterations.
    trace : bool, default False
        Whether to print the deviance at each iteration.

    Returns
    -------
    GlmControl
        The value for the `control` argument of `glm`.

    Examples
    --------
    >>> from pyrstats import glm_control
    >>> glm_control(maxit=50)
    GlmControl(epsilon=1e-08, maxit=50, trace=False)
    """
    return resolve_control(None, {"epsilon": epsilon, "maxit": maxit, "trace": trace})


def glm(
    formula: FormulaOrMatrix | None = None,
    *args: Any,
    family: FamilyLike | None = None,
    data: TableLike | None = None,
    y: MatrixLike | None = None,
    weights: RowValues | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    start: VectorLike | None = None,
    etastart: VectorLike | None = None,
    mustart: VectorLike | None = None,
    offset: RowValues | None = None,
    control: GlmControl | Mapping[str, Any] | None = None,
    singular_ok: bool = True,
    contrasts: Contrasts | None = None,
    intercept: bool = True,
    env: Environment | None = None,
    n_jobs: int | None = None,
    **controls: Unpack[GlmControlOptions],
) -> Glm:
    """Fit a generalized linear model: `glm("y ~ x", family, data)` or `glm(X, y, family)`.

    Parameters
    ----------
    formula : str or array-like, optional
        An R formula, or the matrix of predictors. By default, the first column of `data` is
        regressed on the others.
    *args
        After a formula, `family`, `data`, `weights` and `subset`; after a matrix, `y` and `family`.
        As in R, those passed by keyword are skipped.
    family : str, callable or Family, default "gaussian"
        A name such as "binomial", or an object such as `binomial(link="probit")`. A binomial
        response may be 0 and 1, labels (the first level is failure), proportions with the trials as
        `weights`, or `cbind(successes, failures)`.
    data : DataFrame or mapping, optional
        The variables of the formula.
    y : array-like, optional
        The response, if `formula` is a matrix.
    weights : array-like or str, optional
        Non-negative prior weights. With a formula, also a column name or an R expression.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or with a formula an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        The treatment of rows with an NA. The default for a formula is "na.omit".
    start, etastart, mustart : array-like, optional
        The initial coefficients, linear predictors or means.
    offset : array-like or str, optional
        A term with the fixed coefficient 1, in any form that `weights` takes.
    control : GlmControl or mapping, optional
        The stopping rule; see `glm_control`.
    singular_ok : bool, default True
        If False, a dependent column raises an error instead of getting a NaN coefficient.
    contrasts : mapping, optional
        The coding of factors, such as `{"Region": "contr.sum"}`.
    intercept : bool, default True
        Whether a fit to a matrix has an intercept. In a formula, write `- 1` instead.
    env : mapping, optional
        Constants and functions that the formula uses.
    n_jobs : int, optional
        The maximum number of threads. By default, that of `options`.
    **controls
        `epsilon`, `maxit` and `trace`, which override those of `control`.

    Returns
    -------
    Glm
        The fit.

    Examples
    --------
    >>> from pyrstats import datasets, glm
    >>> credit = datasets.load("Credit")
    >>> fit = glm("Student ~ Balance", "binomial", credit)
    >>> round(fit.aic, 1)
    238.9
    """
    if formula is None:
        formula = build_default_formula(data)
    if isinstance(formula, str) or is_two_sided(formula):
        family, data, weights, subset = _bind_positional(args, family, data, weights, subset)
    else:
        y, family = _bind_positional(args, y, family)
    source = DataSource(formula, y, data, weights, offset, subset, na_action, contrasts, env)
    starts = {"start": start, "etastart": etastart, "mustart": mustart}
    options = {"family": family, "control": control, "singular_ok": singular_ok, "n_jobs": n_jobs}
    call = format_call(
        glm, source, formula=formula, intercept=intercept, controls=controls, **starts, **options
    )
    family = as_family("gaussian" if family is None else family)
    control = resolve_control(control, controls)
    with thread_budget(n_jobs):
        model = source.build_model_data()
        columns = _build_columns(model, source, intercept)
        rows, problem = build_glm_problem(model, columns, family, control)
        initial = resolve_initial_values(model, columns.names, family, start, etastart, mustart)
        fit = Glm.from_observations(call, columns, rows, problem, *initial)
        return _finalize_fit(fit, source, singular_ok)


def _bind_positional(args: tuple[Any, ...], *keyword_values: Any) -> list[Any]:
    """Assign `args` in order to the `keyword_values` that are None, as R does."""
    unbound = list(args)
    values = [unbound.pop(0) if value is None and unbound else value for value in keyword_values]
    if unbound:
        raise TypeError(f"glm() got {len(unbound)} excess positional arguments; use keywords")
    return values


def glm_from_model_data(
    data: ModelData,
    family: FamilyLike = "gaussian",
    columns: Selector | None = None,
    *,
    intercept: bool | None = None,
    control: GlmControl | None = None,
    call: str | None = None,
) -> Glm:
    """Fit a generalized linear model on `columns` of `data.x` (indices or names; default all)."""
    selection, family = Columns.from_model_data(data, columns, intercept), as_family(family)
    call = call or f'glm("{selection.formula}", family={family.call_text})'
    rows, problem = build_glm_problem(data, selection, family, control or GlmControl())
    return Glm.from_observations(call, selection, rows, problem)
