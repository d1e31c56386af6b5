"""R's collation order for text, which determines the order of factor levels."""

import unicodedata
from collections.abc import Iterable, Sequence

import numpy as np

from pyrstats.formula.data.values import Factor

# Unicode's default order of punctuation and symbols, which precede digits and letters.
_SYMBOLS = "\t\n\v\f\r _-‐–—,;:!¡?¿.…·'‘’\"“”«»()[]{}§¶@*/\\&#%‰`´^¨°©®+±÷×<=>¬|~−≤≥¤¢$£¥€"
_SYMBOL_RANK = {symbol: rank for rank, symbol in enumerate(_SYMBOLS)}
_ACCENTS = (
    "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335"
)
_ACCENT_RANK = {accent: rank for rank, accent in enumerate(_ACCENTS, start=1)}
# Letters that collate as accented letters or digraphs but have no Unicode decomposition.
_EXPANSIONS = {
    "ß": "s\u036fs",
    "æ": "a\u036fe",
    "œ": "o\u036fe",
    "ø": "o\u0338",
    "ł": "l\u0335",
    "đ": "d\u0335",
    "ħ": "h\u0335",
    "ð": "d\u036f",
}
_ALPHANUMERIC_OFFSET = 0x200000


def _get_primary_weight(character: str) -> float:
    if character in _SYMBOL_RANK:
        return _SYMBOL_RANK[character]
    if character == "ı":
        return _ALPHANUMERIC_OFFSET + ord("i") + 0.5
    return ord(character) + (_ALPHANUMERIC_OFFSET if character.isalnum() else len(_SYMBOLS))


def get_collation_key(text: str) -> tuple[list[float], list[int], list[bool], str]:
    """Return a sort key by letter, then accent, then case (lower first), as in ICU for English."""
    letters, accents, cases = [], [], []
    for original in unicodedata.normalize("NFKD", text):
        lower = original.lower()
        for character in _EXPANSIONS.get(lower, lower):
            if unicodedata.combining(character):
                accents.append(_ACCENT_RANK.get(character, ord(character)))
            else:
                letters.append(_get_primary_weight(character))
                accents.append(0)
                cases.append(original != lower)
    return letters, accents, cases, text


def sort_levels(labels: Iterable[str]) -> list[str]:
    return sorted(labels, key=get_collation_key)


def build_text_factor(codes: np.ndarray, labels: Sequence[str]) -> Factor:
    """Build R's character vector from `codes` into the unsorted `labels`."""
    return Factor(codes, list(labels), is_text=True).recode_levels(sort_levels(set(labels)))
