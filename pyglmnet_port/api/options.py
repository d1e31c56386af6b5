"""The types of the keyword arguments that the API functions forward."""

from collections.abc import Mapping
from typing import Any, TypedDict

from pyglmnet_port.fitting.control import Control
from pyglmnet_port.fitting.options import PathOptions
from pyglmnet_port.results.points import Lambdas
from pyglmnet_port.results.refitting import ModelFrameOptions, UnweightedRefitData
from pyrstats.typing import MatrixLike, RowValues, VectorLike


class GlmnetOptions(PathOptions, ModelFrameOptions, total=False):
    """The arguments of `glmnet` that no function built on it has in its own signature."""


class CvOptions(GlmnetOptions, total=False):
    """The arguments that `cv_glmnet` forwards to `glmnet`."""

    maxp: int | None
    path: bool


class _SharedOptions(TypedDict, total=False):
    """Arguments that `cv_glmnet` has in its signature and the other functions forward."""

    weights: RowValues | None
    offset: RowValues | None
    trace_it: bool | None
    control: Mapping[str, Any] | Control | None
    n_jobs: int | None


class BigGlmOptions(GlmnetOptions, _SharedOptions, total=False):
    """The arguments that `bigGlm` forwards to `glmnet`."""

    alpha: float


class CvaOptions(CvOptions, _SharedOptions, total=False):
    """The arguments of `cv_glmnet` that `cva_glmnet` accepts as keywords."""

    lambda_: VectorLike | None
    type_measure: str
    alignment: str
    grouped: bool
    keep: bool
    gamma: VectorLike | None
    relax: bool


class UnweightedAssessmentOptions(UnweightedRefitData, total=False):
    """The arguments of `predict` that `assess_glmnet` forwards."""

    x: MatrixLike | None
    s: Lambdas | None
    gamma: float | str | None
    newoffset: RowValues | None
    exact: bool


class AssessmentOptions(UnweightedAssessmentOptions, total=False):
    """The arguments of `predict` that `confusion_glmnet` and `roc_glmnet` forward."""

    weights: RowValues | None
