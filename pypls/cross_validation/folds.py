"""Cross-validation: the selection of a strategy, and the loop over batches of segments."""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from pypls.solver.batches import (
    Batch,
    FitOptions,
    ShiftedSample,
    build_copied_batch,
    build_masked_batch,
    make_slices,
)
from pypls.solver.pcr import prefers_partial_eigh, solve_pcr
from pypls.solver.pls import solve_pls
from pypls.solver.secular import LeaveOneOutPcr
from pypls.solver.solution import SegmentFits
from pypls.solver.tall import Downdater, SegmentMoments, build_refactored_batch
from pypls.solver.wide import reduce_columns
from pyrstats.runtime import cost_model, parallel_map, show_progress

# A batch with about this many entries fits in the CPU cache.
_BATCH_ENTRIES = 250_000


@dataclass(frozen=True, eq=False)
class CrossValidationResult:
    """The errors of a cross-validation, by response and number of components.

    `press` is the sum of squared errors on the held-out rows. `adjustment` is each segment's mean
    squared error on all rows, averaged with the segment lengths as weights. Either the
    `predictions` by row or the `fits` that compute them are stored. The first axis of
    `coefficients` is the segment.
    """

    press: np.ndarray
    adjustment: np.ndarray
    predictions: np.ndarray | None
    fits: SegmentFits | None
    coefficients: np.ndarray | None


@dataclass(frozen=True)
class _Strategy:
    """`fit(rows, valid_mask)` returns the fits without the padded `rows`, and their accuracy."""

    fit: Callable[[np.ndarray, np.ndarray], tuple[SegmentFits, np.ndarray]]
    entries_per_segment: int
    entries_per_batch: int = _BATCH_ENTRIES


def fit_batch(batch: Batch, options: FitOptions) -> SegmentFits:
    solver = solve_pcr if options.is_pcr else solve_pls
    return SegmentFits.from_solution(batch, solver(batch, options))


