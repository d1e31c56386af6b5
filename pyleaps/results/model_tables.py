"""Tables with one row per model."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from pyrstats.formatting.rprint import format_styled
from pyrstats.results import make_labeled_matrix
from pyrstats.results.pandas_types import set_print_style


def make_model_table(
    cells: np.ndarray, ids: np.ndarray, row_labels: Any, columns: list[str]
) -> pd.DataFrame:
    """Return a matrix that is indexed by `ids`, like the statistics, and prints `row_labels`.

    R's row labels repeat with nbest > 1, and differ from the ids if variables are forced in.
    """
    table = make_labeled_matrix(cells, pd.Index(ids, name="id"), columns)
    return set_print_style(table, partial(_format_model_table, ids, row_labels))


def _format_model_table(ids: np.ndarray, row_labels: Any, table: pd.DataFrame) -> str:
    labels_by_id = dict(zip(ids.tolist(), map(str, row_labels), strict=True))
    return format_styled(table.rename(index=labels_by_id), "matrix")
