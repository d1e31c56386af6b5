"""Stepwise selection by AIC, as in R, and by p-value."""

import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyrstats.formatting import format_number, r_round
from pyrstats.formatting.coefficients import format_pval
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.selection.criterion import Criterion
from pyrstats.models.api.selection.scope import Scope
from pyrstats.models.api.selection.search import StepwiseSearch
from pyrstats.models.fitting.formula_text import wrap_formula
from pyrstats.models.results.anova_table import AnovaColumns
from pyrstats.models.results.glm import Glm
from pyrstats.models.results.model import Model
from pyrstats.runtime import thread_budget
from pyrstats.typing import TableLike
from pyrstats.validation import validate_bool, validate_integer, validate_number

_AIC_TOLERANCE = 1e-7
# An RSS below this fraction of the fitted sum of squares is rounding error, so tests are invalid.
_PERFECT_FIT_THRESHOLD = 1e-24


def step[Fit: Model](
    fit: Fit,
    scope: Scope | Mapping[str, Scope | None] | None = None,
    scale: float = 0,
    direction: str | None = None,
    trace: bool | int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: str | None = None,
    data: TableLike | None = None,
) -> Fit:
    """Add and drop terms while the AIC decreases.

    Parameters
    ----------
    fit : Lm, Glm or Coxph
        The initial model.
    scope : str, list of str, Lm, Glm or dict, optional
        The largest model, or `{"lower": ..., "upper": ...}`. Each is a formula in which `.` stands
        for the current terms, a list of term labels, or a fitted model.
    scale : float, default 0
        A known dispersion, with which an lm is scored by Mallows's Cp; 0 estimates it.
    direction : {"both", "backward", "forward"}, optional
        The allowed changes. By default "backward" without a scope, else "both".
    trace : bool or int, default 1
        Whether to print each step; 0 or False prints nothing.
    steps : int, default 1000
        The maximum number of steps.
    k : float, default 2
        The penalty per parameter; log(n) gives BIC.
    test : str, optional
        A test as in `drop1`, which only adds columns to the trace.
    data : DataFrame or mapping, optional
        The data of the fit. Only a model loaded from a pickle needs it.

    Returns
    -------
    Lm, Glm or Coxph
        The selected model. Its attribute `anova` is the path of the search.

    Examples
    --------
    >>> from pyrstats import datasets, lm, step
    >>> credit = datasets.load("Credit")
    >>> step(lm("Balance ~ Limit + Student + Region", credit), trace=0).term_labels
    ['Limit', 'Student']
    """
    criterion = Criterion.from_arguments(validate_model("step", fit), scale, k, test)
    return _search_by_criterion(fit, scope, direction, criterion, trace, steps, data, {})


def stepAIC[Fit: Model](
    fit: Fit,
    scope: Scope | Mapping[str, Scope | None] | None = None,
    scale: float = 0,
    direction: str | None = None,
    trace: bool | int = 1,
    *,
    steps: int = 1000,
    k: float = 2,
    test: str | None = None,
    data: TableLike | None = None,
) -> Fit:
    """Run the search of `step`, with MASS's trace and path.

    Parameters
    ----------
    fit : Lm, Glm or Coxph
        The initial model.
    scope : str, list of str, Lm, Glm or dict, optional
        The largest model, or `{"lower": ..., "upper": ...}`. Each is a formula in which `.` stands
        for the current terms, a list of term labels, or a fitted model.
    scale : float, default 0
        A known dispersion, with which an lm is scored by Mallows's Cp; 0 estimates it.
    direction : {"both", "backward", "forward"}, optional
        The allowed changes. By default "backward" without a scope, else "both".
    trace : bool or int, default 1
        Whether to print each step; 0 or False prints nothing.
    steps : int, default 1000
        The maximum number of steps.
    k : float, default 2
        The penalty per parameter; log(n) gives BIC.
    test : str, optional
        A test as in `drop1`, which only adds columns to the trace.
    data : DataFrame or mapping, optional
        The data of the fit. Only a model loaded from a pickle needs it.

    Returns
    -------
    Lm, Glm or Coxph
        The selected model. Its attribute `anova` is the path, headed by the first and last models.

    Examples
    --------
    >>> from pyrstats import datasets, lm, stepAIC
    >>> credit = datasets.load("Credit")
    >>> stepAIC(lm("Balance ~ Limit + Student + Region", credit), trace=0).term_labels
    ['Limit', 'Student']
    """
    criterion = Criterion.from_arguments(validate_model("stepAIC", fit), scale, k, test)
    headers = {"Pr(>F)": "Pr(F)", "Pr(>Chi)": "Pr(Chi)"}
    if not isinstance(fit, Glm):
        headers["F value"] = "F Value"
    selected = _search_by_criterion(fit, scope, direction, criterion, trace, steps, data, headers)
    assert selected.steps is not None
    path = selected.steps | {"Df": np.abs(selected.steps["Df"]).tolist()}
    heading = [
        "Stepwise Model Path \nAnalysis of Deviance Table",
        f"\nInitial Model:\n{wrap_formula(fit.formula)}",
        f"\nFinal Model:\n{wrap_formula(selected.formula)}\n\n",
    ]
    return selected.with_source(selected.source, steps=path, steps_heading=heading)


