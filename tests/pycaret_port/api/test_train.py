"""`train` compared with a refit per fold, in cases where R is wrong, and on edge cases."""

import pickle
import pickletools

import joblib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from pycaret_port import (
    confusionMatrix,
    expand_grid,
    glance,
    plot,
    predict,
    residuals,
    tidy,
    train,
    trainControl,
    twoClassSummary,
    varImp,
)
from pyglmnet_port import glmnet
from pyrstats import model_matrix, set_seed
from tests.support.reference import assert_close, load_r_data

CREDIT, MTCARS, IRIS = load_r_data("Credit"), load_r_data("mtcars"), load_r_data("iris")
CARS = MTCARS.assign(am=np.where(MTCARS.am == 1, "manual", "auto"))
METHODS = ["leapForward", "leapBackward", "leapSeq", "glmnet", "pcr", "pls", "lm", "glm"]


def run_train(x="mpg ~ .", y=MTCARS, method="lm", control=None, **arguments):
    set_seed(1)
    settings = trainControl(**{"method": "cv", "number": 5} | (control or {}))
    return train(x, y, method, **{"trControl": settings} | arguments)


def draw_regression(seed, n=40, p=4):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p))
    return x, x.sum(axis=1) + rng.standard_normal(n)


@given(
    st.integers(0, 10**6),
    st.sampled_from([name for name in METHODS if name != "glmnet"]),
    st.sampled_from(["cv", "boot", "LGOCV"]),
    st.sampled_from([None, ["center", "scale"]]),
    st.sampled_from([0, 1e5]),
)
def test_full_models_equal_least_squares_in_each_resample(seed, method, scheme, steps, shift):
    x, y = draw_regression(seed)
    grid = {"nvmax": 4} if "leap" in method else {"ncomp": 4} if method[0] == "p" else None
    fit = run_train(x + shift, y, method, {"method": scheme}, preProcess=steps, tuneGrid=grid)
    design, expected = np.column_stack([np.ones(len(y)), x]), []
    for name, rows in fit.control.index.items():
        test_rows = fit.control.indexOut[name]
        errors = design[test_rows] @ np.linalg.lstsq(design[rows], y[rows])[0] - y[test_rows]
        expected.append(np.mean(errors**2) ** 0.5)
    assert_close(fit.resample.RMSE, expected)
    assert_close(fit.results[["RMSE", "RMSESD"]], [[np.mean(expected), np.std(expected, ddof=1)]])


def test_saved_predictions_equal_a_glmnet_per_fold():
    x, y = draw_regression(1)
    grid = expand_grid(alpha=[0.3, 1], lambda_=[0.05, 0.5])
    fit = run_train(x, y, "glmnet", {"savePredictions": True, "returnResamp": "all"}, tuneGrid=grid)
    scores = fit.resample.set_index(["alpha", "lambda", "Resample"]).MAE
    assert len(fit.pred) == 4 * len(y)
    for (alpha, s, fold), group in fit.pred.groupby(["alpha", "lambda", "Resample"]):
        rows = fit.control.index[fold]
        assert_close(
            group.pred, glmnet(x[rows], y[rows], alpha=alpha).predict(x[group.rowIndex], s)
        )
        assert_close(scores[alpha, s, fold], (group.pred - group.obs).abs().mean())
    final = run_train(x, y, "glmnet", {"savePredictions": "final"}, tuneGrid=grid)
    assert set(final.pred.lambda_) == {final.bestTune.lambda_} == {final.bestTune["lambda"]}
    assert_close(
        run_train(sparse.csr_array(x), y, "glmnet", tuneGrid=grid).results, fit.results, 1e-4
    )


