"""The data that each plot draws."""

import numpy as np
import pytest

from pypls import (
    MSEP,
    RMSEP,
    biplot,
    coef,
    coefplot,
    corrplot,
    loadingplot,
    plot,
    plsr,
    predict,
    predplot,
    scoreplot,
    selectNcomp,
    validationplot,
    var_jack,
)
from pyrstats.plotting import get_axes
from tests.support.reference import assert_close, load_r_data

mtcars, oliveoil = load_r_data("mtcars"), load_r_data("oliveoil")


@pytest.fixture(scope="module")
def gasoline_fit():
    return plsr("octane ~ NIR", 5, data=load_r_data("gasoline"), validation="LOO", jackknife=True)


@pytest.fixture(scope="module")
def oliveoil_fit():
    return plsr("sensory ~ chemical", data=oliveoil, scale=True)


def get_legend_labels(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def get_annotations(ax):
    return [text.get_text() for text in ax.texts], [text.get_position() for text in ax.texts]


def test_validationplot(gasoline_fit, oliveoil_fit):
    ax = validationplot(gasoline_fit, val_type="MSEP", legendpos="topright")
    assert_close([line.get_ydata() for line in ax.lines], MSEP(gasoline_fit).val)
    assert ax.lines[0].get_xdata().tolist() == [0, 1, 2, 3, 4, 5]
    assert (get_legend_labels(ax), ax.get_title(), ax.get_ylabel()) == (
        ["CV", "adjCV"],
        "octane",
        "MSEP",
    )
    panels = plot(RMSEP(oliveoil_fit)).axes
    assert [ax.get_title() for ax in panels] == oliveoil_fit.names.responses
    assert_close([ax.lines[0].get_ydata() for ax in panels], RMSEP(oliveoil_fit).values[0])


def test_scoreplot(gasoline_fit):
    scores, ax = gasoline_fit.score_matrix, get_axes()
    assert scoreplot(gasoline_fit, [3, 1], ax=ax, main="$5") is ax
    assert_close(ax.lines[0].get_xydata(), scores[:, [2, 0]])
    assert (ax.get_ylabel(), ax.get_title()) == ("Comp 1 (71.0 %)", r"\$5")
    assert_close(scoreplot(gasoline_fit, 2).lines[0].get_xydata(), np.c_[0:60, scores[:, 1]])
    panels = scoreplot(gasoline_fit, range(1, 4), cex=0.7).axes
    assert len(panels) == 9
    assert_close(panels[5].lines[0].get_xydata(), scores[:, [2, 1]])
    assert panels[5].lines[0].get_markersize() == 3.5


def test_points_by_group_and_by_name():
    fit = plsr("mpg ~ wt + hp + qsec", data=mtcars, scale=True)
    manual, automatic = scoreplot(fit, col=mtcars.am.astype("category"), pch=19).lines
    assert_close(automatic.get_xydata(), fit.score_matrix[mtcars.am == 0, :2])
    assert manual.get_color() != automatic.get_color()
    names, positions = get_annotations(scoreplot(fit, labels="names", newdata=mtcars[:3]))
    assert names == mtcars.index[:3].tolist()
    assert_close(positions, fit.score_matrix[:3, :2])


def test_loadingplot(gasoline_fit):
    ax = plot(
        gasoline_fit, "loadings", comps=[1, 2], labels="numbers", legendpos="topleft", xlab="nm"
    )
    assert_close(ax.lines[1].get_xydata(), np.c_[900:1701:2, gasoline_fit.loadings["Comp 2"]])
    assert (get_legend_labels(ax), ax.get_xlabel()) == (["Comp 1 (71.0 %)", "Comp 2 (7.6 %)"], "nm")
    ax = loadingplot(gasoline_fit.loading_weights, scatter=True)
    assert_close(ax.lines[0].get_xydata(), gasoline_fit.loading_weights.iloc[:, :2])


def test_coefplot(gasoline_fit, oliveoil_fit):
    ax = plot(gasoline_fit, "coef", ncomp=[1, 3], legendpos="bottomleft")
    assert_close([line.get_ydata() for line in ax.lines[:2]], coef(gasoline_fit, [1, 3]).T)
    assert get_legend_labels(ax) == ["1 comps", "3 comps"]
    whiskers = np.array(coefplot(gasoline_fit, 2, se_whiskers=True).collections[0].get_segments())
    assert_close(np.ptp(whiskers[:, :, 1], axis=1) / 2, np.sqrt(var_jack(gasoline_fit, 2)))
    panels = coefplot(oliveoil_fit, [1, 2], separate=True, labels="names").axes
    assert panels[3].get_title() == "green, 2 comps"
    assert_close(panels[3].lines[0].get_ydata(), coef(oliveoil_fit, 2)["green"])
    assert [
        label.get_text() for label in panels[3].get_xticklabels()
    ] == oliveoil_fit.names.predictors


def test_predplot(gasoline_fit, oliveoil_fit):
    ax = plot(gasoline_fit, ncomp=2, asp=1, line=True)
    assert_close(ax.lines[0].get_xydata(), np.c_[gasoline_fit.y, gasoline_fit.validation.pred[2]])
    assert (ax.get_title(), ax.get_aspect(), len(ax.lines)) == ("octane, 2 comps, validation", 1, 2)
    last = predplot(oliveoil_fit, 1, ["train", "test"], oliveoil).axes[-1]
    assert last.get_title() == "syrup, 1 comps, test"
    assert_close(last.lines[0].get_ydata(), predict(oliveoil_fit, oliveoil, 1)["syrup"])


@pytest.mark.parametrize("center", [True, False])
def test_corrplot(center):
    fit = plsr("sensory ~ chemical", data=oliveoil, scale=True, center=center)
    ax = corrplot(fit, ploty=True, labels="names")
    columns = np.hstack([oliveoil["chemical"], oliveoil["sensory"], fit.score_matrix[:, :2]])
    assert_close(get_annotations(ax)[1], np.corrcoef(columns.T)[:-2, -2:])
    assert_close([circle.radius for circle in ax.patches], [0.5**0.5, 1])


def test_biplot(oliveoil_fit):
    names, positions = get_annotations(biplot(oliveoil_fit))
    assert names == [*oliveoil_fit.scores.index, *oliveoil_fit.names.predictors]
    assert_close(positions[:16], oliveoil_fit.score_matrix[:, :2])
    assert np.ptp(positions[16:] / oliveoil_fit.loadings.to_numpy()[:, :2]) < 1e-12
    assert get_annotations(plot(oliveoil_fit, "biplot", which="loadings"))[0][-1] == "syrup"


@pytest.mark.parametrize("method", ["onesigma", "randomization"])
def test_selection_plot(gasoline_fit, method):
    ax = get_axes()
    selected = selectNcomp(gasoline_fit, method, plot=True, ax=ax, ylim=(0.1, 0.6))
    assert_close(ax.lines[0].get_ydata(), RMSEP(gasoline_fit).val.loc["CV"])
    assert (ax.lines[-1].get_xdata()[0], ax.get_ylim()) == (selected, (0.1, 0.6))
