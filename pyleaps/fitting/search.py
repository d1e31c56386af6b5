"""Running a subset search, with R's errors and warnings about its result."""

import numpy as np

from pyleaps.fitting.arguments import get_term_names
from pyleaps.solver.problem import LeastSquares
from pyleaps.solver.search import CANDIDATE, FORCED_IN, SearchOptions, SearchResult, find_subsets
from pyrstats.formula import Design
from pyrstats.runtime import warn


def select_subsets(problem: LeastSquares, options: SearchOptions, design: Design) -> SearchResult:
    """Search the subsets of `problem`, and emit the warnings that R emits."""
    problem.validate_response()
    result = find_subsets(problem, options)
    if dependent_count := int((~result.independent).sum()):
        is_dependent = np.bincount(options.terms, result.independent) == 0
        if len(invalid_terms := np.flatnonzero(is_dependent & (options.roles == FORCED_IN))):
            name = get_term_names(design, options.by_term)[invalid_terms[0]]
            raise ValueError(f"{name!r} in force_in is constant or depends on the others forced in")
        if not result.max_size:
            raise ValueError("every candidate is constant or depends on the variables forced in")
        warn(f"{dependent_count}  linear dependencies found")
        if result.max_size < min(options.nvmax, int((options.roles <= CANDIDATE).sum())):
            warn(f"nvmax reduced to  {result.max_size}")
    if result.improved_sizes:
        sizes = ",".join(map(str, result.improved_sizes))
        warn(f"model with initial ({sizes}) variables was better, and is reported")
    return result
