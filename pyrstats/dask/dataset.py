"""The Dask arguments of a model function: sampled for their schema, then reduced."""

import contextlib
import copy
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pyrstats.dask.partition_reader import BlockReader
from pyrstats.dask.partitions import (
    AlignedBlocks,
    Block,
    concatenate_blocks,
    count_block_rows,
    is_dask_array,
    take_block_rows,
)
from pyrstats.dask.reduction import (
    BlockSummary,
    Reduction,
    merge_summaries,
    summarize_block,
    validate_fold_count,
)
from pyrstats.dask.schema import merge_schema_samples, sample_block_schema
from pyrstats.formula import Design
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.formula.functions.registry import FUNCTIONS
from pyrstats.formula.masking import is_ignored_import
from pyrstats.formula.references import find_members, validate_containers
from pyrstats.formula.selection import NA_ACTIONS, validate_na_action
from pyrstats.formula.syntax.parser import parse_expression
from pyrstats.formula.syntax.tree import find_variable_names
from pyrstats.formula.terms import model_terms
from pyrstats.linalg.squares import validate_squares
from pyrstats.rng.stream import get_stream

_ROW_ARGUMENTS = ("weights", "offset", "subset")
# Maps the number of selected rows to the zero-based fold code of each.
type DrawFolds = Callable[[int], np.ndarray]


def make_rows_required_error(feature: str, advice: str) -> ValueError:
    return ValueError(f"{feature} needs the rows, and Dask data is reduced to summaries; {advice}")


def open_dataset(arguments: DataArguments, n_jobs: int | None = None) -> DaskDataset | None:
    """Return the dataset in `arguments`, or None for data in memory."""
    return DaskDataset(arguments, n_jobs) if arguments.is_dask else None


class DaskDataset:
    """The Dask input of a call.

    `sample_arguments` are the arguments with a small in-memory sample in place of the table. The
    model validates them and builds its design, with which `reduce` encodes every block.
    """

    def __init__(self, arguments: DataArguments, n_jobs: int | None) -> None:
        passed = {k: v for k, v in vars(arguments).items() if k in _ROW_ARGUMENTS and v is not None}
        expressions = {name: value for name, value in passed.items() if isinstance(value, str)}
        row_values = {name: value for name, value in passed.items() if name not in expressions}
        if isinstance(arguments.x, str):
            self.data = arguments.data
            self.reader, columns = _build_formula_reader(arguments, expressions)
            projection = self.data if len(columns) == len(self.data.columns) else self.data[columns]
            self.blocks = AlignedBlocks("data", projection, row_values, n_jobs)
        else:
            self.data, self.reader = None, _build_matrix_reader(arguments, expressions)
            row_values = {"y": arguments.y, **row_values}
            self.blocks = AlignedBlocks("x", arguments.x, row_values, n_jobs)
        self.row_counts: list[int] | None = None
        self.sample_block = self._sample_schema()
        self.sample_arguments = replace(arguments, **self.sample_block)
        if self.data is not None:
            self.sample_arguments.env = self.reader.env

    def _sample_schema(self) -> Block:
        """Return the sample: from the first block for numeric data, otherwise from a full pass."""
        tasks = self.blocks.map(functools.partial(sample_block_schema, self.reader))
        (schema,) = self.blocks.compute(tasks[:1])
        self.drops_rows = "subset" in {*self.blocks.partitions, *self.reader.expressions}
        if not schema.is_sufficient:
            schema = self.blocks.reduce(tasks, functools.partial(merge_schema_samples, self.reader))
            self.row_counts = schema.row_counts
        if schema.sample is None:
            raise ValueError("there are no rows to fit: the data is empty")
        sample = concatenate_blocks([schema.sample])
        # A constant in env that is as long as the sample would be misread as a column.
        lengths = {np.shape(value)[:1] for value in self.reader.env.values() if not callable(value)}
        while (count_block_rows(sample),) in lengths:
            sample = concatenate_blocks([sample, take_block_rows(sample, slice(1))])
        return sample

    def reduce(
        self, design: Design, *, draw: DrawFolds | None = None, foldid: Any = None
    ) -> Reduction:
        """Reduce the table: as one fold, by the folds from `draw`, or by the labels `foldid`."""
        if foldid is not None:
            self.blocks.add("foldid", foldid)
        if draw is None or foldid is not None:
            codes, summary = None, self._summarize(design, False, None)
        else:
            codes, summary = self._summarize_random_folds(design, draw)
        if summary.folds is None:
            raise ValueError("the Dask data gave other rows when it was read again; persist it")
        self.row_counts = summary.row_counts
        reduction = Reduction(summary, functools.partial(self._summarize, design, True, codes))
        squares = reduction.total.moments.cross_products.diagonal()
        validate_squares(squares, design.column_names, squares > 0)
        return reduction

    def _summarize(
        self, design: Design, with_factor: bool, codes: list[np.ndarray] | None
    ) -> BlockSummary:
        task = functools.partial(summarize_block, self.reader, design, with_factor)
        tasks = self.blocks.map(task) if codes is None else self.blocks.map(task, codes)
        summary: BlockSummary = self.blocks.reduce(tasks, merge_summaries)
        return summary

    def _summarize_random_folds(
        self, design: Design, draw: DrawFolds
    ) -> tuple[list[np.ndarray], BlockSummary]:
        """Return the fold codes of each block, and the summary by those folds.

        R's folds depend on the number of selected rows, which requires a pass. So first assume that
        no row has an NA; if one does, restore the random stream and draw again.
        """
        if self.row_counts is None and not self.drops_rows:
            stream = get_stream()
            shared = (stream.lock, stream.fork_indices)  # Neither can be copied.
            saved_stream = copy.deepcopy(stream, {id(value): value for value in shared})
            codes = None
            with contextlib.suppress(ValueError):  # A genuine error recurs in the draw below.
                codes = _draw_block_folds(draw, self.blocks.estimate_lengths())
            if codes is not None:
                summary = self._summarize(design, False, codes)
                if summary.folds is not None:
                    return codes, summary
                self.row_counts = summary.row_counts
            vars(stream).update(vars(saved_stream))
        if self.row_counts is None:
            tasks = self.blocks.map(functools.partial(_count_selected_rows, self.reader, design))
            self.row_counts = self.blocks.compute(tasks)
        codes = _draw_block_folds(draw, self.row_counts)
        return codes, self._summarize(design, False, codes)


