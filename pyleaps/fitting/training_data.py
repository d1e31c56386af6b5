"""The rows that a fit stores, for fitted values and for refitting a selected model."""

from dataclasses import dataclass

import numpy as np

from pyleaps.solver.problem import LeastSquares, build_problem
from pyrstats.formula import Design, ModelData, OmittedRows, Response, RowLabels
from pyrstats.formula.selection import RowSelection
from pyrstats.linalg import Moments
from pyrstats.results import Serializable


@dataclass(frozen=True, eq=False)
class TrainingData(Serializable, kind="pyleaps.Training"):
    x: np.ndarray
    y: np.ndarray
    response: str
    weights: np.ndarray | None
    offset: np.ndarray | None
    rows: RowLabels
    omitted: OmittedRows

    @staticmethod
    def from_model_data(data: ModelData) -> TrainingData:
        may_alias_input = data.frame is None or data.design.matrix_columns
        x, response = data.x.copy(order="K") if may_alias_input else data.x, data.response
        return TrainingData(
            x, response.values, response.name, data.weights, data.offset, data.rows, data.omitted
        )

    def to_model_data(self, design: Design) -> ModelData:
        selection = RowSelection(self.rows.count, None, self.rows, self.omitted)
        response = Response(self.response, "numeric", self.y)
        return ModelData(self.x, design, selection, response, self.weights, self.offset)


def subtract_offset(data: ModelData) -> np.ndarray:
    """Return the numeric response of `data` minus any offset."""
    y = data.response.to_numeric()
    return y if data.offset is None else y - data.offset


def build_model_problem(
    data: ModelData, intercept: bool, moments: Moments | None = None
) -> LeastSquares:
    """Return the problem on all rows of `data`, reusing their `moments` if available."""
    y, names = subtract_offset(data), data.design.column_names
    return build_problem(data.x, y, data.weights, intercept, None, moments, names)
