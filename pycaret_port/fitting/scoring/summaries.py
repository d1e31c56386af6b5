"""caret's built-in summary functions, computed on arrays for all candidates."""

import numpy as np

from pycaret_port.fitting.scoring import measures
from pycaret_port.fitting.scoring.measures import Metrics


def compute_summary(
    name: str,
    predicted: np.ndarray,
    observed: np.ndarray,
    probabilities: np.ndarray | None,
    class_count: int,
) -> Metrics:
    """Apply the summary function `name`. `class_count` is 0 for a numeric outcome."""
    if not class_count:
        return measures.compute_regression_metrics(predicted, observed)
    if name == "mnLogLoss" and probabilities is not None:
        return {"logLoss": measures.compute_log_loss(probabilities, observed)}
    counts = measures.count_confusion(predicted, observed, class_count)
    if name == "defaultSummary" or probabilities is None:
        return measures.compute_agreement_metrics(counts)
    return measures.compute_two_class_metrics(counts, probabilities[:, :, 0], observed)


def check_summary(name: str, class_count: int) -> None:
    if name == "twoClassSummary" and class_count != 2:
        description = f"has {class_count}" if class_count else "is numeric"
        raise ValueError(f"twoClassSummary needs 2 classes, but the outcome {description}")
    if name == "mnLogLoss" and not class_count:
        raise ValueError("mnLogLoss needs an outcome with classes, but the outcome is numeric")
