"""Conversion of a response, in any form that its family accepts, to numbers and weights."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pyrstats.families.distributions import is_integer_valued
from pyrstats.families.family import Family
from pyrstats.runtime import warn

_COUNT_TOLERANCE = 1e-3


class FamilyResponse(NamedTuple):
    """The solver's input for each row. `trials` is None unless the response had two columns."""

    y: np.ndarray
    weights: np.ndarray
    trials: np.ndarray | None
    mustart: np.ndarray

    def take(self, rows: np.ndarray) -> FamilyResponse:
        """Return the response of the rows with indices `rows`."""
        trials = None if self.trials is None else self.trials[rows]
        return FamilyResponse(self.y[rows], self.weights[rows], trials, self.mustart[rows])


def validate_family_response(
    family: Family,
    values: ArrayLike,
    weights: np.ndarray | None = None,
    levels: Sequence[object] | None = None,
) -> FamilyResponse:
    """Check `values` against `family`, and return y, prior weights and initial means.

    `values` are numbers or Booleans, factor codes from 0 if `levels` is passed (the first level
    is failure), or two columns of successes and failures. The returned arrays are copies.
    """
    y = np.array(values, dtype=float)
    if y.ndim == 2 and y.shape[1] == 1:
        y = y[:, 0]
    weights = np.ones(len(y)) if weights is None else np.array(weights, dtype=float)
    if levels is not None and family.is_binomial:
        y = (y != 0).astype(float)
    elif levels is not None and list(map(str, levels)) != ["FALSE", "TRUE"]:
        raise ValueError(
            f"the {family.family} family needs a numeric response, not labels such as "
            f'{levels[0]!r}; for two classes use family="binomial"'
        )
    if y.ndim == 2:
        return _convert_counts(family, y, weights)
    if family.is_binomial:
        y[weights == 0] = 0
    _validate_range(family, y)
    if family.family == "binomial" and not is_integer_valued(weights * y, _COUNT_TOLERANCE):
        warn("non-integer #successes in a binomial glm!")
    return FamilyResponse(y, weights, None, family.mustart(y, weights))


def _convert_counts(family: Family, counts: np.ndarray, weights: np.ndarray) -> FamilyResponse:
    if not family.is_binomial or counts.shape[1] != 2:
        allowed = "one column, or successes and failures" if family.is_binomial else "one column"
        raise ValueError(
            f"the response has {counts.shape[1]} columns, but {family.family} takes {allowed}"
        )
    if counts.min() < 0:
        raise ValueError(f"successes and failures cannot be negative, but y has {counts.min():g}")
    if family.family == "binomial" and not is_integer_valued(counts, _COUNT_TOLERANCE):
        warn("non-integer counts in a binomial glm!")
    trials = counts.sum(axis=1)
    y = counts[:, 0] / np.where(trials > 0, trials, 1)
    return FamilyResponse(y, weights * trials, trials, family.mustart(y, trials))


def _validate_range(family: Family, y: np.ndarray) -> None:
    if family.varfun == "constant":
        return
    if family.varfun == "mu(1-mu)":
        invalid, message = (y < 0) | (y > 1), "y values must be 0 <= y <= 1"
    elif family.family == "Gamma" or family.varfun == "mu^3":
        invalid, message = y <= 0, "non-positive values not allowed"
    else:
        invalid, message = y < 0, "negative values not allowed"
    if invalid.any():
        raise ValueError(
            f"{message} for the '{family.family}' family, but the response has {y[invalid][0]:g}"
        )
