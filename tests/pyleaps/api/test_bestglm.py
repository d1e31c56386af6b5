"""bestglm against R on real data, and against fitting every subset."""

import itertools
import pickle
import re

import numpy as np
import pandas as pd
import pytest

from pyleaps import bestglm, coef, glance, predict, summary, tidy
from pyleaps.fitting.bestglm import tree
from pyrstats import Gamma, binomial, glm, lm, logLik, set_seed
from tests.pyleaps.oracles import make_correlated_data
from tests.support.reference import assert_close, assert_prints, load_fixture, load_r_data

MTCARS = load_r_data("mtcars")
CARS = MTCARS[["cyl", "disp", "hp", "wt", "qsec", "mpg"]]
CALLS = {
    "cars": lambda: bestglm(CARS),
    "credit": lambda: bestglm(load_r_data("Credit"), IC="AIC"),
    "validated": lambda: bestglm("Fertility ~ .", data=load_r_data("swiss"), IC="CV"),
    "breaks": lambda: bestglm(load_r_data("warpbreaks").iloc[:, [1, 2, 0]], "poisson"),
    "engines": lambda: bestglm(MTCARS[["mpg", "wt", "drat", "gear", "vs"]], binomial),
}


def round_to_ten_digits(text):
    return re.sub(r"\d\.\d{11,}(e-\d+)?", lambda match: f"{float(match[0]):.10g}", str(text))


@pytest.mark.parametrize("name", CALLS)
def test_text_equals_r(name):
    set_seed(3)
    fit, expected = CALLS[name](), load_fixture("leaps/bestglm")[name]
    assert_prints(round_to_ten_digits(fit), round_to_ten_digits(expected["text"]))
    assert_prints(fit.Subsets, expected["Subsets"])
    assert_prints("[1] NA" if fit.BestModels is None else fit.BestModels, expected["BestModels"])
    assert_close(coef(fit), expected["coef"])
    assert str(pickle.loads(pickle.dumps(fit))) == str(fit)


@pytest.mark.parametrize("name", ["cars", "breaks", "engines"])
def test_summary_equals_r_with_its_swapped_rows_corrected(name):
    lines = load_fixture("leaps/bestglm")[name]["summary"].split("\n")
    lines[3:5] = "Null" + lines[4][4:], "Full" + lines[3][4:]
    assert_prints(summary(CALLS[name]()), "\n".join(lines))


def test_the_likelihood_ratio_test_does_not_depend_on_the_units():
    small, large = (summary(bestglm(CARS.assign(mpg=CARS.mpg * unit))) for unit in (1e-3, 1))
    assert small.p_value == pytest.approx(large.p_value, rel=1e-8, abs=0)


def make_family_data(family, seed):
    x, signal = make_correlated_data(seed, 70, 4, 0.7)
    rng, eta = np.random.default_rng(seed), signal / signal.std()
    data = pd.DataFrame(x, columns=[*"abcd"]).assign(f=pd.Categorical(rng.permutation(70) % 4))
    responses = {
        "gaussian": signal,
        "binomial": rng.binomial(1, 1 / (1 + np.exp(-eta))),
        "poisson": rng.poisson(np.exp(eta)),
        "Gamma": rng.gamma(3, np.exp(eta)),
    }
    return data.assign(y=responses[family], w=rng.integers(1, 3, 70))


@pytest.mark.filterwarnings("ignore:glm.fit")
@pytest.mark.parametrize("min_round_cost", [1.0, 1e8])
@pytest.mark.parametrize(
    ("name", "family"),
    [
        ("gaussian",) * 2,
        ("binomial", binomial("cloglog")),
        ("poisson",) * 2,
        ("Gamma", Gamma("log")),
    ],
)
def test_the_search_equals_fitting_every_subset(name, family, min_round_cost, monkeypatch):
    monkeypatch.setattr(tree, "_MIN_ROUND_COST", min_round_cost)
    data, scores = make_family_data(name, int(min_round_cost) % 7), {}
    for terms in (s for size in range(6) for s in itertools.combinations("abcdf", size)):
        model = glm(f"y ~ {' + '.join(['offset(a / 9)', *terms])}", family, data, weights="w")
        deviance = 70 * np.log(model.deviance / 70) if name == "gaussian" else -2 * logLik(model)
        scores[terms] = float(deviance) + (model.rank - 1) * np.log(70)
    fit = bestglm("y ~ a + b + c + d + f + offset(a / 9)", family, data=data, weights="w")
    assert_close(fit.BestModels["Criterion"], sorted(scores.values())[:5])
    best = [min(score for terms, score in scores.items() if len(terms) == k) for k in range(6)]
    assert_close(fit.Subsets["BIC"], best)
    assert tuple(fit.BestModel.term_labels) == min(scores, key=scores.get)


def test_more_inputs_than_r_allows():
    x, signal = make_correlated_data(1, 300, 18)
    y = np.random.default_rng(1).binomial(1, 1 / (1 + np.exp(-signal / signal.std())))
    fit = bestglm(np.column_stack([x, y]), "binomial")
    data = pd.DataFrame(x, columns=fit.inputs).assign(y=y)
    selected_terms = set(fit.BestModel.term_labels)
    for name in fit.inputs:
        model = glm(f"y ~ {' + '.join(['1', *sorted(selected_terms ^ {name})])}", binomial, data)
        assert model.deviance + (model.rank - 1) * np.log(300) > fit.Subsets["BIC"].min()


