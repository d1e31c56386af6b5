"""Per-row results as Dask collections: each block runs the in-memory method."""

import annotationlib
import functools
import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
import pandas as pd
lazy import dask
lazy import dask.array as da
lazy import dask.dataframe as dd
lazy from dask.dataframe.utils import make_meta

from pyrstats.dask.dask_internals import is_partitioned_by_size
from pyrstats.dask.dataset import DaskDataset
from pyrstats.dask.partition_reader import BlockReader
from pyrstats.dask.partitions import AlignedBlocks, Block, count_block_rows, is_dask_array
from pyrstats.formula import Design, ModelData
from pyrstats.runtime import thread_budget
from pyrstats.validation import is_dask

_NEW_DATA_ARGUMENTS = ("newdata", "newx")
_PLACEHOLDER_COLUMN = "(pyrstats)"
_ROW_ARGUMENTS = ("offset", "newoffset", "weights", "pred_var")


@dataclass(frozen=True, eq=False)
class _TrainingSource:
    dataset: DaskDataset
    design: Design
    attach_rows: Callable[[Any, ModelData], Any]


def attach_dataset[Fit](
    fit: Fit, dataset: DaskDataset, design: Design, attach_rows: Callable[[Fit, ModelData], Fit]
) -> Fit:
    """Attach `dataset` to `fit`, so that per-row results can be computed lazily.

    `attach_rows` returns a copy of the fit that contains one block of rows. The attribute is not a
    dataclass field, so it is not saved.
    """
    vars(fit)["_dask_rows"] = _TrainingSource(dataset, design, attach_rows)
    return fit


def dispatch_lazily_on_dask[Method: Callable[..., Any]](method: Method) -> Method:
    """Make a per-row method lazy if the new rows or the training rows are Dask data."""
    signature = inspect.signature(method, annotation_format=annotationlib.Format.STRING)

    @functools.wraps(method)
    def dispatch(fit: Any, *args: Any, **kwargs: Any) -> Any:
        source = vars(fit).get("_dask_rows")
        if source is None and not any(map(is_dask, (*args, *kwargs.values()))):
            return method(fit, *args, **kwargs)
        arguments = dict(signature.bind(fit, *args, **kwargs).arguments)
        del arguments["self"]
        arguments |= arguments.pop("data", {})
        passed_names = (name for name in _NEW_DATA_ARGUMENTS if arguments.get(name) is not None)
        data_name = next(passed_names, None)
        if data_name is None and source is not None:
            return _map_training_rows(replace(fit), method.__name__, arguments, source)
        if data_name is not None and is_dask(arguments[data_name]):
            return _map_new_rows(replace(fit), method.__name__, arguments, data_name)
        return method(fit, *args, **kwargs)

    return cast(Method, dispatch)


def _call_method(fit: Any, name: str, arguments: dict[str, Any]) -> pd.Series | pd.DataFrame:
    """Return the result of method `name` as a plain pandas object, which Dask can concatenate."""
    member = getattr(type(fit), name)
    value = getattr(fit, name) if isinstance(member, property) else member(fit, **arguments)
    if isinstance(value, pd.Series):
        return pd.Series(value)
    if isinstance(value, pd.DataFrame) and arguments.get("type") not in ("coefficients", "nonzero"):
        return pd.DataFrame(value)
    raise TypeError(
        f"on Dask data, {name} must give one table with a value per row, but these arguments "
        "request another result; use interval= in place of se_fit=, and one gamma at a time"
    )


def _map_new_rows(fit: Any, name: str, arguments: dict[str, Any], data_name: str) -> Any:
    if arguments.get("exact"):
        raise ValueError("exact=True would refit for each block of Dask data; fit with lambda_=")
    table = arguments.pop(data_name)
    row_arguments = {
        k: arguments.pop(k) for k in _ROW_ARGUMENTS if getattr(arguments.get(k), "ndim", 0)
    }
    blocks = AlignedBlocks(data_name, table, row_arguments)
    empty = (
        np.empty((0, *table.shape[1:]), table.dtype) if is_dask_array(table) else make_meta(table)
    )
    empty_arguments = {
        key: np.empty((0, *item.shape[1:]) if is_dask_array(item) else 0)
        for key, item in row_arguments.items()
    }
    meta = _call_method(fit, name, {**arguments, **empty_arguments, data_name: empty})
    if not is_dask_array(table):
        meta.index = make_meta(table).index
    evaluate = functools.partial(_evaluate_new_block, fit, name, arguments, meta)
    lengths = table.chunks[0] if is_dask_array(table) else ()
    return _build_collection(blocks, evaluate, meta, lengths)


