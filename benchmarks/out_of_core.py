"""10-fold `cv_glmnet` on Parquet files, with two workers of 1.5 GB, compared with computing X'X.

python -m benchmarks.out_of_core [--rows 20000000] [--output-directory PATH]

The files take 410 bytes per row, and are temporary unless `--output-directory` is set.
"""

import argparse
import contextlib
import functools
import shutil
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster

from pyglmnet_port import cv_glmnet
from pyrstats import set_seed
from tests.support.synthetic import draw_correlated_columns

COLUMN_COUNT, ROWS_PER_FILE, NOISE_SD = 50, 100_000, 2.0
SLOPES = np.where(np.arange(COLUMN_COUNT) % 5 == 0, 1.0, 0.0)
MAX_TIME_RATIO = 2.0


def write_file(path: Path, file_index: int) -> None:
    random = np.random.default_rng(file_index)
    x = draw_correlated_columns(random, ROWS_PER_FILE, COLUMN_COUNT, 0.5)
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(COLUMN_COUNT)])
    frame["y"] = x @ SLOPES + NOISE_SD * random.standard_normal(ROWS_PER_FILE)
    frame.to_parquet(path, index=False, use_dictionary=False)


def write_files(output_directory: Path, file_count: int) -> list[str]:
    paths = [output_directory / f"part-{file_index:05}.parquet" for file_index in range(file_count)]
    missing = [(path, file_index) for file_index, path in enumerate(paths) if not path.exists()]
    required_bytes = len(missing) * ROWS_PER_FILE * (COLUMN_COUNT + 1) * 8
    if required_bytes > (free_bytes := shutil.disk_usage(output_directory).free):
        raise SystemExit(
            f"the files need {required_bytes / 1e9:.1f} GB; "
            f"{output_directory} has {free_bytes / 1e9:.1f}"
        )
    dask.compute(*(dask.delayed(write_file)(*task) for task in missing))
    return list(map(str, paths))


def compute_gram(block: pd.DataFrame) -> np.ndarray:
    x = block.to_numpy()
    return x.T @ x


def read_and_multiply(paths: list[str]) -> np.ndarray:
    products = map(dask.delayed(compute_gram), dd.read_parquet(paths).to_delayed())
    return dask.delayed(sum)(list(products)).compute()


def cross_validate(paths: list[str]) -> Any:
    set_seed(1)
    return cv_glmnet("y ~ .", data=dd.read_parquet(paths), nfolds=10)


def measure_min_time(call: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """Return the minimum time of `repeats` calls, and the result."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


@contextlib.contextmanager
def monitor_worker_memory(cluster: LocalCluster) -> Iterator[list[int]]:
    """Yield a growing list of the resident bytes that workers report to the scheduler."""
    samples, stop_event = [0], threading.Event()

    def poll_memory() -> None:
        while not stop_event.wait(0.2):
            samples.extend(w.metrics["memory"] for w in list(cluster.scheduler.workers.values()))

    threading.Thread(target=poll_memory, daemon=True).start()
    try:
        yield samples
    finally:
        stop_event.set()


def report_timings(paths: list[str], repeats: int) -> None:
    baseline, _ = measure_min_time(functools.partial(read_and_multiply, paths), repeats)
    seconds, cv = measure_min_time(functools.partial(cross_validate, paths), repeats)
    row_count = len(paths) * ROWS_PER_FILE
    assert cv.glmnet_fit.nobs == row_count
    assert np.abs(cv.coef(s="lambda.min").to_numpy()[1:] - SLOPES).max() < 0.05
    assert abs(cv.cvm.min() / NOISE_SD**2 - 1) < 0.02
    print(
        f"{row_count:>11,} rows: cv_glmnet {seconds:.2f} s "
        f"({seconds / row_count * 1e6:.2f} s a million), "
        f"reading and X'X {baseline:.2f} s, "
        f"ratio {seconds / baseline:.2f} (at most {MAX_TIME_RATIO:g})"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=20_000_000)
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--output-directory", type=Path, help="store and reuse the files here")
    parser.add_argument("--write-only", action="store_true", help="write the files, time nothing")
    options = parser.parse_args()
    max_file_count = max(options.rows // ROWS_PER_FILE, 1)
    network_options = {"host": "127.0.0.1", "dashboard_address": None}
    with (
        tempfile.TemporaryDirectory() as temporary,
        LocalCluster(
            n_workers=2, threads_per_worker=1, memory_limit="1.5GB", **network_options
        ) as cluster,
        Client(cluster),
    ):
        output_directory = options.output_directory or Path(temporary)
        output_directory.mkdir(parents=True, exist_ok=True)
        paths = write_files(output_directory, max_file_count)
        read_and_multiply(paths[:4])
        cross_validate(paths[:4])
        if options.write_only:
            return
        with monitor_worker_memory(cluster) as samples:
            for file_count in sorted(
                {max(max_file_count // 4, 1), max(max_file_count // 2, 1), max_file_count}
            ):
                report_timings(paths[:file_count], options.repeats)
        print(f"largest worker: {max(samples) / 1e9:.2f} GB of 1.5")


if __name__ == "__main__":
    main()
