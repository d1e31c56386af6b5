"""Evaluation of expressions on a table. Names are looked up, never executed as Python code."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula import references
from pyrstats.formula.column_types import ColumnType, conform_column, describe_column
from pyrstats.formula.data.column_labels import find_permutation
from pyrstats.formula.data.columns import as_value, is_integer_typed
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import (
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    get_array,
    is_missing,
)
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.functions.arguments import as_categorical, build_text_vector
from pyrstats.formula.functions.operators import apply_binary_operator, apply_unary_operator
from pyrstats.formula.functions.registry import FUNCTIONS, CallState, Function, Scalar
from pyrstats.formula.functions.times import INSTANT_SUBTRACTION, is_instant
from pyrstats.formula.masking import is_ignored_import
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.tree import (
    Call,
    Chain,
    Constant,
    Member,
    Name,
    Node,
    Unary,
    find_variable_names,
)
from pyrstats.runtime import warn
from pyrstats.validation import suggest_name

_CONSTANTS = {"pi": math.pi, "T": True, "F": False}
# If one operand is text, these convert a numeric operand to text.
_TEXT_COMPARISONS = {"==", "!=", "%in%"}
# Their other arguments have a row per column, or per level, of the first.
_LABELED_FUNCTIONS = {"scale", "stdize", "msc", "C"}
_R_PACKAGES = {None, "base", "stats", "splines", "survival", "pls"}


@dataclass
class EvaluationState:
    """The state recorded during a fit, with which new rows are evaluated consistently."""

    inputs: dict[str, ColumnType] = field(default_factory=dict)
    states: dict[str, CallState] = field(default_factory=dict)
    env: dict[str, Any] = field(default_factory=dict)


def _suggest_similar_name(name: str, candidates: Iterable[str]) -> str:
    """Suggest a name from `candidates`, prefiltered by length to bound difflib's cost."""
    name = name[:200]
    max_difference = 3 + len(name) // 2
    similar_names = (other for other in candidates if abs(len(other) - len(name)) <= max_difference)
    return suggest_name(name, itertools.islice(similar_names, 10_000))


