"""The result of `cv_glm`."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrstats.formatting import format_vector
from pyrstats.results import Result, RObject


@dataclass(frozen=True, eq=False, repr=False)
class CvGlm(Result, kind="pyrstats.CvGlm"):
    """The cross-validated prediction error, as returned by `cv_glm`.

    Attributes
    ----------
    call : str
        The text of the call.
    K : int
        The number of folds.
    delta : ndarray
        The cross-validated cost, and the same corrected for the smaller training sets.

    Examples
    --------
    >>> from pyrstats import cv_glm, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> cv_glm(credit, fit).K
    400
    """

    call: str
    K: int
    delta: np.ndarray

    _r_object = RObject(None, "K delta")

    def text(self) -> str:
        return f"$call\n{self.call}\n\n$K\n[1] {self.K}\n\n$delta\n{format_vector(self.delta)}\n"

    def glance(self) -> pd.DataFrame:
        """Summarize the cross-validation in one row.

        Returns
        -------
        DataFrame
            The columns `K`, `raw` and `adjusted`.

        Examples
        --------
        >>> from pyrstats import cv_glm, datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> cv_glm(credit, fit).glance().round()
             K      raw  adjusted
        0  400  27595.0   27594.0
        """
        return pd.DataFrame([{"K": self.K, "raw": self.delta[0], "adjusted": self.delta[1]}])

    def tidy(self) -> pd.DataFrame:
        """Tabulate the raw and the adjusted estimate.

        Returns
        -------
        DataFrame
            The columns `term` and `estimate`.

        Examples
        --------
        >>> from pyrstats import cv_glm, datasets, lm
        >>> credit = datasets.load("Credit")
        >>> fit = lm("Balance ~ Income + Limit", credit)
        >>> cv_glm(credit, fit).tidy().round()
               term  estimate
        0       raw   27595.0
        1  adjusted   27594.0
        """
        return pd.DataFrame({"term": ["raw", "adjusted"], "estimate": self.delta})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {self.call: self.glance()}
