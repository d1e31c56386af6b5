"""Construction of formulas from other formulas or from term labels."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, overload

from pyrstats.formula.errors import FormulaError
from pyrstats.formula.syntax.deparse import deparse, deparse_name
from pyrstats.formula.syntax.parser import parse_expression, parse_formula
from pyrstats.formula.syntax.tree import Call, Chain, Name, Node, Unary, find_variable_names
from pyrstats.formula.terms import model_terms
from pyrstats.generics import dispatch
from pyrstats.validation import validate_bool


def _substitute_dot(node: Node, replacement: Node, is_enclosed: bool = True) -> Node:
    """Return `node` with `replacement` for each dot, parenthesized where precedence requires."""
    if isinstance(node, Name) and node.name == ".":
        needs_parentheses = isinstance(replacement, Chain | Unary) and not is_enclosed
        return Unary("(", replacement) if needs_parentheses else replacement
    if isinstance(node, Unary):
        return replace(
            node, operand=_substitute_dot(node.operand, replacement, node.operator == "(")
        )
    if isinstance(node, Call | Chain):
        is_call = isinstance(node, Call)
        operands = (_substitute_dot(operand, replacement, is_call) for operand in node.operands)
        return replace(node, operands=tuple(operands))
    return node


def exclude_from_dot(formula: str, column: str, names: Iterable[str] | None = None) -> str:
    """Return `formula` with `(. - column)` in place of each `.` on its right side.

    As in R, an NA in `column` then still drops its row. Given the column `names` of the data,
    `.` becomes the sum of the other columns instead, so that `column` is not read.
    """
    response, predictors = parse_formula(formula)
    if "." not in find_variable_names(predictors):
        return formula
    text = f". - {deparse_name(column)}"
    if names is not None:
        excluded = {column, *(() if response is None else find_variable_names(response))}
        text = " + ".join(deparse_name(name) for name in names if name not in excluded) or text
    dot = parse_formula(f"~ {text}").predictors
    left = "" if response is None else deparse(response, exact=True)
    return f"{left} ~ {deparse(_substitute_dot(predictors, dot), exact=True)}"


@overload
def update(old: str, new: str, /) -> str: ...
@overload
def update[Fit](old: Fit, new: str | None = None, /, **changes: Any) -> Fit: ...
def update(old: Any, new: str | None = None, /, **changes: Any) -> Any:
    """Modify a formula, or refit a model with modified arguments, like R's update.

    Parameters
    ----------
    old : str or fitted model
        A formula, or a fit that has an `update` method.
    new : str, optional
        A formula in which `.` is the same side of `old`. Required if `old` is a formula.
    **changes
        For a fit, the arguments to replace, such as `data` or `subset`.

    Returns
    -------
    str or fitted model
        The new formula or fit. As in R, a formula is simplified, unless `old` contains a `.`,
        which cannot be expanded without data.

    Examples
    --------
    >>> from pyrstats import update
    >>> update("y ~ x + z", ". ~ . - x")
    'y ~ z'
    """
    if not isinstance(old, str):
        return dispatch("update", old, *([] if new is None else [new]), **changes)
    if changes or not isinstance(new, str):
        raise TypeError("update() of a formula takes one other formula, such as '. ~ . - x'")
    old_formula, new_formula = parse_formula(old), parse_formula(new)
    response = new_formula.response or old_formula.response
    if new_formula.response is not None and old_formula.response is not None:
        response = _substitute_dot(new_formula.response, old_formula.response)
    left = "" if response is None else deparse(response, exact=True)
    right = deparse(_substitute_dot(new_formula.predictors, old_formula.predictors), exact=True)
    text = f"~{right}" if left in ("", ".") else f"{left} ~ {right}"
    return text if "." in find_variable_names(old_formula.predictors) else model_terms(text).formula


def _quote_label(label: Any, argument_name: str) -> str:
    if not isinstance(label, str):
        raise TypeError(f"{argument_name} must be text, not {type(label).__name__}")
    try:
        parse_expression(label)
    except FormulaError:
        return deparse_name(label)
    return label


def reformulate(
    termlabels: str | Iterable[str], response: str | None = None, intercept: bool = True
) -> str:
    """Build a formula from term labels, like R's reformulate.

    Parameters
    ----------
    termlabels : str or iterable of str
        The terms. A label that is not an R expression, such as "sale price", is quoted as a
        column name.
    response : str, optional
        The left side. By default the formula has none.
    intercept : bool, default True
        If false, append `- 1`.

    Returns
    -------
    str
        The formula.

    Examples
    --------
    >>> from pyrstats import reformulate
    >>> reformulate(["x", "log(z)", "sale price"], "y")
    'y ~ x + log(z) + `sale price`'
    """
    labels = [termlabels] if isinstance(termlabels, str) else termlabels
    right = " + ".join(_quote_label(label, "each of termlabels") for label in labels) or "1"
    right += "" if validate_bool("intercept", intercept) else " - 1"
    text = f"~{right}" if response is None else f"{_quote_label(response, 'response')} ~ {right}"
    parse_formula(text)
    return text
