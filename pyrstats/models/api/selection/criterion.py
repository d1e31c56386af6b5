"""The information criterion and the tests that compare a model with its candidates."""

from dataclasses import dataclass

import numpy as np

from pyrstats.models.api.selection.candidates import Candidates
from pyrstats.models.results.anova_table import AnovaColumns
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.p_values import compute_chisq_p_value, compute_f_p_value
from pyrstats.runtime import warn
from pyrstats.validation import validate_choice, validate_number
lazy from pyrstats.models.results.coxph import Coxph


@dataclass(frozen=True)
class Criterion:
    """The known dispersion `scale` (or 0), the penalty `k` per coefficient, and the `test` name."""

    scale: float
    k: float
    test: str

    @staticmethod
    def from_arguments(fit: Model, scale: float, k: float, test: str | None) -> Criterion:
        if isinstance(fit, Coxph):
            if validate_number("scale", scale, minimum=0):
                raise ValueError(f"scale must be 0 for a Cox model; got {scale}")
            test = "none" if test is None else validate_choice("test", test, ("none", "Chisq"))
            return CoxCriterion(0, validate_number("k", k, minimum=0), test)
        is_glm = isinstance(fit, Glm)
        tests = ("none", "Rao", "LRT", "Chisq", "F") if is_glm else ("none", "Chisq", "F")
        test = "none" if test is None else validate_choice("test", test, tests)
        if test == "F" and fit.test_df == np.inf and isinstance(fit, Glm):
            warn(f"F test assumes 'quasi{fit.family.family}' family")
        return Criterion(
            validate_number("scale", scale, minimum=0), validate_number("k", k, minimum=0), test
        )

    def evaluate(self, fit: Model) -> float:
        if isinstance(fit, Glm):
            return fit.aic + (self.k - 2) * fit.rank
        return float(self._compute_lack_of_fit(fit, np.array(fit.deviance)) + self.k * fit.rank)

    def get_name(self, fit: Model) -> str:
        return "Cp" if self.scale and not isinstance(fit, Glm) else "AIC"

    def _compute_lack_of_fit(self, fit: Model, deviances: np.ndarray) -> np.ndarray:
        """Convert `deviances` to -2 log-likelihood, up to a constant."""
        if isinstance(fit, Glm) and fit.family.family != "gaussian":
            return deviances / (self.scale or fit.dispersion)
        if self.scale:
            return deviances / self.scale - fit.nobs
        with np.errstate(divide="ignore"):
            return fit.nobs * np.log(deviances / fit.nobs)

    def build_table(self, fit: Model, candidates: Candidates) -> AnovaColumns:
        """Return a table with a row for `fit`, then a row for each of `candidates`."""
        if candidates.labels and fit.is_nearly_perfect:
            warn("attempting model selection on an essentially perfect fit is nonsense")
        with np.errstate(divide="ignore", invalid="ignore"):
            columns = self._compute_columns(fit, candidates)
        if np.isnan(columns[self.get_name(fit)]).all():
            del columns[self.get_name(fit)]
        return AnovaColumns(["<none>", *candidates.labels], columns)

    def _compute_columns(self, fit: Model, candidates: Candidates) -> dict[str, np.ndarray]:
        sign = np.r_[np.nan, np.full(len(candidates.labels), 1 if candidates.is_addition else -1)]
        ranks = np.r_[fit.rank, candidates.ranks]
        deviances = np.r_[fit.deviance, candidates.deviances]
        df, reduction = sign * (ranks - fit.rank) + 0.0, sign * (fit.deviance - deviances)
        lack_of_fit = self._compute_lack_of_fit(fit, deviances)
        values = lack_of_fit + self.k * ranks
        is_glm = isinstance(fit, Glm)
        columns = {"Df": df} | (
            {"Deviance": deviances} if is_glm else {"Sum of Sq": reduction, "RSS": deviances}
        )
        columns[self.get_name(fit)] = values - values[0] + self.evaluate(fit) if is_glm else values
        if self.test == "F":
            larger_deviance = deviances if candidates.is_addition else fit.deviance
            residual_df = fit.nobs - np.maximum(ranks, fit.rank)
            mean_square = larger_deviance / residual_df
            f = np.where(df > 0, reduction.clip(min=0) / df / mean_square, np.nan)
            return columns | {"F value": f, "Pr(>F)": compute_f_p_value(f, df, residual_df)}
        if self.test == "none":
            return columns
        dispersion = self.scale or fit.dispersion
        statistic, names = sign * (lack_of_fit[0] - lack_of_fit), ("LRT", "scaled dev.")
        if self.test == "Rao":
            statistic = np.r_[np.nan, candidates.scores] / dispersion
            names = ("Rao score", "scaled Rao sc.")
        statistic = statistic.clip(min=0)
        statistic_column = {names[int(dispersion != 1)]: statistic} if is_glm else {}
        return columns | statistic_column | {"Pr(>Chi)": compute_chisq_p_value(statistic, df)}


class CoxCriterion(Criterion):
    """The criterion of a Cox model, whose deviance is already -2 log-likelihood."""

    def _compute_lack_of_fit(self, fit: Model, deviances: np.ndarray) -> np.ndarray:
        return deviances

    def _compute_columns(self, fit: Model, candidates: Candidates) -> dict[str, np.ndarray]:
        columns = super()._compute_columns(fit, candidates)
        table = {"Df": columns["Df"], "AIC": columns["AIC"]}
        if self.test == "none":
            return table
        # Dropping a dependent term changes the deviance only by rounding error.
        statistic = columns["Sum of Sq"].clip(min=0) * (columns["Df"] != 0)
        return table | {"LRT": statistic, "Pr(>Chi)": columns["Pr(>Chi)"]}
