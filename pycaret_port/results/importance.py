"""The result of `varImp`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from pycaret_port import plotting
from pyrstats.formatting import format_frame
from pyrstats.formatting.coefficients import get_reduced_digits
from pyrstats.plotting.parameters import GraphicalOptions
from pyrstats.results import Result, RObject, make_labeled_frame
from pyrstats.typing import Axes
from pyrstats.validation import validate_integer


@dataclass(frozen=True, eq=False, repr=False)
class VarImp(Result, kind="pycaret_port.VarImp"):
    """The importance of each variable, from `varImp`.

    Attributes
    ----------
    importance : DataFrame
        A row for each variable, with the column `Overall` or a column for each class.
    model : str
        The method or the univariate measure that produced the values.

    Examples
    --------
    >>> from pycaret_port import train, trainControl, varImp
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> control = trainControl("cv", number=3)
    >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
    >>> varImp(fit).model
    'lm'
    """

    model: str
    values: np.ndarray
    variables: list[str]
    columns: list[str]

    _r_object = RObject("varImp.train", "importance")

    @cached_property
    def importance(self) -> pd.DataFrame:
        return make_labeled_frame(pd.DataFrame(self.values, self.variables, self.columns))

    def _rank_variables(self, top: int | None) -> pd.DataFrame:
        order = np.argsort(-self.values.max(axis=1), kind="stable")
        order = order if top is None else order[: validate_integer("top", top, minimum=1)]
        return pd.DataFrame(self.values[order], [self.variables[j] for j in order], self.columns)

    def plot(self, top: int | None = None, **options: Unpack[GraphicalOptions]) -> Axes | Any:
        """Draw a dot plot with the most important variable at the top.

        Parameters
        ----------
        top : int, optional
            The number of variables. By default all.
        **options
            `ax`, `main`, `xlab`, `ylab`, `xlim` and `ylim`.

        Returns
        -------
        Axes or Figure
            The Axes, or the Figure if there is a panel for each class.

        Examples
        --------
        >>> from pycaret_port import train, trainControl, varImp
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> varImp(fit).plot().get_xlabel()
        'Importance'
        """
        return plotting.plot_importance(self._rank_variables(top), **options)

    def tidy(self) -> pd.DataFrame:
        """Return the importance as a table.

        Returns
        -------
        DataFrame
            A row for each `term`, sorted by descending importance.

        Examples
        --------
        >>> from pycaret_port import train, trainControl, varImp
        >>> from pyrstats import datasets, set_seed
        >>> credit = datasets.load("Credit")
        >>> set_seed(1)
        >>> control = trainControl("cv", number=3)
        >>> fit = train("Balance ~ Income + Limit", credit, "lm", trControl=control)
        >>> varImp(fit).tidy()
             term  Overall
        0   Limit    100.0
        1  Income      0.0
        """
        return self._rank_variables(None).reset_index(names="term")

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {f"{self.model} variable importance": self._rank_variables(None)}

    def text(self, top: int = 20) -> str:
        """Return R's text for the `top` most important variables."""
        top_rows, notes = self._rank_variables(top), []
        if len(self.columns) > 1:
            notes.append("  variables are sorted by maximum importance across the classes")
        if len(top_rows) < len(self.variables):
            total = len(self.variables)
            notes += [f"  only {len(top_rows)} most important variables shown (out of {total})", ""]
        table = format_frame(top_rows, digits=get_reduced_digits(3))
        return "\n".join([f"{self.model} variable importance", "", *notes, table])
