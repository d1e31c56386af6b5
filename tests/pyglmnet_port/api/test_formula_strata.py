"""`strata()` in a formula is the same as `stratifySurv`."""

import pickle

import numpy as np
import pytest

import pyglmnet_port as net
from pyrstats import Surv, datasets, na_omit
from pyrstats.formula import model_data

DATA = na_omit(datasets.load("lung")).eval("old = age > 60")
X = DATA[["ph.ecog", "pat.karno", "wt.loss"]]
FORMULA = "Surv(time, status) ~ ph.ecog + pat.karno + wt.loss + "


@pytest.mark.parametrize("terms", ["strata(sex, old)", "strata(sex) + strata(old)"])
def test_formula_strata_equal_a_stratified_response(terms):
    strata = 2 * DATA["sex"] + DATA["old"]
    y = net.stratifySurv(Surv(DATA["time"], DATA["status"]), strata)
    options = {"family": "cox", "foldid": np.arange(len(DATA)) % 3, "nlambda": 8}
    expected = net.cv_glmnet(X, y, **options)
    actual = pickle.loads(pickle.dumps(net.cv_glmnet(FORMULA + terms, data=DATA, **options)))
    np.testing.assert_allclose(actual.cvm, expected.cvm, rtol=1e-10)
    np.testing.assert_allclose(actual.predict(X, s=0.02), expected.predict(X, s=0.02), rtol=1e-10)
    deviance = net.assess_glmnet(expected, X, y, s=0.02).deviance
    np.testing.assert_allclose(net.assess_glmnet(actual, DATA, s=0.02).deviance, deviance)
    curves = net.survfit(expected, s=0.02, x=X, y=y, newx=X[:9], newstrata=strata[:9])
    np.testing.assert_allclose(
        net.survfit(actual, s=0.02, data=DATA, newx=DATA[:9]).surv, curves.surv
    )
    assert net.survfit(actual, s=0.02, data=DATA).strata.index[1] == "sex=1, old=TRUE"


def test_sparse_matrix_has_no_columns_for_strata():
    dense, sparse = (
        model_data(FORMULA + "strata(sex)", DATA, sparse=is_sparse).x for is_sparse in (False, True)
    )
    np.testing.assert_array_equal(dense, X)
    np.testing.assert_array_equal(sparse.toarray(), X)


def test_strata_have_one_source():
    fit = net.glmnet(FORMULA + "strata(sex)", data=DATA, family="cox", nlambda=3)
    with pytest.raises(TypeError, match="newstrata does not apply"):
        net.survfit(fit, data=DATA, newx=DATA[:1], newstrata=[1])
    with pytest.raises(ValueError, match="newx has an NA in strata"):
        net.survfit(fit, data=DATA, newx=DATA[:1].assign(sex=np.nan))
    env = {"y": net.stratifySurv(Surv(DATA["time"], DATA["status"]), DATA["old"])}
    with pytest.raises(ValueError, match="already stratified"):
        net.glmnet("y ~ age + wt.loss + strata(sex)", data=DATA, family="cox", env=env)
