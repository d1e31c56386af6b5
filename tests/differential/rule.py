"""Rules that explain a difference from R, and the reference values that they return."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tests.support.agreement import measure_disagreement

MAX_RELATIVE_RADIUS = 1e-5
ZERO_RADIUS = 1e-9
# In units of the last digit. R rounds some tables twice, first to one digit more.
_MAX_ROUNDING_ERROR = 0.55
_NUMBER = re.compile(r"-?\d+(?:\.(?P<decimals>\d*))?(?:e(?P<exponent>[-+]\d+))?")

type Reference = Mapping[str, Any]


@dataclass(frozen=True)
class Rule:
    """A difference that `section` of docs/differences-from-r.md lists, confined to `fields`.

    `compute_reference(expected)` receives R's result, never the result under test. It returns
    the correct value of each of `fields`, or None if the rule does not apply. Where rounding
    breaks a tie, it returns a list of such mappings, one for each way to break it.
    """

    section: str
    fields: tuple[str, ...]
    compute_reference: Callable[[dict[str, Any]], Reference | list[Reference] | None]


@dataclass(frozen=True)
class Refusal:
    """An error that matches the regular expression `message`, correct if `is_input_invalid()`."""

    message: str
    is_input_invalid: Callable[[], bool]


@dataclass(frozen=True)
class Approximate:
    """Numbers within `radius` of `value`, which rounding error determines no more closely."""

    value: Any
    radius: float

    def __post_init__(self) -> None:
        max_radius = max(MAX_RELATIVE_RADIUS * np.nanmax(np.abs(self.value)), ZERO_RADIUS)
        if not self.radius <= max_radius:
            raise ValueError(f"radius must be at most {max_radius:g}, not {self.radius:g}")


@dataclass(frozen=True)
class IterationCount:
    """An integer from `minimum` to `maximum`. A solver's iteration count has no exact oracle."""

    minimum: int
    maximum: int


@dataclass(frozen=True)
class Tokens:
    """Text split at white space. Strings must be equal, and numbers equal as far as printed."""

    values: Sequence[str | float | Approximate]


def parse_number(token: str) -> tuple[float, float] | None:
    """Return the value of `token` and the unit of its last digit, or None for other text."""
    if not (match := _NUMBER.fullmatch(token)):
        return None
    return float(token), 10.0 ** (int(match["exponent"] or 0) - len(match["decimals"] or ""))


def split_tokens(text: str | Sequence[str]) -> list[str]:
    return (text if isinstance(text, str) else " ".join(text)).split()


def _matches_token(token: str, reference: str | float | Approximate) -> bool:
    if isinstance(reference, str) or not (number := parse_number(token)):
        return token == reference
    if not isinstance(reference, Approximate):
        reference = Approximate(reference, 1e-8 * abs(reference))
    value, unit = number
    return bool(abs(value - reference.value) <= _MAX_ROUNDING_ERROR * unit + reference.radius)


def matches_reference(actual: Any, reference: Any, tolerance: float) -> bool:
    """Compare one field. Plain values are compared as R's are, within `tolerance`."""
    match reference:
        case Tokens(values):
            tokens = split_tokens(actual)
            return len(tokens) == len(values) and all(
                map(_matches_token, tokens, values, strict=True)
            )
        case IterationCount(minimum, maximum):
            return np.ndim(actual) == 0 and bool(minimum <= actual <= maximum and actual % 1 == 0)
        case Approximate(value, radius):
            return (
                measure_disagreement(actual, value)[0] * (np.nanmax(np.abs(value)) or 1) <= radius
            )
    return measure_disagreement(actual, reference)[0] <= tolerance
