"""A small sample of rows that determines the design of the full table.

The sample contains every factor level, among all rows and among the selected rows, and a time of
day if a column has one. The in-memory code derives the design from the sample alone.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyrstats.dask.partition_reader import BlockReader, BlockVariables, make_cross_row_error
from pyrstats.dask.partitions import Block, concatenate_blocks, count_block_rows, take_block_rows
from pyrstats.formula.blank_levels import has_levels_from_data, reject_blank_levels
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import (
    Factor,
    Times,
    Value,
    count_rows,
    get_array,
    is_missing,
    take_value_rows,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.evaluation import EvaluationState, Evaluator
from pyrstats.formula.functions.registry import Function
from pyrstats.formula.row_dependence import are_values_close, select_probe_rows
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.tree import Call, Name, find_variable_names

_MAX_LEVELS = 5_000
# These only rearrange levels, and would reject a block that lacks some of them.
_RELEVELING_FUNCTIONS = ("relevel", "C")
_NUMERIC_CONVERSIONS = ("as.numeric(", "as.double(", "as.integer(")
_PROBE_ROWS = slice(1, 8)


@dataclass(frozen=True, eq=False)
class SchemaSample:
    """The sample of some blocks, and the number of selected rows in each.

    `sample` is None if the blocks are empty. `is_sufficient` is set if no other block could add to
    it.
    """

    sample: Block | None
    row_counts: list[int]
    is_sufficient: bool = False


class _RecordingEvaluator(Evaluator):
    """Records the factors whose levels a stateful function stores, and the time columns.

    Times and time differences use the units of `block_state`, if it is passed.
    """

    def __init__(
        self, block: Block, reader: BlockReader, block_state: EvaluationState | None = None
    ) -> None:
        super().__init__(Table(block["data"]), reader.env)
        self.block_state = block_state or EvaluationState()
        self.recorded_values: list[tuple[str, Value]] = []

    def process_column(self, name: str, value: Value) -> Value:
        if isinstance(value, Times):
            unit = self.block_state.inputs.get(name, {}).get("unit", value.unit)
            value = replace(value, unit=unit)
            self.recorded_values.append((name, value))
        return super().process_column(name, value)

    def apply_function(self, node: Call, function: Function, values: list[Any]) -> Value:
        if function.is_builtin and node.function in _RELEVELING_FUNCTIONS and values:
            first = values[node.keywords.index(None) if None in node.keywords else 0]
            return replace(first, is_text=False) if isinstance(first, Factor) else first
        result = super().apply_function(node, function, values)
        if self.cross_row_calls:
            raise make_cross_row_error(self.cross_row_calls)
        if function.is_stateful and isinstance(result, Times):
            state = self.block_state.states.get(deparse(node, exact=True), {})
            result = replace(result, unit=state.get("unit", result.unit))
            self.recorded_values.append((deparse(node), result))
        elif function.is_stateful:
            parses_text = f"{node.function}(" in _NUMERIC_CONVERSIONS
            factors = [value for value in (*values, result) if isinstance(value, Factor)]
            factors = [factor for factor in factors if not (parses_text and factor.is_text)]
            self.recorded_values += [(deparse(node), factor) for factor in factors]
        return result


def sample_block_schema(reader: BlockReader, block: Block) -> SchemaSample:
    row_count, terms = count_block_rows(block), reader.terms
    if not row_count:
        return SchemaSample(None, [0])
    recorder = None if terms is None else _RecordingEvaluator(block, reader)
    variables = reader.evaluate_variables(block, recorder)
    recorded_values = [] if recorder is None else recorder.recorded_values
    computed_labels, selection = [], variables.selection
    if terms is not None and recorder is not None:
        term_variables = {terms.variables[i] for term in terms.terms for i in term}
        for label, node in zip(terms.variables, terms.nodes, strict=True):
            value = variables.values[label]
            if label in term_variables and isinstance(value, Factor):
                recorded_values.append((label, value))
                # The merged sample has no row labels, so the error must come from the block.
                if has_levels_from_data(node):
                    reject_blank_levels(label, selection.take_rows(value), selection.rows)
        pairs = zip(terms.variables, terms.nodes, strict=True)
        computed_labels = [label for label, node in pairs if not isinstance(node, Name)]
        if (computed_labels or reader.expressions) and row_count > 1:
            for probe_rows in _select_block_probe_rows(variables, recorder, row_count):
                _require_row_independence(
                    reader, block, variables, recorder, computed_labels, probe_rows
                )
    indices, weights = variables.selected_indices, variables.weights
    weighted_indices = indices if weights is None else indices[weights[indices] > 0]
    rows = [np.zeros(1, np.intp), indices[:1], weighted_indices[:1]]
    for value in variables.nonfinite_candidates.values():
        rows.append(np.flatnonzero(is_missing(value))[:1])
    for name, value in recorded_values:
        if count_rows(value) == row_count:
            rows += _select_representative_rows(name, value, indices)
    needs_full_pass = recorded_values or computed_labels or (row_count == 1 and reader.expressions)
    sample = take_block_rows(block, np.unique(np.concatenate(rows)))
    return SchemaSample(sample, [len(indices)], len(weighted_indices) > 0 and not needs_full_pass)


def _select_representative_rows(name: str, value: Value, indices: np.ndarray) -> list[np.ndarray]:
    if isinstance(value, Times):
        # The minimum absolute difference determines the unit of a difference of times.
        magnitudes = np.abs(value.values)
        masks = [
            value.values % 86400 > 0,
            value.values > 0,
            magnitudes == np.fmin.reduce(magnitudes),
        ]
        return [np.flatnonzero(mask)[:1] for mask in masks]
    codes = get_array(value)
    rows = [_find_first_occurrences(codes), indices[_find_first_occurrences(codes[indices])]]
    if len(rows[0]) > _MAX_LEVELS:
        raise FormulaError(
            f"{name} has over {_MAX_LEVELS:,} levels, the limit for Dask data; remove it from "
            "the formula, or merge its levels"
        )
    return rows


def _find_first_occurrences(codes: np.ndarray) -> np.ndarray:
    first = np.full(codes.max(initial=0) + 2, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first[first < len(codes)]


def _select_block_probe_rows(
    variables: BlockVariables, recorder: _RecordingEvaluator, row_count: int
) -> list[np.ndarray]:
    subsets = [np.arange(*_PROBE_ROWS.indices(row_count))]
    if recorder.unverified_calls:
        calls = recorder.unverified_calls
        names = {name for call in calls for name in find_variable_names(call)}
        names &= recorder.table.column_indices.keys()
        columns = map(recorder.table.get_column, sorted(names))
        subsets += select_probe_rows([*columns, *variables.values.values()], row_count)
    return subsets


def _require_row_independence(
    reader: BlockReader,
    block: Block,
    variables: BlockVariables,
    recorder: _RecordingEvaluator,
    labels: list[str],
    rows: np.ndarray,
) -> None:
    """Raise if evaluating only `rows` changes their values.

    User-defined functions do not declare whether they read other rows, so they are tested.
    """
    probe_block = take_block_rows(block, rows)
    probe_recorder = _RecordingEvaluator(probe_block, reader, recorder.state)
    probe_variables = reader.evaluate_variables(probe_block, probe_recorder)
    # Level codes differ between the probe and the block, but not once the design fixes them.
    conversions = [
        name for name, _ in recorder.recorded_values if name.startswith(_NUMERIC_CONVERSIONS)
    ]
    user_functions = [name for name, item in reader.env.items() if callable(item)]
    pairs = {
        label: (variables.values[label], probe_variables.values[label])
        for label in labels
        if not any(name in label for name in conversions)
        or any(name in label for name in user_functions)
    }
    for name, text in reader.expressions.items():
        pairs[f"{name}={text}"] = getattr(variables, name), getattr(probe_variables, name)
    for label, (block_value, probe_value) in pairs.items():
        if not are_values_close(take_value_rows(block_value, rows), probe_value):
            raise make_cross_row_error([label])


def merge_schema_samples(reader: BlockReader, schemas: list[SchemaSample]) -> SchemaSample:
    row_counts = [row_count for schema in schemas for row_count in schema.row_counts]
    samples = [schema.sample for schema in schemas if schema.sample is not None]
    sample = sample_block_schema(reader, concatenate_blocks(samples)).sample if samples else None
    return SchemaSample(sample, row_counts)
