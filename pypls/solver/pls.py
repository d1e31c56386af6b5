"""Partial least squares.

The kernel, wide kernel and orthogonal scores algorithms define one model, and so does SIMPLS
(de Jong 1993) for one response. We deflate y alone and orthogonalize each new vector against the
earlier ones, which is the numerically stable form (Björck and Indahl 2017).
"""

import numpy as np

from pypls.solver.batches import Batch, FitOptions, invert_nonzero
from pypls.solver.solution import Solution
from pyrstats.runtime import import_scipy_linalg, raise_if_interrupted

# Repeat Gram-Schmidt if the remainder is below this fraction of the removed projection.
_REORTHOGONALIZATION_THRESHOLD = 0.01
# `Batch.noise_bounds` is an upper bound; typical rounding error is this fraction of it.
_TYPICAL_NOISE_FRACTION = 0.01


def solve_pls(batch: Batch, options: FitOptions, match_r_signs: bool = False) -> Solution:
    """Fit `batch`. With `match_r_signs`, components of several responses have R's signs."""
    extractor = _ComponentExtractor(batch, options, match_r_signs)
    for k in range(options.ncomp):
        if not extractor.add_component(k):
            break
        raise_if_interrupted()
    return extractor.build_solution()


class _ComponentExtractor:
    """Extracts components one at a time, with x and y scaled to avoid overflow and underflow.

    A set has converged once its y loadings are rounding error. X'y would then lead into the null
    space of x, so the set continues with arbitrary directions, which only complete the scores.
    """

    def __init__(self, batch: Batch, options: FitOptions, match_r_signs: bool) -> None:
        self.batch, self.method, self.match_r_signs = batch, options.method, match_r_signs
        (set_count, response_count, n), ncomp = batch.y.shape, options.ncomp
        self.directions, self.weights = np.zeros((2, set_count, ncomp, batch.x.shape[-1]))
        self.scores, self.score_norms = (
            np.zeros((set_count, ncomp, n)),
            np.zeros((set_count, ncomp)),
        )
        self.y_loadings = np.zeros((set_count, ncomp, response_count))
        # New weights are orthogonal to the earlier weights or, in SIMPLS, loadings.
        self.is_simpls = options.method == "simpls" and response_count > 1
        self.deflation_basis = np.zeros_like(self.weights) if self.is_simpls else self.weights
        self.y_scale = np.abs(batch.y).max(axis=(1, 2), keepdims=True)
        self.residuals = np.multiply(batch.y, invert_nonzero(self.y_scale), order="C")
        norms = batch.apply_scaling(np.sqrt(batch.squares)[:, None])
        self.inverse_x_scale = invert_nonzero(norms.max(axis=2, keepdims=True))
        self.noise_bounds = (batch.noise_bounds * self.inverse_x_scale).mT
        self.is_converged = np.zeros((set_count, 1, 1), bool)

    def add_component(self, k: int) -> bool:
        """Extract the component at index `k`. Return False if it exceeds the rank of every set."""
        weight = self._compute_weight(k)
        score = self.batch.multiply(weight) * self.inverse_x_scale
        projections, norm = _orthogonalize(score, self.scores[:, :k])
        direction = weight - projections @ self.directions[:, :k]
        noise_floor = (np.abs(weight) + np.abs(direction)) @ self.noise_bounds
        is_above_noise = norm > noise_floor
        if not is_above_noise.all():
            if (~is_above_noise & ~self.is_converged).any():
                self.is_converged |= ~is_above_noise
                return self.add_component(k)
            if not is_above_noise.any():
                return False
            weight, norm = weight * is_above_noise, np.where(is_above_noise, norm, np.inf)
        score /= norm
        component = slice(k, k + 1)
        self.scores[:, component], self.weights[:, component] = score, weight
        self.directions[:, component], self.score_norms[:, component] = direction / norm, norm[:, 0]
        self.y_loadings[:, component] = self._deflate(score, noise_floor / norm).mT
        if self.is_simpls:
            self.deflation_basis[:, component] = self._compute_deflated_products(score, k)
        return True

    def _compute_weight(self, k: int) -> np.ndarray:
        source = self.residuals
        if self.is_converged.any():
            arbitrary = np.sin((np.arange(source.shape[2], dtype=float) + k) ** 2 + 1)
            if self.batch.mask is not None:
                arbitrary = arbitrary * self.batch.mask[:, None]
            source = np.where(self.is_converged & (self.y_scale > 0), arbitrary, source)
        covariances = self._compute_deflated_products(source, k)
        return (
            covariances
            if source.shape[1] == 1
            else _compute_dominant_direction(covariances, self.match_r_signs)
        )

    def _compute_deflated_products(self, rows: np.ndarray, k: int) -> np.ndarray:
        """Return X' times `rows`, orthogonal to the first `k` basis vectors and of unit norm."""
        vectors = self.batch.multiply_transposed(rows) * self.inverse_x_scale
        vectors *= invert_nonzero(_orthogonalize(vectors, self.deflation_basis[:, :k])[1])
        return vectors

    def _deflate(self, score: np.ndarray, noise_fraction: np.ndarray) -> np.ndarray:
        loading = self.residuals @ score.mT
        residual_norms = np.sqrt(np.vecdot(self.residuals, self.residuals))[:, :, None]
        is_noise = np.abs(loading) <= _TYPICAL_NOISE_FRACTION * noise_fraction * residual_norms
        loading[is_noise] = 0
        self.is_converged = is_noise.all(axis=1, keepdims=True)  # type: ignore[assignment]
        self.residuals -= loading * score
        return loading

    def build_solution(self) -> Solution:
        residuals, score_norms = self.residuals * self.y_scale, self.score_norms
        self.directions *= self.inverse_x_scale
        solution = Solution(
            self.directions,
            self.weights,
            self.scores,
            np.where(score_norms < np.inf, score_norms, 0)
            * invert_nonzero(self.inverse_x_scale[:, 0]),
            self.y_loadings * self.y_scale,
            np.vecdot(residuals, residuals),
        )
        if self.match_r_signs and residuals.shape[1] > 1:
            _match_iterative_signs(solution, self.method, residuals[0])
        return solution


