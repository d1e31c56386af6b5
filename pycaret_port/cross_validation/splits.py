"""Draw folds, partitions and bootstrap samples with the same random numbers as caret."""

import math

import numpy as np

from pycaret_port.cross_validation.strata import stratify_rows
from pycaret_port.fitting.row_sets import RowSets, label_items
from pyrstats.formula import Response
from pyrstats.linalg.row_blocks import split_rows_by_code
from pyrstats.rng import sample_int
from pyrstats.validation import validate_bool, validate_integer


def complement_rows(rows: np.ndarray, row_count: int) -> np.ndarray:
    mask = np.ones(row_count, dtype=bool)
    mask[rows] = False
    return np.flatnonzero(mask)


def draw_fold_numbers(y: Response, k: int) -> np.ndarray:
    row_count = len(y.values)
    if k >= row_count:
        return np.arange(1, row_count + 1)
    folds = np.empty(row_count, dtype=np.intp)
    for rows in stratify_rows(y, min(max(row_count // k, 2), 5), by_label=True):
        quotient, remainder = divmod(len(rows), k)
        assignments = np.concatenate([np.tile(np.arange(k), quotient), sample_int(k, remainder)])
        folds[rows] = assignments[sample_int(len(rows), len(rows))] if quotient else assignments
    return folds + 1


def group_rows_by_fold(folds: np.ndarray) -> RowSets:
    return label_items("Fold", [rows for rows in split_rows_by_code(folds) if len(rows)])


def draw_repeated_folds(y: Response, k: int, times: int) -> RowSets:
    return {
        f"{fold}.{repeat}": rows
        for repeat in label_items("Rep", range(times))
        for fold, rows in group_rows_by_fold(draw_fold_numbers(y, k)).items()
    }


def draw_partitions(
    y: Response, times: int, fraction: float, break_count: int | None = None
) -> RowSets:
    if len(y.values) < 2:
        raise ValueError(f"{y.name} must have at least 2 values to be split; got {len(y.values)}")
    break_count = min(5, len(y.values)) if break_count is None else max(break_count, 2)
    groups = stratify_rows(y, break_count, by_label=False)

    def draw_rows(rows: np.ndarray) -> np.ndarray:
        return (
            rows[sample_int(len(rows), math.ceil(len(rows) * fraction))] if len(rows) > 1 else rows
        )

    samples = [np.sort(np.concatenate([draw_rows(rows) for rows in groups])) for _ in range(times)]
    return label_items("Resample", samples)


def draw_bootstrap_samples(row_count: int, times: int) -> RowSets:
    return label_items(
        "Resample", [np.sort(sample_int(row_count, row_count, True)) for _ in range(times)]
    )


def build_time_slices(
    row_count: int, window_size: int, horizon: int, is_fixed: bool, skip: int
) -> dict[str, RowSets]:
    """Return the "train" and "test" rows of each window; see `createTimeSlices`."""
    window_size = validate_integer("initialWindow", window_size, minimum=1)
    horizon = validate_integer("horizon", horizon, minimum=1)
    step = validate_integer("skip", skip, minimum=0) + 1
    if window_size + horizon > row_count:
        raise ValueError(
            f"initialWindow + horizon is {window_size + horizon}, but y has {row_count} rows"
        )
    rows, is_fixed = np.arange(row_count), validate_bool("fixedWindow", is_fixed)
    rows.flags.writeable = False  # The windows overlap in memory.
    ends = range(window_size, row_count - horizon + 1, step)
    labels = {end: f"{end:0{len(str(ends[-1]))}}" for end in ends}
    return {
        "train": {
            f"Training{labels[end]}": rows[(end - window_size) * is_fixed : end] for end in ends
        },
        "test": {f"Testing{labels[end]}": rows[end : end + horizon] for end in ends},
    }
