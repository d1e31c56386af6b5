"""A lower bound on the increase in RSS from removing any d terms of a model.

With coefficients b and inverse cross-products V, removing the columns D increases the RSS by
b_D' inv(V_DD) b_D. The bound of Furnival and Wilson (1974) is the largest increase that one column
of D causes alone. This one sums over the columns. For any vector u that is zero outside D,

    increase(D) >= 2 u'b - u'V u.

Put u_j = t_j s_j, with s_j = b_j / V_jj and t_j >= 0, and let M_jk = max(0, s_j s_k V_jk). As
2 t_j t_k <= t_j^2 + t_k^2, u'V u is at most the sum of t_j^2 M_jk over j in D and all k. The
best t_j then gives

    increase(D) >= sum over j in D of c_j,    c_j = (b_j s_j)^2 / sum_k M_jk.

So removing any d terms increases the RSS by at least the sum of the d smallest contributions c_j.
"""

import numpy as np

from pyrstats.runtime import kernel

# A bound within this factor of the threshold is a tie. Ties are pruned, because their number can be
# exponential.
TIE_FACTOR = 1 + 1e-12


@kernel(fast=True)
def compute_bound_contributions(
    inverse: np.ndarray, beta: np.ndarray, level: int, column_count: int, scratch: np.ndarray
) -> None:
    """Write the contributions c_j of `inverse[level]` and `beta[level]` to `scratch[1]`."""
    for j in range(column_count):
        scratch[0, j] = beta[level, j] / inverse[level, j, j]
    for j in range(column_count):
        step, doubled_sum = scratch[0, j], 1e-300
        for k in range(column_count):
            product = inverse[level, j, k] * scratch[0, k] * step
            doubled_sum += product + abs(product)
        scratch[1, j] = 2.0 * (beta[level, j] * step) ** 2 / doubled_sum


@kernel(fast=True)
def compute_min_increases(
    scratch: np.ndarray, column_count: int, min_increases: np.ndarray
) -> None:
    """Set `min_increases[d]` to the sum of the d smallest contributions in `scratch[1]`."""
    for d in range(column_count + 1):
        min_increases[d] = 0.0
    # A rank sort has no branches. Equal contributions leave entries unset, which max() fills.
    for j in range(column_count):
        contribution, rank = scratch[1, j], 1
        for k in range(column_count):
            rank += scratch[1, k] < contribution
        min_increases[rank] = contribution
    contribution = 0.0
    for d in range(1, column_count + 1):
        contribution = max(contribution, min_increases[d])
        min_increases[d] = min_increases[d - 1] + contribution
