"""The choice between fitting the rows and fitting their cross-products."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pypls.fitting.validation import validate_predictor_range
from pypls.solver.batches import FitOptions, ShiftedSample
from pypls.solver.full_fit import Components, build_full_batch, fit_full_model, is_small_svd
from pypls.solver.tall import SegmentMoments
from pyrstats.linalg import compute_moments, svd_starts_with_qr
from pyrstats.runtime import cost_model, parallel_map, run_interruptibly


def fit_components(
    sample: ShiftedSample,
    options: FitOptions,
    segments: Sequence[np.ndarray] | None,
    predictors: list[str],
) -> tuple[Components, SegmentMoments | None]:
    """Fit all rows of `sample`. For tall data, also return the moments for cross-validation.

    `predictors` are the column names for error messages.
    """
    n, p = sample.x.shape
    moments, first_rows = None, None
    if _is_tall(sample, options, segments):
        moments = _compute_segment_moments(sample, segments)
        squares, is_constant = moments.total.cross_products.diagonal(), moments.total.constant_mask
        validate_predictor_range(squares[:p], is_constant[:p], predictors, options.scale, sample.x)
        batch, first_rows = moments.build_full_batch(options), sample.x[:p]
        if options.is_pcr and is_small_svd(n, p):
            batch, first_rows = build_full_batch(sample, options), None
    else:
        with np.errstate(over="ignore", invalid="ignore"):
            batch = build_full_batch(sample, options)
        is_constant = (batch.squares[0] if batch.scales is None else batch.scales[0]) == 0
        validate_predictor_range(batch.squares[0], is_constant, predictors, options.scale, sample.x)
    pass_count = min(batch.x.shape[-2:]) if options.is_pcr else options.ncomp
    seconds = cost_model.estimate_matvec(batch.x.size * pass_count)
    task = partial(fit_full_model, batch, options, first_rows)
    return run_interruptibly(task, seconds=seconds), moments


def _is_tall(
    sample: ShiftedSample, options: FitOptions, segments: Sequence[np.ndarray] | None
) -> bool:
    """Return whether the cross-products are estimated to be faster than the rows."""
    (n, p), response_count = sample.x.shape, sample.y.shape[1]
    set_count, column_count = 1 + len(segments or ()), p + response_count
    if not svd_starts_with_qr(n, p) or n <= column_count:
        return False
    if options.is_pcr:
        return not is_small_svd(n, p) or set_count * n * p > 200_000
    pass_count = options.ncomp * (response_count + 1)
    row_seconds = (
        pass_count * n * p * (1.5e-10 + set_count * 6e-11)
        + set_count * n * options.ncomp * (options.ncomp + 20) * 3e-10
    )
    seconds_per_set = column_count**2 * (column_count * 3e-11 + pass_count * 1.5e-10 + 1e-8)
    return (
        n * column_count * (column_count + 60) * 2e-11
        + set_count * seconds_per_set
        + min(set_count, 20) * 1.5e-4
        < row_seconds
    )


def _compute_segment_moments(
    sample: ShiftedSample, segments: Sequence[np.ndarray] | None
) -> SegmentMoments:
    """Compute moments by segment if they are much smaller than `sample`, else of all rows."""
    n, column_count = len(sample.x), sample.x.shape[1] + sample.y.shape[1]
    if segments is None or len(segments) * max(3 * column_count, 100) > n:
        return SegmentMoments.from_sample(sample, [compute_moments(sample.x, sample.y)], [None])
    rows = [np.sort(segment) for segment in segments]
    by_segment = parallel_map(
        lambda indices: compute_moments(sample.x, sample.y, rows=indices),
        rows,
        seconds=cost_model.estimate_block_matmul(n * column_count**2),
    )
    return SegmentMoments.from_sample(sample, by_segment, rows)
