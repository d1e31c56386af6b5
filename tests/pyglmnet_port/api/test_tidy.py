"""`tidy` and `glance` match R's broom."""

import pandas as pd
import pytest

from pyglmnet_port import coef, glance, tidy
from tests.support.reference import assert_close, load_fixture


def test_frames_match_broom(lasso, cv):
    results = {
        "lasso": tidy(lasso),
        "zeros": tidy(lasso, return_zeros=True),
        "cv": tidy(cv),
        "glance": glance(lasso),
        "glance_cv": glance(cv),
    }
    for name, frame in results.items():
        expected = pd.DataFrame(load_fixture("glmnet_extras/frames")[name])
        expected.columns = expected.columns.str.replace(".", "_")
        pd.testing.assert_frame_equal(frame, expected, check_dtype=False, rtol=1e-8, atol=1e-12)


def test_tidy_contains_nonzero_coefficients(cv_relaxed, multinomial_fit, cox):
    def approximate_nonzero(values):
        return pytest.approx(values[values != 0].to_dict())

    def get_estimates(frame):
        return frame.set_index("term")["estimate"].to_dict()

    assert get_estimates(tidy(cv_relaxed, "lambda.min")) == approximate_nonzero(
        coef(cv_relaxed, "lambda.min")
    )
    assert get_estimates(tidy(cox, True, s=0.1)) == pytest.approx(coef(cox, 0.1).to_dict())
    for name, rows in tidy(multinomial_fit, s=0.05).groupby("class"):
        assert get_estimates(rows) == approximate_nonzero(coef(multinomial_fit, 0.05)[name])
    assert_close(tidy(cv_relaxed).query("gamma == 1")["estimate"], cv_relaxed.cvm)
