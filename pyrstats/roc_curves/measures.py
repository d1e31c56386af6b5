"""ROCR's performance measures, for one run of a classifier."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from pyrstats.roc_curves.counts import (
    accumulate_totals,
    encode_classes,
    integrate_curve,
    sum_by_score,
)
from pyrstats.validation import validate_integer, validate_number

type Curve = tuple[np.ndarray | None, np.ndarray]


class Run:
    """The confusion counts of `scores` at each cutoff, in descending order from infinity."""

    def __init__(self, scores: np.ndarray, is_positive: np.ndarray, levels: list[Any]) -> None:
        self.scores, self.is_positive, self.levels = scores, is_positive, levels
        distinct_scores, totals = sum_by_score(scores, encode_classes(is_positive))
        self.cutoffs = np.append(np.inf, distinct_scores[::-1])
        self.fp, self.tp = accumulate_totals(totals)
        self.n_neg, self.n_pos, self.row_count = self.fp[-1], self.tp[-1], len(scores)
        self.tn, self.fn = self.n_neg - self.fp, self.n_pos - self.tp
        self.n_pos_pred, self.n_neg_pred = self.tp + self.fp, self.tn + self.fn

    @cached_property
    def hull(self) -> tuple[np.ndarray, np.ndarray]:
        """The false and true positive rates at the vertices of the ROC curve's convex hull."""
        is_corner = (np.diff(self.tp, prepend=-1) > 0) & (np.diff(self.fp, append=np.inf) > 0)
        is_corner[[0, -1]] = True
        vertices: list[tuple[float, float]] = []
        for x, y in zip(self.fp[is_corner].tolist(), self.tp[is_corner].tolist(), strict=True):
            while len(vertices) > 1:
                (x0, y0), (x1, y1) = vertices[-2:]
                if (x1 - x0) * (y - y0) < (y1 - y0) * (x - x0):
                    break
                vertices.pop()
            vertices.append((x, y))
        fp, tp = np.transpose(vertices)
        return fp / self.n_neg, tp / self.n_pos


@dataclass(frozen=True)
class Measure:
    """`compute(run, **options)` returns one value per cutoff, or a `Curve` if `x_name` is set."""

    name: str
    compute: Callable[..., Any]
    x_name: str | None = None
    option_names: tuple[str, ...] = ()


def _compute_phi(run: Run) -> np.ndarray:
    margins = run.n_pos * run.n_neg * run.n_pos_pred * run.n_neg_pred
    return (run.tp * run.tn - run.fp * run.fn) / np.sqrt(margins)


def _compute_mutual_information(run: Run) -> np.ndarray:
    def compute_entropy(*counts: Any) -> np.ndarray:
        fractions = np.array(counts) / run.row_count
        return -(fractions * np.log2(np.where(fractions > 0, fractions, 1))).sum(axis=0)

    marginal = compute_entropy(run.n_pos, run.n_neg) + compute_entropy(
        run.n_pos_pred, run.n_neg_pred
    )
    information = marginal - compute_entropy(run.tp, run.fp, run.tn, run.fn)
    return np.where(run.n_pos_pred * run.n_neg_pred > 0, information, np.nan)


def _compute_f_measure(run: Run, alpha: float = 0.5) -> np.ndarray:
    alpha = validate_number("alpha", alpha, minimum=0, maximum=1)
    return 1 / (alpha * (run.n_pos_pred / run.tp) + (1 - alpha) * (run.n_pos / run.tp))


def _compute_cost(run: Run, cost_fp: float = 1, cost_fn: float = 1) -> np.ndarray:
    cost_fp, cost_fn = validate_number("cost_fp", cost_fp), validate_number("cost_fn", cost_fn)
    return (cost_fp * run.fp + cost_fn * run.fn) / run.row_count


def _compute_auc(run: Run, fpr_stop: float = 1) -> Curve:
    stop = validate_number("fpr_stop", fpr_stop, minimum=0, maximum=1)
    return None, np.array([integrate_curve(run.fp / run.n_neg, run.tp / run.n_pos, 0, stop)])


def _compute_aucpr(run: Run) -> Curve:
    """Integrate the highest precision at each recall, as ROCR does.

    A step of over 2 true positives is interpolated as in Davis and Goadrich (2006).
    """
    vertices, indices = np.unique(run.tp, return_index=True)
    tp = np.arange(run.n_pos + 1)
    tp = np.delete(tp, vertices[:-1][np.diff(vertices) == 2].astype(np.intp) + 1)
    precisions = tp / (tp + np.interp(tp, vertices, run.fp[indices]))
    precisions[0] = 1
    return None, np.array([np.trapezoid(precisions, tp / run.n_pos)])


def _compute_break_even(run: Run) -> Curve:
    """Return the cutoffs at which precision equals recall, interpolating if there is none."""
    cutoffs, recalls = run.cutoffs[1:], run.tp[1:] / run.n_pos
    differences = run.tp[1:] / run.n_pos_pred[1:] - recalls
    if (is_equal := differences == 0).any():
        return cutoffs[is_equal], recalls[is_equal]
    index = int((differences < 0).argmax())
    if index == 0:
        raise ValueError("measure 'prbe' is undefined: recall exceeds precision at every cutoff")
    pair = [index, index - 1]
    x, y = (np.interp([0], differences[pair], values[pair]) for values in (cutoffs, recalls))
    return x, y


