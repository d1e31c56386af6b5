"""Wilcoxon's signed rank and rank sum tests."""

from dataclasses import dataclass, replace

import numpy as np
lazy from scipy import special

from pyrstats.formatting import signif
from pyrstats.formula.selection import NaAction
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.hypothesis_tests.null_distributions import (
    compute_normal_tails,
    compute_rank_sum_pmf,
    compute_ranks,
    compute_signed_rank_pmf,
    sum_tails,
)
from pyrstats.hypothesis_tests.roots import find_root
from pyrstats.hypothesis_tests.samples import (
    FormulaArguments,
    Samples,
    get_tail_probability,
    read_sample,
    read_samples,
    resolve_exact,
    select_limits,
    select_p_value,
    validate_alternative,
    validate_conf_level,
)
from pyrstats.runtime import warn
from pyrstats.typing import Environment, Selector, TableLike, VectorLike
from pyrstats.validation import validate_bool, validate_number

_LEVEL_MESSAGE = "requested conf.level not achievable"


@dataclass(frozen=True)
class _RankStatistic:
    value: float
    mean: float
    variance: float
    has_ties: bool


@dataclass(frozen=True)
class _RankedSamples:
    """The data of a rank sum test, or of a signed rank test if `y` is None."""

    x: np.ndarray
    y: np.ndarray | None
    digits_rank: float

    def compute_statistic(self, shift: float) -> _RankStatistic:
        shifted = self.x - shift
        if self.y is None:
            shifted = shifted[shifted != 0]
        values = np.abs(shifted) if self.y is None else np.concatenate([shifted, self.y])
        if self.digits_rank < np.inf:
            values = signif(values, round(self.digits_rank))
        ranks, counts = compute_ranks(values)
        size, tie_sum = len(values), float((counts * (counts**2 - 1)).sum())
        if self.y is None:
            mean = size * (size + 1) / 4
            variance = mean * (2 * size + 1) / 6 - tie_sum / 48
            return _RankStatistic(float(ranks[shifted > 0].sum()), mean, variance, tie_sum > 0)
        x_size, pair_count = len(self.x), len(self.x) * len(self.y)
        value = float(ranks[:x_size].sum()) - x_size * (x_size + 1) / 2
        variance = pair_count / 12 * (size + 1 - tie_sum / (size * (size - 1)))
        return _RankStatistic(value, pair_count / 2, variance, tie_sum > 0)

    def compute_pmf(self) -> np.ndarray:
        if self.y is None:
            return compute_signed_rank_pmf(len(self.x))
        return compute_rank_sum_pmf(len(self.x), len(self.y))

    def sort_jump_points(self) -> np.ndarray:
        """Return the shifts at which the statistic changes: Walsh averages, or differences."""
        if self.y is None:
            return np.sort(np.add.outer(self.x, self.x)[np.triu_indices(len(self.x))]) / 2
        return np.sort(np.subtract.outer(self.x, self.y), axis=None)

    def get_shift_range(self) -> tuple[float, float]:
        if self.y is None:
            return self.x.min(), self.x.max()
        return self.x.min() - self.y.max(), self.x.max() - self.y.min()


def wilcox_test(
    x: VectorLike | str,
    y: VectorLike | TableLike | None = None,
    alternative: str = "two.sided",
    mu: float = 0,
    paired: bool = False,
    exact: bool | None = None,
    correct: bool = True,
    conf_int: bool = False,
    conf_level: float = 0.95,
    tol_root: float = 1e-4,
    digits_rank: float = np.inf,
    *,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    env: Environment | None = None,
) -> Htest:
    """Run Wilcoxon's signed rank or rank sum (Mann-Whitney) test, like R's wilcox.test.

    Parameters
    ----------
    x : array-like or str
        A sample, or a formula: "y ~ group", "y ~ 1" or "Pair(a, b) ~ 1". NAs are dropped.
    y : array-like, optional
        A second sample. After a formula, the data.
    alternative : {"two.sided", "less", "greater"}, default "two.sided"
        The alternative hypothesis.
    mu : float, default 0
        The location, or location shift, under the null hypothesis.
    paired : bool, default False
        Whether to test the differences of the vectors, x - y.
    exact : bool, optional
        Whether the test is exact if there are no ties. By default, below 50 values per sample.
    correct : bool, default True
        Whether the normal approximation has a continuity correction.
    conf_int : bool, default False
        Whether to estimate the location, with a confidence interval.
    conf_level : float, default 0.95
        The confidence level of the interval.
    tol_root : float, default 1e-4
        The absolute tolerance of an approximate estimate and its limits.
    digits_rank : float, default inf
        The number of significant digits to which values are rounded before ranking.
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
    >>> from pyrstats import wilcox_test
    >>> round(wilcox_test([1, 2, 3], [4, 5, 6]).p_value, 3)
    0.1
    """
    alternative, conf_level = validate_alternative(alternative), validate_conf_level(conf_level)
    correct, conf_int = validate_bool("correct", correct), validate_bool("conf_int", conf_int)
    mu = validate_number("mu", mu)
    tol_root = validate_number("tol_root", tol_root, minimum=0, exclusive=True)
    if digits_rank != np.inf:
        validate_number("digits_rank", digits_rank, minimum=1)
    samples = read_samples(x, y, paired, FormulaArguments(data, subset, na_action, env))
    ranked, has_zeros = _prepare_samples(samples, mu, digits_rank)
    is_signed, statistic = ranked.y is None, ranked.compute_statistic(mu)
    exact = resolve_exact(exact, len(ranked.x) < 50 and (ranked.y is None or len(ranked.y) < 50))
    if exact and (statistic.has_ties or has_zeros):
        warn(f"cannot compute exact p-value with {'ties' if statistic.has_ties else 'zeroes'}")
        exact = False
    if exact:
        pmf = ranked.compute_pmf()
        tails, suffix = sum_tails(pmf, statistic.value), "exact test"
    else:
        deviation = statistic.value - statistic.mean
        tails = compute_normal_tails(deviation, statistic.variance, correct / 2)
        suffix = "test with continuity correction" if correct else "test"
    is_undefined = alternative == "two.sided" and not statistic.variance > 0
    result = Htest(
        f"Wilcoxon {'signed rank' if is_signed else 'rank sum'} {suffix}",
        samples.data_name,
        np.nan if is_undefined else select_p_value(alternative, *tails),
        {"V" if is_signed else "W": statistic.value},
        alternative=alternative,
        null_values={"location" if samples.y is None else "location shift": mu},
    )
    if not conf_int:
        return result
    samples.reject_infinite()
    if is_signed:  # The rounding error of this round trip decides the same ties as in R.
        ranked = replace(ranked, x=ranked.x - mu + mu)
    estimate, lower, upper, conf_level = (
        _invert_exact_test(ranked, pmf, alternative, conf_level)
        if exact
        else _invert_normal_test(ranked, alternative, conf_level, correct, tol_root)
    )
    return replace(
        result,
        estimates={"(pseudo)median" if is_signed else "difference in location": float(estimate)},
        interval=select_limits(alternative, lower, upper),
        conf_level=float(conf_level),
    )


