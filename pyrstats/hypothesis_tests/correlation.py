"""Tests of Pearson's, Kendall's and Spearman's correlations."""

from dataclasses import replace

import numpy as np
lazy from scipy import special, stats

from pyrstats.formula.functions.arguments import as_vector
from pyrstats.formula.selection import NaAction
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.hypothesis_tests.null_distributions import (
    compute_kendall_pmf,
    compute_normal_tails,
    compute_ranks,
    compute_spearman_tails,
    sum_tails,
)
from pyrstats.hypothesis_tests.samples import (
    FormulaArguments,
    Samples,
    get_tail_probability,
    pair_samples,
    read_samples,
    resolve_exact,
    select_limits,
    select_p_value,
    validate_alternative,
    validate_conf_level,
)
from pyrstats.runtime import limit_blas, warn
from pyrstats.typing import Environment, Selector, TableLike, VectorLike
from pyrstats.validation import validate_bool, validate_choice

_METHODS = {
    "pearson": ("Pearson's product-moment correlation", "cor", "correlation"),
    "kendall": ("Kendall's rank correlation tau", "tau", "tau"),
    "spearman": ("Spearman's rank correlation rho", "rho", "rho"),
}
_MAX_EDGEWORTH_SIZE = 1290
_TIES_MESSAGE = "Cannot compute exact p-value with ties"

# The estimate, the statistic under its name, and the lower and upper tail probabilities.
type _Association = tuple[float, dict[str, float], tuple[float, float]]


@limit_blas
def cor_test(
    x: VectorLike | str,
    y: VectorLike | TableLike | None = None,
    alternative: str = "two.sided",
    method: str = "pearson",
    exact: bool | None = None,
    conf_level: float = 0.95,
    continuity: bool = False,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    env: Environment | None = None,
) -> Htest:
    """Test the correlation of paired samples, like R's cor.test.

    Parameters
    ----------
    x : array-like or str
        A sample, or a formula "~ u + v". Pairs with an NA are dropped.
    y : array-like, optional
        The second sample. After a formula, the data.
    alternative : {"two.sided", "less", "greater"}, default "two.sided"
        The alternative hypothesis.
    method : {"pearson", "kendall", "spearman"}, default "pearson"
        The correlation coefficient.
    exact : bool, optional
        Whether a rank test without ties is exact. By default Kendall's is, below 50 pairs.
        Spearman's is exact below 10 pairs, and uses an Edgeworth series up to 1290.
    conf_level : float, default 0.95
        The confidence level for Pearson's correlation, if there are at least 4 pairs.
    continuity : bool, default False
        Whether an approximate rank test has a continuity correction.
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
        The test, with the estimated correlation.

    Examples
    --------
    >>> from pyrstats import cor_test, datasets
    >>> cor_test("~ Income + Limit", datasets.load("Credit")).conf_int.round(2)
    [1] 0.75 0.83
    """
    alternative, conf_level = validate_alternative(alternative), validate_conf_level(conf_level)
    method = validate_choice("method", method, _METHODS)
    continuity = validate_bool("continuity", continuity)
    samples = _read_pairs(x, y, FormulaArguments(data, subset, na_action, env))
    assert samples.y is not None
    size, min_size = len(samples.x), 3 if method == "pearson" else 2
    exact = resolve_exact(exact, method != "kendall" or size < 50)
    if size < min_size:
        raise ValueError(f"not enough finite observations: {size} pairs, but {min_size} are needed")
    if any(values.min() == values.max() for values in (samples.x, samples.y)):
        warn("the standard deviation is zero")
        statistic_name = {"pearson": "t", "kendall": "T", "spearman": "S"}[method]
        estimate, statistics, tails = np.nan, {statistic_name: np.nan}, (np.nan, np.nan)
    elif method == "pearson":
        samples.reject_infinite()
        estimate = _correlate(samples.x, samples.y)
        statistic, tails = _test_correlation(estimate, size)
        statistics = {"t": statistic}
    else:
        test_ranks = _test_kendall if method == "kendall" else _test_spearman
        estimate, statistics, tails = test_ranks(samples.x, samples.y, exact, continuity)
    title, estimate_name, null_name = _METHODS[method]
    result = Htest(
        title,
        samples.data_name,
        select_p_value(alternative, *tails),
        statistics,
        {"df": size - 2} if method == "pearson" else {},
        alternative,
        {null_name: 0.0},
        {estimate_name: estimate},
    )
    if method != "pearson" or size < 4:
        return result
    margin = -special.ndtri(get_tail_probability(alternative, conf_level)) / np.sqrt(size - 3)
    with np.errstate(divide="ignore"):
        center = np.arctanh(estimate)
    lower, upper = np.tanh(select_limits(alternative, center - margin, center + margin)).tolist()
    return replace(result, interval=(lower, upper), conf_level=conf_level)


