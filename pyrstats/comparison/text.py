"""Compare R's printed text with a rendered result, by line and then by token."""

import difflib
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from pyrstats.comparison.rendering import (
    PrintOptions,
    align_signs,
    infer_min_digits,
    render_best_match,
    render_lines,
)
from pyrstats.comparison.report import ABSENT, Findings
from pyrstats.comparison.tokenizer import (
    Line,
    compute_resolution,
    count_significant_digits,
    is_value,
    parse_lines,
    parse_number,
)
from pyrstats.formatting.numbering import RowNumbering, use_row_numbering
from pyrstats.results import Result
from pyrstats.results.r_object import get_r_object

type LinePair = tuple[Line | None, Line | None]


def compare_text(actual: Any, text: str, tolerance: float | None, partial: bool) -> Findings:
    """Compare under each row numbering, and return the findings with the fewest differences.

    An integer index either counts from 0, or already contains R's row numbers.
    """
    uses_brackets = re.search(r"\[\d+,\]", text) is not None
    candidates = []
    for offset in (1, 0):
        numbering = RowNumbering(offset, uses_brackets)
        with use_row_numbering(numbering):
            findings = _compare_rendering(actual, text, tolerance, partial)
        candidates.append(_restore_index_labels(findings, numbering.index_labels))
        if not findings.differences or not numbering.index_labels:
            break
    return min(candidates, key=lambda findings: len(findings.differences))


def _restore_index_labels(findings: Findings, index_labels: dict[str, str]) -> Findings:
    """Name the row of each difference by its index label instead of R's row number."""
    for index, difference in enumerate(findings.differences):
        match = re.match(r"\[?(\d+)(,\])?(?=, | value|$)", difference.location)
        if match and match[1] in index_labels:
            location = index_labels[match[1]] + difference.location[match.end() :]
            findings.differences[index] = difference._replace(location=location)
    if index_labels:
        findings.notes.append("R's row numbers were read as our row labels plus 1.")
    return findings


def _render_default(value: Any) -> list[Line]:
    return render_lines(value, PrintOptions(digits=7, scipen=0), width=80)


def _compare_rendering(actual: Any, text: str, tolerance: float | None, partial: bool) -> Findings:
    expected, call = parse_lines(text, is_pasted=True, actual_lines=_render_default(actual))
    findings = Findings("to the digits shown", call=call)
    if not expected:
        findings.notes.append("The text contains no R output.")
        return findings
    actual, flipped = align_signs(expected, actual)
    findings.record_sign_flips(flipped)
    min_digits = infer_min_digits(expected, text)
    lines = render_best_match(actual, expected, min_digits)
    findings.actual_labels, findings.expected_labels = map(_collect_words, (lines, expected))
    findings.total = sum(line.value_count for line in lines)
    pairs = list(_align_lines(lines, expected))
    matched_indices = [index for index, (_, r_line) in enumerate(pairs) if r_line]
    excerpt_pairs = pairs[matched_indices[0] : matched_indices[-1] + 1]
    comparator = _TextComparator(actual, lines, tolerance, findings, min_digits)
    for line, r_line in excerpt_pairs if partial else pairs:
        comparator.compare_lines(line, r_line)
    omitted_count = len(pairs) - len(excerpt_pairs)
    if omitted_count and all(map(all, excerpt_pairs)):
        only_omissions_differ = not partial and len(findings.differences) == omitted_count
        advice = " The rest agree: to accept an excerpt, pass partial=True." * only_omissions_differ
        findings.notes.append(f"The text lacks {omitted_count} of our {len(lines)} lines.{advice}")
    if (r_object := get_r_object(actual)) and not r_object.prints_estimates:
        findings.notes.append(
            "R prints no estimates for this fit: compare its summary or .rds file."
        )
    elif not findings.total:  # Classes and families print only words.
        findings.total = sum(len(line.tokens) for line in lines)
        findings.compared = sum(len(line.tokens) for line, r_line in pairs if line and r_line)
    return findings


def suggest_other_output(actual: Any, text: str) -> str | None:
    """Return a hint if `text` is the output of the summary or coefficients of `actual`."""
    expected = Counter(line.pattern for line in parse_lines(text, is_pasted=True)[0])
    if not isinstance(actual, Result) or not expected:
        return None

    def count_common_lines(value: Any) -> int:
        return (Counter(line.pattern for line in _render_default(value)) & expected).total()

    if count_common_lines(actual) > expected.total() / 2:
        return None
    for name in ("summary", "coef"):
        try:
            output = getattr(actual, name)()
        except AttributeError, TypeError, ValueError:  # The method is missing or needs arguments.
            continue
        if count_common_lines(output) > expected.total() / 2:
            return f"R's text looks like {name}(fit); pass that as ours."
    return None


def _collect_words(lines: list[Line]) -> set[str]:
    words = {word for line in lines for word in line.text.split()}
    return {word for word in words if word[0].isalpha() and not is_value(word)}


