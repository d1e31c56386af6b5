"""Student's and Welch's t tests."""

import numpy as np
lazy from scipy import special

from pyrstats.formula.selection import NaAction
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.hypothesis_tests.samples import (
    FormulaArguments,
    Samples,
    get_tail_probability,
    read_samples,
    select_limits,
    select_p_value,
    validate_alternative,
    validate_conf_level,
)
from pyrstats.typing import Environment, Selector, TableLike, VectorLike
from pyrstats.validation import validate_bool, validate_number


def t_test(
    x: VectorLike | str,
    y: VectorLike | TableLike | None = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    var_equal: bool = False,
    conf_level: float = 0.95,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    env: Environment | None = None,
) -> Htest:
    """Test one mean, or the difference of two, like R's t.test.

    Parameters
    ----------
    x : array-like or str
        A sample, or a formula: "y ~ group", "y ~ 1" or "Pair(a, b) ~ 1". NAs are dropped.
    y : array-like, optional
        A second sample. After a formula, the data.
    alternative : {"two.sided", "less", "greater"}, default "two.sided"
        The alternative hypothesis.
    mu : float, default 0
        The mean, or difference in means, under the null hypothesis.
    paired : bool, default False
        Whether to test the differences of the vectors, x - y.
    var_equal : bool, default False
        Whether to pool the variances of two samples, instead of using Welch's approximation.
    conf_level : float, default 0.95
        The confidence level of the interval.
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
        The test, with the estimated means and a confidence interval.

    Examples
    --------
    >>> from pyrstats import datasets, t_test
    >>> round(t_test("Age ~ Student", datasets.load("Credit")).p_value, 2)
    0.52
    """
    alternative, conf_level = validate_alternative(alternative), validate_conf_level(conf_level)
    mu, var_equal = validate_number("mu", mu), validate_bool("var_equal", var_equal)
    samples = read_samples(x, y, paired, FormulaArguments(data, subset, na_action, env))
    samples.reject_infinite()
    method, null_name, groups = _describe_groups(samples, var_equal)
    means = {name: float(values.mean()) for name, values in groups.items()}
    stderr, df = _estimate_stderr(list(groups.values()), var_equal)
    if stderr <= 10 * np.finfo(float).eps * max(map(abs, means.values())):
        raise ValueError(f"data are essentially constant: the standard error is {stderr:g}")
    first_mean, *other_means = means.values()
    estimate = first_mean - sum(other_means)
    statistic = (estimate - mu) / stderr
    margin = -stderr * special.stdtrit(df, get_tail_probability(alternative, conf_level))
    return Htest(
        method,
        samples.data_name,
        select_p_value(alternative, *special.stdtr(df, [statistic, -statistic])),
        {"t": statistic},
        {"df": df},
        alternative,
        {null_name: mu},
        means,
        select_limits(alternative, estimate - margin, estimate + margin),
        conf_level,
        stderr,
    )


def _describe_groups(samples: Samples, var_equal: bool) -> tuple[str, str, dict[str, np.ndarray]]:
    """Return the name of the test, that of its null value, and the values behind each mean."""
    if samples.y is None:
        return "One Sample t-test", "mean", {"mean of x": samples.x}
    if samples.is_paired:
        return "Paired t-test", "mean difference", {"mean difference": samples.x - samples.y}
    method = f"{'' if var_equal else 'Welch'} Two Sample t-test"
    if samples.levels is None:
        return method, "difference in means", {"mean of x": samples.x, "mean of y": samples.y}
    first, second = (f"group {level}" for level in samples.levels)
    groups = {f"mean in {first}": samples.x, f"mean in {second}": samples.y}
    return method, f"difference in means between {first} and {second}", groups


def _estimate_stderr(groups: list[np.ndarray], is_pooled: bool) -> tuple[float, float]:
    """Return the standard error of the mean or difference, and its degrees of freedom."""
    sizes = np.array([len(values) for values in groups])
    if (sizes.max() if is_pooled else sizes.min()) < 2:
        raise ValueError(f"not enough observations for a variance: sample sizes {sizes.tolist()}")
    sums_of_squares = sizes * [values.var() for values in groups]
    if is_pooled or len(groups) == 1 or not sums_of_squares.any():
        df = (sizes - 1).sum()
        return float(np.sqrt(sums_of_squares.sum() / df * (1 / sizes).sum())), float(df)
    variances = sums_of_squares / (sizes - 1) / sizes
    df = 1 / ((variances / variances.sum()) ** 2 / (sizes - 1)).sum()
    return float(np.sqrt(variances.sum())), float(df)
