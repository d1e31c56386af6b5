"""Rules for when a function in `env` masks R's function of the same name."""

import inspect
import sys
import sysconfig
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyrstats.formula.functions.registry import FUNCTIONS
from pyrstats.runtime import warn
from pyrstats.runtime.diagnostics import PACKAGES


def is_ignored_import(name: str, env: Mapping[str, Any]) -> bool:
    """Return whether `env[name]` is an imported function that would mask R's function `name`.

    A function that the caller defined, or bound to a name other than its own, does replace R's.
    """
    function = env[name]
    if name not in FUNCTIONS or not FUNCTIONS[name].is_builtin or not callable(function):
        return False
    module_name = getattr(function, "__module__", None) or ""
    if module_name.partition(".")[0] in PACKAGES:
        return True
    module = sys.modules.get(module_name)
    if getattr(function, "__name__", None) != name and getattr(module, name, None) is not function:
        return False
    if "__name__" in env:  # The globals() of a module.
        return bool(module_name != env["__name__"])
    if not _is_from_library(function):
        return False
    # This mapping may be explicit rather than locals(). NumPy's ufuncs equal R's functions.
    if not isinstance(function, np.ufunc):
        warn(
            f"env[{name!r}] is imported from {module_name}, so R's {name}() is used instead; "
            "to call the imported function, pass it under another name"
        )
    return True


def _is_from_library(function: Any) -> bool:
    """Return whether `function` is compiled, or defined in an installed package."""
    source = getattr(getattr(inspect.unwrap(function), "__code__", None), "co_filename", None)
    if source is None:
        return True
    directories = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))
    return any(directory in source for directory in directories)