def _read_pairs(x: object, y: object, arguments: FormulaArguments) -> Samples:
    if not isinstance(x, str):
        return read_samples(x, y, True, arguments)
    variables = arguments.evaluate_variables(x, y, has_response=False)
    if len(variables) != 2:
        raise ValueError(f"the formula must have the form '~ u + v'; got {x!r}")
    first, second = (as_vector(value, name) for name, value in variables.items())
    return pair_samples(first, second, " and ".join(variables))


def _correlate(x: np.ndarray, y: np.ndarray) -> float:
    x, y = x - x.mean(), y - y.mean()
    x, y = x / np.abs(x).max(), y / np.abs(y).max()
    return float(np.clip(x @ y / np.sqrt((x @ x) * (y @ y)), -1, 1))


def _test_correlation(correlation: float, size: int) -> tuple[float, tuple[float, float]]:
    """Return the t statistic of `correlation`, and its tail probabilities."""
    with np.errstate(divide="ignore", invalid="ignore"):
        statistic = float(correlation * np.sqrt(size - 2) / np.sqrt(1 - correlation**2))
    return statistic, (special.stdtr(size - 2, statistic), special.stdtr(size - 2, -statistic))


def _test_kendall(x: np.ndarray, y: np.ndarray, exact: bool, continuity: bool) -> _Association:
    size, tau = len(x), float(stats.kendalltau(x, y).statistic)
    # Ordered pairs and triples: in the whole sample, and within the ties of x and of y.
    group_sizes = [np.array([float(size)]), compute_ranks(x)[1], compute_ranks(y)[1]]
    pairs, x_pairs, y_pairs = (t @ (t - 1) for t in group_sizes)
    triples, x_triples, y_triples = (t @ ((t - 1) * (t - 2)) for t in group_sizes)
    score = round(tau * np.sqrt((pairs - x_pairs) * (pairs - y_pairs)) / 2)
    tau = tau if score else 0.0
    if exact and not (x_pairs or y_pairs):
        concordant_count = float(score + pairs / 2) / 2
        return tau, {"T": concordant_count}, sum_tails(compute_kendall_pmf(size), concordant_count)
    if exact:
        warn(_TIES_MESSAGE)
    variance = (pairs - x_pairs) * (pairs - y_pairs) / (2 * pairs)
    if triples:
        variance += (triples - x_triples) * (triples - y_triples) / (9 * triples)
    statistic = float((score - continuity * np.sign(score)) / np.sqrt(variance))
    return tau, {"z": statistic}, compute_normal_tails(statistic, 1)


def _test_spearman(x: np.ndarray, y: np.ndarray, exact: bool, continuity: bool) -> _Association:
    (x_ranks, x_counts), (y_ranks, y_counts), size = compute_ranks(x), compute_ranks(y), len(x)
    rho, null_mean = _correlate(x_ranks, y_ranks), (size**3 - size) / 6
    statistic = null_mean * (1 - rho)
    has_ties = min(len(x_counts), len(y_counts)) < size
    if exact and has_ties:
        warn(_TIES_MESSAGE)
    if exact and not has_ties and size <= _MAX_EDGEWORTH_SIZE:
        return rho, {"S": statistic}, compute_spearman_tails(statistic, size)[::-1]
    corrected_rho = 1 - statistic / (null_mean + continuity)
    return rho, {"S": statistic}, _test_correlation(corrected_rho, size)[1]
