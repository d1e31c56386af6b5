"""`princomp`: principal components with divisor n, or of a given covariance matrix."""

import reprlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from pyrstats.formula import Design, ModelData
from pyrstats.formula.data_arguments import DataArguments
from pyrstats.models.api.prcomp import decompose_rows, validate_numeric_design
from pyrstats.models.fitting.observations import NaAction
from pyrstats.models.results.princomp import Princomp
from pyrstats.models.solver.principal_axes import (
    compute_column_means,
    compute_column_scales,
    compute_scores,
)
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget, warn
from pyrstats.typing import FormulaOrMatrix, MatrixLike, Selector, TableLike
from pyrstats.validation import as_float_vector, validate_bool, validate_integer

# The standard deviations and axes of the components, and the centers and scales of the variables.
type Decomposition = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]

# In `covmat`, the relative asymmetry or negative eigenvalue that counts as rounding error.
_ROUNDING_TOLERANCE = 1e-12


def princomp(
    x: FormulaOrMatrix | None = None,
    data: TableLike | bool | None = None,
    *,
    cor: bool = False,
    scores: bool = True,
    covmat: MatrixLike | Mapping[str, Any] | None = None,
    subset: Selector | None = None,
    fix_sign: bool = True,
    na_action: NaAction | None = None,
    n_jobs: int | None = None,
) -> Princomp:
    """Compute principal components. Unlike `prcomp`, variances have the divisor n.

    Parameters
    ----------
    x : array-like or str, optional
        Numeric columns, or a formula without a response, such as `"~ a + b"`.
    data : DataFrame or mapping, optional
        The variables of the formula. After a matrix, a Boolean here is `cor`, as in R.
    cor : bool, default False
        Whether to use correlations instead of covariances.
    scores : bool, default True
        Whether to store the scores.
    covmat : array-like or dict, optional
        The covariance matrix to use instead of that of `x`, or a dict with the keys "cov" and
        optionally "center" and "n_obs". Scores need a center.
    subset : array-like or str, optional
        The rows to use: indices from 0, a Boolean mask, or with a formula an R expression.
    fix_sign : bool, default True
        Whether to make the first loading of each component non-negative.
    na_action : {"na.omit", "na.exclude", "na.fail"}, optional
        The treatment of rows with an NA. The default for a formula is "na.omit".
    n_jobs : int, optional
        The maximum number of threads. By default, that of `options`.

    Returns
    -------
    Princomp
        The standard deviations, loadings and scores.

    Examples
    --------
    >>> from pyrstats import datasets, princomp
    >>> credit = datasets.load("Credit")
    >>> princomp(credit[["Income", "Limit"]], cor=True).sdev.round(3).tolist()
    [1.339, 0.456]
    """
    if data is not None and not isinstance(x, str):
        if not isinstance(data, bool | np.bool_) or cor is not False:
            raise TypeError(
                "data needs a formula; after a matrix, the second argument is the Boolean cor, "
                f"given once; got {reprlib.repr(data)}"
            )
        data, cor = None, bool(data)
    cor, scores = validate_bool("cor", cor), validate_bool("scores", scores)
    fix_sign = validate_bool("fix_sign", fix_sign)
    source = DataArguments(x, data=data, subset=subset, na_action=na_action)
    call = format_call(
        princomp, source, cor=cor, scores=scores, covmat=covmat, fix_sign=fix_sign, n_jobs=n_jobs
    )
    if x is None:  # `format_call` omits the name of the first argument.
        call = format_call(princomp, covmat=covmat).replace("(", "(covmat=", 1)
        call = call[:-1] + ", cor=True" * cor + ", fix_sign=False" * (not fix_sign) + ")"
    if x is None and (
        covmat is None or any(value is not None for value in (data, subset, na_action))
    ):
        raise TypeError("x is required, unless covmat is given without data, subset or na_action")
    model = None if x is None else _build_model_data(source)
    with thread_budget(n_jobs):
        if covmat is None:
            assert model is not None
            n_obs: int | None = len(model.x)
            sdev, axes, centers, scales = _decompose_data(model, cor)
        else:
            covariance, center, n_obs = _parse_covmat(covmat)
            if model is not None and center is None:
                warn("both 'x' and 'covmat' were supplied: 'x' will be ignored")
            model = covariance if model is None else model
            sdev, axes, centers, scales = _decompose_covariance(
                covariance, center, model.design, cor
            )
        if fix_sign:
            axes = np.where(axes[0] < 0, -axes, axes)
        has_scores = scores and x is not None and not np.isnan(centers).any()
        values = compute_scores(model.x, centers, scales, axes) if has_scores else None
    return Princomp(
        call, model.design, sdev, axes, centers, scales, values, n_obs, model.rows, model.omitted
    )


