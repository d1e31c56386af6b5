import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyglmnet_port import Surv, cv_glmnet, glmnet, plot, stratifySurv, summary, survfit, tidy
from tests.support.reference import (
    assert_close,
    assert_prints,
    load_fixture,
    load_r_data,
    use_r_row_numbers,
)


def test_printed_text_matches_r(veteran, cox):
    x, y = veteran
    data = {"x": x, "y": stratifySurv(y, load_r_data("veteran")["celltype"])}
    fit = glmnet(family="cox", **data)
    results = {
        "curve": survfit(cox, 0.05, x=x, y=y),
        "strata": survfit(fit, 0.05, **data),
        "new_strata": survfit(fit, 0.05, newx=x[4:6], newstrata=["squamous", "adeno"], **data),
        "one_time": summary(survfit(fit, 0.05, **data), times=[100, 500]),
    }
    for name, result in results.items():
        with use_r_row_numbers():
            assert_prints(
                pickle.loads(pickle.dumps(result)), load_fixture("glmnet_extras/printed")[name]
            )
    with pytest.raises(TypeError, match="needs newstrata"):
        survfit(fit, 0.05, newx=x[:1], **data)
    with pytest.raises(ValueError, match="'tiny'"):
        survfit(fit, 0.05, newx=x[:1], newstrata="tiny", **data)


@given(st.integers(0, 10**6))
def test_hazard_matches_breslow_estimator(seed):
    rng = np.random.default_rng(seed)
    x, weights, start = (rng.standard_normal((40, 2)), rng.integers(0, 3, 40), np.arange(40) % 3)
    stop, status = start + rng.integers(1, 6, 40), rng.random(40) < 0.8
    data = {"x": x, "y": Surv(start, stop, status), "weights": weights}
    fit = glmnet(family="cox", lambda_=0.01, **data)
    actual, risk = survfit(fit, newx=x[:2], ctype=1, **data), np.exp(fit.predict(x).to_numpy())
    steps = [
        weights[status & (stop == time)].sum()
        / (weights * risk)[(start < time) & (time <= stop)].sum()
        for time in actual.time
    ]
    assert_close(actual.cumhaz, np.outer(np.cumsum(steps), risk[:2]))


def test_formula_cv_and_full_path(veteran, cox):
    x, y = veteran
    frame = load_r_data("veteran").assign(**x)
    cv = cv_glmnet("Surv(time, status) ~ . - celltype", data=frame, family="cox")
    by_matrix = survfit(cox, cv.lambda_1se, x=x, y=y, newx=x[:3])
    assert_close(survfit(cv, data=frame, newx=frame[:3]).surv, by_matrix.surv)
    path = survfit(cox, x=x, y=y)
    assert len(path) == len(cox.lambda_)
    assert_close(path[9].surv, survfit(cox, cox.lambda_[9], x=x, y=y).surv)


def test_plot_and_tidy_contain_each_curve(veteran, cox):
    x, y = veteran
    actual = survfit(cox, 0.05, x=x, y=y, newx=x[:2])
    _, _, second, marks = plot(actual, mark_time=True).lines
    assert_close(second.get_xydata().T, [[0, *actual.time], [1, *actual.surv[:, 1]]])
    assert_close(marks.get_xdata(), np.unique(np.asarray(y)[np.asarray(y)[:, 1] == 0, 0]))
    assert_close(tidy(actual).query("curve == 1")["estimate"], actual.surv[:, 1])


def test_invalid_input_error_names_argument(veteran, cox, lasso):
    x, y = veteran
    with pytest.raises(TypeError, match='family="cox"'):
        survfit(lasso, x=x, y=y)
    with pytest.raises(ValueError, match="pass x, y"):
        survfit(cox, 0.05)
    with pytest.raises(TypeError, match="no strata"):
        survfit(cox, 0.05, x=x, y=y, newx=x[:1], newstrata=1)
