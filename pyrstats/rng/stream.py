"""The random stream: R's default Mersenne Twister, seeded as `set.seed` seeds it."""

import collections
import contextlib
import contextvars
import functools
import itertools
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from pyrstats.runtime import kernel
from pyrstats.runtime.jit import register_helper
from pyrstats.runtime.parallel import get_calling_thread
from pyrstats.validation import validate_choice, validate_integer

_STATE_WORD_COUNT, _DISCARDED_WORD_COUNT = 624, 51
_MAX_SEED = 2**31 - 1
_SAMPLE_KINDS = ("Rejection", "Rounding", "default")
WORD_SCALE = 2.0**-32
DRAWS_PER_BLOCK = 8192
MIN_UNIFORM = 0.5 / (2**32 - 1)  # R's uniforms are never 0.
# Below this many draws, interpreting a loop is faster than loading its compiled kernel.
_JIT_DRAW_THRESHOLD = 10_000

# Step k of x -> 69069 x + 1 is a_k x + c_k, modulo 2^32, so seeding needs no loop.
_SEED_MULTIPLIERS = np.cumprod(
    np.full(_DISCARDED_WORD_COUNT + _STATE_WORD_COUNT, 69069, np.uint32), dtype=np.uint32
)
_SEED_INCREMENTS = np.cumsum(np.r_[np.uint32(1), _SEED_MULTIPLIERS[:-1]], dtype=np.uint32)


class Stream:
    """A stream of 32-bit words. Unused words can be pushed back, which allows bulk draws."""

    def __init__(self, *, uses_rounding: bool = False) -> None:
        self.lock = threading.RLock()
        self.uses_rounding = uses_rounding
        self.owner = weakref.ref(threading.current_thread())
        self.fork_indices = itertools.count()
        # The seed, then the index of each fork since. It is empty if there was no seed.
        self._seed_path: tuple[int, ...] = ()
        self._generator = np.random.MT19937()
        self._unused_words = np.empty(0, np.uint64)

    def seed(self, seed: int) -> None:
        key = (_SEED_MULTIPLIERS * np.uint32(seed % 2**32) + _SEED_INCREMENTS)[
            _DISCARDED_WORD_COUNT:
        ]
        state: Any = {"bit_generator": "MT19937", "state": {"key": key, "pos": _STATE_WORD_COUNT}}
        with self.lock:
            self._generator.state = state
            self._unused_words = np.empty(0, np.uint64)
            self._seed_path, self.fork_indices = (seed % 2**32,), itertools.count()

    def reseed_after_fork(self, fork_index: int) -> None:
        """Reseed as an independent stream, determined by the parent's seed and `fork_index`."""
        sequence = np.random.SeedSequence()
        if self._seed_path:
            self._seed_path += (fork_index,)
            sequence = np.random.SeedSequence(self._seed_path[0], spawn_key=self._seed_path[1:])
        # Another thread of the parent may have held the old lock.
        self.lock, self.fork_indices = threading.RLock(), itertools.count()
        self._generator, self._unused_words = np.random.MT19937(sequence), np.empty(0, np.uint64)

    def draw_words(self, count: int) -> np.ndarray:
        with self.lock:
            buffered, self._unused_words = self._unused_words[:count], self._unused_words[count:]
            generated = self._generator.random_raw(count - len(buffered))
        return np.concatenate([buffered, generated]) if len(buffered) else generated

    def push_back(self, words: np.ndarray) -> None:
        with self.lock:
            self._unused_words = np.concatenate([words, self._unused_words])

    def draw_uniforms(self, count: int) -> np.ndarray:
        values = self.draw_words(count).view(np.int64) * WORD_SCALE
        return np.maximum(values, MIN_UNIFORM, out=values)


# The main thread's stream, which threads that never called `set_seed` share.
_main_stream = Stream()
_main_stream.owner = weakref.ref(threading.main_thread())
# Keyed by thread, not by context: notebooks and asyncio tasks change context between calls.
_thread_streams: weakref.WeakKeyDictionary[threading.Thread, Stream] = weakref.WeakKeyDictionary()
# Overrides both within `use_separate_stream`, and on a worker whose callback called `set_seed`.
_context_stream: contextvars.ContextVar[Stream | None] = contextvars.ContextVar(
    "stream", default=None
)
_pending_fork = threading.local()


