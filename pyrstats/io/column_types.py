"""R's type inference for text columns, and its rules for column names."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formula import factor
from pyrstats.formula.syntax.deparse import is_syntactic

COLUMN_CLASSES = ("character", "factor", "numeric", "logical")

_LOGICALS = {"T": True, "TRUE": True, "F": False, "FALSE": False}
# R accepts these only in a column that colClasses declares logical.
_DECLARED_LOGICALS = _LOGICALS | {"True": True, "true": True, "False": False, "false": False}
_DECIMAL = re.compile(r"\s*[-+]?\d*[.,]?\d+([eE][-+]?\d+)?\s*")
_HEXADECIMAL = re.compile(r"\s*[-+]?0[xX]")
_GROUPED = re.compile(r" *[-+]?\d{1,3}([.,'\s])\d{3}(\1\d{3})*((?!\1)[.,]\d*)? *")
# A typographic minus, an accountant's negative number, or thousands separated by spaces.
_FORMATTED_NUMBER = re.compile(
    r"−[\d.,]+|\(\d[\d.,]*\)|\d*[.,]\d+-|-?\d{1,3}([\xa0\u202f']\d{3})+([.,]\d+)?"
)
_MAX_INTEGER = 2**31 - 1


def make_names(names: list[str]) -> list[str]:
    """Return R's `make.names(names, unique = TRUE)`. Already valid names take precedence."""
    valid = [_make_valid_name(name) for name in names]
    used_names, seen = set(valid), set()
    next_suffix: dict[str, int] = {}
    for index in sorted(range(len(names)), key=lambda index: valid[index] != names[index]):
        name = valid[index]
        if name in seen:
            while valid[index] in used_names:
                next_suffix[name] = next_suffix.get(name, 0) + 1
                valid[index] = f"{name}.{next_suffix[name]}"
            used_names.add(valid[index])
        seen.add(name)
    return valid


def _make_valid_name(name: str) -> str:
    if not re.match(r"[^\W\d_]|\.(?!\d)", name):
        name = "X" + name
    name = "".join(
        character if character.isalpha() or character.isdecimal() or character == "_" else "."
        for character in name
    )
    return name if is_syntactic(name) else name + "."


