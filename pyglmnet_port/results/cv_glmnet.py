"""The result of `cv_glmnet`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Unpack

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.measures import HIGHER_IS_BETTER
from pyglmnet_port.plotting.axes import AxisOptions
from pyglmnet_port.plotting.cross_validation import CvCurves, plot_cv
from pyglmnet_port.results.glmnet import Glmnet, format_rounded_table
from pyglmnet_port.results.named_list import NamedList
from pyglmnet_port.results.points import Lambdas, NamedLambda, PathPoints, format_gamma_label
from pyglmnet_port.results.prediction import Prediction, label_row_values
from pyglmnet_port.results.refitting import RefitData
from pyrstats import plotting
from pyrstats.formula import RowLabels
from pyrstats.linalg import is_at_most
from pyrstats.results import (
    Result,
    RObject,
    make_labeled_frame,
    make_labeled_matrix,
    make_named_vector,
)
from pyrstats.results.serialization import register_saved_type
from pyrstats.runtime import settings
from pyrstats.typing import Axes, MatrixLike, RowValues, TableLike, VectorLike
from pyrstats.validation import validate_bool, validate_choice

_RULES = ("min", "1se")

# The indices of a lambda and a gamma, for each of `_RULES`.
type _IndicesByRule = dict[str, tuple[int, int]]


def _select_indices(means: np.ndarray, standard_errors: np.ndarray, measure: str) -> _IndicesByRule:
    """Select the best entry of `means` (gammas x lambdas), and the simplest within one SE.

    The simplest model has the largest lambda, and then the largest gamma.
    """
    losses = (-means if measure in HIGHER_IS_BETTER else means)[::-1].T

    def find_simplest(bound: float) -> tuple[int, int]:
        lambda_index, gamma_index = divmod(int(is_at_most(losses, bound).argmax()), len(means))
        return lambda_index, len(means) - 1 - gamma_index

    lambda_index, gamma_index = best = find_simplest(losses.min())
    return {
        "min": best,
        "1se": find_simplest(losses.min() + standard_errors[gamma_index, lambda_index]),
    }


@dataclass(frozen=True, eq=False, repr=False)
class CvGlmnet(Result, kind="pyglmnet_port.CvGlmnet"):
    """The result of `cv_glmnet`: a cross-validated path, with R's fields.

    Attributes
    ----------
    lambda_, cvm, cvsd : ndarray
        The lambdas, the mean measure at each, and its standard error.
    cvup, cvlo : ndarray
        `cvm` plus and minus `cvsd`.
    nzero : Series
        The number of nonzero coefficients at each lambda.
    lambda_min, lambda_1se : float
        The best lambda, and the largest within one standard error of it.
    index : DataFrame
        The zero-based indices of `lambda_min` and `lambda_1se`.
    glmnet_fit : Glmnet
        The fit on all rows.
    relaxed : RelaxedChoice or None
        With `relax=True`, the joint selection of lambda and gamma.
    fit_preval, foldid : DataFrame and ndarray, or None
        With `keep=True`, the held-out linear predictors and the fold label of each row.

    Examples
    --------
    >>> from pyglmnet_port import cv_glmnet
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
    >>> round(cv.lambda_min, 2)
    0.85
    """

    call: str
    glmnet_fit: Glmnet
    type_measure: str
    lambda_indices: np.ndarray  # the points of the path that have a standard error
    gammas: list[float]  # increasing, and ending with 1
    tuned_gammas: list[float]
    means: np.ndarray  # gammas x points
    standard_errors: np.ndarray
    held_out: np.ndarray | None = None  # gammas x the path's points x K x rows
    rows: RowLabels | None = None
    foldid: np.ndarray | None = None
    cox_refit: bool = False  # as in `Glmnet`, for the fit on all rows or for any fold

    renamed_fields: ClassVar = {1: {"points": "lambda_indices", "errors": "standard_errors"}}
    _r_object = RObject(
        "cv.glmnet",
        "name lambda cvm cvsd nzero lambda.min lambda.1se relaxed$lambda.min relaxed$lambda.1se "
        "relaxed$gamma.min relaxed$gamma.1se ?fit.preval glmnet.fit",
    )

    @property
    def omitted_count(self) -> int:
        return self.glmnet_fit.omitted_count

    @property
    def name(self) -> str:
        return self.glmnet_fit._family.get_measure_name(self.type_measure)

    @property
    def lambda_(self) -> np.ndarray:
        return self.glmnet_fit.path.lambdas[self.lambda_indices]

    @property
    def cvm(self) -> np.ndarray:
        return self.means[-1].copy()

    @property
    def cvsd(self) -> np.ndarray:
        return self.standard_errors[-1].copy()

    @property
    def cvup(self) -> np.ndarray:
        return self.means[-1] + self.standard_errors[-1]

    @property
    def cvlo(self) -> np.ndarray:
        return self.means[-1] - self.standard_errors[-1]

    @cached_property
    def _nonzero_counts(self) -> np.ndarray:
        counts = np.count_nonzero(self.glmnet_fit.path.coefficients, axis=2)
        if self.glmnet_fit.grouped or counts.shape[1] == 1:
            return self.glmnet_fit.df[self.lambda_indices]
        return np.ceil(np.median(counts, axis=1)).astype(int)[self.lambda_indices]

    @cached_property
    def nzero(self) -> pd.Series:
        """The number of nonzero coefficients; for ungrouped classes, their median."""
        return make_named_vector(
            self._nonzero_counts, [f"s{lambda_index}" for lambda_index in self.lambda_indices]
        )

    @cached_property
    def _selected_indices(self) -> _IndicesByRule:
        return _select_indices(self.means[-1:], self.standard_errors[-1:], self.type_measure)

    @property
    def lambda_min(self) -> float:
        return float(self.lambda_[self._selected_indices["min"][0]])

    @property
    def lambda_1se(self) -> float:
        return float(self.lambda_[self._selected_indices["1se"][0]])

    @cached_property
    def index(self) -> pd.DataFrame:
        return make_labeled_matrix(
            [self._selected_indices[rule][0] for rule in _RULES], _RULES, ["Lambda"]
        )

    @cached_property
    def relaxed(self) -> RelaxedChoice | None:
        return RelaxedChoice(self) if self.tuned_gammas else None

    @cached_property
    def fit_preval(self) -> pd.DataFrame | Any:
        """With `keep=True`, the linear predictor of each row from the fit that held it out."""
        if self.held_out is None or self.rows is None:
            return None
        fit = self.glmnet_fit
        rows = self.rows.index if self.rows.labels or fit.design.formula is not None else None
        responses = fit.responses if fit.is_multiresponse else None
        points = PathPoints(None, fit.point_names, False)
        tables = [label_row_values(eta, rows, responses, points) for eta in self.held_out]
        if not self.tuned_gammas:
            return tables[0]
        return NamedList(zip(map(format_gamma_label, self.gammas), tables, strict=True))

    def resolve_tuning_values(self, s: Any, gamma: Any = None) -> tuple[Any, Any]:
        """Return `s` and `gamma` with names such as "lambda.min" replaced by their values."""
        relaxed, rule = self.relaxed, "1se"
        if isinstance(s, str):
            name = validate_choice("s", s.replace("_", "."), ("lambda.1se", "lambda.min"))
            rule = name.removeprefix("lambda.")
            value = getattr(relaxed or self, f"lambda_{rule}")
            s = NamedLambda(name, value)
        if relaxed and isinstance(gamma, str):
            name = validate_choice("gamma", gamma.replace("_", "."), ("gamma.1se", "gamma.min"))
            rule, gamma = name.removeprefix("gamma."), None
        if relaxed and gamma is None:
            gamma = getattr(relaxed, f"gamma_{rule}")
        return s, gamma

    def coef(
        self,
        s: Lambdas = "lambda.1se",
        exact: bool = False,
        *,
        gamma: VectorLike | str | None = None,
        **data: Unpack[RefitData],
    ) -> Prediction:
        """Return the coefficients of the fit on all rows.

        Parameters
        ----------
        s : {"lambda.1se", "lambda.min"}, float or array_like, default "lambda.1se"
            The values of lambda.
        exact : bool, default False
            Refit with `s` on the path instead of interpolating. This requires `**data`.
        gamma : float, array_like or {"gamma.1se", "gamma.min"}, optional
            For a relaxed fit, the mixing parameter. The default is the value selected with `s`.
        **data
            The training data of the fit: `x` and `y` (or `data`), and any `weights`, `offset` and
            `subset`.

        Returns
        -------
        Series, DataFrame or dict
            A Series for a scalar `s`, and otherwise a column for each lambda. Several responses
            give a dict by response.

        Examples
        --------
        >>> from pyglmnet_port import cv_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
        >>> round(float(cv.coef("lambda.min")["Income"]), 2)
        -7.45
        """
        s, gamma = self.resolve_tuning_values(s, gamma)
        s = s.value if self.relaxed and isinstance(s, NamedLambda) else s  # R's column label
        return self.glmnet_fit.coef(s, exact, gamma=gamma, **data)

    def predict(
        self,
        newx: MatrixLike | TableLike | None = None,
        s: Lambdas = "lambda.1se",
        type: str = "link",
        exact: bool = False,
        newoffset: RowValues | None = None,
        *,
        gamma: VectorLike | str | None = None,
        **data: Any,
    ) -> Prediction:
        """Predict new rows from the fit on all rows.

        Parameters
        ----------
        newx : array_like or DataFrame
            The new rows. Dask input returns a lazy result.
        s : {"lambda.1se", "lambda.min"}, float or array_like, default "lambda.1se"
            The values of lambda.
        type : {"link", "response", "class", "coefficients", "nonzero"}, default "link"
            "response" returns means, probabilities or relative risks, and "nonzero" the indices of
            the columns with a nonzero coefficient.
        exact : bool, default False
            Refit with `s` on the path instead of interpolating. This requires `**data`.
        newoffset : array_like or str, optional
            The offset of the new rows. It is required if the fit had `offset=`.
        gamma : float, array_like or {"gamma.1se", "gamma.min"}, optional
            For a relaxed fit, the mixing parameter. The default is the value selected with `s`.
        **data
            `newdata`, an alias of `newx`; and with `exact`, the training data, as in
            `Glmnet.predict`.

        Returns
        -------
        Series or DataFrame
            A Series for a scalar `s`, and otherwise a column for each lambda. Several responses add
            a column level.

        Examples
        --------
        >>> from pyglmnet_port import cv_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
        >>> cv.predict(credit[:2]).round().tolist()
        [427.0, 628.0]
        """
        s, gamma = self.resolve_tuning_values(s, gamma)
        return self.glmnet_fit.predict(newx, s, type, exact, newoffset, gamma=gamma, **data)

    def _build_summary_columns(self) -> list[tuple[str, np.ndarray]]:
        indices = self.relaxed.selected_indices if self.relaxed else self._selected_indices
        points, gamma_indices = np.array([indices[rule] for rule in _RULES]).T
        columns = []
        if self.relaxed:
            columns = [
                ("Gamma", np.array(self.gammas)[gamma_indices]),
                ("Index", gamma_indices + 1),
            ]
        return [
            *columns,
            ("Lambda", self.lambda_[points]),
            ("Index", points + 1),
            ("Measure", self.means[gamma_indices, points]),
            ("SE", self.standard_errors[gamma_indices, points]),
            ("Nonzero", self._nonzero_counts[points]),
        ]

    def text(self) -> str:
        table = format_rounded_table(
            self._build_summary_columns(), _RULES, max(3, settings.digits - 3)
        )
        return f"\nCall:  {self.call} \n\nMeasure: {self.name} \n\n{table}"

    def build_tables(self) -> dict[str, pd.DataFrame]:
        columns = [
            pd.Series(column, _RULES, name=name) for name, column in self._build_summary_columns()
        ]
        return {f"{self.call}: {self.name}": pd.concat(columns, axis=1)}

    def plot(
        self,
        sign_lambda: int = -1,
        se_bands: bool = True,
        *,
        ax: Axes | None = None,
        **options: Unpack[AxisOptions],
    ) -> Axes:
        """Plot the measure against log lambda.

        Dotted lines mark `lambda_min` and `lambda_1se`. A relaxed fit has a curve for each gamma.

        Parameters
        ----------
        sign_lambda : {-1, 1}, default -1
            The sign of log lambda on the x axis.
        se_bands : bool, default True
            Show one standard error above and below the measure.
        ax : Axes, optional
            The Axes to draw on. By default, a new figure is created.
        **options
            The titles and limits `main`, `xlab`, `ylab`, `xlim` and `ylim`.

        Returns
        -------
        Axes
            The Axes that contain the plot.

        Examples
        --------
        >>> from pyglmnet_port import cv_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
        >>> cv.plot().get_ylabel()
        'Mean-Squared Error'
        """
        curves = CvCurves(self.lambda_, self.tuned_gammas, self.means, self.standard_errors)
        selection = self.relaxed or self
        selected_lambdas = np.array([selection.lambda_min, selection.lambda_1se])
        ax = plot_cv(curves, selected_lambdas, self._nonzero_counts, sign_lambda, se_bands, ax)
        ax.set_ylabel(self.name)
        return plotting.label_axes(ax, **options)

    def tidy(
        self,
        s: Lambdas | None = None,
        *,
        gamma: float | str | None = None,
        return_zeros: bool = False,
    ) -> pd.DataFrame:
        """Return the measures, or the coefficients at `s`, as a plain DataFrame.

        Parameters
        ----------
        s : str, float or array_like, optional
            The lambdas at which to list the coefficients.
        gamma : float or str, optional
            With `s`, the mixing parameter of a relaxed fit.
        return_zeros : bool, default False
            With `s`, include the coefficients that are 0.

        Returns
        -------
        DataFrame
            A row for each gamma and lambda, or with `s` for each coefficient.

        Examples
        --------
        >>> from pyglmnet_port import cv_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
        >>> cv.tidy("lambda.1se")["term"].tolist()
        ['(Intercept)', 'Income', 'Limit', 'Age']
        """
        if s is not None:
            s, gamma = self.resolve_tuning_values(s, gamma)
            return self.glmnet_fit.tidy(return_zeros, s=s, gamma=gamma)
        if validate_bool("return_zeros", return_zeros) or gamma is not None:
            raise TypeError("gamma and return_zeros apply to coefficients, so they need s")
        gamma_count = len(self.tuned_gammas) or 1
        means, errors = self.means[:gamma_count].ravel(), self.standard_errors[:gamma_count].ravel()
        gammas = np.repeat(self.tuned_gammas, len(self.lambda_indices))
        columns = {
            "lambda": np.tile(self.lambda_, gamma_count),
            "estimate": means,
            "std_error": errors,
            "conf_low": means - errors,
            "conf_high": means + errors,
            "nzero": np.tile(self.nzero, gamma_count),
        }
        return pd.DataFrame({"gamma": gammas, **columns} if self.relaxed else columns)

    def glance(self) -> pd.DataFrame:
        """Summarize the selection in one row.

        Returns
        -------
        DataFrame
            The selected lambdas, any selected gammas, and the number of rows.

        Examples
        --------
        >>> from pyglmnet_port import cv_glmnet
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> cv = cv_glmnet("Balance ~ Income + Limit + Age", data=credit)
        >>> cv.glance().columns.tolist()
        ['lambda_min', 'lambda_1se', 'nobs']
        """
        names = ["lambda_min", "lambda_1se"] + ["gamma_min", "gamma_1se"] * bool(self.relaxed)
        selected = {name: getattr(self.relaxed or self, name) for name in names}
        return pd.DataFrame([selected | {"nobs": self.glmnet_fit.nobs}])


@register_saved_type("pyglmnet_port.RelaxedChoice", lambda choice: {"cv": choice._cv})
class RelaxedChoice:
    """The joint selection of lambda and gamma in a relaxed `cv_glmnet`.

    Attributes
    ----------
    lambda_min, gamma_min, nzero_min : scalar
        The best pair, and its number of nonzero coefficients.
    lambda_1se, gamma_1se, nzero_1se : scalar
        The same for the simplest model within one standard error of the best.
    index : DataFrame
        The zero-based indices of both pairs.
    gamma : ndarray
        The candidate values of gamma.
    statlist : dict of DataFrame
        The measure at each lambda, by gamma.

    Examples
    --------
    >>> from pyglmnet_port import cv_glmnet
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> cv_glmnet("Balance ~ Income + Limit", data=credit, relax=True).relaxed.gamma
    array([0.  , 0.25, 0.5 , 0.75, 1.  ])
    """

    def __init__(self, cv: CvGlmnet) -> None:
        self._cv, gamma_count = cv, len(cv.tuned_gammas)
        self.gamma = np.array(cv.tuned_gammas)
        self.selected_indices = _select_indices(
            cv.means[:gamma_count], cv.standard_errors[:gamma_count], cv.type_measure
        )
        points, gamma_indices = np.array([self.selected_indices[rule] for rule in _RULES]).T
        self.lambda_min, self.lambda_1se = cv.lambda_[points].tolist()
        self.gamma_min, self.gamma_1se = self.gamma[gamma_indices].tolist()
        self.nzero_min, self.nzero_1se = cv._nonzero_counts[points].tolist()

    @cached_property
    def index(self) -> pd.DataFrame:
        return make_labeled_matrix(
            [self.selected_indices[rule] for rule in _RULES], _RULES, ["Lambda", "Gamma"]
        )

    @cached_property
    def statlist(self) -> NamedList:
        cv, tables = self._cv, NamedList()
        for gamma, mean, error in zip(cv.tuned_gammas, cv.means, cv.standard_errors, strict=False):
            band = {"cvm": mean, "cvsd": error, "cvup": mean + error, "cvlo": mean - error}
            table = {"lambda": cv.lambda_, **band, "nzero": cv._nonzero_counts}
            tables[format_gamma_label(gamma)] = make_labeled_frame(table)
        return tables

    def __repr__(self) -> str:
        names = [
            f"{quantity}_{rule}" for rule in _RULES for quantity in ("lambda", "gamma", "nzero")
        ]
        return repr(NamedList((name, getattr(self, name)) for name in names))
