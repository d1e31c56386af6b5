"""PCR and PLS."""

import contextlib
import functools
import io

import numpy as np
lazy from ikpls.fast_cross_validation.numpy import PLS
lazy from sklearn.decomposition import PCA
lazy from sklearn.linear_model import LinearRegression
lazy from sklearn.model_selection import cross_val_predict
lazy from sklearn.pipeline import make_pipeline

import pypls
from benchmarks.job import Job, Rival, draw_regression, to_frame_inputs
from pypls import MSEP, RMSEP, coef, pcr, plsr, predict, summary
from pyrstats import datasets, na_omit, set_seed
from tests.support.live_r import format_r_arguments

LIBRARY = "suppressMessages(library(pls))"


def _draw_tall():
    return draw_regression(20_000, 120, active=20)


def _draw_spectra(n=250, p=1500):
    return draw_regression(n, p, correlation=0.95, active=20)


def _load_hitters():
    return {"frame": na_omit(datasets.load("Hitters"))}


def _load_gasoline():
    data = datasets.load("gasoline")
    return {"x": data["NIR"].to_numpy(), "y": data["octane"].to_numpy()}


def _draw_five_responses():
    x = _draw_tall()["x"]
    random = np.random.default_rng(1)
    return {
        "x": x,
        "y": x[:, :30] @ random.standard_normal((30, 5)) + 4 * random.standard_normal((len(x), 5)),
    }


def _sum_squared_errors(observed, predicted):
    return ((predicted - observed) ** 2).sum(axis=(1, 2))


def _build_ikpls_rival(algorithm, scale):
    def prepare(inputs, fit):
        folds = np.empty(fit.nobj, int)
        for fold, rows in enumerate(fit.validation.segments):
            folds[rows] = fold

        def run():
            model = PLS(algorithm, scale_X=scale, scale_Y=False, ddof=1)
            with contextlib.redirect_stdout(io.StringIO()):
                return model.cross_validate(
                    inputs.x, inputs.y, fit.ncomp, folds, _sum_squared_errors, n_jobs=1, verbose=0
                )

        return run

    def is_accurate(inputs, fit, errors):
        return np.allclose(sum(errors.values()), fit.validation.PRESS.sum(), rtol=1e-8)

    return Rival(f"ikpls algorithm {algorithm}", "ikpls", prepare, is_accurate)


def _prepare_sklearn_pcr(inputs, fit):
    """Fit one pipeline per segment, and score only the model with the most components."""
    folds = [(np.delete(np.arange(fit.nobj), rows), rows) for rows in fit.validation.segments]
    model = make_pipeline(PCA(fit.ncomp), LinearRegression())
    return lambda: cross_val_predict(model, inputs.x, inputs.y, cv=folds)


def _has_same_press(inputs, fit, predicted):
    return np.isclose(((predicted - inputs.y) ** 2).sum(), fit.validation.press[0, -1], rtol=1e-8)


def _build_fit_job(size, inputs, function, target=None, rivals=(), formula=None, **options):
    """Build a job that fits from `x` and `y`, or from `frame` if `formula` is set."""
    notes = [options.get("validation"), "scaled" * options.get("scale", 0), options.get("method")]
    model = f"{formula}, data = frame" if formula else "y ~ x"

    def run(d):
        return (
            function(formula, data=d.frame, **options) if formula else function(d.x, d.y, **options)
        )

    return Job(
        name=", ".join(filter(None, [function.__name__, *notes, formula and "formula", size])),
        inputs=inputs,
        run=run,
        r_setup=LIBRARY,
        r=f"{function.__name__}({model}{format_r_arguments(options)})",
        get_actual=lambda fit: MSEP(fit, "all").values,
        r_expected='MSEP(result, "all")$val',
        target=target,
        rivals=rivals,
    )


