"""`update` with the options of a fit, model frames of fits, and R's other names for generics."""

import pickle

import numpy as np
import pandas as pd
import pytest

import pyrstats as rs

CREDIT = rs.datasets.load("Credit")
FORMULA = "Cards ~ Income + Region"


def test_other_names_are_the_generics():
    assert (rs.resid, rs.coefficients, rs.fitted_values) == (rs.residuals, rs.coef, rs.fitted)


@pytest.mark.filterwarnings("ignore:.*did not converge")
@pytest.mark.parametrize(
    "changes",
    [
        {"family": rs.Gamma("log")},
        {"family": None},
        {"maxit": 1},
        {"control": {"epsilon": 0.1}},
        {"maxit": 1, "start": [1, 0, 0, 0]},
        {"maxit": 1, "mustart": np.full(400, 2.0)},
        {"maxit": 1, "etastart": np.ones(400), "subset": "Age > 40", "n_jobs": 1},
    ],
)
def test_update_equals_direct_glm_fit(changes):
    fit = rs.glm(FORMULA, "poisson", CREDIT)
    actual = rs.update(fit, **changes)
    expected = rs.glm(FORMULA, data=CREDIT, **{"family": "poisson"} | changes)
    np.testing.assert_array_equal(actual.coef(), expected.coef())
    assert not np.array_equal(actual.coef(), fit.coef())


def test_update_changes_rank_options():
    fit = rs.lm("Balance ~ Limit + Rating", CREDIT)
    assert rs.update(fit, tol=0.1).rank == 2
    with pytest.raises(ValueError, match="singular fit encountered: Rating"):
        rs.update(fit, tol=0.1, singular_ok=False)
    with pytest.raises(TypeError, match="but not 'family'"):
        rs.update(fit, family="poisson")


def test_model_frame_has_the_fitted_rows():
    data = CREDIT.assign(Age=CREDIT["Age"].mask(CREDIT.index == 1))
    arguments = {"weights": "Cards", "subset": "Income < 120"}
    fit = rs.lm("Balance ~ log(Age) + Region", data, **arguments)
    expected = rs.model_frame(fit.formula, data, **arguments)
    pd.testing.assert_frame_equal(fit.model, expected)
    saved = pickle.loads(pickle.dumps(fit))
    pd.testing.assert_frame_equal(rs.model_frame(saved, data), expected)
    with pytest.raises(AttributeError, match=r"model_frame\(fit, data\)"):
        _ = saved.model
    with pytest.raises(TypeError, match="no argument but data"):
        rs.model_frame(fit, subset=[1])


def test_model_frame_of_matrix_fit():
    frame = rs.lm(CREDIT[["Age", "Limit"]], CREDIT["Balance"]).model
    np.testing.assert_array_equal(frame, CREDIT[["Balance", "Age", "Limit"]])


def test_vcov_uses_known_dispersion():
    fit = rs.glm(FORMULA, "poisson", CREDIT)
    np.testing.assert_allclose(rs.vcov(fit, dispersion=3), 3 * rs.vcov(fit))
    with pytest.raises(ValueError, match="dispersion must be above 0"):
        rs.vcov(fit, dispersion=0)


def test_rstandard_has_a_column_per_response():
    actual = rs.rstandard(rs.lm("cbind(Balance, Limit) ~ Age", CREDIT))
    np.testing.assert_allclose(actual["Limit"], rs.rstandard(rs.lm("Limit ~ Age", CREDIT)))


def test_aicc_is_infinite_with_too_few_observations():
    assert rs.AICc(rs.lm("Balance ~ Age", CREDIT[:3])) == np.inf


def test_step_path_heading_is_saved_and_not_inherited():
    fit = rs.stepAIC(rs.lm("Balance ~ Limit + Region", CREDIT), trace=0)
    assert "Final Model:\nBalance ~ Limit\n" in repr(fit.anova)
    assert repr(pickle.loads(pickle.dumps(fit)).anova) == repr(fit.anova)
    assert repr(pickle.loads(pickle.dumps(fit.anova))) == repr(fit.anova)
    assert "Final Model" not in repr(rs.step(fit, trace=0).anova)
