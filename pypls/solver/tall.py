"""Tall data (n > p), for which a small factor of [x y] represents each training set."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from pypls.solver.batches import (
    Batch,
    FitOptions,
    ShiftedSample,
    build_factor_batch,
    build_stacked_batch,
    invert_nonzero,
)
from pypls.solver.solution import SegmentFits
from pyrstats.cross_validation.losses import compute_held_out_mse
from pyrstats.linalg import (
    Moments,
    compute_moments,
    compute_training_moments,
    compute_triangular_factor,
    has_inexact_residuals,
    merge_factors,
    try_cholesky,
)

# A segment with a higher leverage in some direction cannot be downdated accurately.
_MAX_LEVERAGE = 0.98


@dataclass(frozen=True, eq=False)
class SegmentMoments:
    """The moments of [x y] by segment, which suffice for a fit and its cross-validation.

    `compute_segment_factor(j)` returns a factor of segment j's centered cross-products that is
    accurate even for nearly dependent columns. It is called only if the moments are too inaccurate.
    """

    by_segment: Sequence[Moments]
    compute_segment_factor: Callable[[int], np.ndarray]
    rounding_errors: np.ndarray

    @staticmethod
    def from_sample(
        sample: ShiftedSample, by_segment: Sequence[Moments], rows: Sequence[np.ndarray | None]
    ) -> SegmentMoments:
        @functools.cache
        def compute_segment_factor(j: int) -> np.ndarray:
            return compute_triangular_factor(
                sample.x, sample.y, rows=rows[j], moments=by_segment[j]
            )

        return SegmentMoments(by_segment, compute_segment_factor, sample.rounding_errors)

    @functools.cached_property
    def total(self) -> Moments:
        return Moments.merge(self.by_segment)

    @functools.cached_property
    def total_factor(self) -> np.ndarray:
        return self._compute_factor(self.total, None)

    def build_full_batch(self, options: FitOptions) -> Batch:
        return build_factor_batch([self.total_factor], [self.total], options, self.rounding_errors)

    def build_training_batch(self, options: FitOptions, held_out: Sequence[int]) -> Batch:
        training_moments = [
            compute_training_moments(self.total, self.by_segment, j) for j in held_out
        ]
        factors = list(map(self._compute_factor, training_moments, held_out, strict=True))
        return build_factor_batch(factors, training_moments, options, self.rounding_errors)

    def _compute_factor(self, moments: Moments, held_out: int | None) -> np.ndarray:
        factor = try_cholesky(moments.cross_products)
        # Only the full fit reports its residual sum of squares; `compute_press` checks itself.
        if factor is not None and (
            held_out is not None or not has_inexact_residuals(factor, len(self.rounding_errors))
        ):
            return factor
        training_segments = [j for j in range(len(self.by_segment)) if j != held_out]
        shifts = [
            np.sqrt(self.by_segment[j].row_count) * _subtract_means(self.by_segment[j], moments)
            for j in training_segments
        ]
        return merge_factors(
            [*map(self.compute_segment_factor, training_segments), np.array(shifts)]
        )

    def compute_press(self, fits: SegmentFits, held_out: Sequence[int]) -> np.ndarray:
        """Return the sums of squared errors, with the axes (held-out segment, response, ncomp)."""
        p, (_, ncomp, response_count) = len(self.rounding_errors), fits.y_loadings.shape
        means = np.hstack([fits.x_means, fits.y_means])
        response_selector = np.repeat(np.eye(response_count), ncomp, axis=1)
        errors = np.empty((len(held_out), response_count * ncomp))
        for index, (j, slopes) in enumerate(
            zip(held_out, fits.compute_coefficients(), strict=True)
        ):
            segment = self.by_segment[j]
            contrasts = np.vstack([-slopes.reshape(p, -1), response_selector]).T
            bias = contrasts @ ((segment.origin - means[index]) + segment.offset)
            mse, is_accurate = compute_held_out_mse(segment, contrasts, bias)
            if not is_accurate:
                factor = self.compute_segment_factor(j)
                mse, _ = compute_held_out_mse(segment, contrasts, bias, factor)
            errors[index] = segment.row_count * mse
        return errors.reshape(-1, response_count, ncomp)


def _subtract_means(segment: Moments, total: Moments) -> np.ndarray:
    return (segment.origin - total.origin) + (segment.offset - total.offset)


class Downdater:
    """Removes short segments from the factor of all rows, in the basis where that factor is I.

    In that basis the remaining cross-products are I - Z'Z, whose square root is I - Z' f(ZZ') Z.
    """

    def __init__(self, sample: ShiftedSample, moments: SegmentMoments, options: FitOptions) -> None:
        self.sample, self.options, self.mean = sample, options, moments.total.mean
        factor = moments.total_factor
        if not options.center:
            factor = merge_factors([factor, np.sqrt(len(sample.x)) * self.mean[None]])
        self.factor, self.inverse = _compute_generalized_inverse(factor)

    def build_training_batch(
        self, rows: np.ndarray, valid_mask: np.ndarray
    ) -> tuple[Batch, np.ndarray]:
        """Return the training sets without the padded `rows`, and a mask of the accurate ones."""
        sample, options = self.sample, self.options
        (n, p), lengths = sample.x.shape, valid_mask.sum(axis=1, keepdims=True)
        removed = np.concatenate([sample.x[rows], sample.y[rows]], axis=2)
        removed = (removed - self.mean * options.center) * valid_mask[:, :, None]
        totals = removed.sum(axis=1)
        if options.center:
            # Removing rows also shifts the mean, which reduces the cross-products further.
            mean_correction = totals * (np.sqrt(n / (n - lengths)) - 1) / lengths
            removed += mean_correction[:, None] * valid_mask[:, :, None]
        if removed.shape[1] > removed.shape[2]:
            removed = np.asarray(np.linalg.qr(removed, mode="r"))
        whitened = removed @ self.inverse
        leverage, basis = np.linalg.eigh(whitened @ whitened.mT)
        shrinkage = 1 / (1 + np.sqrt(np.maximum(1 - leverage, 0)))
        stack = ((whitened.mT @ basis) * shrinkage[:, None]) @ (basis.mT @ removed)
        np.subtract(self.factor, stack, out=stack)
        means = (self.mean - totals / (n - lengths)) * options.center
        squares = np.einsum("fij,fij->fj", stack[:, :, :p], stack[:, :, :p])
        batch = build_stacked_batch(
            stack, means, n - lengths[:, 0], squares, options, sample.rounding_errors
        )
        return batch, leverage[:, -1] < _MAX_LEVERAGE


def _compute_generalized_inverse(factor: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a square factor with the cross-products of `factor`, and its generalized inverse."""
    norms = np.linalg.norm(factor, axis=0)
    equilibrated = factor * invert_nonzero(norms)
    if len(factor) == len(norms) and np.abs(equilibrated.diagonal()).min() > 1e-10:
        inverse = np.linalg.inv(equilibrated)
        if max(inverse.max(), -inverse.min()) < 1e12:
            inverse /= norms[:, None]
            return factor, inverse
    _, values, vectors = np.linalg.svd(equilibrated)
    values = np.pad(values, (0, len(vectors) - len(values)))
    values[values < 1e-14 * values[0]] = 0
    inverse = vectors.T * invert_nonzero(values) * invert_nonzero(norms)[:, None]
    return values[:, None] * vectors * norms, inverse


def build_refactored_batch(sample: ShiftedSample, options: FitOptions, mask: np.ndarray) -> Batch:
    """Build one training set by factoring the rows in `mask` directly."""
    rows = np.flatnonzero(mask)
    moments = compute_moments(sample.x, sample.y, rows=rows)
    factor = compute_triangular_factor(sample.x, sample.y, rows=rows, moments=moments)
    return build_factor_batch([factor], [moments], options, sample.rounding_errors)