def _build_fitted_job(
    name, run, r, get_actual=np.asarray, r_expected="unclass(result)", size="Hitters", function=plsr
):
    """Build a job on a model that is fitted during setup, named `fit` in Python and R."""
    is_small = size == "Hitters"
    formula, ncomp = ("Salary ~ .", 19) if is_small else ("y ~ .", 10)
    options = {"ncomp": ncomp, "scale": True, "validation": "CV", "jackknife": True}

    def setup(d):
        set_seed(1)
        d.fit, d.row = function(formula, data=d.frame, **options), d.frame[:1]

    return Job(
        name=f"{name}, {size}",
        inputs=_load_hitters if is_small else lambda: to_frame_inputs(draw_regression(5000, 100)),
        setup=setup,
        run=run,
        r_setup=f"""{LIBRARY}; set.seed(1); row <- frame[1, ]
            fit <- {function.__name__}({formula}, data = frame{format_r_arguments(options)})""",
        r=r and f"suppressWarnings({r})",
        get_actual=get_actual,
        r_expected=r_expected,
    )


def _build_preprocess_job(name):
    return Job(
        name=f"{name}, 2,000 x 1,000",
        inputs=lambda: {"x": _draw_spectra(2000, 1000)["x"] + 5 * np.sin(np.arange(1000) / 50)},
        run=lambda d: getattr(pypls, name)(d.x),
        r_setup=LIBRARY,
        r=f"{name}(x)",
        get_actual=lambda table: table.to_numpy()[:5],
        r_expected="unclass(result)[1:5, ]",
    )


def _build_algorithm_job(method):
    return Job(
        name=f"{method}_fit, 5,000 x 100"
        if method != "widekernelpls"
        else f"{method}_fit, {_WIDE}",
        inputs=_draw_spectra if method == "widekernelpls" else lambda: draw_regression(5000, 100),
        run=lambda d: getattr(pypls, f"{method}_fit")(d.x, d.y, 10),
        r_setup=LIBRARY,
        r=f"{method}.fit(x, y, 10)",
        get_actual=lambda fit: fit.coefficients,
        r_expected="result$coefficients[, 1, ]",
        target=2,
    )


def _is_non_negative(table):
    return bool((np.asarray(table) >= 0).all())


_TALL, _WIDE, _MEDIUM = "20,000 x 120", "250 x 1,500", "5,000 x 100"
_build_tall_cv_job = functools.partial(_build_fit_job, _TALL, _draw_tall, ncomp=30, validation="CV")
_build_wide_loo_job = functools.partial(
    _build_fit_job, _WIDE, _draw_spectra, ncomp=20, validation="LOO"
)
_build_hitters_job = functools.partial(
    _build_fit_job, "Hitters", _load_hitters, formula="Salary ~ .", scale=True
)
_ERROR_CHECK = {"get_actual": lambda errors: errors.values, "r_expected": "result$val"}

