"""The reduction of blocks: moments by fold, and triangular factors if moments are imprecise."""

import functools
import itertools
import threading
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.dask.partition_reader import BlockReader, BlockVariables
from pyrstats.dask.partitions import Block, count_block_rows
from pyrstats.formula import Design, ModelData
from pyrstats.linalg import (
    Moments,
    compute_moments,
    compute_triangular_factor,
    has_inexact_residuals,
    merge_factors,
    try_cholesky,
)
from pyrstats.row_messages import describe_row

_MAX_FOLDS = 1_000
_BATCH_ENTRIES = 3_000_000


def validate_fold_count(count: int) -> None:
    if count > _MAX_FOLDS:
        raise ValueError(
            f"with Dask data there can be at most {_MAX_FOLDS:,} folds, as each stores separate "
            f"statistics; got {count:,}"
        )


@dataclass(frozen=True, eq=False)
class FoldStatistics:
    """The statistics of some rows of [x y], with any offset subtracted from y.

    `positive_count` is the number of positive weights, and `log_weight_sum` the sum of their
    logarithms. `factor` is the triangular factor of the centered cross-products, if requested.
    """

    moments: Moments
    positive_count: int
    log_weight_sum: float
    factor: np.ndarray | None = None

    @staticmethod
    def from_rows(
        x: np.ndarray, y: np.ndarray, weights: np.ndarray | None, with_factor: bool
    ) -> FoldStatistics:
        moments = compute_moments(x, y, weights)
        factor = compute_triangular_factor(x, y, weights, moments=moments) if with_factor else None
        if weights is None:
            return FoldStatistics(moments, len(y), 0.0, factor)
        logs = np.log(weights[weights > 0])
        return FoldStatistics(moments, len(logs), float(logs.sum()), factor)

    @staticmethod
    def merge(folds: Sequence[FoldStatistics]) -> FoldStatistics:
        """Merge `folds`, stacking their factors with the differences of their means.

        See Demmel et al. (2012).
        """
        if len(folds) == 1:
            return folds[0]
        total, factor = Moments.merge([fold.moments for fold in folds]), None
        if factors := [fold.factor for fold in folds if fold.factor is not None]:
            mean_differences = [
                ((m.origin - total.origin) + (m.offset - total.offset)) * m.total_weight**0.5
                for m in (fold.moments for fold in folds)
            ]
            factor = merge_factors([*factors, np.array(mean_differences)])
        positive_count = sum(fold.positive_count for fold in folds)
        log_weight_sum = sum(fold.log_weight_sum for fold in folds)
        return FoldStatistics(total, positive_count, log_weight_sum, factor)


@dataclass(frozen=True, eq=False)
class BlockSummary:
    """The statistics of some blocks, by fold label.

    `row_counts` has the selected rows of each block, `head` the first rows of x, and
    `omitted_count` the number of rows with an NA. `folds` is None if the row count of a block
    differs from the one for which the folds were drawn.
    """

    folds: dict[Any, FoldStatistics] | None
    row_counts: list[int]
    head: np.ndarray
    omitted_count: int = 0


def summarize_block(
    reader: BlockReader,
    design: Design,
    with_factor: bool,
    block: Block,
    codes: np.ndarray | None = None,
) -> BlockSummary:
    column_count = len(design.column_names)
    variables = reader.evaluate_with_design(block, design) if count_block_rows(block) else None
    row_count = 0 if variables is None else variables.selection.rows.count
    omitted_count = 0 if variables is None else variables.selection.omitted.count
    if codes is not None and len(codes) != row_count:
        return BlockSummary(None, [row_count], np.empty((0, column_count)))
    if variables is None or not row_count:
        return BlockSummary({}, [0], np.empty((0, column_count)), omitted_count)
    codes, labels = _encode_block_folds(block, variables, codes)
    batches_by_label: dict[Any, list[FoldStatistics]] = {}
    for data, ends in _iterate_batches(reader, design, variables, codes):
        for label, (start, end) in zip(labels, itertools.pairwise([0, *ends]), strict=False):
            if end > start:
                batch = _compute_fold_statistics(data, slice(start, end), with_factor)
                batches_by_label.setdefault(label, []).append(batch)
    head_rows = np.arange(min(max(column_count, 1), row_count))
    head = reader.build_model_data(variables, design, head_rows).x[:column_count]
    folds = {label: FoldStatistics.merge(batches) for label, batches in batches_by_label.items()}
    return BlockSummary(folds, [row_count], head, omitted_count)


