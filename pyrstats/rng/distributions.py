"""R's random numbers from the uniform and normal distributions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pyrstats.rng.normal import NORMAL_HELPERS, convert_to_normal
from pyrstats.rng.stream import DRAWS_PER_BLOCK, get_stream, select_implementation
from pyrstats.typing import VectorLike
from pyrstats.validation import as_float_vector, get_shared_index, validate_number


def resolve_draw_count(n: Any) -> int:
    """Return the number of draws: `n`, or as in R its length if it is a vector."""
    return len(n) if np.ndim(n) else int(validate_number("n", n, minimum=0))


def recycle_parameter(name: str, values: Any, count: int) -> np.ndarray:
    vector = as_float_vector(name, values)
    if not len(vector):
        raise ValueError(f"{name} must have at least one value")
    return np.broadcast_to(vector, count) if len(vector) == 1 else np.resize(vector, count)


def runif(n: VectorLike, min: VectorLike = 0.0, max: VectorLike = 1.0) -> np.ndarray:
    """Draw uniform random numbers, equal to R's after the same seed.

    Parameters
    ----------
    n : int or vector
        The number of draws. For a vector, its length.
    min, max : float or vector, default 0 and 1
        The limits of the interval, recycled to `n` values.

    Returns
    -------
    numpy.ndarray
        The `n` draws.

    Examples
    --------
    >>> from pyrstats import runif, set_seed
    >>> set_seed(1)
    >>> runif(3).round(4)
    array([0.2655, 0.3721, 0.5729])
    """
    count = resolve_draw_count(n)
    get_shared_index(min=min, max=max)
    low, high = recycle_parameter("min", min, count), recycle_parameter("max", max, count)
    if (low > high).any():
        raise ValueError(f"min must not exceed max; got {low[low > high][0]:g}")
    return _draw_scaled(low, high - low, get_stream().draw_uniforms)


def rnorm(n: VectorLike, mean: VectorLike = 0.0, sd: VectorLike = 1.0) -> np.ndarray:
    """Draw normal random numbers, equal to R's after the same seed.

    Parameters
    ----------
    n : int or vector
        The number of draws. For a vector, its length.
    mean : float or vector, default 0
        The mean, recycled to `n` values.
    sd : float or vector, default 1
        The standard deviation, recycled to `n` values.

    Returns
    -------
    numpy.ndarray
        The `n` draws.

    Examples
    --------
    >>> from pyrstats import rnorm, set_seed
    >>> set_seed(1)
    >>> rnorm(3).round(4)
    array([-0.6265,  0.1836, -0.8356])
    """
    count = resolve_draw_count(n)
    get_shared_index(mean=mean, sd=sd)
    scale = recycle_parameter("sd", sd, count)
    if (scale < 0).any():
        raise ValueError(f"sd must not be negative; got {scale.min():g}")
    return _draw_scaled(recycle_parameter("mean", mean, count), scale, _draw_standard_normals)


def _draw_scaled(
    location: np.ndarray, scale: np.ndarray, draw: Callable[[int], np.ndarray]
) -> np.ndarray:
    """Return `location + scale * draw(n)`. As in R, a `scale` of 0 consumes no draw."""
    if scale.all():
        values = draw(len(scale))
    else:
        values = np.zeros(len(scale))
        values[scale > 0] = draw(int(np.count_nonzero(scale)))
    values *= scale
    values += location
    return values


def _draw_standard_normals(count: int) -> np.ndarray:
    values, stream = np.empty(count), get_stream()
    fill = select_implementation(_fill_normals, count, *NORMAL_HELPERS)
    with stream.lock:
        for start in range(0, count, DRAWS_PER_BLOCK):
            block = values[start : start + DRAWS_PER_BLOCK]
            fill(stream.draw_uniforms(2 * len(block)), block)
    return values


def _fill_normals(uniforms: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = convert_to_normal(uniforms[2 * i], uniforms[2 * i + 1])
