"""Likelihood-ratio tests of Cox models: of one model's terms in sequence, or of several models."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrstats.models.fitting.cox import fit_cox_submodels
from pyrstats.models.results.anova_table import AnovaColumns
from pyrstats.models.results.coxph import Coxph
from pyrstats.models.solver.p_values import compute_chisq_p_value
from pyrstats.validation import validate_choice

_TITLE = "Analysis of Deviance Table\n Cox model: response is"


def analyze_cox_models(fits: Sequence[Coxph], test: Any) -> AnovaColumns:
    if any(fit.is_robust for fit in fits):
        raise ValueError(
            "anova's likelihood-ratio tests are invalid for a fit with a robust covariance; "
            "use the Wald tests of summary, or fit with robust=False"
        )
    table = _analyze_terms(fits[0]) if len(fits) == 1 else _compare_models(fits)
    if test is not None and test is not False:
        validate_choice("test", test, ("auto", "Chisq"))
        statistic, df = table.columns["Chisq"], table.columns["Df"]
        table.columns["Pr(>|Chi|)"] = np.where(
            statistic == 0, 1, compute_chisq_p_value(statistic, df)
        )
    return table


def _compute_changes(ranks: np.ndarray, deviances: np.ndarray) -> dict[str, np.ndarray]:
    # Equivalent models differ only by rounding error.
    changes = np.abs(np.diff(deviances)) * ~np.isclose(deviances[1:], deviances[:-1], 1e-12, 0)
    df = np.abs(np.diff(ranks))
    return {"loglik": -deviances / 2, "Chisq": np.r_[np.nan, changes], "Df": np.r_[np.nan, df]}


def _analyze_terms(fit: Coxph) -> AnovaColumns:
    columns = [np.flatnonzero(fit.assign <= term) for term in range(len(fit.term_labels))]
    ranks, deviances = fit_cox_submodels(fit.problem, columns, fit.columns.names)
    changes = _compute_changes(np.r_[ranks, fit.rank], np.r_[deviances, fit.deviance])
    heading = [f"{_TITLE} {fit.columns.response}\nTerms added sequentially (first to last)\n"]
    return AnovaColumns(["NULL", *fit.term_labels], changes, heading)


def _compare_models(fits: Sequence[Coxph]) -> AnovaColumns:
    first, lines = fits[0], []
    for number, fit in enumerate(fits, 1):
        for attribute, expected, actual in [
            ("number of rows", first.n, fit.n),
            ("method for ties", first.method, fit.method),
            ("list of strata", sorted(first.design.strata), sorted(fit.design.strata)),
        ]:
            if expected != actual:
                raise ValueError(
                    f"the {attribute} of model {number} is {actual}, but of model 1 {expected}"
                )
        lines.append(f" Model {number:{len(str(len(fits)))}}: ~{fit.formula.partition(' ~')[2]}")
    changes = _compute_changes(*np.array([(fit.rank, fit.deviance) for fit in fits]).T)
    heading = [f"{_TITLE}  {first.columns.response}", "\n".join(lines)]
    return AnovaColumns(list(range(1, len(fits) + 1)), changes, heading)
