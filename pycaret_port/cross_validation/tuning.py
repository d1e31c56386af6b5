"""Run the resampling loop and select the best candidate."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pycaret_port.cross_validation.aggregation import (
    apply_632_rule,
    average_metrics,
    select_candidate,
)
from pycaret_port.cross_validation.evaluation import ResampleResult, TuningJob, format_candidate
from pycaret_port.cross_validation.resamples import Resample
from pycaret_port.cross_validation.seeding import consume_dry_run_draws, draw_fit_seeds
from pycaret_port.fitting import grids
from pycaret_port.fitting.grids import Grid
from pycaret_port.fitting.methods.base import Predictions
from pycaret_port.fitting.scoring.measures import Metrics
from pyrstats.results import Serializable
from pyrstats.rng import set_seed
from pyrstats.runtime import warn
from pyrstats.validation import validate_bool, validate_choice

_LOSS_METRICS = ("RMSE", "MAE", "logLoss")
_METRIC_NAMES = {"twoClassSummary": ["ROC", "Sens", "Spec"], "mnLogLoss": ["logLoss"]}


@dataclass(frozen=True, eq=False)
class Tuning(Serializable, kind="pycaret_port.Tuning"):
    """The resampled performance of each candidate in `grid`.

    `results` has a value per candidate, and `resample_metrics` is resamples x candidates.
    `predictions` and `probabilities` are candidates x held-out rows, for all candidates or only
    `best_index`. `confusion_counts` is predicted x observed classes for `best_index`, summed over
    all resamples.
    """

    grid: Grid
    metric: str
    maximize: bool
    metric_names: list[str]
    best_index: int
    results: Metrics
    resample_metrics: Metrics | None = None
    predictions: np.ndarray | None = None
    probabilities: np.ndarray | None = None
    confusion_counts: np.ndarray | None = None

    renamed_fields: ClassVar = {
        1: {
            "best": "best_index",
            "scores": "resample_metrics",
            "chances": "probabilities",
            "confusion": "confusion_counts",
        }
    }

    @property
    def best_candidate(self) -> Grid:
        return grids.take_candidates(self.grid, [self.best_index])


def tune_parameters(
    job: TuningJob, resamples: list[Resample], metric: str | None, maximize: bool | None
) -> Tuning:
    """Evaluate the candidates, and seed the random stream for the final fit."""
    control, names = job.control, _get_metric_names(job)
    if names is not None:
        metric, maximize = _resolve_objective(names, metric, maximize)
    if control.method == "none":
        consume_dry_run_draws(job.sample, control)
        if control.seeds is not None:
            set_seed(draw_fit_seeds(control, 0, 1)[1])
        return Tuning(job.grid, metric or "", bool(maximize), names or [], 0, {})
    apparent_resamples = [Resample("AllData", len(job.sample.y))] * (control.method == "boot632")
    fit_count = len(job.batches)
    seeds, final_seed = draw_fit_seeds(control, len(resamples + apparent_resamples), fit_count)
    results = job.evaluate_resamples(resamples + apparent_resamples, seeds)
    _report_failures(job, resamples + apparent_resamples, results)
    apparent = results.pop().metrics if apparent_resamples else {}
    tuning = _aggregate_results(job, resamples, results, apparent, metric, maximize)
    set_seed(final_seed)
    return tuning


def _aggregate_results(
    job: TuningJob,
    resamples: list[Resample],
    results: list[ResampleResult],
    apparent: Metrics,
    metric: str | None,
    maximize: bool | None,
) -> Tuning:
    control, pooled, metrics = job.control, _concatenate_predictions(results), None
    if pooled is not None and control.method == "LOOCV":
        test_rows = np.concatenate([resample.get_test_rows() for resample in resamples])
        table = job.compute_metrics(pooled, test_rows)
        names = list(table)
    else:
        names = list(results[0].metrics)
        metrics = {name: np.array([result.metrics[name] for result in results]) for name in names}
        table = apply_632_rule(average_metrics(metrics), apparent)
        if any(np.isnan(values).any() for values in metrics.values()):
            warn("There were missing values in resampled performance measures.")
    metric, maximize = _resolve_objective(names, metric, maximize)
    order = job.method.order_by_complexity(job.grid)
    index = select_candidate(job.grid | table, order, control, metric, maximize, len(resamples))
    rows = [index] if control.savePredictions == "final" else slice(None)
    values, probabilities = (None if a is None else a[rows] for a in pooled or (None, None))
    counts = [r.confusion_counts[index] for r in results if r.confusion_counts is not None]
    confusion = np.sum(counts, axis=0) if counts else None
    return Tuning(
        job.grid, metric, maximize, names, index, table, metrics, values, probabilities, confusion
    )


def _concatenate_predictions(results: list[ResampleResult]) -> Predictions | None:
    saved = [result.predictions for result in results if result.predictions is not None]
    if not saved:
        return None
    probabilities = [item.probabilities for item in saved if item.probabilities is not None]
    values = np.concatenate([item.values for item in saved], axis=1)
    return Predictions(values, np.concatenate(probabilities, axis=1) if probabilities else None)


def _get_metric_names(job: TuningJob) -> list[str] | None:
    """Return the metric names of a built-in summary function, or None for a custom one."""
    if not isinstance(summary := job.control.summaryFunction, str):
        return None
    default = ["RMSE", "Rsquared", "MAE"] if job.sample.classes is None else ["Accuracy", "Kappa"]
    return list(_METRIC_NAMES.get(summary, default))


def _resolve_objective(
    names: list[str], metric: str | None, maximize: bool | None
) -> tuple[str, bool]:
    default = next((name for name in ("RMSE", "Accuracy") if name in names), names[0])
    metric = default if metric is None else validate_choice("metric", metric, names)
    if maximize is None:
        return metric, metric not in _LOSS_METRICS
    return metric, validate_bool("maximize", maximize)


def _report_failures(
    job: TuningJob, resamples: list[Resample], results: list[ResampleResult]
) -> None:
    batches = job.batches
    if all(len(result.errors) == len(batches) for result in results):
        raise results[0].errors[0]
    for resample, result in zip(resamples, results, strict=True):
        for message in dict.fromkeys(map(str, result.errors)):
            warn(f"model fit failed for {resample.name}: {message}")
    mask = np.all([result.beyond_path_mask for result in results], axis=0)
    identical_groups = [rows[mask[rows]] for rows in batches if mask[rows].sum() > 1]
    if identical_groups:
        last_candidates = "; ".join(
            format_candidate(grids.take_candidates(job.grid, rows), 4) for rows in identical_groups
        )
        warn(
            f"{sum(map(len, identical_groups))} candidates give identical fits, "
            "since the path ends above their lambda in every resample "
            f"(up to {last_candidates}); pass lambda_= for a longer path"
        )