def _evaluate_new_block(
    fit: Any, name: str, arguments: dict[str, Any], meta: Any, block: Block
) -> Any:
    if not count_block_rows(block):
        return meta
    value, table = _call_method(fit, name, arguments | block), next(iter(block.values()))
    return value if isinstance(table, np.ndarray) else value.set_axis(table.index)


def _map_training_rows(
    fit: Any, name: str, arguments: dict[str, Any], source: _TrainingSource
) -> Any:
    dataset, reader = source.dataset, source.dataset.reader
    evaluate = functools.partial(
        _evaluate_training_block, fit, name, arguments, reader, source.design, source.attach_rows
    )
    meta = evaluate(None, dataset.sample_block).iloc[:0]
    template = dataset.blocks.table
    if not is_dask_array(template):
        meta.index = make_meta(template).index
    is_padded = reader.na_action == "na.exclude"
    lengths = [np.nan] * dataset.blocks.count if is_padded else dataset.row_counts
    return _build_collection(dataset.blocks, functools.partial(evaluate, meta), meta, lengths or ())


def _evaluate_training_block(
    fit: Any,
    name: str,
    arguments: dict[str, Any],
    reader: BlockReader,
    design: Design,
    attach_rows: Callable[[Any, ModelData], Any],
    meta: Any,
    block: Block,
) -> Any:
    if not count_block_rows(block):
        return meta
    variables = reader.evaluate_with_design(block, design)
    if variables.selection.rows.count:
        block_fit = attach_rows(fit, reader.build_model_data(variables, design))
        return _call_method(block_fit, name, arguments)
    omitted_rows = variables.selection.omitted.restore_rows(np.empty(0))[1]
    return meta.reindex(range(omitted_rows.count)).set_axis(omitted_rows.index)


def _build_collection(
    blocks: AlignedBlocks, function: Callable[[Block], Any], meta: Any, lengths: Sequence[float]
) -> Any:
    """Map `function` over `blocks`, as a Dask array, or a Series or DataFrame for a table."""
    table, frames_by_name = blocks.table, {k: v for k, v in blocks.frames.items() if k != "foldid"}
    if is_dask_array(table):
        empty, values = meta.to_numpy(), map(dask.delayed(np.asarray), blocks.map(function))
        pairs = zip(values, lengths, strict=True)
        return da.concatenate(
            [da.from_delayed(p, (n, *empty.shape[1:]), meta=empty) for p, n in pairs]
        )

    if frames_by_name.keys() >= blocks.partitions.keys() - {"foldid"}:
        # Only map_partitions tells Dask that the result is aligned with the table, for any index.
        evaluate = functools.partial(_run_on_partitions, function, list(frames_by_name))
        map_options = {"enforce_metadata": False, "align_dataframes": False}
        needs_all_columns = blocks.shuffle_tasks or is_partitioned_by_size(table)
        frames = list(frames_by_name.values())
        frames = list(map(_prevent_column_projection, frames)) if needs_all_columns else frames
        return dd.map_partitions(evaluate, *frames, meta=meta, **map_options)
    divisions = table.divisions if table.known_divisions else None
    # Class labels must keep their types.
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_delayed(blocks.map(function), meta, divisions=divisions, verify_meta=False)


def _prevent_column_projection(frame: Any) -> Any:
    """Add a placeholder column, so that Dask keeps all columns of `frame` together.

    Dask cannot infer which columns `map_partitions` reads, so in `table.y - result` it would
    shuffle y separately, into another order. It does infer that `assign` keeps all columns.
    """
    return frame.assign(**{_PLACEHOLDER_COLUMN: 0}) if frame.ndim == 2 else frame


def _run_on_partitions(function: Callable[[Block], Any], names: list[str], *partitions: Any) -> Any:
    block = dict(zip(names, partitions, strict=True))
    for name, partition in block.items():
        if _PLACEHOLDER_COLUMN in getattr(partition, "columns", ()):
            block[name] = partition.drop(columns=_PLACEHOLDER_COLUMN)
    with thread_budget(1):
        return function(block)
