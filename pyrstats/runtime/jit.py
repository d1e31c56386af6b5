"""Compilation of numerical kernels with numba."""

import functools
import gc
import importlib
import sys
from collections.abc import Callable
from types import ModuleType
from typing import Any

import numpy as np
lazy import numba
lazy from numba.core import event

from pyrstats.runtime.diagnostics import PACKAGES, is_interactive

# These let sums vectorise. Full fastmath would also assume that NaN and Inf never occur.
_FASTMATH_FLAGS = {"reassoc", "contract"}


def kernel(
    function: Callable[..., Any] | None = None, *, fast: bool = False, **numba_options: Any
) -> Any:
    """Compile `function` on first use: cached on disk, without the GIL, with IEEE division."""
    if function is None:
        return functools.partial(kernel, fast=fast, **numba_options)
    if numba.config.DISABLE_JIT:
        return np.errstate(all="ignore")(function)
    _register_compile_listener()
    options = {"nogil": True, "error_model": "numpy", "fastmath": fast and _FASTMATH_FLAGS}
    return _load_backend().create_kernel(function, **(options | numba_options))


def register_helper(
    function: Callable[..., Any], select: Callable[[Any], Any] | None = None, **numba_options: Any
) -> None:
    """Let kernels call `function`, which must not allocate: it has no reference counts.

    `select` maps the numba type of the first argument to the function to compile instead.
    """
    options = {"_nrt": False, "error_model": "numpy"} | numba_options
    _load_backend().register_helper(function, select or (lambda _: function), **options)


@functools.cache
def _load_backend() -> ModuleType:
    try:
        return importlib.import_module("pyrstats.runtime.numba_compat")
    except ImportError:
        return importlib.import_module("pyrstats.runtime.numba_public")


@functools.cache
def _register_compile_listener() -> None:
    """Print one notice that compilation has started, and disable garbage collection meanwhile.

    The collector would add a tenth to the compile time.
    """

    class CompileListener(event.Listener):
        has_notified = False
        gc_disabled_by: Any = None

        def on_start(self, compile_event: Any) -> None:
            # Events come from all numba code in the process; generated functions have no module.
            function = getattr(compile_event.data["dispatcher"], "py_func", None)
            package = str(getattr(function, "__module__", None)).partition(".")[0]
            if package in PACKAGES and gc.isenabled():
                self.gc_disabled_by = compile_event.data
                gc.disable()
            if package in PACKAGES and not self.has_notified and is_interactive():
                self.has_notified = True
                print(f"{package}: compiling for this machine, once...", file=sys.stderr)

        def on_end(self, compile_event: Any) -> None:
            if compile_event.data is self.gc_disabled_by:
                self.gc_disabled_by = None
                gc.enable()

    event.register("numba:compile", CompileListener())
