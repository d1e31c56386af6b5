"""A computation that cannot run block by block raises, and never collects the table."""

import subprocess
import sys

import dask.array as da
import numpy as np
import pandas as pd
import pytest

import pycaret_port as caret
import pyglmnet_port as net
import pyleaps
import pypls
import pyrstats as r
from pyglmnet_port.sklearn import GlmnetRegressor
from tests.support.dask_partitions import partition_frame

FORMULA = "y ~ a + b + c"


@pytest.mark.parametrize(
    "term",
    [
        "poly(a, 2)",
        "scale(a)",
        "bs(a, df=4)",
        "I(a - mean(a))",
        "cut(a, 3)",
        "rank(a)",
        "center(a)",
    ],
)
def test_cross_row_terms_raise(term, frame):
    with pytest.raises(ValueError, match="depends on all the rows"):
        r.lm(f"y ~ {term}", partition_frame(frame, (200,)), env={"center": lambda x: x - x.mean()})


@pytest.mark.parametrize(
    ("function", "arguments", "message"),
    [
        (net.cv_glmnet, {"type_measure": "mae"}, "mae.* needs the rows"),
        (net.cv_glmnet, {"keep": True}, "keep=True needs the rows"),
        (net.cv_glmnet, {"grouped": False}, "grouped=False needs the rows"),
        (net.cv_glmnet, {"nfolds": 200}, "under 3 rows needs the rows"),
        (net.cv_glmnet, {"foldid": "e"}, "foldid has NA"),
        (net.cv_glmnet, {"foldid": "nothing"}, "not a column"),
        (net.glmnet, {"family": "poisson"}, "poisson.* needs the rows"),
        (net.glmnet, {"exclude": lambda x: [0]}, "exclude= needs the rows"),
        (net.glmnet, {"sparse": True}, "sparse=True"),
        (pyleaps.cv_regsubsets, {"validation": range(50)}, "validation set needs the rows"),
        (pypls.pcr, {"validation": "LOO"}, "LOO.* needs the rows"),
        (pypls.pcr, {"segments": 3}, "need validation"),
        (pypls.pcr, {"ncomp": 4}, "Invalid number of components"),
        (r.lm, {"subset": "a > mean(a)"}, "depends on all the rows"),
        (r.lm, {"weights": "f(w)", "env": {"f": lambda w: w / w.sum()}}, "depends on all the rows"),
        (r.lm, {"subset": [3, 2, 1]}, "cannot reorder or repeat"),
        (r.lm, {"subset": "a > 99"}, "subset selects none"),
        (r.lm, {"subset": "k"}, "must be a mask"),
        (r.lm, {"weights": "a"}, "must not be negative"),
        (r.lm, {"weights": "0 * a"}, "all zero"),
        (r.lm, {"weights": np.ones(5)}, "5 values, but data has 400 rows"),
        (r.lm, {"weights": "e", "na_action": "na.fail"}, "missing values.*block 0"),
    ],
)
@pytest.mark.filterwarnings("ignore:with under 3 rows")
def test_unsupported_arguments_raise(function, arguments, message, frame):
    with pytest.raises((ValueError, TypeError, KeyError), match=message):
        function(FORMULA, data=partition_frame(frame, (200,)), **arguments)


def test_invalid_data_in_last_block_raises(frame):
    invalid = frame.copy()
    invalid.loc[350, "b"] = np.inf
    with pytest.raises(ValueError, match=r"'b'.*Inf.*row 350"):
        net.cv_glmnet(FORMULA, data=partition_frame(invalid, (200,)))
    with pytest.raises(ValueError, match="Did you mean 'fold'"):
        r.lm("y ~ folds", partition_frame(frame))
    with pytest.raises(ValueError, match="the data is empty"):
        r.lm(FORMULA, partition_frame(frame[:0], ()))
    with pytest.warns(UserWarning, match="NaNs produced"):
        r.lm("y ~ log(a)", partition_frame(frame.assign(a=np.linspace(9, -1, 400)), (200,)))


def test_misaligned_rows_raise(frame):
    table = partition_frame(frame, (200,))
    with pytest.raises(ValueError, match="partition them alike"):
        r.lm(FORMULA, table, weights=partition_frame(frame).w)
    with pytest.raises(ValueError, match="indexes of data and weights disagree"):
        r.lm(FORMULA, table, weights=partition_frame(frame[::-1], (200,)).w)


def test_level_and_fold_limits_raise():
    table = partition_frame(
        pd.DataFrame({"id": np.arange(6000), "a": np.arange(6000) % 7, "y": 1.0}), ()
    )
    with pytest.raises(ValueError, match="over 5,000 levels"):
        r.lm("y ~ factor(id)", table)
    with pytest.raises(ValueError, match="at most 1,000 folds"):
        net.cv_glmnet("y ~ a + id", data=table, foldid="id")


