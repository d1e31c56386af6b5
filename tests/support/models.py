"""A registry of all model functions with a common interface, for parametrized tests."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pytest

from pycaret_port import train, trainControl
from pyglmnet_port import bigGlm, cv_glmnet, cva_glmnet, glmnet
from pyleaps import bestglm, cv_regsubsets, leaps, regsubsets
from pypls import MSEP, pcr, plsr
from pyrstats import Surv, binomial, cv_glm, deviance, glm, lm, prcomp, set_seed, step

INTERFACES = ("matrix", "formula")
NAMES = ["age", "dose", "size", "mass"]
FOLD_COUNT = 4
TIGHT_PATH_OPTIONS = {"lambda_": [0.1, 0.03, 0.01], "thresh": 1e-20}
_LEFT_SIDES = {"none": "", "several": "cbind(y, y2)", "survival": "Surv(y, y2)"}


def make_predictors(row_count=48, column_count=4, seed=1):
    """Return multiples of 1/64, which stay exact under shifts and in every float dtype."""
    noise = np.random.default_rng(seed).normal(size=(row_count, column_count + 1))
    values = np.round(64 * (noise[:, 1:] + 0.6 * noise[:, :1])) / 64
    names = NAMES + [f"v{j}" for j in range(len(NAMES), column_count)]
    return pd.DataFrame(values, columns=names[:column_count])


def make_response(kind, x):
    """Return a response of `kind` that depends on the first and last columns of `x`."""
    x, random = np.asarray(x, float), np.random.default_rng(2)
    signal = np.round(64 * (x[:, 0] - x[:, -1] / 2 + random.normal(size=len(x)))) / 64
    second_signal = np.round(64 * (x[:, -1] + random.normal(size=len(x)))) / 64
    ranks = signal.argsort(kind="stable").argsort()
    return {
        "none": signal,
        "numbers": signal,
        "binary": 1.0 * (ranks >= len(x) / 2),
        "counts": np.floor(np.exp(signal / 2)),
        "classes": 1.0 * (3 * ranks // len(x)),
        "several": np.column_stack([signal, second_signal]),
        "survival": np.column_stack([ranks // 2 + 1.0, np.arange(len(x)) % 4 != 3]),
    }[kind]


@dataclass(frozen=True)
class Model:
    """A model function, which is called as `call(formula, data=)` or `call(x, y)`.

    `scores(fit)` returns values that are invariant to the units of the columns. `traits` are
    space-separated tags by which tests select models.
    """

    name: str
    kind: str
    call: Callable
    scores: Callable
    predict: Callable | None
    traits: str

    def has_trait(self, trait):
        return trait in self.traits.split()

    def make_data(self, row_count=48, column_count=4):
        x = make_predictors(row_count, column_count)
        return x, make_response(self.kind, x)

    def fit(self, interface, x, y, right_side=".", **arguments):
        set_seed(7)
        if interface == "matrix":
            is_survival = self.kind == "survival"
            return self.call(x, Surv(*_split_columns(y)) if is_survival else y, **arguments)
        return self.fit_frame(self.make_frame(x, y), right_side, **arguments)

    def make_frame(self, x, y):
        if self.kind == "none":
            return x
        return x.assign(**dict(zip(["y", "y2"], _split_columns(y), strict=False)))

    def fit_frame(self, data, right_side=".", **arguments):
        set_seed(7)
        return self.call(
            f"{_LEFT_SIDES.get(self.kind, 'y')} ~ {right_side}", data=data, **arguments
        )

    def compute_outputs(self, fit, x):
        """Return the scores and the predictions for `x`, as arrays."""
        outputs = [*self.scores(fit), *([self.predict(fit, x)] if self.predict else [])]
        return [np.array(output, float, ndmin=1) for output in outputs]


def _split_columns(y):
    if isinstance(y, pd.DataFrame):
        return [y[name] for name in y]
    return [y] if np.ndim(y) == 1 else list(np.asarray(y).T)


def _bind_defaults(function, **fixed):
    return lambda *positional, **arguments: function(*positional, **(fixed | arguments))


def _run_step(x, y=None, **arguments):
    return step(lm(x, y=y, **arguments), trace=0)


def _make_cv_glm_call(family, K):
    def call(x, y=None, n_jobs=None, **arguments):
        fit = glm(x, y=y, family=family, **arguments)
        return cv_glm(arguments.get("data", x), fit, K=K, n_jobs=n_jobs)

    return call


def _run_prcomp(x, y=None, **arguments):
    return prcomp(x, **({"scale_": True} | arguments))


def _run_leaps(x, y=None, weights=None, **arguments):
    return leaps(x, y, weights, **arguments)


def _make_bestglm_call(**fixed):
    def call(x, y=None, **arguments):
        if isinstance(x, pd.DataFrame):
            x = pd.concat([x, pd.Series(y, x.index, name="y")], axis=1)
        elif y is not None:
            x = np.column_stack([x, y])
        return bestglm(x, **(fixed | arguments))

    return call


def _make_train_call(method, **fixed):
    return _bind_defaults(train, method=method, trControl=trainControl("cv", FOLD_COUNT), **fixed)


def _make_predict_call(**arguments):
    return lambda fit, x: fit.predict(x, **arguments)


def _get_deviance(fit):
    return [deviance(fit)]


def _get_cv_scores(cv):
    return [cv.cvm, cv.cvsd]


def _get_pls_scores(fit):
    return [MSEP(fit, estimate=["train", "CV", "adjCV"]).val]


def _get_train_scores(fit):
    return [fit.results["RMSE" if "RMSE" in fit.results else "Accuracy"]]


def _list_glmnet_models():
    families = {
        "gaussian": ("numbers", "gaussian"),
        "binomial": ("binary", "binomial"),
        "poisson": ("counts", "poisson"),
        "multinomial": ("classes", "multinomial"),
        "mgaussian": ("several", "mgaussian"),
        "cox": ("survival", "cox"),
        "probit": ("binary", binomial(link="probit")),
    }
    traits = "weights sparse path"
    for name, (kind, family) in families.items():
        predict_at_lambda = _make_predict_call(
            s=0.03, type="response" if kind == "classes" else "link"
        )
        call = _bind_defaults(glmnet, family=family, **TIGHT_PATH_OPTIONS)
        yield Model(
            f"glmnet-{name}",
            kind,
            call,
            lambda f: [f.dev_ratio],
            predict_at_lambda,
            traits + " repeats",
        )
        call = _bind_defaults(cv_glmnet, family=family, nfolds=FOLD_COUNT, **TIGHT_PATH_OPTIONS)
        yield Model(
            f"cv_glmnet-{name}", kind, call, _get_cv_scores, predict_at_lambda, traits + " folds"
        )
    predict_at_lambda = _make_predict_call(s=0.03)
    naive = _bind_defaults(
        cv_glmnet, type_gaussian="naive", nfolds=FOLD_COUNT, **TIGHT_PATH_OPTIONS
    )
    yield Model(
        "cv_glmnet-naive", "numbers", naive, _get_cv_scores, predict_at_lambda, traits + " folds"
    )
    relaxed = _bind_defaults(cv_glmnet, relax=True, nfolds=FOLD_COUNT, **TIGHT_PATH_OPTIONS)
    predict_at_gamma = _make_predict_call(s=0.03, gamma=0.5)
    yield Model(
        "cv_glmnet-relaxed",
        "numbers",
        relaxed,
        lambda f: [f.means],
        predict_at_gamma,
        traits + " folds",
    )
    cva = _bind_defaults(cva_glmnet, alpha=[0.5, 1], nfolds=FOLD_COUNT, **TIGHT_PATH_OPTIONS)
    yield Model(
        "cva_glmnet",
        "numbers",
        cva,
        lambda f: [f.table["cvm"]],
        predict_at_lambda,
        traits + " folds",
    )
    big = _bind_defaults(bigGlm, thresh=1e-20)
    yield Model(
        "bigGlm",
        "numbers",
        big,
        lambda f: [f.dev_ratio],
        _make_predict_call(),
        "weights sparse repeats",
    )


def _list_component_models():
    def predict_two_components(fit, x):
        return fit.predict(x, ncomp=min(2, fit.ncomp))

    fixed = {"scale": True, "validation": "CV", "segments": FOLD_COUNT}
    yield Model(
        "pcr",
        "numbers",
        _bind_defaults(pcr, **fixed),
        _get_pls_scores,
        predict_two_components,
        "folds scales",
    )
    yield Model(
        "plsr",
        "numbers",
        _bind_defaults(plsr, **fixed),
        _get_pls_scores,
        predict_two_components,
        "folds scales",
    )
    several = _bind_defaults(plsr, scale=True, validation="LOO")
    yield Model("plsr-loo", "several", several, _get_pls_scores, predict_two_components, "scales")
    yield Model(
        "prcomp", "none", _run_prcomp, lambda f: [f.sdev], lambda f, x: abs(f.predict(x)), "scales"
    )


def _list_linear_models():
    predict, weight_traits = _make_predict_call(), "weights repeats"
    yield Model("lm", "numbers", lm, _get_deviance, predict, weight_traits)
    yield Model(
        "glm-binomial",
        "binary",
        _bind_defaults(glm, family="binomial"),
        _get_deviance,
        predict,
        weight_traits,
    )
    yield Model(
        "glm-poisson",
        "counts",
        _bind_defaults(glm, family="poisson"),
        _get_deviance,
        predict,
        weight_traits,
    )
    yield Model("step", "numbers", _run_step, _get_deviance, predict, "weights")
    for name, kind, family, K in [
        ("gaussian", "numbers", "gaussian", FOLD_COUNT),
        ("loo", "numbers", "gaussian", None),
        ("binomial", "binary", "binomial", FOLD_COUNT),
    ]:
        traits = "weights folds" if K else "weights"
        yield Model(
            f"cv_glm-{name}", kind, _make_cv_glm_call(family, K), lambda f: [f.delta], None, traits
        )


def _list_subset_models():
    def get_rss(fit):
        return [fit.summary().rss]

    def get_likelihoods(fit):
        return [fit.Subsets["logLikelihood"]]

    for method in ("exhaustive", "forward", "backward", "seqrep"):
        call = _bind_defaults(regsubsets, method=method)
        yield Model(
            f"regsubsets-{method}",
            "numbers",
            call,
            get_rss,
            _make_predict_call(),
            "weights repeats",
        )
    yield Model("leaps", "numbers", _run_leaps, lambda f: [f.Cp], None, "weights")
    cv = _bind_defaults(cv_regsubsets, nfolds=FOLD_COUNT)
    yield Model(
        "cv_regsubsets", "numbers", cv, _get_cv_scores, _make_predict_call(), "weights folds"
    )
    yield Model(
        "bestglm", "numbers", _make_bestglm_call(), get_likelihoods, _make_predict_call(), "weights"
    )
    loo = _make_bestglm_call(IC="LOOCV")
    yield Model(
        "bestglm-loocv", "numbers", loo, lambda f: [f.Subsets["LOOCV"]], _make_predict_call(), ""
    )
    logistic = _make_bestglm_call(family="binomial")
    yield Model(
        "bestglm-binomial", "binary", logistic, get_likelihoods, _make_predict_call(), "weights"
    )


def _list_train_models():
    grid = {"alpha": [1], "lambda": [0.03]}
    for method, fixed, traits in [
        ("lm", {}, "weights"),
        ("leapForward", {"tuneGrid": {"nvmax": [1]}}, "weights"),
        ("glmnet", {"tuneGrid": grid, "thresh": 1e-20}, "weights"),
        ("pls", {"tuneGrid": {"ncomp": [1]}, "preProcess": ["center", "scale"]}, ""),
    ]:
        call = _make_train_call(method, **fixed)
        yield Model(
            f"train-{method}",
            "numbers",
            call,
            _get_train_scores,
            _make_predict_call(),
            traits + " folds",
        )


MODELS = [
    *_list_linear_models(),
    *_list_subset_models(),
    *_list_glmnet_models(),
    *_list_component_models(),
    *_list_train_models(),
]


def for_each_model(selector=lambda model: True):
    """Run a test for each model that `selector` accepts. A string selects by trait."""
    predicate = (lambda model: model.has_trait(selector)) if isinstance(selector, str) else selector
    return pytest.mark.parametrize(
        "model", list(filter(predicate, MODELS)), ids=lambda model: model.name
    )


for_each_interface = pytest.mark.parametrize("interface", INTERFACES)


def assert_same(actual, expected, tolerance=1e-8):
    """Assert that two results of `Model.compute_outputs` are close and contain no NaN."""
    for output, expected_output in zip(actual, expected, strict=True):
        assert output.shape == expected_output.shape
        absolute_tolerance = tolerance * np.median(np.abs(expected_output))
        np.testing.assert_allclose(
            output, expected_output, rtol=tolerance, atol=absolute_tolerance, equal_nan=False
        )
