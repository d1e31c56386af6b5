"""Estimates of serial run time in seconds, by kind of work, for the `seconds` of `parallel_map`.

The rates are fixed, never measured. `RowBlocks.split` and the batches of pypls's cross-validation
depend on them, so a change of rate can change the order of sums and the last digits of results.
"""


def estimate_matmul(product_count: float) -> float:
    """Estimate `product_count` multiply-adds in large matrix products."""
    return product_count / 3e10


def estimate_block_matmul(product_count: float) -> float:
    """Estimate `product_count` multiply-adds in products of row blocks that are gathered first."""
    return product_count / 2e10


def estimate_factorization(product_count: float) -> float:
    """Estimate `product_count` multiply-adds in a QR, SVD or similar dense algorithm."""
    return product_count / 1e10


def estimate_matvec(product_count: float) -> float:
    """Estimate `product_count` multiply-adds in matrix-vector products."""
    return product_count / 2e9


def estimate_passes(entry_count: float, pass_count: float = 1) -> float:
    """Estimate `pass_count` elementwise passes over `entry_count` array entries."""
    return entry_count * pass_count / 1e9
