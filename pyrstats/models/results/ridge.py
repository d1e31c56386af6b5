"""The result of `lm_ridge`."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
import pandas as pd

from pyrstats.formatting import format_number, format_numbers, format_value
from pyrstats.generics import coef
from pyrstats.plotting.parameters import GraphicalOptions, GraphicalParameters
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector
from pyrstats.results.fields import define_generic_field
from pyrstats.runtime import limit_blas
from pyrstats.typing import Axes
from pyrstats.validation import validate_bool


@dataclass(frozen=True, eq=False, repr=False)
class LmRidge(Result, kind="pyrstats.LmRidge"):
    """Ridge regressions, as returned by `lm_ridge`.

    Attributes
    ----------
    coef : DataFrame or Series
        The coefficients of the scaled columns. `coef(fit)` gives those on the original scale.
    scales, xm : Series
        The root mean squares and the means of the columns. `xm` is NaN without an intercept.
    ym : float
        The mean of the response, or NaN without an intercept.
    Inter : int
        1 if there is an intercept, else 0.
    lambda_ : ndarray
        The penalties.
    GCV : Series
        The generalized cross-validation score of each penalty.
    kHKB, kLW : float
        The penalties of Hoerl, Kennard and Baldwin, and of Lawless and Wang.

    Examples
    --------
    >>> from pyrstats import datasets, lm_ridge
    >>> credit = datasets.load("Credit")
    >>> lm_ridge("Balance ~ Limit + Rating", credit, lambda_=[0, 1]).coef.shape
    (2, 2)
    """

    names: list[str]
    scaled_coefficients: np.ndarray
    column_scales: np.ndarray
    column_means: np.ndarray
    ym: float
    Inter: int
    lambda_: np.ndarray
    gcv_scores: np.ndarray
    kHKB: float
    kLW: float
    omitted_row_count: int

    _r_object = RObject("ridgelm", "lambda scales coef GCV kHKB kLW")

    @property
    def omitted_count(self) -> int:
        return self.omitted_row_count

    @property
    def scales(self) -> pd.Series:
        return make_named_vector(self.column_scales, self.names)

    @property
    def xm(self) -> pd.Series | float:
        return make_named_vector(self.column_means, self.names) if self.Inter else np.nan

    @property
    def GCV(self) -> pd.Series:
        return make_named_vector(self.gcv_scores, format_numbers(self.lambda_))

    @define_generic_field(scaled=True)
    @limit_blas
    def coef(self, scaled: bool = False) -> pd.DataFrame | pd.Series:
        """Return the coefficients. As in R, the field `fit.coef` has the scaled ones.

        Parameters
        ----------
        scaled : bool, default False
            Whether to return those of the scaled columns, with a column per penalty.

        Returns
        -------
        DataFrame or Series
            A row per penalty, or a Series for one penalty. As in R, the intercept is named "".

        Examples
        --------
        >>> from pyrstats import coef, datasets, lm_ridge
        >>> credit = datasets.load("Credit")
        >>> coef(lm_ridge("Balance ~ Limit", credit, lambda_=10)).round(2).tolist()
        [-272.97, 0.17]
        """
        values, names = self.scaled_coefficients, self.names
        if not validate_bool("scaled", scaled):
            values = values / self.column_scales[:, None]
            if self.Inter:
                intercepts = self.ym - self.column_means @ values
                values, names = np.vstack([intercepts, values]), ["", *names]
        if len(self.lambda_) == 1:
            return make_named_vector(values[:, 0], names)
        if len(names) == 1 and not scaled:  # R drops the axis of a single coefficient.
            return make_named_vector(values[0], format_numbers(self.lambda_))
        if scaled:
            return make_labeled_matrix(values, names, format_numbers(self.lambda_))
        return make_labeled_matrix(values.T, format_numbers(self.lambda_), names)

    def select(self) -> None:
        """Print three estimates of the best penalty, as MASS's `select` does.

        Examples
        --------
        >>> from pyrstats import datasets, lm_ridge
        >>> credit = datasets.load("Credit")
        >>> lm_ridge("Balance ~ Income + Limit + Rating", credit, lambda_=[0, 1]).select()
        modified HKB estimator is 0.1...
        """
        hkb, lw, best = map(format_number, self.glance().iloc[0])
        print(f"modified HKB estimator is {hkb} \nmodified L-W estimator is {lw} ")
        print(f"smallest value of GCV  at {best} ")

    def plot(self, **options: Unpack[GraphicalOptions]) -> Axes:
        """Draw the scaled coefficients against the penalty.

        Parameters
        ----------
        **options
            R's graphical arguments, such as `col` and `main`, and `ax`.

        Returns
        -------
        Axes
            The axes, with a line per coefficient.

        Examples
        --------
        >>> from pyrstats import datasets, lm_ridge
        >>> credit = datasets.load("Credit")
        >>> len(lm_ridge("Balance ~ Limit + Rating", credit, lambda_=range(9)).plot().lines)
        2
        """
        parameters = GraphicalParameters.from_options(options)
        (ax,) = parameters.get_panels(1)
        parameters.draw_curves(ax, self.lambda_, self.scaled_coefficients)
        parameters.configure_axes(ax, None, "lambda", "Scaled coefficients")
        return ax

    def tidy(self) -> pd.DataFrame:
        """Tabulate the scaled coefficients, as broom does.

        Returns
        -------
        DataFrame
            The columns `lambda`, `GCV`, `term`, `estimate` and `scale`.

        Examples
        --------
        >>> from pyrstats import datasets, lm_ridge
        >>> credit = datasets.load("Credit")
        >>> lm_ridge("Balance ~ Limit + Rating", credit, lambda_=[0, 1]).tidy().shape
        (4, 5)
        """
        term_count, penalty_count = self.scaled_coefficients.shape
        return pd.DataFrame(
            {
                "lambda": np.tile(self.lambda_, term_count),
                "GCV": np.tile(self.gcv_scores, term_count),
                "term": np.repeat(self.names, penalty_count),
                "estimate": self.scaled_coefficients.ravel(),
                "scale": np.repeat(self.column_scales, penalty_count),
            }
        )

    def glance(self) -> pd.DataFrame:
        """Return the estimates of the best penalty as one row.

        Returns
        -------
        DataFrame
            The columns `kHKB`, `kLW` and `lambdaGCV`.

        Examples
        --------
        >>> from pyrstats import datasets, lm_ridge
        >>> credit = datasets.load("Credit")
        >>> lm_ridge("Balance ~ Limit + Rating", credit, lambda_=[0, 1]).glance().shape
        (1, 3)
        """
        best = self.lambda_[np.nan_to_num(self.gcv_scores, nan=np.inf).argmin()]
        return pd.DataFrame([{"kHKB": self.kHKB, "kLW": self.kLW, "lambdaGCV": best}])

    def text(self) -> str:
        return format_value(coef(self))

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Coefficients": pd.DataFrame(coef(self))}
