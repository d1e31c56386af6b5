"""Every public result survives `pickle`, `copy.copy` and `copy.deepcopy`."""

import copy
import functools
import io
import pickle

import numpy as np
import pandas as pd
import pytest

import pycaret_port as caret
import pyglmnet_port as glmnet
import pypls as pls
import pyrstats as r
from pyrstats.results.pandas_types import RFrame, RSeries
from pyrstats.results.serialization import BUILDERS
from pyrstats.runtime.diagnostics import PACKAGES
from tests.contracts.test_saved import LABELS, SAMPLES, PlainUnpickler, round_trip
from tests.support.fits import FITS, NAMES, NUMERIC_FORMULA, REPORTS, fit_model, make_frame

DATA = make_frame()
INCOMPLETE = DATA[[*NAMES, "group"]].assign(_u_=DATA["_u_"].mask(DATA["fold"] == 0))

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@functools.cache
def get_fit(name):
    return fit_model(name, DATA)


# Subclasses of Series and DataFrame that have attributes or methods of their own.
TABLES = {
    "anova": lambda: r.anova(get_fit("lm")),
    "anova of models": lambda: r.anova(get_fit("step"), get_fit("step")),
    "drop1": lambda: r.drop1(get_fit("glm"), test="LRT"),
    "add1": lambda: r.add1(get_fit("lm"), "time"),
    "terms": lambda: get_fit("lm").predict(type="terms"),
    "confusion_glmnet": lambda: glmnet.confusion_glmnet(get_fit("cv_glmnet"), DATA),
    "roc_glmnet": lambda: glmnet.roc_glmnet(get_fit("cv_glmnet"), DATA),
    "makeX": lambda: glmnet.makeX(INCOMPLETE, na_impute=True),
    "sparse makeX": lambda: glmnet.makeX(INCOMPLETE, sparse=True),
    "stdize": lambda: pls.stdize(DATA[NAMES]),
    "msc": lambda: pls.msc(DATA[NAMES]),
    "expand_grid": lambda: caret.expand_grid(lambda_=[0.1, 1], kind=["a", "b"]),
    "results": lambda: get_fit("train of classes").results,
    "bestTune": lambda: get_fit("train of classes").bestTune,
    "rounded bestTune": lambda: get_fit("train of classes").bestTune.round(2),
}
# Series and DataFrames that differ from pandas' own only in how they print.
PLAIN_TABLES = {
    "coef": lambda: get_fit("glmnet").coef(s=0.1),
    "coef with vcov": lambda: get_fit("regsubsets").coef(2, vcov=True),
    "scores": lambda: get_fit("pcr").scores,
    "vif": lambda: r.vif(get_fit("lm")),
}
OTHER_VALUES = {
    "logLik": lambda: r.logLik(get_fit("lm")),
    "se_fit": lambda: get_fit("lm").predict(DATA, se_fit=True),
    "confusion by lambda": lambda: glmnet.confusion_glmnet(get_fit("cv_glmnet"), DATA, s=[0.1, 0]),
    "coef by class": lambda: get_fit("multinomial").coef(s=0.1),
    "glmnet_measures": glmnet.glmnet_measures,
    "makeX with test": lambda: glmnet.makeX(INCOMPLETE, INCOMPLETE, na_impute=True),
    "relaxed": lambda: (
        glmnet.cv_glmnet(NUMERIC_FORMULA, data=DATA, foldid="fold", relax=True).relaxed
    ),
    "cvsegments": lambda: pls.cvsegments(10, 3, type="interleaved"),
    "trainControl": lambda: caret.trainControl("cv", 3),
    "family": lambda: r.binomial("probit"),
}
RESULTS = (
    {name: functools.partial(get_fit, name) for name in FITS}
    | {name: functools.partial(report, DATA) for name, report in REPORTS.items()}
    | TABLES
    | OTHER_VALUES
)


class ClassFreeUnpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if module.partition(".")[0] in PACKAGES:
            assert (module, name) == ("pyrstats", "restore")
        return super().find_class(module, name)


def pickle_and_load(value):
    return ClassFreeUnpickler(io.BytesIO(pickle.dumps(value))).load()


COPY_FUNCTIONS = [pickle_and_load, copy.copy, copy.deepcopy]


