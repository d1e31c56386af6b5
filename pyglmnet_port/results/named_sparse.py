"""A SciPy sparse matrix that prints with R's row and column names."""

from typing import Any, Self

import pandas as pd
from scipy.sparse import csc_matrix

from pyrstats.results import make_sparse_coefficients


class NamedSparseMatrix(csc_matrix):  # type: ignore[misc]
    """Only `copy` keeps `dimnames`. Slices, products and pickles print as SciPy's matrices do."""

    _dimnames: tuple[list[str], list[Any]] | None = None

    @property
    def dimnames(self) -> tuple[list[str], list[Any]] | None:
        """The row and column names, or None if they do not apply to the current shape."""
        is_valid = self._dimnames is not None and tuple(map(len, self._dimnames)) == self.shape
        return self._dimnames if is_valid else None

    def set_dimnames(self, row_names: list[str], column_names: list[Any]) -> Self:
        self._dimnames = list(row_names), list(column_names)
        return self

    def copy(self) -> Self:
        duplicate = super().copy()
        duplicate._dimnames = self._dimnames
        return duplicate

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self.copy()

    def to_frame(self) -> pd.DataFrame:
        """Return the dense values under `dimnames`."""
        return make_sparse_coefficients(self.toarray(), *(self.dimnames or (None, None)))

    def __repr__(self) -> str:
        return repr(self.to_frame() if self.dimnames else csc_matrix(self))

    def __str__(self) -> str:
        return str(self.to_frame() if self.dimnames else csc_matrix(self))

    def __reduce_ex__(self, protocol: Any) -> Any:
        return csc_matrix, (csc_matrix(self),)
