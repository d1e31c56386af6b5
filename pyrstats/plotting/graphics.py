"""Conversion of R's `col`, `pch`, `cex`, `lty`, titles and legend positions to matplotlib."""

import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy import matplotlib.pyplot as plt

from pyrstats.typing import Axes, Figure
from pyrstats.validation import validate_choice, validate_integer, validate_number

_PALETTE = ["black", "#DF536B", "#61D04F", "#2297E6", "#28E2E5", "#CD0BBC", "#F5C710", "#9E9E9E"]
_MARKERS = "so^+xDvX*PoHsoss" + "o^Doo" + "osD^v"
_SOLID_MARKERS = range(15, 21)
_LINE_STYLES = {
    "solid": "-",
    "dashed": "--",
    "dotted": ":",
    "dotdash": "-.",
    "longdash": (0, (7, 3)),
    "twodash": (0, (2, 2, 6, 2)),
}
LEGEND_LOCATIONS = {
    "topright": "upper right",
    "topleft": "upper left",
    "bottomright": "lower right",
    "bottomleft": "lower left",
    "top": "upper center",
    "bottom": "lower center",
    "left": "center left",
    "right": "center right",
    "center": "center",
}


def get_axes(ax: Axes | None = None) -> Axes:
    """Return `ax`, or the Axes of a new figure if it is None."""
    return ax if ax is not None else create_grid(1, 1)[1][0, 0]


def create_grid(row_count: int, column_count: int, **options: Any) -> tuple[Figure, np.ndarray]:
    """Create a figure and a 2-D array of its Axes. `options` are passed to `plt.subplots`."""
    return plt.subplots(row_count, column_count, squeeze=False, layout="constrained", **options)


def escape_label(label: Any) -> str:
    """Escape `label` so that matplotlib does not parse it as mathtext."""
    return str(label).replace("$", r"\$")


def convert_color(col: Any) -> Any:
    """Convert an index from 1 into R's palette, a name such as `grey40`, or a matplotlib color."""
    if isinstance(col, numbers.Real):
        number = validate_integer("col", col, minimum=0)
        return _PALETTE[(number - 1) % len(_PALETTE)] if number else "white"
    gray_match = re.fullmatch(r"gr[ae]y(\d+)", col) if isinstance(col, str) else None
    return str(int(gray_match[1]) / 100) if gray_match else col


def convert_colors(col: Any, count: int) -> list[Any]:
    """Recycle `col` to `count` colors. A factor is colored by level, and None gives the palette."""
    colors = [
        convert_color(color) for color in _convert_to_list(range(1, 7) if col is None else col)
    ]
    if not colors:
        raise ValueError("col must have at least one color")
    return recycle_values(colors, count)


def _convert_to_list(values: Any) -> list[Any]:
    """Convert a scalar or vector to a list. A factor gives its level numbers from 1."""
    if isinstance(getattr(values, "dtype", None), pd.CategoricalDtype):
        values = pd.Categorical(values).codes + 1
    return [values] if np.isscalar(values) else list(values)


def recycle_values(values: Any, count: int) -> list[Any]:
    """Repeat a scalar or vector to `count` values, as R does."""
    items = _convert_to_list(values)
    return [items[index % len(items)] for index in range(count)]


def convert_marker(pch: Any = 1, cex: float = 1.0) -> dict[str, Any]:
    """Return the arguments of `Axes.plot` for R's symbol `pch`: 0 to 25, or a character."""
    size = 5 * validate_number("cex", cex, minimum=0)
    if isinstance(pch, str):
        if pch != "." and not (len(pch) == 1 and (pch.isalnum() or pch in "+*-")):
            raise ValueError(f"pch must be a number from 0 to 25 or one character; got {pch!r}")
        return {"marker": "." if pch == "." else rf"$\mathrm{{{pch}}}$", "markersize": size}
    code = validate_integer("pch", pch, minimum=0, maximum=25)
    return {
        "marker": _MARKERS[code],
        "markersize": size * (2 / 3 if code == 20 else 1),
        "fillstyle": "full" if code in _SOLID_MARKERS else "none",
    }


def convert_line_style(lty: Any = 1) -> Any:
    """Return matplotlib's line style for R's `lty`: a number from 1, or a name such as `dashed`."""
    if isinstance(lty, str):
        return _LINE_STYLES[validate_choice("lty", lty, _LINE_STYLES)]
    number = validate_integer("lty", lty, minimum=0)
    return list(_LINE_STYLES.values())[(number - 1) % len(_LINE_STYLES)] if number else "none"


def draw_legend(
    ax: Axes, legendpos: str | None, handles: Sequence[Any], labels: Sequence[Any]
) -> None:
    """Draw a legend at R's position `legendpos`, unless it is None."""
    if legendpos is not None:
        location: Any = LEGEND_LOCATIONS[validate_choice("legendpos", legendpos, LEGEND_LOCATIONS)]
        ax.legend(handles, [escape_label(label) for label in labels], loc=location)


def label_axes(
    ax: Axes,
    *,
    main: Any = None,
    xlab: Any = None,
    ylab: Any = None,
    xlim: Any = None,
    ylim: Any = None,
    **unsupported: Any,
) -> Axes:
    """Set the titles and limits that are not None, escaping the text.

    Plots forward their remaining keywords here, so `unsupported` holds the user's own arguments.
    """
    for name in unsupported:
        raise TypeError(
            f"the argument {name!r} is not supported by this plot; besides its named "
            "parameters, it takes main, xlab, ylab, xlim and ylim"
        )
    texts = {"title": main, "xlabel": xlab, "ylabel": ylab}
    ax.set(**{name: escape_label(text) for name, text in texts.items() if text is not None})
    if xlim is not None:
        ax.set_xlim(*xlim)
    if ylim is not None:
        ax.set_ylim(*ylim)
    return ax
