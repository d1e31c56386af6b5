"""The input and output of the exhaustive searches: tasks, and heaps of subsets.

A task is a row of integers: EXCLUDED, FIXED or FREE for each term, then the minimum and maximum
size to search. It represents the subsets of those sizes with every fixed term and any free ones.

Heaps are (scores, rows, masks), with one max-heap per size, so scores[size, 0] is the threshold for
a new subset. A heap is initialized with placeholders. rows[size, index] is the row of `masks` that
stores the subset at that heap index.
"""

import numpy as np

from pyrstats.runtime import kernel

EXCLUDED, FIXED, FREE = 0, 1, 2

type Heaps = tuple[np.ndarray, np.ndarray, np.ndarray]


def make_root_task(term_count: int, min_size: int, max_size: int) -> np.ndarray:
    """Return the task of searching every subset of `min_size` to `max_size` terms."""
    return np.array([[FREE] * term_count + [min_size, max_size]], dtype=np.int64)


def make_heaps(thresholds: np.ndarray, nbest: int, term_count: int) -> Heaps:
    """Return heaps for `nbest` subsets per size, with scores below `thresholds[size]`."""
    slot_count = len(thresholds) * nbest
    scores = np.repeat(thresholds, nbest).reshape(-1, nbest)
    return (
        scores,
        np.arange(slot_count).reshape(-1, nbest),
        np.zeros((slot_count, term_count), dtype=bool),
    )


def read_heaps(heaps: Heaps, thresholds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the masks and scores of the subsets that were pushed to `heaps`."""
    scores, rows, masks = heaps
    is_filled = scores < thresholds[:, None]
    return masks[rows[is_filled]], scores[is_filled]


@kernel
def push_subset(heaps: Heaps, subset: np.ndarray, size: int, score: float) -> None:
    """Replace the worst subset of `size` terms by `subset[:size]`, if `score` is lower."""
    scores, rows, masks = heaps
    if not score < scores[size, 0]:
        return
    row, index, capacity = rows[size, 0], 0, scores.shape[1]
    while 2 * index + 1 < capacity:
        child = 2 * index + 1
        if child + 1 < capacity and scores[size, child + 1] > scores[size, child]:
            child += 1
        if scores[size, child] <= score:
            break
        scores[size, index], rows[size, index] = scores[size, child], rows[size, child]
        index = child
    scores[size, index], rows[size, index] = score, row
    for j in range(masks.shape[1]):
        masks[row, j] = False
    for j in range(size):
        masks[row, subset[j]] = True
