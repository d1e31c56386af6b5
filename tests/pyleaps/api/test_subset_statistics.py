"""`fit.rss`, `ols_mallows_cp`, `subsets` and `Cpplot`, against refits and each other."""

import numpy as np
import pytest

from pyleaps import Cpplot, leaps, regsubsets, subsets
from pyrstats import glm, lm, ols_mallows_cp
from tests.support.reference import assert_close, load_r_data

CARS = load_r_data("mtcars")
FIT = regsubsets("mpg ~ .", data=CARS, nvmax=4)
FULL_MODEL = lm("mpg ~ .", CARS)


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward", "seqrep"])
def test_rss_runs_from_the_null_model_through_the_selected_models_to_the_full_model(method):
    fit = regsubsets("mpg ~ .", data=CARS, nvmax=3, method=method)
    expected = [fit.nullrss, *(fit.refit(id).deviance for id in (1, 2, 3)), FULL_MODEL.deviance]
    assert_close(fit.rss[[0, 1, 2, 3, 10]], expected, 1e-10)


def test_rss_is_unchanged_by_a_dependent_column():
    with pytest.warns(Warning, match="linear dependencies"):
        fit = regsubsets("mpg ~ .", data=CARS.assign(copy=CARS["wt"]), method="forward")
    assert_close(fit.rss[[10, 11]], [FULL_MODEL.deviance] * 2, 1e-10)


@pytest.mark.parametrize("weights", [None, CARS["wt"]])
def test_mallows_cp_equals_that_of_the_search(weights):
    fit = regsubsets("mpg ~ .", data=CARS, weights=weights)
    full_model = lm("mpg ~ .", CARS, weights=weights)
    actual = [ols_mallows_cp(fit.refit(id), full_model) for id in range(1, 9)]
    assert_close(actual, fit.summary().cp, 1e-10)


@pytest.mark.parametrize("legend", ["interactive", "topleft", (2, -40)])
def test_subsets_draws_each_model_within_the_limits(legend):
    ax = subsets(FIT, min_size=2, max_size=3, legend=legend)
    sizes, values = np.transpose([text.get_position() for text in ax.texts])
    assert sizes.tolist() == [2, 3]
    assert_close(values, FIT.summary().bic[[2, 3]], 1e-12)
    assert ax.get_ylim()[0] < values.min() < values.max() < ax.get_ylim()[1]
    assert ax.get_legend().texts[0].get_text() == "cy: cyl"


def test_cp_plot_draws_the_models_near_the_diagonal_within_the_limits():
    fit = leaps(CARS[["cyl", "disp", "hp", "drat"]], CARS["mpg"])
    ax = Cpplot(fit)
    values = [text.get_position()[1] for text in ax.texts]
    assert_close(values, fit.Cp[fit.Cp < 6.5], 1e-12)
    assert 3 < ax.get_ylim()[0] < min(values) < max(values) < ax.get_ylim()[1]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: subsets(FULL_MODEL), "result of regsubsets"),
        (lambda: subsets(FIT, ["a"]), "names must have 10 values"),
        (lambda: subsets(FIT, min_size=5), "no model with a size from 5"),
        (lambda: subsets(FIT, legend="outside"), "legend"),
        (lambda: Cpplot(FIT), "result of leaps"),
        (lambda: Cpplot(leaps(CARS[["wt", "hp"]], CARS["mpg"], method="r2")), "method='r2'"),
        (lambda: ols_mallows_cp(glm("mpg ~ wt", data=CARS), FULL_MODEL), "model must be an lm"),
        (lambda: ols_mallows_cp(lm("mpg ~ wt", CARS[:20]), FULL_MODEL), "number of rows"),
        (lambda: ols_mallows_cp(lm("hp ~ wt", CARS), FULL_MODEL), "response"),
        (lambda: ols_mallows_cp(*[lm("mpg ~ hp", CARS[1:3])] * 2), "fits exactly"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
