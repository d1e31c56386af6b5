"""The sweep's oracles accept our tied and converged components, and reject other coefficients."""

import numpy as np
import pytest

from pypls import pcr, plsr
from tests.differential.sweep.oracles import solve_pcr, solve_pls


@pytest.mark.parametrize(("fit_function", "solve"), [(pcr, solve_pcr), (plsr, solve_pls)])
def test_components_of_balanced_factor_match_oracle(fit_function, solve):
    x = np.tile(np.eye(6)[:, 1:], (4, 1))
    y = np.random.default_rng(0).standard_normal(len(x))
    fit, solutions = fit_function(x, y, ncomp=5), solve(x, y, 5)
    assert sum(solution.is_degenerate for solution in solutions) == 3
    for ncomp, solution in enumerate(solutions, start=1):
        coefficients = np.asarray(fit.coef(ncomp))
        assert solution.contains(coefficients, 1e-10)
        assert not solution.contains(1.0001 * coefficients, 1e-10)
