"""`drop1`, `add1` and `extractAIC`: the effect of deleting or adding a single term."""

from dataclasses import replace

import numpy as np

from pyrstats.formatting import format_number
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.selection.candidates import (
    CandidateColumns,
    encode_extended_model,
    evaluate_term_deletions,
    restrict_to_fitted_rows,
)
from pyrstats.models.api.selection.criterion import Criterion
from pyrstats.models.api.selection.scope import (
    Scope,
    find_addable_terms,
    find_droppable_terms,
    is_formula,
    resolve_model_labels,
    resolve_terms,
    validate_upper_scope,
)
from pyrstats.models.fitting.formula_text import wrap_formula
from pyrstats.models.results.anova_table import AnovaColumns, AnovaTable
from pyrstats.models.results.model import Model
from pyrstats.models.results.refitting import resolve_source
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import TableLike


def extractAIC(fit: Model, scale: float = 0, k: float = 2) -> np.ndarray:
    """Compute the criterion that `step` minimizes: for an lm, n log(RSS / n) + k rank.

    Parameters
    ----------
    fit : Lm, Glm or Coxph
        The fitted model.
    scale : float, default 0
        A known dispersion, with which an lm is scored by Mallows's Cp; 0 estimates it.
    k : float, default 2
        The penalty per parameter; log(n) gives BIC.

    Returns
    -------
    ndarray
        The rank and the criterion.

    Examples
    --------
    >>> from pyrstats import datasets, extractAIC, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> extractAIC(fit).round(1).tolist()
    [3.0, 4090.1]
    """
    criterion = Criterion.from_arguments(validate_model("extractAIC", fit), scale, k, None)
    return np.array([fit.rank, criterion.evaluate(fit)])


def _add_heading(table: AnovaColumns, title: str, fit: Model, scale: float) -> AnovaTable:
    heading = [title, "\nModel:", wrap_formula(fit.formula)]
    if scale:
        heading.append(f"\nscale:  {format_number(scale)} \n")
    return replace(table, heading=heading).to_frame()


def drop1(
    fit: Model, scope: Scope | None = None, scale: float = 0, test: str | None = None, k: float = 2
) -> AnovaTable:
    """Compare a model with the models that omit one term each.

    Parameters
    ----------
    fit : Lm, Glm or Coxph
        The fitted model.
    scope : str, list of str, Lm or Glm, optional
        The terms to drop, as a formula, labels or a model. By default, all terms that are not
        marginal to an interaction.
    scale : float, default 0
        A known dispersion, with which an lm is scored by Mallows's Cp; 0 estimates it.
    test : str, optional
        "F" or "Chisq", and for a glm also "LRT" or "Rao". By default there is no test.
    k : float, default 2
        The penalty per parameter; log(n) gives BIC.

    Returns
    -------
    AnovaTable
        A row for the model, then a row per term.

    Examples
    --------
    >>> from pyrstats import datasets, drop1, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> drop1(fit)["AIC"].round(1).tolist()
    [4090.1, 4364.8, 4810.7]
    """
    criterion = Criterion.from_arguments(validate_model("drop1", fit), scale, k, test)
    if scope is None:
        labels = find_droppable_terms(fit.columns.terms, {})
    else:
        labels = resolve_model_labels(resolve_terms(scope, fit), fit, "scope")
    with thread_budget():
        candidates = evaluate_term_deletions(fit, labels, criterion.test == "Rao")
        table = criterion.build_table(fit, candidates)
    return _add_heading(table, "Single term deletions", fit, criterion.scale)


def add1(
    fit: Model,
    scope: Scope,
    scale: float = 0,
    test: str | None = None,
    k: float = 2,
    *,
    data: TableLike | None = None,
) -> AnovaTable:
    """Compare a model with the models that add one term each.

    Parameters
    ----------
    fit : Lm, Glm or Coxph
        The fitted model.
    scope : str, list of str, Lm or Glm
        The terms to add, as a formula such as `"~ . + z"`, labels or a larger model.
    scale : float, default 0
        A known dispersion, with which an lm is scored by Mallows's Cp; 0 estimates it.
    test : str, optional
        "F" or "Chisq", and for a glm also "LRT" or "Rao". By default there is no test.
    k : float, default 2
        The penalty per parameter; log(n) gives BIC.
    data : DataFrame or mapping, optional
        The data of the fit. Only a model loaded from a pickle needs it.

    Returns
    -------
    AnovaTable
        A row for the model, then a row per term.

    Examples
    --------
    >>> from pyrstats import add1, datasets, lm
    >>> credit = datasets.load("Credit")
    >>> fit = lm("Balance ~ Income + Limit", credit)
    >>> add1(fit, "~ . + Student")["AIC"].round(1).tolist()
    [4090.1, 3722.6]
    """
    criterion = Criterion.from_arguments(validate_model("add1", fit), scale, k, test)
    terms = resolve_terms(scope, fit)
    if is_formula(scope) or isinstance(scope, Model):
        validate_upper_scope(fit, terms)
        terms = find_addable_terms(fit.columns.terms, terms)
    if not terms:
        raise ValueError("no terms in scope for adding to the model")
    with thread_budget():
        source = restrict_to_fitted_rows(fit, resolve_source(fit, data))
        extended = encode_extended_model(fit, source, terms)
        base_fit, row_count = fit, len(fit.fitted_rows.y)
        if len(extended.x) < row_count:
            warn(f"using the {len(extended.x)}/{row_count} rows from a combined fit")
            base_data = extended.replace_formula(fit.design.expanded_formula or "")
            base_fit = fit.refit(base_data, fit.call)
        columns = CandidateColumns.from_model_data(base_fit, extended)
        candidates = columns.evaluate_term_additions(base_fit, terms, criterion.test == "Rao")
    table = criterion.build_table(base_fit, candidates)
    return _add_heading(table, "Single term additions", fit, criterion.scale)