def _search_by_criterion[Fit: Model](
    fit: Fit,
    scope: Any,
    direction: str | None,
    criterion: Criterion,
    trace: bool | int,
    steps: int,
    data: Any,
    headers: Mapping[str, str],
) -> Fit:
    """Run the search. `headers` renames columns in the trace."""
    steps = validate_integer("steps", steps, minimum=0)
    trace = _validate_trace(trace)
    if not np.isfinite(value := criterion.evaluate(fit)):
        description = "not defined" if np.isnan(value) else "-infinity" if value < 0 else "infinity"
        raise ValueError(
            f"AIC is {description} for this model, so step cannot proceed; see step_pvalue"
        )
    if fit.test_df == 0 and not criterion.scale:
        raise ValueError("the model has no residual degrees of freedom, so step needs scale=")
    with thread_budget():
        search = StepwiseSearch(fit, scope, direction, criterion, data)
        _print_step(search, trace, "Start")
        for _ in range(steps):
            if (change := _find_best_change(search, trace, headers)) is None:
                break
            search.apply_changes(change)
            _print_step(search, trace, "\nStep")
            if (
                not -np.inf
                < search.path[-1].criterion_value
                < search.path[-2].criterion_value + _AIC_TOLERANCE
            ):
                break
    return search.build_result()


def _validate_trace(trace: Any) -> int:
    """Return the level of `trace`, which as in R is a Boolean or a number."""
    if isinstance(trace, numbers.Real) and not isinstance(trace, bool):
        return validate_integer("trace", trace, minimum=0)
    return validate_bool("trace", trace)


def _print_step(search: StepwiseSearch[Any], trace: int, heading: str) -> None:
    if trace:
        value = format_number(r_round(search.path[-1].criterion_value, 2))
        print(f"{heading}:  AIC={value}\n{wrap_formula(search.fit.formula)}\n")


def _find_best_change(
    search: StepwiseSearch[Any], trace: int, headers: Mapping[str, str]
) -> str | None:
    """Return the change with the lowest criterion. Aliased terms are dropped first, untraced."""
    table = search.build_deletion_table()
    if (aliased := np.flatnonzero(table.columns["Df"] == 0)).size:
        return table.rows[aliased[-1]]
    if (additions := search.build_addition_table()) is not None:
        columns = {k: np.r_[v, additions.columns[k][1:]] for k, v in table.columns.items()}
        table = AnovaColumns(table.rows + additions.rows[1:], columns)
    if len(table.rows) == 1:
        return None
    order = np.argsort(table.columns[search.criterion.get_name(search.fit)], kind="stable")
    order = order[table.columns["Df"][order] != 0]
    if trace:
        columns = {headers.get(name, name): column for name, column in table.columns.items()}
        print(AnovaColumns(table.rows, columns).take(order).to_text())
    return table.rows[order[0]] if order[0] else None


