"""Adapters for lm, which tunes only `intercept`, and glm, which has no tuning parameter."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import OUTCOME_COLUMN, Method, Sample
from pyrstats.linalg.least_squares import (
    LeastSquaresSolution,
    compute_linear_predictor,
    factorize_design,
    solve_least_squares,
    warn_if_not_estimable,
)
from pyrstats.models import glm, lm
from pyrstats.models.results.prediction import PredictionRows


class LmMethod(Method):
    parameters: ClassVar = {"intercept": "intercept"}
    reserved_arguments = ("intercept",)
    requires_formula_intercept = True

    def build_default_grid(self, sample: Sample, length: int) -> Grid:
        return {"intercept": np.array([True])}

    def validate_grid(self, grid: Grid, sample: Sample) -> Grid:
        values = grid["intercept"]
        if not set(values.tolist()) <= {True, False}:
            raise ValueError(f"intercept in tuneGrid must be True or False; got {values.tolist()}")
        return {"intercept": values.astype(bool)}

    def split_batches(self, grid: Grid) -> list[np.ndarray]:
        return list(np.arange(len(grid["intercept"]))[:, None])

    def fit(self, sample: Sample, batch: Grid, model_arguments: Mapping[str, Any]) -> Any:
        intercept = bool(batch["intercept"][0])
        if sample.names is None:
            # A resample needs only predictions, and `lm` would copy its rows again.
            factor = factorize_design(sample.x, sample.y, sample.weights, intercept)
            return solve_least_squares(factor, intercept=intercept)
        formula = f"{OUTCOME_COLUMN} ~ ." if intercept else f"{OUTCOME_COLUMN} ~ 0 + ."
        return lm(formula, sample.to_frame(), weights=sample.weights, **model_arguments)

    def predict_means(self, model: Any, x: Any, batch: Grid) -> np.ndarray:
        if not isinstance(model, LeastSquaresSolution):
            return model.predict(x).to_numpy()[None]
        intercept = bool(batch["intercept"][0])
        warn_if_not_estimable(x, model, intercept)
        return compute_linear_predictor(x, model.slopes, intercept)[None]

    def compute_importance(self, model: Any, candidate: Grid) -> pd.DataFrame:
        return _get_absolute_test_statistics(model)


class GlmMethod(Method):
    parameters: ClassVar = {"parameter": "parameter"}
    reserved_arguments = ("intercept",)
    supports_classification = True
    requires_formula_intercept = True

    def build_default_grid(self, sample: Sample, length: int) -> Grid:
        return {"parameter": np.array(["none"])}

    def validate_grid(self, grid: Grid, sample: Sample) -> Grid:
        if grid["parameter"].tolist() != ["none"]:
            raise ValueError("method 'glm' has no tuning parameter; omit tuneGrid")
        return grid

    def fit(self, sample: Sample, batch: Grid, model_arguments: Mapping[str, Any]) -> Any:
        if len(sample.classes or ()) > 2:
            raise TypeError(
                f"method 'glm' takes 2 classes, but the outcome has {len(sample.classes or ())}; "
                "use method='glmnet'"
            )
        family = "gaussian" if sample.classes is None else "binomial"
        arguments: dict[str, Any] = {"family": family, "weights": sample.weights, **model_arguments}
        if sample.names is None:
            return glm(sample.x, y=sample.get_response(), **arguments)
        return glm(f"{OUTCOME_COLUMN} ~ .", data=sample.to_frame(), **arguments)

    def predict_means(self, model: Any, x: Any, batch: Grid) -> np.ndarray:
        return model.family.linkinv(PredictionRows.from_newdata(model, x, None).compute_eta())[None]

    def compute_importance(self, model: Any, candidate: Grid) -> pd.DataFrame:
        return _get_absolute_test_statistics(model)


def _get_absolute_test_statistics(model: Any) -> pd.DataFrame:
    statistics = model.summary().coefficients.iloc[int(model.design.intercept) :, 2]
    return statistics.abs().to_frame("Overall")
