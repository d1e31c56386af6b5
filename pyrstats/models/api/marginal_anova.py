"""`Anova`: type II and type III tests of the terms of a model, as in R's car package."""

from typing import Any, NamedTuple

import numpy as np

from pyrstats.linalg.least_squares import solve_columns
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.residual_tests import validate_residuals
from pyrstats.models.api.robust_covariance import Covariance, resolve_covariance, vcovHC
from pyrstats.models.api.selection.candidates import (
    fit_submodels,
    get_rank_tolerance,
    needs_iteration,
)
from pyrstats.models.results.anova_table import AnovaColumns, AnovaTable
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.p_values import compute_chisq_p_value, compute_f_p_value
from pyrstats.runtime import thread_budget, warn
from pyrstats.validation import validate_bool, validate_choice

_TYPES = {"II": "II", "III": "III", "2": "II", "3": "III"}
_ERROR_ESTIMATES = {
    "pearson": "Pearson residuals",
    "dispersion": "estimated dispersion",
    "deviance": "deviance",
}


class _Hypothesis(NamedTuple):
    """The indices of the `tested` columns, and of those `excluded` from both compared models."""

    tested: list[int]
    excluded: list[int]


def Anova(
    mod: Model,
    error: Model | None = None,
    type: str | int = "II",
    white_adjust: bool | str = False,
    vcov: Covariance | None = None,
    singular_ok: bool | None = None,
    *,
    test_statistic: str | None = None,
    error_estimate: str | None = None,
) -> AnovaTable:
    """Test each term after the others, as R's car package does. `anova` tests them in sequence.

    Parameters
    ----------
    mod : Lm or Glm
        The fitted model.
    error : Lm or Glm, optional
        The model whose residuals give the denominator of F tests. By default, `mod`.
    type : {"II", "III", 2, 3}, default "II"
        Type II omits the interactions that contain the tested term. Type III keeps them, so it
        needs contrasts that sum to zero, such as `contr.sum`.
    white_adjust : bool or {"hc3", "hc0", "hc1", "hc2", "hc4"}, default False
        For an lm, the type of `vcovHC` to use in Wald tests. True means "hc3".
    vcov : DataFrame, array or callable, optional
        The covariance of the coefficients for Wald tests, or a function of `mod` that returns it.
    singular_ok : bool, optional
        Whether to allow aliased coefficients. By default, True only for type II.
    test_statistic : {"LR", "Wald", "F"}, optional
        The test for a glm. By default, the likelihood ratio.
    error_estimate : {"pearson", "dispersion", "deviance"}, optional
        The estimate of the dispersion for the F tests of a glm. By default, "pearson".

    Returns
    -------
    AnovaTable
        A row per term.

    Examples
    --------
    >>> from pyrstats import Anova, datasets, lm
    >>> fit = lm("mpg ~ wt + hp", datasets.load("mtcars"))
    >>> Anova(fit)["Sum Sq"].round(2).tolist()
    [252.63, 83.27, 195.05]
    """
    fit, is_glm = validate_model("Anova", mod), isinstance(mod, Glm)
    type = _TYPES[validate_choice("type", str(type), _TYPES)]
    vcov = _resolve_white_adjustment(fit, white_adjust, vcov)
    test = _resolve_test(is_glm, test_statistic, vcov, error, error_estimate)
    if not fit.columns.blocks and type == "II":
        warn("the model contains only an intercept: Type III test substituted")
        type = "III"
    singular_ok = type == "II" if singular_ok is None else validate_bool("singular_ok", singular_ok)
    fit.validate_rank(singular_ok and test != "Wald")
    tests_intercept = type == "III" and (test == "Wald" or not is_glm) and fit.solution.is_full_rank
    hypotheses = _build_hypotheses(fit, type, tests_intercept)
    if not hypotheses:
        raise ValueError("mod has no terms to test")
    title = "Anova" if test == "F" and not is_glm else "Analysis of Deviance"
    heading = [f"{title} Table (Type {type} tests)\n", f"Response: {fit.columns.response}"]
    with thread_budget():
        if test == "Wald":
            columns = _compute_wald_tests(fit, list(hypotheses.values()), vcov)
        elif test == "LR":
            reductions, df = _compare_submodels(fit, list(hypotheses.values()))
            statistics = reductions / fit.dispersion
            p_values = compute_chisq_p_value(statistics, df)
            columns = {"LR Chisq": statistics, "Df": df, "Pr(>Chisq)": p_values}
        else:
            estimate = validate_choice("error_estimate", error_estimate or "p", _ERROR_ESTIMATES)
            error_fit = validate_residuals("Anova", fit if error is None else error)
            name = "F values" if type == "III" and not tests_intercept else "F value"
            columns = _compute_f_tests(fit, list(hypotheses.values()), error_fit, estimate, name)
            heading += [f"Error estimate based on {_ERROR_ESTIMATES[estimate]} \n"] * is_glm
    if type == "III" and test != "Wald":  # R shows 0 for an aliased term here, and NA in type II.
        name = "LR Chisq" if test == "LR" else "Sum Sq"
        columns[name] = np.where(columns["Df"] == 0, 0, columns[name])
    rows = [*hypotheses, "Residuals"][: len(columns["Df"])]
    return AnovaColumns(rows, columns, heading).to_frame()


