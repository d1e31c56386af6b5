"""The cross-validation loop: fit the path without each fold, and score it on that fold.

One `Folds` can be reused for several fits, such as one for each alpha, which share its moments.
"""

import dataclasses
import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.fitting.arguments import Inputs, estimate_fit_seconds
from pyglmnet_port.fitting.dense_storage import MIN_ROWS_TO_SKIP
from pyglmnet_port.fitting.families import get_family
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import Problem, TrainingData, TrainingRows
from pyglmnet_port.fitting.relaxation import fit_with_refits
from pyglmnet_port.fitting.solutions import Path, interpolate
from pyrstats.cross_validation.losses import compute_held_out_mse
from pyrstats.linalg import Moments, compute_training_moments
from pyrstats.linalg.row_blocks import sort_rows_by_code
from pyrstats.runtime import map_tasks, raise_if_interrupted, show_progress
from pyrstats.typing import VectorLike

_ENTRIES_PER_BLOCK = 1 << 15
_MIN_BUFFER_ENTRIES = 1 << 18
_MIN_CONCURRENT_ENTRIES = 1 << 21


@dataclass(eq=False)
class ScoringArguments:
    """The caller's unvalidated arguments that determine how the folds are scored."""

    type_measure: str = "default"
    alignment: str = "lambda"
    grouped: bool = True
    keep: bool = False
    gamma: VectorLike | None = None


@dataclass(frozen=True, eq=False)
class ScoringOptions:
    """The measure, and the lambdas and gammas at which every fold is scored."""

    measure: str
    lambdas: np.ndarray
    gammas: tuple[float, ...]
    alignment: str
    grouped: bool
    keep: bool


class LossStatistics(NamedTuple):
    """At each lambda: the total weight, the weighted mean, and the norm of the deviations."""

    weight: np.ndarray
    mean: np.ndarray
    deviation_norm: np.ndarray

    @staticmethod
    def from_values(values: np.ndarray, weight: float) -> LossStatistics:
        """Build from one value at each lambda. A value that is not finite has weight 0."""
        finite_mask = np.isfinite(values)
        return LossStatistics(
            weight * finite_mask, np.where(finite_mask, values, 0.0), np.zeros(len(values))
        )

    @staticmethod
    def merge(statistics: list[LossStatistics]) -> LossStatistics:
        if len(statistics) == 1:
            return statistics[0]
        weights, means, norms = np.array(statistics).transpose(1, 0, 2)
        weight = weights.sum(axis=0)
        with np.errstate(all="ignore"):
            # Centering on the first mean gives equal means a deviation of exactly 0.
            mean = means[0] + (weights * (means - means[0])).sum(axis=0) / (weight + (weight == 0))
            # The losses are already squared, so squaring them again could overflow or underflow.
            norms = np.hypot(norms, np.sqrt(weights) * (means - mean))
            return LossStatistics(weight, mean, np.hypot.reduce(norms))


class FoldScore(NamedTuple):
    """The loss statistics of a fold for each gamma and, with `keep`, its linear predictors."""

    statistics: list[LossStatistics]
    links: list[np.ndarray]
    warnings: tuple[str, ...]
    cox_refit: bool


