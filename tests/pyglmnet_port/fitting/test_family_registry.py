"""Only the family classes and their registry may depend on a family's name."""

import ast
from pathlib import Path

import pytest

import pyglmnet_port
from pyglmnet_port.fitting.families import FAMILY_CLASSES

PACKAGE = Path(pyglmnet_port.__file__).parent


def find_name_comparisons(source):
    """Return the lines that compare with a family's name, match on one or use one as a dict key."""
    lines = set()
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Compare():
                operands = [node.left, *node.comparators]
            case ast.MatchValue():
                operands = [node.value]
            case ast.Dict():
                operands = node.keys
            case ast.Tuple() | ast.List() | ast.Set():
                operands = node.elts
            case _:
                continue
        lines |= {
            operand.lineno
            for operand in operands
            if isinstance(operand, ast.Constant) and operand.value in FAMILY_CLASSES
        }
    return sorted(lines)


@pytest.mark.parametrize(
    "source",
    ['a == "cox"', 'a in ("poisson", b)', '{"GLM": 1}[a]', 'match a:\n case "binomial": pass'],
)
def test_name_comparisons_are_detected(source):
    assert find_name_comparisons(source)


def test_no_other_module_compares_a_family_name():
    paths = [*PACKAGE.rglob("*.py"), *PACKAGE.with_name("pycaret_port").rglob("*.py")]
    comparisons = [
        f"{path}:{line}"
        for path in paths
        if path.parent != PACKAGE / "fitting" / "families"
        for line in find_name_comparisons(path.read_text(encoding="utf-8"))
    ]
    assert comparisons == []
