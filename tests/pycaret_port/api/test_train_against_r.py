"""Complete tuning runs compared with R's: numbers, text and the state of the random stream."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pycaret_port import (
    coef,
    confusionMatrix,
    expand_grid,
    getTrainPerf,
    mnLogLoss,
    postResample,
    predict,
    summary,
    train,
    trainControl,
    twoClassSummary,
    varImp,
)
from pyrstats import na_omit, runif, set_seed
from tests.support.reference import (
    assert_close,
    assert_prints,
    load_fixture,
    load_r_data,
    use_r_row_numbers,
)

pytestmark = pytest.mark.filterwarnings("ignore")

CREDIT, MTCARS, IRIS = load_r_data("Credit"), load_r_data("mtcars"), load_r_data("iris")
HITTERS = na_omit(load_r_data("Hitters"))
CARS = MTCARS.assign(am=np.where(MTCARS.am == 1, "manual", "auto"))
CENTER_AND_SCALE = ["center", "scale"]


def build_cv_arguments(number=5, **settings):
    return {"trControl": trainControl("cv", number, **settings)}


def build_control_arguments(*args, **settings):
    return {"trControl": trainControl(*args, **settings)}


def train_backward(**settings):
    set_seed(123)
    grid = {"nvmax": range(1, 12)}
    return train(
        "Balance ~ .", CREDIT, "leapBackward", tuneGrid=grid, **build_cv_arguments(10, **settings)
    )


EXPLICIT_ROWS = build_control_arguments(
    index=[range(20), range(4, 30)],
    indexOut=[range(24, 32), range(4)],
    indexFinal=range(2, 32),
    seeds=[1, 2, 77],
)
ROC_ARGUMENTS = build_cv_arguments(3, classProbs=True, summaryFunction=twoClassSummary)
LOG_LOSS_ARGUMENTS = build_cv_arguments(3, classProbs=True, summaryFunction=mnLogLoss)
LASSO_GRID = expand_grid(alpha=1, lambda_=[20, 1, 5])
RUNS = {
    "backward": train_backward,
    "one_se": lambda: train_backward(selectionFunction="oneSE"),
    "tolerance": lambda: train_backward(selectionFunction="tolerance"),
    "forward_boot": lambda: train("Salary ~ .", HITTERS, "leapForward", tuneLength=6),
    "sequential": lambda: train(
        "mpg ~ wt + hp + qsec + drat", MTCARS, "leapSeq", **build_cv_arguments()
    ),
    "glmnet": lambda: train(
        "Salary ~ .",
        HITTERS,
        "glmnet",
        CENTER_AND_SCALE[::-1],
        **build_control_arguments("repeatedcv", 4, 2),
    ),
    "lasso": lambda: train(
        "Balance ~ .",
        CREDIT,
        "glmnet",
        weights="Cards",
        tuneGrid=LASSO_GRID,
        **build_cv_arguments(),
    ),
    "poisson": lambda: train(
        "carb ~ wt + hp", MTCARS, "glmnet", family="poisson", tuneLength=1, **build_cv_arguments(3)
    ),
    "random": lambda: train("mpg ~ .", MTCARS, "glmnet", **build_cv_arguments(3, search="random")),
    "random_pls": lambda: train("mpg ~ .", MTCARS, "pls", **build_cv_arguments(3, search="random")),
    "pcr": lambda: train(
        "Salary ~ .", HITTERS, "pcr", scale=True, tuneLength=8, **build_cv_arguments()
    ),
    "pls": lambda: train(
        MTCARS.iloc[:, 1:], MTCARS.mpg, "pls", CENTER_AND_SCALE, **build_control_arguments("LOOCV")
    ),
    "wide": lambda: train(
        "mpg ~ .",
        MTCARS,
        "widekernelpls",
        "scale",
        metric="MAE",
        **build_control_arguments("LGOCV", 6, p=2 / 3),
    ),
    "lm": lambda: train(
        "mpg ~ log(wt) * factor(cyl)",
        MTCARS,
        "lm",
        tuneGrid={"intercept": [True, False]},
        **build_cv_arguments(3),
    ),
    "lm_632": lambda: train("mpg ~ wt", MTCARS, "lm", **build_control_arguments("boot632", 5)),
    "lm_frame": lambda: train(
        CREDIT.drop(columns="Balance"), CREDIT.Balance, "lm", **build_cv_arguments()
    ),
    "none": lambda: train("mpg ~ .", MTCARS, "lm", **build_control_arguments("none")),
    "index": lambda: train("mpg ~ wt + hp", MTCARS, "glm", **EXPLICIT_ROWS),
    "slices": lambda: train(
        "mpg ~ .",
        MTCARS,
        "pcr",
        **build_control_arguments("timeslice", initialWindow=20, horizon=6),
    ),
    "logistic": lambda: train("am ~ wt + drat", CARS, "glm", **ROC_ARGUMENTS),
    "binomial": lambda: train("League ~ . - NewLeague", HITTERS, "glmnet", **build_cv_arguments()),
    "multinomial": lambda: train("Species ~ .", IRIS, "glmnet", tuneLength=2, **LOG_LOSS_ARGUMENTS),
}


def assert_same_table(actual, expected):
    assert sorted(actual) == sorted(expected)
    for name, values in expected.items():
        if values and isinstance(values[0], str):
            assert list(actual[name]) == values
        else:
            assert_close(actual[name], values)


@pytest.mark.parametrize("name", load_fixture("caret/runs"))
def test_run_equals_r_also_after_saving(name):
    expected = load_fixture("caret/runs")[name]
    set_seed(1)
    original = RUNS[name]()
    assert runif(1)[0] == expected["after"]
    for fit in (original, pickle.loads(pickle.dumps(original))):
        assert_prints(fit, expected["text"])
        assert_same_table(fit.results, expected["results"])
        assert_same_table({k: [v] for k, v in fit.bestTune.items()}, expected["best"])
        if expected["resample"] is None:
            assert fit.resample is None
        else:
            assert_same_table(fit.resample.sort_values("Resample"), expected["resample"])
        assert_close(fit.predict(type="prob" if fit.levels else "raw")[:6], expected["predicted"])
        importance = varImp(fit, scale=False).importance
        assert list(importance.index) == np.atleast_1d(expected["variables"]).tolist()
        # R scores a factor by the numbers of its levels.
        is_comparable = importance.index != "Region"
        assert_close(importance[is_comparable], np.array(expected["importance"])[is_comparable])


def test_backward_selection_on_credit():
    fit, texts = train_backward(), load_fixture("caret/texts")
    assert fit.bestTune.nvmax == 6
    assert coef(fit)["(Intercept)"] == pytest.approx(-493.7341870, abs=1e-7)
    assert (fit.control.indexOut["Fold01"] + 1).tolist() == texts["held_out"]
    with use_r_row_numbers():
        assert_prints(fit.results, texts["results"])
    with use_r_row_numbers():
        assert_prints(fit.bestTune, texts["best"])
    assert_prints(summary(fit.finalModel), texts["final"])
    assert_prints(coef(fit.finalModel, fit.bestTune.nvmax), texts["coef"])
    with use_r_row_numbers():
        assert_prints(getTrainPerf(fit), texts["performance"])
    assert_prints(fit.text(showSD=True, selectCol=True, digits=4), texts["detailed"])


def test_text_of_a_linear_model():
    set_seed(1)
    fit, texts = (
        train("mpg ~ log(wt) + hp + factor(cyl)", MTCARS, "lm", **build_cv_arguments()),
        load_fixture("caret/texts"),
    )
    assert_prints(summary(fit), texts["linear"])
    assert_prints(varImp(fit), texts["linear_importance"])
    assert_prints(varImp(fit).text(top=2), texts["top"])
    assert_prints(postResample(predict(fit), MTCARS.mpg), texts["metrics"])


def test_text_of_a_scaled_pls_model():
    set_seed(1)
    fit, texts = (
        train("mpg ~ .", MTCARS, "pls", CENTER_AND_SCALE, **build_cv_arguments()),
        load_fixture("caret/texts"),
    )
    assert_prints(summary(fit), texts["latent"])
    assert_prints(coef(fit.finalModel), texts["latent_coef"])
    assert_prints(fit.preProcess, texts["scaling"])
    assert_prints(fit.preProcess.std, texts["std"])
    assert_prints(varImp(fit, useModel=False), texts["loess"])
    assert_prints(varImp(fit, useModel=False, nonpara=False), texts["slopes"])


def test_text_for_three_classes():
    set_seed(1)
    grid, texts = {"alpha": 0.2, "lambda": [0.1, 0.01]}, load_fixture("caret/texts")
    fit = train("Species ~ .", IRIS, "glmnet", tuneGrid=grid, **build_cv_arguments())
    assert_prints(varImp(fit), texts["flowers_importance"])
    with use_r_row_numbers():
        assert_prints(fit.bestTune, texts["flowers_best"])
    assert_prints(confusionMatrix(fit), texts["overall"])
    assert_prints(confusionMatrix(fit, "average"), texts["average"])
    assert_prints(confusionMatrix(fit, norm="none"), texts["counts"])
    assert_prints(confusionMatrix(predict(fit), IRIS.Species), texts["flowers_confusion"])


def test_saved_and_new_predictions_of_classes():
    set_seed(1)
    fit = train(
        "am ~ wt", CARS, "glm", **build_cv_arguments(3, classProbs=True, savePredictions=True)
    )
    texts = load_fixture("caret/texts")
    with use_r_row_numbers():
        assert_prints(type(fit.pred)(fit.pred.drop(columns="rowIndex")), texts["saved"])
    assert (fit.pred.rowIndex + 1).tolist() == texts["saved_rows"]
    assert_prints(predict(fit, CARS[:5]), texts["classes"])
    assert_prints(predict(fit, CARS[:5], "prob"), texts["chances"])


def test_verbose_text(capsys):
    set_seed(1)
    train("mpg ~ .", MTCARS, "glmnet", tuneLength=2, **build_cv_arguments(2, verboseIter=True))
    assert_prints(
        capsys.readouterr().out.removesuffix("\n"), load_fixture("caret/texts")["verbose"]
    )


def test_expand_grid():
    grid = expand_grid(alpha=[0, 0.5], lambda_=[1, 10, 100])
    with use_r_row_numbers():
        assert_prints(grid, load_fixture("caret/texts")["grid"])
    pd.testing.assert_series_equal(grid.lambda_, grid["lambda"])
