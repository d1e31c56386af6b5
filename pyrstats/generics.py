"""R's generic functions. Each calls the method of the same name on the class of its argument.

A protocol gives each generic the signature of that method. Type checkers see only the first
overload of a method through a protocol, so other calls of such methods have the type `Any`.
"""

from typing import Any, Protocol, overload

import numpy as np
import pandas as pd

from pyrstats.results.fields import GenericField
from pyrstats.typing import Axes, VectorLike
lazy from pyrstats.data_summaries import summarize_data
lazy from pyrstats.plotting.vectors import plot_values


class _HasSummary[**P, R](Protocol):
    def summary(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasCoef[**P, R](Protocol):
    def coef(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasPredict[**P, R](Protocol):
    def predict(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasPlot[**P, R](Protocol):
    def plot(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasFitted[**P, R](Protocol):
    def fitted(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasResiduals[**P, R](Protocol):
    def residuals(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasVcov[**P, R](Protocol):
    def vcov(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasDeviance[**P, R](Protocol):
    def deviance(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasBiplot[**P, R](Protocol):
    def biplot(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasTidy[**P, R](Protocol):
    def tidy(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


class _HasGlance[**P, R](Protocol):
    def glance(self, *args: P.args, **kwargs: P.kwargs) -> R: ...


# mypy matches these protocols with the value of the field, and pyright with its descriptor.
class _HasResidualsField[R](Protocol):
    @property
    def residuals(self) -> GenericField[R] | R: ...


class _HasCoefField[R](Protocol):
    @property
    def coef(self) -> GenericField[R] | R: ...


class _HasDevianceField[R](Protocol):
    @property
    def deviance(self) -> GenericField[R] | R: ...


def dispatch(generic: str, target: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Call the method `generic` of `target`'s class, or raise a TypeError if it has none."""
    method = getattr(type(target), generic, None)
    # A pandas method of the same name, such as `plot`, is not R's function.
    if not callable(method) or getattr(method, "__module__", "").startswith("pandas"):
        raise TypeError(f"{generic}() does not apply to a {type(target).__name__}")
    return method(target, *args, **kwargs)


@overload
def summary(fit: pd.DataFrame | pd.Series, /, *args: Any, **kwargs: Any) -> Any: ...
@overload
def summary[**P, R](fit: _HasSummary[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def summary(fit: VectorLike, /, *args: Any, **kwargs: Any) -> Any: ...
def summary(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Summarize a fit or data, as R's `summary`. The result prints R's text.

    Parameters
    ----------
    fit : Result or array-like
        A fitted model or another result; or a vector, factor, matrix or data frame.
    *args, **kwargs : Any
        For data: `maxsum`, the maximum number of level counts; `digits`; and `quantile_type`, from
        1 to 9. Otherwise the arguments of the method, which `help(type(fit).summary)` describes.
        By class:

        - Aov: intercept
        - Bestglm, CvRegsubsets, InfluenceMeasures, PowerTransform, Prcomp: no arguments
        - Coxph: conf_int, scale
        - Glm: dispersion, correlation
        - Lm, Mlm: correlation
        - Mvr: what, digits, print_gap
        - Princomp: loadings, cutoff
        - Regsubsets: all_best, matrix, matrix_logical, df
        - Survfit: times, censored, extend
        - Train: ...

    Returns
    -------
    Result
        The summary, whose fields have R's names.

    Examples
    --------
    >>> from pyrstats import datasets, lm, summary
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> round(summary(fit).r_squared, 3)
    0.215
    """
    is_array = hasattr(fit, "shape") or hasattr(type(fit), "to_pandas")
    is_data = is_array or isinstance(fit, list | tuple | range | int | float)
    if is_data and not hasattr(type(fit), "summary"):
        return summarize_data(fit, *args, **kwargs)
    return dispatch("summary", fit, *args, **kwargs)


@overload
def coef[**P, R](fit: _HasCoef[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def coef(fit: _HasCoef[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...
@overload
def coef[R](fit: _HasCoefField[R], /, *args: Any, **kwargs: Any) -> R: ...
def coef(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the coefficients of a fit, with R's labels.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).coef)` describes. By class:

        - Aov, Coxph, Glm, Lm: complete
        - Bestglm, CoxphSummary, GlmSummary, LmSummary, Mlm, Train: no arguments
        - BigGlm, CvGlmnet, Glmnet: s, exact, gamma, ...
        - CvRegsubsets: size
        - CvaGlmnet: s, alpha, ...
        - LmRidge: scaled
        - Mvr: ncomp, comps, intercept, original_units
        - PowerTransform: round
        - Regsubsets: id, vcov

    Returns
    -------
    Series or DataFrame
        A Series for one model; otherwise one column or list item per model.

    Examples
    --------
    >>> from pyrstats import datasets, lm, coef
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> coef(fit).round(2).to_dict()
    {'(Intercept)': 246.51, 'Income': 6.05}
    """
    return dispatch("coef", fit, *args, **kwargs)


@overload
def predict[**P, R](fit: _HasPredict[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def predict(fit: _HasPredict[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...
def predict(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Predict from a fit, for new rows or for the fitted rows.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).predict)` describes. By class:

        - Aov, Lm: newdata, se_fit, interval, level, type, terms, scale, df, pred_var, weights,
          offset
        - Basis, Prcomp, PreProcess, Preprocessed, Princomp: newdata
        - Bestglm: newdata, ...
        - BigGlm, Glmnet: newx, s, type, exact, newoffset, gamma, newdata, ...
        - Coxph: newdata, type, reference
        - CvGlmnet: newx, s, type, exact, newoffset, gamma, ...
        - CvRegsubsets: newdata, size
        - CvaGlmnet: newx, s, type, alpha, ...
        - Glm: newdata, type, se_fit, dispersion, terms, offset
        - Mlm: newdata, offset
        - Mvr: newdata, ncomp, comps, type
        - Regsubsets: newdata, id
        - Train: newdata, type

    Returns
    -------
    Series or DataFrame
        One value or row per input row, under its index label.

    Examples
    --------
    >>> from pyrstats import datasets, lm, predict
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> predict(fit, {"Income": [50, 100]}).round(1).tolist()
    [548.9, 851.4]
    """
    return dispatch("predict", fit, *args, **kwargs)


@overload
def plot[**P, R](fit: _HasPlot[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def plot(fit: VectorLike, /, *args: Any, **kwargs: Any) -> Axes: ...
def plot(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Draw a fit as R does, or plot numbers with `plot(x, y)` or `plot(y)`.

    Parameters
    ----------
    fit : Result or array-like
        A fitted model or another result.

        Numbers take R's graphical arguments, such as `type`, `col`, `pch` and `main`; `ax=` adds
        to a plot, as R's `points` does.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).plot)` describes. By class:

        - Aov, Glm, Lm: which, id_n, add_smooth, main, col, pch, cex, ax
        - Bestglm: main, ax
        - BigGlm, Glmnet: xvar, label, sign_lambda, type_coef, gamma, col, lty, lwd, ax, ...
        - Boot: index, nclass, ...
        - CvGlmnet: sign_lambda, se_bands, ax, ...
        - CvRegsubsets: main, xlab, ylab, ax
        - CvaGlmnet: xvar, sign_lambda, legendpos, ax, ...
        - LmRidge, Roc, RocCurve: ...
        - Mvr: plottype, ...
        - MvrVal: legendpos, nRows, nCols, ...
        - Performance: colorize, print_cutoffs_at, add, ...
        - Prcomp, Princomp: npcs, type, main, ax
        - Regsubsets: labels, main, scale, col, ax
        - Survfit: mark_time, cumhaz, col, lty, lwd, legendpos, ax, ...
        - Train: metric, xTrans, ...
        - TukeyIntervals: col, xlim, ax
        - VarImp: top, ...

    Returns
    -------
    Axes or Figure
        The Figure for a grid of panels. It is never shown automatically.

    Examples
    --------
    >>> from pyrstats import datasets, lm, plot
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> plot(fit, which=1).get_title()
    'Residuals vs Fitted'
    """
    if isinstance(fit, pd.Series | pd.Index | np.ndarray | np.number | list | range | int | float):
        return plot_values(fit, *args, **kwargs)
    return dispatch("plot", fit, *args, **kwargs)


@overload
def fitted[**P, R](fit: _HasFitted[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def fitted(fit: _HasFitted[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...
def fitted(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the fitted values.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).fitted)` describes. By class:

        - Aov, Bestglm, Coxph, Glm, Lm, Mlm, Train: no arguments
        - Mvr: ncomp
        - Regsubsets: id

    Returns
    -------
    Series or DataFrame
        One value or row per fitted row, under its index label.

    Examples
    --------
    >>> from pyrstats import datasets, lm, fitted
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> fitted(fit).head(2).round(1).tolist()
    [336.6, 887.8]
    """
    return dispatch("fitted", fit, *args, **kwargs)


@overload
def residuals[**P, R](fit: _HasResiduals[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def residuals(fit: _HasResiduals[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...
@overload
def residuals[R](fit: _HasResidualsField[R], /, *args: Any, **kwargs: Any) -> R: ...
def residuals(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the residuals.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).residuals)` describes. By class:

        - Aov, Glm, Lm, Mlm: type
        - Bestglm: ...
        - Coxph: type, weighted
        - Mvr: ncomp
        - Regsubsets: id
        - Train: no arguments

    Returns
    -------
    Series or DataFrame
        One value or row per fitted row, under its index label.

    Examples
    --------
    >>> from pyrstats import datasets, lm, residuals
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> residuals(fit).head(2).round(1).tolist()
    [-3.6, 15.2]
    """
    return dispatch("residuals", fit, *args, **kwargs)


@overload
def vcov[**P, R](fit: _HasVcov[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def vcov(fit: _HasVcov[..., Any], /, *args: Any, **kwargs: Any) -> Any: ...
def vcov(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the covariance matrix of the coefficients.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).vcov)` describes. By class:

        - Aov, Glm, Lm: complete, dispersion
        - Bestglm, GlmSummary, LmSummary, Mlm, PowerTransform: no arguments
        - Coxph: complete
        - Mvr: ncomp
        - Regsubsets: id

    Returns
    -------
    DataFrame
        One row and one column per coefficient.

    Examples
    --------
    >>> from pyrstats import datasets, lm, vcov
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> vcov(fit).shape
    (2, 2)
    """
    return dispatch("vcov", fit, *args, **kwargs)


@overload
def deviance[**P, R](fit: _HasDeviance[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R: ...
@overload
def deviance[R](fit: _HasDevianceField[R], /, *args: Any, **kwargs: Any) -> R: ...
def deviance(fit: Any, /, *args: Any, **kwargs: Any) -> Any:
    """Return the deviance.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).deviance)` describes. By class:

        - Aov, BigGlm, Coxph, Glm, Glmnet, Lm, Mlm: no arguments

    Returns
    -------
    float or Series
        One value per response of an lm, or per lambda of a glmnet fit.

    Examples
    --------
    >>> from pyrstats import datasets, lm, deviance
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> round(deviance(fit))
    66208745
    """
    return dispatch("deviance", fit, *args, **kwargs)


def biplot[**P, R](fit: _HasBiplot[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Draw the scores and the loadings of two components together.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).biplot)` describes. By class:

        - Mvr: comps, which, ...
        - Prcomp, Princomp: choices, scale, pc_biplot, xlabs, ylabs, ...

    Returns
    -------
    Axes
        The axes of the scores.

    Examples
    --------
    >>> from pyrstats import biplot, datasets, prcomp
    >>> fit = prcomp("~ Income + Limit + Age", data=datasets.load("Credit"), scale_=True)
    >>> biplot(fit).get_xlabel()
    'PC1'
    """
    return dispatch("biplot", fit, *args, **kwargs)


def tidy[**P, R](fit: _HasTidy[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Convert a result to a plain frame, as R's broom does.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).tidy)` describes. By class:

        - Alias, AnovaTable, AovSummary, Assessment, Bestglm, Boot, BootCi, ChisqTest, CiAuc,
          CoefTest, ConfusionMatrix, ConfusionTable, Coordinates, CoxphSummary, CvGlm, CvRegsubsets,
          DurbinWatsonTest, FrameSummary, GlmSummary, Htest, InfluenceMeasures, InfluenceSummary,
          JackTest, Leaps, LmInfluence, LmRidge, LmSummary, MvrVal, OutlierTest, Performance,
          PowerTransform, Prcomp, PreProcess, Princomp, Regsubsets, RegsubsetsSummary, Roc,
          RocCurve, RocrPrediction, Survfit, SurvfitSummary, TermCurves, Train, TukeyIntervals,
          VarImp, VectorSummary: no arguments
        - Aov: intercept
        - BigGlm, Glmnet: return_zeros, s, gamma
        - Coxph: exponentiate, conf_int, conf_level
        - CvGlmnet: s, gamma, return_zeros
        - CvaGlmnet: s, ...
        - Glm, Lm, Mlm: conf_int, conf_level
        - Mvr: ncomp

    Returns
    -------
    DataFrame
        One row per term or step.

    Examples
    --------
    >>> from pyrstats import datasets, lm, tidy
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> tidy(fit)["term"].tolist()
    ['(Intercept)', 'Income']
    """
    return dispatch("tidy", fit, *args, **kwargs)


def glance[**P, R](fit: _HasGlance[P, R], /, *args: P.args, **kwargs: P.kwargs) -> R:
    """Summarize a fit in one row of a plain frame, as R's broom does.

    Parameters
    ----------
    fit : Result
        A fitted model or another result.
    *args, **kwargs : Any
        The arguments of the method, which `help(type(fit).glance)` describes. By class:

        - Aov, Bestglm, BigGlm, ConfusionMatrix, Coxph, CvGlm, CvGlmnet, CvRegsubsets, CvaGlmnet,
          Glm, GlmSummary, Glmnet, Htest, Leaps, Lm, LmRidge, LmSummary, Mlm, Mvr, Prcomp,
          PreProcess, Princomp, Regsubsets, Survfit, Train: no arguments

    Returns
    -------
    DataFrame
        The statistics of the whole fit.

    Examples
    --------
    >>> from pyrstats import datasets, lm, glance
    >>> fit = lm("Balance ~ Income", datasets.load("Credit"))
    >>> len(glance(fit))
    1
    """
    return dispatch("glance", fit, *args, **kwargs)
