"""Invalid input, edge cases, and the cases in which R's result is incorrect."""

import _thread
import pickle
import signal
import threading

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from pyglmnet_port import Surv, coef, cv_glmnet, glmnet, glmnet_control, predict, stratifySurv
from pyrstats import gaussian, model_matrix, poisson
from tests.support import glmnet_oracles
from tests.support.glmnet_data import (
    COUNTS,
    FOLDS,
    MODELS,
    OFFSETS,
    STATUS,
    TIME,
    N,
    X,
    Y,
    get_offset,
)
from tests.support.reference import assert_close, load_r_data


def build_x_with(value):
    x = X.copy()
    x[7, 1] = value
    return x


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": build_x_with(np.inf)}, "Inf at row position 7 of column 'V2'"),
        ({"x": build_x_with(np.nan), **MODELS["binomial"]}, "NA at row position 7 of column 'V2'"),
        ({"x": sparse.csc_array(build_x_with(np.inf))}, "Inf"),
        ({"x": build_x_with(1e200)}, "'V2' are too large"),
        ({"x": X * 1e-170}, "'V1' are too large or too small"),
        ({"x": X[:0], "y": Y[:0]}, "no rows"),
        ({"x": np.ones((N, 2))}, "every column of x is constant"),
        ({"y": Y[1:]}, "89 values"),
        ({"y": np.ones(N)}, "y is constant"),
        ({"y": np.ones(N), "family": "poisson"}, "y is constant"),
        ({"y": np.ones(N), "family": "binomial"}, "y is constant"),
        ({"y": np.arange(N) == 0, "family": "binomial"}, "'TRUE' of y has 1 training row"),
        ({"y": np.arange(N) % 3, "family": "binomial"}, "3 classes"),
        ({"y": OFFSETS}, "mgaussian"),
        ({"y": Surv(TIME, 0 * TIME), "family": "cox"}, "no events"),
        ({"family": "binomial"}, "must contain class labels"),
        ({"family": "poisson"}, "counts cannot be negative"),
        ({"family": "cox"}, "must be Surv"),
        ({"family": "gausian"}, "Did you mean 'gaussian'"),
        ({"weights": -np.ones(N)}, "weights must not be negative"),
        ({"offset": OFFSETS}, "offset needs 1 column"),
        ({"alpha": 1.5}, "alpha must be at most 1"),
        ({"lambda_": [1, -1]}, "lambda_ must not be negative"),
        ({"exclude": [-1]}, "exclude must not be negative"),
        ({"penalty_factor": [1, 2]}, "2 values, but x has 6"),
        ({"penalty_factor": {"V1": -1}}, "penalty_factor must not be negative"),
        ({"lower_limits": 0.1}, "lower_limits must not be above 0"),
        ({"control": {"tresh": 1}}, "Did you mean 'thresh'"),
        ({"control": {"thresh": 1e-9}, "thresh": 1e-8}, "as an argument but"),
        ({"cox_ties": "efron"}, 'only to family="cox"'),
        ({"maxp": 3}, "relax=True"),
        ({"lambda_": [0.01, 0], "maxit": 1}, "no convergence within maxit=1"),
    ],
)
@pytest.mark.parametrize("function", [glmnet, cv_glmnet])
def test_invalid_arguments_raise(function, arguments, message):
    with pytest.raises(ValueError, match=message):
        function(**{"x": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"alpa": 1}, "Did you mean 'alpha'"),
        ({"nfolds": 2}, "nfolds must be at least 3"),
        ({"foldid": FOLDS % 2}, "at least 3 folds"),
        ({"foldid": FOLDS[1:]}, "one label for each of 90 rows"),
        ({"type_measure": "auc"}, "for the gaussian family"),
        ({"lambda_": 1}, "at least 2 values"),
        ({"gamma": 0.5}, "relax=True"),
        ({"x": pd.DataFrame(X), "foldid": pd.Series(FOLDS)[::-1]}, "indexes of x and foldid"),
    ],
)
def test_invalid_cv_arguments_raise(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        cv_glmnet(**{"x": X, "y": Y, **arguments})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "newx is missing"),
        ({"newx": X}, "newoffset is needed"),
        ({"newx": X, "newoffset": Y[1:]}, "89 rows"),
        ({"newx": X, "newoffset": Y, "type": "class"}, "binomial"),
        ({"s": "lambda.min"}, "needs the result of cv_glmnet"),
        ({"s": -1}, "at least 0"),
        ({"gamma": 0.5}, "relax=True"),
        ({"s": 0.1, "exact": True, "x": X, "y": Y}, "pass offset"),
        ({"s": 0.1, "exact": True, "x": X[1:], "y": Y[1:], "offset": TIME[1:]}, "90 x 6"),
        ({"exact": True, "alpha": 1}, "not 'alpha'"),
        ({"typ": "link"}, "unexpected argument 'typ'"),
    ],
)
def test_invalid_predict_arguments_raise(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        predict(glmnet(X, Y, offset=OFFSETS[:, 0]), **arguments)


def test_invalid_survival_times_raise():
    with pytest.raises(ValueError, match="event must hold 0 and 1"):
        Surv([1, 2], [0, 3])
    with pytest.raises(ValueError, match="after its start, unlike position 1"):
        Surv([0, 2], [1, 2], [1, 1])
    with pytest.raises(ValueError, match="strata has 1 values"):
        stratifySurv(Surv([1, 2]), ["a"])


@pytest.mark.parametrize("model", MODELS)
def test_truncated_path_warns_and_sets_jerr(model):
    full_fit = glmnet(X, **MODELS[model])
    with pytest.warns(UserWarning, match="no convergence within maxit=30"):
        fit = glmnet(X, maxit=30, **MODELS[model])
    assert fit.jerr == -len(fit.df) - 1
    with pytest.warns(UserWarning, match="pmax=2"):
        fit = glmnet(X, pmax=2, **MODELS[model])
    assert fit.jerr == -10_001 - len(fit.df)
    assert (fit.df == full_fit.df[: len(fit.df)]).all()


def test_separation_and_small_folds_warn():
    with pytest.warns(UserWarning, match="perfectly separated"):
        glmnet(X + OFFSETS[:, :1], X[:, 0] + OFFSETS[:, 0] > 0, "binomial", lambda_=0)
    with pytest.warns(UserWarning, match="under 3 rows per fold"):
        assert np.isfinite(cv_glmnet(X[:3], Y[:3]).cvsd).all()
    with pytest.warns(UserWarning, match='in place of "auc"'):
        assert cv_glmnet(X, type_measure="auc", **MODELS["binomial"]).type_measure == "deviance"


def test_single_column_equals_soft_threshold():
    covariance = np.cov(X[:, 0], Y, ddof=0)[0, 1] / X[:, 0].std()
    assert_close(coef(glmnet(X[:, :1], Y, lambda_=0.2))["V1"], (covariance - 0.2) / X[:, 0].std())


def test_fold_labels_may_be_arbitrary():
    expected = cv_glmnet(X, Y, foldid=FOLDS).cvm
    for labels in (FOLDS * 7 + 3, np.array(list("abcd"))[FOLDS]):
        assert (cv_glmnet(X, Y, foldid=labels).cvm == expected).all()


def test_control_scope_is_call_or_process():
    point_count = len(glmnet(X, Y).df)
    assert len(glmnet(X, Y, lower_limits=0, control={"fdev": 0}).df) == 100
    assert len(glmnet(X, Y).df) == point_count
    try:
        assert glmnet_control(fdev=0).fdev == 0
        assert len(glmnet(X, Y).df) == 100
    finally:
        glmnet_control(factory=True)
    assert len(glmnet(X, Y).df) == point_count < 100


def test_progress_bar_does_not_change_results(capsys):
    traced = cv_glmnet(X, Y, foldid=FOLDS, trace_it=True)
    assert "100%" in capsys.readouterr().err
    assert (traced.cvm == cv_glmnet(X, Y, foldid=FOLDS).cvm).all()


@pytest.mark.parametrize("model", MODELS)
def test_unpickled_fit_predicts(model):
    offset = get_offset(model)
    cv = cv_glmnet(X, offset=offset, relax=True, keep=True, nfolds=3, nlambda=5, **MODELS[model])
    restored = pickle.loads(pickle.dumps(cv))
    assert str(restored) == str(cv)
    assert predict(restored, X, newoffset=offset).equals(predict(cv, X, newoffset=offset))
    assert "<table" in restored._repr_html_()


def test_keyboard_interrupt_stops_a_fit():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((200, 1)) + 1e-4 * rng.standard_normal((200, 600))
    glmnet(x, x[:, 0], lambda_=1)
    # A process that a shell started in the background ignores Ctrl-C.
    previous_handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.2, _thread.interrupt_main).start()
    with pytest.raises(KeyboardInterrupt):
        glmnet(x, rng.standard_normal(200), lambda_=0, thresh=1e-300, maxit=10**9)
    signal.signal(signal.SIGINT, previous_handler)
    assert glmnet(X, Y).df[-1] == 6


