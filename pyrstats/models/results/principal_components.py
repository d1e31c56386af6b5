"""The prediction, tables and plots that the results of `prcomp` and `princomp` share."""

from collections.abc import Iterable, Sequence
from typing import Any, ClassVar, Literal, Unpack

import numpy as np
import pandas as pd

from pyrstats.dask import dispatch_lazily_on_dask
from pyrstats.formula import Design, OmittedRows, RowLabels
from pyrstats.models.solver.principal_axes import compute_scores
from pyrstats.plotting import get_axes
from pyrstats.plotting.parameters import GraphicalOptions
from pyrstats.results import Result, make_labeled_matrix, make_named_vector
from pyrstats.runtime import thread_budget
from pyrstats.typing import Axes, MatrixLike, TableLike
from pyrstats.validation import (
    get_shared_index,
    validate_bool,
    validate_choice,
    validate_integer,
    validate_number,
)
lazy from pyrstats.models.plotting.scree import draw_scree_plot
lazy from pyrstats.plotting.biplots import draw_biplot

IMPORTANCE_ROWS = ["Standard deviation", "Proportion of Variance", "Cumulative Proportion"]


class BiplotOptions(GraphicalOptions, total=False):
    """The graphical arguments of `biplot`."""

    var_axes: bool
    expand: float


