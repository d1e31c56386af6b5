"""`regsubsets`: best subset and stepwise selection."""

from collections.abc import Callable
from typing import Any

from pyleaps.fitting.arguments import SearchArguments, build_regression_data, make_search_options
from pyleaps.fitting.training_data import TrainingData, build_model_problem
from pyleaps.results.regsubsets import Regsubsets
from pyrstats.dask import open_dataset
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import (
    Contrasts,
    Environment,
    FormulaOrMatrix,
    RowValues,
    Selector,
    TableLike,
    VectorLike,
)
from pyrstats.validation import validate_bool
lazy from pyleaps.dask import fit_dask_dataset


def regsubsets(
    x: FormulaOrMatrix,
    y: VectorLike | TableLike | None = None,
    weights: RowValues | None = None,
    nbest: int = 1,
    nvmax: int | None = 8,
    force_in: Selector | None = None,
    force_out: Selector | None = None,
    intercept: bool = True,
    method: str = "exhaustive",
    really_big: bool = False,
    nested: bool | None = None,
    *,
    data: TableLike | None = None,
    by_term: bool = False,
    criterion: str | None = None,
    subset: Selector | None = None,
    na_action: str | Callable[..., Any] | None = None,
    contrasts: Contrasts | None = None,
    env: Environment | None = None,
    n_jobs: int | None = None,
) -> Regsubsets:
    """Find the subsets of each size with the lowest residual sum of squares.

    Parameters
    ----------
    x : FormulaOrMatrix
        A formula such as ``"y ~ ."``, or a matrix of predictors.
    y : VectorLike or TableLike, optional
        The response, if the predictors are a matrix.
    weights : RowValues, optional
        Row weights, or the name of a column of `data`. By default all are 1.
    nbest : int, default 1
        The number of subsets of each size to return.
    nvmax : int, default 8
        The maximum subset size, including forced variables. None means all variables.
    force_in : Selector, optional
        Variables in every model: names, a mask or indices from 0.
    force_out : Selector, optional
        Variables excluded from every model, specified like `force_in`.
    intercept : bool, default True
        Whether the models have an intercept.
    method : str, default "exhaustive"
        "exhaustive" (exact), "backward", "forward" or "seqrep" (sequential replacement).
    really_big : bool, default False
        Must be True for an exhaustive search with 50 or more variables or nbest above 40.
    nested : bool, optional
        Whether forward and backward searches return only their greedy path. By default, True if
        `nbest` is 1.
    data : TableLike, optional
        The table with the variables of the formula.
    by_term : bool, default False
        Whether to select terms, so that the dummy columns of a factor are selected together.
    criterion : str, optional
        "bic" or "aic" returns only the `nbest` best models over all sizes, including the null
        model. This is much faster in a large exhaustive search.
    subset : Selector, optional
        The rows to use. By default, all rows.
    na_action : str or callable, optional
        The handling of missing values, as for `model_matrix`.
    contrasts : Contrasts, optional
        The contrasts of each factor, as for `model_matrix`.
    env : Environment, optional
        Additional variables and functions for the formula.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Returns
    -------
    Regsubsets
        The fit, for `summary`, `coef`, `vcov`, `predict`, `plot`, `refit` and `criteria`.

    Examples
    --------
    >>> from pyleaps import regsubsets
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = regsubsets("Balance ~ .", credit, nvmax=4)
    >>> list(fit.coef(2).index)
    ['(Intercept)', 'Income', 'Rating']
    """
    arguments = DataArguments(x, y, data, weights, None, subset, na_action, contrasts, env)
    search = SearchArguments(
        nvmax, method, force_in, force_out, by_term, really_big, nbest, nested, criterion
    )
    call = None
    if isinstance(x, str):
        call = format_call(regsubsets, arguments, search, intercept=intercept, n_jobs=n_jobs)
    dataset = open_dataset(arguments, n_jobs)
    model = build_regression_data(dataset.sample_arguments if dataset else arguments)
    options = make_search_options(model.design, search)
    intercept = validate_bool("intercept", intercept) and model.design.intercept
    with thread_budget(n_jobs):
        if dataset:
            return fit_dask_dataset(dataset, model.design, options, intercept, call)
        problem = build_model_problem(model, intercept)
        return Regsubsets.from_problem(
            problem, options, model.design, call, TrainingData.from_model_data(model)
        )