def _require_probabilities(run: Run, measure: str) -> None:
    lower, upper = run.cutoffs[-1], run.cutoffs[1]
    if lower < 0 or upper > 1:
        raise ValueError(
            f"measure {measure!r} requires predictions from 0 to 1; got {lower:g} to {upper:g}"
        )


def _compute_calibration(run: Run, window_size: int = 100) -> Curve:
    _require_probabilities(run, "cal")
    size = validate_integer("window_size", window_size, minimum=1, maximum=run.row_count)
    order = run.scores.argsort(kind="stable")[::-1]
    scores, starts = run.scores[order], np.arange(run.row_count - size + 1)
    errors = np.append(0, (scores - run.is_positive[order]).cumsum())
    medians = (scores[starts + (size - 1) // 2] + scores[starts + size // 2]) / 2
    return medians, np.abs(errors[size:] - errors[:-size]) / size


def _compute_cross_entropy(run: Run) -> Curve:
    _require_probabilities(run, "mxe")
    return None, -np.log(np.where(run.is_positive, run.scores, 1 - run.scores)).mean(keepdims=True)


def _compute_rmse(run: Run) -> Curve:
    try:
        negative, positive = map(float, run.levels)
    except ValueError:
        raise ValueError(f"'rmse' and 'sar' require numeric labels; got {run.levels}") from None
    errors = run.scores - np.where(run.is_positive, positive, negative)
    return None, np.sqrt(np.square(errors).mean(keepdims=True))


def _compute_sar(run: Run) -> np.ndarray:
    accuracy = (run.tp + run.tn) / run.row_count
    return (accuracy + _compute_auc(run)[1] + 1 - _compute_rmse(run)[1]) / 3


def _compute_expected_cost(run: Run) -> Curve:
    """Return the lower envelope of the cost lines (Drummond and Holte 2000)."""
    fpr, tpr = run.hull
    x = np.diff(fpr) / (np.diff(fpr) + np.diff(tpr))
    y = (1 - tpr[1:]) * x + fpr[1:] * (1 - x)
    is_interior = (x > 0) & (x < 1)
    return np.r_[0, x[is_interior], 1], np.r_[0, y[is_interior], 0]


MEASURES = {
    "cutoff": Measure("Cutoff", lambda run: run.cutoffs),
    "acc": Measure("Accuracy", lambda run: (run.tp + run.tn) / run.row_count),
    "err": Measure("Error Rate", lambda run: (run.fp + run.fn) / run.row_count),
    "fpr": Measure("False positive rate", lambda run: run.fp / run.n_neg),
    "tpr": Measure("True positive rate", lambda run: run.tp / run.n_pos),
    "fnr": Measure("False negative rate", lambda run: run.fn / run.n_pos),
    "tnr": Measure("True negative rate", lambda run: run.tn / run.n_neg),
    "ppv": Measure("Positive predictive value", lambda run: run.tp / run.n_pos_pred),
    "npv": Measure("Negative predictive value", lambda run: run.tn / run.n_neg_pred),
    "pcfall": Measure("Prediction-conditioned fallout", lambda run: run.fp / run.n_pos_pred),
    "pcmiss": Measure("Prediction-conditioned miss", lambda run: run.fn / run.n_neg_pred),
    "rpp": Measure("Rate of positive predictions", lambda run: run.n_pos_pred / run.row_count),
    "rnp": Measure("Rate of negative predictions", lambda run: run.n_neg_pred / run.row_count),
    "phi": Measure("Phi correlation coefficient", _compute_phi),
    "mi": Measure("Mutual information", _compute_mutual_information),
    "chisq": Measure(
        "Chi-square test statistic", lambda run: run.row_count * _compute_phi(run) ** 2
    ),
    "odds": Measure("Odds ratio", lambda run: run.tp * run.tn / (run.fn * run.fp)),
    "lift": Measure("Lift value", lambda run: run.tp / run.n_pos * run.row_count / run.n_pos_pred),
    "f": Measure("Precision-Recall F measure", _compute_f_measure, None, ("alpha",)),
    "sar": Measure("SAR", _compute_sar),
    "cost": Measure("Explicit cost", _compute_cost, None, ("cost_fp", "cost_fn")),
    "auc": Measure("Area under the ROC curve", _compute_auc, "None", ("fpr_stop",)),
    "aucpr": Measure("Area under the Precision/Recall curve", _compute_aucpr, "None"),
    "prbe": Measure("Precision/recall break-even point", _compute_break_even, "None"),
    "rch": Measure("ROC convex hull", lambda run: run.hull, "None"),
    "cal": Measure("Calibration error", _compute_calibration, "Cutoff", ("window_size",)),
    "mxe": Measure("Mean cross-entropy", _compute_cross_entropy, "None"),
    "rmse": Measure("Root-mean-square error", _compute_rmse, "None"),
    "ecost": Measure("Expected cost", _compute_expected_cost, "None"),
}
MEASURES |= {
    alias: Measure(name, MEASURES[measure].compute)
    for alias, measure, name in [
        ("fall", "fpr", "Fallout"),
        ("rec", "tpr", "Recall"),
        ("sens", "tpr", "Sensitivity"),
        ("miss", "fnr", "Miss"),
        ("spec", "tnr", "Specificity"),
        ("prec", "ppv", "Precision"),
        ("mat", "phi", "Matthews correlation coefficient"),
    ]
}
