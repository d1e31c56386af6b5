"""Risk sets and the partial likelihood of survival outcomes.

`y` has the columns start, stop, status and stratum.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd

from pyrstats.models.solver.hazards import RiskSets, compute_partial_loglik, update_risk_sums
from pyrstats.runtime import kernel

# Linear predictors with a wider range may be clipped in the kernel's sums.
_MAX_ETA_RANGE = 250


class RiskSetIndex(NamedTuple):
    """The fields of `RiskSets` that do not depend on the weights."""

    entry_slot: np.ndarray
    exit_slot: np.ndarray
    is_first_slot: np.ndarray
    stratum: np.ndarray
    status: np.ndarray


def build_risk_set_index(y: np.ndarray) -> RiskSetIndex:
    start, stop, status, stratum = y.T
    labels = np.unique(stratum)
    strata = _compute_ranks(labels, stratum) - 1
    times = np.unique(stop[status > 0])
    # One key sorts the slots by stratum and then by time; a stratum's initial slot has rank 0.
    first_keys = strata * (len(times) + 1)
    keys = [first_keys + _compute_ranks(times, end) for end in (start, stop)]
    slots = np.union1d(np.arange(len(labels)) * (len(times) + 1), pd.unique(keys[1][status > 0]))
    entry_slot, exit_slot = ((_compute_ranks(slots, key) - 1).astype(np.uint32) for key in keys)
    is_first_slot = slots % (len(times) + 1) == 0
    return RiskSetIndex(entry_slot, exit_slot, is_first_slot, strata.astype(np.uint32), status)


def _compute_ranks(sorted_values: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Count the `sorted_values` at or below each of `values`. Tied values share one search."""
    if len(values) < max(1000, 4 * len(sorted_values)):
        return sorted_values.searchsorted(values, side="right")
    if values.min() == values.max():
        return np.full(len(values), sorted_values.searchsorted(values[0], side="right"))
    codes, unique_values = pd.factorize(values)
    return sorted_values.searchsorted(unique_values, side="right")[codes]


def build_risk_sets(
    index: RiskSetIndex, weights: np.ndarray, ties: str, row_mask: np.ndarray | None = None
) -> RiskSets:
    """Return the weighted risk sets. eta is centered on `row_mask` (default: weights > 0)."""
    row_mask = weights > 0 if row_mask is None else row_mask
    stratum_sizes = np.maximum(np.bincount(index.stratum, row_mask), 1)
    events, slot_count = weights * index.status, len(index.is_first_slot)
    tie_count = np.ones(slot_count, np.int64)
    if ties == "efron":
        tie_count = np.maximum(np.bincount(index.exit_slot[events > 0], minlength=slot_count), 1)
    return RiskSets(
        index.entry_slot,
        index.exit_slot,
        index.is_first_slot,
        index.stratum,
        centering_weight=row_mask / stratum_sizes[index.stratum],
        weights=np.array(weights),
        events=events,
        event_weight=np.bincount(index.exit_slot, events, slot_count),
        tie_count=tie_count,
        has_late_entry=not index.is_first_slot[index.entry_slot].all(),
        center=np.zeros(len(stratum_sizes)),
        risk=np.zeros(len(weights)),
        risk_sum=np.zeros(slot_count),
        event_risk_sum=np.zeros(slot_count),
    )


def compute_logliks(risk_sets: RiskSets, eta: np.ndarray) -> np.ndarray:
    """Return the log partial likelihood for each row of `eta`."""
    values = np.empty(len(eta))
    _fill_logliks(risk_sets, np.require(eta, float, ["C", "W"]), values)
    for point in np.flatnonzero(np.ptp(eta, axis=1) > _MAX_ETA_RANGE):
        values[point] = _compute_loglik_in_log_space(risk_sets, eta[point])
    return values


def list_event_terms(risk_sets: RiskSets) -> tuple[np.ndarray, np.ndarray]:
    """Return each likelihood term's slot, and the fraction of the tied risk that it excludes."""
    event_slots = np.flatnonzero(risk_sets.event_weight)
    slots = np.repeat(event_slots, risk_sets.tie_count[event_slots])
    tie_ranks = np.arange(len(slots)) - np.searchsorted(slots, slots)
    return slots, tie_ranks / risk_sets.tie_count[slots]


def _compute_loglik_in_log_space(risk_sets: RiskSets, eta: np.ndarray) -> float:
    """Return the log partial likelihood by log-sum-exp, for risks that overflow a common scale."""
    rows, event_slots = np.flatnonzero(risk_sets.weights), np.flatnonzero(risk_sets.event_weight)
    eta, exit_slot = eta[rows] - np.median(eta), risk_sets.exit_slot[rows]
    events = risk_sets.events[rows]
    log_risk = np.log(risk_sets.weights[rows]) + eta
    log_sum, log_event_sum = np.full((2, len(risk_sets.is_first_slot)), -np.inf)
    np.logaddexp.at(log_event_sum, exit_slot[events > 0], log_risk[events > 0])
    if risk_sets.has_late_entry:
        entry_slot = risk_sets.entry_slot[rows]
        for slot in event_slots:
            log_sum[slot] = np.logaddexp.reduce(log_risk[(entry_slot < slot) & (slot <= exit_slot)])
    else:
        np.logaddexp.at(log_sum, exit_slot, log_risk)
        for stratum in np.split(log_sum, np.flatnonzero(risk_sets.is_first_slot)):
            stratum[::-1] = np.logaddexp.accumulate(stratum[::-1])
    slots, fraction = list_event_terms(risk_sets)
    sums = log_sum[slots] + np.log1p(-fraction * np.exp(log_event_sum[slots] - log_sum[slots]))
    return float(events @ eta - (risk_sets.event_weight / risk_sets.tie_count)[slots] @ sums)


@kernel(fast=True, _nrt=False)
def _fill_logliks(risk_sets: RiskSets, eta: np.ndarray, values: np.ndarray) -> None:
    for point in range(len(eta)):
        update_risk_sums(risk_sets, eta[point])
        values[point] = compute_partial_loglik(risk_sets, eta[point])