def _iterate_batches(
    reader: BlockReader, design: Design, variables: BlockVariables, codes: np.ndarray
) -> Iterator[tuple[ModelData, np.ndarray]]:
    """Yield batches of rows sorted by fold, with the end index of each fold.

    Batches bound the size of the model matrix and reuse one buffer, since page faults cost Dask's
    workers more than copying does.
    """
    column_count, selected_indices = len(design.column_names), variables.selected_indices
    batch_size = max(_BATCH_ENTRIES // (column_count + 1), 4 * column_count)
    buffer = np.empty((column_count, min(batch_size, len(selected_indices))))
    for start in range(0, len(selected_indices), batch_size):
        batch_codes = codes[start : start + batch_size]
        rows = start + batch_codes.argsort(kind="stable")
        data = reader.build_model_data(variables, design, rows, buffer)
        yield data, np.bincount(batch_codes).cumsum()


def _encode_block_folds(
    block: Block, variables: BlockVariables, codes: np.ndarray | None
) -> tuple[np.ndarray, Sequence[Any]]:
    if "foldid" not in block:
        codes = np.zeros(variables.selection.rows.count, np.uint8) if codes is None else codes
        return codes, range(int(codes.max()) + 1)
    if np.ndim(block["foldid"]) != 1:
        raise ValueError("foldid needs one label for each row, in a single column")
    codes, labels = pd.factorize(np.asarray(block["foldid"])[variables.selected_indices])
    if (codes < 0).any():
        location = describe_row(codes.argmin(), variables.selection.rows)
        raise ValueError(f"foldid has NA at {location}; every row needs a fold")
    validate_fold_count(len(labels))
    return codes.astype(np.uint16), labels.tolist()


def _compute_fold_statistics(data: ModelData, rows: slice, with_factor: bool) -> FoldStatistics:
    y = data.response.values[rows]
    if data.offset is not None:
        y = (y.T - data.offset[rows].T).T
    weights = None if data.weights is None else data.weights[rows]
    statistics = FoldStatistics.from_rows(data.x[rows], y, weights, with_factor)
    if not statistics.moments.is_finite:
        data.require_finite()
    return statistics


def merge_summaries(summaries: list[BlockSummary]) -> BlockSummary:
    row_counts = [count for summary in summaries for count in summary.row_counts]
    head = np.vstack([summary.head for summary in summaries])[: summaries[0].head.shape[1]]
    if any(summary.folds is None for summary in summaries):
        return BlockSummary(None, row_counts, head)
    by_label: dict[Any, list[FoldStatistics]] = {}
    for summary in summaries:
        for label, statistics in (summary.folds or {}).items():
            by_label.setdefault(label, []).append(statistics)
    validate_fold_count(len(by_label))
    merged = {label: FoldStatistics.merge(folds) for label, folds in by_label.items()}
    omitted_count = sum(summary.omitted_count for summary in summaries)
    return BlockSummary(merged, row_counts, head, omitted_count)


class Reduction:
    """The statistics of a table for each fold, in the order of `labels`.

    `head` has the first rows of x. `refine` reads the table again to compute the triangular
    factors.
    """

    def __init__(self, summary: BlockSummary, refine: Callable[[], BlockSummary]) -> None:
        assert summary.folds is not None
        self.labels = sorted(summary.folds)
        self.folds = [summary.folds[label] for label in self.labels]
        self.total = FoldStatistics.merge(self.folds)
        self.head, self.row_counts = summary.head, summary.row_counts
        self.omitted_count = summary.omitted_count
        self._refine, self._lock = functools.cache(refine), threading.Lock()

    def compute_exact_folds(self) -> list[FoldStatistics]:
        """Return `folds` with their triangular factors. The first call reads the table."""
        with self._lock:
            summary = self._refine()
        if summary.folds is None or summary.row_counts != self.row_counts:
            raise ValueError("the Dask data gave other rows when it was read again; persist it")
        return [summary.folds[label] for label in self.labels]

    def compute_factor(
        self, folds: Sequence[int] | None = None, center: bool = True
    ) -> tuple[np.ndarray, Moments]:
        """Return the triangular factor of [x y] on `folds` (default: all), and their moments."""
        folds = range(len(self.folds)) if folds is None else folds
        moments = Moments.merge([self.folds[j].moments for j in folds])
        factor = try_cholesky(moments.cross_products)
        if factor is None or has_inexact_residuals(factor, self.head.shape[1]):
            exact_folds = self.compute_exact_folds()
            factor = FoldStatistics.merge([exact_folds[j] for j in folds]).factor
            assert factor is not None
        if not center:
            factor = merge_factors([factor, moments.total_weight**0.5 * moments.mean[None]])
        return factor, moments
