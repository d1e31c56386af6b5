"""R's `summary` of a vector, a factor, a matrix and a data frame."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting import format_numbers, format_table_lines, format_vector, signif, zapsmall
from pyrstats.formatting.cells import escape_text, measure_width, pad_text
from pyrstats.formatting.frames import format_labels
from pyrstats.results import Result
from pyrstats.results.pandas_types import RSeries
from pyrstats.results.r_object import FieldPairs, RObject, RValue
from pyrstats.results.saved_tables import register_saved_table
from pyrstats.runtime import settings
from pyrstats.validation import fill_masked, reject_dask, validate_integer

_NA_LABEL = "NA's"
_STATISTICS = ["Min.", "1st Qu.", "Median", "Mean", "3rd Qu.", "Max."]
_TIDY_NAMES = ["minimum", "q1", "median", "mean", "q3", "maximum", "na"]
# NumPy's names for Hyndman and Fan's types 1 to 9.
_QUANTILE_METHODS: tuple[Any, ...] = (
    *("inverted_cdf", "averaged_inverted_cdf", "closest_observation", "interpolated_inverted_cdf"),
    *("hazen", "weibull", "linear", "median_unbiased", "normal_unbiased"),
)
_SECONDS_PER_DAY = 86400


def _get_default_digits() -> int:
    return max(3, settings.digits - 3)


@register_saved_table("pyrstats.VectorSummary")
class VectorSummary(RSeries):
    """The statistics of a vector, or the level counts of a factor, as a Series with R's labels.

    Attributes
    ----------
    value_type : str
        "numeric", "factor", "logical", "character", "Date", "POSIXct", or the unit of durations,
        "days" or "secs".

    Examples
    --------
    >>> from pyrstats import summary
    >>> float(summary([1, 2, 6])["Mean"])
    3.0
    """

    value_type: str = "numeric"

    def tidy(self) -> pd.DataFrame:
        """Return the statistics as one row, with broom's column names for numbers.

        Returns
        -------
        DataFrame
            One column per statistic or level.

        Examples
        --------
        >>> from pyrstats import summary
        >>> list(summary([1, 2, 6]).tidy())
        ['minimum', 'q1', 'median', 'mean', 'q3', 'maximum']
        """
        names = _TIDY_NAMES[: len(self)] if list(self.index[:6]) == _STATISTICS else self.index
        return pd.DataFrame([self.tolist()], columns=names)

    def _repr_html_(self) -> str | None:
        return self.tidy()._repr_html_()  # type: ignore[operator]

    def _format_cells(self, digits: int) -> list[str]:
        if self.value_type == "factor":
            return format_numbers(self.to_numpy())
        if self.value_type in ("logical", "character"):
            return [str(item) for item in self]
        statistics, na_cells = self.iloc[:6].tolist(), [f"{count:.0f}" for count in self.iloc[6:]]
        if self.value_type in ("Date", "POSIXct"):
            pattern = "%Y-%m-%d" if self.value_type == "Date" else "%Y-%m-%d %H:%M:%S"
            return ["NA" if pd.isna(t) else t.strftime(pattern) for t in statistics] + na_cells
        values = np.array(statistics, dtype=float)
        cells = format_numbers(zapsmall(values, digits + 4), digits)
        if np.isnan(values[3]):
            cells[3] = "NaN"
        width = max(map(len, cells))
        return [cell.rjust(width) for cell in cells] + na_cells

    def __repr__(self) -> str:
        is_date = self.value_type in ("Date", "POSIXct")
        # Arithmetic on level counts resets `value_type`, so the labels decide.
        if self.value_type not in ("logical", "character") and list(self.index[:6]) != _STATISTICS:
            return super().__repr__()
        cells = self._format_cells(_get_default_digits())
        text = format_vector(cells, list(self.index), quote=is_date)
        is_duration = self.value_type in ("days", "secs")
        return f"Time differences in {self.value_type}\n{text}" if is_duration else text


@dataclass(frozen=True, eq=False, repr=False)
class FrameSummary(Result, kind="pyrstats.FrameSummary"):
    """The summaries of the columns of a data frame or matrix. Index it by column name.

    Attributes
    ----------
    names : list of str
        The column names.
    columns : list of dict
        The `labels`, `values` and `value_type` of each column's summary.
    digits : int
        The number of significant digits to print.

    Examples
    --------
    >>> from pyrstats import datasets, summary
    >>> float(summary(datasets.load("mtcars"))["mpg"]["Median"])
    19.2
    """

    names: list[str]
    columns: list[dict[str, Any]]
    digits: int

    _r_object = RObject("table")

    def _pair_r_fields(self, expected: RValue) -> FieldPairs:
        """Pair the formatted cells, which are all that R stores."""
        cells = [cell for column in self._format_columns()[1] for cell in column if cell]
        r_cells = [cell for cell in expected.data if isinstance(cell, str)]
        return {"cells": (np.array(cells, dtype=object), np.array(r_cells, dtype=object))}

    def __getitem__(self, name: str) -> VectorSummary:
        if name not in self.names:
            raise KeyError(f"{name!r} is not among the summarized columns")
        return _build_vector_summary(**self.columns[self.names.index(name)])

    def tidy(self) -> pd.DataFrame:
        """Return one row per statistic of each column.

        Returns
        -------
        DataFrame
            The columns `column`, `statistic` and `value`.

        Examples
        --------
        >>> from pyrstats import datasets, summary
        >>> summary(datasets.load("iris")).tidy().shape
        (27, 3)
        """
        rows = [
            (name, label, value)
            for name, column in zip(self.names, self.columns, strict=True)
            for label, value in _build_vector_summary(**column).items()
        ]
        return pd.DataFrame(rows, columns=["column", "statistic", "value"])

    def _format_columns(self) -> tuple[list[str], list[list[str]]]:
        """Return R's headers and cells. A header is centered on the colons of its column."""
        headers, cells = [], []
        row_count = max((len(column["labels"]) for column in self.columns), default=0)
        for name, column in zip(self.names, self.columns, strict=True):
            texts = _build_vector_summary(**column)._format_cells(self.digits)
            if (value_type := column["value_type"]) in ("days", "secs"):
                texts[:6] = [f"{text} {value_type}" for text in texts[:6]]
            elif value_type in ("logical", "character"):
                texts = _pad_texts(texts)
            labels = _pad_texts(list(map(escape_text, column["labels"])))
            lines = [f"{label}:{text}  " for label, text in zip(labels, texts, strict=True)]
            cells.append(lines + [""] * (row_count - len(lines)))
            label_width = measure_width(labels[0]) if labels else 0
            headers.append(" " * int(label_width - measure_width(name) / 2) + escape_text(name))
        return headers, cells

    def text(self) -> str:
        headers, cells = self._format_columns()
        if not cells:
            return "< table of extent 0 x 0 >"
        return "\n".join(format_table_lines(cells, [""] * len(cells[0]), headers, right=False))

    def build_tables(self) -> dict[str, pd.DataFrame]:
        cells = [[cell.strip() for cell in column] for column in self._format_columns()[1]]
        return {"Summary": pd.DataFrame(cells, index=self.names).T}


