"""The bundled data sets, their credits and the package's license metadata."""

import json
import tomllib

import pytest

from pyrstats import datasets, lm
from tests.support.reference import ROOT

DIRECTORY = ROOT / "pyrstats" / "datasets"
SPDX_EXPRESSIONS = {
    "GPL-2": "GPL-2.0-only",
    "GPL-2 | GPL-3": "(GPL-2.0-only OR GPL-3.0-only)",
    "GPL (>= 2)": "GPL-2.0-or-later",
    "LGPL (>= 2)": "LGPL-2.0-or-later",
}


def test_every_file_is_loadable_and_credited():
    assert {path.stem for path in DIRECTORY.glob("*.json")} == set(datasets.NAMES)
    credits_text = (DIRECTORY / "CREDITS.md").read_text()
    for name in datasets.NAMES:
        assert f"`{name}`" in credits_text
        assert len(datasets.load(name))


def test_metadata_states_every_license():
    licenses = {json.loads(path.read_bytes())["licence"] for path in DIRECTORY.glob("*.json")}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(project["license"].split(" AND ")) == {"MIT", *map(SPDX_EXPRESSIONS.get, licenses)}
    assert all(any(ROOT.glob(pattern)) for pattern in project["license-files"])


def test_boston_reproduces_the_textbook_fit():
    boston = datasets.load("Boston")
    assert boston.shape == (506, 13)
    assert list(lm("medv ~ lstat", boston).coef()) == pytest.approx([34.55, -0.95], abs=0.005)


def test_tecator_contains_two_matrices():
    shapes = {name: matrix.shape for name, matrix in datasets.load("tecator").items()}
    assert shapes == {"absorp": (215, 100), "endpoints": (215, 3)}
