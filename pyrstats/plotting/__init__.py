"""R's graphical arguments for matplotlib, which is imported on first use."""

from pyrstats.plotting.graphics import (
    convert_color,
    convert_colors,
    convert_line_style,
    convert_marker,
    create_grid,
    draw_legend,
    escape_label,
    get_axes,
    label_axes,
)

__all__ = [
    "convert_color",
    "convert_colors",
    "convert_line_style",
    "convert_marker",
    "create_grid",
    "draw_legend",
    "escape_label",
    "get_axes",
    "label_axes",
]
