"""The results of `makeX`."""

from typing import NamedTuple

import pandas as pd

from pyrstats.formatting.rprint import format_styled, format_vector
from pyrstats.results.pandas_types import RFrame
from pyrstats.results.saved_tables import register_saved_table
from pyrstats.results.serialization import register_saved_type


@register_saved_table("pyglmnet_port.CodedMatrix")
class CodedMatrix(RFrame):
    """The result of `makeX`: a numeric DataFrame that prints as R's matrix.

    Attributes
    ----------
    means : Series or None
        After imputation, the value that replaced NA in each column.

    Examples
    --------
    >>> from pyglmnet_port import makeX
    >>> makeX({"size": [1.0, float("nan"), 3.0]}, na_impute=True).means.tolist()
    [2.0]
    """

    means: pd.Series | None = None

    def __repr__(self) -> str:
        if self.shape[1] and isinstance(self.dtypes.iloc[0], pd.SparseDtype):
            return format_styled(self, "sparse")
        if self.means is None:
            return super().__repr__()
        means = format_vector(self.means.to_numpy(), list(self.means.index))
        return f'{super().__repr__()}\nattr(,"means")\n{means}'


@register_saved_type("pyglmnet_port.TrainAndTest", lambda tables: tables._asdict())
class TrainAndTest(NamedTuple):
    """The result of `makeX` with `test`: two matrices with the same columns.

    Attributes
    ----------
    x, xtest : CodedMatrix
        The training rows and the test rows.

    Examples
    --------
    >>> from pyglmnet_port import makeX
    >>> x, xtest = makeX({"group": ["a", "b"]}, {"group": ["c"]})
    >>> xtest.columns.tolist()
    ['groupa', 'groupb', 'groupc']
    """

    x: CodedMatrix
    xtest: CodedMatrix

    def __repr__(self) -> str:
        return f"$x\n{self.x!r}\n\n$xtest\n{self.xtest!r}\n"
