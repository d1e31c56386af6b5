"""glmnet's paths and cross-validation for every family, and its small calls."""

import functools

import numpy as np
from scipy import sparse

import pyrstats
from benchmarks.glmnet_rivals import CROSS_PRODUCTS, build_rivals
from benchmarks.job import Job, draw_regression, to_frame_inputs
from pyglmnet_port import Surv, coef, cv_glmnet, glmnet, predict, relax_glmnet
from pyrstats import datasets, model_matrix, na_omit

LIBRARIES = "library(glmnet); library(survival)"


def _draw_sparse_regression(n, p, entries, seed):
    random = np.random.default_rng(seed)
    indices = random.integers(0, [[n], [p]], (2, entries))
    x = sparse.csc_matrix((random.standard_normal(entries), tuple(indices)), shape=(n, p))
    signal = x[:, :30] @ random.standard_normal(30)
    signal /= signal.std()
    return {"x": x, "signal": signal, "y": signal + 0.7 * random.standard_normal(n)}


def draw_family_inputs(family, n, p, entries=None, *, seed=0, correlation=0.5, active=15):
    if entries:
        data = _draw_sparse_regression(n, p, entries, seed)
    else:
        data = draw_regression(n, p, correlation=correlation, active=active, seed=seed)
    x, signal, y, random = data["x"], data["signal"], data["y"], np.random.default_rng(seed + 1)
    if family == "binomial":
        y = (y > 0).astype(float)
    elif family == "poisson":
        y = random.poisson(np.exp(0.5 + signal / 2)).astype(float)
    elif family in ("multinomial", "mgaussian"):
        signals = x[:, :: p // 12][:, :12] @ random.standard_normal((12, 4)) / np.sqrt(12)
        y = signals + 0.7 * random.standard_normal((n, 4))
        y = y.argmax(axis=1).astype(float) if family == "multinomial" else y
    elif family == "cox":
        y = np.column_stack([random.exponential(np.exp(-signal)), random.random(n) < 0.7])
    if not entries:
        return {"x": x, "y": y}
    return {"i": x.indices + 1.0, "starts": x.indptr * 1.0, "values": x.data, "y": y}


def _prepare_inputs(family, shape, inputs):
    if hasattr(inputs, "starts"):
        csc_arrays = (inputs.values, inputs.i.astype(np.int32) - 1, inputs.starts.astype(np.int32))
        inputs.x = sparse.csc_matrix(csc_arrays, shape=shape)
    if family == "cox":
        inputs.y = Surv(*inputs.y.T)


def build_path_and_cv_jobs(
    label,
    family,
    n,
    p,
    targets,
    *,
    entries=None,
    r="",
    extra_rivals=(),
    data_options=None,
    **options,
):
    """Build the path and 10-fold CV jobs. `data_options` is passed to `draw_family_inputs`."""
    setup = LIBRARIES + "; y <- Surv(y[, 1], y[, 2])" * (family == "cox")
    if entries:
        setup += f"; x <- sparseMatrix(i = i, p = starts, x = values, dims = c({n}, {p}))"
    has_rivals = not options
    options["family"] = options.pop("as_object", family)
    r = r if "family" in r else f'family = "{family}"{r}'
    shared = {
        "inputs": functools.partial(
            draw_family_inputs, family, n, p, entries, **(data_options or {})
        ),
        "setup": functools.partial(_prepare_inputs, family, (n, p)),
        "r_setup": setup,
    }
    name = f"{label} {n:,} x {p:,}"
    return [
        Job(
            name=f"{name}, path",
            run=lambda d: glmnet(d.x, d.y, **options),
            r=f"glmnet(x, y, {r})",
            get_actual=lambda fit: {"dev": fit.dev_ratio, "passes": fit.npasses, "df": fit.df},
            r_expected="list(dev = result$dev.ratio, passes = result$npasses, df = result$df)",
            target=targets[0],
            rivals=[
                *(build_rivals(family, entries, cv=False) if has_rivals else ()),
                *extra_rivals,
            ],
            **shared,
        ),
        Job(
            name=f"{name}, CV",
            run=lambda d: cv_glmnet(d.x, d.y, **options),
            r=f"cv.glmnet(x, y, {r})",
            get_actual=lambda cv: {"cvm": cv.cvm, "cvsd": cv.cvsd, "min": cv.lambda_min},
            r_expected="list(cvm = result$cvm, cvsd = result$cvsd, min = result$lambda.min)",
            target=targets[1],
            rivals=build_rivals(family, entries, cv=True) if has_rivals else (),
            **shared,
        ),
    ]


def _load_hitters():
    frame = na_omit(datasets.load("Hitters"))
    x = model_matrix("Salary ~ .", frame).to_numpy()[:, 1:].copy()
    return {"frame": frame.reset_index(drop=True), "x": x, "y": frame["Salary"].to_numpy()}


def _fit_hitters(inputs):
    inputs.cv = cv_glmnet(inputs.x, inputs.y)
    inputs.fit, inputs.row = inputs.cv.glmnet_fit, inputs.x[:1]


def _build_hitters_job(name, run, r, get_actual=np.asarray, r_expected="as.matrix(result)"):
    return Job(
        name=f"Hitters, {name}",
        inputs=_load_hitters,
        setup=_fit_hitters,
        run=run,
        r=r,
        r_setup=f"""{LIBRARIES}; cv <- cv.glmnet(x, y); fit <- cv$glmnet.fit
            row <- x[1, , drop = FALSE]""",
        get_actual=get_actual,
        r_expected=r_expected,
        target=1,
    )


def _get_dev_ratio(fit):
    return (fit.relaxed or fit).dev_ratio


def _strip_call(text):
    return text.split("\n", 2)[2]


_R_STRIP_CALL = 'sub("^\\n[^\\n]*\\n", "", result)'
_R_DEV_RATIO = "result$dev.ratio"


def _make_case(*arguments, **options):
    """Defer the call, so that `benchmarks.neighbours` can vary its arguments."""
    return functools.partial(build_path_and_cv_jobs, *arguments, **options)


CASES = [
    _make_case("gaussian", "gaussian", 300, 20, (3, 10)),
    _make_case("gaussian", "gaussian", 60_000, 150, (12, 40), extra_rivals=[CROSS_PRODUCTS]),
    _make_case("gaussian", "gaussian", 3_000, 800, (4, 8), extra_rivals=[CROSS_PRODUCTS]),
    _make_case("lasso", "gaussian", 400, 15_000, (2.5, 5)),
    _make_case("ridge", "gaussian", 400, 15_000, (2.5, 5), r=", alpha = 0", alpha=0),
    _make_case("binomial", "binomial", 15_000, 120, (2, 4)),
    _make_case("binomial", "binomial", 300, 8_000, (2, 4)),
    _make_case("poisson", "poisson", 12_000, 100, (2, 4)),
    _make_case("multinomial", "multinomial", 3_000, 60, (2, 4)),
    _make_case("grouped multinomial", "multinomial", 3_000, 60, (2, 4),
               r=', type.multinomial = "grouped"', type_multinomial="grouped"),
    _make_case("cox", "cox", 5_000, 60, (2, 4), r=', cox.ties = "breslow"'),
    _make_case("mgaussian", "mgaussian", 5_000, 100, (2, 4)),
    _make_case("mgaussian", "mgaussian", 200, 3_000, (2, 4)),
    _make_case("sparse gaussian", "gaussian", 10_000, 2_000, (2, 4), entries=200_000),
    _make_case("sparse gaussian", "gaussian", 100_000, 300, (2, 4), entries=1_000_000),
    _make_case("sparse binomial", "binomial", 10_000, 1_000, (2, 4), entries=200_000),
    _make_case("relaxed", "gaussian", 5_000, 100, (2, 4), r=", relax = TRUE", relax=True),
    _make_case("relaxed binomial", "binomial", 2_000, 40, (2, 4), r=", relax = TRUE", relax=True),
    _make_case("probit object", "binomial", 5_000, 50, (5, 10),
               r='family = binomial("probit")', as_object=pyrstats.binomial("probit")),
    _make_case("poisson object", "poisson", 5_000, 50, (5, 10),
               r="family = poisson()", as_object=pyrstats.poisson()),
]  # fmt: skip

JOBS = [
    *(job for case in CASES for job in case()),
    Job(
        name="formula 60,000 x 150, path",
        inputs=lambda: to_frame_inputs(draw_regression(60_000, 150)),
        run=lambda d: glmnet("y ~ .", data=d.frame),
        r="glmnet(model.matrix(y ~ ., frame)[, -1], frame$y)",
        r_setup=LIBRARIES,
        get_actual=_get_dev_ratio,
        r_expected=_R_DEV_RATIO,
        target=12,
    ),
    _build_hitters_job(
        "path", lambda d: glmnet(d.x, d.y), "glmnet(x, y)", _get_dev_ratio, _R_DEV_RATIO
    ),
    _build_hitters_job(
        "formula",
        lambda d: glmnet("Salary ~ .", data=d.frame),
        "glmnet(model.matrix(Salary ~ ., frame)[, -1], frame$Salary)",
        _get_dev_ratio,
        _R_DEV_RATIO,
    ),
    _build_hitters_job(
        "CV", lambda d: cv_glmnet(d.x, d.y), "cv.glmnet(x, y)", lambda cv: cv.cvm, "result$cvm"
    ),
    _build_hitters_job(
        "binomial",
        lambda d: glmnet(d.x, d.y > 400, "binomial"),
        'glmnet(x, y > 400, "binomial")',
        _get_dev_ratio,
        _R_DEV_RATIO,
    ),
    _build_hitters_job(
        "relax_glmnet",
        lambda d: relax_glmnet(d.fit, d.x, y=d.y),
        "glmnet(x, y, relax = TRUE)",
        _get_dev_ratio,
        "result$relaxed$dev.ratio",
    ),
    _build_hitters_job("coef", lambda d: coef(d.cv), "coef(cv)"),
    _build_hitters_job("coef of the path", lambda d: coef(d.fit), "coef(fit)"),
    _build_hitters_job(
        "exact coef",
        lambda d: coef(d.fit, s=4, exact=True, x=d.x, y=d.y),
        "coef(fit, s = 4, exact = TRUE, x = x, y = y)",
    ),
    _build_hitters_job(
        "predict one row", lambda d: predict(d.fit, d.row, s=4), "predict(fit, row, s = 4)"
    ),
    _build_hitters_job("predict the path", lambda d: predict(d.fit, d.x), "predict(fit, x)"),
    _build_hitters_job(
        "print", lambda d: str(d.fit), "printed(print(fit))", _strip_call, _R_STRIP_CALL
    ),
    _build_hitters_job(
        "print CV", lambda d: str(d.cv), "printed(print(cv))", _strip_call, _R_STRIP_CALL
    ),
]
