"""`sparse_model_matrix`, the sparse model matrix that prints as R's."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from pyrstats.formatting import format_row_labels, format_sparse_matrix
from pyrstats.formula.api import build_labeled_matrix
from pyrstats.formula.frame import build_frame
from pyrstats.results.pandas_types import RFrame, set_print_style
from pyrstats.typing import Contrasts, Environment, TableLike
from pyrstats.validation import validate_bool


def _format_sparse_frame(frame: pd.DataFrame) -> str:
    is_sparse = all(isinstance(d, pd.SparseDtype) and d.fill_value == 0 for d in frame.dtypes)
    accessor: Any = frame.sparse if is_sparse and frame.shape[1] else None
    values = frame.to_numpy() if accessor is None else accessor.to_coo().tocsr()
    return format_sparse_matrix(values, format_row_labels(frame.index), list(frame.columns))


def sparse_model_matrix(
    formula: str,
    data: TableLike | None = None,
    contrasts_arg: Contrasts | None = None,
    xlev: Mapping[str, Sequence[Any]] | None = None,
    *,
    drop_unused_levels: bool = False,
    env: Environment | None = None,
) -> pd.DataFrame:
    """Build a sparse design matrix, like R's Matrix::sparse.model.matrix.

    Parameters
    ----------
    formula : str
        An R formula.
    data : DataFrame or mapping, optional
        The variables. Rows with an NA are dropped.
    contrasts_arg : mapping, optional
        The contrasts of the named factors, as in `model_matrix`.
    xlev : mapping, optional
        The levels of each named factor. By default they come from `data`.
    drop_unused_levels : bool, default False
        Whether to drop factor levels that do not occur.
    env : mapping, optional
        Constants and functions that `formula` uses, by name.

    Returns
    -------
    DataFrame
        Sparse columns, which stay sparse in glmnet. `.sparse.to_coo()` gives a SciPy matrix.

    Examples
    --------
    >>> from pyrstats import sparse_model_matrix
    >>> sparse_model_matrix("~ g", {"g": ["a", "b"]})
    2 x 2 sparse Matrix of class "dgCMatrix"
      (Intercept) gb
    0           1  .
    1           1  1
    """
    drops_levels = validate_bool("drop_unused_levels", drop_unused_levels)
    frame = build_frame(formula, data, env=env, xlev=xlev, drop_unused_levels=drops_levels)
    matrix = RFrame(build_labeled_matrix(frame, contrasts_arg, True))
    return set_print_style(matrix, _format_sparse_frame)
