"""pROC's `roc`, `auc`, `ci_auc`, `coords` and `plot_roc`."""

import inspect
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np
import pandas as pd

from pyrstats.formula.data.columns import format_label
from pyrstats.hypothesis_tests.htest import get_data_name
from pyrstats.results import format_call, make_labeled_frame
from pyrstats.roc_curves.coordinates import (
    AXES,
    compute_coordinates,
    compute_specificity_weight,
    select_points,
)
from pyrstats.roc_curves.inputs import (
    convert_scores,
    encode_labels,
    evaluate_formula,
    select_classes,
)
from pyrstats.roc_curves.results import Auc, CiAuc, Roc
from pyrstats.runtime import warn
from pyrstats.typing import Axes, Environment, Selector, TableLike, VectorLike
from pyrstats.validation import (
    as_float_vector,
    check_finite,
    get_shared_index,
    suggest_name,
    validate_bool,
    validate_choice,
    validate_number,
)

type CurveLike = Roc | Auc | VectorLike | TableLike | str


def roc(
    response: VectorLike | TableLike | str | None = None,
    predictor: VectorLike | TableLike | str | None = None,
    controls: VectorLike | str | None = None,
    cases: VectorLike | None = None,
    *,
    levels: Sequence[Any] | None = None,
    percent: bool = False,
    na_rm: bool = True,
    direction: str = "auto",
    quiet: bool = False,
    auc: bool = True,
    ci: bool = False,
    plot: bool = False,
    data: TableLike | None = None,
    subset: Selector | None = None,
    env: Environment | None = None,
    partial_auc: VectorLike | None = None,
    partial_auc_focus: str = "specificity",
    partial_auc_correct: bool = False,
    conf_level: float = 0.95,
    **options: Any,
) -> Roc:
    """Build an ROC curve, like pROC's roc.

    The forms are `roc(response, predictor)`, `roc("y ~ x", data)`, `roc(data, "y", "x")` and
    `roc(controls=, cases=)`.

    Parameters
    ----------
    response, predictor : vector
        The observed classes, and numeric or ordered scores.
    controls, cases : vector, optional
        The scores of each class, instead of `response` and `predictor`.
    levels : sequence, optional
        The class of the controls, then that of the cases. The default is the first two levels.
    percent : bool, default False
        Whether rates and areas are percentages.
    na_rm : bool, default True
        Whether to drop rows with an NA, which otherwise raise an error.
    direction : {"auto", "<", ">"}, default "auto"
        "<" if cases have the larger scores. "auto" compares the medians, which biases the AUC of
        a weak predictor upward.
    quiet : bool, default False
        Whether to suppress the messages on the detected `levels` and `direction`.
    auc, ci, plot : bool
        Whether to compute the area, compute its confidence interval, and draw the curve.
    data, subset, env : optional
        The table, rows and constants of a formula, as in `model_frame`.
    partial_auc, partial_auc_focus, partial_auc_correct : optional
        As in `auc`.
    conf_level : float, default 0.95
        The confidence level, if `ci` is true.
    **options
        The graphical arguments of `plot_roc`, if `plot` is true.

    Returns
    -------
    Roc
        The curve.

    Examples
    --------
    >>> from pyrstats import datasets, roc
    >>> roc("Student ~ Balance", datasets.load("Credit"), quiet=True).direction
    '<'
    """
    flags = {"percent": percent, "na_rm": na_rm, "quiet": quiet, "auc": auc, "ci": ci, "plot": plot}
    flags["partial_auc_correct"] = partial_auc_correct
    flags = {name: validate_bool(name, value) for name, value in flags.items()}
    direction = validate_choice("direction", direction, ("auto", "<", ">"))
    if options and not plot:
        name = next(iter(options))
        raise TypeError(
            f"unknown argument {name!r}; graphical arguments require plot=True."
            + suggest_name(name, _ROC_PARAMETERS)
        )
    vectors = {"response": response, "predictor": predictor, "controls": controls, "cases": cases}
    source = {"levels": levels, "direction": direction, "data": data, "subset": subset, "env": env}
    area = {"partial_auc": partial_auc, "partial_auc_focus": partial_auc_focus}
    call = format_call(roc, vectors, flags, source, area, conf_level=conf_level, options=options)
    labels, scores, names = _resolve_vectors(
        response, predictor, controls, cases, data, subset, env
    )
    codes, classes, values = _encode_data(labels, scores, levels, na_rm)
    if levels is None and names[0] is not None and not quiet:
        control, case = map(format_label, classes)
        print(f"Setting levels: control = {control}, case = {case}", file=sys.stderr)
    curve = Roc(call, codes, values, classes, direction, flags["percent"], *names, flags["auc"])
    validate_class_counts(curve)
    if direction == "auto":
        direction = "<" if np.median(curve.controls) <= np.median(curve.cases) else ">"
        curve = replace(curve, direction=direction)
        if not quiet:
            print(f"Setting direction: controls {direction} cases", file=sys.stderr)
    if auc:
        curve = _set_area(curve, partial_auc, partial_auc_focus, partial_auc_correct)
    elif partial_auc is not None:
        raise ValueError("partial_auc requires auc=True")
    if ci:
        curve = _set_conf_level(curve, conf_level)
    elif conf_level != 0.95:
        raise ValueError(f"conf_level={conf_level!r} requires ci=True")
    if plot:
        curve.plot(**options)
    return curve


