import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyglmnet_port import (
    Cindex,
    Surv,
    assess_glmnet,
    confusion_glmnet,
    coxnet_deviance,
    cv_glmnet,
    glmnet,
    glmnet_measures,
    plot,
    roc_glmnet,
)
from pyrstats import binomial, poisson, set_seed
from tests.support.reference import assert_close, assert_prints, load_fixture, load_r_data


def test_printed_text_matches_r(mtcars, iris, veteran, cox, cv_relaxed):
    set_seed(1)
    cv = cv_glmnet(*iris, family="multinomial", keep=True, nlambda=8, lambda_min_ratio=0.01)
    held_out = {"object": cv.fit_preval, "newy": iris[1], "family": "multinomial"}
    x_subset, counts = mtcars[0].iloc[:, :3], mtcars[0][["gear", "carb"]].to_numpy()
    results = {
        "held_out": assess_glmnet(**held_out),
        "tuned": assess_glmnet(cv, *iris),
        "confusion": confusion_glmnet(cv, *iris),
        "held_out_confusion": confusion_glmnet(**held_out)[2],
        "relaxed": assess_glmnet(cv_relaxed, *mtcars, s=0.5, gamma=0.5),
        "counts": assess_glmnet(glmnet(x_subset, counts, "binomial"), x_subset, counts, s=0.01),
        "object": assess_glmnet(
            glmnet(x_subset, counts[:, 1], poisson()), x_subset, counts[:, 1], s=0.1
        ),
        "cox": assess_glmnet(cox, *veteran, np.arange(137) % 3 + 1, s=[0.1, 0.05]),
        "roc": roc_glmnet([1, 1, 2.5, 3, 3, 0], newy=[0, 1, 1, 1, 0, 0]),
        "measures": glmnet_measures(),
    }
    for name, result in results.items():
        assert_prints(result, load_fixture("glmnet_extras/printed")[name])


def test_single_lambda_returns_floats_after_pickling(mtcars, cv, lasso):
    x, y = mtcars
    actual = pickle.loads(pickle.dumps(assess_glmnet(cv, x, y)))
    assert actual.mse == pytest.approx(np.mean((cv.predict(x) - y) ** 2))
    assert dict(actual) == {"mse": actual.mse, "mae": actual.mae}
    assert list(assess_glmnet(lasso, x, y).mae.index) == lasso.point_names
    assert assess_glmnet(cv.predict(x), newy=y).mse == actual.mse


def test_formula_fit_reads_response_weights_and_offset_from_newx():
    frame = load_r_data("mtcars")
    fit = glmnet("carb ~ hp + wt + offset(log(gear))", data=frame, family="poisson")
    errors = fit.predict(frame, 0.1, "response") - frame["carb"]
    actual = assess_glmnet(fit, frame, weights="cyl", s=0.1)
    assert actual.mse == pytest.approx(np.average(errors**2, weights=frame["cyl"]))


def test_classes_are_matched_by_label(iris, multinomial_fit):
    x, y = (values.iloc[50:] for values in iris)
    error_rate = np.mean(multinomial_fit.predict(x, 0.05, "class") != y.astype(str))
    for labels in (y, y.astype(str), y.cat.reorder_categories(y.cat.categories[::-1])):
        assert assess_glmnet(multinomial_fit, x, labels, s=0.05).class_ == pytest.approx(error_rate)
        table = confusion_glmnet(multinomial_fit, x, labels, s=0.05)
        assert table.percent_correct == pytest.approx(1 - error_rate)
    with pytest.raises(ValueError, match="'rose'"):
        assess_glmnet(multinomial_fit, x, ["rose"] * 100)


def test_percent_correct_when_only_the_second_class_is_predicted():
    table = confusion_glmnet([1.0, 1, 1, 1], newy=["a", "b", "b", "b"])
    assert table.to_numpy().tolist() == [[1, 3]]
    assert table.percent_correct == 0.75


def test_binomial_family_object_uses_threshold_of_one_half(mtcars):
    x, y = mtcars[0][["hp", "wt"]], mtcars[0]["am"]
    fit = glmnet(x, y, binomial(link="cloglog"), lambda_=[0.2, 0.15])
    expected = pd.crosstab(fit.predict(x, 0.15, "response") > 0.5, y)
    assert_close(confusion_glmnet(fit, x, y, s=0.15), expected)


@given(st.integers(0, 10**6))
def test_area_and_concordance_count_pairs(seed):
    rng = np.random.default_rng(seed)
    scores, y = rng.integers(0, 6, 30), rng.permutation(np.arange(30) % 2)
    concordance = (np.sign(scores[:, None] - scores) + 1) / 2
    area = concordance[y == 1][:, y == 0].mean()
    curve = np.vstack([[0, 0], roc_glmnet(scores, newy=y)])
    assert np.diff(curve[:, 0]) @ (curve[1:, 1] + curve[:-1, 1]) / 2 == pytest.approx(area)
    assert assess_glmnet(scores, newy=y, family="binomial").auc == pytest.approx(area)
    time, w = rng.integers(1, 9, 30), rng.random(30)
    comparable_mask = (time[:, None] < time) | ((time[:, None] == time) & (y == 0))
    pairs = np.outer(w * y, w) * comparable_mask
    assert Cindex(scores, Surv(time, y), w) == pytest.approx(np.average(concordance, weights=pairs))


def test_roc_plot_starts_at_the_origin():
    curve = roc_glmnet([0.1, 0.9, 0.5], newy=[0, 1, 0])
    assert curve.thresholds.tolist() == [0.9, 0.5, 0.1]
    assert plot(curve).lines[0].get_xydata().tolist() == [[0, 0], [0, 1], [0.5, 1], [1, 1]]


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox_deviance_equals_fit_deviance(veteran, ties):
    x, y = veteran
    fit = glmnet(x, y, "cox", cox_ties=ties, nlambda=5)
    assert_close(assess_glmnet(fit, x, y).deviance, fit.deviance())
    assert_close(coxnet_deviance(y=y, x=x, beta=fit.beta, cox_ties=ties), fit.deviance())


def test_invalid_input_error_names_argument(mtcars, lasso):
    x, y = mtcars
    invalid_calls = {
        "newy is missing": lambda: assess_glmnet(lasso, x),
        "newy has 31 rows": lambda: assess_glmnet(lasso, x, y.to_numpy()[1:]),
        "index": lambda: assess_glmnet(lasso, x, y[::-1]),
        "newoffset": lambda: assess_glmnet(lasso, x, y, newofset=1),
        "family is 'poisson'": lambda: assess_glmnet(lasso, x, y, family="poisson"),
        "weights": lambda: assess_glmnet(lasso, x, y, -y),
        "NA at row '": lambda: assess_glmnet(lasso, x.shift(), y),
        "does not apply to predictions": lambda: assess_glmnet(y, y),
        "needs two classes": lambda: roc_glmnet(lasso, x, y),
        "needs classes": lambda: confusion_glmnet(lasso, x, y),
        "either pred": lambda: coxnet_deviance(y, Surv(y), x),
    }
    for message, call in invalid_calls.items():
        with pytest.raises((TypeError, ValueError), match=message):
            call()
