"""`poly`, `bs`, `ns` and `scale` outside formulas, computed by the formula functions."""

from typing import Any, Self

import numpy as np
import pandas as pd

from pyrstats.formatting import format_value
from pyrstats.formula.data.column_labels import align_rows
from pyrstats.formula.data.columns import as_value
from pyrstats.formula.data.raw_table import is_default_index
from pyrstats.formula.data.values import Logical, Matrix, Value
from pyrstats.formula.functions.registry import FUNCTIONS, CallState
from pyrstats.results import make_named_vector
from pyrstats.results.pandas_types import RFrame, RSeries, set_print_style
from pyrstats.results.saved_tables import register_saved_table
from pyrstats.runtime import thread_budget
from pyrstats.typing import MatrixLike, VectorLike
from pyrstats.validation import get_shared_index, validate_bool, validate_integer

_R_CLASSES = {
    "poly": ["poly", "matrix"],
    "bs": ["bs", "basis", "matrix"],
    "ns": ["ns", "basis", "matrix"],
}


def _call_builtin(name: str, x: Any, arguments: dict[str, Any], state: CallState) -> Matrix:
    values = {k: None if item is None else as_value(item, k) for k, item in arguments.items()}
    with np.errstate(all="ignore"), thread_budget():
        return FUNCTIONS[name].apply(x=x, **values, state=state)


def _format_with_attributes(text: str, attributes: dict[str, Any]) -> str:
    paths = {f'attr(,"{name}")': item for name, item in attributes.items() if item is not None}
    return "\n".join([text, *(f"{k}\n{format_value(item, k)}" for k, item in paths.items())])


def _attach_attributes[Table: pd.Series | pd.DataFrame](table: Table, **attributes: Any) -> Table:
    vars(table).update(attributes)
    return table


@register_saved_table("pyrstats.Basis")
class Basis(RFrame):
    """A polynomial or spline basis: a data frame that can be evaluated at new values.

    Attributes
    ----------
    degree : int or ndarray
        The degree of a spline, or of each column of a polynomial.
    coefs : dict or list of dict or None
        `alpha` and `norm2` of the recurrence of an orthogonal polynomial, for each variable.
    knots, Boundary_knots : ndarray or None
        The interior and boundary knots of a spline.
    intercept : bool or None
        Whether a spline basis includes the intercept.

    Examples
    --------
    >>> from pyrstats import ns
    >>> ns([1, 2, 3, 4], df=2).knots.tolist()
    [2.5]
    """

    # The function's name, its arguments, its call state and the names of its variables.
    definition: dict[str, Any] | None = None
    degree: Any = None
    coefs: Any = None
    knots: np.ndarray | None = None
    Boundary_knots: np.ndarray | None = None
    intercept: bool | None = None

    @classmethod
    def _build(cls, function: str, x: Any, arguments: dict[str, Any], state: CallState) -> Self:
        value = as_value(x, "x")
        matrix = _call_builtin(function, value, arguments, state)
        names = matrix.names or [str(j + 1) for j in range(matrix.values.shape[1])]
        basis = cls(matrix.values, get_shared_index(x=x), names, copy=False)
        definition = {
            "function": function,
            "arguments": arguments,
            "state": state,
            "variable_count": value.values.shape[1] if isinstance(value, Matrix) else 1,
            "variable_names": getattr(value, "names", None),
        }
        if function == "poly":
            degrees = np.array([sum(map(int, name.split("."))) for name in names])
            coefs = [_export_coefs(column) for column in state.get("columns", ())]
            attributes = {
                "degree": degrees,
                "coefs": coefs[0] if len(coefs) == 1 else coefs or None,
            }
        else:
            attributes = {
                "degree": arguments.get("degree", 3),
                "knots": state["knots"].copy(),
                "Boundary_knots": state["boundary"].copy(),
                "intercept": arguments["intercept"],
            }
        _attach_attributes(basis, definition=definition, **attributes)
        return set_print_style(basis, "unnamed rows")

    def predict(self, newdata: MatrixLike | None = None) -> Basis:
        """Evaluate the basis at new values, with the same knots or coefficients.

        Parameters
        ----------
        newdata : array-like, optional
            The new values; for a polynomial in several variables, one column per variable.

        Returns
        -------
        Basis
            One row per new value, or this basis without `newdata`.

        Examples
        --------
        >>> from pyrstats import poly, predict
        >>> predict(poly([1, 2, 3, 4], 2), [2.5])["2"].round(3).tolist()
        [-0.625]
        """
        if (definition := self.definition) is None:
            raise ValueError("this table was computed from a basis; call predict on the basis")
        if newdata is None:
            return self
        value, names = as_value(newdata, "newdata"), definition["variable_names"]
        variable_count = value.values.shape[1] if isinstance(value, Matrix) else 1
        new_names = getattr(value, "names", None)
        if variable_count != definition["variable_count"] or (
            names and new_names and names != new_names
        ):
            raise ValueError(
                f"newdata must have the columns of x, {names or definition['variable_count']}; "
                f"got {new_names or variable_count}"
            )
        function, arguments = definition["function"], definition["arguments"]
        return self._build(function, newdata, arguments, dict(definition["state"]))

    def __repr__(self) -> str:
        if self.definition is None:
            return super().__repr__()
        coefs, degree = {"coefs": self.coefs}, {"degree": self.degree}
        attributes = degree | coefs if isinstance(self.coefs, list) else coefs | degree
        attributes |= {"knots": self.knots, "Boundary.knots": self.Boundary_knots}
        attributes |= {
            "intercept": self.intercept,
            "class": _R_CLASSES[self.definition["function"]],
        }
        return _format_with_attributes(super().__repr__(), attributes)


