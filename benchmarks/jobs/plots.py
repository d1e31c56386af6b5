"""Each kind of plot, drawn and saved as a PNG file. The tests check what they show."""

import dataclasses
import io

import numpy as np
lazy import matplotlib.pyplot as plt

import pyglmnet_port as net
import pyleaps
import pypls
import pyrstats as rs
from benchmarks.job import Job, draw_regression

_FITS = {
    "glmnet": (net.glmnet, "glmnet::glmnet(x, y)"),
    "cv_glmnet": (net.cv_glmnet, "glmnet::cv.glmnet(x, y)"),
    "regsubsets": (pyleaps.regsubsets, "leaps::regsubsets(as.data.frame(x), y)"),
    "plsr": (
        lambda x, y: pypls.plsr(x, y, ncomp=5, validation="CV"),
        'plsr(y ~ x, ncomp = 5, validation = "CV")',
    ),
    "prcomp": (lambda x, y: rs.prcomp(x), "prcomp(x)"),
}


def _save_and_close(ax):
    ax.figure.savefig(io.BytesIO(), format="png")
    plt.close(ax.figure)
    return ax


def _build_plot_job(draw, model, n=300, p=20):
    fit, r_fit = _FITS[model]
    return Job(
        name=f"{draw.__name__} of {model}, {n:,} x {p:,}",
        inputs=lambda: draw_regression(n, p),
        setup=lambda d: setattr(d, "fit", fit(d.x, d.y)),
        r_setup=f"library(pls); fit <- {r_fit}",
        run=lambda d: _save_and_close(draw(d.fit)),
        r=f"png(path <- tempfile(), 640, 480); {draw.__name__}(fit); dev.off()",
        get_actual=lambda ax: np.array(ax.has_data() or bool(ax.texts)),
        r_expected="file.size(path) > 0",
    )


_PLS_PLOTS = (
    pypls.validationplot,
    pypls.scoreplot,
    pypls.loadingplot,
    pypls.coefplot,
    pypls.predplot,
)

JOBS = [
    dataclasses.replace(
        _build_plot_job(rs.plot, "glmnet", 200, 2000),
        get_actual=lambda ax: len(ax.collections[0].get_paths()),
        r_expected="sum(Matrix::rowSums(fit$beta != 0) > 0)",
    ),
    _build_plot_job(rs.plot, "cv_glmnet"),
    _build_plot_job(rs.plot, "regsubsets"),
    *(_build_plot_job(draw, "plsr") for draw in (*_PLS_PLOTS, pypls.corrplot, rs.biplot)),
    *(_build_plot_job(draw, "prcomp") for draw in (rs.screeplot, rs.biplot)),
]
