"""Render a result with R's console settings, searching for the unknown `digits` and width."""

import dataclasses
import functools
import inspect
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from pyrstats.comparison.tokenizer import (
    Line,
    compute_resolution,
    count_significant_digits,
    is_number,
    parse_lines,
    parse_number,
)
from pyrstats.formatting import format_value
from pyrstats.formatting.frames import format_row_labels
from pyrstats.results import Result
from pyrstats.runtime import options, settings
from pyrstats.runtime.diagnostics import PACKAGES

_COMPONENT_NAME = re.compile(r"(PC|Comp )\d+")

_MIN_WIDTH, _MAX_WIDTH = 10, 10_000
_MAX_WIDTH_ATTEMPTS = 60
_MIN_DIGITS, _DEFAULT_DIGITS = 3, 7
_ROUNDING_COMMAND = re.compile(r"\bdigits *=|\b(round|signif)\(")


class PrintOptions(NamedTuple):
    """R's print options.

    `decimals` is the argument of a `round()` applied before printing. With `passes_digits`,
    `digits` is also passed to a print method that ignores the option.
    """

    digits: int
    scipen: int
    decimals: int | None = None
    passes_digits: bool = False


def render_lines(actual: Any, print_options: PrintOptions, width: int = _MAX_WIDTH) -> list[Line]:
    if print_options.decimals is not None:
        actual = _round_values(actual, print_options.decimals)
    with options(width=width, digits=print_options.digits, scipen=print_options.scipen):
        text = _format_result(actual, print_options)
    return parse_lines(text)[0]


def _round_values(actual: Any, decimals: int) -> Any:
    """Round `actual`, keeping the heading of an anova table, as R's `round` does."""
    rounded = np.round(actual, decimals)
    if hasattr(type(actual), "heading"):
        object.__setattr__(rounded, "heading", actual.heading)
    return rounded


def _format_result(actual: Any, print_options: PrintOptions) -> str:
    if print_options.passes_digits and _accepts_digits(actual):
        if hasattr(actual, "digits"):
            return dataclasses.replace(actual, digits=print_options.digits).text()
        return actual.text(digits=print_options.digits)
    repr_module = getattr(type(actual).__repr__, "__module__", None) or ""
    return repr(actual) if repr_module.partition(".")[0] in PACKAGES else format_value(actual)


def _accepts_digits(actual: Any) -> bool:
    if not isinstance(actual, Result):
        return False
    return hasattr(actual, "digits") or "digits" in inspect.signature(actual.text).parameters


def infer_min_digits(lines: list[Line], text: str) -> int:
    """Return the significant digits assumed for R's numbers: 7, unless `text` indicates fewer.

    `100` and `2.5` are R's default output for exact values, so they are no evidence of rounding.
    A command in `text` that rounds is, as are `25.5` and several numbers such as `0.25`.
    """
    if _ROUNDING_COMMAND.search(text):
        return _MIN_DIGITS
    digit_counts = _count_decimal_digits(_count_numbers(lines))
    if max(digit_counts, default=0) < _MIN_DIGITS and digit_counts.count(2) < 2:
        return _DEFAULT_DIGITS
    return min(max(*digit_counts, _MIN_DIGITS), _DEFAULT_DIGITS)


def _count_decimal_digits(numbers: Counter[str]) -> list[int]:
    """Return the significant digits of each distinct number that has a decimal point."""
    return [count_significant_digits(token) for token in numbers if "." in token]


def render_best_match(
    actual: Any, expected: list[Line], min_digits: int = _MIN_DIGITS
) -> list[Line]:
    """Render `actual` with the print options and width that best match `expected`."""
    print_options = _select_print_options(actual, _count_numbers(expected), min_digits)
    render_at_width = functools.cache(lambda width: render_lines(actual, print_options, width))
    keys, tokens = [line.key for line in expected], Counter(line.tokens for line in expected)

    def score_width(width: int) -> int:
        lines = render_at_width(width)
        common_keys = Counter(line.key for line in lines) & Counter(keys)
        return common_keys.total() + (Counter(line.tokens for line in lines) & tokens).total()

    lengths = sorted({len(line.text) for line in expected}, reverse=True)[:4]
    likely_widths = [
        min(max(n + margin, _MIN_WIDTH), _MAX_WIDTH) for n in lengths for margin in (1, 2, 3)
    ]
    bisected_widths = _bisect_widths(_MIN_WIDTH, _MAX_WIDTH, render_at_width, len(expected))
    tried_widths = []
    widths = itertools.chain(
        [settings.width], likely_widths, [_MAX_WIDTH, _MIN_WIDTH], bisected_widths
    )
    for width in itertools.islice(widths, _MAX_WIDTH_ATTEMPTS):
        if [line.key for line in render_at_width(width)] == keys:
            return render_at_width(width)
        tried_widths.append(width)
    return render_at_width(max(tried_widths, key=score_width))


def _bisect_widths(
    low: int, high: int, render_at_width: Callable[[int], list[Line]], line_count: int
) -> Iterator[int]:
    """Bisect for the widths that give `line_count` lines. More width never adds lines."""
    narrow, wide = render_at_width(low), render_at_width(high)
    if high - low > 1 and narrow != wide and len(narrow) >= line_count >= len(wide):
        middle = max(int((low * high) ** 0.5), low + 1)
        yield middle
        yield from _bisect_widths(low, middle, render_at_width, line_count)
        yield from _bisect_widths(middle, high, render_at_width, line_count)


