"""`survfit`."""

import functools
from collections.abc import Callable
from typing import Any, Unpack, overload

import numpy as np
import pandas as pd

from pyglmnet_port.fitting.baseline_hazard import BaselineHazard, compute_baseline_hazard
from pyglmnet_port.fitting.problem import Outcome
from pyglmnet_port.fitting.solutions import Path
from pyglmnet_port.results.cv_glmnet import CvGlmnet
from pyglmnet_port.results.cva_glmnet import AnyFit, CvaGlmnet, resolve_full_fit
from pyglmnet_port.results.glmnet import Glmnet
from pyglmnet_port.results.points import Lambdas, select_solutions
from pyglmnet_port.results.prediction import encode_new_rows
from pyglmnet_port.results.refitting import RefitData, rebuild_inputs
from pyglmnet_port.results.survfit import Survfit
from pyrstats.formatting import format_row_labels
from pyrstats.formula import Design
from pyrstats.formula.data.columns import format_label
from pyrstats.results import format_call
from pyrstats.runtime import thread_budget
from pyrstats.survival import Surv
from pyrstats.typing import MatrixLike, RowValues, TableLike
from pyrstats.validation import get_shared_index, validate_integer


class _SurvfitOptions(RefitData, total=False):
    newx: MatrixLike | TableLike | None
    newoffset: RowValues | None
    newstrata: RowValues | None
    gamma: float | str | None
    ctype: int


@overload
def survfit(fit: AnyFit, s: float | str, **options: Unpack[_SurvfitOptions]) -> Survfit: ...
@overload
def survfit(
    fit: CvGlmnet | CvaGlmnet, s: None = None, **options: Unpack[_SurvfitOptions]
) -> Survfit: ...
@overload
def survfit(
    fit: AnyFit, s: Lambdas | None = None, **options: Unpack[_SurvfitOptions]
) -> list[Survfit] | Any: ...
def survfit(
    fit: AnyFit,
    s: Lambdas | None = None,
    *,
    newx: MatrixLike | TableLike | None = None,
    newoffset: RowValues | None = None,
    newstrata: RowValues | None = None,
    gamma: float | str | None = None,
    ctype: int = 2,
    **data: Unpack[RefitData],
) -> Survfit | list[Survfit]:
    """Compute survival curves from a Cox fit.

    Parameters
    ----------
    fit : Glmnet, CvGlmnet or CvaGlmnet
        A fit with `family="cox"`.
    s : float, array_like or str, optional
        The values of lambda. The default is the full path, or "lambda.1se" after cross-validation.
    newx : array_like or DataFrame, optional
        The rows to compute a curve for. By default there is a curve for each stratum, at the mean
        of the linear predictor.
    newoffset, newstrata : array_like or str, optional
        The offset and the stratum of each row of `newx`, if the fit has them. A formula's
        `strata()` is evaluated on `newx` instead.
    gamma : float or str, optional
        For a relaxed fit, the mixing parameter, as in `predict`.
    ctype : {1, 2}, default 2
        The baseline hazard estimator: Breslow's (1), or with Efron's correction for ties (2).
    **data
        The training data of the fit: `x` and `y` (or `data`), and any `weights`, `offset` and
        `subset`.

    Returns
    -------
    Survfit or list of Survfit
        One result for a single lambda, and otherwise a list by lambda.

    Examples
    --------
    >>> from pyglmnet_port import Surv, glmnet, survfit
    >>> x = [[3, 1], [1, 0], [2, 0], [0, 1], [2, 1], [0, 0]]
    >>> y = Surv([1, 2, 3, 4, 5, 6], [1, 1, 0, 1, 1, 1])
    >>> curve = survfit(glmnet(x, y, "cox"), s=0.1, x=x, y=y)
    >>> curve.surv.round(2)
    array([0.86, 0.69, 0.69, 0.49, 0.3 , 0.05])
    """
    new_rows = {"newx": newx, "newoffset": newoffset, "newstrata": newstrata}
    call = format_call(survfit, fit=fit, s=s, gamma=gamma, ctype=ctype, data=data, **new_rows)
    if isinstance(fit, AnyFit):
        fit, s, gamma = resolve_full_fit(fit, s, gamma)
    if not (isinstance(fit, Glmnet) and fit._family.is_survival):
        raise TypeError('survfit needs a fit of glmnet or cv_glmnet with family="cox"')
    path, points = select_solutions(fit, s, gamma)
    uses_efron = validate_integer("ctype", ctype, minimum=1, maximum=2) == 2
    with thread_budget():
        inputs = rebuild_inputs(fit, data, "survfit")
        outcome, columns = inputs.problem.outcome, inputs.data.response.column_names or []
        has_start_times, is_stratified = "start" in columns, "strata" in columns
        eta = path.predict_link(inputs.problem.x, outcome.offset)[:, 0]
        reference_link = _compute_reference_link(eta, outcome, has_start_times)[:, None]
        strata = _compute_baselines(outcome.y, outcome.weights, eta - reference_link, uses_efron)
        levels = y.strata_levels if isinstance(y := data.get("y"), Surv) else None
        names = {code: levels[int(code) - 1] if levels else format_label(code) for code in strata}
        if (design := inputs.data.design).strata:
            names = {code: design.format_stratum(code) for code in strata}
            newstrata = _read_formula_strata(design, newx, newstrata)
        if newx is None:
            if newoffset is not None or newstrata is not None:
                raise TypeError("newoffset and newstrata require newx")
            baselines, risks = list(strata.values()), np.ones((len(eta), len(strata)))
            labels = [
                name if levels or design.strata else f"strata={name}" for name in names.values()
            ]
        else:
            labels, new_eta = _predict_new_rows(fit, path, newx, newoffset)
            get_shared_index(newx=newx, newoffset=newoffset, newstrata=newstrata)
            if isinstance(newstrata, str) and isinstance(newx, pd.DataFrame) and newstrata in newx:
                newstrata = newx[newstrata]
            codes = _encode_new_strata(newstrata, names if is_stratified else None, len(labels))
            baselines = [strata[code] for code in codes or strata]
            risks = np.exp(new_eta - reference_link)
    build = functools.partial(Survfit, call, is_stratified, labels)
    curves = _build_curves(build, baselines, risks)
    return curves[0] if points.is_single else curves


