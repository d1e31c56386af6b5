"""Threads, forks, Ctrl-C and read-only directories."""

import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from scipy import sparse

import pyrstats
from pyglmnet_port import glmnet
from pyglmnet_port.fitting import problem
from tests.contracts.long_fits import LONG_FITS
from tests.support.models import MODELS, assert_same, for_each_model, make_predictors, make_response
from tests.support.reference import ROOT

requires_posix = pytest.mark.skipif(os.name != "posix", reason="needs fork and alarms")
# A single LAPACK call does not poll the stop flag, and its fit may finish before the alarm.
UNINTERRUPTIBLE_FITS = {"glm", "prcomp", "large pcr"}


def run_python(*arguments, **settings):
    settings = {"cwd": ROOT, "timeout": 600, "capture_output": True, "text": True} | settings
    process = subprocess.run([sys.executable, *arguments], **settings)
    assert process.returncode == 0, process.stderr
    return process.stdout


def compute_output_bytes(model, x, y, **arguments):
    outputs = model.compute_outputs(model.fit("matrix", x, y, **arguments), x)
    return [output.tobytes() for output in outputs]


@for_each_model()
def test_any_number_of_threads_gives_identical_bits(model):
    is_slow = model.name.startswith(("bestglm", "cv_glm-loo", "plsr-loo", "step"))
    x, y = model.make_data(*((1200, 12) if is_slow else (5000, 22)))
    expected = compute_output_bytes(model, x, y, n_jobs=1)
    assert compute_output_bytes(model, x, y, n_jobs=3) == expected
    assert compute_output_bytes(model, x, y, n_jobs=-2) == expected
    with pyrstats.options(n_jobs=8):
        assert compute_output_bytes(model, x, y) == expected


def test_calls_from_concurrent_threads():
    """Each fit seeds its own thread, and so draws the folds that it draws on the main thread."""

    def fit_model(model):
        return compute_output_bytes(model, *model.make_data(600, 8))

    expected = list(map(fit_model, MODELS))
    with ThreadPoolExecutor(6) as pool:
        assert list(pool.map(fit_model, MODELS * 2)) == expected * 2


def test_a_thread_that_outlives_the_main_thread_can_fit():
    code = """
import threading
from tests.support.models import MODELS
from pyrstats.runtime import parallel_map, thread_budget

def fit_models():
    threading.main_thread().join()
    for model in MODELS:
        x, y = model.make_data(600, 8)
        model.compute_outputs(model.fit("formula", x, y), x)
    for n_jobs in (None, 2):
        with thread_budget(n_jobs):
            print(parallel_map(abs, [-1, -2]))

threading.Thread(target=fit_models).start()
"""
    assert run_python("-c", code).splitlines() == ["[1, 2]"] * 2


@requires_posix
def test_a_forked_child_gives_identical_bits():
    code = """
import os, signal
from tests.support.models import MODELS
from tests.contracts.test_processes import compute_output_bytes

def compute_all_bytes():
    return [compute_output_bytes(model, *model.make_data(1500, 8), n_jobs=2) for model in MODELS]

expected = compute_all_bytes()
if os.fork() == 0:
    signal.alarm(300)
    os._exit(compute_all_bytes() != expected)
print(os.wait()[1])
"""
    assert run_python("-c", code).strip() == "0"


@requires_posix
def test_ctrl_c_stops_a_long_fit_and_leaves_the_package_usable():
    names = [name for name in LONG_FITS if name not in UNINTERRUPTIBLE_FITS]
    lines = run_python("-m", "tests.contracts.long_fits", *names).splitlines()
    assert [line.rpartition(":")[0] for line in lines] == [f"{n}: stopped, usable" for n in names]


def test_an_install_without_a_writable_directory(tmp_path):
    """Root ignores permissions, so a regular file blocks each path of a cache directory."""
    for package in ("pyrstats", "pyleaps"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=lambda *_: ["__pycache__"])
    for marker in list(tmp_path.rglob("__init__.py")):
        marker.with_name("__pycache__").touch()
    (tmp_path / "home").touch()
    cache_variables = ("HOME", "XDG_CACHE_HOME", "LOCALAPPDATA", "NUMBA_CACHE_DIR")
    env = (
        os.environ
        | dict.fromkeys(cache_variables, str(tmp_path / "home"))
        | {"PYTHONPATH": str(tmp_path)}
    )
    before = set(tmp_path.rglob("*"))
    code = """
import pyleaps, pyrstats
from pyrstats.linalg.least_squares import _triangularize_columns
fit = pyrstats.lm("Balance ~ Age + I(2 * Age)", pyrstats.datasets.load("Credit"))
print(fit.rank, len(_triangularize_columns.signatures), pyleaps.__file__)
"""
    expected = f"2 1 {tmp_path / 'pyleaps' / '__init__.py'}"
    assert run_python("-c", code, cwd=tmp_path, env=env).strip() == expected
    assert set(tmp_path.rglob("*")) == before


def test_every_model_runs_with_the_jit_disabled(tmp_path):
    code = """
import pickle, sys
from tests.contracts.test_processes import compute_small_outputs
with open(sys.argv[1], "wb") as file:
    pickle.dump(compute_small_outputs(), file)
"""
    output_path = tmp_path / "outputs.pickle"
    env = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    run_python("-W", "error::RuntimeWarning", "-c", code, str(output_path), env=env)
    actual = pickle.loads(output_path.read_bytes())
    for name, expected in compute_small_outputs().items():
        assert_same(actual[name], expected, tolerance=1e-7)


def compute_small_outputs():
    pyrstats.set_seed(1)
    outputs = {"draws": [pyrstats.rnorm(20_000), pyrstats.rpois(20_000, 12)]}
    for model in MODELS:
        x, y = model.make_data()
        outputs[model.name] = model.compute_outputs(model.fit("matrix", x, y), x)
        if model.name.startswith("glmnet"):
            sparse_x = sparse.csc_array(x.to_numpy())
            outputs[f"{model.name}-sparse"] = model.compute_outputs(
                model.fit("matrix", sparse_x, y), x
            )
    return outputs | compute_wide_outputs()


def compute_wide_outputs():
    """Fit with the kernels for wide data: the int8 screening copy, and int32 columns."""
    x = make_predictors(12, 500)
    y = make_response("numbers", x)
    outputs = {"wide lasso": [np.asarray(glmnet(x, y, nlambda=10).dev_ratio)]}
    with mock.patch.multiple(problem, _MIN_ENTRIES_TO_INTERLEAVE=1, _MIN_ENTRIES_TO_ROUND=1):
        ridge = glmnet(x.iloc[:, :30], y, alpha=0, nlambda=10)
    return outputs | {"wide ridge": [np.asarray(ridge.dev_ratio)[1:]]}
