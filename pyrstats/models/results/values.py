"""Log-likelihoods and predictions that print as R's do."""

from dataclasses import dataclass, fields, replace
from typing import Any

import pandas as pd

from pyrstats.formatting import format_number, format_value
from pyrstats.results.pandas_types import RFrame
from pyrstats.results.saved_tables import export_items, register_saved_table
from pyrstats.results.serialization import register_saved_type


@register_saved_type("pyrstats.LogLik", lambda loglik: {"value": float(loglik), **vars(loglik)})
class LogLik(float):
    """A log-likelihood: a float that prints as in R.

    Attributes
    ----------
    df : int
        The number of parameters.
    nobs : int
        The number of observations.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> fit.logLik().df
    4
    """

    df: int
    nobs: int

    def __new__(cls, value: float, df: int = 0, nobs: int = 0) -> LogLik:
        self = super().__new__(cls, value)
        self.df, self.nobs = df, nobs
        return self

    def __repr__(self) -> str:
        return f"'log Lik.' {format_number(float(self))} (df={self.df})"


@register_saved_type("pyrstats.Prediction", lambda prediction: export_items(vars(prediction)))
@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """Predictions with their standard errors, as returned by `predict(se_fit=True)`.

    Attributes
    ----------
    fit, se_fit : Series or DataFrame
        The predictions and their standard errors.
    df : float or None
        The residual degrees of freedom. As in R, a glm has none.
    residual_scale : float
        The square root of the dispersion.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> fit.predict(credit[:2], se_fit=True).se_fit.round(1).tolist()
    [11.2, 18.1]
    """

    fit: pd.Series | pd.DataFrame
    se_fit: pd.Series | pd.DataFrame
    df: float | None
    residual_scale: float

    def __getitem__(self, name: str) -> Any:
        return vars(self)[name.replace(".", "_")]

    def __copy__(self) -> Prediction:
        return replace(self)

    def items(self) -> list[tuple[str, Any]]:
        """Return the components of R's list, under R's names."""
        components = {field.name.replace("_", "."): self[field.name] for field in fields(self)}
        return [
            (name, component) for name, component in components.items() if component is not None
        ]

    def __repr__(self) -> str:
        return format_value(dict(self.items()))


@register_saved_table("pyrstats.TermPredictions")
class TermPredictions(RFrame):
    """A data frame of each term's centered contribution to the linear predictor.

    Attributes
    ----------
    constant : float or None
        The value that the centering removed from every row.

    Examples
    --------
    >>> from pyrstats import datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> round(fit.predict(type="terms").constant, 1)
    520.0
    """

    constant: float | None = None

    @staticmethod
    def from_frame(contributions: pd.DataFrame, constant: float | None) -> TermPredictions:
        """Wrap the frame `contributions`, and attach `constant`."""
        table = TermPredictions(contributions)
        object.__setattr__(table, "constant", constant)
        return table

    def add_residuals(self, residuals: pd.Series) -> TermPredictions:
        """Return the partial residuals: each column plus `residuals`."""
        return TermPredictions.from_frame(self + residuals.to_numpy()[:, None], self.constant)

    def __repr__(self) -> str:
        if self.constant is None:
            return super().__repr__()
        return f'{super().__repr__()}\nattr(,"constant")\n{format_value(self.constant)}'
