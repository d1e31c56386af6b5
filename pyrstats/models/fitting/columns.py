"""The columns of a fit: their names, their terms, and the encoding of new data."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.formula import Design, ModelData, NewData
from pyrstats.formula.syntax.deparse import deparse_name
from pyrstats.formula.terms import format_expanded_formula
from pyrstats.models.fitting.formula_text import format_formula
from pyrstats.results import Serializable
from pyrstats.validation import as_float_vector, get_shared_index, resolve_indices


class Term(frozenset[str]):
    """The set of a term's variable labels. `text` is the term in formula syntax."""

    text: str

    @staticmethod
    def from_variables(variables: list[str], expression: Callable[[str], str]) -> Term:
        term = Term(variables)
        term.text = ":".join(map(expression, variables))
        return term


@dataclass(frozen=True, eq=False)
class Columns(Serializable, kind="pyrstats.Columns"):
    """The columns `selected_indices` of `design`, or all of them if that is None.

    `has_offset_argument` is set if the call had `offset=`. If that was a name or an expression,
    `offset_design` computes it for new data. `dot_columns` are the columns that `.` expands to.
    """

    design: Design
    intercept: bool
    response: str
    selected_indices: np.ndarray | None = None
    has_offset_argument: bool = False
    offset_design: Design | None = None
    dot_columns: list[str] | None = None

    renamed_fields: ClassVar = {
        1: {
            "chosen": "selected_indices",
            "given_offset": "has_offset_argument",
            "dot": "dot_columns",
        }
    }

    @staticmethod
    def from_model_data(
        data: ModelData, selection: Any = None, intercept: bool | None = None
    ) -> Columns:
        design = data.design
        if selection is not None:
            selection = resolve_indices(
                "columns", selection, len(design.column_names), design.column_names
            )
        has_offset_argument = (data.offset if data.frame is None else data.frame.offset) is not None
        intercept = design.intercept if intercept is None else intercept
        return Columns(design, intercept, data.response.name, selection, has_offset_argument)

    @property
    def is_formula(self) -> bool:
        """Whether a formula alone describes the columns."""
        design = self.design
        has_all_columns = self.selected_indices is None and self.intercept == design.intercept
        return bool(design.formula) and has_all_columns

    @cached_property
    def names(self) -> list[str]:
        names = self.design.column_names
        if self.selected_indices is not None:
            names = [names[j] for j in self.selected_indices]
        return ["(Intercept)"] * self.intercept + names

    @cached_property
    def index(self) -> pd.Index:
        return pd.Index(self.names)

    @cached_property
    def blocks(self) -> dict[str, np.ndarray]:
        """The column indices of each term by label, counting the intercept."""
        design, selection = self.design, self.selected_indices
        assign = design.assign if selection is None else design.assign[selection]
        indices_by_term: dict[str, list[int]] = {}
        for index, term in enumerate(assign.tolist(), self.intercept):
            indices_by_term.setdefault(design.term_labels[term - 1], []).append(index)
        return {label: np.array(indices) for label, indices in indices_by_term.items()}

    @cached_property
    def assign(self) -> np.ndarray:
        assign = np.zeros(len(self.names), dtype=np.intp)
        for term_number, block in enumerate(self.blocks.values(), 1):
            assign[block] = term_number
        return assign

    @cached_property
    def terms(self) -> dict[str, Term]:
        """The terms by label."""
        design = self.design
        if design.formula is None:
            return {label: Term.from_variables([deparse_name(label)], str) for label in self.blocks}
        variables = dict(zip(design.term_labels, design.term_variables, strict=True))
        return {
            label: Term.from_variables(variables[label], design.get_expression)
            for label in self.blocks
        }

    @cached_property
    def formula(self) -> str:
        """The formula as R prints it: as written, but with `.` expanded to `dot_columns`."""
        if not self.is_formula:
            expressions = [*(term.text for term in self.terms.values()), *self.design.offsets]
            return format_expanded_formula(
                self.response, [[expression] for expression in expressions], self.intercept
            )
        return format_formula(self.design, self.dot_columns)

    def take(self, indices: np.ndarray) -> Columns:
        """Return the columns at `indices`, which do not count the intercept."""
        if self.selected_indices is not None:
            indices = self.selected_indices[indices]
        return replace(self, selected_indices=indices)

    def encode_new_data(self, newdata: Any, offset: Any) -> NewData:
        """Return the columns of `newdata`, with the sum of the formula's offsets and `offset`."""
        encoded = self.design.encode_new_data(newdata)
        x = encoded.x.toarray() if hasattr(encoded.x, "toarray") else encoded.x
        if self.selected_indices is not None:
            x = x[:, self.selected_indices]
        total_offset = self._resolve_offset_argument(newdata, offset, len(x))
        if encoded.offset is not None:
            total_offset = encoded.offset if total_offset is None else total_offset + encoded.offset
        return replace(encoded, x=x, offset=total_offset)

    def _resolve_offset_argument(
        self, newdata: Any, offset: Any, row_count: int
    ) -> np.ndarray | None:
        if offset is not None:
            if not self.has_offset_argument:
                raise ValueError("offset= requires a model that was fitted with offset=")
            get_shared_index(newdata=newdata, offset=offset)
            return as_float_vector("offset", offset, row_count, finite=False)
        if self.offset_design is not None:
            return self.offset_design.encode_new_data(newdata).offset
        if self.has_offset_argument:
            raise ValueError("the model was fitted with offset=, so new rows need offset= too")
        return None
