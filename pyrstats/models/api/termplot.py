"""R's `termplot`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrstats.formula import factor
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.parser import parse_formula
from pyrstats.formula.syntax.tree import Member, Name, walk_tree
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.plotting.terms import TermPanel, TermStyle
from pyrstats.models.results.coordinates import TermCurves
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.results.prediction import PredictionRows
from pyrstats.models.results.refitting import evaluate_variables
from pyrstats.plotting import convert_color, convert_line_style, convert_marker, label_axes
from pyrstats.plotting.graphics import recycle_values
from pyrstats.plotting.parameters import GraphicalParameters, get_axes_or_figure
from pyrstats.runtime import warn
from pyrstats.typing import Axes, Selector, TableLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    resolve_indices,
    validate_bool,
    validate_choice,
    validate_number,
)


def termplot(
    fit: Model,
    data: TableLike | None = None,
    *,
    partial_resid: bool = False,
    rug: bool = False,
    terms: Selector | None = None,
    se: bool = False,
    xlabs: str | Sequence[str] | None = None,
    ylabs: str | Sequence[str] | None = None,
    main: str | Sequence[str] | None = None,
    col_term: int | str = 2,
    lwd_term: float = 1.5,
    col_se: int | str = "orange",
    lty_se: int | str = 2,
    lwd_se: float = 1,
    col_res: int | str = "gray",
    cex: float = 1,
    pch: int | str = 1,
    col_smth: int | str = "darkred",
    lty_smth: int | str = 2,
    span_smth: float = 2 / 3,
    use_factor_levels: bool = True,
    smooth: bool = False,
    ylim: str | VectorLike = "common",
    plot: bool = True,
    transform_x: bool = False,
    ax: Axes | Sequence[Axes] | np.ndarray | None = None,
) -> TermCurves | Any:  # `Any` stands for the Axes or Figure of a plot.
    """Draw each term's contribution to the linear predictor against its variable.

    Parameters
    ----------
    fit : Lm or Glm
        The fitted model. Interactions are omitted, with a warning.
    data : DataFrame or mapping, optional
        The data of the fit. Only a model loaded from a pickle needs it.
    partial_resid, rug : bool, default False
        Whether to add the partial residuals, and a tick for each row.
    terms : str, int or list, optional
        The terms, by label or by index from 0. By default, all.
    se : bool, default False
        Whether to add curves at two standard errors.
    xlabs, ylabs : str or list of str, optional
        The axis labels, recycled over the panels.
    main : str or list of str, optional
        The titles, recycled over the panels.
    col_term, lwd_term : str or number
        The color and width of the term's curve.
    col_se, lty_se, lwd_se : str or number
        The color, type and width of the curves of `se`.
    col_res, cex, pch : str or number
        The color, size and symbol of the partial residuals.
    col_smth, lty_smth, span_smth : str or number
        The color, type and span of the curve of `smooth`.
    use_factor_levels : bool, default True
        Whether the axis of a factor shows its levels instead of their numbers.
    smooth : bool, default False
        Whether to add a lowess curve through the partial residuals, as R's `panel.smooth` does.
    ylim : {"common", "free"} or array-like, default "common"
        The same y limits for all panels, each panel's own, or two numbers.
    plot : bool, default True
        If False, return the curves instead of drawing them.
    transform_x : bool, default False
        Whether a term of one column, such as `log(x)`, is drawn against that column.
    ax : Axes or list of Axes, optional
        The axes to draw on, one per term.

    Returns
    -------
    Axes, Figure or TermCurves
        The axes of one term, the figure of several, or the curves.

    Examples
    --------
    >>> from pyrstats import datasets, lm, termplot
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> termplot(fit, terms="Income", partial_resid=True, se=True).get_ylabel()
    'Partial for Income'
    """
    se, smooth = validate_bool("se", se), validate_bool("smooth", smooth)
    if not validate_bool("partial_resid", partial_resid) and smooth:
        raise ValueError("smooth=True requires partial_resid=True")
    residual_style = {"color": convert_color(col_res), **convert_marker(pch, cex)}
    style = TermStyle(
        term=_build_line_style(col_term, 1, lwd_term),
        errors=_build_line_style(col_se, lty_se, lwd_se) if se else None,
        residuals=residual_style if partial_resid else None,
        smooth=_build_line_style(col_smth, lty_smth, 1) if smooth else None,
        span=validate_number("span_smth", span_smth, minimum=0, exclusive=True),
        rug=validate_bool("rug", rug),
        use_factor_levels=validate_bool("use_factor_levels", use_factor_levels),
    )
    labels = _select_main_effects(validate_model("termplot", fit), terms)
    panels, constant = _build_panels(fit, labels, data, validate_bool("transform_x", transform_x))
    variables = [panel.variable for panel in panels]
    if not validate_bool("plot", plot):
        return TermCurves(variables, [panel.build_curve(se) for panel in panels], constant)
    if isinstance(main, bool | np.bool_):
        raise TypeError(f"main must be text, such as fit.call; got {main}")
    main = "" if main is None else main
    default_ylabs = [f"Partial for {label}" for label in labels]
    texts = (main, variables if xlabs is None else xlabs, default_ylabs if ylabs is None else ylabs)
    titles = zip(*(recycle_values(text, len(panels)) for text in texts), strict=True)
    axes = GraphicalParameters(ax=ax).get_panels(len(panels))
    for panel, panel_axes, (title, xlab, ylab) in zip(panels, axes, titles, strict=True):
        panel.draw(panel_axes, style)
        label_axes(panel_axes, main=title, xlab=xlab, ylab=ylab)
    _set_y_limits(axes, ylim)
    return get_axes_or_figure(axes)


def _build_line_style(col: Any, lty: Any, lwd: Any) -> dict[str, Any]:
    width = validate_number("lwd", lwd, minimum=0)
    return {"color": convert_color(col), "linestyle": convert_line_style(lty), "linewidth": width}


def _select_main_effects(fit: Model, terms: Any) -> list[str]:
    labels = fit.term_labels
    if terms is not None:
        labels = [labels[j] for j in resolve_indices("terms", terms, len(labels), labels)]
    main_effects = [label for label in labels if len(fit.columns.terms[label]) == 1]
    if not main_effects:
        raise ValueError("termplot() needs at least one term that is not an interaction")
    if main_effects != labels:
        warn("the model has interactions, which termplot omits")
    return main_effects


def _build_panels(
    fit: Model, labels: list[str], data: Any, transform_x: bool
) -> tuple[list[TermPanel], float]:
    """Return the panel of each of `labels`, and the constant that centering removed."""
    rows = fit.fitted_rows
    # With an index, the rows that na.exclude omitted are not restored.
    prediction_rows = PredictionRows(fit, rows.x, rows.offset, rows.labels.index)
    values, errors = prediction_rows.predict_terms(labels, fit.dispersion**0.5)
    eta = prediction_rows.compute_eta()
    residuals = fit.problem.compute_working_residuals(eta) if isinstance(fit, Glm) else rows.y - eta
    panels = []
    for label in labels:
        variable = _evaluate_variable(fit, label, data, transform_x)
        columns = values[label].to_numpy(), errors[label].to_numpy()
        panels.append(TermPanel(label, *variable, *columns, residuals))
    return panels, values.constant or 0.0


def _evaluate_variable(
    fit: Model, label: str, data: Any, transform_x: bool
) -> tuple[str, np.ndarray, list[str] | None]:
    """Return the name, the values and any levels of the variable on the x axis of term `label`."""
    text, block = fit.columns.terms[label].text, fit.columns.blocks[label]
    nodes = walk_tree(parse_formula(f"~{text}").predictors)
    node = next(node for node in nodes if isinstance(node, Name))
    expression = deparse(node)
    name = expression if isinstance(node, Member) else node.name
    is_numeric_column = [fit.columns.names[j] for j in block] == [label]
    if is_numeric_column and (transform_x or text == expression):
        column = fit.fitted_rows.x[:, block[0] - fit.columns.intercept]
        return label if transform_x else name, column, None
    term = evaluate_variables(fit, f"~{text}", data).iloc[:, 0]
    if term.dtype.kind not in "fiuMm":
        levels = factor(term)
        return name, levels.codes.astype(float), levels.categories.tolist()
    variable = evaluate_variables(fit, f"~{expression}", data)
    if variable.columns[0] not in (name, node.name) or variable.dtypes.iloc[0].kind not in "fiub":
        raise ValueError(f"the term {label} has no numeric vector for an x axis; omit it by terms=")
    return name, variable.iloc[:, 0].to_numpy(float), None


def _set_y_limits(axes: list[Axes], ylim: Any) -> None:
    if isinstance(ylim, str):
        if validate_choice("ylim", ylim, ("common", "free")) == "free":
            return
        limits = np.array([ax.get_ylim() for ax in axes])
        ylim = limits.min(), limits.max()
    for ax in axes:
        ax.set_ylim(*as_float_vector("ylim", ylim, 2))
