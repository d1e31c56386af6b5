"""Base R and its stats package: formulas, random numbers, printing, lm and glm, data sets."""

from pyrstats import datasets
from pyrstats.comparison import Comparison, compare
from pyrstats.families import (
    Family,
    Gamma,
    Link,
    binomial,
    gaussian,
    inverse_gaussian,
    make_link,
    negative_binomial,
    poisson,
    power,
    quasi,
    quasibinomial,
    quasipoisson,
)
from pyrstats.formatting import rprint
from pyrstats.formula import (
    FormulaError,
    ModelData,
    Terms,
    factor,
    model_frame,
    model_matrix,
    na_omit,
    reformulate,
    register_function,
    update,
)
from pyrstats.generics import (
    biplot,
    coef,
    deviance,
    fitted,
    glance,
    plot,
    predict,
    residuals,
    summary,
    tidy,
    vcov,
)
from pyrstats.indexing import drop_rows, matrix, take_rows
from pyrstats.io.delimited import read_csv, read_csv2, read_table
from pyrstats.io.rds import read_rdata, read_rds
from pyrstats.models import (
    AIC,
    BIC,
    AnovaTable,
    CvGlm,
    Glm,
    GlmControl,
    GlmSummary,
    Lm,
    LmSummary,
    LogLik,
    Mlm,
    MlmSummary,
    Prcomp,
    PrcompSummary,
    Prediction,
    TermPredictions,
    add1,
    anova,
    confint,
    confint_default,
    cooks_distance,
    cor,
    cv_glm,
    df_residual,
    drop1,
    extractAIC,
    glm,
    glm_control,
    hatvalues,
    lm,
    logLik,
    nobs,
    prcomp,
    rstandard,
    rstudent,
    screeplot,
    sigma,
    step,
    step_pvalue,
    vif,
)
from pyrstats.results import restore as restore
from pyrstats.rng import rbinom, rexp, rnorm, rpois, runif, sample, set_seed
from pyrstats.runtime import options
from pyrstats.survival import Surv, stratifySurv
lazy from pyrstats.bootstrap.api import boot, boot_ci
lazy from pyrstats.bootstrap.results import Boot, BootCi
lazy from pyrstats.cross_validation.sample_split import sample_split
lazy from pyrstats.data_summaries import FrameSummary, VectorSummary
lazy from pyrstats.distributions import dchisq, dnorm, pchisq, pf, pnorm, pt, qchisq, qf, qnorm, qt
lazy from pyrstats.distributions import df as df
lazy from pyrstats.distributions import dt as dt
lazy from pyrstats.error_metrics import mae, mape, mse, rmse, rmsle
lazy from pyrstats.formula.bases import Basis, bs, ns
lazy from pyrstats.formula.bases import poly as poly
lazy from pyrstats.formula.bases import scale as scale
lazy from pyrstats.formula.factor_contrasts import (
    contr_helmert,
    contr_poly,
    contr_SAS,
    contr_sum,
    contr_treatment,
    contrasts,
    set_contrasts,
)
lazy from pyrstats.formula.sparse_matrix import sparse_model_matrix
lazy from pyrstats.hypothesis_tests.adjustment import p_adjust
lazy from pyrstats.hypothesis_tests.contingency import chisq_test
lazy from pyrstats.hypothesis_tests.correlation import cor_test
lazy from pyrstats.hypothesis_tests.htest import Htest
lazy from pyrstats.hypothesis_tests.kolmogorov import ks_test
lazy from pyrstats.hypothesis_tests.kruskal import kruskal_test
lazy from pyrstats.hypothesis_tests.means import t_test
lazy from pyrstats.hypothesis_tests.shapiro import shapiro_test
lazy from pyrstats.hypothesis_tests.wilcoxon import wilcox_test
lazy from pyrstats.models.api.accessors import AICc, coefficients, fitted_values, resid
lazy from pyrstats.models.api.added_variables import avPlot, avPlots
lazy from pyrstats.models.api.aliasing import alias
lazy from pyrstats.models.api.aov import TukeyHSD, aov
lazy from pyrstats.models.api.autocorrelation import durbinWatsonTest, dwtest
lazy from pyrstats.models.api.boxcox import boxcox
lazy from pyrstats.models.api.covariance import cov as cov
lazy from pyrstats.models.api.coxph import coxph, coxph_control
lazy from pyrstats.models.api.deletion import (
    covratio,
    dfbeta,
    dfbetas,
    dffits,
    hat,
    influence,
    influence_measures,
)
lazy from pyrstats.models.api.influence import studres
lazy from pyrstats.models.api.mallows import ols_mallows_cp
lazy from pyrstats.models.api.marginal_anova import Anova
lazy from pyrstats.models.api.power_transform import powerTransform
lazy from pyrstats.models.api.princomp import princomp
lazy from pyrstats.models.api.quantile_plots import qqline, qqnorm
lazy from pyrstats.models.api.reference_lines import abline
lazy from pyrstats.models.api.residual_tests import bptest, ncvTest, outlierTest
lazy from pyrstats.models.api.ridge import lm_ridge
lazy from pyrstats.models.api.robust_covariance import coeftest, vcovHC
lazy from pyrstats.models.api.stepwise import stepAIC
lazy from pyrstats.models.api.termplot import termplot
lazy from pyrstats.models.results.aliasing import Alias
lazy from pyrstats.models.results.aov import Aov, AovSummary
lazy from pyrstats.models.results.coefficient_tests import CoefTest
lazy from pyrstats.models.results.coordinates import Coordinates, TermCurves
lazy from pyrstats.models.results.cox_summary import CoxphSummary
lazy from pyrstats.models.results.coxph import Coxph
lazy from pyrstats.models.results.deletion import InfluenceMeasures, InfluenceSummary, LmInfluence
lazy from pyrstats.models.results.power_transform import PowerTransform, PowerTransformSummary
lazy from pyrstats.models.results.princomp import Princomp, PrincompSummary
lazy from pyrstats.models.results.residual_tests import ChisqTest, DurbinWatsonTest, OutlierTest
lazy from pyrstats.models.results.ridge import LmRidge
lazy from pyrstats.models.results.tukey import TukeyIntervals
lazy from pyrstats.results.component_tables import loadings
lazy from pyrstats.roc_curves.comparison import roc_test
lazy from pyrstats.roc_curves.proc import auc, ci_auc, coords, plot_roc, roc
lazy from pyrstats.roc_curves.results import Auc, CiAuc, Roc
lazy from pyrstats.roc_curves.rocr import Performance, RocrPrediction, performance, prediction