@pytest.mark.parametrize("method", METHODS)
def test_formula_equals_matrix_and_new_rows_are_encoded_identically(method):
    data, steps = CREDIT.copy(), ["center", "scale"]
    x = model_matrix("Balance ~ .", data).iloc[:, 1:].to_numpy(copy=True)
    fit = run_train("Balance ~ .", data, method, preProcess=steps)
    by_matrix = run_train(x, data.Balance, method, preProcess=steps)
    assert_close(by_matrix.tidy().RMSE, fit.results.RMSE)
    assert data.equals(CREDIT)
    original_importance = varImp(by_matrix).importance
    x[:], data.loc[:, "Income"] = 0, np.nan
    assert varImp(by_matrix).importance.equals(original_importance)
    assert predict(fit, data).isna().all()
    assert_close(predict(fit, CREDIT.iloc[[7], ::-1]), predict(fit)[[7]])
    assert_close(residuals(fit) + predict(by_matrix), CREDIT.Balance)
    names = {value for _, value, _ in pickletools.genops(pickle.dumps(fit)) if type(value) is str}
    assert not any(name.startswith(("pandas", "pycaret_port.results")) for name in names)


def test_results_are_bitwise_identical_across_threads_and_processes():
    x, y = draw_regression(2, 3000, 20)
    serial = run_train(x, y, n_jobs=1).resample
    assert run_train(x, y, n_jobs=3).resample.equals(serial)
    assert run_train(x, y, control={"allowParallel": False}).resample.equals(serial)
    with joblib.parallel_config("loky", n_jobs=2):
        assert run_train(x, y).resample.equals(serial)


@pytest.mark.filterwarnings("ignore:glm.fit")
def test_custom_summary_and_selection_functions_are_saved_by_name():
    control = {
        "summaryFunction": lambda data, lev, model: {"Mean": (data.pred - data.obs).abs().mean()},
        "selectionFunction": lambda results, metric, maximize: len(results) - 1,
    }
    fit = pickle.loads(
        pickle.dumps(run_train(method="leapForward", control=control, maximize=False))
    )
    assert_close(fit.results.Mean, run_train(method="leapForward").results.MAE)
    assert fit.bestTune.nvmax == 4 and "using  a custom selection rule" in str(fit)

    def compute_summary(data, lev, model):
        return twoClassSummary(data, lev, model)

    fits = [
        run_train("am ~ wt", CARS, "glm", {"classProbs": True, "summaryFunction": function})
        for function in (compute_summary, twoClassSummary)
    ]
    assert fits[0].results.equals(fits[1].results)


def test_predicted_classes_keep_the_input_type():
    data = MTCARS.assign(am=MTCARS.am == 1)
    fit = run_train("am ~ wt", data, "glm", {"method": "LOOCV"})
    new = pd.DataFrame({"wt": [2, np.nan, 5]}, index=list("xyz"))
    assert predict(fit, new).dropna().to_dict() == {"x": True, "z": False}
    assert predict(fit, new, "prob").loc["y"].isna().all()
    counts = confusionMatrix(fit, "none").table.to_numpy()
    assert (
        np.trace(counts) / 32 == fit.results.Accuracy[0] == (fit.pred.pred == fit.pred.obs).mean()
    )


def test_na_action_and_subset_select_rows():
    incomplete = MTCARS.assign(wt=MTCARS.wt.where(MTCARS.cyl > 4))
    expected = run_train(y=MTCARS[MTCARS.cyl > 4], method="leapForward")
    for fit in (
        run_train(y=incomplete, method="leapForward", na_action="na.omit"),
        run_train(method="leapForward", subset="cyl > 4"),
    ):
        assert fit.results.equals(expected.results) and predict(fit).equals(predict(expected))
        assert varImp(fit).importance.equals(varImp(expected).importance)
    padded = residuals(run_train(y=incomplete, na_action="na.exclude"))
    assert padded.isna().equals(incomplete.wt.isna().rename(None))


def test_best_tune_and_control_can_be_reused():
    fit = run_train(method="glmnet", control={"method": "boot"})
    refit = train("mpg ~ .", MTCARS, "glmnet", tuneGrid=fit.bestTune, trControl=fit.control)
    assert_close(refit.resample.RMSE, fit.resample.RMSE)