def _draw_block_folds(draw: DrawFolds, row_counts: list[int]) -> list[np.ndarray]:
    codes = draw(sum(row_counts))
    max_code = int(codes.max())
    validate_fold_count(max_code + 1)
    return np.split(codes.astype(np.min_scalar_type(max_code)), np.cumsum(row_counts)[:-1])


def _count_selected_rows(reader: BlockReader, design: Design, block: Block) -> int:
    if not count_block_rows(block):
        return 0
    return reader.evaluate_with_design(block, design).selection.rows.count


def _build_matrix_reader(arguments: DataArguments, expressions: dict[str, str]) -> BlockReader:
    for name, value in {**expressions, "y": arguments.y}.items():
        if isinstance(value, str):
            raise TypeError(f"{name}={value!r} names a column, which needs a formula and data=")
    if arguments.y is None:
        raise TypeError("y is missing: pass a matrix and a response, or a formula")
    na_action = validate_na_action(arguments.na_action, "na.fail", NA_ACTIONS[:3])
    return BlockReader(None, {}, na_action, {})


def _build_formula_reader(
    arguments: DataArguments, expressions: dict[str, str]
) -> tuple[BlockReader, list[Any]]:
    """Return the reader and the columns to read.

    Only the entries of `env` that the call references are sent to the workers.
    """
    formula, data, env = str(arguments.x), arguments.data, arguments.env or {}
    if is_dask_array(data) or data.ndim != 2:
        raise TypeError(f"data must be a Dask DataFrame, not a Dask {type(data).__name__}")
    if not isinstance(env, Mapping):
        raise TypeError(f"env must be a mapping from names to values, not {type(env).__name__}")
    columns = list(map(str, data.columns))
    terms = model_terms(formula, columns)
    nodes = [parse_expression(text) for text in expressions.values() if text not in columns]
    names = {name for node in (*terms.nodes, *nodes) for name in find_variable_names(node)}
    members = find_members([*terms.nodes, *nodes])
    for member in members:
        if env.get(member.container, data) is not data:
            raise ValueError(f"with Dask data, {member.container} must be the table in data=")
    validate_containers(members, env)
    called_names = set(re.findall(r"([\w.]+)`?\s*\(", " ".join([formula, *expressions.values()])))
    registered = {k: f.apply for k, f in FUNCTIONS.items() if not f.is_builtin}
    worker_env = {
        name: value
        for name, value in {**registered, **env}.items()
        if (name in called_names if callable(value) else name in names and name not in columns)
        and not (name in env and is_ignored_import(name, env))
    }
    if "__name__" in env:  # It distinguishes the caller's functions from imported ones.
        worker_env["__name__"] = env["__name__"]
    na_action = validate_na_action(arguments.na_action, "na.omit", NA_ACTIONS[:3])
    # With a misspelled name, keep all columns, so that the error can suggest one.
    is_known = names <= {*columns, *worker_env, "pi", "T", "F"}
    names |= set(expressions.values())
    selected_columns = [column for column in data.columns if str(column) in names or not is_known]
    reader = BlockReader(terms, expressions, na_action, worker_env)
    return reader, selected_columns or list(data.columns[:1])
