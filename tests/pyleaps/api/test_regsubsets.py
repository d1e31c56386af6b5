"""The public behavior of regsubsets: agreement with R, extensions and deliberate differences."""

import os
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest

from pyleaps import coef, glance, leaps, predict, regsubsets, residuals, summary, tidy, vcov
from pyrstats import lm
from tests.pyleaps.oracles import list_subsets, make_correlated_data
from tests.support.reference import assert_close, assert_prints, load_fixture, load_r_data

FORMULAS = {
    "Credit": "Balance ~ .",
    "Hitters": "Salary ~ .",
    "longley": "Employed ~ .",
    "swiss": "Fertility ~ .^2",
}
R_RESULTS = load_fixture("leaps/regsubsets")
MTCARS = load_r_data("mtcars")
CARS = MTCARS[["mpg", "cyl", "disp", "hp", "wt", "qsec"]]
CREDIT = load_r_data("Credit")


@pytest.mark.parametrize("method", ["exhaustive", "forward", "backward"])
@pytest.mark.parametrize("name", FORMULAS)
def test_numbers_and_text_equal_r(name, method):
    fit, expected = (
        regsubsets(FORMULAS[name], load_r_data(name), nvmax=None, method=method),
        R_RESULTS[name][method],
    )
    actual = summary(fit)
    for statistic in ("rsq", "rss", "adjr2", "cp", "bic"):
        assert_close(actual[statistic], expected[statistic])
    assert_close(vcov(fit, 3), expected["vcov"])
    assert_prints(actual, expected["text"])
    assert_prints(actual.which, expected["which"])
    assert_prints(actual.cp, expected["cp_text"])
    assert_prints(coef(fit, 3), expected["coef"])


@pytest.mark.parametrize(("name", "stale"), [("Credit", [2, 5, 6]), ("Hitters", [5])])
def test_seqrep_equals_r_except_for_its_stale_models(name, stale):
    actual = summary(regsubsets(FORMULAS[name], load_r_data(name), nvmax=None, method="seqrep")).rss
    ratio = actual / R_RESULTS[name]["seqrep"]["rss"]
    assert ratio.max() < 1 + 1e-10
    assert set(stale) <= set(ratio.index[ratio < 1 - 1e-10])
    assert ratio[[1, 3]].tolist() == pytest.approx([1, 1])


def test_views_of_a_summary():
    fit, expected = regsubsets("mpg ~ .", CARS, nbest=2, nvmax=3), R_RESULTS["views"]
    assert_prints(fit, expected["fit"])
    assert_prints(summary(fit, all_best=False), expected["best_only"])
    assert_prints(summary(fit, matrix_logical=True), expected["logical"])
    assert_prints(summary(fit, matrix=False), expected["no_matrix"])
    for name, values in expected["df"].items():
        assert_close(summary(fit, df=20)[name], values)
    assert summary(fit, all_best=False).bic.idxmin() == 3
    assert [list(coefficients.index[1:]) for coefficients in coef(fit, [2, 3])] == [
        ["cyl"],
        ["cyl", "wt"],
    ]
    assert_close(coef(fit, 3, vcov=True).attrs["vcov"], vcov(fit, range(3, 5))[0])


def test_coefficients_match_their_labels_with_dependent_columns():
    data = CARS.assign(cyl2=2 * CARS.cyl)
    with pytest.warns(UserWarning, match="1  linear dependencies|nvmax reduced to  4"):
        fit = regsubsets("mpg ~ cyl + cyl2 + hp + wt + qsec", data)
    assert_prints(fit, R_RESULTS["dependent"]["text"])
    for name in ("rss", "cp", "bic"):
        assert_close(summary(fit)[name], R_RESULTS["dependent"][name])
    assert coef(fit, 1)["wt"] == pytest.approx(-5.344472)


def test_forced_variables_are_reported_as_given():
    fit = regsubsets("mpg ~ .", CARS, force_in="wt", force_out=[0])
    assert fit.xnames == ["(Intercept)", "wt", "disp", "hp", "qsec", "cyl"]
    assert "wt        TRUE      FALSE" in str(fit)
    assert "cyl      FALSE       TRUE" in str(fit)
    assert (fit.force_in["wt"], fit.force_out["cyl"]) == (True, True)
    assert summary(fit).cp[1] == pytest.approx(4.063321)
    term_fit = regsubsets("Balance ~ .", CREDIT, force_in="Region")
    assert list(coef(term_fit, 1).index) == ["(Intercept)", "RegionSouth", "RegionWest", "Rating"]


def test_no_intercept_and_weights_by_name():
    fit = regsubsets("mpg ~ cyl + disp + hp + wt + qsec - 1", MTCARS, weights="carb")
    assert fit.xnames == ["cyl", "disp", "hp", "wt", "qsec"]
    assert summary(fit).rsq[5] == pytest.approx(0.9845, abs=5e-5)


def test_a_better_starting_model_warns():
    x, y = make_correlated_data(0, 30, 3, 0)
    x[:, 1] = x[:, 0] + 0.1 * x[:, 1]
    y = x[:, 1] - x[:, 0] + 0.01 * y
    x[:, 2] = y + 0.2 * x[:, 2]
    with pytest.warns(UserWarning, match=r"initial \(2\) variables was better"):
        assert list_subsets(regsubsets(x, y, method="forward", nested=False))[1] == (0, 1)


