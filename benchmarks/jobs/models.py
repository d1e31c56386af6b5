"""lm, glm, stepwise selection, cross-validation, filters and principal components."""

import dataclasses

import numpy as np
import pandas as pd
lazy from sklearn.decomposition import PCA
lazy from sklearn.linear_model import LinearRegression, LogisticRegression
lazy from sklearn.pipeline import make_pipeline
lazy from sklearn.preprocessing import StandardScaler

import pyrstats as rs
from benchmarks.job import Job, Rival, draw_regression, to_frame_inputs

_LARGE = "50,000 x 50"


def _draw_gaussian(n=50_000, p=50, active=30):
    return to_frame_inputs(draw_regression(n, p, active=active))


def _draw_with_response(draw, n=50_000, p=50, active=30):
    inputs = draw_regression(n, p, active=active)
    return to_frame_inputs(inputs | {"y": draw(np.random.default_rng(1), inputs["signal"]) * 1.0})


def _draw_binomial(**shape):
    return _draw_with_response(
        lambda random, eta: random.binomial(1, 1 / (1 + np.exp(-eta))), **shape
    )


def _draw_poisson():
    return _draw_with_response(lambda random, eta: random.poisson(np.exp(eta / 2)))


def _draw_gamma():
    return _draw_with_response(lambda random, eta: random.gamma(20, 1 / (8 + eta)))


def _load_credit():
    frame = rs.datasets.load("Credit")
    return {"frame": frame.rename(columns={"Balance": "y"})}


def _load_binary_credit():
    frame = _load_credit()["frame"]
    return {"frame": frame.assign(y=frame["Own"]).drop(columns="Own")}


def _draw_collinear():
    return to_frame_inputs(draw_regression(1500, 300, correlation=0.9999))


def _draw_factors(n=20_000):
    frame, random = _draw_gaussian(n, 6, 4)["frame"], np.random.default_rng(1)
    levels = {f"g{k}": [f"level{j:02}" for j in range(k)] for k in (3, 8, 25, 40)}
    return {
        "frame": frame.assign(**{g: pd.Categorical(random.choice(v, n)) for g, v in levels.items()})
    }


def _build_sklearn_rivals(is_logistic):
    def prepare(inputs, fit):
        logistic = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-8)
        x, y = inputs.frame.drop(columns="y").to_numpy(), inputs.frame.y.to_numpy()
        return lambda: (logistic if is_logistic else LinearRegression()).fit(x, y)

    def is_accurate(inputs, fit, model):
        return np.allclose(model.coef_.ravel(), fit.coefficient_array[1:], rtol=0, atol=1e-6)

    return [Rival("scikit-learn", "sklearn", prepare, is_accurate)]


def _prepare_sklearn_pca(inputs, fit):
    return lambda: make_pipeline(StandardScaler(), PCA()).fit_transform(inputs.x)


def _has_same_scores(inputs, fit, scores):
    actual = fit.x.to_numpy()[:, :10] / np.sqrt(1 - 1 / len(scores))
    return np.allclose(np.abs(scores[:, :10]), np.abs(actual), atol=1e-6)


def _build_fit_job(name, inputs, family=None, rivals=()):
    return Job(
        rivals=rivals,
        name=name,
        inputs=inputs,
        run=lambda d: _fit_model(d, family),
        r=_format_r_fit(family),
        get_actual=rs.coef,
        r_expected="coef(result)",
        target=1 if "Credit" in name else 2,
    )


def _fit_model(d, family, formula="y ~ ."):
    return rs.lm(formula, d.frame) if family is None else rs.glm(formula, family, d.frame)


def _format_r_fit(family, formula="y ~ ."):
    return f"lm({formula}, frame)" if family is None else f"glm({formula}, {family}, frame)"


