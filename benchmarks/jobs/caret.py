"""caret: tuning runs, small and large, and the related utility functions."""

import dataclasses

import numpy as np
import pandas as pd
lazy from sklearn.cross_decomposition import PLSRegression
lazy from sklearn.linear_model import LinearRegression
lazy from sklearn.model_selection import GridSearchCV

import pycaret_port as caret
from benchmarks.job import Job, Rival, draw_regression, to_frame_inputs
from pyrstats import datasets, set_seed

_R_CV = 'trControl = trainControl("cv", 10)'


def _load_credit():
    return {"frame": datasets.load("Credit").rename(columns={"Balance": "y"})}


def _make_numeric_factory(n, p):
    return lambda: to_frame_inputs(draw_regression(n, p))


def _make_class_factory(n, p):
    def build_inputs():
        frame = to_frame_inputs(draw_regression(n, p))["frame"]
        return {"frame": frame.assign(y=pd.Categorical(np.where(frame.y > 0.3, "yes", "no")))}

    return build_inputs


def _train_model(frame, method, **options):
    return caret.train("y ~ .", frame, method, trControl=caret.trainControl("cv", 10), **options)


def _build_train_job(name, inputs, method, tune_length=3, target=2, rivals=()):
    return Job(
        name=f"train {method}, {name}",
        inputs=inputs,
        run=lambda d: _train_model(d.frame, method, tuneLength=tune_length),
        r_setup="library(caret)",
        r=f'train(y ~ ., frame, method = "{method}", tuneLength = {tune_length}, {_R_CV})',
        get_actual=lambda fit: fit.results[fit.metric],
        r_expected="result$results[[result$metric]]",
        target=target,
        tolerance=1e-7,
        rivals=rivals,
    )


def _build_sklearn_rivals(estimator, parameter=None):
    """Build a rival that runs GridSearchCV on the same folds and candidates."""

    def prepare(inputs, fit):
        folds = list(zip(fit.control.index.values(), fit.control.indexOut.values(), strict=True))
        grid = {parameter: fit.results.iloc[:, 0].tolist()} if parameter else {}
        search = GridSearchCV(estimator(), grid, cv=folds, scoring="neg_root_mean_squared_error")
        x, y = inputs.frame.drop(columns="y").to_numpy(), inputs.frame.y.to_numpy()
        return lambda: search.fit(x, y)

    def is_accurate(inputs, fit, search):
        return np.allclose(-search.cv_results_["mean_test_score"], fit.results.RMSE, rtol=1e-6)

    return [Rival("scikit-learn", "sklearn", prepare, is_accurate)]


def _build_fitted_job(
    name, run, r, get_actual, r_expected="result", inputs=_load_credit, method="leapBackward"
):
    def setup(d):
        set_seed(1)
        d.fit, d.row = _train_model(d.frame, method), d.frame[:1]

    return Job(
        name=name,
        inputs=inputs,
        setup=setup,
        run=run,
        r_setup=f"""library(caret); set.seed(1); row <- frame[1, ]
                    fit <- train(y ~ ., frame, method = "{method}", {_R_CV})""",
        r=r,
        get_actual=get_actual,
        r_expected=r_expected,
        target=1,
    )


def _make_outcome_factory(n):
    def build_inputs():
        data = draw_regression(n, 3)
        labels = {k: pd.Categorical(np.where(data[k] > 0, "yes", "no")) for k in ("y", "signal")}
        return {
            "y": data["y"],
            "y_hat": data["signal"],
            "obs": labels["y"],
            "pred": labels["signal"],
        }

    return build_inputs


def _build_utility_job(call, run, get_actual, r_expected="result", n=100_000):
    return Job(
        name=f"{call.partition('(')[0]}, {n:,} rows",
        inputs=_make_outcome_factory(n),
        run=run,
        r_setup="library(caret)",
        r=call,
        get_actual=get_actual,
        r_expected=r_expected,
        target=2 if n > 1000 else 1,
    )


def _build_split_job(name, n=100_000):
    return _build_utility_job(
        f"{name}(y)",
        lambda d: getattr(caret, name)(d.y),
        lambda sets: [rows[-50:] + 1 for rows in sets.values()] if n > 1000 else len(sets),
        "t(sapply(result, tail, 50))" if n > 1000 else "length(result)",
        n,
    )


def _build_summary_job(name):
    def build_table(d):
        probability = 1 / (1 + np.exp(-d.y_hat))
        d.table = pd.DataFrame(
            {"obs": d.obs, "pred": d.pred, "no": 1 - probability, "yes": probability}
        )

    job = _build_utility_job(
        f'{name}(table, c("no", "yes"))',
        lambda d: getattr(caret, name)(d.table, ["no", "yes"]),
        np.asarray,
        n=20_000,
    )
    r_table = "table <- data.frame(obs, pred, no = 1 - plogis(y_hat), yes = plogis(y_hat))"
    return dataclasses.replace(job, setup=build_table, r_setup=f"library(caret); {r_table}")


