"""Detection of variables whose value in one row depends on other rows.

Such a variable cannot be reproduced on new data. To detect it, the variable is evaluated again on
small subsets of its rows, with the state of the fit. It is row-wise if each subset reproduces the
values of the full evaluation.
"""

import hashlib
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from pyrstats.formula.data.columns import as_value, is_sparse
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import (
    Factor,
    Value,
    count_rows,
    get_array,
    is_missing,
    take_value_rows,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.evaluation import Evaluator
from pyrstats.formula.references import find_input_names
from pyrstats.formula.syntax.tree import Node, walk_tree

_EVENLY_SPACED_ROW_COUNT = 5
_MAX_SINGLE_ROW_PROBES = 12


def select_probe_rows(values: Iterable[Value], row_count: int) -> list[np.ndarray]:
    """Return subsets of row indices: a reversed sample, then single rows, each repeated twice.

    They include the extremes and the first NA of `values`, the only rows that clipping and
    imputation change. Repetition exposes counts and keeps a squeezed matrix two-dimensional.
    """
    indices = [row_count - 1]
    for value in values:
        array = get_array(value)
        if count_rows(value) == row_count and not is_sparse(array) and array.size:
            column = array if array.ndim == 1 else array[:, 0]
            indices += np.flatnonzero(is_missing(value))[:1].tolist()
            for reduce in (np.fmin.reduce, np.fmax.reduce):
                indices.append(int((column == reduce(column)).argmax()))
    single_rows = list(dict.fromkeys(indices))[:_MAX_SINGLE_ROW_PROBES]
    spaced_rows = np.linspace(0, row_count - 1, _EVENLY_SPACED_ROW_COUNT).astype(np.intp)
    sample = np.union1d(spaced_rows, single_rows)[::-1]
    return [sample, *(np.array([index, index]) for index in single_rows)]


def are_values_close(expected: Value, actual: Value) -> bool:
    """Compare factors by label, and numbers up to the rounding error of their precision."""
    if isinstance(expected, Factor) and isinstance(actual, Factor):
        return expected.get_labels() == actual.get_labels()
    if get_array(expected).shape != get_array(actual).shape:
        return False
    arrays = get_array(expected), get_array(actual)
    first, second = (array.toarray() if is_sparse(array) else array for array in arrays)
    finite = np.where(np.isfinite(first), first, 0)
    with np.errstate(over="ignore"):
        is_float32 = (finite.astype(np.float32) == finite).all() and (finite % 1).any()
    tolerance = (1e-5 if is_float32 else 1e-10) * np.abs(finite).max(axis=0, initial=0)
    return bool(np.isclose(first, second, rtol=0, atol=tolerance, equal_nan=True).all())


def _get_input_columns(node: Node, evaluator: Evaluator) -> dict[str, Value]:
    """Return the columns that `node` reads, including per-row vectors from `env`."""
    columns = {}
    for name in find_input_names(node, evaluator.state.inputs):
        if name in evaluator.state.env and not callable(evaluator.state.env[name]):
            continue
        if name in evaluator.reference_values:
            columns[name] = evaluator.reference_values[name]
        elif name in evaluator.table.column_indices:
            columns[name] = evaluator.table.get_column(name)
        elif name in evaluator.env and not callable(evaluator.env[name]):
            columns[name] = as_value(evaluator.env[name], f"env[{name!r}]")
    return columns


def _is_row_wise(node: Node, value: Value, evaluator: Evaluator) -> bool:
    row_count, columns = count_rows(value), _get_input_columns(node, evaluator)
    for rows in select_probe_rows([value, *columns.values()], row_count):
        subset = {
            k: take_value_rows(v, rows) if count_rows(v) == row_count else v
            for k, v in columns.items()
        }
        try:
            actual = Evaluator(Table(subset), None, evaluator.state).evaluate_node(node)
        except Exception:  # A row-wise function accepts any subset of rows that it has accepted.
            return False
        if not are_values_close(take_value_rows(value, rows), actual):
            return False
    return True


def find_row_dependent_variables(
    nodes: Mapping[str, Node], values: Mapping[str, Value], evaluator: Evaluator
) -> Iterator[str]:
    """Yield the labels of variables that are not row-wise, among those with an unverified call."""
    for label, node in nodes.items():
        is_unverified = not evaluator.unverified_calls.isdisjoint(walk_tree(node))
        value = values[label]
        if is_unverified and count_rows(value) and not _is_row_wise(node, value, evaluator):
            yield label


def hash_input_columns(node: Node, evaluator: Evaluator) -> str:
    """Return a digest of the columns that `node` reads, which identifies the data of the fit."""
    digest = hashlib.sha256()
    for value in _get_input_columns(node, evaluator).values():
        array = get_array(value)
        if isinstance(value, Factor):
            digest.update(repr(value.get_labels()).encode())
            continue
        for component in (*array.nonzero(), array.data) if is_sparse(array) else (array,):
            digest.update(np.asarray(component, dtype="<f8").tobytes())
    return digest.hexdigest()


def create_row_dependence_error(label: str, argument_name: str) -> FormulaError:
    return FormulaError(
        f"{label} is not a row-wise function: its value in one row depends on the other rows, so "
        f"its values for {argument_name} would not be comparable with those of the fit. Give your "
        "function a `state` parameter that stores what it computes from the fitted rows, use "
        "built-ins that do, such as scale(x) or mean(x), or compute the column before the fit"
    )
