"""Type aliases for the arguments and results of all five packages.

A `type` statement is evaluated only on demand, so an annotation that uses `Axes` from here does not
import matplotlib. A lazily imported name in an annotation would be imported by `dataclass` and by
`inspect.signature`.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol

from numpy.typing import ArrayLike
lazy import matplotlib.axes
lazy import matplotlib.figure


class SupportsShape(Protocol):
    """An array, series or table of NumPy, pandas, SciPy, polars, Arrow or Dask."""

    @property
    def shape(self) -> Any: ...


class SupportsModelSpec(Protocol):
    """A model matrix of formulaic, or the pair that a two-sided formula gives."""

    @property
    def model_spec(self) -> Any: ...


# One value for each row or column, or one for all.
type VectorLike = ArrayLike | SupportsShape | Sequence[Any]
type MatrixLike = ArrayLike | SupportsShape | SupportsModelSpec
# `data=` and `newdata=`: a table, or a mapping from names to vectors and matrices.
type TableLike = SupportsShape | Mapping[str, Any]
type FormulaOrMatrix = str | MatrixLike
# `weights=`, `offset=` and `foldid=`: values, a column's name, or an R expression.
type RowValues = VectorLike | str
# Rows or columns: indices from 0, labels, a Boolean mask, or an R expression.
type Selector = int | str | slice | Iterable[Any]
type Contrasts = Mapping[str, str | MatrixLike]
type Environment = Mapping[str, Any]
type Axes = matplotlib.axes.Axes
type Figure = matplotlib.figure.Figure
