"""Subset selection: R's leaps and bestglm."""

from pyleaps.api.bestglm import bestglm
from pyleaps.api.cv_regsubsets import cv_regsubsets
from pyleaps.api.leaps import leaps
from pyleaps.api.regsubsets import regsubsets
from pyleaps.results.bestglm import Bestglm, BestglmSummary
from pyleaps.results.cv_regsubsets import CvRegsubsets
from pyleaps.results.leaps import Leaps
from pyleaps.results.regsubsets import Regsubsets, RegsubsetsSummary
from pyrstats.generics import coef, fitted, glance, plot, predict, residuals, summary, tidy, vcov
lazy from pyleaps.api.subset_plots import Cpplot, subsets

__all__ = [
    "Bestglm",
    "BestglmSummary",
    "Cpplot",
    "CvRegsubsets",
    "Leaps",
    "Regsubsets",
    "RegsubsetsSummary",
    "bestglm",
    "coef",
    "cv_regsubsets",
    "fitted",
    "glance",
    "leaps",
    "plot",
    "predict",
    "regsubsets",
    "residuals",
    "subsets",
    "summary",
    "tidy",
    "vcov",
]
