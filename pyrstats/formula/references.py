"""References to objects in `env`: columns such as `d$x`, and accessors such as `fitted(m)`.

A reference is recorded under an input name, by which new data supplies it. For `d$x` that is `x`,
unless the formula also reads a different `x`. Then, and for an accessor, it is the reference's
text, which is marked by an entry in `EvaluationState.inputs`.
"""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from typing import Any

import numpy as np

from pyrstats.formula.data.table import Table, is_table
from pyrstats.formula.data.values import Factor, Value, get_array
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.tree import Call, Chain, Constant, Member, Name, Node, Unary, walk_tree
from pyrstats.generics import fitted, predict, residuals
from pyrstats.results import Result
from pyrstats.validation import suggest_name

# R's functions that return a value per row of a fit. `pyrstats.models` adds influence measures.
ACCESSORS: dict[str, Callable[..., Any]] = {
    "fitted": fitted,
    "fitted.values": fitted,
    "predict": predict,
    "resid": residuals,
    "residuals": residuals,
}


def get_input_name(node: Name, inputs: Container[str]) -> str:
    """Return the name under which new data supplies `node`."""
    return text if type(node) is Member and (text := deparse(node)) in inputs else node.name


def find_input_names(node: Node, inputs: Container[str]) -> list[str]:
    """Return the distinct input names of the variables and references in `node`."""
    if isinstance(node, Name):
        return [get_input_name(node, inputs)]
    if isinstance(node, Call) and node.function in ACCESSORS and deparse(node) in inputs:
        return [deparse(node)]
    if isinstance(node, Unary):
        return find_input_names(node.operand, inputs)
    operands = node.operands if isinstance(node, Call | Chain) else ()
    return list(dict.fromkeys(name for item in operands for name in find_input_names(item, inputs)))


def read_member(node: Member, container: Any) -> Any:
    """Return the column of the table `container`, or the field of a fit, that `node` names."""
    if is_table(container):
        table = Table(container, node.container)
        if node.name not in table.column_indices:
            hint = suggest_name(node.name, table.names)
            raise FormulaError(f"{node.container} has no column {node.name!r}.{hint}", node.span)
        has_index = hasattr(container, "iloc")
        column = table.get_raw_column(node.name)
        return container.iloc[:, table.column_indices[node.name]] if has_index else column
    if not isinstance(container, Result):
        raise FormulaError(
            f"env[{node.container!r}] must be a table or a fit, not {type(container).__name__}",
            node.span,
        )
    field = None if node.name[:1] in "._" else getattr(container, node.name.replace(".", "_"), None)
    if node.name == "fitted" and hasattr(container, "fitted_values"):  # R's partial matching.
        field = container.fitted_values
    if field is None or callable(field):
        raise FormulaError(f"{node.container} has no field {node.name!r}", node.span)
    return field


def get_accessed_fit(node: Call, env: Mapping[str, Any]) -> Result | None:
    """Return the fit in `env` that is the first argument of `node`, if there is one."""
    first = node.operands[0] if node.operands else None
    fit = env.get(first.name) if type(first) is Name else None
    return fit if isinstance(fit, Result) else None


def call_accessor(node: Call, fit: Result, env: Mapping[str, Any]) -> Any:
    """Call the accessor `node` on `fit`. Its other arguments are literals or names in `env`."""
    positional, keywords = [], {}
    for keyword, operand in zip(node.keywords[1:], node.operands[1:], strict=True):
        if isinstance(operand, Constant):
            value = operand.value
            value = int(value) if isinstance(value, float) and value.is_integer() else value
        elif type(operand) is Name and operand.name in env:
            value = env[operand.name]
        else:
            raise FormulaError(f"{deparse(operand)} must be a literal or a name in env")
        if keyword is None:
            positional.append(value)
        else:
            keywords[keyword.replace(".", "_")] = value
    return ACCESSORS[node.function](fit, *positional, **keywords)


def find_members(nodes: Iterable[Node]) -> list[Member]:
    return [item for node in nodes for item in walk_tree(node) if type(item) is Member]


def validate_containers(members: Iterable[Member], env: Container[str]) -> None:
    """Raise if more than one table name is absent from `env`, since `data` is only one table."""
    names = list(dict.fromkeys(node.container for node in members if node.container not in env))
    if len(names) > 1:
        raise FormulaError(
            f"the formula reads the tables {format_items(names)}, but data= is one table; "
            "pass them by name in env="
        )


def find_ambiguous_members(
    nodes: Iterable[Node], env: Container[str], read_value: Callable[[Name], Value]
) -> list[str]:
    """Return the text of each member of `env` whose name also denotes different values."""
    nodes_by_name: dict[str, dict[str, Name]] = defaultdict(dict)
    for item in (item for node in nodes for item in walk_tree(node) if isinstance(item, Name)):
        nodes_by_name[item.name][deparse(item)] = item
    ambiguous = []
    for group in nodes_by_name.values():
        texts = [k for k, item in group.items() if type(item) is Member and item.container in env]
        if texts and len(group) > 1:
            first, *others = map(read_value, group.values())
            ambiguous += [] if all(_are_equal(first, other) for other in others) else texts
    return ambiguous


def _are_equal(first: Value, second: Value) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, Factor) and isinstance(second, Factor) and first.levels != second.levels:
        return False
    arrays = get_array(first), get_array(second)
    return isinstance(arrays[0], np.ndarray) and np.array_equal(*arrays, equal_nan=True)
