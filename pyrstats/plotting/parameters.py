"""R's graphical arguments, and the curves, points and panels that the plots share."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, TypedDict, cast

import numpy as np
import pandas as pd

from pyrstats.plotting.graphics import (
    convert_colors,
    convert_line_style,
    convert_marker,
    create_grid,
    escape_label,
    label_axes,
    recycle_values,
)
from pyrstats.typing import Axes, Figure, VectorLike
from pyrstats.validation import (
    fill_masked,
    get_shared_index,
    suggest_name,
    validate_choice,
    validate_integer,
    validate_number,
)

_MAX_PANEL_COUNT = 144
_MAX_TICK_COUNT = 25


class GraphicalOptions(TypedDict, total=False):
    """R's graphical arguments, for use as `**options: Unpack[GraphicalOptions]`."""

    ax: Axes | Sequence[Axes] | np.ndarray | None
    main: str | Sequence[str] | None
    xlab: str | None
    ylab: str | None
    xlim: VectorLike | None
    ylim: VectorLike | None
    asp: float | None
    type: str | None
    col: VectorLike | None
    pch: VectorLike | None
    cex: VectorLike
    lty: VectorLike | None
    lwd: VectorLike


@dataclass(frozen=True)
class GraphicalParameters:
    """The values of `GraphicalOptions`. None selects the plot's default.

    `col`, `pch`, `cex`, `lty` and `lwd` are recycled.
    """

    ax: Any = None
    main: Any = None
    xlab: Any = None
    ylab: Any = None
    xlim: Any = None
    ylim: Any = None
    asp: float | None = None
    type: str | None = None
    col: Any = None
    pch: Any = None
    cex: Any = 1.0
    lty: Any = None
    lwd: Any = 1.0

    @staticmethod
    def from_options(options: Mapping[str, Any]) -> GraphicalParameters:
        """Build the parameters from keyword `options`, rejecting unknown names."""
        valid_names = [field.name for field in fields(GraphicalParameters)]
        for name in options.keys() - valid_names:
            raise TypeError(
                f"unknown argument {name!r}; the graphical arguments are {', '.join(valid_names)}."
                + suggest_name(name, valid_names)
            )
        return GraphicalParameters(**{name: fill_masked(value) for name, value in options.items()})

    def validate_row_index(self, index: pd.Index | None, labels: Any = None) -> None:
        """Raise if `labels` or a per-point style is a Series whose index differs from `index`."""
        styles = {
            name: value
            for name, value in (("col", self.col), ("pch", self.pch), ("cex", self.cex))
            if isinstance(value, pd.Series) and (index is None or len(value) == len(index))
        }
        points = None if index is None else pd.DataFrame(index=index)
        get_shared_index(points=points, labels=labels, **styles)

    def get_panels(
        self, panel_count: int, row_count: int | None = None, column_count: int | None = None
    ) -> list[Axes]:
        """Return `panel_count` Axes from `ax`, or from a new grid if `ax` is None."""
        if self.ax is not None:
            axes = list(np.ravel(self.ax))
            if len(axes) < panel_count:
                raise ValueError(f"this plot has {panel_count} panels, but ax has {len(axes)} Axes")
            return axes[:panel_count]
        row_count, column_count = _compute_grid_shape(panel_count, row_count, column_count)
        size = (
            {"figsize": (min(3.4 * column_count, 14), min(3 * row_count, 12))}
            if panel_count > 1
            else {}
        )
        figure, grid = create_grid(row_count, column_count, **size)
        for unused in grid.flat[panel_count:]:
            figure.delaxes(unused)
        return list(grid.flat[:panel_count])

    def configure_axes(self, ax: Axes, main: Any, xlab: Any, ylab: Any, panel: int = 0) -> None:
        """Set the titles, limits and aspect ratio. `main`, `xlab` and `ylab` are defaults.

        If `self.main` is a list, `panel` selects its element.
        """
        label_axes(
            ax,
            main=main if self.main is None else recycle_values(self.main, panel + 1)[panel],
            xlab=xlab if self.xlab is None else self.xlab,
            ylab=ylab if self.ylab is None else self.ylab,
            xlim=self.xlim,
            ylim=self.ylim,
        )
        if self.asp is not None:
            has_auto_limits = self.xlim is None and self.ylim is None
            ratio = validate_number("asp", self.asp, minimum=0, exclusive=True)
            ax.set_aspect(ratio, "datalim" if has_auto_limits else "box")

    def draw_curves(
        self, ax: Axes, x: np.ndarray, curves: np.ndarray, plot_type: str = "l"
    ) -> list[Any]:
        """Draw each row of `curves` against `x`, cycling through styles as R's `matplot` does."""
        plot_type, count = (
            validate_choice("type", self.type or plot_type, list("lpbohn")),
            len(curves),
        )
        styles = zip(
            convert_colors(self.col, count),
            recycle_values(range(1, 6) if self.lty is None else self.lty, count),
            recycle_values(self.lwd, count),
            recycle_values(range(1, 26) if self.pch is None else self.pch, count),
            recycle_values(self.cex, count),
            strict=True,
        )
        handles: list[Any] = []
        for y, (color, lty, lwd, pch, cex) in zip(curves, styles, strict=True):
            line = {"color": color, "linewidth": validate_number("lwd", lwd, minimum=0)}
            if plot_type == "h":
                handles.append(ax.vlines(x, 0, y, linestyle=convert_line_style(lty), **line))
                continue
            marker = convert_marker(pch, cex) if plot_type in "pbo" else {}
            line_style = convert_line_style(lty) if plot_type in "lbo" else "none"
            handles += ax.plot(x, y, linestyle=line_style, **line, **marker)
        return handles

    def draw_points(
        self, ax: Axes, x: np.ndarray, y: np.ndarray, labels: Sequence[str] | None, col: Any = 1
    ) -> None:
        """Draw a symbol, or one of `labels`, at each point. Styles may differ by point."""
        plot_type = validate_choice("type", self.type or "p", list("plbon"))
        col = col if self.col is None else self.col
        if plot_type in "lbo":
            line_style = convert_line_style(1 if self.lty is None else self.lty)
            ax.plot(x, y, color=convert_colors(col, 1)[0], linestyle=line_style, linewidth=self.lwd)
        if labels is None and plot_type == "l":
            return
        if labels is not None or plot_type == "n":
            self._draw_labels(ax, x, y, labels or (), col)
        else:
            self._draw_markers(ax, x, y, col)

    def _draw_labels(
        self, ax: Axes, x: np.ndarray, y: np.ndarray, labels: Sequence[str], col: Any
    ) -> None:
        ax.plot(x, y, linestyle="none")
        ax.margins(0.08)
        colors, sizes = convert_colors(col, len(x)), recycle_values(self.cex, len(x))
        for i, label in enumerate(labels):
            style = {"color": colors[i], "fontsize": 9 * sizes[i], "clip_on": True}
            ax.text(x[i], y[i], escape_label(label), ha="center", va="center", **style)

    def _draw_markers(self, ax: Axes, x: np.ndarray, y: np.ndarray, col: Any) -> None:
        """Draw the points with one `Axes.plot` call per distinct style."""
        pch = 1 if self.pch is None else self.pch
        count = 1 if all(map(np.isscalar, (col, pch, self.cex))) else len(x)
        colors = [c if isinstance(c, str) else tuple(c) for c in convert_colors(col, count)]
        styles = zip(
            colors, recycle_values(pch, count), recycle_values(self.cex, count), strict=True
        )
        rows_by_style: dict[tuple[Any, ...], list[int]] = {}
        for row, style in enumerate(styles):
            rows_by_style.setdefault(style, []).append(row)
        for (color, symbol, size), style_rows in rows_by_style.items():
            rows = style_rows if len(rows_by_style) > 1 else slice(None)
            ax.plot(x[rows], y[rows], linestyle="none", color=color, **convert_marker(symbol, size))


