"""`bigGlm`."""

import dataclasses
from typing import Unpack

import numpy as np

from pyglmnet_port.api.glmnet import fit_inputs, merge_options
from pyglmnet_port.api.options import BigGlmOptions
from pyglmnet_port.fitting.arguments import read_inputs
from pyglmnet_port.results.glmnet import BigGlm
from pyglmnet_port.results.refitting import build_training_data, fit_full_path
from pyrstats.families import FamilyLike
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import FormulaOrMatrix, MatrixLike, TableLike
from pyrstats.validation import validate_bool


def bigGlm(
    x: FormulaOrMatrix,
    y: MatrixLike | TableLike | None = None,
    family: FamilyLike = "gaussian",
    *,
    path: bool = False,
    data: TableLike | None = None,
    **options: Unpack[BigGlmOptions],
) -> BigGlm:
    """Fit a generalized linear or Cox model without a penalty, using glmnet's solver.

    Unlike `glm`, it accepts sparse columns and limits on the coefficients. The default tolerance is
    that of `glmnet`; pass `thresh=1e-14` for the precision of `glm`.

    Parameters
    ----------
    x : array_like, DataFrame, sparse matrix or str
        The predictor matrix, or an R formula that is evaluated in `data`.
    y : array_like, optional
        The response, if `x` is a matrix.
    family : str or Family, default "gaussian"
        The response distribution, as in `glmnet`.
    path : bool, default False
        Compute the fit along the lasso path, which is slower but more stable.
    data : DataFrame or mapping, optional
        The variables of the formula `x`.
    **options
        The other arguments of `glmnet`, such as `weights` and `lower_limits`.

    Returns
    -------
    BigGlm
        A `Glmnet` whose only lambda is 0.

    Examples
    --------
    >>> from pyglmnet_port import bigGlm
    >>> from pyrstats import datasets
    >>> credit = datasets.load("Credit")
    >>> bigGlm("Balance ~ Income + Limit", data=credit, lower_limits=0).df
    array([1])
    """
    call = format_call(bigGlm, x=x, y=y, family=family, path=path, data=data, options=options)
    for name in ("lambda_", "relax", "maxp"):
        if name in options:
            raise TypeError(f"bigGlm has no penalty, so {name} does not apply; use glmnet")
    source = DataArguments(x, y, data)
    source, arguments = merge_options("bigGlm", source, {"family": family, **options})
    with thread_budget(options.get("n_jobs")):
        inputs = read_inputs(source, arguments)
        training = build_training_data(inputs)
        uses_path = validate_bool("path", path)
        lambdas = fit_full_path(inputs, training).lambdas if uses_path else np.empty(0)
        inputs = inputs.with_settings(lambda_=np.append(lambdas, 0.0))
        fit = fit_inputs(inputs, call, source.offset is not None, training)
    if fit.path.lambdas[-1] != 0:
        raise ValueError(f"the fit ended before lambda reached 0: {'; '.join(fit.path.warnings)}")
    fields = {field.name: getattr(fit, field.name) for field in dataclasses.fields(fit)}
    return BigGlm(**{**fields, "path": fit.path.take(np.array([-1]))})
