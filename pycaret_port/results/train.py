"""The result of `train`."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Literal, Unpack, overload

import numpy as np
import pandas as pd

from pycaret_port import plotting
from pycaret_port.cross_validation.evaluation import build_prediction_columns
from pycaret_port.cross_validation.resamples import Resample
from pycaret_port.cross_validation.tuning import Tuning
from pycaret_port.fitting import grids
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.grids import Candidate, TuningFrame
from pycaret_port.fitting.methods import get_method
from pycaret_port.fitting.outcomes import decode_classes
from pycaret_port.results import report
from pycaret_port.results.preprocessing import PreProcess
from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formula import Design, OmittedRows
from pyrstats.generics import dispatch
from pyrstats.plotting.parameters import GraphicalOptions
from pyrstats.results import (
    FieldPairs,
    Result,
    RObject,
    RValue,
    make_labeled_frame,
    make_named_vector,
    make_unnamed_vector,
)
from pyrstats.runtime import settings, thread_budget
from pyrstats.typing import Axes, MatrixLike, TableLike, VectorLike
from pyrstats.validation import validate_choice, validate_integer
lazy from pyrstats.io.rds import to_python

_SCHEME_LABELS = {
    "boot": "(Bootstrap)",
    "boot632": "(Bootstrap 632 Rule)",
    "cv": "(Cross-Validation)",
    "repeatedcv": "(Repeated Cross-Validation)",
    "LOOCV": "Leave-One-Out Cross-Validation",
    "LGOCV": "(Repeated Train/Test Splits)",
    "timeslice": "Rolling Forecasting Origin Resampling",
}


@dataclass(frozen=True, eq=False, repr=False)
class Train(Result, kind="pycaret_port.Train"):
    """A tuned model, from `train`.

    Attributes
    ----------
    results : DataFrame
        A row for each candidate: its parameters, mean metrics and their standard deviations.
    bestTune : Series
        The selected parameters.
    finalModel : fit
        The fit of `bestTune` to all rows. Its class depends on `method`.
    resample : DataFrame or None
        The metrics in each resample; None for "LOOCV", "none" or `returnResamp="none"`.
    pred : DataFrame or None
        The held-out predictions; None unless `savePredictions` is set or the scheme is "LOOCV".
    control : TrainControl
        The options, with the rows of each resample in `index` and `indexOut`.
    preProcess : PreProcess or None
        The centering and scaling of the final model.
    y, fitted_values : ndarray
        The observed and the fitted outcome: numbers, or codes into `classes`.
    variables : dict or None
        The predictors as they were before the formula encoded them.

    Examples
    --------
    >>> from pycaret_port import train, trainControl
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> control = trainControl("cv", number=3)
    >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
    >>> fit.resample.RMSE.round(1).tolist()
    [156.1, 162.5, 175.5]
    """

    call: str
    method: str
    design: Design
    settings: TrainControl
    resamples: list[Resample]
    tuning: Tuning
    finalModel: Any
    preProcess: PreProcess | Any
    predictor_count: int
    omitted: OmittedRows
    y: np.ndarray
    weights: np.ndarray | None
    classes: list[Any] | None
    fitted_values: np.ndarray
    fitted_probabilities: np.ndarray | None
    variables: dict[str, np.ndarray] | None

    renamed_fields: ClassVar = {1: {"fitted_chances": "fitted_probabilities"}}
    _r_object = RObject("train", "method metric results finalModel", full_fit_field="finalModel")

    @property
    def omitted_count(self) -> int:
        return self.omitted.count

    @property
    def modelType(self) -> str:
        return "Regression" if self.classes is None else "Classification"

    @property
    def metric(self) -> str:
        return self.tuning.metric

    @property
    def maximize(self) -> bool:
        return self.tuning.maximize

    @property
    def perfNames(self) -> list[str]:
        return list(self.tuning.metric_names)

    @property
    def levels(self) -> list[Any] | None:
        return None if self.classes is None else list(self.classes)

    @property
    def coefnames(self) -> list[str]:
        return list(self.design.column_names)

    @property
    def xlevels(self) -> dict[str, list[str]]:
        return {name: list(levels) for name, levels in self.design.xlevels.items()}

    @cached_property
    def control(self) -> TrainControl:
        """The `trainControl` options, with the rows of each resample in `index` and `indexOut`."""
        return replace(
            self.settings,
            index={
                resample.name: resample.get_training_rows().copy() for resample in self.resamples
            }
            or None,
            indexOut={resample.name: resample.get_test_rows().copy() for resample in self.resamples}
            or None,
        )

    @cached_property
    def results(self) -> pd.DataFrame:
        """A row for each candidate: its parameters, mean metrics and their SDs."""
        if not self.tuning.results:
            return TuningFrame(columns=[*self.perfNames, *self.tuning.grid])
        return TuningFrame(self.tuning.grid | self.tuning.results, copy=True)

    @cached_property
    def bestTune(self) -> pd.Series:
        """The selected parameters. The name of the Series is their row index in `results`."""
        values = {name: column[0].item() for name, column in self.tuning.best_candidate.items()}
        return Candidate(values, name=self.tuning.best_index)

    # `| Any` stands for None, so that type checkers accept `fit.resample.RMSE` without narrowing.
    @cached_property
    def resample(self) -> pd.DataFrame | Any:
        """The metrics in each resample, for the candidates that `returnResamp` selects."""
        scores, retention = self.tuning.resample_metrics, self.settings.returnResamp
        if scores is None or retention == "none":
            return None
        names = [resample.name for resample in self.resamples]
        if retention == "final":
            best_row = {name: values[:, self.tuning.best_index] for name, values in scores.items()}
            return TuningFrame(best_row | {"Resample": names}, copy=True)
        columns = {name: np.tile(values, len(names)) for name, values in self.tuning.grid.items()}
        columns |= {name: values.flatten() for name, values in scores.items()}
        candidate_count = grids.count_candidates(self.tuning.grid)
        return TuningFrame(columns | {"Resample": np.repeat(names, candidate_count)})

    @cached_property
    def pred(self) -> pd.DataFrame | Any:
        """The held-out predictions that `savePredictions` stored. `rowIndex` counts from 0."""
        values, probabilities = self.tuning.predictions, self.tuning.probabilities
        if values is None:
            return None
        test_sets = [resample.get_test_rows() for resample in self.resamples]
        rows = np.tile(np.concatenate(test_sets), len(values))
        flat_probabilities = None if probabilities is None else probabilities.reshape(len(rows), -1)
        columns = build_prediction_columns(
            values.ravel(), flat_probabilities, rows, self.y, self.weights, self.classes
        )
        is_final = self.settings.savePredictions == "final"
        grid = self.tuning.best_candidate if is_final else self.tuning.grid
        parameters = {name: np.repeat(column, values.shape[1]) for name, column in grid.items()}
        columns = parameters | columns if is_final else columns | parameters
        if self.settings.method != "LOOCV":
            names = [resample.name for resample in self.resamples]
            columns["Resample"] = np.tile(np.repeat(names, list(map(len, test_sets))), len(values))
        return TuningFrame(columns)

    @overload
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, type: Literal["raw"] = "raw"
    ) -> pd.Series: ...
    @overload
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, type: Literal["prob"] = ...
    ) -> pd.DataFrame: ...
    @dispatch_lazily_on_dask
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, type: str = "raw"
    ) -> pd.Series | pd.DataFrame:
        """Predict with the final model. A row with an NA gives NA.

        Parameters
        ----------
        newdata : table or matrix, optional
            The rows to predict. By default the training rows.
        type : {"raw", "prob"}, default "raw"
            Predict numbers or classes, or class probabilities.

        Returns
        -------
        Series or DataFrame
            A Series for "raw", and a column for each class for "prob".

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> fit.predict(credit[:2]).round(1).tolist()
        [453.8, 558.7]
        """
        returns_probabilities = validate_choice("type", type, ("raw", "prob")) == "prob"
        if returns_probabilities and self.classes is None:
            raise ValueError("type='prob' needs a classification model, but this is a regression")
        values, probabilities, index = self._predict_arrays(newdata)
        if self.classes is None:
            return make_named_vector(values, index)
        if returns_probabilities:
            return make_labeled_frame(pd.DataFrame(probabilities, index, self.classes))
        return make_unnamed_vector(decode_classes(values, self.classes), index)

    def _predict_arrays(self, newdata: Any) -> tuple[np.ndarray, np.ndarray | None, pd.Index]:
        if newdata is None:
            values, rows = self.omitted.restore_rows(self.fitted_values)
            if (probabilities := self.fitted_probabilities) is not None:
                probabilities = self.omitted.restore_rows(probabilities)[0]
            return values, probabilities, rows.index
        new = self.design.encode_new_data(newdata)
        x = new.x if self.preProcess is None else self.preProcess.apply(new.x)
        with thread_budget():
            values, probabilities = get_method(self.method).predict_outcome(
                self.finalModel, x, self.tuning.best_candidate, self.classes
            )
        values = np.where(new.missing_mask, np.nan, values[0])
        if probabilities is not None:
            probabilities = np.where(new.missing_mask[:, None], np.nan, probabilities[0])
        return values, probabilities, new.index

    def fitted(self) -> pd.Series:
        """Return the final model's predictions for the training rows.

        Returns
        -------
        Series
            Numbers or classes.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> fit.fitted()[:2].round(1).tolist()
        [453.8, 558.7]
        """
        return self.predict()

    def residuals(self) -> pd.Series:
        """Return the final model's residuals, for a numeric outcome.

        Returns
        -------
        Series
            The outcome minus the fitted values.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> fit.residuals()[:2].round(1).tolist()
        [-120.8, 344.3]
        """
        if self.classes is not None:
            raise ValueError("residuals are only for a numeric outcome")
        values, rows = self.omitted.restore_rows(self.y - self.fitted_values)
        return make_named_vector(values, rows.index)

    def summary(self, *args: Any, **kwargs: Any) -> Any:
        """Summarize the final model.

        Parameters
        ----------
        *args, **kwargs
            Arguments for the `summary` of `finalModel`.

        Returns
        -------
        summary
            Its class depends on `method`.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> round(float(fit.summary().r_squared), 3)
        0.871
        """
        return dispatch("summary", self.finalModel, *args, **kwargs)

    def coef(self) -> Any:
        """Return the final model's coefficients at `bestTune`.

        Returns
        -------
        Series or DataFrame
            The coefficients, as `finalModel` gives them, for the columns after `preProcess`.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> fit.coef().round(2).tolist()
        [-385.18, -7.66, 0.26]
        """
        return get_method(self.method).get_coefficients(self.finalModel, self.tuning.best_candidate)

    def plot(
        self,
        metric: str | None = None,
        *,
        xTrans: Callable[[np.ndarray], VectorLike] | None = None,
        **options: Unpack[GraphicalOptions],
    ) -> Axes:
        """Plot a metric against the parameter with the most values, grouped by the other one.

        Parameters
        ----------
        metric : str, optional
            The metric to plot. By default the one that was optimized.
        xTrans : callable, optional
            A transformation of the x values, such as `np.log`.
        **options
            `ax`, `main`, `xlab`, `ylab`, `xlim`, `ylim`, `col`, `pch`, `cex` and `lty`.

        Returns
        -------
        Axes
            The Axes of the plot.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ .", credit, "pls", trControl=control)
        >>> fit.plot().get_ylabel()
        'RMSE (Cross-Validation)'
        """
        if not plotting.find_varying_parameters(grid := self.tuning.grid):
            raise ValueError("nothing to plot: no tuning parameter has more than one value")
        metric = (
            self.metric if metric is None else validate_choice("metric", metric, self.perfNames)
        )
        titles = get_method(self.method).parameters
        y_label = f"{metric} {_SCHEME_LABELS[self.settings.method]}"
        return plotting.plot_tuning_curves(
            grid, self.tuning.results[metric], titles, y_label, xTrans, **options
        )

    def tidy(self) -> pd.DataFrame:
        """Return `results` as a plain table.

        Returns
        -------
        DataFrame
            A row for each candidate, with the best marked in `selected`.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ .", credit, "pls", trControl=control)
        >>> fit.tidy()[["ncomp", "selected"]]
           ncomp  selected
        0      1     False
        1      2     False
        2      3      True
        """
        table = pd.DataFrame(self.tuning.grid | self.tuning.results)
        return table.assign(selected=table.index == self.tuning.best_index)

    def glance(self) -> pd.DataFrame:
        """Describe the tuning in one row.

        Returns
        -------
        DataFrame
            The method, the resampling scheme, and the best candidate with its metrics.

        Examples
        --------
        >>> from pycaret_port import train, trainControl
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> fit.glance()[["method", "resampling", "nobs"]]
          method resampling  nobs
        0     lm         cv   400
        """
        row = {"method": self.method, "resampling": self.settings.method, "nobs": len(self.y)}
        table = self.tuning.grid | self.tuning.results
        best_row = grids.take_candidates(table, [self.tuning.best_index])
        return pd.DataFrame({**row, "resamples": len(self.resamples), **best_row})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        scheme = self.settings.describe_resampling(len(self.resamples))
        return {f"{get_method(self.method).label}. Resampling: {scheme}": self.tidy()}

    def text(
        self, *, digits: int | None = None, selectCol: bool = False, showSD: bool = False
    ) -> str:
        """Return R's text. `selectCol` marks the best row, and `showSD` adds the SDs."""
        digits = (
            settings.digits if digits is None else validate_integer("digits", digits, minimum=1)
        )
        control, label = self.settings, get_method(self.method).label
        lines = [f"{label} ", ""]
        lines += report.format_data_lines(len(self.y), self.predictor_count, self.classes, control)
        lines += ["", *report.format_resampling_lines(self.preProcess, control, self.resamples)]
        if self.tuning.results:
            lines += report.format_result_lines(self.tuning, digits, selectCol, showSD)
            lines += report.format_selection_lines(self.tuning, control, digits)
        return "\n".join(lines)

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        """Pair `bestTune`, and the resamples by name, because R's `merge` reorders them."""
        pairs: FieldPairs = {"bestTune": (self.bestTune.to_dict(), expected["bestTune"])}
        tables: tuple[Any, Any] = self.resample, to_python(expected["resample"])
        if all(table is not None and table["Resample"].is_unique for table in tables):
            pairs["resample"] = tuple(table.set_index("Resample").sort_index() for table in tables)
        return pairs


def validate_train(name: str, fit: object) -> Train:
    if not isinstance(fit, Train):
        raise TypeError(f"{name} must come from train(); got {type(fit).__name__}")
    return fit
