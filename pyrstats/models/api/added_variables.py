"""Added-variable plots, as in R's car package."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_row_labels
from pyrstats.linalg.least_squares import RANK_TOLERANCE, factorize_design, solve_least_squares
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.selection.scope import Scope, resolve_model_labels, resolve_terms
from pyrstats.models.plotting.added_variables import draw_fitted_line, draw_points, label_points
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.irls import fit_glm
from pyrstats.plotting.graphics import create_grid, escape_label, get_axes, label_axes
from pyrstats.results import make_labeled_matrix
from pyrstats.runtime import thread_budget
from pyrstats.typing import Axes, VectorLike
from pyrstats.validation import suggest_name, validate_bool, validate_choice, validate_integer


def _compute_points(fit: Model, index: int, type: str) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the residuals of column `index` and of the response on the others, and the weights."""
    rows, mask = fit.fitted_rows, fit.solution.independent_mask
    inverse, weights = fit.solution.inverse, fit.working_weights
    if type == "Weisberg":
        weights, x = rows.weights, fit.model_matrix().to_numpy()[:, mask]
        factor = factorize_design(x, rows.y, weights, False)
        inverse = np.zeros_like(inverse)
        inverse[mask] = solve_least_squares(factor, RANK_TOLERANCE).inverse
    # Column j of X (X'WX)^-1 is proportional to the residual of column j on the others.
    slopes = inverse @ inverse[index] / (inverse[index] @ inverse[index])
    intercept_count = int(fit.columns.intercept)
    horizontal = rows.x @ slopes[intercept_count:] + slopes[:intercept_count].sum()
    if isinstance(fit, Glm):
        others = np.flatnonzero(mask & (np.arange(len(mask)) != index))
        mu = fit.family.linkinv(fit_glm(fit.problem.with_columns(others)).eta)
        vertical = (rows.y - mu) * np.sqrt(fit.problem.response.weights / fit.family.variance(mu))
    else:
        vertical = rows.y - fit.fitted().dropna().to_numpy() + fit.estimates[index] * horizontal
    return np.column_stack([horizontal, vertical]), weights


def avPlot(
    model: Model,
    variable: str,
    id: bool = True,
    col: VectorLike = "black",
    col_lines: int | str = "blue",
    xlab: str | None = None,
    ylab: str | None = None,
    pch: int | str = 1,
    lwd: float = 2,
    cex: float = 1,
    pt_wts: bool = False,
    main: str | None = None,
    grid: bool = True,
    *,
    type: str = "Wang",
    ax: Axes | None = None,
) -> pd.DataFrame:
    """Plot the response against one regressor, both adjusted for the other regressors.

    Parameters
    ----------
    model : Lm or Glm
        The fitted model.
    variable : str
        The name of a coefficient.
    id : bool, default True
        Whether to label the two largest residuals and the two most extreme horizontal values.
    col : color or list of colors, default "black"
        The colors of the points.
    col_lines : color, default "blue"
        The color of the line, whose slope for an lm is the coefficient.
    xlab, ylab : str, optional
        The axis labels.
    pch : int or str, default 1
        R's plotting symbol.
    lwd : float, default 2
        The relative width of the line.
    cex : float, default 1
        The relative size of the points.
    pt_wts : bool, default False
        Whether the areas of the points are proportional to the weights.
    main : str, optional
        The title.
    grid : bool, default True
        Whether to draw grid lines.
    type : {"Wang", "Weisberg"}, default "Wang"
        For a glm, whether the regressor is adjusted with the working or the prior weights.
    ax : Axes, optional
        The axes to draw on. By default, those of a new figure.

    Returns
    -------
    DataFrame
        The coordinates of the points, as in R.

    Examples
    --------
    >>> from pyrstats import avPlot, datasets, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> avPlot(fit, "wt").columns.tolist()
    ['wt', 'mpg']
    """
    fit, type = validate_model("avPlot", model), validate_choice("type", type, ("Wang", "Weisberg"))
    id, pt_wts, grid = map(validate_bool, ("id", "pt_wts", "grid"), (id, pt_wts, grid), strict=True)
    names, response = fit.columns.names, fit.columns.response
    if variable not in names:
        hint = suggest_name(variable, names)
        raise ValueError(f"variable {variable!r} is not a column of the model matrix.{hint}")
    index, row_index = names.index(variable), fit.fitted_rows.labels.index
    if not fit.solution.independent_mask[index]:
        raise ValueError(f"the coefficient of {variable} is aliased")
    with thread_budget():
        points, weights = _compute_points(fit, index, type)
    if np.ptp(points[:, 0]) == 0:
        raise ValueError(f"{variable} is constant after the adjustment for the other regressors")
    ax, areas = get_axes(ax), weights / weights.mean() if pt_wts and weights is not None else 1
    draw_points(ax, points, col, pch, cex, areas)
    draw_fitted_line(ax, points, weights, col_lines, lwd)
    if id:
        horizontal = points[:, 0]
        criteria = fit.compute_weighted_residuals("pearson"), horizontal - horizontal.mean()
        rows = np.unique([np.argsort(-np.abs(values), kind="stable")[:2] for values in criteria])
        center = (horizontal.min() + horizontal.max()) / 2
        label_points(ax, points[rows], format_row_labels(row_index[rows]), center)
    if grid:
        ax.grid(color="lightgray")
        ax.set_axisbelow(True)
    label_axes(
        ax,
        main=f"Added-Variable Plot: {variable}" if main is None else main,
        xlab=f"{variable} | others" if xlab is None else xlab,
        ylab=f"{response}  | others" if ylab is None else ylab,
    )
    return make_labeled_matrix(points, row_index, [variable, response])


