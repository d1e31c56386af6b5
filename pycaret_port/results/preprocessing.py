"""The result of `preProcess`."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from pycaret_port.fitting.preprocessing import Scaling, require_dense
from pyrstats.formula import Design
from pyrstats.results import Result, RObject, make_labeled_frame, make_named_vector
from pyrstats.typing import MatrixLike, TableLike

_PAST_TENSE = {"center": "centered", "scale": "scaled"}


@dataclass(frozen=True, eq=False, repr=False)
class PreProcess(Result, kind="pycaret_port.PreProcess"):
    """The centers and scales of columns, from `preProcess`.

    Attributes
    ----------
    method : list of str
        "center", "scale" or both.
    mean, std : Series or None
        The mean and the standard deviation of each column, or None for an unused step.

    Examples
    --------
    >>> from pycaret_port import preProcess
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> scaling = preProcess(credit[["Income", "Age"]])
    >>> scaling.std
      Income      Age
    35.24427 17.24981
    """

    method: list[str]
    centers: np.ndarray | None
    scales: np.ndarray | None
    row_count: int
    design: Design

    renamed_fields: ClassVar = {1: {"centres": "centers", "count": "row_count"}}
    _r_object = RObject(
        "preProcess", "mean std", scales={"mean": lambda fit: 0 if fit.std is None else fit.std}
    )

    @property
    def mean(self) -> pd.Series | None:
        return self._to_named_vector(self.centers)

    @property
    def std(self) -> pd.Series | None:
        return self._to_named_vector(self.scales)

    def _to_named_vector(self, values: np.ndarray | None) -> pd.Series | None:
        return None if values is None else make_named_vector(values, self.design.column_names)

    def apply(self, x: Any) -> np.ndarray:
        """Return a centered and scaled copy of the dense matrix `x`."""
        return Scaling(self.centers, self.scales, self.row_count).apply(x)

    def predict(self, newdata: TableLike | MatrixLike) -> pd.DataFrame:
        """Center and scale new rows with the training estimates.

        Parameters
        ----------
        newdata : matrix or DataFrame
            Rows with the training columns.

        Returns
        -------
        DataFrame
            The transformed columns.

        Examples
        --------
        >>> from pycaret_port import preProcess
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> scaling = preProcess(credit[["Income", "Age"]])
        >>> scaling.predict(credit[:2])
              Income       Age
        0 -0.8605053 -1.256101
        1  1.7252765  1.526539
        """
        new = self.design.encode_new_data(newdata)
        values = self.apply(require_dense(new.x, "newdata"))
        return make_labeled_frame(pd.DataFrame(values, new.index, self.design.column_names))

    def format_steps(self) -> list[str]:
        """Format each step with its column count, such as "centered (3)"."""
        return [f"{_PAST_TENSE[step]} ({len(self.design.column_names)})" for step in self.method]

    def text(self) -> str:
        steps = sorted([*self.format_steps(), "ignored (0)"])
        return (
            f"Created from {self.row_count} samples and {len(self.design.column_names)} variables\n"
            "\nPre-processing:\n" + "".join(f"  - {step}\n" for step in steps)
        )

    def build_tables(self) -> dict[str, pd.DataFrame]:
        statistics = {"mean": self.mean, "std": self.std}
        return {
            "Pre-processing": pd.DataFrame({k: v for k, v in statistics.items() if v is not None})
        }

    def tidy(self) -> pd.DataFrame:
        """Return the estimates as a table.

        Returns
        -------
        DataFrame
            A row for each column: `term`, and `mean` and `std` if they are used.

        Examples
        --------
        >>> from pycaret_port import preProcess
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> scaling = preProcess(credit[["Income", "Age"]])
        >>> scaling.tidy().round(2)
             term   mean    std
        0  Income  45.22  35.24
        1     Age  55.67  17.25
        """
        return self.build_tables()["Pre-processing"].rename_axis("term").reset_index()

    def glance(self) -> pd.DataFrame:
        """Describe the preprocessing in one row.

        Returns
        -------
        DataFrame
            The columns `method`, `nobs` and `variables`.

        Examples
        --------
        >>> from pycaret_port import preProcess
        >>> from pyrstats import datasets
        >>> credit = datasets.load("Credit")
        >>> scaling = preProcess(credit[["Income", "Age"]])
        >>> scaling.glance()
                  method  nobs  variables
        0  center, scale   400          2
        """
        counts = {"nobs": self.row_count, "variables": len(self.design.column_names)}
        return pd.DataFrame([{"method": ", ".join(self.method)} | counts])
