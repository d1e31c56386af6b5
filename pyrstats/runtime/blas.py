"""Limit BLAS to one thread while a call runs, and restore the previous limit afterwards."""

import functools
import os
import sys
import threading
from collections.abc import Callable
from typing import Any, NamedTuple, cast

lazy from threadpoolctl import ThreadpoolController


class BlasLibrary(NamedTuple):
    """The thread limit of one loaded library."""

    get_limit: Callable[[], int]
    set_limit: Callable[[int], Any]
    is_per_thread: bool
    # MKL's setter returns the thread's own limit, which is 0 while the global one applies.
    returns_previous: bool = False

    @staticmethod
    def from_controller(controller: Any) -> BlasLibrary:
        """Adapt a threadpoolctl `LibController`."""
        accessors = controller.get_num_threads, controller.set_num_threads
        if controller.internal_api == "mkl":
            return BlasLibrary(*accessors, is_per_thread=True, returns_previous=True)
        if controller.internal_api != "openblas":
            return BlasLibrary(*accessors, is_per_thread=False)
        if controller.threading_layer == "openmp":
            return BlasLibrary(*accessors, is_per_thread=True)
        # threadpoolctl makes the first thread that sets OpenBLAS's limit its owner, and ignores
        # other threads. Our calls overlap on any threads, so they use OpenBLAS's own functions.
        library = controller.dynlib
        getter = next(name for name in controller.check_symbols if hasattr(library, name))
        setter = getter.replace("_get_", "_set_")
        return BlasLibrary(getattr(library, getter), getattr(library, setter), is_per_thread=False)


def find_libraries() -> list[BlasLibrary]:
    """Return the loaded BLAS libraries that have a thread limit. Accelerate has none."""
    controllers = ThreadpoolController().select(user_api="blas").lib_controllers
    return list(map(BlasLibrary.from_controller, controllers))


class _ThreadState(threading.local):
    def __init__(self) -> None:
        self.is_limited = False
        self.saved_limits: list[tuple[BlasLibrary, int]] = []


class BlasLimiter:
    """A per-thread limit is restored by its thread, a process-wide one by the last to release."""

    def __init__(self, find: Callable[[], list[BlasLibrary]] = find_libraries) -> None:
        self.thread = _ThreadState()
        self._find = find
        self._lock = threading.Lock()
        self._libraries: list[BlasLibrary] = []
        self._had_scipy: bool | None = None  # at the last search for libraries
        self._active_thread_count = 0
        self._saved_limits: list[tuple[BlasLibrary, int]] = []

    def acquire(self) -> bool:
        """Limit BLAS for this thread. Return whether the caller must call `release`."""
        if self.thread.is_limited:
            return False
        with self._lock:
            if ("scipy.linalg" in sys.modules) != self._had_scipy:
                self._search_libraries()
            self._apply_limits()
            self._active_thread_count += 1
            self.thread.is_limited = True
        return True

    def release(self) -> None:
        with self._lock:
            self.thread.is_limited = False
            self._active_thread_count -= 1
            _restore_limits(self.thread.saved_limits)
            if not self._active_thread_count:
                _restore_limits(self._saved_limits)

    def refresh_libraries(self) -> None:
        """Include the libraries that were loaded since the last search."""
        with self._lock:
            self._search_libraries()
            if self.thread.is_limited:
                self._apply_limits()

    def reset_after_fork(self) -> None:
        """Release the limits of the parent's other threads, which do not exist in the child."""
        self._lock = threading.Lock()
        self._active_thread_count = int(self.thread.is_limited)
        if not self._active_thread_count:
            _restore_limits(self._saved_limits)

    def _search_libraries(self) -> None:
        had_scipy = "scipy.linalg" in sys.modules
        self._libraries, self._had_scipy = self._find(), had_scipy

    def _apply_limits(self) -> None:
        for library in self._libraries:
            # A limit that is already 1 is not saved: the code that set it restores it.
            if (limit := library.get_limit()) != 1:
                previous = library.set_limit(1)
                saved = self.thread.saved_limits if library.is_per_thread else self._saved_limits
                saved.append((library, previous if library.returns_previous else limit))


def _restore_limits(saved_limits: list[tuple[BlasLibrary, int]]) -> None:
    """Restore the newest saved limit of each library, unless other code has since set its own."""
    while saved_limits:
        library, limit = saved_limits.pop()
        if library.get_limit() == 1:
            library.set_limit(limit)


blas_limiter = BlasLimiter()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=blas_limiter.reset_after_fork)


def limit_blas[Function: Callable[..., Any]](function: Function) -> Function:
    """Decorate a function that calls BLAS and can be reached outside `thread_budget`."""

    @functools.wraps(function)
    def call_limited(*arguments: Any, **keywords: Any) -> Any:
        if not blas_limiter.acquire():
            return function(*arguments, **keywords)
        try:
            return function(*arguments, **keywords)
        finally:
            blas_limiter.release()

    return cast(Function, call_limited)


@functools.cache
def import_scipy_linalg() -> Any:
    """Import `scipy.linalg`, and add the BLAS library that it loads to the thread limit."""
    from scipy import linalg  # noqa: TID251

    blas_limiter.refresh_libraries()
    return linalg
