"""Points of an ROC curve, and the rates and counts at them.

`curve` is a `Roc`. Points are the columns of an array whose rows are `AXES`.
"""

from typing import Any

import numpy as np

from pyrstats.linalg.ties import is_at_most
from pyrstats.validation import as_float_vector, validate_choice

AXES = ("threshold", "specificity", "sensitivity")
_ALIASES = {"t": "threshold", "npe": "1-npv", "ppe": "1-ppv"}


def compute_specificity_weight(best_weights: Any) -> float:
    """Return the weight of specificity for a (cost, prevalence), after Perkins and Schisterman."""
    cost, prevalence = as_float_vector("best_weights", best_weights, 2)
    if cost <= 0 or not 0 < prevalence < 1:
        raise ValueError(
            "best_weights must be a positive cost and a prevalence between 0 and 1; "
            f"got {cost:g} and {prevalence:g}"
        )
    return float((1 - prevalence) / (cost * prevalence))


def select_points(
    curve: Any, x: Any, axis: str, best_method: str, weight: float, ignore_partial_auc: bool = False
) -> np.ndarray:
    """Return the points for `x`: "all", "local maximas", "best", or values on `axis`."""
    points = np.array([curve.thresholds, curve.specificities, curve.sensitivities])
    best_method = validate_choice(
        "best_method", best_method, ("youden", "closest.topleft", "topleft")
    )
    if not isinstance(x, str):
        values = as_float_vector("x", x, finite=False)
        if np.isnan(values).any():
            raise ValueError("x must not contain NA")
        if axis == "threshold":
            return _evaluate_thresholds(curve, values)
        return _interpolate_points(points, AXES.index(axis), values, curve.scale)
    selection = validate_choice("x", x, ("all", "local maximas", "best"))
    if curve.partial_auc is not None and not ignore_partial_auc:
        points = restrict_points(curve, points)
        if selection != "all":
            points = points[:, ~np.isnan(points[0])]
        if not points.size:
            raise ValueError(f"no threshold lies within partial_auc={curve.partial_auc}")
    _, specificities, sensitivities = points
    if selection == "local maximas":
        is_corner = np.diff(specificities, prepend=-1) > 0
        return points[:, is_corner & (np.diff(sensitivities, append=-1) < 0)]
    if selection == "best":
        criteria = _compute_criteria(specificities, sensitivities, weight, curve.scale)
        losses = -criteria["youden"] if best_method == "youden" else criteria["closest.topleft"]
        return points[:, is_at_most(losses, losses.min())]
    return points


def restrict_points(curve: Any, points: np.ndarray) -> np.ndarray:
    """Return the `points` within `curve.partial_auc`, and the interpolated points at its bounds."""
    row = AXES.index(curve.partial_auc_focus)
    upper, lower = curve.partial_auc
    bounds = np.array([lower, upper] if row == 1 else [upper, lower])
    ends = _interpolate_points(points, row, bounds, curve.scale)
    first, last = (ends[:, [i]][:, np.isnan(ends[0, [i]])] for i in (0, 1))
    return np.hstack([first, points[:, (points[row] >= lower) & (points[row] <= upper)], last])


def _evaluate_thresholds(curve: Any, thresholds: np.ndarray) -> np.ndarray:
    scores = np.unique(curve.sign * curve.predictor)
    indices = scores.searchsorted(curve.sign * thresholds)
    return np.array([thresholds, curve.specificities[indices], curve.sensitivities[indices]])


def _interpolate_points(
    points: np.ndarray, row: int, values: np.ndarray, scale: float
) -> np.ndarray:
    """Return the upper left point at which `row` equals each value, or else interpolate."""
    if (is_outside := (values < 0) | (values > scale)).any():
        raise ValueError(
            f"x must be a {AXES[row]} from 0 to {scale:g}; got {values[is_outside][0]:g}"
        )
    points = points if row == 1 else points[:, ::-1]
    indices = points[row].searchsorted(values)
    result = points[:, indices]
    is_between = result[row] != values
    before, after = points[1:, indices[is_between] - 1], result[1:, is_between]
    fractions = (values[is_between] - before[row - 1]) / (after - before)[row - 1]
    result[1:, is_between] = before + fractions * (after - before)
    result[0, is_between], result[row] = np.nan, values
    return result


def _compute_criteria(
    specificities: np.ndarray, sensitivities: np.ndarray, weight: float, scale: float
) -> dict[str, np.ndarray]:
    distances = (scale - sensitivities) ** 2 + weight * (scale - specificities) ** 2
    return {"youden": sensitivities + weight * specificities, "closest.topleft": distances / scale}


@np.errstate(all="ignore")
def compute_coordinates(
    curve: Any, points: np.ndarray, weight: float, ret: Any
) -> dict[str, np.ndarray]:
    """Return the coordinates that `ret` names at `points`."""
    columns = dict(zip(AXES, points, strict=True))
    if ret is AXES:
        return columns
    scale, (_, specificity, sensitivity) = curve.scale, points
    control_count, case_count = len(curve.controls), len(curve.cases)
    tn, tp = specificity / scale * control_count, sensitivity / scale * case_count
    fn, fp = case_count - tp, control_count - tn
    npv, ppv = scale * tn / (tn + fn), scale * tp / (tp + fp)
    columns["accuracy"] = scale * (tp + tn) / (control_count + case_count)
    columns |= {"tn": tn, "tp": tp, "fn": fn, "fp": fp, "npv": npv, "ppv": ppv, "fdr": scale - ppv}
    fpr, fnr = scale - specificity, scale - sensitivity
    columns |= {"fpr": fpr, "tpr": sensitivity, "tnr": specificity, "fnr": fnr}
    for name in ("specificity", "sensitivity", "accuracy", "npv", "ppv"):
        columns[f"1-{name}"] = scale - columns[name]
    columns |= {"precision": ppv, "recall": sensitivity}
    columns |= {"lr_pos": sensitivity / fpr, "lr_neg": fnr / specificity}
    columns |= _compute_criteria(specificity, sensitivity, weight, scale)
    requested = [ret] if isinstance(ret, str) else list(ret)
    if requested == ["all"]:
        return columns
    names = [validate_choice("ret", _ALIASES.get(name, name), columns) for name in requested]
    return {name: columns[name] for name in names}
