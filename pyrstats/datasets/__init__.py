"""Data sets of the R packages, with R's factor levels and row names. See CREDITS.md here."""

import json
from importlib import resources
from typing import Any, Literal, overload

import numpy as np
import pandas as pd

from pyrstats.validation import suggest_name

__all__ = ["load"]

NAMES = (
    *("airquality", "iris", "mtcars", "swiss"),
    *("Auto", "Boston", "Carseats", "College", "Credit", "Default", "Hitters", "Wage"),
    *("gasoline", "yarn", "lung", "tecator"),
)


@overload
def load(name: Literal["gasoline", "yarn", "tecator"]) -> dict[str, Any]: ...  # type: ignore[overload-overlap]
@overload
def load(name: str) -> pd.DataFrame: ...
def load(name: str) -> Any:
    """Load a new copy of a bundled data set.

    Parameters
    ----------
    name : str
        The name in R: `airquality`, `iris`, `mtcars` or `swiss` of base R; `Auto`, `Boston`,
        `Carseats`, `College`, `Credit`, `Default`, `Hitters` or `Wage` of ISLR2; `gasoline` or
        `yarn` of pls; `lung` of survival; `tecator` of caret. ISLR2's `Boston` lacks the column
        `black` of MASS's.

    Returns
    -------
    DataFrame or dict
        `gasoline` and `yarn` hold a matrix of spectra, `NIR`, so they are dicts, which `data=`,
        `take_rows` and `drop_rows` also accept. So is `tecator`, with the matrices `absorp` and
        `endpoints` (water, fat and protein).

    Examples
    --------
    >>> from pyrstats import datasets
    >>> datasets.load("Credit").shape
    (400, 11)
    """
    if name not in NAMES:
        raise ValueError(
            f"name must be one of {', '.join(NAMES)}; got {name!r}.{suggest_name(name, NAMES)}"
        )
    return from_record(json.loads(resources.files(__name__).joinpath(f"{name}.json").read_bytes()))


def from_record(record: dict[str, Any]) -> Any:
    """Build an R data frame from the JSON that `fixtures/common.R` writes for it."""
    index = record.get("row_names")
    columns = {name: _build_column(column, index) for name, column in record["columns"].items()}
    has_matrix = any(isinstance(column, pd.DataFrame) for column in columns.values())
    return columns if has_matrix else pd.DataFrame(columns)


def _build_column(column: dict[str, Any], index: list[str] | None) -> pd.Series | pd.DataFrame:
    kind, values = column["type"], column["values"]
    if kind == "matrix":
        return pd.DataFrame(np.array(values, dtype=float), index, column.get("names"))
    if kind in ("factor", "ordered"):
        values = pd.Categorical(values, column["levels"], ordered=kind == "ordered")
    elif kind == "Date":
        values = pd.to_datetime(values)
    elif kind == "logical" and None in values:
        values = pd.array(values, dtype="boolean")
    elif kind == "double" or (kind == "integer" and None in values):
        values = np.array(values, dtype=float)
    return pd.Series(values, index)
