"""A fitted PCR or PLS model, with its summaries and plots."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
import pandas as pd

from pypls.results.base import MvrBase
from pypls.results.component_plots import biplot, coefplot, corrplot, loadingplot, scoreplot
from pypls.results.labels import ComponentNumbers
from pypls.results.summary import MvrSummary, build_summary
from pypls.results.validation_plots import predplot, validationplot
from pypls.solver.batches import invert_nonzero
from pyrstats.formula import update
from pyrstats.linalg import find_first_minimum
from pyrstats.results import RObject, make_labeled_matrix
from pyrstats.runtime import limit_blas
from pyrstats.typing import Axes, Figure
from pyrstats.validation import validate_choice, validate_integer

_ALGORITHM_NAMES = {
    "kernelpls": "kernel",
    "widekernelpls": "wide kernel",
    "simpls": "simpls",
    "oscorespls": "orthogonal scores",
    "svdpc": "singular value decomposition",
}
_PLOT_FUNCTIONS: dict[str, Callable[..., Axes | Figure]] = {
    "prediction": predplot,
    "validation": validationplot,
    "coefficients": coefplot,
    "scores": scoreplot,
    "loadings": loadingplot,
    "biplot": biplot,
    "correlation": corrplot,
}


@dataclass(frozen=True, eq=False, repr=False)
class Mvr(MvrBase, kind="pypls.Mvr"):
    """A fit from `pcr`, `plsr` or `mvr`.

    Attributes
    ----------
    ncomp : int
        The number of components.
    coefficients, fitted_values, residuals : DataFrame
        A column for each response and number of components.
    scores, loadings, Yloadings : DataFrame
        A column for each component.
    loading_weights, Yscores : DataFrame or None
        Both are None for PCR, and `loading_weights` also for SIMPLS.
    projection : DataFrame
        The matrix that maps the centered, scaled predictors to the scores.
    Xmeans, Ymeans : Series or float
        The means of the scaled predictors and of the responses.
    Xvar : Series
        The sum of squares of the predictors that each component explains.
    Xtotvar : float
        The total sum of squares of the predictors.
    scale : Series or None
        The divisor of each predictor.
    validation : MvrValidation or None
        The cross-validation results.

    Examples
    --------
    >>> from pypls import plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> fit.ncomp
    3
    """

    _r_object = RObject(
        "mvr",
        "ncomp scale Xmeans Ymeans Xvar Xtotvar coefficients ~loadings ~scores ?~loading.weights "
        "~Yloadings ~projection fitted.values validation",
        scales={
            "Xmeans": lambda fit: np.sqrt(fit.components.x_squares / fit.nobj),
            "Ymeans": lambda fit: np.sqrt(fit.y_squares / fit.nobj),
        },
        prints_estimates=False,
    )

    def summary(self, what: str = "all", digits: int = 4, print_gap: int = 2) -> MvrSummary:
        """Summarize the cross-validated RMSEP and the explained variance.

        Parameters
        ----------
        what : {"all", "validation", "training"}, default "all"
            The tables to include.
        digits : int, default 4
            The number of significant digits to print.
        print_gap : int, default 2
            The number of spaces between printed columns.

        Returns
        -------
        MvrSummary
            A summary that prints as in R.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fit.summary().training.shape
        (2, 3)
        """
        return build_summary(self, what, digits, print_gap)

    @limit_blas
    def vcov(self, ncomp: int | None = None) -> pd.DataFrame:
        """Return the covariance matrix of the coefficients of a PCR with one response.

        Parameters
        ----------
        ncomp : int, optional
            The number of components. Defaults to all.

        Returns
        -------
        DataFrame
            A row and a column per predictor.

        Examples
        --------
        >>> from pypls import pcr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = pcr("Balance ~ Income + Limit", data=credit)
        >>> fit.vcov().shape
        (2, 2)
        """
        if self.method != "svdpc" or len(self.names.responses) > 1:
            raise ValueError("vcov needs a PCR with one response; for other fits use var_jack")
        components, names = self.components, self.names.predictor_index
        ncomp = self.ncomp if ncomp is None else ncomp
        ncomp = validate_integer("ncomp", ncomp, minimum=1, maximum=self.ncomp)
        residual_df = self.nobj - min(ncomp, components.rank) - self.center
        variance = components.sse[0, ncomp] / residual_df if residual_df else np.nan
        inverse_norms = np.sqrt(invert_nonzero(components.score_squares[:ncomp]))
        factor = components.projection[:, :ncomp] * inverse_norms
        return make_labeled_matrix(variance * (factor @ factor.T), names, names)

    def plot(self, plottype: str = "prediction", **options: Any) -> Axes | Figure:
        """Draw one of the plots of the fit.

        Parameters
        ----------
        plottype : str, default "prediction"
            "prediction", "validation", "coefficients", "scores", "loadings", "biplot" or
            "correlation".
        **options
            The arguments of `predplot`, `validationplot`, `coefplot`, `scoreplot`, `loadingplot`,
            `biplot` or `corrplot`.

        Returns
        -------
        Axes or Figure
            The Axes, or the Figure of several panels.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> ax = fit.plot("scores")
        """
        plottype = validate_choice("plottype", plottype, _PLOT_FUNCTIONS)
        return _PLOT_FUNCTIONS[plottype](self, **options)

    def biplot(self, comps: ComponentNumbers = (1, 2), which: str = "x", **options: Any) -> Axes:
        """Draw scores and loadings in one plot.

        Parameters
        ----------
        comps : list of int, default (1, 2)
            The two components, counted from 1.
        which : {"x", "y", "scores", "loadings"}, default "x"
            The scores and loadings of X or of Y, both scores, or both loadings.
        **options
            `var_axes` draws arrows. `xlabs` and `ylabs` label the first and second set, and False
            draws "o". Also `ax` and R's graphical arguments.

        Returns
        -------
        Axes
            The plot.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> ax = fit.biplot(xlabs=False)
        """
        return biplot(self, comps, which, **options)

    def update(self, formula: str | None = None, **changes: Any) -> Mvr:
        """Refit with changed arguments. A fit loaded from a file cannot be updated.

        Parameters
        ----------
        formula : str, optional
            A change to the formula, such as ". ~ . - x".
        **changes
            New values for arguments of the original call.

        Returns
        -------
        Mvr
            The new fit.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fit.update(". ~ . - Age").ncomp
        2
        """
        if self.original_call is None:
            raise ValueError(
                "update needs the data, which a saved fit or one with model=False lacks"
            )
        if self.original_call.source.x is None:
            changes["formula"] = self.get_training_data("update").reconstruct_matrix("update")
        if formula is not None:
            if self.design.expanded_formula is None:
                raise ValueError("the model was fitted to a matrix, so it has no formula to change")
            changes["formula"] = update(self.design.expanded_formula, formula)
        if changes.get("validation", "CV") != "CV":
            changes = {"segments": 10, "segment_type": "random", "length_seg": None} | changes
        return cast(Mvr, self.original_call.repeat(**changes))

    def tidy(self, ncomp: ComponentNumbers | None = None) -> pd.DataFrame:
        """Return the intercept and coefficients as a long table.

        Parameters
        ----------
        ncomp : int or list of int, optional
            The numbers of components of the models. Defaults to the largest fitted model.

        Returns
        -------
        DataFrame
            A row per term, response and model.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> list(fit.tidy().columns)
        ['term', 'response', 'ncomp', 'estimate']
        """
        numbers = self.select_models(ncomp, minimum=0).numbers
        terms, responses = self.names.term_index, self.names.responses
        values = (
            self.coef(numbers, intercept=True).to_numpy().reshape(len(terms), len(responses), -1)
        )
        levels: list[Any] = [numbers, responses, terms]
        keys = pd.MultiIndex.from_product(levels, names=["ncomp", "response", "term"])
        table = keys.to_frame(index=False)[["term", "response", "ncomp"]]
        return table.assign(estimate=values.T.ravel())

    def glance(self) -> pd.DataFrame:
        """Return the dimensions, the explained variance and the best cross-validated model.

        Returns
        -------
        DataFrame
            One row. The errors of several responses are pooled.

        Examples
        --------
        >>> from pypls import plsr
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
        >>> fit.glance()["nobs"].tolist()
        [400]
        """
        with np.errstate(divide="ignore", invalid="ignore"):
            row = {
                "method": self.method,
                "nobs": self.nobj,
                "npred": len(self.names.predictors),
                "ncomp": self.ncomp,
                "x.explained": self.explained_percentages.sum() / 100,
                "r.squared": 1 - self.components.sse[:, -1].sum() / self.y_squares.sum(),
            }
        if self.validation is not None:
            msep = self.validation.press.mean(axis=0) / self.nobj
            row |= {"ncomp.min": find_first_minimum(msep), "rmsep.min": np.sqrt(msep.min())}
        return pd.DataFrame([row])

    def text(self) -> str:
        """Return the text that R prints for the fit."""
        kind = "Principal component" if self.method == "svdpc" else "Partial least squares"
        lines = [f"{kind} regression, fitted with the {_ALGORITHM_NAMES[self.method]} algorithm."]
        lines += [self.validation.text()] if self.validation else []
        return "\n".join([*lines, "Call:", self.call])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the tables of the summary by caption."""
        return self.summary().build_tables()
