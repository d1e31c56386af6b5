"""Paths, cross-validation and printed text, compared with stored results of R's glmnet."""

import warnings

import numpy as np
import pytest
from scipy import sparse

from pyglmnet_port import Surv, coef, cv_glmnet, deviance, glmnet, predict, relax_glmnet
from pyrstats import drop_rows, model_matrix, na_omit, runif, sample, set_seed, take_rows
from tests.support.glmnet_data import MODELS, WEIGHTS, X, get_offset, stack_coefficients
from tests.support.reference import (
    assert_close,
    assert_prints,
    load_fixture,
    load_r_data,
    use_r_row_numbers,
)

EXAMPLES = load_fixture("glmnet/examples")
HITTERS = na_omit(load_r_data("Hitters"))
HITTERS_X = model_matrix("Salary ~ .", HITTERS).iloc[:, 1:]
SALARY = HITTERS["Salary"]
VETERAN_FORMULA = "Surv(time, status) ~ trt + celltype + karno + diagtime + age + prior"


def build_options(model, name):
    variants = {
        "weights": {"weights": WEIGHTS},
        "offset": {"offset": get_offset(model)},
        "limits": {"lower_limits": {"V2": -0.1}, "upper_limits": {"V1": 0.3}},
        "factors": {"penalty_factor": [1, 2, 0, 1, 0.5, 1]},
    }
    if model in ("grouped", "mgaussian"):
        variants["limits"] = {"lower_limits": {"V6": 0}, "upper_limits": {"V6": 0}}
    combined = {key: value for options in variants.values() for key, value in options.items()}
    return {"plain": {}, **variants, "all": combined}[name]


def assert_same_path(fit, expected):
    actual = stack_coefficients(coef(fit)).transpose(0, 2, 1).ravel()
    assert_close(fit.lambda_, expected["lambda"])
    assert_close(actual, expected["coef"])
    assert_close(fit.dev_ratio, expected["dev_ratio"])
    assert_close(fit.nulldev, expected["nulldev"])
    assert ((actual == 0) == (np.array(expected["coef"]) == 0)).all()
    assert fit.npasses == expected["npasses"]
    assert fit.df.max() > 1


@pytest.mark.parametrize("storage", ["dense", "sparse"])
@pytest.mark.parametrize("options", ["plain", "weights", "offset", "limits", "factors", "all"])
@pytest.mark.parametrize("model", MODELS)
def test_paths(model, options, storage):
    x = X if storage == "dense" else sparse.csr_array(X)
    arguments = MODELS[model] | build_options(model, options)
    fit = glmnet(x, nlambda=7, lambda_min_ratio=0.02, **arguments)
    assert_same_path(fit, load_fixture("glmnet/paths")[model][options][storage])


@pytest.mark.parametrize("grouped", [True, False])
@pytest.mark.parametrize(
    ("model", "measure"),
    [
        (model, measure)
        for model, measures in load_fixture("glmnet/cv").items()
        for measure in measures
    ],
)
def test_cross_validation(model, measure, grouped):
    expected = load_fixture("glmnet/cv")[model][measure]["grouped" if grouped else "rows"]
    set_seed(2)
    options = {"type_measure": measure, "grouped": grouped, "weights": WEIGHTS}
    cv = cv_glmnet(X, nlambda=12, nfolds=5, **options, **MODELS[model])
    assert cv.name == expected["name"]
    assert_close(cv.cvm, expected["cvm"])
    assert_close(cv.cvsd, expected["cvsd"])
    assert_close([cv.lambda_min, cv.lambda_1se], expected["chosen"])


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox_on_veteran(ties):
    fit = glmnet(VETERAN_FORMULA, data=load_r_data("veteran"), family="cox", cox_ties=ties)
    assert_same_path(fit, EXAMPLES["veteran"][ties])


def test_reference_values_on_hitters():
    for alpha, lambda_min in [(0, 25.52821), (1, 2.436791)]:
        set_seed(6543)
        cv = cv_glmnet("Salary ~ .", data=HITTERS, alpha=alpha)
        assert cv.lambda_min == pytest.approx(lambda_min, rel=3e-7)
    fit = glmnet(HITTERS_X, SALARY, lambda_=[100, 10, 1, 0.1, 0])
    assert fit.a0.iloc[-1] == pytest.approx(164.53816, abs=1e-5)
    assert_prints(coef(fit), EXAMPLES["text"]["grid"])


