"""Analysis of variance and of deviance, for one model or for several."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, Literal, cast

import numpy as np

from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.selection.candidates import (
    compute_rao_score,
    fit_submodels,
    needs_iteration,
)
from pyrstats.models.fitting.formula_text import wrap_formula
from pyrstats.models.results.anova_table import AnovaColumns, AnovaTable
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.models.solver.irls import GlmProblem, GlmSolution
from pyrstats.models.solver.p_values import compute_chisq_p_value, compute_f_p_value
from pyrstats.runtime import thread_budget, warn
from pyrstats.validation import validate_choice, validate_number
lazy from pyrstats.models.api.cox_anova import analyze_cox_models
lazy from pyrstats.models.results.coxph import Coxph


def anova(
    fit: Model,
    *others: Model,
    test: str | Literal[False] | None = "auto",
    scale: float = 0,
    dispersion: float | None = None,
) -> AnovaTable:
    """Test the terms of one model in sequence, or compare models of the same response.

    Parameters
    ----------
    fit : Lm, Glm or Coxph
        The fitted model.
    *others : Lm, Glm or Coxph
        Further models of the same kind, response and rows.
    test : str or False, default "auto"
        "F", "Chisq" or "Cp", for a glm also "LRT" or "Rao", or False for no test. "auto" is "Chisq"
        if the dispersion is known, else "F".
    scale : float, default 0
        The known variance of several lm fits; 0 estimates it from the largest model.
    dispersion : float, optional
        The known dispersion of glm fits. By default, that of the largest model.

    Returns
    -------
    AnovaTable
        A data frame that prints as R's table.

    Examples
    --------
    >>> from pyrstats import anova, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> anova(fit)["F value"].round(1).tolist()
    [662.1, 2020.9, nan]
    """
    fits = [validate_model("anova", model) for model in (fit, *others)]
    validate_comparable(fits)
    if isinstance(fit, Coxph):
        if scale or dispersion is not None:
            raise ValueError("scale= and dispersion= do not apply to a Cox model")
        with thread_budget():
            return analyze_cox_models(cast(Any, fits), test).to_frame()
    if isinstance(fit, Glm):
        if scale:
            raise ValueError("scale= requires lm fits; for a glm, pass dispersion=")
        with thread_budget():
            return _analyze_glms(cast(list[Glm], fits), test, dispersion).to_frame()
    if dispersion is not None:
        raise ValueError("dispersion= requires glm fits; for lm fits, pass scale=")
    if others:
        return _compare_lms(fits, test, validate_number("scale", scale, minimum=0)).to_frame()
    if scale or test not in ("auto", "F"):
        raise ValueError("test= and scale= require several lm fits; a single fit uses F tests")
    return _analyze_lm(fit).to_frame()


def _get_kind(fit: Model) -> str:
    return "glm" if isinstance(fit, Glm) else "coxph" if isinstance(fit, Coxph) else "lm"


def validate_comparable(fits: Sequence[Model]) -> None:
    for number, fit in enumerate(fits[1:], 2):
        for attribute, expected, actual in [
            ("kind", _get_kind(fits[0]), _get_kind(fit)),
            ("response", fits[0].columns.response, fit.columns.response),
            (f"number of {'events' if isinstance(fit, Coxph) else 'rows'}", fits[0].nobs, fit.nobs),
        ]:
            if expected != actual:
                raise ValueError(
                    f"the {attribute} of model {number} is {actual}, but of model 1 {expected}"
                )


def _sum_by_term(fit: Model, values: np.ndarray | None) -> np.ndarray:
    """Sum `values` over each term's independent columns, or count those if `values` is None."""
    assign = fit.columns.assign[fit.solution.independent_mask]
    return np.bincount(assign, values, minlength=len(fit.columns.blocks) + 1)[1:]


