"""Named sets of row indices, one for each resample."""

from collections.abc import Sequence

import numpy as np

from pyrstats.validation import validate_integer

type RowSets = dict[str, np.ndarray]

_MAX_RESAMPLES = 1_000_000


def validate_resample_count(name: str, value: int, *, multiplier: int = 1, minimum: int = 1) -> int:
    """Validate `value` before any row is drawn. It produces `value * multiplier` resamples."""
    count = validate_integer(name, value, minimum=minimum)
    if count * multiplier >= _MAX_RESAMPLES:
        raise ValueError(
            f"{name}={count} makes {count * multiplier:,} resamples, but there must be fewer than "
            f"{_MAX_RESAMPLES:,}; lower {name}"
        )
    return count


def label_items[Item](prefix: str, items: Sequence[Item]) -> dict[str, Item]:
    """Key `items` by `prefix` and a zero-padded number from 1, such as "Fold01"."""
    digits = len(str(len(items)))
    return {f"{prefix}{number:0{digits}}": item for number, item in enumerate(items, start=1)}
