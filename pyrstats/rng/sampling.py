"""R's `sample`, with identical draws."""

from typing import Any, overload

import numpy as np
import pandas as pd

from pyrstats.rng.stream import Stream, compile_sampler, get_stream, select_implementation
from pyrstats.rng.weighted import sample_weighted
from pyrstats.typing import VectorLike
from pyrstats.validation import (
    fill_masked,
    get_shared_index,
    reject_dask,
    validate_bool,
    validate_number,
    validate_weights,
)

# R switches to drawing with rejection of repeats above this population size.
_MAX_POOL_SIZE = 10**7
_MAX_WORDS_PER_BATCH = 1 << 16
# The number of list elements, and of array elements, initialized in the time of one dict draw.
_SPARSE_POOL_RATIOS = (16, 2000)


@overload
def sample[Labeled: (pd.Series, pd.Categorical)](
    x: Labeled, size: float | None = None, replace: bool = False, prob: VectorLike | None = None
) -> Labeled: ...
@overload
def sample(
    x: VectorLike, size: float | None = None, replace: bool = False, prob: VectorLike | None = None
) -> np.ndarray: ...
def sample(
    x: Any, size: float | None = None, replace: bool = False, prob: VectorLike | None = None
) -> Any:
    """Draw a random sample from `x`, equal to R's after the same seed.

    Parameters
    ----------
    x : vector
        The population. `sample(range(n), k)` gives the indices of the rows that R's
        `sample(1:n, k)` selects. A single number is rejected as ambiguous.
    size : float, optional
        The number of draws, rounded down. The default is the length of `x`.
    replace : bool, default False
        Whether to sample with replacement.
    prob : vector, optional
        A non-negative weight for each value of `x`. The default is equal weights.

    Returns
    -------
    numpy.ndarray, pandas.Series or pandas.Categorical
        The sampled values. A Series or Categorical keeps its type.

    Examples
    --------
    >>> from pyrstats import sample, set_seed
    >>> set_seed(1)
    >>> sample(range(1, 11), 4)
    array([9, 4, 7, 1])
    """
    reject_dask("x", x)
    if isinstance(x, int | float | np.number):
        raise TypeError(
            f"sample({x}) is ambiguous: use sample(range({x})) for positions, which count "
            f"from 0, or sample(range(1, {x} + 1)) for R's values"
        )
    values = x if isinstance(x, range | pd.Series | pd.Categorical) else np.asarray(fill_masked(x))
    if np.ndim(values[:0] if isinstance(values, range) else values) != 1:
        raise ValueError(f"x must be a vector; got shape {np.shape(values)}")
    n = len(values)
    count = n if size is None else int(validate_number("size", size, minimum=0))
    if prob is None:
        indices = sample_int(n, count, validate_bool("replace", replace))
    else:
        get_shared_index(x=x, prob=prob)
        weights = validate_weights(prob, n, "prob")
        indices = sample_weighted(weights, count, validate_bool("replace", replace))
    if isinstance(values, range):
        return values.start + values.step * indices
    return values.take(indices)


def sample_int(n: int, k: int, replace: bool = False) -> np.ndarray:
    """Return R's `sample.int(n, k, replace) - 1`."""
    if k > n and not (replace and n):
        raise ValueError(f"size is {k}, but x has {n} values and replace is {replace}")
    stream = get_stream()
    with stream.lock:
        if replace or k < 2:
            return _sample_with_replacement(stream, n, k)
        if n > _MAX_POOL_SIZE and k <= n / 2:
            return _sample_rejecting_duplicates(stream, n, k)
        return _sample_from_pool(stream, n, k, 1)


def sample_ints(n: int, k: int, repeats: int) -> np.ndarray:
    """Return a matrix whose rows are `repeats` successive results of `sample_int(n, k)`."""
    if not 2 <= k <= n <= _MAX_POOL_SIZE:
        return np.array([sample_int(n, k) for _ in range(repeats)]).reshape(repeats, k)
    stream = get_stream()
    with stream.lock:
        return _sample_from_pool(stream, n, k, repeats).reshape(repeats, k)


