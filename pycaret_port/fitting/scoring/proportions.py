"""Statistics of a square table of counts, with predicted classes in the rows."""

import numpy as np
lazy from scipy.special import betainc, betaincinv, chdtrc

from pycaret_port.fitting.scoring.measures import compute_agreement_metrics


def compute_overall_statistics(counts: np.ndarray) -> dict[str, float]:
    """Return accuracy with its Clopper and Pearson (1934) interval, kappa and p-values."""
    correct_count, total = int(np.trace(counts)), int(counts.sum())
    error_count, majority_fraction = total - correct_count, counts.sum(axis=0).max() / total
    agreement = compute_agreement_metrics(counts[None])
    p_value = betainc(correct_count, error_count + 1, majority_fraction) if correct_count else 1
    statistics = {name: values[0] for name, values in agreement.items()} | {
        "AccuracyLower": betaincinv(correct_count, error_count + 1, 0.025) if correct_count else 0,
        "AccuracyUpper": betaincinv(correct_count + 1, error_count, 0.975) if error_count else 1,
        "AccuracyNull": majority_fraction,
        "AccuracyPValue": p_value,
        "McnemarPValue": _compute_symmetry_p_value(counts),
    }
    return {name: float(value) for name, value in statistics.items()}


@np.errstate(all="ignore")
def _compute_symmetry_p_value(counts: np.ndarray) -> float:
    """Apply McNemar's test (1947) with continuity correction, or Bowker's (1948) for 3+ classes."""
    pairs = np.triu_indices(len(counts), 1)
    differences, sums = np.abs(counts - counts.T)[pairs], (counts + counts.T)[pairs]
    if len(counts) == 2 and differences[0]:
        differences = differences - 1
    return float(chdtrc(len(differences), (np.square(differences, dtype=float) / sums).sum()))


@np.errstate(all="ignore")
def compute_class_statistics(
    counts: np.ndarray, prevalence: np.ndarray | None
) -> dict[str, np.ndarray]:
    """Return the one-versus-rest statistics of each class."""
    true_positives, total = np.diagonal(counts), counts.sum()
    predicted, observed = counts.sum(axis=1), counts.sum(axis=0)
    class_fraction = observed / total if prevalence is None else prevalence
    sensitivity, precision = true_positives / observed, true_positives / predicted
    specificity = (total - observed - predicted + true_positives) / (total - observed)
    tp_fraction = sensitivity * class_fraction
    tn_fraction = specificity * (1 - class_fraction)
    return {
        "Sensitivity": sensitivity,
        "Specificity": specificity,
        "Pos Pred Value": tp_fraction / (tp_fraction + (1 - specificity) * (1 - class_fraction)),
        "Neg Pred Value": tn_fraction / (tn_fraction + (1 - sensitivity) * class_fraction),
        "Precision": precision,
        "Recall": sensitivity,
        "F1": 2 * precision * sensitivity / (precision + sensitivity),
        "Prevalence": class_fraction,
        "Detection Rate": true_positives / total,
        "Detection Prevalence": predicted / total,
        "Balanced Accuracy": (sensitivity + specificity) / 2,
    }
