"""`cva_glmnet`: alpha and lambda, tuned together."""

from typing import Any, Unpack

import numpy as np

from pyglmnet_port.api.cv_glmnet import MIN_FOLD_COUNT, cross_validate
from pyglmnet_port.api.glmnet import merge_options
from pyglmnet_port.api.options import CvaOptions
from pyglmnet_port.cross_validation import Folds, ScoringArguments
from pyglmnet_port.fitting.arguments import read_inputs
from pyglmnet_port.results.cva_glmnet import CvaGlmnet
from pyrstats.cross_validation.folds import FoldArguments
from pyrstats.families import FamilyLike
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.typing import FormulaOrMatrix, MatrixLike, RowValues, TableLike, VectorLike
from pyrstats.validation import as_float_vector

# The solutions change fastest near alpha = 0, so the grid is densest there.
_DEFAULT_ALPHAS = np.arange(11) ** 3 / 1000
_SCORING_ARGUMENTS = tuple(vars(ScoringArguments()))


def cva_glmnet(
    x: FormulaOrMatrix,
    y: MatrixLike | TableLike | None = None,
    alpha: VectorLike | None = None,
    nfolds: int = 10,
    foldid: RowValues | None = None,
    *,
    family: FamilyLike = "gaussian",
    data: TableLike | None = None,
    **options: Unpack[CvaOptions],
) -> CvaGlmnet:
    """Select alpha and lambda by cross-validating each alpha on the same folds.

    Parameters
    ----------
    x : array_like, DataFrame, sparse matrix or str
        The predictor matrix, or an R formula that is evaluated in `data`.
    y : array_like, optional
        The response, if `x` is a matrix.
    alpha : array_like, optional
        The candidate values. The default is the cubes of 0, 0.1, ..., 1.
    nfolds : int, default 10
        The number of random folds.
    foldid : array_like or str, optional
        A fold label for each row, or the name of a column of `data`, which `.` then excludes. It
        overrides `nfolds`.
    family : str or Family, default "gaussian"
        The response distribution, as in `glmnet`.
    data : DataFrame or mapping, optional
        The variables of the formula `x`.
    **options
        The other arguments of `cv_glmnet`, such as `type_measure`.

    Returns
    -------
    CvaGlmnet
        For each alpha, the result of `cv_glmnet` on the shared folds.

    Examples
    --------
    >>> from pyglmnet_port import cva_glmnet
    >>> from pyrstats import datasets, set_seed
    >>> credit = datasets.load("Credit")
    >>> set_seed(1)
    >>> cva = cva_glmnet("Balance ~ Income + Limit + Age", data=credit, alpha=[0, 1])
    >>> cva.alpha_min
    1.0
    """
    tuning = {"alpha": alpha, "nfolds": nfolds, "foldid": foldid}
    call = format_call(cva_glmnet, x=x, y=y, family=family, data=data, options=options, **tuning)
    alphas = _DEFAULT_ALPHAS if alpha is None else np.unique(as_float_vector("alpha", alpha))
    if len(alphas) == 0 or alphas[0] < 0 or alphas[-1] > 1:
        raise ValueError(f"alpha must contain values from 0 to 1; got {alphas.tolist()}")
    keywords: dict[str, Any] = {"family": family, **options}
    scoring = ScoringArguments(**{k: keywords.pop(k) for k in _SCORING_ARGUMENTS if k in keywords})
    source, arguments = merge_options("cva_glmnet", DataArguments(x, y, data), keywords)
    source, foldid = source.extract_fold_column(foldid)
    fold_arguments = FoldArguments(nfolds, foldid, MIN_FOLD_COUNT, clips_nfolds=True)
    with thread_budget(options.get("n_jobs")):
        inputs, has_offset = read_inputs(source, arguments), source.offset is not None
        codes, labels = fold_arguments.assign_rows(inputs.data)
        folds = Folds(inputs.problem, codes, inputs.settings)
        fits = [
            cross_validate(
                inputs.with_settings(alpha=value), folds, labels, call, has_offset, scoring
            )
            for value in alphas.tolist()
        ]
    return CvaGlmnet(call, fits, labels[codes])
