"""Labelled arguments in another order are aligned or rejected, and so is data of another fit."""

import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import cv_glmnet, glmnet, relax_glmnet, survfit
from pyglmnet_port.results.refitting import rebuild_inputs
from pyleaps import cv_regsubsets
from pypls import coefplot, corrplot, loadingplot, msc, plsr
from pyrstats import Surv, binomial, lm

RNG = np.random.default_rng(0)
X = pd.DataFrame(RNG.normal(size=(60, 3)), columns=["a", "b", "c"])
Y = X["a"] + RNG.normal(size=60)
GROUP = pd.Series(np.where(Y > 0.5, "u", np.where(Y > -0.5, "v", "w")))
RESPONSES = {
    "gaussian": ("gaussian", Y),
    "binomial": ("binomial", Y > 0),
    "counts": ("binomial", np.column_stack([1 + (Y > 0), 3 * (Y < 1)])),
    "poisson": ("poisson", np.rint(np.exp(Y / 2))),
    "multinomial": ("multinomial", GROUP),
    "mgaussian": ("mgaussian", np.column_stack([Y, 5 * Y**2])),
    "cox": ("cox", Surv(np.ceil(3 * np.exp(Y)), np.arange(60) % 4 > 0)),
    "probit": (binomial(link="probit"), Y > 0),
}


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": np.arange(60.0) % 4},
        {"intercept": False},
        {"lambda_": [0.05]},
        {"alpha": 0, "cox_ties": "efron"},
        {"standardize_response": True},
        {"standardize_response": True, "intercept": False, "weights": np.arange(60.0) % 4},
        {"offset": 0.2 * np.sin(np.arange(60.0))},
    ],
    ids="-".join,
)
@pytest.mark.parametrize("name", RESPONSES)
def test_only_the_data_of_the_fit_is_accepted(name, options):
    (family, y), options = RESPONSES[name], dict(options)
    if family != "cox":
        options.pop("cox_ties", None)
    else:
        options.pop("intercept", None)
    if family != "mgaussian":
        options.pop("standardize_response", None)
    if "offset" in options and (width := {"multinomial": 3, "mgaussian": 2}.get(name)):
        options["offset"] = np.outer(options["offset"], range(width))
    fit = glmnet(X, y, family, **options)
    data = {"y": y} | {key: options[key] for key in ("weights", "offset") if key in options}
    assert rebuild_inputs(fit, {"x": X, **data}, "refit").problem.x.shape == X.shape
    changed = X.assign(a=X["a"].to_numpy()[::-1])
    with pytest.raises(ValueError, match="deviance at the last lambda"):
        fit.coef(s=0.0123, exact=True, x=changed, **data)
    with pytest.raises(ValueError, match="deviance at the last lambda"):
        (survfit if family == "cox" else relax_glmnet)(fit, x=changed, **data)


def test_contrast_rows_are_matched_by_level():
    data = pd.DataFrame({"y": Y, "g": GROUP})
    matrix = pd.DataFrame({"p": [1, 0, -1], "q": [0, 2, -1]}, index=["u", "v", "w"])
    expected = lm("y ~ g", data, contrasts={"g": matrix}).coef()
    np.testing.assert_allclose(lm("y ~ g", data, contrasts={"g": matrix[::-1]}).coef(), expected)


def test_permuted_offset_columns_are_rejected():
    offset = (X / 10).set_axis(["u", "v", "w"], axis=1)
    fit, permuted = glmnet(X, GROUP, "multinomial", offset=offset), offset[["w", "u", "v"]]
    with pytest.raises(ValueError, match="offset has the columns"):
        glmnet(X, GROUP, "multinomial", offset=permuted)
    with pytest.raises(ValueError, match="newoffset has the columns"):
        fit.predict(X, s=0.1, newoffset=permuted)


@pytest.mark.parametrize("plot", [loadingplot, coefplot, corrplot])
def test_variable_labels_are_matched_by_name(plot):
    from matplotlib.figure import Figure

    ax = Figure().subplots()
    plot(plsr(X, Y, 2), labels=pd.Series({"c": "C", "a": "A", "b": "B"}), ax=ax)
    ax.figure.draw_without_rendering()
    texts = [text.get_text() for text in ax.texts or ax.get_xticklabels()]
    assert [text for text in texts if text] == ["A", "B", "C"]


def test_msc_names_the_label_of_a_flat_spectrum():
    with pytest.raises(ValueError, match="flat spectrum at row 'second'"):
        msc(pd.DataFrame([[1, 2, 4], [3, 3, 3]], index=["first", "second"]))


@pytest.mark.parametrize("function", [cv_glmnet, cv_regsubsets])
@pytest.mark.parametrize("is_dask", [False, True])
def test_na_in_the_fold_column_is_an_error(function, is_dask):
    data = X.assign(y=Y, fold=np.arange(60.0) % 3)
    data.loc[7, "fold"] = np.nan
    if is_dask:
        data = pytest.importorskip("dask.dataframe").from_pandas(data, npartitions=2)
    with pytest.raises(ValueError, match="every row needs a fold"):
        function("y ~ .", data=data, foldid="fold")


@pytest.mark.parametrize("term", ["scale(X, center=v)", "scale(X, scale=v)", "stdize(X, v)"])
def test_a_permuted_series_in_a_formula_is_rejected(term):
    data, values = {"y": Y, "X": X}, pd.Series({"a": 1.0, "b": 2.0, "c": 3.0})
    expected = lm(f"y ~ {term}", data, env={"v": values.to_numpy()}).coef()
    np.testing.assert_allclose(lm(f"y ~ {term}", data, env={"v": values}).coef(), expected)
    with pytest.raises(ValueError, match="the index of v is not in the order"):
        lm(f"y ~ {term}", data, env={"v": values[::-1]})


def test_a_permuted_contrast_in_a_formula_is_rejected():
    matrix = pd.DataFrame({"p": [1, 0, -1], "q": [0, 2, -1]}, index=["w", "v", "u"])
    with pytest.raises(ValueError, match="the index of m is not in the order"):
        lm("y ~ C(g, m)", pd.DataFrame({"y": Y, "g": GROUP}), env={"m": matrix})
