"""Fit and score every candidate on every resample."""

from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from pycaret_port.cross_validation.resamples import Resample
from pycaret_port.fitting import grids
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import Method, Predictions, Sample, take_rows
from pycaret_port.fitting.outcomes import decode_classes
from pycaret_port.fitting.preprocessing import Scaling, fit_scaling
from pycaret_port.fitting.scoring.measures import Metrics, count_confusion
from pycaret_port.fitting.scoring.summaries import compute_summary
from pyrstats.formatting import format_numbers
from pyrstats.formula import Design
from pyrstats.rng import use_separate_stream
from pyrstats.runtime import cost_model, map_tasks, raise_if_interrupted

# Shorter fits mostly hold the GIL, so threads slow them down.
_MIN_PARALLEL_FIT_SECONDS = 0.001
# Each running resample copies its rows. This limits the total number of copied entries.
_MAX_CONCURRENT_ENTRIES = 2**27
# From this size, least squares on tall data uses all threads within one resample.
_MIN_THREADED_FIT_ENTRIES = 2**22


@dataclass(frozen=True, eq=False)
class ResampleResult:
    """The result of one resample for all candidates. A failed fit has NaN metrics."""

    metrics: Metrics
    predictions: Predictions | None
    confusion_counts: np.ndarray | None
    beyond_path_mask: np.ndarray
    errors: list[Exception]


