"""The fields, coefficients and predictions of a PCR or PLS model."""

import functools
from dataclasses import dataclass, field, replace
from typing import Self, cast

import numpy as np
import pandas as pd

from pypls.fitting.arguments import MvrCall
from pypls.results.component_tables import make_loadings_table, make_scores_table
from pypls.results.labels import (
    ComponentNumbers,
    ComponentSelection,
    LabeledArray,
    VariableNames,
    make_labeled_array,
    reject_ncomp_with_comps,
)
from pypls.results.training import TrainingData
from pypls.results.validation import MvrValidation
from pypls.solver.batches import FitOptions, invert_nonzero
from pypls.solver.full_fit import Components
from pypls.solver.products import multiply_centered
from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formatting import format_matrix
from pyrstats.formula import Design, NewData, RowLabels
from pyrstats.results import Result, make_labeled_matrix, make_named_vector
from pyrstats.results.component_tables import set_formatter
from pyrstats.results.fields import define_generic_field
from pyrstats.runtime import limit_blas
from pyrstats.typing import MatrixLike, TableLike
from pyrstats.validation import validate_bool, validate_choice

type NewPredictors = TableLike | MatrixLike


@dataclass(frozen=True, eq=False, repr=False)
class MvrBase(Result):
    """The state of an `Mvr`, on which its metrics, summaries and plots depend.

    `y_squares` are the centered sums of squares of the responses. `original_call` is for
    `update`, and is not saved. `rows_omitted` counts the rows with an NA in a fit without
    `training`.
    """

    method: str
    center: bool
    nobj: int
    components: Components
    y_squares: np.ndarray
    names: VariableNames
    design: Design
    training: TrainingData | None
    validation: MvrValidation | None
    call: str
    rows_omitted: int = 0
    original_call: MvrCall | None = field(default=None, init=False)

    def attach_call(self, call: MvrCall | None) -> Self:
        """Store `call` in this new fit, for `update` and `crossval`. It is not saved."""
        object.__setattr__(self, "original_call", call)
        return self

    @property
    def ncomp(self) -> int:
        return self.components.projection.shape[1]

    @property
    def coefficients(self) -> pd.DataFrame:
        return cast(pd.DataFrame, self.coef(range(1, self.ncomp + 1)))

    @property
    def fitted_values(self) -> pd.DataFrame:
        return cast(pd.DataFrame, self.fitted())

    @property
    @dispatch_lazily_on_dask
    def scores(self) -> pd.DataFrame:
        values, rows = self.restore_omitted_rows(self.score_matrix)
        return make_scores_table(values, rows.index, self.explained_percentages)

    @property
    def loadings(self) -> pd.DataFrame:
        rows = self.names.predictor_index
        return make_loadings_table(self.components.loadings, rows, self.explained_percentages)

    @property
    def loading_weights(self) -> pd.DataFrame | None:
        weights, rows = self.components.weights, self.names.predictor_index
        return None if weights is None else make_loadings_table(weights, rows, None)

    @property
    def Yloadings(self) -> pd.DataFrame:
        return make_loadings_table(self.components.y_loadings, self.names.responses, None)

    @property
    @dispatch_lazily_on_dask
    @limit_blas
    def Yscores(self) -> pd.DataFrame | None:
        """The residuals of the earlier components, projected on each y loading. None for PCR."""
        if self.method == "svdpc":
            return None
        directions = y_loadings = self.components.y_loadings
        if self.method == "oscorespls" and len(y_loadings) == 1:
            directions = np.ones_like(y_loadings)
        elif self.method != "simpls":
            directions = y_loadings * invert_nonzero((y_loadings**2).sum(axis=0))
        values = (self.get_training_data("Yscores").y - self.components.y_means) @ directions
        values -= self.score_matrix @ np.triu(y_loadings.T @ directions, 1)
        values, rows = self.restore_omitted_rows(values)
        return make_scores_table(values, rows.index, None)

    @property
    def projection(self) -> pd.DataFrame:
        titles = ComponentSelection.from_comps(None, self.ncomp).index
        return make_labeled_matrix(self.components.projection, self.names.predictor_index, titles)

    @property
    def Xmeans(self) -> pd.Series:
        means = self.components.divide_by_scale(self.components.x_means)
        return make_named_vector(means, self.names.predictor_index)

    @property
    def Ymeans(self) -> float | pd.Series:
        means, names = self.components.y_means, self.names.responses
        return float(means[0]) if len(means) == 1 else make_named_vector(means, names)

    @property
    def Xvar(self) -> pd.Series:
        titles = ComponentSelection.from_comps(None, self.ncomp).index
        return make_named_vector(self.components.x_variance, titles)

    @property
    def Xtotvar(self) -> float:
        return float(self.components.x_squares.sum())

    @property
    def scale(self) -> pd.Series | None:
        scale = self.components.scale
        return None if scale is None else make_named_vector(scale, self.names.predictor_index)

    @property
    def x(self) -> pd.DataFrame:
        """The scaled model matrix, as with R's `x=TRUE`."""
        scale = self.components.scale
        return self.model_matrix() / (1.0 if scale is None else scale)

    @property
    def y(self) -> pd.Series | pd.DataFrame:
        training, names = self.get_training_data("y"), self.names.responses
        if len(names) == 1:
            return make_named_vector(training.y[:, 0], training.rows.index, names[0])
        return make_labeled_matrix(training.y, training.rows.index, names)

    @property
    def omitted_count(self) -> int:
        return self.training.omitted.count if self.training else self.rows_omitted

    @property
    def explained_percentages(self) -> np.ndarray:
        """The percentage of the variance of x that each component explains."""
        return 100 * self.components.x_variance / (self.Xtotvar or 1.0)

    @functools.cached_property
    def score_matrix(self) -> np.ndarray:
        """The scores of the fitted rows, as an array."""
        training = self.get_training_data("a result by fitted row")
        if training.scores is not None:
            return training.scores
        x, projection = training.get_matrix("scores"), self.components.projection
        if training.divisors is None:
            projection = self.components.divide_by_scale(projection)
        return multiply_centered(x, x.mean(axis=0) * self.center, projection)

    def get_training_data(self, operation: str) -> TrainingData:
        """Return `training`, or raise an error that names the `operation` that needs it."""
        if self.training is None:
            raise ValueError(
                f"{operation} needs the rows, but a fit of Dask data stores only moments"
            )
        return self.training

    def build_refit_options(self, ncomp: int) -> FitOptions:
        """Return the options that refit `ncomp` components to a subset of `training`."""
        has_divisors = self.get_training_data("refitting").divisors is not None
        is_standardized = self.components.scale is not None and not has_divisors
        return FitOptions(self.method, ncomp, self.center, is_standardized)

    def select_models(self, ncomp: ComponentNumbers | None, minimum: int = 1) -> ComponentSelection:
        """Select the models with `ncomp` components; None selects the largest."""
        return ComponentSelection.from_ncomp(
            self.ncomp if ncomp is None else ncomp, self.ncomp, minimum
        )

    def restore_omitted_rows(self, values: np.ndarray) -> tuple[np.ndarray, RowLabels]:
        """Return `values` and their row labels, with NA for the rows that na.exclude dropped."""
        training = self.get_training_data("a result by fitted row")
        if training.omitted.action == "na.exclude":
            return training.omitted.restore_rows(values)
        return values, training.rows

    def _mask_y_loadings(self, models: ComponentSelection) -> np.ndarray:
        """Return y loadings as components x (responses x models), 0 for unused components."""
        order, numbers = np.arange(1, self.ncomp + 1)[:, None], np.array(models.numbers)
        is_used = order <= numbers if models.cumulative else order == numbers
        return (self.components.y_loadings.T[:, :, None] * is_used[:, None]).reshape(self.ncomp, -1)

    @limit_blas
    def compute_coefficients(self, models: ComponentSelection) -> np.ndarray:
        """Return the coefficients of the scaled x, with the axes (predictor, response, model)."""
        projection, y_loadings = self.components.projection, self.components.y_loadings
        if len(models.numbers) == 1 or not models.cumulative:
            product = projection @ self._mask_y_loadings(models)
            return product.reshape(len(product), len(y_loadings), -1)
        increments, has_components = projection[:, None] * y_loadings, np.array(models.numbers) > 0
        return increments.cumsum(axis=2, out=increments)[:, :, models.indices] * has_components

    def compute_predictions(self, x: np.ndarray | None, models: ComponentSelection) -> np.ndarray:
        """Predict `x`, or the fitted rows if it is None. The axes are (row, response, model)."""
        components = self.components
        if x is None:
            y_loadings = self._mask_y_loadings(models)
            values = multiply_centered(self.score_matrix, np.zeros(self.ncomp), y_loadings)
        else:
            slopes = components.divide_by_scale(self.compute_coefficients(models))
            values = multiply_centered(x, components.x_means, slopes.reshape(len(slopes), -1))
        values = values.reshape(len(values), len(components.y_means), len(models.numbers))
        values += components.y_means[:, None]
        return values

    @limit_blas
    def compute_joint_predictions(
        self, x: np.ndarray | None, comps: ComponentSelection
    ) -> np.ndarray:
        """Predict `x` from one model of the components `comps`. The axes are (row, response)."""
        y_loadings = self.components.y_loadings.T[comps.indices]
        return self.compute_scores(x, comps.indices) @ y_loadings + self.components.y_means

    def compute_scores(self, x: np.ndarray | None, indices: list[int]) -> np.ndarray:
        """Return the scores of `x`, or of the fitted rows, on the components at `indices`."""
        if x is None:
            return self.score_matrix[:, indices]
        projection = self.components.divide_by_scale(self.components.projection[:, indices])
        return multiply_centered(x, self.components.x_means, projection)

    def encode_new_data(self, newdata: NewPredictors, response: bool = False) -> NewData:
        """Encode `newdata`. As in R, a model such as `y ~ NIR` also accepts the matrix alone."""
        design = self.design
        if isinstance(newdata, pd.DataFrame) and self.names.predictors != design.column_names:
            label = design.variables[0]
            if label not in newdata.columns and design.column_names[0] not in newdata.columns:
                newdata = {label: newdata}
        encoded = design.encode_new_data(newdata, response=response)
        return (
            encoded
            if isinstance(encoded.x, np.ndarray)
            else replace(encoded, x=encoded.x.toarray())
        )

    def build_new_matrix(
        self, newdata: NewPredictors | None
    ) -> tuple[np.ndarray | None, RowLabels | None]:
        """Return the model matrix and row labels of `newdata`, or None twice if it is None."""
        if newdata is None:
            return None, None
        encoded = self.encode_new_data(newdata)
        return encoded.x, encoded.rows

    def model_matrix(self) -> pd.DataFrame:
        """Return the predictors of the fitted rows, in their original units.

        Returns
        -------
        DataFrame
            A column per predictor.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fit.model_matrix().shape
        (400, 3)
        """
        training = self.get_training_data("model_matrix")
        values = training.reconstruct_matrix("model_matrix")
        return make_labeled_matrix(values, training.rows.index, self.names.predictor_index)

    @limit_blas
    def coef(
        self,
        ncomp: ComponentNumbers | None = None,
        comps: ComponentNumbers | None = None,
        intercept: bool = False,
        *,
        original_units: bool = False,
    ) -> LabeledArray:
        """Return the regression coefficients.

        Parameters
        ----------
        ncomp : int or list of int, optional
            The numbers of components of the models. Defaults to the largest fitted model.
        comps : int or list of int, optional
            Components, counted from 1, whose separate contributions to return instead.
        intercept : bool, default False
            Whether to include the intercept.
        original_units : bool, default False
            Whether the coefficients apply to the unscaled predictors. As in R, they apply to the
            scaled ones by default.

        Returns
        -------
        Series or DataFrame
            A row per term. A Series for one response and one model; otherwise a column for each.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fit.coef(2).round(2).tolist()
        [-7.42, 0.26, -1.41]
        """
        reject_ncomp_with_comps(ncomp, comps)
        if comps is None:
            models = self.select_models(ncomp, minimum=0)
        else:
            models = ComponentSelection.from_comps(comps, self.ncomp)
        components, rows = self.components, self.names.predictor_index
        values = self.compute_coefficients(models)
        slopes = components.divide_by_scale(values)
        if validate_bool("original_units", original_units):
            values = slopes
        if validate_bool("intercept", intercept) and comps is None:
            intercepts = components.y_means[:, None] - np.tensordot(components.x_means, slopes, 1)
            values, rows = np.concatenate([intercepts[None], values]), self.names.term_index
        return make_labeled_array(values, rows, self.names.responses, models)

    @dispatch_lazily_on_dask
    def predict(
        self,
        newdata: NewPredictors | None = None,
        ncomp: ComponentNumbers | None = None,
        comps: ComponentNumbers | None = None,
        type: str = "response",
    ) -> LabeledArray:
        """Predict new rows or the fitted rows. A row with NA gives NA.

        Parameters
        ----------
        newdata : DataFrame, mapping or matrix, optional
            New rows. Defaults to the fitted rows.
        ncomp : int or list of int, optional
            The numbers of components of the models. Defaults to all fitted models.
        comps : int or list of int, optional
            Components, counted from 1, that form one model, instead of `ncomp`.
        type : {"response", "scores"}, default "response"
            "scores" returns the scores on the components in `ncomp` or `comps`.

        Returns
        -------
        Series or DataFrame
            The predictions or scores. A Series for one response and one model; otherwise a column
            for each.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fit.predict(credit[:2], ncomp=2).round(1).tolist()
        [479.1, 532.9]
        """
        reject_ncomp_with_comps(ncomp, comps)
        returns_scores = validate_choice("type", type, ("response", "scores")) == "scores"
        x, rows = self.build_new_matrix(newdata)
        if comps is None:
            models = ComponentSelection.from_ncomp(ncomp, self.ncomp, minimum=int(returns_scores))
        else:
            models = ComponentSelection.from_comps(comps, self.ncomp)
        if returns_scores:
            values = self.compute_scores(x, models.indices)
        elif comps is None:
            values = self.compute_predictions(x, models)
        else:
            values = self.compute_joint_predictions(x, models)
        if rows is None:
            values, rows = self.restore_omitted_rows(values)
        if returns_scores:
            titles = ComponentSelection(models.numbers, cumulative=False).titles
            if models.is_scalar:
                return make_named_vector(values[:, 0], rows.index, titles[0])
            return make_labeled_matrix(values, rows.index, titles)
        responses = self.names.responses
        if comps is None:
            return make_labeled_array(values, rows.index, responses, models)
        return set_formatter(
            make_labeled_array(values, rows.index, responses, ComponentSelection([0], True)),
            lambda cells, labels: format_matrix(cells.reshape(len(labels), -1), labels, responses),
        )

    def fitted(self, ncomp: ComponentNumbers | None = None) -> LabeledArray:
        """Return the fitted values.

        Parameters
        ----------
        ncomp : int or list of int, optional
            The numbers of components of the models. Defaults to all fitted models.

        Returns
        -------
        Series or DataFrame
            The fitted values. A Series for one response and one model; otherwise a column for each.

        Examples
        --------
        >>> from pypls import fitted, plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fitted(fit, ncomp=[1, 2]).shape
        (400, 2)
        """
        return self.predict(ncomp=ncomp)

    @define_generic_field()
    @dispatch_lazily_on_dask
    def residuals(self, ncomp: ComponentNumbers | None = None) -> LabeledArray:
        """Return the residuals.

        Parameters
        ----------
        ncomp : int or list of int, optional
            The numbers of components of the models. Defaults to all fitted models.

        Returns
        -------
        Series or DataFrame
            The residuals. A Series for one response and one model; otherwise a column for each.

        Examples
        --------
        >>> from pypls import plsr, residuals
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> residuals(fit, ncomp=[1, 2]).shape
        (400, 2)
        """
        models = ComponentSelection.from_ncomp(ncomp, self.ncomp, minimum=0)
        observed = self.get_training_data("residuals").y[:, :, None]
        values, rows = self.restore_omitted_rows(observed - self.compute_predictions(None, models))
        return make_labeled_array(values, rows.index, self.names.responses, models)


def validate_fit(fit: object) -> MvrBase:
    if not isinstance(fit, MvrBase):
        raise TypeError(f"expected a fit from pcr, plsr or mvr; got a {type(fit).__name__}")
    return fit
