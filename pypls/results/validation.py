"""The cross-validation results of a fit."""

import functools
from dataclasses import dataclass
from typing import ClassVar, cast

import numpy as np
import pandas as pd

from pypls.cross_validation.segments import Segments
from pypls.results.labels import (
    ComponentSelection,
    VariableNames,
    format_model_titles,
    make_labeled_array,
)
from pypls.results.training import TrainingData
from pypls.solver.solution import SegmentFits
from pyrstats.formatting import format_matrix
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector
from pyrstats.results.component_tables import set_formatter
from pyrstats.runtime import thread_budget


@dataclass(frozen=True, eq=False, repr=False)
class MvrValidation(Result, kind="pypls.Validation"):
    """The cross-validation results of an `Mvr`, R's `fit$validation`.

    Predictions are either in `stored_predictions` or computed on demand from `fits`. `press` starts
    at 0 components, and `segment_rows` lists the rows in order of segment.

    Attributes
    ----------
    pred : DataFrame
        The held-out predictions.
    PRESS, PRESS0 : DataFrame, Series
        The sums of squared errors of `pred`, and of the leave-one-out mean.
    adj : DataFrame
        The term that the adjCV estimate subtracts.
    segments : Segments
        The rows of each segment.
    coefficients : ndarray or None
        With `jackknife=True`, the coefficients of each segment.

    Examples
    --------
    >>> from pypls import plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO")
    >>> fit.validation.pred.shape
    (400, 3)
    """

    names: VariableNames
    segment_type: str
    segment_lengths: np.ndarray
    segment_rows: np.ndarray | None
    press: np.ndarray
    adjustment: np.ndarray
    stored_predictions: np.ndarray | None
    fits: SegmentFits | None
    segment_coefficients: np.ndarray | None
    training: TrainingData | None

    method = "CV"
    renamed_fields: ClassVar = {1: {"held_out": "stored_predictions"}}
    _r_object = RObject(None, "PRESS0 PRESS adj pred")

    @property
    def ncomp(self) -> int:
        return self.adjustment.shape[1]

    @property
    def segments(self) -> Segments:
        """The row positions of each segment, among the fitted rows."""
        if self.segment_rows is None:
            raise ValueError("this fit of Dask data stores only moments, not results by row")
        ends = self.segment_lengths.cumsum()[:-1]
        return Segments(np.split(self.segment_rows.copy(), ends), self.segment_type)

    @functools.cached_property
    def predictions(self) -> np.ndarray:
        """`pred` as an array with the axes (row, response, ncomp)."""
        if self.stored_predictions is not None:
            return self.stored_predictions
        segments = self.segments
        assert self.fits is not None and self.training is not None
        x = self.training.get_matrix("pred")
        result = np.empty((len(x), *self.adjustment.shape))
        with thread_budget():
            for j, rows in enumerate(segments):
                result[rows] = self.fits.compute_predictions(x[rows][None], slice(j, j + 1))[0]
        result += self.training.y_origin[:, None]
        return result

    @property
    def pred(self) -> pd.DataFrame:
        """Each row's prediction from the models that held it out."""
        rows = self.training.rows.index if self.training else None
        models = ComponentSelection.from_ncomp(None, self.ncomp)
        table = make_labeled_array(self.predictions.copy(), rows, self.names.responses, models)
        return cast(pd.DataFrame, table)

    @property
    def PRESS(self) -> pd.DataFrame:
        """The sums of squared errors of `pred`."""
        return self._label_by_response(self.press[:, 1:])

    @property
    def PRESS0(self) -> pd.Series:
        """The leave-one-out sums of squared errors of the mean."""
        return make_named_vector(self.press[:, 0], self.names.responses)

    @property
    def adj(self) -> pd.DataFrame:
        """The term that the adjCV estimate subtracts."""
        return self._label_by_response(self.adjustment)

    @property
    def coefficients(self) -> np.ndarray | None:
        """With `jackknife=True`, an array with the axes (predictor, response, ncomp, segment)."""
        values = self.segment_coefficients
        return None if values is None else np.moveaxis(values, 0, -1).copy()

    def _label_by_response(self, values: np.ndarray) -> pd.DataFrame:
        models = ComponentSelection.from_ncomp(None, self.ncomp)
        table = make_labeled_matrix(values, self.names.responses, models.index)
        titles = format_model_titles(models.numbers)
        return set_formatter(table, lambda cells, rows: format_matrix(cells, rows, titles))

    def text(self) -> str:
        """Return R's description of the segments."""
        return f"Cross-validated using {len(self.segment_lengths)} {self.segment_type} segments."

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the PRESS table by caption."""
        return {"PRESS": self.PRESS}
