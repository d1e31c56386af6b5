"""The code paths for large inputs agree with the direct computation."""

import threading

import numpy as np
import pytest

from pycaret_port.fitting.methods.base import take_rows
from pyrstats import prcomp
from pyrstats.linalg import compute_triangular_factor
from pyrstats.models.solver.risk_sets import _compute_ranks
from pyrstats.runtime import parallel_map, thread_budget
from pyrstats.runtime.parallel import get_thread_count
from tests.support.reference import assert_close


def draw_normals(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def test_wide_prcomp_has_the_axes_and_signs_of_a_direct_svd():
    x = draw_normals(70, 400)
    fit, (_, values, axes) = prcomp(x), np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    rotation = fit.rotation.to_numpy()
    assert_close(np.asarray(fit.sdev), values / np.sqrt(69))
    assert_close(rotation[:, :-1], axes[:-1].T)
    assert_close(rotation.T @ rotation, np.eye(70))


@pytest.mark.parametrize("order", "CF")
def test_the_factor_of_many_blocks_keeps_a_nearly_dependent_column(order):
    x = np.array(draw_normals(5000, 40), order=order)
    x[:, 7] = x[:, 3] + 1e-6 * x[:, 7]
    factor, expected = compute_triangular_factor(x), np.linalg.qr(x - x.mean(axis=0), mode="r")
    np.testing.assert_allclose(np.abs(factor.diagonal()), np.abs(expected.diagonal()), rtol=1e-8)
    assert not np.tril(factor, -1).any()


@pytest.mark.parametrize("order", "CF")
def test_threaded_row_selection_equals_indexing(order):
    x, rows = np.array(draw_normals(9000, 70), order=order), np.arange(8000) ** 2 % 9000
    np.testing.assert_array_equal(take_rows(x, rows), x[rows])


@pytest.mark.parametrize("scale", [0, 5])
def test_tied_times_have_equal_ranks(scale):
    times, ordered = np.round(scale * draw_normals(2000)), np.arange(-4.0, 9)
    np.testing.assert_array_equal(
        _compute_ranks(ordered, times), (ordered <= times[:, None]).sum(axis=1)
    )


def test_sequential_tasks_get_the_full_thread_budget():
    with thread_budget(4):
        thread_states = parallel_map(
            lambda _: (threading.get_ident(), get_thread_count()), range(9), max_concurrency=1
        )
    assert set(thread_states) == {(thread_states[0][0], 4)}