def _pad_texts(texts: list[str]) -> list[str]:
    width = max(map(measure_width, texts), default=0)
    return [pad_text(text, width, right=False) for text in texts]


def _build_vector_summary(labels: list[str], values: list[Any], value_type: str) -> VectorSummary:
    if value_type in ("Date", "POSIXct"):
        values = [*pd.to_datetime(values[:6], unit="s"), *values[6:]]
    result = VectorSummary(values, labels)
    vars(result)["value_type"] = value_type
    return result


def _count_levels(factor: pd.Categorical, maxsum: int) -> tuple[list[str], list[Any]]:
    labels = format_labels(factor.categories)
    if factor.categories.dtype == bool:
        labels = [label.upper() for label in labels]
    na_count, *counts = np.bincount(
        factor.codes.astype(np.intp) + 1, minlength=len(labels) + 1
    ).tolist()
    if len(labels) > (max_count := maxsum - (na_count > 0)):
        order = np.argsort(np.negative(counts), kind="stable")[: max(max_count - 1, 0)]
        top_counts = [counts[i] for i in order]
        labels = [*(labels[i] for i in order), "(Other)"]
        counts = [*top_counts, sum(counts) - sum(top_counts)]
    return labels + [_NA_LABEL] * (na_count > 0), counts + [na_count] * (na_count > 0)


def _compute_statistics(values: np.ndarray, quantile_type: int) -> tuple[list[str], list[Any]]:
    ordered = np.sort(values)  # NaN sorts last.
    observed = ordered[: np.searchsorted(ordered, np.nan)]
    statistics = [np.nan] * 6
    if len(observed):
        probabilities = [0.25, 0.5, 0.75]
        with np.errstate(all="ignore"):
            method = _QUANTILE_METHODS[quantile_type - 1]
            quartiles = np.quantile(observed, probabilities, method=method)
            if np.isnan(quartiles).any():  # NumPy cannot interpolate next to an infinity.
                finite = np.quantile(observed.clip(-1e300, 1e300), probabilities, method=method)
                quartiles = np.where(np.abs(finite) > 1e290, finite * np.inf, finite)
            statistics = [observed[0], *quartiles[:2], observed.mean(), quartiles[2], observed[-1]]
    na_count = len(values) - len(observed)
    has_na = na_count > 0
    return _STATISTICS + [_NA_LABEL] * has_na, [*map(float, statistics), *[na_count] * has_na]


