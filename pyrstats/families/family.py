"""The family object: a variance function and a link, stored as plain data."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pyrstats.families import distributions
from pyrstats.families.links import LINKS, Link, are_all_positive, power
from pyrstats.results import Result, RObject
from pyrstats.validation import fill_masked, get_shared_index


def _as_floats(values: ArrayLike) -> np.ndarray:
    return np.asarray(fill_masked(values), dtype=float)


@dataclass(frozen=True, repr=False)
class Family(Result, kind="pyrstats.Family"):
    """An error distribution and a link, as returned by `binomial`, `poisson` and the others.

    Attributes
    ----------
    family, link : str
        R's names of the distribution and of the link.
    varfun : str
        The variance function: "constant", "mu(1-mu)", "mu", "mu^2", "mu^3", or "mu+mu^2/theta" for
        the negative binomial.
    link_power : float or None
        The exponent of a `power` link.
    theta : float
        The shape of the negative binomial, and 0 for other families.

    Examples
    --------
    >>> from pyrstats import binomial
    >>> binomial().family, binomial().link
    ('binomial', 'logit')
    """

    family: str
    link: str
    varfun: str
    link_power: float | None = None
    theta: float = 0.0

    _r_object = RObject("family", "family link")

    def text(self) -> str:
        return f"\nFamily: {self.family} \nLink function: {self.link} \n"

    @property
    def call_text(self) -> str:
        """The source text of the call that constructs this family."""
        link = f'"{self.link}"' if self.link_power is None else f"power({self.link_power:g})"
        if self.theta:
            return f"negative_binomial({self.theta:g}, link={link})"
        variance = f', variance="{self.varfun}"' if self.family == "quasi" else ""
        return f"{self.family.replace('.', '_')}(link={link}{variance})"

    @property
    def _link(self) -> Link:
        return LINKS[self.link] if self.link_power is None else power(self.link_power)

    @property
    def dispersion(self) -> float:
        """1 where the family fixes the dispersion, NaN where it is estimated."""
        return 1.0 if self.family in ("binomial", "poisson") else np.nan

    @property
    def is_binomial(self) -> bool:
        """Whether the response may be labels or two columns of counts."""
        return self.family in ("binomial", "quasibinomial")

    @property
    def is_linear(self) -> bool:
        """Whether the fit is ordinary least squares."""
        return self.varfun == "constant" and self.link == "identity"

    @property
    def scale_parameter_count(self) -> int:
        """The number of likelihood parameters other than the coefficients."""
        return int(self.family in ("gaussian", "Gamma", "inverse.gaussian"))

    def linkfun(self, mu: ArrayLike) -> np.ndarray:
        """Return the linear predictor at the mean `mu`."""
        return self._link.linkfun(_as_floats(mu))

    def linkinv(self, eta: ArrayLike) -> np.ndarray:
        """Return the mean at the linear predictor `eta`."""
        return self._link.linkinv(_as_floats(eta))

    def mu_eta(self, eta: ArrayLike) -> np.ndarray:
        """Return the derivative of the mean with respect to `eta`."""
        return self._link.mu_eta(_as_floats(eta))

    def valideta(self, eta: ArrayLike) -> bool:
        """Return whether the link is invertible at every `eta`."""
        return self._link.valideta(_as_floats(eta))

    def validmu(self, mu: ArrayLike) -> bool:
        """Return whether every `mu` is in the range of the mean."""
        if self.varfun == "constant" or self.family == "inverse.gaussian":
            return True
        mu = _as_floats(mu)
        if self.varfun == "mu(1-mu)":
            return bool(np.all((mu > 0) & (mu < 1)))
        return are_all_positive(mu)

    def variance(self, mu: ArrayLike) -> np.ndarray:
        """Return the variance function at the mean `mu`."""
        return distributions.compute_variance(self.varfun, _as_floats(mu), self.theta)

    def dev_resids(self, y: ArrayLike, mu: ArrayLike, wt: ArrayLike = 1.0) -> np.ndarray:
        """Return the squared deviance residuals of `y` at the means `mu` and weights `wt`."""
        get_shared_index(y=y, mu=mu, wt=wt)
        unit_deviance = distributions.compute_unit_deviance(
            self.varfun, _as_floats(y), _as_floats(mu), self.theta
        )
        return _as_floats(wt) * unit_deviance

    def aic(
        self, y: ArrayLike, n: ArrayLike | None, mu: ArrayLike, wt: ArrayLike, dev: float
    ) -> float:
        """Return -2 log-likelihood, plus 2 if a scale is estimated; NaN for quasi families.

        `n` is the number of trials of a two-column binomial response, else None. `dev` is the
        deviance. Rows with `wt` equal to 0 are ignored.
        """
        get_shared_index(y=y, n=n, mu=mu, wt=wt)
        y, mu, wt = np.broadcast_arrays(_as_floats(y), _as_floats(mu), _as_floats(wt))
        rows = slice(None) if np.all(wt > 0) else wt > 0
        trials = None if n is None else np.broadcast_to(_as_floats(n), y.shape)[rows]
        loglik = self._compute_loglik(y[rows], trials, mu[rows], wt[rows], dev)
        return float(2 * self.scale_parameter_count - 2 * loglik)

    def _compute_loglik(
        self, y: np.ndarray, trials: np.ndarray | None, mu: np.ndarray, wt: np.ndarray, dev: float
    ) -> float:
        match self.family:
            case "gaussian":
                return distributions.compute_gaussian_loglik(wt, dev)
            case "binomial":
                return distributions.compute_binomial_loglik(y, trials, mu, wt)
            case "poisson":
                return distributions.compute_poisson_loglik(y, mu, wt)
            case "Gamma":
                return distributions.compute_gamma_loglik(y, mu, wt, dev)
            case "inverse.gaussian":
                return distributions.compute_inverse_gaussian_loglik(y, wt, dev)
        if self.varfun == distributions.NEGATIVE_BINOMIAL:
            return distributions.compute_negative_binomial_loglik(y, mu, wt, self.theta)
        return np.nan

    def mustart(self, y: ArrayLike, counts: ArrayLike = 1.0) -> np.ndarray:
        """Return R's initial means for `y`. `counts` are the trials of binomial proportions."""
        y = _as_floats(y)
        if self.is_binomial:
            return (_as_floats(counts) * y + 0.5) / (_as_floats(counts) + 1)
        if self.family in ("poisson", "quasipoisson"):
            return y + 0.1
        if self.varfun == "constant":
            return y
        if self.varfun == "mu(1-mu)":
            return y.clip(0.001, 0.999)
        return y + (y == 0) * (1 / 6 if self.varfun == distributions.NEGATIVE_BINOMIAL else 0.1)
