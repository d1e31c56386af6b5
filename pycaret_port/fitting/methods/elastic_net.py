"""The elastic net. As in caret, each fit runs the default path and predicts by interpolation."""

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycaret_port.fitting import grids
from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import Method, Sample
from pyrstats.rng import runif
from pyrstats.validation import as_float_vector, validate_number
lazy from pyglmnet_port import glmnet
lazy from pyglmnet_port.fitting.families import get_family


class GlmnetMethod(Method):
    parameters: ClassVar = {"alpha": "Mixing Percentage", "lambda": "Regularization Parameter"}
    reserved_arguments = ("alpha",)
    supports_classification = True
    supports_sparse = True

    def build_default_grid(self, sample: Sample, length: int) -> Grid:
        # caret takes its lambdas from a default fit, ignoring the weights and `model_arguments`.
        initial_fit = glmnet(
            sample.x, sample.get_response(), _infer_family(sample), alpha=0.5, nlambda=length + 2
        )
        alphas = np.linspace(0.1, 1, length)
        return grids.build_combinations({"alpha": alphas, "lambda": initial_fit.lambda_[1:-1]})

    def draw_random_grid(self, sample: Sample, length: int) -> Grid:
        return {"alpha": runif(length), "lambda": 2 ** runif(length, -10, 3)}

    def validate_grid(self, grid: Grid, sample: Sample) -> Grid:
        grid = {
            name: as_float_vector(f"{name} in tuneGrid", values) for name, values in grid.items()
        }
        validate_number("alpha in tuneGrid", grid["alpha"].min(), minimum=0)
        validate_number("alpha in tuneGrid", grid["alpha"].max(), maximum=1)
        validate_number("lambda in tuneGrid", grid["lambda"].min(), minimum=0)
        return grid

    def order_by_complexity(self, grid: Grid) -> np.ndarray:
        return np.lexsort((grid["alpha"], -grid["lambda"]))

    def split_batches(self, grid: Grid) -> list[np.ndarray]:
        starts = np.flatnonzero(np.diff(grid["alpha"])) + 1
        return np.split(np.arange(grids.count_candidates(grid)), starts)

    def fit(self, sample: Sample, batch: Grid, model_arguments: Mapping[str, Any]) -> Any:
        arguments = {
            "family": _infer_family(sample),
            "alpha": float(batch["alpha"][0]),
            **model_arguments,
        }
        model = glmnet(
            sample.get_predictors(), sample.get_response(), weights=sample.weights, **arguments
        )
        if model.is_multiresponse and sample.classes is None:
            raise TypeError(
                f"family={arguments['family']!r} is invalid for a numeric outcome; "
                "to classify, give it as text or a Categorical"
            )
        return model

    def predict_means(self, model: Any, x: Any, batch: Grid) -> np.ndarray:
        eta = model.path.interpolate_at_lambdas(batch["lambda"]).predict_link(x)
        means = get_family(model.family).compute_mean(eta)
        return means[:, 0] if means.shape[1] == 1 else means.transpose(0, 2, 1)

    def is_beyond_path(self, model: Any, batch: Grid) -> np.ndarray:
        return batch["lambda"] <= model.lambda_[-1]

    def get_coefficients(self, model: Any, candidate: Grid) -> Any:
        return model.coef(s=float(candidate["lambda"][0]))

    def compute_importance(self, model: Any, candidate: Grid) -> pd.DataFrame:
        estimates = self.get_coefficients(model, candidate)
        columns = estimates if model.is_multiresponse else {"Overall": estimates}
        return pd.DataFrame(columns).iloc[1:].abs()


def _infer_family(sample: Sample) -> str:
    if sample.classes is None:
        return "gaussian"
    return "binomial" if len(sample.classes) == 2 else "multinomial"
