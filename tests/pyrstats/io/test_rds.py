"""Values that R serializes are read back unchanged. fixtures/scripts/r_files.R writes the files."""

import inspect
import sys

import numpy as np
import pandas as pd
import pytest

from pyrstats import lm, read_rdata, read_rds
from pyrstats.io import rdata_internals
from tests.support.reference import FIXTURES, assert_close, load_fixture

DIRECTORY = FIXTURES / "r_files"
RANDOM_FRAMES = load_fixture("r_files/random")
EXPECTED = load_fixture("r_files/examples")


def to_list(values):
    return [None if pd.isna(value) else value for value in values]


def assert_column_equal(actual, record, relative_tolerance):
    column_type, expected = record["type"], record["values"]
    if column_type in ("double", "complex"):
        assert actual.dtype == {"double": float, "complex": complex}[column_type]
        actual_components = actual.to_numpy().real, actual.to_numpy().imag
        expected_components = expected, record.get("imaginary", [0] * len(expected))
        np.testing.assert_allclose(
            actual_components, np.array(expected_components, float), rtol=relative_tolerance
        )
        return
    if column_type in ("factor", "ordered"):
        assert list(actual.cat.categories) == record["levels"]
        assert actual.cat.ordered == (column_type == "ordered")
    elif column_type == "date":
        actual = (actual - pd.Timestamp("1970-01-01")).dt.days
    elif column_type == "time":
        assert to_list(actual.dt.strftime("%Y-%m-%d %H:%M:%S")) == record["local"]
        actual = (actual - pd.Timestamp("1970-01-01", tz="UTC")).dt.total_seconds()
    else:
        kinds = {"character": "O", "logical": "b", "integer": "if", "raw": "u"}
        assert actual.dtype.kind in kinds[column_type]
    assert to_list(actual) == expected


@pytest.mark.parametrize("file_name", RANDOM_FRAMES)
def test_random_frames_round_trip(file_name):
    # With ascii = TRUE, R writes only 16 significant digits.
    relative_tolerance = 1e-15 if "ascii_TRUE" in file_name else 0
    frames = read_rds(DIRECTORY / file_name)
    for frame, record in zip(frames, RANDOM_FRAMES[file_name], strict=True):
        is_automatic = isinstance(frame.index, pd.RangeIndex)
        labels = (frame.index + 1).astype(str) if is_automatic else frame.index
        assert list(labels) == record["row_names"]
        assert list(frame) == list(record["columns"])
        for name, column in record["columns"].items():
            assert_column_equal(frame[name], column, relative_tolerance)


@pytest.fixture(scope="module")
def examples():
    return read_rdata(DIRECTORY / "examples.RData")


def test_altrep_objects(examples):
    assert examples["descending"].tolist() == [5, 4, 3, 2, 1]
    assert list(examples["large_levels"].categories) == ["100000", "200000"]
    assert examples["rounded"] == "0.3"
    assert examples["wrapped_list"] == {"a": 1, "b": "x"}
    fit = lm("y ~ g", examples["deferred"])
    assert len(fit.fitted_values) == 4
    assert_close(fit.coefficients, EXPECTED["deferred_coefficients"])


def test_uncommon_types(examples):
    assert examples["pairs"] == read_rds(DIRECTORY / "pairlist.rds") == {"a": 1, "b": "x"}
    assert examples["expressions"] == ["f(x, n = NA)", 2]
    assert to_list(examples["large_integers"]) == [2**53 + 1, None]
    assert list(examples["repeated_names"]) == ["a", 1, "m"]
    dtypes = list(map(str, examples["no_rows"].dtypes))
    assert dtypes == ["float64", "str", "category", "datetime64[us]"]


def test_unrepresentable_times_warn_with_the_column_name():
    with pytest.warns(UserWarning, match="column") as caught:
        frame = read_rds(DIRECTORY / "extreme_times.rds")
    messages = [str(warning.message) for warning in caught]
    prefixes = ["column 'day': 2 date", "column 'east': 2 date", "column 'rule': the time zone"]
    assert all(m.startswith(prefix) for m, prefix in zip(messages, prefixes, strict=True))
    assert frame.isna().sum().tolist() == [2, 1, 2, 0]
    assert frame.time[0].microsecond == 250_000
    assert "9999-12-31 23:59:59" in frame.to_string()
    assert frame.rule[2].timestamp() == 2


def test_latin1_is_decoded_as_cp1252(examples):
    assert examples["euro"] == "€"


@pytest.mark.parametrize("version", [2, 3])
def test_unmarked_text_needs_an_encoding(version):
    path = DIRECTORY / f"unmarked_v{version}.rds"
    with pytest.raises(ValueError, match=r"column 'city'.*encoding="):
        read_rds(path)
    assert read_rds(path, encoding="latin1").city[0] == "Zürich"
    with pytest.raises(ValueError, match="'latin-99' is unknown"):
        read_rds(path, encoding="latin-99")


def test_invalid_factor_names_the_column():
    with pytest.raises(ValueError, match="column 'g' is a factor"):
        read_rds(DIRECTORY / "repeated_levels.rds")


def test_long_pairlists_and_deep_calls_need_no_recursion():
    recursion_limit = sys.getrecursionlimit()
    assert read_rdata(DIRECTORY / "many_objects.RData") == {f"v{i}": i for i in range(1, 3001)}
    fit = read_rds(DIRECTORY / "wide_fit.rds")
    assert_close(fit["coefficients"][:3], EXPECTED["wide_coefficients"])
    assert fit["terms"].endswith("V1199), V1200))")
    assert sys.getrecursionlimit() == recursion_limit


def test_deep_lists_name_the_recursion_limit():
    with pytest.raises(ValueError, match="nested deeper"):
        read_rds(DIRECTORY / "deep_list.rds")


@pytest.mark.parametrize("format_name", ["xdr", "ascii"])
def test_values_after_functions_are_intact(format_name):
    result = read_rds(DIRECTORY / f"functions_{format_name}.rds")
    assert result["code"] == [None] * 7
    assert result["last"].to_dict() == {"used": 1.5}


def test_every_truncation_is_an_error(tmp_path):
    content = (DIRECTORY / "uncompressed.rds").read_bytes()
    for length in range(len(content)):
        (tmp_path / "truncated.rds").write_bytes(content[:length])
        with pytest.raises(ValueError, match="not a complete"):
            read_rds(tmp_path / "truncated.rds")


def test_private_rdata_methods_keep_their_signatures():
    """An override is silently unused if rdata renames the method."""

    expected_parameters = {
        "parse_all": [],
        "parse_int": [],
        "parse_string": ["length"],
        "parse_double_array": [],
        "parse_complex_array": [],
        "parse_R_object": ["reference_list", "bytecode_rep_list", "info_int"],
        "_parse_array": ["dtype"],
        "_parse_array_values": ["dtype", "length"],
    }
    for class_name in ("ParserXDR", "ParserASCII", "ParserBinary"):
        for name, expected in expected_parameters.items():
            method = getattr(getattr(rdata_internals, class_name), name)
            assert list(inspect.signature(method).parameters)[1:] == expected
    assert callable(rdata_internals.ParserASCII._readline)
