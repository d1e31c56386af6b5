"""The plots of a fit's scores, loadings, correlations and coefficients."""

from typing import Any, Unpack

import numpy as np
import pandas as pd

from pypls.plotting.components import draw_correlation_circles, draw_pairs
from pypls.results.base import MvrBase, NewPredictors, validate_fit
from pypls.results.component_tables import append_percentages
from pypls.results.jackknife import compute_jackknife_deviations, compute_standard_errors
from pypls.results.labels import ComponentNumbers, ComponentSelection
from pypls.results.scores import estimate_scores
from pypls.solver.batches import invert_nonzero
from pyrstats.formatting import format_row_labels
from pyrstats.formula.data.column_labels import align_rows
from pyrstats.plotting import convert_color, draw_legend
from pyrstats.plotting.biplots import draw_biplot
from pyrstats.plotting.parameters import (
    GraphicalOptions,
    GraphicalParameters,
    configure_variable_axis,
    get_axes_or_figure,
    get_row_numbers,
    resolve_point_labels,
)
from pyrstats.runtime import limit_blas
from pyrstats.typing import Axes, Figure, VectorLike
from pyrstats.validation import (
    get_shared_index,
    is_dask,
    reject_dask,
    validate_bool,
    validate_choice,
)

# By the argument `which`: the title, and the two fields of the fit to draw.
_BIPLOTS = {
    "x": ("X scores and X loadings", "scores", "loadings"),
    "y": ("Y scores and Y loadings", "Yscores", "Yloadings"),
    "scores": ("X scores and Y scores", "scores", "Yscores"),
    "loadings": ("X loadings and Y loadings", "loadings", "Yloadings"),
}


def scoreplot(
    fit: MvrBase | pd.DataFrame,
    comps: ComponentNumbers = (1, 2),
    labels: VectorLike | None = None,
    *,
    estimate: str | None = None,
    newdata: NewPredictors | None = None,
    **options: Unpack[GraphicalOptions],
) -> Axes | Figure:
    """Draw scores: one component against the row number, two as a scatter plot, more as a grid.

    Parameters
    ----------
    fit : Mvr or DataFrame
        A fit, `scores(fit)` or `Yscores(fit)`.
    comps : int or list of int, default (1, 2)
        The components to draw, counted from 1.
    labels : {"names", "numbers"} or vector, optional
        Labels to draw instead of symbols.
    estimate : {"train", "CV", "test"}, optional
        The scores of the fitted rows, of each row from the fit that held it out, or of `newdata`.
        Defaults to "test" with `newdata`, else to "train".
    newdata : DataFrame, mapping or matrix, optional
        New rows. Defaults to the fitted rows.
    **options
        R's graphical arguments, such as `main`, `xlab`, `xlim`, `col`, `pch` and `cex`, and
        matplotlib's `ax`.

    Returns
    -------
    Axes or Figure
        The Axes, or the Figure of several panels.

    Examples
    --------
    >>> from pypls import plsr, scoreplot
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> ax = scoreplot(fit)
    """
    reject_dask("newdata", newdata)
    table: Any = fit
    if not (isinstance(fit, pd.DataFrame) or is_dask(fit)):
        table = estimate_scores(validate_fit(fit), estimate, newdata)
    elif estimate is not None or newdata is not None:
        raise TypeError("estimate and newdata need a fit, not a table of scores")
    reject_dask("the table of scores", table)
    parameters = GraphicalParameters.from_options(options)
    parameters.validate_row_index(table.index, labels)
    return _draw_scatter(table, comps, labels, "observation", parameters)


