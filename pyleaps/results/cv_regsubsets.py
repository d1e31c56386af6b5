"""The result of `cv_regsubsets`."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from pyleaps import plotting
from pyleaps.fitting.criteria import find_one_se_index, select_best_per_size
from pyleaps.results.regsubsets import Regsubsets
from pyleaps.results.regsubsets_base import LinearModel
from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formatting import format_frame
from pyrstats.linalg import find_first_minimum
from pyrstats.results import Result, make_labeled_frame, make_labeled_matrix, make_named_vector
from pyrstats.typing import Axes, MatrixLike, TableLike
from pyrstats.validation import validate_choice, validate_integer


@dataclass(frozen=True, eq=False, repr=False)
class CvRegsubsets(Result, kind="pyleaps.CvRegsubsets"):
    """The held-out mean squared error of each size, from `cv_regsubsets`.

    Attributes
    ----------
    cvm, cvsd : Series
        The mean squared error by size, and its standard error.
    size_min, size_1se : int
        The size with the minimum error, and the smallest size within one standard error of it.
    fit : Regsubsets
        The search on all rows.
    foldid : ndarray or None
        Each row's fold, from 1. With a validation set, 1 is held out and 0 is not.

    Examples
    --------
    >>> from pyleaps import cv_regsubsets
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
    >>> fit.size_1se
    4
    """

    call: str
    fit: Regsubsets
    sizes: np.ndarray
    errors: np.ndarray
    mean_errors: np.ndarray
    standard_errors: np.ndarray
    foldid: np.ndarray | None

    _r_object = None

    @cached_property
    def cvm(self) -> pd.Series:
        """The mean squared error over all held-out rows, by size."""
        return make_named_vector(self.mean_errors, self._index, "cvm")

    @cached_property
    def cvsd(self) -> pd.Series:
        """The standard error of `cvm`."""
        return make_named_vector(self.standard_errors, self._index, "cvsd")

    @cached_property
    def fold_errors(self) -> pd.DataFrame:
        """The mean squared error of each fold (rows) and size (columns)."""
        folds = pd.RangeIndex(1, len(self.errors) + 1, name="fold")
        return make_labeled_matrix(self.errors, folds, self._index)

    @cached_property
    def table(self) -> pd.DataFrame:
        """`cvm` and `cvsd` by size."""
        return make_labeled_frame(
            {"cvm": self.mean_errors, "cvsd": self.standard_errors}, self._index
        )

    @property
    def size_min(self) -> int:
        """The size with the lowest error."""
        return int(self.sizes[find_first_minimum(self.mean_errors)])

    @property
    def size_1se(self) -> int:
        """The smallest size whose error is within one standard error of the lowest."""
        return int(self.sizes[find_one_se_index(self.mean_errors, self.standard_errors)])

    def coef(self, size: int | str = "min") -> pd.Series:
        """Return the coefficients of the best model of `size`, fitted to all rows.

        Parameters
        ----------
        size : int or str, default "min"
            "min" (minimum error), "1se" (one-standard-error rule) or a size; 0 is the null model.

        Returns
        -------
        Series
            The coefficients.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> fit.coef(1).round(2).tolist()
        [-390.85, 2.57]
        """
        return self.fit.compute_coefficients(self._get_mask(size)[None])[0]

    @dispatch_lazily_on_dask
    def predict(
        self, newdata: TableLike | MatrixLike | None = None, size: int | str = "min"
    ) -> pd.Series:
        """Predict the response with the best model of `size`.

        Parameters
        ----------
        newdata : TableLike or MatrixLike, optional
            The rows to predict. By default, the training rows.
        size : int or str, default "min"
            "min" (minimum error), "1se" (one-standard-error rule) or a size; 0 is the null model.

        Returns
        -------
        Series
            One prediction per row.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> fit.predict(credit[:2]).round().tolist()
        [391.0, 940.0]
        """
        values, index = self.fit.predict_subsets(self._get_mask(size)[None], newdata)
        return make_named_vector(values[:, 0], index)

    def refit(self, size: int | str = "min") -> LinearModel:
        """Refit the best model of `size` as an `lm`.

        Parameters
        ----------
        size : int or str, default "min"
            "min" (minimum error), "1se" (one-standard-error rule) or a size; 0 is the null model.

        Returns
        -------
        Lm
            The model. Its tests and intervals are not adjusted for the selection.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> fit.refit(2).rank
        3
        """
        return self.fit.refit_subset(self._get_mask(size))

    def summary(self) -> pd.DataFrame:
        """Return the errors by size.

        Returns
        -------
        DataFrame
            The columns `cvm` and `cvsd`.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> fit.summary().shape
        (5, 2)
        """
        return self.table

    def plot(
        self,
        *,
        main: str | None = None,
        xlab: str = "Number of variables",
        ylab: str = "Mean squared error",
        ax: Axes | None = None,
    ) -> Axes:
        """Plot the error and its standard error against size, and mark both selected sizes.

        Parameters
        ----------
        main : str, optional
            The title.
        xlab : str, default "Number of variables"
            The label of the x axis.
        ylab : str, default "Mean squared error"
            The label of the y axis.
        ax : Axes, optional
            The Axes to draw on. By default, new Axes are created.

        Returns
        -------
        Axes
            The Axes of the plot.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> ax = fit.plot()
        """
        selected_sizes = (self.size_min, self.size_1se)
        return plotting.plot_error_curve(
            self.table, selected_sizes, ax, main=main, xlab=xlab, ylab=ylab
        )

    def tidy(self) -> pd.DataFrame:
        """Return the results as a data frame.

        Returns
        -------
        DataFrame
            One row per size, with `size`, `cvm` and `cvsd`.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> fit.tidy().shape
        (5, 3)
        """
        return pd.DataFrame(self.table).reset_index()

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            Both selected sizes and the minimum error.

        Examples
        --------
        >>> from pyleaps import cv_regsubsets
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = cv_regsubsets("Balance ~ .", credit, foldid=[1, 2, 3, 4] * 100, nvmax=4)
        >>> list(fit.glance())
        ['size_min', 'size_1se', 'cvm', 'folds', 'nobs']
        """
        row = {"size_min": self.size_min, "size_1se": self.size_1se, "cvm": self.mean_errors.min()}
        return pd.DataFrame([row | {"folds": len(self.errors), "nobs": self.fit.nn}])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption."""
        selected_sizes = {"min": self.size_min, "1se": self.size_1se}
        labels = [
            " ".join(k for k in selected_sizes if selected_sizes[k] == size) for size in self.sizes
        ]
        return {self._title: pd.DataFrame(self.table).assign(choice=labels)}

    @property
    def omitted_count(self) -> int:
        return self.fit.omitted_count

    def text(self) -> str:
        """Return the printed text."""
        table = format_frame(self.build_tables()[self._title])
        return f"Call: {self.call}\n\n{self._title}\n\n{table}"

    @property
    def _title(self) -> str:
        folds = len(self.errors)
        kind = f"{folds}-fold cross-validation" if folds > 1 else "a validation set"
        return f"Mean squared error by size ({self.fit.method}), from {kind}"

    @property
    def _index(self) -> pd.Index:
        return pd.Index(self.sizes, name="size")

    def _get_mask(self, size: int | str) -> np.ndarray:
        if isinstance(size, str):
            size = (
                self.size_min
                if validate_choice("size", size, ("min", "1se")) == "min"
                else self.size_1se
            )
        first, last = int(self.sizes[0]), int(self.sizes[-1])
        index = validate_integer("size", size, minimum=first, maximum=last) - first
        return select_best_per_size(self.fit.masks, self.fit.options.roles)[0][index]
