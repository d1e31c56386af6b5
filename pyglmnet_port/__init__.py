"""R's glmnet: lasso, ridge and elastic-net paths for generalized linear and Cox models."""

from pyglmnet_port.api.assessment import Cindex, assess_glmnet, coxnet_deviance, glmnet_measures
from pyglmnet_port.api.big_glm import bigGlm
from pyglmnet_port.api.classification import confusion_glmnet, roc_glmnet
from pyglmnet_port.api.cv_glmnet import cv_glmnet
from pyglmnet_port.api.cva_glmnet import cva_glmnet
from pyglmnet_port.api.glmnet import glmnet, relax_glmnet
from pyglmnet_port.api.make_x import makeX, na_replace
from pyglmnet_port.api.survfit import survfit
from pyglmnet_port.fitting.control import glmnet_control
from pyglmnet_port.results.assessment import Assessment, ConfusionTable, RocCurve
from pyglmnet_port.results.coded_matrix import CodedMatrix, TrainAndTest
from pyglmnet_port.results.cv_glmnet import CvGlmnet, RelaxedChoice
from pyglmnet_port.results.cva_glmnet import CvaGlmnet
from pyglmnet_port.results.glmnet import BigGlm, Glmnet
from pyglmnet_port.results.survfit import Survfit, SurvfitSummary
from pyrstats.generics import coef, deviance, glance, plot, predict, summary, tidy
from pyrstats.survival import Surv, stratifySurv

__all__ = [
    "Assessment",
    "BigGlm",
    "Cindex",
    "CodedMatrix",
    "ConfusionTable",
    "CvGlmnet",
    "CvaGlmnet",
    "Glmnet",
    "RelaxedChoice",
    "RocCurve",
    "Surv",
    "Survfit",
    "SurvfitSummary",
    "TrainAndTest",
    "assess_glmnet",
    "bigGlm",
    "coef",
    "confusion_glmnet",
    "coxnet_deviance",
    "cv_glmnet",
    "cva_glmnet",
    "deviance",
    "glance",
    "glmnet",
    "glmnet_control",
    "glmnet_measures",
    "makeX",
    "na_replace",
    "plot",
    "predict",
    "relax_glmnet",
    "roc_glmnet",
    "stratifySurv",
    "summary",
    "survfit",
    "tidy",
]
