"""`aov` and `TukeyHSD` against SciPy, their plot, and invalid input."""

import pickle

import numpy as np
import pytest
from scipy import stats

from pyrstats import TukeyHSD, anova, aov, datasets, lm, plot, update
from pyrstats.models.solver.studentized_range import compute_range_p_value

CREDIT = datasets.load("Credit")
FIT = aov("Balance ~ Region", CREDIT)


def test_one_way_analysis_equals_scipy():
    groups = [group for _, group in CREDIT.groupby("Region")["Balance"]]
    assert FIT.summary()[0]["Pr(>F)"].iloc[0] == pytest.approx(stats.f_oneway(*groups).pvalue)
    expected = stats.tukey_hsd(*groups)
    columns = expected.statistic, *expected.confidence_interval(), expected.pvalue
    table = TukeyHSD(pickle.loads(pickle.dumps(FIT)))["Region"]
    np.testing.assert_allclose(table.T, [column[[1, 2, 2], [0, 0, 1]] for column in columns])


@pytest.mark.parametrize("arguments", [(3, 3, 1), (40, 5, 2), (6, 100, 10), (5, 20, 5000)])
def test_studentized_range_equals_scipy(arguments):
    expected = stats.studentized_range.sf(*arguments)
    assert compute_range_p_value(*arguments) == pytest.approx(expected, abs=1e-9)


def test_lm_fits_convert_and_updates_keep_the_class():
    expected = TukeyHSD(FIT).tidy()
    assert TukeyHSD(aov(lm("Balance ~ Region", CREDIT))).tidy().equals(expected)
    smaller = aov("Balance ~ 1", CREDIT)
    assert TukeyHSD(update(smaller, "~ Region")).tidy().equals(expected)
    assert anova(lm("Balance ~ 1", CREDIT), FIT)["Df"].iloc[1] == 2


def test_numeric_terms_are_dropped_with_a_warning():
    with pytest.warns(UserWarning, match="dropped: Age"):
        assert list(TukeyHSD(aov("Balance ~ Region + Age", CREDIT))) == ["Region"]


def test_plot_draws_each_interval_at_its_label():
    result = TukeyHSD(FIT)
    ax, table = plot(result), result["Region"]
    segments = np.array(ax.collections[0].get_segments())
    np.testing.assert_allclose(segments[:, :, 0], table[["lwr", "upr"]])
    np.testing.assert_array_equal(segments[:, 0, 1], ax.get_yticks())
    assert [label.get_text() for label in ax.get_yticklabels()] == table.index.tolist()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: aov("Balance ~ Own + Error(Region)", CREDIT), "Error"),
        (lambda: aov("cbind(Balance, Age) ~ Own", CREDIT), "one response"),
        (lambda: TukeyHSD(lm("Balance ~ Own", CREDIT)), "from aov; got Lm"),
        (lambda: TukeyHSD(aov("Balance ~ Cards", CREDIT)), "no factors"),
        (lambda: TukeyHSD(aov("Balance ~ Own", CREDIT, weights="Age")), "without weights"),
        (lambda: TukeyHSD(FIT, "region"), "Did you mean 'Region'"),
    ],
)
def test_invalid_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()
