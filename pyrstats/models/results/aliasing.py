"""The result of `alias`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrstats.formatting import format_matrix, format_value
from pyrstats.formatting.abbreviations import approximate_fraction, format_fraction
from pyrstats.models.fitting.formula_text import wrap_formula
from pyrstats.results import FieldPairs, Result, RObject, RValue, make_labeled_matrix


@dataclass(frozen=True, eq=False, repr=False)
class Alias(Result, kind="pyrstats.Alias"):
    """The linear dependencies among the columns of a model, as returned by `alias`.

    Attributes
    ----------
    Model : str
        The formula.
    Complete : DataFrame or None
        A row per dependent column, with its coefficients on the independent columns.
    Partial : DataFrame or None
        The correlations of the estimates above the diagonal, and zeros elsewhere.

    Examples
    --------
    >>> from pyrstats import alias, datasets
    >>> credit = datasets.load("Credit")
    >>> alias("Balance ~ Age + I(Age / 2)", credit).Complete.index.tolist()
    ['I(Age/2)']
    """

    Model: str
    independent_names: list[str]
    dependent_names: list[str]
    dependencies: np.ndarray | None
    correlations: np.ndarray | None

    _r_object = RObject("listof", "?Partial")

    @property
    def Complete(self) -> pd.DataFrame | None:
        if self.dependencies is None:
            return None
        return make_labeled_matrix(self.dependencies, self.dependent_names, self.independent_names)

    @property
    def Partial(self) -> pd.DataFrame | None:
        names = self.independent_names
        if self.correlations is None:
            return None
        return make_labeled_matrix(self.correlations, names, names)

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        """Pair `Complete` with R's, which holds only the rational approximations."""
        table = self.Complete
        if table is not None:
            table = table.map(lambda value: float(approximate_fraction(value)))
        return {"Complete": (table, expected["Complete"])}

    def text(self) -> str:
        sections = {"Model": wrap_formula(self.Model)}
        if self.dependencies is not None:
            cells = np.vectorize(format_fraction)(self.dependencies)
            cells = np.strings.rjust(cells, np.strings.str_len(cells).max())
            rows, columns = self.dependent_names, self.independent_names
            sections["Complete"] = format_matrix(cells, rows, columns, quote=False)
        if self.correlations is not None:
            sections["Partial"] = format_value(self.Partial)
        return "\n".join(f"{name} :\n{text}\n" for name, text in sections.items())

    def tidy(self) -> pd.DataFrame:
        """Tabulate the dependencies.

        Returns
        -------
        DataFrame
            The dependent column `aliased`, and its `estimate` on each `term`.

        Examples
        --------
        >>> from pyrstats import alias, datasets
        >>> credit = datasets.load("Credit")
        >>> alias("Balance ~ Age + I(Age / 2)", credit).tidy().shape
        (2, 3)
        """
        dependent, independent = self.dependent_names, self.independent_names
        estimates = np.empty(0) if self.dependencies is None else self.dependencies.ravel()
        pairs = [(aliased, term) for aliased in dependent for term in independent]
        return pd.DataFrame(pairs, columns=["aliased", "term"]).assign(estimate=estimates)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        tables = {"Complete": self.Complete, "Partial": self.Partial}
        return {name: table for name, table in tables.items() if table is not None}