def test_short_paths_start_at_lambda_max():
    lambda_max = glmnet(X, Y).lambda_[0]
    assert [glmnet(X, Y, nlambda=count).lambda_[0] for count in (1, 2)] == [lambda_max, lambda_max]


@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("model", ["gaussian", "poisson"])
def test_column_constant_on_weighted_rows_is_excluded(model, storage):
    x = np.column_stack([X, np.where(FOLDS == 0, Y, 0.1)])
    fit = glmnet(storage(x), weights=FOLDS / 7, lambda_=0, **MODELS[model])
    assert coef(fit)["V7"] == 0


def test_huge_scales_still_start_from_the_null_model():
    assert glmnet(X * 1e40, Y, standardize=False).df[0] == 0


@pytest.mark.parametrize("ties", ["breslow", "efron"])
def test_cox_does_not_depend_on_column_means(ties):
    veteran = load_r_data("veteran")
    x = model_matrix("~ trt + celltype + karno + diagtime + age + prior", veteran).iloc[:, 1:]
    y = Surv(veteran["time"], veteran["status"])
    fit = glmnet(x, y, "cox", cox_ties=ties)
    for shift in (3, 50):
        shifted_fit = glmnet(x + shift * x.std(), y, "cox", cox_ties=ties)
        assert (
            np.abs(coef(shifted_fit, s=fit.lambda_) - coef(fit, s=fit.lambda_)).max().max() < 0.03
        )
        assert_close(predict(shifted_fit, x, s=0.05), x @ coef(shifted_fit, s=0.05))