def _align_lines(actual: list[Line], expected: list[Line]) -> Iterator[LinePair]:
    """Yield every line of both sides once and in order, paired with its counterpart or None."""
    keys = [line.key for line in actual], [line.key for line in expected]
    if keys[0] == keys[1]:
        yield from zip(actual, expected, strict=True)
        return
    # Lines of only numbers have equal keys, so locate an excerpt by its tokens.
    if len(actual) > len(expected):
        starts = (i for i, line in enumerate(actual) if line.tokens == expected[0].tokens)
        for start in itertools.islice(starts, 20):
            if keys[0][start : start + len(expected)] == keys[1]:
                yield from itertools.zip_longest(actual, [None] * start + list(expected))
                return
    for _, i, i_end, j, j_end in difflib.SequenceMatcher(None, *keys).get_opcodes():
        for line, r_line in itertools.zip_longest(actual[i:i_end], expected[j:j_end]):
            if line and r_line and _are_unrelated(line, r_line):
                yield from ((line, None), (None, r_line))
            else:
                yield line, r_line


def _are_unrelated(line: Line, r_line: Line) -> bool:
    return line.pattern[0] != r_line.pattern[0] and line.value_count != r_line.value_count


class _TextComparator:
    """A comparison of aligned lines, which records its results in `findings`."""

    def __init__(
        self,
        actual: Any,
        lines: list[Line],
        tolerance: float | None,
        findings: Findings,
        min_digits: int,
    ) -> None:
        self.actual, self.tolerance, self.findings = actual, tolerance, findings
        self.min_digits = min_digits
        self.column_counts: Counter[str] = Counter()
        for line in lines:
            self.column_counts[line.header] = max(line.value_count, self.column_counts[line.header])

    def compare_lines(self, line: Line | None, r_line: Line | None) -> None:
        if line is None or r_line is None:
            text, r_text = (side.text.strip() if side else ABSENT for side in (line, r_line))
            self.findings.add("line", text, r_text)
            return
        matcher = difflib.SequenceMatcher(None, line.pattern, r_line.pattern, autojunk=False)
        all_equal = [("equal", 0, len(line.pattern), 0, len(r_line.pattern))]
        opcodes = all_equal if line.pattern == r_line.pattern else matcher.get_opcodes()
        for tag, i, i_end, j, j_end in opcodes:
            if tag == "equal":
                for index, r_index in zip(range(i, i_end), range(j, j_end), strict=True):
                    if line.pattern[index] is None:
                        self._compare_values(line, index, r_line, r_index)
                continue
            location = line.text.split()[0] if i and line.header else "text"
            text, r_text = line.slice_text(i, i_end), r_line.slice_text(j, j_end)
            self.findings.add(location, text or ABSENT, r_text or ABSENT)

    def _compare_values(self, line: Line, index: int, r_line: Line, r_index: int) -> None:
        self.findings.compared += 1
        token, r_token = line.tokens[index], r_line.tokens[r_index]
        if token != r_token and not self._differs_by_rounding(token, r_token):
            numbers = [0.0 if text == "." else parse_number(text) for text in (token, r_token)]
            self.findings.add(line.describe_location(index), token, r_token, *numbers)
        elif line.value_count < self.column_counts[line.header] and r_line.header.startswith("  "):
            # In a row with blank cells, only the position of a value identifies its column.
            column, r_column = line.find_column_name(index), r_line.find_column_name(r_index)
            is_same_column = column.split()[-1:] == r_column.split()[-1:]
            if column and r_column and not is_same_column and "  " in r_line.text.strip():
                self.findings.add(
                    line.describe_location(index), token, f"{r_token} under {r_column}"
                )

    def _differs_by_rounding(self, token: str, r_token: str) -> bool:
        """Return whether the tokens differ only in digit count or at a rounding boundary."""
        actual, expected = parse_number(token), parse_number(r_token)
        if math.isnan(actual) or not math.isfinite(expected):
            return False
        resolution, r_resolution = compute_resolution(token), compute_resolution(r_token)
        r_digits = count_significant_digits(r_token)
        # The unrounded value is one of those that round to `token`; all of them must match.
        radius = 0.5 * resolution * (1 + 1e-9) + 1e-15 * abs(actual)
        low, high = self._unrounded_values.searchsorted([actual - radius, actual + radius], "right")
        values = self._unrounded_values[low:high] if high > low else np.array([actual])
        rounding_error = 0.5 * r_resolution if r_digits >= 3 else 0.0
        if r_resolution > resolution:  # R omits trailing zeros: 100 is 100.0000.
            rounding_error /= 10 ** max(self.min_digits - r_digits, 0)
        tolerance = self.tolerance
        if tolerance is None:  # At full double precision, the last digits are rounding error.
            tolerance = 1e-9 if r_digits > 12 else 1e-11
        return bool((np.abs(values - expected) <= rounding_error + tolerance * abs(expected)).all())

    @cached_property
    def _unrounded_values(self) -> np.ndarray:
        lines = render_lines(self.actual, PrintOptions(17, 0, passes_digits=True))
        values = np.array([parse_number(token) for line in lines for token in line.tokens])
        return np.sort(values[~np.isnan(values)])
