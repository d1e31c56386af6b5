"""R's pls package: principal component and partial least squares regression."""

from pypls.api.accessors import (
    Yloadings,
    Yscores,
    compnames,
    explvar,
    loading_weights,
    prednames,
    respnames,
    scores,
)
from pypls.api.algorithms import (
    kernelpls_fit,
    oscorespls_fit,
    simpls_fit,
    svdpc_fit,
    widekernelpls_fit,
)
from pypls.api.crossval import crossval
from pypls.api.diagnostics import hotelling_t2, q_residuals, vip
from pypls.api.jackknife import jack_test, var_jack
from pypls.api.metrics import MSEP, R2, RMSEP
from pypls.api.mvr import mvr, pcr, plsr
from pypls.api.select_ncomp import selectNcomp
from pypls.cross_validation.segments import Segments, cvsegments, fac2seg
from pypls.fitting.options import pls_options
from pypls.preprocessing import Preprocessed, msc, stdize
from pypls.results.component_plots import coefplot, corrplot, loadingplot, scoreplot
from pypls.results.jackknife import JackTest
from pypls.results.metrics import MvrVal
from pypls.results.mvr import Mvr
from pypls.results.summary import MvrSummary
from pypls.results.validation import MvrValidation
from pypls.results.validation_plots import predplot, validationplot
from pyrstats.generics import (
    biplot,
    coef,
    fitted,
    glance,
    plot,
    predict,
    residuals,
    summary,
    tidy,
    vcov,
)
from pyrstats.results.component_tables import loadings

__all__ = [
    "MSEP",
    "R2",
    "RMSEP",
    "JackTest",
    "Mvr",
    "MvrSummary",
    "MvrVal",
    "MvrValidation",
    "Preprocessed",
    "Segments",
    "Yloadings",
    "Yscores",
    "biplot",
    "coef",
    "coefplot",
    "compnames",
    "corrplot",
    "crossval",
    "cvsegments",
    "explvar",
    "fac2seg",
    "fitted",
    "glance",
    "hotelling_t2",
    "jack_test",
    "kernelpls_fit",
    "loading_weights",
    "loadingplot",
    "loadings",
    "msc",
    "mvr",
    "oscorespls_fit",
    "pcr",
    "plot",
    "pls_options",
    "plsr",
    "predict",
    "prednames",
    "predplot",
    "q_residuals",
    "residuals",
    "respnames",
    "scoreplot",
    "scores",
    "selectNcomp",
    "simpls_fit",
    "stdize",
    "summary",
    "svdpc_fit",
    "tidy",
    "validationplot",
    "var_jack",
    "vcov",
    "vip",
    "widekernelpls_fit",
]
