"""Tables of sums of squares or deviances, with R's heading and layout."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_frame, format_numbers
from pyrstats.formatting.coefficients import format_anova
from pyrstats.results.pandas_types import RFrame
from pyrstats.results.saved_tables import register_saved_table

_TIDY_NAMES = {
    "Df": "df",
    "Sum Sq": "sumsq",
    "Sum of Sq": "sumsq",
    "Mean Sq": "meansq",
    "RSS": "rss",
    "Res.Df": "df_residual",
    "Resid. Df": "df_residual",
    "Resid. Dev": "residual_deviance",
    "Deviance": "deviance",
    "F": "statistic",
    "F value": "statistic",
    "F values": "statistic",
    "Chisq": "statistic",
    "LR Chisq": "statistic",
    "Pr(>Chisq)": "p_value",
    "Pr(>F)": "p_value",
    "Pr(>Chi)": "p_value",
    "loglik": "logLik",
    "Pr(>|Chi|)": "p_value",
}


@register_saved_table("pyrstats.AnovaTable")
class AnovaTable(RFrame):
    """A data frame that prints as R's analysis-of-variance table.

    Attributes
    ----------
    heading : list of str
        The lines above the table.
    undefined : ndarray or None
        A mask of the missing cells that print as NaN instead of blank.

    Examples
    --------
    >>> from pyrstats import anova, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> anova(fit).index.tolist()
    ['Income', 'Limit', 'Residuals']
    """

    heading: Sequence[str] = ()
    undefined: np.ndarray | None = None

    def __repr__(self) -> str:
        same_shape = self.undefined is not None and self.undefined.shape == self.shape
        undefined = self.undefined if same_shape else None
        rows, columns = self.index.tolist(), self.columns.tolist()
        return format_anova(self.to_numpy(float), rows, columns, self.heading, undefined=undefined)

    def tidy(self) -> pd.DataFrame:
        """Convert the table to a plain data frame.

        Returns
        -------
        DataFrame
            A column `term`, and broom's names for the other columns.

        Examples
        --------
        >>> from pyrstats import anova, datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> anova(fit).tidy().columns.tolist()
        ['term', 'df', 'sumsq', 'meansq', 'statistic', 'p_value']
        """
        return pd.DataFrame(self).rename(columns=_TIDY_NAMES).rename_axis("term").reset_index()


@register_saved_table("pyrstats.StepPath")
class StepPath(RFrame):
    """The path of `stepAIC`: a data frame that prints below `heading`, with blanks for NaN."""

    heading: Sequence[str] = ()

    @staticmethod
    def from_columns(columns: dict[str, list[Any]], heading: list[str]) -> StepPath:
        """Build the frame of `columns`, and attach `heading`."""
        path = StepPath(columns)
        object.__setattr__(path, "heading", list(heading))
        return path

    def __repr__(self) -> str:
        cells = {
            name: format_numbers(column, na="") if column.dtype.kind == "f" else column.tolist()
            for name, column in self.items()
        }
        return "\n".join([*self.heading, format_frame(pd.DataFrame(cells, index=self.index))])


@dataclass(frozen=True, eq=False)
class AnovaColumns:
    """The content of an `AnovaTable`. `undefined` masks the cells that print as NaN, not blank."""

    rows: list[Any]
    columns: dict[str, Any]
    heading: list[str] = field(default_factory=list)
    undefined: np.ndarray | None = None

    @property
    def values(self) -> np.ndarray:
        return np.array(list(self.columns.values()), dtype=float).T

    def take(self, order: np.ndarray) -> AnovaColumns:
        columns = {name: np.asarray(column)[order] for name, column in self.columns.items()}
        return replace(self, rows=[self.rows[i] for i in order], columns=columns, undefined=None)

    def to_text(self) -> str:
        return format_anova(self.values, self.rows, list(self.columns), self.heading)

    def to_frame(self) -> AnovaTable:
        frame = AnovaTable(self.values, index=self.rows, columns=list(self.columns))
        object.__setattr__(frame, "heading", self.heading)
        object.__setattr__(frame, "undefined", self.undefined)
        return frame
