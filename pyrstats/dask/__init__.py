"""Fitting tables larger than memory: Dask workers reduce blocks of rows to mergeable statistics.

A call runs `open_dataset` (which samples rows that contain every factor level), the model's own
validation on that sample, and `DaskDataset.reduce`. Dask is imported only for Dask input.
"""

from pyrstats.dask.dataset import DaskDataset, make_rows_required_error, open_dataset
from pyrstats.dask.lazy_results import attach_dataset, dispatch_lazily_on_dask
from pyrstats.dask.reduction import FoldStatistics, Reduction

__all__ = [
    "DaskDataset",
    "FoldStatistics",
    "Reduction",
    "attach_dataset",
    "dispatch_lazily_on_dask",
    "make_rows_required_error",
    "open_dataset",
]
