"""Benchmark other Python packages with the lambdas and accuracy of pyglmnet_port.

Each runs at the loosest tolerance at which its penalized objective matches that of pyglmnet_port.
"""

import functools
import os

import numpy as np
from joblib import Parallel, delayed
from scipy import sparse
lazy import glmnet
lazy import skglm
lazy from glmnet.paths.fastnet import FastNetControl
lazy from sklearn.linear_model import lasso_path

from benchmarks.job import Rival
from pyrstats.cross_validation.folds import draw_folds

_TOLERANCES = 10.0 ** -np.arange(1, 11)
# Relative to the null objective. pyglmnet_port converges to about this excess over the optimum.
_OBJECTIVE_TOLERANCE = 1e-6


def _standardize(x):
    """Sparse columns are only scaled; the rivals fit an intercept for them."""
    if sparse.issparse(x):
        mean = np.asarray(x.mean(axis=0)).ravel()
        scales = np.sqrt(np.asarray(x.multiply(x).mean(axis=0)).ravel() - mean**2)
        return sparse.csc_matrix(x.multiply(1 / scales)), scales
    centered = np.subtract(x, x.mean(axis=0), order="F")
    scales = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(x))
    centered /= scales
    return centered, scales


def _solve_with_sklearn(x, y, family, lambdas, tolerance):
    columns, scales = _standardize(x)
    beta = lasso_path(columns, y - y.mean(), alphas=lambdas, tol=tolerance, max_iter=10**5)[1]
    beta = beta / scales[:, None]
    return y.mean() - x.mean(axis=0) @ beta, beta


def _solve_with_skglm(x, y, family, lambdas, tolerance):
    columns, scales = _standardize(x)
    estimator_class = skglm.Lasso if family == "gaussian" else skglm.SparseLogisticRegression
    model, solutions = estimator_class(tol=tolerance, warm_start=True), []
    for value in lambdas:
        model.set_params(alpha=value).fit(columns, y)
        solutions.append(np.append(model.intercept_, model.coef_.ravel() / scales))
    solutions = np.array(solutions).T
    return solutions[0] - (0 if sparse.issparse(x) else x.mean(axis=0) @ solutions[1:]), solutions[
        1:
    ]


@functools.cache
def _import_adelie():
    """Import adelie and restore the CPU affinity, which its OpenMP sets to one core."""
    cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else None
    import adelie

    if cores:
        os.sched_setaffinity(0, cores)
    return adelie


def _solve_with_adelie(x, y, family, lambdas, tolerance):
    adelie = _import_adelie()
    columns, scales = _standardize(x)
    columns = adelie.matrix.sparse(columns) if sparse.issparse(x) else columns
    model = getattr(adelie.glm, family)(y=y)
    options = {"tol": tolerance, "early_exit": False, "progress_bar": False}
    state = adelie.grpnet(columns, model, lmda_path=lambdas, **options)
    beta = state.betas.toarray().T / scales[:, None]
    return state.intercepts - (0 if sparse.issparse(x) else x.mean(axis=0) @ beta), beta


def _solve_with_glmstar(x, y, family, lambdas, tolerance):
    estimator_class = {
        "gaussian": glmnet.GaussNet,
        "binomial": glmnet.LogNet,
        "poisson": glmnet.FishNet,
    }
    control = FastNetControl(thresh=tolerance)
    model = estimator_class[family](lambda_values=lambdas, control=control).fit(x, y)
    return model.intercepts_, model.coefs_.T


def _compute_objective(inputs, family, lambdas, intercepts, beta):
    eta, y = inputs.x @ beta + intercepts, inputs.y[:, None]
    if family == "gaussian":
        loss = (y - eta) ** 2 / 2
    else:
        loss = (np.logaddexp(0, eta) if family == "binomial" else np.exp(eta)) - y * eta
    return loss.mean(axis=0) + lambdas * (_standardize(inputs.x)[1] @ np.abs(beta))


def _is_accurate(family, inputs, result, rival_result):
    fit = getattr(result, "glmnet_fit", result)
    if rival_result[1].shape != fit.dim:
        return False
    objective = _compute_objective(
        inputs, family, fit.lambda_, fit.a0.to_numpy(), fit.beta.toarray()
    )
    tolerance = _OBJECTIVE_TOLERANCE * fit.nulldev / fit.nobs
    return bool(
        (
            _compute_objective(inputs, family, fit.lambda_, *rival_result) <= objective + tolerance
        ).all()
    )


def _prepare_solver(solver, family, cv, inputs, result):
    x, y, lambdas = inputs.x, inputs.y, getattr(result, "glmnet_fit", result).lambda_
    for tolerance in _TOLERANCES:
        solve = functools.partial(solver, family=family, lambdas=lambdas, tolerance=tolerance)
        if _is_accurate(family, inputs, result, solve(x, y)):
            break
    if not cv:
        return lambda: solve(x, y)
    folds = draw_folds(len(y), 10)

    def predict_fold(fold):
        intercepts, beta = solve(x[folds != fold], y[folds != fold])
        return x[folds == fold] @ beta + intercepts

    def cross_validate():
        Parallel(n_jobs=-1, prefer="threads")(delayed(predict_fold)(fold) for fold in range(10))
        return solve(x, y)

    return cross_validate


_SOLVERS = [
    ("scikit-learn", "sklearn", _solve_with_sklearn, ["gaussian"]),
    ("skglm", "skglm", _solve_with_skglm, ["gaussian", "binomial"]),
    ("adelie", "adelie", _solve_with_adelie, ["gaussian", "binomial", "poisson"]),
    ("glmstar", "glmnet", _solve_with_glmstar, ["gaussian", "binomial", "poisson"]),
]


def build_rivals(family, is_sparse, cv):
    """Return the rivals for a lasso path or its cross-validation.

    `lasso_path` cannot center sparse columns, and skglm would take minutes over the folds.
    """
    return [
        Rival(
            name,
            module,
            functools.partial(_prepare_solver, solver, family, cv),
            functools.partial(_is_accurate, family),
        )
        for name, module, solver, families in _SOLVERS
        if family in families and not (is_sparse and module == "sklearn")
        if not (cv and module == "skglm")
    ]


CROSS_PRODUCTS = Rival(
    "X'X alone", "numpy", lambda inputs, result: lambda: inputs.x.T @ inputs.x, lambda *_: True
)
