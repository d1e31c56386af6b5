"""The state of a stepwise search: its scope, its current model and its path."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from pyrstats.formula import update
from pyrstats.models.api.selection.candidates import (
    CandidateColumns,
    encode_extended_model,
    evaluate_term_deletions,
    restrict_to_fitted_rows,
)
from pyrstats.models.api.selection.criterion import Criterion
from pyrstats.models.api.selection.scope import (
    TermSet,
    find_addable_terms,
    find_droppable_terms,
    resolve_model_labels,
    resolve_terms,
    validate_upper_scope,
)
from pyrstats.models.results.anova_table import AnovaColumns
from pyrstats.models.results.model import Model
from pyrstats.models.results.refitting import format_refit_call, refit_formula, resolve_source
from pyrstats.validation import validate_choice


class Step(NamedTuple):
    change: str
    df_residual: int
    deviance: float
    criterion_value: float


def _resolve_scope(fit: Model, scope: Any) -> tuple[TermSet, TermSet]:
    if not isinstance(scope, Mapping):
        scope = {"upper": scope}
    if unknown := scope.keys() - {"lower", "upper"}:
        raise ValueError(f'scope may have the keys "lower" and "upper", not {min(unknown)!r}')
    lower = {} if scope.get("lower") is None else resolve_terms(scope["lower"], fit)
    upper = fit.columns.terms if scope.get("upper") is None else resolve_terms(scope["upper"], fit)
    resolve_model_labels(lower, fit, "the lower scope")
    validate_upper_scope(fit, upper)
    return lower, upper


class StepwiseSearch[Fit: Model]:
    """A search in which every model is fitted to the rows of `initial_fit`.

    A formula is encoded again for each model, since a factor's columns can depend on the other
    terms. The terms of a matrix are its columns, which `initial_fit` stores.
    """

    def __init__(
        self, fit: Fit, scope: Any, direction: str | None, criterion: Criterion, data: Any
    ) -> None:
        direction = direction or ("backward" if scope is None else "both")
        direction = validate_choice("direction", direction, ("both", "backward", "forward"))
        self.initial_fit = self.fit = fit
        self.criterion = criterion
        self.lower, self.upper = _resolve_scope(fit, scope)
        self.allows_deletion = direction != "forward"
        self.allows_addition = direction != "backward"
        if isinstance(scope, Mapping) and scope.get("upper") is None:
            self.allows_addition = False
        self.source = (
            resolve_source(fit, data) if fit.columns.is_formula or data is not None else None
        )
        self.candidate_columns: CandidateColumns | None = None
        if self.source is None:
            resolve_model_labels(self.upper, fit, "with a matrix, the upper scope")
            self.candidate_columns = CandidateColumns.from_fit(fit)
        self.path: list[Step] = []
        self._record_step("")

    def _record_step(self, change: str) -> None:
        fit = self.fit
        self.path.append(Step(change, fit.df_residual, fit.deviance, self.criterion.evaluate(fit)))

    def build_deletion_table(self) -> AnovaColumns:
        terms = self.fit.columns.terms
        labels = find_droppable_terms(terms, self.lower) if self.allows_deletion else []
        candidates = evaluate_term_deletions(self.fit, labels, self.criterion.test == "Rao")
        signed_candidates = candidates._replace(labels=[f"- {label}" for label in labels])
        return self.criterion.build_table(self.fit, signed_candidates)

    def build_addition_table(self) -> AnovaColumns | None:
        terms = self.allows_addition and find_addable_terms(self.fit.columns.terms, self.upper)
        if not terms:
            return None
        columns = self._get_candidate_columns(terms)
        candidates = columns.evaluate_term_additions(self.fit, terms, self.criterion.test == "Rao")
        signed_candidates = candidates._replace(labels=[f"+ {label}" for label in terms])
        return self.criterion.build_table(self.fit, signed_candidates)

    def _get_candidate_columns(self, terms: TermSet) -> CandidateColumns:
        if self.candidate_columns is not None:
            return self.candidate_columns
        assert self.source is not None
        # Main effects in a model with an intercept have the same columns in every model.
        is_reusable = self.fit.columns.intercept and all(
            len(term) == 1 for term in self.upper.values()
        )
        source = restrict_to_fitted_rows(self.initial_fit, self.source)
        data = encode_extended_model(self.fit, source, self.upper if is_reusable else terms)
        if data.omitted.count:
            raise ValueError(
                f"the scope's variables have NAs on {data.omitted.count} of the model's rows, so "
                "the models could not be compared; fit to na_omit(data) first"
            )
        columns = CandidateColumns.from_model_data(self.fit, data)
        self.candidate_columns = columns if is_reusable else None
        return columns

    def apply_changes(self, *changes: str) -> None:
        """Add or drop terms. Each of `changes` has the form "+ x" or "- x"."""
        if self.source is None:
            self.fit = self._refit_columns(changes)
        else:
            terms = self.upper | self.fit.columns.terms
            edits = " ".join(change[:2] + terms[change[2:]].text for change in changes)
            formula = update(self.fit.design.expanded_formula or "", f"~ . {edits}")
            source = restrict_to_fitted_rows(self.initial_fit, self.source)
            self.fit = refit_formula(self.fit, source, formula)
        self._record_step(" ".join(changes))

    def _refit_columns(self, changes: tuple[str, ...]) -> Fit:
        dropped = {change[2:] for change in changes if change[0] == "-"}
        labels = [label for label in self.fit.term_labels if label not in dropped]
        labels += [change[2:] for change in changes if change[0] == "+"]
        columns = self.initial_fit.columns
        indices = np.array([j for label in labels for j in columns.blocks[label]], dtype=np.intp)
        indices -= columns.intercept
        call = format_refit_call(self.initial_fit, columns.take(indices).formula)
        return self.initial_fit.select_columns(indices, call)

    def reset_to_lower_scope(self) -> None:
        """Restart the search from the terms of the lower scope."""
        required = set(self.lower.values())
        labels = [label for label, term in self.fit.columns.terms.items() if term not in required]
        if labels:
            self.apply_changes(*(f"- {label}" for label in labels))
            self.path = [self.path[-1]._replace(change="")]

    def build_result(self, **extra_columns: list[float]) -> Fit:
        """Return the current model, with the path and the omitted rows of `initial_fit`."""
        changes, df, deviances, values = map(list, zip(*self.path, strict=True))
        # Dropping a dependent term changes the deviance only by rounding error.
        is_unchanged = np.isclose(deviances[1:], deviances[:-1], 1e-12, atol=0)
        deviance_changes = np.abs(np.diff(deviances)) * ~is_unchanged
        steps = {
            "Step": changes,
            "Df": [np.nan, *np.diff(df).tolist()],
            "Deviance": [np.nan, *deviance_changes.tolist()],
            "Resid. Df": df,
            "Resid. Dev": deviances,
            self.criterion.get_name(self.fit): values,
        }
        rows = self.fit.observations
        rows = rows and replace(rows, omitted=self.initial_fit.fitted_rows.omitted)
        return self.fit.with_source(
            self.source, steps=steps | extra_columns, steps_heading=None, observations=rows
        )