def test_extra_arguments_are_passed_to_the_model():
    fit = run_train(method="leapForward", force_in=["qsec"])
    assert "qsec" in fit.coef().index and len(fit.coef()) == fit.bestTune.nvmax + 1
    assert fit.results.RMSE[0] != run_train(method="leapForward").results.RMSE[0]
    validated = [run_train(method="pls", validation="CV", segments=3, n_jobs=k) for k in (1, 2)]
    assert str(validated[0].summary()) == str(validated[1].summary())


def test_a_failed_resample_is_reported_and_excluded():
    x, y = draw_regression(3)
    y[:20] = 1
    with pytest.warns(UserWarning) as records:
        fit = run_train(
            x, y, "leapForward", {"index": {"constant": range(20), "valid": range(10, 35)}}
        )
    assert "model fit failed for constant: the response is constant" in str(records[0].message)
    assert np.isnan(fit.resample.RMSE[0]) and fit.results.RMSE.min() == fit.resample.RMSE[1]


@pytest.mark.filterwarnings("ignore:.*linear dependencies")
def test_dependent_columns_do_not_shift_the_coefficients():
    data, grid = MTCARS.assign(cyl2=2 * MTCARS.cyl), {"nvmax": [1, 2]}
    fit = run_train("mpg ~ cyl + cyl2 + hp + wt + qsec", data, "leapForward", tuneGrid=grid)
    expected = run_train("mpg ~ cyl + hp + wt + qsec", data, "leapForward", tuneGrid=grid)
    assert_close(fit.results, expected.results)


def test_sequential_replacement_avoids_the_suboptimal_models_of_r():
    grid = {"nvmax": [5, 6]}
    assert (run_train("Balance ~ .", CREDIT, "leapSeq", tuneGrid=grid).results.RMSE < 102).all()


def test_sizes_are_capped_and_identical_lambdas_are_reported():
    with pytest.warns(UserWarning, match="capped at 3"):
        fit = run_train(
            "mpg ~ wt + hp + qsec", method="leapForward", tuneGrid={"nvmax": range(1, 6)}
        )
    assert fit.results.nvmax.tolist() == [1, 2, 3]
    with pytest.warns(UserWarning, match="3 candidates give identical fits"):
        fit = run_train(method="glmnet", tuneGrid={"alpha": 0, "lambda": [0, 0.01, 0.1, 5]})
    assert fit.results.RMSE.nunique() == 2


def test_importance_of_a_factor_ignores_the_order_of_its_levels():
    reordered = CREDIT.assign(
        Region=CREDIT.Region.cat.reorder_categories(["West", "East", "South"])
    )
    explained_variance = CREDIT.groupby("Region", observed=True).Balance.transform("mean").var()
    for data in (CREDIT, reordered):
        importance = varImp(run_train("Balance ~ .", data, "leapForward"), scale=False).importance
        assert_close(importance.Overall["Region"], explained_variance / CREDIT.Balance.var())


def test_plots_draw_the_results():
    fit = run_train(method="glmnet", tuneGrid=expand_grid(alpha=[0.5, 1], lambda_=[0.1, 0.5, 1]))
    ax = plot(fit, metric="MAE", xTrans=np.log, main="$cost")
    assert (ax.get_xlabel(), ax.get_ylabel()) == (
        "Regularization Parameter",
        "MAE (Cross-Validation)",
    )
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["0.5", "1"]
    for line, (_, group) in zip(ax.lines, fit.results.groupby("alpha"), strict=True):
        assert_close(line.get_xydata(), np.column_stack([np.log(group["lambda"]), group.MAE]))
    ranked, ax = tidy(varImp(fit))[:3], plot(varImp(fit), top=3)
    assert [label.get_text() for label in ax.get_yticklabels()] == ranked.term.tolist()
    assert_close(ax.lines[-1].get_xydata(), np.column_stack([ranked.Overall, [2, 1, 0]]))
    figure = plot(varImp(run_train("Species ~ .", IRIS, "glmnet", tuneLength=1)))
    assert [panel.get_title() for panel in figure.axes] == list(IRIS.Species.cat.categories)


