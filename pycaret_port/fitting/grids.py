"""Candidate values of the tuning parameters: a mapping of columns, with a row per candidate."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_frame
from pyrstats.results.pandas_types import RFrame, RSeries
from pyrstats.results.saved_tables import register_saved_table
from pyrstats.validation import suggest_name

type Grid = dict[str, np.ndarray]
type Columns = pd.DataFrame | Mapping[str, Any]

_MAX_CANDIDATES = 1_000_000
MAX_TUNE_LENGTH = 1_000


def to_r_name(name: Any) -> Any:
    """Return "lambda" for "lambda_", and any other `name` unchanged."""
    return "lambda" if isinstance(name, str) and name == "lambda_" else name


@register_saved_table("pycaret_port.TuningFrame")
class TuningFrame(RFrame):
    """A data frame whose column `lambda` is also accessible as `lambda_`."""

    r_style = "frame"

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(to_r_name(key))

    @property
    def lambda_(self) -> pd.Series:
        return self.__getattr__("lambda")


def _format_row(row: pd.Series) -> str:
    return format_frame(pd.DataFrame(row.to_dict(), index=[row.name]))


@register_saved_table("pycaret_port.Candidate")
class Candidate(RSeries):
    """One row of a grid, named by its row index, which prints as R's data frame of one row."""

    r_style: Any = staticmethod(_format_row)

    def __getitem__(self, key: Any) -> Any:
        return super().__getitem__(to_r_name(key))

    @property
    def lambda_(self) -> float:
        return self.__getattr__("lambda")


def build_combinations(columns: Grid) -> Grid:
    _validate_candidate_count(math.prod(map(len, columns.values())))
    meshes = np.meshgrid(*columns.values(), indexing="ij")
    return {name: mesh.ravel(order="F") for name, mesh in zip(columns, meshes, strict=True)}


def convert_tune_grid(table: Any, parameters: Sequence[str]) -> Grid:
    """Convert a frame, mapping or `bestTune` to a grid. As in R, a scalar is recycled."""
    if not isinstance(table, pd.DataFrame | pd.Series | Mapping):
        raise TypeError(f"tuneGrid must be a data frame or a mapping; got {type(table).__name__}")
    # caret accepts a dot before each name, which its older versions required.
    grid = {to_r_name(str(k).removeprefix(".")): validate_column(k, v) for k, v in table.items()}
    if sorted(grid) != sorted(parameters) or len(grid) != len(table.keys()):
        hints = "".join(suggest_name(name, parameters) for name in grid if name not in parameters)
        raise ValueError(
            f"tuneGrid must have the columns {list(parameters)}; got {list(table.keys())}.{hints}"
        )
    lengths = {name: len(values) for name, values in grid.items()}
    candidate_count = _validate_candidate_count(max(lengths.values()))
    if set(lengths.values()) - {1, candidate_count}:
        raise ValueError(
            f"the columns of tuneGrid differ in length, {lengths}; "
            "use expand_grid for all combinations"
        )
    return {name: np.resize(grid[name], candidate_count) for name in parameters}


def sort_unique(grid: Grid) -> Grid:
    order = np.lexsort(list(grid.values())[::-1])
    changes = np.any([column[order][1:] != column[order][:-1] for column in grid.values()], axis=0)
    return take_candidates(grid, order[np.r_[True, changes]])


def take_candidates(grid: Grid, rows: Any) -> Grid:
    return {name: column[rows] for name, column in grid.items()}


def count_candidates(grid: Grid) -> int:
    return len(next(iter(grid.values())))


def validate_column(name: Any, values: Any) -> np.ndarray:
    if isinstance(values, range):
        _validate_candidate_count(len(values))
    column = np.array(values, ndmin=1)
    if column.ndim != 1 or not len(column):
        raise ValueError(f"{name} must be one or more values; got shape {column.shape}")
    return column


def _validate_candidate_count(count: int) -> int:
    if count > _MAX_CANDIDATES:
        raise ValueError(
            f"a grid of {count:,} candidates exceeds the limit of {_MAX_CANDIDATES:,}; "
            "use fewer values, or search='random'"
        )
    return count
