"""The `Call:` line of every model function shows each argument that is not at its default."""

import ast
import inspect
import sys
from pathlib import Path

import numpy as np
import pytest

from pycaret_port import train
from pyglmnet_port import bigGlm, cv_glmnet, cva_glmnet, glmnet, survfit
from pyleaps import cv_regsubsets, regsubsets
from pypls import mvr, pcr, plsr
from pyrstats import boot, boot_ci, coxph, cv_glm, glm, lm, princomp, roc
from pyrstats.results import format_call

PACKAGES = ("pyrstats", "pyleaps", "pyglmnet_port", "pypls", "pycaret_port")
SOURCE_PATHS = [
    path for package in PACKAGES for path in (Path(__file__).parents[2] / package).rglob("*.py")
]
FUNCTIONS = [lm, glm, cv_glm, regsubsets, cv_regsubsets, mvr, pcr, plsr, train]
FUNCTIONS += [glmnet, cv_glmnet, cva_glmnet, bigGlm, survfit, boot, boot_ci, roc, coxph, princomp]
# Arguments that are validated before the call is formatted. Booleans are negated instead.
VALID_VALUES = {
    mvr: {"method": "simpls", "x": True},
    plsr: {"method": "simpls", "x": True},
    pcr: {"method": "svdpc", "x": True},
    roc: {"direction": "<"},
}


class CallFormatted(Exception):
    """Stops a model function as soon as it has formatted its call."""


def capture_call(monkeypatch, function, *args, **kwargs):
    def raise_call(*args, **kwargs):
        raise CallFormatted(format_call(*args, **kwargs))

    monkeypatch.setattr(sys.modules[function.__module__], "format_call", raise_call)
    with pytest.raises(CallFormatted) as raised:
        function(*args, **kwargs)
    return str(raised.value)


def list_parameters(function):
    """Return the parameters after the first; `train` shows `form` as its first argument."""
    parameters = list(inspect.signature(function).parameters.values())[1:]
    return [p for p in parameters if p.kind is not p.VAR_POSITIONAL and p.name != "form"]


@pytest.mark.parametrize(
    ("function", "parameter"),
    [
        pytest.param(function, parameter, id=f"{function.__name__}-{parameter.name}")
        for function in FUNCTIONS
        for parameter in list_parameters(function)
    ],
)
def test_call_shows_exactly_the_non_default_argument(monkeypatch, function, parameter):
    name = "forwarded" if parameter.kind is parameter.VAR_KEYWORD else parameter.name
    value = not parameter.default if isinstance(parameter.default, bool) else 12345
    arguments = {name: VALID_VALUES.get(function, {}).get(name, value)}
    if function is roc and name == "forwarded":
        arguments = {"plot": True} | arguments
    if function in (mvr, pcr, plsr):
        # These encode the data first, so the data arguments are only recorded.
        module = sys.modules[function.__module__]
        data = module.DataArguments(np.eye(3), np.arange(3.0)).to_model_data()
        monkeypatch.setattr(module, "build_model_data", lambda source: data)
        if name == "y":  # After a formula, a number in this position is ncomp.
            arguments = {"y": [1]}
    named = [p for p in list_parameters(function) if p.kind is not p.VAR_KEYWORD]
    required = [p.name for p in named if p.default is p.empty]
    arguments = dict.fromkeys(required, 1) | arguments
    expected = ", ".join(f"{key}={item!r}" for key, item in arguments.items()).replace("'", '"')
    call = capture_call(monkeypatch, function, "y ~ x", **arguments)
    assert call == f'{function.__name__}("y ~ x", {expected})'


def test_every_function_that_formats_a_call_is_listed():
    names = {
        node.args[0].id
        for path in SOURCE_PATHS
        if "format_call(" in (source := path.read_text("utf-8"))
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) == "format_call"
        and isinstance(node.args[0], ast.Name)
    }
    assert names - {"update"} <= {function.__name__ for function in FUNCTIONS}


def test_no_source_file_reads_its_local_namespace():
    violations = [
        f"{path}:{node.lineno}"
        for path in SOURCE_PATHS
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.Call)
        and getattr(node.func, "id", None) in ("locals", "vars")
        and not node.args
    ]
    assert violations == []
