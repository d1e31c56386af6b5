"""Validation and recoding of factor levels."""

import re
import unicodedata

import numpy as np

from pyrstats.formula.data.values import Factor
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.runtime import warn

_PLAIN_NUMBER = re.compile(r"\s*[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\s*")
_COMMA_NUMBER = re.compile(r"\s*[-+]?\d[\d. ]*(?:,\d+)+(?:\.\d+)?\s*")
_NA_STRINGS = {"", "?", "??", ".", "..", "-", "--", "na", "n/a", "#n/a", "nan", "null", "#value!"}


def validate_distinct_levels(levels: list[str]) -> list[str]:
    if len(set(levels)) < len(levels):
        raise FormulaError(f"levels must be distinct, but are {format_items(levels)}")
    return levels


def relabel_levels(value: Factor, labels: list[str]) -> Factor:
    """Replace the levels by `labels`. A single label is numbered; equal labels merge levels."""
    if len(labels) == 1 and len(value.levels) != 1:
        labels = [f"{labels[0]}{i + 1}" for i in range(len(value.levels))]
    if len(labels) != len(value.levels):
        raise FormulaError(f"there are {len(labels)} labels for {len(value.levels)} levels")
    return Factor(value.values, labels, value.ordered).merge_duplicate_levels()


def prepend_levels(name: str, value: Factor, levels: list[str]) -> Factor:
    """Put `levels` first, so that codes match the fit. Terms reject additional levels later."""
    if value.ordered:
        value = recode_to_known_levels(name, value, levels)
    elif value.levels != levels:
        value = value.recode_levels(list(dict.fromkeys(levels + value.drop_unused_levels().levels)))
    return Factor(value.values, value.levels, value.ordered)


def recode_to_known_levels(name: str, value: Factor, levels: list[str]) -> Factor:
    """Recode `value` to `levels`, and raise if any other level occurs."""
    recoded = value.recode_levels(levels)
    if recoded is not value and (unknown_mask := (recoded.values < 0) & (value.values >= 0)).any():
        new_levels = [value.levels[code] for code in np.unique(value.values[unknown_mask])]
        raise FormulaError(
            f"factor {name} has new level{'s' * (len(new_levels) > 1)} "
            f"{format_items(new_levels)}; the known levels are {format_items(levels)}"
        )
    return recoded


def reject_malformed_numeric_text(name: str, value: Factor) -> None:
    """Raise if `value` is numeric text with malformed entries, which would be coded as a factor."""
    levels = value.levels
    if len(levels) < 4 or not any(level[-1:].isdigit() or level[:1].isdigit() for level in levels):
        return
    malformed = [level for level in levels if not _PLAIN_NUMBER.fullmatch(level)]
    comma_numbers = [level for level in malformed if _COMMA_NUMBER.fullmatch(level)]
    non_numeric = set(malformed) - set(comma_numbers)
    numeric_count = len(levels) - len(non_numeric)
    are_na_strings = all(text.strip().lower() in _NA_STRINGS for text in non_numeric)
    if malformed and numeric_count >= (4 if are_na_strings else max(10, 5 * len(non_numeric))):
        example = min(non_numeric) if non_numeric else comma_numbers[0]
        comma_hint = "read the file with decimal=',' or thousands=','"
        hint = "read it as missing" if non_numeric else comma_hint
        raise FormulaError(
            f"column {name} looks like numbers but is text, because of values such as {example!r}; "
            f"{hint}, or write factor({name}) if its {len(levels)} values are meant as levels"
        )


def warn_about_similar_levels(name: str, value: Factor) -> None:
    """Warn about levels such as "South" and "south ". They can be valid, as "Aa" and "aa" are."""
    level_by_key: dict[str, str] = {}
    for level in value.levels:
        key = " ".join(unicodedata.normalize("NFKC", level).casefold().split())
        if (other := level_by_key.setdefault(key, level)) != level:
            warn(
                f"column {name} has both {other!r} and {level!r}, which differ only in case, "
                f"spaces or encoding but are separate levels; merge them, or write factor({name})"
            )
            return