def _prepare_samples(
    samples: Samples, mu: float, digits_rank: float
) -> tuple[_RankedSamples, bool]:
    """Return the values to rank, and whether a signed rank test dropped any that equal `mu`."""
    if samples.y is not None and not samples.is_paired:
        return _RankedSamples(samples.x, samples.y, digits_rank), False
    with np.errstate(invalid="ignore"):
        values = samples.x if samples.y is None else read_sample("x - y", samples.x - samples.y)
    return _RankedSamples(values[values != mu], None, digits_rank), bool((values == mu).any())


def _invert_exact_test(
    ranked: _RankedSamples, pmf: np.ndarray, alternative: str, conf_level: float
) -> tuple[float, float, float, float]:
    """Return the Hodges-Lehmann estimate, the limits of Bauer (1972), and their level."""
    points, cdf = ranked.sort_jump_points(), np.cumsum(pmf)
    tail = get_tail_probability(alternative, conf_level)
    index = max(int(np.searchsorted(cdf, tail - 1e-14)) - 1, 0)
    if cdf[index] > 1.5 * tail:
        warn(_LEVEL_MESSAGE)
        alpha = cdf[index] * (2 if alternative == "two.sided" else 1)
        if ranked.y is None:
            alpha = signif(alpha, 2)
        conf_level = 1 - alpha
    return float(np.median(points)), points[index], points[-1 - index], conf_level


def _invert_normal_test(
    ranked: _RankedSamples, alternative: str, conf_level: float, correct: bool, tolerance: float
) -> tuple[float, float, float, float]:
    """Return the shifts at which the z statistic is 0 and at its critical values, and the level."""

    def compute_z(shift: float, is_corrected: bool = correct) -> float:
        statistic = ranked.compute_statistic(shift)
        if not statistic.variance > 0:
            raise ValueError("conf_int=True requires observations that are not all tied")
        deviation = statistic.value - statistic.mean
        sign = {"two.sided": np.sign(deviation), "less": -1, "greater": 1}[alternative]
        return float((deviation - is_corrected * sign / 2) / np.sqrt(statistic.variance))

    def find_shift(z: float, is_corrected: bool = correct) -> float:
        if compute_z(min_shift, is_corrected) <= z:
            return min_shift
        if compute_z(max_shift, is_corrected) >= z:
            return max_shift
        return find_root(
            lambda shift: compute_z(shift, is_corrected) - z, min_shift, max_shift, tolerance
        )

    if not len(ranked.x):
        raise ValueError("conf_int=True requires an observation that differs from mu")
    min_shift, max_shift = ranked.get_shift_range()
    if ranked.y is None:
        max_z = np.inf if alternative == "less" else compute_z(min_shift)
        max_z = max_z if alternative == "greater" else min(max_z, -compute_z(max_shift))
        # As in R, "less" needs the two-sided critical value to be attainable.
        conf_level = _reduce_level(
            "two.sided" if alternative == "less" else alternative, conf_level, max_z
        )
    if not conf_level:
        median = float(np.median(ranked.x))
        return find_shift(0, False), median, median, 0
    z = -special.ndtri(get_tail_probability(alternative, conf_level))
    return find_shift(0, False), find_shift(z), find_shift(-z), conf_level


def _reduce_level(alternative: str, conf_level: float, max_z: float) -> float:
    """Double the error rate of `conf_level` until its critical value is at most `max_z`."""
    level = conf_level
    while level > 0 and -special.ndtri(get_tail_probability(alternative, level)) > max_z:
        level = max(1 - 2 * (1 - level), 0)
    if level < conf_level:
        warn(_LEVEL_MESSAGE)
    return level
