"""The definition of a benchmark job, and input data shared by the jobs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from tests.support.synthetic import draw_correlated_columns


@dataclass(frozen=True)
class Rival:
    """An alternative implementation of a job, timed if `module` is installed.

    `prepare(inputs, result)` is not timed; it returns the call that is.
    `is_accurate(inputs, result, rival_result)` returns whether the comparison is fair.
    """

    name: str
    module: str
    prepare: Callable[[Any, Any], Callable[[], Any]]
    is_accurate: Callable[[Any, Any, Any], bool]


@dataclass(frozen=True, kw_only=True)
class Job:
    """One call, timed in Python (`run`) and in R (`r`), each time after setting seed 1.

    `inputs()` returns a dict of R variables, which are also attributes of the argument of `run`.
    `r_setup` is not timed, and neither is `setup`, which may add attributes.
    `get_actual(result)` must match `r_expected`, R code in which `result` is R's result.
    If R has no equivalent, omit `r`; `get_actual` must then return whether the result is correct.
    """

    name: str
    inputs: Callable[[], dict[str, Any]]
    run: Callable[[Any], Any]
    get_actual: Callable[[Any], Any]
    r: str | None = None
    r_expected: str = "result"
    r_setup: str = ""
    setup: Callable[[Any], Any] = lambda inputs: None
    target: float | None = None
    tolerance: float = 1e-8
    rivals: Sequence[Rival] = ()


def draw_regression(
    n: int, p: int, *, correlation: float = 0.5, active: int = 10, seed: int = 0
) -> dict[str, Any]:
    """Draw `x`, a unit-variance `signal` of `active` columns, and `y` with noise of SD 0.7."""
    random = np.random.default_rng(seed)
    x = draw_correlated_columns(random, n, p, correlation)
    active_columns = random.choice(p, min(active, p), replace=False)
    signal = x[:, active_columns] @ random.standard_normal(len(active_columns))
    signal /= signal.std() or 1.0
    return {"x": x, "signal": signal, "y": signal + 0.7 * random.standard_normal(n)}


def to_frame_inputs(inputs: dict[str, Any]) -> dict[str, Any]:
    """Convert `x` and `y` to the single input `frame`, for the formula `y ~ .`."""
    x = inputs["x"]
    frame = pd.DataFrame(x, columns=[f"x{j + 1}" for j in range(x.shape[1])])
    return {"frame": frame.assign(y=inputs["y"])}
