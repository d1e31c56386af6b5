"""Solver outputs."""

from dataclasses import dataclass

import numpy as np

from pypls.solver.batches import Batch
from pyrstats.results import Serializable


@dataclass(frozen=True, eq=False)
class Solution:
    """The components of each set in a batch, with the axes (set, component, column or row).

    The scaled x times `directions` is `scores`, which are orthonormal. `weights` have unit norm,
    and `score_norms` are the norms of the scores that they produce. Components beyond the rank are
    zero. `last_sse` is the residual sum of squares of each response after the last component.
    """

    directions: np.ndarray
    weights: np.ndarray
    scores: np.ndarray
    score_norms: np.ndarray
    y_loadings: np.ndarray
    last_sse: np.ndarray

    @property
    def sse(self) -> np.ndarray:
        """The residual sums of squares after 0, 1, ... components, free of cancellation."""
        increments = np.concatenate([self.y_loadings**2, self.last_sse[:, None]], axis=1)
        return increments[:, ::-1].cumsum(axis=1)[:, ::-1]


@dataclass(frozen=True, eq=False)
class SegmentFits(Serializable, kind="pypls.SegmentFits"):
    """One model for each held-out segment, indexed by the first axis.

    `directions` apply to the unscaled x. `sse` is the residual sum of squares on the training rows
    after 1, 2, ... components.
    """

    directions: np.ndarray
    y_loadings: np.ndarray
    x_means: np.ndarray
    y_means: np.ndarray
    scales: np.ndarray | None
    sse: np.ndarray

    @staticmethod
    def from_solution(batch: Batch, solution: Solution) -> SegmentFits:
        return SegmentFits(
            batch.apply_scaling(solution.directions),
            solution.y_loadings,
            batch.x_means,
            batch.y_means,
            batch.scales,
            solution.sse[:, 1:],
        )

    def compute_predictions(self, x: np.ndarray, segments: slice = slice(None)) -> np.ndarray:
        """Predict `x`, stacked by segment. The axes are (segment, row, response, ncomp)."""
        scores = (x - self.x_means[segments, None]) @ self.directions[segments].mT
        increments = scores[:, :, None] * self.y_loadings[segments].mT[:, None]
        increments[..., 0] += self.y_means[segments, None]
        return increments.cumsum(axis=3, out=increments)

    def compute_coefficients(self, scaled: bool = False) -> np.ndarray:
        """Return the coefficients, with the axes (segment, column, response, ncomp)."""
        increments = self.directions.mT[:, :, None] * self.y_loadings.mT[:, None]
        if scaled and self.scales is not None:
            increments *= self.scales[:, :, None, None]
        return increments.cumsum(axis=3, out=increments)
