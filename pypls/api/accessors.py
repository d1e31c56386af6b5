"""R's accessor functions for the fields of a fit."""

import pandas as pd

from pypls.results.base import NewPredictors, validate_fit
from pypls.results.component_tables import append_percentages
from pypls.results.labels import ComponentNumbers, ComponentSelection
from pypls.results.mvr import Mvr
from pypls.results.scores import estimate_scores
from pyrstats.models.results.princomp import Princomp
from pyrstats.results import make_named_vector
from pyrstats.validation import validate_bool


def scores(
    fit: Mvr | Princomp, estimate: str | None = None, newdata: NewPredictors | None = None
) -> pd.DataFrame:
    """Return the scores of the predictors.

    Parameters
    ----------
    fit : Mvr or Princomp
        A fit from `pcr`, `plsr`, `mvr` or `princomp`.
    estimate : {"train", "CV", "test"}, optional
        The scores of the fitted rows, of each row from the fit that held it out, or of `newdata`.
        Defaults to "test" with `newdata`, else to "train".
    newdata : DataFrame, mapping or matrix, optional
        New rows. Defaults to the fitted rows.

    Returns
    -------
    DataFrame
        A row per observation and a column per component.

    Examples
    --------
    >>> from pypls import plsr, scores
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> scores(fit).shape
    (400, 3)
    """
    if isinstance(fit, Princomp):
        if estimate is not None:
            raise TypeError(f"estimate does not apply to a princomp fit; got {estimate!r}")
        return fit.predict(newdata)
    return estimate_scores(validate_fit(fit), estimate, newdata)


def loading_weights(fit: Mvr) -> pd.DataFrame | None:
    """Return the loading weights of a PLS fit.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.

    Returns
    -------
    DataFrame or None
        None for PCR and SIMPLS; otherwise a row per predictor and a column per component.

    Examples
    --------
    >>> from pypls import loading_weights, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> loading_weights(fit).shape
    (3, 3)
    """
    return validate_fit(fit).loading_weights


def Yscores(fit: Mvr) -> pd.DataFrame | None:
    """Return the scores of the responses.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.

    Returns
    -------
    DataFrame or None
        None for PCR; otherwise a row per observation and a column per component.

    Examples
    --------
    >>> from pypls import Yscores, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> Yscores(fit).shape
    (400, 3)
    """
    return validate_fit(fit).Yscores


def Yloadings(fit: Mvr) -> pd.DataFrame:
    """Return the loadings of the responses.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.

    Returns
    -------
    DataFrame
        A row per response and a column per component.

    Examples
    --------
    >>> from pypls import Yloadings, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> Yloadings(fit).shape
    (1, 3)
    """
    return validate_fit(fit).Yloadings


def explvar(fit: Mvr | pd.DataFrame) -> pd.Series:
    """Return the percentage of the variance of the predictors that each component explains.

    Parameters
    ----------
    fit : Mvr or DataFrame
        A fit, or its scores or loadings.

    Returns
    -------
    Series
        The percentages by component.

    Examples
    --------
    >>> from pypls import explvar, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> explvar(fit).round(2).tolist()
    [99.99, 0.01, 0.01]
    """
    if isinstance(fit, pd.DataFrame) and "explvar" in fit.attrs:
        return make_named_vector([fit.attrs["explvar"][name] for name in fit.columns], fit.columns)
    percentages = validate_fit(fit).explained_percentages
    return make_named_vector(
        percentages, ComponentSelection.from_comps(None, len(percentages)).index
    )


def compnames(fit: Mvr, comps: ComponentNumbers | None = None, explvar: bool = False) -> list[str]:
    """Return the names of the components.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    comps : int or list of int, optional
        The components, counted from 1. Defaults to all.
    explvar : bool, default False
        Whether to append the percentage of explained variance.

    Returns
    -------
    list of str
        The names.

    Examples
    --------
    >>> from pypls import compnames, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> compnames(fit)
    ['Comp 1', 'Comp 2', 'Comp 3']
    """
    selection = ComponentSelection.from_comps(comps, validate_fit(fit).ncomp)
    if not validate_bool("explvar", explvar):
        return selection.titles
    return append_percentages(selection.titles, fit.explained_percentages[selection.indices])


def prednames(fit: Mvr, intercept: bool = False) -> list[str]:
    """Return the names of the predictors.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    intercept : bool, default False
        Whether to include the intercept.

    Returns
    -------
    list of str
        The names.

    Examples
    --------
    >>> from pypls import plsr, prednames
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> prednames(fit, intercept=True)
    ['(Intercept)', 'Income', 'Limit', 'Age']
    """
    predictors = validate_fit(fit).names.predictors
    return ["(Intercept)"] * validate_bool("intercept", intercept) + predictors


def respnames(fit: Mvr) -> list[str]:
    """Return the names of the responses.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.

    Returns
    -------
    list of str
        The names.

    Examples
    --------
    >>> from pypls import plsr, respnames
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit)
    >>> respnames(fit)
    ['Balance']
    """
    return list(validate_fit(fit).names.responses)
