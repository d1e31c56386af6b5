"""Every public function, class and method has a numpydoc docstring whose example runs."""

import doctest
import importlib
import inspect

import pytest
from numpydoc.validate import validate

from pyrstats.runtime.diagnostics import PACKAGES

MODULES = [
    *PACKAGES,
    *(f"{name}.sklearn" for name in PACKAGES if name != "pycaret_port"),
    "pyrstats.formula",
    "pyrstats.datasets",
]
# Codes of numpydoc.validate: sections, summary, parameters, return value and examples.
FUNCTION_CHECKS = {"GL06", "GL07", "GL08", "SS01", "SS03", "SS06", "EX01"}
FUNCTION_CHECKS |= {"PR01", "PR02", "PR03", "PR04", "PR07", "PR10", "RT01", "RT03"}
# Users never call the constructor of a result class, whose fields are listed under Attributes.
RESULT_CHECKS = {code for code in FUNCTION_CHECKS if not code.startswith("PR")}
# User-facing methods, in addition to those that are also exported as generic functions.
USER_METHODS = {"to_markdown", "to_latex", "fit", "transform", "predict_proba", "decision_function"}
USER_METHODS |= {"predict_log_proba", "get_feature_names_out"}


def is_project_object(item):
    return getattr(item, "__module__", "").partition(".")[0] in PACKAGES


def collect_exports():
    exports = {}
    for module in map(importlib.import_module, MODULES):
        # `__all__` of a package omits the names that would replace those of other libraries.
        for name in dir(module) if module.__name__ in PACKAGES else module.__all__:
            if callable(item := getattr(module, name)) and is_project_object(item):
                exports.setdefault(item, f"{module.__name__}.{name}")
    return exports


def collect_methods(exports):
    methods = {}
    for owner, path in exports.items():
        members = inspect.getmembers(owner, inspect.isfunction) if inspect.isclass(owner) else []
        for name, method in members:
            if not name.startswith("_") and is_project_object(method):
                methods.setdefault(method, f"{path}.{name}")
    return methods


EXPORTS = collect_exports()
METHODS = collect_methods(EXPORTS)
USER_NAMES = USER_METHODS | {item.__name__ for item in EXPORTS}
PUBLIC = EXPORTS | {item: path for item, path in METHODS.items() if item.__name__ in USER_NAMES}
for_each_public_object = pytest.mark.parametrize(
    ("item", "path"),
    PUBLIC.items(),
    ids=[f"{item.__module__}:{item.__qualname__}" for item in PUBLIC],
)


@for_each_public_object
def test_docstring_follows_numpydoc(item, path):
    is_result = inspect.isclass(item) and "Parameters\n" not in (item.__doc__ or "")
    assert not (is_result and ".sklearn." in path), "an estimator documents its parameters"
    checks = RESULT_CHECKS if is_result else FUNCTION_CHECKS
    assert [message for code, message in validate(path)["errors"] if code in checks] == []


@for_each_public_object
def test_docstring_example_runs(item, path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(item) or "", {}, path, None, 0)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    results = runner.run(example)
    assert results.attempted > 0
    assert results.failed == 0


@pytest.mark.parametrize("package", PACKAGES)
def test_other_methods_have_a_summary_line(package):
    methods = [method for method in METHODS if method.__module__.startswith(package)]
    assert [method.__qualname__ for method in methods if not inspect.getdoc(method)] == []
