"""Link functions, clipped near the limits of their range at the same points as R's."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
lazy from scipy import special

EPSILON = float(np.finfo(float).eps)
_LOGIT_LIMIT = 30.0
_PROBIT_LIMIT = 8.125890664701908  # Beyond this, the normal tail is below EPSILON.
_CAUCHIT_LIMIT = 1 / (np.pi * EPSILON)
_MAX_EXPONENT = 700.0

type ArrayFunction = Callable[[np.ndarray], np.ndarray]


def _accept_any_eta(eta: np.ndarray) -> bool:
    """Return True: the default `valideta`, for links that are invertible everywhere."""
    return True


def are_all_positive(values: np.ndarray) -> bool:
    """Return whether all `values` are finite and positive."""
    return bool(np.all((values > 0) & (values < np.inf)))


def _are_all_nonzero(eta: np.ndarray) -> bool:
    return bool(np.all(np.isfinite(eta) & (eta != 0)))


@dataclass(frozen=True)
class Link:
    """A link function g, as returned by `make_link` and `power`.

    Attributes
    ----------
    name : str
        R's name of the link.
    linkfun, linkinv, mu_eta : callable
        The function g(mu), its inverse, and the derivative of the inverse.
    valideta : callable
        Whether g is invertible at every value of an array.
    exponent : float or None
        The exponent of a `power` link.

    Examples
    --------
    >>> from pyrstats import power
    >>> power(0.5).exponent
    0.5
    """

    name: str
    linkfun: ArrayFunction = field(repr=False, compare=False)
    linkinv: ArrayFunction = field(repr=False, compare=False)
    mu_eta: ArrayFunction = field(repr=False, compare=False)
    valideta: Callable[[np.ndarray], bool] = field(
        default=_accept_any_eta, repr=False, compare=False
    )
    exponent: float | None = None


def _compute_odds(eta: np.ndarray) -> np.ndarray:
    if eta.size and np.abs(eta).max() <= _LOGIT_LIMIT:
        return np.exp(eta)
    odds = np.where(eta > _LOGIT_LIMIT, 1 / EPSILON, np.exp(eta.clip(max=_LOGIT_LIMIT)))
    return np.where(eta < -_LOGIT_LIMIT, EPSILON, odds)


def _invert_logit(eta: np.ndarray) -> np.ndarray:
    odds = _compute_odds(eta)
    return odds / (1 + odds)


def _compute_logistic_density(eta: np.ndarray) -> np.ndarray:
    odds = _compute_odds(eta)
    return np.maximum(odds / (1 + odds) ** 2, EPSILON)


def _invert_cauchit(eta: np.ndarray) -> np.ndarray:
    return np.arctan2(1.0, -eta.clip(-_CAUCHIT_LIMIT, _CAUCHIT_LIMIT)) / np.pi


def _invert_log(eta: np.ndarray) -> np.ndarray:
    with np.errstate(over="ignore"):
        return np.maximum(np.exp(eta), EPSILON)


def _invert_cloglog(eta: np.ndarray) -> np.ndarray:
    return (-np.expm1(-np.exp(eta.clip(max=_MAX_EXPONENT)))).clip(EPSILON, 1 - EPSILON)


def _compute_gumbel_density(eta: np.ndarray) -> np.ndarray:
    hazard = np.exp(eta.clip(max=_MAX_EXPONENT))
    return np.maximum(hazard * np.exp(-hazard), EPSILON)


LINKS = {
    link.name: link
    for link in (
        Link("logit", lambda mu: special.logit(mu), _invert_logit, _compute_logistic_density),
        Link(
            "probit",
            lambda mu: special.ndtri(mu),
            lambda eta: special.ndtr(eta.clip(-_PROBIT_LIMIT, _PROBIT_LIMIT)),
            lambda eta: np.maximum(np.exp(-0.5 * eta**2) / np.sqrt(2 * np.pi), EPSILON),
        ),
        Link(
            "cauchit",
            lambda mu: np.tan(np.pi * (mu - 0.5)),
            _invert_cauchit,
            lambda eta: np.maximum(1 / (np.pi * (1 + eta**2)), EPSILON),
        ),
        Link(
            "cloglog", lambda mu: np.log(-np.log1p(-mu)), _invert_cloglog, _compute_gumbel_density
        ),
        Link("identity", np.positive, np.positive, np.ones_like),
        Link("log", np.log, _invert_log, _invert_log),
        Link("sqrt", np.sqrt, np.square, lambda eta: 2 * eta, are_all_positive),
        Link(
            "1/mu^2",
            lambda mu: 1 / mu**2,
            lambda eta: 1 / np.sqrt(eta),
            lambda eta: -0.5 / eta**1.5,
            are_all_positive,
        ),
        Link("inverse", np.reciprocal, np.reciprocal, lambda eta: -1 / eta**2, _are_all_nonzero),
    )
}


def make_link(link: str | Link) -> Link:
    """Look up a link function by name.

    Parameters
    ----------
    link : str or Link
        "logit", "probit", "cauchit", "cloglog", "identity", "log", "sqrt", "1/mu^2" or "inverse". A
        `Link` is returned unchanged.

    Returns
    -------
    Link
        The link, its inverse and the derivative of the inverse.

    Examples
    --------
    >>> from pyrstats import make_link
    >>> make_link("probit").name
    'probit'
    """
    if isinstance(link, Link) and (link.exponent is not None or LINKS.get(link.name) is link):
        return link
    if not isinstance(link, str) or link not in LINKS:
        raise ValueError(f"link must be one of {', '.join(LINKS)} or power(...), not {link!r}")
    return LINKS[link]


def power(lambda_: float = 1) -> Link:
    """Create the link eta = mu^lambda_.

    Parameters
    ----------
    lambda_ : float, default 1
        The exponent. A value of 0 or less gives the log link.

    Returns
    -------
    Link
        The value for the `link` argument of a family.

    Examples
    --------
    >>> from pyrstats import power, quasi
    >>> quasi(power(1 / 3), "mu").link
    'mu^0.333'
    """
    exponent = float(lambda_)
    if not np.isfinite(exponent):
        raise ValueError(f"lambda_ must be a finite number, not {lambda_!r}")
    if exponent <= 0 or exponent == 1:
        return LINKS["identity" if exponent == 1 else "log"]
    return Link(
        f"mu^{round(exponent, 3):.15g}",
        lambda mu: mu**exponent,
        lambda eta: np.maximum(eta ** (1 / exponent), EPSILON),
        lambda eta: np.maximum(eta ** (1 / exponent - 1) / exponent, EPSILON),
        are_all_positive,
        exponent,
    )
