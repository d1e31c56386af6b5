"""A saved fit opens in every later release."""

import contextlib
import dataclasses
import importlib
import io
import json
import pickle
import pkgutil
import subprocess
import sys

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pytest

from fixtures import save_fits
from pycaret_port import train, trainControl
from pyglmnet_port import glmnet
from pyrstats import lm, restore
from pyrstats.results import serialization
from pyrstats.runtime.diagnostics import PACKAGES
from tests.support.models import assert_same, for_each_interface, for_each_model, make_predictors
from tests.support.reference import ROOT, use_r_row_numbers

SAMPLES = sorted(save_fits.SAMPLE_DIRECTORY.glob("format-*/*.pickle"))
PACKAGES_BY_LAYER = ("pycaret_port", "pyleaps", "pyglmnet_port", "pypls")
HOURS = pd.date_range("2020-03-07", periods=48, freq="h", tz="UTC")
LABELS = {
    "times": HOURS.tz_localize(None),
    "times in a zone": HOURS.tz_convert("America/New_York"),
    "times in a zone without a name": HOURS.tz_convert(dateutil.tz.tzoffset("Somewhere", 3600)),
    "periods": pd.period_range("2020", periods=48, freq="W"),
    "durations": HOURS - HOURS[0],
    "two levels": pd.MultiIndex.from_arrays([HOURS, list("ab") * 24], names=["when", HOURS[0]]),
    "categories": pd.CategoricalIndex(list("ab") * 24, ["b", "a"]),
    "intervals": pd.interval_range(0, 48),
    "integers with NA": pd.Index([None, *range(47)], dtype="Int64"),
    "text with NA": pd.Index([None, *"a" * 47], dtype="string"),
    "mixed": pd.Index([HOURS[0], HOURS[1] - HOURS[0], pd.Period("2020-03"), *range(45)]),
}


class PlainUnpickler(pickle.Unpickler):
    """Allows only `restore` and the globals of NumPy and Python, and records the kinds."""

    def __init__(self, saved):
        super().__init__(io.BytesIO(saved))
        self.kinds = set()

    def find_class(self, module, name):
        if (module, name) == ("pyrstats", "restore"):
            return lambda *arguments: (self.kinds.add(arguments[1]), restore(*arguments))[1]
        assert module.partition(".")[0] in ("numpy", "builtins"), f"{module}.{name}"
        return super().find_class(module, name)


def round_trip(fit):
    return PlainUnpickler(pickle.dumps(fit)).load()


@pytest.mark.parametrize("path", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_stored_sample_prints_and_predicts_unchanged(path):
    record = json.loads(path.with_suffix(".json").read_bytes())
    fit = PlainUnpickler(path.read_bytes()).load()
    # The first release numbered rows as R does.
    with use_r_row_numbers() if path.parent.name == "format-1" else contextlib.nullcontext():
        observations = [
            save_fits.record_behavior(version, record["rows"]) for version in (fit, round_trip(fit))
        ]
    for actual in observations:
        assert actual["text"] == record["text"]
        if np.array(record["predicted"]).dtype == float:
            np.testing.assert_allclose(actual["predicted"], record["predicted"], 1e-10, 1e-12)
        else:
            assert actual["predicted"] == record["predicted"]


def test_every_kind_has_a_sample():
    for package in map(importlib.import_module, PACKAGES):
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            if "sklearn" not in module.name:
                importlib.import_module(module.name)
    covered = set()
    for path in SAMPLES:
        reader = PlainUnpickler(path.read_bytes())
        reader.load()
        covered |= reader.kinds
    assert set(serialization._KINDS) <= covered, "add a sample to fixtures/save_fits.py, and run it"
    fields = [
        field.name for kind in serialization._KINDS.values() for field in dataclasses.fields(kind)
    ]
    assert not [name for name in fields if name.startswith("_")]


def test_the_samples_open_with_nothing_imported():
    code = "import pickle, sys\nfor path in sys.argv[1:]: pickle.load(open(path, 'rb'))"
    # pycaret_port imports the other packages, so its samples come last.
    ordered = sorted(
        SAMPLES, key=lambda path: [p.encode() in path.read_bytes() for p in PACKAGES_BY_LAYER]
    )
    subprocess.run([sys.executable, "-c", code, *ordered], cwd=ROOT, check=True)


def test_the_script_preserves_existing_samples(tmp_path, monkeypatch):
    monkeypatch.setattr(save_fits, "SAMPLE_DIRECTORY", tmp_path)
    directory = tmp_path / f"format-{serialization.FORMAT}"
    directory.mkdir()
    (directory / "lm.pickle").write_bytes(b"older")
    save_fits.main()
    assert (directory / "lm.pickle").read_bytes() == b"older"
    assert not (directory / "lm.json").exists()
    assert (directory / "glm.json").exists()


@pytest.mark.parametrize(
    "saved",
    [
        (serialization.FORMAT + 1, "pyrstats.Rows", {"count": 1}),
        (serialization.FORMAT, "pyrstats.FromTheFuture", {}),
        (serialization.FORMAT, "pyrstats.Rows", {"count": 1, "from_the_future": 1}),
    ],
)
def test_a_newer_file_is_a_clear_error(saved):
    class Newer:
        def __reduce__(self):
            return restore, saved

    with pytest.raises(ValueError, match="upgrade pyrstats"):
        pickle.loads(pickle.dumps(Newer()))


def assert_reopens(model, fit, x):
    restored = round_trip(fit)
    assert str(restored) == str(fit)
    assert_same(model.compute_outputs(restored, x), model.compute_outputs(fit, x), 1e-14)


@for_each_interface
@for_each_model()
def test_a_fit_to_labeled_rows_reopens(model, interface):
    x, y = model.make_data()
    x.index = LABELS["two levels"]
    assert_reopens(model, model.fit(interface, x, y), x)


@for_each_model()
def test_a_fit_to_polars_reopens(model):
    x, y = model.make_data()
    assert_reopens(model, model.fit_frame(pl.from_pandas(model.make_frame(x, y))), x)


@for_each_model(lambda model: model.name not in ("leaps", "prcomp"))
def test_a_fit_with_the_callers_function_reopens(model):
    x, y = model.make_data()
    env = {"squash": np.tanh, "limit": 0.5, "unused": lambda: None}
    fit = model.fit("formula", x, y, "squash(age) + I(dose > limit) + mass", env=env)
    assert_reopens(model, fit, x)


@pytest.mark.parametrize("labels", LABELS)
def test_row_labels_are_kept(labels):
    fit = lm("age ~ .", make_predictors().set_axis(LABELS[labels]))
    assert fit.fitted().index.equals(LABELS[labels])
    restored = round_trip(fit).fitted()
    assert restored.index.tolist() == LABELS[labels].tolist()
    assert restored.index.names == LABELS[labels].names


def test_classes_that_are_intervals_are_kept():
    x = make_predictors()
    y = pd.cut(x.pop("age"), [-9, 0, 9])
    tuned = train(x, y, "glm", trControl=trainControl("none"))
    assert set(round_trip(tuned).predict(x)) == set(y)
    assert set(round_trip(glmnet(x, y, "binomial")).predict(x, s=0.01, type="class")) == set(y)