def _convert_times(column: pd.Series) -> tuple[np.ndarray, str]:
    """Return seconds of local time, or durations in their unit, and the value type."""
    is_duration, has_zone = column.dtype.kind == "m", getattr(column.dtype, "tz", None) is not None
    durations = (
        column if is_duration else column.dt.tz_localize(None) - pd.Timestamp(0).as_unit("s")
    )
    seconds = durations.dt.total_seconds().to_numpy(dtype=float, na_value=np.nan)
    is_daily = not has_zone and not (seconds % _SECONDS_PER_DAY > 0).any()
    if is_duration:
        return (seconds / _SECONDS_PER_DAY, "days") if is_daily else (seconds, "secs")
    return seconds, "Date" if is_daily else "POSIXct"


def _summarize_column(
    column: pd.Series, name: str, maxsum: int, digits: int | None, quantile_type: int
) -> dict[str, Any]:
    if column.dtype == object:
        is_date = pd.api.types.infer_dtype(column) == "date"
        column = pd.to_datetime(column) if is_date else column.convert_dtypes()
    values: list[Any]
    if isinstance(column.array, pd.Categorical):
        (labels, values), value_type = _count_levels(column.array, maxsum), "factor"
    elif column.dtype.kind == "b":
        true_count, na_count = int(column.sum()), int(column.isna().sum())
        counts = {"FALSE": len(column) - true_count - na_count, "TRUE": true_count}
        counts = {k: count for k, count in (counts | {_NA_LABEL: na_count}).items() if count}
        labels, values, value_type = ["Mode", *counts], ["logical", *counts.values()], "logical"
    elif column.dtype.kind in "Mm":
        numbers, value_type = _convert_times(column)
        labels, values = _compute_statistics(numbers, quantile_type)
    elif column.dtype.kind in "fiu":
        numbers, value_type = column.to_numpy(dtype=float, na_value=np.nan), "numeric"
        labels, values = _compute_statistics(numbers, quantile_type)
        values[:6] = values[:6] if digits is None else signif(values[:6], digits).tolist()
    elif pd.api.types.infer_dtype(column) in ("string", "mixed-integer", "empty"):
        labels, value_type = ["Length", "Class", "Mode"], "character"
        values = [len(column), value_type, value_type]
    else:
        kind = pd.api.types.infer_dtype(column)
        raise TypeError(f"summary() cannot summarize {name}, whose values are {kind}")
    return {"labels": labels, "values": values, "value_type": value_type}


def summarize_data(
    data: Any, maxsum: int | None = None, digits: int | None = None, quantile_type: int = 7
) -> VectorSummary | FrameSummary:
    """Summarize a vector, or each column of a table or matrix. See `pyrstats.summary`."""
    maxsum = None if maxsum is None else validate_integer("maxsum", maxsum, minimum=1)
    digits = None if digits is None else validate_integer("digits", digits, minimum=1, maximum=22)
    quantile_number = validate_integer("quantile_type", quantile_type, minimum=1, maximum=9)
    reject_dask("data", data)
    if hasattr(data, "tocsc"):
        raise TypeError("summary() does not apply to a sparse matrix; call .toarray()")
    data = data.to_pandas() if hasattr(data, "to_pandas") else data
    data = fill_masked(data) if isinstance(data, np.ndarray) else data
    if np.ndim(data) < 2:
        column = _summarize_column(
            pd.Series(data), "the vector", maxsum or 100, digits, quantile_number
        )
        return _build_vector_summary(**column)
    frame = pd.DataFrame(data, copy=False)
    names = format_labels(frame.columns)
    if not isinstance(data, pd.DataFrame):
        names = [f"V{j + 1}" for j in range(len(names))]
    # R rounds a frame's statistics to 12 digits, which removes rounding error before it formats.
    columns = [
        _summarize_column(column, f"column {name!r}", maxsum or 7, 12, quantile_number)
        for name, (_, column) in zip(names, frame.items(), strict=True)
    ]
    return FrameSummary(names, columns, digits or _get_default_digits())
