"""The results of car's tests of residuals."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrstats.formatting import format_frame, format_number, format_numbers, signif
from pyrstats.formatting.coefficients import format_pval
from pyrstats.formatting.layout import format_table_lines
from pyrstats.formula import RowLabels
from pyrstats.results import Result, RObject, make_named_vector

_RELATIONS = {"two.sided": " != ", "positive": " > ", "negative": " < ", None: ""}


@dataclass(frozen=True, eq=False, repr=False)
class ChisqTest(Result, kind="pyrstats.ChisqTest"):
    """The score test of `ncvTest`.

    Attributes
    ----------
    formula : str
        The model of the variance.
    ChiSquare, Df, p : float
        The statistic, its degrees of freedom and the p-value.

    Examples
    --------
    >>> from pyrstats import datasets, lm, ncvTest
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> ncvTest(fit).Df
    1
    """

    formula: str
    ChiSquare: float
    Df: int
    p: float

    test = "Non-constant Variance Score Test"
    formula_name = "Variance"
    _r_object = RObject("chisqTest", "ChiSquare Df p test")

    def tidy(self) -> pd.DataFrame:
        """Return the test as one row.

        Returns
        -------
        DataFrame
            The statistic, the p-value, the degrees of freedom and the method.

        Examples
        --------
        >>> from pyrstats import datasets, lm, ncvTest
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> ncvTest(fit).tidy().columns.tolist()
        ['statistic', 'p_value', 'parameter', 'method']
        """
        row = {"statistic": self.ChiSquare, "p_value": self.p, "parameter": self.Df}
        return pd.DataFrame([row | {"method": self.test}])

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.test: self.tidy().drop(columns="method").set_axis([self.formula])}

    def text(self) -> str:
        return (
            f"{self.test} \n{self.formula_name} formula: {self.formula} \nChisquare = "
            f"{format_number(self.ChiSquare)}, Df = {self.Df}, p = {format_pval(self.p)[0]}"
        )


@dataclass(frozen=True, eq=False, repr=False)
class OutlierTest(Result, kind="pyrstats.OutlierTest"):
    """The rows that `outlierTest` reports.

    Attributes
    ----------
    rstudent, p, bonf_p : Series
        The studentized residuals, and their p-values before and after Bonferroni's adjustment. As
        in R, an adjusted value above 1 prints as NA.
    signif : bool
        Whether any adjusted p-value is at most `cutoff`.

    Examples
    --------
    >>> from pyrstats import datasets, lm, outlierTest
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> outlierTest(fit).rstudent.index.tolist()
    ['Toyota Corolla']
    """

    values: np.ndarray
    labels: RowLabels
    signif: bool
    cutoff: float

    _r_object = RObject("outlierTest", "rstudent p bonf.p signif cutoff")

    @property
    def rstudent(self) -> pd.Series:
        return make_named_vector(self.values[:, 0], self.labels.index)

    @property
    def p(self) -> pd.Series:
        return make_named_vector(self.values[:, 1], self.labels.index)

    @property
    def bonf_p(self) -> pd.Series:
        return make_named_vector(self.values[:, 2], self.labels.index)

    def tidy(self) -> pd.DataFrame:
        """Tabulate the reported rows.

        Returns
        -------
        DataFrame
            The label, the studentized residual and the p-values of each row.

        Examples
        --------
        >>> from pyrstats import datasets, lm, outlierTest
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> outlierTest(fit).tidy().columns.tolist()
        ['row', 'statistic', 'p_value', 'adj_p_value']
        """
        table = pd.DataFrame(self.values, columns=["statistic", "p_value", "adj_p_value"])
        table.insert(0, "row", self.labels.index.to_flat_index())
        return table

    def build_tables(self) -> dict[str, pd.DataFrame]:
        names = ["rstudent", "unadjusted p-value", "Bonferroni p"]
        return {"Bonferroni outlier test": pd.DataFrame(self.values, self.labels.index, names)}

    def text(self) -> str:
        (table,) = self.build_tables().values()
        table.iloc[:, 1:] = np.where(self.values[:, 1:] > 1, np.nan, signif(self.values[:, 1:], 5))
        heading = (
            f"No Studentized residuals with Bonferroni p < {format_number(self.cutoff)}\n"
            "Largest |rstudent|:\n"
        )
        return ("" if self.signif else heading) + format_frame(table)


@dataclass(frozen=True, eq=False, repr=False)
class DurbinWatsonTest(Result, kind="pyrstats.DurbinWatsonTest"):
    """The result of `durbinWatsonTest`.

    Attributes
    ----------
    r, dw, p : ndarray
        The autocorrelation, the statistic and the bootstrap p-value at each lag from 1.
    alternative : str
        The sign of the autocorrelation. It and `p` are None without simulation.

    Examples
    --------
    >>> from pyrstats import datasets, durbinWatsonTest, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> durbinWatsonTest(fit, simulate=False).dw.round(3).tolist()
    [1.362]
    """

    r: np.ndarray
    dw: np.ndarray
    p: np.ndarray | None = None
    alternative: str | None = None

    _r_object = RObject("durbinWatsonTest", "r dw p alternative")

    def tidy(self) -> pd.DataFrame:
        """Tabulate the tests.

        Returns
        -------
        DataFrame
            A row per lag, with broom's columns.

        Examples
        --------
        >>> from pyrstats import datasets, durbinWatsonTest, lm
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> durbinWatsonTest(fit).tidy().columns.tolist()
        ['statistic', 'p_value', 'autocorrelation', 'method', 'alternative']
        """
        columns = {
            "statistic": self.dw,
            "p_value": self.p,
            "autocorrelation": self.r,
            "method": "Durbin-Watson Test",
            "alternative": self.alternative,
        }
        return pd.DataFrame({name: value for name, value in columns.items() if value is not None})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        lags = pd.RangeIndex(1, len(self.r) + 1, name="lag")
        table = pd.DataFrame({"Autocorrelation": self.r, "D-W Statistic": self.dw}, lags)
        if self.p is not None:
            table["p-value"] = self.p
        return {"Durbin-Watson Test": table}

    def text(self) -> str:
        table = next(iter(self.build_tables().values())).reset_index()
        cells = [format_numbers(table[name]) for name in table]
        lines = format_table_lines(cells, [""] * len(table), list(table.columns))
        parameter = "rho" if len(table) == 1 else "rho[lag]"
        hypothesis = f" Alternative hypothesis: {parameter}{_RELATIONS[self.alternative]}0"
        return "\n".join([*lines, hypothesis])
