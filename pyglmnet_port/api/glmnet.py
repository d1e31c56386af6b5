"""`glmnet` and `relax_glmnet`."""

import dataclasses
import inspect
from collections.abc import Callable, Mapping
from typing import Any, Unpack, cast

import numpy as np

from pyglmnet_port.dask import reduce_inputs
from pyglmnet_port.fitting.arguments import (
    DATA_ARGUMENTS,
    Inputs,
    estimate_fit_seconds,
    read_inputs,
)
from pyglmnet_port.fitting.control import Control
from pyglmnet_port.fitting.options import ColumnValues, GlmnetArguments
from pyglmnet_port.fitting.problem import TrainingData
from pyglmnet_port.fitting.relaxation import relax_path
from pyglmnet_port.results.glmnet import Glmnet
from pyglmnet_port.results.refitting import (
    RefitResponseData,
    advance_random_stream,
    build_training_data,
    fit_full_path,
    rebuild_inputs,
)
from pyrstats.dask import open_dataset
from pyrstats.families import FamilyLike
from pyrstats.formula.data_arguments import DataArguments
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
from pyrstats.validation import suggest_name, validate_bool, validate_integer


def glmnet(
    x: FormulaOrMatrix,
    y: MatrixLike | TableLike | None = None,
    family: FamilyLike = "gaussian",
    weights: RowValues | None = None,
    offset: RowValues | None = None,
    alpha: float = 1.0,
    nlambda: int = 100,
    lambda_min_ratio: float | None = None,
    lambda_: VectorLike | None = None,
    standardize: bool = True,
    intercept: bool = True,
    thresh: float | None = None,
    dfmax: int | None = None,
    pmax: int | None = None,
    exclude: Selector | Callable[..., Any] | None = None,
    penalty_factor: ColumnValues | None = None,
    lower_limits: ColumnValues = -np.inf,
    upper_limits: ColumnValues = np.inf,
    maxit: int | None = None,
    type_gaussian: str | None = None,
    type_logistic: str = "Newton",
    standardize_response: bool = False,
    type_multinomial: str = "ungrouped",
    relax: bool = False,
    trace_it: bool | None = None,
    cox_ties: str = "breslow",
    control: Mapping[str, Any] | Control | None = None,
    *,
    maxp: int | None = None,
    path: bool = False,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    sparse: bool = False,
    n_jobs: int | None = None,
) -> Glmnet:
    """Fit a lasso, ridge or elastic-net path, with the results of R's glmnet.

    Parameters
    ----------
    x : array_like, DataFrame, sparse matrix or str
        The predictor matrix, or an R formula that is evaluated in `data`.
    y : array_like, optional
        The response, if `x` is a matrix.
    family : str or Family, default "gaussian"
        "gaussian", "binomial" (labels, or counts with the event in the second column), "poisson",
        "multinomial", "cox" (`y` is a `Surv`), "mgaussian" (`y` is a matrix), or a family object
        such as `binomial(link="probit")`.
    weights, offset : array_like or str, optional
        The observation weights, and a fixed term of the linear predictor. With a formula, each may
        be a column name.
    alpha : float, default 1
        The elastic-net mixing parameter, from ridge (0) to the lasso (1).
    nlambda : int, default 100
        The maximum number of lambdas. The path ends early when the deviance stops decreasing.
    lambda_min_ratio : float, optional
        The ratio of the last lambda to the first. The default is 0.01 if there are more columns
        than rows, and otherwise 1e-4.
    lambda_ : array_like, optional
        The values of lambda. By default they are computed from the data.
    standardize : bool, default True
        Penalize each column on the scale of its standard deviation. Coefficients are always
        returned on the original scale.
    intercept : bool, default True
        Fit an intercept.
    thresh : float, optional
        The convergence tolerance of coordinate descent. The default is that of `glmnet_control`.
    dfmax, pmax : int, optional
        The maximum number of nonzero coefficients at one lambda, and over the full path.
    exclude : array_like or callable, optional
        The columns to exclude, by index, name or mask. A function `f(x)` that returns them is
        called again in each fold, with `y` and `weights` if it has those parameters.
    penalty_factor : array_like or dict, optional
        A multiplier of lambda for each column, or a dict by column name. 0 means no penalty.
    lower_limits, upper_limits : float, array_like or dict, default -inf and inf
        Bounds on the coefficients: a scalar, a value for each column, or a dict by column name.
    maxit : int, optional
        The maximum number of passes over the data. The default is that of `glmnet_control`.
    type_gaussian : {"covariance", "naive"}, optional
        R's update order for least squares. The default is "covariance" below 500 columns.
    type_logistic : {"Newton", "modified.Newton"}, default "Newton"
        "modified.Newton" uses an upper bound on the Hessian.
    standardize_response : bool, default False
        For "mgaussian", scale each response to variance 1.
    type_multinomial : {"ungrouped", "grouped"}, default "ungrouped"
        "grouped" selects each column for all classes or for none.
    relax : bool, default False
        Also refit each active set without a penalty.
    trace_it : bool, optional
        Show a progress bar.
    cox_ties : {"breslow", "efron"}, default "breslow"
        The approximation for tied event times.
    control : mapping, optional
        Parameters of `glmnet_control` that apply to this call only.
    maxp : int, optional
        With `relax`, the size of the largest active set to refit. The default is n - 3.
    path : bool, default False
        With `relax`, compute each refit along a lambda path, which is slower but more stable.
    data : DataFrame or mapping, optional
        The variables of the formula `x`.
    subset : array_like or str, optional
        The rows to use: indices, a mask, or an R expression.
    na_action : str, optional
        The handling of missing values. The default is "na.omit" for a formula and "na.fail" for a
        matrix.
    contrasts : mapping, optional
        The coding of each factor, by variable name.
    env : mapping, optional
        Constants and functions that the formula uses.
    sparse : bool, default False
        Build the model matrix of a formula as a sparse matrix.
    n_jobs : int, optional
        The maximum number of threads.

    Returns
    -------
    Glmnet
        The solutions at each lambda.

    Examples
    --------
    >>> from pyglmnet_port import glmnet
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
    >>> fit.df
    array([0, 2, 3, 3, 3])
    """
    source = DataArguments(x, y, data, weights, offset, subset, na_action, contrasts, env, sparse)
    arguments = GlmnetArguments(
        family=family,
        alpha=alpha,
        nlambda=nlambda,
        lambda_min_ratio=lambda_min_ratio,
        lambda_=lambda_,
        standardize=standardize,
        intercept=intercept,
        thresh=thresh,
        dfmax=dfmax,
        pmax=pmax,
        exclude=exclude,
        penalty_factor=penalty_factor,
        lower_limits=lower_limits,
        upper_limits=upper_limits,
        maxit=maxit,
        type_gaussian=type_gaussian,
        type_logistic=type_logistic,
        standardize_response=standardize_response,
        type_multinomial=type_multinomial,
        relax=relax,
        trace_it=trace_it,
        cox_ties=cox_ties,
        control=control,
        maxp=maxp,
        path=path,
    )
    call = format_call(glmnet, source, arguments, y=y, data=data, n_jobs=n_jobs)
    with thread_budget(n_jobs):
        if dataset := open_dataset(source):
            inputs, reduction = reduce_inputs(dataset, arguments)
            return fit_inputs(inputs, call, offset is not None, reduction.total.moments)
        return fit_inputs(read_inputs(source, arguments), call, offset is not None)


