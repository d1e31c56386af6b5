"""Jackknife inference for the coefficients."""

import numpy as np
lazy from scipy.special import stdtr

from pypls.results.base import validate_fit
from pypls.results.jackknife import JackTest, compute_jackknife_deviations, compute_standard_errors
from pypls.results.labels import ComponentNumbers, LabeledArray, make_labeled_array
from pypls.results.mvr import Mvr
from pyrstats.runtime import limit_blas
from pyrstats.validation import validate_bool


@limit_blas
def var_jack(
    fit: Mvr, ncomp: ComponentNumbers | None = None, covariance: bool = False, use_mean: bool = True
) -> LabeledArray:
    """Estimate the variances of the coefficients of a fit with `jackknife=True`.

    The estimate is biased.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.
    covariance : bool, default False
        Whether to return the full covariance matrix.
    use_mean : bool, default True
        Whether deviations are from the mean over segments, or else from the full fit.

    Returns
    -------
    Series or DataFrame
        The variances, or with `covariance` a matrix per model. A Series for one response and one
        model; otherwise a column for each.

    Examples
    --------
    >>> from pypls import plsr, var_jack
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO", jackknife=True)
    >>> var_jack(fit).round(2).tolist()
    [0.17, 0.0, 0.2]
    """
    models, names = validate_fit(fit).select_models(ncomp), fit.names
    covariance = validate_bool("covariance", covariance)
    deviations = compute_jackknife_deviations(fit, models, use_mean)
    if not covariance:
        variances = (deviations**2).sum(axis=0)
        return make_labeled_array(variances, names.predictor_index, names.responses, models)
    stacked = deviations.transpose(3, 2, 1, 0).reshape(len(models.numbers), -1, len(deviations))
    labels = names.predictors
    if len(names.responses) > 1:
        labels = [f"{response}:{name}" for response in names.responses for name in labels]
    return make_labeled_array(np.moveaxis(stacked @ stacked.mT, 0, 2), labels, labels, models)


def jack_test(fit: Mvr, ncomp: ComponentNumbers | None = None, use_mean: bool = True) -> JackTest:
    """Compute approximate t tests of the coefficients of a fit with `jackknife=True`.

    The standard errors are those of `var_jack`, with one degree of freedom fewer than there are
    segments. The p values are only approximate.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to the largest fitted model.
    use_mean : bool, default True
        Whether deviations are from the mean over segments, or else from the full fit.

    Returns
    -------
    JackTest
        The estimates, standard errors, t values and p values.

    Examples
    --------
    >>> from pypls import jack_test, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO", jackknife=True)
    >>> jack_test(fit).tvalues.round(1).tolist()
    [-18.4, 45.3, -1.8]
    """
    models = validate_fit(fit).select_models(ncomp)
    deviations = compute_jackknife_deviations(fit, models, use_mean)
    estimates, df = fit.compute_coefficients(models), len(deviations) - 1
    standard_errors = compute_standard_errors(deviations)
    with np.errstate(divide="ignore", invalid="ignore"):
        t = estimates / standard_errors
    columns = [estimates, standard_errors, np.full(t.shape, df), t, 2 * stdtr(df, -np.abs(t))]
    return JackTest(np.stack(columns, axis=-1), df, fit.names, models.numbers, models.is_scalar)
