"""The values that `qqnorm`, `boxcox` and `termplot` draw."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_value
from pyrstats.formula import RowLabels
from pyrstats.results import (
    FieldPairs,
    Result,
    RObject,
    RValue,
    make_labeled_frame,
    make_named_vector,
)


@dataclass(frozen=True, eq=False, repr=False)
class Coordinates(Result, kind="pyrstats.Coordinates"):
    """The points of a plot, as returned by `boxcox` and `qqnorm`.

    Attributes
    ----------
    x, y : ndarray or Series
        The coordinates. The sample of `qqnorm` keeps its index, if it has one.

    Examples
    --------
    >>> from pyrstats import boxcox, datasets
    >>> credit = datasets.load("Credit")
    >>> profile = boxcox("Limit ~ Rating", data=credit, plotit=False)
    >>> round(float(profile.x[profile.y.argmax()]), 1)
    1.0
    """

    x_values: np.ndarray
    y_values: np.ndarray
    x_labels: RowLabels | None = None
    y_labels: RowLabels | None = None

    _r_object = RObject(None, "x y")

    @property
    def x(self) -> np.ndarray | pd.Series:
        return _attach_labels(self.x_values, self.x_labels)

    @property
    def y(self) -> np.ndarray | pd.Series:
        return _attach_labels(self.y_values, self.y_labels)

    def text(self) -> str:
        return format_value({"x": self.x, "y": self.y})

    def tidy(self) -> pd.DataFrame:
        """Tabulate the points.

        Returns
        -------
        DataFrame
            The columns `x` and `y`.

        Examples
        --------
        >>> from pyrstats import boxcox, datasets
        >>> credit = datasets.load("Credit")
        >>> boxcox("Limit ~ Rating", data=credit, plotit=False).tidy().shape
        (41, 2)
        """
        return pd.DataFrame({"x": self.x_values, "y": self.y_values})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Coordinates": self.tidy()}


def _attach_labels(values: np.ndarray, labels: RowLabels | None) -> np.ndarray | pd.Series:
    return values.copy() if labels is None else make_named_vector(values, labels.index)


@dataclass(frozen=True, eq=False, repr=False)
class TermCurves(Result, kind="pyrstats.TermCurves"):
    """The curves of `termplot(plot=False)`. `curves[name]` or `curves[index]` is a data frame.

    Attributes
    ----------
    names : list of str
        The variable on the x axis of each term.
    constant : float
        The value that the centering of the terms removed.

    Examples
    --------
    >>> from pyrstats import datasets, lm, termplot
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> termplot(fit, se=True, plot=False)["Income"].columns.tolist()
    ['x', 'y', 'se']
    """

    names: list[str]
    curves: list[dict[str, Any]]
    constant: float

    _r_object = RObject(None, "@constant")

    def __getitem__(self, key: str | int) -> pd.DataFrame:
        if isinstance(key, str) and key not in self.names:
            raise KeyError(f"{key!r} is not one of {self.names}")
        curve = dict(self.curves[self.names.index(key) if isinstance(key, str) else key])
        if isinstance(curve["x"], list):
            curve["x"] = pd.Categorical(curve["x"], curve["x"])
        return make_labeled_frame(curve)

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        return {"terms": ([self[j] for j in range(len(self.names))], expected.data)}

    def text(self) -> str:
        sections = [format_value({name: self[j]}) for j, name in enumerate(self.names)]
        return "\n".join([*sections, 'attr(,"constant")', format_value(self.constant)])

    def tidy(self) -> pd.DataFrame:
        """Stack the curves.

        Returns
        -------
        DataFrame
            The columns `term`, `x`, `y` and, if it was requested, `se`.

        Examples
        --------
        >>> from pyrstats import datasets, lm, termplot
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> termplot(fit, plot=False).tidy().columns.tolist()
        ['term', 'x', 'y']
        """
        pairs = zip(self.names, self.curves, strict=True)
        frames = [pd.DataFrame({"term": name, **curve}) for name, curve in pairs]
        return pd.concat(frames, ignore_index=True)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Terms": self.tidy()}
