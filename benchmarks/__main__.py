"""Time each job in Python, R and any installed rival, check the results, and print a table."""

import argparse
import importlib
import importlib.util
import pkgutil
import re
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from types import SimpleNamespace
from typing import Any

from benchmarks import jobs
from benchmarks.job import Job, Rival
from pyrstats import set_seed
from tests.support.agreement import measure_disagreement
from tests.support.live_r import LiveR

HEADER = (
    "| Job | R | pyrstats | R / pyrstats | Target | Error | Rival / pyrstats |\n"
    "|---|--:|--:|--:|--:|--:|---|"
)


def measure_min_time(
    call: Callable[[], Any], budget: float, min_repeats: int = 2
) -> tuple[float, Any]:
    """Return the minimum time, which excludes compilation, and the result of `call`."""
    times: list[float] = []
    while len(times) < min_repeats or (sum(times[1:]) < budget and len(times) < 200):
        set_seed(1)
        start = time.perf_counter()
        result = call()
        times.append(time.perf_counter() - start)
    return min(times), result


def format_duration(seconds: float) -> str:
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{seconds * 1000:.3g} ms"


def format_ratio(value: float) -> str:
    return f"{value:.0f}x" if value >= 20 else f"{value:.1f}x" if value >= 2 else f"{value:.2f}x"


def measure_rival(rival: Rival, inputs: Any, result: Any, seconds: float, budget: float) -> str:
    rival_seconds, rival_result = measure_min_time(rival.prepare(inputs, result), budget)
    suffix = "" if rival.is_accurate(inputs, result, rival_result) else " (less accurate)"
    return f"{rival.name} {format_ratio(rival_seconds / seconds)}{suffix}"


def measure_job(name: str, job: Job, r: LiveR, options: argparse.Namespace) -> tuple[str, bool]:
    """Return the table row of `job`, and whether its result is correct."""
    variables = job.inputs()
    inputs = SimpleNamespace(**variables)
    set_seed(1)
    job.setup(inputs)
    seconds, result = measure_min_time(lambda: job.run(inputs), options.budget)
    cells = ["", format_duration(seconds), "", "", ""]
    if job.r is None:
        is_correct = bool(job.get_actual(result))
    else:
        r.assign(variables)
        r.run(f"set.seed(1); {job.r_setup}\nNULL")
        r_seconds = r.time(job.r, options.budget)
        error, _ = measure_disagreement(job.get_actual(result), r.run(job.r_expected))
        is_correct = error <= job.tolerance
        target = f"{job.target:g}x" if job.target else ""
        target += " missed" if job.target and r_seconds / seconds < job.target else ""
        cells = [
            format_duration(r_seconds),
            cells[1],
            format_ratio(r_seconds / seconds),
            target,
            f"{error:.0e}",
        ]
    cells[-1] += "" if is_correct else " WRONG"
    rivals = [
        measure_rival(rival, inputs, result, seconds, options.budget)
        for rival in job.rivals
        if options.rivals and importlib.util.find_spec(rival.module)
    ]
    return f"| {' | '.join([name, *cells, ', '.join(rivals)])} |", is_correct


def find_jobs(pattern: str) -> Iterator[tuple[str, Job]]:
    for module in pkgutil.iter_modules(jobs.__path__):
        for job in importlib.import_module(f"{jobs.__name__}.{module.name}").JOBS:
            if re.search(pattern, name := f"{module.name}: {job.name}"):
                yield name, job


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for jobs")
    parser.add_argument("--budget", type=float, default=0.5, help="seconds of repeats per timing")
    parser.add_argument("--rivals", action="store_true", help="time the jobs that have rivals")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(HEADER)
    all_correct = True
    with LiveR() as r:
        for name, job in find_jobs(options.pattern):
            if options.rivals and not job.rivals:
                continue
            row, is_correct = measure_job(name, job, r, options)
            print(row, flush=True)
            all_correct &= is_correct
    return 0 if all_correct else 1


if __name__ == "__main__":
    sys.exit(main())
