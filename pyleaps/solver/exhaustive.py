"""The exhaustive least-squares search: select the tree algorithm for the columns, and run it."""

import functools
import math

import numpy as np

from pyleaps.solver.best_subsets import BestSubsets
from pyleaps.solver.candidates import Candidates
from pyleaps.solver.factor_tree import search_factor_tree
from pyleaps.solver.parallel_search import run_search, wrap_search_kernel
from pyleaps.solver.reflections import invert_triangle
from pyleaps.solver.stepwise import search_backward, search_forward
from pyleaps.solver.sweep_tree import search_sweep_tree
from pyleaps.solver.tasks import make_root_task

# The rounding error of sweeps is about 1e-16 times the maximum variance inflation factor.
_MAX_SWEEP_INFLATION = 1e6
_MAX_SWEEP_ENTRIES = 2e7


def search_exhaustively(
    candidates: Candidates, best_subsets: BestSubsets, min_size: int = 1
) -> None:
    """Add the optimal subsets of at least `min_size` terms to `best_subsets`."""
    term_count, max_size = candidates.term_count, best_subsets.max_size

    def add_greedy_subsets() -> None:
        search_forward(candidates, best_subsets, nested=False)
        search_backward(candidates, best_subsets, nested=True)

    if best_subsets.multipliers is not None:
        add_greedy_subsets()
    task = make_root_task(term_count, min_size, max_size)
    inflation = _compute_max_inflation(candidates, max_size)
    if inflation > _MAX_SWEEP_INFLATION:
        root = (candidates.factor, candidates.terms, candidates.tolerance)
        search = functools.partial(search_factor_tree, root)
        tree = wrap_search_kernel(search, best_subsets.nbest, float(candidates.factor.size))
        run_search(tree, task, best_subsets, add_greedy_subsets)
        return
    # The norm of the response is at most 1, so an RSS above `min_rss` has nine accurate digits.
    min_rss = 1e-7 * inflation
    search = functools.partial(search_sweep_tree, candidates.factor, min_rss)
    run_search(
        wrap_search_kernel(search, best_subsets.nbest, 0.5 * term_count**3),
        task,
        best_subsets,
        add_greedy_subsets,
    )
    best_subsets.replace_scores(candidates.compute_rss(best_subsets.masks))


def _compute_max_inflation(candidates: Candidates, max_size: int) -> float:
    """Return the maximum variance inflation factor, or inf if the sweep tree is not applicable."""
    term_count = candidates.term_count
    is_too_large = (max_size + 2) * term_count**2 > _MAX_SWEEP_ENTRIES
    if is_too_large or candidates.has_groups or not candidates.independent.all():
        return math.inf
    inverse = np.empty((term_count, term_count))
    invert_triangle(candidates.factor, 0, term_count, inverse)
    return float(np.einsum("ij,ij->i", inverse, inverse).max())
