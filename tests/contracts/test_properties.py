"""Transformations of the input that must not change a result."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from tests.support.models import assert_same, for_each_interface, for_each_model, make_predictors

NEW_DATA = make_predictors(6, seed=9)


def fit_and_compute_outputs(model, interface, x, y, new_data=NEW_DATA, **arguments):
    return model.compute_outputs(model.fit(interface, x, y, **arguments), new_data)


def make_weight_arguments(model, count):
    return {"weights": 1.0 + np.arange(count) % 3} if model.has_trait("weights") else {}


@for_each_model()
def test_a_formula_equals_a_matrix(model):
    x, y = model.make_data()
    weights = make_weight_arguments(model, len(x))
    assert_same(
        *(
            fit_and_compute_outputs(model, interface, x, y, **weights)
            for interface in ("formula", "matrix")
        ),
        1e-10,
    )


@for_each_model(lambda model: not model.has_trait("folds"))
def test_fit_is_invariant_to_row_order(model):
    x, y = model.make_data()
    order = np.random.default_rng(0).permutation(len(x))
    assert_same(
        fit_and_compute_outputs(model, "formula", x.iloc[order], y[order]),
        fit_and_compute_outputs(model, "formula", x, y),
    )


@for_each_model()
def test_fit_is_invariant_to_column_order(model):
    x, y = model.make_data()
    assert_same(
        fit_and_compute_outputs(model, "matrix", x.iloc[:, ::-1], y),
        fit_and_compute_outputs(model, "matrix", x, y),
        1e-7,
    )


@for_each_model("repeats")
def test_integer_weights_equal_repeated_rows(model):
    x, y = model.make_data()
    weights = np.arange(len(x)) % 3
    rows = np.repeat(np.arange(len(x)), weights)
    repeated = fit_and_compute_outputs(model, "matrix", x.iloc[rows], y[rows])
    assert_same(fit_and_compute_outputs(model, "matrix", x, y, weights=weights), repeated, 1e-6)


@for_each_model(lambda model: model.has_trait("repeats") and model.name != "glm-poisson")
@pytest.mark.filterwarnings("ignore:glm.fit. fitted probabilities")
def test_zero_weight_row_has_no_effect(model):
    x, y = model.make_data()
    weights = 1.0 * (np.arange(len(x)) > 0)
    outlier_x = x.copy()
    outlier_x.iloc[0] = 1e10
    expected = fit_and_compute_outputs(model, "matrix", x[1:], y[1:])
    assert_same(
        fit_and_compute_outputs(model, "matrix", outlier_x, y, weights=weights), expected, 1e-6
    )


@for_each_model(lambda model: model.has_trait("repeats") and model.kind != "binary")
def test_fit_is_invariant_to_weight_scale(model):
    x, y = model.make_data()
    weights = make_weight_arguments(model, len(x))["weights"]
    expected = fit_and_compute_outputs(model, "matrix", x, y, weights=weights)
    for factor in (1e-150, 1e-12, 1e150):
        actual = fit_and_compute_outputs(model, "matrix", x, y, weights=factor * weights)
        assert_same(actual[-1:], expected[-1:], 1e-5)


@for_each_model("sparse")
def test_sparse_equals_dense(model):
    x, y = model.make_data()
    x, new_data = np.where(x > 0, x, 0), np.where(NEW_DATA > 0, NEW_DATA, 0)
    weights = make_weight_arguments(model, len(x))
    actual = fit_and_compute_outputs(
        model, "matrix", sparse.csr_array(x), y, sparse.coo_array(new_data), **weights
    )
    assert_same(actual, fit_and_compute_outputs(model, "matrix", x, y, new_data, **weights), 1e-7)


@for_each_model(lambda model: not model.name.startswith("cv_glm-"))
def test_rows_with_na_are_omitted_with_their_weights(model):
    x, y = model.make_data()
    incomplete, selected_rows = x.copy(), np.delete(np.arange(len(x)), [3, 20])
    incomplete.iloc[[3, 20], 1] = np.nan
    weights = make_weight_arguments(model, len(x))
    omit = {"na_action": "na.omit"} if model.name.startswith("train") else {}
    actual = fit_and_compute_outputs(model, "formula", incomplete, y, **weights, **omit)
    weights = {name: values[selected_rows] for name, values in weights.items()}
    assert_same(
        actual,
        fit_and_compute_outputs(
            model, "formula", x.iloc[selected_rows], y[selected_rows], **weights
        ),
    )


@for_each_model(lambda model: not model.name.startswith(("leaps", "cv_glm-")))
def test_subset_equals_row_indexing(model):
    x, y = model.make_data()
    selected_rows = np.random.default_rng(0).permutation(len(x))[:40]
    weights = make_weight_arguments(model, len(x))
    actual = fit_and_compute_outputs(model, "formula", x, y, subset=selected_rows, **weights)
    weights = {name: values[selected_rows] for name, values in weights.items()}
    assert_same(
        actual,
        fit_and_compute_outputs(
            model, "formula", x.iloc[selected_rows], y[selected_rows], **weights
        ),
    )


@for_each_interface
@for_each_model(lambda model: model.predict)
def test_predict_matches_columns_by_name_and_preserves_row_order(model, interface):
    fit = model.fit(interface, *model.make_data())
    expected = np.array(model.predict(fit, NEW_DATA))
    new_data = NEW_DATA.iloc[:, ::-1].assign(other="text").set_axis(list("fedcba"))
    new_data.iloc[2, :4] = expected[2] = np.nan
    predicted = model.predict(fit, new_data)
    pd.testing.assert_index_equal(predicted.index, new_data.index)
    np.testing.assert_allclose(predicted, expected, rtol=1e-12)
    np.testing.assert_allclose(model.predict(fit, new_data[:1]), expected[:1], rtol=1e-12)
