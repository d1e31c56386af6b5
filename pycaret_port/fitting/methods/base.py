"""The interface between `train` and a model function."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from pycaret_port.fitting import grids
from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.outcomes import decode_classes
from pyrstats.formula import RowLabels
from pyrstats.runtime import parallel_map

OUTCOME_COLUMN = ".outcome"
# Probabilities within this tolerance are tied, and the first class is predicted.
_TIE_TOLERANCE = 1e-13
_ENTRIES_PER_COPY = 2**18


def take_rows(x: Any, indices: np.ndarray) -> Any:
    """Return `x[positions]` in the memory layout of `x`, copying in parallel if it is large."""
    if not isinstance(x, np.ndarray) or not x.flags.forc or x.size < _ENTRIES_PER_COPY:
        return x[indices]
    output = np.empty_like(x, shape=(len(indices), x.shape[1]))
    chunks = len(indices) * x.shape[1] // _ENTRIES_PER_COPY + 1
    # The default mode would use a buffer; `indices` is already validated.
    if x.flags.c_contiguous:
        rows = zip(np.array_split(indices, chunks), np.array_split(output, chunks), strict=True)
        parallel_map(lambda pair: x.take(pair[0], 0, pair[1], "clip"), rows)
    else:
        columns = zip(np.array_split(x.T, chunks), np.array_split(output.T, chunks), strict=True)
        parallel_map(lambda pair: pair[0].take(indices, 1, pair[1], "clip"), columns)
    return output


@dataclass(frozen=True, eq=False)
class Sample:
    """Rows to fit. `y` contains numbers, or codes into `classes`.

    Labels are slow, so `names` and `rows` are None in resamples that do not use them.
    """

    x: Any
    y: np.ndarray
    weights: np.ndarray | None
    classes: list[Any] | None
    names: list[str] | None
    rows: RowLabels | None

    @property
    def column_count(self) -> int:
        return int(self.x.shape[1])

    def take(self, indices: np.ndarray) -> Sample:
        return replace(
            self,
            x=take_rows(self.x, indices),
            y=self.y[indices],
            weights=None if self.weights is None else self.weights[indices],
            rows=None if self.rows is None else self.rows.take(indices),
        )

    def get_predictors(self) -> Any:
        if self.names is None or not isinstance(self.x, np.ndarray):
            return self.x
        index = None if self.rows is None else self.rows.index
        return pd.DataFrame(self.x, index, self.names, copy=False)

    def get_response(self) -> Any:
        return self.y if self.classes is None else decode_classes(self.y, self.classes)

    def to_frame(self) -> pd.DataFrame:
        """Return the data for the formula `.outcome ~ .`, which caret uses for some models."""
        return self.get_predictors().assign(**{OUTCOME_COLUMN: self.get_response()})


class Predictions(NamedTuple):
    """For each candidate and row, a number or a class code, and the class probabilities."""

    values: np.ndarray
    probabilities: np.ndarray | None


@dataclass(frozen=True)
class Method(ABC):
    """An adapter for one model function. `model_arguments` are passed on to that function."""

    name: str
    label: str

    # The tuning parameters, each with its title in plots.
    parameters: ClassVar[dict[str, str]]
    # Arguments of the model function that the adapter sets itself.
    reserved_arguments: ClassVar[tuple[str, ...]] = ()
    supports_classification: ClassVar[bool] = False
    supports_weights: ClassVar[bool] = True
    supports_sparse: ClassVar[bool] = False
    # Whether a formula's `- 1` would remove the intercept, and not only change factor encoding.
    requires_formula_intercept: ClassVar[bool] = False

    @abstractmethod
    def build_default_grid(self, sample: Sample, length: int) -> Grid:
        """Return the candidates for `tuneLength=length`."""

    def draw_random_grid(self, sample: Sample, length: int) -> Grid:
        return self.build_default_grid(sample, length)

    @abstractmethod
    def validate_grid(self, grid: Grid, sample: Sample) -> Grid:
        """Validate the caller's `grid`, and convert its columns to their dtypes."""

    def order_by_complexity(self, grid: Grid) -> np.ndarray:
        """Return the row indices of the sorted `grid`, from the simplest candidate."""
        return np.arange(grids.count_candidates(grid))

    def split_batches(self, grid: Grid) -> list[np.ndarray]:
        """Split the row indices of `grid` into batches that each need one fit."""
        return [np.arange(grids.count_candidates(grid))]

    @abstractmethod
    def fit(self, sample: Sample, batch: Grid, model_arguments: Mapping[str, Any]) -> Any:
        """Fit one model that can predict for every candidate in `batch`."""

    @abstractmethod
    def predict_means(self, model: Any, x: Any, batch: Grid) -> np.ndarray:
        """Return candidates x rows of means; for two classes, probabilities of the second.

        For more classes, return candidates x rows x classes of probabilities.
        """

    def predict_outcome(
        self, model: Any, x: Any, batch: Grid, classes: list[Any] | None
    ) -> Predictions:
        means = self.predict_means(model, x, batch)
        if classes is None:
            return Predictions(np.ascontiguousarray(means), None)
        probabilities = np.stack([1 - means, means], axis=2) if means.ndim == 2 else means
        is_maximal = probabilities >= probabilities.max(axis=2, keepdims=True) - _TIE_TOLERANCE
        codes = np.where(np.isnan(probabilities[:, :, 0]), np.nan, is_maximal.argmax(axis=2))
        return Predictions(codes, probabilities)

    def is_beyond_path(self, model: Any, batch: Grid) -> np.ndarray:
        """Return a mask of the candidates beyond the end of the path, which predict alike."""
        return np.zeros(grids.count_candidates(batch), dtype=bool)

    def get_coefficients(self, model: Any, candidate: Grid) -> Any:
        return model.coef()

    def compute_importance(self, model: Any, candidate: Grid) -> pd.DataFrame | None:
        """Return the model-specific importance of each variable, or None if there is none."""
        return None


def validate_counts(name: str, values: np.ndarray) -> np.ndarray:
    """Validate a grid column that counts variables or components."""
    if values.dtype.kind not in "iuf" or not np.isfinite(values).all():
        raise ValueError(f"{name} in tuneGrid must contain integers; got {values[:6].tolist()}")
    if (is_invalid := (values < 1) | (values % 1 != 0)).any():
        raise ValueError(f"{name} in tuneGrid must be an integer >= 1; got {values[is_invalid][0]}")
    return np.minimum(values, np.iinfo(np.int32).max).astype(np.int64)
