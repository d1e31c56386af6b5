"""Public functions that build contrast matrices, and get or set the contrasts of a factor."""

from collections.abc import Callable
from typing import Any, overload

import numpy as np
import pandas as pd

from pyrstats.formula.contrasts import (
    build_contrast_matrix,
    compute_orthonormal_polynomials,
    convert_request,
    resize_contrast,
    select_contrast,
)
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.levels import validate_distinct_levels
from pyrstats.formula.data.stored_contrasts import attach_contrast
from pyrstats.formula.data.values import Factor, Logical, Matrix, describe_type, logical_to_factor
from pyrstats.formula.functions.arguments import as_strings
from pyrstats.results import make_labeled_matrix
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import as_float_vector, validate_bool, validate_integer

type ContrastValue = str | MatrixLike | Callable[[list[str]], MatrixLike] | None

_MAX_LEVEL_COUNT = 10_000


def _as_factor(x: VectorLike) -> Factor:
    value = as_value(x, "x")
    value = logical_to_factor(value) if isinstance(value, Logical) else value
    if not isinstance(value, Factor):
        raise TypeError(f"x must be a factor, but is {describe_type(value)}; call factor(x) first")
    if len(value.levels) < 2:
        raise ValueError(f"contrasts need at least 2 levels, but x has {len(value.levels)}")
    return value


def _build_named_matrix(
    name: str, n: int | VectorLike, contrasts: bool, base: int = 1
) -> pd.DataFrame:
    """Build the contrast `name`. For a count `n`, its rows are unlabeled and fit any levels."""
    is_count = np.ndim(n) == 0  # type: ignore[arg-type]
    if is_count:
        levels = [
            str(i + 1) for i in range(validate_integer("n", n, minimum=2, maximum=_MAX_LEVEL_COUNT))
        ]
    else:
        levels = validate_distinct_levels(as_strings(as_value(n, "n"), "n"))
    matrix = build_contrast_matrix(
        name, levels, validate_integer("base", base, minimum=1, maximum=len(levels)) - 1
    )
    if not validate_bool("contrasts", contrasts):
        matrix = Matrix(np.eye(len(levels)), levels)
    rows = pd.RangeIndex(len(levels)) if is_count else levels
    return make_labeled_matrix(matrix.values, rows, matrix.names)


