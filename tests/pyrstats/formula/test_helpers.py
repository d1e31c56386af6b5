"""Contrasts, bases, `scale`, `cov` and summaries of data, against oracles other than R."""

import doctest
import importlib
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

import pyrstats as r

CARS, IRIS = r.datasets.load("mtcars"), r.datasets.load("iris")


def test_sum_contrasts_give_the_mean_of_the_group_means():
    data = IRIS.assign(Species=r.set_contrasts(IRIS["Species"], r.contr_sum(3)))[10:]
    means = data.groupby("Species")["Petal.Width"].mean()
    assert r.lm("Petal.Width ~ Species", data).coef().iloc[0] == pytest.approx(means.mean())
    assert list(r.contrasts(IRIS["Species"])) == ["versicolor", "virginica"]
    assert r.contrasts(r.set_contrasts(data["Species"], None)).equals(r.contrasts(IRIS["Species"]))


@pytest.mark.parametrize("levels", [["2", "0", "1"], ["3", "1", "2"]])
def test_contrasts_for_a_count_are_matched_by_position(levels):
    column = r.set_contrasts(r.factor(levels, levels), r.contr_helmert(3))
    assert_allclose(r.contrasts(column), r.contr_helmert(3))


@pytest.mark.parametrize("name", ["poly", "bs", "ns"])
def test_a_saved_basis_predicts_as_the_formula_term(name):
    basis = pickle.loads(pickle.dumps(getattr(r, name)(CARS["wt"], 4)))
    expected = r.lm(f"mpg ~ {name}(wt, 4)", CARS)
    assert_allclose(
        r.predict(r.lm(basis, CARS["mpg"]), basis.predict([3.0])), expected.predict({"wt": 3})
    )
    assert basis.index.equals(CARS.index)


@pytest.mark.parametrize("columns", ["wt", ["wt", "hp"]])
def test_coefs_reproduce_a_polynomial(columns):
    x = CARS[columns]
    basis = r.poly(x, 3)
    assert_allclose(r.poly(x[:2], 3, basis.coefs), basis[:2])
    assert_allclose(basis.predict(x[:1]), basis[:1])


def test_scale_matches_pandas_and_applies_to_new_rows():
    scaled = pickle.loads(pickle.dumps(r.scale(CARS)))
    assert_allclose(scaled, (CARS - CARS.mean()) / CARS.std())
    assert_allclose(r.scale(CARS[:2], scaled.scaled_center[::-1], scaled.scaled_scale), scaled[:2])
    assert_allclose(CARS.assign(z=r.scale(CARS["wt"]))["z"], scaled["wt"])


def test_cov_matches_its_definitions():
    assert_allclose(r.cov(CARS), np.cov(CARS.T))
    x, y = (np.sign(np.subtract.outer(*[CARS[name].to_numpy()] * 2)) for name in ("cyl", "mpg"))
    assert r.cov(CARS["cyl"], CARS["mpg"], method="kendall") == (x * y).sum()


def test_star_import_leaves_numpy_functions():
    assert {"cov", "poly"}.isdisjoint(r.__all__)


@pytest.mark.parametrize("module", ["formula.bases", "models.api.covariance"])
def test_examples_of_names_outside_all(module):
    result = doctest.testmod(importlib.import_module(f"pyrstats.{module}"))
    assert result.attempted and not result.failed


def test_summary_matches_describe():
    expected = CARS.describe().loc[["min", "25%", "50%", "mean", "75%", "max"]]
    result = pickle.loads(pickle.dumps(r.summary(CARS)))
    for name in CARS:
        assert_allclose(result[name], expected[name])
    assert repr(r.summary(pl.from_pandas(CARS))) == repr(result)
    assert r.summary(IRIS["Species"]).tolist() == [50, 50, 50]
    assert r.summary([1, 2, np.inf]).tolist() == [1, 1.5, 2, np.inf, np.inf, np.inf]


def test_proportions_of_level_counts_print_in_full():
    assert repr(r.summary(r.factor(range(8))) / 8).count("0.125") == 8


def test_sparse_model_matrix_equals_the_dense_one():
    sparse = r.sparse_model_matrix("~ .^2", IRIS)
    assert_allclose(sparse.sparse.to_coo().toarray(), r.model_matrix("~ .^2", IRIS))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: r.contrasts(CARS["cyl"]), "x must be a factor"),
        (lambda: r.set_contrasts(IRIS["Species"], r.contr_sum(4)), "in 3 rows"),
        (lambda: r.set_contrasts(IRIS["Species"], "sum", 3), "how_many"),
        (lambda: r.contr_poly(3, [1, 1, 2]), "3 distinct"),
        (lambda: r.contr_sum(1), "n must"),
        (lambda: r.poly([1, 2, np.nan], 1), "NA and Inf"),
        (lambda: r.poly([1, 2], 3, r.poly([1, 2, 3], 1).coefs), "degree 3 or more"),
        (lambda: r.poly(CARS[["wt", "hp"]]).predict(CARS[["hp", "wt"]]), "columns of x"),
        (lambda: (r.ns(CARS["wt"], 2) * 2).predict([3]), "computed from a basis"),
        (lambda: r.scale(CARS.assign(one=1)), "column 'one'"),
        (lambda: r.scale(IRIS), "Species"),
        (lambda: r.scale(CARS[["wt"]], pd.Series({"hp": 1})), "center has the labels"),
        (lambda: r.cov(CARS, use="pairwise.complete.obs", method="kendall"), "requires method"),
        (lambda: r.summary(pd.DataFrame({"z": [1j]})), "column 'z'"),
        (lambda: r.summary(CARS, quantile_type=10), "quantile_type"),
    ],
)
def test_invalid_arguments(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
