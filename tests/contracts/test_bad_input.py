"""Every model function rejects invalid input with an error that names the argument or column."""

import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import Cindex, glmnet
from pyleaps import regsubsets
from pyrstats import Surv, glm, lm
from tests.support.models import for_each_interface, for_each_model, make_predictors

INPUT_ERRORS = (ValueError, TypeError, KeyError)
ROW_COUNT = 48


def replace_value(values, value):
    values = values.copy()
    if isinstance(values, pd.DataFrame):
        values.loc[5, "dose"] = value
    else:
        values[(5, 0)[: values.ndim]] = value
    return values


INVALID_X = {
    "Inf": (lambda x: replace_value(x, np.inf), "dose"),
    "-Inf": (lambda x: replace_value(x, -np.inf), "dose"),
    "duplicate names": (lambda x: x.rename(columns={"size": "dose"}), "dose"),
    "complex numbers": (lambda x: x.assign(dose=x["dose"] + 1j), "dose"),
}
INVALID_ARGUMENTS = {
    "negative weight": ({"weights": replace_value(np.ones(ROW_COUNT), -1)}, "weights|wt"),
    "infinite weight": ({"weights": replace_value(np.ones(ROW_COUNT), np.inf)}, "weights|wt"),
    "all weights zero": ({"weights": np.zeros(ROW_COUNT)}, "weights|wt"),
    "too few weights": ({"weights": np.ones(ROW_COUNT // 2)}, "weights|wt"),
    "weights with another index": (
        {"weights": pd.Series(1.0, range(ROW_COUNT)[::-1])},
        "weights|wt",
    ),
    "negative position": ({"subset": [-1, *range(30)]}, "subset"),
    "position out of range": ({"subset": [ROW_COUNT, *range(30)]}, "subset"),
    "short mask": ({"subset": np.ones(ROW_COUNT // 2, bool)}, "subset"),
    "mask with another index": ({"subset": pd.Series(True, range(ROW_COUNT)[::-1])}, "subset"),
    "empty subset": ({"subset": np.zeros(ROW_COUNT, bool)}, "subset"),
    "misspelt argument": ({"wieghts": np.ones(ROW_COUNT)}, "wieghts"),
    "no threads": ({"n_jobs": 0}, "n_jobs"),
}
for_each_model_with_response = for_each_model(lambda model: model.kind != "none")


@pytest.mark.parametrize("case", INVALID_X)
@for_each_interface
@for_each_model()
def test_invalid_predictors_are_rejected(model, interface, case):
    (x, y), (corrupt, pattern) = model.make_data(), INVALID_X[case]
    with pytest.raises(INPUT_ERRORS, match=pattern):
        model.fit(interface, corrupt(x), y)


@pytest.mark.parametrize("case", INVALID_ARGUMENTS)
@for_each_interface
@for_each_model()
def test_invalid_arguments_are_rejected(model, interface, case):
    arguments, pattern = INVALID_ARGUMENTS[case]
    with pytest.raises(INPUT_ERRORS, match=pattern):
        model.fit(interface, *model.make_data(), **arguments)


@for_each_interface
@for_each_model_with_response
def test_infinite_response_is_rejected(model, interface):
    x, y = model.make_data()
    with pytest.raises(ValueError, match=r"(?i)(\by\b|time).*(inf|finite|between 0 and 1)"):
        model.fit(interface, x, replace_value(y, np.inf))


@for_each_interface
@for_each_model()
def test_empty_data_is_rejected(model, interface):
    x, y = model.make_data()
    with pytest.raises(ValueError, match="no rows"):
        model.fit(interface, x[:0], y[:0])


@for_each_model(lambda model: model.kind != "none" and not model.name.startswith("bestglm"))
def test_response_with_mismatched_rows_is_rejected(model):
    x, y = model.make_data()
    labeled_y = (pd.Series if y.ndim == 1 else pd.DataFrame)(y, x.index[::-1])
    with pytest.raises(ValueError, match="index"):
        model.fit("matrix", x, labeled_y)
    with pytest.raises(ValueError, match="47"):
        model.fit("matrix", x, y[1:])


@for_each_interface
@for_each_model("scales")
def test_scaling_rejects_a_constant_column(model, interface):
    x, y = model.make_data()
    with pytest.raises(ValueError, match="dose"):
        model.fit(interface, x.assign(dose=0.1), y)


@for_each_interface
@for_each_model(lambda model: model.predict)
def test_invalid_new_data_is_rejected(model, interface):
    fit, new_data = model.fit(interface, *model.make_data()), make_predictors(8)
    for invalid_data in [
        new_data.drop(columns="age"),
        new_data.rename(columns={"age": "Age"}),
        new_data.assign(age=np.inf),
        new_data.assign(age="old"),
        pd.concat([new_data, 2 * new_data["age"]], axis=1),
    ]:
        with pytest.raises(INPUT_ERRORS, match="age"):
            model.predict(fit, invalid_data)
    with pytest.raises(ValueError, match="5 columns"):
        model.predict(fit, np.ones((8, 5)))


@for_each_model(lambda model: model.predict and model.kind != "none")
def test_unseen_level_is_rejected(model):
    x, y = model.make_data()
    x["age"] = np.where(x["age"] > 0, "old", "young")
    fit = model.fit("formula", x, y)
    with pytest.raises(ValueError, match="ancient"):
        model.predict(fit, x.assign(age="ancient"))


@for_each_model(lambda model: model.predict and not model.name.startswith("bestglm"))
def test_permuted_integer_labels_are_matched_or_rejected(model):
    x, y = model.make_data()
    numbered = pd.DataFrame(x.to_numpy())
    expected = model.predict(model.fit("matrix", x, y), x)
    for order in ([3, 2, 1, 0], [1, 3, 0, 2]):
        with pytest.raises(ValueError, match="out of order"):
            model.predict(model.fit("matrix", x.to_numpy(), y), numbered[order])
        predicted = model.predict(model.fit("matrix", numbered[order], y), numbered)
        np.testing.assert_allclose(predicted, expected, atol=1e-7)


def test_column_mask_is_matched_by_name():
    x = make_predictors()
    y, mask = x.sum(axis=1), pd.Series(x.columns == "age", x.columns)[::-1]
    assert glmnet(x, y, exclude=mask).coef(s=0.01)["age"] == 0
    assert "age" not in regsubsets(x, y, force_out=mask).coef(3)


def test_row_arguments_with_mismatched_rows_are_rejected():
    x = make_predictors()
    y = np.exp(x.pop("age"))
    reversed_y = y[::-1]
    for call in [
        lambda: glm(x, y, mustart=reversed_y),
        lambda: lm(x, y).predict(x, interval="prediction", weights=reversed_y),
        lambda: Cindex(reversed_y, Surv(y, np.ones(ROW_COUNT))),
    ]:
        with pytest.raises(ValueError, match="indexes"):
            call()


def test_an_exact_refit_needs_the_data_of_the_fit():
    data = make_predictors().assign(group=list("abc") * 16)
    settings = {"data": data, "contrasts": {"group": "contr.sum"}, "thresh": 1e-20}
    fit = glmnet("age ~ .", **settings)
    expected = glmnet("age ~ .", lambda_=0.0123, **settings).coef(s=0.0123)
    np.testing.assert_allclose(fit.coef(s=0.0123, exact=True, data=data), expected, atol=1e-8)
    with pytest.raises(ValueError, match="response"):
        fit.coef(s=0.0123, exact=True, data=data.assign(age=2 * data["age"]))
