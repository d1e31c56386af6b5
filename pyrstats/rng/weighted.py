"""Sampling with unequal probabilities, as in Ripley, Stochastic Simulation (1987)."""

from typing import Any

import numpy as np

from pyrstats.rng.rejection import WordBuffer, draw_uniform, run_sampler
from pyrstats.rng.stream import get_stream

# R uses the alias method if more values than this exceed a tenth of the mean probability.
_ALIAS_THRESHOLD = 200


def sample_weighted(weights: np.ndarray, count: int, replace: bool) -> np.ndarray:
    """Draw `count` indices with probabilities proportional to `weights`."""
    probabilities = weights / np.cumsum(weights)[-1]
    positive_count = np.count_nonzero(probabilities)
    if not replace and count > positive_count:
        raise ValueError(f"size is {count}, but only {positive_count} values have a positive prob")
    if replace and np.count_nonzero(len(probabilities) * probabilities > 0.1) > _ALIAS_THRESHOLD:
        return _sample_by_alias(probabilities, count)
    uniforms = get_stream().draw_uniforms(count)
    order = _argsort_by_heap(probabilities.tolist())
    probabilities = probabilities[order]
    if replace:
        return order[np.searchsorted(np.cumsum(probabilities)[:-1], uniforms)]
    indices, remaining_mass = np.empty(count, np.intp), 1.0
    for i, u in enumerate(uniforms):
        index = np.searchsorted(np.cumsum(probabilities)[:-1], remaining_mass * u)
        indices[i], remaining_mass = order[index], remaining_mass - probabilities[index]
        order, probabilities = np.delete(order, index), np.delete(probabilities, index)
    return indices


def _argsort_by_heap(values: list[float]) -> np.ndarray:
    """Return the indices of `values` in descending order. Heapsort orders ties as R does."""
    heap = list(range(len(values)))

    def sift_down(parent: int, size: int) -> None:
        while (child := 2 * parent + 1) < size:
            child += child + 1 < size and values[heap[child + 1]] < values[heap[child]]
            if values[heap[parent]] <= values[heap[child]]:
                return
            heap[parent], heap[child], parent = heap[child], heap[parent], child

    for parent in reversed(range(len(heap) // 2)):
        sift_down(parent, len(heap))
    for size in reversed(range(1, len(heap))):
        heap[0], heap[size] = heap[size], heap[0]
        sift_down(0, size)
    return np.array(heap)


def _sample_by_alias(probabilities: np.ndarray, count: int) -> np.ndarray:
    """Draw by Walker's alias method: each of n equal cells holds its index and one alias."""
    n = len(probabilities)
    cutoffs, alias = probabilities * n, np.arange(n)
    underfull, overfull = (
        np.flatnonzero(cutoffs < 1).tolist(),
        np.flatnonzero(cutoffs >= 1).tolist(),
    )
    for cell in underfull:
        if not overfull:
            break
        alias[cell] = overfull[-1]
        cutoffs[overfull[-1]] += cutoffs[cell] - 1
        if cutoffs[overfull[-1]] < 1:
            underfull.append(overfull.pop())
    cells, fractions = _draw_cells(n, count)
    return np.where(fractions < cutoffs[cells], cells, alias[cells])


def _draw_cells(n: int, count: int) -> tuple[np.ndarray, np.ndarray]:
    stream = get_stream()
    if stream.uses_rounding:
        cells, fractions = np.divmod(stream.draw_uniforms(count) * n, 1)
        return cells.astype(np.intp), fractions
    limits = np.broadcast_to(n, count), np.broadcast_to((n - 1).bit_length(), count)
    cells, fractions = run_sampler(_fill_cells, [], *limits, shape=(2,)).T
    return cells.astype(np.intp), fractions


def _fill_cells(buffer: WordBuffer, values: np.ndarray, sizes: Any, bits: Any) -> None:
    for i in range(len(values)):
        cell = sizes[i]
        while cell >= sizes[i]:
            cell = 0
            for _ in range(bits[i] // 16 + 1):
                cell = cell << 16 | int(draw_uniform(buffer) * 2**16)
            cell &= (1 << bits[i]) - 1
        values[i, 0], values[i, 1] = cell, draw_uniform(buffer)
