"""The result of `leaps`."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from pyleaps.results.model_tables import make_model_table
from pyleaps.results.regsubsets_base import INTERCEPT
from pyrstats.formatting import format_value
from pyrstats.results import Result, RObject, make_unnamed_vector


@dataclass(frozen=True, eq=False, repr=False)
class Leaps(Result, kind="pyleaps.Leaps"):
    """The subsets selected by `leaps`.

    Attributes
    ----------
    which : DataFrame
        The variables of each model.
    label : list of str
        The coefficient labels.
    size : Series
        The number of coefficients of each model.
    Cp, adjr2, r2 : Series
        The statistic. Only the one named by `method` is available.

    Examples
    --------
    >>> from pyleaps import leaps
    >>> from pyrstats.datasets import load
    >>> credit = load("Credit")
    >>> fit = leaps(credit[["Income", "Rating", "Age"]], credit["Balance"], nbest=1)
    >>> fit.label
    ['(Intercept)', '1', '2', '3']
    """

    masks: np.ndarray
    names: list[str]
    intercept: bool
    method: str
    values: np.ndarray
    rows_omitted: int = 0

    renamed_fields: ClassVar = {1: {"members": "masks"}}
    _r_object = RObject(None, "which size Cp adjr2 r2")

    @property
    def omitted_count(self) -> int:
        return self.rows_omitted

    @property
    def call(self) -> str:
        return "leaps(...)"

    @cached_property
    def which(self) -> pd.DataFrame:
        """Which variables each model has, by model id. As in R, the rows print their count."""
        ids = np.arange(1, len(self.masks) + 1)
        return make_model_table(self.masks, ids, self.masks.sum(axis=1), self.names)

    @property
    def label(self) -> list[str]:
        return [INTERCEPT] * self.intercept + self.names

    @property
    def size(self) -> pd.Series:
        """The number of coefficients, the intercept included, by model id from 1."""
        return self._index_by_id(self.masks.sum(axis=1) + self.intercept, "size")

    @property
    def Cp(self) -> pd.Series:
        return self._get_statistic("Cp")

    @property
    def adjr2(self) -> pd.Series:
        return self._get_statistic("adjr2")

    @property
    def r2(self) -> pd.Series:
        return self._get_statistic("r2")

    def tidy(self) -> pd.DataFrame:
        """Return the results as a data frame.

        Returns
        -------
        DataFrame
            One row per model, with `id`, `size`, a Boolean per variable, and the statistics.

        Examples
        --------
        >>> from pyleaps import leaps
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = leaps(credit[["Income", "Rating", "Age"]], credit["Balance"], nbest=1)
        >>> fit.tidy().shape
        (3, 6)
        """
        masks = pd.DataFrame(self.masks, self.size.index, self.names)
        frames: list[pd.Series | pd.DataFrame] = [
            self.size,
            masks,
            self._get_statistic(self.method),
        ]
        return pd.DataFrame(pd.concat(frames, axis=1)).reset_index(allow_duplicates=True)

    def glance(self) -> pd.DataFrame:
        """Summarize the fit in one row.

        Returns
        -------
        DataFrame
            The best model by the statistic.

        Examples
        --------
        >>> from pyleaps import leaps
        >>> from pyrstats.datasets import load
        >>> credit = load("Credit")
        >>> fit = leaps(credit[["Income", "Rating", "Age"]], credit["Balance"], nbest=1)
        >>> list(fit.glance())
        ['models', 'id', 'size', 'Cp']
        """
        best_index = int(np.argmin(self.values) if self.method == "Cp" else np.argmax(self.values))
        row = {"models": len(self.values), "id": best_index + 1, "size": self.size[best_index + 1]}
        return pd.DataFrame([row | {self.method: self.values[best_index]}])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        """Return the main tables by caption."""
        return {"Subsets": self.tidy()}

    def text(self) -> str:
        """Return the printed text."""
        fields = {"which": self.which, "label": self.label, "size": self.size}
        return format_value(fields | {self.method: self.values})

    def _get_statistic(self, name: str) -> pd.Series:
        if name != self.method:
            raise AttributeError(f"{name} needs leaps(method={name!r}); this has {self.method}")
        return self._index_by_id(self.values, name)

    def _index_by_id(self, values: np.ndarray, name: str) -> pd.Series:
        return make_unnamed_vector(values, pd.RangeIndex(1, len(values) + 1, name="id"), name)
