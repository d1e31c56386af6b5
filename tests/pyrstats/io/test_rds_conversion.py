"""read_rds and read_rdata."""

import sys

import numpy as np
import pandas as pd
import pytest

from pyrstats import lm, read_rdata, read_rds
from tests.pyrstats.comparison.cases import get_rds_path
from tests.support.reference import FIXTURES, assert_close, load_r_data

WORKSPACE = FIXTURES / "comparing" / "objects.RData"


@pytest.fixture(scope="module")
def objects():
    return read_rdata(WORKSPACE)


def test_frames_equal_the_bundled_data_sets(objects):
    pd.testing.assert_frame_equal(objects["mtcars"], load_r_data("mtcars"), check_dtype=False)
    pd.testing.assert_frame_equal(objects["iris"], load_r_data("iris"))
    pd.testing.assert_frame_equal(read_rds(str(get_rds_path("iris"))), load_r_data("iris"))


def test_types_and_missing_values(objects):
    expected = {
        "size": pd.Categorical(["small", None, "large"], ["small", "medium", "large"], True),
        "group": pd.Categorical(["None", "é", "NA"], ["é", "None", "NA"]),
        "count": [1, np.nan, 3],
        "whole": [1, 2, 3],
        "real": [0.1, np.nan, np.inf],
        "flag": pd.array([True, None, False], "boolean"),
        "text": ["a", None, "NA"],
    }
    mixed = objects["mixed"]
    pd.testing.assert_frame_equal(mixed[list(expected)], pd.DataFrame(expected))
    assert list(map(str, mixed["day"])) == ["2020-02-29 00:00:00", "NaT", "1969-12-31 00:00:00"]
    assert str(mixed["time"][2]) == "2020-06-01 12:00:02+02:00"


def test_explicit_row_numbers_become_labels(objects):
    assert objects["some_rows"].index.tolist() == ["3", "1"]


def test_matrices_and_matrix_columns(objects):
    cells = [[1, 3, 5], [2, 4, 6]]
    pd.testing.assert_frame_equal(objects["named"], pd.DataFrame(cells, ["r", "s"], list("abc")))
    assert objects["bare"].tolist() == cells
    assert objects["sparse"].sparse.to_dense().loc["r"].tolist() == [0, 0, 5]
    spectra = objects["spectra"]
    assert spectra["NIR"].loc["q"].to_dict() == {"a": 1, "b": 2, "c": 3}
    assert_close(lm("y ~ NIR", spectra).fitted(), [1, 2])


def test_lists_and_fits(objects):
    nested = objects["nested"]
    assert (nested["a"], nested["b"], nested["c"]["v"], nested[3]) == (1, ["x", None], 2, 4)
    fit = read_rds(get_rds_path("with_functions"))
    assert fit["code"] == [None] * 4
    assert fit["coefficients"].index[1] == "cyl"


def test_invalid_files_are_rejected(tmp_path):
    with pytest.raises(ValueError, match="read_rdata"):
        read_rds(WORKSPACE)
    with pytest.raises(ValueError, match="read_rds"):
        read_rdata(get_rds_path("iris"))
    for content in (b"", b"a,b\n1,2\n", get_rds_path("lm").read_bytes()[:300]):
        (tmp_path / "bad.rds").write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.rds: not a complete"):
            read_rds(tmp_path / "bad.rds")


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "rdata", None)
    with pytest.raises(ModuleNotFoundError, match=r"pyrstats\[rdata\]"):
        read_rds(get_rds_path("iris"))
