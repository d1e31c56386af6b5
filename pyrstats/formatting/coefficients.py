"""R's layout of coefficient tables, p-values and analysis-of-variance tables."""

import math
import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from pyrstats.formatting.cells import escape_text
from pyrstats.formatting.layout import format_table_lines
from pyrstats.formatting.numbers import format_number, format_numbers, r_round, zapsmall
from pyrstats.runtime import settings

_EPSILON = float(np.finfo(float).eps)
_SIGNIFICANCE_CODES = ((0.001, "***"), (0.01, "**"), (0.05, "*"), (0.1, "."))
_LEGEND = "0 ‘***’ 0.001 ‘**’ 0.01 ‘*’ 0.05 ‘.’ 0.1 ‘ ’ 1"


def get_reduced_digits(reduction: int) -> int:
    """Return R's default digits for fits: the `digits` option minus `reduction`, at least 3."""
    return max(3, settings.digits - reduction)


def format_pval(pv: Any, digits: int | None = None) -> list[str]:
    """Format p-values as R's `format.pval` does.

    Large and small values are formatted separately. Those below machine epsilon print as a bound.
    """
    values = np.asarray(pv, dtype=float).ravel()
    digits = digits or max(1, settings.digits - 2)
    cells = ["NA"] * len(values)
    is_large = values >= (1e-4 if digits > 1 else 1e-3)
    max_width = 0
    for group_mask in (is_large, ~is_large):
        group = np.flatnonzero(group_mask & (values >= _EPSILON))
        for index, cell in zip(group, format_numbers(values[group], digits), strict=True):
            cells[index], max_width = cell, max(max_width, len(cell))
    bound = _format_bound(max(1, digits - 2), max_width)
    return [bound if value < _EPSILON else cell for value, cell in zip(values, cells, strict=True)]


def _format_bound(digits: int, width: int) -> str:
    """Format a bound such as `< 2.2e-16`, shortened to the `width` of the other values."""
    if 0 < width < digits + 6:
        digits = max(1, min(digits, width - 7))
    space = "" if digits == 1 and width <= 6 else " "
    return f"<{space}{format_number(_EPSILON, digits)}"


def format_coefficient_matrix(
    values: Any,
    rows: Sequence[Any],
    columns: Sequence[str],
    *,
    digits: int | None = None,
    cs_ind: Sequence[int] | None = None,
    tst_ind: Sequence[int] | None = None,
    zap_ind: Sequence[int] = (),
    has_pvalue: bool | None = None,
    show_stars: bool = True,
    na_print: str = "NA",
    undefined: np.ndarray | None = None,
) -> str:
    """Format a coefficient table as R's `printCoefmat` does. Column indices start at 0.

    `cs_ind` are the estimates and standard errors, which share a format. `tst_ind` are the test
    statistics. Negligible values in `zap_ind` print as zero. NaN prints as `na_print`, or as "NaN"
    where the mask `undefined` is true.
    """
    table = np.array(values, dtype=float, ndmin=2)
    digits = digits or get_reduced_digits(2)
    if has_pvalue is None:
        has_pvalue = len(columns) >= 4 and columns[-1].startswith(("Pr(", "p-v"))
    number_column_count = len(columns) - has_pvalue
    if tst_ind is None:
        tst_ind = [number_column_count - 1]
    if cs_ind is None:
        cs_ind = range(number_column_count - len(tst_ind))
    test_digits = max(1, min(5, digits - 1))
    cells = _format_number_columns(
        table[:, :number_column_count], digits, test_digits, cs_ind, tst_ind, zap_ind
    )
    if has_pvalue:
        cells.append(format_pval(table[:, -1], test_digits))
    for i, j in np.argwhere(np.isnan(table)):
        cells[j][i] = "NaN" if undefined is not None and undefined[i, j] else na_print
    headers = list(columns)
    has_stars = show_stars and has_pvalue and bool((table[:, -1] < 0.1).any())
    if has_stars:
        cells.append(_format_stars(table[:, -1]))
        headers.append("")
    lines = list(format_table_lines(cells, [escape_text(str(row)) for row in rows], headers))
    return "\n".join(lines + _format_legend() if has_stars else lines)


def _format_number_columns(
    table: np.ndarray,
    digits: int,
    test_digits: int,
    estimate_columns: Sequence[int],
    test_columns: Sequence[int],
    zap_columns: Sequence[int],
) -> list[list[str]]:
    table = table.copy()
    for j in zap_columns:
        table[:, j] = zapsmall(table[:, j], digits)
    blocks = [
        (estimate_columns, _count_decimals(table[:, list(estimate_columns)], digits)),
        (test_columns, test_digits),
    ]
    cells_by_column: dict[int, list[str]] = {}
    for block, decimals in blocks:
        formatted = format_numbers(r_round(table[:, list(block)].T, decimals), digits)
        cells_by_column |= {
            j: formatted[k * len(table) : (k + 1) * len(table)] for k, j in enumerate(block)
        }
    cells = [
        cells_by_column.get(j) or format_numbers(column, digits) for j, column in enumerate(table.T)
    ]
    rounded_to_zero = [
        (i, j)
        for j in cells_by_column.keys() - set(test_columns)
        for i, cell in enumerate(cells[j])
        if 0 < abs(table[i, j]) < math.inf and float(cell) == 0
    ]
    reformatted = format_numbers([table[index] for index in rounded_to_zero], max(1, digits - 1))
    for (i, j), cell in zip(rounded_to_zero, reformatted, strict=True):
        cells[j][i] = cell
    return cells


def _count_decimals(estimates: np.ndarray, digits: int) -> int:
    """Return the decimals needed to show `digits` digits of the smallest nonzero estimate."""
    magnitudes = np.abs(estimates[np.isfinite(estimates) & (estimates != 0)])
    return max(1, digits - (1 + math.floor(math.log10(magnitudes.min())) if magnitudes.size else 1))


def _format_stars(p_values: np.ndarray) -> list[str]:
    codes = [
        next((code for limit, code in _SIGNIFICANCE_CODES if p <= limit), " ") for p in p_values
    ]
    width = max(map(len, codes))
    return [code.ljust(width) for code in codes]


def _format_legend() -> list[str]:
    if settings.width >= len(_LEGEND) + 16:
        return ["---", f"Signif. codes:  {_LEGEND}"]
    if settings.width >= len(_LEGEND):
        return ["---", "Signif. codes:  ", _LEGEND]
    lines = textwrap.wrap(_LEGEND, settings.width - 5)
    return ["---", "Signif. codes:  ", *(f"  {line}" for line in lines)]


def format_anova(
    values: Any,
    rows: Sequence[Any],
    columns: Sequence[str],
    heading: Sequence[str] = (),
    *,
    digits: int | None = None,
    undefined: np.ndarray | None = None,
) -> str:
    """Format a table as R's `print.anova` does: `heading`, then the table with blanks for NaN."""
    test_columns = [
        j for j, name in enumerate(columns) if name[1:7] == " value" or name in ("F", "Cp", "Chisq")
    ]
    has_pvalue = columns[-1].startswith(("P(", "Pr("))
    number_columns = range(len(columns) - has_pvalue)
    zap_columns = [
        j for j in number_columns if j not in test_columns and not columns[j].endswith("Df")
    ]
    table = format_coefficient_matrix(
        values,
        rows,
        columns,
        digits=digits,
        cs_ind=(),
        tst_ind=test_columns,
        zap_ind=zap_columns,
        has_pvalue=has_pvalue,
        na_print="",
        undefined=undefined,
    )
    return "\n".join([*heading, table])
