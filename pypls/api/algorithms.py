"""R's functions that fit one algorithm to a predictor matrix and a response matrix."""

from pypls.api.mvr import mvr
from pypls.results.mvr import Mvr
from pyrstats.typing import MatrixLike
from pyrstats.validation import validate_bool


def kernelpls_fit(
    X: MatrixLike, Y: MatrixLike, ncomp: int, center: bool = True, stripped: bool = False
) -> Mvr:
    """Fit PLS by the kernel algorithm.

    Parameters
    ----------
    X : matrix
        The predictors.
    Y : vector or matrix
        The responses.
    ncomp : int
        The number of components.
    center : bool, default True
        Whether to center the predictors and responses.
    stripped : bool, default False
        Whether to omit the copy of `X` from the fit.

    Returns
    -------
    Mvr
        The result of `mvr(X, Y, ncomp, method="kernelpls")`.

    Examples
    --------
    >>> from pypls import kernelpls_fit
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> kernelpls_fit(x, y, 2).coefficients.shape
    (3, 2)
    """
    return _fit_matrices("kernelpls", X, Y, ncomp, center, stripped)


def widekernelpls_fit(
    X: MatrixLike, Y: MatrixLike, ncomp: int, center: bool = True, stripped: bool = False
) -> Mvr:
    """Fit PLS by the wide kernel algorithm.

    Parameters
    ----------
    X : matrix
        The predictors.
    Y : vector or matrix
        The responses.
    ncomp : int
        The number of components.
    center : bool, default True
        Whether to center the predictors and responses.
    stripped : bool, default False
        Whether to omit the copy of `X` from the fit.

    Returns
    -------
    Mvr
        The result of `mvr(X, Y, ncomp, method="widekernelpls")`.

    Examples
    --------
    >>> from pypls import widekernelpls_fit
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> widekernelpls_fit(x, y, 2).coefficients.shape
    (3, 2)
    """
    return _fit_matrices("widekernelpls", X, Y, ncomp, center, stripped)


def simpls_fit(
    X: MatrixLike, Y: MatrixLike, ncomp: int, center: bool = True, stripped: bool = False
) -> Mvr:
    """Fit PLS by SIMPLS.

    Parameters
    ----------
    X : matrix
        The predictors.
    Y : vector or matrix
        The responses.
    ncomp : int
        The number of components.
    center : bool, default True
        Whether to center the predictors and responses.
    stripped : bool, default False
        Whether to omit the copy of `X` from the fit.

    Returns
    -------
    Mvr
        The result of `mvr(X, Y, ncomp, method="simpls")`.

    Examples
    --------
    >>> from pypls import simpls_fit
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> simpls_fit(x, y, 2).coefficients.shape
    (3, 2)
    """
    return _fit_matrices("simpls", X, Y, ncomp, center, stripped)


def oscorespls_fit(
    X: MatrixLike, Y: MatrixLike, ncomp: int, center: bool = True, stripped: bool = False
) -> Mvr:
    """Fit PLS by the orthogonal scores algorithm.

    Parameters
    ----------
    X : matrix
        The predictors.
    Y : vector or matrix
        The responses.
    ncomp : int
        The number of components.
    center : bool, default True
        Whether to center the predictors and responses.
    stripped : bool, default False
        Whether to omit the copy of `X` from the fit.

    Returns
    -------
    Mvr
        The result of `mvr(X, Y, ncomp, method="oscorespls")`.

    Examples
    --------
    >>> from pypls import oscorespls_fit
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> oscorespls_fit(x, y, 2).coefficients.shape
    (3, 2)
    """
    return _fit_matrices("oscorespls", X, Y, ncomp, center, stripped)


def svdpc_fit(
    X: MatrixLike, Y: MatrixLike, ncomp: int, center: bool = True, stripped: bool = False
) -> Mvr:
    """Fit PCR by singular value decomposition.

    Parameters
    ----------
    X : matrix
        The predictors.
    Y : vector or matrix
        The responses.
    ncomp : int
        The number of components.
    center : bool, default True
        Whether to center the predictors and responses.
    stripped : bool, default False
        Whether to omit the copy of `X` from the fit.

    Returns
    -------
    Mvr
        The result of `mvr(X, Y, ncomp, method="svdpc")`.

    Examples
    --------
    >>> from pypls import svdpc_fit
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> x, y = credit[["Income", "Limit", "Age"]], credit["Balance"]
    >>> svdpc_fit(x, y, 2).coefficients.shape
    (3, 2)
    """
    return _fit_matrices("svdpc", X, Y, ncomp, center, stripped)


def _fit_matrices(
    method: str, X: MatrixLike, Y: MatrixLike, ncomp: int, center: bool, stripped: bool
) -> Mvr:
    stripped = validate_bool("stripped", stripped)
    return mvr(X, Y, ncomp, method=method, center=center, model=not stripped)
