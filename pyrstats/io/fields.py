"""Splitting text into fields by R's quoting rules, which neither pandas nor `csv` can express.

One regular expression replaces each quoted string by a placeholder and removes comments.
`str.split` then splits the rest, and the strings are restored.
"""

import itertools
import re
from dataclasses import dataclass

import numpy as np

_PLACEHOLDER = "\0"


@dataclass(frozen=True)
class Dialect:
    separator: str  # Empty for any run of spaces and tabs.
    quotes: str
    comment_char: str
    strip_white: bool


@dataclass(frozen=True)
class Records:
    """The non-empty lines. `fields` contains the fields of all lines, in order."""

    fields: np.ndarray
    field_counts: np.ndarray
    line_numbers: np.ndarray
    header_fields: list[str]  # The first record, without white space outside its quotes.
    unclosed_quote_line: int | None

    def take_first(self, count: int) -> Records:
        field_counts, line_numbers = self.field_counts[:count], self.line_numbers[:count]
        line = self.unclosed_quote_line
        return Records(
            self.fields[: field_counts.sum()],
            field_counts,
            line_numbers,
            self.header_fields,
            line if line in line_numbers else None,
        )


def split_records(text: str, dialect: Dialect, first_line_number: int = 1) -> Records:
    separator = dialect.separator
    masked_text, strings = _mask_plain_strings(text, dialect) or _mask_strings(text, dialect)
    masked_text = (masked_text if separator else masked_text.replace("\t", " ")).rstrip("\n")
    line_numbers = np.arange(masked_text.count("\n") + 1) + first_line_number
    if "\n" in "".join(strings):
        newline_counts = np.cumsum([0, *(string.count("\n") for string in strings)])
        string_counts = _count_per_line(masked_text, _PLACEHOLDER)
        line_numbers[1:] += newline_counts[np.cumsum(string_counts[:-1])]
    blanks = " \t" + separator
    empty_line = rf"[{re.escape(blanks)}]*+(?![^\n])"
    if re.match(empty_line, masked_text) or re.search("\n" + empty_line, masked_text):
        lines = masked_text.split("\n")
        is_filled = [bool(line.lstrip(blanks)) for line in lines]
        masked_text = "\n".join(itertools.compress(lines, is_filled))
        line_numbers = line_numbers[is_filled]
    if not masked_text:
        return Records(np.empty(0, object), np.empty(0, int), line_numbers, [], None)
    fields, field_counts = _split_fields(masked_text, separator)
    header_fields = [field.strip(" \t") for field in fields[: field_counts[0]]]
    header_strings = strings[: "".join(header_fields).count(_PLACEHOLDER)]
    if dialect.strip_white:
        fields = [field.strip(" \t") for field in fields]
    unclosed_index = _find_unclosed_quote(masked_text, dialect)
    return Records(
        _restore_strings(fields, strings),
        field_counts,
        line_numbers,
        _restore_strings(header_fields, header_strings).tolist(),
        None if unclosed_index is None else int(line_numbers[unclosed_index]),
    )


def _encode_text(text: str) -> np.ndarray:
    """Encode `text` as one byte per character, with `?` for non-ASCII characters."""
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)


def _count_per_line(text: str, character: str) -> np.ndarray:
    other_bytes = bytes(set(range(256)) - {ord(character), ord("\n")})
    content = text.encode(errors="surrogatepass").translate(None, other_bytes) + b"\n"
    return np.diff(np.flatnonzero(np.frombuffer(content, np.uint8) == ord("\n")), prepend=-1) - 1


def _split_fields(text: str, separator: str) -> tuple[list[str], np.ndarray]:
    """Return the fields of all lines, and their count in each line."""
    if separator:
        return text.replace("\n", separator).split(separator), _count_per_line(text, separator) + 1
    # str.split() would also split at a no-break space or a form feed.
    is_plain = text.isascii() and not any(map(text.__contains__, "\v\f\x1c\x1d\x1e\x1f"))
    fields = text.split() if is_plain else list(filter(None, text.replace("\n", " ").split(" ")))
    codes = _encode_text(text + "\n")
    is_newline = codes == ord("\n")
    is_space = is_newline | (codes == ord(" "))
    field_ends = np.flatnonzero(is_space[1:] > is_space[:-1])
    return fields, np.diff(np.searchsorted(field_ends, np.flatnonzero(is_newline)), prepend=0)


