"""A precedence-climbing parser for the subset of R's syntax that formulas use."""

import itertools
import math
import re
import sys
from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from pyrstats.formula.errors import FormulaError
from pyrstats.formula.limits import MAX_LENGTH, MAX_NESTING
from pyrstats.formula.syntax.tree import (
    UNARY_PRECEDENCE,
    Call,
    Chain,
    Constant,
    Member,
    Name,
    Node,
    Unary,
    get_precedence,
)

NAME_PATTERN = r"(?:[^\W\d_]|\.(?![0-9]))[\w.\u0300-\u036f\u0900-\u0dff\u0e31-\u0e4e]*"
_TOKEN = re.compile(
    rf"""(?P<name>{NAME_PATTERN}|_[\w.]*)
    |(?P<number>(?:0[xX][0-9a-fA-F]{{1,16}}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?)
    |(?P<operator>\*\*|::|<-|//|<=|>=|==|!=|&&|\|\||%[^%\s]*%|[-+*/^:~()\[\],=<>!&|$])
    |(?P<quoted>`(?:[^`\\]|\\.)*+`)
    |(?P<string>"(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+')
    |(?P<whitespace>\s+|\#[^\n]*)
    |(?P<invalid>.)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(
    r"""\\(?:(?P<octal>[0-7]{1,3})
    |(?P<hex>x[0-9a-fA-F]{1,2}|u[0-9a-fA-F]{1,4}|U[0-9a-fA-F]{1,8}|[uU]\{[0-9a-fA-F]{1,8}\})
    |(?P<character>.))""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPED_CHARACTERS = dict(zip("abfnrtv\\'\"` \n", "\a\b\f\n\r\t\v\\'\"` \n", strict=True))
_COMPARISON_PRECEDENCE = get_precedence("<")
# Hints for tokens that are operators in Python or assignments in R.
_OPERATOR_HINTS = {
    "and": "R writes and as &",
    "or": "R writes or as |",
    "not": "R writes not as !",
    "in": "R writes in as %in%",
    "is": "R tests for a missing value with is.na()",
    "if": "R writes a choice as ifelse(test, yes, no)",
    "//": "R writes // as %/%",
    "=": "R compares with ==",
    "<-": "<- assigns in R; to compare with a negative number, put a space after <",
}
KEYWORDS: dict[str, float | bool | None] = {
    "TRUE": True,
    "FALSE": False,
    "NULL": None,
    "Inf": math.inf,
    **dict.fromkeys(("NA", "NaN", "NA_real_", "NA_integer_", "NA_character_"), math.nan),
}


class _Token(NamedTuple):
    kind: str
    text: str
    span: tuple[int, int]


class Formula(NamedTuple):
    response: Node | None
    predictors: Node


def _unescape(span: tuple[int, int], match: re.Match[str]) -> str:
    if match["character"] in _ESCAPED_CHARACTERS:
        return _ESCAPED_CHARACTERS[match["character"]]
    if match["character"] is None:
        code = int(match["octal"], 8) if match["octal"] else int(match["hex"].strip("xuU{}"), 16)
        # Octal and \x escapes are bytes, which are characters only within ASCII.
        if 0 < code <= (sys.maxunicode if match[0][1] in "uU" else 127):
            return chr(code)
    raise FormulaError(f"{match[0]} is not a valid escape; write a backslash as \\\\", span)


def _tokenize(text: str) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        kind, lexeme = str(match.lastgroup), match[0]
        if kind == "invalid":
            message = f"{lexeme} is never closed" if lexeme in "`'\"%" else f"unexpected {lexeme!r}"
            hint = "; R writes the remainder as %%" if lexeme == "%" else ""
            raise FormulaError(message + hint, match.span())
        if kind == "operator":
            kind = lexeme = "^" if lexeme == "**" else lexeme
        elif kind in ("quoted", "string"):
            lexeme = _ESCAPE.sub(partial(_unescape, match.span()), lexeme[1:-1])
        if kind != "whitespace":
            yield _Token(kind, lexeme, match.span())
    yield from itertools.repeat(_Token("end", "", (len(text), len(text) + 1)))


def _parse_number(token: _Token) -> Constant:
    digits = token.text.removesuffix("L")
    value = float(int(digits, 16)) if digits[:2] in ("0x", "0X") else float(digits)
    return Constant(value, None, token.span)


class _Parser:
    def __init__(self, text: str) -> None:
        self.tokens = _tokenize(text)
        self.token, self.next_token = next(self.tokens), next(self.tokens)
        self.consumed_end = 0
        self.depth = 0
        # The depth of the deepest node of the expression being parsed.
        self.max_depth = 0

    def advance(self) -> None:
        self.consumed_end = self.token.span[1]
        self.token, self.next_token = self.next_token, next(self.tokens)

    def parse_input(self) -> Node:
        node = self.parse_expression()
        self.expect("end")
        return node

    def accept(self, kind: str) -> bool:
        is_match = self.token.kind == kind
        if is_match:
            self.advance()
        return is_match

    def expect(self, kind: str) -> None:
        if not self.accept(kind):
            raise self.create_syntax_error(
                f"'{kind}'" if kind != "end" else "an operator such as +"
            )

    def create_syntax_error(self, expected: str) -> FormulaError:
        token = self.token
        actual = "the end of the formula" if token.kind == "end" else repr(token.text[:40])
        message = f"expected {expected}, found {actual}"
        if token.kind not in ("string", "quoted") and token.text in _OPERATOR_HINTS:
            message += f"; {_OPERATOR_HINTS[token.text]}"
        elif token.kind in ("name", "number"):
            message += "; a name with spaces or signs goes between backticks"
        return FormulaError(message, token.span)

    def get_span_from(self, first_token: _Token) -> tuple[int, int]:
        return first_token.span[0], self.consumed_end

    def increment_depth(self) -> None:
        self.max_depth += 1
        if self.max_depth > MAX_NESTING:
            raise FormulaError(
                f"the formula is nested more than {MAX_NESTING} deep; "
                "compute the inner part as a column of the data",
                self.token.span,
            )

    def parse_expression(self, precedence_floor: int = 0) -> Node:
        first_token, outer_max_depth = self.token, self.max_depth
        self.max_depth = self.depth
        self.depth += 1
        self.increment_depth()
        node = self.parse_operand()
        while (operator_precedence := get_precedence(self.token.kind)) > precedence_floor:
            self.increment_depth()
            operands = [node]
            operators: list[str] = []
            while get_precedence(operator := self.token.kind) == operator_precedence:
                if operators and operator_precedence == _COMPARISON_PRECEDENCE:
                    raise FormulaError(
                        "comparisons cannot be chained; join them with &, as in a < x & x < b",
                        self.token.span,
                    )
                self.advance()
                operators.append(operator)
                # Only ^ is right-associative.
                operands.append(self.parse_expression(operator_precedence - (operator == "^")))
            node = Chain(tuple(operands), tuple(operators), self.get_span_from(first_token))
        self.depth, self.max_depth = self.depth - 1, max(outer_max_depth, self.max_depth)
        return node

    def parse_operand(self) -> Node:
        first_token = self.token
        node = self.parse_primary()
        while (kind := self.token.kind) in ("[", "$"):
            self.increment_depth()
            self.advance()
            if kind == "$" or self.accept("["):
                node = self.parse_member(node, first_token, is_bracketed=kind == "[")
                continue
            operands, keywords = self.parse_arguments("]")
            span = self.get_span_from(first_token)
            node = Call(kind, (node, *operands), (None, *keywords), None, span)
        return node

    def parse_member(self, container: Node, first_token: _Token, is_bracketed: bool) -> Member:
        """Parse what follows `container$` or `container[[`."""
        token = self.token
        if type(container) is not Name:
            raise FormulaError("$ and [[ must follow the name of a table or a fit", container.span)
        if not self.accept("string"):
            if is_bracketed:
                raise FormulaError('[[ takes a column name in quotes, as in d[["x"]]', token.span)
            self.parse_name()
        if is_bracketed:
            self.expect("]")
            self.expect("]")
        return Member(token.text, self.get_span_from(first_token), container.name, is_bracketed)

    def parse_primary(self) -> Node:
        first_token = token = self.token
        if token.kind in ("name", "quoted"):
            return self.parse_name_or_call()
        if self.accept("number"):
            return _parse_number(token)
        if self.accept("string"):
            return Constant(token.text, None, token.span)
        if self.accept("("):
            operand = self.parse_expression()
            self.expect(")")
            return Unary("(", operand, self.get_span_from(first_token))
        if token.kind in UNARY_PRECEDENCE:
            self.advance()
            operand = self.parse_expression(UNARY_PRECEDENCE[token.kind])
            return Unary(token.kind, operand, self.get_span_from(first_token))
        raise self.create_syntax_error("a name, a number or '('")

    def parse_name(self) -> Name:
        token = self.token
        if token.kind not in ("name", "quoted"):
            raise self.create_syntax_error("a name")
        self.advance()
        return Name(token.text, token.span)

    def parse_name_or_call(self) -> Node:
        first_token = token = self.token
        name, package = self.parse_name(), None
        if token.kind == "name" and token.text in KEYWORDS:
            return Constant(KEYWORDS[token.text], token.text, token.span)
        if token.kind == "name" and token.text == "not" and self.token.kind == "name":
            raise FormulaError(_OPERATOR_HINTS["not"], token.span)
        if self.accept("::"):
            package, name = name.name, self.parse_name()
            self.expect("(")
        elif not self.accept("("):
            return name
        return Call(name.name, *self.parse_arguments(")"), package, self.get_span_from(first_token))

    def parse_arguments(
        self, closing_token: str
    ) -> tuple[tuple[Node, ...], tuple[str | None, ...]]:
        operands: list[Node] = []
        keywords: list[str | None] = []
        while not self.accept(closing_token):
            if operands and not self.accept(","):
                raise self.create_syntax_error(f"',' or '{closing_token}'")
            token = self.token
            is_named = token.kind in ("name", "quoted", "string") and (self.next_token.kind == "=")
            if is_named:
                self.advance()
                self.advance()
            keywords.append(token.text if is_named else None)
            is_empty = not is_named and self.token.kind in (",", closing_token)
            operands.append(Constant(None, "") if is_empty else self.parse_expression())
        return tuple(operands), tuple(keywords)


def parse_expression(text: str) -> Node:
    """Parse `text` as one R expression."""
    if len(text) > MAX_LENGTH:
        raise FormulaError(
            f"the formula has {len(text):,} characters and the limit is {MAX_LENGTH:,}; "
            "write . for all columns, or pass a matrix"
        )
    try:
        return _Parser(text).parse_input()
    except FormulaError as error:
        raise error.underline_span(text) from None


@lru_cache(maxsize=64)
def parse_formula(text: str) -> Formula:
    """Parse both sides of the formula `text`. The trees are cached and must not be modified."""
    node = parse_expression(text)
    if isinstance(node, Unary) and node.operator == "~":
        return Formula(None, node.operand)
    if isinstance(node, Chain) and node.operators == ("~",):
        return Formula(*node.operands)
    error = FormulaError("a formula has exactly one ~, as in 'y ~ x' or '~ x'", node.span)
    raise error.underline_span(text)
