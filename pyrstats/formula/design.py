"""The design of a model, built from a model frame and applied to new data."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from pyrstats.formula import assembly
from pyrstats.formula.blank_levels import has_levels_from_data, reject_blank_levels
from pyrstats.formula.contrasts import Coding, select_contrast
from pyrstats.formula.data.columns import is_sparse
from pyrstats.formula.data.values import Factor, Logical, Matrix, Value
from pyrstats.formula.encoding import as_term_value
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.formula.formulaic_input import encode_predictors
from pyrstats.formula.frame import ModelFrame
from pyrstats.formula.prediction import NewData, encode_formula_rows, encode_matrix_rows
from pyrstats.formula.specification import DesignSpec
from pyrstats.formula.syntax.deparse import deparse_name
from pyrstats.formula.terms import Terms
from pyrstats.results.serialization import TRANSIENT
from pyrstats.runtime import warn


@dataclass(frozen=True, eq=False, repr=False)
class Design(DesignSpec, kind="pyrstats.Design"):
    """The column specification that a fit stores, with which it encodes new data.

    Attributes
    ----------
    column_names : list of str
        R's column names, without the intercept.
    term_labels : list of str
        R's term labels.
    assign : ndarray
        The term number of each column, from 1.
    xlevels : dict
        The levels of each factor.
    contrasts : dict
        The contrast of each factor: a name, or a dict with "matrix" and "names".
    strata : list of str
        The `strata()` variables, if the response is a survival time. Their main effects have no
        columns; the response has their combination as its column "strata".

    Examples
    --------
    >>> from pyrstats import datasets
    >>> from pyrstats.formula import model_data
    >>> model = model_data("Balance ~ Age + Region", datasets.load("Credit"))
    >>> model.design.contrasts
    {'Region': 'contr.treatment'}
    """

    is_from_formulaic: bool = False
    model_spec: Any = field(default=None, metadata=TRANSIENT)

    strata: list[str] = field(default_factory=list)

    @cached_property
    def layout(self) -> assembly.Layout:
        layout = super().layout
        for term_number, labels in enumerate(self.term_variables if self.strata else ()):
            if len(labels) == 1 and labels[0] in self.strata:
                no_columns = Coding([], first_level=len(self.xlevels[labels[0]]))
                layout[term_number] = [(self.terms[term_number][0], no_columns)]
        return layout

    @cached_property
    def _unstratified(self) -> Design:
        """An equivalent design for new rows, which needs `strata` only for interactions."""
        needed = {k for term in self.term_variables if len(term) > 1 for k in term}
        if needed.intersection(self.strata):
            return self
        variables = [label for label in self.variables if label not in self.strata]
        indices = {label: i for i, label in enumerate(variables)}
        terms = [[indices[k] for k in term] for term in self.term_variables if term[0] in indices]
        return replace(self, variables=variables, terms=terms, strata=[])

    def combine_strata(self, codes: list[np.ndarray]) -> np.ndarray:
        """Number from 1 the combinations of `codes`, which has an item for each of `strata`."""
        combined = np.zeros(len(codes[0]))
        for label, values in zip(self.strata, codes, strict=True):
            combined = combined * len(self.xlevels[label]) + values
        return combined + 1

    def format_stratum(self, number: float) -> str:
        """Return the label of a stratum `number` from `combine_strata`, such as "sex=1"."""
        levels = [self.xlevels[label] for label in self.strata]
        codes = np.unravel_index(int(number) - 1, list(map(len, levels)))
        return ", ".join(labels[code] for labels, code in zip(levels, codes, strict=True))

    def encode_strata(self, newdata: Any, name: str = "newdata") -> np.ndarray:
        """Return the stratum number of each row of `newdata`, or NaN if it is missing."""
        codes = []
        for label in self.strata:
            design = replace(self, response=label, response_levels=self.xlevels[label])
            response = encode_formula_rows(design, newdata, name, True).response
            assert response is not None
            codes.append(response.values)
        return self.combine_strata(codes)

    def encode_new_data(
        self, newdata: Any, name: str = "newdata", response: bool = False
    ) -> NewData:
        """Encode `newdata` with the levels, knots and centers of the fit.

        Labeled columns are matched by label. `name` is the argument name for error messages. If
        `response` is true, the left side of the formula is evaluated too.
        """
        if self.strata:
            encoded = encode_formula_rows(self._unstratified, newdata, name, response)
            if encoded.response is None:
                return encoded
            return replace(
                encoded, response=encoded.response.stratify(self.encode_strata(newdata, name))
            )
        if self.formula is not None:
            return encode_formula_rows(self, newdata, name, response)
        if response:
            raise ValueError(f"a model fitted to a matrix cannot read the response from {name}")
        if self.is_from_formulaic:
            newdata = encode_predictors(self.model_spec, self.column_names, newdata, name)
        return encode_matrix_rows(self, newdata, name)


def is_strata_label(label: str) -> bool:
    return label.startswith(("strata(", "survival::strata("))


def _validate_contrasts(contrasts: Mapping[str, Any] | None, frame: ModelFrame) -> dict[str, Any]:
    if contrasts is None:
        return {}
    if not isinstance(contrasts, Mapping):
        raise TypeError("contrasts must be a mapping such as {'Region': 'contr.sum'}")
    factors = [k for k, value in frame.values.items() if isinstance(value, Factor | Logical)]
    requests = {k if k in frame.values else deparse_name(str(k)): v for k, v in contrasts.items()}
    if unknown_labels := [label for label in requests if label not in factors]:
        raise FormulaError(
            f"contrasts names {format_items(unknown_labels)}, "
            f"but the factors are {format_items(factors) or 'none'}"
        )
    return requests


def _index_term_variables(terms: Terms) -> tuple[list[str], list[list[int]]]:
    """Return the labels of the variables that `terms` uses, and each term's indices into them."""
    used_indices = sorted({i for term in terms.terms for i in term})
    new_indices = {old: new for new, old in enumerate(used_indices)}
    labels = [terms.variables[i] for i in used_indices]
    return labels, [[new_indices[i] for i in term] for term in terms.terms]


