"""Newton's method for the Cox partial likelihood (Therneau and Grambsch 2000, chapters 3 and 7)."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from pyrstats.models.solver.hazards import RiskSets, sum_hazards
from pyrstats.models.solver.risk_sets import (
    RiskSetIndex,
    build_risk_sets,
    compute_logliks,
    list_event_terms,
)
from pyrstats.runtime import kernel


@dataclass(frozen=True, eq=False)
class CoxProblem:
    """`columns` has a row per predictor, centered in each stratum and divided by `scales`."""

    columns: np.ndarray
    scales: np.ndarray
    index: RiskSetIndex
    weights: np.ndarray
    offset: np.ndarray | float
    ties: str
    control: dict[str, Any]

    def with_columns(self, indices: np.ndarray) -> CoxProblem:
        return replace(self, columns=self.columns[indices], scales=self.scales[indices])


class CoxIterate(NamedTuple):
    """The log partial likelihood and its derivatives at the scaled coefficients `beta`.

    `factor` is the Cholesky factor of the information, with a row per independent column.
    `expected` is each row's weighted expected event count, and `means` has the mean of each column
    in each event's risk set.
    """

    beta: np.ndarray
    loglik: float
    gradient: np.ndarray
    independent_mask: np.ndarray
    factor: np.ndarray
    step: np.ndarray
    expected: np.ndarray
    means: np.ndarray


class CoxIterations(NamedTuple):
    initial: CoxIterate
    final: CoxIterate
    iteration_count: int
    converged: bool


@kernel(fast=True, _nrt=False)
def _fill_means(
    risk_sets: RiskSets, columns: np.ndarray, sums: np.ndarray, means: np.ndarray
) -> None:
    """Fill `means` (columns x event terms) with risk-weighted means. `sums` is a buffer."""
    slot_count = len(risk_sets.risk_sum)
    for j in range(len(columns)):
        for slot in range(slot_count):
            sums[0, slot] = sums[1, slot] = 0.0
        for i in range(len(risk_sets.risk)):
            value = risk_sets.risk[i] * columns[j, i]
            sums[0, risk_sets.exit_slot[i]] += value
            sums[1, risk_sets.exit_slot[i]] += value if risk_sets.events[i] > 0.0 else 0.0
            if risk_sets.has_late_entry:
                sums[0, risk_sets.entry_slot[i]] -= value
        total, term = 0.0, means.shape[1]
        for slot in range(slot_count - 1, -1, -1):
            if risk_sets.is_first_slot[slot]:
                total = 0.0
                continue
            total += sums[0, slot]
            for tie_rank in range(risk_sets.tie_count[slot] - 1, -1, -1):
                fraction = tie_rank / risk_sets.tie_count[slot]
                risk_sum = risk_sets.risk_sum[slot] - fraction * risk_sets.event_risk_sum[slot]
                term -= 1
                means[j, term] = (total - fraction * sums[1, slot]) / risk_sum


@kernel(fast=True, _nrt=False)
def _fill_expected(risk_sets: RiskSets, hazard_sums: np.ndarray, expected: np.ndarray) -> None:
    sum_hazards(risk_sets, hazard_sums, False)
    for i in range(len(expected)):
        exit_slot = risk_sets.exit_slot[i]
        hazard = hazard_sums[0, exit_slot] - hazard_sums[0, risk_sets.entry_slot[i]]
        tie_hazard = hazard_sums[2, exit_slot] if risk_sets.events[i] > 0.0 else 0.0
        expected[i] = risk_sets.risk[i] * (hazard - tie_hazard)


def _factorize_information(
    information: np.ndarray, threshold: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mask of the pivots above `threshold`, and their rows of the Cholesky factor."""
    factor = np.zeros_like(information)
    for j in range(len(factor)):
        row = information[j, j:] - factor[:j, j] @ factor[:j, j:]
        if row[0] > threshold:
            factor[j, j:] = row / np.sqrt(row[0])
    mask = factor.diagonal() > 0
    return mask, factor[mask]


