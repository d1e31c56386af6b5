"""Stepwise selection: leapForward, leapBackward and leapSeq."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import Method, Sample, validate_counts
from pyrstats.rng import sample_int
from pyrstats.runtime import warn
lazy from pyleaps import regsubsets


@dataclass(frozen=True)
class SubsetMethod(Method):
    search: str

    parameters: ClassVar = {"nvmax": "Maximum Number of Predictors"}
    reserved_arguments = ("nvmax", "nbest", "criterion", "by_term")

    def build_default_grid(self, sample: Sample, length: int) -> Grid:
        return {"nvmax": np.minimum(np.arange(2, length + 2), sample.column_count)}

    def draw_random_grid(self, sample: Sample, length: int) -> Grid:
        sizes = 2 + sample_int(max(sample.column_count - 2, 1), length, replace=True)
        return {"nvmax": np.minimum(sizes, sample.column_count)}

    def validate_grid(self, grid: Grid, sample: Sample) -> Grid:
        sizes = validate_counts("nvmax", grid["nvmax"])
        if sizes.max() > sample.column_count:
            warn(f"nvmax in tuneGrid is capped at {sample.column_count}, the number of predictors")
        return {"nvmax": np.minimum(sizes, sample.column_count)}

    def fit(self, sample: Sample, batch: Grid, model_arguments: Mapping[str, Any]) -> Any:
        max_size = int(batch["nvmax"].max())
        x, y = sample.get_predictors(), sample.y
        return regsubsets(
            x, y, sample.weights, nvmax=max_size, method=self.search, **model_arguments
        )

    def predict_means(self, model: Any, x: Any, batch: Grid) -> np.ndarray:
        # Dependent columns can end a search early; larger sizes then use its last model.
        model_counts = np.searchsorted(model.sizes, batch["nvmax"], side="right")
        if not model_counts.all():
            raise ValueError(
                f"nvmax is {batch['nvmax'].min()}, but with the variables in force_in "
                f"the smallest model has {model.sizes[0]}"
            )
        return model.predict_subsets(model.masks[model_counts - 1], x)[0].T

    def get_coefficients(self, model: Any, candidate: Grid) -> Any:
        return model.coef(len(model.sizes))
