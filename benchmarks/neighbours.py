"""Time glmnet and R on random perturbations of the cases that have a speed target."""

import argparse
import sys
import warnings

import numpy as np

from benchmarks.__main__ import HEADER, measure_job
from benchmarks.jobs.glmnet import CASES, build_path_and_cv_jobs
from tests.support.live_r import LiveR


def draw_neighbor_jobs(case, random):
    """Scale each dimension of `case` by a random factor within 1.5, at the same density."""
    label, family, n, p, targets = case.args
    rows, columns = (round(dimension * 1.5 ** random.uniform(-1, 1)) for dimension in (n, p))
    options = dict(case.keywords)
    if "entries" in options:
        options["entries"] = options["entries"] * rows * columns // (n * p)
    data_options = {
        "seed": int(random.integers(2**31)),
        "correlation": random.uniform(0.3, 0.6),
        "active": int(random.integers(5, 31)),
    }
    return build_path_and_cv_jobs(
        label, family, rows, columns, targets, data_options=data_options, **options
    )


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.neighbours", description=__doc__)
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.set_defaults(budget=0.3, rivals=False)
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    print(HEADER)
    random, all_correct = np.random.default_rng(options.seed), True
    with LiveR() as r:
        for job in (job for case in CASES for job in draw_neighbor_jobs(case, random)):
            row, is_correct = measure_job(job.name, job, r, options)
            print(row, flush=True)
            all_correct &= is_correct
    return 0 if all_correct else 1


if __name__ == "__main__":
    sys.exit(main())