def _sample_with_replacement(stream: Stream, n: int, count: int) -> np.ndarray:
    if stream.uses_rounding:
        return (n * stream.draw_uniforms(count)).astype(np.intp)
    bits = (n - 1).bit_length()
    words_per_draw = bits // 16 + 1
    accepted = [np.empty(0, np.uint64)]
    while count:
        # Draw at most `count` candidates, so that the stream advances exactly as R's does.
        high_bits = (stream.draw_words(count * words_per_draw) >> 16).reshape(count, words_per_draw)
        candidates = high_bits[:, 0]
        for column in high_bits.T[1:]:
            candidates = candidates << 16 | column
        candidates = candidates & ((1 << bits) - 1)
        accepted.append(candidates[candidates < n])
        count -= len(accepted[-1])
    return np.concatenate(accepted).astype(np.intp)


def _sample_rejecting_duplicates(stream: Stream, n: int, k: int) -> np.ndarray:
    indices = np.empty(0, np.intp)
    while len(indices) < k:
        candidates = _sample_with_replacement(stream, n, k - len(indices))
        indices = pd.unique(np.concatenate([indices, candidates]))
    return indices


class _SparsePool(dict[int, int]):
    """The pool 0, 1, 2 ... as a dict of changed elements, which needs no initialization."""

    def __missing__(self, index: int) -> int:
        return index


def _sample_from_pool(stream: Stream, n: int, k: int, repeats: int) -> np.ndarray:
    draw_count, filled_count = k * repeats, 0
    draw = select_implementation(_draw_pool_indices, draw_count)
    is_compiled = draw is not _draw_pool_indices
    # Interpreted code indexes lists faster than arrays.
    convert: Any = np.asarray if is_compiled else np.ndarray.tolist
    indices = convert(np.empty(draw_count, np.intp))
    while filled_count < draw_count:
        word_count = min(3 * (draw_count - filled_count) // 2 + 8, _MAX_WORDS_PER_BATCH)
        words = stream.draw_words(word_count)
        filled_count, consumed_count = draw(
            indices, filled_count, n, k, convert(words.view(np.int64)), stream.uses_rounding
        )
        stream.push_back(words[consumed_count:])
    if repeats == 1 and n > _SPARSE_POOL_RATIOS[is_compiled] * k:
        _take_from_pool(_SparsePool(), indices, n, k)
    else:
        take = compile_sampler(_take_from_pool) if is_compiled else _take_from_pool
        take(convert(np.arange(n)), indices, n, k)
    return np.asarray(indices, dtype=np.intp)


def _draw_pool_indices(
    indices: Any, filled_count: int, n: int, k: int, words: Any, uses_rounding: bool
) -> tuple[int, int]:
    """Fill `indices` until `words` is exhausted, with bounds n, n - 1, ..., restarting every `k`.

    Return the counts of filled indices and of consumed words.
    """
    consumed_count, bits, size = 0, 0, n - filled_count % k
    while filled_count < len(indices) and consumed_count + 4 <= len(words):
        while 1 << bits < size:
            bits += 1
        if uses_rounding:
            index = int(size * (words[consumed_count] * 2.0**-32))
            consumed_count += 1
        else:
            index = words[consumed_count] >> 16
            for i in range(1, bits // 16 + 1):
                index = index << 16 | words[consumed_count + i] >> 16
            consumed_count += bits // 16 + 1
            index &= (1 << bits) - 1
        # An index out of range is overwritten later; a branch here would often be mispredicted.
        indices[filled_count], is_accepted = index, index < size
        filled_count, size = filled_count + is_accepted, size - is_accepted
        if bits and size <= 1 << (bits - 1):
            bits -= 1
        if size == n - k:
            size = n
    return filled_count, consumed_count


def _take_from_pool(pool: Any, indices: Any, n: int, k: int) -> None:
    """Replace each of `indices` by that pool element, and move the last element into its slot."""
    for start in range(0, len(indices), k):
        for index in range(n if start else 0):
            pool[index] = index
        for i in range(k):
            index = indices[start + i]
            indices[start + i], pool[index] = pool[index], pool[n - 1 - i]
