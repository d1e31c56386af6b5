"""The relaxed lasso: refit each active set without a penalty.

Hastie, Tibshirani and Tibshirani (2020), Statistical Science 35(4).
"""

import dataclasses

import numpy as np

from pyglmnet_port.fitting.families import get_family
from pyglmnet_port.fitting.options import Settings
from pyglmnet_port.fitting.problem import TrainingData
from pyglmnet_port.fitting.solutions import Path
from pyrstats.runtime import parallel_map

_MIN_RESIDUAL_DF = 3


def fit_with_refits(training: TrainingData, settings: Settings, p: int, seconds: float) -> Path:
    """Fit the path, and its refits if `settings.relax`. `seconds` estimates the path's run time."""
    path = get_family(settings.family).fit_path(training, settings, p)
    return relax_path(path, training, settings, p, seconds) if settings.relax else path


def relax_path(
    path: Path, training: TrainingData, settings: Settings, p: int, seconds: float
) -> Path:
    """Return `path` with a refit for each distinct active set of at most `maxp` columns."""
    maxp = training.row_count - _MIN_RESIDUAL_DF if settings.maxp is None else settings.maxp
    nonzero = path.nonzero
    points = np.flatnonzero(nonzero.sum(axis=1) <= maxp)
    if len(points) == 0:
        raise ValueError(f"every model has more than maxp={maxp} coefficients, so none is refitted")
    first_points: dict[bytes, int] = {}
    sources = [
        first_points.setdefault(nonzero[point].tobytes(), point) for point in points.tolist()
    ]

    def refit_point(point: int) -> Path:
        active_set = path.columns[nonzero[point]]
        refit_settings = _build_refit_settings(settings, active_set, p, path.lambdas)
        try:
            return get_family(settings.family).fit_path(training, refit_settings, p)
        except ValueError as error:
            raise ValueError(
                f"the relaxed refit of {len(active_set)} columns failed ({error}); "
                "try path=True or a smaller maxp"
            ) from error

    unique_points = list(first_points.values())
    paths = parallel_map(refit_point, unique_points, seconds=seconds)
    refits = dict(zip(unique_points, paths, strict=True))
    result = path.take(points)
    for index, source in enumerate(sources):
        refit = refits[source]
        result.intercepts[index] = refit.intercepts[-1]
        result.dev_ratio[index] = refit.dev_ratio[-1]
        result.coefficients[index] = 0.0
        columns = path.columns.searchsorted(refit.columns)
        result.coefficients[index][:, columns] = refit.coefficients[-1]
    messages = [f"in a relaxed refit, {message}" for refit in paths for message in refit.warnings]
    cox_refit = path.cox_refit or any(refit.cox_refit for refit in paths)
    warnings = (*path.warnings, *messages[:1])
    return dataclasses.replace(path, relaxed=result, warnings=warnings, cox_refit=cox_refit)


def _build_refit_settings(
    settings: Settings, active_set: np.ndarray, p: int, lambdas: np.ndarray
) -> Settings:
    is_excluded = np.ones(p, bool)
    is_excluded[active_set] = False
    control = dataclasses.replace(settings.control, trace_it=False)
    return dataclasses.replace(
        settings,
        lambda_=np.append(lambdas, 0.0) if settings.path else np.zeros(1),
        exclude=is_excluded,
        control=control,
    )