_DEFAULTS = {name: value.default for name, value in inspect.signature(glmnet).parameters.items()}


def merge_options(
    function_name: str, source: DataArguments, options: Mapping[str, Any]
) -> tuple[DataArguments, GlmnetArguments]:
    """Return `source` with the data among `options`, and `options` with `glmnet`'s defaults."""
    for name in options:
        if name not in _DEFAULTS:
            hint = suggest_name(name, _DEFAULTS)
            raise TypeError(f"{function_name}() got an unexpected argument {name!r}.{hint}")
    if changes := {name: options[name] for name in DATA_ARGUMENTS if name in options}:
        source = dataclasses.replace(source, **changes)
    return source, cast(GlmnetArguments, {**_DEFAULTS, **options})


def fit_inputs(
    inputs: Inputs, call: str, has_offset: bool, training: TrainingData | None = None
) -> Glmnet:
    """Fit all rows. `has_offset` refers to the argument, not to a formula's offset()."""
    return Glmnet(
        call=call,
        settings=inputs.settings,
        design=inputs.data.design,
        path=fit_full_path(inputs, training),
        nobs=inputs.problem.x.shape[0],
        offset=has_offset,
        weighted=inputs.data.weights is not None,
        responses=inputs.problem.outcome.names,
        classes=inputs.problem.outcome.classes,
        rows_omitted=inputs.omitted_count,
    )


def relax_glmnet(
    fit: Glmnet,
    x: MatrixLike | None = None,
    *,
    maxp: int | None = None,
    path: bool = False,
    **data: Unpack[RefitResponseData],
) -> Glmnet:
    """Add unpenalized refits to a fit, as `relax=True` does.

    Parameters
    ----------
    fit : Glmnet
        The penalized fit.
    x : array_like, optional
        The predictor matrix of the fit.
    maxp : int, optional
        The size of the largest active set to refit. The default is n - 3.
    path : bool, default False
        Compute each refit along a lambda path, which is slower but more stable.
    **data
        The other training data: `y` (or `data`), and any `weights`, `offset` and `subset`.

    Returns
    -------
    Glmnet
        A copy of `fit` whose `relaxed` attribute contains the refits.

    Examples
    --------
    >>> from pyglmnet_port import relax_glmnet
    >>> from pyglmnet_port import glmnet
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = glmnet("Balance ~ Income + Limit + Age", data=credit, nlambda=5)
    >>> relax_glmnet(fit, data=credit).relaxed.df
    array([0, 2, 3, 3, 3])
    """
    if not isinstance(fit, Glmnet):
        raise TypeError(f"fit must be a result of glmnet; got a {type(fit).__name__}")
    inputs = rebuild_inputs(fit, data if x is None else {"x": x, **data}, "relax_glmnet")
    maxp = None if maxp is None else validate_integer("maxp", maxp, minimum=0)
    inputs = inputs.with_settings(relax=True, maxp=maxp, path=validate_bool("path", path))
    settings, seconds = inputs.settings, estimate_fit_seconds(inputs.problem, inputs.settings)
    with thread_budget():
        refitted = relax_path(fit.path, build_training_data(inputs), settings, fit.dim[0], seconds)
    advance_random_stream(inputs)
    for message in refitted.warnings[len(fit.path.warnings) :]:
        warn(message)
    return dataclasses.replace(fit, settings=settings, path=refitted)
