"""Solver inputs: the options, the sample, and batches of training sets."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pyrstats.linalg import Moments
from pyrstats.runtime import cost_model, parallel_map

EPSILON = float(np.finfo(float).eps)
# A linear combination of columns counts as zero below this fraction of its terms.
_DEPENDENCE_TOLERANCE = 1e-13


@dataclass(frozen=True)
class FitOptions:
    method: str
    ncomp: int
    center: bool = True
    scale: bool = False

    @property
    def is_pcr(self) -> bool:
        return self.method == "svdpc"


@dataclass(frozen=True, eq=False)
class ShiftedSample:
    """Copies of `x` and `y`, shifted close to zero so that centering loses no precision.

    `rounding_errors` is the representation error of one entry of each column before the shift.
    """

    x: np.ndarray
    y: np.ndarray
    rounding_errors: np.ndarray

    @functools.cached_property
    def sums(self) -> np.ndarray:
        return np.ones(len(self.x)) @ self.x

    @functools.cached_property
    def squares(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.x, self.x)


def compute_origin(values: np.ndarray) -> np.ndarray:
    """Return the column-wise median of three rows of `values`.

    It is exact for a constant column and robust to one outlier.
    """
    first, middle, last = values[0], values[len(values) // 2], values[-1]
    return np.maximum(np.minimum(first, middle), np.minimum(np.maximum(first, middle), last))


def subtract_origin(x: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """Return `x - origin` in the memory layout of `x`."""
    result = np.empty_like(x, subok=False)
    is_row_major = result.flags.c_contiguous

    def fill_block(block: slice) -> None:
        index = (block, slice(None)) if is_row_major else (slice(None), block)
        with np.errstate(invalid="ignore", over="ignore"):
            np.subtract(x[index], origin[index[1]], out=result[index])

    length = x.shape[0 if is_row_major else 1]
    blocks = make_slices(length, -(-length // 8) if x.size > 500_000 else length)
    parallel_map(fill_block, blocks, seconds=cost_model.estimate_passes(x.size))
    return result


def make_slices(length: int, slice_length: int) -> list[slice]:
    return [slice(start, start + slice_length) for start in range(0, length, slice_length)]


def invert_nonzero(values: np.ndarray) -> np.ndarray:
    """Return `1 / values`, and 0 where `values` is 0, so that constant columns drop out."""
    return 1 / np.where(values == 0, np.inf, values)


@dataclass(frozen=True, eq=False, kw_only=True)
class Batch:
    """Training sets, indexed by the first axis of each array.

    `x` is either a stack of centered matrices, of which only the cross-products matter, or one
    matrix that all sets share, with `mask` selecting the rows of each. `y` is centered and has the
    axes (set, response, row). `squares` are the sums of squares of the columns of `x`. Scaling, and
    the centering of a shared `x`, are applied within products.
    """

    x: np.ndarray
    y: np.ndarray
    x_means: np.ndarray
    y_means: np.ndarray
    row_counts: np.ndarray
    squares: np.ndarray
    scales: np.ndarray | None
    rounding_errors: np.ndarray
    mask: np.ndarray | None = None

    @functools.cached_property
    def multipliers(self) -> np.ndarray | None:
        return None if self.scales is None else invert_nonzero(self.scales)

    @functools.cached_property
    def noise_bounds(self) -> np.ndarray:
        """A score whose norm is at most `noise_bounds @ abs(direction)` is rounding error."""
        storage_error = 2 * self.rounding_errors * np.sqrt(self.row_counts)[:, None]
        return self.apply_scaling(
            (_DEPENDENCE_TOLERANCE * np.sqrt(self.squares) + storage_error)[:, None]
        )

    def apply_scaling(self, vectors: np.ndarray) -> np.ndarray:
        return vectors if self.multipliers is None else vectors * self.multipliers[:, None]

    def get_matrix(self, index: int) -> np.ndarray:
        """Return the centered, scaled `x` of the set `index`, as a stack of one matrix."""
        if self.mask is None:
            x = self.x[index]
        else:
            x = (self.x - self.x_means[index]) * self.mask[index, :, None]
        return (x if self.multipliers is None else x * self.multipliers[index])[None]

    def multiply(self, directions: np.ndarray) -> np.ndarray:
        """Return X w, for `directions` with the axes (set, vector, column)."""
        directions = self.apply_scaling(directions)
        if self.mask is None:
            return directions @ self.x.mT
        scores = _multiply_shared(directions, self.x.T)
        scores -= directions @ self.x_means[:, :, None]
        scores *= self.mask[:, None]
        return scores

    def multiply_transposed(self, scores: np.ndarray) -> np.ndarray:
        """Return X't, for `scores` with the axes (set, vector, row)."""
        if self.mask is None:
            return self.apply_scaling(scores @ self.x)
        products = _multiply_shared(scores, self.x)
        products -= scores.sum(axis=2, keepdims=True) * self.x_means[:, None]
        return self.apply_scaling(products)


