"""The Metrics package against scikit-learn."""

import numpy as np
import pytest
from sklearn import metrics

import pyrstats as rs

ORACLES = {
    "mse": metrics.mean_squared_error,
    "rmse": metrics.root_mean_squared_error,
    "mae": metrics.mean_absolute_error,
    "mape": metrics.mean_absolute_percentage_error,
    "rmsle": metrics.root_mean_squared_log_error,
}


@pytest.mark.parametrize("name", ORACLES)
def test_metric_equals_scikit_learn(name):
    actual, predicted = np.random.default_rng(0).exponential(size=(2, 30))
    metric, expected = getattr(rs, name), ORACLES[name](actual, predicted)
    assert metric(actual, predicted[:, None]) == pytest.approx(expected, rel=1e-12)
    assert metric(actual, 2) == metric(actual, np.full(30, 2))
    with pytest.raises(ValueError, match="predicted has 15 values, but actual has 30"):
        metric(actual, predicted[:15])
