"""The data that a model was fitted to."""

from dataclasses import dataclass

import numpy as np

from pypls.solver.batches import EPSILON, ShiftedSample, compute_origin, subtract_origin
from pyrstats.formula import OmittedRows, RowLabels
from pyrstats.results import Serializable


@dataclass(frozen=True, eq=False)
class TrainingData(Serializable, kind="pypls.TrainingRows"):
    """The training rows. `x` is the model matrix minus `x_origin`, divided by any `divisors`.

    With `model=False`, `x` is None and `scores` is stored instead.
    """

    x: np.ndarray | None
    y: np.ndarray
    x_origin: np.ndarray
    y_origin: np.ndarray
    divisors: np.ndarray | None
    rows: RowLabels
    omitted: OmittedRows
    scores: np.ndarray | None = None

    @staticmethod
    def from_arrays(
        x: np.ndarray,
        y: np.ndarray,
        center: bool,
        divisors: np.ndarray | None,
        rows: RowLabels,
        omitted: OmittedRows,
    ) -> TrainingData:
        x_origin, y_origin = (
            compute_origin(values) if center else np.zeros(values.shape[1]) for values in (x, y)
        )
        shifted = subtract_origin(x, x_origin)
        if divisors is not None:
            shifted /= divisors
        return TrainingData(shifted, y, x_origin, y_origin, divisors, rows, omitted)

    def get_matrix(self, operation: str) -> np.ndarray:
        if self.x is None:
            raise ValueError(f"{operation} needs the training rows; refit without model=False")
        return self.x

    def reconstruct_matrix(self, operation: str) -> np.ndarray:
        """Return the model matrix in its original units, exact up to rounding."""
        values = self.get_matrix(operation) * (1 if self.divisors is None else self.divisors)
        values += self.x_origin
        return values

    def to_sample(self, operation: str) -> ShiftedSample:
        rounding_errors = (
            EPSILON * np.abs(self.x_origin) / (1 if self.divisors is None else self.divisors)
        )
        return ShiftedSample(self.get_matrix(operation), self.y - self.y_origin, rounding_errors)
