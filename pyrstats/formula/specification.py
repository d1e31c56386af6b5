"""The stored specification of a model's columns, and the layout derived from it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from pyrstats.formula import assembly
from pyrstats.formula.assembly import build_dense_matrix, build_sparse_matrix
from pyrstats.formula.contrasts import Coding, Contrast, build_coding
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data.columns import is_sparse
from pyrstats.formula.data.values import Matrix, Value
from pyrstats.formula.matrices import as_contiguous
from pyrstats.formula.references import find_input_names
from pyrstats.formula.syntax.parser import parse_expression
from pyrstats.formula.syntax.tree import Name, Node
from pyrstats.formula.terms import format_expanded_formula
from pyrstats.results import Serializable


@dataclass(frozen=True, eq=False, repr=False)
class DesignSpec(Serializable):
    """The specification of a model's columns. `column_names` excludes the intercept.

    For a matrix, `formula` is None and each column is a term. `has_column_names` is true if the
    caller supplied the names, and `has_integer_labels` if the matrix was a frame with integer
    column labels, including pandas' default ones. For a formula:

    - `variables` are the labels of the expressions that terms use, and `terms` lists each term's
      indices into them. `expressions` has the R code of those whose label loses precision or
      needs parentheses.
    - `assign` is R's attribute: the term number of each column, from 1.
    - `xlevels` and `contrasts` describe factors and logicals; `matrix_columns` describes matrices.
    - `inputs` describes each data column that is not a numeric vector, `states` stores each call's
      knots, centers and similar values, and `env` stores the caller's constants and functions.
    - `row_dependent_digests` maps each variable that is not row-wise to a digest of its input
      columns. Such a variable can be evaluated again only on those columns.
    """

    column_names: list[str]
    assign: np.ndarray
    term_labels: list[str]
    intercept: bool = True
    formula: str | None = None
    has_column_names: bool = True
    sparse: bool = False
    response: str | None = None
    response_levels: list[str] | None = None
    variables: list[str] = field(default_factory=list)
    expressions: dict[str, str] = field(default_factory=dict)
    terms: list[list[int]] = field(default_factory=list)
    offsets: list[str] = field(default_factory=list)
    xlevels: dict[str, list[str]] = field(default_factory=dict)
    contrasts: dict[str, Contrast] = field(default_factory=dict)
    matrix_columns: dict[str, list[str]] = field(default_factory=dict)
    inputs: dict[str, dict[str, Any]] = field(default_factory=dict)
    states: dict[str, dict[str, Any]] = field(default_factory=dict)
    env: dict[str, Any] = field(default_factory=dict)
    has_integer_labels: bool = False
    row_dependent_digests: dict[str, str] = field(default_factory=dict)

    renamed_fields: ClassVar = {1: {"named": "has_column_names"}}

    def __repr__(self) -> str:
        return f"Design({self.formula or 'matrix'}, {len(self.column_names)} columns)"

    @property
    def column_labels(self) -> ColumnLabels:
        names = self.column_names if self.has_column_names else None
        return ColumnLabels(
            names, len(self.column_names), self.has_integer_labels, self.column_names
        )

    @cached_property
    def term_variables(self) -> list[list[str]]:
        """The variable labels of each term."""
        if self.formula is None:
            return [[label] for label in self.term_labels]
        return [[self.variables[i] for i in term] for term in self.terms]

    @cached_property
    def expanded_formula(self) -> str | None:
        """The formula with `.`, `*` and `^` expanded."""
        if self.formula is None:
            return None
        terms = [map(self.get_expression, t) for t in (*self.term_variables, *zip(self.offsets))]
        response = self.response and self.get_expression(self.response)
        return format_expanded_formula(response, terms, self.intercept)

    @cached_property
    def data_columns(self) -> list[str]:
        """The names of the columns that new data must contain."""
        if self.formula is None:
            return self.column_names
        nodes = map(self.get_node, self.variables + self.offsets)
        names = dict.fromkeys(
            name for node in nodes for name in find_input_names(node, self.inputs)
        )
        return [name for name in names if name not in self.env or callable(self.env[name])]

    def get_expression(self, label: str) -> str:
        """Return the R code of the variable `label`, at full precision."""
        return self.expressions.get(label, label)

    @cached_property
    def _nodes(self) -> dict[str, Node]:
        return {}

    def get_node(self, label: str) -> Node:
        """Return the syntax tree of the variable `label`."""
        if label not in self._nodes:
            text = self.get_expression(label)
            self._nodes[label] = Name(label) if label.isidentifier() else parse_expression(text)
        return self._nodes[label]

    @cached_property
    def layout(self) -> assembly.Layout:
        codings: dict[str, Coding] = {k: Coding(v) for k, v in self.matrix_columns.items()}
        for label, levels in self.xlevels.items():
            codings[label] = build_coding(self.contrasts[label], levels)
        coded_variables = [(i, codings.get(label)) for i, label in enumerate(self.variables)]
        layout = [[coded_variables[i] for i in term] for term in self.terms]
        factors = {i for i, label in enumerate(self.variables) if label in self.xlevels}
        for term, i in assembly.find_fully_coded_factors(self.terms, factors, self.intercept):
            layout[term][self.terms[term].index(i)] = (i, Coding(self.xlevels[self.variables[i]]))
        return layout

    @cached_property
    def column_counts(self) -> list[int]:
        return assembly.count_term_columns(self.layout)

    def build_matrix(
        self, get_value: Callable[[int], Value], row_count: int, with_intercept: bool = False
    ) -> Any:
        """Build the model matrix. `get_value(i)` returns the value of `variables[i]`."""
        is_single_matrix = len(self.terms) == len(self.matrix_columns) == len(self.variables) == 1
        if is_single_matrix and not with_intercept:
            value = get_value(0)
            if isinstance(value, Matrix) and is_sparse(value.values) == self.sparse:
                return as_contiguous(value.values)
        with np.errstate(all="ignore"):
            if self.sparse:
                return build_sparse_matrix(self.layout, get_value, row_count, with_intercept)
            return build_dense_matrix(
                self.layout, self.column_counts, get_value, row_count, with_intercept
            )