def cross_validate_moments(
    moments: SegmentMoments, options: FitOptions, jackknife: bool
) -> CrossValidationResult:
    """Cross-validate from the `moments` of the segments alone."""
    segment_count, column_count = len(moments.by_segment), len(moments.total.cross_products)

    def validate_batch(batch_slice: slice) -> tuple[SegmentFits, np.ndarray]:
        held_out = range(segment_count)[batch_slice]
        fits = fit_batch(moments.build_training_batch(options, held_out), options)
        return fits, moments.compute_press(fits, held_out)

    pass_count = column_count if options.is_pcr else column_count / 20 + options.ncomp
    seconds = cost_model.estimate_matvec(segment_count * column_count**2 * pass_count)
    results = parallel_map(
        validate_batch,
        _split_into_batches(segment_count, _BATCH_ENTRIES // column_count**2, seconds),
        seconds=seconds,
    )
    fits = _concatenate_fits([fits for fits, _ in results])
    press = np.concatenate([errors for _, errors in results])
    lengths = np.array([segment.row_count for segment in moments.by_segment])
    coefficients = fits.compute_coefficients(scaled=True) if jackknife else None
    return CrossValidationResult(
        press.sum(axis=0),
        compute_adjustment(press + fits.sse.mT, lengths),
        None,
        fits,
        coefficients,
    )


def cross_validate_rows(
    sample: ShiftedSample,
    options: FitOptions,
    segments: Sequence[np.ndarray],
    moments: SegmentMoments | None,
    jackknife: bool,
) -> CrossValidationResult:
    """Cross-validate from the rows of `sample`. For tall data, `moments` are those of all rows."""
    if not jackknife and _should_reduce_columns(sample, options, len(segments)):
        sample = reduce_columns(sample)
    (n, p), lengths = sample.x.shape, np.fromiter(map(len, segments), np.intp, len(segments))
    strategy = _select_strategy(sample, options, moments, lengths)
    accumulator = _ErrorAccumulator(sample, options, lengths, jackknife)

    def validate_batch(batch_slice: slice) -> None:
        rows, valid_mask = _pad_segments(segments[batch_slice])
        fits, is_accurate = strategy.fit(rows, valid_mask)
        accumulator.record_fits(batch_slice.start, rows, valid_mask, fits)
        for index in np.flatnonzero(~is_accurate).tolist():
            selection = slice(index, index + 1)
            fits = _refit_segment(
                sample, options, _build_training_masks(n, rows[selection]), moments is not None
            )
            accumulator.record_fits(
                batch_slice.start + index, rows[selection], valid_mask[selection], fits
            )
        advance(len(rows))

    entry_count = strategy.entries_per_segment
    total_entry_count = len(segments) * (entry_count + int(lengths.max()) * p)
    seconds = cost_model.estimate_passes(total_entry_count, max(options.ncomp, 10))
    batches = _split_into_batches(len(segments), strategy.entries_per_batch // entry_count, seconds)
    # The partial eigensolver holds the GIL, so more threads only add memory.
    is_serial = (
        options.is_pcr and lengths.max() > 1 and prefers_partial_eigh(min(n, p), options.ncomp)
    )
    with show_progress(len(segments), "cross-validating") as advance:
        parallel_map(
            validate_batch,
            batches,
            seconds=seconds,
            max_concurrency=1 if is_serial else len(batches),
        )
    adjustment = compute_adjustment(accumulator.press + accumulator.sse, lengths)
    return CrossValidationResult(
        accumulator.press.sum(axis=0),
        adjustment,
        accumulator.predictions,
        None,
        accumulator.coefficients,
    )


class _ErrorAccumulator:
    """The results by row and by segment. Threads write to disjoint slices."""

    def __init__(
        self, sample: ShiftedSample, options: FitOptions, lengths: np.ndarray, jackknife: bool
    ) -> None:
        (n, p), model_shape = sample.x.shape, (sample.y.shape[1], options.ncomp)
        self.sample, self.predictions = sample, np.empty((n, *model_shape))
        self.press, self.sse = np.empty((2, len(lengths), *model_shape))
        self.coefficients = np.empty((len(lengths), p, *model_shape)) if jackknife else None

    def record_fits(
        self, first_segment: int, rows: np.ndarray, valid_mask: np.ndarray, fits: SegmentFits
    ) -> None:
        """Evaluate `fits` on their padded held-out `rows`, for segments from `first_segment` on."""
        x, y, segment_slice = (
            self.sample.x,
            self.sample.y,
            slice(first_segment, first_segment + len(rows)),
        )
        self.sse[segment_slice] = fits.sse.mT
        if self.coefficients is not None:
            self.coefficients[segment_slice] = fits.compute_coefficients(scaled=True)
        self.press[segment_slice], block_size = 0, max(_BATCH_ENTRIES // (4 * x.shape[1]), 8)
        blocks = (
            make_slices(len(rows), max(block_size // rows.shape[1], 1)),
            make_slices(rows.shape[1], block_size),
        )
        for batch_slice, row_slice in itertools.product(*blocks):
            block_rows, block_mask = (
                rows[batch_slice, row_slice],
                valid_mask[batch_slice, row_slice],
            )
            # An inaccurate fit, which is replaced afterwards, may contain Inf or NaN.
            with np.errstate(over="ignore", invalid="ignore"):
                predicted = fits.compute_predictions(x[block_rows], batch_slice)
                errors = (predicted - y[block_rows][..., None]) * block_mask[:, :, None, None]
                self.press[segment_slice][batch_slice] += (errors**2).sum(axis=1)
            self.predictions[block_rows[block_mask]] = predicted[block_mask]


def compute_adjustment(sse_on_all_rows: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    return np.tensordot(lengths / lengths.sum() ** 2, sse_on_all_rows, axes=1)


def _should_reduce_columns(sample: ShiftedSample, options: FitOptions, segment_count: int) -> bool:
    n, p = sample.x.shape
    pass_count = segment_count * options.ncomp * (sample.y.shape[1] + 1)
    return not options.scale and p > 1.5 * n and (options.is_pcr or 8 * pass_count > n)


def _select_strategy(
    sample: ShiftedSample, options: FitOptions, moments: SegmentMoments | None, lengths: np.ndarray
) -> _Strategy:
    (n, p), response_count = sample.x.shape, sample.y.shape[1]

    def fit_checked_batch(batch: Batch, is_accurate: np.ndarray) -> tuple[SegmentFits, np.ndarray]:
        return fit_batch(batch, options), is_accurate

    if options.is_pcr and not options.scale and lengths.max() == 1:
        full_mask = np.ones((1, n), bool)
        full_batch = (
            moments.build_full_batch(options)
            if moments
            else build_copied_batch(sample, options, full_mask)
        )
        loo_solver = LeaveOneOutPcr(sample, full_batch, options)
        return _Strategy(
            lambda rows, _: loo_solver.fit_without_rows(rows[:, 0]), 3 * options.ncomp * p
        )
    if moments is not None and (options.center or not options.scale):
        downdater = Downdater(sample, moments, options)
        entry_count = (p + response_count) * (p + response_count + 2 * int(lengths.max()))
        return _Strategy(
            lambda *padded: fit_checked_batch(*downdater.build_training_batch(*padded)),
            2 * entry_count,
        )

    def fit_copied(rows: np.ndarray, _: np.ndarray) -> tuple[SegmentFits, np.ndarray]:
        return fit_checked_batch(
            build_copied_batch(sample, options, _build_training_masks(n, rows)),
            np.ones(len(rows), bool),
        )

    def fit_masked(rows: np.ndarray, _: np.ndarray) -> tuple[SegmentFits, np.ndarray]:
        return fit_checked_batch(
            *build_masked_batch(sample, options, _build_training_masks(n, rows))
        )

    if options.is_pcr:
        is_wide = p >= n and n * p > 5000
        return (
            _Strategy(fit_masked, n * n + options.ncomp * p)
            if is_wide
            else _Strategy(fit_copied, n * p)
        )
    # Share each pass over x among many segments, while x still dominates the memory use.
    entry_count = options.ncomp * (n + 2 * p) + 3 * response_count * (n + p)
    capacity = np.clip(6 * n * p, 2 * _BATCH_ENTRIES, 6 * _BATCH_ENTRIES).item()
    if n * p > 16 * _BATCH_ENTRIES:
        capacity = n * p // 8
    return _Strategy(fit_masked, entry_count, capacity)


def _refit_segment(
    sample: ShiftedSample, options: FitOptions, masks: np.ndarray, is_tall: bool
) -> SegmentFits:
    if is_tall:
        return fit_batch(build_refactored_batch(sample, options, masks[0]), options)
    return fit_batch(build_copied_batch(sample, options, masks), options)


def _split_into_batches(segment_count: int, max_size: int, seconds: float) -> list[slice]:
    """Return slices of equal length, in an even number if `seconds` justifies threads."""
    batch_count = -(-segment_count // max(max_size, 1))
    if seconds > 0.004:
        batch_count += batch_count % 2
    return make_slices(segment_count, -(-segment_count // batch_count))


def _pad_segments(segments: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Return a matrix of row indices, padded with each segment's first, and its validity mask."""
    lengths = np.fromiter(map(len, segments), np.intp, len(segments))
    valid_mask = np.arange(lengths.max()) < lengths[:, None]
    rows = np.empty(valid_mask.shape, np.intp)
    rows[valid_mask] = np.concatenate(segments)
    return np.where(valid_mask, rows, rows[:, :1]), valid_mask


def _build_training_masks(n: int, held_out: np.ndarray) -> np.ndarray:
    masks = np.ones((len(held_out), n), bool)
    np.put_along_axis(masks, held_out, False, axis=1)
    return masks


def _concatenate_fits(batch_fits: Sequence[SegmentFits]) -> SegmentFits:
    columns = ([getattr(fits, field.name) for fits in batch_fits] for field in fields(SegmentFits))
    values: list[Any] = [
        None if arrays[0] is None else np.concatenate(arrays) for arrays in columns
    ]
    return SegmentFits(*values)
