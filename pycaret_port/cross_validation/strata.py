"""Stratify rows by outcome, with the strata in caret's order."""

from itertools import pairwise

import numpy as np

from pyrstats.formula import Response
from pyrstats.formula.data.collation import get_collation_key
from pyrstats.linalg.row_blocks import split_rows_by_code

_LABEL_DIGITS = range(3, 13)


def stratify_rows(y: Response, break_count: int, *, by_label: bool) -> list[np.ndarray]:
    """Return the rows of each non-empty class or quantile bin, sorted as text if `by_label`."""
    if y.levels is None:
        edges = np.unique(_compute_quantiles(y.values, break_count))
        codes, labels = np.searchsorted(edges[1:-1], y.values), _format_bin_labels(edges)
    else:
        codes, labels = y.codes, y.levels
    groups = split_rows_by_code(codes, len(labels))
    order = list(range(len(labels)))
    if by_label:
        order.sort(key=lambda code: get_collation_key(labels[code]))
    return [groups[code] for code in order if len(groups[code])]


def _compute_quantiles(values: np.ndarray, count: int) -> np.ndarray:
    """Return type 7 quantiles with R's rounding, which decides the bin of a value on an edge."""
    sorted_values = np.sort(values)
    ranks = 1 + (len(values) - 1) * np.linspace(0, 1, count)
    lower = sorted_values[np.floor(ranks).astype(np.intp) - 1]
    upper = sorted_values[np.ceil(ranks).astype(np.intp) - 1]
    fraction = ranks % 1
    return np.where(lower == upper, lower, (1 - fraction) * lower + fraction * upper)


def _format_bin_labels(edges: np.ndarray) -> list[str]:
    """Return the labels of R's `cut`. A constant outcome has one edge and one bin."""
    for digits in _LABEL_DIGITS:
        texts = [f"{edge + 0.0:.{digits}g}" for edge in edges]
        if len(set(texts)) == len(texts):
            labels = [f"({low},{high}]" for low, high in pairwise(texts)] or ["("]
            return ["[" + labels[0][1:], *labels[1:]]
    return [f"Range_{number}" for number in range(1, len(edges))]
