"""Reproduce caret's draws from the caller's random stream, so that later draws match R's."""

import contextlib
from collections.abc import Iterator

from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.methods.base import Sample
from pyrstats.rng import runif, sample_int, use_separate_stream

_MAX_INTEGER = 2**31 - 1
_MAX_SEED = 1_000_000
_DRY_RUN_ROWS = 10


@contextlib.contextmanager
def use_resampling_stream() -> Iterator[None]:
    with use_separate_stream(int(sample_int(_MAX_INTEGER, 1)[0]) + 1):
        yield


def draw_fit_seeds(
    control: TrainControl, resample_count: int, fit_count: int
) -> tuple[list[list[int]], int]:
    """Return `fit_count` seeds for each resample, and one seed for the final model."""
    if (explicit_seeds := control.seeds) is not None:
        if (
            len(explicit_seeds) != resample_count + 1
            or any(len(s) < fit_count for s in explicit_seeds[:-1])
            or not explicit_seeds[-1]
        ):
            raise ValueError(
                f"seeds must have {resample_count + 1} entries: {fit_count} seed(s) for each of "
                f"{resample_count} resamples, then one for the final model; "
                f"got {len(explicit_seeds)} entries"
            )
        return explicit_seeds[:-1], explicit_seeds[-1][0]
    if resample_count * fit_count >= _MAX_SEED:
        raise ValueError(
            f"{resample_count:,} resamples of {fit_count:,} fits each "
            f"exceed the limit of {_MAX_SEED:,} fits"
        )
    seeds = sample_int(_MAX_SEED, resample_count * fit_count + 1) + 1
    return seeds[:-1].reshape(resample_count, fit_count).tolist(), int(seeds[-1])


def consume_dry_run_draws(sample: Sample, control: TrainControl) -> None:
    """Consume the random numbers that caret draws to test its summary function on dummy rows."""
    row_count = len(sample.y)
    dry_run_rows = min(row_count, _DRY_RUN_ROWS)
    for _ in ("pred", "obs"):
        sample_int(row_count if sample.classes is None else dry_run_rows, dry_run_rows)
    if control.classProbs:
        runif(dry_run_rows * len(sample.classes or ()))
    for _ in range(1 + (sample.weights is not None)):
        sample_int(row_count, dry_run_rows)
