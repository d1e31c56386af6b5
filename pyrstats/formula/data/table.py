"""A uniform interface to every type of `data=`: pandas, polars, Arrow and mappings."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.raw_table import RawTable, is_foreign_frame
from pyrstats.formula.data.values import Value


def is_table(item: Any) -> bool:
    return isinstance(item, pd.DataFrame | Mapping) or is_foreign_frame(item)


class Table(RawTable):
    """Named columns, each converted to a formula value on first access."""

    def __init__(self, data: Any, name: str = "data") -> None:
        super().__init__(data, name)
        self._values: dict[str, Value] = {}

    def get_column(self, name: str) -> Value:
        if name not in self._values:
            self._values[name] = as_value(self.read_column(name), f"column {name!r}")
        return self._values[name]
