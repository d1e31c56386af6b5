"""The arguments with which every model function receives its data."""

from dataclasses import dataclass, replace
from typing import Any, Self

from pyrstats.formula.data.table import Table, is_table
from pyrstats.formula.data.values import is_missing
from pyrstats.formula.editing import exclude_from_dot
from pyrstats.formula.model import ModelData, model_data
from pyrstats.formula.selection import NaAction
from pyrstats.typing import Contrasts, Environment, RowValues, Selector
from pyrstats.validation import is_dask, suggest_name


@dataclass(eq=False)
class DataArguments:
    """The caller's unvalidated data arguments.

    `x` is a formula or a matrix. After a formula, a table in `y` becomes `data`.
    """

    x: Any
    y: Any = None
    data: Any = None
    weights: RowValues | None = None
    offset: RowValues | None = None
    subset: Selector | None = None
    na_action: NaAction | None = None
    contrasts: Contrasts | None = None
    env: Environment | None = None
    sparse: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.x, str) and self.data is None and (is_table(self.y) or is_dask(self.y)):
            self.data, self.y = self.y, None

    @property
    def is_dask(self) -> bool:
        return is_dask(self.data if isinstance(self.x, str) else self.x)

    def to_model_data(self, **options: Any) -> ModelData:
        """Validate and encode the data, with the remaining `options` of `model_data`."""
        return model_data(**vars(self), **options)

    def extract_fold_column(self, foldid: RowValues | None) -> tuple[Self, RowValues | None]:
        """If `foldid` names a column, exclude it from the formula's `.` and return its values."""
        if not isinstance(foldid, str):
            return self, foldid
        if self.data is None or not isinstance(self.x, str):
            raise ValueError(f"foldid={foldid!r} names a column, which needs a formula and data=")
        table = None if self.is_dask else Table(self.data)
        names = list(getattr(self.data, "columns", ())) if table is None else table.names
        if foldid not in names:
            hint = suggest_name(foldid, names)
            raise KeyError(f"foldid={foldid!r} is not a column of data.{hint}")
        column = self.data[foldid] if table is None else table.get_raw_column(foldid)
        may_have_na = table is None or is_missing(table.get_column(foldid)).any()
        formula = exclude_from_dot(self.x, foldid, map(str, names) if may_have_na else None)
        return replace(self, x=formula), column
