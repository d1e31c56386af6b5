"""Mallows' Cp of a linear model."""

from pyrstats.models.api.anova import validate_comparable
from pyrstats.models.results.lm import Lm


def ols_mallows_cp(model: Lm, fullmodel: Lm) -> float:
    """Compute Mallows' Cp: RSS / s² - n + 2 p, for p estimated coefficients.

    Parameters
    ----------
    model : Lm
        The model to assess.
    fullmodel : Lm
        The model that estimates the error variance s², from the same response and rows.

    Returns
    -------
    float
        Cp, which is near p for a model without bias.

    Examples
    --------
    >>> from pyrstats import datasets, lm, ols_mallows_cp
    >>> cars = datasets.load("mtcars")
    >>> round(ols_mallows_cp(lm("mpg ~ wt", cars), lm("mpg ~ wt + hp + qsec", cars)), 4)
    13.8846
    """
    for name, fit in (("model", model), ("fullmodel", fullmodel)):
        if not isinstance(fit, Lm):
            raise TypeError(f"{name} must be an lm with one response; got a {type(fit).__name__}")
    validate_comparable([model, fullmodel])
    if not (fullmodel.df_residual and fullmodel.deviance):
        raise ValueError("fullmodel fits exactly, so it cannot estimate the error variance")
    return float(model.deviance / fullmodel.dispersion - model.nobs + 2 * model.rank)
