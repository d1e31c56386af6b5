"""Subset selection compared with leaps and bestglm."""

import numpy as np

import pyleaps
from benchmarks.job import Job, draw_regression, to_frame_inputs
from pyrstats import datasets

LEAPS = "library(leaps)"
BESTGLM = 'library(leaps); source(file.path(R.home(), "bestglm.R"))'


def _get_rss(fit):
    return fit.summary().rss


def _build_exhaustive_job(name, p, target=None, correlation=0.5, is_noise=False, nvmax=None, n=600):
    def build_inputs():
        data = draw_regression(n, p, correlation=correlation, active=p // 3)
        return data | {"y": data["y"] - is_noise * data["signal"]}

    def run(d):
        return pyleaps.regsubsets(d.x, d.y, nvmax=nvmax, really_big=True)

    def is_no_worse_than_forward(fit):
        forward_fit = pyleaps.regsubsets(
            fit.training.x, fit.training.y, nvmax=None, method="forward"
        )
        return bool((_get_rss(fit) <= _get_rss(forward_fit) * (1 + 1e-12)).all())

    name = f"regsubsets exhaustive {n} x {p}{name}"
    if p >= 60 and nvmax is None:  # leaps would take hours.
        return Job(name=name, inputs=build_inputs, run=run, get_actual=is_no_worse_than_forward)
    return Job(
        name=name,
        inputs=build_inputs,
        run=run,
        get_actual=_get_rss,
        r_setup=LEAPS,
        r=f"regsubsets(x, y, nvmax = {nvmax or p}, really.big = TRUE)",
        r_expected="summary(result)$rss",
        target=target,
    )


def _build_stepwise_job(method, n, p, nvmax, target=2, nbest=1):
    # R's seqrep keeps stale models at some sizes, so only the first is compared.
    size_count = 1 if method == "seqrep" else nvmax
    return Job(
        name=f"regsubsets {method} {n:,} x {p}, nvmax {nvmax}" + f", nbest {nbest}" * (nbest > 1),
        inputs=lambda: draw_regression(n, p, active=20),
        run=lambda d: pyleaps.regsubsets(d.x, d.y, None, nbest, nvmax, method=method),
        get_actual=lambda fit: _get_rss(fit).iloc[:size_count],
        r_setup=LEAPS,
        r=f"regsubsets(x, y, nbest = {nbest}, nvmax = {nvmax}, method = '{method}')",
        r_expected=f"head(summary(result)$rss, {size_count})",
        target=target,
    )


def _build_credit_job(name, run, r, get_actual=lambda result: result, r_expected="result"):
    def setup(d):
        d.fit = pyleaps.regsubsets("Balance ~ .", d.Credit, nvmax=None)
        d.row = d.Credit.iloc[:1]

    return Job(
        name=f"regsubsets on Credit: {name}",
        inputs=lambda: {"Credit": datasets.load("Credit")},
        setup=setup,
        run=run,
        get_actual=get_actual,
        r_setup=f"{LEAPS}; fit <- regsubsets(Balance ~ ., Credit, nvmax = NULL); row = Credit[1, ]",
        r=r,
        r_expected=r_expected,
        target=1,
    )


def _build_credit_search_job(method):
    return _build_credit_job(
        method,
        lambda d: pyleaps.regsubsets("Balance ~ .", d.Credit, nvmax=None, method=method),
        f"regsubsets(Balance ~ ., Credit, nvmax = NULL, method = '{method}')",
        lambda fit: _get_rss(fit).iloc[:1],
        "summary(result)$rss[1]",
    )


def _draw_binomial(n, p):
    data = draw_regression(n, p, active=p // 3)
    probability = 1 / (1 + np.exp(-1.5 * data["signal"]))
    return to_frame_inputs(data | {"y": np.random.default_rng(1).binomial(1, probability)})


def _build_bestglm_job(name, inputs, r_arguments, target=2, **options):
    return Job(
        name=f"bestglm {name}",
        inputs=inputs,
        run=lambda d: pyleaps.bestglm(d.frame, **options),
        get_actual=lambda fit: fit.Subsets.iloc[:, -1],
        r_setup=BESTGLM,
        r=f"suppressMessages(bestglm(frame, {r_arguments}))",
        r_expected="result$Subsets[[ncol(result$Subsets)]]",
        target=target,
    )


def _build_cv_job(n, p, method):
    return Job(
        name=f"cv_regsubsets {method} {n:,} x {p}",
        inputs=lambda: draw_regression(n, p),
        run=lambda d: pyleaps.cv_regsubsets(d.x, d.y, method=method),
        get_actual=lambda cv: cv.cvm.iloc[1:],
        r_setup=f"{LEAPS}; colnames(x) <- paste0('x', 1:{p}); ones <- cbind('(Intercept)' = 1, x)",
        r=f"""folds <- sample(rep(1:10, length.out = {n}))
        rowSums(sapply(1:10, function(k) {{
          is_test <- folds == k
          fit <- regsubsets(x[!is_test, ], y[!is_test], nvmax = {p}, method = '{method}')
          sapply(coef(fit, 1:{p}), function(b)
            sum((y[is_test] - ones[is_test, names(b)] %*% b)^2))
        }})) / {n}""",
        target=2,
    )


JOBS = [
    _build_exhaustive_job("", 32, target=30),
    _build_exhaustive_job("", 40, target=300),
    _build_exhaustive_job("", 60),
    _build_exhaustive_job(", pure noise", 32, target=2, is_noise=True),
    _build_exhaustive_job(", pure noise", 60, is_noise=True),
    _build_exhaustive_job(", correlation 0.95", 32, target=2, correlation=0.95),
    _build_exhaustive_job(", correlation 0.95", 60, correlation=0.95),
    _build_exhaustive_job(", pure noise, nvmax 3", 200, target=2, is_noise=True, nvmax=3),
    _build_exhaustive_job(", nvmax 3", 200, target=2, nvmax=3, n=50),
    _build_stepwise_job("forward", 4000, 300, 300, target=4),
    _build_stepwise_job("backward", 4000, 300, 300, target=4),
    _build_stepwise_job("backward", 4000, 300, 300, nbest=5),
    _build_stepwise_job("seqrep", 4000, 100, 100),
    _build_stepwise_job("forward", 100, 1000, 20),
    *map(_build_credit_search_job, ["exhaustive", "forward", "backward", "seqrep"]),
    _build_credit_job("summary", lambda d: d.fit.summary().bic, "summary(fit)$bic"),
    _build_credit_job("coef", lambda d: d.fit.coef(6), "coef(fit, 6)"),
    _build_credit_job("vcov", lambda d: d.fit.vcov(6), "vcov(fit, 6)"),
    _build_credit_job(
        "predict one row",
        lambda d: d.fit.predict(d.row, 6),
        "b <- coef(fit, 6); model.matrix(Balance ~ ., row)[, names(b)] %*% b",
    ),
    _build_credit_job(
        "print summary",
        lambda d: str(d.fit.summary()),
        "capture.output(print(summary(fit)))",
        lambda text: text.split("\n")[2:],
        "result[-(1:2)]",
    ),
    Job(
        name="leaps 600 x 28",
        inputs=lambda: draw_regression(600, 28),
        run=lambda d: pyleaps.leaps(d.x, d.y),
        get_actual=lambda result: result.Cp,
        r_setup=LEAPS,
        r="leaps(x, y)",
        r_expected="result$Cp",
        target=2,
    ),
    _build_cv_job(300, 19, "exhaustive"),
    _build_cv_job(20_000, 100, "forward"),
    _build_bestglm_job("gaussian 600 x 30", lambda: to_frame_inputs(draw_regression(600, 30)), ""),
    _build_bestglm_job(
        "delete-d CV 200 x 8",
        lambda: to_frame_inputs(draw_regression(200, 8)),
        "IC = 'CV'",
        IC="CV",
    ),
    _build_bestglm_job(
        "binomial 500 x 12", lambda: _draw_binomial(500, 12), "binomial", 30, family="binomial"
    ),
    Job(
        name="bestglm binomial 1,000 x 25",
        inputs=lambda: _draw_binomial(1000, 25),
        run=lambda d: pyleaps.bestglm(d.frame, "binomial"),
        get_actual=lambda fit: bool(fit.Subsets["logLikelihood"].is_monotonic_increasing),
    ),
]