JOBS = [
    _build_tall_cv_job(
        pcr, 40, [Rival("scikit-learn", "sklearn", _prepare_sklearn_pcr, _has_same_press)]
    ),
    _build_tall_cv_job(plsr, 50, [_build_ikpls_rival(1, False), _build_ikpls_rival(2, False)]),
    _build_tall_cv_job(pcr, 40, scale=True),
    _build_tall_cv_job(plsr, 50, [_build_ikpls_rival(2, True)], scale=True),
    _build_wide_loo_job(pcr, 20),
    _build_wide_loo_job(plsr, 30, [_build_ikpls_rival(1, False)]),
    _build_wide_loo_job(pcr, 20, scale=True),
    _build_wide_loo_job(plsr, 30, [_build_ikpls_rival(1, True)], scale=True),
    *(_build_tall_cv_job(plsr, method=method) for method in ("simpls", "oscorespls")),
    _build_fit_job(_WIDE, _draw_spectra, plsr, ncomp=20, validation="CV", method="widekernelpls"),
    _build_fit_job(f"{_TALL}, 5 responses", _draw_five_responses, plsr, ncomp=10, validation="CV"),
    *(
        job
        for function in (pcr, plsr)
        for job in [
            _build_fit_job(
                _TALL,
                lambda: to_frame_inputs(_draw_tall()),
                function,
                formula="y ~ .",
                ncomp=30,
                validation="CV",
            ),
            _build_fit_job(_TALL, _draw_tall, function, ncomp=30),
            _build_fit_job(_WIDE, _draw_spectra, function, ncomp=20),
            _build_fit_job(_WIDE, _draw_spectra, function, ncomp=20, validation="CV"),
            _build_fit_job(
                "1,000 x 40",
                lambda: draw_regression(1000, 40),
                function,
                ncomp=10,
                validation="LOO",
            ),
            _build_fit_job("gasoline", _load_gasoline, function, ncomp=10, validation="LOO"),
            _build_hitters_job(function),
            _build_hitters_job(function, validation="CV"),
        ]
    ),
    _build_fitted_job(
        "summary of plsr", lambda d: str(summary(d.fit)), "printed(summary(fit))", str
    ),
    _build_fitted_job("coef of plsr", lambda d: coef(d.fit), "coef(fit)"),
    _build_fitted_job(
        "predict one row from plsr", lambda d: predict(d.fit, d.row, 5), "predict(fit, row, 5)"
    ),
    _build_fitted_job("RMSEP of plsr", lambda d: RMSEP(d.fit), "RMSEP(fit)", **_ERROR_CHECK),
    _build_fitted_job("R2 of plsr", lambda d: pypls.R2(d.fit), "R2(fit)", **_ERROR_CHECK),
    _build_fitted_job("explvar of plsr", lambda d: pypls.explvar(d.fit), "explvar(fit)"),
    _build_fitted_job(
        "jack_test of plsr",
        lambda d: str(pypls.jack_test(d.fit)),
        "printed(print(jack.test(fit)))",
        str,
    ),
    _build_fitted_job(
        "selectNcomp of pcr", lambda d: pypls.selectNcomp(d.fit), "selectNcomp(fit)", function=pcr
    ),
    _build_fitted_job(
        "predict from plsr", lambda d: predict(d.fit, d.frame), "predict(fit, frame)", size=_MEDIUM
    ),
    _build_fitted_job(
        "RMSEP of plsr on new rows",
        lambda d: RMSEP(d.fit, newdata=d.frame),
        "RMSEP(fit, newdata = frame)",
        size=_MEDIUM,
        **_ERROR_CHECK,
    ),
    _build_fitted_job(
        "crossval of plsr",
        lambda d: pypls.crossval(d.fit),
        "crossval(fit, trace = FALSE)",
        lambda fit: fit.validation.PRESS,
        "result$validation$PRESS",
        _MEDIUM,
    ),
    _build_fitted_job(
        "vip of plsr", lambda d: pypls.vip(d.fit), None, _is_non_negative, size=_MEDIUM
    ),
    _build_fitted_job(
        "hotelling_t2 of plsr",
        lambda d: pypls.hotelling_t2(d.fit, d.frame),
        None,
        _is_non_negative,
        size=_MEDIUM,
    ),
    _build_fitted_job(
        "q_residuals of plsr",
        lambda d: pypls.q_residuals(d.fit, d.frame),
        None,
        _is_non_negative,
        size=_MEDIUM,
    ),
    *(
        _build_fitted_job(
            f"{name} of plsr",
            lambda d, name=name: getattr(pypls, name)(d.fit),
            f"{name.replace('_', '.')}(fit)",
            r_expected="drop(unclass(result))",
        )
        for name in ("scores", "loadings", "loading_weights", "Yscores", "residuals", "var_jack")
    ),
    *map(_build_algorithm_job, ["svdpc", "kernelpls", "widekernelpls", "simpls", "oscorespls"]),
    _build_fit_job("2,500 x 1,000", lambda: draw_regression(2500, 1000), pcr, 2, ncomp=10),
    _build_fit_job(
        "1,200 x 600", lambda: draw_regression(1200, 600), pcr, 2, ncomp=10, validation="CV"
    ),
    Job(
        name="cvsegments, 100,000 rows",
        inputs=dict,
        run=lambda _: pypls.cvsegments(100_000, 10),
        r_setup=LIBRARY,
        r="cvsegments(100000, 10)",
        get_actual=lambda segments: segments[0] + 1,
        r_expected="result[[1]]",
    ),
    _build_preprocess_job("msc"),
    _build_preprocess_job("stdize"),
]
