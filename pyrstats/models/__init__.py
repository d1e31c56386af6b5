"""Linear and generalized linear models, stepwise selection and principal components."""

from pyrstats.models.api import formula_accessors as formula_accessors
from pyrstats.models.api.accessors import (
    AIC,
    BIC,
    confint,
    confint_default,
    df_residual,
    logLik,
    nobs,
    sigma,
)
from pyrstats.models.api.anova import anova
from pyrstats.models.api.collinearity import cor, vif
from pyrstats.models.api.cv_glm import cv_glm
from pyrstats.models.api.influence import cooks_distance, hatvalues, rstandard, rstudent
from pyrstats.models.api.prcomp import prcomp, screeplot
from pyrstats.models.api.regression import glm, glm_control, lm
from pyrstats.models.api.regression import glm_from_model_data as glm_from_model_data
from pyrstats.models.api.regression import lm_from_model_data as lm_from_model_data
from pyrstats.models.api.single_terms import add1, drop1, extractAIC
from pyrstats.models.api.stepwise import step, step_pvalue
from pyrstats.models.results.anova_table import AnovaTable
from pyrstats.models.results.cv_glm import CvGlm
from pyrstats.models.results.glm import Glm, GlmSummary
from pyrstats.models.results.lm import Lm
from pyrstats.models.results.mlm import Mlm, MlmSummary
from pyrstats.models.results.prcomp import Prcomp, PrcompSummary
from pyrstats.models.results.summaries import LmSummary
from pyrstats.models.results.values import LogLik, Prediction, TermPredictions
from pyrstats.models.solver.irls import GlmControl

__all__ = [
    "AIC",
    "BIC",
    "AnovaTable",
    "CvGlm",
    "Glm",
    "GlmControl",
    "GlmSummary",
    "Lm",
    "LmSummary",
    "LogLik",
    "Mlm",
    "MlmSummary",
    "Prcomp",
    "PrcompSummary",
    "Prediction",
    "TermPredictions",
    "add1",
    "anova",
    "confint",
    "confint_default",
    "cooks_distance",
    "cor",
    "cv_glm",
    "df_residual",
    "drop1",
    "extractAIC",
    "glm",
    "glm_control",
    "hatvalues",
    "lm",
    "logLik",
    "nobs",
    "prcomp",
    "rstandard",
    "rstudent",
    "screeplot",
    "sigma",
    "step",
    "step_pvalue",
    "vif",
]
