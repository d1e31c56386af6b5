"""The residual sums of squares along a stepwise path through all terms."""

from dataclasses import replace

import numpy as np

from pyleaps.solver.problem import LeastSquares
from pyleaps.solver.search import FORCED_IN, FORCED_OUT, SearchOptions, find_subsets


def compute_rss_path(problem: LeastSquares, options: SearchOptions) -> np.ndarray:
    """Return the RSS for 0 to all terms: those forced in, the candidates, then those forced out.

    The candidates are ordered by backward selection if that is `options.method`, else by forward.
    """
    roles = options.roles
    method = "backward" if options.method == "backward" else "forward"
    path = find_subsets(
        problem,
        replace(options, method=method, nvmax=len(roles), nbest=1, nested=True, criterion=None),
    )
    values = np.full(len(roles) + 1, problem.null_rss)
    values[path.masks.sum(axis=1)] = path.rss * problem.null_rss
    order = np.argsort(roles, kind="stable")
    forced_sizes = np.flatnonzero(np.isin(roles[order], (FORCED_IN, FORCED_OUT))) + 1
    masks = np.argsort(order) < forced_sizes[:, None]
    values[forced_sizes] = problem.fit(masks.take(options.terms, axis=1))[1]
    # The path omits dependent terms, which leave the RSS unchanged.
    return np.minimum.accumulate(values)
