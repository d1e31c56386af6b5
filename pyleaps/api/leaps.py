"""`leaps`: the older interface to the exhaustive search."""

import string
from collections.abc import Sequence

import numpy as np

from pyleaps.fitting.arguments import SearchArguments, build_regression_data, make_search_options
from pyleaps.fitting.training_data import build_model_problem
from pyleaps.results.leaps import Leaps
from pyleaps.results.regsubsets import Regsubsets
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.runtime import thread_budget
from pyrstats.typing import FormulaOrMatrix, RowValues, TableLike, VectorLike
from pyrstats.validation import validate_bool, validate_choice, validate_number

_STATISTICS = {"Cp": "cp", "adjr2": "adjr2", "r2": "rsq"}
_SHORT_LABELS = "123456789" + string.ascii_uppercase[:22]


def leaps(
    x: FormulaOrMatrix,
    y: VectorLike | TableLike | None = None,
    wt: RowValues | None = None,
    int: bool = True,
    method: str = "Cp",
    nbest: int = 10,
    names: Sequence[str] | None = None,
    df: float | None = None,
    strictly_compatible: bool = True,
    *,
    data: TableLike | None = None,
    n_jobs: int | None = None,
) -> Leaps:
    """Find the `nbest` best subsets of every size, with one statistic.

    This is the older interface; `regsubsets` has more options.

    Parameters
    ----------
    x : FormulaOrMatrix
        A formula such as ``"y ~ ."``, or a matrix of predictors.
    y : VectorLike or TableLike, optional
        The response, if the predictors are a matrix.
    wt : RowValues, optional
        Row weights, or the name of a column of `data`. By default all are 1.
    int : bool, default True
        Whether the models have an intercept.
    method : str, default "Cp"
        The statistic: "Cp", "adjr2" or "r2".
    nbest : int, default 10
        The number of subsets of each size to return.
    names : Sequence[str], optional
        Column labels. As in R, the default for a matrix is 1 to 9, then A, B and so on.
    df : float, optional
        The number of rows to use in the statistic. By default, the actual number.
    strictly_compatible : bool, default True
        Whether to reject more than 31 columns, as the leaps function of S did.
    data : TableLike, optional
        The table with the variables of the formula.
    n_jobs : int, optional
        The maximum number of threads. The result does not depend on it.

    Returns
    -------
    Leaps
        The subsets and their statistic.

    Examples
    --------
    >>> from pyleaps import leaps
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = leaps(credit[["Income", "Rating", "Age"]], credit["Balance"], nbest=1)
    >>> fit.size.tolist()
    [2, 3, 4]
    """
    model = build_regression_data(DataArguments(x, y, data, weights=wt))
    method, column_count = validate_choice("method", method, _STATISTICS), model.x.shape[1]
    if validate_bool("strictly_compatible", strictly_compatible) and column_count > len(
        _SHORT_LABELS
    ):
        raise ValueError(
            f"leaps does not allow more than 31 variables, not {column_count}; use regsubsets"
        )
    if names is None:
        numbers = (
            _SHORT_LABELS[:column_count] if strictly_compatible else range(1, column_count + 1)
        )
        names = model.design.column_names if isinstance(x, str) else list(map(str, numbers))
    if len(names) != column_count:
        raise ValueError(f"names has {len(names)} values, but there are {column_count} columns")
    row_count = len(model.x) if df is None else validate_number("df", df, minimum=0, exclusive=True)
    intercept = validate_bool("int", int) and model.design.intercept
    options = make_search_options(model.design, SearchArguments(nbest=nbest))
    with thread_budget(n_jobs):
        problem = build_model_problem(model, intercept)
        problem.validate_response()
        if not problem.find_independent_columns().all():
            raise ValueError("leaps requires full-rank design matrix; use regsubsets")
        fit = Regsubsets.from_problem(problem, options, model.design)
    statistics = fit.compute_statistics(np.arange(len(fit.masks)), row_count, warns=method == "Cp")
    labels = [str(name) for name in names]
    return Leaps(
        fit.masks, labels, intercept, method, statistics[_STATISTICS[method]], model.omitted.count
    )
