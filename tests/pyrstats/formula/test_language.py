"""Syntax, errors, limits, and user-defined constants and functions."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import pyrstats
from pyrstats import FormulaError, model_frame, model_matrix, reformulate, register_function, update
from pyrstats.formula import model_data, model_terms
from pyrstats.formula.functions.registry import FUNCTIONS, Function
from pyrstats.formula.syntax.deparse import deparse
from pyrstats.formula.syntax.parser import parse_expression
from tests.support.reference import ROOT, load_r_data


def get_underlined_text(error):
    *_, line, underline = str(error.value).split("\n")
    return line.ljust(len(underline))[underline.index("^") : len(underline)]


@pytest.mark.parametrize(
    ("formula", "message", "span_text"),
    [
        ("y ~ x + * z", "expected a name", "*"),
        ("y ~ log(x", "expected ',' or '\\)'", " "),
        ("y ~ sale price", "backticks", "price"),
        ("y ~ `sale price", "never closed", "`"),
        ("y ~ x; z", "unexpected ';'", ";"),
        ("y + x", "exactly one ~", "y + x"),
        ("y ~ x + 2", "2 cannot be a term", "2"),
        ("y ~ x^0.5", "use I\\(\\)", "0.5"),
        ("y ~ x + 1/z", "I\\(1/x\\)", "1/z"),
        ("y ~ x + friut", "Did you mean 'fruit'", "friut"),
        ("y ~ . - friut", "Did you mean 'fruit'", "friut"),
        ("y ~ np.log(x)", "Did you mean 'log'", "np.log(x)"),
        ("y ~ poly(x, 2, raw=True)", "written TRUE", "True"),
        ("y ~ z + bs(x, dof = 4)", "unknown argument dof; it takes x, df", "bs(x, dof = 4)"),
        ("y ~ sqrt(a)", "must be numeric, but is a factor", "sqrt(a)"),
        ("y ~ I(a > 'p')", "not ordered", "a > 'p'"),
        ("y ~ I(x == c(1, 2))", "use %in%", "x == c(1, 2)"),
        ("y ~ poly(z, 2)", "NA and Inf are not allowed", "poly(z, 2)"),
        ("y ~ poly(k, 3)", "below the 3 distinct values", "poly(k, 3)"),
        ("y ~ scale(0 * x + 0.1)", "constant", "scale(0 * x + 0.1)"),
        ("y ~ relevel(a, 'P')", "not among the levels", "relevel(a, 'P')"),
        ("y ~ ifelse(flag, a, b)", "factor's codes", "ifelse(flag, a, b)"),
        ("y ~ x + (1 + z | k)", "random effects", "1 + z | k"),
        ("y ~ _x", "Did you mean 'x'", "_x"),
        ("y ~ d[[1]]", "name in quotes", "1"),
    ],
)
def test_errors_underline_their_span(mixed, formula, message, span_text):
    with pytest.raises(FormulaError, match=message) as error:
        model_matrix(formula, mixed)
    assert get_underlined_text(error) == span_text


def test_the_response_is_dropped_from_the_right_side(mixed):
    with pytest.warns(UserWarning, match="right-hand side"):
        assert list(model_matrix("y ~ y + x", mixed)) == ["(Intercept)", "x"]


def test_nan_from_a_function_warns_and_drops_the_row(mixed):
    with pytest.warns(UserWarning, match="NaNs produced in log"):
        assert len(model_matrix("y ~ log(x - 20)", mixed)) == (mixed.x > 20).sum()


def test_a_factor_with_one_level_is_an_error(mixed):
    with pytest.raises(FormulaError, match="factor fruit has only the level 'apple'"):
        model_matrix("y ~ fruit", mixed[mixed.fruit == "apple"])


def test_names_are_never_executed(tmp_path):
    marker = tmp_path / "marker"
    code = f"__import__('pathlib').Path({str(marker)!r}).touch()"
    data = pd.DataFrame({"y": [1.0, 2], code: [3.0, 4], "a`b\\": [5.0, 6], 7: [8.0, 9], "": [1, 0]})
    model = model_data("y ~ .", data)
    assert model.design.column_names[1:] == ["`a\\`b\\\\`", "`7`", "``"]
    np.testing.assert_array_equal(model_data(model.design.expanded_formula, data).x, model.x)
    np.testing.assert_array_equal(model.design.encode_new_data(data).x, data.iloc[:, 1:])
    assert not marker.exists()


@pytest.mark.filterwarnings("ignore:column fruit has both")
def test_column_name_does_not_shadow_a_call(mixed):
    x = model_matrix("log(scale) ~ log(x) + .", mixed).drop(columns="ap")
    np.testing.assert_array_equal(x["log(x)"], np.log(mixed.x[x.index]))
    for label, column in [("`log(x)`", "log(x)"), ("log", "log"), ("`1`", "1")]:
        np.testing.assert_array_equal(x[label], mixed.loc[x.index, column])
    assert "scale" not in x


def test_stored_expressions_keep_all_digits():
    data = {"x": [0.3, 0.1 + 0.2]}
    model = model_data("~ I(x >= 0.30000000000000004)", data, needs_response=False)
    assert model.design.column_names == ["I(x >= 0.3)TRUE"]
    assert model.design.encode_new_data(data).x.tolist() == [[0], [1]]


def center_values(x, by=1, *, state):
    return (x - state.setdefault("mean", float(x.mean()))) * by


def test_user_constants_and_functions_are_stored(mixed):
    knots = np.array([30.0, 60])
    env = {"degree": 3, "knots": knots, "center_values": center_values, "unused": lambda: 0}
    model = model_data(
        "y ~ poly(x, degree) + bs(x, knots = knots) + center_values(x, by = 2)", mixed, env=env
    )
    np.testing.assert_allclose(model.x[:, -1], 2 * (mixed.x - mixed.x.mean()))
    knots[0] = 10
    design = pickle.loads(pickle.dumps(model.design))
    np.testing.assert_allclose(design.encode_new_data(mixed.assign(degree=9)[:1]).x, model.x[:1])


def test_user_functions_receive_plain_copies_of_arguments(mixed):
    def check_arguments(x, label, day, count, text, na_rm):
        assert (count, text, na_rm) == (2, "w", True) and type(count) is int
        assert label[0] == mixed.a[0] and day[0] == mixed.day[0]
        x[:] = 0
        return pd.DataFrame({"u": x, "v": x + 1})

    original = mixed.copy()
    x = model_matrix("~ 0 + f(x, a, day, 2, 'w', na.rm = T)", mixed, env={"f": check_arguments})
    assert [name[-2:] for name in x] == [")u", ")v"]
    pd.testing.assert_frame_equal(mixed, original)


def test_env_columns_are_read_from_new_data(mixed):
    design = model_data("y ~ factor(k) + w", mixed, env={**vars(pyrstats), "w": mixed.x}).design
    assert design.env == {}
    assert design.encode_new_data({"k": [3], "w": [5]}).x.tolist() == [[0, 0, 5]]


def test_registered_function_stores_state(mixed, monkeypatch):
    # monkeypatch removes the entry at teardown.
    monkeypatch.setitem(FUNCTIONS, "center_values", Function(abs))
    register_function("center_values", center_values)
    model = model_data("y ~ center_values(x)", mixed)
    assert model.frame.cross_row_calls == ["center_values(x)"]
    assert model.design.encode_new_data({"x": [0]}).x[0, 0] == -mixed.x.mean()
    with pytest.raises(ValueError, match="built in"):
        register_function("log", center_values)


def test_calls_that_need_all_rows_are_marked(mixed):
    cross_row_calls = ["scale(x)", "poly(x, 2)", "bs(x)", "ns(x, 2)", "cut(x, 3)", "rank(x)"]
    rowwise = ["scale(x, 1, 2)", "poly(x, 2, raw = TRUE)", "cut(x, c(0, 50, 100))", "factor(k)"]
    rowwise += ["ns(x, knots = 50, Boundary.knots = c(0, 100))", "I(x - mean(c(1, 2)))"]
    model = model_data(reformulate([*cross_row_calls, *rowwise, "I(x/max(x))"], "y"), mixed)
    assert model.frame.cross_row_calls == [*cross_row_calls, "max(x)"]


def test_polynomials_keep_precision_far_from_zero():
    x = np.arange(30.0)
    expected = model_matrix("~ poly(x, 5) + scale(x)", {"x": x})
    for transformed in (x + 1e9, x * 1e150, x * 1e-150):
        actual = model_matrix("~ poly(x, 5) + scale(x)", {"x": transformed})
        np.testing.assert_allclose(actual, expected, atol=1e-13)


def test_update_and_reformulate_build_formulas():
    assert reformulate(["x", "log(z)", "sale price"], "y") == "y ~ x + log(z) + `sale price`"
    assert reformulate("x", intercept=False) == "~x - 1"
    assert reformulate([], "log(y)") == "log(y) ~ 1"
    assert update("y ~ .", ". ~ . - x") == "y ~ . - x"
    assert update("y ~ x + (z > 1)", ". ~ . + w") == "y ~ x + (z > 1) + w"
    assert model_terms(update("y ~ (!a) + b", "~ .^2")).labels == ("!a", "b", "!a:b")


def test_expanded_formula_round_trips(mixed):
    model = model_data("y ~ (x > 50) * (!flag) + (x %% 2):b", mixed)
    reparsed_model = model_data(model.design.expanded_formula, mixed)
    assert reparsed_model.design.column_names == model.design.column_names
    term_expressions = model_terms(model.design.expanded_formula).term_expressions
    assert term_expressions["x > 50:!flag"] == "(x > 50):(!flag)"


def test_replace_formula_keeps_the_rows(hitters):
    model = model_data("Hits ~ Salary + League * Years", hitters)
    reduced_model = model.replace_formula("Hits ~ League:Years")
    assert reduced_model.index.equals(model.index)
    np.testing.assert_array_equal(
        reduced_model.x, model_data("Hits ~ League:Years", hitters.dropna()).x
    )
    with pytest.raises(FormulaError, match="Runs"):
        model.replace_formula("Hits ~ Runs")


def test_long_sums_and_wide_tables_are_supported():
    names = [f"x{j}" for j in range(30_000)]
    data = pd.DataFrame(np.arange(60_000.0).reshape(2, -1), columns=names)
    sum_text = " + ".join(names[:5000])
    x = model_matrix(f"~ {sum_text} + I({sum_text})", data)
    np.testing.assert_array_equal(x.iloc[:, -1], x.iloc[:, 1:-1].sum(axis=1))
    np.testing.assert_array_equal(model_matrix("~ . - 1", data), data)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("y ~ " + "x1 + " * 500_000 + "x1", "characters"),
        ("y ~ " + "(" * 100_000, "nested"),
        ("y ~ " + "-" * 100_000 + "x1", "nested"),
        ("y ~ I(" + "x1^" * 100_000 + "2)", "nested"),
        ("y ~ I" + "(" * 90 + "x1" + "^1:1 %% 1 * 1 + 1 < 1 & 1 | 1)" * 90, "nested"),
        ("y ~ .^10", "too many terms"),
        ("y ~ " + " * ".join(f"x{j}" for j in range(40)), "too many terms"),
        ("y ~ factor(y):factor(x1)", "columns and the limit"),
        ("y ~ factor(y)", "sparse=True"),
        ("y ~ poly(x1, 1e9)", "degree"),
        ("y ~ I(1:1e12)", "sequence"),
    ],
    ids=range(11),
)
def test_exceeding_a_limit_raises(formula, message):
    column = np.arange(50_000.0)
    with pytest.raises(FormulaError, match=message):
        model_matrix(formula, dict.fromkeys(["y", *(f"x{j}" for j in range(40))], column))


def test_nesting_within_the_limit_is_accepted():
    assert model_matrix("~ " + "abs(" * 95 + "x" + ")" * 95, {"x": [-2]}).iloc[0, 1] == 2


def test_plain_formulas_import_no_slow_dependency():
    script = (
        "import sys, pyrstats as r; r.model_matrix('Balance ~ .^2', r.datasets.load('Credit'));"
        "print({'formulaic', 'narwhals', 'polars', 'scipy.interpolate'} & set(sys.modules))"
    )
    run = subprocess.run([sys.executable, "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert run.stdout.strip() == "set()", run.stderr


ATOMS = ["x", "z", "k", "a", "fruit", "flag", "size", "day", "cbind(x, z)", ".", "0", "1", "2"]
ATOMS += ["0.5", "Inf", "NA", "NULL", "TRUE", "'p'", "c()", "c(1, 2)", "sum"]
OPERATORS = ["+", "-", "*", "/", ":", "^", "%in%", "%%", "<", "==", "&", "|"]


@st.composite
def generate_calls(draw, inner):
    name = draw(st.sampled_from(sorted(FUNCTIONS)))
    keys = st.sampled_from(["", "", "", *(f"{key} = " for key in FUNCTIONS[name].parameters)])
    arguments = draw(st.lists(st.tuples(keys, inner).map("".join), max_size=3))
    return f"`{name}`({', '.join(arguments)})"


expressions = st.recursive(
    st.sampled_from(ATOMS),
    lambda inner: (
        st.tuples(inner, st.sampled_from(OPERATORS), inner).map(" ".join)
        | st.tuples(st.sampled_from(["(%s)", "-%s", "!%s", "I(%s)"]), inner).map(
            lambda p: p[0] % p[1]
        )
        | generate_calls(inner)
    ),
    max_leaves=6,
)
token_sequences = st.lists(st.sampled_from([*ATOMS, *OPERATORS, *"()[],=~`'\"\\$ #\n"])).map(
    "".join
)
FUZZ_DATA = load_r_data("formula_mixed")[["y", "x", "z", "k", "a", "fruit", "flag", "size", "day"]]


@pytest.mark.filterwarnings("ignore::UserWarning")
@settings(max_examples=600)
@given(st.text() | (st.text() | token_sequences | expressions | expressions).map("y ~ {}".format))
def test_any_text_gives_a_matrix_or_a_formula_error(text):
    try:
        x = model_matrix(text, FUZZ_DATA)
    except FormulaError as error:
        assert str(error)
    else:
        assert x.index.equals(model_frame(text, FUZZ_DATA).index)


@given(expressions)
def test_deparse_round_trips(text):
    deparsed = deparse(parse_expression(text))
    assert deparse(parse_expression(deparsed)) == deparsed
