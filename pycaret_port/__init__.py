"""R's caret: tune the models of pyrstats on R's own resamples."""

from pycaret_port.api.confusion import confusionMatrix
from pycaret_port.api.control import trainControl
from pycaret_port.api.grids import expand_grid
from pycaret_port.api.importance import varImp
from pycaret_port.api.metrics import (
    MAE,
    RMSE,
    defaultSummary,
    mnLogLoss,
    postResample,
    twoClassSummary,
)

# Not in __all__: a star import would hide the R2 of pypls.
from pycaret_port.api.metrics import R2 as R2
from pycaret_port.api.preprocessing import preProcess
from pycaret_port.api.splits import (
    createDataPartition,
    createFolds,
    createMultiFolds,
    createResample,
    createTimeSlices,
    groupKFold,
)
from pycaret_port.api.train import getTrainPerf, train
from pycaret_port.fitting.control import TrainControl
from pycaret_port.fitting.scoring.selection import best, oneSE, tolerance
from pycaret_port.results.confusion import ConfusionMatrix, ResampledConfusion
from pycaret_port.results.importance import VarImp
from pycaret_port.results.preprocessing import PreProcess
from pycaret_port.results.train import Train
from pyrstats.generics import coef, fitted, glance, plot, predict, residuals, summary, tidy

__all__ = [
    "MAE",
    "RMSE",
    "ConfusionMatrix",
    "PreProcess",
    "ResampledConfusion",
    "Train",
    "TrainControl",
    "VarImp",
    "best",
    "coef",
    "confusionMatrix",
    "createDataPartition",
    "createFolds",
    "createMultiFolds",
    "createResample",
    "createTimeSlices",
    "defaultSummary",
    "expand_grid",
    "fitted",
    "getTrainPerf",
    "glance",
    "groupKFold",
    "mnLogLoss",
    "oneSE",
    "plot",
    "postResample",
    "preProcess",
    "predict",
    "residuals",
    "summary",
    "tidy",
    "tolerance",
    "train",
    "trainControl",
    "twoClassSummary",
    "varImp",
]
