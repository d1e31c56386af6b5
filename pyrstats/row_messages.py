"""How error and warning messages name a row."""

from typing import Any

import pandas as pd


def describe_row(position: Any, labeled: Any) -> str:
    """Return `row <label>` for the row at `position`, or `position <n>` if rows count from 0.

    `labeled` is a pandas Index, or an object whose `index` is one. Anything else has no labels.
    """
    index = labeled if isinstance(labeled, pd.Index) else getattr(labeled, "index", None)
    if not isinstance(index, pd.Index) or index.equals(pd.RangeIndex(len(index))):
        return f"position {position}"
    return f"row {index[position : position + 1].tolist()[0]!r}"