@dataclass(frozen=True, eq=False)
class TuningJob:
    """The inputs that a worker needs to evaluate the candidates on one resample."""

    method: Method
    sample: Sample
    design: Design
    grid: Grid
    steps: list[str]
    model_arguments: Mapping[str, Any]
    control: TrainControl

    @cached_property
    def batches(self) -> list[np.ndarray]:
        return self.method.split_batches(self.grid)

    def evaluate_resamples(
        self, resamples: list[Resample], seeds: list[list[int]]
    ) -> list[ResampleResult]:
        # Only `model_arguments` can refer to columns by name, so labels are otherwise dropped.
        names = self.sample.names if self.model_arguments else None
        control = replace(self.control, index=None, indexOut=None)
        job = replace(self, sample=replace(self.sample, rows=None, names=names), control=control)
        tasks = list(zip(resamples, seeds, strict=True))
        if self.control.verboseIter or not self.control.allowParallel:
            return [job.evaluate_resample(task) for task in tasks]
        seconds, limit = self._estimate_seconds(len(tasks)), self._compute_max_concurrency()
        return map_tasks(
            job.evaluate_resample, tasks, seconds=seconds, max_concurrency=limit, label="resampling"
        )

    def _compute_max_concurrency(self) -> int:
        x = self.sample.x
        is_tall = isinstance(x, np.ndarray) and len(x) >= 20 * self.sample.column_count
        if is_tall and self.sample.classes is None and x.size >= _MIN_THREADED_FIT_ENTRIES:
            return 1
        return int(max(_MAX_CONCURRENT_ENTRIES // max(x.size, 1), 1))

    def _estimate_seconds(self, resample_count: int) -> float:
        x, cost_factor = self.sample.x, 1 if self.sample.classes is None else 10
        fit_seconds = cost_model.estimate_factorization(x.size * (min(x.shape) + 200)) * cost_factor
        fit_count = resample_count * len(self.batches)
        return fit_seconds * fit_count if fit_seconds >= _MIN_PARALLEL_FIT_SECONDS else 0.0

    def evaluate_resample(self, task: tuple[Resample, list[int]]) -> ResampleResult:
        resample, seeds = task
        test_rows = resample.get_test_rows()
        training = self.sample.take(resample.get_training_rows())
        x = take_rows(self.sample.x, test_rows)
        if self.steps:
            scaling = fit_scaling(training.x, self.steps, self.design)
            scaling.apply(training.x, overwrite=True)
            scaling.apply(x, overwrite=True)
        predictions, beyond_path_mask, errors = self._fit_batches(resample.name, training, x, seeds)
        confusion = None
        if self.sample.classes is not None:
            observed = self.sample.y[test_rows]
            confusion = count_confusion(predictions.values, observed, len(self.sample.classes))
        is_pooled = self.control.method == "LOOCV"
        saved = predictions if is_pooled or self.control.savePredictions != "none" else None
        metrics = {} if is_pooled else self.compute_metrics(predictions, test_rows)
        return ResampleResult(metrics, saved, confusion, beyond_path_mask, errors)

    def _fit_batches(
        self, name: str, training: Sample, x: Any, seeds: list[int]
    ) -> tuple[Predictions, np.ndarray, list[Exception]]:
        classes, shape = training.classes, (grids.count_candidates(self.grid), x.shape[0])
        values, beyond_path_mask = np.full(shape, np.nan), np.ones(shape[0], dtype=bool)
        probabilities = (
            np.full((*shape, len(classes or ())), np.nan) if self.control.classProbs else None
        )
        errors: list[Exception] = []
        for rows, seed in zip(self.batches, seeds, strict=False):
            raise_if_interrupted()
            batch = grids.take_candidates(self.grid, rows)
            self._print_progress("+", name, rows[-1])
            try:
                # Only `model_arguments`, such as validation="CV", can make a fit random.
                with use_separate_stream(seed) if self.model_arguments else nullcontext():
                    model = self.method.fit(training, batch, self.model_arguments)
                predictions = self.method.predict_outcome(model, x, batch, classes)
            except (ValueError, ArithmeticError) as error:
                errors.append(error.with_traceback(None))
            else:
                values[rows] = predictions.values
                beyond_path_mask[rows] = self.method.is_beyond_path(model, batch)
                if probabilities is not None:
                    probabilities[rows] = predictions.probabilities
            self._print_progress("-", name, rows[-1])
        return Predictions(values, probabilities), beyond_path_mask, errors

    def _print_progress(self, sign: str, name: str, candidate: int) -> None:
        if self.control.verboseIter:
            last_indices = [rows[-1] for rows in self.batches]
            cells = {k: _format_values(v[last_indices], 4) for k, v in self.grid.items()}
            batch_index = last_indices.index(candidate)
            print(f"{sign} {name}: {', '.join(f'{k}={v[batch_index]}' for k, v in cells.items())} ")

    def compute_metrics(self, predictions: Predictions, rows: np.ndarray) -> Metrics:
        summary, classes = self.control.summaryFunction, self.sample.classes
        values, probabilities = predictions
        y, weights = self.sample.y, self.sample.weights
        if isinstance(summary, str):
            return compute_summary(summary, values, y[rows], probabilities, len(classes or ()))
        records = []
        for i in range(len(values)):
            matrix = None if probabilities is None else probabilities[i]
            columns = build_prediction_columns(values[i], matrix, rows, y, weights, classes)
            metrics = summary(pd.DataFrame(columns), classes, self.method.name)
            records.append(_validate_metrics(metrics))
        return {name: np.array([record[name] for record in records], float) for name in records[0]}

    def fit_final_model(self, candidate: Grid) -> tuple[Any, Scaling | None]:
        rows = self.control.indexFinal
        sample, scaling = self.sample if rows is None else self.sample.take(rows), None
        if self.steps:
            scaling = fit_scaling(sample.x, self.steps, self.design, warn_constant=True)
            sample = replace(sample, x=scaling.apply(sample.x))
        return self.method.fit(sample, candidate, self.model_arguments), scaling


def build_prediction_columns(
    values: np.ndarray,
    probabilities: np.ndarray | None,
    rows: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray | None,
    classes: list[Any] | None,
) -> dict[Any, Any]:
    """Build the columns of `fit.pred`, which are also the input of a summary function."""
    columns: dict[Any, Any] = {"pred": values.copy(), "obs": y[rows]}
    if classes is not None:
        columns = {name: decode_classes(codes, classes) for name, codes in columns.items()}
    if classes is not None and probabilities is not None:
        columns |= dict(zip(classes, probabilities.T.copy(), strict=True))
    if weights is not None:
        columns["weights"] = weights[rows]
    return columns | {"rowIndex": rows.copy()}


def format_candidate(batch: Grid, digits: int) -> str:
    """Format the last candidate of `batch` as `alpha = 0.1, lambda = 0.478`."""
    return ", ".join(f"{k} = {_format_values(v[-1:], digits)[0]}" for k, v in batch.items())


def _format_values(values: np.ndarray, digits: int | None = None) -> list[str]:
    return values.tolist() if values.dtype.kind in "UO" else format_numbers(values, digits)


def _validate_metrics(metrics: object) -> dict[str, float]:
    if not isinstance(metrics, Mapping | pd.Series) or not len(metrics):
        raise TypeError(
            "summaryFunction must return a mapping or Series of metrics by name; "
            f"got {type(metrics).__name__}"
        )
    return {str(name): value for name, value in metrics.items()}
