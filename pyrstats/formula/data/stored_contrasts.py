"""R's `contrasts` attribute of a factor, stored in a pandas Categorical.

It is JSON in the name of the categories. That name follows the column through row selection,
renaming, merging and pickling, as R's attribute does and `DataFrame.attrs` does not.
"""

import json

import numpy as np
import pandas as pd

from pyrstats.formula.data.values import Matrix

_PREFIX = "R contrasts: "


def attach_contrast(column: pd.Categorical, contrast: str | Matrix) -> pd.Categorical:
    """Return `column` with `contrast`, a function name or a matrix with one row per level."""
    record = {
        "levels": [str(level) for level in column.categories],
        "ordered": bool(column.ordered),
        "contrast": contrast
        if isinstance(contrast, str)
        else {"matrix": contrast.values.tolist(), "names": contrast.names},
    }
    categories = column.categories.rename(_PREFIX + json.dumps(record))
    return pd.Categorical.from_codes(column.codes, categories, column.ordered)


def read_contrast(column: pd.Categorical) -> str | Matrix | None:
    """Return the stored contrast, or None if there is none or the levels have changed since."""
    name = column.categories.name
    if not (isinstance(name, str) and name.startswith(_PREFIX)):
        return None
    record = json.loads(name.removeprefix(_PREFIX))
    levels = [str(level) for level in column.categories]
    if (record["levels"], record["ordered"]) != (levels, bool(column.ordered)):
        return None
    contrast = record["contrast"]
    if isinstance(contrast, str):
        return contrast
    return Matrix(np.array(contrast["matrix"], dtype=np.float64), contrast["names"])
