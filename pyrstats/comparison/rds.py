"""Compare a result with the object that R saved, field by field."""

import keyword
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.comparison.rendering import contains_components
from pyrstats.comparison.report import ABSENT, Findings
from pyrstats.formatting.frames import format_labels, is_positional_index
from pyrstats.io.column_types import make_names
from pyrstats.io.rds import to_python
from pyrstats.results import Result, RValue
from pyrstats.results.r_object import get_r_object

type Labels = list[str] | None

# The absolute tolerance is the relative one times this fraction of the field's largest magnitude.
_ABSOLUTE_TOLERANCE_FRACTION = 1e-3


def compare_saved(actual: Any, expected: RValue, tolerance: float) -> Findings:
    """Compare `actual` with the decoded .rds object `expected`, to the relative `tolerance`."""
    findings = Findings(f"to a relative {tolerance:g}")
    call = expected["call"].data
    findings.call = call if isinstance(call, str) else ""
    comparator = _FieldComparator(findings, tolerance)
    if not (_has_fields(actual) or isinstance(actual, Mapping | list)) and _is_fit(expected):
        findings.notes.append(
            f"The file contains {_describe_object(expected)}; pass the fit itself as ours."
        )
    elif contains_components(actual) and len(expected.get_attribute("dim")) < 3:
        comparator.compare_components("", actual, to_python(expected), None)
    else:
        comparator.compare_values("", actual, expected)
    if not findings.compared and not findings.notes:
        for first in findings.differences[:1]:
            findings.notes.append(f"Ours is {first.actual}; R's is {first.expected}.")
    return findings


def _is_fit(expected: RValue) -> bool:
    classes = expected.classes
    return isinstance(expected.data, list) and bool(classes) and "data.frame" not in classes


def _describe_object(expected: RValue) -> str:
    kind = "list" if isinstance(expected.data, list) else "vector or matrix"
    return f"an object of class {expected.classes[0]}" if expected.classes else f"a plain {kind}"


def _has_fields(actual: Any) -> bool:
    return isinstance(actual, Result) or get_r_object(actual) is not None


def _get_field_pair(actual: Any, expected: RValue, path: str) -> tuple[Any, RValue]:
    """Return both sides' values at `path`, in the notation of `RObject.fields`."""
    for key in path.split("$") if path != "." else ():
        name = key.removeprefix("@")
        expected = expected[name] if name == key else expected.attributes.get(name, RValue())
        actual = getattr(actual, name.replace(".", "_") + "_" * keyword.iskeyword(name), None)
    return actual() if callable(actual) and not hasattr(actual, "__array__") else actual, expected


