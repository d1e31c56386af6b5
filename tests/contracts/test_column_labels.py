"""Labelled columns are matched by label, regardless of the class of the index."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import assess_glmnet, coxnet_deviance, glmnet, na_replace
from pyglmnet_port.sklearn import GlmnetRegressor
from pyleaps import regsubsets
from pyleaps.sklearn import SubsetRegressor
from pypls import MSEP, msc, plsr, stdize
from pypls.sklearn import PcrRegressor
from pyrstats import Surv, glm, lm, prcomp
from pyrstats.sklearn import FormulaTransformer
from tests.support.models import for_each_model, make_predictors, make_response

NUMBERED = pd.DataFrame(make_predictors(column_count=8).to_numpy())
Y = make_response("numbers", NUMBERED)
LABELS = {
    "default": pd.RangeIndex(3),
    "stepped": pd.RangeIndex(0, 6, 2),
    "shifted": pd.RangeIndex(1, 4),
    "reversed": pd.RangeIndex(2, -1, -1),
    "integers": pd.Index([0, 2, 3]),
    "text": pd.Index(["a", "b", "c"]),
}
for_each_index = pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
PER_COLUMN_CALLS = {
    "penalty_factor": lambda x, v: glmnet(x, Y, penalty_factor=v).coef(s=0.05),
    "lower_limits": lambda x, v: glmnet(x, -Y, lower_limits=-v / 20).coef(s=0.01),
    "upper_limits": lambda x, v: glmnet(x, Y, upper_limits=v / 20).coef(s=0.01),
    "exclude": lambda x, v: glmnet(x, Y, exclude=v == 1).coef(s=0.01),
    "force_out": lambda x, v: regsubsets(x, Y, force_out=v == 1).coef(2),
    "force_in": lambda x, v: regsubsets(x, Y, force_in=v == 4).summary().rss,
    "prcomp center": lambda x, v: prcomp(x, center=v).sdev,
    "prcomp scale": lambda x, v: prcomp(x, scale_=v).sdev,
    "plsr scale": lambda x, v: plsr(x, Y, 1, scale=v).fitted(),
    "plsr matrix term": lambda x, v: plsr("y ~ X", 1, data={"y": Y, "X": x}, scale=v).fitted(),
    "stdize center": lambda x, v: stdize(x, center=v),
    "stdize scale": lambda x, v: stdize(x, scale=v),
    "msc reference": lambda x, v: msc(x, v),
    "na_replace": lambda x, v: na_replace(x.where(x > 0), v),
    "beta": lambda x, v: coxnet_deviance(y=Surv(np.exp(Y)), x=x, beta=v),
}


def make_frame(labels):
    return NUMBERED.iloc[:, :3].set_axis(labels, axis=1)


@for_each_model(lambda model: model.predict)
def test_every_model_matches_integer_labels(model):
    for columns in (slice(0, 2), slice(0, 3, 2), slice(1, 3), slice(2, None, -2)):
        x = NUMBERED.iloc[:, columns]
        fit = model.fit("matrix", x, make_response(model.kind, x))
        expected = model.predict(fit, x)
        for restored in (fit, pickle.loads(pickle.dumps(fit))):
            for newdata in (x.iloc[:, ::-1], NUMBERED):
                np.testing.assert_allclose(model.predict(restored, newdata), expected, atol=1e-12)
            if model.name == "bestglm-binomial":
                continue  # It selects a subset of x, and needs only those columns.
            for newdata in (NUMBERED.iloc[:, 4:6], NUMBERED.iloc[:, : x.columns.max()]):
                with pytest.raises(ValueError, match=r"lacks the columns|has no column"):
                    model.predict(restored, newdata)


@for_each_index
@pytest.mark.parametrize("name", PER_COLUMN_CALLS)
def test_a_series_with_a_value_per_column_is_matched_by_label(name, labels):
    call, x, values = PER_COLUMN_CALLS[name], make_frame(labels), pd.Series([1.0, 2, 4], labels)
    expected = call(x, values.to_numpy())
    for order in ([0, 1, 2], [2, 1, 0], [1, 2, 0]):
        np.testing.assert_allclose(call(x, values.iloc[order]), expected)
    with pytest.raises(ValueError, match="lacks the columns"):
        call(x, values.set_axis(pd.RangeIndex(5, 8)))


@for_each_index
def test_a_matrix_term_and_a_preprocessor_match_labels(labels):
    x = make_frame(labels)
    fit = lm("y ~ X", {"y": Y, "X": x})
    for predict in (lambda new: fit.predict({"X": new}), stdize(x).predict, msc(x).predict):
        np.testing.assert_allclose(predict(x.iloc[:, ::-1]), predict(x))
        with pytest.raises(ValueError, match="lacks the columns"):
            predict(NUMBERED.iloc[:, 5:])


@for_each_index
def test_response_columns_are_matched_by_label(labels):
    x, y = NUMBERED.iloc[:, 3:].to_numpy(), make_frame(labels)
    path, components = glmnet(x, y, "mgaussian"), plsr(x, y, 2)
    for compute_error in (
        lambda newy: assess_glmnet(path, x, newy, s=0.1).mse,
        lambda newy: MSEP(components, newdata=x, newy=newy).val,
    ):
        np.testing.assert_allclose(compute_error(y.iloc[:, ::-1]), compute_error(y))
        if labels is LABELS["default"]:
            continue  # A fit does not record default labels of its responses.
        with pytest.raises(ValueError, match="lacks the columns"):
            compute_error(NUMBERED.iloc[:, 5:])


def test_an_index_of_integer_labels_selects_by_label():
    x = NUMBERED[[2, 0, 1]]
    assert glmnet(x, Y, exclude=x.columns[:1]).coef(s=0.001)["2"] == 0


def test_start_is_matched_by_coefficient_name():
    x, y = make_predictors(), Y > 0
    fit = glm(x, y, "binomial")
    assert glm(x, y, "binomial", start=fit.coef()[::-1]).iter == 1


def test_an_exact_refit_rejects_reordered_columns():
    x = NUMBERED[[0, 1]]
    with pytest.raises(ValueError, match="same order"):
        glmnet(x, Y).coef(s=0.0123, exact=True, x=x[[1, 0]], y=Y)


@pytest.mark.parametrize(
    "estimator_class", [GlmnetRegressor, SubsetRegressor, PcrRegressor, FormulaTransformer]
)
def test_estimators_reject_other_integer_labels(estimator_class):
    """scikit-learn rejects other string labels, but ignores integer labels."""
    estimator = estimator_class().fit(NUMBERED[[0, 2]], Y)
    for method in ("predict", "transform"):
        if hasattr(estimator, method):
            getattr(estimator, method)(NUMBERED[[0, 2]])
            for columns in ([2, 0], [0, 1]):
                with pytest.raises(ValueError, match="column labels"):
                    getattr(estimator, method)(NUMBERED[columns])
