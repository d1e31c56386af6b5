"""pROC's `roc_test`: DeLong's test for the areas under two ROC curves."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
lazy from scipy import special

from pyrstats.formula.data.columns import format_label
from pyrstats.hypothesis_tests.htest import Htest, get_data_name
from pyrstats.roc_curves.delong import compute_placements, compute_variance
from pyrstats.roc_curves.inputs import evaluate_formula
from pyrstats.roc_curves.proc import (
    CurveLike,
    require_full_area,
    resolve_curve,
    roc,
    validate_class_counts,
)
from pyrstats.roc_curves.results import Auc, Roc
from pyrstats.runtime import warn
from pyrstats.typing import VectorLike
from pyrstats.validation import get_shared_index, validate_bool, validate_choice, validate_number


def roc_test(
    roc1: CurveLike,
    roc2: CurveLike | None = None,
    predictor2: VectorLike | None = None,
    *,
    method: str = "delong",
    alternative: str = "two.sided",
    paired: bool | None = None,
    conf_level: float = 0.95,
    **options: Any,
) -> Htest:
    """Test whether two ROC curves have equal areas, like pROC's roc.test.

    The forms are `roc_test(roc1, roc2)`, `roc_test(response, predictor1, predictor2)` and
    `roc_test("y ~ x1 + x2", data)`.

    Parameters
    ----------
    roc1, roc2 : Roc or Auc
        The curves; or the response, and a predictor or a table of two; or a formula and its data.
    predictor2 : vector, optional
        The second predictor.
    method : {"delong"}
        The bootstrap and Venkatraman's test are not supported.
    alternative : {"two.sided", "less", "greater"}, default "two.sided"
        "less" if the first area is the smaller one under the alternative hypothesis.
    paired : bool, optional
        Whether the curves describe the same rows. By default they do if their responses are equal.
        A paired test uses the rows that are complete in both.
    conf_level : float, default 0.95
        The confidence level for the difference of paired areas.
    **options
        Further arguments of `roc`.

    Returns
    -------
    Htest
        The test.

    Examples
    --------
    >>> from pyrstats import datasets, roc_test
    >>> roc_test("am ~ mpg + drat", datasets.load("mtcars"), quiet=True).method
    "DeLong's test for two correlated ROC curves"
    """
    validate_choice("method", method, ["delong"])
    alternative = validate_choice("alternative", alternative, ("two.sided", "less", "greater"))
    paired = None if paired is None else validate_bool("paired", paired)
    level = validate_number("conf_level", conf_level, minimum=0, maximum=1, exclusive=True)
    curves, data_name = _resolve_curves(roc1, roc2, predictor2, options)
    _validate_curves(*curves)
    paired_curves = None if paired is False else _pair_curves(*curves)
    if paired and paired_curves is None:
        raise ValueError("paired is True, but the curves have different responses or levels")
    curves = paired_curves or curves
    masks = [curve.is_case for curve in curves]
    placements = [
        compute_placements(curve.sign * curve.predictor, mask)
        for curve, mask in zip(curves, masks, strict=True)
    ]
    areas = [float(values[mask].mean()) for values, mask in zip(placements, masks, strict=True)]
    difference, interval, parameters = areas[0] - areas[1], None, {}
    if paired_curves:
        stderr = math.sqrt(compute_variance(placements[0] - placements[1], masks[0]))
        margin = float(special.ndtri((1 + level) / 2)) * stderr
        interval = difference - margin, difference + margin
    else:
        variances = np.array(list(map(compute_variance, placements, masks, strict=True)))
        if not variances.any():
            raise ValueError("the unpaired test is undefined, because both areas have variance 0")
        stderr = math.sqrt(variances.sum())
        parameters["df"] = float(stderr**4 / (variances**2 / [len(m) - 1 for m in masks]).sum())
    with np.errstate(divide="ignore"):
        statistic = float(np.divide(difference, stderr)) if difference else 0.0
    return Htest(
        f"DeLong's test for two {'correlated ' * bool(paired_curves)}ROC curves",
        data_name,
        _compute_p_value(statistic, parameters.get("df"), alternative),
        {"Z" if paired_curves else "D": statistic},
        parameters,
        alternative,
        {"difference in AUC": 0.0},
        {f"AUC of roc{number}": curves[0].scale * area for number, area in enumerate(areas, 1)},
        interval,
        level if paired_curves else None,
    )


def _compute_p_value(statistic: float, df: float | None, alternative: str) -> float:
    quantile = {"two.sided": -abs(statistic), "less": statistic, "greater": -statistic}[alternative]
    probability = special.ndtr(quantile) if df is None else special.stdtr(df, quantile)
    return float(2 * probability if alternative == "two.sided" else probability)


def _resolve_curves(
    first: Any, second: Any, third: Any, options: dict[str, Any]
) -> tuple[list[Roc], str]:
    """Return the two curves and the text of the `data:` line, for each form of the call."""
    if isinstance(first, Roc | Auc):
        if not isinstance(second, Roc | Auc):
            raise TypeError(f"roc2 must be a curve, as roc1 is; got {type(second).__name__}")
        args = () if third is None else (third,)
        return [resolve_curve(item, args, options) for item in (first, second)], "roc1 and roc2"
    response, predictors, source = first, [second], ""
    if isinstance(first, str):
        data = options.pop("data", None) if second is None else second
        subset, env = options.pop("subset", None), options.pop("env", None)
        response, *predictors = evaluate_formula(first, data, subset, env)
        source = " in data" * (data is not None)
    elif third is None and np.ndim(second) == 2:
        get_shared_index(response=first, predictor1=second)
        is_frame = isinstance(second, pd.DataFrame)
        predictors = [item for _, item in second.items()] if is_frame else [*np.transpose(second)]
    predictors += [] if third is None else [third]
    if len(predictors) != 2:
        raise ValueError(f"roc_test requires 2 predictors; got {len(predictors)}")
    get_shared_index(response=response, predictor1=predictors[0], predictor2=predictors[1])
    curves = [roc(response, predictor, **options) for predictor in predictors]
    names = " and ".join(
        get_data_name(item, f"predictor{i}") for i, item in enumerate(predictors, 1)
    )
    levels = ", ".join(map(format_label, curves[0].levels))
    return curves, f"{names}{source} by {curves[0].response_name} ({levels})"


def _validate_curves(first: Roc, second: Roc) -> None:
    require_full_area(first)
    require_full_area(second)
    if first.percent != second.percent:
        raise ValueError(f"percent is {first.percent} in roc1, but {second.percent} in roc2")
    if first.direction != second.direction:
        warn(
            f"direction is {first.direction!r} in roc1, but {second.direction!r} in roc2; "
            "DeLong's test does not account for a direction that was chosen from the data"
        )


def _pair_curves(first: Roc, second: Roc) -> list[Roc] | None:
    """Return the curves on their common complete rows, or None if their responses differ."""
    if first.levels != second.levels:
        return None
    if not np.array_equal(first.class_codes, second.class_codes):
        return [first, second] if np.array_equal(first.is_case, second.is_case) else None
    is_missing = np.isnan(first.original_predictor) | np.isnan(second.original_predictor)
    codes = np.where(is_missing, -1, first.class_codes)
    curves = [replace(curve, class_codes=codes) for curve in (first, second)]
    validate_class_counts(curves[0])
    return curves
