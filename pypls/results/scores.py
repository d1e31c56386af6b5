"""Scores of fitted rows, of new rows and of held-out segments."""

from typing import cast

import numpy as np
import pandas as pd

from pypls.results.base import MvrBase, NewPredictors
from pypls.results.component_tables import make_scores_table
from pypls.solver.batches import build_copied_batch
from pypls.solver.full_fit import Components, fit_full_model
from pyrstats.runtime import cost_model, map_tasks, thread_budget
from pyrstats.validation import is_dask, validate_choice


def estimate_scores(
    fit: MvrBase, estimate: str | None, newdata: NewPredictors | None
) -> pd.DataFrame:
    """Return the "train", "CV" or "test" scores of `fit`."""
    default = "train" if newdata is None else "test"
    estimate = validate_choice("estimate", estimate or default, ("train", "CV", "test"))
    if (estimate == "test") != (newdata is not None):
        raise ValueError(f'pass newdata if and only if estimate="test"; got estimate={estimate!r}')
    if newdata is not None:
        return _compute_test_scores(fit, newdata)
    return _compute_held_out_scores(fit) if estimate == "CV" else fit.scores


def _compute_test_scores(fit: MvrBase, newdata: NewPredictors) -> pd.DataFrame:
    if is_dask(newdata):
        return cast(pd.DataFrame, fit.predict(newdata, type="scores"))
    encoded, components = fit.encode_new_data(newdata), fit.components
    scaled_x = _center_and_scale(components, encoded.x)
    with thread_budget():
        values = scaled_x @ components.projection
    explained = np.nansum(values**2, axis=0) * (components.loadings**2).sum(axis=0)
    total = np.nansum((scaled_x**2).sum(axis=1))
    return make_scores_table(values, encoded.rows.index, 100 * explained / (total or 1.0))


def _compute_held_out_scores(fit: MvrBase) -> pd.DataFrame:
    """Score each segment by the fit without it. Arbitrary signs follow those of the full fit."""
    if fit.validation is None:
        raise ValueError('estimate="CV" needs a fit with validation="CV" or "LOO"')
    training, segments = fit.get_training_data("scores"), fit.validation.segments
    sample, full_scores = training.to_sample('estimate="CV"'), fit.score_matrix
    options = fit.build_refit_options(fit.ncomp)
    has_arbitrary_signs = options.is_pcr or sample.y.shape[1] > 1
    x = sample.x - sample.x.mean(axis=0) * fit.center
    x = fit.components.divide_by_scale(x.T).T if options.scale else x

    def score_segment(segment: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the scores of `segment`, and the sum of squares that each component explains."""
        training_mask = np.ones(len(x), bool)
        training_mask[segment] = False
        components = fit_full_model(
            build_copied_batch(sample, options, training_mask[None]), options
        )
        all_scores = _center_and_scale(components, sample.x) @ components.projection
        scores, loadings = all_scores[segment], components.loadings
        gram = (scores.T @ scores) * (loadings.T @ loadings)
        cross_terms = np.vecdot((x[segment] @ loadings).T, scores.T) - np.triu(gram).sum(axis=0)
        is_flipped = has_arbitrary_signs & (np.vecdot(all_scores.T, full_scores.T) < 0)
        return np.where(is_flipped, -scores, scores), 2 * cross_terms + gram.diagonal()

    with thread_budget():
        seconds = cost_model.estimate_passes(sample.x.size, len(segments) * fit.ncomp)
        results = map_tasks(score_segment, segments, seconds=seconds, label="cross-validating")
    segment_scores, explained = zip(*results, strict=True)
    row_order = np.argsort(np.concatenate(segments))
    values, rows = fit.restore_omitted_rows(np.concatenate(segment_scores)[row_order])
    percentages = 100 * np.sum(explained, axis=0) / (fit.Xtotvar or 1.0)
    return make_scores_table(values, rows.index, percentages)


def _center_and_scale(components: Components, x: np.ndarray) -> np.ndarray:
    return components.divide_by_scale((x - components.x_means).T).T
