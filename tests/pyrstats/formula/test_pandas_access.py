import numpy as np
import pandas as pd

from pyrstats import datasets, model_matrix


class FrameWithoutPrivateAccessor(pd.DataFrame):
    @property
    def _get_column_array(self):
        raise AttributeError


def test_columns_are_read_without_private_pandas_accessor():
    hitters = datasets.load("Hitters")
    pd.testing.assert_frame_equal(
        model_matrix("Salary ~ .", FrameWithoutPrivateAccessor(hitters)),
        model_matrix("Salary ~ .", hitters),
    )


def test_private_pandas_accessor_is_unchanged():
    """Without it, fits on a DataFrame are still correct but much slower."""
    frame = pd.DataFrame({"number": [1.0, 2.0], "factor": pd.Categorical(["a", "b"])})
    assert type(frame._get_column_array(0)) is np.ndarray
    assert frame._get_column_array(0).tolist() == [1.0, 2.0]
    assert frame._get_column_array(1).equals(frame.factor.array)
