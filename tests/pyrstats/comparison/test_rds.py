"""Comparison with .rds files, and the diagnosis of mismatches in both text and files."""

import dataclasses

import numpy as np
import pandas as pd
import pytest

from pycaret_port import preProcess
from pyglmnet_port import glmnet
from pyleaps import bestglm
from pypls import plsr
from pyrstats import compare, lm, prcomp
from pyrstats.comparison.rds import compare_saved
from pyrstats.io.rds import parse_rds
from pyrstats.results.r_object import get_r_object
from tests.pyrstats.comparison.cases import TEXTS, get_rds_path, get_result
from tests.support.reference import load_r_data

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

FILE_ONLY_NAMES = ["plsr", "pcr", "regsubsets_forced", "regsubsets_forward"]
NAMES = [name for name in [*TEXTS["same"], *FILE_ONLY_NAMES] if name != "pls_summary"]


def is_match(value, path):
    try:
        return bool(compare(value, path))
    except ValueError as error:
        assert "Nothing could be compared" in str(error)
        return False


@pytest.mark.parametrize("name", NAMES)
def test_each_object_matches_only_its_file(name):
    result = compare(get_result(name), get_rds_path(name))
    assert result, result
    assert result.compared == result.total > 0
    assert [other for other in NAMES if is_match(get_result(name), get_rds_path(other))] == [name]


def iterate_arrays(value):
    if isinstance(value.data, list):
        for item in value.data:
            yield from iterate_arrays(item)
    elif "x" in value.attributes:
        yield value.attributes["x"].data
    elif isinstance(value.data, np.ndarray) and value.data.dtype == float:
        yield value.data


@pytest.mark.parametrize("name", NAMES)
def test_every_listed_field_is_checked(name):
    expected = parse_rds(get_rds_path(name))
    r_object = get_r_object(get_result(name))
    paths = [field.lstrip("?~") for field in r_object.fields.split()] if r_object else []
    field_values = [expected[path] for path in [*paths, "beta", "ress"] if path != "family"]
    changed_count = 0
    for field_value in field_values if paths else [expected]:
        originals = [
            (array, array.copy()) for array in iterate_arrays(field_value) if np.any(array != 0)
        ]
        for array, _ in originals:
            array[np.isfinite(array)] *= 1 + 1e-6
        changed_count += len(originals)
        assert bool(compare_saved(get_result(name), expected, 1.5e-8).differences) == bool(
            originals
        )
        for array, original in originals:
            array[:] = original
    assert changed_count


def test_different_variables_with_equal_rss_fail():
    fit = get_result("regsubsets")
    result = compare(dataclasses.replace(fit, masks=fit.masks[:, ::-1]), get_rds_path("regsubsets"))
    assert result.differences.iloc[0, :3].tolist() == ["variables[1 (1)]", "disp", "wt"]


def test_labels_and_shapes_are_compared():
    values = pd.Series(get_result("lm_coef"))
    assert compare(values.to_numpy(), get_rds_path("lm_coef"))
    assert not compare(values.rename({"hp": "wt", "wt": "hp"}), get_rds_path("lm_coef"))
    missing = compare(values.drop("disp"), get_rds_path("lm_coef")).differences
    assert missing.iloc[:, :3].to_numpy().tolist() == [
        ["size", "6", "7"],
        ["label", "(absent)", "disp"],
    ]
    assert not compare(values[::-1], get_rds_path("lm_coef"))
    assert not compare(values[:-1], get_rds_path("lm_coef"))
    assert not compare(values.mask(values.index == "hp"), get_rds_path("lm_coef"))
    assert not compare(values * 1.0001, get_rds_path("lm_coef"))
    assert compare(values * 1.0001, get_rds_path("lm_coef"), tolerance=1e-3)


def test_signs_must_flip_together():
    assert "PC2" in repr(compare(get_result("prcomp"), get_rds_path("flipped")))
    assert compare(get_result("prcomp"), get_rds_path("flipped"))
    assert not compare(get_result("prcomp"), get_rds_path("half_flipped"))
    assert compare(-get_result("pls_scores"), get_rds_path("pls_scores"))
    assert not compare(-get_result("explvar"), get_rds_path("explvar"))