def _resolve_white_adjustment(fit: Model, white_adjust: Any, vcov: Any) -> Any:
    """Return the covariance that `white_adjust` selects, or `vcov` if it is False."""
    if not isinstance(white_adjust, str):
        if not validate_bool("white_adjust", white_adjust):
            return vcov
        white_adjust = "hc3"
    if white_adjust not in ("hc3", "hc0", "hc1", "hc2", "hc4"):
        raise TypeError(
            f"white_adjust must be True or False, or one of 'hc0' to 'hc4'; got {white_adjust!r}"
        )
    if vcov is not None or isinstance(fit, Glm):
        raise ValueError("white_adjust= requires an lm, and excludes vcov=")
    return vcovHC(fit, white_adjust.upper())


def _resolve_test(is_glm: bool, test: Any, vcov: Any, error: Any, error_estimate: Any) -> str:
    if is_glm:
        test = validate_choice(
            "test_statistic", "LR" if test is None else test, ("LR", "Wald", "F")
        )
    elif test in (None, "F") and error_estimate is None:
        test = "F" if vcov is None else "Wald"
    else:
        raise ValueError("test_statistic= and error_estimate= require a glm; an lm has F tests")
    if vcov is not None and test != "Wald":
        raise ValueError(f"vcov= requires test_statistic='Wald'; got {test!r}")
    if test != "F" and not (error is None and error_estimate is None):
        raise ValueError(f"error= and error_estimate= require F tests, not {test} tests")
    return test


def _build_hypotheses(fit: Model, type: str, tests_intercept: bool) -> dict[str, _Hypothesis]:
    blocks, terms = fit.columns.blocks, fit.columns.terms
    hypotheses = {}
    if tests_intercept and fit.columns.intercept:
        hypotheses["(Intercept)"] = _Hypothesis([0], [])
    for label, block in blocks.items():
        relatives = [other for other in terms if type == "II" and terms[other] > terms[label]]
        excluded = [index for other in relatives for index in blocks[other].tolist()]
        hypotheses[label] = _Hypothesis(block.tolist(), excluded)
    return hypotheses


def _compare_submodels(fit: Model, hypotheses: list[_Hypothesis]) -> tuple[np.ndarray, np.ndarray]:
    """Return the reduction in deviance for each of `hypotheses`, and its degrees of freedom."""
    indices = np.arange(len(fit.columns.names))
    if isinstance(fit, Glm) and needs_iteration(fit):
        pairs = [(frozenset(h.excluded + h.tested), frozenset(h.excluded)) for h in hypotheses]
        deletions = list(dict.fromkeys(item for pair in pairs for item in pair if item))
        columns = [np.delete(indices, list(deletion)) for deletion in deletions]
        ranks, deviances, _ = fit_submodels(fit.problem, columns)
        by_deletion = dict(zip(deletions, np.column_stack([deviances, -ranks]), strict=True))
        by_deletion[frozenset()] = np.array([fit.deviance, -fit.rank])
        changes = [by_deletion[smaller] - by_deletion[larger] for smaller, larger in pairs]
    else:
        changes = [_compute_sum_of_squares(fit, indices, hypothesis) for hypothesis in hypotheses]
    reductions, df = np.array(changes).T
    return np.where(df > 0, reductions.clip(min=0), np.nan), df


def _compute_sum_of_squares(fit: Model, indices: np.ndarray, hypothesis: _Hypothesis) -> np.ndarray:
    """Return the sum of squares and the rank of the tested columns when they enter last."""
    base = np.delete(indices, hypothesis.tested + hypothesis.excluded)
    order = np.r_[base, hypothesis.tested]
    intercept = fit.columns.intercept and order[0] == 0
    solution = solve_columns(fit.solution.factor, order, get_rank_tolerance(fit), intercept)
    effects = solution.effects[solution.independent_mask[: len(base)].sum() :]
    return np.array([effects @ effects, len(effects)])


def _compute_f_tests(
    fit: Model, hypotheses: list[_Hypothesis], error_fit: Model, estimate: str, name: str
) -> dict[str, Any]:
    error_df, error_sum = error_fit.df_residual, float(error_fit.deviance)
    if estimate == "dispersion" and error_fit.test_df < np.inf:
        error_sum = error_fit.dispersion * error_df
    elif estimate == "dispersion":
        raise ValueError("error_estimate='dispersion' requires a family that estimates it")
    elif estimate == "pearson" and isinstance(error_fit, Glm):
        error_sum = float(np.sum(error_fit.compute_weighted_residuals("pearson") ** 2))
    reductions, df = _compare_submodels(fit, hypotheses)
    statistics = reductions / df / (error_sum / error_df)
    return {
        "Sum Sq": np.r_[reductions, error_sum],
        "Df": np.r_[df, error_df],
        name: np.r_[statistics, np.nan],
        "Pr(>F)": np.r_[compute_f_p_value(statistics, df, error_df), np.nan],
    }


def _compute_wald_tests(fit: Model, hypotheses: list[_Hypothesis], vcov: Any) -> dict[str, Any]:
    covariance = resolve_covariance(fit, vcov).to_numpy()
    if not np.isfinite(covariance).all():
        raise ValueError("Wald tests need a finite covariance matrix of the coefficients")
    squares = []
    for tested, excluded in hypotheses:
        order = excluded + tested
        factor = np.linalg.cholesky(covariance[np.ix_(order, order)])
        squares.append(np.sum(np.linalg.solve(factor, fit.estimates[order])[len(excluded) :] ** 2))
    statistics, df = np.array(squares), np.array([len(item.tested) for item in hypotheses])
    if isinstance(fit, Glm):
        return {"Df": df, "Chisq": statistics, "Pr(>Chisq)": compute_chisq_p_value(statistics, df)}
    return {
        "Df": np.r_[df, fit.df_residual],
        "F": np.r_[statistics / df, np.nan],
        "Pr(>F)": np.r_[compute_f_p_value(statistics / df, df, fit.df_residual), np.nan],
    }