class PartialLikelihood:
    """The objective of `problem`. It owns its buffers, so each thread needs its own instance."""

    def __init__(self, problem: CoxProblem) -> None:
        self.problem = problem
        self.risk_sets = sets = build_risk_sets(problem.index, problem.weights, problem.ties)
        self.slots, self.fractions = list_event_terms(sets)
        self.term_weights = (sets.event_weight / sets.tie_count)[self.slots]
        self.buffer = np.empty((4, len(sets.risk_sum)))

    def evaluate(self, beta: np.ndarray) -> CoxIterate:
        sets, columns = self.risk_sets, self.problem.columns
        loglik = float(compute_logliks(sets, (beta @ columns + self.problem.offset)[None])[0])
        expected, means = np.empty(len(sets.risk)), np.empty((len(columns), len(self.slots)))
        _fill_expected(sets, self.buffer, expected)
        _fill_means(sets, columns, self.buffer, means)
        gradient = columns @ (sets.events - expected)
        squares = (columns * expected) @ columns.T
        information = squares - (means * self.term_weights) @ means.T
        # The rounding error of the information is relative to `squares`. A column that is constant
        # in each stratum is itself rounding error.
        tolerance = self.problem.control["toler_chol"]
        magnitude = squares.diagonal().max(initial=tolerance * self.term_weights.sum())
        mask, factor = _factorize_information(information, tolerance * magnitude)
        step = np.zeros(len(beta))
        step[mask] = np.linalg.solve(information[mask][:, mask], gradient[mask])
        return CoxIterate(beta, loglik, gradient, mask, factor, step, expected, means)

    def compute_score_residuals(self, beta: np.ndarray) -> np.ndarray:
        """Return each row's weighted contribution to the gradient at `beta`, as columns x rows."""
        iterate, sets, slots = self.evaluate(beta), self.risk_sets, self.slots
        risk_sums = sets.risk_sum[slots] - self.fractions * sets.event_risk_sum[slots]
        hazards, event_risk = self.term_weights / risk_sums, sets.risk * (sets.events > 0)
        residuals = self.problem.columns * (sets.events - iterate.expected)
        for residual, means in zip(residuals, iterate.means, strict=True):
            totals, increments, tie_increments = (
                np.bincount(slots, values, len(sets.risk_sum))
                for values in (means, means * hazards, means * hazards * self.fractions)
            )
            cumulative = increments.cumsum()
            residual += sets.risk * (cumulative[sets.exit_slot] - cumulative[sets.entry_slot])
            residual -= event_risk * tie_increments[sets.exit_slot]
            residual -= sets.events * (totals / sets.tie_count)[sets.exit_slot]
        return residuals


def fit_cox(problem: CoxProblem, init: np.ndarray | None = None) -> CoxIterations:
    """Maximize the partial likelihood from `init`, shortening any step that decreases it."""
    objective, control = PartialLikelihood(problem), problem.control
    beta = np.zeros(len(problem.scales)) if init is None else init * problem.scales
    with np.errstate(all="ignore"):
        initial = best = objective.evaluate(beta)
        if not control["iter_max"] or not len(beta):
            return CoxIterations(initial, initial, 0, True)
        step, failure_count = best.step, 0
        for iteration in range(1, control["iter_max"] + 1):
            candidate = objective.evaluate(best.beta + step)
            is_finite = np.isfinite(candidate.loglik) and np.isfinite(candidate.gradient).all()
            if is_finite and abs(candidate.loglik - best.loglik) <= control["eps"] * abs(
                candidate.loglik
            ):
                return CoxIterations(initial, candidate, iteration, True)
            if is_finite and candidate.loglik >= best.loglik:
                best, step, failure_count = candidate, candidate.step, 0
            else:
                failure_count += 1
                step = step / (failure_count + 1)
    return CoxIterations(initial, best, control["iter_max"] + 1, False)


def find_infinite_coefficients(problem: CoxProblem, fit: CoxIterations) -> np.ndarray:
    """Return the indices of the columns whose step stays large, or whose information vanished."""
    final, control = fit.final, problem.control
    threshold = np.maximum(control["eps"], control["toler_inf"] * np.abs(final.beta))
    has_vanished = fit.initial.independent_mask & ~final.independent_mask
    return np.flatnonzero((np.abs(final.step) > threshold) | has_vanished)
