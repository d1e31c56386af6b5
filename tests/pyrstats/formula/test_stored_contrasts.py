"""The `contrasts` attribute of a factor that R saved."""

import pickle

import pandas as pd
import pytest

from pyrstats import FormulaError, factor, lm, model_frame, model_matrix, read_rdata, read_rds
from pyrstats.formula.data.stored_contrasts import attach_contrast
from tests.support.reference import FIXTURES, assert_close, load_fixture

EXPECTED = load_fixture("formula/semantics")["stored_contrasts"]


@pytest.fixture
def data():
    return read_rds(FIXTURES / "formula/contrasts.rds")


def assert_coefficients(fit, expected):
    assert list(fit.coef().index) == list(expected)
    assert_close(fit.coef(), list(expected.values()))


@pytest.mark.parametrize("term", EXPECTED["all_levels"])
def test_coefficients_equal_r_after_row_selection(data, term):
    assert_coefficients(lm(f"y ~ {term}", data[1:]), EXPECTED["all_levels"][term])


@pytest.mark.parametrize("term", EXPECTED["two_levels"])
def test_dropping_a_level_drops_contrasts_with_warning(data, term):
    with pytest.warns(UserWarning, match=f"contrasts dropped from factor {term} due to missing"):
        fit = lm(f"y ~ {term}", data, subset="by_name != 'c'")
    assert_coefficients(fit, EXPECTED["two_levels"][term])


@pytest.mark.parametrize(
    "transform",
    [
        lambda data: read_rdata(FIXTURES / "formula/contrasts.RData")["factors"],
        lambda data: pickle.loads(pickle.dumps(data)),
        lambda data: pd.concat([data[:5], data[5:]]).sort_values("y").dropna(),
        lambda data: data.merge(pd.DataFrame({"y": range(12), "other": 1})),
        lambda data: data.add_prefix("a_").rename(columns=lambda name: name[2:]),
        lambda data: {"y": data.y, "by_matrix": data.by_matrix},
        lambda data: model_frame("y ~ by_matrix", data),
    ],
)
def test_contrasts_are_preserved_by_table_operations(data, transform):
    assert_coefficients(
        lm("y ~ by_matrix", transform(data)), dict(lm("y ~ by_matrix", data).coef())
    )


@pytest.mark.parametrize(
    "change_levels",
    [
        lambda column: column.cat.reorder_categories(column.cat.categories[::-1]),
        lambda column: column.cat.rename_categories({"a": "c", "c": "a"}),
        lambda column: column.cat.remove_categories("c"),
        lambda column: column.where(column != "c").cat.remove_unused_categories(),
        lambda column: column.cat.add_categories("d"),
        lambda column: column.cat.as_ordered(),
        lambda column: pd.Series(factor(column)),
    ],
)
def test_changed_levels_get_default_contrasts(data, change_levels):
    column = change_levels(data.by_matrix)
    plain = pd.Categorical.from_codes(
        column.cat.codes, list(column.cat.categories), column.cat.ordered
    )
    actual, expected = (model_matrix("~ g", {"g": pd.Series(g)}) for g in (column, plain))
    pd.testing.assert_frame_equal(actual, expected)


def test_contrasts_argument_overrides_stored_contrasts(data):
    fit = lm("y ~ by_matrix", data, contrasts={"by_matrix": "contr.treatment"})
    assert list(fit.coef().index)[1:] == ["by_matrixb", "by_matrixc"]


def test_xlev_keeps_contrasts_only_for_the_same_levels(data):
    actual = model_matrix("~ by_matrix", data, xlev={"by_matrix": ["a", "b", "c"]})
    assert list(actual)[1:] == ["by_matrix1", "by_matrix2"]
    with pytest.warns(UserWarning, match="contrasts dropped from factor by_matrix"):
        actual = model_matrix("~ by_matrix", data, xlev={"by_matrix": ["c", "b", "a"]})
    assert list(actual)[1:] == ["by_matrixb", "by_matrixa"]


def test_unknown_contrast_name_raises_when_used(data):
    data = data.assign(g=attach_contrast(data.by_name.array, "contr.Sum"))
    with pytest.raises(FormulaError, match=r"unknown contrast 'contr\.Sum'"):
        lm("y ~ g", data)


def test_sparse_contrast_matrix_equals_dense(data):
    assert_close(model_matrix("~ sparse", data), model_matrix("~ by_matrix", data), 0)
