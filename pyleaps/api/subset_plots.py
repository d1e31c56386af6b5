"""car's `subsets` and faraway's `Cpplot`: a statistic against size, with each model as a label."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import Any, Literal

import numpy as np
import pandas as pd

from pyleaps.results.leaps import Leaps
from pyleaps.results.regsubsets import Regsubsets
from pyrstats.formatting.abbreviation import abbreviate_names
from pyrstats.plotting import escape_label, get_axes, label_axes
from pyrstats.plotting.biplots import draw_labels
from pyrstats.plotting.graphics import LEGEND_LOCATIONS
from pyrstats.results import make_labeled_frame
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import as_float_vector, validate_choice, validate_integer, validate_number

# `Cpplot` omits the models whose Cp exceeds the largest size by this much.
_CP_MARGIN = 1.5


def subsets(
    object: Regsubsets,
    names: Iterable[str] | None = None,
    abbrev: int = 1,
    min_size: int = 1,
    max_size: int | None = None,
    legend: str | Sequence[float] | Literal[False] = "interactive",
    statistic: str = "bic",
    las: int = 0,
    cex_subsets: float = 1,
    *,
    main: str | None = None,
    xlim: VectorLike | None = None,
    ylim: VectorLike | None = None,
    ax: Axes | None = None,
) -> Axes | pd.DataFrame:
    """Plot a statistic of each model against its size, labeled with its variables.

    Parameters
    ----------
    object : Regsubsets
        The result of `regsubsets`.
    names : list of str, optional
        A short name for each of `object.xnames` but the intercept. By default, abbreviations.
    abbrev : int, default 1
        The minimum length of the abbreviations.
    min_size, max_size : int, optional
        The range of sizes to plot. By default, all.
    legend : str, pair of float or False, default "interactive"
        The legend's position: a keyword such as "topright", or the coordinates of its top left
        corner. "interactive" makes it draggable, and False returns it as a table.
    statistic : {"bic", "cp", "adjr2", "rsq", "rss"}, default "bic"
        The statistic to plot.
    las : {0, 1, 2, 3}, default 0
        The tick labels are parallel to their axis, horizontal, perpendicular or vertical.
    cex_subsets : float, default 1
        The relative size of the models' labels.
    main : str, optional
        The title.
    xlim, ylim : pair of float, optional
        The limits of the axes.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes or DataFrame
        The axes of the plot, or with `legend=False` the abbreviations.

    Examples
    --------
    >>> from pyleaps import regsubsets, subsets
    >>> from pyrstats import datasets
    >>> fit = regsubsets("mpg ~ cyl + disp + wt", data=datasets.load("mtcars"))
    >>> [label.get_text() for label in subsets(fit, statistic="cp").texts]
    ['w', 'c-w', 'c-d-w']
    """
    if not isinstance(object, Regsubsets):
        raise TypeError(f"object must be the result of regsubsets; got a {type(object).__name__}")
    statistic = validate_choice("statistic", statistic, ("bic", "cp", "adjr2", "rsq", "rss"))
    variables, abbrev = (
        object.xnames[object.intercept :],
        validate_integer("abbrev", abbrev, minimum=1),
    )
    names = abbreviate_names(variables, abbrev) if names is None else list(map(str, names))
    if len(names) != len(variables):
        raise ValueError(f"names must have {len(variables)} values; got {len(names)}")
    min_size = validate_integer("min_size", min_size, minimum=1, maximum=len(names))
    max_size = validate_integer(
        "max_size", len(names) if max_size is None else max_size, minimum=min_size
    )
    las = validate_integer("las", las, minimum=0, maximum=3)
    font_size = 10 * validate_number("cex_subsets", cex_subsets, minimum=0, exclusive=True)
    legend_options = None if legend is False else _resolve_legend_options(legend)
    sizes, values = (
        object.sizes,
        object.compute_statistics(np.arange(len(object.sizes)), object.nn, warns=False)[statistic],
    )
    rows = np.flatnonzero((sizes >= min_size) & (sizes <= max_size) & np.isfinite(values))
    if not len(rows):
        raise ValueError(
            f"no model with a size from {min_size} to {max_size} has a finite {statistic}"
        )
    labels = ["-".join(compress(names, mask)) for mask in object.masks[rows][:, object.order]]
    ax = get_axes(ax)
    ax.update_datalim([(min_size, values[rows[0]]), (max_size, values[rows[0]])])
    _draw_model_labels(ax, sizes[rows], values[rows], labels, font_size)
    ax.tick_params("x", labelrotation=90 * (las in (2, 3)))
    ax.tick_params("y", labelrotation=90 * (las in (0, 3)))
    label_axes(
        ax, main=main, xlab="Subset Size", ylab=f"Statistic: {statistic}", xlim=xlim, ylim=ylim
    )
    if legend_options is None:
        return make_labeled_frame({"Abbreviation": names}, variables)
    entries = [
        escape_label(f"{name}: {variable}") for name, variable in zip(names, variables, strict=True)
    ]
    handles = ax.plot([], [], linestyle="none") * len(entries)
    ax.legend(
        handles,
        entries,
        handlelength=0,
        bbox_transform=ax.transData if "bbox_to_anchor" in legend_options else None,
        **legend_options,
    )
    return ax


def _resolve_legend_options(legend: Any) -> dict[str, Any]:
    """Convert R's position `legend` to arguments of `Axes.legend`."""
    if np.ndim(legend):
        corner = tuple(as_float_vector("legend", legend, 2))
        return {"loc": "upper left", "bbox_to_anchor": corner, "borderaxespad": 0}
    locations = {"interactive": "best"} | LEGEND_LOCATIONS
    position = validate_choice("legend", legend, locations)
    return {"loc": locations[position], "draggable": position == "interactive"}