def loadingplot(
    fit: MvrBase | pd.DataFrame,
    comps: ComponentNumbers = (1, 2),
    scatter: bool = False,
    labels: VectorLike | None = None,
    *,
    legendpos: str | None = None,
    pretty_xlabels: bool = True,
    **options: Unpack[GraphicalOptions],
) -> Axes | Figure:
    """Draw loadings as curves over the variables, or as a scatter plot.

    Parameters
    ----------
    fit : Mvr or DataFrame
        A fit, `loading_weights(fit)` or `Yloadings(fit)`.
    comps : int or list of int, default (1, 2)
        The components to draw, counted from 1.
    scatter : bool, default False
        Whether to draw points, as `scoreplot` does.
    labels : {"names", "numbers"} or vector, optional
        The labels of the variables. "numbers" parses names such as "900 nm".
    legendpos : str, optional
        The position of a legend, such as "topright". By default there is none.
    pretty_xlabels : bool, default True
        Whether monotonic numeric labels form a numeric axis.
    **options
        R's graphical arguments, such as `main`, `xlab`, `xlim`, `col`, `pch` and `cex`, and
        matplotlib's `ax`.

    Returns
    -------
    Axes or Figure
        The Axes, or the Figure of several panels.

    Examples
    --------
    >>> from pypls import loadingplot, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> ax = loadingplot(fit, labels="names")
    """
    pretty_xlabels = validate_bool("pretty_xlabels", pretty_xlabels)
    parameters = GraphicalParameters.from_options(options)
    table = fit if isinstance(fit, pd.DataFrame) else validate_fit(fit).loadings
    names = format_row_labels(table.index)
    labels = align_rows(labels, names)
    if validate_bool("scatter", scatter):
        if legendpos is not None:
            raise TypeError("legendpos needs scatter=False; a scatter plot has no legend")
        return _draw_scatter(table, comps, labels, "variable", parameters)
    values, titles = _select_components(table, comps)
    (ax,) = parameters.get_panels(1)
    x = configure_variable_axis(ax, labels, names, pretty_xlabels)
    draw_legend(ax, legendpos, parameters.draw_curves(ax, x, values.T), titles)
    parameters.configure_axes(ax, None, "variable", "loading value")
    return ax


def corrplot(
    fit: MvrBase,
    comps: ComponentNumbers = (1, 2),
    labels: VectorLike | None = None,
    plotx: bool = True,
    ploty: bool = False,
    radii: VectorLike = (0.5**0.5, 1.0),
    **options: Unpack[GraphicalOptions],
) -> Axes | Figure:
    """Draw the correlations of the variables with two or more components.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    comps : int or list of int, default (1, 2)
        The components to draw, counted from 1.
    labels : {"names", "numbers"} or vector, optional
        Labels to draw instead of symbols.
    plotx : bool, default True
        Whether to draw the predictors.
    ploty : bool, default False
        Whether to draw the responses.
    radii : vector, default (0.5 ** 0.5, 1.0)
        The radii of the reference circles.
    **options
        R's graphical arguments, such as `main`, `xlab`, `xlim`, `col`, `pch` and `cex`, and
        matplotlib's `ax`.

    Returns
    -------
    Axes or Figure
        The Axes, or the Figure of several panels.

    Examples
    --------
    >>> from pypls import corrplot, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> ax = corrplot(fit, labels="names")
    """
    parameters = GraphicalParameters.from_options(options)
    selection = ComponentSelection.from_comps(comps, validate_fit(fit).ncomp)
    if len(selection.numbers) < 2:
        raise ValueError(f"comps must name at least two components; got {comps}")
    if not (validate_bool("plotx", plotx) | validate_bool("ploty", ploty)):
        raise ValueError("plotx and ploty are both False; at least one must be True")
    x_correlations, y_correlations = _compute_correlations(fit, selection.indices)
    values = np.vstack([x_correlations] * plotx + [y_correlations] * ploty)
    names = fit.names.predictors * plotx + fit.names.responses * ploty
    point_labels = resolve_point_labels(align_rows(labels, names), names)
    colors = [1] * len(x_correlations) + [2] * len(y_correlations) if plotx and ploty else 1

    def draw_panel(ax: Axes, x: np.ndarray, y: np.ndarray) -> None:
        draw_correlation_circles(ax, radii)
        parameters.draw_points(ax, x, y, point_labels, colors)

    titles = append_percentages(selection.titles, fit.explained_percentages[selection.indices])
    return draw_pairs(values, titles, draw_panel, parameters)


