"""Tokenize R's output into lines of words and values, without prompts, prefixes and warnings."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

_NUMBER = r"(?:< ?)?-?\d+(?:\.\d+)?(?:e[+-]?\d+)?"
_TOKEN = re.compile(rf'"(?:[^"\\]|\\.)*"|{_NUMBER}(?!\w)|[^\s(),]+|\S')
_IS_NUMBER = re.compile(_NUMBER).fullmatch
_ROW_LABEL = re.compile(
    r'[<>]=? ?[\d.]+(?= )|\d+ +\( \d+ \)|\d+\*?(?= )|.*?(?= +[-<"\d.]| +[A-Z]+\b|$)'
)
_NON_NUMERIC_VALUES = frozenset(["NA", "Inf", "-Inf", "TRUE", "FALSE", "."])

_INVISIBLE = re.compile(r"\x1b\[[\d;]*m|[\ufeff\u200b]")
_ASCII_EQUIVALENTS = str.maketrans("‘’“”−", "''\"\"-")
_OUTPUT_PREFIX = re.compile(r"\s*#+>?(?: |$)")
# A number followed by another operand, as in `> 65  1.5`, is a table row and not R code.
_PROMPT = re.compile(r'\s*R?>(?: |$)(?! *\d[\w.]* +(?:-?[\w.]|"))')
_CONTINUATION = re.compile(r"\s*\+(?: |$)")
_CONSOLE_MESSAGE = re.compile(
    r"\s*(```|\[\[ suppressing|Loading required package|Loaded \w|Warning( in |:))"
)
_OMISSION = re.compile(r"\s*\[ reached .*omitted")
_CALL = re.compile(
    r"\s*(Call:|CALL :|Fit: aov\(|\$call\s*$"
    r"|(Influence measures|Potentially influential observations) of\s*$)"
)
_DATA_NAME = re.compile(r"\s*data:  \S")  # A test deparses its arguments, like a call.
_SEED = re.compile(r"\$seed(\s+\[\d+\]( +-?\d+)+)+")  # cv.glm prints the state of the generator.
_WARNINGS = re.compile(r"\s*Warning messages?:")


@dataclass(frozen=True)
class Line:
    """One line of output. `header` is the preceding line of column names, if any."""

    text: str
    header: str = ""

    @cached_property
    def tokens(self) -> tuple[str, ...]:
        tokens = _TOKEN.findall(self.text)
        return tuple("NA" if token == "NaN" else token.replace("< ", "<") for token in tokens)

    @cached_property
    def spans(self) -> list[tuple[int, int]]:
        return [match.span() for match in _TOKEN.finditer(self.text)]

    @cached_property
    def pattern(self) -> tuple[str | None, ...]:
        """The tokens, with None for each value."""
        return tuple(None if is_value(token) else token for token in self.tokens)

    @cached_property
    def key(self) -> tuple[str | None, ...]:
        """The key that aligns lines: `pattern`, with the row number if there is one."""
        is_numbered = len(self.tokens) > 1 and self.tokens[0].isdigit()
        return (self.tokens[0], *self.pattern[1:]) if is_numbered else self.pattern

    @property
    def value_count(self) -> int:
        return self.pattern.count(None)

    def slice_text(self, start: int, stop: int) -> str:
        return self.text[self.spans[start][0] : self.spans[stop - 1][1]] if stop > start else ""

    def find_column_name(self, index: int) -> str:
        """Return the column name above the token at `index`."""
        words = self.header.split()
        if len(words) == self.value_count and self.pattern[index] is None:
            return words[self.pattern[:index].count(None)]
        start, end = self.spans[index]
        left = self.spans[index - 1][1] if index else 0
        names = [m for m in re.finditer(r"\S+", self.header) if left <= m.start() < end]
        if not names or names[-1].end() <= start:
            return ""
        return self.header[names[-2:][0].start() : names[-1].end()].split("  ")[-1].strip()

    def describe_location(self, index: int) -> str:
        """Describe the token at `index` by its row and column, or by the surrounding words."""
        first_value_index = self.pattern.index(None)
        if column := self.find_column_name(index):
            label = _ROW_LABEL.match(self.text.lstrip() if "." in self.text else self.text)
            row = label[0].strip() if label and index and self.key[0] is not None else ""
            return f"{row}, {column}" if row else column
        if first_value_index + self.value_count == len(self.tokens):
            position = (
                f"value {index - first_value_index + 1}"
                if self.value_count > 1 or not first_value_index
                else ""
            )
            return f"{self.slice_text(0, first_value_index)} {position}".strip(": ")
        start, end = self.spans[index]
        return " ".join([*self.text[:start].split()[-3:], "_", *self.text[end:].split()[:3]])


def is_number(token: str) -> bool:
    return _IS_NUMBER(token) is not None


def is_value(token: str) -> bool:
    return token in _NON_NUMERIC_VALUES or token[0] == '"' or is_number(token)


def parse_number(token: str) -> float:
    """Parse `token`. Return NaN for a non-number, including a bound such as `<2e-16`."""
    return float(token) if is_number(token) and token[0] != "<" else math.nan


def compute_resolution(token: str) -> float:
    """Return the place value of the last digit of `token`."""
    mantissa, _, exponent = token.partition("e")
    return float(f"1e{int(exponent or 0) - len(mantissa.partition('.')[2])}")


def count_significant_digits(token: str) -> int:
    return len(re.sub(r"\D", "", token.partition("e")[0]).lstrip("0"))


def parse_lines(
    text: str, *, is_pasted: bool = False, actual_lines: Sequence[Line] = ()
) -> tuple[list[Line], str]:
    """Return the non-empty lines of `text` without the call, and the call.

    If `is_pasted`, console input is removed. A line that starts like one of `actual_lines` is
    output, even if it resembles a prompt.
    """
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)).translate(_ASCII_EQUIVALENTS)
    rows = re.split(r"\r*\n|\r", text)
    rows, call = _extract_calls(_extract_output(rows, actual_lines) if is_pasted else rows)
    lines, header = [], ""
    for row in rows:
        line = Line(re.sub(r"^( *)\[1\] ", r"\1    ", row).rstrip(), header)
        if _is_header(line, row):
            line, header = Line(line.text), line.text
        if line.tokens:
            lines.append(line)
    return lines, call


def _is_header(line: Line, row: str) -> bool:
    """Return whether `line` is a header. Blank lines and rules count, because they end a table."""
    if not line.value_count:
        return not line.header or row[:1] in ("", " ", "-", "(") or "  " in line.text
    is_indented = row.startswith(" ") and not re.match(r" *\[\d+,?\]", row)
    has_decimals = any("." in token and is_value(token) for token in line.tokens)
    return is_indented and not has_decimals and line.value_count <= len(line.tokens) / 2


def _strip_prefixes(rows: list[str], is_table_row: Callable[[str], bool]) -> list[str]:
    """Strip the output prefix and drop rows without it, which are code.

    `#` is an output prefix only if most rows have it; otherwise it starts a comment.
    """
    matches = [None if is_table_row(row) else _OUTPUT_PREFIX.match(row) for row in rows]
    prefixes = [match[0].strip() if match else "" for match in matches]
    default_prefix = "#" if 2 * prefixes.count("#") > sum(bool(row.strip()) for row in rows) else ""
    output_prefix = next((prefix for prefix in ("#>", "##") if prefix in prefixes), default_prefix)
    pairs = zip(rows, prefixes, strict=True)
    return [
        _OUTPUT_PREFIX.sub("", row, 1) if prefix else row
        for row, prefix in pairs
        if prefix == output_prefix
    ]


def _extract_output(rows: list[str], actual_lines: Sequence[Line]) -> list[str]:
    """Remove prompts, code and warnings from `rows`."""
    patterns = _PROMPT, _OUTPUT_PREFIX, _CONSOLE_MESSAGE, _WARNINGS
    ambiguous_starts = {
        line.pattern[:2]
        for line in actual_lines
        if line.tokens[0] == ">" or any(pattern.match(line.text) for pattern in patterns)
        if line.tokens[0] != "[["  # Our sparse matrices print this note too.
    }

    def is_table_row(row: str) -> bool:
        return bool(ambiguous_starts) and Line(row).pattern[:2] in ambiguous_starts

    rows = _strip_prefixes(rows, is_table_row)
    output_rows, in_command, in_warning = [], False, False
    for previous_row, row in zip(["", *rows], rows, strict=False):
        if is_table_row(row):
            output_rows.append(row)
            in_command = in_warning = False
            continue
        in_command = bool(_PROMPT.match(row) or (in_command and _CONTINUATION.match(row)))
        is_continuation = previous_row.rstrip().endswith(":") or re.match(r"\s*\d+: ", row)
        in_warning = bool(_WARNINGS.match(row) or (in_warning and is_continuation))
        if not (in_command or in_warning or _CONSOLE_MESSAGE.match(row) or _OMISSION.match(row)):
            output_rows.append(row)
    return _SEED.sub("", "\n".join(output_rows)).split("\n")


def _extract_calls(rows: list[str]) -> tuple[list[str], str]:
    """Return `rows` without calls, and the first call. An unclosed call stays, to be reported."""
    output_rows, calls, index = [], [], 0
    while index < len(rows):
        end = _find_call_end(rows, index) if _CALL.match(rows[index]) else None
        if end is not None:
            calls.append(" ".join(rows[index : end + 1]))
        elif not _DATA_NAME.match(rows[index]):
            output_rows.append(rows[index])
        index = (index if end is None else end) + 1
    return output_rows, calls[0] if calls else ""


def _find_call_end(rows: list[str], start: int) -> int | None:
    depth, has_opened = 0, False
    for index in range(start, len(rows)):
        code = re.sub(r'"(?:[^"\\]|\\.)*"|`[^`]*`', "", rows[index])
        depth += code.count("(") - code.count(")")
        has_opened |= "(" in code
        if code.strip() == "NULL" or (has_opened and depth <= 0):
            return index
        if not has_opened and code.strip() and not _CALL.fullmatch(code.rstrip()):
            break
    return None
