"""Properties of the random generators. tests/differential compares the draws with R's."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from pyrstats import rbinom, rexp, rnorm, rpois, runif, sample, set_seed
from pyrstats.rng import sample_ints, use_separate_stream


@given(st.integers(1, 3000), st.integers(-(2**31) + 1, 2**31 - 1))
def test_a_permutation_has_every_value_once(n, seed):
    set_seed(seed)
    assert sorted(sample(range(n))) == list(range(n))


@pytest.mark.parametrize("draw", [runif, rnorm, lambda n: rbinom(n, 90, 0.4)])
def test_one_large_batch_equals_many_small_batches(draw):
    set_seed(3)
    batch = draw(12_000)
    set_seed(3)
    np.testing.assert_array_equal(batch, np.concatenate([draw(100) for _ in range(120)]))


def test_draws_follow_their_distributions():
    assert stats.kstest(rnorm(5000, 2, 3), stats.norm(2, 3).cdf).pvalue > 0.01
    assert stats.kstest(rexp(5000, 4), stats.expon(scale=0.25).cdf).pvalue > 0.01
    assert rpois(20_000, 30).var() == pytest.approx(30, rel=0.03)
    counts = np.bincount(sample(range(3), 6000, replace=True, prob=[1, 2, 3]))
    assert stats.chisquare(counts, [1000, 2000, 3000]).pvalue > 0.01
    assert stats.binomtest(int(rbinom(2000, 500, 0.7).sum()), 10**6, 0.7).pvalue > 0.01


def test_a_separate_stream_does_not_advance_the_main_stream():
    set_seed(1)
    expected = runif(2)
    set_seed(1)
    first = runif(1)
    with use_separate_stream(1):
        assert runif(1) == expected[0]
    assert [*first, *runif(1)] == list(expected)


def test_sample_rounds_its_size_down_and_keeps_labels():
    drawn = sample(pd.Series([10, 20, 30], list("abc")), 2.9)
    assert len(drawn) == 2
    assert drawn.to_dict().items() <= {"a": 10, "b": 20, "c": 30}.items()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sample(5), r"range\(5\).*range\(1, 5 \+ 1\)"),
        (lambda: sample(range(3), 4), "size is 4, but x has 3"),
        (lambda: sample(range(3), 2, prob=[1, 0, 0]), "only 1 values"),
        (lambda: sample(range(3), prob=[1, -1, 1]), "prob must not be negative"),
        (lambda: rnorm(2, sd=-1), "sd must not be negative"),
        (lambda: runif(2, 1, 0), "min must not exceed max"),
        (lambda: rbinom(2, 1, 1.5), "prob must be between"),
        (lambda: set_seed("1"), "seed must be a number"),
    ],
)
def test_invalid_arguments_are_rejected(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize(("n", "k", "repeats"), [(200, 150, 40), (5, 5, 3), (9, 1, 4)])
def test_repeated_samples_equal_separate_calls(n, k, repeats):
    set_seed(2)
    batch, next_uniform = sample_ints(n, k, repeats), runif(1)
    set_seed(2)
    np.testing.assert_array_equal(batch, [sample(range(n), k) for _ in range(repeats)])
    assert runif(1) == next_uniform


@pytest.mark.parametrize(
    "draw",
    [
        lambda n: rexp(n, [1, 3]),
        lambda n: rpois(n, [0, 2.5, 10.5, 4000]),
        lambda n: rbinom(n, [10, 500, 10**6, 3], [0.3, 0.8]),
        lambda n: sample(range(300), n, True, np.arange(1, 301)),
    ],
)
def test_compiled_samplers_equal_interpreted_samplers(draw):
    set_seed(3)
    expected = np.concatenate([*(draw(400) for _ in range(60)), runif(2)])
    set_seed(3)
    np.testing.assert_array_equal(np.concatenate([draw(24_000), runif(2)]), expected)
