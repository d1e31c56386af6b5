"""The summary of a Cox model: hazard ratios, concordance and the three global tests."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_matrix, format_number, r_round
from pyrstats.formatting.coefficients import (
    format_coefficient_matrix,
    format_pval,
    get_reduced_digits,
)
from pyrstats.models.results.summaries import FitAttribute
from pyrstats.models.solver.p_values import compute_chisq_p_value, compute_critical_value
from pyrstats.results import Result, RObject, make_labeled_matrix, make_named_vector

_ROBUST_NOTE = """  (Note: the likelihood ratio and score tests assume independence of
     observations within a cluster, the Wald and robust score tests do not)."""


def format_statistic(value: float) -> str:
    return format_number(r_round(value, 2), get_reduced_digits(3))


@dataclass(frozen=True, eq=False, repr=False)
class CoxphSummary(Result, kind="pyrstats.CoxphSummary"):
    """The summary of a Cox model.

    Attributes
    ----------
    coefficients : DataFrame
        The log hazard ratios, hazard ratios, standard errors and Wald tests.
    conf_int : DataFrame or None
        The hazard ratios, their reciprocals and their confidence limits.
    logtest, waldtest, sctest, robscore : Series
        The `test`, `df` and `pvalue` of the likelihood-ratio, Wald, score and robust score tests.
        As in R, the Wald statistic is rounded to 2 decimals. `robscore` requires a robust fit.
    concordance : Series
        Harrell's `C` and its standard error `se(C)`.
    rsq : Series
        The pseudo R-squared of Cox and Snell, and its maximum.
    n, nevent, loglik, used_robust
        Those of the fit.

    Examples
    --------
    >>> from pyrstats import coxph, datasets
    >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
    >>> fit.summary().concordance.round(3).tolist()
    [0.603, 0.025]
    """

    fit: Any
    level: float | None
    scale: np.ndarray

    _r_object = RObject(
        "summary.coxph",
        "n nevent loglik coefficients ?conf.int logtest sctest waldtest concordance",
    )

    call = FitAttribute[str]("call")
    n = FitAttribute[int]("n")
    nevent = FitAttribute[int]("nevent")
    loglik = FitAttribute[np.ndarray]("loglik")
    used_robust = FitAttribute[bool]("is_robust")

    @property
    def omitted_count(self) -> int:
        return self.fit.omitted_count

    def _compute_columns(self) -> dict[str, np.ndarray]:
        fit = self.fit
        estimates, _, z, p_values = fit.compute_coefficient_tests(1, np.inf).T
        errors = (
            {"se(coef)": fit.naive_var, "robust se": fit.var}
            if fit.is_robust
            else {"se(coef)": fit.var}
        )
        with np.errstate(over="ignore"):
            columns = {"coef": estimates * self.scale, "exp(coef)": np.exp(estimates * self.scale)}
        columns |= {name: self.scale * np.sqrt(var.diagonal()) for name, var in errors.items()}
        return columns | {"z": z, "Pr(>|z|)": p_values}

    def _build_table(self, columns: dict[str, np.ndarray]) -> pd.DataFrame:
        values = np.column_stack(list(columns.values()))
        return make_labeled_matrix(values, self.fit.columns.names, list(columns))

    @property
    def coefficients(self) -> pd.DataFrame:
        return self._build_table(self._compute_columns())

    @property
    def conf_int(self) -> pd.DataFrame | None:
        if self.level is None:
            return None
        estimates, errors = self.scale * self.fit.compute_coefficient_tests(1, np.inf).T[:2]
        margins = compute_critical_value(self.level, np.inf) * errors
        percent = format_number(r_round(100 * self.level, 2))
        logs = {"exp(coef)": estimates, "exp(-coef)": -estimates}
        logs |= {f"lower .{percent}": estimates - margins, f"upper .{percent}": estimates + margins}
        with np.errstate(over="ignore"):
            return self._build_table({name: np.exp(values) for name, values in logs.items()})

    def _build_test(self, statistic: float, rounded: float | None = None) -> pd.Series:
        df = self.fit.rank
        p_value = float(compute_chisq_p_value(max(statistic, 0), df)) if df else 1
        values = [statistic if rounded is None else rounded, df, p_value]
        return make_named_vector(values, ["test", "df", "pvalue"])

    @property
    def logtest(self) -> pd.Series:
        return self._build_test(2 * (self.loglik[1] - self.loglik[0]))

    @property
    def waldtest(self) -> pd.Series:
        return self._build_test(self.fit.wald_test, float(r_round(self.fit.wald_test, 2)))

    @property
    def sctest(self) -> pd.Series:
        return self._build_test(self.fit.score)

    @property
    def robscore(self) -> pd.Series | None:
        return self._build_test(self.fit.rscore) if self.used_robust else None

    @property
    def concordance(self) -> pd.Series:
        return make_named_vector(self.fit.concordance.to_numpy()[-2:], ["C", "se(C)"])

    @property
    def rsq(self) -> pd.Series:
        values = -np.expm1(2 * (self.loglik[0] - np.array([self.loglik[1], 0])) / self.n)
        return make_named_vector(values, ["rsq", "maxrsq"])

    def coef(self) -> pd.DataFrame:
        """Return the table of coefficients.

        Returns
        -------
        DataFrame
            The attribute `coefficients`.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.summary().coef()["z"].round(2).tolist()
        [1.85, -3.06]
        """
        return self.coefficients

    def tidy(self) -> pd.DataFrame:
        """Tabulate the coefficients and their tests.

        Returns
        -------
        DataFrame
            A row per coefficient, with broom's column names.

        Examples
        --------
        >>> from pyrstats import coxph, datasets
        >>> fit = coxph("Surv(time, status) ~ age + sex", datasets.load("lung"))
        >>> fit.summary().tidy()["term"].tolist()
        ['age', 'sex']
        """
        names = {"coef": "estimate", "se(coef)": "std_error", "robust se": "robust_se"}
        names |= {"z": "statistic", "Pr(>|z|)": "p_value"}
        columns = {names[k]: v for k, v in self._compute_columns().items() if k in names}
        return pd.DataFrame({"term": self.fit.columns.names, **columns})

    def build_tables(self) -> dict[str, pd.DataFrame]:
        intervals = {} if self.conf_int is None else {"Hazard ratios": self.conf_int}
        return {"Coefficients": self.coefficients} | intervals

    def format_coefficients(self, p_header: str) -> str:
        """Format the table. As in R, the summary's header "Pr(>|z|)" comes with stars."""
        columns = self._compute_columns()
        return format_coefficient_matrix(
            np.column_stack(list(columns.values())),
            self.fit.columns.names,
            [*list(columns)[:-1], p_header],
            digits=get_reduced_digits(3),
            has_pvalue=True,
            show_stars=p_header != "p",
        )

    def format_counts(self, indent: str) -> list[str]:
        """Return the lines that count the rows, the events and the omitted rows."""
        omissions = [f" {line}" for line in self.fit.fitted_rows.omission_lines]
        return [f"{indent}n= {self.n}, number of events= {self.nevent} ", *omissions]

    def text(self) -> str:
        if not self.fit.columns.names:
            return self.fit.text()
        digits = get_reduced_digits(3)
        lines = [f"Call:\n{self.call}\n", *self.format_counts("  "), ""]
        lines += [self.format_coefficients("Pr(>|z|)"), ""]
        if (table := self.conf_int) is not None:
            lines += [
                format_matrix(table.to_numpy(), list(table.index), list(table), digits=digits),
                "",
            ]
        concordance, error = (format_number(r_round(value, 3)) for value in self.concordance)
        lines.append(f"Concordance= {concordance}  (se = {error} )")
        tests = {"Likelihood ratio test": self.logtest, "Wald test": self.waldtest}
        p_digits = max(1, digits - 4)
        for name, (value, df, p_value) in (tests | {"Score (logrank) test": self.sctest}).items():
            p_text = format_pval(p_value, p_digits)[0]
            lines.append(f"{name:21}= {format_statistic(value)}  on {df:.0f} df,   p={p_text}")
        if (robust := self.robscore) is None:
            return "\n".join([*lines, ""])
        p_text = format_pval(robust["pvalue"], p_digits)[0]
        lines[-1] += f",   Robust = {format_statistic(robust['test'])}  p={p_text}"
        return "\n".join([*lines, "", _ROBUST_NOTE])
