"""Label-based matching of columns and of arguments with one value per column."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pyrstats.formula.data.raw_table import as_list, is_default_index
from pyrstats.formula.data.values import Matrix
from pyrstats.formula.errors import format_items
from pyrstats.validation import is_boolean_series, resolve_indices


class ColumnLabels(NamedTuple):
    """The labels of `column_count` columns, as strings.

    `names` is None for an array and for pandas' default labels; `are_integers` is true for the
    latter. Default labels are matched against other integer labels, and otherwise mean "no
    labels". `default_names`, such as V1, V2 ..., are the names that results show in their absence.
    """

    names: list[str] | None
    column_count: int
    are_integers: bool = False
    default_names: Sequence[str] = ()

    @classmethod
    def from_index(cls, index: pd.Index) -> Self:
        names = None if is_default_index(index) else list(map(str, as_list(index)))
        return cls(names, len(index), index.dtype.kind in "iu")

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> Self:
        return cls(matrix.names, matrix.values.shape[1], matrix.has_integer_labels)

    def get_labels(self) -> list[str] | None:
        if self.names is None and self.are_integers:
            return list(map(str, range(self.column_count)))
        return self.names

    def match_labels(self, other: ColumnLabels, name: str) -> list[str] | None:
        """Return the label in `other` of each of these columns, or None to match by position.

        A missing label is an error. `name` is the argument that `other` describes.
        """
        expected, actual = self.get_labels(), other.get_labels()
        if actual is None:
            return None
        available = set(actual)
        if expected is not None and available.issuperset(expected):
            return expected
        if self.default_names and available.issuperset(self.default_names):
            return list(self.default_names)
        if expected is None:
            _reject_permuted_numbers(actual, name)
            return None
        if other.names is None and not self.are_integers:
            return None
        missing_labels = [label for label in expected if label not in available]
        raise ValueError(
            f"{name} lacks the columns {format_items(missing_labels)}, which the model uses; "
            "supply these labels, or call .to_numpy() to match by position"
        )

    def find_indices(self, other: ColumnLabels, name: str) -> list[int] | None:
        """Return the index in `other` of each of these columns, or None if it needs no change."""
        expected, actual = self.match_labels(other, name), other.get_labels()
        if expected is None or actual is None or expected == actual:
            return None
        index_by_label = {label: index for index, label in enumerate(actual)}
        if len(index_by_label) < len(actual):
            duplicates = [label for i, label in enumerate(actual) if index_by_label[label] != i]
            if ambiguous := sorted(set(duplicates).intersection(expected)):
                raise ValueError(
                    f"{name} has duplicate labels: {format_items(ambiguous)}; rename them"
                )
        return [index_by_label[label] for label in expected]

    def align_values(self, name: str, values: Any) -> Any:
        """Return a pandas object that has a row per column in column order; other types as is."""
        if not isinstance(values, pd.Series | pd.DataFrame):
            return values
        indices = self.find_indices(ColumnLabels.from_index(values.index), name)
        return values if indices is None else values.take(indices)

    def resolve_selection(self, name: str, selection: Any) -> np.ndarray:
        """Return column indices from indices, names, a pandas Index of labels or a mask."""
        labels = self.get_labels()
        if is_boolean_series(selection):
            selection = self.align_values(name, selection).to_numpy(dtype=bool, na_value=False)
        elif self.are_integers and isinstance(selection, pd.Index) and selection.dtype.kind in "iu":
            return resolve_indices(name, list(map(str, selection)), self.column_count, labels)
        return resolve_indices(name, selection, self.column_count, self.names or self.default_names)


def find_permutation(index: pd.Index, expected: Sequence[str] | None) -> list[int] | None:
    """Return the index of each `expected` label, if `index` is a permutation of them."""
    actual = ColumnLabels.from_index(index).names
    if actual is None or expected is None or actual == list(expected):
        return None
    if sorted(actual) != sorted(expected):
        return None
    return ColumnLabels(list(expected), len(expected)).find_indices(
        ColumnLabels(actual, len(actual)), "the index"
    )


def align_rows(values: Any, labels: Sequence[str]) -> Any:
    """Return a pandas object whose index is a permutation of `labels` in their order."""
    if not isinstance(values, pd.Series | pd.DataFrame):
        return values
    indices = find_permutation(values.index, labels)
    return values if indices is None else values.take(indices)


def reject_permuted_columns(name: str, values: Any, expected: Sequence[str] | None) -> None:
    """Raise if `values` is a DataFrame with the `expected` columns in another order."""
    if isinstance(values, pd.DataFrame) and find_permutation(values.columns, expected):
        raise ValueError(
            f"{name} has the columns {list(values.columns)}, but the order of the fit is "
            f"{expected}; reorder them, or call .to_numpy() to match by position"
        )


def _reject_permuted_numbers(labels: list[str], name: str) -> None:
    numbers = list(map(str, range(len(labels))))
    if labels != numbers and set(labels) == set(numbers):
        raise ValueError(
            f"the labels of {name} are numbered out of order, and the columns of the fit had no "
            "labels; sort them, or call .to_numpy() to match by position"
        )
