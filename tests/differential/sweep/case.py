"""One data frame and one model function, with R's results for them."""

import functools
import hashlib
import json
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pyrstats import set_seed
from tests.differential.sweep.models import MODELS
from tests.support.agreement import measure_disagreement
from tests.support.live_r import LiveR

TOLERANCE = 1e-8
_SCRIPT = Path(__file__).with_name("reference.R")


class Reference:
    """Calls the functions of reference.R, and caches their values in `directory`."""

    def __init__(self, r: LiveR, directory: Path) -> None:
        self.r = r
        self.directory = directory.resolve() / _hash_text(_SCRIPT.read_text())
        self.directory.mkdir(parents=True, exist_ok=True)
        self.is_sourced = False

    def call(self, function, *arguments, **options):
        texts = [_format_r_value(value) for value in arguments]
        texts += [f"{name} = {_format_r_value(value)}" for name, value in options.items()]
        code = f"{function}({', '.join(texts)})"
        path = self.directory / f"{_hash_text(code)}.json"
        if not path.exists():
            if not self.is_sourced:
                self.r.run(f"source({_format_r_value(_SCRIPT)}); NULL")
                self.is_sourced = True
            path.write_text(json.dumps(self.r.run(code)))
        return json.loads(path.read_text())


def _hash_text(text):
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def _format_r_value(value):
    return str(value).upper() if isinstance(value, int) else json.dumps(str(value))


@dataclass(frozen=True)
class ModelData:
    """R's model matrix without its intercept, its response, and pls's segment of each row."""

    x: np.ndarray
    y: np.ndarray
    folds: np.ndarray
    names: list[str]


@dataclass(frozen=True)
class Case:
    reference: Reference
    path: Path
    model: str
    frame: object
    stable_poly: bool = False

    def run_r(self, **options):
        """Return the fields of R's fit as arrays, or None if R raises an error."""
        fields = self._call_r("run_model", **options).get("fields")
        return fields and {
            name: value if name == "names" else np.array(value, float)
            for name, value in fields.items()
        }

    def run_python(self):
        """Return the fields of our fit, or the ValueError that rejects the input."""
        arguments = self.arguments
        set_seed(1)
        with warnings.catch_warnings(action="ignore"):
            try:
                return MODELS[self.model](self.frame, arguments)
            except ValueError as error:
                return error

    @functools.cached_property
    def arguments(self):
        return self._call_r("run_model")["arguments"]

    @functools.cached_property
    def data(self):
        output_path = self.path.with_suffix(f".{self.model}.{self.stable_poly}.bin")
        names = self._call_r("write_model_data", output_path)
        y, folds, *_ = columns = np.fromfile(output_path).reshape(len(names) + 2, -1)
        return ModelData(columns[2:].T, y, folds, names)

    def _call_r(self, function, *arguments, **options):
        options["stable_poly"] = self.stable_poly
        return self.reference.call(function, self.path, self.model, *arguments, **options)


def is_close(actual, expected):
    return measure_disagreement(actual, expected)[0] <= TOLERANCE


def find_differences(actual, expected):
    """Return the relative error of each field that differs by more than `TOLERANCE`."""
    errors = {
        name: measure_disagreement(actual[name], expected[name])[0] if name in expected else np.inf
        for name in actual
    }
    return {name: error for name, error in errors.items() if error > TOLERANCE}
