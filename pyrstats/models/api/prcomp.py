"""`prcomp` and `screeplot`: principal component analysis."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from pyrstats.formula import Design
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.generics import dispatch
from pyrstats.models.fitting.observations import NaAction
from pyrstats.models.results.prcomp import Prcomp
from pyrstats.models.solver.principal_axes import (
    compute_column_means,
    compute_column_scales,
    compute_principal_axes,
    compute_scores,
)
from pyrstats.runtime import cost_model, run_interruptibly, thread_budget
from pyrstats.typing import Axes, FormulaOrMatrix, Selector, TableLike, VectorLike
from pyrstats.validation import as_float_vector, validate_bool, validate_integer, validate_number


def prcomp(
    x: FormulaOrMatrix,
    retx: bool | TableLike = True,
    center: bool | VectorLike = True,
    scale_: bool | VectorLike = False,
    tol: float | None = None,
    rank_: int | None = None,
    *,
    scale: bool | VectorLike | None = None,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    n_jobs: int | None = None,
) -> Prcomp:
    """Compute the principal components of a matrix, a data frame or a formula.

    Parameters
    ----------
    x : array-like or str
        Numeric columns, or a formula without a response, such as `"~ a + b"`.
    retx : bool, default True
        Whether to store the scores, as `x`. After a formula, a table here is taken as `data`.
    center : bool or array-like, default True
        Whether to subtract the column means, or the value to subtract from each column.
    scale_ : bool or array-like, default False
        Whether to scale the columns to unit variance, or the divisor of each column.
    tol : float, optional
        Omit the components whose standard deviation is at most `tol` times the first one.
    rank_ : int, optional
        The maximum number of components.
    scale : bool or array-like, optional
        R's usual abbreviation of `scale_`.
    data : DataFrame or mapping, optional
        The variables of the formula.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or with a formula an R expression.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        The treatment of rows with an NA. The default for a formula is "na.omit".
    n_jobs : int, optional
        The maximum number of threads. By default, that of `options`.

    Returns
    -------
    Prcomp
        The standard deviations, loadings and scores.

    Examples
    --------
    >>> from pyrstats import datasets, prcomp
    >>> credit = datasets.load("Credit")
    >>> prcomp(credit[["Income", "Limit"]], scale_=True).sdev.round(3)
    array([1.339, 0.456])
    """
    if isinstance(x, str) and not isinstance(retx, bool) and data is None:
        data, retx = retx, True
    if scale is not None and scale_ is not False:
        raise TypeError("pass scale_= or its abbreviation scale=, not both")
    source = DataArguments(x, data=data, subset=subset, na_action=na_action)
    model = source.to_model_data(needs_response=False, accept_sparse=False)
    validate_numeric_design(model.design, "prcomp")
    with thread_budget(n_jobs):
        centers = _resolve_column_values(
            "center", center, model.design, lambda: compute_column_means(model.x)
        )
        scale_name, scale = ("scale_", scale_) if scale is None else ("scale", scale)
        scales = _resolve_column_values(
            scale_name, scale, model.design, lambda: compute_column_scales(model.x, centers)
        )
        if scales is not None and not scales.all():
            name = model.design.column_names[int(np.abs(scales).argmin())]
            raise ValueError(f"cannot rescale the constant column {name!r} to unit variance")
        sdev, axes = decompose_rows(model.x, centers, scales)
        axes = axes[:, : _count_components(sdev, tol, rank_)].copy()
        retx = validate_bool("retx", retx)
        scores = compute_scores(model.x, centers, scales, axes) if retx else None
    return Prcomp(model.design, sdev, axes, centers, scales, scores, model.rows, model.omitted)


def decompose_rows(
    x: np.ndarray, centers: np.ndarray | None, scales: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Run `compute_principal_axes` interruptibly."""
    decompose = partial(compute_principal_axes, x, centers, scales)
    return run_interruptibly(
        decompose, seconds=cost_model.estimate_factorization(2 * x.size * min(x.shape))
    )


def validate_numeric_design(design: Design, function_name: str) -> None:
    if design.response is not None:
        raise ValueError(
            f"the formula of {function_name} must have no response: write it as '~ a + b'"
        )
    if design.xlevels:
        raise TypeError(
            f"PCA applies only to numbers, but {next(iter(design.xlevels))} is a factor"
        )
    if not design.column_names:
        raise ValueError(f"the formula of {function_name} needs at least one variable")


def _resolve_column_values(
    name: str, value: Any, design: Design, compute_default: Callable[[], np.ndarray]
) -> np.ndarray | None:
    if isinstance(value, bool | np.bool_):
        return compute_default() if value else None
    value = design.column_labels.align_values(name, value)
    return as_float_vector(name, value, len(design.column_names))


def _count_components(sdev: np.ndarray, tol: float | None, rank: int | None) -> int:
    component_count = len(sdev) if rank is None else validate_integer("rank_", rank, minimum=1)
    if tol is None:
        return component_count
    tol = validate_number("tol", tol, minimum=0)
    return min(component_count, int(np.sum(sdev > sdev[0] * tol)))


def screeplot(fit: Any, /, *args: Any, **kwargs: Any) -> Axes:
    """Plot the variances of the principal components.

    Parameters
    ----------
    fit : Prcomp or Princomp
        The result of `prcomp` or `princomp`.
    *args, **kwargs
        `npcs`, `type`, `main` and `ax`, as in `Prcomp.screeplot`.

    Returns
    -------
    Axes
        The axes of the plot.

    Examples
    --------
    >>> from pyrstats import datasets, prcomp, screeplot
    >>> credit = datasets.load("Credit")
    >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
    >>> screeplot(pca).get_ylabel()
    'Variances'
    """
    return dispatch("screeplot", fit, *args, **kwargs)