def _mask_plain_strings(text: str, dialect: Dialect) -> tuple[str, list[str]] | None:
    """A fast `_mask_strings` for text without comments or escapes, where strings are fields."""
    quote, separator = dialect.quotes[:1], dialect.separator or " "
    if not quote or quote not in text or ("\\" in text and "\\" + quote in text):
        return None
    segments = text.split(quote)
    masked_text = _PLACEHOLDER.join(segments[::2])
    has_other_syntax = any(map(masked_text.__contains__, dialect.quotes + dialect.comment_char))
    if has_other_syntax or len(segments) % 2 == 0:
        return None
    codes = _encode_text(f"\n{masked_text}\n")
    indices = np.flatnonzero(codes == ord(_PLACEHOLDER))
    neighbors = codes[np.concatenate([indices - 1, indices + 1])]
    is_delimited = ((neighbors == ord(separator)) | (neighbors == ord("\n"))).all()
    return (masked_text, segments[1::2]) if is_delimited else None


def _build_string_pattern(quote: str, dialect: Dialect) -> str:
    """Return the pattern of a string in `quote`. Its literal prefix makes `re` search faster."""
    q, separator = re.escape(quote), re.escape(dialect.separator)
    comment_char = re.escape(dialect.comment_char)
    opening = rf"(?<![^ \t\n{separator}]{q})"
    backslash_escaped = rf"[^{q}\\]*+(?:\\[\s\S][^{q}\\]*+)*+{q}"
    if not separator:
        return rf"{q}{opening}{backslash_escaped}(?![^ \t\n{comment_char}])"
    doubled = rf"[^{q}]*+(?:{q}{q}[^{q}]*+)*+{q}"
    closing = rf"(?=[ \t]*(?![^\n{separator}{comment_char}]))"
    # A quote elsewhere never hides a separator, so the inch mark in `5" pipe` is literal.
    within_field = rf"[^{q}\n{separator}]*+(?:{q}{q}[^{q}\n{separator}]*+)*+{q}"
    return rf"{q}(?:{opening}(?:{doubled}|{backslash_escaped}){closing}|{within_field})"


def _mask_strings(text: str, dialect: Dialect) -> tuple[str, list[str]]:
    """Return `text` with placeholders and without comments, and the unquoted strings."""
    patterns = [_build_string_pattern(quote, dialect) for quote in dialect.quotes if quote in text]
    has_comments = bool(dialect.comment_char) and dialect.comment_char in text
    if has_comments:
        patterns.append(rf"{re.escape(dialect.comment_char)}[^\n]*")
    if not patterns:
        return text, []
    segments = re.split(f"({'|'.join(patterns)})", text)
    tokens = segments[1::2]
    if has_comments:
        segments[1::2] = ["" if t[0] == dialect.comment_char else _PLACEHOLDER for t in tokens]
        tokens = [token for token in tokens if token[0] != dialect.comment_char]
    masked_text = "".join(segments) if has_comments else _PLACEHOLDER.join(segments[::2])
    strings = [token[1:-1] for token in tokens]
    if any(map("".join(strings).__contains__, dialect.quotes)):
        strings = [_unescape(s, t[0], dialect) for s, t in zip(strings, tokens, strict=True)]
    return masked_text, strings


def _unescape(string: str, quote: str, dialect: Dialect) -> str:
    """Unescape `quote`, which `write.csv` doubles and `write.table` precedes by a backslash."""
    is_doubled = dialect.separator and quote not in string.replace(2 * quote, "")
    return string.replace(2 * quote if is_doubled else "\\" + quote, quote)


def _restore_strings(fields: list[str], strings: list[str]) -> np.ndarray:
    array = np.fromiter(fields, object, len(fields))
    if not strings:
        return array
    # Usually each string is an entire field. Often only the header has any.
    if fields[: len(strings)].count(_PLACEHOLDER) == len(strings):
        array[: len(strings)] = strings
        return array
    is_string = array == np.array(_PLACEHOLDER, object)
    if np.count_nonzero(is_string) == len(strings):
        array[is_string] = np.fromiter(strings, object, len(strings))
        return array
    remaining = iter(strings)
    for index, field in enumerate(fields):
        if _PLACEHOLDER in field:
            prefix, *suffixes = field.split(_PLACEHOLDER)
            array[index] = prefix + "".join([next(remaining) + suffix for suffix in suffixes])
    return array


def _find_unclosed_quote(masked_text: str, dialect: Dialect) -> int | None:
    """Return the index of the first line in which a field still starts with a quote."""
    if not any(quote in masked_text for quote in dialect.quotes):
        return None
    separator = re.escape(dialect.separator or " ")
    match = re.search(rf"(?m)(?:^|{separator}) *+[{re.escape(dialect.quotes)}]", masked_text)
    return masked_text.count("\n", 0, match.start()) if match else None