def test_functions_inside_a_fit_are_ignored():
    assert compare(get_result("lm"), get_rds_path("with_functions"))


def test_error_names_the_mismatched_object():
    with pytest.raises(ValueError, match="class glm"):
        compare(get_result("lm"), get_rds_path("glm"))
    with pytest.raises(ValueError, match="pass the fit itself"):
        compare(get_result("lm_coef"), get_rds_path("lm"))
    with pytest.raises(ValueError, match="compare the fit"):
        compare(get_result("pls_summary"), get_rds_path("plsr"))
    with pytest.raises(ValueError, match="partial"):
        compare(get_result("lm"), get_rds_path("lm"), partial=True)
    with pytest.raises(FileNotFoundError):
        compare(get_result("lm"), "no such file.rds")


@pytest.mark.parametrize("source", ["text", "file"])
@pytest.mark.parametrize(
    ("name", "variant", "cause"),
    [
        ("lm_summary", "other_rows", "other rows"),
        ("lm_summary", "other_units", "scaling"),
        ("species", "other_baseline", "another baseline level"),
        ("glmnet", "other_alpha", "alpha: it is 1 here, and R's lambdas are those of 0.5"),
        ("cv_glmnet", "other_alpha_in_call", "alpha: alpha is 1 here and 0"),
        ("cv_glmnet", "other_folds", "other folds"),
        ("pls_summary", "other_segments", "other folds"),
        ("pls_summary", "other_scaling", "scaling"),
    ],
)
def test_the_cause_is_diagnosed(name, variant, cause, source):
    name = "plsr" if (name, source) == ("pls_summary", "file") else name
    result = compare(
        get_result(name), get_rds_path(variant) if source == "file" else TEXTS["other"][variant]
    )
    assert not result
    assert len(result.causes) == 1 and result.causes[0].startswith(cause), result


CARS = load_r_data("mtcars")[["cyl", "disp", "hp", "drat", "wt", "qsec", "mpg"]]


@pytest.mark.parametrize(
    ("name", "fit"),
    [
        ("plsr", lambda frame: plsr("mpg ~ .", 2, data=frame)),
        ("glmnet", lambda frame: glmnet("mpg ~ .", data=frame, nlambda=5)),
        ("prcomp", prcomp),
        ("preProcess", preProcess),
    ],
)
def test_tolerance_for_means_of_centered_data_follows_its_scale(name, fit):
    centered = (CARS - CARS.mean()) / CARS.std()
    assert compare(fit(centered), get_rds_path(f"centred_{name}"))
    assert not compare(fit(centered + 1e-8), get_rds_path(f"centred_{name}"))


def test_numbers_match_numeric_class_labels():
    x = CARS.iloc[:, :6]
    classes = glmnet(x, load_r_data("mtcars").am, "binomial", lambda_=0.1).predict(x, type="class")
    assert compare(classes, get_rds_path("classes"))
    assert not compare(1 - classes, get_rds_path("classes"))


def test_predictions_with_standard_errors():
    fit = get_result("lm")
    assert compare(fit.predict(CARS[:3], se_fit=True), get_rds_path("errors"))
    assert not compare(fit.predict(CARS[:3], se_fit=True, scale=1), get_rds_path("errors"))


def test_r_row_numbers_match_named_rows():
    assert compare(
        lm("y ~ x", {"y": CARS.mpg, "x": CARS.iloc[:, :6]}), get_rds_path("numbered_rows")
    )


def test_none_matches_a_table_of_na():
    assert compare(bestglm(CARS, IC="LOOCV"), get_rds_path("bestglm_loocv"))


def test_components_beyond_the_rank_are_compared_by_position():
    x = load_r_data("mtcars")[["cyl", "disp", "hp", "drat", "wt", "qsec"]]
    result = compare(prcomp(x, scale=True, rank_=2).summary(), get_rds_path("low_rank"))
    assert result
    assert result.compared == result.total
    assert not compare(prcomp(x, scale=True, rank_=3).summary(), get_rds_path("low_rank"))
