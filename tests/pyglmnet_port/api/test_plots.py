"""Plots draw the same data as R's plots."""

import numpy as np
import pytest

from pyglmnet_port import coef, cv_glmnet, glmnet, plot
from tests.support.reference import assert_close, load_fixture


def assert_plot_matches_r(ax, name):
    expected = load_fixture("glmnet_extras/plots")[name]
    curves = np.array(ax.collections[0].get_segments())
    assert_close(curves[0, :, 0], expected["x"])
    assert_close(curves[:, :, 1], expected["y"])
    format_count = ax.child_axes[0].xaxis.get_major_formatter()
    assert [float(format_count(coordinate)) for coordinate in expected["at"]] == expected["counts"]


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("lambda", {}),
        ("log", {"sign_lambda": 1}),
        ("norm", {"xvar": "norm"}),
        ("dev", {"xvar": "dev"}),
    ],
)
def test_path_plot_matches_r(lasso, name, arguments):
    assert_plot_matches_r(plot(lasso, **arguments), name)


def test_relaxed_path_plot_matches_r(cv_relaxed):
    assert_plot_matches_r(plot(cv_relaxed.glmnet_fit, "dev", gamma=0.25), "relaxed")


def test_multinomial_plot_has_class_panels_or_norms(multinomial_fit):
    figure = plot(multinomial_fit, "norm")
    assert [ax.get_ylabel().split()[-1] for ax in figure.axes] == multinomial_fit.classnames
    assert_plot_matches_r(figure.axes[-1], "class")
    assert_plot_matches_r(plot(multinomial_fit, type_coef="2norm"), "norms")


def test_labels_are_r_numbers_or_escaped_names(mtcars):
    x, y = mtcars
    fit = glmnet(x[["wt", "hp", "qsec"]].rename(columns={"qsec": "$^$"}), y, exclude=["hp"])
    assert [text.get_text() for text in plot(fit, label=True).texts] == ["1", "3"]
    ax = plot(fit, label="names", main="$_$")
    ax.figure.canvas.draw()
    assert [text.get_text() for text in ax.texts] == ["wt", r"\$^\$"]
    assert_close([text.xy[1] for text in ax.texts], coef(fit, s=0).iloc[[1, 3]])


def test_cv_plot_matches_r(cv):
    expected, ax = load_fixture("glmnet_extras/plots")["cv"], plot(cv)
    points, _, (bars,) = ax.containers[0]
    assert_close(points.get_xydata().T, [expected["x"], expected["y"][-1]])
    assert_close(np.array(bars.get_segments())[:, :, 1].T, [cv.cvlo, cv.cvup])
    assert_close([line.get_xdata()[0] for line in ax.lines[-2:]], expected["marks"])
    top = ax.child_axes[0]
    indices = np.abs(top.get_xticks()[:, None] - expected["at"]).argmin(axis=1)
    counts = [int(text.get_text()) for text in top.get_xticklabels()]
    assert len(counts) >= 10
    assert counts == np.take(expected["counts"], indices).tolist()


def test_relaxed_cv_plot_matches_r(cv_relaxed):
    expected, ax = load_fixture("glmnet_extras/plots")["cv_relaxed"], plot(cv_relaxed)
    assert_close([line.get_ydata() for line in ax.lines[:5]], expected["y"][1:6])
    assert_close([line.get_xdata()[0] for line in ax.lines[5:]], expected["marks"])
    assert len(ax.collections) == 5
    assert not plot(cv_relaxed, se_bands=False).collections


def test_zero_lambda_is_omitted_from_log_axis(mtcars):
    cv = cv_glmnet(*mtcars, lambda_=[10, 1, 0.1, 0])
    assert_close(plot(cv.glmnet_fit).collections[0].get_segments()[0][:, 0], -np.log([10, 1, 0.1]))
    assert np.isfinite(plot(cv).get_xlim()).all()


def test_an_empty_path_warns(mtcars):
    with pytest.warns(UserWarning, match="every coefficient is zero"):
        plot(glmnet(*mtcars, lambda_=[100, 50]), label=True)


@pytest.mark.parametrize(
    "arguments",
    [{"xvar": "x"}, {"sign_lambda": 2}, {"gamma": 0.5}, {"type_coef": "l1"}, {"label": "all"}],
)
def test_invalid_plot_argument_is_named(lasso, arguments):
    with pytest.raises(ValueError, match=next(iter(arguments))):
        plot(lasso, **arguments)
