"""caTools' stratified split into training and test rows."""

import numpy as np

from pyrstats.rng import runif, sample
from pyrstats.roc_curves.inputs import encode_labels
from pyrstats.typing import VectorLike
from pyrstats.validation import get_shared_index, validate_number


def sample_split(
    Y: VectorLike, SplitRatio: float = 2 / 3, group: VectorLike | None = None
) -> np.ndarray:
    """Draw a training set that keeps the class proportions, like caTools' sample.split.

    Parameters
    ----------
    Y : vector
        The class of each row. There is no stratification if the number of distinct values
        is 1 or exceeds half the number of rows; otherwise a row with NA is not drawn.
    SplitRatio : float, default 2/3
        The fraction of rows to draw or, from 1, their number.
    group : vector, optional
        Labels of rows to keep together within a class. One group per class may still be divided.

    Returns
    -------
    ndarray of bool
        True for the training rows, which are R's after the same `set_seed`.

    Examples
    --------
    >>> from pyrstats import sample_split, set_seed
    >>> set_seed(1)
    >>> sample_split(["a", "a", "b", "b"], 0.5).tolist()
    [True, False, True, False]
    """
    get_shared_index(Y=Y, group=group)
    codes = encode_labels("Y", Y)[0]
    row_count = len(codes)
    ratio = validate_number("SplitRatio", SplitRatio, minimum=0)
    if ratio >= row_count:
        raise ValueError(f"SplitRatio must be below the length of Y, {row_count}; got {SplitRatio}")
    groups = None if group is None else encode_labels("group", group)[0]
    if groups is not None and (len(groups) != row_count or (groups < 0).any()):
        raise ValueError(f"group must have {row_count} values, as Y does, and no NA")
    fraction = ratio / row_count if ratio >= 1 else ratio
    is_selected = np.zeros(row_count, bool)
    is_stratified = 1 < np.count_nonzero(np.bincount(codes + np.intp(1))) <= row_count / 2
    for rows in _find_strata(codes) if is_stratified else [np.arange(row_count)]:
        expected_count = fraction * len(rows)
        # A count that is an integer but for rounding error is not truncated, as in R's `1:n`.
        selected_count = round(expected_count) if is_stratified else int(expected_count + 1e-10)
        keys = np.asarray(runif(len(rows)))
        if groups is not None:
            indices = np.unique(groups[rows], return_inverse=True)[1]
            keys = (np.bincount(indices, keys) / np.bincount(indices))[indices]
        is_selected[rows[_find_smallest(keys, max(1, selected_count))]] = True
    excess = int(is_selected.sum() - ratio) if ratio >= 1 else 0
    if excess:
        candidates = np.flatnonzero(is_selected == (excess > 0))
        is_selected[sample(candidates, abs(excess))] = excess < 0
    return is_selected


def _find_strata(codes: np.ndarray) -> list[np.ndarray]:
    """Return the rows of each class, in order of first occurrence."""
    strata = np.split(codes.argsort(kind="stable"), np.bincount(codes + np.intp(1)).cumsum())
    # The first part holds the rows with NA.
    return sorted((rows for rows in strata[1:] if len(rows)), key=lambda rows: rows[0])


def _find_smallest(keys: np.ndarray, count: int) -> np.ndarray:
    """Return the indices of the `count` smallest `keys`. Of equal keys, the first are taken."""
    bound = np.partition(keys, count - 1)[count - 1]
    return np.append(np.flatnonzero(keys < bound), np.flatnonzero(keys == bound))[:count]
