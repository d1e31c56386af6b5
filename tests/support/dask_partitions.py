"""Dask data partitioned at specified rows, and its comparison with a fit in memory."""

import itertools

import dask.dataframe as dd
import numpy as np

from pyrstats import set_seed

# Empty blocks at both ends and inside, one row, and a block in which `e` is all NA.
BOUNDARIES = (0, 1, 100, 100, 120, 333, 400)


def partition_frame(frame, boundaries=BOUNDARIES):
    ends = [0, *boundaries, len(frame)]
    blocks = [frame.iloc[start:end] for start, end in itertools.pairwise(ends)]
    return dd.from_map(lambda i: blocks[i], range(len(blocks)), meta=frame.iloc[:0])


def fit_dask_and_in_memory(function, formula, frame, boundaries=BOUNDARIES, **arguments):
    """Return the fits from Dask data and from `frame`, each after the same seed."""
    fits = []
    for data in (partition_frame(frame, boundaries), frame):
        set_seed(7)
        fits.append(function(formula, data=data, **arguments))
    return fits


def assert_columns_close(actual, expected):
    """Assert equal labels, and values within 1e-8 of the maximum magnitude of each column."""
    actual = actual.compute() if hasattr(actual, "compute") else actual
    axis_pairs = zip(getattr(actual, "axes", ()), getattr(expected, "axes", ()), strict=False)
    for actual_axis, expected_axis in axis_pairs:
        assert list(actual_axis) == list(expected_axis)
    actual, expected = np.asarray(actual, float), np.asarray(expected, float)
    assert actual.shape == expected.shape
    scale = np.nanmax(np.abs(np.atleast_1d(expected)), axis=0)
    assert scale.max() > 0
    scale = np.where(scale > 0, scale, 1).reshape(expected.shape[1:])
    np.testing.assert_allclose(actual / scale, expected / scale, rtol=0, atol=1e-8)
