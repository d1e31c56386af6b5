"""Arithmetic between results and the caller's pandas objects."""

import numpy as np
import pytest

from pyrstats import lm, logLik, rprint
from tests.support.reference import assert_close, load_r_data

CARS = load_r_data("mtcars")
FIT = lm(CARS[["wt"]].to_numpy(), CARS.mpg.to_numpy())


@pytest.mark.parametrize("frame", [CARS, CARS.reset_index()])
def test_array_predictions_align_with_a_series_by_position(frame):
    subset, residuals = frame[::2], np.asarray(FIT.residuals)[::2]
    predicted = FIT.predict(subset[["wt"]].to_numpy())
    assert_close(subset.mpg - predicted, residuals)
    assert_close(np.mean((predicted - subset.mpg) ** 2), np.mean(residuals**2))
    assert (predicted - subset.mpg).index.equals(subset.index)


def test_permuted_integer_labels_are_ambiguous():
    shuffled = CARS.reset_index()[::-1]
    with pytest.raises(ValueError, match="different orders"):
        FIT.predict(shuffled[["wt"]].to_numpy()) - shuffled.mpg


def test_labeled_rows_align_by_label():
    labeled_fit = lm("mpg ~ wt", CARS)
    residuals = CARS.mpg[::-1] - labeled_fit.fitted()
    assert_close(residuals[CARS.index], labeled_fit.residuals)


def test_rprint_keeps_the_log_likelihood_format(capsys):
    rprint(logLik(FIT))
    assert capsys.readouterr().out.startswith("'log Lik.'")
