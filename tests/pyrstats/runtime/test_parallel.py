import gc
import os
import subprocess
import sys
import threading

import joblib
import pytest
from threadpoolctl import threadpool_info

from pyrstats import options
from pyrstats.runtime import get_thread_count, kernel, map_tasks, parallel_map, thread_budget


def get_blas_thread_counts():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_nested_work_stays_within_the_budget():
    with thread_budget(4):
        assert parallel_map(lambda _: get_thread_count(), range(2)) == [2, 2]
        assert parallel_map(lambda _: get_thread_count(), range(9)) == [1] * 9
    with options(n_jobs=1):
        assert len(set(parallel_map(lambda _: threading.get_ident(), range(9)))) == 1


def test_blas_is_limited_to_one_thread_and_then_released():
    with thread_budget():
        pass
    before = get_blas_thread_counts()
    with thread_budget():
        assert get_blas_thread_counts() <= {1}
    assert get_blas_thread_counts() == before


def test_the_first_failing_item_is_the_one_reported():
    def fail_from_three(item):
        if item >= 3:
            raise ValueError(f"item {item}")

    with thread_budget(4), pytest.raises(ValueError, match="item 3"):
        parallel_map(fail_from_three, range(20))


def test_tasks_go_to_a_backend_that_the_user_chose():
    local_pids = map_tasks(lambda _: os.getpid(), range(2))
    with joblib.parallel_config(backend="loky", n_jobs=2):
        worker_pids = map_tasks(lambda _: os.getpid(), range(2))
    assert set(local_pids).isdisjoint(worker_pids)


def test_third_party_numba_code_still_compiles():
    from numba.experimental import jitclass

    kernel(lambda: 0)

    @jitclass
    class Counter:
        count: int

        def __init__(self):
            self.count = 3

    assert Counter().count == 3


@pytest.mark.parametrize("between", ["", "import scipy.linalg"])
def test_a_blas_that_is_loaded_later_joins_the_budget(between):
    code = f"""
from threadpoolctl import threadpool_info
from pyrstats.runtime import import_scipy_linalg, thread_budget
counts = lambda: {{pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}}
before = counts()
with thread_budget():
    pass
{between}
with thread_budget():
    assert counts() <= {{1}}
    import_scipy_linalg()
    assert counts() <= {{1}}
assert counts() == before
"""
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("collects", [True, False])
def test_compiling_leaves_the_garbage_collector_as_it_was(collects):
    def return_unsupported_type():
        return object()

    return_unsupported_type.__module__ = "pyrstats.runtime"
    (gc.enable if collects else gc.disable)()
    try:
        with pytest.raises(Exception, match="object"):
            kernel(return_unsupported_type)()
        assert gc.isenabled() == collects
    finally:
        gc.enable()
