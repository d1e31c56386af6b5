"""`cva_glmnet` matches a loop of `cv.glmnet` over alpha."""

import pickle

import numpy as np
import pandas as pd
import pytest

from pyglmnet_port import assess_glmnet, coef, cv_glmnet, cva_glmnet, glance, plot, tidy
from pyrstats import set_seed
from tests.support.reference import assert_close, load_fixture, load_r_data


def test_each_alpha_matches_r_on_shared_folds(mtcars):
    set_seed(3)
    actual = pickle.loads(pickle.dumps(cva_glmnet(*mtcars, alpha=[0, 0.5, 1], nfolds=5)))
    expected = pd.DataFrame(load_fixture("glmnet_extras/alphas"))
    columns, best = ["cvm", "lambda_min", "lambda_1se"], expected["cvm"].idxmin()
    assert_close(actual.table[columns], expected[columns])
    assert actual.alpha_min == glance(actual)["alpha"].item() == [0, 0.5, 1][best]
    assert_close(coef(actual), expected["coef"][best])
    assert_close(coef(actual, alpha=0.5), expected["coef"][1])
    assert_close(
        assess_glmnet(actual, *mtcars).mae, np.abs(actual.predict(mtcars[0]) - mtcars[1]).mean()
    )
    assert_close(tidy(actual).groupby("alpha")["estimate"].min(), expected["cvm"])
    marker = plot(actual).lines[-1].get_xydata()[0]
    assert_close(marker, [-np.log(expected["lambda_min"][best]), expected["cvm"][best]])
    assert_close(plot(actual, "alpha").lines[0].get_ydata(), expected["cvm"])
    assert f"Best: alpha = {actual.alpha_min:g}" in str(actual)
    with pytest.raises(ValueError, match="alpha must be one of"):
        coef(actual, alpha=0.3)


def test_best_alpha_maximizes_auc_and_selects_gamma():
    frame = load_r_data("iris")[50:].assign(Species=lambda rows: rows["Species"] == "virginica")
    options = {"family": "binomial", "type_measure": "auc", "relax": True, "nlambda": 10}
    formula = "Species ~ Sepal.Length * Sepal.Width"
    actual = cva_glmnet(formula, data=frame, alpha=[0.1, 1], nfolds=4, **options)
    single_alpha = cv_glmnet(
        formula, data=frame, alpha=actual.alpha_min, foldid=actual.foldid, **options
    )
    assert tidy(single_alpha)["estimate"].max() == actual.table["cvm"].max()
    assert_close(coef(actual, "lambda.min"), coef(single_alpha, "lambda.min"))
