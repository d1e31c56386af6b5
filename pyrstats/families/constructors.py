"""R's family functions, and the conversion of a `family` argument."""

from collections.abc import Callable

import numpy as np

from pyrstats.families.distributions import NEGATIVE_BINOMIAL, VARIANCES
from pyrstats.families.family import Family
from pyrstats.families.links import Link, make_link

FamilyLike = str | Family | Callable[[], Family]


def _build_family(name: str, link: str | Link, varfun: str, theta: float = 0.0) -> Family:
    link = make_link(link)
    return Family(name, link.name, varfun, link.exponent, theta)


def gaussian(link: str | Link = "identity") -> Family:
    """Create the family of normally distributed responses.

    Parameters
    ----------
    link : str or Link, default "identity"
        The link function, usually "identity", "log" or "inverse".

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import gaussian
    >>> gaussian("log").link
    'log'
    """
    return _build_family("gaussian", link, "constant")


def binomial(link: str | Link = "logit") -> Family:
    """Create the family of binary responses and of successes out of trials.

    Parameters
    ----------
    link : str or Link, default "logit"
        The link function, usually "logit", "probit", "cauchit", "cloglog" or "log".

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import binomial
    >>> binomial("probit").linkinv([0.0])
    array([0.5])
    """
    return _build_family("binomial", link, "mu(1-mu)")


def poisson(link: str | Link = "log") -> Family:
    """Create the family of counts whose variance equals their mean.

    Parameters
    ----------
    link : str or Link, default "log"
        The link function, usually "log", "identity" or "sqrt".

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import poisson
    >>> poisson().variance([1, 4])
    array([1., 4.])
    """
    return _build_family("poisson", link, "mu")


def Gamma(link: str | Link = "inverse") -> Family:
    """Create the family of positive responses with a constant coefficient of variation.

    Parameters
    ----------
    link : str or Link, default "inverse"
        The link function, usually "inverse", "log" or "identity".

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import Gamma
    >>> Gamma("log").variance([1, 4])
    array([ 1., 16.])
    """
    return _build_family("Gamma", link, "mu^2")


def inverse_gaussian(link: str | Link = "1/mu^2") -> Family:
    """Create the family of positive responses with variance proportional to mu^3.

    Parameters
    ----------
    link : str or Link, default "1/mu^2"
        The link function, usually "1/mu^2", "inverse", "log" or "identity".

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import inverse_gaussian
    >>> inverse_gaussian().variance([1, 2])
    array([1., 8.])
    """
    return _build_family("inverse.gaussian", link, "mu^3")


def quasibinomial(link: str | Link = "logit") -> Family:
    """Create the family with the binomial variance function and an estimated dispersion.

    Parameters
    ----------
    link : str or Link, default "logit"
        The link function, as for `binomial`.

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import quasibinomial
    >>> quasibinomial().variance([0.5])
    array([0.25])
    """
    return _build_family("quasibinomial", link, "mu(1-mu)")


def quasipoisson(link: str | Link = "log") -> Family:
    """Create the family with the Poisson variance function and an estimated dispersion.

    Parameters
    ----------
    link : str or Link, default "log"
        The link function, as for `poisson`.

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import quasipoisson
    >>> quasipoisson().variance([1, 4])
    array([1., 4.])
    """
    return _build_family("quasipoisson", link, "mu")


def quasi(link: str | Link = "identity", variance: str = "constant") -> Family:
    """Create a quasi-likelihood family from a link and a variance function.

    Parameters
    ----------
    link : str or Link, default "identity"
        The link function: a name that `make_link` takes, or `power(...)`.
    variance : {"constant", "mu(1-mu)", "mu", "mu^2", "mu^3"}, default "constant"
        The variance as a function of the mean, up to the dispersion.

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import quasi
    >>> quasi("log", "mu^2").variance([3])
    array([9.])
    """
    if variance not in VARIANCES:
        raise ValueError(f"variance must be one of {', '.join(VARIANCES)}, not {variance!r}")
    return _build_family("quasi", link, variance)


def negative_binomial(theta: float, link: str | Link = "log") -> Family:
    """Create the family of counts with variance mu + mu^2 / theta, as in R's MASS package.

    Parameters
    ----------
    theta : float
        The known, positive shape parameter.
    link : str or Link, default "log"
        The link function, usually "log", "identity" or "sqrt".

    Returns
    -------
    Family
        The value for the `family` argument of a model.

    Examples
    --------
    >>> from pyrstats import negative_binomial
    >>> negative_binomial(2).variance([4])
    array([12.])
    """
    if not 0 < theta < np.inf:
        raise ValueError(f"theta must be a positive number, not {theta!r}")
    name = f"Negative Binomial({round(theta, 4):.7g})"
    return _build_family(name, link, NEGATIVE_BINOMIAL, float(theta))


_CONSTRUCTORS_BY_NAME: dict[str, Callable[[], Family]] = {
    "gaussian": gaussian,
    "binomial": binomial,
    "poisson": poisson,
    "Gamma": Gamma,
    "inverse.gaussian": inverse_gaussian,
    "quasibinomial": quasibinomial,
    "quasipoisson": quasipoisson,
    "quasi": quasi,
}


def as_family(family: FamilyLike) -> Family:
    """Convert a name (`"poisson"`), a function (`poisson`) or an instance to a `Family`."""
    if isinstance(family, str):
        name = family.replace("_", ".")
        if name not in _CONSTRUCTORS_BY_NAME:
            raise ValueError(
                f"family must be one of {', '.join(_CONSTRUCTORS_BY_NAME)}, not {family!r}"
            )
        return _CONSTRUCTORS_BY_NAME[name]()
    instance = family() if callable(family) else family
    if not isinstance(instance, Family):
        type_name = type(family).__name__
        raise TypeError(f"family must be a name or an object such as binomial(), not a {type_name}")
    return instance
