"""Deviances, gradients and losses of glmnet's families. `eta` is rows x responses."""

import numpy as np
from scipy import special, stats

_DEFAULT_LINKS = {"binomial": "softmax", "multinomial": "softmax", "poisson": "log"}
# The inverse of each link, and its derivative.
_INVERSE_LINKS = {
    "identity": (lambda eta: eta, np.ones_like),
    "log": (np.exp, np.exp),
    "logit": (special.expit, stats.logistic.pdf),
    "probit": (stats.norm.cdf, stats.norm.pdf),
}


class GlmLikelihood:
    """Every family but Cox. Classes become proportions, and their totals multiply the weights."""

    def __init__(self, family, y, weights):
        if isinstance(family, str):
            self.name, self.link = family, _DEFAULT_LINKS.get(family, "identity")
        else:
            self.name, self.link = family.family.removeprefix("quasi"), family.link
        if self.name in ("binomial", "multinomial"):
            # As in glm, a family object takes the first column of counts as the successes.
            success_column = 0 if y.ndim == 2 else 1
            counts = y if y.ndim == 2 else np.eye(max(int(y.max()) + 1, 2))[y.astype(int)]
            y, weights = counts / counts.sum(axis=1, keepdims=True), weights * counts.sum(axis=1)
            y = y if self.link == "softmax" else y[:, success_column]
        self.y, self.weights = y.reshape(len(y), -1), weights

    def _pad_classes(self, eta):
        is_binary = self.link == "softmax" and eta.shape[1] == 1
        return np.column_stack([0 * eta, eta]) if is_binary else eta

    def compute_mean(self, eta):
        if self.link == "softmax":
            return special.softmax(self._pad_classes(eta), axis=1)
        return _INVERSE_LINKS[self.link][0](eta)

    def compute_gradient(self, eta):
        """Return the derivative of the weighted log-likelihood with respect to `eta`."""
        mean = self.compute_mean(eta)
        residuals = self.weights[:, None] * (self.y - mean)
        if self.link == "softmax":
            return residuals[:, -eta.shape[1] :]
        variances = {"binomial": mean * (1 - mean), "poisson": mean, "Gamma": mean**2}
        return residuals * _INVERSE_LINKS[self.link][1](eta) / variances.get(self.name, 1)

    def _compute_row_deviances(self, mean):
        y = self.y
        if self.link == "softmax":
            terms = 2 * special.rel_entr(y, mean)
        elif self.name == "binomial":
            terms = 2 * (special.rel_entr(y, mean) + special.rel_entr(1 - y, 1 - mean))
        elif self.name == "poisson":
            terms = 2 * special.kl_div(y, mean)
        elif self.name == "Gamma":
            terms = 2 * (y / mean - 1 - np.log(y / mean))
        else:
            terms = (y - mean) ** 2
        return terms.sum(axis=1)

    def compute_deviance(self, eta):
        return self.weights @ self._compute_row_deviances(self.compute_mean(eta))

    def compute_row_losses(self, eta, measure):
        mean = self.compute_mean(eta)
        if measure == "deviance":
            is_clipped = self.link == "softmax"
            return self._compute_row_deviances(mean.clip(1e-5, 1 - 1e-5) if is_clipped else mean)
        if measure == "class":
            return 1 - self.y[np.arange(len(eta)), self._pad_classes(eta).argmax(axis=1)]
        return (np.abs(self.y - mean) ** {"mae": 1, "mse": 2}[measure]).sum(axis=1)

    def compute_concordance(self, eta):
        negative, positive = self.weights * self.y.T
        return _average_pair_order(np.outer(positive, negative), eta)


class CoxLikelihood:
    """The partial likelihood, from a matrix with one risk set per event."""

    def __init__(self, y, weights, ties):
        columns = dict(zip(y.column_names, np.asarray(y).T, strict=True))
        stop, self.is_event = columns.get("stop", columns.get("time")), columns["status"] == 1
        start, strata = columns.get("start", 0 * stop - np.inf), columns.get("strata", 0 * stop)
        self.weights, events = weights, np.flatnonzero(self.is_event & (weights > 0))
        times = stop[events, None]
        at_risk = (strata == strata[events, None]) & (start < times) & (times <= stop)
        tied = at_risk & self.is_event & (stop == times) & (weights > 0)
        tie_counts, self.tied_weights = tied.sum(axis=1), tied @ weights
        tie_ranks = (tied & (np.arange(len(stop)) < events[:, None])).sum(axis=1)
        self.risk_sets = at_risk - (ties == "efron") * (tie_ranks / tie_counts)[:, None] * tied
        self.event_weights = self.tied_weights / tie_counts
        self.pair_weights = np.zeros((len(stop), len(stop)))
        self.pair_weights[events] = (at_risk & ~tied) * weights[events, None] * weights

    def compute_mean(self, eta):
        return np.exp(eta)

    def compute_gradient(self, eta):
        risks = self.weights * np.exp(eta[:, 0])
        hazards = (self.event_weights / (self.risk_sets @ risks)) @ self.risk_sets
        return (self.weights * self.is_event - risks * hazards)[:, None]

    def compute_deviance(self, eta):
        """Return the deviance from Breslow's saturated model; Efron's differs by a constant."""
        totals = self.risk_sets @ (self.weights * np.exp(eta[:, 0]))
        log_ratios = self.event_weights @ np.log(totals / self.tied_weights)
        return 2 * (log_ratios - (self.weights * self.is_event) @ eta[:, 0])

    def compute_concordance(self, eta):
        return _average_pair_order(self.pair_weights, eta)


def _average_pair_order(pair_weights, eta):
    return np.average((np.sign(eta - eta.T) + 1) / 2, weights=pair_weights)
