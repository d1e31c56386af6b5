"""A model's formula as R prints it in tables and traces."""

import re
from dataclasses import replace
from typing import Any

from pyrstats.formula import Design
from pyrstats.formula.data.table import Table
from pyrstats.formula.syntax.deparse import deparse, deparse_name
from pyrstats.formula.syntax.parser import parse_formula
from pyrstats.formula.syntax.tree import Chain, Name, Node, Unary, find_variable_names
from pyrstats.validation import is_dask

_MAX_LINE_BYTES = 60
# Matches quoted text, which is never split, or a token after which R may break a line.
_LINE_BREAK_PATTERN = re.compile(
    r"""`(?:\\.|[^`])*`|"(?:\\.|[^"])*"|( (?:[-+*~<>&|]|[<>=!]=) |, )"""
)


def build_default_formula(data: Any) -> str:
    """Return the formula of a call without one: the first column of `data` on the others."""
    if data is None:
        raise TypeError("formula is missing: pass a formula, a matrix and a response, or data=")
    names = list(map(str, getattr(data, "columns", ()))) if is_dask(data) else Table(data).names
    if len(names) < 2:
        raise ValueError(f"without a formula, data needs at least 2 columns; got {len(names)}")
    return f"{deparse_name(names[0])} ~ ."


def find_dot_columns(formula: str | None, data: Any) -> list[str] | None:
    """Return the columns of `data` that `.` expands to, or None if the terms determine them."""
    if formula is None or "." not in formula:
        return None
    response, predictors = parse_formula(formula)
    if (
        response is None
        or isinstance(predictors, Name)
        or "." not in find_variable_names(predictors)
    ):
        return None
    response_variables = set(find_variable_names(response))
    return [name for name in Table(data).names if name not in response_variables]


def format_formula(design: Design, dot_columns: list[str] | None) -> str:
    """Return the formula of `design` with `.` expanded to `dot_columns`."""
    response, predictors = parse_formula(design.formula or "")
    if response is None or ("." in find_variable_names(predictors) and not dot_columns):
        return design.expanded_formula or ""
    if dot_columns:
        columns = Chain(tuple(map(Name, dot_columns)), ("+",) * (len(dot_columns) - 1))
        predictors = _expand_dot(predictors, columns, omit_parentheses=True)
    return f"{deparse(response)} ~ {deparse(predictors)}"


def _expand_dot(node: Node, columns: Chain, omit_parentheses: bool) -> Node:
    """Replace `.` in `node` by the sum `columns`, in parentheses next to any operator but +."""
    if isinstance(node, Name) and node.name == ".":
        return columns if omit_parentheses or not columns.operators else Unary("(", columns)
    if isinstance(node, Unary):
        return replace(node, operand=_expand_dot(node.operand, columns, node.operator == "("))
    if isinstance(node, Chain):
        pairs = zip(node.operands, (node.operators[0], *node.operators), strict=True)
        operands = (_expand_dot(operand, columns, operator == "+") for operand, operator in pairs)
        return replace(node, operands=tuple(operands))
    return node


def wrap_formula(formula: str) -> str:
    """Wrap `formula` as R's deparse does: at the first break point after 60 bytes of a line."""
    lines: list[str] = []
    start = 0
    for match in _LINE_BREAK_PATTERN.finditer(formula):
        line = "    " * bool(lines) + formula[start : match.end()]
        if match[1] and len(line.encode()) > _MAX_LINE_BYTES:
            lines.append(line)
            start = match.end()
    return "\n".join([*lines, "    " * bool(lines) + formula[start:]])