def test_predictions_equal_those_of_the_refitted_lm():
    formula = "log(mpg) ~ poly(hp, 2) + factor(cyl) + wt + offset(qsec / 50)"
    fit = regsubsets(formula, MTCARS, weights="carb")
    new = MTCARS.iloc[[3, 1], ::-1]
    for id in (1, 3, 5):
        model = fit.refit(id)
        pd.testing.assert_index_equal(coef(fit, id).index, coef(model).index)
        assert_close(coef(fit, id), coef(model))
        assert_close(vcov(fit, id), vcov(model))
        assert_close(predict(fit, new, id), predict(model, new))
        assert_close(residuals(fit, id), residuals(model))
    assert_close(predict(fit, new, 5), predict(lm(formula, MTCARS, weights="carb"), new))
    all_predictions = predict(fit, new)
    assert (list(all_predictions.columns), list(all_predictions.index)) == (
        [1, 2, 3, 4, 5],
        list(new.index),
    )
    assert predict(fit, new, [2]).shape == (2, 1)
    assert predict(fit, new.assign(wt=[np.nan, 3]), 5).isna().tolist() == [True, False]


def test_a_fit_is_unchanged_by_pickling_or_by_modified_data():
    x, y = make_correlated_data(1, 30, 4)
    fit, new = regsubsets(x, y), x[:2].copy()
    before = predict(fit, new), predict(fit), str(summary(fit))
    x[:], y[:] = 0, 0
    restored = pickle.loads(pickle.dumps(fit))
    assert_close(predict(restored, new), before[0], 0)
    assert_close(predict(restored), before[1], 0)
    assert str(pickle.loads(pickle.dumps(summary(fit)))) == before[2]


def test_any_layout_gives_the_same_fit():
    x, y = make_correlated_data(1, 30, 5)
    x = np.round(100 * x)
    read_only = np.asfortranarray(x)
    read_only.flags.writeable = False
    for other in (read_only, x.astype(np.int32), np.repeat(x, 2, axis=1)[:, ::2], pd.DataFrame(x)):
        assert_close(summary(regsubsets(other, y)).rss, summary(regsubsets(x, y)).rss, 1e-13)


def test_textbook_criteria():
    fit = regsubsets("Balance ~ .", CREDIT, nvmax=None)
    table, actual = fit.criteria(), summary(fit)
    variance = actual.rss[11] / (400 - 12)
    assert list(table.index) == list(range(12))
    assert table["cp"][0] == pytest.approx(CREDIT.Balance.var(ddof=0))
    assert_close(table["cp"][1:], variance * (actual.cp + 400 - 2) / 400)
    assert_close(table["bic"], (table["rss"] + np.log(400) * table.index * variance) / 400)
    assert (table["cp"].idxmin(), table["bic"].idxmin(), table["adjr2"].idxmax()) == (6, 4, 7)


def test_cp_is_nan_without_an_error_variance():
    with pytest.warns(UserWarning, match="linear dependencies"):
        fit = regsubsets(*make_correlated_data(1, 10, 15), nvmax=3)
    with pytest.warns(UserWarning, match="Cp is NaN"):
        assert summary(fit).cp.isna().all()
    with pytest.warns(UserWarning, match="Cp is NaN"):
        assert fit.criteria()["cp"].isna().all()


def test_frames_and_html():
    fit = regsubsets(CARS.iloc[:, 1:].rename(columns={"wt": "<wt>"}), CARS.mpg)
    assert list(tidy(fit).columns[:3]) == ["id", "size", "cyl"]
    assert glance(fit)["id"].item() == 2
    assert "&lt;wt&gt;" in summary(fit)._repr_html_()
    leaps_fit = leaps(CARS.iloc[:, 1:], CARS.mpg, nbest=2)
    assert (leaps_fit.Cp.idxmin(), glance(leaps_fit)["size"].item(), len(tidy(leaps_fit))) == (
        5,
        4,
        9,
    )
    assert not hasattr(leaps_fit, "r2")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"nbest": 0}, "nbest must be at least 1"),
        ({"nbest": 41}, "really_big=True"),
        ({"nbest": 10**6, "really_big": True}, "nbest must be at most"),
        ({"method": "foward"}, "Did you mean 'forward'"),
        ({"force_in": "weight"}, "force_in names 'weight'"),
        ({"force_in": [-1]}, "must not be negative"),
        ({"force_in": "wt", "force_out": "wt"}, "'wt' is in both"),
        ({"force_in": [0, 1], "nvmax": 2}, "nvmax counts the 2 forced in"),
        ({"force_out": range(5)}, "no variable to choose"),
        ({"criterion": "bic", "method": "forward"}, "criterion needs"),
        ({"weights": -CARS.wt}, "must not be negative"),
        ({"x": "mpg ~ 1"}, "no predictors"),
        ({"x": "cbind(mpg, hp) ~ wt"}, "must be one column"),
        ({"x": "I(0 * mpg) ~ wt"}, "response is constant"),
        ({"x": "mpg ~ I(0 * wt)"}, "every candidate is constant"),
        ({"x": "mpg ~ wt + I(2 * wt) + hp", "force_in": [0, 1]}, "depends on the others"),
        ({"x": "mpg ~ wt + I(hp * 1e200)"}, "overflow"),
    ],
)
def test_invalid_arguments_raise(options, message):
    with pytest.raises((ValueError, KeyError), match=message):
        regsubsets(**({"x": "mpg ~ .", "data": CARS} | options))


@pytest.mark.parametrize("id", [0, 6, -1])
def test_ids_count_from_one(id):
    with pytest.raises(ValueError, match="from 1 to 5"):
        coef(regsubsets("mpg ~ .", CARS), id)


@pytest.mark.skipif(os.name == "nt", reason="sends a POSIX signal")
def test_ctrl_c_stops_a_long_search_and_leaves_the_package_usable():
    x, y = make_correlated_data(1, 600, 85, noise=1e3)
    expected = list_subsets(regsubsets(x[:, :10], y))
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            regsubsets(x, y, nvmax=None, really_big=True)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert list_subsets(regsubsets(x[:, :10], y)) == expected
