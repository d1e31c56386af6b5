"""Scores of held-out and of new rows."""

import numpy as np
import pytest

from pypls import explvar, mvr, pcr, scoreplot, scores
from pyrstats import set_seed
from tests.support.reference import assert_close, assert_prints, load_fixture, load_r_data

swiss = load_r_data("swiss")


@pytest.mark.parametrize(
    "case", load_fixture("pls/scores"), ids=lambda c: f"{c['method']}-{c['scale']}"
)
def test_scores_equal_r_up_to_the_signs_of_each_segment(case):
    set_seed(4)
    options = {"method": case["method"], "scale": case["scale"], "validation": "CV", "segments": 3}
    fit = mvr("Fertility ~ .", 3, data=swiss[:40], **options)
    assert_prints(scores(fit, newdata=swiss[40:]), case["new"])
    actual, expected = scores(fit, "CV"), np.array(case["held_out"])
    if case["method"] != "svdpc":
        assert_close(actual, expected)
    for rows in fit.validation.segments:
        segment_scores = actual.to_numpy()[rows]
        assert_close(
            segment_scores, expected[rows] * np.sign((segment_scores * expected[rows]).sum(axis=0))
        )
    assert_close(explvar(actual), case["held_out_share"])


def test_held_out_scores_have_the_signs_of_the_full_fit():
    fit = pcr("Fertility ~ .", 3, data=swiss, scale=True, validation="LOO")
    held_out = scores(fit, estimate="CV")
    assert (held_out.corrwith(scores(fit)) > 0.9).all()
    points = scoreplot(fit, estimate="CV").lines[0].get_xydata()
    assert_close(points, held_out.iloc[:, :2])


def test_estimate_requires_validation_or_newdata():
    fit = pcr("Fertility ~ .", 3, data=swiss)
    with pytest.raises(ValueError, match="validation"):
        scores(fit, "CV")
    for arguments in [("test",), ("train", swiss)]:
        with pytest.raises(ValueError, match="newdata"):
            scores(fit, *arguments)
