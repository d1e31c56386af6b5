"""The terms that may be added or dropped. An interaction always requires its marginal terms."""

from collections.abc import Iterable, Mapping
from typing import Any

from pyrstats.formula import model_terms, update
from pyrstats.formula.design import is_strata_label
from pyrstats.models.fitting.columns import Term
from pyrstats.models.results.model import Model
from pyrstats.validation import suggest_name
lazy from pyrstats.models.results.coxph import Coxph

# Terms by their labels.
type TermSet = dict[str, Term]
# A formula, a term label, several labels, or a fitted model.
type Scope = str | Iterable[str] | Model


def resolve_terms(scope: Any, fit: Model) -> TermSet:
    """Return the terms of `scope`. In a formula, `.` expands to the terms of `fit`."""
    terms = _parse_scope(scope, fit)
    if not isinstance(fit, Coxph):
        return terms
    # Partial likelihoods with different strata are not comparable, so the strata are fixed.
    strata = {label for term in terms.values() for label in term if is_strata_label(label)}
    if new_strata := strata.difference(fit.design.strata):
        raise ValueError(f"scope has {min(new_strata)}, but only the initial model can set strata")
    return {label: term for label, term in terms.items() if label not in strata}


def _parse_scope(scope: Any, fit: Model) -> TermSet:
    if isinstance(scope, Model):
        return scope.columns.terms
    if is_formula(scope):
        formula = fit.design.expanded_formula if fit.columns.is_formula else fit.formula
        return _parse_terms(update(formula or "", scope))
    labels = [scope] if isinstance(scope, str) else scope
    if not isinstance(labels, Iterable) or isinstance(labels, Mapping):
        raise TypeError(f"scope must be a formula, a model or term labels, not {scope!r}")
    return {label: fit.columns.terms.get(label) or _parse_single_term(label) for label in labels}


def is_formula(scope: Any) -> bool:
    return isinstance(scope, str) and "~" in scope


def _parse_terms(formula: str) -> TermSet:
    terms = model_terms(formula)
    expression = dict(zip(terms.variables, terms.expressions, strict=True)).__getitem__
    pairs = zip(terms.labels, terms.term_variables, strict=True)
    return {label: Term.from_variables(variables, expression) for label, variables in pairs}


def _parse_single_term(label: Any) -> Term:
    terms = list(_parse_terms(f"~{label}").values()) if isinstance(label, str) else []
    if len(terms) != 1:
        raise ValueError(f"scope must list single terms, such as 'x' or 'a:b'; got {label!r}")
    return terms[0]


def resolve_model_labels(terms: TermSet, fit: Model, argument_name: str) -> list[str]:
    """Return the labels that `fit` uses for `terms`, all of which must be in the model."""
    labels = {variables: label for label, variables in fit.columns.terms.items()}
    for label, variables in terms.items():
        if variables not in labels:
            hint = suggest_name(label, labels.values())
            raise ValueError(
                f"{argument_name} has the term {label!r}, which is not in the model.{hint}"
            )
    return [labels[variables] for variables in terms.values()]


def _subtract_terms(terms: TermSet, others: TermSet) -> TermSet:
    excluded = set(others.values())
    return {label: variables for label, variables in terms.items() if variables not in excluded}


def validate_upper_scope(fit: Model, upper: TermSet) -> None:
    if missing_terms := _subtract_terms(fit.columns.terms, upper):
        raise ValueError(
            f"the upper scope lacks the model's term {next(iter(missing_terms))!r}; "
            'write it as "~ . + ..." to keep the current terms'
        )


def _group_by_variable(terms: TermSet) -> dict[str, list[Term]]:
    groups: dict[str, list[Term]] = {}
    for variables in terms.values():
        for variable in variables:
            groups.setdefault(variable, []).append(variables)
    return groups


def find_droppable_terms(terms: TermSet, lower: TermSet) -> list[str]:
    """Return the labels of the `terms` outside `lower` that are marginal to no other such term."""
    optional_terms = _subtract_terms(terms, lower)
    terms_by_variable = _group_by_variable(optional_terms)
    return [
        label
        for label, variables in optional_terms.items()
        if not any(variables < other for other in terms_by_variable[min(variables)])
    ]


def find_addable_terms(terms: TermSet, upper: TermSet) -> TermSet:
    """Return the terms of `upper` missing from `terms` that have no missing marginal term."""
    absent = _subtract_terms(upper, terms)
    terms_by_variable = _group_by_variable(absent)
    return {
        label: variables
        for label, variables in absent.items()
        if not any(
            other < variables for variable in variables for other in terms_by_variable[variable]
        )
    }
