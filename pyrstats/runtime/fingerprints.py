"""A hash of everything that determines a kernel's machine code.

It is computed from the loaded objects, not from files: the kernel's bytecode, and recursively the
functions, classes and constants that the bytecode names. So paths, times, comments and code that
no kernel uses do not affect it, and a process whose files were upgraded under it cannot store
old code under the new hash.
"""

import hashlib
import re
from collections.abc import Iterable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pyrstats.runtime.diagnostics import PACKAGES

_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")
_SCALAR_TYPES = (type(None), bool, int, float, str, bytes)


def add_dependencies(function: Any, *values: Any) -> None:
    """Hash `values` with `function`: what affects its machine code but is not in its bytecode."""
    function.kernel_dependencies = values


def compute_fingerprint(dispatcher: Any, argument_classes: Iterable[type] = ()) -> str:
    """Hash a kernel as it is compiled for arguments that contain those named tuple classes."""
    hasher = _Hasher({*PACKAGES, _get_package(dispatcher.py_func.__module__)})
    hasher.add_value((dispatcher, tuple(argument_classes)))
    hasher.add_implementations()
    return hashlib.sha256("\n".join(hasher.tokens).encode()).hexdigest()


def _get_package(module_name: str | None) -> str:
    return str(module_name).partition(".")[0]


def _collect_names(code: CodeType) -> list[str]:
    """Return the global and attribute names in `code` and in the functions that it defines."""
    nested = (value for value in code.co_consts if isinstance(value, CodeType))
    return [*code.co_names, *(name for inner in nested for name in _collect_names(inner))]


class _Hasher:
    """Serializes objects to tokens. Those from outside `packages` contribute only their names."""

    def __init__(self, packages: set[str]) -> None:
        self.tokens: list[str] = []
        self._packages = packages
        self._visited: set[Any] = set()
        self._implementation_tables: list[dict[type, FunctionType]] = []

    def add_value(self, value: Any) -> None:
        if type(value) in _SCALAR_TYPES:
            self.tokens.append(repr(value))
        elif isinstance(value, tuple | list):
            self.add_value(type(value))
            self.tokens.append(str(len(value)))
            for item in value:
                self.add_value(item)
        elif isinstance(value, set | frozenset):
            self.add_value(sorted(value, key=repr))
        elif isinstance(value, dict):
            self.add_value(list(value.items()))
        elif isinstance(value, np.ndarray | np.generic):
            self.tokens.append(f"{value.dtype!r} {value.shape} {value.tobytes().hex()}")
        elif isinstance(value, CodeType):
            self.add_value((value.co_code, value.co_exceptiontable, value.co_consts))
            self.tokens.append(repr((value.co_names, value.co_varnames, value.co_argcount)))
        elif isinstance(value, FunctionType | type):
            self._add_definition(value)
        elif isinstance(value, ModuleType):
            self.tokens.append(value.__name__)
        elif hasattr(value, "py_func"):
            self.add_value((value.py_func, value.targetoptions))
        else:
            self.tokens.append(_ADDRESS.sub("", repr(value)))

    def add_implementations(self) -> None:
        """Add each generic function's implementations for the classes that the kernel uses.

        Those for other classes cannot run, and depend on which modules have been imported.
        """
        while pending := [
            function
            for table in self._implementation_tables
            for cls, function in table.items()
            if cls in self._visited and function not in self._visited
        ]:
            for function in sorted(pending, key=get_qualified_name):
                self.add_value(function)
        for table in self._implementation_tables:
            used = [item for item in table.items() if item[0] in self._visited]
            self.add_value(sorted(used, key=lambda item: get_qualified_name(item[0])))

    def _add_definition(self, definition: Any) -> None:
        self.tokens.append(get_qualified_name(definition))
        if definition in self._visited or _get_package(definition.__module__) not in self._packages:
            return
        self._visited.add(definition)
        if isinstance(definition, FunctionType):
            self._add_function(definition)
        elif hasattr(definition, "_fields"):
            self.add_value((definition._fields, definition._field_defaults))
        else:
            self.add_value({k: v for k, v in vars(definition).items() if not k.startswith("__")})

    def _add_function(self, function: Any) -> None:
        code, closure = function.__code__, function.__closure__ or ()
        self.add_value((code, function.__defaults__, function.__kwdefaults__))
        self.add_value([cell.cell_contents for cell in closure])
        self.add_value(getattr(function, "kernel_dependencies", ()))
        if hasattr(function, "implementations"):
            self._implementation_tables.append(function.implementations)
        self._add_namespace(function.__globals__, dict.fromkeys(_collect_names(code)), set())

    def _add_namespace(
        self, namespace: dict[str, Any], names: Iterable[str], searched: set[ModuleType]
    ) -> None:
        """Add the values of `names`, also as attributes of our modules, as in `state.STALE`."""
        for name in names:
            if name not in namespace:
                continue
            value = namespace[name]
            self.tokens.append(name)
            self.add_value(value)
            if (
                isinstance(value, ModuleType)
                and value not in searched
                and _get_package(value.__name__) in self._packages
            ):
                self._add_namespace(vars(value), names, searched | {value})


def get_qualified_name(definition: Any) -> str:
    """Return the name of a function or class in the form that `pkgutil.resolve_name` reads."""
    return f"{definition.__module__}:{definition.__qualname__}"
