"""Bootstrap resamples in R's order of draws, and the empirical influence of each row.

The methods are those of Davison and Hinkley (1997), Bootstrap Methods and Their Application.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyrstats.rng import sample_int, sample_ints
from pyrstats.runtime import limit_blas

# The mass that the infinitesimal jackknife moves to a row, as a fraction of 1 / n.
_JACKKNIFE_STEP = 0.001


@dataclass(frozen=True, eq=False)
class Resampler:
    """A statistic of `data`, and the stratum code of each row."""

    data: Any
    statistic: Callable[..., Any]
    stype: str
    codes: np.ndarray

    @cached_property
    def stratum_sizes(self) -> np.ndarray:
        """The size of each row's stratum."""
        return np.bincount(self.codes)[self.codes]

    def draw_indices(self, replicate_count: int, is_permutation: bool) -> np.ndarray:
        """Return replicates x rows. R draws all replicates of a stratum before the next stratum."""
        n = len(self.codes)
        indices = np.empty((replicate_count, n), np.min_scalar_type(n))
        for rows in np.split(
            self.codes.argsort(kind="stable"), np.bincount(self.codes).cumsum()[:-1]
        ):
            size = len(rows)
            if size == 1:
                indices[:, rows] = rows
            elif is_permutation:
                indices[:, rows] = rows[sample_ints(size, size, replicate_count)]
            else:
                draws = sample_int(size, size * replicate_count, replace=True)
                indices[:, rows] = rows.astype(indices.dtype)[draws].reshape(size, -1).T
        return indices

    def evaluate_indices(self, indices: np.ndarray) -> Any:
        """Call the statistic with `indices`, or with their frequencies or weights."""
        if self.stype == "i":
            return self.statistic(self.data, indices.astype(np.intp))
        counts = np.bincount(indices, minlength=len(self.codes))
        return self.statistic(
            self.data, counts if self.stype == "f" else counts / self.stratum_sizes
        )

    def estimate_jackknife_influence(self, transform: Callable[[Any], float]) -> np.ndarray:
        """Return the influence of each row on `transform` of the statistic (section 2.7.2)."""
        rows = np.arange(len(self.codes))
        estimate = transform(self.evaluate_indices(rows))
        if self.stype != "w":
            deleted = [transform(self.evaluate_indices(np.delete(rows, row))) for row in rows]
            return (self.stratum_sizes - 1) * (estimate - np.array(deleted))
        step, influence = _JACKKNIFE_STEP / len(rows), np.empty(len(rows))
        for row in rows:
            weights = np.where(self.codes == self.codes[row], 1 - step, 1) / self.stratum_sizes
            weights[row] += step
            influence[row] = (transform(self.statistic(self.data, weights)) - estimate) / step
        return influence


@limit_blas
def estimate_regression_influence(
    indices: np.ndarray, codes: np.ndarray, replicates: np.ndarray
) -> np.ndarray:
    """Regress `replicates` on the resampled proportion of each row (section 2.7.4)."""
    n, sizes = len(codes), np.bincount(codes)
    proportions = np.array([np.bincount(row, minlength=n) for row in indices]) / sizes[codes]
    # The proportions of a stratum sum to 1, so its first row is the reference.
    columns = np.delete(np.arange(n), np.unique(codes, return_index=True)[1])
    design = np.column_stack([np.ones(len(indices)), proportions[:, columns]])
    influence = np.zeros(n)
    influence[columns] = np.linalg.lstsq(design, replicates)[0][1:]
    return influence - (np.bincount(codes, influence) / sizes)[codes]