def test_tidy_glance_and_html_show_the_results():
    fit = run_train(method="leapBackward")
    assert tidy(fit).query("selected").RMSE.item() == glance(fit).RMSE[0] == fit.results.RMSE.min()
    assert "RMSESD" in fit._repr_html_()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"method": "rf"}, "'leapForward', .*'glm'; got 'rf'"),
        ({"method": "pls", "weights": "carb"}, "cannot use weights"),
        ({"method": "pcr", "y": CARS, "x": "am ~ ."}, "needs a numeric outcome"),
        ({"method": "glm", "y": IRIS, "x": "Species ~ ."}, "takes 2 classes"),
        ({"method": "glm", "y": IRIS[:100], "x": "Species ~ ."}, "'virginica' of Species has no"),
        ({"method": "glmnet", "tuneGrid": {"alpha": 1, "lamda": 1}}, "Did you mean 'lambda'"),
        ({"method": "glmnet", "tuneGrid": {"alpha": [0, 1], "lambda": [1, 2, 3]}}, "expand_grid"),
        ({"method": "glmnet", "tuneGrid": {"alpha": 2, "lambda": 1}}, "at most 1"),
        ({"method": "glmnet", "alpha": 1}, "pass it in tuneGrid"),
        ({"method": "glmnet", "standardise": False}, "standardise"),
        ({"method": "pcr", "tuneGrid": {"ncomp": range(3)}}, "integer >= 1; got 0"),
        ({"method": "pcr", "control": {"method": "none"}, "tuneLength": 2}, "one candidate"),
        ({"metric": "Accuracy"}, "metric must be one of 'RMSE'"),
        ({"x": "mpg ~ wt + offset(hp)"}, "no offset"),
        ({"x": "mpg ~ wt - 1"}, "intercept"),
        ({"x": "mpg ~ 1"}, "no predictors"),
        ({"y": MTCARS.assign(wt=MTCARS.wt.shift())}, "wt"),
        ({"y": MTCARS.assign(mpg=1)}, "constant"),
        ({"trControl": {"method": "cv"}}, "trainControl"),
        ({"control": {"method": "kfold"}}, "'repeatedcv'"),
        ({"control": {"number": 1}}, "at least 2"),
        ({"control": {"index": [range(1, 33)]}}, "positions count from 0"),
        ({"control": {"index": [[-1, 2]]}}, "negative"),
        ({"control": {"index": [range(32)]}}, "none is left"),
        ({"control": {"seeds": [1, 2]}}, "6 entries"),
        ({"control": {"method": "LOOCV", "selectionFunction": "oneSE"}}, "standard error"),
        ({"control": {"summaryFunction": twoClassSummary}}, "2 classes"),
        (
            {
                "x": "am ~ wt",
                "y": CARS,
                "method": "glm",
                "control": {"summaryFunction": "mnLogLoss"},
            },
            "classProbs=True",
        ),
    ],
)
def test_invalid_input_raises_a_specific_error(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        run_train(**arguments)


def test_form_is_accepted_and_abbreviations_are_rejected():
    assert run_train(None, None, form="mpg ~ .", data=MTCARS).results.equals(run_train().results)
    with pytest.raises(TypeError, match="either a formula"):
        run_train(form="mpg ~ wt")
    with pytest.raises(TypeError, match="Did you mean 'preProcess'"):
        run_train(preProc="center")


def test_among_identical_candidates_the_simplest_is_selected():
    rng = np.random.default_rng(0)
    grid = {"alpha": [0] * 7, "lambda": np.arange(7) * 1e-5}
    for row_count in range(100, 112):
        x, y = rng.normal(size=(row_count, 9)), rng.normal(size=row_count)
        with pytest.warns(UserWarning, match="identical fits"):
            fit = train(
                x, y, "glmnet", tuneGrid=grid, metric="MAE", trControl=trainControl("cv", 4)
            )
        assert fit.bestTune.lambda_ == grid["lambda"][-1]
