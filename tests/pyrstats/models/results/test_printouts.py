"""Each entry of `PRINTOUTS` translates the entry of the same name in fixtures/scripts/models.R."""

import warnings

import numpy as np
import pytest

import pyrstats as rs
from pyrstats import add1, anova, confint, drop1, glm, lm, prcomp, predict, step, summary
from pyrstats.results import make_labeled_frame
from tests.support.reference import assert_prints, load_fixture, load_r_data, with_r_row_numbers

cars = load_r_data("mtcars").assign(cyl=lambda d: rs.factor(d.cyl), twice=lambda d: 2 * d.wt)
cars.loc["Datsun 710", "hp"] = np.nan
hitters, credit = rs.na_omit(load_r_data("Hitters")), load_r_data("Credit")
swiss, breaks, crime = load_r_data("swiss"), load_r_data("warpbreaks"), load_r_data("USArrests")

weighted = lm("mpg ~ wt + twice + cyl + hp", cars, weights="carb")
reduced = lm("mpg ~ wt", rs.drop_rows(cars, [2]), weights="carb")
unweighted = lm("mpg ~ wt + qsec", cars)
excluded = lm("mpg ~ hp", cars[:8], na_action="na.exclude")
saturated = lm("mpg ~ wt + qsec + disp + drat", cars[:3])
multiresponse = lm("cbind(mpg, qsec) ~ wt + cyl", cars)
logistic = glm("am ~ wt + twice + hp", rs.binomial, cars)
counts = glm("breaks ~ wool * tension", "poisson", breaks)
cases = glm("cbind(ncases, ncontrols) ~ agegp + alcgp", rs.binomial("probit"), load_r_data("esoph"))
negative_binomial_fit = glm("breaks ~ wool + tension", rs.negative_binomial(3), breaks)
arrests = prcomp(crime, scale_=True)

PRINTOUTS = {
    "weighted": lambda: weighted,
    "weighted_summary": lambda: summary(weighted),
    "weighted_anova": lambda: anova(weighted),
    "weighted_vcov": lambda: rs.vcov(weighted),
    "weighted_confint": lambda: confint(weighted),
    "loglik": lambda: rs.logLik(weighted),
    "coefficient_table": lambda: rs.coef(summary(weighted)),
    "aliased_drop1": lambda: drop1(weighted, test="F"),
    "aliased_add1": lambda: add1(reduced, "~ . + hp + cyl + twice", test="F"),
    "add1_with_na": lambda: add1(unweighted, "~ . + hp + drat"),
    "criteria": lambda: rs.AIC(reduced, weighted),
    "correlation": lambda: summary(unweighted, correlation=True),
    "empty": lambda: lm("mpg ~ 0", cars),
    "empty_summary": lambda: summary(lm("mpg ~ 0", cars)),
    "few_rows": lambda: summary(lm("mpg ~ 1", cars[:5])),
    "saturated": lambda: summary(saturated),
    "saturated_anova": lambda: anova(saturated),
    "null_anova": lambda: anova(lm("mpg ~ 1", cars)),
    "not_nested": lambda: anova(
        *(lm(f"mpg ~ {x}", cars) for x in ["wt", "qsec + gear", "disp + gear"])
    ),
    "excluded_residuals": lambda: rs.residuals(excluded),
    "excluded_hat": lambda: rs.hatvalues(excluded),
    "excluded_predictions": lambda: predict(excluded, interval="confidence"),
    "with_errors": lambda: predict(unweighted, cars[:2], se_fit=True, interval="prediction"),
    "known_scale": lambda: predict(
        unweighted, cars[:2], interval="pred", scale=2, df=9, weights=[1, 2]
    ),
    "by_term": lambda: predict(weighted, cars[:3], type="terms"),
    "partial": lambda: rs.residuals(lm("mpg ~ wt + qsec", cars[:5]), "partial"),
    "predictive": lambda: rs.rstandard(unweighted, type="predictive"),
    "two": lambda: multiresponse,
    "two_summary": lambda: summary(multiresponse),
    "two_vcov": lambda: rs.vcov(multiresponse),
    "two_confint": lambda: confint(multiresponse),
    "two_predictions": lambda: predict(multiresponse, cars[:2]),
    "dot_minus": lambda: drop1(lm("Salary ~ . - Hits", hitters)),
    "dot_squared": lambda: drop1(lm("Fertility ~ .^2", swiss)),
    "updated": lambda: rs.update(unweighted, ". ~ . - qsec + hp"),
    "logistic": lambda: logistic,
    "logistic_summary": lambda: summary(logistic),
    "logistic_anova": lambda: anova(logistic),
    "known_dispersion": lambda: summary(logistic, dispersion=2, correlation=True),
    "one_interval": lambda: confint(logistic, "wt"),
    "wald": lambda: rs.confint_default(counts),
    "counts": lambda: summary(counts),
    "cases": lambda: summary(cases),
    "cases_anova": lambda: anova(cases, test="Rao"),
    "negative": lambda: summary(negative_binomial_fit),
    "negative_anova": lambda: anova(negative_binomial_fit),
    "negative_confint": lambda: confint(negative_binomial_fit),
    "quasi": lambda: summary(glm("breaks ~ tension", rs.quasi(rs.power(1 / 3), "mu"), breaks)),
    "empty_glm": lambda: glm("carb ~ 0", rs.poisson, cars),
    "empty_glm_summary": lambda: summary(glm("carb ~ 0", rs.poisson, cars)),
    "null_glm_anova": lambda: anova(glm("mpg ~ 1", data=cars)),
    "halved": lambda: glm("am ~ wt", rs.binomial("log"), cars, start=[-0.5, -0.1], maxit=5).coef(),
    "hitters_step": lambda: step(lm("Salary ~ .", hitters)),
    "credit_forward": lambda: step(
        lm("Balance ~ 1", credit), lm("Balance ~ .", credit), direction="forward", k=np.log(400)
    ),
    "step_cp": lambda: step(lm("mpg ~ wt + twice + qsec + drat", cars), scale=7, test="F").anova,
    "step_lower": lambda: step(counts, {"lower": "~ wool"}, k=20, test="Chisq"),
    "vif": lambda: rs.vif(lm("Balance ~ .", credit)),
    "cor": lambda: rs.cor(swiss),
    "arrests": lambda: arrests,
    "arrests_summary": lambda: summary(arrests),
    "arrests_two": lambda: summary(prcomp("~ Murder + Rape + Assault", crime, rank_=2)),
}


@pytest.mark.parametrize("name", load_fixture("models/printouts"))
def test_printed_text_equals_r(name, capsys):
    with warnings.catch_warnings(action="ignore"):
        result = PRINTOUTS[name]()
    if name in ("criteria", "step_cp"):  # R numbers the rows of these tables from 1.
        result = make_labeled_frame(with_r_row_numbers(result))
    assert_prints(capsys.readouterr().out + str(result), load_fixture("models/printouts")[name])
