"""Every Boolean parameter rejects the text "FALSE", which Python would take as true."""

import annotationlib
import functools
import importlib
import inspect
import re

import pytest

from pyrstats import summary
from pyrstats.results import Result
from pyrstats.runtime.diagnostics import PACKAGES
from tests.support.fits import FITS, NAMES, NUMERIC_FORMULA, REPORTS, fit_model, make_frame

DATA = make_frame()
X, Y = DATA[NAMES], DATA["<i>$y^$"]
MODULES = [*PACKAGES, *(f"{name}.sklearn" for name in PACKAGES if name != "pycaret_port")]
# These take arrays from other modules of the package, and the manual does not list them.
INTERNAL_METHODS = {
    "PreProcess.apply",
    "MvrBase.encode_new_data",
    "RegsubsetsBase.compute_statistics",
}
get_fit = functools.cache(lambda name: fit_model(name, DATA))


def get_parameters(function):
    format = annotationlib.Format.STRING
    return inspect.signature(function, annotation_format=format).parameters.values()


def find_boolean_parameters(function):
    return [
        parameter.name
        for parameter in get_parameters(function)
        if isinstance(parameter.default, bool) or re.search(r"\bbool\b", str(parameter.annotation))
    ]


def find_subclasses(base):
    return {base}.union(*map(find_subclasses, base.__subclasses__()))


def find_public_callables():
    """Return the exported functions and estimators, and the public methods of all results."""
    modules = map(importlib.import_module, MODULES)
    exported = {
        getattr(module, name)
        for module in modules
        for name in module.__all__
        if callable(getattr(module, name))
    }
    classes = set(filter(inspect.isclass, exported)) | find_subclasses(Result)
    methods = {
        method
        for owner in classes
        for name, method in inspect.getmembers(owner, inspect.isfunction)
        if not name.startswith("_") and method.__module__.partition(".")[0] in PACKAGES
    }
    estimators = {owner for owner in classes if hasattr(owner, "get_params")}
    callables = (exported - classes) | estimators | methods
    return [item for item in callables if item.__qualname__ not in INTERNAL_METHODS]


@functools.cache
def find_instance(method):
    """Return a result whose class has `method`."""

    def generate_results():
        yield from map(get_fit, FITS)
        yield from (make_report(DATA) for make_report in REPORTS.values())
        yield from (summary(get_fit(name)) for name in FITS if hasattr(get_fit(name), "summary"))

    owners = (r for r in generate_results() if getattr(type(r), method.__name__, None) is method)
    return next(owners)


def build_arguments(function):
    """Return valid arguments for `function`, by name."""
    name, package = function.__name__, function.__module__.partition(".")[0]
    arguments_by_functions = {
        "lm glm mvr pcr plsr model_frame model_matrix": {"formula": NUMERIC_FORMULA, "data": DATA},
        "coxph": {"formula": "Surv(time, status) ~ group", "data": DATA},
        "read_csv read_csv2 read_table": {"text": "a\n1\n"},
        "best oneSE tolerance": {"x": get_fit("train").results},
        "glmnet cv_glmnet bigGlm cva_glmnet leaps regsubsets cv_regsubsets": {"y": Y},
        "train": {"form": NUMERIC_FORMULA, "data": DATA, "method": "lm"},
        "relax_glmnet": {"fit": get_fit("glmnet of a matrix"), "x": X, "y": Y},
        "coxnet_deviance": {"y": DATA[["time", "status"]]},
        "t_test wilcox_test cor_test ks_test": {"x": Y, "y": DATA["time"]},
        "princomp": {"x": X},
        "vcovHC": {"x": get_fit("lm")},
        "Anova": {"mod": get_fit("lm")},
        "bptest dwtest": {"formula": get_fit("lm")},
        "outlierTest durbinWatsonTest avPlot avPlots": {"model": get_fit("lm")},
        "TukeyHSD": {"x": get_fit("aov")},
        "dnorm dt dchisq df": {"x": 1},
        "compare": {"theirs": "[1] 1"},
        "sample": {"x": range(5)},
        "contr_SAS contr_helmert contr_poly contr_sum contr_treatment": {"n": 3},
        "contrasts": {"x": DATA["group"]},
        "bs ns": {"x": Y},
        "sparse_model_matrix": {"formula": NUMERIC_FORMULA, "data": DATA},
    }
    overrides = {key: item for keys, item in arguments_by_functions.items() for key in keys.split()}
    required = {
        **dict.fromkeys(("x", "X", "train", "ours", "theirs"), X),
        **dict.fromkeys(("y", "Y", "pred", "obs", "values"), Y),
        **dict.fromkeys(("ncomp", "id", "num", "initialWindow"), 2),
        **dict.fromkeys(("p", "q", "df", "df1", "df2"), 1),
        "Xy": X.assign(y=Y),
        "fit": get_fit("pcr" if package == "pypls" else "lm"),
        "object": get_fit("train"),
        "metric": "RMSE",
        "termlabels": ["a"],
    }
    arguments = {
        parameter.name: find_instance(function)
        if parameter.name == "self"
        else required.get(parameter.name)
        for parameter in get_parameters(function)
        if parameter.default is parameter.empty
        and parameter.kind <= parameter.POSITIONAL_OR_KEYWORD
    }
    return arguments | (overrides.get(name, {}) if "self" not in arguments else {})


CASES = sorted(
    ((item, name) for item in find_public_callables() for name in find_boolean_parameters(item)),
    key=lambda case: (case[0].__qualname__, case[1]),
)


def test_signatures_yield_known_boolean_parameters():
    names = {(function.__qualname__, name) for function, name in CASES}
    assert {("Lm.predict", "se_fit"), ("step", "trace"), ("PcrRegressor", "scale")} <= names


@pytest.mark.parametrize(
    ("function", "name"), CASES, ids=[f"{item.__qualname__}-{name}" for item, name in CASES]
)
def test_boolean_parameter_rejects_text(function, name):
    arguments = build_arguments(function) | {name: "FALSE"}
    if name == "standardize_response":
        arguments |= {"y": X, "family": "mgaussian"}
    positional = [
        arguments.pop(parameter.name)
        for parameter in get_parameters(function)
        if parameter.kind is parameter.POSITIONAL_ONLY or parameter.name == "self"
    ]
    with pytest.raises((TypeError, ValueError), match=rf"(?s)\b{name}\b.*FALSE"):
        result = function(*positional, **arguments)
        if inspect.isclass(function):  # scikit-learn's estimators validate in fit.
            result.fit(X, Y > 0 if "Classifier" in function.__name__ else Y)


@pytest.mark.parametrize("name", ["prcomp", "pcr"])
def test_biplot_rejects_text_in_forwarded_argument(name):
    with pytest.raises(TypeError, match="var_axes must be True or False"):
        get_fit(name).biplot(var_axes="FALSE")
