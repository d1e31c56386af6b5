"""The arguments `s` and `gamma`, and the solutions of a fit at those values."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.results.path_fit import PathFit
from pyglmnet_port.results.refitting import fit_exact_path
from pyrstats.formatting import format_number, format_numbers
from pyrstats.typing import VectorLike
from pyrstats.validation import as_float_vector, validate_number

# The argument `s`: values of lambda, a dict of labeled values, or a name such as "lambda.min".
type Lambdas = VectorLike | Mapping[str, float] | str


def select_solutions(
    fit: PathFit, s: Any, gamma: Any, exact_data: Mapping[str, Any] | None = None
) -> tuple[Path, PathPoints]:
    """Return the solutions at `s` and a scalar `gamma`, with their labels.

    If `exact_data` is passed, the path is refitted through `s` instead of being interpolated.
    """
    points, path = resolve_points(fit, s), fit.path
    if exact_data is not None and points.lambdas is not None:
        path = fit_exact_path(fit, points.lambdas, exact_data)
    gamma = None if gamma is None else validate_number("gamma", gamma)
    path = path.blend_relaxed(resolve_gammas(fit, gamma)[0])
    return path if points.lambdas is None else path.interpolate_at_lambdas(points.lambdas), points


class NamedLambda(NamedTuple):
    """A value of lambda with its name, such as "lambda.min"."""

    name: str
    value: float


class PathPoints(NamedTuple):
    """The lambdas at which a path is evaluated; None means those of the path.

    If `is_single` is set, results have no axis for lambda.
    """

    lambdas: np.ndarray | None
    labels: list[str]
    is_single: bool


def format_gamma_label(gamma: float) -> str:
    return f"g:{format_number(gamma)}"


def resolve_gammas(fit: PathFit, gamma: Any) -> list[float]:
    if gamma is None:
        return [1.0]
    if fit.path.relaxed is None and (isinstance(gamma, str) or validate_gammas(gamma) != [1.0]):
        raise ValueError("gamma applies to relaxed fits only; fit with relax=True")
    return validate_gammas(gamma)


def validate_gammas(gamma: Any) -> list[float]:
    gammas = as_float_vector("gamma", gamma)
    if len(gammas) == 0 or gammas.min() < 0 or gammas.max() > 1:
        raise ValueError(f"gamma must be between 0 and 1; got {gammas.tolist()}")
    return gammas.tolist()


def resolve_points(fit: PathFit, s: Any) -> PathPoints:
    if s is None:
        return PathPoints(None, fit.point_names, len(fit.path.lambdas) == 1)
    if isinstance(s, str):
        raise ValueError(f"s={s!r} needs the result of cv_glmnet; for this fit pass a number")
    names = None
    if isinstance(s, NamedLambda):
        names, s = [s.name], s.value
    elif isinstance(s, Mapping):
        names, s = list(map(str, s)), list(s.values())
    lambdas, is_single = as_float_vector("s", s), np.ndim(s) == 0
    if len(lambdas) == 0 or lambdas.min() < 0:
        raise ValueError(f"s must contain lambdas of at least 0; got {lambdas.tolist()}")
    if fit._family.is_survival:
        names = [str(index + 1) for index in range(len(lambdas))]
    return PathPoints(
        lambdas, names or [f"s={text}" for text in format_numbers(lambdas)], is_single
    )
