"""`mvr`, `pcr` and `plsr` on Dask data."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pypls.cross_validation.segments import Segments
from pypls.fitting.validation import resolve_ncomp
from pypls.results.construction import ModelSpec, fit_moments
from pypls.results.mvr import Mvr
from pypls.results.training import TrainingData
from pypls.solver.batches import EPSILON
from pypls.solver.tall import SegmentMoments
from pyrstats.dask import DaskDataset, Reduction, attach_dataset
from pyrstats.formula import ModelData
from pyrstats.linalg import Moments, svd_starts_with_qr


def fit_dataset(
    dataset: DaskDataset,
    spec: ModelSpec,
    ncomp: int | None,
    divisors: np.ndarray | None,
    make_segments: Callable[[int], Segments | None] | None,
) -> Mvr:
    """Fit `dataset`. `make_segments(n)` partitions its rows; None skips cross-validation."""
    segment_type = ""

    def draw_segment_codes(n: int) -> np.ndarray:
        nonlocal segment_type
        segments = make_segments and make_segments(n)
        assert isinstance(segments, Segments)
        segment_type, codes = segments.type, np.empty(n, np.min_scalar_type(len(segments)))
        for code, rows in enumerate(segments):
            codes[rows] = code
        return codes

    reduction = dataset.reduce(spec.design, draw=draw_segment_codes if make_segments else None)
    n, p = reduction.total.moments.row_count, len(spec.names.predictors)
    max_length = max(fold.moments.row_count for fold in reduction.folds) if make_segments else 0
    options = replace(spec.options, ncomp=resolve_ncomp(ncomp, n, p, max_length))
    scales = np.ones(len(reduction.total.moments.cross_products))
    scales[:p] = 1.0 if divisors is None else divisors
    first_rows = reduction.head / scales[:p] if svd_starts_with_qr(n, p) else None
    moments = _scale_moments(reduction, scales, p)
    fit = fit_moments(replace(spec, options=options), moments, segment_type, first_rows)
    fit = replace(fit, rows_omitted=reduction.omitted_count)
    if divisors is not None:
        means = fit.components.x_means * divisors
        fit = replace(fit, components=replace(fit.components, x_means=means, scale=divisors))
    return attach_dataset(fit, dataset, spec.design, _attach_rows)


def _scale_moments(reduction: Reduction, scales: np.ndarray, p: int) -> SegmentMoments:
    """Return the moments of the columns of [x y] divided by `scales`."""
    origin, by_segment = reduction.total.moments.origin, []
    for moments in (fold.moments for fold in reduction.folds):
        # Use one origin: dividing different origins would round away their small differences.
        offset = ((moments.origin - origin) + moments.offset) / scales
        products = moments.cross_products / np.outer(scales, scales)
        by_segment.append(
            Moments(moments.row_count, moments.total_weight, origin / scales, offset, products)
        )

    def compute_segment_factor(j: int) -> np.ndarray:
        return np.asarray(reduction.compute_exact_folds()[j].factor) / scales

    return SegmentMoments(by_segment, compute_segment_factor, EPSILON * np.abs(origin / scales)[:p])


def _attach_rows(fit: Mvr, data: ModelData) -> Mvr:
    y = data.response.values.reshape(len(data.x), -1)
    scores = fit.compute_scores(data.x, list(range(fit.ncomp)))
    origins = fit.components.x_means, fit.components.y_means
    training = TrainingData(None, y, *origins, None, data.rows, data.omitted, scores)
    return replace(fit, training=training)