_ROC_PARAMETERS = frozenset(inspect.signature(roc).parameters) - {"options"}


def _resolve_vectors(
    response: Any, predictor: Any, controls: Any, cases: Any, data: Any, subset: Any, env: Any
) -> tuple[Any, Any, tuple[str | None, str | None]]:
    """Return the class labels, the scores and their names, for each form of the call."""
    if isinstance(controls, str) and isinstance(predictor, str) and data is None:
        data, response, predictor, controls = response, predictor, controls, None
    if response is not None and (controls is not None or cases is not None):
        raise TypeError("pass either response and predictor, or controls and cases")
    if isinstance(response, str) and isinstance(predictor, str):
        response, predictor = f"`{response}` ~ `{predictor}`", None
    if isinstance(response, str):
        if predictor is not None and data is not None:
            raise TypeError("a formula takes data, but no predictor")
        columns = evaluate_formula(response, predictor if data is None else data, subset, env)
        if len(columns) > 2:
            raise ValueError(
                f"formula must have one predictor; {response!r} has {len(columns) - 1}"
            )
        response, predictor = columns
    elif data is not None or subset is not None or env is not None:
        raise TypeError("data, subset and env require a formula or column names")
    if response is None:
        if controls is None or cases is None or predictor is not None:
            raise TypeError("pass either response and predictor, or controls and cases")
        groups = convert_scores("controls", controls), convert_scores("cases", cases)
        codes = np.repeat([0, 1], [len(group) for group in groups])
        return pd.Categorical.from_codes(codes, pd.Index([0, 1])), np.hstack(groups), (None, None)
    get_shared_index(response=response, predictor=predictor)
    names = get_data_name(response, "response"), get_data_name(predictor, "predictor")
    return response, predictor, names


def _encode_data(
    response: Any, predictor: Any, levels: Any, na_rm: bool
) -> tuple[np.ndarray, list[Any], np.ndarray]:
    codes, classes = encode_labels("response", response)
    values = convert_scores("predictor", predictor, len(codes))
    is_missing = np.isnan(values)
    if not na_rm and (is_missing.any() or (codes < 0).any()):
        raise ValueError("response or predictor has an NA, and na_rm is False")
    check_finite("predictor", np.where(is_missing, 0, values), labeled=predictor)
    if levels is None and len(classes) < 2:
        raise ValueError(f"response must have two classes; got {classes}")
    if levels is None and len(classes) > 2:
        warn(
            f"response has {len(classes)} classes; only {classes[:2]} are used unless levels is set"
        )
    return *select_classes(
        "levels", codes, classes, classes[:2] if levels is None else levels
    ), values


def validate_class_counts(curve: Roc) -> None:
    is_case = curve.is_case
    if is_case.all() or not is_case.any():
        name, level = ("control", curve.levels[0]) if is_case.all() else ("case", curve.levels[1])
        raise ValueError(f"there is no {name} observation: no complete row has the class {level!r}")


