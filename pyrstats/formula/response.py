"""The response variable of a model."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data.columns import is_sparse
from pyrstats.formula.data.rows import RowLabels
from pyrstats.formula.data.values import LOGICAL_LEVELS, Factor, Logical, Matrix, Value
from pyrstats.formula.functions.arguments import as_categorical, as_numbers
from pyrstats.row_messages import describe_row


@dataclass(frozen=True, eq=False)
class Response:
    """A response as a float64 copy of shape (n,) or (n, k). A factor is stored as codes from 0.

    `column_names` are those of a matrix response, if it has any; an unnamed column of cbind() has
    "". `classes` are the caller's original objects for `levels`.
    """

    name: str
    kind: Literal["numeric", "logical", "factor", "survival"]
    values: np.ndarray
    column_names: list[str] | None = None
    levels: list[str] | None = None
    classes: list[Any] | None = None
    ordered: bool = False
    has_integer_labels: bool = False

    @staticmethod
    def from_value(name: str, value: Value) -> Response:
        if isinstance(value, Factor):
            codes = np.where(value.values < 0, np.nan, value.values)
            classes = value.classes or value.levels
            return Response(name, "factor", codes, None, value.levels, classes, value.ordered)
        if isinstance(value, Logical):
            return Response(
                name, "logical", value.values.copy(), None, LOGICAL_LEVELS, [False, True]
            )
        if not isinstance(value, Matrix):
            return Response(name, "numeric", as_numbers(value).astype(np.float64))
        values = value.values.toarray() if is_sparse(value.values) else value.values.copy()
        values = values[:, 0] if values.shape[1] == 1 else values
        kind: Any = "survival" if value.survival else "numeric"
        return Response(
            name, kind, values, value.names, has_integer_labels=value.has_integer_labels
        )

    @property
    def codes(self) -> np.ndarray:
        """The index in `levels` of each row, or -1 for NA."""
        if self.levels is None:
            raise TypeError(f"the response {self.name} is numeric, not a factor")
        return np.where(np.isnan(self.values), -1, self.values).astype(np.intp)

    def to_numeric(self) -> np.ndarray:
        """Return `values` for a numeric model, with TRUE as 1. Raise for other response kinds."""
        if self.kind == "factor":
            example = f" (such as {self.levels[0]!r})" if self.levels else ""
            raise TypeError(
                f"the response {self.name} must be numeric, but contains labels{example}"
            )
        if self.kind == "survival":
            raise TypeError(
                f"the response {self.name} contains survival times, which need a Cox model"
            )
        return self.values

    def to_survival(self, rows: RowLabels | None) -> np.ndarray:
        """Return the columns start, stop, status and stratum."""
        values, names = self.values, self.column_names or []
        columns = dict(zip(names, values.T, strict=False))
        stop = columns.get("stop", columns.get("time"))
        if stop is None or "status" not in columns:
            raise ValueError(
                f"for a Cox model, {self.name} must be Surv(time, event), "
                'or a table with the columns "time" and "status"'
            )
        status = columns["status"]
        if (is_invalid := (status != 0) & (status != 1)).any():
            raise ValueError(
                f"the status in {self.name} must be 0 or 1; got {status[is_invalid][0]:g}"
            )
        start = columns.get("start", np.full(len(stop), -np.inf))
        if (start >= stop).any():
            location = describe_row((start >= stop).argmax(), rows)
            raise ValueError(f"each stop must be after its start, but is not at {location}")
        return np.column_stack([start, stop, status, columns.get("strata", np.ones(len(stop)))])

    def stratify(self, strata: np.ndarray) -> Response:
        """Return survival times with the last column "strata", as `stratifySurv` does."""
        names = self.column_names or []
        if "strata" in names:
            raise ValueError(
                f"{self.name} is already stratified, so the formula cannot use strata()"
            )
        values = np.column_stack([self.values, strata])
        return replace(self, values=values, column_names=[*names, "strata"])

    def as_factor(self) -> Response:
        """Convert to a factor with one level per distinct number, like R's as.factor."""
        if self.levels is not None:
            return replace(self, kind="factor")
        if self.values.ndim == 2:
            raise ValueError(
                f"the response {self.name} has several columns, so it cannot be a factor"
            )
        factor = as_categorical(self.values)
        classes = [int(x) if x.is_integer() else x for x in map(float, factor.levels)]
        return Response.from_value(self.name, replace(factor, classes=classes))

    def align_columns(self, fitted_names: list[str]) -> Response:
        """Return a matrix response with its columns in the order of a fit's responses."""
        column_count = len(fitted_names)
        actual = ColumnLabels(self.column_names, self.values.shape[1], self.has_integer_labels)
        labels = actual.get_labels()
        if labels is None or len(labels) != column_count or not all([*labels, *fitted_names]):
            return self
        # A fit numbers responses that have no names: y1, y2 ..., Y1, Y2 ... or 1, 2 ...
        are_digits = all(map(str.isdigit, fitted_names))
        is_numbered = all(name.lstrip("yY") == str(j + 1) for j, name in enumerate(fitted_names))
        if is_numbered and not (are_digits and self.has_integer_labels and self.column_names):
            is_permutation = set(labels) == set(map(str, range(column_count)))
            fitted = ColumnLabels(None, column_count, is_permutation, fitted_names)
        else:
            fitted = ColumnLabels(fitted_names, column_count, are_digits)
        indices = fitted.find_indices(actual, self.name)
        if indices is None:
            return self
        return replace(self, values=self.values[:, indices], column_names=fitted_names)

    def take(self, indices: np.ndarray) -> Response:
        return replace(self, values=self.values[indices])