def test_separated_classes():
    with pytest.warns(UserWarning, match="glm.fit"):
        fit = bestglm(MTCARS[["disp", "hp", "qsec", "drat", "am"]], "binomial")
    assert_close(fit.Subsets["BIC"], [43.229733, 25.115764, 6.931472, 10.397208, 13.862944], 1e-7)


def test_counts_by_position_or_by_formula():
    data = make_family_data("poisson", 1)[[*"abc"]].assign(s=np.arange(70) % 5)
    data["s"] = np.where(data.a > 0, data.s + 2, data.s)
    data["f"] = 6 - data.s
    by_formula = bestglm("cbind(s, f) ~ .", "binomial", data=data)
    assert_close(bestglm(data, "binomial").Subsets, by_formula.Subsets, 0)
    with pytest.raises(ValueError, match="constant sum"):
        bestglm(data.assign(f=np.arange(70)), "binomial")


def test_the_best_model_keeps_its_weights_and_needs_only_its_variables():
    data = MTCARS[["cyl", "wt", "hp", "drat", "mpg"]].astype({"cyl": "category"})
    fit = bestglm(data, IC="AIC", weights=MTCARS.carb)
    assert coef(fit)["wt"] == pytest.approx(-2.774, abs=5e-4)
    assert_close(predict(fit, data[["cyl", "wt", "hp"]]), fit.fitted())
    assert (glance(fit)["size"].item(), len(tidy(fit))) == (3, 5)
    assert fit.ModelReport["NumDF"].tolist() == [2, 1, 1, 1]
    assert "Subsets" in fit._repr_html_()


def test_one_input_and_the_null_model():
    assert_close(coef(bestglm(CARS[["wt", "mpg"]])), [37.285126, -5.344472], 1e-7)
    noise = pd.DataFrame(make_correlated_data(3, 40, 3)[0]).assign(y=[0, 1] * 20)
    fit = bestglm(noise, "binomial", IC="BICq")
    assert (fit.Subsets.index[0], list(coef(fit).index)) == ("0*", ["(Intercept)"])
    assert str(summary(fit)).endswith("Best model is null model!")


def test_leave_one_out_equals_refitting_if_a_training_column_is_zero():
    data = CARS[["wt", "mpg"]].assign(rare=np.arange(32) == 16, w=MTCARS.carb)
    fit = bestglm("mpg ~ wt + rare", data=data, IC="LOOCV", weights="w")
    errors = []
    for row in range(32):
        formula = "mpg ~ wt" if row == 16 else "mpg ~ wt + rare"
        model = lm(formula, data.drop(data.index[row]), weights="w")
        errors.append(predict(model, data.iloc[[row]]).item() - data.mpg.iloc[row])
    assert fit.Subsets["LOOCV"].iloc[2] == pytest.approx(
        np.average(np.square(errors), weights=data.w)
    )
    folds = {"Method": "HTF", "K": 32, "REP": 1}
    by_folds = bestglm("mpg ~ wt + rare", data=data, IC="CV", CVArgs=folds, weights="w")
    assert_close(by_folds.Subsets["CV"], fit.Subsets["LOOCV"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"IC": "GCV"}, "IC must be one of"),
        ({"t": 2}, "t tunes BICg"),
        ({"IC": "BICq", "t": 1}, "t must be below 1"),
        ({"IC": "CV", "CVArgs": {"Method": "HTF"}}, "'K' and 'REP'"),
        ({"CVArgs": {"Method": "HTF", "K": 5, "REP": 1}}, "only for IC='CV'"),
        ({"IC": "LOOCV", "family": "Gamma"}, "only for gaussian"),
        ({"method": "forward", "family": "Gamma"}, "only for gaussian"),
        ({"family": "quasipoisson"}, "no likelihood"),
        ({"Xy": CARS.iloc[:6]}, "lower nvmax"),
        ({"Xy": CARS[["mpg"]]}, "needs inputs"),
    ],
)
def test_invalid_arguments_raise(options, message):
    with pytest.raises(ValueError, match=message):
        bestglm(**({"Xy": CARS} | options))


def test_inputs_and_response_can_be_separate_arguments():
    x, y, combined_fit = CARS.iloc[:, :-1], CARS.mpg, bestglm(CARS)
    for fit in [bestglm(x, y), bestglm(x.rename(columns={"wt": "y"}), y=y.to_numpy())]:
        assert_close(coef(fit), coef(combined_fit))
    assert_close(
        predict(bestglm(x.to_numpy(), y.to_numpy()), x.to_numpy()), predict(combined_fit, x)
    )
    engines = bestglm(MTCARS[["mpg", "wt", "drat", "gear"]], binomial, y=MTCARS.vs)
    assert_close(coef(engines), coef(CALLS["engines"]()))
    with pytest.raises(ValueError, match="index"):
        bestglm(x, y[::-1])
