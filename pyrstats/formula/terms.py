"""Term algebra: the meaning of `+ - : * / ^ %in% . 0 1` outside a function call."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from pyrstats.formula.errors import FormulaError
from pyrstats.formula.limits import MAX_EXPANSION_WORK, MAX_LABEL_CHARACTERS, MAX_TERMS
from pyrstats.formula.syntax.deparse import deparse, deparse_name
from pyrstats.formula.syntax.parser import parse_formula
from pyrstats.formula.syntax.tree import (
    Call,
    Chain,
    Constant,
    Name,
    Node,
    Unary,
    find_variable_names,
)

# The indices of a term's variables, in increasing order.
type Term = tuple[int, ...]
type _TermSet = dict[Term, None]
_TERM_OPERATORS = {"+", "-", "*", "/", ":", "^", "%in%"}
_MAX_CACHED_COLUMNS = 20_000


@dataclass(frozen=True, eq=False)
class Terms:
    """A formula with its operators and `.` expanded, as returned by `model_terms`.

    Attributes
    ----------
    labels : tuple of str
        R's term labels.
    variables : tuple of str
        Every variable in the formula: the response first, then in order of appearance. This
        includes offsets and variables that occur only in removed terms.
    terms : tuple of tuple of int
        The indices in `variables` of each term's variables.
    intercept : bool
        Whether the model has an intercept.

    Examples
    --------
    >>> from pyrstats.formula import model_terms
    >>> model_terms("y ~ a * b").variables
    ('y', 'a', 'b')
    """

    source: str
    variables: tuple[str, ...]
    nodes: tuple[Node, ...]
    has_response: bool
    terms: tuple[Term, ...]
    intercept: bool
    offsets: tuple[int, ...]
    response_was_predictor: bool

    @property
    def response(self) -> str | None:
        return self.variables[0] if self.has_response else None

    @cached_property
    def term_variables(self) -> list[list[str]]:
        return [[self.variables[i] for i in term] for term in self.terms]

    @cached_property
    def labels(self) -> tuple[str, ...]:
        return tuple([":".join([self.variables[i] for i in term]) for term in self.terms])

    @cached_property
    def expressions(self) -> tuple[str, ...]:
        """The R code of each variable at full precision, parenthesized for use in a formula."""
        pairs = zip(self.variables, self.nodes, strict=True)
        texts = [
            label if type(node) is Name else _deparse_parenthesized(node) for label, node in pairs
        ]
        if self.has_response:
            texts[0] = deparse(self.nodes[0], exact=True)
        return tuple(texts)

    @cached_property
    def term_expressions(self) -> dict[str, str]:
        """The R code of each term by label. Unlike a label, `(x > 1)` is valid in a formula."""
        texts = (":".join([self.expressions[i] for i in term]) for term in self.terms)
        return dict(zip(self.labels, texts, strict=True))

    @cached_property
    def formula(self) -> str:
        """The formula with every term listed explicitly."""
        expressions = self.expressions
        terms = [[expressions[i] for i in term] for term in (*self.terms, *zip(self.offsets))]
        return format_expanded_formula(
            expressions[0] if self.has_response else None, terms, self.intercept
        )


def format_expanded_formula(
    response: str | None, terms: Iterable[Iterable[str]], intercept: bool
) -> str:
    right = (" + ".join(map(":".join, terms)) or "1") + ("" if intercept else " - 1")
    return f"~{right}" if response is None else f"{response} ~ {right}"


def _deparse_parenthesized(node: Node) -> str:
    text = deparse(node, exact=True)
    needs_parentheses = isinstance(node, Chain) or (
        isinstance(node, Unary) and node.operator != "("
    )
    return f"({text})" if needs_parentheses else text


class _TermExpander:
    def __init__(self, response: Node | None, columns: Sequence[str] | None) -> None:
        self.variable_indices: dict[str, int] = {}
        self.nodes: list[Node] = []
        self.intercept = True
        self.work = 0
        self.columns = columns
        self.response_names = set() if response is None else set(find_variable_names(response))
        if response is not None:
            self.register_variable(response)

    def register_variable(self, node: Node, label: str | None = None) -> Term:
        index = self.variable_indices.setdefault(label or deparse(node), len(self.nodes))
        if index == len(self.nodes):
            self.nodes.append(node)
        return (index,)

    @cached_property
    def dot_terms(self) -> _TermSet:
        names = (name for name in self.columns or () if name not in self.response_names)
        return {self.register_variable(Name(name), deparse_name(name)): None for name in names}

    def expand(self, node: Node, is_added: bool = True) -> _TermSet:
        match node:
            case Name(name="."):
                if self.columns is None:
                    raise FormulaError(
                        "'.' expands to the columns of data=, which is missing", node.span
                    )
                self.record_work(len(self.dot_terms) // 8, 0, node)
                return dict(self.dot_terms)
            case Constant():
                return self.expand_constant(node, is_added)
            case Unary(operator="(" | "+"):
                return self.expand(node.operand, is_added)
            case Unary(operator="-"):
                self.expand(node.operand, not is_added)
                return {}
            case Unary(operator="~") | Chain(operators=("~", *_)):
                raise FormulaError("a formula has exactly one ~", node.span)
            case Chain(operators=("|" | "||",)) if _starts_with_intercept(node.operands[0]):
                raise FormulaError("random effects such as (1 | g) are not supported", node.span)
            case Chain() if not _TERM_OPERATORS.isdisjoint(node.operators):
                return self.expand_chain(node, is_added)
        return {self.register_variable(node): None}

    def expand_constant(self, node: Constant, is_added: bool) -> _TermSet:
        if node.value in (0, 1):
            self.intercept = bool(node.value) == is_added
        elif node.value is not None:
            hint = "put a name between backticks, and arithmetic inside I()"
            raise FormulaError(f"{deparse(node)} cannot be a term: {hint}", node.span)
        return {}

    def expand_chain(self, node: Chain, is_added: bool) -> _TermSet:
        # In `x %% 2 %in% a`, the prefix up to the last non-term operator is one variable.
        other_indices = [i for i, name in enumerate(node.operators) if name not in _TERM_OPERATORS]
        prefix_length = other_indices[-1] + 1 if other_indices else 0
        head = Chain(node.operands[: prefix_length + 1], node.operators[:prefix_length], node.span)
        if prefix_length:
            terms = {self.register_variable(head): None}
        else:
            terms = self.expand(node.operands[0], is_added)
        for operator, operand in zip(
            node.operators[prefix_length:], node.operands[prefix_length + 1 :], strict=True
        ):
            if operator == "^":
                terms = self.expand_power(terms, operand)
            elif operator == "-":
                for term in self.expand(operand, not is_added):
                    terms.pop(term, None)
            elif operator == "+":
                terms.update(self.expand(operand, is_added))
            else:
                terms = self.combine_terms(operator, terms, self.expand(operand, is_added), node)
        return terms

    def combine_terms(self, operator: str, left: _TermSet, right: _TermSet, node: Node) -> _TermSet:
        if operator == ":":
            return self.cross_terms(left, right, node)
        if operator == "%in%":
            return self.cross_terms(left, [_merge_terms(right)], node)
        if operator == "*":
            return left | right | self.cross_terms(left, right, node)
        if not left:
            raise FormulaError("/ nests terms; for division write I(1/x)", node.span)
        return left | self.cross_terms([_merge_terms(left)], right, node)

    def cross_terms(self, left: Iterable[Term], right: Iterable[Term], node: Node) -> _TermSet:
        left, right = list(left), list(right)
        term_length = max(map(len, left), default=0) + max(map(len, right), default=0)
        self.record_work(max(len(left) * len(right), len(left) + len(right)), term_length, node)
        return {tuple(sorted({*a, *b})): None for a in left for b in right}

    def expand_power(self, base: _TermSet, exponent: Node) -> _TermSet:
        value = exponent.value if isinstance(exponent, Constant) else None
        if not isinstance(value, float) or not 1 <= value < math.inf or not value.is_integer():
            message = "the power of terms must be a positive integer; for arithmetic use I()"
            raise FormulaError(message, exponent.span)
        degree = min(int(value), len(base) + 1)
        if all(len(term) == 1 for term in base):
            return self.generate_combinations([term[0] for term in base], degree, exponent)
        terms = base
        for _ in range(degree - 1):
            terms = self.cross_terms(base, terms, exponent)
        return terms

    def generate_combinations(self, variables: list[int], degree: int, node: Node) -> _TermSet:
        """Return the terms of repeated crossing, in the same order, but generating each once."""
        counts = (math.comb(len(variables), order) for order in range(1, degree + 1))
        for total in itertools.accumulate(counts, initial=0):
            if total > MAX_TERMS:
                raise _create_term_limit_error(node)
        self.record_work(total, 0, node)
        return {
            tuple(sorted((first, *combination))): None
            for i, first in enumerate(variables)
            for size in range(degree)
            for combination in itertools.combinations(variables[i + 1 :] if size else (), size)
        }

    def record_work(self, pair_count: int, term_length: int, node: Node) -> None:
        self.work += pair_count * (1 + term_length // 8)
        if self.work > MAX_EXPANSION_WORK:
            raise _create_term_limit_error(node)


def _starts_with_intercept(node: Node) -> bool:
    is_sum = isinstance(node, Chain) and node.operators[0] == "+"
    return isinstance(node.operands[0] if isinstance(node, Chain) and is_sum else node, Constant)


def _create_term_limit_error(node: Node) -> FormulaError:
    return FormulaError(
        f"the formula expands to too many terms (the limit is about {MAX_TERMS:,}); "
        "lower the order of the interactions, or pass a matrix",
        node.span,
    )


def _merge_terms(terms: Iterable[Term]) -> Term:
    return tuple(sorted({i for term in terms for i in term}))


def _expand_formula(text: str, columns: tuple[str, ...] | None) -> Terms:
    response, predictors = parse_formula(text)
    expander = _TermExpander(response, columns)
    try:
        terms = expander.expand(predictors)
        label_lengths = list(map(len, expander.variable_indices))
        if sum(label_lengths[i] for term in terms for i in term) > MAX_LABEL_CHARACTERS:
            raise _create_term_limit_error(predictors)
    except FormulaError as error:
        raise error.underline_span(text) from None
    has_response = response is not None
    response_was_predictor = has_response and terms.pop((0,), False) is None
    nodes = expander.nodes
    offsets = [
        i
        for i, node in enumerate(nodes)
        if type(node) is Call and node.function == "offset" and i >= has_response
    ]
    retained_terms = filter(set(offsets).isdisjoint, terms) if offsets else terms
    return Terms(
        source=text,
        variables=tuple(expander.variable_indices),
        nodes=tuple(nodes),
        has_response=has_response,
        terms=tuple(sorted(retained_terms, key=len)),
        intercept=expander.intercept,
        offsets=tuple(offsets),
        response_was_predictor=response_was_predictor,
    )


_expand_formula_cached = lru_cache(maxsize=32)(_expand_formula)


def require_formula_string(formula: object) -> None:
    if not isinstance(formula, str):
        raise TypeError(f"formula must be text such as 'y ~ x', not {type(formula).__name__}")


def model_terms(formula: str, columns: Sequence[str] | None = None) -> Terms:
    """Expand a formula into its terms, like R's terms.

    Parameters
    ----------
    formula : str
        An R formula.
    columns : sequence of str, optional
        The column names of the data. `.` expands to those that the response does not use.

    Returns
    -------
    Terms
        The terms in R's order.

    Examples
    --------
    >>> from pyrstats.formula import model_terms
    >>> model_terms("y ~ .^2", ["y", "a", "b"]).labels
    ('a', 'b', 'a:b')
    """
    require_formula_string(formula)
    if columns is None or "." not in formula:
        return _expand_formula_cached(formula, None)
    expand = _expand_formula_cached if len(columns) <= _MAX_CACHED_COLUMNS else _expand_formula
    return expand(formula, tuple(columns))
