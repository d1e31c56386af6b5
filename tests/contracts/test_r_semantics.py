"""Every model reads text, `env` and factors as R does."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pycaret_port import train, trainControl
from pyglmnet_port import glmnet
from pyleaps import regsubsets
from pypls import pcr, plsr
from pyrstats import FormulaError, glm, lm, model_frame, model_matrix
from pyrstats.formula.data.stored_contrasts import attach_contrast
from pyrstats.formula.data.values import Matrix
from tests.support.models import assert_same, for_each_model
from tests.support.reference import assert_close, load_fixture, load_r_data

UNUSED_LEVELS = load_fixture("formula/semantics")["unused_levels"]
CONTRAST = np.array([[-2.0, 0], [1, -1], [1, 1]])

# cv_glm needs the rows of its fit, and its folds select their own time unit, as in R.
every_single_call = for_each_model(lambda model: not model.name.startswith(("leaps", "cv_glm-")))


def assert_same_fits(model, actual, expected, data):
    assert_same(model.compute_outputs(actual, data), model.compute_outputs(expected, data))


@every_single_call
def test_subset_text_counts_from_one(model):
    data = model.make_frame(*model.make_data())
    expected = model.fit_frame(data[2:])
    for subset in ("c(0, 3:48)", "-(1:2)"):
        assert_same_fits(model, model.fit_frame(data, subset=subset), expected, data)
    with pytest.raises(FormulaError, match="join them with &"):
        model.fit_frame(data, subset="-1 < age < 1")


@for_each_model(lambda model: model.name not in ("leaps", "prcomp"))
def test_imported_function_does_not_mask_r_function(model):
    data, right_side = (
        model.make_frame(*model.make_data()),
        "I(age - mean(age)) + I(dose / var(dose)) + mass",
    )
    actual = model.fit_frame(data, right_side, env={**globals(), "mean": np.mean, "var": np.var})
    assert_same_fits(model, actual, model.fit_frame(data, right_side), data[:3])


@every_single_call
def test_time_difference_has_unit_of_fit(model):
    data = model.make_frame(*model.make_data())
    hours = np.arange(len(data)) * 7 % 48 + 2.0
    start = pd.Timestamp("2024-03-01 08:30")
    data = data.assign(hours=hours, start=start, end=start + pd.to_timedelta(hours, unit="h"))
    actual = model.fit_frame(data, "age + mass + sqrt(as.numeric(end - start) + 1)")
    expected = model.fit_frame(data, "age + mass + sqrt(hours + 1)")
    assert_same_fits(model, actual, expected, data[hours > 24])


@for_each_model(lambda model: model.name not in ("leaps", "prcomp", "bestglm-loocv"))
def test_stored_contrasts_equal_contrasts_in_formula(model):
    data = model.make_frame(*model.make_data())
    plain = pd.Categorical.from_codes(np.arange(len(data)) % 3, ["a", "b", "c"])
    stored = data.assign(g=attach_contrast(plain, Matrix(CONTRAST)))[3:]
    data = data.assign(g=plain)[3:]
    actual = pickle.loads(pickle.dumps(model.fit_frame(stored, "age + mass + g")))
    expected = model.fit_frame(data, "age + mass + C(g, coding)", env={"coding": CONTRAST})
    assert_same_fits(model, actual, expected, data)
    if hasattr(actual, "design") and "g" in actual.design.variables:
        assert_close(actual.design.contrasts["g"]["matrix"], CONTRAST)


@pytest.mark.filterwarnings("ignore:.*(linear dependenc|nvmax|rank-deficient)")
@pytest.mark.parametrize(
    ("r_function", "fit_model"),
    [
        ("lm", lm),
        ("glm", glm),
        ("pcr", lambda formula, data: pcr(formula, 3, data=data)),
        ("model_matrix", glmnet),
        ("regsubsets", regsubsets),
        ("train", lambda formula, data: train(formula, data, "lm", trControl=trainControl("none"))),
    ],
)
def test_unused_levels_are_kept_or_dropped_as_in_r(r_function, fit_model):
    fit = fit_model("Sepal.Length ~ .", data=load_r_data("iris")[:100])
    assert fit.design.column_names == UNUSED_LEVELS["columns"][r_function]


def test_model_frame_and_model_matrix_keep_unused_levels():
    data = load_r_data("iris")[:100]
    assert len(model_frame("~ Species", data).Species.cat.categories) == 3
    columns = list(model_matrix("Sepal.Length ~ .", data))[1:]
    assert columns == UNUSED_LEVELS["columns"]["model_matrix"]


@pytest.mark.parametrize("fit_model", [pcr, plsr])
def test_pls_with_unused_level_has_r_coefficients(fit_model):
    fit = fit_model("Sepal.Length ~ .", 3, data=load_r_data("iris"), subset="1:100")
    assert_close(fit.coef(3), UNUSED_LEVELS[fit_model.__name__])