@dataclass(frozen=True)
class ColumnReader:
    decimal_mark: str
    na_strings: list[str]

    def convert(self, name: str, fields: np.ndarray, r_class: str | None, as_factor: bool) -> Any:
        """Convert `fields` to `r_class`, by default the first of logical, numeric and text."""
        if r_class in ("numeric", "logical"):
            return self._convert_declared(name, fields, r_class)
        if r_class is None:
            if (logicals := self._parse_logicals(fields, _LOGICALS)) is not None:
                return logicals
            if (numbers := self.parse_numbers(fields, self.decimal_mark)) is not None:
                return numbers
            self._reject_other_marks(name, fields)
            self._reject_formatted_numbers(name, fields)
        values = fields.copy()
        values[_is_in(values, self.na_strings)] = None
        if r_class == "factor" or (r_class is None and as_factor):
            return factor(values.tolist())
        return pd.array(values, dtype="str")

    def _convert_declared(self, name: str, fields: np.ndarray, r_class: str) -> Any:
        def parse(values: Any) -> Any:
            if r_class == "logical":
                return self._parse_logicals([v.strip() for v in values], _DECLARED_LOGICALS)
            numbers = self.parse_numbers(values, self.decimal_mark)
            return None if numbers is None else numbers.astype(float)

        if (result := parse(fields)) is None:
            invalid = next(field for field in fields if parse(np.array([field], object)) is None)
            raise ValueError(f"column {name!r} is not {r_class}: it has {invalid!r}")
        return result

    def _reject_other_marks(self, name: str, fields: np.ndarray) -> None:
        """Raise for numbers with another decimal mark or thousands separators; R reads text."""
        other_mark = "," if self.decimal_mark == "." else "."
        example = next((field for field in fields if other_mark in field), None)
        if example is None or not re.fullmatch(r"[-+\d\s.,'eE]+", example):
            return
        ungrouped = np.array(
            ["0" if _GROUPED.fullmatch(field) else field for field in fields], object
        )
        if self.is_numeric(ungrouped, either_mark=True):
            raise ValueError(
                f"column {name!r} has {example!r}. If "
                f'{other_mark!r} is its decimal mark, pass dec="{other_mark}"; if it marks '
                "thousands, save the file without it; to read text, pass "
                f'colClasses={{"{name}": "character"}}'
            )

    def _reject_formatted_numbers(self, name: str, fields: np.ndarray) -> None:
        """Raise for a numeric column with spreadsheet number formats; R reads it as text."""
        is_formatted = []
        for field in fields:
            is_formatted.append(_FORMATTED_NUMBER.fullmatch(field.strip()) is not None)
            if not (is_formatted[-1] or _DECIMAL.fullmatch(field) or self._is_missing(field)):
                return
        mask = np.array(is_formatted)
        if mask.any() and self.is_numeric(fields[~mask]):
            raise ValueError(
                f"column {name!r} has numbers, and {fields[mask][0]!r}. Save it without a number "
                f'format; to read text, pass colClasses={{"{name}": "character"}}'
            )

    def is_numeric(self, fields: np.ndarray, either_mark: bool = False) -> bool:
        """Return whether `fields` has at least one number, and otherwise only missing values."""
        marks = ".," if either_mark else self.decimal_mark
        results = (self.parse_numbers(fields, mark) for mark in marks)
        return any(numbers is not None and not np.isnan(numbers).all() for numbers in results)

    def is_word(self, field: str) -> bool:
        return all(self.parse_numbers(np.array([field], object), mark) is None for mark in ".,")

    def _is_missing(self, field: str) -> bool:
        return field in self.na_strings or field.strip() in ("", *self.na_strings)

    def _parse_logicals(self, fields: Any, spellings: dict[str, bool]) -> Any:
        if not all(field in spellings or self._is_missing(field) for field in fields):
            return None
        values = [None if field in self.na_strings else spellings.get(field) for field in fields]
        return pd.array(values, dtype="boolean") if None in values else np.array(values, bool)

    def parse_numbers(self, fields: np.ndarray, mark: str) -> np.ndarray | None:
        """Parse `fields`, or return None. Unlike `float`, reject `1_000` and non-ASCII digits."""
        if len(fields) > 1 and self.parse_numbers(fields[:1], mark) is None:
            return None  # A text column usually fails at its first field.
        joined = "\0".join(present := fields.tolist())
        missing_values = ["", *self.na_strings]
        delimited = f"\0{joined}\0"
        is_missing = _is_in(fields, [v for v in missing_values if f"\0{v}\0" in delimited])
        if " " in joined or "\t" in joined:
            is_missing |= _is_in(list(map(str.strip, present)), missing_values)
        if is_missing.any():
            joined = "\0".join(present := fields[~is_missing].tolist())
        if "_" in joined or not joined.isascii() or (mark == "," and "." in joined):
            return None
        if mark == "," and "," in joined:
            present = joined.replace(",", ".").split("\0")
        parse = _parse_number if "x" in joined or "X" in joined else float
        numbers = np.full(len(fields), np.nan)
        try:
            numbers[~is_missing] = np.fromiter(map(parse, present), float, len(present))
        except ValueError, OverflowError:
            return None
        has_only_digits = not any(character in joined for character in ".,eExX")
        is_integer = has_only_digits and (abs(numbers) <= _MAX_INTEGER).all()
        return numbers.astype(np.int64) if is_integer else numbers


def _is_in(fields: Any, values: list[str]) -> np.ndarray:
    # Comparing is faster than hashing every field, as there are few values.
    fields, mask = np.asarray(fields, object), np.zeros(len(fields), bool)
    for value in values:
        mask |= fields == value
    return mask


def _parse_number(field: str) -> float:
    return float.fromhex(field) if _HEXADECIMAL.match(field) else float(field)