class _FieldComparator:
    """A recursive comparison of fields, which records its results in `findings`."""

    def __init__(self, findings: Findings, tolerance: float) -> None:
        self.findings, self.tolerance = findings, tolerance
        self.reference_scale = 0.0

    def compare_values(self, location: str, actual: Any, expected: Any) -> None:
        """Compare any two values. `expected` is an RValue or a result of `to_python`."""
        if isinstance(expected, RValue):
            # An S4 object has a class and slots, but no data.
            if _has_fields(actual) and (expected.data is not None or expected.classes):
                return self._compare_fit(location, actual, expected)
            is_list = isinstance(actual, list) and isinstance(expected.data, list)
            expected = expected.data if is_list else to_python(expected)
        if actual is None or expected is None:
            is_unset = actual is None and np.all(pd.isna(expected))  # R often stores NA for unset.
            if not is_unset:
                state, r_state = (
                    ABSENT if side is None else "present" for side in (actual, expected)
                )
                self.findings.add(location, state, r_state)
        elif isinstance(actual, Mapping) or isinstance(expected, dict):
            self._compare_items(location, _key_by_name(actual), _key_by_name(expected))
        elif isinstance(expected, list):
            self._compare_items(location, _key_by_position(actual), _key_by_position(expected))
        else:
            self._compare_tables(location, actual, expected)
        return None

    def _compare_items(
        self, location: str, actual: dict[str, Any], expected: dict[str, Any]
    ) -> None:
        for name in actual | expected:
            item_location = f"{location}${name}".lstrip("$")
            self.compare_values(item_location, actual.get(name), expected.get(name))

    def _compare_fit(self, location: str, actual: Any, expected: RValue) -> None:
        r_object, name = get_r_object(actual), type(actual).__name__
        if r_object is None:
            raise ValueError(f"{name} has no saved form in R; compare the fit, or printed text")
        if not r_object.accepts_classes(expected.classes):
            return self.findings.add(location, f"a {name}", _describe_object(expected))
        prefix, signs = f"{location}$" if location else "", None
        for field in r_object.fields.split():
            path = field.lstrip("?~")
            actual_field, expected_field = _get_field_pair(actual, expected, path)
            field_location = location if path == "." else prefix + path
            if "?" in field and (actual_field is None or expected_field.data is None):
                continue
            if "~" in field:
                signs = self.compare_components(
                    field_location, actual_field, to_python(expected_field), signs
                )
            else:
                get_scale = r_object.scales.get(path)
                self.reference_scale = float(np.min(get_scale(actual))) if get_scale else 0.0
                # Given an `RValue`, the value itself would be compared as a fit again.
                expected_value = to_python(expected) if path == "." else expected_field
                self.compare_values(field_location, actual_field, expected_value)
                self.reference_scale = 0.0
        if hasattr(actual, "_pair_r_fields"):
            for field, pair in actual._pair_r_fields(expected).items():
                self.compare_values(prefix + field, *pair)
        return None

    def compare_components(self, location: str, actual: Any, expected: Any, signs: Any) -> Any:
        """Compare components up to `signs`, which are inferred if None. Return the signs.

        All tables of one fit must use the signs of its first table.
        """
        if np.shape(actual) == np.shape(expected) and np.asarray(expected).dtype.kind == "f":
            if signs is None:
                products = np.nansum(np.asarray(actual) * np.asarray(expected), axis=0)
                signs = np.where(products < 0, -1.0, 1.0)
                names = pd.DataFrame(actual).columns
                self.findings.record_sign_flips(list(names[np.atleast_1d(signs) < 0]))
            actual = actual * signs
        self.compare_values(location, actual, expected)
        return signs

    def _compare_tables(self, location: str, actual: Any, expected: Any) -> None:
        actual, actual_axes = _extract_cells(actual)
        expected, expected_axes = _extract_cells(expected)
        self.findings.total += actual.size
        if actual.shape != expected.shape:
            shape, r_shape = _format_shape(actual), _format_shape(expected)
            self.findings.add(f"{location} size".strip(), shape, r_shape)
        if actual.ndim != expected.ndim:
            return
        labels = []
        for axis, index in enumerate(actual_axes):
            names, r_names = _get_string_labels(index), _get_string_labels(expected_axes[axis])
            if index is not None and index.dtype.kind in "iu":
                self._compare_row_numbers(location, index, r_names)
                names, r_names = format_labels(index), None
            indices = r_indices = list(range(min(actual.shape[axis], expected.shape[axis])))
            if names is not None and r_names is not None:
                indices, r_indices = self._match_labels(location, names, r_names) or (
                    indices,
                    indices,
                )
            actual, expected = actual.take(indices, axis), expected.take(r_indices, axis)
            labels.append([names[i] for i in indices] if names else r_names)
        self._compare_cells(location, actual, expected, labels)

    def _compare_row_numbers(self, location: str, index: pd.Index, r_labels: Labels) -> None:
        """Report the labels of `index` unless all equal `r_labels`, or `r_labels` minus 1."""
        if not is_positional_index(index) or r_labels is None or len(r_labels) != len(index):
            return
        if not all(map(str.isdecimal, r_labels)) or index.equals(pd.RangeIndex(len(index))):
            return  # One side has no row numbers, so rows are paired by position alone.
        offsets = np.array(r_labels, dtype=np.int64) - index.to_numpy()
        is_renumbered = r_labels == [str(row + 1) for row in range(len(index))]
        if not offsets.any() or (is_renumbered and index.is_monotonic_increasing):
            return
        for row in np.flatnonzero(offsets != 1).tolist():
            self.findings.add(f"{location} label".strip(), index[row], r_labels[row])

    def _match_labels(
        self, location: str, actual: list[str], expected: list[str]
    ) -> tuple[list[int], list[int]] | None:
        """Report differing labels. If the sets differ, return the indices of common labels."""
        if "finalModel" in location and make_names(actual) == expected:  # caret renames the rows.
            return None
        if all(map(str.isdigit, expected)) and not any(map(str.isdigit, actual)):
            return None  # R has row numbers where `actual` has row names.
        if location == "importance" and len(actual) == len(expected):
            # R leaves the components beyond `rank.` or `tol` unlabelled.
            expected = [r_name or name for name, r_name in zip(actual, expected, strict=True)]
        self.findings.actual_labels.update(actual)
        self.findings.expected_labels.update(expected)
        location = f"{location} label".strip()
        indices = {name: i for i, name in enumerate(actual)}
        r_indices = {name: i for i, name in enumerate(expected)}
        common = [name for name in indices if name in r_indices]
        if common and indices.keys() != r_indices.keys():
            for name in indices | r_indices:
                if name not in r_indices:
                    self.findings.add(location, name, ABSENT)
                elif name not in indices:
                    self.findings.add(location, ABSENT, name)
            return [indices[name] for name in common], [r_indices[name] for name in common]
        for name, expected_name in zip(actual, expected, strict=False):
            if name != expected_name:
                self.findings.add(location, name, expected_name)
        return None

    def _compare_cells(
        self, location: str, actual: np.ndarray, expected: np.ndarray, labels: list[Labels]
    ) -> None:
        self.findings.compared += actual.size
        numbers, r_numbers = _as_numbers(actual), _as_numbers(expected)
        scale = np.abs(r_numbers[np.isfinite(r_numbers)]).max(initial=self.reference_scale)
        absolute_tolerance = self.tolerance * (_ABSOLUTE_TOLERANCE_FRACTION * scale)
        is_equal = np.array(np.isclose(numbers, r_numbers, self.tolerance, absolute_tolerance))
        if (is_text := np.isnan(numbers) | np.isnan(r_numbers)).any():
            pairs = zip(actual[is_text], expected[is_text], strict=True)
            # R's class label "1" may correspond to the number 1 in `actual`.
            is_equal[is_text] = [_format_cell(a) == _format_cell(b) for a, b in pairs]
        for indices in map(tuple, np.argwhere(~is_equal)):
            names = [axis[i] if axis else str(i) for axis, i in zip(labels, indices, strict=True)]
            cell_location = f"{location}[{', '.join(names)}]" if names else location
            actual_text, r_text = _format_cell(actual[indices]), _format_cell(expected[indices])
            self.findings.add(
                cell_location, actual_text, r_text, numbers[indices], r_numbers[indices]
            )


