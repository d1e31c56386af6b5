"""Contrasts, which encode the levels of a factor as columns."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pyrstats.formula.data.column_labels import align_rows
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.values import Factor, Matrix
from pyrstats.formula.errors import FormulaError, format_items
from pyrstats.runtime import limit_blas

# One of CONTRAST_NAMES, or {"matrix": one row per level, "names": one suffix per column}.
type Contrast = str | dict[str, Any]
CONTRAST_NAMES = ("contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS")
# R rejects more levels, because the polynomials cannot be represented accurately.
_MAX_POLYNOMIAL_LEVELS = 95
_MAX_DENSE_LEVELS = 10_000


class Coding(NamedTuple):
    """A factor's columns: rows of `matrix`, or else indicators from level `first_level` on."""

    suffixes: list[str]
    matrix: np.ndarray | None = None
    first_level: int = 0


def normalize_contrast_name(text: str) -> str:
    name = "contr." + text.removeprefix("contr.").removeprefix("contr_")
    if name not in CONTRAST_NAMES:
        raise FormulaError(
            f"unknown contrast {text!r}; use a matrix or one of {format_items(CONTRAST_NAMES)}"
        )
    return name


@limit_blas
def compute_orthonormal_polynomials(scores: np.ndarray) -> np.ndarray:
    """Return orthonormal polynomials. Orthogonalizing twice keeps full precision at any degree."""
    centered = scores - scores.mean()
    basis = np.empty((len(scores), len(scores)))
    basis[:, 0] = len(scores) ** -0.5
    for degree in range(1, len(scores)):
        column, lower_degrees = centered * basis[:, degree - 1], basis[:, :degree]
        for _ in range(2):
            column = column - lower_degrees @ (lower_degrees.T @ column)
        basis[:, degree] = column / np.linalg.norm(column)
    return basis[:, 1:]


def build_contrast_matrix(name: str, levels: list[str], base: int = 0) -> Matrix:
    level_count = len(levels)
    max_levels = _MAX_POLYNOMIAL_LEVELS if name == "contr.poly" else _MAX_DENSE_LEVELS
    if not 2 <= level_count <= max_levels:
        raise FormulaError(f"{name} needs from 2 to {max_levels} levels, not {level_count}")
    if name == "contr.poly":
        names = [".L", ".Q", ".C", *(f"^{degree}" for degree in range(4, level_count))]
        scores = np.arange(level_count, dtype=np.float64)
        return Matrix(compute_orthonormal_polynomials(scores), names[: level_count - 1])
    if name == "contr.sum":
        return Matrix(np.vstack([np.eye(level_count - 1), -np.ones(level_count - 1)]))
    if name == "contr.helmert":
        upper_triangle = np.tri(level_count - 1, level_count).T
        subdiagonal = np.eye(level_count, level_count - 1, -1) * np.arange(1, level_count)
        return Matrix(subdiagonal - upper_triangle)
    base = level_count - 1 if name == "contr.SAS" else base
    return Matrix(np.delete(np.eye(level_count), base, axis=1), levels[:base] + levels[base + 1 :])


@limit_blas
def _complete_contrasts(matrix: np.ndarray) -> np.ndarray:
    """Append columns orthogonal to `matrix` and the intercept, as R does for too few contrasts."""
    level_count, column_count = matrix.shape
    basis = np.column_stack([np.ones(level_count), matrix])
    if np.linalg.matrix_rank(basis) <= column_count:
        raise FormulaError("the contrast matrix is singular")
    return np.column_stack([matrix, np.linalg.qr(basis, mode="complete")[0][:, column_count + 1 :]])


def resize_contrast(contrast: Matrix, level_count: int, column_count: int) -> Matrix:
    """Validate `contrast` for `level_count` levels and truncate or extend it to `column_count`."""
    matrix, names = contrast.values, contrast.names
    if matrix.shape[0] != level_count or not np.isfinite(matrix).all():
        raise FormulaError(
            f"a contrast matrix needs finite numbers in {level_count} rows, one per level"
        )
    if matrix.shape[1] < column_count:
        matrix, names = _complete_contrasts(matrix), names and names + [""] * level_count
    return Matrix(matrix[:, :column_count].copy(), names and names[:column_count])


def convert_request(name: str, request: Any, levels: list[str]) -> str | Matrix:
    """Convert the argument `name`: a name, a matrix, or a function of `levels`."""
    if isinstance(request, str):
        return normalize_contrast_name(request)
    request = request(list(levels)) if callable(request) else request
    contrast = as_value(align_rows(request, levels), name)
    contrast = Matrix(contrast[:, None]) if isinstance(contrast, np.ndarray) else contrast
    if not isinstance(contrast, Matrix):
        raise FormulaError(f"{name} must be a matrix or one of {format_items(CONTRAST_NAMES)}")
    return contrast


def select_contrast(label: str, value: Factor, requests: Mapping[str, Any]) -> Contrast:
    """Return the contrast in `requests`, else the one stored or set by C(), else R's default."""
    level_count = len(value.levels)
    if level_count < 2:
        description = f"only the level {value.levels[0]!r}" if level_count else "no levels"
        raise FormulaError(
            f"factor {label} has {description}; a term needs 2 or more, so remove it"
        )
    contrast = value.contrast
    if label in requests:
        contrast = convert_request(f"contrasts[{label!r}]", requests[label], value.levels)
    if isinstance(contrast, Matrix):
        contrast = resize_contrast(contrast, level_count, contrast.values.shape[1])
        names = contrast.names or [str(j + 1) for j in range(contrast.values.shape[1])]
        return {"matrix": contrast.values, "names": names}
    if isinstance(contrast, str):
        return normalize_contrast_name(contrast)
    return "contr.poly" if value.ordered else "contr.treatment"


def build_coding(contrast: Contrast, levels: list[str]) -> Coding:
    if contrast == "contr.treatment":
        return Coding(levels[1:], first_level=1)
    if isinstance(contrast, dict):
        return Coding(contrast["names"], contrast["matrix"])
    matrix = build_contrast_matrix(contrast, levels)
    return Coding(matrix.names or [str(j) for j in range(1, len(levels))], matrix.values)
