"""The findings of a comparison, and their printed form."""

import html
import math
from dataclasses import dataclass, field
from typing import NamedTuple

import pandas as pd
lazy from tabulate import tabulate

ABSENT = "(absent)"

_MAX_PRINTED_ROWS = 20
_MAX_CELL_WIDTH = 36
_COLUMNS = ["where", "ours", "R", "difference", "relative"]


class Difference(NamedTuple):
    """One mismatch between the actual (Python) and expected (R) values, as text and numbers."""

    location: str
    actual: str
    expected: str
    actual_number: float = math.nan
    expected_number: float = math.nan

    @property
    def error(self) -> float:
        return self.actual_number - self.expected_number

    @property
    def relative_error(self) -> float:
        return abs(self.error) / (max(abs(self.actual_number), abs(self.expected_number)) or 1.0)


@dataclass
class Findings:
    """The state of a comparison: `compared` of `total` actual values had a counterpart in R.

    `criterion` describes the tolerance. `call` is R's call, if the input included it.
    """

    criterion: str
    compared: int = 0
    total: int = 0
    differences: list[Difference] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    call: str = ""
    actual_labels: set[str] = field(default_factory=set)
    expected_labels: set[str] = field(default_factory=set)

    def add(self, location: str, actual: object, expected: object, *numbers: float) -> None:
        """Add a difference. `numbers` are the numeric values of `actual` and `expected`, if any."""
        self.differences.append(Difference(location, str(actual), str(expected), *numbers))

    def record_sign_flips(self, names: list[str]) -> None:
        if names:
            self.notes.append(f"Opposite in sign, which is arbitrary: {', '.join(names)}.")


class Comparison:
    """The result of `compare`. It is true if all compared values agree with R.

    Attributes
    ----------
    compared : int
        The number of values that were compared.
    total : int
        The number of values in the Python result.
    differences : pandas.DataFrame
        One row per difference, with columns `where`, `ours`, `R`, `difference` and `relative`.
    causes : list of str
        The likely causes of the differences.

    Examples
    --------
    >>> from pyrstats import compare
    >>> result = compare([1.25, 8.5], "[1] 1.25 6.80")
    >>> bool(result), result.compared, len(result.differences)
    (False, 2, 1)
    """

    def __init__(self, findings: Findings, causes: list[str]) -> None:
        self._findings = findings
        self.compared, self.total, self.causes = findings.compared, findings.total, causes

    def __bool__(self) -> bool:
        return not self._findings.differences

    @property
    def differences(self) -> pd.DataFrame:
        """The table of all differences."""
        rows = [
            (*difference[:3], difference.error, difference.relative_error)
            for difference in self._findings.differences
        ]
        return pd.DataFrame(rows, columns=_COLUMNS)

    def __repr__(self) -> str:
        findings, difference_count = self._findings, len(self._findings.differences)
        verdict = (
            f"False: {difference_count} difference{'s' * (difference_count > 1)} from R"
            if difference_count
            else "True: as R"
        )
        lines = [
            f"{verdict}. Compared {self.compared} of {self.total} values {findings.criterion}."
        ]
        if difference_count:
            lines += ["", self._format_table(), ""]
        lines += [*findings.notes, *(f"Likely cause: {cause}" for cause in self.causes)]
        return "\n".join(lines).rstrip()

    def _format_table(self) -> str:
        differences = self._findings.differences
        rows = [
            [
                *map(_truncate_text, difference[:3]),
                _format_difference(difference.error),
                _format_difference(difference.relative_error),
            ]
            for difference in differences[:_MAX_PRINTED_ROWS]
        ]
        table = tabulate(rows, _COLUMNS, disable_numparse=True, colalign=["left"] + ["right"] * 4)
        omitted_count = len(differences) - len(rows)
        return (
            f"{table}\n... and {omitted_count} more, in .differences"
            if omitted_count
            else str(table)
        )

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(repr(self))}</pre>"


def _truncate_text(text: str) -> str:
    text = " ".join(text.split())
    return text if len(text) <= _MAX_CELL_WIDTH else f"{text[: _MAX_CELL_WIDTH - 3]}..."


def _format_difference(value: float) -> str:
    return "" if math.isnan(value) else f"{value:.2g}"
