"""pandas objects that print as R does. Arithmetic and rounding keep that, as in R.
They pickle as plain pandas objects with their `attrs`, so that no file depends on these classes.
A subclass with attributes or methods of its own uses `register_saved_table`.

A row prints under its index label. `compare` may add 1 to an unnamed integer index, so give an
index a name (`id`, `ncomp`) where R prints the same integers.
"""

import copy
import functools
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting.rprint import PrintStyle, format_styled
from pyrstats.results.immutability import copy_for_caller, deep_copy_table


class RSeries(pd.Series):
    r_style = "vector"
    __copy__ = copy_for_caller
    __deepcopy__ = deep_copy_table

    def __repr__(self) -> str:
        return format_styled(self, self.r_style)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copy.copy, (self.copy(deep=False),)

    def __getitem__(self, key: Any) -> Any:
        selection = super().__getitem__(key)
        return RSeries(selection) if type(selection) is pd.Series else selection


class RFrame(pd.DataFrame):
    r_style = "matrix"
    __copy__ = copy_for_caller
    __deepcopy__ = deep_copy_table

    def __repr__(self) -> str:
        return format_styled(self, self.r_style)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copy.copy, (self.copy(deep=False),)


def _align_operands(first: Any, second: Any) -> tuple[Any, Any]:
    """Give a result with a default index, as from an array, the index of the other operand.

    pandas would align positions with labels, and `np.mean` would skip the resulting NaN.
    """
    is_table = isinstance(second, pd.Series | pd.DataFrame)
    if not is_table or first.shape != second.shape or first.index.equals(second.index):
        return first, second
    for operand, other in ((first, second), (second, first)):
        if isinstance(operand, RSeries | RFrame) and _is_default_index(operand.index):
            if other.index.is_unique and other.index.isin(operand.index).all():
                raise ValueError(
                    "the two sides number their rows in different orders; use to_numpy() on one "
                    "to pair them by position, or sort_index() to pair them by label"
                )
            return first.set_axis(other.index), second.set_axis(other.index)
    return first, second


def _is_default_index(index: pd.Index) -> bool:
    return index.name is None and index.equals(pd.RangeIndex(len(index)))


def _preserve_print_style(method: Any) -> Any:
    @functools.wraps(method)
    def call_and_style(self: RSeries | RFrame, *args: Any, **kwargs: Any) -> Any:
        operands = _align_operands(self, args[0]) if len(args) == 1 else (self, *args)
        result = method(*operands, **kwargs)
        has_same_shape = type(result) in (pd.Series, pd.DataFrame) and result.shape == self.shape
        return set_print_style(type(self)(result), self.r_style) if has_same_shape else result

    return call_and_style


# Only elementwise operations keep the style. After `groupby`, R's layout could mislabel values.
_OPERATORS = [
    f"{side}{name}" for name in ("add", "sub", "mul", "truediv", "pow") for side in ("", "r")
]
for _class in (RSeries, RFrame):
    for _name in ["round", *(f"__{name}__" for name in [*_OPERATORS, "neg", "abs", "array_ufunc"])]:
        setattr(_class, _name, _preserve_print_style(getattr(_class, _name)))


def set_print_style[Table: pd.Series | pd.DataFrame](table: Table, style: PrintStyle) -> Table:
    """Set the R layout in which `table` prints."""
    object.__setattr__(table, "r_style", style)
    return table


def make_named_vector(values: Any, names: Any, name: Any = None) -> RSeries:
    """Return a Series that prints as R's named vector."""
    return RSeries(values, index=names, name=name, copy=True)


def make_unnamed_vector(values: Any, index: Any = None, name: Any = None) -> RSeries:
    """Return a Series that prints as R's vector without names: `[1] 0.5 0.7`."""
    return set_print_style(make_named_vector(values, index, name), "values")


def make_labeled_column(values: Any, rows: Any, name: Any) -> RSeries:
    """Return a Series that prints as R's one-column matrix. `rows=None` numbers from 0."""
    return set_print_style(make_named_vector(values, rows, name), _get_matrix_style(rows))


def make_labeled_matrix(values: Any, rows: Any, columns: Any) -> RFrame:
    """Return a DataFrame that prints as R's matrix, or as an array for MultiIndex columns."""
    return set_print_style(
        RFrame(values, index=rows, columns=columns, copy=True), _get_matrix_style(rows)
    )


def _get_matrix_style(rows: Any) -> str:
    return "unnamed rows" if rows is None else "matrix"


def make_labeled_frame(data: Any, rows: Any = None) -> RFrame:
    """Return a DataFrame that prints as R's data frame."""
    return set_print_style(RFrame(data, index=rows, copy=True), "frame")


def make_sparse_coefficients(values: np.ndarray, rows: Any, columns: Any) -> Any:
    """Return `values` in R's sparse print style. A vector gives a Series named `columns`."""
    if values.ndim == 1:
        return set_print_style(make_named_vector(values, rows, columns), "sparse")
    return set_print_style(make_labeled_matrix(values, rows, columns), "sparse")
