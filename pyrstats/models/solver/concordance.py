"""Harrell's concordance in O(n log n). `y` has the columns start, stop, status and stratum."""

import numpy as np

from pyrstats.models.solver.risk_sets import RiskSetIndex, build_risk_set_index
from pyrstats.runtime import kernel

# Operations on the risk set, as the sign with which they add a row's weight.
_REMOVE, _COMPARE, _INSERT = -1, 0, 1


def compute_concordance(y: np.ndarray, weights: np.ndarray, eta: np.ndarray) -> np.ndarray:
    """Return Harrell's C for each row of `eta`.

    Among the pairs in which one row has an event while the other is at risk in its stratum, this is
    the weighted fraction in which the event has the higher risk. Ties count half.
    """
    action_rows, actions = _list_actions(build_risk_set_index(y))
    weights = np.array(weights, dtype=float)
    values, no_sums = np.empty(len(eta)), np.empty((0, 3))
    for point, scores in enumerate(eta):
        ranks = np.unique(scores, return_inverse=True)[1] + 1
        values[point] = _compute_concordant_fraction(action_rows, actions, ranks, weights, no_sums)
    return values


def compute_concordance_statistics(
    y: np.ndarray, weights: np.ndarray, eta: np.ndarray
) -> np.ndarray:
    """Return the weights of the five kinds of pairs, C, and its infinitesimal jackknife error.

    The kinds are concordant, discordant, tied in `eta`, tied in event time, and tied in both.
    """
    index, weights = build_risk_set_index(y), np.array(weights, dtype=float)
    rows, actions = _list_actions(index)
    ranks = np.unique(eta, return_inverse=True)[1] + 1
    is_comparison = actions == _COMPARE
    at_risk, events = np.zeros((2, len(rows), 3))
    _compute_concordant_fraction(rows, actions, ranks, weights, at_risk)
    # With the roles exchanged, the tree accumulates the events. A row is paired with those added
    # between its insertion and its removal. Reversed ranks keep concordant pairs in column 0.
    exchanged_actions = np.where(is_comparison, _INSERT, _COMPARE)
    _compute_concordant_fraction(rows, exchanged_actions, ranks.max() + 1 - ranks, weights, events)
    concordant, tied, total = weights[rows] @ at_risk
    partners = at_risk - actions[:, None] * events
    with np.errstate(invalid="ignore", divide="ignore"):
        concordance = concordant / total
        influence = (
            np.bincount(rows, partners[:, 0] - concordance * partners[:, 2]) * weights / total
        )
    event_rows = rows[is_comparison]
    slots = index.exit_slot[event_rows].astype(np.int64)
    tied_time, tied_both = (
        _sum_pair_weights(keys, weights[event_rows])
        for keys in (slots, slots * (len(ranks) + 1) + ranks[event_rows])
    )
    counts = [concordant - tied / 2, total - concordant - tied / 2, tied, tied_time - tied_both]
    return np.array([*counts, tied_both, concordance, np.sqrt(influence @ influence)])


def _sum_pair_weights(keys: np.ndarray, weights: np.ndarray) -> float:
    """Sum the products of `weights` over the pairs with equal `keys`."""
    groups = np.unique(keys, return_inverse=True)[1]
    return float(weights @ (np.bincount(groups, weights)[groups] - weights)) / 2


def _list_actions(index: RiskSetIndex) -> tuple[np.ndarray, np.ndarray]:
    """Return the row and the operation of each step of the sweep over the risk sets."""
    rows, is_event = np.arange(len(index.status)), index.status > 0
    # In reverse time, at each slot: remove the rows that start later, insert the censored rows,
    # compare the events, and then insert them too.
    steps = [(index.entry_slot, rows, _REMOVE)]
    steps += [(index.exit_slot[~is_event], rows[~is_event], _INSERT)]
    steps += [(index.exit_slot[is_event], rows[is_event], step) for step in (_COMPARE, _INSERT)]
    slots, action_rows = (np.concatenate([step[field] for step in steps]) for field in (0, 1))
    actions = np.concatenate([np.full(len(step[1]), step[2]) for step in steps])
    stage = np.repeat([1, 0, 2, 3], [len(step[1]) for step in steps])
    order = np.lexsort((stage, -slots.astype(np.int64)))
    return action_rows[order], actions[order]


@kernel
def _compute_concordant_fraction(
    rows: np.ndarray, actions: np.ndarray, ranks: np.ndarray, weights: np.ndarray, sums: np.ndarray
) -> float:
    """Run `actions` on `rows`, summing weights by rank in a binary indexed tree (Fenwick 1994).

    Unless `sums` is empty, each comparison stores in its row the weight of the lower ranks plus
    half that of the equal rank, the weight of the equal rank, and the total weight.
    """
    tree, rank_weight = np.zeros(len(ranks) + 1), np.zeros(len(ranks) + 1)
    at_risk_weight = concordant = pair_weight = 0.0
    at_risk_count = 0
    for step in range(len(rows)):
        rank, weight = ranks[rows[step]], weights[rows[step]]
        if actions[step] != _COMPARE:
            weight *= actions[step]
            at_risk_count += actions[step] if weight != 0.0 else 0
            at_risk_weight += weight
            rank_weight[rank] += weight
            while rank < len(tree):
                tree[rank] += weight
                rank += rank & -rank
        elif at_risk_count:
            lower_weight = rank_weight[rank] / 2
            rank -= 1
            while rank > 0:
                lower_weight += tree[rank]
                rank -= rank & -rank
            if len(sums):
                sums[step, 0], sums[step, 1] = lower_weight, rank_weight[ranks[rows[step]]]
                sums[step, 2] = at_risk_weight
            concordant += weight * lower_weight
            pair_weight += weight * at_risk_weight
    return concordant / pair_weight