def _get_importance(result):
    return result.importance.Overall


JOBS = [
    _build_train_job("Credit", _load_credit, "leapBackward", 10, target=10),
    *(
        _build_train_job("Credit", _load_credit, name, target=10)
        for name in ("glmnet", "pcr", "pls", "lm", "glm")
    ),
    _build_train_job("20,000 x 50", _make_numeric_factory(20_000, 50), "leapForward", 20),
    _build_train_job("20,000 x 50", _make_numeric_factory(20_000, 50), "glmnet", 5),
    _build_train_job(
        "20,000 x 50",
        _make_numeric_factory(20_000, 50),
        "lm",
        rivals=_build_sklearn_rivals(lambda: LinearRegression()),
    ),
    _build_train_job("10,000 x 50", _make_numeric_factory(10_000, 50), "pcr", 15),
    _build_train_job(
        "10,000 x 50",
        _make_numeric_factory(10_000, 50),
        "pls",
        15,
        rivals=_build_sklearn_rivals(lambda: PLSRegression(scale=False), "n_components"),
    ),
    _build_train_job("200 x 1,500", _make_numeric_factory(200, 1500), "pls", 10),
    _build_train_job("200 x 1,500", _make_numeric_factory(200, 1500), "glmnet"),
    _build_train_job("two classes, 10,000 x 30", _make_class_factory(10_000, 30), "glm"),
    _build_train_job("two classes, 5,000 x 30", _make_class_factory(5_000, 30), "glmnet"),
    Job(
        name="train lm from a matrix, leave-one-out, 400 x 10",
        inputs=_make_numeric_factory(400, 10),
        run=lambda d: caret.train(
            d.frame.iloc[:, :10], d.frame.y, "lm", trControl=caret.trainControl("LOOCV")
        ),
        r_setup="library(caret)",
        r='train(frame[1:10], frame$y, method = "lm", trControl = trainControl("LOOCV"))',
        get_actual=lambda fit: fit.results.RMSE,
        r_expected="result$results$RMSE",
        target=2,
    ),
    _build_fitted_job(
        "predict one row", lambda d: d.fit.predict(d.row), "predict(fit, row)", np.asarray
    ),
    _build_fitted_job("print a trained model", lambda d: str(d.fit), "printed(print(fit))", str),
    _build_fitted_job(
        "varImp of lm, Credit",
        lambda d: caret.varImp(d.fit),
        "varImp(fit)",
        _get_importance,
        "result$importance$Overall",
        method="lm",
    ),
    _build_fitted_job(
        "varImp by loess, 3,000 x 10",
        lambda d: caret.varImp(d.fit),
        "varImp(fit)",
        _get_importance,
        "result$importance$Overall",
        _make_numeric_factory(3000, 10),
    ),
    _build_split_job("createFolds", 400),
    *map(
        _build_split_job,
        ["createFolds", "createMultiFolds", "createDataPartition", "createResample"],
    ),
    *map(_build_summary_job, ["defaultSummary", "twoClassSummary", "mnLogLoss"]),
    _build_utility_job(
        "createTimeSlices(y, 100, 5)",
        lambda d: caret.createTimeSlices(d.y, 100, 5),
        lambda slices: [*slices["test"].values()][-1] + 1,
        "tail(result$test, 1)[[1]]",
        5000,
    ),
    _build_utility_job(
        "groupKFold(round(10 * y), 5)",
        lambda d: caret.groupKFold(np.round(10 * d.y), 5),
        lambda sets: [len(rows) for rows in sets.values()],
        "lengths(result)",
        20_000,
    ),
    _build_utility_job(
        "postResample(y_hat, y)", lambda d: caret.postResample(d.y_hat, d.y), np.asarray
    ),
    *(
        _build_utility_job(
            "confusionMatrix(pred, obs)",
            lambda d: caret.confusionMatrix(d.pred, d.obs).overall,
            np.asarray,
            "result$overall",
            n,
        )
        for n in (400, 100_000)
    ),
    Job(
        name="preProcess and predict, 20,000 x 50",
        inputs=_make_numeric_factory(20_000, 49),
        run=lambda d: caret.preProcess(d.frame).predict(d.frame),
        r_setup="library(caret)",
        r="predict(preProcess(frame), frame)",
        get_actual=lambda scaled: scaled[:5],
        r_expected="as.matrix(result[1:5, ])",
        target=2,
    ),
]
