"""The check that the columns of a model can be squared."""

from collections.abc import Sequence

import numpy as np

MIN_SQUARES = 1e-306


class DataRangeError(ValueError):
    """The sum of squares of a column is not finite, or underflows."""


def validate_squares(
    squares: np.ndarray,
    names: Sequence[str | int],
    nonzero_mask: np.ndarray | None = None,
    maximum: float = np.inf,
) -> None:
    """Raise unless all `squares` are below `maximum`, and none in `nonzero_mask` underflows.

    The entries of `squares` after those that have `names` belong to the response.
    """
    valid_mask = squares < maximum
    if nonzero_mask is not None:
        valid_mask &= ~nonzero_mask | (squares >= MIN_SQUARES)
    if not valid_mask[index := int(valid_mask.argmin())]:
        subject = f"column {names[index]!r}" if index < len(names) else "the response"
        raise DataRangeError(
            f"the values of {subject} are too large or too small, so their squares overflow or "
            "underflow; rescale them to between 1e-150 and 1e150"
        )
