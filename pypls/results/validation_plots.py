"""The plots of a fit's prediction errors and predictions."""

from typing import Unpack

import numpy as np

from pypls.results.base import MvrBase, NewPredictors, validate_fit
from pypls.results.labels import ComponentNumbers, ComponentSelection
from pypls.results.metrics import Estimates, compute_metric, encode_complete_rows
from pyrstats.formula import RowLabels
from pyrstats.plotting import convert_color, convert_line_style
from pyrstats.plotting.parameters import (
    GraphicalOptions,
    GraphicalParameters,
    get_axes_or_figure,
    resolve_point_labels,
)
from pyrstats.typing import Axes, Figure, MatrixLike, VectorLike
from pyrstats.validation import validate_bool, validate_choice


def validationplot(
    fit: MvrBase,
    val_type: str = "RMSEP",
    estimate: Estimates | None = None,
    newdata: NewPredictors | None = None,
    ncomp: ComponentNumbers | None = None,
    comps: ComponentNumbers | None = None,
    intercept: bool | None = None,
    *,
    newy: MatrixLike | None = None,
    legendpos: str | None = None,
    nRows: int | None = None,
    nCols: int | None = None,
    **options: Unpack[GraphicalOptions],
) -> Axes | Figure:
    """Draw a metric against the number of components, a panel per response.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    val_type : {"RMSEP", "MSEP", "R2"}, default "RMSEP"
        The metric.
    estimate : str or list of str, optional
        "train", "CV", "adjCV", "test" or "all". Defaults to "test" with `newdata`, else to "CV" and
        "adjCV" for a cross-validated fit, else to "train".
    newdata : DataFrame, mapping or matrix, optional
        The rows for the "test" estimate. Rows with NA are omitted.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to all fitted models.
    comps : int or list of int, optional
        Components, counted from 1, that form one model, instead of `ncomp`.
    intercept : bool, optional
        Whether to add the model without components. Defaults to True unless `comps` is set.
    newy : vector or matrix, optional
        The responses of `newdata`, if that is a matrix.
    legendpos : str, optional
        The position of a legend, such as "topright". By default there is none.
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
    >>> from pypls import plsr, validationplot
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> ax = validationplot(fit, val_type="MSEP")
    """
    metric = validate_choice("val_type", val_type, ("RMSEP", "MSEP", "R2"))
    result = compute_metric(metric, fit, estimate, newdata, ncomp, comps, intercept, newy)
    return result.plot(legendpos=legendpos, nRows=nRows, nCols=nCols, **options)


def predplot(
    fit: MvrBase,
    ncomp: ComponentNumbers | None = None,
    which: Estimates | None = None,
    newdata: NewPredictors | None = None,
    *,
    newy: MatrixLike | None = None,
    line: bool = False,
    labels: VectorLike | None = None,
    line_col: int | str = 1,
    line_lty: int | str = 1,
    line_lwd: float = 1.0,
    nRows: int | None = None,
    nCols: int | None = None,
    **options: Unpack[GraphicalOptions],
) -> Axes | Figure:
    """Draw predicted against measured responses, a panel per response and model.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.
    which : str or list of str, optional
        "train", "validation" or "test". Defaults to the last that is available.
    newdata : DataFrame, mapping or matrix, optional
        The rows for the "test" panel. Rows with NA are omitted.
    newy : vector or matrix, optional
        The responses of `newdata`, if that is a matrix.
    line : bool, default False
        Whether to draw the line y = x.
    labels : {"names", "numbers"} or vector, optional
        Labels to draw instead of symbols.
    line_col : int or str, default 1
        The color of that line.
    line_lty : int or str, default 1
        Its line type.
    line_lwd : float, default 1.0
        Its line width.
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
    >>> from pypls import plsr, predplot
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> ax = predplot(fit, ncomp=2, line=True)
    """
    parameters = GraphicalParameters.from_options(options)
    models, responses = validate_fit(fit).select_models(ncomp), fit.names.responses
    if which is None:
        which = "test" if newdata is not None else "validation" if fit.validation else "train"
    choices = ("train", "validation", "test")
    sources = [validate_choice("which", name, choices) for name in np.ravel(np.asarray(which))]
    points = [_compute_points(fit, source, models, newdata, newy) for source in sources]
    panel_indices = list(np.ndindex(len(responses), len(models.numbers), len(sources)))
    panels = parameters.get_panels(len(panel_indices), nRows, nCols)
    for panel, (ax, (j, k, i)) in enumerate(zip(panels, panel_indices, strict=True)):
        measured, predicted, rows = points[i]
        parameters.validate_row_index(rows.index, labels)
        point_labels = (
            None if labels is None else resolve_point_labels(labels, rows.format_labels())
        )
        parameters.draw_points(ax, measured[:, j], predicted[:, j, k], point_labels)
        if validate_bool("line", line):
            style = {"color": convert_color(line_col), "linestyle": convert_line_style(line_lty)}
            ax.axline((measured[0, j],) * 2, slope=1, linewidth=line_lwd, **style)
        title = f"{responses[j]}, {models.titles[k]}, {sources[i]}"
        parameters.configure_axes(ax, title, "measured", "predicted", panel)
    return get_axes_or_figure(panels)


def _compute_points(
    fit: MvrBase,
    source: str,
    models: ComponentSelection,
    newdata: NewPredictors | None,
    newy: MatrixLike | None,
) -> tuple[np.ndarray, np.ndarray, RowLabels]:
    """Return the measured responses, the predictions and the row labels of `source`."""
    if source == "test":
        if newdata is None:
            raise ValueError('which="test" needs newdata')
        x, y, rows = encode_complete_rows(fit, newdata, newy)
        return y, fit.compute_predictions(x, models), rows
    training = fit.get_training_data("predplot")
    if source == "train":
        return training.y, fit.compute_predictions(None, models), training.rows
    if fit.validation is None:
        raise ValueError('which="validation" needs a fit with validation="CV" or "LOO"')
    return training.y, fit.validation.predictions[:, :, models.indices], training.rows
