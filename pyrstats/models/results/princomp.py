"""The result of `princomp`, and its summary."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrstats.formatting import format_vector
from pyrstats.formula import Design, OmittedRows, RowLabels
from pyrstats.models.results.principal_components import IMPORTANCE_ROWS, PrincipalComponents
from pyrstats.models.results.summaries import FitAttribute
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector
from pyrstats.results.component_tables import (
    LOADING_CUTOFF,
    format_loading_cells,
    format_loadings,
    set_formatter,
)
from pyrstats.validation import validate_bool, validate_number


@dataclass(frozen=True, eq=False, repr=False)
class Princomp(PrincipalComponents, kind="pyrstats.Princomp"):
    """A principal component analysis, as returned by `princomp`.

    Attributes
    ----------
    sdev : Series
        The standard deviations of the components.
    loadings : DataFrame
        The eigenvectors, with a column per component.
    center, scale : Series or ndarray
        The centering and scaling of each variable. `center` is NaN if `covmat` gave none.
    n_obs : int or None
        The number of observations, or None if `covmat` gave none.
    scores : DataFrame or None
        The scores of the fitted rows.

    Examples
    --------
    >>> from pyrstats import datasets, princomp
    >>> princomp("~ Income + Limit", datasets.load("Credit"), cor=True).scores.shape
    (400, 2)
    """

    call: str
    design: Design
    standard_deviations: np.ndarray
    axes: np.ndarray
    centers: np.ndarray
    scales: np.ndarray
    score_matrix: np.ndarray | None
    n_obs: int | None
    rows: RowLabels
    omitted: OmittedRows

    _component_prefix = "Comp."
    _labels_scree_plot = True
    _r_object = RObject(
        "princomp",
        "sdev ~loadings center scale ?n.obs ?~scores",
        scales={"center": lambda fit: fit.scales * fit.standard_deviations[0]},
    )

    @property
    def _standard_deviations(self) -> np.ndarray:
        return self.standard_deviations

    @property
    def _fitted_scores(self) -> np.ndarray:
        if self.score_matrix is None:
            raise ValueError("no scores are available: they need x, a center and scores=True")
        return self.score_matrix

    @property
    def _observation_count(self) -> float:
        return self.n_obs or np.nan

    @property
    def sdev(self) -> pd.Series:
        return make_named_vector(self.standard_deviations, self._component_names)

    @property
    def loadings(self) -> pd.DataFrame:
        titles, has_names = self._component_names, self.design.has_column_names
        table = make_labeled_matrix(self.axes, self._variable_names, titles)
        return set_formatter(
            table,
            lambda values, names: format_loadings(values, names if has_names else None, titles),
        )

    @property
    def scores(self) -> pd.DataFrame | None:
        return None if self.score_matrix is None else self.predict()

    def summary(self, loadings: bool = False, cutoff: float = LOADING_CUTOFF) -> PrincompSummary:
        """Summarize the variance that each component explains.

        Parameters
        ----------
        loadings : bool, default False
            Whether to print the loadings too.
        cutoff : float, default 0.1
            The magnitude below which a loading is printed as a blank.

        Returns
        -------
        PrincompSummary
            The table is its attribute `importance`.

        Examples
        --------
        >>> from pyrstats import datasets, princomp
        >>> pca = princomp("~ Income + Limit", datasets.load("Credit"), cor=True)
        >>> pca.summary().importance.iloc[1].round(3).tolist()
        [0.896, 0.104]
        """
        cutoff = validate_number("cutoff", cutoff, minimum=0)
        return PrincompSummary(self, validate_bool("loadings", loadings), cutoff)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return self.summary(loadings=True).build_tables()

    def text(self) -> str:
        sdev = format_vector(self.standard_deviations, self._component_names)
        return (
            f"Call:\n{self.call}\n\nStandard deviations:\n{sdev}\n\n"
            f" {len(self.axes)}  variables and  {self.n_obs or 'NA'} observations."
        )


@dataclass(frozen=True, eq=False, repr=False)
class PrincompSummary(Result, kind="pyrstats.PrincompSummary"):
    """The summary of the result of `princomp`.

    Attributes
    ----------
    sdev, loadings, center, scale, n_obs, scores
        Those of the `Princomp`.
    importance : DataFrame
        Each component's standard deviation, proportion of variance and cumulative proportion.

    Examples
    --------
    >>> from pyrstats import datasets, princomp
    >>> princomp("~ Income + Limit", datasets.load("Credit")).summary().importance.shape
    (3, 2)
    """

    fit: Princomp
    print_loadings: bool
    cutoff: float

    _r_object = RObject("summary.princomp", "sdev ~loadings")

    sdev = FitAttribute[pd.Series]("sdev")
    loadings = FitAttribute[pd.DataFrame]("loadings")
    center = FitAttribute[pd.Series | np.ndarray]("center")
    scale = FitAttribute[pd.Series | np.ndarray]("scale")
    n_obs = FitAttribute[int | None]("n_obs")
    scores = FitAttribute[pd.DataFrame | None]("scores")
    call = FitAttribute[str]("call")

    @property
    def omitted_count(self) -> int:
        return self.fit.omitted_count

    @property
    def importance(self) -> pd.DataFrame:
        proportions = self.fit.variance_proportions
        values = [self.fit.standard_deviations, proportions, proportions.cumsum()]
        return make_labeled_matrix(values, IMPORTANCE_ROWS, self.sdev.index)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Importance of components": self.importance}
        return tables | ({"Loadings": self.loadings} if self.print_loadings else {})

    def text(self) -> str:
        lines = ["Importance of components:", repr(self.importance)]
        if self.print_loadings:
            design, titles = self.fit.design, list(self.sdev.index)
            names = design.column_names if design.has_column_names else None
            lines.append(format_loading_cells(self.fit.axes, names, titles, self.cutoff))
        return "\n".join(lines)
