"""Star imports."""

import importlib
import itertools

import numpy as np
import pandas as pd

from pyrstats.runtime.diagnostics import PACKAGES

# Names that the first release already shared with NumPy or pandas.
RELEASED_OVERLAP = {"matrix", "options", "power", "read_csv", "read_table"}
ESTIMATOR_MODULES = [f"{name}.sklearn" for name in PACKAGES if name != "pycaret_port"]


def import_star(*modules):
    namespace = {}
    exec("\n".join(f"from {module} import *" for module in modules), namespace)  # noqa: S102
    del namespace["__builtins__"]
    return namespace


def test_star_imports_give_the_same_objects_in_any_order():
    expected = import_star(*PACKAGES)
    for order in itertools.permutations(PACKAGES):
        assert import_star(*order) == expected


def test_star_imports_hide_no_builtin_or_usual_module():
    names = import_star(*PACKAGES, *ESTIMATOR_MODULES).keys()
    assert not names & {*dir(importlib.import_module("builtins")), "np", "pd", "plt", "sklearn"}
    assert not names & {"df", "dt", "scale"}
    assert not names & {*np.__all__, *pd.__all__} - RELEASED_OVERLAP
