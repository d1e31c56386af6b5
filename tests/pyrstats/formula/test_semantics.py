"""Expression text is R code: it evaluates to R's value or raises."""

import functools
import pickle
import statistics
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

from pyrstats import FormulaError, lm, model_frame, model_matrix
from pyrstats.formula.contrasts import build_contrast_matrix
from tests.support.reference import assert_close, load_fixture, load_r_data

EXPECTED = load_fixture("formula/semantics")


@pytest.fixture(scope="module")
def data():
    start = pd.to_datetime(EXPECTED["start"], unit="s")
    durations = {name: np.array(seconds, float) for name, seconds in EXPECTED["gaps"].items()}
    ends = {name: start + pd.to_timedelta(value, unit="s") for name, value in durations.items()}
    return load_r_data("formula_semantics").assign(start=start, **ends)


@pytest.mark.filterwarnings("ignore:NAs introduced")
@pytest.mark.parametrize("expression", EXPECTED["values"])
def test_expression_has_r_value(data, expression):
    actual = model_matrix(f"~ 0 + as.numeric({expression})", data, na_action="na.pass")
    expected = np.array(EXPECTED["values"][expression], float)
    np.testing.assert_allclose(actual.iloc[:, 0], expected, rtol=1e-12, atol=1e-15)


@pytest.mark.parametrize("subset", EXPECTED["rows"])
def test_subset_text_selects_r_rows(data, subset):
    assert model_frame("y ~ x", data, subset=subset).y.tolist() == EXPECTED["rows"][subset]


@pytest.mark.parametrize(
    ("subset", "message"),
    [
        ("0 < x < 2", "join them with &"),
        ("x == y == z", "join them with &"),
        ("x<-1", "put a space after <"),
        ("x > 0 and y > 2", "R writes and as &"),
        ("x > 0 or y > 2", r"R writes or as \|"),
        ("not x > 0", "R writes not as !"),
        ("g in c('a')", "%in%"),
        ("x // 2 == 1", "%/%"),
        ("x % 2 == 1", "%%"),
        ("x = 1", "=="),
        ("(x > 0) == True", "TRUE"),
        (r"word == 'a\d'", "not a valid escape"),
        ("c(TRUE, FALSE)", "mask of 2 values"),
        ("x == c(1, 2)", "%in%"),
        ("ifelse(TRUE, x, y) > 0", "test has one value"),
        ("x[g] > 0", "factor's codes"),
        ("x > var(cbind(x, y))", "covariances"),
        ("1:9", "from 1 to 8; got 9"),
        ("c(1, NA)", "got NA"),
        ("-1:3", "positive and negative"),
        ("as.numeric(x > 0)", "only 0 and 1"),
        ("g", "is a factor"),
        ("train", "without quotes"),
        ("-train", "drop_rows"),
        ("difftime(end, start, units = 'years') > 1", "units must be one of"),
    ],
)
def test_invalid_subset_text_raises(data, subset, message):
    with pytest.raises(ValueError, match=message):
        model_frame("y ~ x", data, subset=subset, env={"train": np.arange(4)})


def test_chained_comparison_in_formula_raises(data):
    with pytest.raises(FormulaError, match="join them with &"):
        model_matrix("~ I(0 < x < 1)", data)


@pytest.mark.parametrize(
    "term", ["I(second - start)", "I(end - start > 3)", "difftime(minute, start)"]
)
def test_time_unit_is_saved_for_prediction(data, term):
    fit = pickle.loads(pickle.dumps(lm(f"y ~ {term}", data, offset="as.numeric(minute - start)")))
    for row in range(len(data)):
        assert_close(fit.predict(data[row : row + 1]), fit.fitted().iloc[row])
    simultaneous = data.assign(end=data.end.where(data.index > 0, data.start))
    assert_close(fit.predict(simultaneous)[1:], fit.fitted()[1:])


def test_fit_saved_without_time_unit_predicts_in_seconds(data):
    design = lm("y ~ I(end - start)", data).design
    design.states.clear()
    assert_close(design.encode_new_data(data).x[:, 0], EXPECTED["gaps"]["end"])


def scale(x):
    return 2 * x


@pytest.mark.parametrize("name", ["mean", "var", "min", "round", "abs", "median"])
def test_imported_function_does_not_mask_r_function(data, name):
    env = {**globals(), **vars(np), "__name__": __name__, "median": statistics.median}
    formula = f"y ~ I(x * {name}(x + 9))"
    fit = lm(formula, data, env=env)
    assert fit.design.env == {}
    assert_close(fit.predict(data[:2]), lm(formula, data).fitted()[:2])


def test_imported_function_in_plain_mapping_warns(data):
    with pytest.warns(UserWarning, match=r"R's var\(\) is used"):
        actual = model_matrix("~ 0 + I(x / var(x))", data, env={"var": np.var})
    assert_close(actual.iloc[:, 0], data.x / data.x.var())


@pytest.mark.parametrize(
    "env",
    [
        globals(),
        {"scale": scale},
        {"scale": lambda x: 2 * x},
        {**globals(), "scale": functools.partial(np.multiply, 2)},
    ],
)
def test_user_function_replaces_r_function(data, env):
    assert_close(model_matrix("~ 0 + scale(x)", data, env=env).iloc[:, 0], 2 * data.x)


def test_renamed_library_function_replaces_r_function(data):
    actual = model_matrix("~ 0 + log(y)", data, env={**globals(), "log": np.log10})
    assert_close(actual.iloc[:, 0], np.log10(data.y))


def compute_exact_polynomials(level_count):
    """Return the discrete Chebyshev polynomials, by their recurrence in rational arithmetic."""
    scores = np.array([Fraction(2 * i + 1 - level_count, 2) for i in range(level_count)])
    columns = [scores**0, scores]
    for degree in range(1, level_count - 1):
        weight = Fraction(degree**2 * (level_count**2 - degree**2), 4 * (4 * degree**2 - 1))
        columns.append(scores * columns[-1] - weight * columns[-2])
    scaled = np.array([column / abs(column).max() for column in columns[1:]], float).T
    return scaled / np.linalg.norm(scaled, axis=0)


@pytest.mark.parametrize("level_count", [3, 22, 23, 50, 95])
def test_contr_poly_equals_exact_polynomials(level_count):
    actual = build_contrast_matrix("contr.poly", [str(i) for i in range(level_count)]).values
    assert_close(actual, compute_exact_polynomials(level_count), 1e-13)
