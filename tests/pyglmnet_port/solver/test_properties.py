"""Properties of the solutions that hold independently of R."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from pyglmnet_port import Surv, coef, cv_glmnet, glmnet, predict
from pyglmnet_port.fitting import dense_storage, measures, problem
from pyglmnet_port.fitting.families import cox, gaussian
from pyrstats.models.solver.concordance import compute_concordance
from pyrstats.runtime import vector_math
from tests.support import glmnet_oracles
from tests.support.glmnet_data import (
    FOLDS,
    MODELS,
    STRICT_CONTROL,
    WEIGHTS,
    N,
    P,
    X,
    Y,
    get_offset,
    stack_coefficients,
    subset_model,
)
from tests.support.reference import assert_close

SEEDS = st.integers(0, 2**32 - 1)
LAMBDAS = [0.1, 0.02]


def fit_to_convergence(x, **arguments):
    return stack_coefficients(coef(glmnet(x, lambda_=LAMBDAS, control=STRICT_CONTROL, **arguments)))


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=4)
@given(seed=SEEDS)
def test_optimality(model, seed):
    rng = np.random.default_rng(seed)
    alpha, factor = rng.choice([0, 0.4, 1]), rng.uniform(0.2, 2, P) * (np.arange(P) != 2)
    lower, upper = -rng.choice([0, 0.05, np.inf], P), rng.choice([0.1, 0.3, np.inf], P)
    arguments, offset = MODELS[model] | {"alpha": alpha}, get_offset(model)
    fit = glmnet(
        sparse.csc_array(X) if rng.random() < 0.5 else X,
        weights=WEIGHTS,
        offset=offset,
        lambda_=0.03,
        standardize=False,
        penalty_factor=factor,
        lower_limits=lower,
        upper_limits=upper,
        control=STRICT_CONTROL,
        **arguments,
    )
    beta = stack_coefficients(coef(fit))[:, -P:, 0].T
    eta = predict(fit, X, newoffset=offset).to_numpy().reshape(N, -1)
    eta_gradient = glmnet_oracles.compute_loglik_gradient(arguments, WEIGHTS, eta)
    # As R documents, the gaussian family's ridge penalty acts on a standardized y.
    y_sd = np.sqrt(np.cov(Y - get_offset("gaussian"), aweights=WEIGHTS, ddof=0))
    penalty = 0.03 * factor / factor.mean()
    l2_penalty = penalty * (1 - alpha) / (y_sd if fit.family == "gaussian" else 1)
    for j, gradient in enumerate(X.T @ eta_gradient):
        limits = lower[j], upper[j]
        step = glmnet_oracles.take_proximal_step(
            beta[j], gradient, penalty[j] * alpha, l2_penalty[j], limits, fit.grouped
        )
        np.testing.assert_allclose(step, beta[j], atol=1e-6)
    np.testing.assert_allclose(eta_gradient.sum(axis=0), 0, atol=1e-6)
    assert beta.any()


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=3)
@given(seed=SEEDS)
def test_invariance_to_permutation_and_scale(model, seed):
    rng = np.random.default_rng(seed)
    rows, columns = rng.permutation(N), rng.permutation(P)
    scale = 10.0 ** rng.integers(-150, 149, P)
    actual = fit_to_convergence((X * scale)[rows][:, columns], **subset_model(model, rows))
    expected = fit_to_convergence(X, **MODELS[model])[:, -P:][:, columns]
    assert_close(actual[:, -P:] * scale[columns, None], expected, 1e-6)


@pytest.mark.parametrize("model", [model for model in MODELS if model != "efron"])
@settings(max_examples=3)
@given(seed=SEEDS)
def test_integer_weights_equal_repeated_rows(model, seed):
    weights = np.random.default_rng(seed).integers(0, 4, N)
    rows = np.repeat(np.arange(N), weights)
    expected = fit_to_convergence(X[rows], **subset_model(model, rows))
    assert_close(fit_to_convergence(X, weights=weights, **MODELS[model]), expected, 1e-6)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csc_array])
def test_slopes_are_invariant_to_large_column_means(model, storage):
    shifted = X + [1e9, 0, 0, -1e9, 0, 0]  # noqa: RUF005
    expected = fit_to_convergence(shifted - [1e9, 0, 0, -1e9, 0, 0], **MODELS[model])[:, -P:]
    assert_close(fit_to_convergence(storage(shifted), **MODELS[model])[:, -P:], expected, 1e-6)


@pytest.mark.parametrize("model", MODELS)
def test_memory_layouts_agree_and_are_not_modified(model):
    expected = stack_coefficients(coef(glmnet(X.copy(), nlambda=10, **MODELS[model])))
    read_only = np.asfortranarray(X)
    read_only.flags.writeable = False
    strided = np.repeat(X, 2, axis=1)[:, ::2]
    for x in (read_only, np.ascontiguousarray(X), strided, pd.DataFrame(X), sparse.coo_array(X)):
        original = x.copy()
        assert_close(
            stack_coefficients(coef(glmnet(x, nlambda=10, **MODELS[model]))), expected, 1e-10
        )
        assert (x != original).sum().sum() == 0


def build_ill_conditioned_x():
    """Return X with a column that is constant outside one fold, and a column with an outlier."""
    x = np.column_stack([X, np.where(FOLDS == 1, Y, 0.1), X[::-1, 0]])
    x[2, -1] = 1e10
    return x


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_folds_equal_refits(model, storage):
    x, offset = build_ill_conditioned_x(), get_offset(model)
    options = {"nlambda": 8, "lambda_min_ratio": 0.05}
    cv = cv_glmnet(
        storage(x),
        weights=WEIGHTS,
        offset=offset,
        foldid=FOLDS,
        keep=True,
        **options,
        **MODELS[model],
    )
    for fold in range(4):
        is_test, is_training = np.equal(FOLDS, fold), np.not_equal(FOLDS, fold)
        fit = glmnet(
            x[is_training],
            weights=WEIGHTS[is_training],
            offset=offset[is_training],
            **options,
            **subset_model(model, is_training),
        )
        expected = predict(fit, x[is_test], s=cv.glmnet_fit.lambda_, newoffset=offset[is_test])
        np.testing.assert_allclose(cv.fit_preval[is_test], expected, rtol=1e-8, atol=1e-8)


@pytest.mark.parametrize("noise", [1, 1e-7])
@pytest.mark.parametrize("storage", [np.asarray, sparse.csr_array])
def test_errors_from_moments_equal_those_from_rows(noise, storage):
    x, y = build_ill_conditioned_x(), X[:, 0] + noise * Y
    options = {"weights": WEIGHTS, "foldid": FOLDS, "lambda_": [0.5, 0.01, 0], "thresh": 1e-24}
    from_rows = cv_glmnet(storage(x), y, keep=True, **options)
    np.testing.assert_allclose(cv_glmnet(storage(x), y, **options).cvm, from_rows.cvm, rtol=1e-7)


def draw_regression_data(n, p, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.standard_normal((n, p)) * rng.uniform(0.1, 5, p) + rng.normal(0, 3, p)
    return x, (x[:, :5] / x[:, :5].std(axis=0)).sum(axis=1) + rng.standard_normal(n)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "multinomial", "mgaussian"])
def test_sketch_does_not_change_iterates(family, monkeypatch):
    x, y = draw_regression_data(50, 700)
    x[3, ::7] *= 300
    y = {"gaussian": y, "mgaussian": np.column_stack([y, y**2])}.get(family, y > np.median(y))
    sketched = glmnet(x, y, family, alpha=0.05, nlambda=30)
    monkeypatch.setattr(dense_storage, "_MIN_COLUMNS_TO_SKETCH", np.inf)
    unsketched = glmnet(x, y, family, alpha=0.05, nlambda=30)
    assert sketched.npasses == unsketched.npasses
    assert (sketched.path.coefficients == unsketched.path.coefficients).all()
    assert unsketched.df.max() > 2 * len(x)  # so the path buffer had to grow as well


@pytest.mark.parametrize("outlier", [1, 1e10])
def test_rounded_storage_preserves_ridge_precision(outlier, monkeypatch):
    x, y = draw_regression_data(40, 400)
    x[0, 1], x[:, 2], x[4:, 3] = outlier, 7.0, 1.0
    folds = np.arange(40) // 4
    exact = cv_glmnet(x, y, alpha=0, foldid=folds)
    monkeypatch.setattr(problem, "_MIN_ENTRIES_TO_INTERLEAVE", 0)
    monkeypatch.setattr(problem, "_MIN_ENTRIES_TO_ROUND", 0)
    rounded = cv_glmnet(x, y, alpha=0, foldid=folds)
    np.testing.assert_allclose(rounded.cvm, exact.cvm, rtol=1e-9)
    assert_close(coef(rounded.glmnet_fit), coef(exact.glmnet_fit), 1e-9)
    assert (rounded.cvm != exact.cvm).any()


@pytest.mark.parametrize("p", [41, 42, 43, 44])
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": np.arange(30) % 4, "exclude": [0, 5, 40]},
        {"offset": np.linspace(0, 1, 30)},
        {"type_gaussian": "naive"},
        {"family": "poisson"},
    ],
    ids=lambda options: " ".join(options),
)
def test_interleaved_storage_does_not_change_iterates(p, options, monkeypatch):
    x, y = draw_regression_data(30, p)
    x[:, 7] += 1e6
    monkeypatch.setattr(gaussian, "_SMALL_GRAM_COLUMNS", 0)
    exact = glmnet(x, np.abs(y).round(), alpha=0, **options)
    # First interleaved, and then rounded as well.
    for threshold_name, tolerance in [
        ("_MIN_ENTRIES_TO_INTERLEAVE", 1e-10),
        ("_MIN_ENTRIES_TO_ROUND", 1e-9),
    ]:
        monkeypatch.setattr(problem, threshold_name, 0)
        fit = glmnet(x, np.abs(y).round(), alpha=0, **options)
        assert fit.npasses == exact.npasses
        assert_close(fit.beta.toarray(), exact.beta.toarray(), tolerance)
    assert (fit.dev_ratio != exact.dev_ratio).any()


def test_ridge_with_limits_is_never_rounded(monkeypatch):
    x, y = draw_regression_data(30, 90)
    exact = glmnet(x, y, alpha=0, lower_limits=0, upper_limits=1e-3)
    monkeypatch.setattr(problem, "_MIN_ENTRIES_TO_INTERLEAVE", 0)
    monkeypatch.setattr(problem, "_MIN_ENTRIES_TO_ROUND", 0)
    assert (glmnet(x, y, alpha=0, lower_limits=0, upper_limits=1e-3).beta != exact.beta).nnz == 0


def test_rows_and_cross_products_agree(monkeypatch):
    x, y = draw_regression_data(2400, 8)
    folds = np.random.default_rng(1).integers(0, 5, len(y))
    expected = cv_glmnet(x, y, foldid=folds, keep=True)
    monkeypatch.setattr(gaussian, "_SMALL_GRAM_COLUMNS", 0)
    monkeypatch.setattr(gaussian, "_MAX_COLUMNS_PER_LAMBDA", 0)
    for layout in (x, np.asfortranarray(x)):
        from_rows = cv_glmnet(layout, y, foldid=folds, keep=True)
        assert_close(from_rows.fit_preval, expected.fit_preval, 1e-11)
        assert_close(from_rows.cvsd, expected.cvsd, 1e-10)


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_results_are_identical_across_thread_counts(family):
    x, y = draw_regression_data(5000, 220)
    y = y if family == "gaussian" else y > np.median(y)
    options = {"family": family, "foldid": np.arange(5000) % 3, "nlambda": 5}
    serial, threaded = (cv_glmnet(x, y, n_jobs=count, **options) for count in (1, 3))
    assert (serial.cvm == threaded.cvm).all()
    assert coef(serial).equals(coef(threaded))


def test_formula_equals_matrix():
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(y=Y, w=WEIGHTS, fold=FOLDS)
    frame.loc[5, "a"] = np.nan
    rows = np.arange(N) != 5
    formula = "y ~ a + b + c + d + e + offset(f)"
    actual = cv_glmnet(formula, data=frame, weights="w", foldid="fold")
    row_arguments = {"weights": WEIGHTS, "offset": X[:, 5], "foldid": FOLDS}
    expected = cv_glmnet(X[rows, :5], Y[rows], **{k: v[rows] for k, v in row_arguments.items()})
    assert_close(actual.cvm, expected.cvm, 1e-12)
    predicted = predict(actual, frame.iloc[:, ::-1])
    assert np.isnan(predicted[5])
    assert_close(predicted[rows], predict(expected, X[rows, :5], newoffset=X[rows, 5]), 1e-12)
    exact = coef(actual, s=0.0123, exact=True, data=frame, weights="w")
    assert_close(exact, coef(actual, s=0.0123), 1e-3)


@given(seed=SEEDS)
def test_survival_sums_against_all_pairs(seed):
    rng = np.random.default_rng(seed)
    stop, weights = rng.integers(1, 8, 40), rng.uniform(0.5, 2, 40)
    start = np.floor(stop * rng.random(40) * rng.integers(0, 2, 40))
    y = np.column_stack([start, stop, rng.random(40) < 0.7, rng.integers(0, 2, 40)])
    eta = rng.integers(0, 6, (2, 40)) / 2
    assert_close(
        compute_concordance(y, weights, eta)[0],
        glmnet_oracles.compute_concordance(y, weights, eta[0]),
    )
    times, y[:, 3] = Surv(*y[:, :3].T), 0
    for ties in ("breslow", "efron"):
        first, second = (
            glmnet_oracles.compute_partial_loglik(times, weights, row, ties) for row in eta
        )
        assert_close(np.diff(cox.compute_cox_deviance(y, weights, eta, ties)), 2 * (first - second))


@given(seed=SEEDS)
def test_auc_against_all_pairs(seed):
    rng = np.random.default_rng(seed)
    proportion, weights, eta = rng.random(30), rng.random(30), rng.integers(0, 5, 30)
    outcome = problem.Outcome(np.column_stack([1 - proportion, proportion]), weights)
    pairs = np.outer(proportion * weights, (1 - proportion) * weights)
    expected = (pairs * (np.sign(eta[:, None] - eta) + 1) / 2).sum() / pairs.sum()
    assert_close(measures.compute_auc(outcome, eta[None, None]), expected, 1e-12)


@settings(max_examples=300)
@given(st.floats(-700, 700))
def test_exp_and_log_are_accurate(x):
    assert vector_math.exp(x) == pytest.approx(np.exp(x), rel=5e-16, abs=0)
    assert vector_math.log(np.exp(x)) == pytest.approx(np.log(np.exp(x)), rel=5e-16, abs=0)


@pytest.mark.parametrize("measure", ["mse", "mae", "deviance", "auc"])
def test_largest_lambda_is_selected_among_null_models(measure):
    rng = np.random.default_rng(0)
    for n in range(100, 112):
        x = rng.normal(size=(n, 3))
        y, weights = rng.random(n) < 0.4, rng.random(n)
        options = {"lambda_": range(1, 12), "type_measure": measure, "foldid": np.arange(n) % 6}
        cv = cv_glmnet(x, y, weights, family="binomial", **options)
        assert cv.lambda_min == 11
        assert measure != "auc" or not cv.cvsd.any()