def _build_fitted_job(
    name, inputs, run, r, *, family=None, formula="y ~ .", get_actual=np.asarray, r_expected
):
    """Build a job on a model fitted during setup. Each run gets a copy with an empty cache."""

    def setup(d):
        d.fit, d.row = _fit_model(d, family, formula), d.frame[:1]

    def run_on_copy(d):
        solution = dataclasses.replace(d.fit.solution)
        return run(d.fit.with_source(d.fit.source, solution=solution), d)

    return Job(
        name=name,
        inputs=inputs,
        setup=setup,
        r_setup=f"fit <- {_format_r_fit(family, formula)}; row <- frame[1, ]",
        run=run_on_copy,
        r=r,
        get_actual=get_actual,
        r_expected=r_expected,
        target=1 if "Credit" in name else 2,
    )


def _build_accessor_job(name, inputs, run, r, **options):
    return _build_fitted_job(name, inputs, run, r, r_expected="as.matrix(result)", **options)


def _build_step_job(name, inputs, steps=1000, **options):
    return _build_fitted_job(
        name,
        inputs,
        lambda fit, d: rs.step(fit, trace=0, steps=steps),
        f"step(fit, trace = 0, steps = {steps})",
        get_actual=rs.coef,
        r_expected="coef(result)",
        **options,
    )


def _build_cv_job(name, inputs, family, folds):
    return _build_fitted_job(
        name,
        inputs,
        lambda fit, d: rs.cv_glm(d.frame, fit, K=folds),
        f"boot::cv.glm(frame, fit, K = {folds})",
        family=family,
        get_actual=lambda result: result.delta,
        r_expected="result$delta",
    )


def _build_summary_job(name, inputs, family=None):
    return _build_fitted_job(
        name,
        inputs,
        lambda fit, d: str(fit.summary()),
        "printed(print(summary(fit)))",
        family=family,
        get_actual=lambda text: text.rpartition("Coefficients:")[2],
        r_expected='sub(".*Coefficients:", "", result)',
    )


def _build_matrix_job(name, shape, run, r, get_actual=np.asarray, r_expected="result"):
    return Job(
        name=name,
        inputs=lambda: draw_regression(*shape),
        run=run,
        r=r,
        get_actual=get_actual,
        r_expected=r_expected,
        target=2 if max(shape) > 1000 else 1,
    )


def _build_prcomp_job(name, shape):
    job = _build_matrix_job(
        name,
        shape,
        lambda d: rs.prcomp(d.x, scale_=True),
        "prcomp(x, scale. = TRUE)",
        lambda fit: np.abs(fit.x.to_numpy()[:50, :10]),
        "abs(result$x[1:50, 1:10])",
    )
    rival = Rival("scikit-learn", "sklearn", _prepare_sklearn_pca, _has_same_scores)
    return dataclasses.replace(job, rivals=[rival])


def _build_accessor_jobs(size, inputs):
    calls = {
        "anova": (lambda fit, d: rs.anova(fit), "anova(fit)"),
        "drop1": (lambda fit, d: rs.drop1(fit), "drop1(fit)"),
        "add1": (
            lambda fit, d: rs.add1(fit, "~ . + {}:{}".format(*fit.term_labels)),
            'add1(fit, paste(labels(terms(fit))[1:2], collapse = ":"))',
        ),
        "confint": (lambda fit, d: rs.confint(fit), "confint(fit)"),
        "hatvalues": (lambda fit, d: rs.hatvalues(fit), "hatvalues(fit)"),
        "residuals": (lambda fit, d: rs.residuals(fit), "residuals(fit)"),
        "rstandard": (lambda fit, d: rs.rstandard(fit), "rstandard(fit)"),
        "rstudent": (lambda fit, d: rs.rstudent(fit), "rstudent(fit)"),
        "cooks_distance": (lambda fit, d: rs.cooks_distance(fit), "cooks.distance(fit)"),
        "vcov": (lambda fit, d: rs.vcov(fit), "vcov(fit)"),
        "AIC, BIC and logLik": (
            lambda fit, d: [rs.AIC(fit), rs.BIC(fit), float(rs.logLik(fit))],
            "c(AIC(fit), BIC(fit), logLik(fit))",
        ),
        "vif": (lambda fit, d: rs.vif(fit), "car::vif(fit)"),
        "predict with intervals": (
            lambda fit, d: fit.predict(d.frame, interval="prediction"),
            'predict(fit, frame, interval = "prediction")',
        ),
    }
    return [
        _build_accessor_job(f"{name} of lm, {size}", inputs, *call) for name, call in calls.items()
    ]


