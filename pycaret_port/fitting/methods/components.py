"""Principal component and partial least squares regression."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import OUTCOME_COLUMN, Method, Sample, validate_counts
from pyrstats.rng import sample_int
from pyrstats.runtime import limit_blas
lazy from pypls import MSEP, pcr, plsr
lazy from pypls.results.labels import ComponentSelection


@dataclass(frozen=True)
class ComponentMethod(Method):
    algorithm: str

    parameters: ClassVar = {"ncomp": "#Components"}
    supports_weights = False

    def build_default_grid(self, sample: Sample, length: int) -> Grid:
        return {"ncomp": np.arange(1, min(max(sample.column_count - 1, 1), length) + 1)}

    def draw_random_grid(self, sample: Sample, length: int) -> Grid:
        # For "pls" alone, caret draws once for each predictor, and keeps the first ones.
        p = sample.column_count
        draw_count = p if self.name == "pls" else length
        max_ncomp = p if self.name in ("pls", "kernelpls") else max(p - 1, 1)
        return {"ncomp": 1 + pd.unique(sample_int(max_ncomp, draw_count, replace=True))[:length]}

    def validate_grid(self, grid: Grid, sample: Sample) -> Grid:
        return {"ncomp": validate_counts("ncomp", grid["ncomp"])}

    def fit(self, sample: Sample, batch: Grid, model_arguments: Mapping[str, Any]) -> Any:
        function = pcr if self.algorithm == "svdpc" else plsr
        ncomp = min(int(batch["ncomp"].max()), sample.column_count)
        arguments = {"ncomp": ncomp, "method": self.algorithm, **model_arguments}
        if sample.rows is None:
            return function(sample.get_predictors(), sample.y, **arguments)
        return function(f"{OUTCOME_COLUMN} ~ .", data=sample.to_frame(), **arguments)

    def predict_means(self, model: Any, x: Any, batch: Grid) -> np.ndarray:
        sizes = np.minimum(batch["ncomp"], model.ncomp).tolist()
        return model.compute_predictions(x, ComponentSelection(sizes))[:, 0].T

    @limit_blas
    def compute_importance(self, model: Any, candidate: Grid) -> pd.DataFrame | None:
        """Average each component's absolute coefficients, weighted by its decrease in MSEP."""
        if self.algorithm == "svdpc":
            return None
        contributions = model.coef(comps=range(1, model.ncomp + 1)).abs()
        error_decreases = -np.diff(MSEP(model, "train").val.to_numpy().ravel())
        importance = contributions.to_numpy() @ error_decreases / error_decreases.sum()
        return pd.DataFrame({"Overall": importance}, contributions.index)
