"""`compare` allows for R's row numbers and rounding, and for nothing else."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csc_matrix

from pyglmnet_port import glmnet
from pyrstats import anova, compare, lm, predict
from tests.support.reference import FIXTURES, load_fixture, load_r_data, with_r_row_numbers

TEXTS = load_fixture("comparing/rows")
CREDIT, ROWS = load_r_data("Credit"), [6, 0, 2]
FIT = lm("Balance ~ Income", CREDIT)


def create_results(data):
    new_rows = data.iloc[ROWS]
    return {
        "vector": predict(FIT, new_rows),
        "matrix": predict(FIT, new_rows, interval="confidence"),
        "frame": new_rows.iloc[:, :3],
    }


@pytest.mark.parametrize("name", ["vector", "matrix", "frame"])
@pytest.mark.parametrize("source", ["text", "file"])
def test_r_row_numbers_pass_but_other_rows_and_values_fail(name, source):
    expected = TEXTS[name] if source == "text" else FIXTURES / "comparing" / f"rows_{name}.rds"
    for data in (CREDIT, with_r_row_numbers(CREDIT)):
        actual = create_results(data)[name]
        assert compare(actual, expected)
        assert not compare(actual.iloc[[1, 0, 2]], expected)
        assert not compare(actual.set_axis(actual.index[[1, 0, 2]]), expected)
        assert not compare(actual.set_axis(actual.index + 2), expected)
        assert not compare(actual * 1.001, expected)


def test_a_difference_is_located_by_index_label():
    actual = create_results(CREDIT)["frame"]
    actual.loc[6, "Income"] += 1
    assert compare(actual, TEXTS["frame"]).differences["where"].tolist() == ["6, Income"]
    file = FIXTURES / "comparing" / "rows_frame.rds"
    assert compare(actual, file).differences["where"].tolist() == ["[6, Income]"]


def test_an_excerpt_shifted_by_one_row_fails():
    table = pd.DataFrame({"a": [1.5, 2.5, 3.5]})
    assert compare(table, "2 2.5", partial=True)
    assert not compare(table, "1 2.5", partial=True)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        (100.4, "[1] 100"),
        (1234.4, "[1] 1234"),
        (100_400.0, "[1] 1e+05"),
        (2.54, "[1] 2.5"),
        (np.array([100.4, 250.3]), "[1] 100 250"),
        ([[100.4], [200.4], [0.1234567]], "[[1]]\n[1] 100\n[[2]]\n[1] 200\n[[3]]\n[1] 0.1234567"),
    ],
)
def test_seven_digits_are_assumed(value, text):
    assert not compare(value, text)


def test_fewer_digits_pass_where_the_text_shows_them():
    assert compare(100.00001, "[1] 100")
    assert compare(100.4, "> round(x)\n[1] 100")
    assert compare(100.4, "> print(x, digits = 3)\n[1] 100")
    assert compare(np.array([0.254, 0.851]), "[1] 0.25 0.85")


@pytest.mark.parametrize("label", ["> 65", "> median", "# visits", "## n", "Loaded dice"])
def test_a_row_that_resembles_a_prompt_is_compared(label):
    table = pd.DataFrame({"risk": [0.5, 1.25]}, ["other", label])
    text = f"> table\n         risk\nother    0.50\n{label} 1.25\n> "
    assert compare(table, text)
    assert not compare(table, text.replace("1.25", "1.35"), partial=True)


def test_a_numeric_row_that_only_r_has_is_not_a_prompt():
    table = pd.DataFrame({"risk": [0.5]}, ["other"])
    assert not compare(table, "      risk\nother  0.5\n> 65   1.5")
    assert compare(4.0, "> 2 + 2\n[1] 4")


def test_beta_prints_and_compares_with_r_names():
    fit = glmnet("Balance ~ Income + Limit + Age", data=CREDIT, lambda_=[100, 10])
    assert str(fit.beta) == TEXTS["beta"]
    assert compare(fit.beta, TEXTS["beta"])
    assert not compare(fit.beta, TEXTS["beta"].replace("Limit", "Cards"))
    assert type(pickle.loads(pickle.dumps(fit.beta))) is csc_matrix
    assert "Income" not in repr(fit.beta[::-1])


def test_a_rounded_anova_table_keeps_its_heading():
    table = anova(lm("qsec ~ wt", load_r_data("mtcars")))
    text = "\n".join([*table.heading, repr(table.round(2))])
    assert compare(table, text)
    assert not compare(table, text.replace("Response: qsec", "Response: mpg"))
