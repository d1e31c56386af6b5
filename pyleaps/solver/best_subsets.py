"""The best subsets found so far, of each size or by a criterion over all sizes."""

import numpy as np


class BestSubsets:
    """Subsets sorted by size, then by score (lower is better), at most `nbest` per size.

    If `multipliers` is set, only the `nbest` subsets with the lowest `score * multipliers[size]`
    are retained.
    """

    def __init__(
        self, term_count: int, max_size: int, nbest: int, multipliers: np.ndarray | None = None
    ) -> None:
        self.max_size, self.nbest, self.multipliers = max_size, nbest, multipliers
        self.masks = np.zeros((0, term_count), dtype=bool)
        self.scores = np.zeros(0)
        self.sizes = np.zeros(0, dtype=int)

    def add(self, masks: np.ndarray, scores: np.ndarray) -> None:
        """Merge the subsets in `masks`. Ties are resolved in favor of lower term indices."""
        if not len(scores):
            return
        masks = np.concatenate([self.masks, masks])
        scores = np.concatenate([self.scores, scores])
        keys = np.packbits(~masks, axis=1)
        unique_indices = np.unique(keys.view(f"V{keys.shape[1]}").ravel(), return_index=True)[1]
        sizes = masks.sum(axis=1)
        indices = unique_indices[np.lexsort((scores[unique_indices], sizes[unique_indices]))]
        indices = indices[_rank_within_size(sizes[indices]) < self.nbest]
        if self.multipliers is not None:
            criterion = scores[indices] * self.multipliers[sizes[indices]]
            indices = indices[np.sort(np.argsort(criterion, kind="stable")[: self.nbest])]
        self.masks, self.scores, self.sizes = masks[indices], scores[indices], sizes[indices]

    def replace_scores(self, scores: np.ndarray) -> None:
        """Replace the scores by the more accurate `scores`, and sort again."""
        order = np.lexsort((scores, self.sizes))
        self.masks, self.scores = self.masks[order], scores[order]

    def compute_thresholds(self) -> np.ndarray:
        """Return, for each size, the score below which a new subset is retained."""
        thresholds = np.full(self.max_size + 1, np.inf)
        is_last = _rank_within_size(self.sizes) == self.nbest - 1
        thresholds[self.sizes[is_last]] = self.scores[is_last]
        if self.multipliers is not None and len(self.scores) == self.nbest:
            return (self.scores * self.multipliers[self.sizes]).max() / self.multipliers
        return thresholds


def _rank_within_size(sizes: np.ndarray) -> np.ndarray:
    """Return the rank, from 0, of each subset within its size. `sizes` must be sorted."""
    return np.arange(len(sizes)) - np.searchsorted(sizes, sizes)
