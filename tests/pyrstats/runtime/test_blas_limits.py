"""BLAS runs on one thread during a call, and has its previous limit afterwards."""

import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import joblib
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from pyrstats import lm
from pyrstats.runtime import blas, import_scipy_linalg, parallel, parallel_map, thread_budget
from pyrstats.runtime.blas import BlasLibrary, BlasLimiter

TIMEOUT = 60


def get_blas_limits():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def call_on_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


@pytest.fixture
def three_blas_threads():
    """Set the limit on a thread that then ends, so that no thread owns it in threadpoolctl."""
    import_scipy_linalg()
    if not get_blas_limits():
        pytest.skip("this BLAS has no thread limit")
    limiter = call_on_thread(lambda: threadpool_limits(3, "blas"))
    if get_blas_limits() != {3}:
        pytest.skip("this BLAS has no process-wide thread limit")
    yield
    call_on_thread(limiter.restore_original_limits)


def test_another_thread_can_set_the_limit_after_a_fit(three_blas_threads):
    def get_limits_in_block():
        with threadpool_limits(2):
            return get_blas_limits()

    lm(np.arange(5.0)[:, None], [1, 3, 2, 5, 4])
    assert call_on_thread(get_limits_in_block) == {2}
    assert get_blas_limits() == {3}


def test_the_limit_applies_while_another_thread_owns_it(three_blas_threads):
    with threadpool_limits(2):
        assert call_on_thread(thread_budget()(get_blas_limits)) == {1}
        assert get_blas_limits() == {2}


def test_the_last_of_overlapping_calls_restores_the_limit(three_blas_threads):
    entered, may_exit = threading.Event(), threading.Event()

    @thread_budget()
    def hold_budget():
        entered.set()
        may_exit.wait(TIMEOUT)
        return get_blas_limits()

    with ThreadPoolExecutor(1) as pool:
        with thread_budget():
            future = pool.submit(hold_budget)
            entered.wait(TIMEOUT)
        may_exit.set()
        assert future.result() == {1}
        assert get_blas_limits() == {3}


def test_a_limit_that_ends_during_a_call_is_not_restored(three_blas_threads):
    user_limit = threadpool_limits(1).__enter__()
    with thread_budget():
        user_limit.__exit__(None, None, None)
    assert get_blas_limits() == {3}


def test_threaded_cross_val_score_restores_the_limit(three_blas_threads):
    from sklearn.model_selection import cross_val_score

    from pypls.sklearn import PcrRegressor

    x = np.random.default_rng(1).normal(size=(2000, 30))
    expected = cross_val_score(PcrRegressor(3), x, x[:, 0], cv=12)
    with joblib.parallel_config("threading", n_jobs=4):
        actual = cross_val_score(PcrRegressor(3), x, x[:, 0], cv=12)
    assert actual.tolist() == expected.tolist()
    assert get_blas_limits() == {3}


class MockMkl(threading.local):
    """The semantics of `MKL_Set_Num_Threads_Local`: 0 selects the global limit of 8."""

    internal_api = "mkl"
    local_limit = 0

    def get_num_threads(self):
        return self.local_limit or 8

    def set_num_threads(self, limit):
        previous, self.local_limit = self.local_limit, limit
        return previous


def test_a_per_thread_limit_applies_on_each_worker_and_is_restored(monkeypatch):
    mkl = MockMkl()
    limiter = BlasLimiter(lambda: [BlasLibrary.from_controller(mkl)])
    for module in (blas, parallel):
        monkeypatch.setattr(module, "blas_limiter", limiter)
    with thread_budget(3):
        assert mkl.get_num_threads() == 1
        assert parallel_map(lambda _: mkl.get_num_threads(), range(6)) == [1] * 6
        assert call_on_thread(thread_budget()(mkl.get_num_threads)) == 1
    assert mkl.local_limit == 0


def test_openblas_with_openmp_has_a_per_thread_limit():
    controller = SimpleNamespace(
        internal_api="openblas", threading_layer="openmp", get_num_threads=int, set_num_threads=int
    )
    assert BlasLibrary.from_controller(controller).is_per_thread
