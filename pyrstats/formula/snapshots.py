"""Copies of a call's arguments, so that a refit does not see the caller's later changes."""

import copy
import re
from collections.abc import Mapping
from types import ModuleType
from typing import Any

import pandas as pd

from pyrstats.formula.formulaic_input import is_formulaic


def snapshot_arguments[Arguments](arguments: Arguments, formula: Any = None) -> Arguments:
    """Return a copy of the dataclass `arguments`.

    `env` may be an entire namespace, so only the values that `formula` or a string argument
    mentions are copied from it.
    """
    values = vars(arguments)
    snapshot = {name: v if name == "env" else _copy_value(v) for name, v in values.items()}
    if env := values.get("env"):
        text = " ".join(value for value in (formula, *values.values()) if isinstance(value, str))
        names = {*re.findall(r"[\w.]+", text), *re.findall(r"`([^`]*)`", text)}
        snapshot["env"] = {k: _copy_value(v) if k in names else v for k, v in env.items()}
    return type(arguments)(**snapshot)


def _copy_value(value: Any) -> Any:
    if value is None or isinstance(value, str | int | float):
        return value
    if is_formulaic(value):
        return copy.deepcopy(value)  # The methods of the wrapped matrix would drop its spec.
    if isinstance(value, pd.DataFrame | pd.Series):
        return value.copy(deep=False)  # Copy-on-write makes this independent of `value`.
    if isinstance(value, Mapping):
        return {name: _copy_value(item) for name, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(map(_copy_value, value))
    if hasattr(value, "tocsc"):
        return value.copy()  # copy.copy would share the buffers of a sparse matrix.
    return value if callable(value) or isinstance(value, ModuleType) else copy.copy(value)
