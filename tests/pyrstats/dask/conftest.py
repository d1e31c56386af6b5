import dask
import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def frame():
    """Numbers, text with a rare level, NAs, weights with zeros, and labels for folds."""
    rng, n = np.random.default_rng(1), 400
    frame = pd.DataFrame(rng.standard_normal((n, 4)), columns=list("abcd"))
    frame["g"] = rng.choice(["b", "C", "d"], n)
    frame.loc[330:345, "g"] = "a"
    frame["k"] = np.repeat([10, 2, 33, 4], n // 4)
    frame["y"] = frame.a - 2 * frame.b + (frame.g == "d") + rng.standard_normal(n)
    frame["z"] = frame.c + rng.standard_normal(n)
    frame["w"] = rng.integers(0, 4, n) / 2
    frame["fold"] = rng.choice(list("pqrst"), n)
    frame["e"] = np.where(rng.random(n) < 0.9, frame.d**2, np.nan)
    frame.loc[100:119, "e"] = np.nan
    return frame


@pytest.fixture
def no_compute():
    def fail_on_compute(*args, **kwargs):
        raise AssertionError("Dask was asked to compute")

    return lambda: dask.config.set(scheduler=fail_on_compute)