def _key_by_name(value: Any) -> dict[str, Any]:
    items = value.items() if hasattr(value, "items") else [("value", value)]
    return {str(name): item for name, item in items}


def _key_by_position(value: Any) -> dict[str, Any]:
    items = value if isinstance(value, list | tuple) else [value]
    return {str(position): item for position, item in enumerate(items, 1)}


def _extract_cells(value: Any) -> tuple[np.ndarray, list[pd.Index | None]]:
    """Return the cells of `value` and the labels of each axis, dropping axes of length 1."""
    if getattr(value, "dimnames", None) is not None:
        value = value.to_frame()
    cells = value.toarray() if hasattr(value, "toarray") else np.asarray(value)
    if cells.ndim > 2:
        cells = cells.reshape(len(cells), -1)
    axes = value.axes if isinstance(value, pd.Series | pd.DataFrame) else [None] * cells.ndim
    remaining_axes = [axis for axis, size in zip(axes, cells.shape, strict=True) if size != 1]
    return cells.squeeze(), remaining_axes


def _get_string_labels(axis: pd.Index | None) -> Labels:
    """Return the string labels of `axis`, or None: R formats integer labels differently."""
    if isinstance(axis, pd.MultiIndex):
        levels = [level for level in range(axis.nlevels) if len(axis.unique(level)) > 1]
        axis = axis.get_level_values(levels[0]) if len(levels) == 1 else None
    return list(axis) if axis is not None and axis.inferred_type == "string" else None


def _format_shape(cells: np.ndarray) -> str:
    return " x ".join(map(str, cells.shape)) or "1"


def _as_numbers(cells: np.ndarray) -> np.ndarray:
    if cells.dtype.kind in "fiub":
        return cells.astype(float)
    numbers = [
        cell if isinstance(cell, int | float | np.number) else math.nan for cell in cells.flat
    ]
    return np.array(numbers, float).reshape(cells.shape)


def _format_cell(cell: Any) -> str:
    if pd.isna(cell) is True:
        return "NA"
    return f"{cell:.10g}" if isinstance(cell, float) else str(cell)
