"""R's `alias`."""

import numpy as np

from pyrstats.linalg.least_squares import compute_column_norms
from pyrstats.models.api.accessors import validate_model
from pyrstats.models.api.regression import lm
from pyrstats.models.results.aliasing import Alias
from pyrstats.models.results.model import Model
from pyrstats.runtime import thread_budget
from pyrstats.typing import TableLike
from pyrstats.validation import validate_bool


def alias(
    fit: Model | str, data: TableLike | None = None, *, complete: bool = True, partial: bool = False
) -> Alias:
    """Express each dependent column of a model in terms of the independent ones.

    Parameters
    ----------
    fit : Lm, Glm or str
        The fitted model, or the formula of a linear model.
    data : DataFrame or mapping, optional
        The variables of the formula.
    complete : bool, default True
        Whether to include the exact dependencies.
    partial : bool, default False
        Whether to include the correlations of the estimates.

    Returns
    -------
    Alias
        The dependencies, which print as fractions.

    Examples
    --------
    >>> from pyrstats import alias, datasets
    >>> credit = datasets.load("Credit")
    >>> alias("Balance ~ Age + I(Age / 2)", credit).Complete["Age"].round(6).tolist()
    [0.5]
    """
    complete, partial = validate_bool("complete", complete), validate_bool("partial", partial)
    if data is not None and not isinstance(fit, str):
        raise TypeError("alias() takes data= only with a formula")
    model = validate_model("alias", lm(fit, data) if isinstance(fit, str) else fit)
    solution, names = model.solution, model.columns.index
    mask = solution.independent_mask
    root, dependent_mask = solution.inverse[mask], ~mask & complete
    dependencies = correlations = None
    with thread_budget():
        if dependent_mask.any() and model.rank:
            dependencies = (root @ solution.r_factor[:, dependent_mask]).T
        if partial:
            directions = root / compute_column_norms(root.T)[:, None]
            correlations = np.triu(directions @ directions.T, 1)
    independent, dependent = names[mask].tolist(), names[dependent_mask].tolist()
    return Alias(model.formula, independent, dependent, dependencies, correlations)
