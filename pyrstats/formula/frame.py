"""The model frame: the evaluated variables of a formula and the selected rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pyrstats.formula.data.columns import as_value, format_label
from pyrstats.formula.data.levels import (
    recode_to_known_levels,
    reject_malformed_numeric_text,
    validate_distinct_levels,
    warn_about_similar_levels,
)
from pyrstats.formula.data.table import Table
from pyrstats.formula.data.values import (
    LOGICAL_LEVELS,
    Factor,
    Logical,
    Matrix,
    Times,
    Value,
    count_rows,
    describe_type,
)
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.evaluation import EvaluationState, Evaluator
from pyrstats.formula.functions.arguments import as_categorical, as_numbers, as_vector
from pyrstats.formula.functions.indexing import resolve_r_subscripts
from pyrstats.formula.row_dependence import find_row_dependent_variables, hash_input_columns
from pyrstats.formula.selection import RowSelection, is_all_finite, is_mask, select_rows
from pyrstats.formula.syntax.parser import parse_expression
from pyrstats.formula.syntax.tree import Name, Node, Unary
from pyrstats.formula.terms import Terms, model_terms, require_formula_string
from pyrstats.runtime import warn


@dataclass(frozen=True, eq=False)
class ModelFrame:
    """The variables of a formula, evaluated on all input rows, and the row selection.

    `get_variable` selects rows and converts to float64 on demand, so that only one column is copied
    at a time. `nonfinite_candidates` are the variables that may contain NA or Inf.
    `cross_row_calls` lists the calls, such as scale(x), whose value in one row depends on other
    rows.
    """

    terms: Terms
    values: dict[str, Value]
    weights: np.ndarray | None
    offset: np.ndarray | None
    selection: RowSelection
    nonfinite_candidates: dict[str, Value]
    state: EvaluationState
    cross_row_calls: list[str]
    row_dependent_digests: dict[str, str]
    drop_unused_levels: bool
    xlev: dict[str, list[str]]

    def get_variable(self, label: str) -> Value:
        """Return the variable `label` on the selected rows."""
        value = self.selection.take_rows(self.values[label])
        if not isinstance(value, Factor):
            return value.astype(np.float64, copy=False) if type(value) is np.ndarray else value
        if label in self.xlev:
            result = replace(recode_to_known_levels(label, value, self.xlev[label]), is_text=False)
        elif value.is_text or self.drop_unused_levels:
            result = value.drop_unused_levels()
        else:
            return value
        if value.contrast is not None and result.contrast is None:
            reason = "" if label in self.xlev else " due to missing levels"
            warn(f"contrasts dropped from factor {label}{reason}")
        return result


def _resolve_subset_code(node: Node, value: Value, evaluator: Evaluator, row_count: int) -> Any:
    """Convert the value of `subset` text. It is R code, so numbers are R's subscripts."""
    if isinstance(value, Logical) or (isinstance(value, Factor) and value.is_text):
        return value
    if isinstance(value, Factor | Times):
        raise FormulaError(f"the value is {describe_type(value)}; write a condition on it")
    while isinstance(node, Unary):
        node = node.operand
    if isinstance(node, Name) and node.name not in evaluator.table.column_indices:
        raise FormulaError(
            f"text counts rows from 1, but env[{node.name!r}] may count from 0; pass positions "
            f"from 0 as subset={node.name}, without quotes, or use drop_rows to exclude them"
        )
    subscripts = as_vector(value, "the value")
    if len(subscripts) == row_count > 5 and np.isin(subscripts, (0, 1)).all():
        raise FormulaError(
            "the value contains only 0 and 1; for a mask, write a condition with == 1"
        )
    return resolve_r_subscripts(subscripts, row_count)


def _resolve_row_argument(item: Any, name: str, evaluator: Evaluator, row_count: int) -> Any:
    """Resolve `weights`, `offset` or `subset` from an array, a column name or an R expression."""
    table = evaluator.table
    if not isinstance(item, str):
        if name != "subset" or is_mask(item):
            table.indexed_inputs[name] = item
        return item
    try:
        node = Name(item) if item in table.column_indices else parse_expression(item)
        value = Evaluator(table, evaluator.env).evaluate_expression(node, item)
        return (
            _resolve_subset_code(node, value, evaluator, row_count) if name == "subset" else value
        )
    except FormulaError as error:
        raise FormulaError(f"in {name}=: {error}") from None


def as_row_values(item: Any, name: str, row_count: int) -> np.ndarray | None:
    """Convert `item` to one number per row. Only `offset` may have several columns."""
    if item is None:
        return None
    value = as_value(item, name)
    if count_rows(value) != row_count:
        raise ValueError(f"{name} has {count_rows(value)} values, but there are {row_count} rows")
    if name == "offset" and isinstance(value, Matrix) and value.values.shape[1] > 1:
        return as_numbers(value, name)
    return as_vector(value, name)


