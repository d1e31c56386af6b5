"""R's stored results, and assertions that compare with them."""

import difflib
import functools
import json
from pathlib import Path

import numpy as np
import pandas as pd

from pyrstats import datasets
from pyrstats.formatting.numbering import RowNumbering, use_row_numbering

ROOT = Path(__file__).parents[2]
FIXTURES = ROOT / "fixtures"


@functools.cache
def load_fixture(name):
    """Return what R's `write_fixture(name, ...)` wrote. NA is None."""
    return json.loads((FIXTURES / f"{name}.json").read_bytes())["value"]


def load_r_data(name):
    """Return a bundled data set, or one that `write_data(name, ...)` wrote."""
    if name in datasets.NAMES:
        return datasets.load(name)
    return datasets.from_record(json.loads((FIXTURES / "data" / f"{name}.json").read_bytes()))


def with_r_row_numbers(table):
    """Return `table` with R's row numbers if it has an integer index, and otherwise unchanged."""
    is_numbered = isinstance(table, pd.Series | pd.DataFrame) and table.index.dtype.kind == "i"
    return table.set_axis(table.index + 1) if is_numbered else table


def use_r_row_numbers():
    """Print rows as `compare` does, for tables whose labels do not come from an input index."""
    return use_row_numbering(RowNumbering())


def assert_close(actual, expected, tolerance=1e-8):
    """Assert equal shapes, NA and Inf, and errors within `tolerance` of the maximum magnitude."""
    actual, expected = np.array(actual, float, ndmin=1), np.array(expected, float, ndmin=1)
    assert actual.shape == expected.shape
    max_magnitude = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance * max_magnitude)


def strip_calls(text):
    """Return the lines of `text`, with each call, which R may wrap, reduced to `Call:`."""
    lines, stripped_lines = iter(text.split("\n")), []
    for line in lines:
        if not line.startswith("Call:"):
            stripped_lines.append(line)
            continue
        stripped_lines.append("Call:")
        call = line
        while "(" not in call or call.count("(") > call.count(")"):
            call += next(lines, "())")
    return stripped_lines


def assert_prints(actual, expected):
    """Assert that `print(actual)` equals `expected`, apart from the call."""
    actual, expected = strip_calls(str(actual)), strip_calls(expected)
    difference = difflib.unified_diff(
        [line + "|" for line in expected],
        [line + "|" for line in actual],
        "R",
        "actual",
        lineterm="",
    )
    assert actual == expected, "\n" + "\n".join(difference)
