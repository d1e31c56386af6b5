"""Synthetic data for the differential tests and the benchmark."""

from typing import Any

import numpy as np


def draw_correlated_columns(random: Any, n: int, p: int, correlation: float) -> np.ndarray:
    """Return C-ordered standard normal columns, each correlated with the previous one."""
    columns = random.standard_normal((p, n))
    for j in range(1, p):
        columns[j] = correlation * columns[j - 1] + np.sqrt(1 - correlation**2) * columns[j]
    return np.ascontiguousarray(columns.T)
