"""The rows of a fit, and the arguments needed to encode them for other terms."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pyrstats.formula import Design, ModelData, RowLabels, model_data
from pyrstats.formula.data.rows import OmittedRows
from pyrstats.formula.data.table import Table
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.frame import as_row_values
from pyrstats.formula.snapshots import snapshot_arguments
from pyrstats.formula.syntax.deparse import deparse_name
from pyrstats.indexing import take_rows
from pyrstats.results import Serializable, make_named_vector

# "na.omit", "na.exclude" or "na.fail", or the function `na_omit`.
type NaAction = str | Callable[..., Any]

_ARRAY_FIELDS = ("x", "y", "weights", "offset")


@dataclass(frozen=True, eq=False)
class Observations(Serializable, kind="pyrstats.Observations"):
    """Private copies of the fitted rows.

    `row_indices` are their indices in the input, or None if all rows were used. `subset` holds
    the indices that the `subset` argument selected, including rows with NAs.
    """

    x: np.ndarray
    y: np.ndarray
    weights: np.ndarray | None
    offset: np.ndarray | None
    labels: RowLabels
    omitted: OmittedRows
    row_indices: np.ndarray | None
    subset: np.ndarray | None = None

    renamed_fields: ClassVar = {1: {"rows": "labels", "positions": "row_indices"}}

    @staticmethod
    def from_model_data(
        data: ModelData,
        column_indices: np.ndarray | None,
        y: np.ndarray,
        weights: np.ndarray | None,
    ) -> Observations:
        x = data.x if column_indices is None else data.x[:, column_indices]
        if hasattr(x, "toarray"):
            x = x.toarray()
        elif column_indices is None and (data.frame is None or data.design.matrix_columns):
            x = x.copy(order="K")
        if data.offset is not None and data.offset.ndim > 1:
            raise ValueError(f"offset must be one column, not {data.offset.shape[1]}")
        row_fields = data.rows, data.omitted, data.row_indices, data.selection.subset_indices
        return Observations(x, y, weights, data.offset, *row_fields)

    def has_same_values(self, other: Observations) -> bool:
        return all(_are_close(getattr(self, name), getattr(other, name)) for name in _ARRAY_FIELDS)

    @property
    def positive_weight_mask(self) -> np.ndarray:
        """A mask of the rows with positive weight."""
        return np.ones(len(self.y), dtype=bool) if self.weights is None else self.weights > 0

    def restore_rows(self, values: np.ndarray) -> tuple[np.ndarray, pd.Index]:
        """Return `values` and their index, with NaN at the omitted rows under na.exclude."""
        if self.omitted.action != "na.exclude":
            return values, self.labels.index
        values, rows = self.omitted.restore_rows(values)
        return values, rows.index

    def make_series(self, values: np.ndarray) -> pd.Series:
        return make_named_vector(*self.restore_rows(values))

    @property
    def omission_lines(self) -> list[str]:
        return format_omission_lines(self.omitted.count)


def _are_close(expected: np.ndarray | None, actual: np.ndarray | None) -> bool:
    """Compare by column, allowing for the rounding error of a basis such as `poly`."""
    if expected is None or actual is None:
        return expected is actual
    if expected.shape != actual.shape:
        return False
    if np.array_equal(expected, actual):
        return True
    return bool((np.abs(expected - actual) <= 1e-10 * np.abs(expected).max(axis=0)).all())


def format_omission_lines(count: int) -> list[str]:
    line = f"  ({count} observation{'s' * (count > 1)} deleted due to missingness)"
    return [line] if count else []


class DataSource(DataArguments):
    """The data arguments of `lm` or `glm`, for refitting. They are not saved with the fit."""

    def take_snapshot(self, formula: str | None = None) -> DataSource:
        """Return a copy that the caller's later changes do not affect."""
        return snapshot_arguments(self, formula)

    def export_row_arguments(self) -> dict[str, Any]:
        """Return `weights` and `offset` as plain data, which can be saved with the fit."""
        arguments: dict[str, Any] = {"weights": self.weights, "offset": self.offset}
        return {
            name: value if isinstance(value, str) else as_row_values(value, name, len(value))
            for name, value in arguments.items()
            if value is not None
        }

    def build_model_data(self, formula: str | None = None) -> ModelData:
        """Encode the data, with `formula` in place of the original one unless it is None."""
        source = self if formula is None else replace(self, x=formula)
        return source.to_model_data(drop_unused_levels=True, default_names=_make_default_names)

    def take(self, rows: np.ndarray) -> DataSource:
        """Select the input `rows`, so that knots and centers are computed from those alone."""
        arguments = {"data": self.data, "weights": self.weights, "offset": self.offset}
        arrays = {k: v for k, v in arguments.items() if v is not None and not isinstance(v, str)}
        return replace(self, subset=None, **{k: take_rows(v, rows) for k, v in arrays.items()})

    def restrict_contrasts(self, variables: set[str]) -> DataSource:
        """Return a copy with the contrasts of `variables` only."""
        if not self.contrasts:
            return self
        return replace(self, contrasts={k: v for k, v in self.contrasts.items() if k in variables})

    def build_offset_design(self) -> Design | None:
        """Return the design that computes `offset`, if that is a column name or an expression."""
        if not isinstance(self.offset, str):
            return None
        is_name = self.offset in Table(self.data).column_indices
        formula = f"~offset({deparse_name(self.offset) if is_name else self.offset})"
        source = {"data": self.data, "env": self.env, "subset": self.subset}
        return model_data(formula, **source, needs_response=False).design


def _make_default_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]