def _build_model_data(source: DataArguments) -> ModelData:
    model = source.to_model_data(needs_response=False, accept_sparse=False)
    validate_numeric_design(model.design, "princomp")
    return model


def _decompose_data(model: ModelData, cor: bool) -> Decomposition:
    n, p = model.x.shape
    if n < p:
        raise ValueError(
            f"x has only {n} rows and {p} variables; with fewer rows than variables, use prcomp"
        )
    centers, divisor_ratio = compute_column_means(model.x), np.sqrt((n - 1) / n)
    scales = compute_column_scales(model.x, centers) * divisor_ratio if cor else np.ones(p)
    _validate_scales(scales, model.design)
    sdev, axes = decompose_rows(model.x, centers, scales if cor else None)
    return sdev * divisor_ratio, axes, centers, scales


def _parse_covmat(covmat: Any) -> tuple[ModelData, Any, int | None]:
    """Return the matrix of `covmat`, its center and its number of observations."""
    fields = covmat if isinstance(covmat, Mapping) else {"cov": covmat}
    if "cov" not in fields:
        raise ValueError(f"covmat must have the key 'cov'; got {list(fields)}")
    n_obs = fields.get("n_obs", fields.get("n.obs"))
    n_obs = None if n_obs is None else validate_integer("n_obs", n_obs, minimum=1)
    return _build_model_data(DataArguments(fields["cov"])), fields.get("center"), n_obs


def _decompose_covariance(
    covariance: ModelData, center: Any, design: Design, cor: bool
) -> Decomposition:
    matrix, names = covariance.x, covariance.design.column_names
    p = len(design.column_names)
    if matrix.shape != (p, p):
        raise ValueError(f"covmat must have the shape {(p, p)}; got {matrix.shape}")
    if (
        design.has_column_names
        and covariance.design.has_column_names
        and names != design.column_names
    ):
        raise ValueError(f"covmat has the columns {names}, but x has {design.column_names}")
    if np.abs(matrix - matrix.T).max() > _ROUNDING_TOLERANCE * np.abs(matrix).max():
        raise ValueError("covmat must be symmetric")
    centers = np.full(p, np.nan)
    if center is not None:
        centers = as_float_vector("center", design.column_labels.align_values("center", center), p)
    scales = np.sqrt(np.abs(matrix.diagonal())) if cor else np.ones(p)
    _validate_scales(scales, design)
    variances, axes = np.linalg.eigh(matrix / scales / scales[:, None])
    if variances[0] < -_ROUNDING_TOLERANCE * variances[-1]:
        raise ValueError(
            f"covmat must be non-negative definite; got the eigenvalue {variances[0]:g}"
        )
    return np.sqrt(variances[::-1].clip(0)), axes[:, ::-1], centers.copy(), scales


def _validate_scales(scales: np.ndarray, design: Design) -> None:
    if not scales.all():
        name = design.column_names[int(scales.argmin())]
        raise ValueError(f"cannot use cor=True with the constant variable {name!r}")
