"""The result of a principal component analysis, and its summary."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np
import pandas as pd

from pyrstats.formatting import format_matrix, format_vector, r_round
from pyrstats.formatting.coefficients import get_reduced_digits
from pyrstats.formula import Design, OmittedRows, RowLabels
from pyrstats.models.results.principal_components import IMPORTANCE_ROWS, PrincipalComponents
from pyrstats.models.results.summaries import FitAttribute
from pyrstats.results import Result, RObject, make_labeled_matrix


@dataclass(frozen=True, eq=False, repr=False)
class Prcomp(PrincipalComponents, kind="pyrstats.Prcomp"):
    """A principal component analysis, as returned by `prcomp`.

    Attributes
    ----------
    sdev : ndarray
        The standard deviations of the components.
    rotation : DataFrame
        The loadings, with a column per component.
    center, scale : Series, ndarray or False
        The centering and scaling of each variable, or False if there was none.
    x : DataFrame
        The scores of the fitted rows.

    Examples
    --------
    >>> from pyrstats import datasets, prcomp
    >>> credit = datasets.load("Credit")
    >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
    >>> pca.rotation.shape
    (2, 2)
    """

    design: Design
    sdev: np.ndarray
    axes: np.ndarray
    centers: np.ndarray | None
    scales: np.ndarray | None
    scores: np.ndarray | None
    rows: RowLabels
    omitted: OmittedRows

    renamed_fields: ClassVar = {
        1: {"directions": "axes", "shifts": "centers", "divisors": "scales"}
    }
    _r_object = RObject(
        "prcomp",
        "sdev ~rotation center scale ?~x",
        scales={"center": lambda fit: fit.sdev if np.ndim(fit.scale) == 0 else fit.scale},
    )

    _component_prefix = "PC"

    @property
    def _standard_deviations(self) -> np.ndarray:
        return self.sdev

    @property
    def call(self) -> str:
        return f'prcomp("{self.design.formula}")' if self.design.formula else "prcomp(...)"

    @property
    def rotation(self) -> pd.DataFrame:
        return make_labeled_matrix(self.axes, self._variable_names, self._component_names)

    @property
    def _fitted_scores(self) -> np.ndarray:
        if self.scores is None:
            raise ValueError("no scores are available: refit with retx=True")
        return self.scores

    @property
    def x(self) -> pd.DataFrame:
        return self.predict()

    def summary(self) -> PrcompSummary:
        """Summarize the variance that each component explains.

        Returns
        -------
        PrcompSummary
            The table is its attribute `importance`.

        Examples
        --------
        >>> from pyrstats import datasets, prcomp
        >>> credit = datasets.load("Credit")
        >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
        >>> pca.summary().importance.iloc[1].tolist()
        [0.89604, 0.10396]
        """
        return PrcompSummary(self)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return self.summary().build_tables() | {"Rotation": self.rotation}

    def text(self) -> str:
        p, k = self.axes.shape
        return (
            f"Standard deviations (1, .., p={len(self.sdev)}):\n{format_vector(self.sdev)}\n\n"
            f"Rotation (n x k) = ({p} x {k}):\n" + repr(self.rotation)
        )

    def _align_signs(
        self, infer_signs: Callable[[pd.DataFrame], pd.Series]
    ) -> tuple[Prcomp, pd.Series]:
        signs = infer_signs(self.rotation)
        return replace(self, axes=self.axes * signs.to_numpy()), signs


@dataclass(frozen=True, eq=False, repr=False)
class PrcompSummary(Result, kind="pyrstats.PrcompSummary"):
    """The summary of a principal component analysis.

    Attributes
    ----------
    sdev, rotation
        Those of the `Prcomp`.
    importance : DataFrame
        Each component's standard deviation, proportion of variance and cumulative proportion.

    Examples
    --------
    >>> from pyrstats import datasets, prcomp
    >>> credit = datasets.load("Credit")
    >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
    >>> pca.summary().importance.iloc[2].tolist()
    [0.89604, 1.0]
    """

    fit: Prcomp

    _r_object = RObject("summary.prcomp", "sdev ~rotation importance")

    sdev = FitAttribute[np.ndarray]("sdev")
    rotation = FitAttribute[pd.DataFrame]("rotation")

    @property
    def omitted_count(self) -> int:
        return self.fit.omitted_count

    @property
    def importance(self) -> pd.DataFrame:
        """The table of variances. As in R, the proportions are rounded to five decimals."""
        proportions = self.fit.variance_proportions
        values = [self.sdev, r_round(proportions, 5), r_round(proportions.cumsum(), 5)]
        return make_labeled_matrix(
            values, IMPORTANCE_ROWS, [f"PC{j + 1}" for j in range(len(proportions))]
        )

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Importance of components": self.importance}

    def text(self) -> str:
        k, p = self.fit.axes.shape[1], len(self.sdev)
        qualifier = f"first k={k} (out of {p}) " if k < p else ""
        table = self.importance.iloc[:, :k]
        body = format_matrix(
            table.to_numpy(), list(table.index), list(table.columns), digits=get_reduced_digits(3)
        )
        return f"Importance of {qualifier}components:\n{body}"