class Evaluator:
    """Evaluates expressions for a fit or, given the `state` of a fit, for new rows."""

    def __init__(
        self,
        table: Table,
        env: Mapping[str, Any] | None,
        state: EvaluationState | None = None,
        xlev: dict[str, list[str]] | None = None,
    ) -> None:
        if env is not None and not isinstance(env, Mapping):
            raise TypeError(f"env must be a mapping from names to values, not {type(env).__name__}")
        self.table = table
        self.xlev = xlev or {}
        self.is_fitting = state is None
        self.state = state or EvaluationState()
        self.env = (env or {}) if self.is_fitting else self.state.env
        self.cross_row_calls: list[str] = []
        # Calls that may read other rows without storing state; see row_dependence.py.
        self.unverified_calls: set[Call] = set()
        # The values of references such as d$x and fitted(m), by input name; see references.py.
        self.reference_values: dict[str, Value] = {}

    def evaluate_expression(self, node: Node, source: str) -> Value:
        """Return the value of `node`. Errors underline their span in `source`."""
        try:
            return self.evaluate_node(node)
        except FormulaError as error:
            raise error.underline_span(source) from None

    def evaluate_variable(self, node: Node, source: str) -> Value:
        """Like `evaluate_expression`, but a numeric column may keep its NumPy dtype."""
        if type(node) is Name and node.name not in self.state.inputs and node.name not in self.env:
            array = self.table.get_numeric_array(node.name)
            if array is not None:
                return array
        return self.evaluate_expression(node, source)

    def evaluate_node(self, node: Node) -> Value:
        if type(node) is Name:
            return self.resolve_name(node)
        if type(node) is Member:
            return self.resolve_member(node)
        if isinstance(node, Constant):
            return _evaluate_constant(node)
        try:
            if isinstance(node, Call):
                return self.evaluate_call(node)
            if isinstance(node, Unary):
                return apply_unary_operator(node.operator, self.evaluate_node(node.operand))
            assert isinstance(node, Chain)
            return self.evaluate_chain(node)
        except FormulaError as error:
            if error.span is None:
                prefix = f"in {node.function}(): " if isinstance(node, Call) else ""
                raise FormulaError(f"{prefix}{error}", node.span) from None
            raise

    def evaluate_chain(self, node: Chain) -> Value:
        result = self.evaluate_node(node.operands[0])
        for index, operator in enumerate(node.operators, 1):
            right = self.evaluate_node(node.operands[index])
            if operator in _TEXT_COMPARISONS and index == 1:
                if isinstance(right, Factor):
                    result = self.format_integers(node.operands[0], result)
                elif isinstance(result, Factor):
                    right = self.format_integers(node.operands[1], right)
            if operator == "-" and is_instant(result) and is_instant(right):
                result = self.subtract_instants(node, index, [result, right])
            else:
                result = apply_binary_operator(operator, result, right)
        return result

    def subtract_instants(self, node: Chain, index: int, values: list[Value]) -> Value:
        """Subtract operand `index` as a stateful call, so that new rows get the unit of the fit."""
        left = Chain(node.operands[:index], node.operators[: index - 1])
        call = Call("-", (left, node.operands[index]), (None, None))
        if not self.is_fitting and deparse(call, exact=True) not in self.state.states:
            # A saved fit without this state used the operands' unit.
            return apply_binary_operator("-", *values)
        return self.apply_function(call, INSTANT_SUBTRACTION, values)

    def resolve_name(self, node: Name) -> Value:
        name = node.name
        is_fit_constant = not self.is_fitting and name in self.env and not callable(self.env[name])
        if name in self.table.column_indices and not is_fit_constant:
            return self.process_column(name, self.table.get_column(name))
        if name in self.env and not callable(self.env[name]):
            return self.read_env_value(name)
        if name in _CONSTANTS and self.is_fitting:
            self.state.env[name] = _CONSTANTS[name]
            return as_value(_CONSTANTS[name], name)
        raise FormulaError(self.describe_unknown_name(name), node.span)

    def register_members(self, nodes: Sequence[Node]) -> None:
        """Validate the tables that `nodes` name, and mark members that need qualified names."""
        references.validate_containers(references.find_members(nodes), self.env)
        read_value = Evaluator(self.table, self.env).evaluate_node
        for text in references.find_ambiguous_members(nodes, self.env, read_value):
            self.state.inputs[text] = {"kind": "numeric"}

    def resolve_member(self, node: Member) -> Value:
        """Read `d$x` from `env["d"]` during a fit. Otherwise `d` denotes the table."""
        name = references.get_input_name(node, self.state.inputs)
        if self.is_fitting and node.container in self.env:
            item = references.read_member(node, self.env[node.container])
            return self.record_reference(name, item, deparse(node))
        if self.is_fitting and name not in self.table.column_indices:
            raise FormulaError(
                f"{node.container!r} is not in env=, and {self.table.name} has no column "
                f"{name!r}.{_suggest_similar_name(name, self.table.names)}",
                node.span,
            )
        return self.resolve_name(Name(name, node.span))

    def resolve_accessor(self, node: Call) -> Value | None:
        """Return the value of a call such as `fitted(m)`, or None if it is no call on a fit."""
        name = deparse(node)
        if not self.is_fitting:
            return self.resolve_name(Name(name, node.span)) if name in self.state.inputs else None
        if (fit := references.get_accessed_fit(node, self.env)) is None:
            if node.function in self.env or node.function in FUNCTIONS:
                return None
            raise FormulaError("the first argument must name a fit in env=, as in env={'m': fit}")
        self.state.inputs[name] = {"kind": "numeric"}
        return self.record_reference(name, references.call_accessor(node, fit, self.env), name)

    def record_reference(self, name: str, item: Any, description: str) -> Value:
        value = self.reference_values[name] = self.record_env_value(name, item, description)
        return value

    def process_column(self, name: str, value: Value) -> Value:
        """Record the type of a column during a fit, or convert new data to the recorded type."""
        if not self.is_fitting:
            return conform_column(name, value, self.state.inputs.get(name))
        if type(value) is not np.ndarray:
            self.state.inputs[name] = describe_column(value)
        return value

    def read_env_value(self, name: str) -> Value:
        return self.record_env_value(name, self.env[name], f"env[{name!r}]")

    def record_env_value(self, name: str, item: Any, description: str) -> Value:
        """Convert `item`, and during a fit store it as the input `name`."""
        value = as_value(item, description)
        if self.is_fitting:
            self.state.env[name] = _to_plain_data(value)
            self.table.indexed_inputs[description] = item
            self.process_column(name, value)
        return value

    def discard_env_columns(self, row_count: int) -> None:
        """Discard `env` vectors of length `row_count`, which new data must supply as columns."""
        for name, item in list(self.state.env.items()):
            if row_count > 1 and not callable(item) and np.shape(item)[:1] == (row_count,):
                del self.state.env[name]

    def describe_unknown_name(self, name: str) -> str:
        table = self.table
        if not self.is_fitting:
            return f"{table.name} has no column {name!r}.{_suggest_similar_name(name, table.names)}"
        if name in ("True", "False", "None"):
            return f"{name} is written {'NULL' if name == 'None' else name.upper()} in a formula"
        if not table.names and not self.env:
            return f"{name!r} is unknown, as there is no data; pass data=, or env=globals()"
        columns = f" Its columns are {format_items(table.names)}." if table.names else ""
        suggestion = _suggest_similar_name(name, [*table.names, *self.env])
        hint = suggestion or f"{columns} Pass constants in env=."
        return f"{name!r} is not a column of {table.name}.{hint}"

    def resolve_function(self, node: Call) -> Function:
        name = node.function
        user_function = self.env.get(name) if node.package is None else None
        if callable(user_function) and not (self.is_fitting and is_ignored_import(name, self.env)):
            if self.is_fitting:
                self.state.env[name] = user_function
            return Function(user_function)
        if name in FUNCTIONS and node.package in _R_PACKAGES:
            return FUNCTIONS[name]
        qualified_name = name if node.package is None else f"{node.package}::{name}"
        hint = _suggest_similar_name(name.rpartition(".")[2], FUNCTIONS)
        advice = f"Pass a function as env={{{name!r}: ...}}, or import the package that defines it."
        raise FormulaError(f"unknown function {qualified_name!r}.{hint} {advice}", node.span)

    def is_constant(self, name: str) -> bool:
        return name in self.env or name in _CONSTANTS

    def evaluate_argument(self, node: Node, function: Function, index: int) -> Any:
        if isinstance(node, Constant) and node.value is None:
            return None
        may_be_symbol = function.accepts_symbols and index > 0
        if may_be_symbol and type(node) is Name and not self.is_constant(node.name):
            return build_text_vector([node.name])
        value = self.evaluate_node(node)
        if function.is_builtin or count_rows(value) != 1 or isinstance(value, Matrix):
            return value
        names = references.find_input_names(node, self.state.inputs)
        is_constant = all(name in self.state.env for name in names)
        return Scalar(value) if is_constant else value

    def is_integer_column(self, node: Node) -> bool:
        if not isinstance(node, Name) or node.name not in self.table.column_indices:
            return False
        if self.is_fitting and is_integer_typed(self.table.get_raw_column(node.name)):
            self.state.inputs.setdefault(node.name, {"kind": "numeric", "integer": True})
        return "integer" in self.state.inputs.get(node.name, {})

    def format_integers(self, node: Node, value: Value) -> Value:
        """Return an integer column as a factor labeled 100000, where a double gives 1e+05."""
        if isinstance(value, np.ndarray) and self.is_integer_column(node):
            return as_categorical(value, integers=True)
        return value

    def evaluate_call(self, node: Call) -> Value:
        is_accessor = node.function in references.ACCESSORS
        if is_accessor and (accessed := self.resolve_accessor(node)) is not None:
            return accessed
        function = self.resolve_function(node)
        values = [self.evaluate_argument(item, function, i) for i, item in enumerate(node.operands)]
        if _may_read_other_rows(node, function, values):
            self.unverified_calls.add(node)
        if self.is_fitting and function.is_builtin and node.function in _LABELED_FUNCTIONS:
            self.reject_permuted_arguments(node, values)
        if function.receives_call:
            return function.apply(values, node)
        if function.receives_names:
            return function.apply(values, _get_argument_names(node))
        may_label_integers = function.labels_integers and len(values) == 1
        if may_label_integers and self.is_integer_column(node.operands[0]):
            values = [as_categorical(values[0], integers=True)]
        if function.converts_to_text:
            values = list(map(self.format_integers, node.operands, values, strict=True))
        result = self.apply_function(node, function, values)
        if function.may_produce_nan and is_missing(result).any():
            input_na_count = max(is_missing(value).sum() for value in values if value is not None)
            if is_missing(result).sum() > input_na_count:
                warn(f"NaNs produced in {deparse(node)}")
        return result

    def reject_permuted_arguments(self, node: Call, values: list[Any]) -> None:
        """Raise if an argument's index is a permutation of the first argument's labels."""
        first = values[0] if values else None
        labels = first.levels if isinstance(first, Factor) else getattr(first, "names", None)
        for operand in node.operands[1:]:
            if not isinstance(operand, Name):
                continue
            name, table = operand.name, self.table
            item = (
                table.get_raw_column(name) if name in table.column_indices else self.env.get(name)
            )
            if isinstance(item, pd.Series | pd.DataFrame) and find_permutation(item.index, labels):
                raise FormulaError(
                    f"the index of {name} is not in the order {format_items(labels or [])}; "
                    "reorder it with .loc, or call .to_numpy() to match by position"
                )

    def apply_function(self, node: Call, function: Function, values: list[Any]) -> Value:
        key = deparse(node, exact=True) if function.is_stateful else ""
        if not self.is_fitting:
            return function(values, node.keywords, dict(self.state.states.get(key, {})))
        has_fixed_levels = function.labels_integers and len(values) == 1 and key in self.xlev
        call_state: CallState = {"levels": self.xlev[key]} if has_fixed_levels else {}
        result = function(values, node.keywords, call_state)
        if call_state:
            self.state.states[key] = call_state
        columns = self.table.column_indices.keys()
        if function.needs_all_rows(call_state) and not columns.isdisjoint(
            find_variable_names(node)
        ):
            self.cross_row_calls.append(deparse(node))
        return result


def _may_read_other_rows(node: Call, function: Function, values: list[Any]) -> bool:
    """Return whether `node` is a user's function, a row subscript, or a built-in such as rank."""
    if node.function == "[":
        return len(values) > 1 and values[1] is not None
    return not function.is_builtin or (not function.is_stateful and function.needs_all_rows({}))


def _get_argument_names(node: Call) -> list[str]:
    pairs = zip(node.keywords, node.operands, strict=True)
    return [key or (operand.name if type(operand) is Name else "") for key, operand in pairs]


def _evaluate_constant(node: Constant) -> Value:
    if node.value is None:
        raise FormulaError("NULL has no value here", node.span)
    if isinstance(node.value, str):
        return build_text_vector([node.value])
    array = np.array([float(node.value)])
    return Logical(array) if node.keyword in ("TRUE", "FALSE", "NA") else array


def _to_plain_data(value: Value) -> Any:
    """Return a copy of `value` as plain data, which `as_value` converts back."""
    if isinstance(value, Factor):
        return value.get_labels()
    if isinstance(value, Times):
        return value.to_numpy()
    if isinstance(value, Logical):
        return [None if math.isnan(item) else bool(item) for item in value.values.tolist()]
    return get_array(value).copy()
