"""Assembly of model matrix columns from the values of variables."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
lazy from scipy import sparse

from pyrstats.formula.contrasts import Coding
from pyrstats.formula.data.values import Factor, Value
from pyrstats.formula.errors import FormulaError
from pyrstats.formula.limits import MAX_COLUMNS, MAX_MATRIX_BYTES, UNLIMITED_COLUMNS

# A variable's index and its coding, which is None for a numeric vector.
type CodedVariable = tuple[int, Coding | None]
type Layout = list[list[CodedVariable]]
_BLOCK_CACHE_MAX_ROWS = 5_000


def find_fully_coded_factors(
    terms: Sequence[Sequence[int]], factors: set[int], intercept: bool
) -> Iterator[tuple[int, int]]:
    """Yield the (term, factor) index pairs that are coded with an indicator for every level.

    Contrasts suffice if the term without the factor is empty or is contained in an earlier term
    (Chambers and Hastie, Statistical Models in S, 1992, section 2.4.1). Without an intercept, the
    first factor is fully coded to replace it.
    """
    terms_by_variable: dict[int, set[int]] = defaultdict(set)
    previous_terms: set[tuple[int, ...]] = {()}
    needs_intercept = not intercept
    has_interactions = bool(terms) and len(terms[-1]) > 1
    for index, term in enumerate(terms if factors else ()):
        for variable in term:
            if variable in factors:
                margin = tuple([other for other in term if other != variable])
                is_covered = margin in previous_terms or set.intersection(
                    *(terms_by_variable[i] for i in margin)
                )
                if needs_intercept or not is_covered:
                    yield index, variable
                needs_intercept = False
        if has_interactions:
            previous_terms.add(tuple(term))
            for variable in term:
                terms_by_variable[variable].add(index)


def count_term_columns(layout: Layout) -> list[int]:
    column_counts = [
        1 if term[0][1] is None and len(term) == 1 else _count_product_columns(term)
        for term in layout
    ]
    if sum(column_counts) > MAX_COLUMNS:
        raise FormulaError(
            f"the model matrix would have {sum(column_counts):,} columns and the limit is "
            f"{MAX_COLUMNS:,}; remove factors with many levels, or their interactions"
        )
    return column_counts


def _count_product_columns(coded_term: list[CodedVariable]) -> int:
    return math.prod([len(coding.suffixes) for _, coding in coded_term if coding is not None])


def validate_matrix_size(row_count: int, column_count: int) -> None:
    if column_count > UNLIMITED_COLUMNS and 8 * row_count * column_count > MAX_MATRIX_BYTES:
        reason = f"the limit is {MAX_MATRIX_BYTES // 2**30} GiB"
        raise _create_size_error(row_count, column_count, reason)


def _create_size_error(row_count: int, column_count: int, reason: str) -> FormulaError:
    size_gib = row_count * column_count / 2**27
    return FormulaError(
        f"a model matrix of {row_count:,} x {column_count:,} needs {size_gib:,.1f} GiB and "
        f"{reason}; use sparse=True, or remove factors with many levels"
    )


def build_column_names(layout: Layout, labels: Sequence[str]) -> list[str]:
    names: list[str] = []
    for coded_term in layout:
        if len(coded_term) == 1 and coded_term[0][1] is None:
            names.append(labels[coded_term[0][0]])
            continue
        product = [""]
        for index, (variable, coding) in enumerate(coded_term):
            label = (":" if index else "") + labels[variable]
            suffixes = [""] if coding is None else coding.suffixes
            product = [prefix + label + suffix for suffix in suffixes for prefix in product]
        names += product
    return names


def _build_dense_block(value: Value, coding: Coding | None) -> np.ndarray:
    """Return the columns of one variable, transposed."""
    if isinstance(value, np.ndarray):
        return value.astype(np.float64, copy=False)[None, :]
    if not isinstance(value, Factor):
        return value.values.T
    assert coding is not None
    codes = value.values
    if coding.matrix is None:
        block = codes == np.arange(coding.first_level, len(value.levels))[:, None]
    else:
        block = coding.matrix.T[:, codes]
    return np.where(codes < 0, np.nan, block) if np.count_nonzero(codes < 0) else block


def _write_product(blocks: list[np.ndarray], out: np.ndarray) -> None:
    """Write the interaction of `blocks` to `out`. As in R, the first block varies fastest."""
    product, last = blocks[0], blocks[-1]
    if len(blocks) == 1:
        out[:] = product
        return
    for block in blocks[1:-1]:
        product = (block[:, None] * product).reshape(len(block) * len(product), out.shape[1])
    np.multiply(last[:, None], product, out=out.reshape(len(last), len(product), out.shape[1]))


def build_dense_matrix(
    layout: Layout,
    column_counts: list[int],
    get_value: Callable[[int], Value],
    row_count: int,
    with_intercept: bool,
) -> np.ndarray:
    validate_matrix_size(row_count, sum(column_counts))
    try:
        columns = np.empty((with_intercept + sum(column_counts), row_count))
    except MemoryError:
        raise _create_size_error(row_count, sum(column_counts), "the allocation failed") from None
    start = int(with_intercept)
    columns[:start] = 1
    # With few rows, rebuilding a block for every term that uses it would dominate the run time.
    block_cache: dict[int, np.ndarray] = {}
    for coded_term, column_count in zip(layout, column_counts, strict=True):
        if row_count > _BLOCK_CACHE_MAX_ROWS or len(coded_term) == 1:
            block_cache.clear()
        for coded_variable in coded_term:
            if id(coded_variable) not in block_cache:
                variable, coding = coded_variable
                block_cache[id(coded_variable)] = _build_dense_block(get_value(variable), coding)
        blocks = [block_cache[id(coded_variable)] for coded_variable in coded_term]
        _write_product(blocks, columns[start : start + column_count])
        start += column_count
    return columns.T


def _build_sparse_block(value: Value, coding: Coding | None) -> Any:
    if not isinstance(value, Factor):
        return sparse.csr_matrix(_build_dense_block(value, coding).T)
    assert coding is not None
    level_count, column_count, level_rows = len(value.levels), len(coding.suffixes), coding.matrix
    if level_rows is None:
        level_rows = sparse.eye(level_count, column_count, -coding.first_level)
    # The code -1 selects this last row; one NaN propagates to any result computed from the row.
    missing_row = sparse.csr_matrix(([np.nan], ([0], [0])), shape=(1, column_count))
    return sparse.vstack([sparse.csr_matrix(level_rows), missing_row], format="csr")[value.values]


def _multiply_rowwise(first: Any, second: Any) -> Any:
    """Return the Kronecker product of each row of `second` with the same row of `first`."""
    first_counts, second_counts = np.diff(first.indptr).astype(np.int64), np.diff(second.indptr)
    starts = np.concatenate([[0], np.cumsum(first_counts * second_counts)])
    row = np.repeat(np.arange(first.shape[0]), np.diff(starts))
    outer, inner = np.divmod(np.arange(starts[-1]) - starts[row], first_counts[row])
    inner, outer = inner + first.indptr[row], outer + second.indptr[row]
    columns = second.indices[outer].astype(np.int64) * first.shape[1] + first.indices[inner]
    shape = (first.shape[0], first.shape[1] * second.shape[1])
    return sparse.csr_matrix((first.data[inner] * second.data[outer], columns, starts), shape=shape)


def build_sparse_matrix(
    layout: Layout, get_value: Callable[[int], Value], row_count: int, with_intercept: bool
) -> Any:
    blocks = [sparse.csc_matrix(np.ones((row_count, int(with_intercept))))]
    for (variable, coding), *remaining in layout:
        if coding is not None and not coding.suffixes:
            continue  # The main effect of strata has no columns.
        product = _build_sparse_block(get_value(variable), coding)
        for variable, coding in remaining:
            product = _multiply_rowwise(product, _build_sparse_block(get_value(variable), coding))
        blocks.append(product.tocsc())
    return sparse.hstack(blocks, format="csc")
