"""R's `abbreviate`, for labels in plots."""

import re
from collections import Counter
from collections.abc import Sequence

# The characters to remove, in order of priority. The first character of a word always remains.
_REMOVAL_PATTERNS = [
    re.compile(rf"(?<=\S){pattern}")
    for pattern in (r"[aeiou](?!\S)", "[aeiou]", r"[a-z](?!\S)", "[a-z]", r"\S")
]


def abbreviate_names(names: Sequence[str], min_length: int) -> list[str]:
    """Shorten `names` to `min_length` characters, or to more where they would not be distinct."""
    abbreviations = {name: _abbreviate_name(name, min_length) for name in names}
    for length in range(min_length + 1, max(map(len, names)) + 1):
        counts = Counter(abbreviations.values())
        for name, abbreviation in abbreviations.items():
            if counts[abbreviation] > 1:
                abbreviations[name] = _abbreviate_name(name, length)
    return [abbreviations[name] for name in names]


def _abbreviate_name(name: str, length: int) -> str:
    text = name.strip()
    for pattern in _REMOVAL_PATTERNS:
        for index in reversed(range(len(text))):
            if len(text) - text.count(" ") > length and pattern.match(text, index):
                text = text[:index] + text[index + 1 :]
    return "".join(text.rsplit(" ", max(len(text) - length, 0)))