def test_path_output_and_predictions():
    fit, text = glmnet(HITTERS_X, SALARY), EXAMPLES["text"]
    assert_prints(fit, text["lasso"])
    assert_prints(coef(fit, s=[50, 1 / 3]), text["between"])
    assert_prints(coef(fit, s={"a": 50, "b": 2}), text["named"])
    assert_prints(coef(fit, s=4, exact=True, x=HITTERS_X, y=SALARY), text["exact"])
    with use_r_row_numbers():
        assert_prints(predict(fit, HITTERS_X.to_numpy()[:3], s=[1, 2]), text["bare_rows"])
    assert_close(deviance(fit), EXAMPLES["deviance"])
    assert (predict(fit, s=50, type="nonzero") + 1).tolist() == EXAMPLES["nonzero"]


def test_holdout_error():
    x, y = HITTERS_X.to_numpy(), SALARY.to_numpy()
    set_seed(1)
    train = sample(range(263), 131)
    fit = glmnet(take_rows(x, train), take_rows(y, train))
    error = np.mean((predict(fit, drop_rows(x, train), s=4) - drop_rows(y, train)) ** 2)
    assert_close(error, EXAMPLES["test_error"])


def test_cross_validation_output_and_prevalidated_fits():
    set_seed(6543)
    cv, text = cv_glmnet("Salary ~ .", data=load_r_data("Hitters"), keep=True), EXAMPLES["text"]
    assert_prints(cv, text["cv"])
    assert_prints(coef(cv), text["chosen"])
    assert_prints(predict(cv, HITTERS[:3], s="lambda.min"), text["rows"])
    assert_close(cv.fit_preval[:5], EXAMPLES["preval"])
    assert cv.fit_preval.index.equals(HITTERS.index)
    assert cv.foldid.tolist() == EXAMPLES["foldid"]
    assert cv.lambda_[cv.index.loc["min", "Lambda"]] == cv.lambda_min


def test_relaxed_paths():
    unrelaxed = glmnet(HITTERS_X, SALARY, nlambda=20)
    relaxed = glmnet(HITTERS_X, SALARY, nlambda=20, relax=True, maxp=10)
    for fit in (relaxed, relax_glmnet(unrelaxed, HITTERS_X, y=SALARY, maxp=10)):
        assert_prints(fit, EXAMPLES["text"]["relaxed"])
        assert_prints(coef(fit, s=[50, 0.1], gamma=0.5), EXAMPLES["text"]["blend"])
    stepwise = glmnet(HITTERS_X, SALARY, nlambda=10, relax=True, path=True)
    assert_close(stepwise.relaxed.dev_ratio, EXAMPLES["stepwise"])


def test_relaxed_cross_validation():
    set_seed(1)
    cv = cv_glmnet(HITTERS_X, SALARY, relax=True, nlambda=25)
    assert_close(runif(1), EXAMPLES["after"], 0)
    assert_close([table["cvm"] for table in cv.relaxed.statlist.values()], EXAMPLES["relaxed_cvm"])
    assert_prints(cv, EXAMPLES["text"]["cv_relaxed"])
    assert_prints(coef(cv, s="lambda.min"), EXAMPLES["text"]["chosen_relaxed"])


def test_exclude_function_is_called_for_each_fold():
    def find_uncorrelated_columns(x, y):
        return np.abs(np.corrcoef(x, y, rowvar=False)[-1, :-1]) < 0.2

    set_seed(1)
    cv = cv_glmnet(
        HITTERS_X, SALARY, nlambda=20, alignment="fraction", exclude=find_uncorrelated_columns
    )
    assert_close(cv.cvm, EXAMPLES["filtered"])


def test_multinomial_output_and_predictions():
    iris = load_r_data("iris")
    fit = glmnet("Species ~ .", data=iris, family="multinomial", lambda_=[0.2, 0.05])
    assert_prints(coef(fit, s=0.1), EXAMPLES["text"]["flowers"])
    probabilities = predict(fit, iris.iloc[[0, 59]], type="response")
    assert_close(probabilities.to_numpy().reshape(2, 3, 2), EXAMPLES["shares"])
    x = iris.iloc[:, :4].to_numpy()
    matrix_fit = glmnet(x, iris["Species"], "multinomial", lambda_=[0.2, 0.05])
    with use_r_row_numbers():
        assert_prints(
            predict(matrix_fit, x[[0, 59, 149]], type="class"), EXAMPLES["text"]["species"]
        )


def test_cox_and_surv_output():
    with warnings.catch_warnings(action="error"):
        fit = glmnet(VETERAN_FORMULA, data=load_r_data("veteran"), family="cox")
    assert_prints(fit, EXAMPLES["text"]["cox"])
    assert_prints(coef(fit, s=0.05), EXAMPLES["text"]["cox_coef"])
    assert_prints(Surv([1, 2.5, 10], [2, 1, 2]), EXAMPLES["text"]["right"])
    assert_prints(Surv(range(3), [1, 2.5, 10], [1, 0, 1]), EXAMPLES["text"]["counting"])
