"""The one-sample and two-sample Kolmogorov-Smirnov tests."""

from collections.abc import Callable
from typing import Any

import numpy as np
lazy from scipy import special, stats

from pyrstats import distributions
from pyrstats.formula.selection import NaAction
from pyrstats.hypothesis_tests import random_tables
from pyrstats.hypothesis_tests.htest import Htest
from pyrstats.hypothesis_tests.samples import (
    FormulaArguments,
    read_samples,
    resolve_exact,
    validate_alternative,
)
from pyrstats.runtime import warn
from pyrstats.typing import Environment, Selector, TableLike, VectorLike
from pyrstats.validation import as_float_vector, validate_bool, validate_choice, validate_integer

_STATISTIC_NAMES = {"two.sided": "D", "greater": "D^+", "less": "D^-"}
_NAMED_CDFS: dict[str, Callable[..., Any]] = {
    "pnorm": distributions.pnorm,
    "pt": distributions.pt,
    "pf": distributions.pf,
    "pchisq": distributions.pchisq,
    "punif": lambda q, min=0, max=1: stats.uniform.cdf(q, min, max - min),
    "pexp": lambda q, rate=1: stats.expon.cdf(q * rate),
    "pgamma": lambda q, shape, rate=1, scale=1: stats.gamma.cdf(q * rate / scale, shape),
}


def ks_test(
    x: VectorLike | str,
    y: VectorLike | TableLike | str | Callable[..., Any] | None = None,
    *args: Any,
    alternative: str = "two.sided",
    exact: bool | None = None,
    simulate_p_value: bool = False,
    B: int = 2000,
    data: TableLike | None = None,
    subset: Selector | None = None,
    na_action: NaAction | None = None,
    env: Environment | None = None,
    **kwargs: Any,
) -> Htest:
    """Compare a sample with a distribution or with another sample, like R's ks.test.

    Parameters
    ----------
    x : array-like or str
        A sample, or a formula: "y ~ group", or "y ~ 1" with y= and data=. NAs are dropped.
    y : array-like, str or callable
        A second sample; a continuous distribution function; or one of the names "pnorm", "pt",
        "pf", "pchisq", "punif", "pexp" and "pgamma". After "y ~ group", the data.
    *args
        Parameters of the distribution function.
    alternative : {"two.sided", "less", "greater"}, default "two.sided"
        The alternative hypothesis, on the distribution function of x.
    exact : bool, optional
        Whether the p-value is exact. By default it is for one sample below 100 values without
        ties, and for two whose sizes have a product below 10,000.
    simulate_p_value : bool, default False
        Whether to simulate a two-sample p-value, with R's random stream. It overrides exact.
    B : int, default 2000
        The number of simulated replicates.
    data : DataFrame or mapping, optional
        The variables of the formula.
    subset : array-like or str, optional
        The rows of `data` to use: indices from 0, a Boolean mask or an R expression.
    na_action : {"na.omit", "na.fail"}, optional
        The treatment of rows of `data` with an NA. By default they are dropped.
    env : mapping, optional
        Constants and functions that the formula uses.
    **kwargs
        Named parameters of the distribution function.

    Returns
    -------
    Htest
        The test.

    Examples
    --------
    >>> from pyrstats import ks_test
    >>> round(ks_test([1, 2, 2, 3, 3], [1, 2, 3, 3, 4, 5, 6]).p_value, 4)
    0.2424
    """
    alternative = validate_alternative(alternative)
    is_simulated = validate_bool("simulate_p_value", simulate_p_value)
    replicates = validate_integer("B", B, minimum=1)
    cdf = _NAMED_CDFS[validate_choice("y", y, _NAMED_CDFS)] if isinstance(y, str) else y
    arguments = FormulaArguments(data, subset, na_action, env)
    samples = read_samples(x, None if callable(cdf) else y, False, arguments)
    if samples.is_paired or callable(cdf) == (samples.y is not None):
        raise ValueError("ks_test requires two independent samples, or one and a distribution as y")
    if samples.y is not None:
        if args or kwargs:
            raise TypeError(
                f"a two-sample test has no distribution parameters; got {[*args, *kwargs]}"
            )
        kind, statistic, p_value = _test_two_samples(
            samples.x, samples.y, alternative, exact, replicates * is_simulated
        )
    else:
        if is_simulated:
            raise ValueError("simulate_p_value=True requires two samples")
        assert callable(cdf)
        values = np.sort(samples.x)
        probabilities = as_float_vector("y(x)", cdf(values, *args, **kwargs), len(values))
        kind, statistic, p_value = _test_one_sample(values, probabilities, alternative, exact)
    reference = "the null hypothesis" if samples.y is None else "that of y"
    side = "above" if alternative == "greater" else "below"
    return Htest(
        f"{kind} {'one' if samples.y is None else 'two'}-sample Kolmogorov-Smirnov test",
        samples.data_name,
        float(np.clip(p_value, 0, 1)),
        {_STATISTIC_NAMES[alternative]: float(statistic)},
        alternative="two-sided"
        if alternative == "two.sided"
        else f"the CDF of x lies {side} {reference}",
    )


