"""Formatting of single cells: escaping, quoting and padding."""

import unicodedata
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting.numbers import format_numbers

_ESCAPES = {code: f"\\{code:03o}" for code in [*range(32), 127]} | str.maketrans(
    dict(zip("\a\b\t\n\v\f\r\\", [f"\\{letter}" for letter in "abtnvfr\\"], strict=True))
)


def escape_text(text: str) -> str:
    return text if text.isprintable() and "\\" not in text else text.translate(_ESCAPES)


def measure_width(text: str) -> int:
    """Return the console width of `text`: 2 per wide character, and 0 per combining character."""
    if text.isascii():
        return len(text)
    return sum(
        0
        if unicodedata.combining(character)
        else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
    )


def pad_text(text: str, width: int, right: bool = True) -> str:
    padding = " " * (width - measure_width(text))
    return padding + text if right else text + padding


def as_array(values: Any) -> np.ndarray:
    """Convert `values` to an array. Text gets dtype `object`, which preserves numbers and None."""
    if isinstance(values, np.ndarray):
        return values.astype(object) if values.dtype.kind in "US" else values
    array = np.asarray(values)
    return np.asarray(values, dtype=object) if array.dtype.kind in "US" else array


def is_text(values: np.ndarray) -> bool:
    return values.dtype == object and any(isinstance(value, str) for value in values.flat)


def format_cells(values: np.ndarray, digits: int | None = None, quote: bool = False) -> list[str]:
    """Format the elements of the vector `values` as R prints them. Text is not padded."""
    if values.dtype.kind in "biuf":
        return format_numbers(values, digits)
    if values.dtype == object and all(isinstance(value, str) for value in values):
        return _format_text_cells(values, quote)
    missing_mask = pd.isna(values)
    present = pd.Series(values[~missing_mask], dtype=values.dtype).infer_objects()
    if present.dtype.kind in "biuf" or (present.empty and values.dtype == object):
        formatted, na_text = format_numbers(present.to_numpy(), digits), "NA"
    else:
        formatted, na_text = (
            _format_text_cells(present.astype(str), quote),
            "NA" if quote else "<NA>",
        )
    cells = iter(formatted)
    return [na_text if is_missing else next(cells) for is_missing in missing_mask]


def _format_text_cells(texts: Iterable[str], quote: bool) -> list[str]:
    escaped = [escape_text(text) for text in texts]
    return ['"' + text.replace('"', '\\"') + '"' for text in escaped] if quote else escaped
