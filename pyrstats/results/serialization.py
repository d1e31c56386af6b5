"""Saving fits. A pickle holds a format number, public names and plain data, and names no class:
only `pyrstats.restore`, which can therefore open it in every later release."""

import copy
import dataclasses
import importlib
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from pyrstats.results import pandas_scalars
from pyrstats.runtime.diagnostics import PACKAGES

FORMAT = 2

_KINDS: dict[str, type[Serializable]] = {}
# By kind, the function that rebuilds a value that is not `Serializable` from its fields.
BUILDERS: dict[str, Callable[..., Any]] = {pandas_scalars.KIND: pandas_scalars.build_scalar}
# The `metadata` of a field that serves only the call that made it. It needs a default.
TRANSIENT = {"saved": False}
_SCALARS = (type(None), bool, int, float, str, bytes, range)


class Serializable:
    """Base of dataclasses whose fields are plain data. `kind` is their name in saved files."""

    _kind: ClassVar[str | None] = None
    # By the last format that used them, the former field names and their replacements.
    renamed_fields: ClassVar[dict[int, dict[str, str]]] = {}

    def __init_subclass__(cls, kind: str | None = None) -> None:
        cls._kind = kind
        if kind is not None:
            _KINDS[kind] = cls

    @classmethod
    def migrate_fields(cls, format_number: int, fields: dict[str, Any]) -> dict[str, Any]:
        """Convert `fields` from `format_number` to the next format."""
        names: dict[str, str] = {}
        for base in reversed(cls.__mro__):
            names |= vars(base).get("renamed_fields", {}).get(format_number, {})
        return {names.get(name, name): value for name, value in fields.items()}

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (FORMAT, self._kind, _export_fields(self))

    def __copy__(self) -> Self:
        """Unlike a pickle, a copy keeps the data that `update` and `step` read."""
        duplicate = object.__new__(type(self))
        vars(duplicate).update(vars(self))
        return duplicate

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        """Copy the saved fields. The others are shared, since `env` may hold modules."""
        fields = copy.deepcopy({name: getattr(self, name) for name in _get_saved_names(self)}, memo)
        duplicate = type(self)(**fields)
        vars(duplicate).update({k: v for k, v in vars(self).items() if k not in fields})
        return duplicate


def register_saved_type[Class: type](
    kind: str, export: Callable[[Any], dict[str, Any]], build: Callable[..., Any] | None = None
) -> Callable[[Class], Class]:
    """Pickle instances as `kind` and `export(instance)`, which `build` takes as keywords.

    This is for a class that cannot be a `Serializable` dataclass. `build` defaults to the class.
    """

    def register(saved_class: Any) -> Any:
        BUILDERS[kind] = build or saved_class
        saved_class.__reduce_ex__ = lambda self, protocol: (restore, (FORMAT, kind, export(self)))
        return saved_class

    return register


def restore(format_number: int, kind: str, fields: dict[str, Any]) -> Any:
    """Rebuild a saved fit from its `kind` and `fields`. `pickle.load` calls this.

    Parameters
    ----------
    format_number : int
        The format in which the fit was saved. Older formats are migrated.
    kind : str
        The name of the result's class in saved files.
    fields : dict
        The saved fields.

    Returns
    -------
    object
        The result.

    Examples
    --------
    >>> import pickle
    >>> from pyrstats import datasets, lm
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> pickle.loads(pickle.dumps(fit)).rank
    2
    """
    if format_number > FORMAT:
        raise ValueError(
            f"this fit was saved in format {format_number}, but this release of pyrstats "
            f"reads formats up to {FORMAT}; upgrade pyrstats to open it"
        )
    package = kind.partition(".")[0]
    if package in PACKAGES and kind not in _KINDS and kind not in BUILDERS:
        # A class registers its kind when it is defined, and a package may export it lazily.
        module = importlib.import_module(package)
        for name in module.__all__:
            getattr(module, name)
    if kind in BUILDERS:
        return BUILDERS[kind](**fields)
    if kind not in _KINDS:
        raise ValueError(f"this release of pyrstats has no {kind}; upgrade pyrstats to open it")
    saved_class: Any = _KINDS[kind]
    for older_format in range(format_number, FORMAT):
        fields = saved_class.migrate_fields(older_format, fields)
    if unknown_names := fields.keys() - saved_class.__dataclass_fields__.keys():
        raise ValueError(
            f"this release of pyrstats has no {kind}.{min(unknown_names)}; "
            "upgrade pyrstats to open it"
        )
    return saved_class(**fields)


restore.__module__ = "pyrstats"


class SavedValue:
    """A placeholder in a pickle, which loads as `BUILDERS[kind](**fields)`."""

    def __init__(self, kind: str, fields: dict[str, Any]) -> None:
        self.kind, self.fields = kind, fields

    def __reduce__(self) -> tuple[Any, ...]:
        return restore, (FORMAT, self.kind, self.fields)


def _export_fields(value: Any) -> dict[str, Any]:
    if value._kind is None:
        raise TypeError(f"{type(value).__name__} has no kind, so it cannot be saved")
    return {
        name: to_plain_data(getattr(value, name), f"{value._kind}.{name}")
        for name in _get_saved_names(value)
    }


def _get_saved_names(value: Any) -> list[str]:
    fields = dataclasses.fields(value)
    return [field.name for field in fields if field.init and field.metadata.get("saved", True)]


def to_plain_data(value: Any, field_path: str) -> Any:
    """Convert `value` to plain data. Reject types that tie a file to a library version."""
    if type(value) in _SCALARS or isinstance(value, Serializable):
        return value
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return value.item()
    if type(value) in (list, tuple):
        return type(value)(to_plain_data(item, field_path) for item in value)
    if type(value) is dict:
        return {
            to_plain_data(key, field_path): to_plain_data(item, field_path)
            for key, item in value.items()
        }
    if type(value) is np.ndarray:
        if value.dtype != object:
            return value
        items = (to_plain_data(item, field_path) for item in value.flat)
        return np.fromiter(items, object, value.size).reshape(value.shape)
    if label := pandas_scalars.export_scalar(value):
        return SavedValue(pandas_scalars.KIND, to_plain_data(label, field_path))
    owner = getattr(value, "__module__", None) or type(value).__module__
    package = owner.partition(".")[0]
    if package == "pandas" or owner.startswith("scipy.sparse") or package in PACKAGES:
        raise TypeError(f"{field_path} holds a {type(value).__name__}, which is not plain data")
    return value  # The user's own, such as a function that a formula calls.
