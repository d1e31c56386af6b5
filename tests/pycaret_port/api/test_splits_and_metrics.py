"""Resampling helpers, metrics and confusion matrices compared with their definitions."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import pycaret_port as caret
from pyrstats import set_seed
from tests.support.reference import assert_close, load_r_data

SEEDS = st.integers(0, 10**6)
PRED, OBS = list("aabbab"), list("abbbaa")


@given(SEEDS, st.integers(2, 80), st.integers(2, 12))
def test_folds_partition_the_rows_and_balance_each_class(seed, n, k):
    y = np.random.default_rng(seed).choice(list("abc"), n)
    results = []
    for options in ({}, {"returnTrain": True}, {"list": False}):
        set_seed(seed)
        results.append(caret.createFolds(y, k, **options))
    held_out, training, fold_numbers = results
    assert sorted(np.concatenate(list(held_out.values()))) == list(range(n))
    for name, rows in held_out.items():
        assert sorted([*rows, *training[name]]) == list(range(n))
        assert len(set(fold_numbers[rows])) == 1
    for label in set(y):
        assert np.ptp(np.bincount(fold_numbers[y == label], minlength=k + 1)[1:]) <= 1


@given(SEEDS, st.floats(0.05, 0.95))
def test_partition_draws_fraction_p_of_each_class(seed, p):
    y = np.random.default_rng(seed).choice(list("abc"), 50)
    rows = caret.createDataPartition(y, p=p, list=False)
    assert rows.ndim == 1 and (np.diff(rows) > 0).all()
    for label in set(y):
        assert (y[rows] == label).sum() == np.ceil((y == label).sum() * p)


def test_shapes_groups_and_a_constant_outcome():
    assert caret.createResample(range(7), 3, list=False).shape == (7, 3)
    assert sorted(map(len, caret.createFolds(np.ones(9), 3).values())) == [3, 3, 3]
    group = np.repeat(list("uvwxyz"), 3)
    for rows in caret.groupKFold(group, 3).values():
        assert set(group[rows]).isdisjoint(np.delete(group, rows))


@given(SEEDS, st.sampled_from([1e-100, 1, 1e100]), st.sampled_from([0, 1e6]))
def test_regression_metrics(seed, scale, shift):
    pred, obs = (np.random.default_rng(seed).standard_normal((2, 20)) + shift) * scale
    errors, correlation = (pred - obs) / scale, np.corrcoef(pred / scale, obs / scale)[0, 1]
    actual = caret.postResample(pred, obs)
    assert actual.RMSE == caret.RMSE(pred, obs) == pytest.approx(scale * np.mean(errors**2) ** 0.5)
    assert actual.MAE == caret.MAE(pred, obs) == pytest.approx(scale * np.abs(errors).mean())
    assert actual.Rsquared == caret.R2(pred, obs) == pytest.approx(correlation**2, abs=1e-8)


def test_missing_and_constant_predictions():
    assert np.isnan(caret.postResample([0.1] * 3, [1, 2, 4]).Rsquared)
    assert np.isnan(caret.RMSE([1, np.nan], [2, 2]))
    assert caret.RMSE([1, np.nan], [2, 2], na_rm=True) == 1
    assert caret.defaultSummary({"pred": [1, np.nan, 5], "obs": [2, 2, 2]}).MAE == 2
    assert caret.R2([1, 2, 5], [1, 2, 3], "traditional") == pytest.approx(-1)


@given(SEEDS)
def test_roc_counts_ordered_pairs_and_the_first_level_is_the_event(seed):
    rng = np.random.default_rng(seed)
    obs = pd.Categorical(["z", "a", *rng.choice(["z", "a"], 12)], ["z", "a"])
    probability = rng.integers(1, 6, 14) / 6
    data = pd.DataFrame({"obs": obs, "z": probability, "a": 1 - probability})
    data["pred"] = np.where(probability > 0.5, "z", "a")
    pairs = itertools.product(probability[obs == "z"], probability[obs == "a"])
    area = np.mean([(np.sign(event - other) + 1) / 2 for event, other in pairs])
    rates = [np.mean(probability[obs == "z"] > 0.5), np.mean(probability[obs == "a"] <= 0.5)]
    assert_close(caret.twoClassSummary(data, ["z", "a"]), [area, *rates])
    assert_close(
        caret.mnLogLoss(data), -np.log(np.where(obs == "z", probability, 1 - probability)).mean()
    )


def test_selection_rules():
    table = pd.DataFrame({"RMSE": [np.nan, 10.4, 10.1, 10, 10], "RMSESD": 1.0})
    assert caret.best(table, "RMSE", False) == 3
    assert caret.best(table, "RMSE", True) == 1
    assert caret.oneSE(table, "RMSE", 4, False) == 1
    assert caret.tolerance(table, "RMSE", maximize=False) == 2


def test_confusion_matrix_from_labels_counts_and_a_saved_file():
    actual = caret.confusionMatrix(PRED, OBS, positive="b")
    assert actual.table.loc["a"].tolist() == [2, 1]
    test = stats.binomtest(4, 6, 0.5, "greater")
    interval = stats.binomtest(4, 6).proportion_ci()
    assert_close(actual.overall[:6], [4 / 6, 1 / 3, *interval, 0.5, test.pvalue])
    for other in (
        caret.confusionMatrix(actual.table, positive="b"),
        caret.confusionMatrix([*PRED, None], [*OBS, "a"], positive="b"),
        pickle.loads(pickle.dumps(actual)),
    ):
        assert str(other) == str(actual)
    assert actual.tidy()["class"].tolist() == ["b"] and actual.glance().Accuracy[0] == 4 / 6
    assert caret.confusionMatrix([0, 1, 1], [0, 1, 0], positive=1).byClass.Sensitivity == 1
    assert "<b>" not in caret.confusionMatrix(["<b>", "c"], ["<b>", "c"])._repr_html_()


def test_preprocessing_applies_to_new_rows_by_name():
    cars = load_r_data("mtcars")
    scaling = caret.preProcess(cars[:20])
    expected = (cars - cars[:20].mean()) / cars[:20].std()
    assert_close(caret.predict(scaling, cars.iloc[:, ::-1]), expected)
    with pytest.warns(UserWarning, match="zero variances.*flat"):
        assert caret.preProcess(cars.assign(flat=0.1)).std["flat"] == 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: caret.createFolds([1, np.nan, 3]), "y has NA at position 1"),
        (lambda: caret.createFolds([]), "y is empty"),
        (lambda: caret.createFolds(np.eye(3)), "must be a vector"),
        (lambda: caret.createDataPartition(OBS, p=80), "p must be at most 1"),
        (lambda: caret.createTimeSlices(OBS, 6), "y has 6 rows"),
        (lambda: caret.postResample([1, 2], [1, 2, 3]), "pred has 2 values"),
        (lambda: caret.postResample([0.2, 0.7], ["a", "b"]), "share no class"),
        (lambda: caret.RMSE(pd.Series([1, 2]), pd.Series([1, 2], [1, 0])), "indexes"),
        (lambda: caret.confusionMatrix(list("aac"), list("aab")), "class 'c'"),
        (lambda: caret.confusionMatrix([0.2, 0.9], [0, 1]), "has fractions"),
        (lambda: caret.confusionMatrix(PRED, OBS, positive="c"), "positive must be one of"),
        (lambda: caret.confusionMatrix(PRED, OBS, prevalence=2), "between 0 and 1"),
        (lambda: caret.confusionMatrix([[1, 2, 3], [4, 5, 6]]), "square"),
        (lambda: caret.twoClassSummary({"pred": PRED, "obs": OBS}), "probabilities for the class"),
        (lambda: caret.expand_grid(a=range(10**4), b=range(10**4)), "exceeds the limit"),
        (lambda: caret.preProcess(np.eye(3), "pca"), "'center', 'scale'"),
    ],
)
def test_invalid_input_raises_a_specific_error(call, message):
    with pytest.raises(ValueError, match=message):
        call()
