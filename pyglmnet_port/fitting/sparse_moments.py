"""The moments of [x y] for a sparse x with few columns."""

from typing import Any

import numpy as np
lazy from scipy import sparse

from pyrstats.linalg import Moments
from pyrstats.results.immutability import get_read_only_view
from pyrstats.runtime import kernel

_DENSITY_THRESHOLD = 0.99


def compute_sparse_moments(x: Any, y: np.ndarray, weights: np.ndarray) -> Moments:
    """Return the weighted moments of [x y], for `x` in compressed sparse rows.

    Implicit zeros keep a column's standard deviation comparable to its mean, so centering loses few
    digits. A column with almost none is first shifted by one of its values, as `y` is.
    """
    (n, p), total_weight, row = x.shape, float(weights.sum()), int(weights.argmax())
    stored_weight = np.bincount(x.indices, np.repeat(weights, np.diff(x.indptr)), p)
    origin = np.append(
        x[[row]].toarray()[0] * (stored_weight > _DENSITY_THRESHOLD * total_weight), y[row]
    )
    if origin[:p].any():
        x = x - sparse.csr_matrix(np.ones((n, 1))) @ sparse.csr_matrix(origin[:p])
    x = x.tocsr()
    x.sort_indices()
    dense = np.column_stack([y - y[row], np.ones(n)])
    weighted = dense * weights[:, None]
    products = np.zeros((len(origin) + 1, len(origin) + 1))
    arrays = x.data, x.indices.astype(np.uint32), x.indptr.astype(np.uint64), weights
    views = (get_read_only_view(np.ascontiguousarray(array)) for array in arrays)
    _add_lower_products(*views, products)
    with np.errstate(over="ignore", invalid="ignore"):
        products[p:, :p], products[p:, p:] = (x.T @ weighted).T, np.tril(dense.T @ weighted)
        products += np.tril(products, -1).T
        offset = products[-1, :-1] / (total_weight or 1.0)
        cross_products = products[:-1, :-1] - np.outer(offset, products[-1, :-1])
    return Moments(n, total_weight, origin, offset, cross_products)


@kernel
def _add_lower_products(
    values: np.ndarray,
    columns: np.ndarray,
    indptr: np.ndarray,
    weights: np.ndarray,
    products: np.ndarray,
) -> None:
    for i in range(len(weights)):
        for entry in range(indptr[i], indptr[i + 1]):
            weighted, sums = weights[i] * values[entry], products[columns[entry]]
            for other in range(indptr[i], entry + np.uint64(1)):
                sums[columns[other]] += weighted * values[other]
