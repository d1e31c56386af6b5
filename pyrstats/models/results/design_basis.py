"""The design matrix of a fit in an orthonormal basis."""

import numpy as np

from pyrstats.models.results.model import Model
from pyrstats.runtime import limit_blas


@limit_blas
def compute_design_basis(fit: Model) -> np.ndarray:
    """Return X A, whose columns are orthonormal under the working weights of `fit`."""
    inverse, intercept_count = fit.solution.inverse, int(fit.columns.intercept)
    basis = fit.fitted_rows.x @ inverse[intercept_count:]
    basis += inverse[:intercept_count].sum(axis=0)
    return basis