def _export_coefs(state: CallState) -> dict[str, np.ndarray]:
    """Convert the recurrence for the standardized variable to R's, which is in the units of x."""
    norms = np.array(state["norms2"])
    with np.errstate(over="ignore", under="ignore"):
        norms = norms * np.float64(state["scale"]) ** (2 * np.arange(len(norms)))
    alpha = state["center"] + state["scale"] * np.array(state["alpha"])
    return {"alpha": alpha, "norm2": np.concatenate([[1.0], norms])}


def _import_coefs(coefs: Any, degree: int) -> CallState:
    is_valid = isinstance(coefs, dict) and coefs.keys() == {"alpha", "norm2"}
    if not is_valid or len(coefs["alpha"]) < degree or len(coefs["norm2"]) < degree + 2:
        raise ValueError(f"coefs must be the coefs of a polynomial of degree {degree} or more")
    alpha, norms = (np.asarray(coefs[key], dtype=float).tolist() for key in ("alpha", "norm2"))
    return {"center": 0.0, "scale": 1.0, "alpha": alpha[:degree], "norms2": norms[1 : degree + 2]}


def poly(x: MatrixLike, degree: int = 1, coefs: Any = None, raw: bool = False) -> Basis:
    """Compute orthogonal or raw polynomials.

    `from pyrstats import *` omits this name, because NumPy has a different `poly`.

    Parameters
    ----------
    x : array-like
        A vector, or a matrix with one column per variable.
    degree : int, default 1
        The highest total degree.
    coefs : dict or list of dict, optional
        The `coefs` of another basis, to use instead of those of `x`.
    raw : bool, default False
        Whether to return powers instead of orthogonal polynomials.

    Returns
    -------
    Basis
        One column per polynomial, with the index of `x`.

    Examples
    --------
    >>> from pyrstats import poly
    >>> poly([1, 2, 3, 4], 2)["2"].round(3).tolist()
    [0.5, -0.5, -0.5, 0.5]
    """
    degree, raw = validate_integer("degree", degree, minimum=1), validate_bool("raw", raw)
    state: CallState = {}
    if coefs is not None:
        items = coefs if isinstance(coefs, list) else [coefs]
        if raw or len(items) != np.prod(np.shape(x)[1:]):  # type: ignore[arg-type]
            raise ValueError("coefs requires raw=False, and one entry per column of x")
        state["columns"] = [_import_coefs(item, degree) for item in items]
    return Basis._build("poly", x, {"degree": degree, "raw": raw}, state)


def _build_spline(function: str, x: Any, knots: Any, boundary: Any, **arguments: Any) -> Basis:
    """Build a spline basis. Its call state retains the knots, so the definition omits them."""
    knot_arguments = {"knots": knots, "Boundary_knots": boundary}
    arguments["intercept"] = validate_bool("intercept", arguments["intercept"])
    basis = Basis._build(function, x, arguments | knot_arguments, {})
    vars(basis)["definition"]["arguments"] = arguments
    return basis


def bs(
    x: VectorLike,
    df: int | None = None,
    knots: VectorLike | None = None,
    degree: int = 3,
    intercept: bool = False,
    Boundary_knots: VectorLike | None = None,
    warn_outside: bool = True,
) -> Basis:
    """Compute a B-spline basis, like R's splines::bs.

    Parameters
    ----------
    x : array-like
        The values. An NA gives a row of NA.
    df : int, optional
        The number of columns. Without `knots`, it selects knots at quantiles of `x`.
    knots : array-like, optional
        The interior knots.
    degree : int, default 3
        The degree of the piecewise polynomial.
    intercept : bool, default False
        Whether the basis spans the constant.
    Boundary_knots : array-like, optional
        The two boundary knots, by default the range of `x`.
    warn_outside : bool, default True
        Whether to warn about values beyond the boundary knots.

    Returns
    -------
    Basis
        One column per basis function, with the index of `x`.

    Examples
    --------
    >>> from pyrstats import bs, datasets
    >>> bs(datasets.load("Wage")["age"], df=6).knots.tolist()
    [33.75, 42.0, 51.0]
    """
    arguments = {"df": df, "degree": validate_integer("degree", degree, minimum=1)}
    arguments["warn_outside"] = validate_bool("warn_outside", warn_outside)
    return _build_spline("bs", x, knots, Boundary_knots, intercept=intercept, **arguments)