def _set_area(
    curve: Roc, bounds: Any, focus: str, correct: bool, allow_invalid: bool = False
) -> Roc:
    """Return `curve` with the specification of its area."""
    focus = validate_choice("partial_auc_focus", focus, AXES[1:])
    if bounds is None or bounds is False:
        if curve.has_auc and curve.partial_auc is None:
            return curve
        bounds, focus, correct = None, "specificity", False
    else:
        lower, upper = sorted(as_float_vector("partial_auc", bounds, 2).tolist())
        if not 0 <= lower < upper <= curve.scale:
            raise ValueError(
                f"partial_auc must be two distinct bounds from 0 to {curve.scale:g}; got {bounds}"
            )
        bounds = upper, lower
    curve = replace(
        curve,
        has_auc=True,
        partial_auc=bounds,
        partial_auc_focus=focus,
        partial_auc_correct=bool(correct),
        conf_level=None,
    )
    if correct and not allow_invalid and cast(Auc, curve.auc) < curve.scale * (0.5 - 1e-12):
        raise ValueError(
            "partial_auc_correct is undefined for a curve below the diagonal; "
            "auc(allow_invalid_partial_auc_correct=True) applies the formula regardless"
        )
    return curve


def _set_conf_level(curve: Roc, conf_level: float) -> Roc:
    level = validate_number("conf_level", conf_level, minimum=0, maximum=1, exclusive=True)
    require_full_area(curve)
    curve = replace(curve, conf_level=level)
    if cast(CiAuc, curve.ci)[1] == curve.scale:
        warn("the confidence interval of an AUC of 1 has zero width, and can be misleading")
    return curve


def require_full_area(curve: Roc) -> None:
    if curve.partial_auc is not None:
        raise ValueError(
            f"DeLong's method does not apply to partial_auc={curve.partial_auc}, "
            "and the bootstrap is not supported"
        )


def resolve_curve(source: Any, args: Sequence[Any], options: Mapping[str, Any]) -> Roc:
    """Return the curve of a `Roc` or `Auc`, or else build one from the arguments of `roc`."""
    if not isinstance(source, Roc | Auc):
        return roc(*args, **options) if source is None else roc(source, *args, **options)
    if args or options:
        unexpected = next(iter(options), "a second positional argument")
        raise TypeError(f"{unexpected} does not apply to an existing curve")
    return source if isinstance(source, Roc) else source.roc


def auc(
    roc: CurveLike | None = None,
    *args: Any,
    partial_auc: VectorLike | None = None,
    partial_auc_focus: str = "specificity",
    partial_auc_correct: bool = False,
    allow_invalid_partial_auc_correct: bool = False,
    **options: Any,
) -> Auc:
    """Compute the area under an ROC curve, like pROC's auc.

    Parameters
    ----------
    roc : Roc, vector or str
        A curve, or the first argument of `roc`.
    *args
        Further arguments of `roc`.
    partial_auc : pair of float, optional
        The bounds of a partial area, in percent if the curve is.
    partial_auc_focus : {"specificity", "sensitivity"}, default "specificity"
        The axis of the bounds.
    partial_auc_correct : bool, default False
        Whether to rescale a partial area so that the diagonal has 0.5 and the maximum is 1.
    allow_invalid_partial_auc_correct : bool, default False
        Whether to rescale an area below the diagonal, which otherwise raises an error.
    **options
        Further arguments of `roc`.

    Returns
    -------
    Auc
        A float that prints as in R.

    Examples
    --------
    >>> from pyrstats import auc
    >>> auc([0, 0, 1, 1], [1, 3, 2, 4], partial_auc=[1, 0.5], quiet=True)
    Partial area under the curve (specificity 1-0.5): 0.25
    """
    correct = validate_bool("partial_auc_correct", partial_auc_correct)
    allow = validate_bool("allow_invalid_partial_auc_correct", allow_invalid_partial_auc_correct)
    curve = resolve_curve(roc, args, options)
    return cast(Auc, _set_area(curve, partial_auc, partial_auc_focus, correct, allow).auc)


