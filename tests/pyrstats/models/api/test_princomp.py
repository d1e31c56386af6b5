"""`princomp` against NumPy's eigendecomposition, its plots, and bad input."""

import pickle

import numpy as np
import pytest

import pypls
from pyrstats import biplot, loadings, plot, prcomp, princomp, screeplot, summary
from tests.support.reference import assert_close, load_r_data

ARRESTS = load_r_data("USArrests")


@pytest.mark.parametrize("cor", [False, True])
def test_components_diagonalize_the_covariance_matrix(cor):
    matrix = ARRESTS.corr() if cor else ARRESTS.cov(ddof=0)
    fit = princomp(ARRESTS, cor)
    assert_close(fit.sdev**2, np.linalg.eigvalsh(matrix)[::-1], 1e-10)
    assert_close(fit.scores.cov(ddof=0), np.diag(fit.sdev**2), 1e-10)
    assert (fit.loadings.iloc[0] >= 0).all()
    from_matrix = princomp(covmat=ARRESTS.cov(ddof=0), cor=cor)
    assert_close(from_matrix.loadings, fit.loadings, 1e-10)
    assert from_matrix.scores is None
    assert str(from_matrix).startswith("Call:\nprincomp(covmat=<4 x 4 DataFrame>")
    assert str(from_matrix).endswith(" 4  variables and  NA observations.")


def test_accessors_serve_pls_and_princomp():
    fit = princomp("~ .", ARRESTS, cor=True)
    assert pypls.loadings is loadings
    assert pypls.scores(fit).equals(fit.scores)
    assert repr(pickle.loads(pickle.dumps(summary(fit, True)))) == repr(summary(fit, True))


def test_plots_draw_variances_and_scaled_scores():
    fit = princomp(ARRESTS, cor=True)
    assert_close([bar.get_height() for bar in plot(fit).patches], fit.sdev**2, 1e-12)
    assert_close(screeplot(fit, 2, "lines").lines[0].get_ydata(), fit.sdev[:2] ** 2, 1e-12)
    assert plot(fit).get_xticklabels()[1].get_text() == "Comp.2"
    ax = biplot(fit)
    points = [text.get_position() for text in ax.texts[:50]]
    assert_close(points, fit.scores.iloc[:, :2] / fit.sdev[:2] / np.sqrt(50), 1e-12)
    assert ax.get_xlabel() == "Comp.1"


def test_covmat_without_center_warns_that_x_is_unused():
    with pytest.warns(Warning, match="'x' will be ignored"):
        assert princomp(ARRESTS, covmat=ARRESTS.cov()).scores is None


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (princomp, "x is required"),
        (lambda: princomp(ARRESTS[:3]), "3 rows and 4 variables"),
        (lambda: princomp(ARRESTS.assign(one=0.1), True), "constant variable 'one'"),
        (lambda: princomp("Murder ~ .", ARRESTS), "princomp must have no response"),
        (lambda: princomp(covmat=np.ones((2, 3))), "shape"),
        (lambda: princomp(covmat=np.tri(2)), "symmetric"),
        (lambda: princomp(covmat=1 - np.eye(2)), "non-negative definite"),
        (lambda: princomp(covmat={"center": [0]}), "key 'cov'"),
        (lambda: princomp(covmat=ARRESTS.cov()).predict(ARRESTS), "need a center"),
        (lambda: biplot(princomp(ARRESTS, scores=False)), "no scores"),
        (lambda: loadings(prcomp(ARRESTS)), "fit.rotation"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
