"""Assigning rows to folds."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.dask import DaskDataset, Reduction
from pyrstats.formula import Design, ModelData
from pyrstats.rng import sample_int
from pyrstats.row_messages import describe_row
from pyrstats.typing import RowValues
from pyrstats.validation import fill_masked, get_shared_index, reject_dask, validate_integer


def draw_folds(n: int, k: int) -> np.ndarray:
    """R's `sample(rep(1:k, length.out = n))`, as codes from 0."""
    return sample_int(n, n) % k


@dataclass(frozen=True, eq=False)
class FoldArguments:
    """The caller's `foldid`, or else `nfolds` random folds; either must give `min_count` folds.

    With `clips_nfolds`, more folds than rows mean leave-one-out instead of an error.
    """

    nfolds: int
    foldid: RowValues | None
    min_count: int
    clips_nfolds: bool = False

    def assign_rows(self, model: ModelData) -> tuple[np.ndarray, np.ndarray]:
        """Return the zero-based fold code of each row of `model`, and the label of each fold."""
        if self.foldid is None:
            codes = self._draw_codes(model.x.shape[0])
            return codes, np.arange(1, codes.max() + 2)
        codes, labels = _encode_foldid(self.foldid, model)
        self._validate_label_count(len(labels))
        return codes, labels

    def reduce_dataset(self, dataset: DaskDataset, design: Design) -> Reduction:
        """Reduce `dataset` to the statistics of each fold."""
        reduction = dataset.reduce(design, draw=self._draw_codes, foldid=self.foldid)
        self._validate_label_count(len(reduction.folds))
        return reduction

    def _draw_codes(self, n: int) -> np.ndarray:
        maximum = None if self.clips_nfolds else n
        fold_count = validate_integer(
            "nfolds", self.nfolds, minimum=self.min_count, maximum=maximum
        )
        if n < self.min_count:
            raise ValueError(f"cross-validation needs at least {self.min_count} rows; got {n}")
        return draw_folds(n, fold_count)

    def _validate_label_count(self, count: int) -> None:
        if count < self.min_count:
            raise ValueError(f"foldid must name at least {self.min_count} folds; got {count}")


def _encode_foldid(foldid: Any, model: ModelData) -> tuple[np.ndarray, np.ndarray]:
    """Return a fold code from 0 for each row of `model`, and the sorted fold labels.

    `foldid` has one label per row of `model`, or one per input row.
    """
    reject_dask("foldid", foldid)
    labels, n = np.asarray(fill_masked(foldid)), model.x.shape[0]
    if labels.shape == (model.input_row_count,):
        model.require_input_index(foldid=foldid)
        labels = model.selection.take_rows(labels)
    elif labels.shape != (n,):
        raise ValueError(f"foldid needs one label for each of {n} rows; got shape {labels.shape}")
    elif model.selection.input_index is not None:
        get_shared_index(data=pd.DataFrame(index=model.index), foldid=foldid)
    codes, fold_labels = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        location = describe_row(codes.argmin(), model.rows)
        raise ValueError(f"foldid has NA at {location}; every row needs a fold")
    return codes, fold_labels