def _multiply_shared(vectors: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return (vectors.reshape(-1, len(matrix)) @ matrix).reshape(*vectors.shape[:2], -1)


def build_copied_batch(sample: ShiftedSample, options: FitOptions, masks: np.ndarray) -> Batch:
    """Copy and center the training rows of each of `masks`. This is slow but always accurate."""
    row_counts = masks.sum(axis=1)
    rows = np.argsort(~masks, axis=1, kind="stable")[:, : row_counts.max()]
    valid_mask = np.take_along_axis(masks, rows, axis=1)
    x, x_means = _center_rows(sample.x, rows, valid_mask)
    y, y_means = _center_rows(sample.y, rows, valid_mask)
    squares = np.einsum("fij,fij->fj", x, x)
    scales = np.sqrt(squares / (row_counts[:, None] - 1)) if options.scale else None
    if not options.center:
        x, y = (values[rows] * valid_mask[:, :, None] for values in (sample.x, sample.y))
        squares = np.einsum("fij,fij->fj", x, x)
    return Batch(
        x=x,
        y=y.mT,
        x_means=x_means * options.center,
        y_means=y_means * options.center,
        row_counts=row_counts,
        squares=squares,
        scales=scales,
        rounding_errors=sample.rounding_errors,
    )


def _center_rows(
    values: np.ndarray, rows: np.ndarray, valid_mask: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return a stack of the centered `rows` of `values`, padded with zeros, and their means."""
    stack = values[rows]
    origin = compute_origin(stack[:, : valid_mask.sum(axis=1).min()].swapaxes(0, 1))[:, None]
    stack -= origin
    offset = (valid_mask / valid_mask.sum(axis=1, keepdims=True))[:, None] @ stack
    stack -= offset
    stack[~valid_mask] = 0
    return stack, (origin + offset)[:, 0]


def build_masked_batch(
    sample: ShiftedSample, options: FitOptions, masks: np.ndarray
) -> tuple[Batch, np.ndarray]:
    """Return training sets that share `sample.x`, and a mask of those that are accurate."""
    row_counts = masks.sum(axis=1)
    sums, squares = _compute_training_sums(sample, masks)
    means = sums / row_counts[:, None]
    centered_squares = np.maximum(squares - sums * means, 0)
    relevant_squares = centered_squares if options.center or options.scale else squares
    if options.scale:
        is_accurate = (1e4 * relevant_squares >= sample.squares).all(axis=1)
    else:
        is_accurate = 1e4 * relevant_squares.sum(axis=1) >= sample.squares.sum()
    y_means = (masks @ sample.y) * (options.center / row_counts[:, None])
    batch = Batch(
        x=sample.x,
        y=(sample.y.T - y_means[:, :, None]) * masks[:, None],
        x_means=means * options.center,
        y_means=y_means,
        row_counts=row_counts,
        squares=centered_squares if options.center else np.maximum(squares, 0),
        scales=np.sqrt(centered_squares / (row_counts[:, None] - 1)) if options.scale else None,
        rounding_errors=sample.rounding_errors + EPSILON * np.sqrt(sample.squares / len(sample.x)),
        mask=masks.astype(float),
    )
    return batch, is_accurate


def _compute_training_sums(
    sample: ShiftedSample, masks: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    sums, squares = np.empty((2, len(masks), sample.x.shape[1]))
    for index, mask in enumerate(masks):
        held_out_x = sample.x[~mask]
        sums[index] = sample.sums - held_out_x.sum(axis=0)
        squares[index] = sample.squares - np.einsum("ij,ij->j", held_out_x, held_out_x)
    return sums, squares


def build_factor_batch(
    factors: Sequence[np.ndarray],
    training_moments: Sequence[Moments],
    options: FitOptions,
    rounding_errors: np.ndarray,
) -> Batch:
    """Build training sets from their moments and from `factors` of the centered [x y]."""
    p, column_count = len(rounding_errors), len(training_moments[0].cross_products)
    row_counts = np.array([moments.row_count for moments in training_moments])
    means = np.array([moments.mean for moments in training_moments])
    centered_squares = np.array(
        [moments.cross_products.diagonal()[:p] for moments in training_moments]
    )
    stack = np.zeros((len(factors), column_count + (not options.center), column_count))
    for matrix, factor in zip(stack, factors, strict=True):
        matrix[: len(factor)] = factor
    if not options.center:
        stack[:, -1] = means * np.sqrt(row_counts)[:, None]
    return build_stacked_batch(stack, means, row_counts, centered_squares, options, rounding_errors)


def build_stacked_batch(
    stack: np.ndarray,
    means: np.ndarray,
    row_counts: np.ndarray,
    centered_squares: np.ndarray,
    options: FitOptions,
    rounding_errors: np.ndarray,
) -> Batch:
    """Build training sets from a `stack` of factors of [x y] and the `means` of [x y]."""
    p = len(rounding_errors)
    return Batch(
        x=stack[:, :, :p],
        y=stack[:, :, p:].mT,
        x_means=means[:, :p] * options.center,
        y_means=means[:, p:] * options.center,
        row_counts=row_counts,
        squares=centered_squares
        if options.center
        else centered_squares + row_counts[:, None] * means[:, :p] ** 2,
        scales=np.sqrt(centered_squares / (row_counts[:, None] - 1)) if options.scale else None,
        rounding_errors=rounding_errors,
    )
