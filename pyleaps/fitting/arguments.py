"""Validation of the arguments that the subset selection functions share."""

import string
from dataclasses import dataclass
from typing import Any

import numpy as np

from pyleaps.solver.search import CANDIDATE, FORCED_IN, FORCED_OUT, SearchOptions
from pyrstats.formula import Design, ModelData
from pyrstats.formula.data.column_labels import ColumnLabels
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.typing import Selector
from pyrstats.validation import validate_bool, validate_choice, validate_integer

METHODS = ("exhaustive", "backward", "forward", "seqrep")
MAX_NBEST = 100_000


def _make_default_names(column_count: int) -> list[str]:
    if column_count <= len(string.ascii_lowercase):
        return list(string.ascii_lowercase[:column_count])
    return [str(number) for number in range(1, column_count + 1)]


def build_regression_data(arguments: DataArguments) -> ModelData:
    """Return the data of a linear model with one numeric response and at least one predictor."""
    data = arguments.to_model_data(accept_sparse=False, default_names=_make_default_names)
    if data.response.to_numeric().ndim != 1:
        columns = data.response.values.shape[1]
        raise ValueError(f"the response must be one column; {data.response.name} has {columns}")
    validate_predictors(data)
    return data


def validate_predictors(data: ModelData) -> None:
    if data.x.shape[1] == 0:
        raise ValueError("the model has no predictors to select from")


def get_column_terms(design: Design, by_term: bool) -> np.ndarray:
    """Return, for each column, the index of the term with which it is selected."""
    if by_term:
        return np.asarray(design.assign, dtype=np.int64) - 1
    return np.arange(len(design.column_names), dtype=np.int64)


def get_term_names(design: Design, by_term: bool) -> list[str]:
    return design.term_labels if by_term else design.column_names


@dataclass(eq=False)
class SearchArguments:
    """The caller's unvalidated search arguments."""

    nvmax: int | None = None
    method: str = "exhaustive"
    force_in: Selector | None = None
    force_out: Selector | None = None
    by_term: bool = False
    really_big: bool = True
    nbest: int = 1
    nested: bool | None = None
    criterion: str | None = None


def make_search_options(design: Design, search: SearchArguments) -> SearchOptions:
    """Validate `search`, and resolve variable names to indices."""
    nvmax, nested, criterion = search.nvmax, search.nested, search.criterion
    by_term = validate_bool("by_term", search.by_term)
    method = validate_choice("method", search.method, METHODS)
    nbest = validate_integer("nbest", search.nbest, minimum=1, maximum=MAX_NBEST)
    roles = _assign_roles(design, by_term, search.force_in, search.force_out)
    nvmax = len(roles) if nvmax is None else validate_integer("nvmax", nvmax, minimum=1)
    if nvmax <= (forced_count := int((roles == FORCED_IN).sum())):
        raise ValueError(
            f"nvmax counts the {forced_count} forced in, so it must be larger; got {nvmax}"
        )
    is_big = len(roles) >= 50 or nbest > 40
    if not validate_bool("really_big", search.really_big) and is_big and method == "exhaustive":
        raise ValueError(
            f"an exhaustive search of {len(roles)} variables with nbest={nbest} may be slow: from "
            "50 variables or nbest=41, pass really_big=True, or choose another method"
        )
    if criterion is not None:
        criterion = validate_choice("criterion", criterion, ("bic", "aic"))
        if method != "exhaustive" or by_term:
            raise ValueError("criterion needs method='exhaustive' and by_term=False; see bestglm")
    nested = nbest == 1 if nested is None else validate_bool("nested", nested)
    nbest = 1 if nested and method in ("forward", "backward") else nbest
    terms, nvmax = get_column_terms(design, by_term), min(nvmax, len(roles))
    return SearchOptions(terms, roles, method, nvmax, nbest, nested, by_term, criterion)


def _assign_roles(design: Design, by_term: bool, force_in: Any, force_out: Any) -> np.ndarray:
    names = get_term_names(design, by_term)
    roles = np.full(len(names), CANDIDATE)
    if force_in is None and force_out is None:
        return roles
    roles[_resolve_forced_terms("force_in", force_in, design, by_term)] = FORCED_IN
    excluded = _resolve_forced_terms("force_out", force_out, design, by_term)
    if conflicts := [names[index] for index in excluded if roles[index] == FORCED_IN]:
        raise ValueError(f"{conflicts[0]!r} is in both force_in and force_out")
    roles[excluded] = FORCED_OUT
    if not (roles == CANDIDATE).any():
        raise ValueError("force_in and force_out leave no variable to choose")
    return roles


def _resolve_forced_terms(name: str, value: Any, design: Design, by_term: bool) -> np.ndarray:
    """Resolve indices, a mask or names to indices. A term label selects all of its columns."""
    names = get_term_names(design, by_term)
    if value is None:
        return np.zeros(0, dtype=np.intp)
    selection = [value] if isinstance(value, str) else value
    if isinstance(selection, list | tuple) and all(isinstance(label, str) for label in selection):
        column_term_labels = np.array(design.term_labels, dtype=object)[design.assign - 1]
        value = []
        for label in selection:
            is_term = label not in names and label in design.term_labels
            value += (
                [names[j] for j in np.flatnonzero(column_term_labels == label)]
                if is_term
                else [label]
            )
    is_formula = design.formula is not None
    labels = ColumnLabels(names, len(names)) if is_formula else design.column_labels
    return labels.resolve_selection(name, value)