class PrincipalComponents(Result):
    """The base of `Prcomp` and `Princomp`, which store these attributes."""

    design: Design
    axes: np.ndarray
    centers: np.ndarray | None
    scales: np.ndarray | None
    rows: RowLabels
    omitted: OmittedRows

    _component_prefix: ClassVar[str]
    _labels_scree_plot: ClassVar[bool] = False

    @property
    def _standard_deviations(self) -> np.ndarray:
        raise NotImplementedError

    @property
    def _fitted_scores(self) -> np.ndarray:
        raise NotImplementedError

    @property
    def _observation_count(self) -> float:
        return self.rows.count

    @property
    def omitted_count(self) -> int:
        return self.omitted.count

    @property
    def _component_names(self) -> list[str]:
        return [f"{self._component_prefix}{j + 1}" for j in range(self.axes.shape[1])]

    @property
    def _variable_names(self) -> list[str] | None:
        return self.design.column_names if self.design.has_column_names else None

    def _label_variables(self, values: np.ndarray | None) -> Any:
        if values is None:
            return False
        names = self._variable_names
        return make_named_vector(values, names) if names else values.copy()

    @property
    def center(self) -> pd.Series | np.ndarray | Literal[False]:
        return self._label_variables(self.centers)

    @property
    def scale(self) -> pd.Series | np.ndarray | Literal[False]:
        return self._label_variables(self.scales)

    def _label_scores(self, scores: np.ndarray, rows: RowLabels) -> pd.DataFrame:
        is_named = rows.labels or self.design.formula
        return make_labeled_matrix(scores, rows.index if is_named else None, self._component_names)

    @dispatch_lazily_on_dask
    def predict(self, newdata: TableLike | MatrixLike | None = None) -> pd.DataFrame:
        """Compute the scores of new rows.

        Parameters
        ----------
        newdata : DataFrame, mapping or array-like, optional
            The rows to predict. By default, the fitted rows.

        Returns
        -------
        DataFrame
            A column per component.

        Examples
        --------
        >>> from pyrstats import datasets, prcomp
        >>> credit = datasets.load("Credit")
        >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
        >>> pca.predict(credit[:2]).shape
        (2, 2)
        """
        if newdata is None:
            return self._label_scores(*self.omitted.restore_rows(self._fitted_scores))
        if self.centers is not None and np.isnan(self.centers).any():
            raise ValueError("scores need a center: pass covmat={'cov': ..., 'center': ...}")
        encoded = self.design.encode_new_data(newdata)
        with thread_budget():
            scores = compute_scores(encoded.x, self.centers, self.scales, self.axes)
        return self._label_scores(scores, encoded.rows)

    @property
    def variance_proportions(self) -> np.ndarray:
        """The proportion of the variance along each component."""
        with np.errstate(invalid="ignore"):
            variances = (self._standard_deviations / self._standard_deviations[0]) ** 2
        return variances / variances.sum()

    def tidy(self) -> pd.DataFrame:
        """Tabulate the standard deviation and the proportion of variance of each component.

        Returns
        -------
        DataFrame
            The columns `PC`, `std_dev`, `percent` and `cumulative`.

        Examples
        --------
        >>> from pyrstats import datasets, prcomp
        >>> credit = datasets.load("Credit")
        >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
        >>> pca.tidy().round(2)
           PC  std_dev  percent  cumulative
        0   1     1.34      0.9         0.9
        1   2     0.46      0.1         1.0
        """
        proportions = self.variance_proportions
        columns = {
            "PC": np.arange(len(self._standard_deviations)) + 1,
            "std_dev": self._standard_deviations,
        }
        return pd.DataFrame(columns | {"percent": proportions, "cumulative": proportions.cumsum()})

    def glance(self) -> pd.DataFrame:
        """Summarize the analysis in one row.

        Returns
        -------
        DataFrame
            The numbers of rows, variables and components, and the explained proportion.

        Examples
        --------
        >>> from pyrstats import datasets, prcomp
        >>> credit = datasets.load("Credit")
        >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
        >>> pca.glance().round(2)
           nobs  variables  components  explained
        0   400          2           2        1.0
        """
        p, k = self.axes.shape
        row = {"nobs": self._observation_count, "variables": p, "components": k}
        return pd.DataFrame([row | {"explained": self.variance_proportions[:k].sum()}])

    def screeplot(
        self,
        npcs: int | None = None,
        type: str = "barplot",
        main: str | None = None,
        *,
        ax: Axes | None = None,
    ) -> Axes:
        """Plot the variances of the components.

        Parameters
        ----------
        npcs : int, optional
            The number of components to plot. By default, at most 10.
        type : {"barplot", "lines"}, default "barplot"
            The type of plot.
        main : str, optional
            The title.
        ax : Axes, optional
            The axes to draw on.

        Returns
        -------
        Axes
            The axes of the plot.

        Examples
        --------
        >>> from pyrstats import datasets, prcomp
        >>> credit = datasets.load("Credit")
        >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
        >>> len(pca.screeplot().patches)
        2
        """
        npcs = min(10, len(self._standard_deviations)) if npcs is None else npcs
        npcs = validate_integer("npcs", npcs, minimum=1, maximum=len(self._standard_deviations))
        type = validate_choice("type", type, ("barplot", "lines"))
        ax = draw_scree_plot(get_axes(ax), self._standard_deviations[:npcs] ** 2, type, main)
        if self._labels_scree_plot:
            ax.set_xticklabels(self._component_names[:npcs])
        return ax

    plot = screeplot

    def biplot(
        self,
        choices: Sequence[int] | np.ndarray = (1, 2),
        scale: float = 1,
        pc_biplot: bool = False,
        *,
        xlabs: Iterable[object] | None = None,
        ylabs: Iterable[object] | None = None,
        **options: Unpack[BiplotOptions],
    ) -> Axes:
        """Plot the rows and the variables on two components.

        Parameters
        ----------
        choices : pair of int, default (1, 2)
            The components, counted from 1.
        scale : float, default 1
            The power of the singular values that divides the scores and multiplies the loadings; 0
            draws both unscaled.
        pc_biplot : bool, default False
            Whether to scale so that inner products are covariances (Gabriel 1971).
        xlabs, ylabs : list of str, optional
            The labels of the rows and of the variables.
        **options
            `col`, `cex`, `expand`, `var_axes`, `main`, `xlab`, `ylab`, `xlim`, `ylim`, `ax`.

        Returns
        -------
        Axes
            The axes of the plot.

        Examples
        --------
        >>> from pyrstats import datasets, prcomp
        >>> credit = datasets.load("Credit")
        >>> pca = prcomp(credit[["Income", "Limit"]], scale_=True)
        >>> pca.biplot().get_xlabel()
        'PC1'
        """
        scores = self._fitted_scores
        component_count, sqrt_n = self.axes.shape[1], self._observation_count**0.5
        indices = [
            validate_integer("choices", choice, minimum=1, maximum=component_count) - 1
            for choice in choices
        ]
        if len(indices) != 2:
            raise ValueError(f"choices must be two components; got {len(indices)}")
        get_shared_index(scores=pd.DataFrame(index=self.rows.index), xlabs=xlabs)
        scale = validate_number("scale", scale, minimum=0, maximum=1)
        scaling = (self._standard_deviations[indices] * sqrt_n) ** scale
        scaling /= sqrt_n if validate_bool("pc_biplot", pc_biplot) else 1
        names = self._variable_names or [f"Var {j + 1}" for j in range(len(self.axes))]
        arguments: dict[str, Any] = {
            "xlab": self._component_names[indices[0]],
            "ylab": self._component_names[indices[1]],
        }
        return draw_biplot(
            scores[:, indices] / scaling,
            self.axes[:, indices] * scaling,
            self.rows.format_labels() if xlabs is None else list(xlabs),
            names if ylabs is None else list(ylabs),
            **{**arguments, **options},
        )
