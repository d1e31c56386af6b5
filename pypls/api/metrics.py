"""The metrics of prediction error."""

from pypls.results.base import NewPredictors
from pypls.results.labels import ComponentNumbers
from pypls.results.metrics import Estimates, MvrVal, compute_metric
from pypls.results.mvr import Mvr
from pyrstats.typing import MatrixLike


def MSEP(
    fit: Mvr,
    estimate: Estimates | None = None,
    newdata: NewPredictors | None = None,
    ncomp: ComponentNumbers | None = None,
    comps: ComponentNumbers | None = None,
    intercept: bool | None = None,
    *,
    newy: MatrixLike | None = None,
) -> MvrVal:
    """Compute the mean squared error of prediction.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    estimate : str or list of str, optional
        "train", "CV", "adjCV", "test" or "all". Defaults to "test" with `newdata`, else to "CV" and
        "adjCV" for a cross-validated fit, else to "train".
    newdata : DataFrame, mapping or matrix, optional
        The rows for the "test" estimate. Rows with NA are omitted.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to all fitted models.
    comps : int or list of int, optional
        Components, counted from 1, that form one model, instead of `ncomp`.
    intercept : bool, optional
        Whether to add the model without components. Defaults to True unless `comps` is set.
    newy : vector or matrix, optional
        The responses of `newdata`, if that is a matrix.

    Returns
    -------
    MvrVal
        The estimates for each model, as a table in `val`.

    Examples
    --------
    >>> from pypls import MSEP, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO")
    >>> MSEP(fit).val.loc["CV"].round(2).tolist()
    [211908.0, 54798.35, 27591.07, 27525.78]
    """
    return compute_metric("MSEP", fit, estimate, newdata, ncomp, comps, intercept, newy)


def RMSEP(
    fit: Mvr,
    estimate: Estimates | None = None,
    newdata: NewPredictors | None = None,
    ncomp: ComponentNumbers | None = None,
    comps: ComponentNumbers | None = None,
    intercept: bool | None = None,
    *,
    newy: MatrixLike | None = None,
) -> MvrVal:
    """Compute the root mean squared error of prediction.

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    estimate : str or list of str, optional
        "train", "CV", "adjCV", "test" or "all". Defaults to "test" with `newdata`, else to "CV" and
        "adjCV" for a cross-validated fit, else to "train".
    newdata : DataFrame, mapping or matrix, optional
        The rows for the "test" estimate. Rows with NA are omitted.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to all fitted models.
    comps : int or list of int, optional
        Components, counted from 1, that form one model, instead of `ncomp`.
    intercept : bool, optional
        Whether to add the model without components. Defaults to True unless `comps` is set.
    newy : vector or matrix, optional
        The responses of `newdata`, if that is a matrix.

    Returns
    -------
    MvrVal
        The estimates for each model, as a table in `val`.

    Examples
    --------
    >>> from pypls import RMSEP, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO")
    >>> RMSEP(fit).val.loc["CV"].round(2).tolist()
    [460.33, 234.09, 166.11, 165.91]
    """
    return compute_metric("RMSEP", fit, estimate, newdata, ncomp, comps, intercept, newy)


def R2(
    fit: Mvr,
    estimate: Estimates | None = None,
    newdata: NewPredictors | None = None,
    ncomp: ComponentNumbers | None = None,
    comps: ComponentNumbers | None = None,
    intercept: bool | None = None,
    *,
    newy: MatrixLike | None = None,
) -> MvrVal:
    """Compute 1 - SSE / SST, which by cross-validation is Q².

    Parameters
    ----------
    fit : Mvr
        A fit from `pcr`, `plsr` or `mvr`.
    estimate : str or list of str, optional
        "train", "CV", "test" or "all". Defaults to "test" with `newdata`, else to "CV" for a
        cross-validated fit, else to "train".
    newdata : DataFrame, mapping or matrix, optional
        The rows for the "test" estimate. Rows with NA are omitted.
    ncomp : int or list of int, optional
        The numbers of components of the models. Defaults to all fitted models.
    comps : int or list of int, optional
        Components, counted from 1, that form one model, instead of `ncomp`.
    intercept : bool, optional
        Whether to add the model without components. Defaults to True unless `comps` is set.
    newy : vector or matrix, optional
        The responses of `newdata`, if that is a matrix.

    Returns
    -------
    MvrVal
        The estimates for each model, as a table in `val`.

    Examples
    --------
    >>> from pypls import R2, plsr
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> fit = plsr("Balance ~ Income + Limit + Age", data=credit, validation="LOO")
    >>> R2(fit).val.loc["CV"].round(2).tolist()
    [-0.01, 0.74, 0.87, 0.87]
    """
    return compute_metric("R2", fit, estimate, newdata, ncomp, comps, intercept, newy)
