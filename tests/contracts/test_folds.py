"""Cross-validation shares computation between folds, and must equal a separate fit per fold."""

import numpy as np
import pytest

from pycaret_port import train, trainControl
from pyglmnet_port import cv_glmnet, glmnet
from pyleaps import cv_regsubsets, regsubsets
from pypls import pcr, plsr
from pyrstats import Surv, cv_glm, glm, sample, set_seed
from tests.support.models import FOLD_COUNT, assert_same, make_predictors, make_response

pytestmark = pytest.mark.filterwarnings("ignore")
SHAPES = {"small": (48, 4), "tall": (2400, 6), "wide": (32, 40)}


def draw_folds(row_count):
    """Return the folds that cv_glm draws after set_seed(7), to pass to the other functions."""
    set_seed(7)
    return sample(np.arange(row_count) % FOLD_COUNT, row_count)


def perturb_data(case, x, y, folds):
    first_fold = np.flatnonzero(folds == 0)
    if case == "means of 1e9":
        x[:, [0, -1]] += 1e9
    elif case == "1e10 in x":
        x[first_fold[0], 0] = 1e10
    elif case == "1e10 in y":
        y[first_fold[0]] = 1e10
    elif case == "1e10 in the first row":
        x[0, 0] = 1e10
    elif case == "one fold shifted by 1e5":
        x[first_fold, 0] += 1e5
    elif case == "constant in one fold":
        x[first_fold, 0] = 0.1
    elif case == "constant except in one fold":
        x[folds != 0, 1] = 0.1
    elif case == "duplicate":
        x[:, 2] = x[:, 1]
    elif case == "duplicate except in one fold":
        x[folds != 0, 2] = x[folds != 0, 1]
    elif case == "nearly dependent":
        x[:, 2] = x[:, 1] + 1e-5 * x[:, 2]


CASES = [
    "plain",
    "means of 1e9",
    "1e10 in x",
    "1e10 in y",
    "1e10 in the first row",
    "one fold shifted by 1e5",
    "constant in one fold",
    "constant except in one fold",
    "duplicate",
    "duplicate except in one fold",
    "nearly dependent",
]


@pytest.fixture(params=[(shape, case) for shape in SHAPES for case in CASES], ids="-".join)
def problem(request):
    def make_problem(kind="numbers"):
        shape, case = request.param
        x = make_predictors(*SHAPES[shape]).to_numpy(copy=True)
        y, folds = make_response(kind, x), draw_folds(len(x))
        perturb_data(case, x, y if kind in ("numbers", "several") else y.copy(), folds)
        return x, y, folds

    return make_problem


def list_fold_masks(folds):
    return [(folds != fold, folds == fold) for fold in range(FOLD_COUNT)]


@pytest.mark.parametrize(
    ("family", "kind"),
    [
        ("gaussian", "numbers"),
        ("mgaussian", "several"),
        ("binomial", "binary"),
        ("poisson", "counts"),
        ("multinomial", "classes"),
        ("cox", "survival"),
    ],
)
def test_cv_glmnet(problem, family, kind):
    x, y, folds = problem(kind)
    y = Surv(*y.T) if kind == "survival" else y
    settings = {"family": family, "alpha": 0.9, "lambda_": [0.3, 0.2, 0.1], "thresh": 1e-14}
    held_out = np.array(cv_glmnet(x, y, foldid=folds, keep=True, **settings).fit_preval)
    for train_mask, test_mask in list_fold_masks(folds):
        expected = glmnet(x[train_mask], y[train_mask], **settings).predict(x[test_mask])
        np.testing.assert_allclose(held_out[test_mask], expected, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("method", ["exhaustive", "forward"])
def test_cv_regsubsets(problem, method):
    x, y, folds = problem()
    errors = cv_regsubsets(x, y, foldid=folds, nvmax=3, method=method).fold_errors.to_numpy()
    for actual, (train_mask, test_mask) in zip(errors, list_fold_masks(folds), strict=True):
        predicted = regsubsets(x[train_mask], y[train_mask], nvmax=3, method=method).predict(
            x[test_mask]
        )
        expected = np.mean((np.array(predicted) - y[test_mask, None]) ** 2, axis=0)
        np.testing.assert_allclose(actual[1:], expected, rtol=1e-5)


@pytest.mark.parametrize("scale", [False, True])
@pytest.mark.parametrize("function", [pcr, plsr])
def test_components(problem, function, scale):
    x, y, folds = problem()
    segments = [np.flatnonzero(test_mask) for _, test_mask in list_fold_masks(folds)]
    settings = {"ncomp": 3, "scale": scale}
    fit = function(x, y, validation="CV", segments=segments, **settings)
    for train_mask, test_mask in list_fold_masks(folds):
        nonconstant_x = x[:, np.ptp(x[train_mask], axis=0) > 0]
        refit = function(nonconstant_x[train_mask], y[train_mask], **settings)
        expected = refit.predict(nonconstant_x[test_mask], ncomp=[1, 2, 3])
        assert_same([np.array(fit.validation.pred)[test_mask]], [np.array(expected)], 1e-5)


def compute_robust_error(observed, predicted):
    """Return a cost that is robust to one outlying prediction."""
    return np.mean(np.log(1e-3 + np.abs(observed - predicted)))


@pytest.mark.parametrize(("family", "kind"), [("gaussian", "numbers"), ("binomial", "binary")])
def test_cv_glm(problem, family, kind):
    x, y, folds = problem(kind)
    x = x[:, :4]
    expected = np.empty(len(y))
    for train_mask, test_mask in list_fold_masks(folds):
        expected[test_mask] = glm(x[train_mask], y[train_mask], family).predict(
            x[test_mask], type="response"
        )
    set_seed(7)
    actual = cv_glm(x, glm(x, y, family), compute_robust_error, FOLD_COUNT).delta[0]
    assert actual == pytest.approx(compute_robust_error(y, expected), rel=1e-5)


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        ("lm", None),
        ("leapForward", {"nvmax": [2]}),
        ("glmnet", {"alpha": [0.5], "lambda": [0.1]}),
        ("pcr", {"ncomp": [2]}),
    ],
)
def test_train(problem, method, grid):
    x, y, folds = problem()
    index = [np.flatnonzero(train_mask) for train_mask, _ in list_fold_masks(folds)]
    control = trainControl("cv", index=index, savePredictions=True)
    saved = train(x, y, method, trControl=control, tuneGrid=grid).pred
    held_out = saved.sort_values("rowIndex")["pred"].to_numpy()
    for train_mask, test_mask in list_fold_masks(folds):
        refit = train(
            x[train_mask], y[train_mask], method, trControl=trainControl("none"), tuneGrid=grid
        )
        assert_same([held_out[test_mask]], [np.array(refit.predict(x[test_mask]))], 1e-5)
