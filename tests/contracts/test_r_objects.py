"""Every result class declares the R object that `compare` checks it against."""

import dataclasses
import importlib
import keyword

import numpy as np
import pytest

from pyrstats.comparison.rds import compare_saved
from pyrstats.results import Result, RObject, RValue
from pyrstats.results.pandas_types import RSeries
from pyrstats.runtime.diagnostics import PACKAGES


def iterate_subclasses(base):
    for subclass in base.__subclasses__():
        yield subclass
        yield from iterate_subclasses(subclass)


def list_result_classes():
    for package in map(importlib.import_module, PACKAGES):
        for name in package.__all__:  # Some exports are lazy.
            getattr(package, name)
    classes = {cls._kind: cls for cls in iterate_subclasses(Result) if cls._kind}
    return [cls for kind, cls in sorted(classes.items()) if kind.partition(".")[0] in PACKAGES]


RESULT_CLASSES = list_result_classes()


@pytest.mark.parametrize("result_class", RESULT_CLASSES)
def test_result_class_declares_r_object(result_class):
    assert "_r_object" in vars(result_class), "set _r_object to an RObject, or None if R has none"
    if r_object := result_class._r_object:
        assert r_object.fields or hasattr(result_class, "_pair_r_fields")


@pytest.mark.parametrize("result_class", [cls for cls in RESULT_CLASSES if cls._r_object])
def test_declared_fields_are_attributes(result_class):
    """`compare` would read a misspelled optional field as absent, and skip it."""
    r_object = result_class._r_object
    paths = [field.lstrip("?~") for field in r_object.fields.split() if field != "."]
    names = {path.partition("$")[0].lstrip("@").replace(".", "_") for path in paths}
    attributes = {*dir(result_class), *(field.name for field in dataclasses.fields(result_class))}
    assert {name + "_" * keyword.iskeyword(name) for name in names} - attributes == set()
    assert set(r_object.scales) <= set(paths)


class Area(float):
    df = 3
    _r_object = RObject("area", ". @df")


class AreaSeries(RSeries):
    df = 3
    _r_object = Area._r_object


@pytest.mark.parametrize("actual", [Area(0.5), AreaSeries([0.5])])
@pytest.mark.parametrize(
    ("value", "df", "r_class", "difference_count"),
    [(0.5, 3, "area", 0), (0.6, 3, "area", 1), (0.6, 4, "area", 2), (0.5, 3, "other", 1)],
)
def test_number_and_pandas_subclass_can_declare(actual, value, df, r_class, difference_count):
    attributes = {"class": RValue(np.array([r_class], object)), "df": RValue(np.array([df]))}
    findings = compare_saved(actual, RValue(np.array([value]), attributes), 1e-8)
    assert len(findings.differences) == difference_count
