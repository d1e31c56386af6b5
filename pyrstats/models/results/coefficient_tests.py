"""The table of Wald tests that `coeftest` returns."""

import numpy as np
import pandas as pd

from pyrstats.formatting.coefficients import format_coefficient_matrix
from pyrstats.results.pandas_types import RFrame
from pyrstats.results.saved_tables import register_saved_table


@register_saved_table("pyrstats.CoefTest")
class CoefTest(RFrame):
    """A data frame of coefficients and their Wald tests, which prints as in R's lmtest package.

    Attributes
    ----------
    df : float
        The degrees of freedom of the t tests; infinite for z tests.

    Examples
    --------
    >>> from pyrstats import coeftest, datasets, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> coeftest(fit).df
    29
    """

    df: float = np.inf

    def __repr__(self) -> str:
        table = format_coefficient_matrix(
            self.to_numpy(float), list(self.index), list(self.columns)
        )
        return f"\n{'z' if self.df == np.inf else 't'} test of coefficients:\n\n{table}\n"

    def tidy(self) -> pd.DataFrame:
        """Convert the table to a plain data frame.

        Returns
        -------
        DataFrame
            A row per coefficient, with broom's column names.

        Examples
        --------
        >>> from pyrstats import coeftest, datasets, lm
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> coeftest(fit).tidy().columns.tolist()
        ['term', 'estimate', 'std_error', 'statistic', 'p_value']
        """
        names = ["estimate", "std_error", "statistic", "p_value"]
        return pd.DataFrame(self).set_axis(names, axis=1).rename_axis("term").reset_index()
