"""Refitting a model with other terms or other data."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self, TypedDict, Unpack

import numpy as np
import pandas as pd

from pyrstats.families import FamilyLike
from pyrstats.formula import ModelData, model_frame, update
from pyrstats.formula.terms import model_terms
from pyrstats.models.fitting.observations import DataSource, NaAction
from pyrstats.models.results.model import Model
from pyrstats.models.solver.irls import GlmControl
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import Contrasts, Environment, RowValues, Selector, TableLike, VectorLike
from pyrstats.validation import suggest_name

DATA_MISMATCH_MESSAGE = "data must be the data that the model was fitted to, in its order"
_SOURCE_NAMES = ("data", "weights", "offset", "subset", "na_action", "contrasts", "env")


class FitArguments(TypedDict, total=False):
    """The arguments of `lm` and `glm` that `update` can replace."""

    data: TableLike | None
    weights: RowValues | None
    offset: RowValues | None
    subset: Selector | None
    na_action: NaAction | None
    contrasts: Contrasts | None
    env: Environment | None
    singular_ok: bool
    n_jobs: int | None
    tol: float
    family: FamilyLike | None
    start: VectorLike | None
    etastart: VectorLike | None
    mustart: VectorLike | None
    control: GlmControl | Mapping[str, Any] | None
    epsilon: float
    maxit: int
    trace: bool


def resolve_source(fit: Model, data: Any = None) -> DataSource:
    """Return the data arguments of `fit`, with `data` as the table if it is not None."""
    return _restore_source(fit, None) if data is None else validate_fitted_data(fit, data)[0]


def validate_fitted_data(fit: Model, data: Any) -> tuple[DataSource, ModelData]:
    """Encode the formula of `fit` on `data`, which must reproduce the fitted rows."""
    source = _restore_source(fit, data)
    encoded = source.build_model_data(fit.design.expanded_formula)
    if not fit.fitted_rows.has_same_values(fit.build_observations(encoded)):
        raise ValueError(DATA_MISMATCH_MESSAGE)
    return source, encoded


def _restore_source(fit: Model, data: Any) -> DataSource:
    if not fit.columns.is_formula:
        raise ValueError("refitting requires a model that was fitted with a formula")
    if fit.source is not None:
        return fit.source if data is None else replace(fit.source, data=data).take_snapshot()
    if data is None:
        raise ValueError("a saved model does not store its data frame: pass it as data=")
    rows, design = fit.fitted_rows, fit.design
    coding: dict[str, Any] = {"contrasts": design.contrasts or None, "env": design.env or None}
    selection: dict[str, Any] = {"subset": rows.subset, "na_action": rows.omitted.action}
    return DataSource(None, data=data, **fit.row_arguments, **selection, **coding).take_snapshot()


def encode_formula(source: DataSource, formula: str) -> ModelData:
    """Return the model data of `formula`, evaluated on `source`."""
    return source.restrict_contrasts(set(model_terms(formula).variables)).build_model_data(formula)


def format_refit_call(fit: Model, formula: str) -> str:
    """Return the call text of `fit` with its formula replaced by `formula`."""
    quoted_formula = f'"{fit.design.formula}"'
    if quoted_formula in fit.call:
        return fit.call.replace(quoted_formula, f'"{formula}"', 1)
    return f'{fit.call.partition("(")[0]}("{formula}")'


def refit_formula[Fit: Model](fit: Fit, source: DataSource, formula: str, **options: Any) -> Fit:
    """Refit with `formula`, which has no `.`, on the rows of `source` that are complete for it."""
    new_fit = fit.refit(encode_formula(source, formula), format_refit_call(fit, formula), **options)
    columns = replace(new_fit.columns, offset_design=source.build_offset_design())
    return new_fit.with_source(source, columns=columns)


def evaluate_variables(fit: Model, formula: str, data: Any) -> pd.DataFrame:
    """Return the model frame of `formula` on the fitted rows. `data` may be None."""
    source, rows = resolve_source(fit, data), fit.fitted_rows.row_indices
    values = {name: getattr(source, name) for name in ("data", "weights", "offset", "env")}
    return model_frame(formula, subset=rows, na_action="na.pass", drop_unused_levels=True, **values)


class UpdateMixin(Model):
    """The members of `Lm` and `Glm` that evaluate a formula on the data again."""

    @property
    def model(self) -> pd.DataFrame:
        """The model frame. A saved fit has none; call `model_frame(fit, data)`."""
        if self.observations is None or (self.source is None and self.columns.is_formula):
            raise AttributeError("this fit does not store its data; call model_frame(fit, data)")
        return self.model_frame()

    def model_frame(self, data: TableLike | None = None) -> pd.DataFrame:
        """Return the variables of the model on the fitted rows.

        Parameters
        ----------
        data : DataFrame or mapping, optional
            The data of the fit. Only a model loaded from a pickle needs it.

        Returns
        -------
        DataFrame
            The response, then the other variables, then `(weights)` and `(offset)`.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> lm("Balance ~ log(Income)", credit).model_frame().columns.tolist()
        ['Balance', 'log(Income)']
        """
        rows = self.fitted_rows
        if self.columns.is_formula or data is not None:
            return evaluate_variables(self, self.design.formula or "", data)
        names = [self.columns.response, *self.columns.names[self.columns.intercept :]]
        frame = pd.DataFrame(np.column_stack([rows.y, rows.x]), rows.labels.index, names)
        if rows.weights is not None and (rows.weights != 1).any():
            frame["(weights)"] = rows.weights
        if rows.offset is not None:
            frame["(offset)"] = rows.offset
        return frame

    def update(self, formula: str | None = None, **changes: Unpack[FitArguments]) -> Self:
        """Refit the model with another formula, other data or other options.

        Parameters
        ----------
        formula : str, optional
            The new formula, in which `.` stands for the corresponding side of the current one.
        **changes
            New values of the arguments of `lm` or `glm`, such as `data`, `subset` or `family`.

        Returns
        -------
        Lm or Glm
            A new fit of the same class.

        Examples
        --------
        >>> from pyrstats import datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> fit.update(". ~ . - Income").formula
        'Balance ~ Limit'
        """
        options: dict[str, Any] = dict(changes)
        allowed = [*_SOURCE_NAMES, *self.option_names, "singular_ok", "n_jobs"]
        if unknown := [name for name in changes if name not in allowed]:
            raise TypeError(
                f"update can change the formula and {', '.join(allowed)}, "
                f"but not {unknown[0]!r}.{suggest_name(unknown[0], allowed)}"
            )
        source_changes = {name: options.pop(name) for name in _SOURCE_NAMES if name in options}
        if self.source is None and (source_changes.keys() - {"data"}):
            raise ValueError("update can change only data= for a saved model or a fit to a matrix")
        # A saved fit stores its subset as row indices, which would be wrong for other data.
        source = resolve_source(self, None if self.source else changes.get("data"))
        source = replace(source, **source_changes).take_snapshot(f"{self.design.formula} {formula}")
        new_formula = update(self.design.expanded_formula or "", formula or ". ~ .")
        singular_ok = options.pop("singular_ok", True)
        with thread_budget(options.pop("n_jobs", None)):
            new_fit = refit_formula(self, source, new_formula, **options)
        new_fit.validate_rank(singular_ok)
        if not changes:
            return new_fit
        call = format_call(update, {"changes": changes}).replace("(", f"({new_fit.call}, ", 1)
        return new_fit.with_source(source, call=call)
