"""Splitting the per-row arguments into aligned blocks, and running tasks on them."""

import contextlib
import functools
import itertools
import sys
import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
lazy import dask
lazy from dask.array.utils import meta_from_array
lazy from dask.dataframe.dispatch import concat

from pyrstats.dask.dask_internals import get_stored_lengths, is_partitioned_by_size
from pyrstats.dask.shuffles import find_shuffle_tasks
from pyrstats.runtime import get_thread_count, thread_budget
from pyrstats.validation import fill_masked, is_dask, resolve_indices

# The same rows of each argument, by argument name. The table or matrix is the first entry.
type Block = dict[str, Any]
_MERGE_FAN_IN = 16


def is_dask_array(collection: Any) -> bool:
    return not hasattr(type(collection), "map_partitions")


def _get_delayed_partitions(collection: Any, prunes_columns: bool = True) -> list[Any]:
    """Return the row partitions of `collection` as delayed objects.

    `prunes_columns` reads only the columns in use, but each projection then gets a separate
    shuffle.
    """
    if not is_dask_array(collection):
        prunes_columns = prunes_columns and not is_partitioned_by_size(collection)
        # Dask fails to prune some tables, such as a filter after `categorize`.
        with contextlib.suppress(ValueError):
            collection = collection.simplify() if prunes_columns else collection
        # Full optimization would fuse partitions, differently for each column projection.
        return list(collection.to_delayed(optimize_graph=False))
    if not isinstance(meta := meta_from_array(collection), np.ndarray):
        block_type = type(meta).__name__
        raise TypeError(f"a Dask array must contain NumPy blocks, not blocks of type {block_type}")
    row_chunked = collection.rechunk(dict.fromkeys(range(1, collection.ndim), -1))
    return list(row_chunked.to_delayed().ravel())


class AlignedBlocks:
    """The blocks of the Dask collection `table`, with the same rows of `row_arguments`."""

    def __init__(
        self, name: str, table: Any, row_arguments: Mapping[str, Any], n_jobs: int | None = None
    ) -> None:
        # Copies are cheap, and isolate the fit from later assignments to the caller's frames.
        self.name, self.table, self.n_jobs = name, table.copy(), n_jobs
        self.frames = {} if is_dask_array(table) else {name: self.table}
        self.partitions = {name: _get_delayed_partitions(table)}
        self.count = len(self.partitions[name])
        for key, argument in row_arguments.items():
            self.add(key, argument)

    def add(self, name: str, argument: Any) -> None:
        if find_shuffle_tasks(argument) != self.shuffle_tasks:
            raise ValueError(
                f"{name} and {self.name} may not have their rows in the same order, as Dask's "
                "merges, sorts and shuffles give another order each time; take both from one Dask "
                "DataFrame without converting them to arrays, or persist that DataFrame first"
            )
        if self.shuffle_tasks:
            self.partitions[self.name] = _get_delayed_partitions(self.table, prunes_columns=False)
            self.count = len(self.partitions[self.name])
        self.partitions[name] = (
            self._align_dask_argument(name, argument)
            if is_dask(argument)
            else self._split_in_memory_argument(name, argument)
        )
        if is_dask(argument) and not is_dask_array(argument):
            self.frames[name] = argument.copy()

    @functools.cached_property
    def shuffle_tasks(self) -> set[Hashable]:
        return find_shuffle_tasks(self.table)

    @functools.cached_property
    def lengths(self) -> list[int]:
        """The row count of each block. For an unshuffled frame, this reads only the index."""

        if not (is_dask_array(self.table) or self.shuffle_tasks):
            partitions = _get_delayed_partitions(
                self.table if self.table.ndim == 1 else self.table.iloc[:, :0]
            )
        elif not is_dask_array(self.table) or np.isnan(self.table.shape[0]):
            partitions = self.partitions[self.name]
        else:
            return list(self.table.chunks[0])
        return self.compute(map(dask.delayed(len), partitions))

    def estimate_lengths(self) -> list[int]:
        """Return `lengths`, from Parquet metadata if available. The caller must verify them."""
        has_metadata = not (is_dask_array(self.table) or self.shuffle_tasks)
        lengths = get_stored_lengths(self.table) if has_metadata else None
        return lengths if lengths and len(lengths) == self.count else self.lengths

    def _align_dask_argument(self, name: str, argument: Any) -> list[Any]:
        if is_dask_array(argument) and not np.isnan(argument.shape[0]):
            self._require_length(name, argument.shape[0])
            return _get_delayed_partitions(argument.rechunk({0: tuple(self.lengths)}))
        partitions = _get_delayed_partitions(argument, prunes_columns=not self.shuffle_tasks)
        if len(partitions) != self.count:
            raise ValueError(
                f"{name} has {len(partitions)} blocks of rows, but {self.name} has {self.count}; "
                "take both from the same Dask DataFrame, or partition them alike"
            )
        return partitions

    def _split_in_memory_argument(self, name: str, argument: Any) -> list[Any]:
        if name == "subset" and not _is_mask(argument):
            argument = self._convert_to_mask(argument)
        is_pandas = isinstance(argument, pd.Series | pd.DataFrame)
        values = argument.copy() if is_pandas else np.array(fill_masked(argument), ndmin=1)
        self._require_length(name, len(values))
        spans = itertools.pairwise(itertools.accumulate(self.lengths, initial=0))
        return [_take_rows(values, slice(*span)) for span in spans]

    def _convert_to_mask(self, subset: Any) -> np.ndarray:
        if isinstance(subset, pd.Index):
            raise TypeError("with Dask data, subset cannot contain row labels; pass a mask")
        mask = np.zeros(sum(self.lengths), dtype=bool)
        indices = resolve_indices("subset", subset, len(mask))
        if (np.diff(indices) <= 0).any():
            raise ValueError(
                "with Dask data, subset cannot reorder or repeat rows; sort the positions, "
                "and give repeats as weights"
            )
        mask[indices] = True
        return mask

    def _require_length(self, name: str, length: int) -> None:
        if length != (row_count := sum(self.lengths)):
            raise ValueError(f"{name} has {length} values, but {self.name} has {row_count} rows")

    def map(self, function: Callable[..., Any], *per_block: Sequence[Any]) -> list[Any]:
        """Return a delayed `function(block, *values)` for each block."""
        task = _make_delayed_call(_run_on_block, function)
        blocks = (
            {name: partitions[i] for name, partitions in self.partitions.items()}
            for i in range(self.count)
        )
        return list(map(task, range(self.count), blocks, *per_block, strict=True))

    def compute(self, tasks: Iterable[Any]) -> list[Any]:

        # The fold codes (a byte per row) must be in the graph, to survive the loss of a worker.
        config = {"distributed.admin.large-graph-warning-threshold": "1TB"}
        with (
            thread_budget(self.n_jobs),
            dask.config.set(config if "distributed" in sys.modules else {}),
        ):
            return list(dask.compute(*tasks, num_workers=get_thread_count()))

    def reduce(self, tasks: list[Any], merge: Callable[[list[Any]], Any]) -> Any:
        """Merge the results of `tasks` on the workers, in an order independent of scheduling."""
        task = _make_delayed_call(_run_single_threaded, merge)
        while len(tasks) > 1:
            tasks = [
                task(tasks[i : i + _MERGE_FAN_IN]) for i in range(0, len(tasks), _MERGE_FAN_IN)
            ]
        return self.compute(tasks)[0]