def get_axes_or_figure(panels: Sequence[Axes]) -> Axes | Figure:
    """Return the only Axes of `panels`, or their Figure if there are several."""
    return panels[0] if len(panels) == 1 else cast("Figure", panels[0].figure)


def get_row_numbers(labels: Sequence[str]) -> np.ndarray:
    """Return `labels` as integers if all of them are integers, and otherwise positions from 0."""
    if all(re.fullmatch(r"-?[0-9]{1,18}", label) for label in labels):
        return np.array(list(map(int, labels)), dtype=np.int64)
    return np.arange(len(labels))


def resolve_point_labels(labels: Any, names: Sequence[str]) -> list[str] | None:
    """Return one label per point. `labels` is "names", "numbers", a vector or None."""
    if labels is None:
        return None
    if isinstance(labels, str):
        is_named = validate_choice("labels", labels, ("names", "numbers")) == "names"
        return list(names) if is_named else list(map(str, get_row_numbers(names).tolist()))
    if len(labels) != len(names):
        raise ValueError(f"labels has {len(labels)} values, but {len(names)} are required")
    return [str(label) for label in labels]


def configure_variable_axis(
    ax: Axes, labels: Any, names: Sequence[str], pretty: bool
) -> np.ndarray:
    """Set the x ticks and return the x coordinate of each variable.

    `labels="numbers"` parses numbers, such as wavelengths, from `names`; "names" shows `names`.
    """
    coordinates = np.arange(1.0, len(names) + 1)
    if labels is None:
        return coordinates
    if (
        isinstance(labels, str)
        and validate_choice("labels", labels, ("names", "numbers")) == "numbers"
    ):
        matches = [re.search(r"-?\d+(?:\.\d+)?", name) for name in names]
        if None in matches:
            raise ValueError(f'labels="numbers" finds no number in {names[matches.index(None)]!r}')
        labels = [float(match[0]) for match in matches if match]
    tick_labels = resolve_point_labels(labels, names) or []
    if not isinstance(labels, str) and np.asarray(labels).dtype.kind in "iuf":
        values = np.asarray(labels, float)
        steps = np.diff(values)
        if pretty and ((steps > 0).all() or (steps < 0).all()):
            ax.xaxis.set_inverted(values[0] > values[-1])
            return values
        tick_labels = [f"{value:g}" for value in values]
    step = math.ceil(len(names) / _MAX_TICK_COUNT)
    rotation = 90 * (sum(map(len, tick_labels[::step])) > 50)
    ax.set_xticks(
        coordinates[::step], [escape_label(text) for text in tick_labels[::step]], rotation=rotation
    )
    return coordinates


def _compute_grid_shape(
    panel_count: int, row_count: int | None, column_count: int | None
) -> tuple[int, int]:
    if panel_count > _MAX_PANEL_COUNT:
        raise ValueError(
            f"this plot would have {panel_count} panels; the maximum is {_MAX_PANEL_COUNT}"
        )
    if row_count is not None:
        row_count = validate_integer("nRows", row_count, minimum=1, maximum=_MAX_PANEL_COUNT)
    if column_count is None:
        column_count = math.ceil(panel_count / row_count if row_count else math.sqrt(panel_count))
    column_count = validate_integer("nCols", column_count, minimum=1, maximum=_MAX_PANEL_COUNT)
    if row_count is not None and row_count * column_count < panel_count:
        raise ValueError(
            f"{panel_count} panels do not fit in nRows={row_count} by nCols={column_count}"
        )
    return row_count or math.ceil(panel_count / column_count), column_count
