"""Conversion of syntax trees to text, in R's format for term labels and column names."""

import math
import re

from pyrstats.formula.syntax.parser import KEYWORDS, NAME_PATTERN
from pyrstats.formula.syntax.tree import Call, Chain, Constant, Member, Name, Node, Unary

_SYNTACTIC_NAME = re.compile(NAME_PATTERN)
_RESERVED_WORDS = {
    *KEYWORDS,
    "if",
    "else",
    "repeat",
    "while",
    "function",
    "for",
    "next",
    "break",
    "in",
}
_UNSPACED_OPERATORS = {"/", "^", ":", "%%", "%/%"}
_ESCAPES = str.maketrans({"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"})


def _quote_text(text: str, quote: str) -> str:
    return quote + text.translate(_ESCAPES).replace(quote, "\\" + quote) + quote


def is_syntactic(name: str) -> bool:
    return _SYNTACTIC_NAME.fullmatch(name) is not None and name not in _RESERVED_WORDS


def deparse_name(name: str) -> str:
    """Return `name`, quoted with backticks unless it is syntactic in R."""
    return name if is_syntactic(name) else _quote_text(name, "`")


def deparse_number(value: float, exact: bool = False, scipen: int = 0) -> str:
    """Format `value` like R's as.character: 15 digits, in fixed notation unless that is longer."""
    if not math.isfinite(value):
        return "NA" if math.isnan(value) else "Inf" if value > 0 else "-Inf"
    digits = 16 if exact and float(f"{value:.14e}") != value else 14
    mantissa, exponent = f"{value + 0.0:.{digits}e}".split("e")
    mantissa = mantissa.rstrip("0").rstrip(".")
    decimals = max(0, len(mantissa.partition(".")[2]) - int(exponent))
    fixed, scientific = f"{value + 0.0:.{decimals}f}", f"{mantissa}e{exponent}"
    return fixed if len(fixed) <= len(scientific) + scipen else scientific


def _deparse_constant(node: Constant, exact: bool) -> str:
    if node.keyword is not None:
        return node.keyword
    if isinstance(node.value, str):
        return _quote_text(node.value, '"')
    return deparse_number(float(node.value or 0), exact)


def _deparse_call(node: Call, exact: bool) -> str:
    arguments = [
        deparse(operand, exact)
        if keyword is None
        else f"{deparse_name(keyword)} = {deparse(operand, exact)}"
        for keyword, operand in zip(node.keywords, node.operands, strict=True)
    ]
    if node.function == "[" and arguments:
        return f"{arguments[0]}[{', '.join(arguments[1:])}]"
    package = "" if node.package is None else f"{deparse_name(node.package)}::"
    return f"{package}{deparse_name(node.function)}({', '.join(arguments)})"


def deparse(node: Node, exact: bool = False) -> str:
    """Return the R code of `node`. With `exact`, numbers keep full precision for storage."""
    match node:
        case Member(is_bracketed=True):
            return f"{deparse_name(node.container)}[[{_quote_text(node.name, '"')}]]"
        case Member():
            return f"{deparse_name(node.container)}${deparse_name(node.name)}"
        case Name():
            return deparse_name(node.name)
        case Constant():
            return _deparse_constant(node, exact)
        case Call():
            return _deparse_call(node, exact)
        case Unary():
            closing_token = ")" if node.operator == "(" else ""
            return node.operator + deparse(node.operand, exact) + closing_token
        case Chain():
            tokens = [deparse(node.operands[0], exact)]
            for operator, operand in zip(node.operators, node.operands[1:], strict=True):
                tokens += (
                    operator if operator in _UNSPACED_OPERATORS else f" {operator} ",
                    deparse(operand, exact),
                )
            return "".join(tokens)
