"""The Kruskal-Wallis rank sum test."""

from collections.abc import Mapping
from typing import Any

import numpy as np
lazy from scipy import special

from pyrstats.formula.data.values import Factor
from pyrstats.formula.selection import NaAction
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.hypothesis_tests.null_distributions import compute_ranks
from pyrstats.hypothesis_tests.samples import (
    FormulaArguments,
    drop_incomplete,
    join_data_names,
    read_factor,
    read_sample,
    split_response,
)
from pyrstats.typing import Environment, Selector, TableLike, VectorLike
from pyrstats.validation import as_float_vector, get_shared_index, reject_dask


def kruskal_test(
    x: VectorLike | Mapping[Any, VectorLike] | str,
    g: VectorLike | TableLike | None = None,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    env: Environment | None = None,
) -> Htest:
    """Test whether groups have the same location, like R's kruskal.test.

    Parameters
    ----------
    x : array-like, list, mapping or str
        The values; a list, mapping or DataFrame of samples; or a formula "y ~ group".
    g : array-like, optional
        The group of each value. After a formula, the data. Rows with an NA are dropped.
    data : DataFrame or mapping, optional
        The variables of the formula.
    subset : array-like or str, optional
        The rows of `data` to use: indices from 0, a Boolean mask or an R expression.
    na_action : {"na.omit", "na.fail"}, optional
        The treatment of rows of `data` with an NA. By default they are dropped.
    env : mapping, optional
        Constants and functions that the formula uses.

    Returns
    -------
    Htest
        The test.

    Examples
    --------
    >>> from pyrstats import kruskal_test
    >>> round(kruskal_test([[1, 2, 3], [4, 5, 6], [7, 8, 9]]).statistic.item(), 3)
    7.2
    """
    arguments = FormulaArguments(data, subset, na_action, env)
    if isinstance(x, str):
        variables = arguments.evaluate_variables(x, g)
        (values, groups), data_name = split_response(variables), " by ".join(variables)
    else:
        arguments.reject_all()
        values, groups = _stack_samples(x) if g is None else _read_groups(x, g)
        data_name = "x" if g is None else join_data_names(x=x, g=g)
    size, df = len(values), len(groups.levels) - 1
    if df < 1:
        raise ValueError(f"the test requires at least 2 groups with observations; got {df + 1}")
    deviations = compute_ranks(values)[0] - (size + 1) / 2
    between = (np.bincount(groups.values, deviations) ** 2 / np.bincount(groups.values)).sum()
    with np.errstate(invalid="ignore"):
        statistic = float((size - 1) * between / (deviations**2).sum())
    return Htest(
        "Kruskal-Wallis rank sum test",
        data_name,
        float(special.chdtrc(df, statistic)),
        {"Kruskal-Wallis chi-squared": statistic},
        {"df": df},
    )


def _read_groups(x: Any, g: Any) -> tuple[np.ndarray, Factor]:
    get_shared_index(x=x, g=g)
    groups = read_factor("g", g)
    return drop_incomplete(as_float_vector("x", x, len(groups.values), finite=False), groups)


def _stack_samples(x: Any) -> tuple[np.ndarray, Factor]:
    reject_dask("x", x)
    items = [item for _, item in x.items()] if hasattr(x, "items") else x
    if not (isinstance(items, list | tuple) and items and all(map(np.ndim, items))):
        raise ValueError("g is required, unless x is a formula or a list of samples")
    samples = [read_sample(f"sample {index} of x", item) for index, item in enumerate(items)]
    sizes = [len(sample) for sample in samples]
    if 0 in sizes:
        raise ValueError(f"all groups must contain data; sample {sizes.index(0)} of x has none")
    codes = np.arange(len(samples))
    return np.concatenate(samples), Factor(codes.repeat(sizes), list(map(str, codes)))
