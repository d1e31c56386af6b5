"""Aggregate the metrics of all resamples, and select the best candidate."""

import math

import numpy as np

from pycaret_port.fitting import grids
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.grids import Grid, TuningFrame
from pycaret_port.fitting.scoring import selection
from pycaret_port.fitting.scoring.measures import Metrics
from pyrstats.validation import validate_integer

# The probability that a row is in a bootstrap sample (Efron, 1983).
_INCLUSION_PROBABILITY = 1 - math.exp(-1)


@np.errstate(all="ignore")
def average_metrics(resample_metrics: Metrics) -> Metrics:
    """Return the means and standard deviations of resamples x candidates, skipping NaN."""
    means, deviations = {}, {}
    for name, values in resample_metrics.items():
        is_present = ~np.isnan(values)
        present_count = is_present.sum(axis=0)
        # Summed in long doubles as in R, so that equal accuracies tie in any order.
        total = np.where(is_present, values, 0).sum(axis=0, dtype=np.longdouble)
        means[name] = (total / present_count).astype(float)
        squares = np.square(np.where(is_present, values - means[name], 0)).sum(axis=0)
        deviations[f"{name}SD"] = np.where(
            present_count > 1, np.sqrt(squares / (present_count - 1)), np.nan
        )
    return means | deviations


def apply_632_rule(results: Metrics, apparent: Metrics) -> Metrics:
    """Return the .632 estimate: a weighted mean of `results` and the training-set metrics."""
    weight = _INCLUSION_PROBABILITY
    estimates = {name: weight * results[name] + (1 - weight) * apparent[name] for name in apparent}
    return results | estimates | {f"{name}Apparent": values for name, values in apparent.items()}


def select_candidate(
    table: Grid,
    order: np.ndarray,
    control: TrainControl,
    metric: str,
    maximize: bool,
    resample_count: int,
) -> int:
    """Apply the selection rule to the rows of `table`, sorted by `order`."""
    rule, sorted_table = control.selectionFunction, grids.take_candidates(table, order)
    if len(order) == 1:
        return 0
    if callable(rule):
        index = rule(TuningFrame(sorted_table), metric, maximize)
        name = "the position from selectionFunction"
        return int(order[validate_integer(name, index, minimum=0, maximum=len(order) - 1)])
    rule_arguments = {"num": resample_count} if rule == "oneSE" else {}
    select = selection.SELECTION_RULES[rule]
    return int(order[select(sorted_table, metric, maximize=maximize, **rule_arguments)])