def ci_auc(
    roc: CurveLike | None = None,
    *args: Any,
    conf_level: float = 0.95,
    method: str = "delong",
    **options: Any,
) -> CiAuc:
    """Compute DeLong's confidence interval of an AUC, like pROC's ci.auc.

    Parameters
    ----------
    roc : Roc, Auc, vector or str
        A curve, its area, or the first argument of `roc`.
    *args
        Further arguments of `roc`.
    conf_level : float, default 0.95
        The confidence level.
    method : {"delong"}
        The bootstrap is not supported.
    **options
        Further arguments of `roc`.

    Returns
    -------
    CiAuc
        The lower limit, the AUC and the upper limit.

    Examples
    --------
    >>> from pyrstats import ci_auc
    >>> ci_auc(controls=[1, 2, 3], cases=[0, 2, -1], quiet=True)
    95% CI: 0.4561-1 (DeLong)
    """
    validate_choice("method", method, ["delong"])
    return cast(CiAuc, _set_conf_level(resolve_curve(roc, args, options), conf_level).ci)


def coords(
    roc: Roc | Auc,
    x: VectorLike | str | None = None,
    input: str = "threshold",
    ret: Sequence[str] = AXES,
    ignore_partial_auc: bool = False,
    *,
    best_method: str = "youden",
    best_weights: VectorLike = (1, 0.5),
    transpose: bool = False,
) -> pd.DataFrame:
    """Return the coordinates of points on an ROC curve, like pROC's coords.

    Parameters
    ----------
    roc : Roc or Auc
        The curve.
    x : vector or {"all", "local maximas", "best"}, default "all"
        The values of `input`, or a selection of thresholds.
    input : {"threshold", "specificity", "sensitivity"}, default "threshold"
        The coordinate that `x` gives. An interpolated point has no threshold.
    ret : str or sequence of str
        The columns, such as "accuracy", "tp", "ppv", "npv" and "youden", or "all".
    ignore_partial_auc : bool, default False
        Whether to select thresholds outside the bounds of the curve's partial area too.
    best_method : {"youden", "closest.topleft"}, default "youden"
        The criterion for "best".
    best_weights : pair of float, default (1, 0.5)
        The cost of a false negative relative to a false positive, and the prevalence.
    transpose : bool, default False
        Must be false; pROC has deprecated it.

    Returns
    -------
    DataFrame
        One row per point. Several thresholds can be the best.

    Examples
    --------
    >>> from pyrstats import coords, roc
    >>> coords(roc([0, 0, 1, 0, 1], [1, 2, 3, 4, 5], quiet=True), "best")
      threshold specificity sensitivity
    0       2.5   0.6666667           1
    """
    ignore_partial_auc = validate_bool("ignore_partial_auc", ignore_partial_auc)
    if validate_bool("transpose", transpose):
        raise ValueError("transpose=True is not supported; use .T on the result")
    if not isinstance(roc, Roc | Auc):
        raise TypeError(f"roc must be the result of roc() or auc(); got {type(roc).__name__}")
    curve, weight = resolve_curve(roc, (), {}), compute_specificity_weight(best_weights)
    axis = validate_choice("input", input, AXES)
    selection = "all" if x is None else x
    points = select_points(curve, selection, axis, best_method, weight, ignore_partial_auc)
    return make_labeled_frame(compute_coordinates(curve, points, weight, ret))


def plot_roc(x: CurveLike, *args: Any, **options: Any) -> Axes:
    """Draw an ROC curve, like pROC's plot.roc.

    Parameters
    ----------
    x : Roc, vector or str
        A curve, or the first argument of `roc`.
    *args
        Further arguments of `roc`.
    **options
        Further arguments of `roc`; R's graphical arguments, such as `col` and `main`; `ax`; and
        pROC's `add`, `legacy_axes`, `identity` (with `_col`, `_lty`, `_lwd`), `print_thres` (with
        `_col`, `_pattern`, `_best_method`, `_best_weights`), `print_auc` (with `_pattern`, `_x`,
        `_y`, `_col`), and `grid`, `auc_polygon` and `max_auc_polygon` (each with `_col`).

    Returns
    -------
    Axes
        The plot.

    Examples
    --------
    >>> from pyrstats import plot_roc
    >>> plot_roc([0, 0, 1, 1], [1, 3, 2, 4], print_auc=True, quiet=True).texts[0].get_text()
    'AUC: 0.750'
    """
    curve_options = {name: options.pop(name) for name in options.keys() & _ROC_PARAMETERS}
    return resolve_curve(x, args, curve_options).plot(**options)
