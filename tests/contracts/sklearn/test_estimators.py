"""The estimators match the R-style functions, also in pipelines and grid searches."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.base import clone
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import Lasso, LinearRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, TimeSeriesSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from pyglmnet_port import cv_glmnet, glmnet
from pyglmnet_port.sklearn import (
    GlmnetClassifier,
    GlmnetClassifierCV,
    GlmnetRegressor,
    GlmnetRegressorCV,
)
from pyleaps import cv_regsubsets, regsubsets
from pyleaps.sklearn import SubsetRegressor, SubsetRegressorCV
from pypls import RMSEP, pcr, plsr, selectNcomp
from pypls.sklearn import PcrRegressor, PcrRegressorCV, PlsRegressor, PlsRegressorCV
from pyrstats import datasets, lm, model_matrix, na_omit, poisson, runif, set_seed
from pyrstats.sklearn import FormulaTransformer
from tests.support.reference import assert_close, load_r_data

HITTERS = na_omit(datasets.load("Hitters"))
X, Y = model_matrix("Salary ~ .", HITTERS).iloc[:, 1:], HITTERS["Salary"]
WEIGHTS = 1.0 + np.arange(len(Y)) % 3
TWO_RESPONSES = np.column_stack([Y, np.sqrt(Y)])
CROSS_VALIDATED = [GlmnetRegressorCV(), SubsetRegressorCV("1se", nvmax=None), PlsRegressorCV()]


@pytest.mark.parametrize(
    ("y", "options"),
    [
        (Y, {"alpha": 0.5, "penalty_factor": {"Hits": 0}, "exclude": ["Walks"]}),
        (Y, {"standardize": False, "intercept": False, "lower_limits": 0}),
        (Y.round(), {"family": "poisson"}),
        (Y.round(), {"family": poisson(link="sqrt")}),
        (TWO_RESPONSES, {"family": "mgaussian"}),
    ],
)
def test_glmnet_regressor(y, options):
    actual = GlmnetRegressor(lambda_=3, **options).fit(X, y, WEIGHTS)
    fit = glmnet(X, y, weights=WEIGHTS, lambda_=3, **options)
    assert np.count_nonzero(actual.coef_) > 2
    assert_close(actual.predict(X), fit.predict(X, type="response"))


def test_dense_and_sparse_lasso_match_scikit_learn():
    x = (X / X.std()).to_numpy()
    expected = Lasso(alpha=10, tol=1e-12, max_iter=100_000).fit(x, Y)
    frame = pd.DataFrame(x, X.index, X.columns).astype(pd.SparseDtype(float, 0))
    for features in (x, sparse.csr_array(x), frame):
        actual = GlmnetRegressor(lambda_=10, standardize=False, thresh=1e-20).fit(features, Y)
        assert_close(actual.coef_, expected.coef_, 1e-6)
        assert_close(actual.predict(features), expected.predict(x), 1e-6)


@pytest.mark.parametrize("labels", [["a", "B", "c"], ["a", "B", "B"], [10, 9, 9]])
def test_classifier_orders_its_classes_as_scikit_learn_does(labels):
    iris = load_r_data("iris")
    x, y = iris.iloc[:, :4], np.array(labels)[iris["Species"].cat.codes]
    actual = GlmnetClassifier(lambda_=0.02, thresh=1e-20).fit(x, y)
    family = "binomial" if len(set(labels)) == 2 else "multinomial"
    fit = glmnet(x, y, family, lambda_=0.02, thresh=1e-20)
    assert actual.classes_.tolist() == sorted(set(labels))
    assert actual.predict(x).tolist() == fit.predict(x, type="class").tolist()
    expected = fit.predict(x, type="response")
    expected = expected.to_frame(fit.classnames[1]) if family == "binomial" else expected
    probabilities = pd.DataFrame(actual.predict_proba(x), columns=actual.classes_.astype(str))
    assert_close(probabilities[expected.columns], expected, 1e-6)


@pytest.mark.parametrize("options", [{}, {"relax": True}, {"type_measure": "mae", "alpha": 0}])
@pytest.mark.parametrize("s", ["lambda.min", "lambda.1se"])
def test_random_state_gives_the_folds_of_set_seed(s, options):
    actual = GlmnetRegressorCV(s=s, cv=5, random_state=3, **options).fit(X, Y)
    set_seed(3)
    cv = cv_glmnet(X, Y, nfolds=5, **options)
    assert str(actual.model_.coef(s)) == str(cv.coef(s))
    assert_close(actual.predict(X), cv.predict(X, s))


def test_cross_validated_classifier():
    y = Y.gt(500)
    actual = GlmnetClassifierCV(random_state=1, type_measure="auc").fit(X, y)
    set_seed(1)
    cv = cv_glmnet(X, y, family="binomial", type_measure="auc")
    assert actual.s_ == cv.lambda_1se
    assert_close(actual.predict_proba(X)[:, 1], cv.predict(X, type="response"))


@pytest.mark.parametrize(("size", "id"), [(3, 3), (40, 19), ("bic", 6), ("cp", 10), ("adjr2", 11)])
def test_subset_regressor_matches_regsubsets(size, id):
    actual, fit = SubsetRegressor(size).fit(X, Y), regsubsets(X, Y, nvmax=None)
    assert actual.get_feature_names_out().tolist() == fit.coef(id).index[1:].tolist()
    assert_close(actual.predict(X), fit.predict(X, id))
    selector = make_pipeline(SubsetRegressor(size), StandardScaler(), LinearRegression()).fit(X, Y)
    assert_close(selector.predict(X), actual.predict(X))


def test_subset_options():
    options = {"method": "forward", "force_in": ["Errors"], "force_out": [1], "intercept": False}
    actual = SubsetRegressor(4, **options).fit(X, Y, WEIGHTS)
    assert_close(actual.predict(X), regsubsets(X, Y, WEIGHTS, nvmax=4, **options).predict(X, 3))


@pytest.mark.parametrize("estimator", [GlmnetRegressor, SubsetRegressor])
def test_weights_may_be_a_series_or_one_number(estimator):
    def fit_slopes(weights):
        return estimator().fit(X, Y, weights).coef_

    assert_close(fit_slopes(pd.Series(WEIGHTS, X.index)), fit_slopes(WEIGHTS))
    assert_close(fit_slopes(2), fit_slopes(None))


def test_cross_validated_subsets():
    actual = SubsetRegressorCV(nvmax=None, random_state=2).fit(X, Y, WEIGHTS)
    set_seed(2)
    cv = cv_regsubsets(X, Y, WEIGHTS)
    assert actual.size_ == cv.size_min
    assert_close(actual.predict(X), cv.predict(X))
    with pytest.warns(UserWarning, match="lowest at nvmax=2"):
        SubsetRegressorCV(nvmax=2, random_state=2).fit(X, Y)


@pytest.mark.parametrize("y", [Y, TWO_RESPONSES])
@pytest.mark.parametrize(("estimator", "call"), [(PcrRegressor, pcr), (PlsRegressor, plsr)])
def test_component_regressor_matches_mvr(estimator, call, y):
    actual, fit = estimator(4, scale=True).fit(X, y), call(X, y, 4, scale=True)
    assert_close(actual.predict(X), fit.predict(X, 4))
    assert_close(actual.transform(X), fit.scores)


def test_pls_matches_scikit_learn():
    assert_close(
        PlsRegressor(3, scale=True).fit(X, Y).predict(X), PLSRegression(3).fit(X, Y).predict(X)
    )


@pytest.mark.parametrize("select", ["min", "onesigma", "randomization"])
@pytest.mark.parametrize(("estimator", "call"), [(PcrRegressorCV, pcr), (PlsRegressorCV, plsr)])
def test_cross_validated_components(estimator, call, select):
    actual = estimator(scale=True, select=select, random_state=1).fit(X, Y)
    set_seed(1)
    fit = call(X, Y, scale=True, validation="CV")
    best = RMSEP(fit).val.loc["CV"].idxmin() if select == "min" else selectNcomp(fit, select)
    assert actual.ncomp_ == best
    assert_close(actual.predict(X), fit.predict(X, best))


@pytest.mark.parametrize("estimator", [SubsetRegressorCV("1se"), PcrRegressorCV(select="onesigma")])
def test_noise_selects_null_model(estimator):
    y = np.random.default_rng(0).normal(size=len(X))
    fitted = clone(estimator).set_params(random_state=1).fit(X, y)
    assert not fitted.coef_.any()
    assert_close(fitted.predict(X), np.full(len(y), y.mean()))


@pytest.mark.parametrize("random_state", [None, 4, np.random.RandomState(0)])
@pytest.mark.parametrize("estimator", [*CROSS_VALIDATED, GlmnetRegressorCV(relax=True)])
def test_fit_does_not_advance_r_stream(estimator, random_state):
    set_seed(1)
    expected = runif(3)
    set_seed(1)
    clone(estimator).set_params(random_state=random_state).fit(X, Y)
    assert np.array_equal(runif(3), expected)


def test_splitter_errors_match_grid_search():
    x, y, groups = X.iloc[:260], Y.iloc[:260], np.arange(260) % 10
    folds, scoring = GroupKFold(5), "neg_mean_squared_error"

    def compute_grid_errors(estimator, grid):
        search = GridSearchCV(estimator, grid, cv=folds, scoring=scoring).fit(x, y, groups=groups)
        return -search.cv_results_["mean_test_score"]

    subsets = SubsetRegressorCV(cv=folds, nvmax=None).fit(x, y, groups=groups).model_
    assert_close(subsets.cvm.loc[1:3], compute_grid_errors(SubsetRegressor(), {"size": [1, 2, 3]}))
    pls = PlsRegressorCV(3, cv=folds).fit(x, y, groups=groups).model_
    assert_close(
        RMSEP(pls).val.loc["CV"][1:] ** 2, compute_grid_errors(PlsRegressor(), {"ncomp": [1, 2, 3]})
    )
    lasso = GlmnetRegressorCV(cv=folds, lambda_=[50, 20], thresh=1e-20).fit(x, y, groups=groups)
    assert_close(
        lasso.model_.cvm, compute_grid_errors(GlmnetRegressor(thresh=1e-20), {"lambda_": [50, 20]})
    )


@pytest.mark.parametrize("estimator", CROSS_VALIDATED)
def test_non_partition_splits_are_rejected(estimator):
    trimmed = [(train[1:], test) for train, test in KFold(3).split(X)]
    for cv in (ShuffleSplit(random_state=0), TimeSeriesSplit(), trimmed):
        with pytest.raises(ValueError, match="each row exactly once"):
            clone(estimator).set_params(cv=cv).fit(X, Y)
    with pytest.raises(ValueError, match="groups needs a splitter"):
        clone(estimator).fit(X, Y, groups=WEIGHTS)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (GlmnetRegressor(family="binomial"), "family"),
        (GlmnetRegressor(lambda_=[1, 2]), "lambda_"),
        (GlmnetRegressorCV(s=0.1), "s must"),
        (SubsetRegressor(5, nvmax=3), "size"),
        (SubsetRegressor("aicc"), "size"),
        (PcrRegressor(20), "from 1 to 19"),
        (PlsRegressorCV(cv=1), "cv"),
        (FormulaTransformer("~ Hits + offset(Runs)"), r"offset\(Runs\)"),
        (FormulaTransformer("~ 1"), "no predictors"),
        (FormulaTransformer("~ Hit"), "Hits"),
    ],
)
def test_invalid_parameter_is_named(estimator, message):
    with pytest.raises((ValueError, TypeError), match=message):
        estimator.fit(X, Y)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.from_pandas, pa.table])
def test_formula_pipeline_matches_lm(table):
    formula = "log(Salary) ~ . + poly(Years, 2):League + ns(CHits, df = 3) - CHits - Years"
    data = HITTERS.reset_index(drop=True)
    train, test = data.iloc[:200], data.iloc[200:]
    pipeline = make_pipeline(FormulaTransformer(formula), PcrRegressor(scale=True))
    pipeline.fit(table(train.drop(columns="Salary")), np.log(train["Salary"]))
    fit, loaded = lm(formula, train), pickle.loads(pickle.dumps(pipeline))
    assert loaded[0].get_feature_names_out().tolist() == fit.coef().index[1:].tolist()
    assert_close(loaded.predict(table(test.drop(columns="Salary"))), fit.predict(test))


def test_transformer_excludes_response_and_keeps_all_rows():
    data = datasets.load("Hitters").astype({"Hits": float})
    data.iloc[1, 1] = np.nan
    step = FormulaTransformer("Salary ~ .").set_output(transform="pandas")
    expected = model_matrix("Salary ~ .", data, na_action="na.pass").iloc[:, 1:]
    pd.testing.assert_frame_equal(step.fit_transform(data), expected)
    sparse_matrix = FormulaTransformer("Salary ~ .", sparse=True).fit_transform(HITTERS)
    assert_close(sparse_matrix.toarray(), X)


def test_a_grid_search_over_formulas_in_worker_processes():
    pipeline = make_pipeline(FormulaTransformer(), GlmnetRegressor())
    grid = {
        "formulatransformer__formula": ["~ Errors", "Salary ~ ."],
        "glmnetregressor__lambda_": [1000, 10],
    }
    search = GridSearchCV(pipeline, grid, n_jobs=2).fit(HITTERS, Y)
    assert_close(search.predict(HITTERS), glmnet(X, Y, lambda_=10).predict(X))