CALLS = {
    "glm": lambda table, x, frame: r.glm(FORMULA, data=table),
    "glm of an array": lambda table, x, frame: r.glm(x, frame.y),
    "weights alone": lambda table, x, frame: r.lm(FORMULA, frame, weights=table.w),
    "subset alone": lambda table, x, frame: r.lm(FORMULA, frame, subset=table.a > 0),
    "y alone": lambda table, x, frame: net.glmnet(frame[["a", "b"]], table.y),
    "a mapping": lambda table, x, frame: pypls.plsr("y ~ x", data={"y": frame.y, "x": x}),
    "env": lambda table, x, frame: r.lm("y ~ a + v", frame, env={"v": table.b}),
    "foldid alone": lambda table, x, frame: net.cv_glmnet(FORMULA, data=frame, foldid=table.k),
    "leaps foldid alone": lambda table, x, frame: pyleaps.cv_regsubsets(
        FORMULA, frame, foldid=table.k
    ),
    "segments": lambda table, x, frame: pypls.pcr(
        FORMULA, data=frame, validation="CV", segments=table.k
    ),
    "model_matrix": lambda table, x, frame: r.model_matrix(FORMULA, table),
    "model_frame": lambda table, x, frame: r.model_frame(FORMULA, table),
    "na_omit": lambda table, x, frame: r.na_omit(table),
    "factor": lambda table, x, frame: r.factor(table.g),
    "cor": lambda table, x, frame: r.cor(x),
    "prcomp": lambda table, x, frame: r.prcomp(x),
    "sample": lambda table, x, frame: r.sample(table.a),
    "take_rows": lambda table, x, frame: r.take_rows(table, [1]),
    "matrix": lambda table, x, frame: r.matrix(x),
    "Surv": lambda table, x, frame: r.Surv(table.w, table.k > 5),
    "stratifySurv": lambda table, x, frame: r.stratifySurv(
        r.Surv(frame.w + 1, frame.k > 5), table.k
    ),
    "cv_glm": lambda table, x, frame: r.cv_glm(table, r.glm(FORMULA, data=frame)),
    "leaps": lambda table, x, frame: pyleaps.leaps(x, frame.y),
    "bestglm": lambda table, x, frame: pyleaps.bestglm(table),
    "cva_glmnet": lambda table, x, frame: net.cva_glmnet(FORMULA, data=table),
    "bigGlm": lambda table, x, frame: net.bigGlm(x, frame.y),
    "makeX": lambda table, x, frame: net.makeX(table),
    "assess": lambda table, x, frame: net.assess_glmnet(
        net.glmnet(FORMULA, data=frame), newx=table
    ),
    "assess values": lambda table, x, frame: net.assess_glmnet(table.a, newy=frame.y),
    "an estimator": lambda table, x, frame: GlmnetRegressor().fit(x, frame.y),
    "Cindex": lambda table, x, frame: net.Cindex(table.a, r.Surv(frame.w + 1, frame.k > 5)),
    "RMSEP": lambda table, x, frame: pypls.RMSEP(pypls.pcr(FORMULA, data=frame), newdata=table),
    "msc": lambda table, x, frame: pypls.msc(x),
    "stdize": lambda table, x, frame: pypls.stdize(x),
    "train": lambda table, x, frame: caret.train(FORMULA, data=table, method="lm"),
    "train on an array": lambda table, x, frame: caret.train(x, frame.y, method="lm"),
    "createFolds": lambda table, x, frame: caret.createFolds(table.y),
    "createDataPartition": lambda table, x, frame: caret.createDataPartition(table.y),
    "postResample": lambda table, x, frame: caret.postResample(table.y, frame.y),
    "confusionMatrix": lambda table, x, frame: caret.confusionMatrix(table.g, frame.g),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_in_memory_functions_reject_dask_input(call, frame, no_compute):
    table, x = partition_frame(frame), da.from_array(frame[["a", "b"]].to_numpy(), 100)
    with no_compute(), pytest.raises(TypeError, match=r"is a Dask \w+, but must be in memory"):
        call(table, x, frame)


@pytest.mark.parametrize(
    ("function", "operation"),
    [
        (r.lm, r.plot),
        (r.lm, r.hatvalues),
        (r.lm, r.rstandard),
        (r.lm, r.step),
        (r.lm, lambda fit: fit.update(". ~ . - a")),
        (r.lm, lambda fit: fit.predict(type="terms")),
        (r.lm, lambda fit: fit.predict(se_fit=True)),
        (r.lm, lambda fit: r.residuals(fit, "partial")),
        (pypls.plsr, pypls.scoreplot),
        (pypls.plsr, pypls.predplot),
        (pypls.plsr, pypls.crossval),
        (pypls.plsr, lambda fit: fit.biplot()),
        (pypls.plsr, lambda fit: pypls.scoreplot(fit.scores)),
    ],
)
def test_training_rows_are_never_collected(function, operation, frame, no_compute):
    fit = function(FORMULA, data=partition_frame(frame))
    with no_compute(), pytest.raises((ValueError, TypeError), match=r"summar(y|ies)|Dask"):
        operation(fit)


def test_importing_loads_no_dask():
    code = (
        "import sys, pyrstats, pyleaps, pyglmnet_port, pypls, pycaret_port;"
        "pyrstats.lm('y ~ x', {'x': [1, 2, 3], 'y': [1, 3, 4]}).predict();"
        "sys.exit('dask' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