def _make_delayed_call(runner: Callable[..., Any], function: Any) -> Callable[..., Any]:
    """Return a factory of delayed calls, which the dashboard labels with `function`'s name."""

    name = getattr(function, "func", function).__name__.strip("_")
    call = dask.delayed(functools.partial(runner, function), pure=False)
    return lambda *arguments: call(*arguments, dask_key_name=f"{name}-{uuid.uuid4().hex}")


def _is_mask(argument: Any) -> bool:
    return pd.api.types.is_bool_dtype(
        argument if hasattr(argument, "dtype") else np.asarray(argument)
    )


def _run_single_threaded(function: Callable[..., Any], *arguments: Any) -> Any:
    with thread_budget(1), np.errstate(all="ignore"):
        return function(*arguments)


def _run_on_block(
    function: Callable[..., Any], block_index: int, block: Block, *values: Any
) -> Any:
    try:
        return _run_single_threaded(function, block, *values)
    except ValueError as error:
        if "position" not in str(error):
            raise
        raise ValueError(f"{error} (within block {block_index} of the Dask data)") from None


def count_block_rows(block: Block) -> int:
    return len(next(iter(block.values())))


def _take_rows(values: Any, rows: np.ndarray | slice) -> Any:
    return values.iloc[rows] if isinstance(values, pd.Series | pd.DataFrame) else values[rows]


def take_block_rows(block: Block, rows: np.ndarray | slice) -> Block:
    return {name: _take_rows(values, rows) for name, values in block.items()}


def concatenate_blocks(blocks: Sequence[Block]) -> Block:
    """Concatenate `blocks` into one block."""

    def concatenate_values(partitions: list[Any]) -> Any:
        if isinstance(partitions[0], np.ndarray):
            return np.concatenate(partitions)

        return concat(_unify_categories(partitions), uniform=True).reset_index(drop=True)

    return {name: concatenate_values([block[name] for block in blocks]) for name in blocks[0]}


def _unify_categories(partitions: list[Any]) -> list[Any]:
    """Give each categorical column the same categories in all `partitions`.

    Categories that differ are sorted, as by `astype("category")` on the full column. Dask's union
    is in order of appearance, which would make the reference level depend on the partitioning.
    """
    first = partitions[0]
    if first.ndim == 2:
        partitions = [partition.copy(deep=False) for partition in partitions]
        for index, dtype in enumerate(first.dtypes):
            if isinstance(dtype, pd.CategoricalDtype):
                columns = _unify_categories([partition.iloc[:, index] for partition in partitions])
                for partition, column in zip(partitions, columns, strict=True):
                    partition.isetitem(index, column.array)
        return partitions
    if not all(isinstance(column.dtype, pd.CategoricalDtype) for column in partitions):
        return partitions
    # A partition of only missing values has no categories, so it does not affect their order.
    nonempty = [column.cat.categories for column in partitions if len(column.cat.categories)]
    categories, *row_arguments = nonempty or [first.cat.categories]
    if not all(map(categories.equals, row_arguments)):
        categories = pd.Categorical(categories.append(row_arguments)).categories
    return [column.cat.set_categories(categories) for column in partitions]