def Cpplot(cp: Leaps, *, ax: Axes | None = None) -> Axes:
    """Plot Cp against the number of coefficients p, with the line Cp = p.

    A model's label is its column numbers, from 1. As in R, models are omitted if their Cp exceeds
    the largest p by 1.5 or more.

    Parameters
    ----------
    cp : Leaps
        The result of `leaps` with `method="Cp"`.
    ax : Axes, optional
        The axes to draw on.

    Returns
    -------
    Axes
        The axes of the plot.

    Examples
    --------
    >>> from pyleaps import Cpplot, leaps
    >>> from pyrstats import datasets
    >>> cars = datasets.load("mtcars")
    >>> fit = leaps(cars[["cyl", "disp", "wt"]], cars["mpg"])
    >>> [label.get_text() for label in Cpplot(fit).texts]
    ['13', '123']
    """
    if not isinstance(cp, Leaps):
        raise TypeError(f"cp must be the result of leaps; got a {type(cp).__name__}")
    if cp.method != "Cp":
        raise ValueError(f"cp must come from leaps(method='Cp'); got method={cp.method!r}")
    sizes = cp.size.to_numpy()
    if not (is_shown := cp.values < sizes.max() + _CP_MARGIN).any():
        raise ValueError(f"no model has a Cp below {sizes.max() + _CP_MARGIN}")
    labels = ["".join(map(str, np.flatnonzero(mask) + 1)) for mask in cp.masks[is_shown]]
    ax = get_axes(ax)
    _draw_model_labels(ax, sizes[is_shown], cp.values[is_shown], labels, 10)
    # Fixed limits keep the line's anchor point from extending the axes.
    label_axes(ax, xlab="p", ylab="Cp", xlim=ax.get_xlim(), ylim=ax.get_ylim())
    ax.axline((0, 0), slope=1, color="black", linewidth=1)
    return ax


def _draw_model_labels(
    ax: Axes, sizes: np.ndarray, values: np.ndarray, labels: list[str], font_size: float
) -> None:
    coordinates = np.column_stack([sizes, values])
    draw_labels(ax, coordinates, labels, "black", font_size)
    ax.update_datalim(coordinates)
    ax.margins(x=0.1)
    ax.autoscale_view()
    ax.locator_params(axis="x", integer=True)
