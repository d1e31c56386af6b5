"""Estimated power transformations, and their summary."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from pyrstats.formatting import format_frame, format_matrix, format_vector, r_round
from pyrstats.formatting.coefficients import format_pval
from pyrstats.models.solver.p_values import compute_chisq_p_value
from pyrstats.results import (
    Result,
    RObject,
    make_labeled_frame,
    make_labeled_matrix,
    make_named_vector,
)
from pyrstats.validation import validate_bool

# In order of preference.
_ROUND_POWERS = (1, 0, -1, 0.5, 0.33, -0.5, -0.33, 2, -2)


@dataclass(frozen=True, eq=False, repr=False)
class PowerTransform(Result, kind="pyrstats.PowerTransform"):
    """The powers that `powerTransform` estimates.

    Attributes
    ----------
    lambda_, roundlam : Series
        The estimates, and conventional powers within 1.96 standard errors of them.
    hessian, invHess : ndarray
        The Hessian of `value`, and its inverse: the covariance of the estimates.
    value, llik : float
        The negative log-likelihood, up to a constant.
    family : str
        "bcPower" or "yjPower".

    Examples
    --------
    >>> from pyrstats import datasets, lm, powerTransform
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> powerTransform(fit).roundlam.tolist()
    [0.0]
    """

    family: str
    names: list[str]
    powers: np.ndarray
    value: float
    hessian: np.ndarray
    # The likelihood-ratio statistics for all powers equal to 0, and equal to 1.
    ratio_statistics: np.ndarray

    _r_object = RObject("powerTransform", "family lambda roundlam value")

    @property
    def lambda_(self) -> pd.Series:
        return make_named_vector(self.powers, self.names)

    @property
    def llik(self) -> float:
        return self.value

    @property
    def invHess(self) -> np.ndarray:
        return np.linalg.inv(self.hessian)

    @property
    def standard_errors(self) -> np.ndarray:
        return np.sqrt(self.invHess.diagonal())

    @property
    def roundlam(self) -> pd.Series:
        powers = [
            next((float(p) for p in _ROUND_POWERS if abs(p - power) <= 1.96 * error), power)
            for power, error in zip(self.powers, self.standard_errors, strict=True)
        ]
        return make_named_vector(powers, self.names)

    def coef(self, round: bool = False) -> pd.Series:
        """Return the powers.

        Parameters
        ----------
        round : bool, default False
            Whether to return `roundlam` instead of the estimates.

        Returns
        -------
        Series
            A power per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm, powerTransform
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> powerTransform(fit).coef(round=True).tolist()
        [0.0]
        """
        return self.roundlam if validate_bool("round", round) else self.lambda_

    def vcov(self) -> pd.DataFrame:
        """Return the covariance matrix of the estimated powers.

        Returns
        -------
        DataFrame
            A row and a column per response.

        Examples
        --------
        >>> from pyrstats import datasets, lm, powerTransform
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> powerTransform(fit).vcov().shape
        (1, 1)
        """
        return make_labeled_matrix(self.invHess, self.names, self.names)

    def summary(self) -> PowerTransformSummary:
        """Compute Wald intervals and likelihood-ratio tests for the powers.

        Returns
        -------
        PowerTransformSummary
            The intervals as `result`, and the tests as `tests`.

        Examples
        --------
        >>> from pyrstats import datasets, lm, powerTransform
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> powerTransform(fit).summary().tests["df"].tolist()
        [1, 1]
        """
        return PowerTransformSummary(self)

    def tidy(self) -> pd.DataFrame:
        """Tabulate the powers.

        Returns
        -------
        DataFrame
            A row per response, with broom's column names.

        Examples
        --------
        >>> from pyrstats import datasets, lm, powerTransform
        >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
        >>> powerTransform(fit).tidy().columns.tolist()
        ['term', 'estimate', 'std_error']
        """
        columns = {"term": self.names, "estimate": self.powers, "std_error": self.standard_errors}
        return pd.DataFrame(columns)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Estimated transformation parameters": self.lambda_.to_frame("lambda")}

    def text(self) -> str:
        title = f"Estimated transformation parameter{'s' * (len(self.names) > 1)} "
        return f"{title}\n{format_vector(self.powers, self.names)}"


@dataclass(frozen=True, eq=False, repr=False)
class PowerTransformSummary(Result, kind="pyrstats.PowerTransformSummary"):
    """The summary of a `PowerTransform`.

    Attributes
    ----------
    result : DataFrame
        The estimates, the rounded powers and the 95% Wald limits.
    tests : DataFrame
        The likelihood-ratio tests that all powers are 0, and that all are 1.

    Examples
    --------
    >>> from pyrstats import datasets, lm, powerTransform
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> powerTransform(fit).summary().result.shape
    (1, 4)
    """

    fit: PowerTransform

    _r_object = RObject("summary.powerTransform", "result tests$LRT tests$df")

    @property
    def result(self) -> pd.DataFrame:
        powers, margins = self.fit.powers, 1.96 * self.fit.standard_errors
        values = np.column_stack([powers, self.fit.roundlam, powers - margins, powers + margins])
        columns = ["Est Power", "Rounded Pwr", "Wald Lwr Bnd", "Wald Upr Bnd"]
        return make_labeled_matrix(values, self.fit.names, columns)

    @property
    def tests(self) -> pd.DataFrame:
        statistics, df = self.fit.ratio_statistics, len(self.fit.names)
        columns = {"LRT": statistics, "df": df, "pval": compute_chisq_p_value(statistics, df)}
        rows = [f"LR test, lambda = ({' '.join(power * df)})" for power in "01"]
        return make_labeled_frame(columns, rows)

    def build_tables(self) -> dict[str, pd.DataFrame]:
        return {"Powers": self.result, "Likelihood ratio tests": self.tests}

    def text(self) -> str:
        result, tests, is_single = self.result, self.tests, len(self.fit.names) == 1
        target = "Transformation to Normality" if is_single else "Transformations to Multinormality"
        values = r_round(result.to_numpy(), 4)
        values[:, 1] = r_round(result["Rounded Pwr"].to_numpy(), 2)
        table = format_matrix(values, self.fit.names, list(result.columns))
        lines = [f"{self.fit.family} {target} ", table]
        for index, heading in enumerate(self._get_test_headings(is_single)):
            test = tests.iloc[[index]].assign(pval=format_pval(tests["pval"].iloc[index]))
            lines += ["", heading, format_frame(test)]
        return "\n".join(lines)

    def _get_test_headings(self, is_single: bool) -> list[str]:
        prefix = "Likelihood ratio test that"
        subject = f"transformation {'parameter is' if is_single else 'parameters are'} equal to 0"
        if self.fit.family == "yjPower":
            return [f" {prefix} {'' if is_single else 'all '}{subject}"]
        note = "log transformation" if is_single else "all log transformations"
        identity = f"no {'transformation is' if is_single else 'transformations are'} needed"
        return [f"{prefix} {subject}\n ({note})", f"{prefix} {identity}"]
