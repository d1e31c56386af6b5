"""Slow reference implementations of glmnet's objectives, independent of the solver."""

import numpy as np
from scipy import optimize, special


def compute_partial_loglik(y, weights, eta, ties):
    columns = dict(zip(y.column_names, np.asarray(y).T, strict=True))
    stop, is_event = columns.get("stop", columns.get("time")), columns["status"] == 1
    start, strata = columns.get("start", 0 * stop - np.inf), columns.get("strata", 0 * stop)
    risk, total = weights * np.exp(eta), 0.0
    for stratum, time in set(zip(strata[is_event], stop[is_event], strict=True)):
        at_risk = (strata == stratum) & (start < time) & (time <= stop)
        events = at_risk & is_event & (stop == time)
        fractions = np.arange(events.sum()) / events.sum() * (ties == "efron")
        risk_sums = risk[at_risk].sum() - fractions * risk[events].sum()
        total += weights[events] @ eta[events] - weights[events].mean() * np.log(risk_sums).sum()
    return total


def compute_loglik_gradient(arguments, weights, eta):
    """Return the derivative of the weighted log-likelihood in `eta`, as rows x responses."""
    family, y = arguments.get("family", "gaussian"), arguments["y"]
    if family == "cox":
        ties, steps = arguments.get("cox_ties"), 1e-30j * np.eye(len(eta))
        gradient = [
            compute_partial_loglik(y, weights, eta[:, 0] + step, ties).imag for step in steps
        ]
        return 1e30 * np.array(gradient)[:, None] / weights.sum()
    if family == "multinomial":
        errors = (y[:, None] == np.unique(y)) - special.softmax(eta, axis=1)
    elif family == "binomial" and y.ndim == 2:
        weights = weights * y.sum(axis=1)
        errors = y[:, 1:] / y.sum(axis=1, keepdims=True) - special.expit(eta)
    elif isinstance(family, str):
        mean = {"binomial": special.expit, "poisson": np.exp}.get(family, np.asarray)
        errors = y.reshape(eta.shape) - mean(eta)
    else:
        mu = family.linkinv(eta)
        errors = (y[:, None] - mu) * family.mu_eta(eta) / family.variance(mu)
    return errors * weights[:, None] / weights.sum()


def take_proximal_step(beta, gradient, l1_penalty, l2_penalty, limits, grouped):
    """Take a proximal gradient step of length 1. The optimum is its fixed point."""
    target = beta + gradient - l2_penalty * beta
    if not grouped:
        return np.clip(np.sign(target) * np.maximum(np.abs(target) - l1_penalty, 0), *limits)

    def compute_excess(shrinkage):
        return (
            shrinkage * (1 + l1_penalty / np.linalg.norm(np.clip(shrinkage * target, *limits))) - 1
        )

    if not np.clip(target, *limits).any() or compute_excess(1e-12) >= 0:
        return 0 * target
    return np.clip(optimize.brentq(compute_excess, 1e-12, 1, xtol=1e-15) * target, *limits)


def compute_concordance(y, weights, eta):
    """Return Harrell's C over all pairs; `y` has the columns start, stop, status and stratum."""
    start, stop, status, strata = y.T
    survives_longer = (stop > stop[:, None]) | ((stop == stop[:, None]) & (status == 0))
    pairs = survives_longer & (start < stop[:, None]) & (strata == strata[:, None])
    pairs = pairs * (status * weights)[:, None] * weights
    return (pairs * (np.sign(eta[:, None] - eta) + 1) / 2).sum() / pairs.sum()
