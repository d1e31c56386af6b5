"""A call leaves the process state unchanged, and runs BLAS only within the thread budget."""

import ast
import contextlib
import functools
import gc
import importlib
import inspect
import os
import random
import sys
import warnings
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from matplotlib import pyplot
from threadpoolctl import threadpool_info

import pypls
import pyrstats
from pyrstats.linalg.qr import merge_factors
from pyrstats.results import Result
from pyrstats.runtime import settings
from pyrstats.runtime.blas import blas_limiter
from pyrstats.runtime.diagnostics import PACKAGES
from tests.support.fits import FITS, REPORTS, TABLE_REPORTS, fit_model, make_frame
from tests.support.models import for_each_model
from tests.support.reference import ROOT

BLAS_NAMES = {"linalg", "lapack", "dot", "vdot", "vecdot", "tensordot", "matmul", "matvec"}
BLAS_NAMES |= {"vecmat", "inner", "cov", "corrcoef", "polyfit"}
MONITORING_TOOL_ID = 4


def get_process_state():
    return {
        "blas": [(pool["filepath"], pool["num_threads"]) for pool in threadpool_info()],
        "gc": (gc.isenabled(), gc.get_threshold()),
        "numpy": (np.geterr(), np.get_printoptions(), np.random.get_state()[1].tobytes()),
        "random": random.getstate(),
        "warnings": list(warnings.filters),
        "matplotlib": dict(matplotlib.rcParams.copy()),
        "environment": (dict(os.environ), os.getcwd(), sys.getrecursionlimit()),
        "options": dict(vars(settings)),
    }


@for_each_model()
def test_a_fit_and_its_views_leave_the_process_unchanged(model):
    x, y = model.make_data(200, 5)

    def use_model():
        result = model.fit("formula", x, y)
        model.compute_outputs(result, x)
        repr(result)
        if hasattr(result, "plot") and model.name != "bigGlm":
            # train cannot plot a grid of one point.
            with contextlib.suppress(ValueError):
                result.plot()
        with pytest.raises(ValueError):
            model.fit("matrix", x.assign(age=np.inf), y)

    # The first call imports libraries, which register their own warning filters.
    use_model()
    expected = get_process_state()
    use_model()
    assert get_process_state() == expected


def find_blas_lines():
    """Return the (file, line) of each matrix product and linear algebra call in the source."""
    return {
        (str(path), node.lineno)
        for package in PACKAGES
        for path in (ROOT / package).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(getattr(node, "op", None), ast.MatMult)
        or (isinstance(node, ast.Call) and BLAS_NAMES & set(ast.unparse(node.func).split(".")))
    }


@pytest.fixture(scope="module")
def blas_lines():
    return find_blas_lines()


@pytest.fixture
def unlimited_lines(blas_lines):
    """Collect the lines that call BLAS outside a thread budget during the test."""
    monitoring, lines = sys.monitoring, set()

    def check_line(code, line):
        if (code.co_filename, line) not in blas_lines:
            return monitoring.DISABLE
        if not blas_limiter.thread.is_limited:
            lines.add(f"{Path(code.co_filename).relative_to(ROOT)}:{line}")
        return None

    monitoring.use_tool_id(MONITORING_TOOL_ID, "BLAS outside the thread budget")
    monitoring.register_callback(MONITORING_TOOL_ID, monitoring.events.LINE, check_line)
    monitoring.set_events(MONITORING_TOOL_ID, monitoring.events.LINE)
    yield lines
    monitoring.free_tool_id(MONITORING_TOOL_ID)


def list_public_functions():
    modules = map(importlib.import_module, PACKAGES)
    members = (getattr(module, name) for module in modules for name in module.__all__)
    functions = dict.fromkeys(filter(inspect.isfunction, members))
    # Readers and settings take no fit.
    return [f for f in functions if not f.__name__.startswith(("read_", "register_", "set_"))]


def call_every_view(result, data):
    """Call each public attribute and function on `result`, with and without new data."""
    calls = [functools.partial(function, result) for function in list_public_functions()]
    calls += [result.text, result.build_tables] if isinstance(result, Result) else []
    # Most combinations do not apply, and raise.
    for name in dir(result):
        with contextlib.suppress(Exception):
            name.startswith("_") or getattr(result, name)
    for call in calls:
        for rest in [(), (data,)]:
            with contextlib.suppress(Exception):
                repr(call(*rest))
            pyplot.close("all")


def test_the_monitor_detects_blas_outside_the_budget(unlimited_lines):
    merge_factors([np.eye(2)])
    assert not unlimited_lines
    inspect.unwrap(merge_factors)([np.eye(2)])
    assert len(unlimited_lines) == 1


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", [*FITS, *REPORTS, *TABLE_REPORTS])
def test_views_run_blas_within_the_budget(name, unlimited_lines):
    data = make_frame()
    result = fit_model(name, data) if name in FITS else (REPORTS | TABLE_REPORTS)[name](data)
    if name in FITS:
        call_every_view(result, data)
        with contextlib.suppress(TypeError):
            call_every_view(pyrstats.summary(result), data)
    assert not unlimited_lines, " ".join(sorted(unlimited_lines))


@pytest.mark.filterwarnings("ignore")
def test_views_with_arguments_run_blas_within_the_budget(unlimited_lines):
    from pyglmnet_port import glmnet
    from pyglmnet_port.sklearn import GlmnetClassifier, GlmnetRegressor
    from pyleaps import regsubsets
    from pyleaps.sklearn import SubsetRegressor
    from pypls.sklearn import PlsRegressor
    from pyrstats.sklearn import FormulaTransformer

    data = pyrstats.datasets.load("Credit")
    x, y = data[["Income", "Limit", "Age"]], data["Balance"]
    formula = "Balance ~ ns(Income, 3) + poly(Age, 2) + ordered(Cards)"
    linear = pyrstats.lm(formula, data)
    pyrstats.predict(linear, data, type="terms", se_fit=True)
    pyrstats.predict(linear, data, interval="prediction")
    pyrstats.plot(linear, which=range(1, 7))
    pyrstats.model_matrix(formula, data)
    pyrstats.model_frame(formula, data)
    pyrstats.na_omit(x.to_numpy())
    FormulaTransformer("~ ns(Income, 3)").fit(data).transform(data)
    subsets = regsubsets(formula, data=data)
    subsets.coef([1, 2], vcov=True), subsets.vcov(2), subsets.predict(data, 2)
    path = glmnet(x, data[["Balance", "Rating"]], family="mgaussian")
    path.plot(type_coef="2norm"), path.predict(x, s=1)
    components = pypls.plsr(x, y, center=False, validation="CV", jackknife=True)
    pypls.corrplot(components, ploty=True), pypls.var_jack(components, covariance=True)
    components.predict(x, comps=[2]), components.coef(comps=[2])
    pypls.selectNcomp(components, "randomization")
    pypls.msc(x.to_numpy()).predict(x.to_numpy())
    for estimator in (GlmnetRegressor(), SubsetRegressor(), PlsRegressor(2)):
        estimator.fit(x, y).predict(x)
    PlsRegressor(2).fit(x, y).transform(x)
    GlmnetClassifier().fit(x, y > 500).predict_proba(x)
    assert not unlimited_lines, " ".join(sorted(unlimited_lines))
