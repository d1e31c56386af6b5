"""Sums over the risk sets of a Cox model, in time linear in the number of rows.

Simon, Friedman, Hastie and Tibshirani (2011), JSS 39(5); ties as in Breslow (1974) or Efron (1977).
"""

from typing import NamedTuple

import numpy as np

from pyrstats.runtime.kernel_helpers import kernel_helper
from pyrstats.runtime.vector_math import exp, log


class RiskSets(NamedTuple):
    """Each stratum has an initial slot, then one slot per event time in increasing order.

    A row is at risk in the slots after `entry_slot`, up to and including `exit_slot`.
    """

    entry_slot: np.ndarray
    exit_slot: np.ndarray
    is_first_slot: np.ndarray  # per slot: whether it starts a stratum
    stratum: np.ndarray
    centering_weight: np.ndarray  # per row: its weight in the mean of eta over its stratum
    weights: np.ndarray
    events: np.ndarray  # a row's weight if it ends in an event, else 0
    event_weight: np.ndarray  # per slot
    tie_count: np.ndarray  # per slot: the number of events for Efron's method; else 1
    has_late_entry: bool
    center: np.ndarray  # per stratum: the mean of eta
    risk: np.ndarray  # per row: weight * exp(eta - center)
    risk_sum: np.ndarray  # per slot: the sum of `risk` over the risk set
    event_risk_sum: np.ndarray  # per slot: the sum of `risk` over its events


@kernel_helper
def update_risk_sums(risk_sets: RiskSets, eta: np.ndarray) -> None:
    """Recompute `center`, `risk`, `risk_sum` and `event_risk_sum` of `risk_sets` for `eta`."""
    weights, risk, risk_sum = risk_sets.weights, risk_sets.risk, risk_sets.risk_sum
    event_risk_sum = risk_sets.event_risk_sum
    center, total = risk_sets.center, 0.0
    if len(center) == 1:
        for i in range(len(eta)):
            total += risk_sets.centering_weight[i] * eta[i]
    for stratum in range(len(center)):
        center[stratum] = total
    if len(center) > 1:
        for i in range(len(eta)):
            center[risk_sets.stratum[i]] += risk_sets.centering_weight[i] * eta[i]
    for i in range(len(eta)):
        risk[i] = eta[i] - center[risk_sets.stratum[i]]
    for i in range(len(eta)):
        risk[i] = weights[i] * exp(min(risk[i], 300.0))
    for slot in range(len(risk_sum)):
        risk_sum[slot] = event_risk_sum[slot] = 0.0
    for i in range(len(eta)):
        risk_sum[risk_sets.exit_slot[i]] += risk[i]
        event_risk_sum[risk_sets.exit_slot[i]] += risk[i] if risk_sets.events[i] > 0.0 else 0.0
    if risk_sets.has_late_entry:
        for i in range(len(eta)):
            risk_sum[risk_sets.entry_slot[i]] -= risk[i]
    cumulative = 0.0
    for slot in range(len(risk_sum) - 1, -1, -1):
        cumulative = 0.0 if risk_sets.is_first_slot[slot] else cumulative + risk_sum[slot]
        risk_sum[slot] = max(cumulative, event_risk_sum[slot], 1e-300)


@kernel_helper
def compute_partial_loglik(risk_sets: RiskSets, eta: np.ndarray) -> float:
    """Return the log partial likelihood. Call `update_risk_sums` with the same `eta` first."""
    total = 0.0
    for i in range(len(eta)):
        total += risk_sets.events[i] * (eta[i] - risk_sets.center[risk_sets.stratum[i]])
    risk_sum, event_weight = risk_sets.risk_sum, risk_sets.event_weight
    for slot in range(len(risk_sum)):
        total -= event_weight[slot] / risk_sets.tie_count[slot] * log(risk_sum[slot])
    for slot in range(len(risk_sum)):
        tie_count = risk_sets.tie_count[slot]
        for tie_rank in range(1, tie_count):
            remaining = risk_sum[slot] - tie_rank / tie_count * risk_sets.event_risk_sum[slot]
            total -= event_weight[slot] / tie_count * log(remaining)
    return total


@kernel_helper
def sum_hazards(risk_sets: RiskSets, hazard_sums: np.ndarray, matches_r_efron: bool) -> None:
    """Fill `hazard_sums` with the cumulative hazard, its square term, and their tie corrections.

    `matches_r_efron` selects the square term that R's glmnet uses for Efron's ties.
    """
    hazard = square = 0.0
    for slot in range(len(risk_sets.is_first_slot)):
        if risk_sets.is_first_slot[slot]:
            hazard = square = 0.0
        tie_count = risk_sets.tie_count[slot]
        mean_weight, tie_hazard, tie_square = risk_sets.event_weight[slot] / tie_count, 0.0, 0.0
        for tie_rank in range(tie_count if mean_weight > 0.0 else 0):
            fraction = tie_rank / tie_count
            risk_sum = risk_sets.risk_sum[slot] - fraction * risk_sets.event_risk_sum[slot]
            inverse_risk = 1.0 / risk_sum
            increment = mean_weight * inverse_risk
            hazard += increment
            tie_hazard += increment * fraction
            if matches_r_efron:
                factor = (1.0 + fraction * fraction) * inverse_risk - 2.0 * fraction * fraction
                tie_square += increment * factor
            else:
                square += increment * inverse_risk
                tie_square -= increment * inverse_risk * fraction * (2.0 - fraction)
        hazard_sums[0, slot], hazard_sums[1, slot] = hazard, square
        hazard_sums[2, slot], hazard_sums[3, slot] = tie_hazard, tie_square
