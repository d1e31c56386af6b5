"""Build the resamples that a `TrainControl` specifies."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pycaret_port.cross_validation import splits
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.row_sets import RowSets
from pyrstats.formula import Response
from pyrstats.results import Serializable
from pyrstats.validation import resolve_indices


@dataclass(frozen=True, eq=False)
class Resample(Serializable, kind="pycaret_port.Resample"):
    """The training and test indices among `row_count` rows.

    None means the complement of the other set, so that leave-one-out needs only linear memory.
    """

    name: str
    row_count: int
    training_indices: np.ndarray | None = None
    test_indices: np.ndarray | None = None

    renamed_fields: ClassVar = {
        1: {"count": "row_count", "fitted": "training_indices", "held_out": "test_indices"}
    }

    def get_training_rows(self) -> np.ndarray:
        rows = self.training_indices
        return self._get_complement(self.test_indices) if rows is None else rows

    def get_test_rows(self) -> np.ndarray:
        rows = self.test_indices
        return self._get_complement(self.training_indices) if rows is None else rows

    def _get_complement(self, rows: np.ndarray | None) -> np.ndarray:
        if rows is None:
            return np.arange(self.row_count)
        return splits.complement_rows(rows, self.row_count)


def build_resamples(control: TrainControl, y: Response) -> list[Resample]:
    row_count = len(y.values)
    if control.index is not None:
        return _build_explicit_resamples(control.index, control.indexOut, row_count)
    if control.method == "none":
        return []
    if control.method == "timeslice":
        window = control.initialWindow or 0, control.horizon, control.fixedWindow, control.skip
        slices = splits.build_time_slices(row_count, *window)
        pairs = zip(slices["train"].items(), slices["test"].values(), strict=True)
        return [Resample(name, row_count, training, test) for (name, training), test in pairs]
    if control.method in ("boot", "boot632", "LGOCV"):
        training_rows = (
            splits.draw_partitions(y, control.number, control.p)
            if control.method == "LGOCV"
            else splits.draw_bootstrap_samples(row_count, control.number)
        )
        return [Resample(name, row_count, rows) for name, rows in training_rows.items()]
    if control.method == "repeatedcv":
        test_rows = splits.draw_repeated_folds(y, control.number, control.repeats or 1)
    else:
        k = row_count if control.method == "LOOCV" else control.number
        test_rows = splits.group_rows_by_fold(splits.draw_fold_numbers(y, k))
    return [Resample(name, row_count, test_indices=rows) for name, rows in test_rows.items()]


def _build_explicit_resamples(
    index: RowSets, index_out: RowSets | None, row_count: int
) -> list[Resample]:
    test_sets = [
        resolve_indices(f"indexOut[{name!r}]", rows, row_count)
        for name, rows in (index_out or {}).items()
    ]
    resamples = [
        Resample(
            name,
            row_count,
            resolve_indices(f"index[{name!r}]", rows, row_count),
            test_sets[i] if index_out else None,
        )
        for i, (name, rows) in enumerate(index.items())
    ]
    for resample in resamples:
        if not len(resample.get_test_rows()):
            raise ValueError(
                f"index[{resample.name!r}] contains every row, so none is left to test on; "
                "index lists the rows to fit, and indexOut those to hold out"
            )
    return resamples
