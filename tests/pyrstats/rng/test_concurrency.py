"""The random stream on threads, in changing contexts and in forked processes."""

import asyncio
import contextvars
import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pyrstats import rnorm, sample, set_seed
from pyrstats.rng import stream
from pyrstats.runtime import parallel_map, run_interruptibly, thread_budget

TIMEOUT = 60
requires_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


def draw_values():
    return tuple(rnorm(3))


def draw_with_seed(seed, barrier=None):
    set_seed(seed)
    if barrier is not None:
        barrier.wait(TIMEOUT)
    return draw_values()


def call_on_thread(function):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(function).result()


def call_in_fork(function):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: sender.send(function()), daemon=False)
    process.start()
    try:
        assert receiver.poll(TIMEOUT)
        return receiver.recv()
    finally:
        process.kill()
        process.join()


def test_each_thread_draws_from_its_own_seed():
    expected = [draw_with_seed(seed) for seed in range(5)]
    barrier = threading.Barrier(4)
    set_seed(4)
    with ThreadPoolExecutor(4) as pool:
        actual = list(pool.map(lambda seed: draw_with_seed(seed, barrier), range(4)))
    assert [*actual, draw_values()] == expected


def test_a_thread_without_a_seed_continues_the_main_stream():
    expected = [draw_with_seed(1), draw_values()]
    set_seed(1)
    assert [call_on_thread(draw_values), draw_values()] == expected


def test_a_thread_inherits_sample_kind_and_does_not_change_it():
    def sample_with_seed(**arguments):
        set_seed(1, **arguments)
        return sample(range(100), 5).tolist()

    expected = sample_with_seed(sample_kind="Rounding")
    assert call_on_thread(sample_with_seed) == expected
    assert call_on_thread(lambda: sample_with_seed(sample_kind="Rejection")) != expected
    assert sample_with_seed() == expected


@pytest.mark.parametrize("call", [lambda function: function(), call_on_thread])
def test_a_seed_persists_across_contexts_as_in_notebook_cells(call):
    async def draw_in_task():
        return draw_values()

    def run_cells():
        contextvars.Context().run(set_seed, 1)
        return [contextvars.Context().run(draw_values), asyncio.run(draw_in_task())]

    expected = [draw_with_seed(1), draw_values()]
    set_seed(2)
    assert call(run_cells) == expected


def test_workers_draw_from_the_stream_of_the_calling_thread():
    def draw_on_worker():
        set_seed(1)
        return [run_interruptibly(draw_values), draw_values()]

    expected = [draw_with_seed(1), draw_values()]
    assert call_on_thread(draw_on_worker) == expected


def test_a_seed_in_a_callback_ends_with_the_call():
    expected = [draw_with_seed(seed) for seed in range(4)]
    barrier = threading.Barrier(3)
    set_seed(3)
    with thread_budget(3):
        actual = parallel_map(lambda seed: draw_with_seed(seed, barrier), range(3))
    assert [*actual, run_interruptibly(draw_values)] == expected


@requires_fork
@pytest.mark.parametrize("call", [lambda function: function(), call_on_thread])
def test_forks_of_a_seeded_parent_are_distinct_and_reproducible(call):
    def draw_in_forks(seed):
        set_seed(seed)
        children = [call_in_fork(draw_values) for _ in range(2)]
        return [*children, call_in_fork(lambda: call_in_fork(draw_values)), draw_values()]

    first, repeated, other = (call(lambda seed=seed: draw_in_forks(seed)) for seed in (1, 1, 2))
    assert first == repeated
    assert len({*first, *other}) == 8
    assert first[-1] == draw_with_seed(1)
    assert call_in_fork(lambda: draw_with_seed(1)) == first[-1]


@requires_fork
def test_forks_of_an_unseeded_parent_are_distinct(monkeypatch):
    monkeypatch.setattr(stream, "_main_stream", stream.Stream())
    assert len({*(call_in_fork(draw_values) for _ in range(3)), draw_values()}) == 4


@requires_fork
def test_a_fork_can_draw_while_another_thread_holds_the_stream_lock():
    with stream.get_stream().lock:
        assert len(call_on_thread(lambda: call_in_fork(draw_values))) == 3
