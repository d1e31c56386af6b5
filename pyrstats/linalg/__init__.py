"""Linear algebra shared by the models: moments, triangular factors and tie-breaking."""

from pyrstats.linalg.moments import (
    Moments,
    compute_fold_moments,
    compute_moments,
    compute_training_moments,
)
from pyrstats.linalg.qr import (
    compute_qr_factor,
    compute_triangular_factor,
    has_inexact_residuals,
    merge_factors,
    svd_starts_with_qr,
    try_cholesky,
)
from pyrstats.linalg.ties import find_first_minimum, is_at_most

__all__ = [
    "Moments",
    "compute_fold_moments",
    "compute_moments",
    "compute_qr_factor",
    "compute_training_moments",
    "compute_triangular_factor",
    "find_first_minimum",
    "has_inexact_residuals",
    "is_at_most",
    "merge_factors",
    "svd_starts_with_qr",
    "try_cholesky",
]