def step_pvalue[Fit: Model](
    fit: Fit,
    scope: Scope | Mapping[str, Scope | None] | None = None,
    direction: str | None = None,
    *,
    p_enter: float = 0.05,
    p_remove: float = 0.10,
    test: str | None = None,
    trace: bool | int = 1,
    steps: int = 1000,
    data: TableLike | None = None,
) -> Fit:
    """Add and drop terms by their p-values.

    Each step drops the least significant term if its p-value exceeds `p_remove`, and otherwise adds
    the most significant candidate if its p-value is below `p_enter`. The p-values of the selected
    model do not account for the search.

    Parameters
    ----------
    fit : Lm or Glm
        The initial model.
    scope : str, list of str, Lm, Glm or dict, optional
        The largest model, or `{"lower": ..., "upper": ...}`. Each is a formula in which `.` stands
        for the current terms, a list of term labels, or a fitted model.
    direction : {"both", "backward", "forward"}, optional
        By default "backward" without a scope, else "both". Without a scope, "forward" and "both"
        start from the null model and select among the terms of `fit`, which may outnumber its rows.
    p_enter : float, default 0.05
        The p-value below which a term is added.
    p_remove : float, default 0.10
        The p-value above which a term is dropped.
    test : str, optional
        "F", "Chisq" or for a glm "Rao". By default "Chisq" if the dispersion is known, else "F".
    trace : bool or int, default 1
        Whether to print each step; 0 or False prints nothing.
    steps : int, default 1000
        The maximum number of steps.
    data : DataFrame or mapping, optional
        The data of the fit. Only a model loaded from a pickle needs it.

    Returns
    -------
    Lm or Glm
        The selected model. Its attribute `anova` is the path of the search.

    Examples
    --------
    >>> from pyrstats import datasets, lm, step_pvalue
    >>> credit = datasets.load("Credit")
    >>> step_pvalue(lm("Balance ~ Limit + Region", credit), trace=0).term_labels
    ['Limit']
    """
    test = test or ("Chisq" if validate_model("step_pvalue", fit).test_df == np.inf else "F")
    criterion = Criterion.from_arguments(fit, 0, 2, test)
    if criterion.test == "none":
        raise ValueError('step_pvalue needs a test, not "none"')
    p_enter = validate_number("p_enter", p_enter, minimum=0, maximum=1)
    p_remove = validate_number("p_remove", p_remove, minimum=0, maximum=1)
    steps = validate_integer("steps", steps, minimum=0)
    trace = _validate_trace(trace)
    with thread_budget():
        search = StepwiseSearch(fit, scope, direction, criterion, data)
        if search.allows_addition and search.allows_deletion and p_enter > p_remove:
            raise ValueError(f"p_enter must be at most p_remove, {p_remove}; got {p_enter}")
        if scope is None and search.allows_addition:
            search.reset_to_lower_scope()
        p_values = _search_by_p_value(search, p_enter, p_remove, trace, steps)
    return search.build_result(**{"Pr(>F)" if criterion.test == "F" else "Pr(>Chi)": p_values})


def _search_by_p_value(
    search: StepwiseSearch[Any], p_enter: float, p_remove: float, trace: int, steps: int
) -> list[float]:
    if search.allows_deletion and search.fit.df_residual == 0:
        raise ValueError('the model has no residual degrees of freedom; use direction="forward"')
    if trace:
        print(f"Start:\n{wrap_formula(search.fit.formula)}")
    p_values, visited = [np.nan], set()
    for _ in range(steps):
        # Revisiting a model would repeat the same cycle of steps.
        if (terms := frozenset(search.fit.columns.terms.values())) in visited:
            break
        visited.add(terms)
        selection = _find_deletion(search, p_remove) or _find_addition(search, p_enter)
        if selection is None:
            break
        change, p_value = selection
        search.apply_changes(change)
        p_values.append(p_value)
        if trace:
            p_text = format_pval(p_value, 4)[0]
            print(f"\nStep:  {change}  (p-value: {p_text})\n{wrap_formula(search.fit.formula)}")
    return p_values


def _get_p_values(table: AnovaColumns) -> np.ndarray:
    return list(table.columns.values())[-1]


def _find_deletion(search: StepwiseSearch[Any], p_remove: float) -> tuple[str, float] | None:
    table = search.build_deletion_table()
    if (aliased := np.flatnonzero(table.columns["Df"] == 0)).size:
        return table.rows[aliased[-1]], np.nan
    p_values = np.nan_to_num(_get_p_values(table), nan=-1)
    index = int(p_values.argmax())
    return (table.rows[index], float(p_values[index])) if p_values[index] > p_remove else None


def _find_addition(search: StepwiseSearch[Any], p_enter: float) -> tuple[str, float] | None:
    if _is_perfect_fit(search.fit) or (table := search.build_addition_table()) is None:
        return None
    p_values = np.nan_to_num(_get_p_values(table), nan=2)
    p_values[table.columns["Df"] >= search.fit.df_residual] = 2
    # Small p-values underflow to 0, so the deviance breaks ties.
    deviances = table.columns["RSS" if "RSS" in table.columns else "Deviance"]
    index = np.lexsort((deviances, p_values))[0]
    return (table.rows[index], float(p_values[index])) if p_values[index] < p_enter else None


def _is_perfect_fit(fit: Model) -> bool:
    effects = fit.solution.effects
    return bool(fit.solution.rss <= _PERFECT_FIT_THRESHOLD * (effects @ effects))
