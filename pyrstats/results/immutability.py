"""Read-only views and copies, so that modifying a returned value does not change its fit."""

import copy
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd


def get_read_only_view(array: np.ndarray) -> np.ndarray:
    """Return a read-only view. Kernels compile once if all their inputs have the same flag."""
    view = array.view()
    view.flags.writeable = False
    return view


def make_read_only(value: Any) -> Any:
    """Return an array or a dict of arrays as read-only views, and other values unchanged."""
    if type(value) is dict and type(next(iter(value.values()), None)) is np.ndarray:
        return {key: make_read_only(item) for key, item in value.items()}
    return get_read_only_view(value) if type(value) is np.ndarray else value


def copy_for_caller(value: Any) -> Any:
    """Copy a pandas or sparse value, or a dict or list of them, keeping its print style."""
    if isinstance(value, pd.Series | pd.DataFrame):
        duplicate = value.copy(deep=False)
        duplicate.__class__ = type(value)
        vars(duplicate).update(get_public_attributes(value))
        return duplicate
    if type(value) is dict:
        return {key: copy_for_caller(item) for key, item in value.items()}
    if type(value) is list and value and hasattr(value[0], "shape"):
        return [copy_for_caller(item) for item in value]
    return value.copy() if hasattr(value, "nnz") else make_read_only(value)


def get_public_attributes(table: pd.Series | pd.DataFrame) -> dict[str, Any]:
    """Return the attributes that we set on a pandas object."""
    return {name: value for name, value in vars(table).items() if not name.startswith("_")}


def deep_copy_table(table: Any, memo: dict[int, Any] | None = None) -> Any:
    """Return a deep copy that keeps the subclass and attributes, which pandas' own copy drops."""
    duplicate = table.copy()
    duplicate.__class__ = type(table)
    vars(duplicate).update(copy.deepcopy(get_public_attributes(table), memo))
    return duplicate


class CopyingCachedProperty(cached_property):  # type: ignore[type-arg]
    """A cached property that is built once and copied for each caller."""

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        value = super().__get__(instance, owner)
        return value if instance is None else copy_for_caller(value)

    def __set__(self, instance: Any, value: Any) -> None:
        # Having this method is what makes Python call `__get__` after the first time.
        vars(instance)[self.attrname] = value


def wrap_cached_properties(owner: type) -> None:
    """Make the public cached properties of `owner` return copies."""
    for name, member in list(vars(owner).items()):
        if type(member) is cached_property and not name.startswith("_"):
            view = CopyingCachedProperty(member.func)
            view.__set_name__(owner, name)
            setattr(owner, name, view)