def _orient_differences(differences: np.ndarray, alternative: str) -> np.ndarray:
    if alternative == "two.sided":
        return np.abs(differences)
    return differences if alternative == "greater" else -differences


def _compute_asymptotic_p_value(statistic: float, size: float, alternative: str) -> float:
    if alternative == "two.sided":
        return float(special.kolmogorov(np.sqrt(size) * statistic))
    return float(np.exp(-2 * size * statistic**2))


def _test_one_sample(
    values: np.ndarray, probabilities: np.ndarray, alternative: str, exact: bool | None
) -> tuple[str, float, float]:
    if probabilities.min() < 0 or probabilities.max() > 1:
        raise ValueError("y must be a distribution function, with values from 0 to 1")
    size, has_ties = len(values), bool((values[1:] == values[:-1]).any())
    if has_ties:
        warn("ties should not be present for the one-sample Kolmogorov-Smirnov test")
    steps = np.arange(size + 1) / size
    statistic = max(
        _orient_differences(heights - probabilities, alternative).max()
        for heights in (steps[1:], steps[:-1])
    )
    if not resolve_exact(exact, size < 100 and not has_ties):
        return "Asymptotic", statistic, _compute_asymptotic_p_value(statistic, size, alternative)
    distribution = stats.kstwo if alternative == "two.sided" else stats.ksone
    return "Exact", statistic, distribution.sf(statistic, size)


def _test_two_samples(
    x: np.ndarray, y: np.ndarray, alternative: str, exact: bool | None, replicates: int
) -> tuple[str, float, float]:
    size, pair_count = len(x) + len(y), len(x) * len(y)
    distinct, counts = np.unique(np.concatenate([x, y]), return_counts=True)
    pooled_counts = np.cumsum(counts)

    def measure_distances(x_counts: np.ndarray, total_counts: Any) -> np.ndarray:
        """Return the differences of the two CDFs times `pair_count`, which are integers."""
        return _orient_differences(x_counts * size - total_counts * len(x), alternative)

    def draw_distances(count: int) -> np.ndarray:
        tables = random_tables.draw_tables(count, counts, np.array([len(x), len(y)]))
        return measure_distances(tables[:, :, 0].cumsum(axis=1), pooled_counts).max(axis=1)

    distance = measure_distances(np.sort(x).searchsorted(distinct, "right"), pooled_counts).max()
    statistic = distance / pair_count
    if resolve_exact(exact, pair_count < 10_000) and not replicates:
        x_counts = np.arange(len(x) + 1)
        return (
            "Exact",
            statistic,
            _sum_crossing_paths(
                lambda total: measure_distances(x_counts, total) >= distance, len(x), pooled_counts
            ),
        )
    if replicates:
        p_value = random_tables.simulate_p_value(draw_distances, distance, replicates, len(counts))
        return "Monte-Carlo", statistic, p_value
    if len(distinct) < size:
        warn("p-value will be approximate in the presence of ties")
    p_value = _compute_asymptotic_p_value(statistic, pair_count / size, alternative)
    return "Asymptotic", statistic, p_value


def _sum_crossing_paths(
    is_extreme: Callable[[int], np.ndarray], x_size: int, pooled_counts: np.ndarray
) -> float:
    """Return the probability that a random order of the pooled values reaches an extreme state.

    The state is the number of values from x so far. It is tested only at `pooled_counts`, which
    are the ends of the runs of ties (Schröer and Trenkler, 1995).
    """
    size, run_ends = int(pooled_counts[-1]), set(pooled_counts.tolist())
    remaining_counts, probabilities = np.arange(x_size, -1, -1), np.r_[1.0, np.zeros(x_size)]
    p_value = 0.0
    for step in range(size):
        transitions = probabilities * (remaining_counts / (size - step))
        probabilities *= (size - step - remaining_counts) / (size - step)
        probabilities[1:] += transitions[:-1]
        if step + 1 in run_ends:
            mask = is_extreme(step + 1)
            p_value += probabilities[mask].sum()
            probabilities[mask] = 0
    return p_value