def _count_numbers(lines: list[Line]) -> Counter[str]:
    return Counter(token for line in lines for token in line.tokens if is_number(token))


def _count_number_formats(numbers: Counter[str]) -> Counter[str]:
    return Counter(re.sub(r"\d", "0", token) for token in numbers.elements())


def _select_print_options(actual: Any, expected: Counter[str], min_digits: int) -> PrintOptions:
    scores: dict[PrintOptions, int] = {}
    formats = _count_number_formats(expected)
    max_digits = max(_count_decimal_digits(expected), default=0)
    # With 7 digits in some number, a column may still have been printed to fewer.
    may_be_rounded = min_digits < _DEFAULT_DIGITS or max_digits >= _DEFAULT_DIGITS
    for print_options in _generate_print_options(actual, expected, may_be_rounded):
        numbers = _count_numbers(render_lines(actual, print_options))
        is_reduced = print_options.digits < _DEFAULT_DIGITS or print_options.decimals is not None
        if scores and is_reduced and max(_count_decimal_digits(numbers), default=0) < max_digits:
            continue  # R's text has more digits than these options print.
        if expected.keys() <= numbers.keys():
            return print_options
        common_formats = _count_number_formats(numbers) & formats
        scores[print_options] = (numbers & expected).total() + common_formats.total()
    return max(scores, key=scores.__getitem__)


def _generate_print_options(
    actual: Any, expected: Counter[str], may_be_rounded: bool
) -> Iterator[PrintOptions]:
    """Yield candidate options, none so coarse that 0.14 would match R's 0.1 (0.1000000)."""
    max_digits = max(map(count_significant_digits, expected), default=0)
    is_fixed = not any("e" in token for token in expected)
    min_digits = _MIN_DIGITS if may_be_rounded else _DEFAULT_DIGITS
    default_options = PrintOptions(max(settings.digits, min_digits), settings.scipen)
    yield default_options
    digit_counts = range(min_digits, min(max(max_digits + 4, min_digits), 22) + 1)
    for digits in sorted(digit_counts, key=lambda digits: abs(digits - _DEFAULT_DIGITS)):
        yield PrintOptions(digits, 0)
        if _accepts_digits(actual):
            yield PrintOptions(digits, 0, passes_digits=True)
        if is_fixed:
            yield PrintOptions(digits, 999)
    if may_be_rounded and max_digits > 1 and _is_numeric(actual):
        resolution = min(max(compute_resolution(token), 1e-20) for token in expected)
        yield default_options._replace(decimals=max(-round(np.log10(min(resolution, 1))), 0))


def _is_numeric(actual: Any) -> bool:
    if isinstance(actual, pd.DataFrame):
        return any(dtype.kind == "f" for dtype in actual.dtypes)
    is_array = isinstance(actual, float | np.floating | np.ndarray | pd.Series)
    return is_array and np.asarray(actual).dtype.kind == "f"


def align_signs(expected: list[Line], actual: Any) -> tuple[Any, list[str]]:
    """Return `actual` with components flipped to R's signs, and the flipped components' names."""
    if hasattr(actual, "_align_signs"):
        actual, signs = actual._align_signs(lambda table: _infer_signs(table, expected))
    elif contains_components(actual) and isinstance(actual, pd.DataFrame):
        signs = _infer_signs(actual, expected)
        actual = actual * signs.to_numpy() if (signs < 0).any() else actual
    elif contains_components(actual):
        renderings = [render_best_match(candidate, expected) for candidate in (actual, -actual)]
        match_counts = [
            sum(a.tokens == b.tokens for a, b in zip(candidate, expected, strict=False))
            for candidate in renderings
        ]
        signs = pd.Series([-1 if match_counts[1] > match_counts[0] else 1], [actual.name])
        actual = -actual if match_counts[1] > match_counts[0] else actual
    else:
        return actual, []
    return actual, list(signs.index[signs < 0])


def contains_components(actual: Any) -> bool:
    """Return whether `actual` contains scores or loadings, whose signs are arbitrary."""
    if not isinstance(actual, pd.Series | pd.DataFrame):
        return False
    names = [actual.name] if isinstance(actual, pd.Series) else actual.columns
    is_variance = "Standard deviation" in actual.index
    return not is_variance and all(_COMPONENT_NAME.fullmatch(str(name)) for name in names)


def _infer_signs(table: pd.DataFrame, expected: list[Line]) -> pd.Series:
    """Infer column signs: each R number votes for the next column in its row of equal magnitude."""
    rows = {tuple(label.split()): row for row, label in enumerate(format_row_labels(table.index))}
    rows |= {(f"[{row + 1},]",): row for row in range(len(table))}
    values, votes = table.to_numpy(float), np.zeros(table.shape[1])
    next_columns = np.zeros(len(table), int)
    for line in expected:
        words = line.text.split()
        ends = [end for end in range(len(words)) if tuple(words[:end]) in rows]
        for token in words[ends[-1] :] if ends else ():
            row, value = rows[tuple(words[: ends[-1]])], parse_number(token)
            distances = np.abs(np.abs(values[row, next_columns[row] :]) - abs(value))
            if not is_number(token):
                continue
            if (matches := np.flatnonzero(distances <= compute_resolution(token))).size:
                column = next_columns[row] + matches[0]
                votes[column] += value * values[row, column]
                next_columns[row] = column + 1
    return pd.Series(np.where(votes < 0, -1.0, 1.0), table.columns)
