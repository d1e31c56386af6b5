"""Convert `n_jobs` to a thread count, within the CPU limits of the process."""

import functools
import os
import sys


def resolve_n_jobs(n_jobs: int) -> int:
    """As in joblib, -1 is all available CPUs, -2 is all but one, and the minimum is 1."""
    return n_jobs if n_jobs > 0 else max(count_available_cpus() + 1 + n_jobs, 1)


def count_available_cpus() -> int:
    """Return the minimum of the affinity, `PYTHON_CPU_COUNT`, the quota and `OMP_NUM_THREADS`."""
    cpu_count = os.process_cpu_count() or 1
    # joblib and Dask pass each worker process its fraction of the CPUs in this variable.
    # OpenMP allows a list, with one value per nesting level.
    worker_limit = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if worker_limit.isdecimal() and int(worker_limit) > 0:
        cpu_count = min(cpu_count, int(worker_limit))
    return 1 if cpu_count == 1 else _apply_cpu_quota(cpu_count)


@functools.cache
def _apply_cpu_quota(cpu_count: int) -> int:
    """Cap `cpu_count` at the cgroup quota. Only work that can use threads imports joblib."""
    try:
        import joblib
    except RuntimeError:
        # joblib registers an exit handler on import, which Python refuses once the main thread
        # has ended. The quota is then unknown, and only one thread is certain to be within it.
        return 1
    return min(cpu_count, int(joblib.cpu_count()))


def get_joblib_config() -> tuple[bool, int | None]:
    """Return whether `joblib.parallel_config` selects worker processes, and its `n_jobs`."""
    if "joblib" not in sys.modules:
        return False, None
    # `import joblib` waits for another thread's import of the package; a submodule import does not.
    import joblib

    parallel = joblib.parallel
    # The preference applies only if the user selected no backend, and then overrides n_jobs.
    backend, _ = parallel.get_active_backend(prefer="threads")
    return not getattr(backend, "uses_threads", False), parallel.get_active_backend()[1]
