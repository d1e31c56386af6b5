"""Reading one block of rows: its variables, the selected rows, and their model matrix."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyrstats.dask.partitions import Block, count_block_rows
from pyrstats.formula import Design, ModelData, Response
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import Logical, Times, Value, count_rows, get_array
from pyrstats.formula.encoding import sum_offsets
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.evaluation import EvaluationState, Evaluator
from pyrstats.formula.finite import require_finite
from pyrstats.formula.frame import as_row_values
from pyrstats.formula.matrices import as_predictor_matrix
from pyrstats.formula.prediction import conform_to_design
from pyrstats.formula.selection import RowSelection, is_all_finite, select_rows
from pyrstats.formula.syntax.parser import parse_expression
from pyrstats.formula.syntax.tree import Name
from pyrstats.formula.terms import Terms
from pyrstats.validation import get_shared_index


def make_cross_row_error(calls: list[str]) -> FormulaError:
    return FormulaError(
        f"{format_items(calls)} depends on all the rows at once, so it cannot be computed block by "
        "block from Dask data; add it to the table as a column, or specify its constants, "
        "as in poly(x, 2, raw=TRUE), I((x - 5) / 2) or bs(x, knots=, Boundary.knots=), "
        "or the unit of a time difference, as in difftime(end, start, units='days')"
    )


@dataclass(frozen=True, eq=False)
class BlockVariables:
    """The values of all rows of a block. `nonfinite_candidates` may contain NA or Inf."""

    values: dict[str, Value]
    weights: np.ndarray | None
    offset: np.ndarray | None
    subset: Logical | None
    nonfinite_candidates: dict[str, Value]
    selection: RowSelection

    @cached_property
    def selected_indices(self) -> np.ndarray:
        indices = self.selection.row_indices
        return np.arange(self.selection.input_row_count) if indices is None else indices


@dataclass(frozen=True, eq=False)
class BlockReader:
    """The description of a call that is sent to the workers.

    `terms` is None for a matrix. `expressions` are the row arguments that were passed as a column
    name or as R code.
    """

    terms: Terms | None
    expressions: dict[str, str]
    na_action: str
    env: Mapping[str, Any]

    def evaluate_variables(self, block: Block, evaluator: Evaluator | None) -> BlockVariables:
        row_count = count_block_rows(block)
        if self.terms is None or evaluator is None:
            values: dict[str, Value] = {"x": as_predictor_matrix(block["x"], "x")}
            values["y"] = as_value(block["y"], "y")
        else:
            pairs = zip(self.terms.variables, self.terms.nodes, strict=True)
            values = {
                label: evaluator.evaluate_variable(node, self.terms.source) for label, node in pairs
            }
        for label, value in {**block, **values}.items():
            if (value_count := count_rows(value) if label in values else len(value)) != row_count:
                raise ValueError(
                    f"{label} has {value_count} values where a Dask block has {row_count} rows"
                )
        row_arguments = block | {
            name: self._evaluate_row_argument(name, block) for name in self.expressions
        }
        weights, offset = (
            as_row_values(row_arguments.get(k), k, row_count) for k in ("weights", "offset")
        )
        subset = (
            None
            if "subset" not in row_arguments
            else _validate_subset_mask(row_arguments["subset"], row_count)
        )
        named_values = {**values, "(weights)": weights, "(offset)": offset}
        nonfinite_candidates = {
            k: v for k, v in named_values.items() if v is not None and not is_all_finite(v)
        }
        selection = select_rows(
            row_count, get_shared_index(**block), subset, self.na_action, nonfinite_candidates
        )
        return BlockVariables(values, weights, offset, subset, nonfinite_candidates, selection)

    def _evaluate_row_argument(self, name: str, block: Block) -> Value:
        table, text = Table(block["data"]), self.expressions[name]
        node = Name(text) if text in table.column_indices else parse_expression(text)
        evaluator = Evaluator(table, self.env)
        value = evaluator.evaluate_expression(node, text)
        state = evaluator.state
        if evaluator.cross_row_calls or any("levels" in s for s in state.states.values()):
            raise make_cross_row_error([f"{name}={text}"])
        # The unit of a time column, and of a difference of times, depends on all rows.
        if time_columns := [
            key for key, metadata in state.inputs.items() if metadata["kind"] == "dates"
        ]:
            differences = [key for key, state in state.states.items() if "unit" in state]
            difference_units = ("seconds", "minutes", "hours", "days")[: 4 if differences else 1]
            for unit, difference_unit in itertools.product(("days", "seconds"), difference_units):
                inputs = state.inputs | {
                    key: {"kind": "dates", "unit": unit} for key in time_columns
                }
                states = state.states | {key: {"unit": difference_unit} for key in differences}
                evaluator = Evaluator(table, None, EvaluationState(inputs, states, state.env))
                alternative = evaluator.evaluate_expression(node, text)
                if isinstance(alternative, Times) or not np.array_equal(
                    get_array(alternative), get_array(value), True
                ):
                    raise make_cross_row_error([f"{name}={text}"])
        return value

    def evaluate_with_design(self, block: Block, design: Design) -> BlockVariables:
        """Evaluate `block` with the levels and units that `design` has for the full table."""
        if self.terms is None:
            return self.evaluate_variables(block, None)
        state = EvaluationState(design.inputs, design.states, design.env)
        return self.evaluate_variables(block, Evaluator(Table(block["data"]), None, state))

    def build_model_data(
        self,
        variables: BlockVariables,
        design: Design,
        rows: np.ndarray | None = None,
        buffer: np.ndarray | None = None,
    ) -> ModelData:
        """Return the selected rows as validated arrays, or only the indices `rows` among them.

        With `rows`, x may be written to `buffer`, which has a row for each column of x.
        """
        selection, values = variables.selection, variables.values
        if rows is not None:
            selection = replace(
                selection,
                row_indices=variables.selected_indices[rows],
                rows=selection.rows.take(rows),
            )
        take, label = selection.take_rows, design.response or "y"
        if self.terms is None:
            x, x_name = get_array(take(values["x"])), "x"
        else:
            x, x_name = _build_model_matrix(design, values, selection, buffer), "the model matrix"
        offsets = {key: take(values[key]) for key in design.offsets}
        if variables.offset is not None:
            offsets["offset"] = take(variables.offset)
        weights = None if variables.weights is None else take(variables.weights)
        response, offset = Response.from_value(label, take(values[label])), sum_offsets(offsets)
        numeric_arguments = {
            f"the response {label}": response.to_numeric(),
            "weights": weights,
            "offset": offset,
        }
        for name, numbers in numeric_arguments.items():
            if numbers is not None:
                require_finite(numbers, name, labeled=selection.rows)
        if weights is not None and (weights < 0).any():
            raise ValueError(f"weights must not be negative; got {weights.min():g}")
        return ModelData(x, design, selection, response, weights, offset, x_name)


def _build_model_matrix(
    design: Design, values: dict[str, Value], selection: RowSelection, buffer: np.ndarray | None
) -> np.ndarray:
    rows, variables = selection.row_indices, [values[label] for label in design.variables]
    is_numeric = all(type(value) is np.ndarray and value.dtype == np.float64 for value in variables)
    is_numeric = is_numeric and not design.xlevels and all(len(term) == 1 for term in design.terms)
    if is_numeric and buffer is not None and rows is not None:
        for (i,), column in zip(design.terms, buffer, strict=True):
            get_array(variables[i]).take(rows, out=column[: len(rows)], mode="clip")
        return buffer.T[: len(rows)]

    def get_variable(i: int) -> Value:
        return conform_to_design(design, design.variables[i], selection.take_rows(variables[i]))

    return np.asarray(
        design.build_matrix(get_variable, selection.rows.count if rows is None else len(rows))
    )


def _validate_subset_mask(subset: Any, row_count: int) -> Logical:
    value = as_value(subset, "subset")
    if not isinstance(value, Logical) or count_rows(value) != row_count:
        raise TypeError(
            "with Dask data, subset must be a mask or a condition on each row, such as 'x > 0'"
        )
    return value
