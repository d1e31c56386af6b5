"""A Cox fit records its refit where R's iteration does not converge on real data."""

import pickle

import pytest

from pyglmnet_port import cv_glmnet, cva_glmnet
from pyrstats import Surv, compare, model_matrix, set_seed
from tests.support.reference import assert_close, load_fixture, load_r_data

FORMULA = "Surv(time, status) ~ ."
EXPECTED = load_fixture("glmnet/cox_refit")


def load_table(name):
    data = load_r_data(name).dropna()
    return data.drop(columns="id").assign(status=data.status == 2) if name == "pbc" else data


@pytest.mark.parametrize("name", EXPECTED)
def test_compare_reports_the_refit(name):
    set_seed(1)
    cv = pickle.loads(pickle.dumps(cv_glmnet(FORMULA, data=load_table(name), family="cox")))
    assert cv.cox_refit
    assert cv.glmnet_fit.cox_refit == (name != "veteran")  # On veteran, only folds are refitted.
    (cause,) = compare(cv, EXPECTED[name]["uncentered"]["text"]).causes
    assert "Cox refit" in cause and "Center x in R" in cause
    assert cv.lambda_min == pytest.approx(EXPECTED[name]["centered"]["lambda_min"], rel=1e-10)


@pytest.mark.parametrize("name", EXPECTED)
def test_centered_columns_need_no_refit_and_equal_r(name):
    data, expected = load_table(name), EXPECTED[name]["centered"]
    x = model_matrix(FORMULA, data).iloc[:, 1:]
    set_seed(1)
    cv = cv_glmnet(x - x.mean(), Surv(data.time, data.status), family="cox")
    assert not cv.cox_refit
    assert compare(cv, expected["text"])
    assert_close(cv.cvm, expected["cvm"])
    assert_close(cv.coef(s="lambda.min"), expected["coef"])


def test_cva_records_the_refit():
    assert cva_glmnet(FORMULA, data=load_table("lung"), family="cox", alpha=[1], nfolds=3).cox_refit