def get_common_row_count(values: Mapping[str, Value], table: Table) -> int:
    """Return the row count of `table` and `values`, or raise if their lengths differ."""
    row_count, source = table.row_count, table.name
    for label, value in values.items():
        length = len(value) if type(value) is np.ndarray else count_rows(value)
        if row_count is None:
            row_count, source = length, label
        elif length != row_count:
            raise FormulaError(
                f"variable lengths differ: {label} has {length}, {source} has {row_count}"
            )
    if row_count is None:
        row_count = count_rows(table.get_column(table.names[0])) if table.names else 0
    return row_count


def _evaluate_variables(terms: Terms, evaluator: Evaluator) -> dict[str, Value]:
    if "$" in terms.source or "[" in terms.source:
        try:
            evaluator.register_members(terms.nodes)
        except FormulaError as error:
            raise error.underline_span(terms.source) from None
    pairs = zip(terms.variables, terms.nodes, strict=True)
    values = {label: evaluator.evaluate_variable(node, terms.source) for label, node in pairs}
    text_indices = [
        i for i, value in enumerate(values.values()) if getattr(value, "is_text", False)
    ]
    used_indices = {i for term in terms.terms for i in term} | {0} if text_indices else set()
    for i in text_indices:
        if i in used_indices and isinstance(terms.nodes[i], Name):
            text = as_categorical(values[terms.variables[i]])
            reject_malformed_numeric_text(terms.variables[i], text)
            warn_about_similar_levels(terms.variables[i], text)
    return values


def _hash_row_dependent_inputs(
    terms: Terms, values: dict[str, Value], evaluator: Evaluator
) -> dict[str, str]:
    if not evaluator.unverified_calls:
        return {}
    nodes = dict(zip(terms.variables, terms.nodes, strict=True))
    labels = find_row_dependent_variables(nodes, values, evaluator)
    return {label: hash_input_columns(nodes[label], evaluator) for label in labels}


def _normalize_xlev(xlev: Mapping[str, Sequence[Any]] | None) -> dict[str, list[str]]:
    if xlev is not None and not isinstance(xlev, Mapping):
        raise TypeError("xlev must be a mapping such as {'Region': ['East', 'West']}")
    return {
        k: validate_distinct_levels(list(map(format_label, levels)))
        for k, levels in (xlev or {}).items()
    }


def _validate_xlev(xlev: dict[str, list[str]], values: dict[str, Value]) -> None:
    for label, levels in xlev.items():
        value = values.get(label)
        is_logical_factor = isinstance(value, Logical) and levels == LOGICAL_LEVELS
        if not (isinstance(value, Factor) or is_logical_factor):
            raise FormulaError(f"xlev names {label!r}, which is not a factor of the formula")


def build_frame(
    formula: str,
    data: Any,
    *,
    weights: Any = None,
    offset: Any = None,
    subset: Any = None,
    na_action: str = "na.omit",
    env: Mapping[str, Any] | None = None,
    drop_unused_levels: bool = False,
    xlev: Mapping[str, Sequence[Any]] | None = None,
) -> ModelFrame:
    """Evaluate `formula` on all rows of `data`, then apply `subset` and `na_action`, as R does."""
    require_formula_string(formula)
    table = Table({} if data is None else data)
    terms = model_terms(formula, None if data is None else table.names)
    evaluator = Evaluator(table, env, xlev=_normalize_xlev(xlev))
    with np.errstate(all="ignore"):
        values = _evaluate_variables(terms, evaluator)
        _validate_xlev(evaluator.xlev, values)
        row_count = get_common_row_count(values, table)
        evaluator.discard_env_columns(row_count)
        digests = _hash_row_dependent_inputs(terms, values, evaluator)
        weights = _resolve_row_argument(weights, "weights", evaluator, row_count)
        weights = as_row_values(weights, "weights", row_count)
        offset = _resolve_row_argument(offset, "offset", evaluator, row_count)
        offset = as_row_values(offset, "offset", row_count)
        subset = _resolve_row_argument(subset, "subset", evaluator, row_count)
        all_values = {**values, "(weights)": weights, "(offset)": offset}
        candidates = {k: v for k, v in all_values.items() if v is not None and not is_all_finite(v)}
        index = table.get_row_index(row_count)
        selection = select_rows(row_count, index, subset, na_action, candidates)
    return ModelFrame(
        terms=terms,
        values=values,
        weights=weights,
        offset=offset,
        selection=selection,
        nonfinite_candidates=candidates,
        state=evaluator.state,
        cross_row_calls=evaluator.cross_row_calls,
        row_dependent_digests=digests,
        drop_unused_levels=drop_unused_levels,
        xlev=evaluator.xlev,
    )
