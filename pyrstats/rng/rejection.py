"""Run samplers that consume an unknown number of uniforms, interpreted or compiled."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pyrstats.rng.stream import (
    DRAWS_PER_BLOCK,
    MIN_UNIFORM,
    WORD_SCALE,
    compile_sampler,
    get_stream,
)

# A list or array of 32-bit words, preceded by the count of consumed words.
type WordBuffer = Any

# These samplers compile slowly, so fewer draws than this are interpreted.
_JIT_DRAW_THRESHOLD = 20_000


def draw_uniform(buffer: WordBuffer) -> float:
    """Return the next uniform. If `buffer` is exhausted, wrap around; `run_sampler` retries."""
    buffer[0] += 1
    index = buffer[0] if buffer[0] < len(buffer) else buffer[0] % (len(buffer) - 1) + 1
    return max(buffer[index] * WORD_SCALE, MIN_UNIFORM)


def run_sampler(
    fill: Callable[..., None],
    helpers: Sequence[Callable[..., Any]],
    *parameters: np.ndarray,
    shape: tuple[int, ...] = (),
) -> np.ndarray:
    """Return one draw of `shape` per parameter value, from `fill(buffer, values, *parameters)`.

    `helpers` are the functions that `fill` calls, directly or indirectly.
    """
    values, stream, words_per_draw = np.empty((len(parameters[0]), *shape)), get_stream(), 2
    convert: Any = np.ndarray.tolist
    if len(values) >= _JIT_DRAW_THRESHOLD:
        fill, convert = compile_sampler(fill, draw_uniform, *helpers), np.array
    start = 0
    with stream.lock:
        while len(block := values[start : start + DRAWS_PER_BLOCK]):
            words = stream.draw_words(words_per_draw * len(block) + 256)
            buffer = convert(np.concatenate([[0], words.view(np.int64)]))
            block_parameters = (convert(array[start : start + len(block)]) for array in parameters)
            fill(buffer, block, *block_parameters)
            if buffer[0] <= len(words):
                start, words = start + len(block), words[buffer[0] :]
            else:
                words_per_draw *= 2
            stream.push_back(words)
    return values
