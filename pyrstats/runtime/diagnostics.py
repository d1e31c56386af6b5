"""Warnings, progress bars, and errors for missing optional dependencies."""

import contextlib
import importlib
import os
import sys
import threading
import warnings
from collections.abc import Callable, Iterator
from types import ModuleType

lazy from tqdm import tqdm

PACKAGES = ("pyrstats", "pyleaps", "pyglmnet_port", "pypls", "pycaret_port")
_INSTALL_DIRECTORY = __file__.rpartition(f"pyrstats{os.sep}runtime")[0]
_SOURCE_PREFIXES = tuple(f"{_INSTALL_DIRECTORY}{package}{os.sep}" for package in PACKAGES)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Issue a warning that is attributed to the first stack frame outside these packages."""
    warnings.warn(message, category, skip_file_prefixes=_SOURCE_PREFIXES)


def is_interactive() -> bool:
    """Return whether messages reach a terminal or a notebook, rather than a pipe or a file."""
    return "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())


@contextlib.contextmanager
def show_progress(
    total: float, label: str, *, always: bool = False
) -> Iterator[Callable[..., None]]:
    """Yield `advance(amount=1)`, safe from any thread. The bar shows once work has taken 1 s."""
    if not (always or is_interactive()):
        yield lambda amount=1: None
        return
    lock = threading.Lock()
    bar_format = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(
        total=total, desc=label, delay=0 if always else 1, leave=always, bar_format=bar_format
    ) as bar:

        def advance(amount: float = 1) -> None:
            with lock:
                bar.update(amount)

        yield advance


def import_optional_dependency(module: str, extra: str) -> ModuleType:
    """Import `module`, or raise an error that gives the command to install `extra`."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'the optional dependency {module} is not installed: pip install "pyrstats[{extra}]" '
            f'(in a clone: pip install ".[{extra}]")',
            name=error.name,
        ) from error
