"""Fields, saved fits, new data, invalid input, and deliberate differences from R."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pyrstats as rs
from pyrstats import add1, anova, cv_glm, drop1, glm, lm, prcomp, step
from tests.support.reference import assert_close, load_r_data

cars = load_r_data("mtcars")
air = load_r_data("airquality")
linear = lm("mpg ~ wt + hp", cars)
logistic = glm("am ~ wt", "binomial", cars)


def test_fields_agree_with_generic_functions():
    assert logistic.deviance == rs.deviance(logistic)
    assert logistic.residuals.equals(rs.residuals(logistic, "working"))
    assert np.sum(rs.residuals(logistic) ** 2) == pytest.approx(logistic.deviance)
    assert linear.fitted_values.index.equals(cars.index)
    assert type(pickle.loads(pickle.dumps(linear.residuals))) is pd.Series


def test_glm_binds_positional_arguments_as_r_does():
    for fit in [
        glm("am ~ wt", cars, family=rs.binomial),
        glm("am ~ wt", rs.binomial(), data=cars),
        glm(cars[["wt"]], cars["am"] == 1, family="binomial"),
        glm(cars[["wt"]], np.where(cars["am"], "yes", "no"), "binomial"),
    ]:
        assert_close(fit.coef(), logistic.coef(), 1e-13)


def test_fit_is_unaffected_by_later_mutation_of_the_data():
    frame, x, w = cars.copy(), cars[["wt", "hp"]].to_numpy(copy=True), np.ones(32)
    fits = lm("mpg ~ wt + hp", frame, weights=w), lm(x, cars["mpg"].to_numpy())
    frame.loc[:, "qsec"], x[:], w[:] = 0.0, 0, 0
    assert_close(fits[1].residuals, linear.residuals, 1e-12)
    assert_close(add1(fits[0], "qsec"), add1(linear, "qsec"), 1e-12)


@pytest.mark.parametrize(
    "fit",
    [
        linear,
        logistic,
        step(lm("mpg ~ .", cars), trace=0),
        lm("cbind(mpg, hp) ~ wt", cars),
        glm("carb ~ wt", "poisson", cars, offset="log(gear)"),
        prcomp(cars, scale=True),
    ],
    ids=lambda fit: type(fit).__name__,
)
def test_a_saved_fit_prints_predicts_and_tidies(fit):
    saved = pickle.dumps((fit, fit.summary()))
    loaded, summary = pickle.loads(saved)
    assert b"pandas" not in saved
    assert (str(loaded), str(summary)) == (str(fit), str(fit.summary()))
    assert_close(loaded.predict(cars.iloc[:1, ::-1]), fit.predict()[:1], 1e-13)
    assert rs.tidy(loaded).equals(rs.tidy(fit)) and rs.glance(loaded).equals(rs.glance(fit))
    assert "<table" in loaded._repr_html_() and "<table" in summary._repr_html_()


def test_step_on_a_saved_fit_requires_the_fitted_data():
    fit = lm("Ozone ~ Wind + factor(Month)", air, weights="Day", offset=air["Day"] / 9)
    loaded = pickle.loads(pickle.dumps(fit))
    with pytest.raises(ValueError, match="pass it as data="):
        step(loaded, "~ . + Temp")
    with pytest.raises(ValueError, match="data that the model was fitted to"):
        step(loaded, "~ . + Temp", data=air[::-1])
    reloaded_step = step(loaded, "~ . + Temp", data=air, trace=0)
    assert_close(reloaded_step.coef(), step(fit, "~ . + Temp", trace=0).coef(), 1e-12)


def test_tidy_and_glance_equal_the_summary():
    summary, row = linear.summary(), linear.glance().iloc[0]
    tidy = linear.tidy(conf_int=True).set_index("term")
    assert_close(tidy, np.hstack([summary.coefficients, linear.confint()]), 0)
    assert (row.r_squared, row.AIC, row.BIC) == (summary.r_squared, rs.AIC(linear), rs.BIC(linear))
    assert rs.tidy(anova(linear)).columns[[0, -1]].tolist() == ["term", "p_value"]


def test_prediction_is_na_at_the_index_of_a_row_with_na():
    new = pd.DataFrame({"wt": [3, np.nan], "hp": [100, 100]}, index=["a", "b"])
    assert linear.predict(new, interval="confidence").isna().sum(axis=1).to_dict() == {
        "a": 0,
        "b": 3,
    }
    assert logistic.predict(new, "response").isna().tolist() == [False, True]


def test_only_non_estimable_predictions_warn():
    fit = lm("mpg ~ wt + doubled", cars.assign(doubled=2 * cars["wt"]))
    assert np.isfinite(fit.predict({"wt": [0.0, 1], "doubled": [0.0, 2]})).all()
    with pytest.warns(UserWarning, match="not estimable"):
        fit.predict({"wt": [1.0], "doubled": [5.0]})


def test_predict_requires_an_offset_after_an_offset_array():
    fit = glm("carb ~ wt", "poisson", cars, offset=np.log(cars["gear"]))
    with pytest.raises(ValueError, match="need offset= too"):
        fit.predict(cars[:2])
    assert_close(fit.predict(cars[:2], offset=np.log(cars["gear"][:2])), fit.predict()[:2], 1e-14)


def test_rows_of_weight_zero_are_ignored():
    weights = np.r_[0, 0, np.ones(30)]
    for fit in (lm, glm):
        weighted, subset_fit = (
            fit("mpg ~ wt", data=cars, weights=weights),
            fit("mpg ~ wt", data=cars[2:]),
        )
        assert_close(weighted.glance(), subset_fit.glance(), 1e-12)
        assert_close(drop1(weighted, test="F"), drop1(subset_fit, test="F"), 1e-12)
        assert rs.hatvalues(weighted).index.equals(cars.index[2:])


def test_step_keeps_its_rows_after_dropping_a_variable_with_nas():
    incomplete = cars.assign(noise=np.r_[np.nan, np.sin(np.arange(31))])
    selected = step(lm("mpg ~ wt + noise", incomplete, na_action="na.exclude"), trace=0)
    assert (selected.term_labels, selected.nobs, len(selected.residuals)) == (["wt"], 31, 32)
    assert "1 observation deleted" in str(selected.summary())


def test_add1_agrees_with_anova_where_r_does_not():
    rate = glm("carb ~ wt", "poisson", cars, offset="log(gear)")
    larger = rs.update(rate, ". ~ . + hp")
    assert_close(add1(rate, "hp", test="Rao")["Rao score"], anova(rate, larger, test="Rao")["Rao"])
    reordered = glm("carb ~ hp:wt + wt", "poisson", cars)
    refit = rs.update(reordered, ". ~ . + qsec")
    assert_close(add1(reordered, "qsec")["Deviance"], [reordered.deviance, refit.deviance])
    with pytest.warns(UserWarning, match="111/116 rows"):
        table = add1(lm("Ozone ~ Wind", air), "Solar.R", test="F")
    assert_close(
        table["F value"].iloc[1], anova(lm("Ozone ~ Wind + Solar.R", air))["F value"].iloc[1]
    )


def test_constant_response_has_zero_null_deviance():
    for family in ("binomial", "poisson"):
        assert glm(cars[["wt"]], np.zeros(32), family).null_deviance == 0


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: glm("am ~ wt + qsec", "binomial", cars), "did not converge|numerically 0 or 1"),
        (lambda: glm("I(am / 2) ~ wt", "binomial", cars), "non-integer #successes"),
        (lambda: glm("mpg ~ wt", "poisson", cars), "non-integer counts"),
        (lambda: lm("I(2 * wt) ~ wt", cars).summary(), "perfect fit"),
        (lambda: cv_glm(cars, linear, K=10), "set to 11"),
        (lambda: rs.cor(cars.assign(one=0.1)), "standard deviation is zero"),
        (lambda: rs.AIC(linear, lm("mpg ~ wt", cars[1:])), "same number"),
    ],
)
def test_questionable_input_warns(call, message):
    with pytest.warns(UserWarning, match=message):
        call()


rare_level_data = cars.assign(kind=["rare"] + ["a", "b"] * 15 + ["a"])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: lm("mpg ~ wtt", cars), "wtt"),
        (lambda: lm("mpg ~ wt", cars, weights=-cars["wt"]), "weights must not be negative"),
        (lambda: lm("mpg ~ wt + I(2 * wt)", cars, singular_ok=False), r"I\(2 \* wt\) depends"),
        (lambda: lm("mpg ~ wt", cars, intercept=False), "write - 1"),
        (lambda: lm("kind ~ wt", rare_level_data), "must be numeric"),
        (lambda: lm(np.full((3, 1), np.inf), [1, 2, 3]), "Inf"),
        (lambda: glm("kind ~ wt", data=rare_level_data), 'family="binomial"'),
        (lambda: glm("am ~ wt", cars), "family must be .* not a DataFrame"),
        (lambda: glm("am ~ wt", "binomial", cars, maxiter=3), "maxiter"),
        (lambda: glm("am ~ wt", "binomial", cars, start=[0]), "start has 1 values, but 2"),
        (lambda: glm("am ~ wt", rs.gaussian("log"), cars), "valid starting values"),
        (lambda: glm("am ~ wt", rs.binomial("log"), cars), "supply start="),
        (lambda: linear.predict(cars, interval="wide"), "interval must be one of"),
        (lambda: linear.predict(cars, weights=2), 'only with interval="prediction"'),
        (lambda: linear.confint("wtt"), "Did you mean 'wt'"),
        (lambda: linear.confint(level=95), "level must be below 1"),
        (lambda: rs.update(linear, dta=cars), "Did you mean 'data'"),
        (lambda: anova(linear, lm("hp ~ wt", cars)), "response of model 2 is hp"),
        (lambda: anova(linear, lm("mpg ~ wt", cars[1:])), "number of rows of model 2 is 31"),
        (lambda: drop1(linear, "qsec"), "'qsec', which is not in the model"),
        (lambda: add1(linear, "~ qsec"), "lacks the model's term 'wt'"),
        (lambda: step(linear, {"lowr": "~ wt"}), "lowr"),
        (lambda: step(glm("carb ~ wt", "quasipoisson", cars)), "AIC is not defined"),
        (lambda: step(lm("Ozone ~ Wind", air), "~ . + Solar.R"), "NAs on 5 of"),
        (lambda: rs.step_pvalue(linear, direction="both", p_enter=0.2), "p_enter must be at most"),
        (lambda: cv_glm(air, lm("Ozone ~ Wind", air)), "na_omit"),
        (lambda: cv_glm(cars[::-1], linear), "in its order"),
        (lambda: cv_glm(rare_level_data, lm("mpg ~ kind", rare_level_data)), "new level 'rare'"),
        (lambda: cv_glm(cars, linear, K=1), "K must be at least 2"),
        (lambda: rs.vif(lm("mpg ~ wt", cars)), "fewer than 2 terms"),
        (lambda: rs.cor(rare_level_data), "'kind'"),
        (lambda: rs.cor(air, use="all.obs"), "has NAs"),
        (lambda: prcomp(cars.assign(one=0.1), scale_=True), "constant column 'one'"),
        (lambda: prcomp(air), "Ozone"),
        (lambda: rs.hatvalues(cars), "needs an lm or glm"),
    ],
)
def test_invalid_input_raises_a_descriptive_error(call, message):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        call()


def test_step_handles_terms_with_operators_or_non_syntactic_names():
    frame = cars.rename(columns={"wt": "curb weight"})
    scope = "~ . + `curb weight` + (hp > 100) + I(qsec / 1.2345678901234567)"
    selected = step(lm("mpg ~ (drat > 3.5)", frame), scope, trace=0)
    assert {"+ `curb weight`", "- drat > 3.5"} <= set(selected.anova["Step"])
    assert "1.2345678901234567" in selected.design.formula
    refit = rs.update(selected, ". ~ . + (carb > 2)")
    assert_close(add1(selected, "carb > 2")["RSS"], [selected.deviance, refit.deviance])
    matrix = lm(frame[["curb weight", "drat", "gear"]], frame["mpg"])
    assert step(matrix, {"lower": "~ `curb weight`"}, k=99, trace=0).term_labels == ["curb weight"]


def test_the_call_of_an_update_shows_what_changed():
    call = rs.update(lm("mpg ~ wt", cars), ". ~ . + hp", weights="carb").call
    assert call == 'update(lm("mpg ~ wt + hp", data=<32 x 11 DataFrame>), weights="carb")'


def test_env_accepts_a_full_namespace():
    weight, unused = cars.wt.to_numpy(copy=True), np.zeros(3)
    workspace = {"np": np, "weight": weight, "mpg": cars.mpg, "hp": cars.hp, "unused": unused}
    workspace["workspace"] = workspace
    fit = lm("mpg ~ weight", env=workspace)
    weight[:] = 0
    assert_close(rs.update(fit, ". ~ . + hp").coef(), linear.coef())
    assert fit.source.env["unused"] is unused


def test_call_of_glm_names_its_positional_arguments():
    assert logistic.call == 'glm("am ~ wt", family="binomial", data=<32 x 11 DataFrame>)'


def test_prediction_weights_may_be_a_one_sided_formula():
    cars = load_r_data("mtcars")
    fit, new_rows = lm("mpg ~ wt", cars), cars[:4]
    expected = fit.predict(new_rows, interval="prediction", weights=new_rows["wt"] ** 2)
    assert fit.predict(new_rows, interval="prediction", weights="~ wt^2").equals(expected)
