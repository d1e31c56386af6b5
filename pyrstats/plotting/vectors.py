"""R's `plot(x, y)` for numeric vectors."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from pyrstats.plotting.parameters import GraphicalOptions, GraphicalParameters
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import fill_masked, get_shared_index, reject_dask


def plot_values(
    x: VectorLike, y: VectorLike | None = None, **options: Unpack[GraphicalOptions]
) -> Axes:
    """Draw `y` against `x`, or `x` alone against its integer index or its positions from 0."""
    parameters = GraphicalParameters.from_options(options)
    parameters.validate_row_index(get_shared_index(x=x, y=y))
    titles: tuple[Any, Any]
    if y is None:
        y_values, titles = _validate_numbers("x", x), ("Index", getattr(x, "name", None))
        x_values = np.arange(float(len(y_values)))
        if isinstance(x, pd.Series) and x.index.dtype.kind in "iu":
            x_values, titles = x.index.to_numpy(float), (x.index.name or "Index", x.name)
    else:
        x_values, y_values = _validate_numbers("x", x), _validate_numbers("y", y)
        titles = getattr(x, "name", None), getattr(y, "name", None)
        if len(x_values) != len(y_values):
            raise ValueError(f"y has {len(y_values)} values, but x has {len(x_values)}")
    (ax,) = parameters.get_panels(1)
    is_empty = not ax.has_data()
    parameters.draw_points(ax, x_values, y_values, None)
    parameters.configure_axes(ax, None, *(titles if is_empty else (None, None)))
    return ax


def _validate_numbers(name: str, values: Any) -> np.ndarray:
    reject_dask(name, values)
    is_factor = isinstance(getattr(values, "dtype", None), pd.CategoricalDtype)
    array = np.atleast_1d(fill_masked(values))
    if is_factor or array.ndim != 1 or array.dtype.kind not in "fiub":
        type_name = "factor" if is_factor else f"{type(values).__name__} of {array.dtype}"
        raise TypeError(f"plot() takes a fit or vectors of numbers, but {name} is a {type_name}")
    return array.astype(float)
