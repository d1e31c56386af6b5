"""The fields of every result behave as ordinary pandas objects and numbers."""

import numpy as np
import pandas as pd
import pytest

from pyrstats import deviance, residuals
from tests.support.fits import FITS, fit_model, make_frame

DATA = make_frame()

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("name", ["lm of a matrix", "glm", "step"])
def test_residuals_and_deviance_work_as_pandas_arguments(name):
    model = fit_model(name, DATA)
    expected = residuals(model, "working").to_numpy()
    assigned = DATA.assign(residual=model.residuals, deviance=model.deviance)
    np.testing.assert_array_equal(assigned["residual"], expected)
    assert (assigned["deviance"] == deviance(model)).all()
    np.testing.assert_array_equal(model.residuals**2, expected**2)
    replaced = DATA["time"].where(DATA["status"], model.residuals)
    np.testing.assert_array_equal(replaced, np.where(DATA["status"], DATA["time"], expected))


@pytest.mark.parametrize("name", ["mlm", "pcr", "plsr"])
def test_residuals_with_several_columns_are_a_data_frame(name):
    model = fit_model(name, DATA)
    np.testing.assert_array_equal(model.residuals**2, residuals(model).to_numpy() ** 2)
    masked = model.fitted_values.where(model.fitted_values.isna(), model.residuals)
    np.testing.assert_array_equal(masked, residuals(model))


@pytest.mark.parametrize("name", FITS)
def test_no_data_field_is_callable(name):
    model = fit_model(name, DATA)
    values = [getattr(model, field, None) for field in ("residuals", "deviance", "fitted_values")]
    data_types = (pd.Series, pd.DataFrame, np.ndarray, float)
    assert not [value for value in values if isinstance(value, data_types) and callable(value)]
