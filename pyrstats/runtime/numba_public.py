"""The functions of `numba_compat` through numba's public interface, which compiles slower."""

import contextlib
import functools
import hashlib
import re
import sys
from collections.abc import Callable
from pathlib import Path
from types import FunctionType
from typing import Any

import numba
from numba.extending import overload

_DIGEST_IN_NAME = re.compile(r"__([0-9a-f]{16})-")


def create_kernel(function: Any, **options: Any) -> Any:
    """Return a dispatcher for `function` whose machine code is cached on disk.

    `cache=True` notices a change only in the kernel's own file. It names its files after the
    function, so the name gets a hash of all sources in the kernel's package and in pyrstats.
    """
    digest = _hash_packages(function.__module__.partition(".")[0], "pyrstats")
    options = _remove_private_options(options)
    renamed = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    renamed.__qualname__ = f"{function.__qualname__}__{digest}"
    try:
        dispatcher = numba.njit(cache=True, **options)(renamed)
    except RuntimeError:
        # No directory is writable. The kernel still compiles.
        return numba.njit(**options)(function)
    _remove_unusable_files(Path(dispatcher.stats.cache_path), digest)
    return dispatcher


def register_helper(
    function: Callable[..., Any], select: Callable[[Any], Any], **options: Any
) -> None:
    """Let kernels call `function`, compiled from `select(type of the first argument)`."""

    @overload(function, jit_options=_remove_private_options(options), strict=False)
    def _(*types: Any) -> Any:
        return select(types[0])


def _remove_private_options(options: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if not name.startswith("_")}


@functools.cache
def _hash_packages(*package_names: str) -> str:
    digest = hashlib.sha256()
    for name in package_names:
        for directory in getattr(sys.modules.get(name), "__path__", ()):
            for path in sorted(Path(directory).rglob("*.py")):
                digest.update(hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()[:16]


@functools.cache
def _remove_unusable_files(directory: Path, digest: str) -> None:
    """Delete the files of other sources, and truncated ones, on which numba would raise."""
    for path in list(directory.glob("*.nb[ic]")):
        with contextlib.suppress(OSError):
            match = _DIGEST_IN_NAME.search(path.name)
            # Each file ends with a pickle, whose last opcode is ".".
            if match is None or match[1] != digest or not path.read_bytes().endswith(b"."):
                path.unlink()
