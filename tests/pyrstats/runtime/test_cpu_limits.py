"""`n_jobs` has joblib's meaning, and the default stays within the CPU limits of the process."""

import os
import subprocess
import sys

import joblib
import pytest

from pyrstats import options
from pyrstats.runtime import cpus, get_thread_count, map_tasks, thread_budget
from tests.support.reference import ROOT


@pytest.fixture
def eight_cpus(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(os, "process_cpu_count", lambda: 8)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 8)
    cpus._apply_cpu_quota.cache_clear()
    yield
    cpus._apply_cpu_quota.cache_clear()


@pytest.mark.parametrize(("n_jobs", "expected"), [(-1, 8), (-2, 7), (-8, 1), (-20, 1), (12, 12)])
def test_negative_n_jobs_counts_back_from_all_cpus(eight_cpus, n_jobs, expected):
    with thread_budget(n_jobs):
        assert get_thread_count() == expected
    with options(n_jobs=n_jobs):
        assert get_thread_count() == expected
    with thread_budget(4), thread_budget(n_jobs):
        assert get_thread_count() == min(expected, 4)


def test_a_container_quota_caps_the_default(eight_cpus, monkeypatch):
    monkeypatch.setattr(joblib, "cpu_count", lambda: 3)
    assert get_thread_count() == 3


@pytest.mark.parametrize(
    ("value", "expected"), [("2", 2), ("4,2", 4), ("64", 8), ("", 8), ("0", 8)]
)
def test_omp_num_threads_caps_the_default(eight_cpus, monkeypatch, value, expected):
    monkeypatch.setenv("OMP_NUM_THREADS", value)
    assert get_thread_count() == expected


@pytest.mark.skipif(not hasattr(os, "sched_setaffinity"), reason="needs CPU affinity")
def test_a_change_of_affinity_applies_at_once():
    affinity, initial_count = os.sched_getaffinity(0), get_thread_count()
    os.sched_setaffinity(0, {min(affinity)})
    try:
        assert get_thread_count() == 1
    finally:
        os.sched_setaffinity(0, affinity)
    assert get_thread_count() == initial_count


@pytest.mark.parametrize("backend", [{}, {"backend": "threading"}])
def test_parallel_config_sets_the_default_only(eight_cpus, backend):
    with joblib.parallel_config(n_jobs=3, **backend):
        assert get_thread_count() == 3
        with thread_budget(5):
            assert get_thread_count() == 5


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="needs two CPUs")
def test_loky_without_n_jobs_uses_workers_that_keep_to_their_limit(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    with joblib.parallel_config(backend="loky"):
        assert os.getpid() not in map_tasks(lambda _: os.getpid(), range(2))
        with thread_budget(1):
            assert map_tasks(lambda _: os.getpid(), range(2)) == [os.getpid()] * 2
        assert joblib.Parallel(-1)(joblib.delayed(get_thread_count)() for _ in range(2)) == [1, 1]


def test_python_cpu_count_applies_and_a_small_fit_does_not_import_joblib():
    code = """
import sys
from pyrstats import datasets, lm
from pyrstats.runtime import get_thread_count
lm("Balance ~ Income", datasets.load("Credit"))
print("joblib" in sys.modules, get_thread_count())
"""
    for cpu_count, expected in [("1", "False 1"), ("default", f"False {get_thread_count()}")]:
        env = os.environ | {"PYTHON_CPU_COUNT": cpu_count}
        output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, env=env, text=True)
        assert output.strip() == expected