def ns(
    x: VectorLike,
    df: int | None = None,
    knots: VectorLike | None = None,
    intercept: bool = False,
    Boundary_knots: VectorLike | None = None,
) -> Basis:
    """Compute a natural cubic spline basis, like R's splines::ns.

    Parameters
    ----------
    x : array-like
        The values. An NA gives a row of NA.
    df : int, optional
        The number of columns. Without `knots`, it selects knots at quantiles of `x`.
    knots : array-like, optional
        The interior knots.
    intercept : bool, default False
        Whether the basis spans the constant.
    Boundary_knots : array-like, optional
        The two knots beyond which the spline is linear, by default the range of `x`.

    Returns
    -------
    Basis
        One column per basis function, with the index of `x`.

    Examples
    --------
    >>> from pyrstats import datasets, ns
    >>> ns(datasets.load("Wage")["age"], df=4).shape
    (3000, 4)
    """
    return _build_spline("ns", x, knots, Boundary_knots, df=df, intercept=intercept)


class _ScaledValues:
    scaled_center: Any = None
    scaled_scale: Any = None

    def __repr__(self) -> str:
        attributes = {"scaled:center": self.scaled_center, "scaled:scale": self.scaled_scale}
        return _format_with_attributes(super().__repr__(), attributes)


@register_saved_table("pyrstats.ScaledMatrix")
class ScaledMatrix(_ScaledValues, RFrame):
    """A data frame with the `scaled_center` and `scaled_scale` of its columns."""


@register_saved_table("pyrstats.ScaledVector")
class ScaledVector(_ScaledValues, RSeries):
    """A Series with its `scaled_center` and `scaled_scale`."""


def _resolve_scaling(name: str, item: Any, labels: list[str] | None) -> Value:
    """Convert `center` or `scale`, matching a Series to the column `labels`."""
    if isinstance(item, str | bool | np.bool_ | None):
        return as_value(validate_bool(name, item), name)
    index = item.index if isinstance(item, pd.Series) else pd.RangeIndex(0)
    if labels and not is_default_index(index) and set(map(str, index)) != set(labels):
        raise ValueError(f"{name} has the labels {list(index)}, but x has {labels}")
    return as_value(align_rows(item, labels or []), name)


def scale(
    x: MatrixLike, center: bool | VectorLike = True, scale: bool | VectorLike = True
) -> pd.DataFrame | Any:  # `Any` stands for a Series, so that code for a matrix needs no narrowing.
    """Center and scale the columns of a matrix, ignoring NAs.

    Parameters
    ----------
    x : array-like
        A numeric vector, matrix or data frame.
    center : bool or array-like, default True
        Whether to subtract the column means, or the values to subtract.
    scale : bool or array-like, default True
        Whether to divide the centered columns by their root mean square, with the denominator
        n - 1, or the divisors. A divisor of 0 is an error.

    Returns
    -------
    DataFrame or Series
        The values with the labels of `x`; a Series for a vector. The attributes `scaled_center` and
        `scaled_scale` hold what was applied to each column, or None.

    Examples
    --------
    >>> from pyrstats import datasets, scale
    >>> cars = datasets.load("mtcars")[["mpg", "wt"]]
    >>> scale(cars).scaled_center.round(2).tolist()
    [20.09, 3.22]
    """
    value = as_value(x, "x")
    state: CallState = {}
    labels = getattr(value, "names", None)
    items = {"center": center, "scale": scale}
    arguments = {name: _resolve_scaling(name, item, labels) for name, item in items.items()}
    values, index = _call_builtin("scale", value, arguments, state).values, get_shared_index(x=x)
    attributes = {}
    for name, argument in arguments.items():
        applied = state.get(name) if isinstance(argument, Logical) else np.array(argument)
        is_labeled = labels is not None and applied is not None
        attributes[f"scaled_{name}"] = make_named_vector(applied, labels) if is_labeled else applied
    table: ScaledMatrix | ScaledVector
    if isinstance(value, Matrix):
        columns = x.columns if isinstance(x, pd.DataFrame) else labels
        table = ScaledMatrix(values, index, columns, copy=False)
    else:
        table = ScaledVector(values[:, 0], index, copy=False)
    return set_print_style(_attach_attributes(table, **attributes), "unnamed rows")