def coefplot(
    fit: MvrBase,
    ncomp: ComponentNumbers | None = None,
    comps: ComponentNumbers | None = None,
    intercept: bool = False,
    separate: bool = False,
    se_whiskers: bool = False,
    *,
    labels: VectorLike | None = None,
    legendpos: str | None = None,
    pretty_xlabels: bool = True,
    original_units: bool = False,
    nRows: int | None = None,
    nCols: int | None = None,
    **options: Unpack[GraphicalOptions],
) -> Axes | Figure:
    """Draw the regression coefficients, a panel per response.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.
    comps : int or list of int, optional
        Single components, counted from 1, instead of `ncomp`.
    intercept : bool, default False
        Whether to include the intercept.
    separate : bool, default False
        Whether each model has a separate panel.
    se_whiskers : bool, default False
        Whether to draw error bars of one jackknife standard error.
    labels : {"names", "numbers"} or vector, optional
        The labels of the variables. "numbers" parses names such as "900 nm".
    legendpos : str, optional
        The position of a legend, such as "topright". By default there is none.
    pretty_xlabels : bool, default True
        Whether monotonic numeric labels form a numeric axis.
    original_units : bool, default False
        Whether the coefficients apply to the unscaled predictors. As in R, they apply to the scaled
        ones by default.
    nRows : int, optional
        The number of rows of panels.
    nCols : int, optional
        The number of columns of panels.
    **options
        R's graphical arguments, such as `main`, `xlab`, `xlim`, `col`, `pch` and `cex`, and
        matplotlib's `ax`.

    Returns
    -------
    Axes or Figure
        The Axes, or the Figure of several panels.

    Examples
    --------
    >>> from pypls import coefplot, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> ax = coefplot(fit, ncomp=[1, 2])
    """
    pretty_xlabels = validate_bool("pretty_xlabels", pretty_xlabels)
    parameters = GraphicalParameters.from_options(options)
    table = validate_fit(fit).coef(ncomp, comps, intercept, original_units=original_units)
    labels, responses = align_rows(labels, format_row_labels(table.index)), fit.names.responses
    values = table.to_numpy().reshape(len(table), len(responses), -1)
    if comps is None:
        models = fit.select_models(ncomp)
    else:
        models = ComponentSelection.from_comps(comps, fit.ncomp)
    errors = None
    if validate_bool("se_whiskers", se_whiskers):
        if comps is not None or intercept or original_units:
            raise TypeError(
                "se_whiskers cannot be combined with comps, intercept or original_units"
            )
        errors = compute_standard_errors(compute_jackknife_deviations(fit, models, use_mean=True))
    model_indices = list(range(len(models.numbers)))
    groups = (
        [[k] for k in model_indices] if validate_bool("separate", separate) else [model_indices]
    )
    panel_indices = [(j, group) for j in range(len(responses)) for group in groups]
    panels = parameters.get_panels(len(panel_indices), nRows, nCols)
    for panel, (ax, (j, group)) in enumerate(zip(panels, panel_indices, strict=True)):
        x = configure_variable_axis(ax, labels, list(table.index), pretty_xlabels)
        handles = parameters.draw_curves(ax, x, values[:, j, group].T)
        if errors is not None:
            style: dict[str, Any] = {"color": convert_color(2), "capsize": 3, "linewidth": 0.8}
            for k in group:
                ax.errorbar(x, values[:, j, k], errors[:, j, k], fmt="none", **style)
        ax.axhline(0, color="gray", linewidth=0.8)
        draw_legend(ax, legendpos, handles, [models.titles[k] for k in group])
        title = f"{responses[j]}, {models.titles[group[0]]}" if separate else responses[j]
        parameters.configure_axes(ax, title, "variable", "regression coefficient", panel)
    return get_axes_or_figure(panels)