class Folds:
    """The rows of `problem`, partitioned into folds by the zero-based `codes`."""

    def __init__(self, problem: Problem, codes: np.ndarray, settings: Settings) -> None:
        self.problem, self.codes, self.count = problem, codes, int(codes.max()) + 1
        self.fold_moments: list[Moments] | None = None
        self.full_data: TrainingData
        self.row_codes = codes  # in the row order of `self.problem`, which may be permuted
        n, p = problem.x.shape
        if not get_family(settings.family).should_use_moments(problem, settings, has_folds=True):
            if problem.is_dense and n >= max(p, MIN_ROWS_TO_SKIP):
                # If the rows of each fold are contiguous, the solver can skip the held-out rows.
                order = sort_rows_by_code(codes)
                self.problem, self.row_codes = problem.reorder_rows(order), codes[order]
            self.full_data = TrainingRows(self.problem)
        elif self.count * p * p <= problem.entry_count / 2 + _MIN_BUFFER_ENTRIES:
            self.fold_moments = problem.compute_fold_moments(codes)
            self.full_data = problem.validate_moments(Moments.merge(self.fold_moments))
        else:
            self.full_data = problem.compute_moments()

    def split_fold(self, fold: int) -> tuple[TrainingData, Moments | None]:
        """Return the training data without `fold` and, for least squares, the fold's moments."""
        if not isinstance(self.full_data, Moments):
            return TrainingRows(self.problem, self.row_codes != fold), None
        if self.fold_moments is not None:
            moments = compute_training_moments(self.full_data, self.fold_moments, fold)
            return moments, self.fold_moments[fold]
        held_out = self.problem.compute_moments(np.flatnonzero(self.codes == fold))
        # With fewer rows than columns, scoring the rows is cheaper than scoring the moments.
        keeps_moments = held_out.row_count > len(held_out.cross_products)
        training = self.full_data.subtract(held_out, overwrite=not keeps_moments)
        training = training or self.problem.compute_moments(np.flatnonzero(self.codes != fold))
        return training, held_out if keeps_moments else None

    def score_moments(
        self, fold: int, path: Path, indices: np.ndarray, held_out: Moments, center: Moments | None
    ) -> LossStatistics | None:
        """Score `fold` from its moments, or return None if it must be scored from its rows."""
        return compute_squared_errors(path, indices, held_out, center)

    def compute_scores(self, inputs: Inputs, scoring: ScoringOptions) -> list[FoldScore]:
        """Return the score of each fold under the settings of `inputs`."""
        settings = inputs.settings
        silent_control = dataclasses.replace(settings.control, trace_it=False)
        settings = dataclasses.replace(settings, control=silent_control)
        tasks = [(fold, settings) for fold in range(self.count)]
        if inputs.exclude_function is not None:
            tasks = [
                (fold, inputs.apply_exclude_function(settings, self.codes != fold))
                for fold, _ in tasks
            ]
        seconds = self.count * estimate_fit_seconds(self.problem, settings)
        score = functools.partial(_score_fold, self, scoring)
        max_concurrency = self._compute_max_concurrency()
        run = functools.partial(map_tasks, seconds=seconds, max_concurrency=max_concurrency)
        if not inputs.settings.control.trace_it:
            return run(score, tasks, label="folds")
        with show_progress(self.count, "folds", always=True) as advance:
            return run(_ProgressTask(score, advance), tasks)

    def _compute_max_concurrency(self) -> int:
        """Limit the concurrent folds so that their cross-products use about as much memory as x."""
        if not isinstance(self.full_data, Moments):
            return self.count
        entry_count = max(self.problem.entry_count, _MIN_CONCURRENT_ENTRIES)
        return max(2, entry_count // self.full_data.cross_products.size - 1)


@dataclass(frozen=True)
class _ProgressTask:
    """A task that advances a progress bar. Pickling it for another process drops the bar."""

    score: Callable[[Any], FoldScore]
    advance: Callable[[], None]

    def __call__(self, task: Any) -> FoldScore:
        result = self.score(task)
        self.advance()
        return result

    def __reduce__(self) -> tuple[Any, ...]:
        return functools.partial, (self.score,)


def _score_fold(folds: Folds, scoring: ScoringOptions, task: tuple[int, Settings]) -> FoldScore:
    fold, settings = task
    training, held_out = folds.split_fold(fold)
    try:
        seconds = estimate_fit_seconds(folds.problem, settings)
        path = fit_with_refits(training, settings, folds.problem.x.shape[1], seconds)
    except ValueError as error:
        raise ValueError(f"with one fold left out, {error}") from error
    center = training if isinstance(training, Moments) and settings.intercept else None
    del training
    can_use_moments = (
        scoring.grouped and not scoring.keep and scoring.measure in ("mse", "deviance")
    )
    if scoring.alignment == "lambda" and settings.lambda_ is None:
        indices = path.find_fractional_indices(scoring.lambdas)
    else:
        indices = np.minimum(np.arange(len(scoring.lambdas)), len(path.lambdas) - 1.0)
    statistics, links = [], []
    for gamma in scoring.gammas:
        blended_path, fold_statistics = path.blend_relaxed(gamma), None
        if can_use_moments and held_out is not None:
            fold_statistics = folds.score_moments(fold, blended_path, indices, held_out, center)
        if fold_statistics is None:
            rows = folds.row_codes == fold
            fold_statistics, fold_links = _score_rows(
                blended_path, indices, folds.problem, rows, scoring, settings
            )
            links += fold_links
        statistics.append(fold_statistics)
    return FoldScore(statistics, links, path.warnings, path.cox_refit)


def compute_squared_errors(
    path: Path,
    indices: np.ndarray,
    held_out: Moments,
    center: Moments | None,
    factor: np.ndarray | None = None,
) -> LossStatistics | None:
    """Return the mean squared error from the moments `held_out`, or None on cancellation.

    A fit with an intercept passes through the means of its training moments, `center`; subtracting
    those preserves the precision of large means. A triangular `factor` avoids the cancellation.
    """
    point_count, response_count = len(indices), path.intercepts.shape[1]
    if held_out.total_weight == 0:
        return LossStatistics.from_values(np.zeros(point_count), 0.0)
    contrasts = np.zeros((point_count * response_count, len(held_out.cross_products)))
    coefficients = interpolate(path.coefficients, indices)
    contrasts[:, path.columns] = coefficients.reshape(len(contrasts), len(path.columns))
    for k in range(response_count):
        contrasts[k::response_count, k - response_count] = -1.0
    if center is None:
        bias = contrasts @ held_out.mean + interpolate(path.intercepts, indices).ravel()
    else:
        bias = contrasts @ ((held_out.origin - center.origin) + (held_out.offset - center.offset))
    errors, is_accurate = compute_held_out_mse(held_out, contrasts, bias, factor)
    if not is_accurate:
        return None
    if response_count > 1:
        errors = errors.reshape(point_count, response_count).sum(axis=1)
    return LossStatistics.from_values(errors, held_out.total_weight)


def _score_rows(
    path: Path,
    indices: np.ndarray,
    problem: Problem,
    held_out: np.ndarray,
    scoring: ScoringOptions,
    settings: Settings,
) -> tuple[LossStatistics, list[np.ndarray]]:
    rows, family, measure = np.flatnonzero(held_out), get_family(settings.family), scoring.measure
    outcome = problem.outcome.take(rows)
    weight = float(outcome.weights.sum())
    # Prediction is linear, so interpolate the smaller of the coefficients and the predictions.
    interpolates_link = not family.is_survival and len(rows) < len(path.columns)
    path = path if interpolates_link else path.interpolate_at_indices(scoring.lambdas, indices)

    def predict_block(block_rows: slice, offset: np.ndarray | None) -> np.ndarray:
        eta = path.predict_link(problem.take(rows[block_rows]), offset)
        return interpolate(eta, indices) if interpolates_link else eta

    if not family.is_row_measure(measure):
        eta = predict_block(slice(None), outcome.offset)
        with np.errstate(all="ignore"):
            if measure == "deviance" and scoring.grouped:
                ties = settings.cox_ties
                values = family.compute_deviance_increment(path, problem, held_out, ties) / weight
            else:
                values = family.compute_measure(measure, outcome, eta, settings.cox_ties)
        if outcome.row_weights is not None:  # as in R, counts do not affect the fold's weight
            weight = float(outcome.row_weights.sum())
        return LossStatistics.from_values(values, weight), [eta] * scoring.keep
    statistics, links = [], []
    block_size = max(_ENTRIES_PER_BLOCK // path.intercepts.size, 1) if problem.is_dense else 1 << 14
    for start in range(0, len(rows), block_size):
        block = outcome.take(slice(start, start + block_size))
        eta = predict_block(slice(start, start + block_size), block.offset)
        links += [eta] * scoring.keep
        losses = family.compute_row_losses(measure, block.y, eta)
        statistics.append(_summarize_row_losses(losses, block.weights, scoring.grouped))
        raise_if_interrupted()
    total = LossStatistics.merge(statistics)
    if scoring.grouped:
        total = LossStatistics.from_values(np.where(total.weight > 0, total.mean, np.nan), weight)
    return total, [np.concatenate(links, axis=2)] if links else []


def _summarize_row_losses(losses: np.ndarray, weights: np.ndarray, grouped: bool) -> LossStatistics:
    with np.errstate(all="ignore"):
        weight, sums = np.full(len(losses), weights.sum()), losses @ weights
        if not np.isfinite(sums).all():
            included_mask = np.isfinite(losses) if grouped else ~np.isnan(losses) & (weights > 0)
            losses = np.where(included_mask, losses, 0.0)
            weight, sums = included_mask @ weights, losses @ weights
        mean = sums / np.where(weight > 0, weight, 1)
        if grouped:
            return LossStatistics(weight, mean, 0 * weight)
        scale = np.where(mean > 0, mean, 1)
        norm = scale * np.sqrt(((losses - mean[:, None]) / scale[:, None]) ** 2 @ weights)
    return LossStatistics(weight, mean, norm)