def _orthogonalize(vectors: np.ndarray, basis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Remove the span of `basis` from `vectors` in place; return the projections and the norm."""
    projections = vectors @ basis.mT
    vectors -= projections @ basis
    squares = _sum_squares(vectors)
    if (squares < _REORTHOGONALIZATION_THRESHOLD**2 * _sum_squares(projections)).any():
        correction = vectors @ basis.mT
        vectors -= correction @ basis
        projections += correction
        squares = _sum_squares(vectors)
    return projections, np.sqrt(squares)


def _sum_squares(vectors: np.ndarray) -> np.ndarray:
    flat = vectors.reshape(len(vectors), 1, -1)
    return flat @ flat.mT


def _compute_dominant_direction(covariances: np.ndarray, match_r_signs: bool) -> np.ndarray:
    """Return the leading right singular vector of `covariances`, from the smaller eigenproblem."""
    has_few_responses = covariances.shape[1] < covariances.shape[2]
    products = covariances @ covariances.mT if has_few_responses else covariances.mT @ covariances
    if match_r_signs:
        # R's eigen() uses this driver, and an eigenvector's sign is the driver's choice.
        vectors = import_scipy_linalg().eigh(products[0], driver="evr", check_finite=False)[1]
        leading = vectors[None, None, :, -1]
    else:
        leading = np.linalg.eigh(products)[1][:, None, :, -1]
    weight = (
        leading @ covariances
        if has_few_responses
        else leading * products.any(axis=(1, 2))[:, None, None]
    )
    return weight * invert_nonzero(np.sqrt(_sum_squares(weight)))


def _match_iterative_signs(solution: Solution, method: str, residuals: np.ndarray) -> None:
    """Flip components in place to the signs to which R's iterative algorithms converge.

    Those signs align each component with the response from which the iteration starts.
    """
    loadings = solution.y_loadings[0]
    if method == "widekernelpls":
        # The cross-products of the first response with all responses, before each component.
        products = (
            residuals @ residuals[0] + (loadings * loadings[:, :1])[::-1].cumsum(axis=0)[::-1]
        )
        alignment = np.vecdot(
            products, loadings / np.abs(loadings).max(initial=np.finfo(float).tiny)
        )
    elif method == "oscorespls":
        alignment = loadings[np.arange(len(loadings)), solution.sse[0, :-1].argmax(axis=1)]
    else:
        return
    for vectors in (solution.directions, solution.weights, solution.scores, solution.y_loadings):
        vectors[0, alignment < 0] *= -1
