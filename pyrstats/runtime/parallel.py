"""Thread-level parallelism.

BLAS runs on one thread, and callers split work into tasks that do not depend on the thread count.
Results are therefore bit-identical for any `n_jobs`, and CPUs are never oversubscribed.
"""

import contextlib
import contextvars
import math
import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures
from typing import Any

import numpy as np
lazy import joblib

from pyrstats.runtime.blas import blas_limiter, limit_blas
from pyrstats.runtime.cpus import count_available_cpus, get_joblib_config, resolve_n_jobs
from pyrstats.runtime.diagnostics import show_progress
from pyrstats.runtime.options import settings, validate_n_jobs

_THREADING_THRESHOLD_SECONDS = 0.001
# Python handles Ctrl-C on the main thread only, so longer work moves off it.
_INTERRUPT_THRESHOLD_SECONDS = 0.05

# The budget of a call without `n_jobs`, which follows `joblib.parallel_config` or uses all CPUs.
_DEFAULT_BUDGET = 0

# An `n_jobs` value. It is resolved only when work can use threads, since counting CPUs is slow.
_budget: contextvars.ContextVar[int | None] = contextvars.ContextVar("budget", default=None)
_stop_flag: contextvars.ContextVar[np.ndarray | None] = contextvars.ContextVar("stop", default=None)
_calling_thread: contextvars.ContextVar[threading.Thread | None] = contextvars.ContextVar(
    "calling_thread", default=None
)
_pool: futures.ThreadPoolExecutor


def _create_pool() -> None:
    global _pool
    _pool = futures.ThreadPoolExecutor(max_workers=4096, thread_name_prefix="pyrstats")


_create_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_create_pool)


def _submit_work(work: Callable[[], None]) -> futures.Future[None]:
    """Run `work` on another thread, in a copy of the current context."""
    context = contextvars.copy_context()
    try:
        return _pool.submit(context.run, work)
    except RuntimeError:
        # Executors shut down when the main thread ends, but other threads can still start.
        future: futures.Future[None] = futures.Future()

    def complete_future() -> None:
        try:
            future.set_result(context.run(work))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=complete_future, name="pyrstats").start()
    return future


def get_calling_thread() -> threading.Thread:
    """Return the user's thread that made the current call, also from one of our workers."""
    return _calling_thread.get() or threading.current_thread()


def _get_budget() -> int:
    if (budget := _budget.get()) is not None:
        return budget
    return _DEFAULT_BUDGET if settings.n_jobs == -1 else settings.n_jobs


def get_thread_count() -> int:
    """Return the number of threads that the current task may use."""
    if (budget := _get_budget()) != _DEFAULT_BUDGET:
        return resolve_n_jobs(budget)
    return min(resolve_n_jobs(get_joblib_config()[1] or -1), count_available_cpus())


@contextlib.contextmanager
def thread_budget(n_jobs: int | None = None) -> Iterator[None]:
    """Cap the threads of the enclosed work. An inner budget never exceeds an outer one.

    BLAS runs on one thread meanwhile.
    """
    budget = _get_budget() if n_jobs is None else validate_n_jobs(n_jobs)
    if n_jobs is not None and budget != 1 and _budget.get() is not None:
        budget = min(resolve_n_jobs(budget), get_thread_count())
    must_release = blas_limiter.acquire()
    token = _budget.set(budget)
    try:
        yield
    finally:
        _budget.reset(token)
        if must_release:
            blas_limiter.release()


def get_stop_flag() -> np.ndarray:
    """Return the uint8[1] that Ctrl-C sets, for kernels to poll. Call this inside the task."""
    stop_flag = _stop_flag.get()
    return np.zeros(1, np.uint8) if stop_flag is None else stop_flag


def raise_if_interrupted() -> None:
    """Raise KeyboardInterrupt in the current task if Ctrl-C was pressed."""
    stop_flag = _stop_flag.get()
    if stop_flag is not None and stop_flag[0]:
        raise KeyboardInterrupt


