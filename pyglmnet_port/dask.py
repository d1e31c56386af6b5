"""Least-squares `glmnet` and `cv_glmnet` on Dask data."""

import dataclasses
from typing import Any, NamedTuple

import numpy as np

from pyglmnet_port.cross_validation import (
    Folds,
    FoldScore,
    LossStatistics,
    ScoringArguments,
    ScoringOptions,
    compute_squared_errors,
)
from pyglmnet_port.fitting.arguments import Inputs, read_inputs
from pyglmnet_port.fitting.families import FAMILIES
from pyglmnet_port.fitting.options import GlmnetArguments
from pyglmnet_port.fitting.solutions import Path
from pyrstats.cross_validation.folds import FoldArguments
from pyrstats.dask import DaskDataset, Reduction, make_rows_required_error
from pyrstats.linalg import Moments

_SUPPORTED_FAMILIES = [name for name, family in FAMILIES.items() if family.is_least_squares]


class _MatrixShape(NamedTuple):
    """A placeholder for the matrix x, of which only the dimensions are known."""

    shape: tuple[int, int]
    size: int


def reduce_inputs(
    dataset: DaskDataset, arguments: GlmnetArguments, folds: FoldArguments | None = None
) -> tuple[Inputs, Reduction]:
    """Return the validated inputs, and the reduction that replaces their rows."""
    if callable(arguments["exclude"]):
        raise make_rows_required_error("a function as exclude=", "pass the columns to exclude")
    if dataset.sample_arguments.sparse:
        raise ValueError("sparse=True does not apply to Dask data, whose blocks are dense")
    family = arguments["family"]
    if not isinstance(family, str) or family not in _SUPPORTED_FAMILIES:
        description = f"family={family!r}" if isinstance(family, str) else "a family object"
        names = " and ".join(f'"{name}"' for name in _SUPPORTED_FAMILIES)
        raise make_rows_required_error(description, f"only family={names} can be fitted from those")
    inputs = read_inputs(dataset.sample_arguments, arguments)
    design = inputs.data.design
    reduction = folds.reduce_dataset(dataset, design) if folds else dataset.reduce(design)
    n, p = reduction.total.moments.row_count, len(inputs.problem.names)
    problem = dataclasses.replace(inputs.problem, x=_MatrixShape((n, p), n * p))
    problem.validate_moments(reduction.total.moments)
    inputs = dataclasses.replace(inputs, problem=problem, omitted_count=reduction.omitted_count)
    return inputs, reduction


def reduce_folds(
    dataset: DaskDataset,
    arguments: GlmnetArguments,
    folds: FoldArguments,
    scoring: ScoringArguments,
) -> tuple[Inputs, Folds, np.ndarray]:
    """Return the inputs, the folds and the fold labels for the `arguments` of `cv_glmnet`."""
    if FAMILIES["gaussian"].validate_measure(scoring.type_measure) not in ("mse", "deviance"):
        raise make_rows_required_error(f"type_measure={scoring.type_measure!r}", 'use "mse"')
    if scoring.keep or not scoring.grouped:
        argument = "keep=True" if scoring.keep else "grouped=False"
        raise make_rows_required_error(argument, "omit this argument")
    inputs, reduction = reduce_inputs(dataset, arguments, folds)
    return inputs, _ReducedFolds(inputs, reduction), np.array(reduction.labels)


class _CancellationError(Exception):
    """The errors of a fold are too small relative to its moments to be computed from them."""


class _ReducedFolds(Folds):
    """Folds that are scored from the statistics of a Dask reduction."""

    def __init__(self, inputs: Inputs, reduction: Reduction) -> None:
        self.problem, self.count = inputs.problem, len(reduction.folds)
        self.fold_moments = [statistics.moments for statistics in reduction.folds]
        self.full_data = reduction.total.moments
        self.reduction = reduction
        self.factors: list[np.ndarray | None] = [None] * self.count

    def __getstate__(self) -> dict[str, Any]:
        """Omit the Dask reduction, since a task on a joblib backend needs only the moments."""
        return {name: value for name, value in vars(self).items() if name != "reduction"}

    def compute_scores(self, inputs: Inputs, scoring: ScoringOptions) -> list[FoldScore]:
        if not scoring.grouped:
            raise make_rows_required_error("scoring folds of under 3 rows", "use fewer folds")
        try:
            return super().compute_scores(inputs, scoring)
        except _CancellationError:
            self.factors = [
                statistics.factor for statistics in self.reduction.compute_exact_folds()
            ]
            return super().compute_scores(inputs, scoring)

    def score_moments(
        self, fold: int, path: Path, indices: np.ndarray, held_out: Moments, center: Moments | None
    ) -> LossStatistics:
        statistics = compute_squared_errors(path, indices, held_out, center, self.factors[fold])
        if statistics is None:
            raise _CancellationError
        return statistics
