"""MSEP, RMSEP and R2 on the training rows, by cross-validation or on new rows."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pypls.plotting.validation import draw_metric_curves
from pypls.results.base import MvrBase, NewPredictors, validate_fit
from pypls.results.labels import (
    ComponentNumbers,
    ComponentSelection,
    LabeledArray,
    build_column_index,
    format_model_titles,
    reject_ncomp_with_comps,
)
from pyrstats.formatting import format_matrix, format_vector
from pyrstats.formula import Response, RowLabels
from pyrstats.formula.data.columns import as_value
from pyrstats.plotting.parameters import GraphicalOptions, GraphicalParameters, get_axes_or_figure
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector
from pyrstats.results.component_tables import set_formatter
from pyrstats.typing import Axes, Figure, MatrixLike
from pyrstats.validation import check_finite, get_shared_index, validate_bool, validate_choice

type Estimates = str | Iterable[str]
# The sums of squared errors, the total sums of squares, and the number of rows.
type _SumsOfSquares = tuple[np.ndarray, np.ndarray, int]

_ESTIMATES = ("train", "CV", "adjCV", "test")


@dataclass(frozen=True, eq=False, repr=False)
class MvrVal(Result, kind="pypls.MvrVal"):
    """The result of `MSEP`, `RMSEP` or `R2`.

    Attributes
    ----------
    type : str
        The name of the metric.
    val : Series or DataFrame
        A row per estimate and a column per model.
    values : ndarray
        The same values, with the axes (estimate, response, model).

    Examples
    --------
    >>> from pypls import RMSEP, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> RMSEP(fit).val.shape
    (1, 4)
    """

    type: str
    values: np.ndarray
    estimates: list[str]
    responses: list[str]
    comps: list[int]
    cumulative: bool
    is_scalar: bool

    _r_object = RObject("mvrVal", "type val")

    @property
    def titles(self) -> list[str]:
        if self.cumulative:
            return format_model_titles(self.comps)
        title = "Comp " + ", ".join(str(number) for number in self.comps if number)
        return [title] if self.comps[0] else ["(Intercept)", f"(Intercept), {title}"]

    @property
    def val(self) -> LabeledArray:
        values = self.values.reshape(len(self.values), -1)
        rows = pd.Index(self.estimates, name="estimate")
        if self.is_scalar and len(self.responses) == 1:
            vector = make_named_vector(values[:, 0], rows, self.responses[0])
            return set_formatter(vector, self._format_array)
        if self.cumulative or self.is_scalar:
            models = ComponentSelection(self.comps, self.is_scalar)
            columns = build_column_index(self.responses, models)
        else:
            columns = pd.MultiIndex.from_product([self.responses, self.titles])
            columns = columns.droplevel(0) if len(self.responses) == 1 else columns
        return set_formatter(make_labeled_matrix(values, rows, columns), self._format_array)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.val, dtype)

    def _format_array(self, values: np.ndarray, rows: list[str]) -> str:
        by_model = np.moveaxis(values.reshape(len(rows), len(self.responses), -1), 2, 0)
        axes = ("estimate", "response")
        return "\n".join(
            f", , model = {title}\n\n{format_matrix(matrix, rows, self.responses, titles=axes)}\n"
            for title, matrix in zip(self.titles, by_model, strict=True)
        )

    def text(self, digits: int = 4, print_gap: int = 2) -> str:
        """Return R's text, with `digits` significant digits and `print_gap` between columns."""
        by_response = self.values.swapaxes(0, 1)
        tables = [self._format_response(table, digits, print_gap) for table in by_response]
        if len(tables) == 1:
            return tables[0]
        pairs = zip(self.responses, tables, strict=True)
        return "\n".join(f"\nResponse: {name} \n{table}" for name, table in pairs)

    def _format_response(self, table: np.ndarray, digits: int, print_gap: int) -> str:
        if min(table.shape) > 1:
            return format_matrix(
                table, self.estimates, self.titles, digits=digits, print_gap=print_gap
            )
        names = self.estimates if len(table) > 1 else self.titles if table.size > 1 else None
        return format_vector(table.ravel(), names, digits=digits, print_gap=print_gap)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return a table for each response, by caption."""
        return {
            f"{self.type} of {name}": pd.DataFrame(self.values[:, j], self.estimates, self.titles)
            for j, name in enumerate(self.responses)
        }

    def tidy(self) -> pd.DataFrame:
        """Return the values as a long table.

        Returns
        -------
        DataFrame
            A row per estimate, response and model.

        Examples
        --------
        >>> from pypls import RMSEP, plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> list(RMSEP(fit).tidy().columns)
        ['estimate', 'response', 'ncomp', 'RMSEP']
        """
        models: list[Any] = self.comps if self.cumulative else self.titles
        names = ["estimate", "response", "ncomp" if self.cumulative else "model"]
        keys = pd.MultiIndex.from_product([self.estimates, self.responses, models], names=names)
        return keys.to_frame(index=False).assign(**{self.type: self.values.ravel()})

    def plot(
        self,
        *,
        legendpos: str | None = None,
        nRows: int | None = None,
        nCols: int | None = None,
        **options: Unpack[GraphicalOptions],
    ) -> Axes | Figure:
        """Draw the estimates against the number of components, a panel per response.

        Parameters
        ----------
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
        >>> from pypls import RMSEP, plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> ax = RMSEP(fit).plot()
        """
        parameters = GraphicalParameters.from_options(options)
        panels = parameters.get_panels(len(self.responses), nRows, nCols)
        x = self.comps if self.cumulative else self.titles
        for j, (ax, response) in enumerate(zip(panels, self.responses, strict=True)):
            draw_metric_curves(ax, x, self.values[:, j], self.estimates, legendpos, parameters)
            parameters.configure_axes(ax, response, "number of components", self.type, j)
        return get_axes_or_figure(panels)


def compute_metric(
    metric: str,
    fit: MvrBase,
    estimate: Estimates | None = None,
    newdata: NewPredictors | None = None,
    ncomp: ComponentNumbers | None = None,
    comps: ComponentNumbers | None = None,
    intercept: bool | None = None,
    newy: MatrixLike | None = None,
) -> MvrVal:
    """Compute the `metric` "MSEP", "RMSEP" or "R2". The other parameters are those of `MSEP`."""
    validate_fit(fit)
    reject_ncomp_with_comps(ncomp, comps)
    if newdata is None and newy is not None:
        raise TypeError("newy needs newdata")
    if cumulative := comps is None:
        selection = ComponentSelection.from_ncomp(ncomp, fit.ncomp, minimum=0)
    else:
        selection = ComponentSelection.from_comps(comps, fit.ncomp)
    intercept = cumulative if intercept is None else validate_bool("intercept", intercept)
    numbers = [0] * (intercept and 0 not in selection.numbers) + selection.numbers
    models = ComponentSelection(numbers, cumulative=cumulative)
    estimates = _resolve_estimates(metric, fit, estimate, newdata is not None, cumulative)
    values = []
    for name in estimates:
        if name == "test" and newdata is not None:
            sse, sst, row_count = _compute_test_sums(fit, models, newdata, newy)
        else:
            sse, sst, row_count = _compute_training_sums(fit, models, name)
        with np.errstate(divide="ignore", invalid="ignore"):
            value = 1 - sse / sst[:, None] if metric == "R2" else sse / row_count
            values.append(np.sqrt(value) if metric == "RMSEP" else value)
    is_scalar = (selection.is_scalar or not cumulative) and not intercept
    responses = fit.names.responses
    return MvrVal(metric, np.array(values), estimates, responses, numbers, cumulative, is_scalar)


def _resolve_estimates(
    metric: str, fit: MvrBase, estimate: Estimates | None, has_newdata: bool, cumulative: bool
) -> list[str]:
    supported = [name for name in _ESTIMATES if name != "adjCV" or metric != "R2"]
    cv_estimates = [name for name in supported if "CV" in name]
    available = ["train", *(cv_estimates if fit.validation else []), *["test"] * has_newdata]
    if estimate is None:
        names = ["test"] if has_newdata else cv_estimates if fit.validation else ["train"]
    else:
        names = [estimate] if isinstance(estimate, str) else list(estimate)
        names = [validate_choice("estimate", name, ["all", *supported]) for name in names or [""]]
        names = available if "all" in names else names
    for name in names:
        if name not in available:
            requirement = "newdata" if name == "test" else 'a fit with validation="CV" or "LOO"'
            raise ValueError(f"estimate={name!r} needs {requirement}")
        if name in cv_estimates and not cumulative:
            raise ValueError(
                'comps has no cross-validated estimate; use estimate="train" or newdata'
            )
    return names


def _compute_training_sums(
    fit: MvrBase, models: ComponentSelection, estimate: str
) -> _SumsOfSquares:
    components, sst = fit.components, fit.y_squares
    sse = np.column_stack([sst, components.sse[:, 1:]])
    if not models.cumulative:
        explained = components.y_loadings**2 * components.score_squares
        unused = np.delete(explained, [number - 1 for number in models.numbers if number], axis=1)
        joint_sse = sse[:, -1] + unused.sum(axis=1)
        return np.column_stack([sst, joint_sse])[:, bool(models.numbers[0]) :], sst, fit.nobj
    if estimate != "train" and fit.validation is not None:
        correction = sse[:, 1:] - fit.nobj * fit.validation.adjustment
        sse = fit.validation.press.copy()
        if estimate == "adjCV":
            sse[:, 1:] += correction
    return sse[:, models.numbers], sst, fit.nobj


def _compute_test_sums(
    fit: MvrBase, models: ComponentSelection, newdata: NewPredictors, newy: MatrixLike | None
) -> _SumsOfSquares:
    x, y, _ = encode_complete_rows(fit, newdata, newy)
    if models.cumulative:
        predicted = fit.compute_predictions(x, models)
    else:
        numbers = [number for number in models.numbers if number]
        comps = ComponentSelection(numbers, cumulative=False)
        predicted = fit.compute_joint_predictions(x, comps)[:, :, None]
        if not models.numbers[0]:
            null_predictions = fit.compute_predictions(x, ComponentSelection([0]))
            predicted = np.concatenate([null_predictions, predicted], axis=2)
    errors = np.subtract(predicted, y[:, :, None], out=predicted)
    return np.einsum("ijk,ijk->jk", errors, errors), len(y) * y.var(axis=0), len(y)


def encode_complete_rows(
    fit: MvrBase, newdata: NewPredictors, newy: MatrixLike | None
) -> tuple[np.ndarray, np.ndarray, RowLabels]:
    """Return the model matrix, the responses and the labels of the complete rows of `newdata`."""
    if newy is None and fit.design.formula is None:
        raise ValueError("the model was fitted to a matrix, so pass the new responses as newy")
    encoded = fit.encode_new_data(newdata, response=newy is None)
    response = (
        encoded.response if newy is None else Response.from_value("newy", as_value(newy, "newy"))
    )
    assert response is not None
    y, rows = _align_responses(response, fit.names.responses), encoded.rows
    if len(y) != len(rows):
        raise ValueError(f"newy has {len(y)} rows, but newdata has {len(rows)}")
    get_shared_index(newdata=newdata, newy=newy)
    indices = np.flatnonzero(~(encoded.missing_mask | np.isnan(y).any(axis=1)))
    if not len(indices):
        raise ValueError("newdata has no row without NA")
    check_finite("the new response", np.where(np.isnan(y), 0, y), labeled=rows)
    if len(indices) == len(y):
        return encoded.x, y, rows
    return encoded.x[indices], y[indices], rows.take(indices)


def _align_responses(response: Response, names: list[str]) -> np.ndarray:
    """Return `response` as a matrix with the columns `names`, matched by name if it has names."""
    y = response.to_numeric().reshape(len(response.values), -1)
    if y.shape[1] != len(names):
        raise ValueError(
            f"the model has {len(names)} responses, but the new rows have {y.shape[1]}"
        )
    return y if len(names) == 1 else response.align_columns(names).values
