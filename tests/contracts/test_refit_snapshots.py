"""A refit uses the data as it was in the original call."""

import numpy as np
import pytest

from pypls import crossval, jack_test, pcr, plsr
from pyrstats import add1, drop1, glm, lm, step, update
from tests.support.models import assert_same, for_each_model, make_predictors, make_response

FORMULA = "y ~ poly(age, 2) + dose + extra"
REFITS = {
    "update": ((lm, glm, pcr, plsr), lambda fit: update(fit, ". ~ . + size").coef()),
    "step": ((lm, glm), lambda fit: step(fit, "~ . + mass", trace=0).coef()),
    "add1": ((lm, glm), lambda fit: add1(fit, "~ . + mass")),
    "drop1": ((lm, glm), drop1),
    "crossval": ((pcr, plsr), lambda fit: crossval(fit, 4, "consecutive").validation.pred),
    "jack_test": (
        (pcr, plsr),
        lambda fit: jack_test(crossval(fit, 4, "consecutive", jackknife=True)),
    ),
}


@pytest.mark.parametrize("container", ["frame", "arrays", "lists"])
@pytest.mark.parametrize(
    ("function", "refit"),
    [
        pytest.param(function, refit, id=f"{name}-{function.__name__}")
        for name, (functions, refit) in REFITS.items()
        for function in functions
    ],
)
def test_a_refit_ignores_later_changes(function, refit, container):
    data = make_predictors().assign(y=make_response("numbers", make_predictors()))
    if container != "frame":
        data = {name: (np.array if container == "arrays" else list)(data[name]) for name in data}
    extra, subset = np.sin(np.arange(48.0)), np.arange(48) > 2
    environment = {"data": data, "subset": subset}
    if function in (lm, glm):
        fit = function(FORMULA, env={"extra": extra}, **environment)
    else:
        data["extra"] = extra
        fit = function(FORMULA, **environment)
    expected = str(refit(fit))
    extra[5], subset[7] = 50, False
    for name in ("y", "age", "size", "mass"):
        if container == "frame":
            data.loc[10, name] = 50
        else:
            data[name][10] = 50
    assert str(refit(fit)) == expected


@pytest.mark.parametrize(
    "arguments", [{}, {"scale": [1, 2, 3, 4]}, {"center": False}, {"subset": range(40)}]
)
@pytest.mark.parametrize("function", [pcr, plsr])
def test_update_of_a_matrix_fit_ignores_later_changes(function, arguments):
    x = np.random.default_rng(0).normal(100, 1, (48, 4))
    y = make_response("numbers", x)
    fit, expected = function(x, y, **arguments), function(x, y, 2, **arguments).coef()
    x[3], y[4] = 0, 50
    np.testing.assert_allclose(update(fit, ncomp=2).coef(), expected, rtol=1e-9)


@for_each_model(lambda model: model.kind != "none")
def test_every_fit_with_an_update_method_uses_a_snapshot(model):
    x, y = model.make_data()
    data = model.make_frame(x, y)
    fit = model.fit_frame(data)
    expected = model.compute_outputs(fit, x)
    data.loc[3, ["age", "y"]] = 50
    assert_same(model.compute_outputs(fit, x), expected)
    if hasattr(fit, "update"):
        assert_same([np.asarray(model.predict(fit.update(), x))], expected[-1:])