JOBS = [
    _build_fit_job(f"lm, {_LARGE}", _draw_gaussian, rivals=_build_sklearn_rivals(False)),
    _build_fit_job("lm, 20,000 rows with four factors", _draw_factors),
    dataclasses.replace(
        _build_fit_job("lm, nearly dependent, 1,500 x 300", _draw_collinear), tolerance=1e-7
    ),
    _build_matrix_job(
        f"lm by matrix, {_LARGE}",
        (50_000, 50),
        lambda d: rs.lm(d.x, d.y),
        "lm(y ~ x)",
        rs.coef,
        "coef(result)",
    ),
    _build_fit_job(
        f"glm binomial, {_LARGE}", _draw_binomial, "binomial", _build_sklearn_rivals(True)
    ),
    _build_fit_job(f"glm poisson, {_LARGE}", _draw_poisson, "poisson"),
    _build_fit_job(f"glm Gamma, {_LARGE}", _draw_gamma, "Gamma"),
    _build_step_job("step of lm, 5,000 rows with four factors", lambda: _draw_factors(5000)),
    _build_fitted_job(
        "step_pvalue of lm, 5,000 x 20",
        lambda: _draw_gaussian(5000, 20, 8),
        lambda fit, d: rs.step_pvalue(fit, trace=0),
        None,
        get_actual=lambda fit: bool((fit.summary().coefficients.iloc[1:, 3] < 0.2).all()),
        r_expected="",
    ),
    _build_step_job(f"step of lm, first step, {_LARGE}", _draw_gaussian, steps=1),
    _build_step_job("step of lm, 5,000 x 20", lambda: _draw_gaussian(5000, 20, 8)),
    _build_step_job(
        "step of glm, 3,000 x 12", lambda: _draw_binomial(n=3000, p=12, active=6), family="binomial"
    ),
    _build_cv_job(f"cv_glm gaussian, 5-fold, {_LARGE}", _draw_gaussian, "gaussian", 5),
    _build_cv_job(f"cv_glm binomial, 5-fold, {_LARGE}", _draw_binomial, "binomial", 5),
    *_build_accessor_jobs(_LARGE, _draw_gaussian),
    _build_matrix_job(f"cor, {_LARGE}", (50_000, 50), lambda d: rs.cor(d.x), "cor(x)"),
    _build_prcomp_job(f"prcomp, {_LARGE}", (50_000, 50)),
    _build_prcomp_job("prcomp, 200 x 5,000", (200, 5000)),
    _build_prcomp_job("prcomp, 3,000 x 1,000", (3000, 1000)),
    _build_fit_job("lm, Credit", _load_credit),
    _build_fit_job("glm binomial, Credit", _load_binary_credit, "binomial"),
    _build_summary_job("printed summary of lm, Credit", _load_credit),
    _build_summary_job("printed summary of glm, Credit", _load_binary_credit, "binomial"),
    _build_accessor_job(
        "predict one row of lm, Credit",
        _load_credit,
        lambda fit, d: fit.predict(d.row),
        "predict(fit, row)",
    ),
    *_build_accessor_jobs("Credit", _load_credit),
    _build_accessor_job(
        "confint of glm, Credit",
        _load_binary_credit,
        lambda fit, d: fit.confint(),
        "suppressMessages(confint(fit))",
        family="binomial",
    ),
    _build_step_job("step of lm, Credit", _load_credit),
    _build_step_job("step of glm, Credit", _load_binary_credit, family="binomial"),
    _build_cv_job("cv_glm gaussian, leave-one-out, Credit", _load_credit, "gaussian", 400),
    _build_cv_job("cv_glm binomial, 10-fold, Credit", _load_binary_credit, "binomial", 10),
    _build_matrix_job("cor, 400 x 11", (400, 11), lambda d: rs.cor(d.x), "cor(x)"),
    _build_prcomp_job("prcomp, 400 x 11", (400, 11)),
]
