"""The function registry, and R's rules for matching arguments to parameters."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.values import Factor, Logical, Matrix, Times, Value
from pyrstats.formula.errors import FormulaError

type CallState = dict[str, Any]


@dataclass(frozen=True)
class Function:
    """A function that formulas can call.

    `apply` takes formula values if `is_builtin`, and NumPy arrays otherwise. If it has a parameter
    `state`, it receives a dict to fill during a fit, and the same dict for new rows.
    """

    apply: Callable[..., Any]
    is_builtin: bool = False
    # A constant, or a predicate on the state. By default, true if the call stored any state.
    depends_on_rows: bool | Callable[[CallState], bool] = bool
    # Arguments after the first may be unquoted symbols, as in C(f, sum).
    accepts_symbols: bool = False
    # `apply` receives two lists: the values, and the names that cbind() would give them.
    receives_names: bool = False
    # `apply` receives the list of values and the call's syntax tree.
    receives_call: bool = False
    # An integer column passed as the only argument is labeled 100000 instead of 1e+05.
    labels_integers: bool = False
    # Positional arguments are converted to text, with integer columns formatted in the same way.
    converts_to_text: bool = False
    may_produce_nan: bool = False

    @cached_property
    def parameters(self) -> dict[str, inspect.Parameter]:
        try:
            return dict(inspect.signature(self.apply).parameters)
        except TypeError, ValueError:
            return {}

    @property
    def is_stateful(self) -> bool:
        return "state" in self.parameters

    def needs_all_rows(self, state: CallState) -> bool:
        """Return whether a call that stored `state` computes one row from other rows."""
        rule = self.depends_on_rows
        return rule(state) if callable(rule) else rule

    def __call__(
        self, arguments: list[Any], names: tuple[str | None, ...], state: CallState
    ) -> Value:
        pairs = list(zip(names, arguments, strict=True))
        values = [value for key, value in pairs if key is None]
        keywords = {key.replace(".", "_"): value for key, value in pairs if key is not None}
        if len(values) + len(keywords) < len(arguments) or "state" in keywords:
            raise FormulaError("an argument is passed more than once")
        state_argument = {"state": state} if self.is_stateful else {}
        if self.is_builtin:
            values, keywords = self._match_arguments(values, keywords)
            return self.apply(*values, **keywords, **state_argument)
        keywords = {key: _to_python(value) for key, value in keywords.items()}
        result = self.apply(*map(_to_python, values), **keywords, **state_argument)
        try:
            return as_value(result, "the result")
        except (TypeError, ValueError) as error:
            raise FormulaError(str(error)) from None

    def _match_arguments(
        self, values: list[Any], raw_keywords: dict[str, Any]
    ) -> tuple[list[Any], dict[str, Any]]:
        """Match arguments by exact name, then by unique prefix, then by position."""
        parameters = [p for p in self.parameters.values() if p.name != "state"]
        keyword_kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        named_parameters = [p for p in parameters if p.kind in keyword_kinds]
        names = [p.name for p in named_parameters]
        keywords = {
            _resolve_parameter_name(key, names): value for key, value in raw_keywords.items()
        }
        if len(keywords) < len(raw_keywords):
            raise FormulaError("an argument is passed more than once")
        if any(p.kind is p.VAR_POSITIONAL for p in parameters):
            if any(value is None for value in values):
                raise FormulaError("an argument is empty or NULL")
            return values, keywords
        positional_names = [p.name for p in named_parameters if p.kind is not p.KEYWORD_ONLY]
        unbound_names = [name for name in positional_names if name not in keywords]
        if len(values) > len(unbound_names):
            raise FormulaError(f"too many arguments; it takes {_format_r_names(names)}")
        keywords.update(zip(unbound_names, values, strict=False))
        for parameter in named_parameters:
            if parameter.default is parameter.empty and keywords.get(parameter.name) is None:
                raise FormulaError(f"the argument {_format_r_names([parameter.name])} is missing")
        return [], keywords


def _format_r_names(names: list[str]) -> str:
    return ", ".join(name.strip("_").replace("_", ".") for name in names) or "no named arguments"


def _resolve_parameter_name(key: str, names: list[str]) -> str:
    matches = [key] if key in names else [name for name in names if name.startswith(key)]
    if len(matches) != 1:
        raise FormulaError(
            f"unknown argument {_format_r_names([key])}; it takes {_format_r_names(names)}"
        )
    return matches[0]


@dataclass(slots=True)
class Scalar:
    """An argument that depends on no column, which a user's function receives as a scalar."""

    value: Value


def _to_python(value: Value | Scalar | None) -> Any:
    if isinstance(value, Scalar):
        item = _to_python(value.value).tolist()[0]
        return int(item) if isinstance(item, float) and item.is_integer() else item
    if isinstance(value, Factor):
        return np.array(value.get_labels(), dtype=object)
    if isinstance(value, Logical):
        return value.values if np.isnan(value.values).any() else value.values.astype(bool)
    if isinstance(value, Times):
        return value.to_local_time()
    # Copy, because the function may modify its argument.
    return None if value is None else (value.values if isinstance(value, Matrix) else value).copy()


FUNCTIONS: dict[str, Function] = {}


def register_builtin[Apply: Callable[..., Any]](
    *names: str, **traits: Any
) -> Callable[[Apply], Apply]:
    def register(apply: Apply) -> Apply:
        FUNCTIONS.update(dict.fromkeys(names, Function(apply, is_builtin=True, **traits)))
        return apply

    return register


def register_function(name: str, function: Callable[..., Any]) -> None:
    """Make a Python function available in every formula.

    Parameters
    ----------
    name : str
        The name by which formulas call it. It cannot be the name of a built-in function.
    function : callable
        Receives columns as NumPy arrays and constants as Python scalars; a dot in a keyword
        becomes an underscore. Returns a vector, a matrix or a DataFrame with one row per
        observation. If it has a parameter `state`, it receives an empty dict to fill with plain
        data during a fit, and the filled dict for new rows.

    Examples
    --------
    >>> from pyrstats import model_matrix, register_function
    >>> register_function("cube", lambda x: x**3)
    >>> model_matrix("~ 0 + cube(x)", {"x": [1, 2]})
       cube(x)
    0      1.0
    1      8.0
    """
    if not callable(function):
        raise TypeError(f"function must be callable, not {type(function).__name__}")
    if name in FUNCTIONS and FUNCTIONS[name].is_builtin:
        raise ValueError(
            f"{name!r} is built in; pass env={{{name!r}: ...}} to replace it in a call"
        )
    FUNCTIONS[name] = Function(function)
