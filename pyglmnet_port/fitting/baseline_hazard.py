"""The baseline hazard of one stratum, as in Breslow (1974) or Efron (1977)."""

from typing import NamedTuple

import numpy as np


class BaselineHazard(NamedTuple):
    """Values at each distinct stop time. `hazard` is cumulative, and points x times."""

    row_count: int
    time: np.ndarray
    at_risk: np.ndarray
    events: np.ndarray
    censored: np.ndarray
    hazard: np.ndarray


def compute_baseline_hazard(
    y: np.ndarray, weights: np.ndarray, risk: np.ndarray, efron: bool
) -> BaselineHazard:
    """Estimate the hazard. `y` has the columns start, stop and status; `risk` is points x rows."""
    start, stop, status = y.T[:3]
    time, exit_index = np.unique(stop, return_inverse=True)
    entry_index = time.searchsorted(start, side="right")
    has_late_entry, time_count = entry_index.any(), len(time)

    def sum_over_risk_sets(values: np.ndarray) -> np.ndarray:
        net_exits = np.bincount(exit_index, values, time_count)
        if has_late_entry:
            net_exits[:-1] -= np.bincount(entry_index, values, time_count)[1:]
        return net_exits[::-1].cumsum()[::-1]

    event_rows = np.flatnonzero(status)
    events = np.bincount(exit_index[event_rows], weights[event_rows], time_count)
    tie_count = np.bincount(exit_index[event_rows], minlength=time_count)
    # One term per event. Efron's method removes a fraction of the tied events' risk from each.
    slots = np.repeat(np.arange(time_count), tie_count)
    tie_rank = np.arange(len(slots)) - (tie_count.cumsum() - tie_count)[slots]
    fraction = efron * tie_rank / tie_count[slots]
    mean_weights, hazard = events[slots] / tie_count[slots], np.empty((len(risk), time_count))
    for point, values in enumerate(risk):
        values = values * weights
        event_risk = np.bincount(exit_index[event_rows], values[event_rows], time_count)
        risk_sum = np.maximum(sum_over_risk_sets(values), event_risk)[slots]
        risk_sum -= fraction * event_risk[slots]
        hazard[point] = np.bincount(slots, mean_weights / risk_sum, time_count).cumsum()
    censored = np.bincount(exit_index, weights * (1 - status), time_count)
    at_risk = sum_over_risk_sets(weights)
    return BaselineHazard(len(y), time, at_risk, events.astype(float), censored, hazard)
