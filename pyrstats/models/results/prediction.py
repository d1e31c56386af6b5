"""Predictions on the scale of the linear predictor, and their variances."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.linalg.least_squares import (
    compute_column_norms,
    compute_linear_predictor,
    compute_unscaled_variances,
    warn_if_not_estimable,
)
from pyrstats.models.results.model import Model
from pyrstats.models.results.values import TermPredictions
from pyrstats.results import make_labeled_matrix, make_named_vector
from pyrstats.runtime import limit_blas, thread_budget
from pyrstats.validation import resolve_indices


@dataclass(frozen=True, eq=False)
class PredictionRows:
    """The rows to predict. `index` is None for the fitted rows."""

    fit: Model
    x: np.ndarray
    offset: np.ndarray | None
    index: pd.Index | None

    @staticmethod
    def from_newdata(fit: Model, newdata: Any = None, offset: Any = None) -> PredictionRows:
        if newdata is None:
            if offset is not None:
                raise ValueError("offset= requires newdata=")
            return PredictionRows(fit, fit.fitted_rows.x, fit.fitted_rows.offset, None)
        encoded = fit.columns.encode_new_data(newdata, offset)
        warn_if_not_estimable(encoded.x, fit.solution, fit.columns.intercept)
        return PredictionRows(fit, encoded.x, encoded.offset, encoded.index)

    def compute_eta(self) -> np.ndarray:
        with thread_budget():
            eta = compute_linear_predictor(
                self.x, self.fit.coefficient_array, self.fit.columns.intercept
            )
        return eta if self.offset is None else eta + self.offset

    def compute_unscaled_variances(self) -> np.ndarray:
        return compute_unscaled_variances(self.x, self.fit.solution, self.fit.columns.intercept)

    def attach_labels(self, values: np.ndarray, columns: Sequence[str] | None = None) -> Any:
        if (index := self.index) is None:
            values, index = self.fit.fitted_rows.restore_rows(values)
        if columns is None:
            return make_named_vector(values, index)
        return make_labeled_matrix(values, index, columns)

    @limit_blas
    def predict_terms(self, terms: Any, scale: float) -> tuple[TermPredictions, pd.DataFrame]:
        """Return the contributions of `terms` (centered, with an intercept) and their errors."""
        fit, intercept_count = self.fit, int(self.fit.columns.intercept)
        labels = fit.term_labels
        if terms is not None:
            labels = [labels[j] for j in resolve_indices("terms", terms, len(labels), labels)]
        if len(fit.fitted_rows.x) < fit.nobs:
            raise ValueError('type="terms" centers on all rows, which a Dask fit does not store')
        center = fit.fitted_rows.x.mean(axis=0) * intercept_count
        contributions, standard_errors = np.empty((2, len(self.x), len(labels)))
        for j, label in enumerate(labels):
            block = fit.columns.blocks[label]
            x = self.x[:, block - intercept_count] - center[block - intercept_count]
            contributions[:, j] = x @ fit.coefficient_array[block]
            whitened = x @ fit.solution.inverse[block]
            standard_errors[:, j] = scale * compute_column_norms(whitened.T)
        constant = compute_linear_predictor(center, fit.coefficient_array, fit.columns.intercept)
        table = TermPredictions.from_frame(
            self.attach_labels(contributions, labels), float(constant)
        )
        return table, self.attach_labels(standard_errors, labels)