def test_wide_efron_fits_reach_the_optimum():
    rng = np.random.default_rng(0)
    x = rng.standard_normal((40, 70))
    arguments = {"y": Surv(np.ceil(5 * rng.exponential(np.exp(-x[:, 0])))), "family": "cox"}
    fit = glmnet(x, cox_ties="efron", standardize=False, **arguments)
    eta = predict(fit, x).to_numpy()[:, -1:]
    gradient = x.T @ glmnet_oracles.compute_loglik_gradient(
        arguments | {"cox_ties": "efron"}, np.ones(40), eta
    )
    assert np.abs(gradient).max() < fit.lambda_[-1] + 0.006


def test_cox_cv_uses_ties_method_and_offset():
    y, offset = Surv(TIME, STATUS), OFFSETS[:, 0]
    options = {"family": "cox", "cox_ties": "efron", "offset": offset, "foldid": FOLDS}
    cv = cv_glmnet(X, y, lambda_=[20, 10], grouped=False, keep=True, **options)
    assert_close(cv.fit_preval["s0"], offset)
    loglik_differences = []
    for is_held_out in (np.equal(FOLDS, fold) for fold in range(4)):
        ones = np.ones(is_held_out.sum())
        loglik = glmnet_oracles.compute_partial_loglik(
            y[is_held_out], ones, offset[is_held_out], "efron"
        )
        tie_counts = np.unique(TIME[is_held_out & STATUS], return_counts=True)[1]
        loglik_differences.append(
            -sum(np.log(np.arange(1, count + 1)).sum() for count in tie_counts) - loglik
        )
    assert_close(cv.cvm[0], 2 * sum(loglik_differences) / N)


def test_grouped_nonzero_count_excludes_intercept():
    cv = cv_glmnet(X, **MODELS["mgaussian"])
    assert cv.nzero.iloc[[0, -1]].tolist() == [0, 6]
    assert predict(cv, s=1e9, type="nonzero").tolist() == []


def test_null_deviance_without_intercept_is_uncentered():
    fit = glmnet(X, intercept=False, **MODELS["mgaussian"])
    y = MODELS["mgaussian"]["y"]
    errors = y - predict(fit, X, s=fit.lambda_[-1]).to_numpy()
    assert_close([fit.nulldev, fit.deviance()[-1]], [(y**2).sum(), (errors**2).sum()])


@pytest.mark.parametrize(("family", "y"), [(gaussian(), Y), (poisson(), COUNTS)])
def test_family_objects_respect_dfmax(family, y):
    assert glmnet(X, y, family, dfmax=2).df[:-1].max() <= 2


def test_wide_cox_path_has_increasing_deviance_ratio():
    x = np.column_stack([X, np.random.default_rng(0).standard_normal((N, 600))])
    fit = glmnet(x, Surv(np.exp(-Y)), "cox")
    assert len(fit.df) == 100
    assert (np.diff(np.append(fit.dev_ratio, 1)) > 0).all()


def test_zero_weight_rows_count_toward_class_size_as_in_r():
    y, weights = np.arange(N) < 3, np.r_[0, 0, np.full(N - 2, 2)]
    options = {"family": "binomial", "lambda_": 0.02}
    with pytest.warns(UserWarning, match="only [12] rows"):
        weighted = glmnet(X, y, weights=weights, **options)
        repeated = glmnet(X.repeat(weights, axis=0), y.repeat(weights), **options)
    np.testing.assert_allclose(weighted.coef(), repeated.coef(), rtol=1e-8)
    with pytest.raises(ValueError, match="almost no weight"):
        glmnet(X, y, weights=1.0 * ~y, **options)