def _analyze_lm(fit: Model) -> AnovaColumns:
    squares = fit.solution.effects**2
    if fit.is_nearly_perfect:
        warn("ANOVA F-tests on an essentially perfect fit are unreliable")
    counts = _sum_by_term(fit, None)
    estimable_terms = np.flatnonzero(counts)
    df = np.r_[counts[estimable_terms], fit.df_residual]
    sums = np.r_[_sum_by_term(fit, squares)[estimable_terms], fit.deviance]
    with np.errstate(divide="ignore", invalid="ignore"):
        means = np.r_[sums[:-1] / df[:-1], fit.dispersion]
        f = np.r_[means[:-1] / fit.dispersion, np.nan]
    columns = {"Df": df, "Sum Sq": sums, "Mean Sq": means, "F value": f}
    columns["Pr(>F)"] = compute_f_p_value(f, df, fit.df_residual)
    undefined = np.ones((len(df), 5), dtype=bool)
    undefined[-1, -2:] = False
    labels = fit.term_labels
    heading = ["Analysis of Variance Table\n", f"Response: {fit.columns.response}"]
    return AnovaColumns(
        [*(labels[j] for j in estimable_terms), "Residuals"], columns, heading, undefined
    )


def _compute_decreases(values: Any) -> np.ndarray:
    return np.r_[np.nan, -np.diff(values)] + 0.0


def _build_comparison_table(
    title: str, fits: Sequence[Model], columns: dict[str, Any]
) -> AnovaColumns:
    numbers = range(1, len(fits) + 1)
    digit_count = len(str(len(fits)))
    models = [f"Model {i:{digit_count}}: {wrap_formula(fits[i - 1].formula)}" for i in numbers]
    return AnovaColumns(list(numbers), columns, [f"Analysis of {title} Table\n", *models])


def _compute_tests(
    test: str, df: np.ndarray, reduction: np.ndarray, scale: float, scale_df: float
) -> dict[str, np.ndarray]:
    """Return the test columns, with NaN where `df` is 0 or the larger model fits worse."""
    with np.errstate(divide="ignore", invalid="ignore"):
        f = reduction / df / scale
    f[(df == 0) | (f < 0)] = np.nan
    if test == "F":
        return {"F": f, "Pr(>F)": compute_f_p_value(f, np.abs(df), scale_df)}
    return {"Pr(>Chi)": compute_chisq_p_value(f * np.abs(df), np.abs(df))}


def _compare_lms(fits: Sequence[Model], test: Any, scale: float) -> AnovaColumns:
    residual_df = np.array([fit.df_residual for fit in fits])
    rss = np.array([fit.deviance for fit in fits])
    columns = {
        "Res.Df": residual_df,
        "RSS": rss,
        "Df": _compute_decreases(residual_df),
        "Sum of Sq": _compute_decreases(rss),
    }
    if test is not None and test is not False:
        test = "F" if test == "auto" else validate_choice("test", test, ("F", "Chisq", "LRT", "Cp"))
        full_fit = fits[int(residual_df.argmin())]
        scale = scale or full_fit.dispersion
        if test == "Cp":
            columns["Cp"] = rss + 2 * scale * (full_fit.nobs - residual_df)
        else:
            columns |= _compute_tests(
                test, columns["Df"], columns["Sum of Sq"], scale, full_fit.df_residual
            )
    return _build_comparison_table("Variance", fits, columns)


def _resolve_glm_test(fit: Glm, test: Any, dispersion: float | None) -> str | None:
    is_known = dispersion is not None or fit.test_df == np.inf
    if test is False:
        return None
    if test in ("auto", None):
        return "Chisq" if is_known else None if fit.family.theta else "F"
    test = validate_choice("test", test, ("Chisq", "LRT", "Rao", "F", "Cp"))
    if test == "F" and is_known:
        subject = f"'{fit.family.family}' family" if dispersion is None else "fixed dispersion"
        warn(f"using F test with a {subject} is inappropriate")
    return test