def _compute_reference_link(eta: np.ndarray, outcome: Outcome, has_start_times: bool) -> np.ndarray:
    """Return the linear predictor of R's reference row.

    That row is the weighted mean of the columns, or their unweighted mean if there are start times.
    """
    normalized_weights, positive_mask = outcome.weights / outcome.weights.sum(), outcome.weights > 0
    if not has_start_times:
        return eta @ normalized_weights
    uniform_weights = positive_mask / positive_mask.sum()
    if outcome.offset is None:
        return eta @ uniform_weights
    return eta @ uniform_weights + (normalized_weights - uniform_weights) @ outcome.offset[:, 0]


def _compute_baselines(
    y: np.ndarray, weights: np.ndarray, eta: np.ndarray, uses_efron: bool
) -> dict[float, BaselineHazard]:
    """Return the baseline hazard of each stratum, by the stratum code in `y[:, 3]`."""
    row_indices = np.flatnonzero(weights)
    row_indices = row_indices[y[row_indices, 3].argsort(kind="stable")]
    codes, starts = np.unique(y[row_indices, 3], return_index=True)
    return {
        code: compute_baseline_hazard(
            y[rows], weights[rows], np.exp(eta.take(rows, axis=1)), uses_efron
        )
        for code, rows in zip(codes.tolist(), np.split(row_indices, starts[1:]), strict=True)
    }


def _predict_new_rows(
    fit: Glmnet, path: Path, newx: Any, newoffset: Any
) -> tuple[list[Any], np.ndarray]:
    """Return the labels of the rows of `newx`, and their linear predictors."""
    new_data, offset = encode_new_rows(fit, newx, newoffset)
    if new_data.rows.count == 0:
        raise ValueError("newx has no rows")
    eta = path.predict_link(new_data.x, offset)[:, 0]
    eta[:, new_data.missing_mask] = np.nan
    index = new_data.index
    return index.tolist() if index.dtype.kind in "iu" else format_row_labels(index), eta


def _read_formula_strata(design: Design, newx: Any, newstrata: Any) -> list[str] | None:
    """Return the stratum label of each row of `newx`, from the formula's `strata()` terms."""
    if newstrata is not None:
        raise TypeError("newstrata does not apply: the formula's strata() is evaluated on newx")
    if newx is None:
        return None
    numbers = design.encode_strata(newx, "newx")
    if np.isnan(numbers).any():
        raise ValueError(f"newx has an NA in {', '.join(design.strata)}")
    return list(map(design.format_stratum, numbers))


def _encode_new_strata(
    newstrata: Any, names: dict[float, str] | None, row_count: int
) -> list[float]:
    """Return the stratum code of each new row, or an empty list if the fit has no strata."""
    if names is None:
        if newstrata is not None:
            raise TypeError("newstrata does not apply: the fit has no strata")
        return []
    if newstrata is None:
        raise TypeError("the fit has strata, so newx needs newstrata")
    labels, codes = pd.Series(newstrata).tolist(), {name: code for code, name in names.items()}
    if len(labels) != row_count:
        raise ValueError(f"newstrata has {len(labels)} values, but newx has {row_count} rows")
    texts = [format_label(int(label) if isinstance(label, bool) else label) for label in labels]
    if unknown := [text for text in texts if text not in codes]:
        raise ValueError(f"newstrata contains {unknown[0]!r}, but the strata are {list(codes)}")
    return [codes[text] for text in texts]


def _build_curves(
    build: Callable[..., Survfit], baselines: list[BaselineHazard], risks: np.ndarray
) -> list[Survfit]:
    """Build a `Survfit` for each lambda from `risks`, of shape points x curves.

    `baselines` has either one entry for each curve, or a single entry that all curves share.
    """
    time_counts = np.array([len(baseline.time) for baseline in baselines])
    time, at_risk, events, censored = (
        np.concatenate([baseline[field] for baseline in baselines]) for field in range(1, 5)
    )
    records = np.array([baseline.row_count for baseline in baselines])
    fits = []
    for point, risk in enumerate(risks):
        hazard = np.concatenate([baseline.hazard[point] for baseline in baselines])
        is_shared = len(risk) > len(baselines)
        cumhaz = np.outer(hazard, risk) if is_shared else hazard * np.repeat(risk, time_counts)
        fits.append(build(records, time_counts, time, at_risk, events, censored, cumhaz))
    return fits