def encode_frame(
    frame: ModelFrame,
    terms: Terms,
    contrasts: Mapping[str, Any] | None,
    sparse: bool,
    with_intercept: bool = False,
) -> tuple[Design, Any]:
    """Return the design and the model matrix of `terms`, whose variables are in `frame`."""
    if terms.response_was_predictor:
        warn(f"the response {terms.response} appeared on the right-hand side and was dropped")
    variables, indexed_terms = _index_term_variables(terms)
    term_values = {
        label: as_term_value(frame.get_variable(label))
        for label in variables
        if type(frame.values[label]) is not np.ndarray
    }
    factors = {k: value for k, value in term_values.items() if isinstance(value, Factor)}
    matrices = {k: value for k, value in term_values.items() if isinstance(value, Matrix)}
    requests = _validate_contrasts(contrasts, frame)
    response = None if terms.response is None else frame.values[terms.response]
    is_survival = isinstance(response, Matrix) and response.survival
    strata = list(filter(is_strata_label, factors)) if is_survival else []
    response = frame.get_variable(str(terms.response)) if isinstance(response, Factor) else None
    responses = {str(terms.response): response} if isinstance(response, Factor) else {}
    if checked_factors := responses | factors:
        for label, node in zip(terms.variables, terms.nodes, strict=True):
            if label in checked_factors and label not in frame.xlev and has_levels_from_data(node):
                reject_blank_levels(label, checked_factors[label], frame.selection.rows)
    expressions = zip(terms.variables, terms.expressions, strict=True)
    design = Design(
        column_names=[],
        assign=np.empty(0, dtype=np.intp),
        term_labels=list(terms.labels),
        intercept=terms.intercept or bool(strata),
        strata=strata,
        formula=terms.source,
        sparse=sparse or any(is_sparse(matrix.values) for matrix in matrices.values()),
        response=terms.response,
        response_levels=list(response.levels) if isinstance(response, Factor) else None,
        variables=variables,
        expressions={label: text for label, text in expressions if label != text},
        terms=indexed_terms,
        offsets=[terms.variables[i] for i in terms.offsets],
        xlevels={label: list(value.levels) for label, value in factors.items()},
        contrasts={
            label: "contr.treatment"
            if label in strata and len(value.levels) < 2
            else select_contrast(label, value, requests)
            for label, value in factors.items()
        },
        matrix_columns={label: matrix.get_suffixes() for label, matrix in matrices.items()},
        inputs=frame.state.inputs,
        states=frame.state.states,
        env=frame.state.env,
        row_dependent_digests=frame.row_dependent_digests,
    )
    row_count, take_rows = frame.selection.rows.count, frame.selection.take_rows
    _set_column_metadata(design, row_count)

    def get_value(i: int) -> Value:
        label = variables[i]
        return term_values[label] if label in term_values else take_rows(frame.values[label])

    return design, design.build_matrix(get_value, row_count, with_intercept and terms.intercept)


def _set_column_metadata(design: Design, row_count: int) -> None:
    """Validate the matrix size, then set `assign` and `column_names`, which grow with it."""
    if not design.sparse:
        assembly.validate_matrix_size(row_count, sum(design.column_counts))
    term_numbers = np.repeat(np.arange(1, len(design.terms) + 1), design.column_counts)
    object.__setattr__(design, "assign", term_numbers)
    design.column_names.extend(assembly.build_column_names(design.layout, design.variables))
