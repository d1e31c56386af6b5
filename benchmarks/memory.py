"""The peak memory that a call allocates on top of its input, as a multiple of the input."""

import functools
import tracemalloc
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from benchmarks.job import draw_regression
from pycaret_port import train, trainControl
from pyglmnet_port import cv_glmnet, glmnet
from pyleaps import cv_regsubsets
from pypls import pcr, plsr
from pyrstats import glm, lm

TALL, NEAR_SQUARE, WIDE = (60_000, 150), (3_000, 800), (400, 15_000)
CALLS: list[tuple[str, list[tuple[int, int]], Callable[[Any, Any], Any]]] = [
    ("glmnet", [TALL, NEAR_SQUARE, WIDE], glmnet),
    ("cv_glmnet", [TALL, NEAR_SQUARE, WIDE], cv_glmnet),
    ("cv_glmnet, 50 folds", [TALL], functools.partial(cv_glmnet, nfolds=50)),
    ("cv_glmnet, binomial", [(15_000, 120), (300, 8_000)],
     lambda x, y: cv_glmnet(x, y > 0, family="binomial")),
    ("cv_regsubsets, forward", [TALL], functools.partial(cv_regsubsets, method="forward")),
    ("pcr, CV", [TALL, NEAR_SQUARE, WIDE], functools.partial(pcr, ncomp=20, validation="CV")),
    ("plsr, CV", [TALL, NEAR_SQUARE, WIDE], functools.partial(plsr, ncomp=20, validation="CV")),
    ("lm", [TALL], lm),
    ("glm", [TALL], lambda x, y: glm(x, y > 0, "binomial")),
    ("train, glmnet", [TALL], lambda x, y: train(x, y, "glmnet", trControl=trainControl("cv"))),
    ("train, lm", [TALL], lambda x, y: train(x, y, "lm", trControl=trainControl("cv"))),
]  # fmt: skip


def measure_peak_bytes(call: Callable[[], Any]) -> int:
    call()  # Warm up, to exclude imports and compilation.
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> None:
    warnings.simplefilter("ignore")
    print("| Call | Shape | C order | Fortran order |\n|---|---|--:|--:|")
    for name, shapes, call in CALLS:
        for n, p in shapes:
            data = draw_regression(n, p)
            cells = []
            for x in (data["x"], np.asfortranarray(data["x"])):
                peak = measure_peak_bytes(functools.partial(call, x, data["y"]))
                cells.append(f"{peak / x.nbytes:.2f}")
            print(f"| {name} | {n:,} x {p:,} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