def biplot(
    fit: MvrBase,
    comps: ComponentNumbers = (1, 2),
    which: str = "x",
    var_axes: bool = False,
    xlabs: VectorLike | None = None,
    ylabs: VectorLike | None = None,
    **options: Any,
) -> Axes:
    """Draw the biplot of `fit`. `Mvr.biplot` documents the parameters."""
    selection = ComponentSelection.from_comps(comps, fit.ncomp)
    if len(selection.numbers) != 2:
        raise ValueError(f"comps must name exactly two components; got {comps}")
    title, *field_names = _BIPLOTS[validate_choice("which", which, _BIPLOTS)]
    tables = [getattr(fit, name) for name in field_names]
    reject_dask("the table of scores", tables[0])
    if any(table is None for table in tables):
        raise ValueError(f"which={which!r} needs Y scores, which PCR does not have")
    first, second = (table.iloc[:, selection.indices].dropna() for table in tables)
    if field_names[0].endswith("scores"):
        get_shared_index(scores=first, xlabs=xlabs, ylabs=ylabs if which == "scores" else None)
    labels = _resolve_biplot_labels(xlabs, first), _resolve_biplot_labels(ylabs, second)
    options = {"main": title, "xlab": selection.titles[0], "ylab": selection.titles[1]} | options
    return draw_biplot(first.to_numpy(), second.to_numpy(), *labels, var_axes=var_axes, **options)


def _resolve_biplot_labels(labels: Any, table: pd.DataFrame) -> list[str]:
    if labels is None:
        return format_row_labels(table.index)
    return ["o"] * len(table) if labels is False else labels


def _select_components(
    table: pd.DataFrame, comps: ComponentNumbers
) -> tuple[np.ndarray, list[str]]:
    """Return the columns `comps` of `table`, and their titles with any explained variance."""
    indices = ComponentSelection.from_comps(comps, table.shape[1]).indices
    titles, explvar = [str(name) for name in table.columns[indices]], table.attrs.get("explvar", {})
    if all(title in explvar for title in titles):
        titles = append_percentages(titles, np.array([explvar[title] for title in titles]))
    return table.to_numpy(dtype=float)[:, indices], titles


def _draw_scatter(
    table: pd.DataFrame,
    comps: ComponentNumbers,
    labels: VectorLike | None,
    row_title: str,
    parameters: GraphicalParameters,
) -> Axes | Figure:
    values, titles = _select_components(table, comps)
    names = None if labels is None else resolve_point_labels(labels, format_row_labels(table.index))
    if len(titles) == 1:
        row_numbers = get_row_numbers(format_row_labels(table.index))
        values, titles = np.column_stack([row_numbers, values]), [row_title, *titles]
    return draw_pairs(
        values, titles, lambda ax, x, y: parameters.draw_points(ax, x, y, names), parameters
    )


@limit_blas
def _compute_correlations(fit: MvrBase, indices: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Return the correlations of the predictors and the responses with the scores at `indices`."""
    components = fit.components
    if fit.center:
        score_norms = np.sqrt(components.score_squares[indices])
        x_norms, y_norms = np.sqrt(components.x_squares), np.sqrt(fit.y_squares)
        return (
            components.loadings[:, indices] * score_norms * invert_nonzero(x_norms)[:, None],
            components.y_loadings[:, indices] * score_norms * invert_nonzero(y_norms)[:, None],
        )
    training = fit.get_training_data("corrplot")
    x, y, scores = (
        (centered := matrix - matrix.mean(axis=0))
        * invert_nonzero(np.linalg.norm(centered, axis=0))
        for matrix in (training.get_matrix("corrplot"), training.y, fit.score_matrix[:, indices])
    )
    return x.T @ scores, y.T @ scores
