"""Process-wide services: options, compiled kernels, threads, progress bars and warnings."""

from pyrstats.runtime.blas import import_scipy_linalg, limit_blas
from pyrstats.runtime.diagnostics import import_optional_dependency, show_progress, warn
from pyrstats.runtime.jit import kernel
from pyrstats.runtime.options import options, settings
from pyrstats.runtime.parallel import (
    get_stop_flag,
    get_thread_count,
    map_tasks,
    parallel_map,
    raise_if_interrupted,
    run_interruptibly,
    thread_budget,
)

__all__ = [
    "get_stop_flag",
    "get_thread_count",
    "import_optional_dependency",
    "import_scipy_linalg",
    "kernel",
    "limit_blas",
    "map_tasks",
    "options",
    "parallel_map",
    "raise_if_interrupted",
    "run_interruptibly",
    "settings",
    "show_progress",
    "thread_budget",
    "warn",
]
