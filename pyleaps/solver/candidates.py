"""The input of every search method: the free columns, with the forced ones projected out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pyleaps.solver.gains import compute_addition_gains
from pyleaps.solver.reflections import fit_subsets, reflect_column, sum_squares_below


@dataclass(frozen=True, eq=False)
class Candidates:
    """A factor in echelon form, with each column's term, tolerance and independence.

    The columns of a term are adjacent. Terms without an independent column come last.
    """

    factor: np.ndarray
    terms: np.ndarray
    tolerance: np.ndarray
    independent: np.ndarray

    @property
    def term_count(self) -> int:
        return int(self.terms[-1]) + 1

    @property
    def has_groups(self) -> bool:
        return self.term_count < len(self.terms)

    @cached_property
    def starts(self) -> list[int]:
        """The index of the first column of each term, followed by the number of columns."""
        return list(np.searchsorted(self.terms, np.arange(self.term_count + 1)).tolist())

    def compute_rss(self, masks: np.ndarray) -> np.ndarray:
        """Fit the subset of terms in each row of `masks`, and return its RSS."""
        columns = masks.take(self.terms, axis=1)
        return fit_subsets(self.factor, self.tolerance, columns, np.empty(columns.shape))

    def compute_initial_rss(self, max_size: int) -> np.ndarray:
        """Return the RSS of the first 1, 2, ... `max_size` terms."""
        ranks = np.cumsum(self.independent)[np.array(self.starts[1 : max_size + 1]) - 1]
        return sum_trailing_squares(self.factor[:, -1])[ranks]


class Projection:
    """A working copy of the factor, from which the terms of a model have been projected out."""

    def __init__(self, candidates: Candidates) -> None:
        self.candidates = candidates
        self.work = candidates.factor.copy()
        self.model: list[int] = []
        self._ranks = [0]
        self._is_in_model = np.zeros(candidates.term_count, dtype=bool)
        self._scratch = np.empty(self.work.shape[1])

    @property
    def rank(self) -> int:
        return self._ranks[-1]

    def add(self, term: int) -> None:
        """Append `term` to the model, and project out its independent columns."""
        starts, tolerance, rank = self.candidates.starts, self.candidates.tolerance, self.rank
        for column in range(starts[term], starts[term + 1]):
            if sum_squares_below(self.work, rank, column) > tolerance[column] ** 2:
                reflect_column(self.work, rank, column, 0, self._scratch)
                rank += 1
        self.model.append(term)
        self._is_in_model[term] = True
        self._ranks.append(rank)

    def remove(self, term: int) -> None:
        """Remove `term`. The later terms stay nearly triangular, so adding them again is cheap."""
        index = self.model.index(term)
        later_terms = self.model[index + 1 :]
        del self.model[index:], self._ranks[index + 1 :]
        self._is_in_model[term] = False
        for later_term in later_terms:
            self.add(later_term)

    def evaluate_additions(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the gain from adding each term (-inf if in the model), and the resulting RSS."""
        candidates = self.candidates
        gains, rss = np.empty((2, candidates.term_count))
        compute_addition_gains(
            self.work, self.rank, candidates.terms, candidates.tolerance, gains, rss
        )
        gains[self._is_in_model] = -np.inf
        return gains, rss


def sum_trailing_squares(effects: np.ndarray) -> np.ndarray:
    """Return the sum of squares of `effects[i:]` for each i from 0 to `len(effects)`."""
    sums = np.zeros(len(effects) + 1)
    np.square(effects, out=sums[:-1])
    return sums[::-1].cumsum()[::-1]


def build_prefix_masks(order: list[int] | np.ndarray, term_count: int) -> np.ndarray:
    """Return the first 1, 2, ... terms of `order` as masks over `term_count` terms."""
    masks = np.zeros((len(order), term_count), dtype=bool)
    masks[:, order] = np.tri(len(order), dtype=bool)
    return masks