def get_stream() -> Stream:
    return _context_stream.get() or _get_thread_stream()


def _get_thread_stream() -> Stream:
    return _thread_streams.get(get_calling_thread(), _main_stream)


def _get_owned_stream() -> Stream:
    """Return the current stream, after replacing it if it belongs to another thread."""
    stream, thread = get_stream(), threading.current_thread()
    if stream.owner() is thread:
        return stream
    stream = Stream(uses_rounding=stream.uses_rounding)
    if _context_stream.get() is None and get_calling_thread() is thread:
        _thread_streams[thread] = stream
    else:
        _context_stream.set(stream)
    return stream


def _reserve_fork_indices() -> None:
    streams = {get_stream(), _get_thread_stream(), _main_stream}
    _pending_fork.indices = {stream: next(stream.fork_indices) for stream in streams}


def _reseed_forked_child() -> None:
    global _main_stream
    # The thread that forked is the child's main thread.
    _main_stream = _get_thread_stream()
    _main_stream.owner = weakref.ref(threading.current_thread())
    for stream, fork_index in _pending_fork.indices.items():
        stream.reseed_after_fork(fork_index)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_reserve_fork_indices, after_in_child=_reseed_forked_child)


_draw_counts: collections.Counter[Callable[..., Any]] = collections.Counter()


@functools.cache
def compile_sampler(function: Callable[..., Any], *helpers: Callable[..., Any]) -> Any:
    """Compile `function`. `helpers` are the functions that it calls, directly or indirectly."""
    for helper in helpers:
        _register_helper_once(helper)
    return kernel(function)


@functools.cache
def _register_helper_once(function: Callable[..., Any]) -> None:
    # Reference counting on the word buffer would cost more than a draw.
    register_helper(function, forceinline=True)


def select_implementation(
    function: Callable[..., Any], draw_count: int, *helpers: Callable[..., Any]
) -> Any:
    """Return `function`, compiled once this process has requested enough draws from it."""
    _draw_counts[function] += draw_count
    should_compile = _draw_counts[function] >= _JIT_DRAW_THRESHOLD
    return compile_sampler(function, *helpers) if should_compile else function


def set_seed(seed: int | None, *, sample_kind: str | None = None) -> None:
    """Seed the random stream as R's `set.seed` does.

    Called on a thread other than the main thread, it gives that thread a separate stream. Threads
    that never call it share the main thread's stream. A forked process gets an independent stream.

    Parameters
    ----------
    seed : int or None
        The seed. None seeds the stream from system entropy.
    sample_kind : {"Rejection", "Rounding", "default"}, optional
        The algorithm of `sample`. "Rounding" is that of R before 3.6, which older books used.
        As in R, the setting persists until it is changed; it starts as "Rejection".

    Examples
    --------
    >>> from pyrstats import runif, set_seed
    >>> set_seed(42)
    >>> runif(2).round(4)
    array([0.9148, 0.9371])
    """
    if seed is None:
        seed = int(np.random.default_rng().integers(_MAX_SEED))
    seed = validate_integer("seed", seed, minimum=-_MAX_SEED, maximum=_MAX_SEED)
    if sample_kind is not None:
        sample_kind = validate_choice("sample_kind", sample_kind, _SAMPLE_KINDS)
    stream = _get_owned_stream()
    if sample_kind is not None:
        stream.uses_rounding = sample_kind == "Rounding"
    stream.seed(seed)


@contextlib.contextmanager
def use_separate_stream(seed: int) -> Iterator[None]:
    """Use a new stream seeded with `seed` within the block, then restore the outer stream."""
    stream = Stream(uses_rounding=get_stream().uses_rounding)
    stream.seed(seed)
    token = _context_stream.set(stream)
    try:
        yield
    finally:
        _context_stream.reset(token)