# `import *` must not replace NumPy's `cov` and `poly`, scikit-learn's `scale`, or the common
# variables `df` and `dt`, so those five are imported by name.
__all__ = [
    "AIC",
    "BIC",
    "AICc",
    "Alias",
    "Anova",
    "AnovaTable",
    "Aov",
    "AovSummary",
    "Auc",
    "Basis",
    "Boot",
    "BootCi",
    "ChisqTest",
    "CiAuc",
    "CoefTest",
    "Comparison",
    "Coordinates",
    "Coxph",
    "CoxphSummary",
    "CvGlm",
    "DurbinWatsonTest",
    "Family",
    "FormulaError",
    "FrameSummary",
    "Gamma",
    "Glm",
    "GlmControl",
    "GlmSummary",
    "Htest",
    "InfluenceMeasures",
    "InfluenceSummary",
    "Link",
    "Lm",
    "LmInfluence",
    "LmRidge",
    "LmSummary",
    "LogLik",
    "Mlm",
    "MlmSummary",
    "ModelData",
    "OutlierTest",
    "Performance",
    "PowerTransform",
    "PowerTransformSummary",
    "Prcomp",
    "PrcompSummary",
    "Prediction",
    "Princomp",
    "PrincompSummary",
    "Roc",
    "RocrPrediction",
    "Surv",
    "TermCurves",
    "TermPredictions",
    "Terms",
    "TukeyHSD",
    "TukeyIntervals",
    "VectorSummary",
    "abline",
    "add1",
    "alias",
    "anova",
    "aov",
    "auc",
    "avPlot",
    "avPlots",
    "binomial",
    "biplot",
    "boot",
    "boot_ci",
    "boxcox",
    "bptest",
    "bs",
    "chisq_test",
    "ci_auc",
    "coef",
    "coefficients",
    "coeftest",
    "compare",
    "confint",
    "confint_default",
    "contr_SAS",
    "contr_helmert",
    "contr_poly",
    "contr_sum",
    "contr_treatment",
    "contrasts",
    "cooks_distance",
    "coords",
    "cor",
    "cor_test",
    "covratio",
    "coxph",
    "coxph_control",
    "cv_glm",
    "datasets",
    "dchisq",
    "deviance",
    "df_residual",
    "dfbeta",
    "dfbetas",
    "dffits",
    "dnorm",
    "drop1",
    "drop_rows",
    "durbinWatsonTest",
    "dwtest",
    "extractAIC",
    "factor",
    "fitted",
    "fitted_values",
    "gaussian",
    "glance",
    "glm",
    "glm_control",
    "hat",
    "hatvalues",
    "influence",
    "influence_measures",
    "inverse_gaussian",
    "kruskal_test",
    "ks_test",
    "lm",
    "lm_ridge",
    "loadings",
    "logLik",
    "mae",
    "make_link",
    "mape",
    "matrix",
    "model_frame",
    "model_matrix",
    "mse",
    "na_omit",
    "ncvTest",
    "negative_binomial",
    "nobs",
    "ns",
    "ols_mallows_cp",
    "options",
    "outlierTest",
    "p_adjust",
    "pchisq",
    "performance",
    "pf",
    "plot",
    "plot_roc",
    "pnorm",
    "poisson",
    "power",
    "powerTransform",
    "prcomp",
    "predict",
    "prediction",
    "princomp",
    "pt",
    "qchisq",
    "qf",
    "qnorm",
    "qqline",
    "qqnorm",
    "qt",
    "quasi",
    "quasibinomial",
    "quasipoisson",
    "rbinom",
    "read_csv",
    "read_csv2",
    "read_rdata",
    "read_rds",
    "read_table",
    "reformulate",
    "register_function",
    "resid",
    "residuals",
    "rexp",
    "rmse",
    "rmsle",
    "rnorm",
    "roc",
    "roc_test",
    "rpois",
    "rprint",
    "rstandard",
    "rstudent",
    "runif",
    "sample",
    "sample_split",
    "screeplot",
    "set_contrasts",
    "set_seed",
    "shapiro_test",
    "sigma",
    "sparse_model_matrix",
    "step",
    "stepAIC",
    "step_pvalue",
    "stratifySurv",
    "studres",
    "summary",
    "t_test",
    "take_rows",
    "termplot",
    "tidy",
    "update",
    "vcov",
    "vcovHC",
    "vif",
    "wilcox_test",
]