def avPlots(
    model: Model,
    terms: Scope = "~ .",
    intercept: bool = False,
    layout: Sequence[int] | None = None,
    *,
    main: str | None = None,
    **options: Any,
) -> dict[str, pd.DataFrame]:
    """Draw the added-variable plot of each regressor in a new figure.

    Parameters
    ----------
    model : Lm or Glm
        The fitted model.
    terms : str or list of str, default "~ ."
        The terms to plot: their labels, or a formula such as `"~ . - x"`.
    intercept : bool, default False
        Whether to include the intercept.
    layout : pair of int, optional
        The numbers of rows and columns of panels.
    main : str, optional
        The title of the figure.
    **options
        Arguments of `avPlot`.

    Returns
    -------
    dict of DataFrame
        The coordinates of the points, by the name of each coefficient that is not aliased.

    Examples
    --------
    >>> from pyrstats import avPlots, datasets, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> list(avPlots(fit))
    ['wt', 'hp']
    """
    fit = validate_model("avPlots", model)
    indices = [0] * (validate_bool("intercept", intercept) and fit.columns.intercept)
    for label in resolve_model_labels(resolve_terms(terms, fit), fit, "terms"):
        indices += fit.columns.blocks[label].tolist()
    names = [fit.columns.names[j] for j in indices if fit.solution.independent_mask[j]]
    if not names:
        raise ValueError(f"terms={terms!r} selects no regressor")
    row_count, column_count = _resolve_layout(layout, len(names))
    size = max(6.4, 3.2 * column_count), max(4.8, 2.6 * row_count)
    figure, axes = create_grid(row_count, column_count, figsize=size)
    for unused in axes.flat[len(names) :]:
        unused.remove()
    default_title = "Added-Variable Plots" if len(names) > 1 else f"Added-Variable Plot: {names[0]}"
    figure.suptitle(escape_label(default_title if main is None else main))
    panels = zip(names, axes.flat, strict=False)
    return {name: avPlot(fit, name, main="", ax=ax, **options) for name, ax in panels}


def _resolve_layout(layout: Any, panel_count: int) -> tuple[int, int]:
    if layout is None:
        column_count = min(panel_count, 2 if panel_count <= 6 else 3)
        return math.ceil(panel_count / column_count), column_count
    if np.shape(layout) != (2,):
        raise ValueError(f"layout must be the numbers of rows and columns; got {layout!r}")
    row_count, column_count = (validate_integer("layout", count, minimum=1) for count in layout)
    if row_count * column_count < panel_count:
        raise ValueError(f"layout={layout!r} has fewer than the {panel_count} panels required")
    return row_count, column_count