def run_interruptibly[Value](function: Callable[[], Value], *, seconds: float = math.inf) -> Value:
    """Call `function` so that Ctrl-C reaches it through `get_stop_flag`."""
    return parallel_map(lambda _: function(), [None], seconds=seconds)[0]


def parallel_map[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    seconds: float = math.inf,
    max_concurrency: int = sys.maxsize,
) -> list[Value]:
    """Apply `function` to `items` on threads. `seconds` estimates the serial time.

    `max_concurrency` limits the items in progress, and so their memory. They share the threads.
    """
    if _budget.get() is None:
        with thread_budget():
            return parallel_map(function, items, seconds=seconds, max_concurrency=max_concurrency)
    pending = list(items)
    worker_count = (
        min(len(pending), max_concurrency) if seconds >= _THREADING_THRESHOLD_SECONDS else 1
    )
    if worker_count > 1:
        worker_count = min(worker_count, get_thread_count())
    needs_interrupt_handling = seconds >= _INTERRUPT_THRESHOLD_SECONDS and _stop_flag.get() is None
    if worker_count > 1 or (worker_count == 1 and needs_interrupt_handling):
        return _map_on_workers(function, pending, worker_count)
    values = []
    for item in pending:
        values.append(function(item))
        raise_if_interrupted()
    return values


def _map_on_workers[Item, Value](
    function: Callable[[Item], Value], items: list[Item], worker_count: int
) -> list[Value]:
    values: list[Any] = [None] * len(items)
    errors: dict[int, BaseException] = {}
    queue, queue_lock = enumerate(items), threading.Lock()
    stop_flag, calling_thread = get_stop_flag(), get_calling_thread()
    worker_budget = max(get_thread_count() // worker_count, 1)

    # Each worker limits BLAS itself, because MKL and OpenMP builds have a limit per thread.
    @limit_blas
    def run_worker() -> None:
        _budget.set(worker_budget)
        _stop_flag.set(stop_flag)
        _calling_thread.set(calling_thread)
        while not (errors or stop_flag[0]):
            with queue_lock:
                task = next(queue, None)
            if task is None:
                return
            try:
                values[task[0]] = function(task[1])
            except BaseException as error:
                errors[task[0]] = error

    worker_futures = []
    try:
        for _ in range(worker_count):
            worker_futures.append(_submit_work(run_worker))
        # A wait without a timeout cannot be interrupted on Windows.
        while futures.wait(worker_futures, timeout=0.1).not_done:
            pass
    except BaseException:
        stop_flag[0] = 1
        futures.wait(worker_futures, timeout=0.5)
        raise
    raise_if_interrupted()
    for future in worker_futures:
        future.result()
    if errors:
        raise errors[min(errors)]
    return values


def map_tasks[Item, Value](
    function: Callable[[Item], Value],
    items: Iterable[Item],
    *,
    seconds: float = math.inf,
    max_concurrency: int = sys.maxsize,
    label: str = "fitting",
) -> list[Value]:
    """Run `parallel_map` with a progress bar, or use the configured joblib process backend."""
    pending = list(items)
    uses_processes, configured_n_jobs = get_joblib_config()
    if uses_processes:
        # As in scikit-learn, the call's own n_jobs overrides that of `parallel_config`.
        n_jobs = _get_budget() or configured_n_jobs or -1
        jobs = (joblib.delayed(_run_single_threaded)(function, item) for item in pending)
        return list(joblib.Parallel(n_jobs)(jobs))
    if _stop_flag.get() is not None or seconds < _INTERRUPT_THRESHOLD_SECONDS:
        return parallel_map(function, pending, seconds=seconds, max_concurrency=max_concurrency)
    with show_progress(len(pending), label) as advance:

        def run_with_progress(item: Item) -> Value:
            value = function(item)
            advance()
            return value

        return parallel_map(
            run_with_progress, pending, seconds=seconds, max_concurrency=max_concurrency
        )


def _run_single_threaded[Item, Value](function: Callable[[Item], Value], item: Item) -> Value:
    with thread_budget(1):
        return function(item)