def _analyze_glms(fits: list[Glm], test: Any, dispersion: float | None) -> AnovaColumns:
    full_fit = min(fits, key=lambda fit: fit.df_residual)
    test = _resolve_glm_test(full_fit, test, dispersion)
    summary = full_fit.summary(dispersion)
    is_rao = test == "Rao"
    table = _analyze_glm_terms(full_fit, is_rao) if len(fits) == 1 else _compare_glms(fits, is_rao)
    columns, scale = table.columns, summary.dispersion
    if test == "Cp":
        columns["Cp"] = columns["Resid. Dev"] + 2 * scale * (full_fit.nobs - columns["Resid. Df"])
    elif test is not None:
        reduction = columns["Rao" if is_rao else "Deviance"]
        columns.update(_compute_tests(test, columns["Df"], reduction, scale, summary.test_df))
    return table


def _compare_glms(fits: list[Glm], is_rao: bool) -> AnovaColumns:
    residual_df = np.array([fit.df_residual for fit in fits])
    deviances = np.array([fit.deviance for fit in fits])
    columns = {"Resid. Df": residual_df, "Resid. Dev": deviances}
    columns |= {"Df": _compute_decreases(residual_df), "Deviance": _compute_decreases(deviances)}
    if is_rao:
        columns["Rao"] = np.array(
            [np.nan, *(_compute_signed_score(*pair) for pair in pairwise(fits))]
        )
    return _build_comparison_table("Deviance", fits, columns)


def _compute_signed_score(previous: Glm, current: Glm) -> float:
    smaller, larger = (previous, current) if current.rank > previous.rank else (current, previous)
    score = compute_rao_score(larger.problem, smaller.eta, smaller.irls_weights)
    return -score if current.rank < previous.rank else score


def _analyze_glm_terms(fit: Glm, is_rao: bool) -> AnovaColumns:
    ranks, deviances, scores = _fit_nested_models(fit, is_rao)
    deviances[0], deviances[-1] = fit.null_deviance, fit.deviance
    residual_df = fit.nobs - ranks
    columns = {
        "Df": _compute_decreases(residual_df),
        "Deviance": _compute_decreases(deviances).clip(min=0),
    }
    columns |= {"Resid. Df": residual_df, "Resid. Dev": deviances}
    if is_rao:
        columns["Rao"] = np.r_[np.nan, scores]
    heading = [
        "Analysis of Deviance Table\n",
        f"Model: {fit.family.family}, link: {fit.family.link}\n",
        f"Response: {fit.columns.response}\n",
        "Terms added sequentially (first to last)\n\n",
    ]
    return AnovaColumns(["NULL", *fit.term_labels], columns, heading)


def _fit_nested_models(fit: Glm, is_rao: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ranks and deviances from the null to the full model, and each step's score."""
    intercept_count, term_count = int(fit.columns.intercept), len(fit.columns.blocks)
    if not needs_iteration(fit):
        sums = _sum_by_term(fit, fit.solution.effects**2)
        ranks = intercept_count + np.r_[0, np.cumsum(_sum_by_term(fit, None))]
        return ranks, fit.deviance + np.r_[np.cumsum(sums[::-1])[::-1], 0], sums
    columns = [np.flatnonzero(fit.columns.assign <= term) for term in range(term_count + 1)]
    start = 0 if is_rao else min(1, term_count)

    def compute_score(index: int, problem: GlmProblem, smaller: GlmSolution) -> float:
        return compute_rao_score(
            fit.problem.with_columns(columns[index + 1]), smaller.eta, smaller.weights
        )

    ranks, deviances, scores = fit_submodels(
        fit.problem, columns[start:-1], compute_score if is_rao else None
    )
    ranks = np.r_[[intercept_count] * start, ranks, fit.rank]
    return ranks, np.r_[[fit.null_deviance] * start, deviances, fit.deviance], scores
