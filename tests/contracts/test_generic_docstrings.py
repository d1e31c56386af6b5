"""`help(coef)` and the other generics list the arguments of each class that they apply to.

Run this file as a script to rewrite those lists in pyrstats/generics.py.
"""

import importlib
import inspect
import re
import textwrap
from pathlib import Path

import pytest

from pyrstats import generics
from pyrstats.runtime.diagnostics import PACKAGES

GENERICS = [
    name
    for name, function in inspect.getmembers(generics, inspect.isfunction)
    if "By class:" in (function.__doc__ or "")
]
METHOD_LIST = r"(help\(type\(fit\)\.{}\)`.*?By class:\n\n)(.*?)(\n\n)"


def list_parameters(method):
    parameters = list(inspect.signature(method).parameters.values())[1:]
    return ", ".join(
        "..." if parameter.kind is parameter.VAR_KEYWORD else parameter.name
        for parameter in parameters
        if parameter.kind is not parameter.VAR_POSITIONAL
    )


def format_method_list(generic):
    classes_by_parameters = {}
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:
            exported = getattr(package, name)
            method = getattr(exported, generic, None) if inspect.isclass(exported) else None
            if inspect.isfunction(method) and method.__module__.startswith(PACKAGES):
                classes_by_parameters.setdefault(list_parameters(method), set()).add(name)
    items = [
        f"- {', '.join(sorted(names))}: {parameters or 'no arguments'}"
        for parameters, names in classes_by_parameters.items()
    ]
    indents = {"initial_indent": " " * 8, "subsequent_indent": " " * 10}
    return "\n".join(textwrap.fill(item, 100, **indents) for item in sorted(items))


def find_method_list(generic, source):
    return re.search(METHOD_LIST.format(generic), source, re.DOTALL)


@pytest.mark.parametrize("generic", GENERICS)
def test_the_docstring_lists_the_arguments_of_each_class(generic):
    documented = find_method_list(generic, inspect.getsource(generics))[2]
    assert documented == format_method_list(generic), f"run python -m {__spec__.name}"


def test_coef_lists_the_model_packages():
    assert "Regsubsets: id, vcov" in generics.coef.__doc__
    assert "Mvr: ncomp" in generics.coef.__doc__


if __name__ == "__main__":
    path = Path(generics.__file__)
    text = path.read_text("utf-8")
    for name in GENERICS:
        start, end = find_method_list(name, text).span(2)
        text = text[:start] + format_method_list(name) + text[end:]
    path.write_text(text, "utf-8")
