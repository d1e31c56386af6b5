"""The estimators follow scikit-learn's conventions for selection, `cv`, routing and Arrow input."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.base import clone, is_classifier
from sklearn.feature_selection import SelectFromModel
from sklearn.model_selection import GroupKFold, cross_validate
from sklearn.pipeline import make_pipeline

from pyglmnet_port.sklearn import (
    GlmnetClassifier,
    GlmnetClassifierCV,
    GlmnetRegressor,
    GlmnetRegressorCV,
)
from pyleaps.sklearn import SubsetRegressor, SubsetRegressorCV
from pypls.sklearn import PcrRegressor, PcrRegressorCV, PlsRegressorCV
from pyrstats import lm
from pyrstats.sklearn import FormulaTransformer

RANDOM = np.random.default_rng(0)
X = RANDOM.standard_normal((120, 6))
Y = X @ [10, 1, 1, 1, 0, 0] + 0.1 * RANDOM.standard_normal(120)
GROUPS = RANDOM.integers(8, size=120)
WEIGHTS = 1.0 + np.arange(120) % 3
CV_CLASSES = [
    GlmnetRegressorCV,
    GlmnetClassifierCV,
    SubsetRegressorCV,
    PcrRegressorCV,
    PlsRegressorCV,
]


def get_target(estimator):
    return Y + 5 * np.sin(np.arange(len(Y))) > 0 if is_classifier(estimator) else Y


def assert_same_validation(actual, expected):
    """Compare the cross-validated errors, which differ for any other folds."""
    errors = [
        model.validation.press if hasattr(model, "ncomp") else model.cvm
        for model in (actual.model_, expected.model_)
    ]
    np.testing.assert_array_equal(*errors)


@pytest.mark.parametrize(
    "estimator",
    [
        GlmnetRegressor(lambda_=0.02),
        GlmnetRegressorCV(random_state=1),
        GlmnetClassifier(),
        GlmnetClassifierCV(s="lambda.min", random_state=1),
    ],
)
def test_select_from_model_keeps_nonzero_lasso_columns(estimator):
    selector = SelectFromModel(estimator).fit(X, get_target(estimator))
    nonzero_mask = selector.estimator_.coef_.ravel() != 0
    assert nonzero_mask.sum() > 1
    assert selector.get_support().tolist() == nonzero_mask.tolist()


def test_select_from_model_uses_mean_threshold_for_ridge():
    selector = SelectFromModel(GlmnetRegressor(alpha=0)).fit(X, Y)
    assert selector.get_support(indices=True).tolist() == [0]


@pytest.mark.parametrize("estimator_class", CV_CLASSES)
def test_cv_none_means_five_folds(estimator_class):
    y = get_target(estimator_class())
    assert_same_validation(*(estimator_class(cv=cv, random_state=1).fit(X, y) for cv in (None, 5)))


@pytest.mark.parametrize("name", ["groups", "site"])
@pytest.mark.parametrize("estimator_class", CV_CLASSES)
def test_metadata_routing_reaches_splitter(estimator_class, name):
    y = get_target(estimator_class())
    expected = estimator_class(cv=GroupKFold(3)).fit(X, y, groups=GROUPS)
    with config_context(enable_metadata_routing=True):
        splitter = GroupKFold(3)
        if name != "groups":
            splitter.set_split_request(groups=name)
        pipeline = make_pipeline(estimator_class(cv=splitter)).fit(X, y, **{name: GROUPS})
    assert_same_validation(pipeline[-1], expected)


@pytest.mark.parametrize("inner_cv", [3, GroupKFold(3)])
def test_nested_validation_routes_groups_and_weights(inner_cv):
    estimator = GlmnetRegressorCV(cv=inner_cv, random_state=1)
    with config_context(enable_metadata_routing=True):
        routed = clone(estimator).set_fit_request(sample_weight=True)
        result = cross_validate(
            routed.set_score_request(sample_weight=False),
            X,
            Y,
            cv=GroupKFold(2),
            params={"groups": GROUPS, "sample_weight": WEIGHTS},
            return_estimator=True,
            return_indices=True,
        )
    rows = result["indices"]["train"][0]
    groups = None if inner_cv == 3 else GROUPS[rows]
    expected = estimator.fit(X[rows], Y[rows], WEIGHTS[rows], groups)
    assert_same_validation(result["estimator"][0], expected)


@pytest.mark.parametrize("is_routing_enabled", [False, True])
@pytest.mark.parametrize("estimator_class", CV_CLASSES)
def test_unknown_fit_argument_is_rejected(estimator_class, is_routing_enabled):
    with (
        config_context(enable_metadata_routing=is_routing_enabled),
        pytest.raises(TypeError, match="gruops"),
    ):
        estimator_class().fit(X, get_target(estimator_class()), gruops=GROUPS)


@pytest.mark.parametrize("convert", [lambda table: table, pl.from_arrow], ids=["arrow", "polars"])
@pytest.mark.parametrize(
    "estimator", [FormulaTransformer(), GlmnetRegressor(), SubsetRegressor(2), PcrRegressor()]
)
def test_stored_pandas_index_is_not_a_feature(estimator, convert):
    frame = pd.DataFrame(X, columns=list("abcdef"), index=np.arange(len(X)) ** 2)
    table = convert(pa.Table.from_pandas(frame))
    assert table.shape[1] == 7
    actual, expected = clone(estimator).fit(table, Y), clone(estimator).fit(frame, Y)
    assert actual.feature_names_in_.tolist() == list("abcdef")
    for method in {"transform", "predict"} & set(dir(estimator)):
        np.testing.assert_allclose(getattr(actual, method)(table), getattr(expected, method)(frame))


def test_arrow_string_view_is_text():
    labels = ["b", "a", None, "c"] * 30
    table = pa.table({"y": Y, "g": pa.array(labels, pa.string_view())})
    expected = lm("y ~ g", {"y": Y, "g": labels})
    for data in (table, table.to_pandas(types_mapper=pd.ArrowDtype)):
        assert lm("y ~ g", data).coef().equals(expected.coef())
        np.testing.assert_array_equal(expected.predict(data), expected.predict({"g": labels}))
        assert FormulaTransformer("~ g").fit(data).get_feature_names_out().tolist() == ["gb", "gc"]


@pytest.mark.parametrize("estimator_class", CV_CLASSES)
def test_negative_n_jobs_is_accepted(estimator_class):
    y = get_target(estimator_class())
    fits = (estimator_class(n_jobs=n_jobs, random_state=1).fit(X, y) for n_jobs in (-2, 1))
    assert_same_validation(*fits)