def contrasts(x: VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Return the contrast matrix with which models encode a factor.

    Parameters
    ----------
    x : array-like
        A factor, or a text or Boolean column.
    contrasts : bool, default True
        If false, return the identity matrix.

    Returns
    -------
    DataFrame
        One row per level, and one column per coefficient.

    Examples
    --------
    >>> from pyrstats import contrasts, datasets
    >>> contrasts(datasets.load("Carseats")["ShelveLoc"])
           Good Medium
    Bad       0      0
    Good      1      0
    Medium    0      1
    """
    value = _as_factor(x)
    if not validate_bool("contrasts", contrasts):
        return make_labeled_matrix(np.eye(len(value.levels)), value.levels, value.levels)
    if isinstance(matrix := value.contrast, Matrix):
        return make_labeled_matrix(matrix.values, value.levels, matrix.names)
    name = str(select_contrast("x", value, {}))
    if name == "contr.poly":
        return contr_poly(len(value.levels))
    return _build_named_matrix(name, value.levels, True)


@overload
def set_contrasts(x: pd.Series, value: ContrastValue, how_many: int | None = None) -> pd.Series: ...
@overload
def set_contrasts(x: VectorLike, value: ContrastValue, how_many: int | None = None) -> Any: ...
def set_contrasts(x: Any, value: ContrastValue, how_many: int | None = None) -> Any:
    """Return a copy of a factor with other contrasts, like R's `contrasts(x) <- value`.

    Parameters
    ----------
    x : array-like
        A factor, or a text or Boolean column.
    value : array-like, str, callable or None
        A matrix with one row per level, a name such as "contr.sum", or a function of the list of
        levels. None restores the default.
    how_many : int, optional
        The number of columns, by default one less than the number of levels. A matrix is truncated,
        or extended with orthogonal columns.

    Returns
    -------
    Series or Categorical
        A categorical Series if `x` is a Series. Assign it to the column of the data.

    Examples
    --------
    >>> from pyrstats import contr_sum, datasets, lm, set_contrasts
    >>> iris = datasets.load("iris")
    >>> iris["Species"] = set_contrasts(iris["Species"], contr_sum(3))
    >>> list(lm("Petal.Width ~ Species", iris).coef().index)
    ['(Intercept)', 'Species1', 'Species2']
    """
    factor = _as_factor(x)
    categories: pd.Index[Any] = pd.Index(factor.classes or factor.levels)
    column = pd.Categorical.from_codes(factor.values, categories, factor.ordered)
    if value is not None:
        column = attach_contrast(column, _resolve_contrast(value, factor.levels, how_many))
    elif how_many is not None:
        raise ValueError(f"how_many={how_many!r} requires a value other than None")
    return pd.Series(column, x.index, name=x.name) if isinstance(x, pd.Series) else column


def _resolve_contrast(value: Any, levels: list[str], how_many: int | None) -> str | Matrix:
    contrast, max_count = convert_request("value", value, levels), len(levels) - 1
    if isinstance(contrast, str):
        if how_many is None:
            return contrast
        contrast = build_contrast_matrix(contrast, levels)
    column_count = (
        max_count
        if how_many is None
        else validate_integer("how_many", how_many, minimum=1, maximum=max_count)
    )
    return resize_contrast(contrast, len(levels), column_count)


def contr_treatment(n: int | VectorLike, base: int = 1, contrasts: bool = True) -> pd.DataFrame:
    """Build contrasts that compare each level with a baseline level.

    Parameters
    ----------
    n : int or array-like
        The number of levels, or their labels.
    base : int, default 1
        The number of the baseline level, from 1 as in the column labels.
    contrasts : bool, default True
        If false, return the identity matrix.

    Returns
    -------
    DataFrame
        One row per level.

    Examples
    --------
    >>> from pyrstats import contr_treatment
    >>> contr_treatment(["a", "b", "c"], base=2)
      a c
    a 1 0
    b 0 0
    c 0 1
    """
    return _build_named_matrix("contr.treatment", n, contrasts, base)


def contr_sum(n: int | VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Build contrasts that sum to zero over the levels.

    Parameters
    ----------
    n : int or array-like
        The number of levels, or their labels.
    contrasts : bool, default True
        If false, return the identity matrix.

    Returns
    -------
    DataFrame
        One row per level.

    Examples
    --------
    >>> from pyrstats import contr_sum
    >>> contr_sum(3).to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0], [-1.0, -1.0]]
    """
    return _build_named_matrix("contr.sum", n, contrasts)


def contr_helmert(n: int | VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Build contrasts that compare each level with the mean of the preceding levels.

    Parameters
    ----------
    n : int or array-like
        The number of levels, or their labels.
    contrasts : bool, default True
        If false, return the identity matrix.

    Returns
    -------
    DataFrame
        One row per level.

    Examples
    --------
    >>> from pyrstats import contr_helmert
    >>> contr_helmert(3).to_numpy().tolist()
    [[-1.0, -1.0], [1.0, -1.0], [0.0, 2.0]]
    """
    return _build_named_matrix("contr.helmert", n, contrasts)


def contr_SAS(n: int | VectorLike, contrasts: bool = True) -> pd.DataFrame:
    """Build contrasts that compare each level with the last level.

    Parameters
    ----------
    n : int or array-like
        The number of levels, or their labels.
    contrasts : bool, default True
        If false, return the identity matrix.

    Returns
    -------
    DataFrame
        One row per level.

    Examples
    --------
    >>> from pyrstats import contr_SAS
    >>> contr_SAS(3).to_numpy().tolist()
    [[1.0, 0.0], [0.0, 1.0], [0.0, 0.0]]
    """
    return _build_named_matrix("contr.SAS", n, contrasts)


def contr_poly(
    n: int | VectorLike, scores: VectorLike | None = None, contrasts: bool = True
) -> pd.DataFrame:
    """Build contrasts that are orthonormal polynomials in the scores of the levels.

    Parameters
    ----------
    n : int or array-like
        The number of levels, or their labels.
    scores : array-like, optional
        A distinct number for each level. By default the levels are equally spaced.
    contrasts : bool, default True
        If false, include a column of ones.

    Returns
    -------
    DataFrame
        One row per level, and one column per degree.

    Examples
    --------
    >>> from pyrstats import contr_poly
    >>> contr_poly(3)[".Q"].round(3).tolist()
    [0.408, -0.816, 0.408]
    """
    table = _build_named_matrix("contr.poly", n, True)
    values, level_count = table.to_numpy(), len(table)
    if scores is not None:
        points = as_float_vector("scores", scores)
        if not (len(points) == len(np.unique(points)) == level_count and np.isfinite(points).all()):
            raise ValueError(f"scores must be {level_count} distinct finite numbers; got {points}")
        values = compute_orthonormal_polynomials(points)
    if validate_bool("contrasts", contrasts):
        return make_labeled_matrix(values, None, table.columns)
    names = [f"^{degree}" for degree in range(level_count)]
    return make_labeled_matrix(np.column_stack([np.ones(level_count), values]), None, names)
