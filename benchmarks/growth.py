"""Measure glmnet's time and memory when the larger dimension of x grows tenfold."""

import functools
import warnings

from benchmarks.__main__ import measure_min_time
from benchmarks.jobs.glmnet import draw_family_inputs
from benchmarks.memory import measure_peak_bytes
from pyglmnet_port import cv_glmnet, glmnet

JOBS = [
    ("gaussian", 60_000, 150),
    ("gaussian", 3_000, 800),
    ("gaussian", 400, 15_000),
    ("binomial", 15_000, 120),
    ("binomial", 300, 8_000),
    ("poisson", 12_000, 100),
    ("multinomial", 3_000, 60),
]


def measure_costs(family: str, n: int, p: int) -> list[float]:
    inputs = draw_family_inputs(family, n, p)
    calls = [functools.partial(fit, **inputs, family=family) for fit in (glmnet, cv_glmnet)]
    return [*(measure_min_time(call, 0.5)[0] for call in calls), measure_peak_bytes(calls[1])]


def main() -> None:
    warnings.simplefilter("ignore")
    print("| From | Time of the path | Time of CV | Memory of CV |\n|---|--:|--:|--:|")
    for family, n, p in JOBS:
        larger = (10 * n, p) if n > p else (n, 10 * p)
        pairs = zip(measure_costs(family, n, p), measure_costs(family, *larger), strict=True)
        cells = " | ".join(f"{after / before:.1f}x" for before, after in pairs)
        print(f"| {family} {n:,} x {p:,} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