def assert_tables_equal(actual, expected):
    is_series = isinstance(expected, pd.Series)
    assert_equal = pd.testing.assert_series_equal if is_series else pd.testing.assert_frame_equal
    options = {"check_exact": True, "check_freq": False}
    assert_equal(actual.copy(), expected.copy(), **options)
    assert actual.attrs.keys() == expected.attrs.keys()


@pytest.mark.parametrize("duplicate", COPY_FUNCTIONS)
@pytest.mark.parametrize("name", RESULTS)
def test_result_keeps_its_class_text_and_tidy_frame(name, duplicate):
    expected = RESULTS[name]()
    actual = duplicate(expected)
    assert type(actual) is type(expected)
    assert repr(actual) == repr(expected)
    if hasattr(type(expected), "tidy"):
        pd.testing.assert_frame_equal(r.tidy(actual), r.tidy(expected))


@pytest.mark.parametrize("duplicate", [round_trip, copy.copy, copy.deepcopy])
@pytest.mark.parametrize("name", TABLES)
def test_table_keeps_its_values_and_attributes(name, duplicate):
    expected = TABLES[name]()
    actual = duplicate(expected)
    assert_tables_equal(actual, expected)
    for attribute in ("percent_correct", "thresholds", "constant", "means", "center", "reference"):
        assert repr(getattr(actual, attribute, None)) == repr(getattr(expected, attribute, None))


@pytest.mark.parametrize("name", PLAIN_TABLES)
def test_plain_table_pickles_as_pandas_and_copies_with_its_text(name):
    expected = PLAIN_TABLES[name]()
    loaded = pickle_and_load(expected)
    assert type(loaded) in (pd.Series, pd.DataFrame)
    assert_tables_equal(loaded, expected)
    assert repr(copy.copy(expected)) == repr(copy.deepcopy(expected)) == repr(expected)


def test_copied_sparse_coefficients_keep_their_names():
    beta = get_fit("glmnet").beta
    assert repr(copy.copy(beta)) == repr(copy.deepcopy(beta)) == repr(beta)


def test_every_value_kind_has_a_saved_sample():
    unpicklers = [PlainUnpickler(path.read_bytes()) for path in SAMPLES]
    for unpickler in unpicklers:
        unpickler.load()
    assert set(BUILDERS) <= {kind for unpickler in unpicklers for kind in unpickler.kinds}


def test_every_table_subclass_has_a_kind():
    subclasses = [*RSeries.__subclasses__(), *RFrame.__subclasses__()]
    names = {kind.partition(".")[2] for kind in BUILDERS}
    assert {c.__name__ for c in subclasses if not c.__module__.startswith("tests")} <= names


@pytest.mark.parametrize("labels", LABELS)
def test_table_keeps_any_index_and_column_dtype(labels):
    expected = pls.stdize(DATA[NAMES][:48].set_axis(LABELS[labels]))
    expected["labels"] = LABELS[labels].get_level_values(0)
    assert_tables_equal(pickle_and_load(expected), expected)


def test_deep_copy_of_a_table_shares_no_attribute():
    curve = TABLES["roc_glmnet"]()
    assert not np.shares_memory(copy.deepcopy(curve).thresholds, curve.thresholds)


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("function", [r.lm, pls.plsr])
def test_copied_fit_keeps_the_data_for_update(function, duplicate):
    original = function("time ~ w + fold", data=DATA, env=globals())
    actual, expected = (
        r.update(result, ". ~ . + group") for result in (duplicate(original), original)
    )
    assert actual.coef().equals(expected.coef())


def test_tidy_lists_confusion_counts_and_roc_thresholds():
    scores, classes = [-1.0, 1, 2, 2], ["a", "a", "b", "b"]
    counts = r.tidy(glmnet.confusion_glmnet(scores, newy=classes))
    assert counts.to_dict("list") == {"Predicted": classes, "True": list("abab"), "n": [1, 0, 1, 2]}
    points = r.tidy(glmnet.roc_glmnet(scores, newy=classes))
    assert points.to_dict("list") == {"threshold": [2, 1, -1], "FPR": [0, 0.5, 1], "TPR": [1, 1, 1]}
