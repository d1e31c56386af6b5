"""Variance functions, unit deviances and log-likelihoods (McCullagh and Nelder 1989, ch. 2)."""

import numpy as np
lazy from scipy import special

VARIANCES = ("constant", "mu(1-mu)", "mu", "mu^2", "mu^3")
NEGATIVE_BINOMIAL = "mu+mu^2/theta"
# From this gamma shape, Stirling's series replaces terms of the log-density that would cancel.
_STIRLING_THRESHOLD = 1e3


def compute_variance(varfun: str, mu: np.ndarray, theta: float) -> np.ndarray:
    """Return the variance function `varfun` at the mean `mu`."""
    match varfun:
        case "constant":
            return np.ones_like(mu)
        case "mu(1-mu)":
            return mu * (1 - mu)
        case "mu":
            return mu
        case "mu^2":
            return mu**2
        case "mu^3":
            return mu**2 * mu
    return mu + mu**2 / theta


def _compute_y_log_ratio(y: np.ndarray, mu: np.ndarray) -> np.ndarray:
    """Return y log(y / mu), which is 0 at y = 0."""
    is_zero = y == 0
    return y * np.log((y + is_zero) / (mu + is_zero))


def compute_unit_deviance(varfun: str, y: np.ndarray, mu: np.ndarray, theta: float) -> np.ndarray:
    """Return the deviance of each row at weight 1."""
    match varfun:
        case "constant":
            return (y - mu) ** 2
        case "mu(1-mu)":
            return 2 * (_compute_y_log_ratio(y, mu) + _compute_y_log_ratio(1 - y, 1 - mu))
        case "mu":
            return 2 * (_compute_y_log_ratio(y, mu) - (y - mu))
        case "mu^2":
            # The deviance is infinite at y = 0, so R's quasi() takes log(y) as 0 there.
            return np.maximum(2 * ((y - mu) / mu - np.log((y + (y == 0)) / mu)), 0)
        case "mu^3":
            return (y - mu) ** 2 / (y * mu**2)
    return 2 * (_compute_y_log_ratio(y, mu) - (y + theta) * np.log((y + theta) / (mu + theta)))


def is_integer_valued(values: np.ndarray, tolerance: float | np.ndarray) -> bool:
    """Return whether all `values` are within `tolerance` of an integer."""
    return bool(np.all(np.abs(values - np.rint(values)) <= tolerance))


def compute_gaussian_loglik(weights: np.ndarray, deviance: float) -> float:
    """Return the log-likelihood with precisions `weights`, maximized over the variance."""
    n = len(weights)
    with np.errstate(divide="ignore"):
        return 0.5 * (np.log(weights).sum() - n * (np.log(2 * np.pi * deviance / n) + 1))


def compute_binomial_loglik(
    y: np.ndarray, trials: np.ndarray | None, mu: np.ndarray, weights: np.ndarray
) -> float:
    """Return the log-likelihood. `weights` count the trials unless `trials` does."""
    size = trials if trials is not None and np.any(trials > 1) else weights
    trial_count, successes = np.rint(size), np.rint(size * y)
    log_density = special.xlogy(successes, mu) + special.xlog1py(trial_count - successes, -mu)
    if np.any(trial_count > 1):
        log_density -= np.log1p(trial_count) + special.betaln(
            successes + 1, trial_count - successes + 1
        )
    return float(np.sum(weights / size * log_density))


def compute_poisson_loglik(y: np.ndarray, mu: np.ndarray, weights: np.ndarray) -> float:
    """Return the log-likelihood, which is -inf if `y` has a non-integer value."""
    if not is_integer_valued(y, 1e-7 * np.maximum(y, 1)):
        return -np.inf
    return float(np.sum(weights * (special.xlogy(y, mu) - mu - special.gammaln(y + 1))))


def compute_gamma_loglik(
    y: np.ndarray, mu: np.ndarray, weights: np.ndarray, deviance: float
) -> float:
    """Return the log-likelihood, with the mean deviance as the dispersion."""
    if deviance <= 0:
        return np.inf
    shape = weights.sum() / deviance
    if shape < _STIRLING_THRESHOLD:
        constant = shape * np.log(shape) - shape - special.gammaln(shape)
    else:
        constant = np.log(shape / (2 * np.pi)) / 2 - (1 - (1 / shape) ** 2 / 30) / (12 * shape)
    log_density = constant - shape * compute_unit_deviance("mu^2", y, mu, np.nan) / 2 - np.log(y)
    return float(np.sum(weights * log_density))


def compute_inverse_gaussian_loglik(y: np.ndarray, weights: np.ndarray, deviance: float) -> float:
    """Return the log-likelihood, with the mean deviance as the dispersion."""
    total_weight = weights.sum()
    with np.errstate(divide="ignore"):
        log_variance = np.log(2 * np.pi * deviance / total_weight)
    return -0.5 * (total_weight * (1 + log_variance) + 3 * np.sum(weights * np.log(y)))


def compute_negative_binomial_loglik(
    y: np.ndarray, mu: np.ndarray, weights: np.ndarray, theta: float
) -> float:
    """Return the log-likelihood for the known shape `theta`."""
    log_coefficient = special.gammaln(y + theta) - special.gammaln(theta) - special.gammaln(y + 1)
    log_density = (
        log_coefficient + special.xlogy(y, mu / (mu + theta)) - theta * np.log1p(mu / theta)
    )
    return float(np.sum(weights * log_density))
