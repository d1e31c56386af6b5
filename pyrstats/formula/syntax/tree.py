"""The nodes of a parsed expression, and R's operator precedence."""

from collections.abc import Iterator
from dataclasses import dataclass

type Span = tuple[int, int] | None

# From R's ?Syntax. Every %op% shares the entry "%%".
BINARY_PRECEDENCE = {
    "~": 1,
    **dict.fromkeys(("|", "||"), 2),
    **dict.fromkeys(("&", "&&"), 3),
    **dict.fromkeys(("<", ">", "<=", ">=", "==", "!="), 5),
    **dict.fromkeys(("+", "-"), 6),
    **dict.fromkeys(("*", "/"), 7),
    "%%": 8,
    ":": 9,
    "^": 11,
}
UNARY_PRECEDENCE = {"~": 1, "!": 4, "+": 10, "-": 10}


def get_precedence(operator: str) -> int:
    """Return the precedence of the binary `operator`, or 0 for any other token."""
    return BINARY_PRECEDENCE.get("%%" if operator[:1] == "%" else operator, 0)


@dataclass(slots=True, eq=False)
class Name:
    name: str
    span: Span = None


@dataclass(slots=True, eq=False)
class Member(Name):
    """`container$name`, or `container[["name"]]` if `is_bracketed`."""

    container: str = ""
    is_bracketed: bool = False


@dataclass(slots=True, eq=False)
class Constant:
    """A literal. `keyword` is its source text if it is TRUE, FALSE, NA, NULL or the like."""

    value: float | str | bool | None
    keyword: str | None = None
    span: Span = None


@dataclass(slots=True, eq=False)
class Call:
    function: str
    operands: tuple[Node, ...]
    keywords: tuple[str | None, ...]
    package: str | None = None
    span: Span = None


@dataclass(slots=True, eq=False)
class Unary:
    """A prefix operator, or "(" for parentheses."""

    operator: str
    operand: Node
    span: Span = None


@dataclass(slots=True, eq=False)
class Chain:
    """Left-associative operators of one precedence, flattened so that sums need no recursion."""

    operands: tuple[Node, ...]
    operators: tuple[str, ...]
    span: Span = None


Node = Name | Constant | Call | Unary | Chain


def walk_tree(node: Node) -> Iterator[Node]:
    """Yield `node` and its descendants in source order."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        if isinstance(node, Unary):
            stack.append(node.operand)
        elif isinstance(node, Call | Chain):
            stack.extend(reversed(node.operands))


def find_variable_names(node: Node) -> list[str]:
    """Return the distinct names in `node`, excluding functions and the `d` of `d$x`."""
    names = (descendant.name for descendant in walk_tree(node) if isinstance(descendant, Name))
    return list(dict.fromkeys(names))
